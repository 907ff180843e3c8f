#include "datamove/outcome.h"

#include "base/array.h"

#include <string.h>

#define EACH_APPENDED(own, self, members)                                                          \
    YK_EACH_BIT(member, members)                                                                   \
        for (struct yk_appended * (own) = (self)->appended[member];                                \
             (own) < (self)->appended[member] + (self)->layout->stakes->lists.array_count;         \
             (own)++)

void yk_outcome_blank(void *speculation)
{
    struct yk_speculation *self = speculation;
    EACH_APPENDED(appended, self, self->layout->stakes->others)
        yk_records_blank(appended);
}

struct copies {
    const unsigned char *before, *after;
};

static struct copies copies_of(const struct yk_buffer *buffer, size_t member)
{
    size_t place = yk_buffer_place(buffer, member);
    return (struct copies){buffer->scratch[YK_HOST],
                           place == YK_HOST ? buffer->host : buffer->scratch[place]};
}

static bool is_unchanged(const struct yk_block *block, void *context)
{
    const struct copies *copies = context;
    for (uint64_t row = 0, at = block->start; row < block->rows; row++, at += block->pitch)
        if (memcmp(copies->before + at, copies->after + at, block->size) != 0)
            return false;
    return true;
}

static uint32_t find_changers(const struct yk_speculation *self)
{
    const struct yk_stakes *stakes = self->layout->stakes;
    uint32_t changers = 0;
    YK_EACH_BIT(m, stakes->anchors | stakes->others)
        for (size_t b = 0; b < stakes->buffer_count; b++) {
            struct copies copies = copies_of(self->shape->buffers[b], m);
            if (!yk_region_each_block(&yk_stake_of(stakes, m, b)->watched, is_unchanged, &copies))
                changers |= 1U << m;
        }
    return changers;
}

static uint64_t counter_in(const unsigned char *copy, const struct yk_list *list)
{
    uint64_t value = 0;
    memcpy(&value, copy + list->offset, list->width);
    return value;
}

/* A counter that went down counts as far beyond any room. */
static uint64_t tickets_drawn(const struct yk_speculation *self, const struct yk_list *list,
                              size_t member)
{
    struct copies copies = copies_of(self->shape->buffers[list->buffer], member);
    if (!yk_region_has(&yk_stake_of(self->layout->stakes, member, list->buffer)->changed,
                       list->offset))
        return 0;
    return YK_MIN(counter_in(copies.after, list) - counter_in(copies.before, list), list->room + 1);
}

/* The anchors' tickets come first, and then each other member's. */
static bool check_list(struct yk_speculation *self, size_t index)
{
    const struct yk_stakes *stakes = self->layout->stakes;
    const struct yk_list *list = &stakes->lists.lists[index];
    uint64_t first = counter_in(self->shape->buffers[list->buffer]->scratch[YK_HOST], list);
    uint64_t drawn = 0;
    YK_EACH_BIT(m, stakes->anchors)
        drawn = YK_MAX(drawn, tickets_drawn(self, list, m));
    YK_EACH_BIT(m, stakes->others) {
        uint64_t count = tickets_drawn(self, list, m);
        EACH_APPENDED(appended, self, 1U << m) {
            if (appended->array->list == index) {
                appended->count = count;
                appended->shift = drawn;
            }
        }
        drawn += count;
    }
    self->totals[index] = first + drawn;
    return first <= list->room && drawn <= list->room - first;
}

void yk_outcome_check(void *speculation)
{
    struct yk_speculation *self = speculation;
    const struct yk_stakes *stakes = self->layout->stakes;
    self->changers = find_changers(self);
    bool holds = !(self->changers & stakes->others) || !yk_are_several(self->changers);
    for (size_t i = 0; i < stakes->lists.list_count; i++)
        holds = holds && check_list(self, i);
    EACH_APPENDED(appended, self, stakes->others)
        holds = holds && yk_records_find(appended);
    self->holds = holds;
}

void yk_outcome_join(void *speculation)
{
    struct yk_speculation *self = speculation;
    const struct yk_stakes *stakes = self->layout->stakes;
    struct yk_buffer *const *buffers = self->shape->buffers;
    EACH_APPENDED(appended, self, stakes->others)
        yk_records_move(appended, buffers[appended->array->buffer]->host);
    for (size_t i = 0; i < stakes->lists.list_count; i++) {
        const struct yk_list *list = &stakes->lists.lists[i];
        memcpy(buffers[list->buffer]->host + list->offset, &self->totals[i], list->width);
    }
}
