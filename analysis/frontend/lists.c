#include "analysis/frontend/lists.h"

#include "analysis/frontend/call.h"
#include "analysis/frontend/tickets.h"

static bool draws_ticket(struct translation *translation, const struct access *access)
{
    static const char *const names[] = {"atomic_inc", "atom_inc",         "atomic_add",
                                        "atom_add",   "atomic_fetch_add", NULL};
    if (!(access->effects & YK_ATOMIC) || !(access->effects & YK_SYNCHRONISES) ||
        !LLVMIsACallInst(access->instruction) || !is_fixed(access->offset))
        return false;
    struct call call = read_call(translation, access->instruction, NULL);
    return starts_with_any(call.name, names) && first_element(call.signature).is_integer &&
           sole_origin_of(argument(&call, 0));
}

static bool is_on(const struct access *access, const struct counter *counter)
{
    return access->parameter == counter->parameter && access->offset == counter->offset &&
           access->size == counter->width;
}

static bool misses(const struct access *access, const struct counter *counter)
{
    const struct node *own = access->offset, *other = counter->offset;
    return access->parameter != counter->parameter ||
           (own->operation == YK_CONSTANT && other->operation == YK_CONSTANT &&
            (own->detail >= other->detail + counter->width ||
             other->detail >= own->detail + (int64_t)access->size));
}

static struct records *records_in(const struct counter *counter, unsigned parameter)
{
    for (size_t i = 0; i < counter->records.count; i++) {
        struct records *records = counter->records.items[i];
        if (records->parameter == parameter)
            return records;
    }
    return NULL;
}

/* A field that is written twice counts once. */
static uint64_t bytes_of_record(const struct translation *translation,
                                const struct tickets *tickets, unsigned parameter)
{
    struct set sizes = {0};
    uint64_t bytes = 0;
    for (size_t i = 0; i < translation->accesses.count; i++) {
        const struct access *access = translation->accesses.items[i];
        const struct ticket_use *place = look_up(&tickets->places, access->instruction);
        if (!place || access->parameter != parameter || !(access->effects & YK_WRITES))
            continue;
        if (place->varies)
            return 0;
        if (insert(&sizes, make(YK_BETWEEN, 64, 0, place->addend, constant(64, access->size))))
            bytes += access->size;
    }
    return bytes;
}

static bool find_records(const struct translation *translation, const struct tickets *tickets,
                         struct counter *counter)
{
    for (size_t i = 0; i < translation->accesses.count; i++) {
        const struct access *access = translation->accesses.items[i];
        const struct ticket_use *place = look_up(&tickets->places, access->instruction);
        /* The other side of a struct's copy is no record. */
        if (!place || !(access->effects & YK_WRITES))
            continue;
        struct records *records = records_in(counter, access->parameter);
        if (!records) {
            records = allocate(1, sizeof *records);
            *records = (struct records){access->parameter, place->factor,
                                        bytes_of_record(translation, tickets, access->parameter)};
            append(&counter->records, records);
        }
        if (records->stride != place->factor)
            return false;
    }
    return true;
}

/* Nothing else may touch the counter or the records. */
static bool claim_accesses(struct translation *translation, const struct tickets *tickets,
                           const struct counter *counter, struct list *own)
{
    for (size_t i = 0; i < translation->accesses.count; i++) {
        struct access *access = translation->accesses.items[i];
        bool has_records = records_in(counter, access->parameter);
        bool is_record = has_records && contains(&tickets->places, access->instruction) &&
                         (access->effects & YK_WRITES || LLVMIsALoadInst(access->instruction));
        if (is_record || (is_on(access, counter) && draws_ticket(translation, access)))
            append(own, access);
        else if (has_records || !misses(access, counter))
            return false;
    }
    return true;
}

static void examine(struct translation *translation, const struct access *first, struct set *seen)
{
    struct counter *counter = allocate(1, sizeof *counter);
    *counter = (struct counter){first->parameter, first->size, first->offset, NULL, {0}};
    struct list draws = {0}, own = {0};
    for (size_t i = 0; i < translation->accesses.count; i++) {
        const struct access *access = translation->accesses.items[i];
        if (is_on(access, counter) && draws_ticket(translation, access) && insert(seen, access))
            append(&draws, access->instruction);
    }
    struct tickets tickets;
    if (!follow_tickets(translation, &draws, &tickets) ||
        !find_records(translation, &tickets, counter) || !counter->records.count ||
        !claim_accesses(translation, &tickets, counter, &own))
        return;
    counter->room = tickets.room;
    /* No other work-group has a lane of a record's vector. */
    for (size_t i = 0; i < own.count; i++) {
        struct access *access = own.items[i];
        access->effects = (access->effects | YK_LISTED) & ~YK_REWRITES;
    }
    append(&translation->counters, counter);
}

void find_lists(struct translation *translation)
{
    struct set seen = {0};
    for (size_t i = 0; i < translation->accesses.count; i++) {
        const struct access *access = translation->accesses.items[i];
        if (!contains(&seen, access) && draws_ticket(translation, access))
            examine(translation, access, &seen);
    }
}
