#include "datamove/habits.h"

/* A place whose part has more pieces gets it by way of the host, where they coalesce. */
#define MOST_PIECES 8
/* Borders between members are no reason to keep a whole read on the host. */
#define NEGLIGIBLE_PART 32

void yk_habits_note_need(struct yk_habits *habits, size_t place, const struct yk_region *need)
{
    if (habits && yk_region_weight(&habits->needed[place]) <= MOST_PIECES &&
        !yk_region_covers(&habits->needed[place], need))
        yk_region_add(&habits->needed[place], need);
}

static bool was_just_read(const struct yk_habits *habits, const struct yk_holders *holders,
                          struct yk_span range)
{
    return habits->read_version == holders->version && range.begin < habits->last_read.end &&
           range.end > habits->last_read.begin;
}

void yk_habits_note_download(struct yk_habits *habits, const struct yk_holders *holders,
                             const struct yk_region *region)
{
    if (habits && was_just_read(habits, holders, yk_region_hull(region)) &&
        yk_region_bytes(region) >
            (habits->last_read.end - habits->last_read.begin) / NEGLIGIBLE_PART)
        habits->rereads = true;
}

/* Gives the place what it shares with `from`, unless that is too scattered. */
static bool assign(struct yk_region parts[YK_PLACES], size_t place, const struct yk_region *from,
                   const struct yk_region *within)
{
    if (!yk_region_overlaps(from, within))
        return true;
    if (!yk_region_copy(&parts[place], from) || !yk_region_keep(&parts[place], within))
        return false;
    if (yk_region_weight(&parts[place]) > MOST_PIECES)
        yk_region_clear(&parts[place]);
    return true;
}

bool yk_habits_route_read(struct yk_habits *habits, const struct yk_holders *holders,
                          struct yk_span range, struct yk_region parts[YK_PLACES])
{
    habits->rereads |= was_just_read(habits, holders, range);
    habits->reads += habits->reads == 0 || habits->read_version != holders->version;
    habits->read_version = holders->version;
    bool direct = habits->reads > 1 && !habits->rereads;

    struct yk_region missing = {0};
    bool good = yk_region_add_range(&parts[YK_HOST], range.begin, range.end) &&
                yk_region_copy(&missing, &parts[YK_HOST]) &&
                yk_region_remove(&missing, &holders->held[YK_HOST]);
    for (size_t place = YK_HOST + 1; good && direct && place < YK_PLACES; place++)
        good = assign(parts, place, &holders->held[place], &missing) &&
               yk_region_remove(&missing, &parts[place]) &&
               yk_region_remove(&parts[YK_HOST], &parts[place]);
    yk_region_clear(&missing);
    habits->last_read = (struct yk_span){0};
    return good;
}

bool yk_habits_route_write(struct yk_habits *habits, struct yk_span range,
                           struct yk_region parts[YK_PLACES])
{
    struct yk_band storage;
    const struct yk_region all = yk_region_view(&storage, range.begin, range.end);
    struct yk_region rest = {0};
    bool good = yk_region_copy(&rest, &all), scattered = false;
    for (size_t place = 0; good && place < YK_PLACES; place++) {
        struct yk_region *needed = &habits->needed[place];
        scattered |= yk_region_weight(needed) > MOST_PIECES;
        good = assign(parts, place, needed, &all) && yk_region_remove(&rest, &parts[place]) &&
               yk_region_remove(needed, &all);
    }
    good = good && yk_region_add(&parts[YK_HOST], scattered ? &all : &rest);
    yk_region_clear(&rest);
    return good;
}

void yk_habits_note_read(struct yk_habits *habits, struct yk_span range)
{
    habits->last_read = range;
}

void yk_habits_clear(struct yk_habits *habits)
{
    for (size_t place = 0; place < YK_PLACES; place++)
        yk_region_clear(&habits->needed[place]);
}
