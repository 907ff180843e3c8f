#include "datamove/usage.h"

/* A place whose part has more pieces gets it by way of the host, where they coalesce. */
#define MOST_PIECES 8
/* Borders between members are no reason to keep a whole read on the host. */
#define NEGLIGIBLE_PART 32

void yk_usage_note_need(struct yk_usage *usage, size_t place, const struct yk_region *need)
{
    if (usage && yk_region_weight(&usage->needed[place]) <= MOST_PIECES &&
        !yk_region_covers(&usage->needed[place], need))
        yk_region_add(&usage->needed[place], need);
}

static bool was_just_read(const struct yk_usage *usage, const struct yk_holders *holders,
                          struct yk_span range)
{
    return usage->read_version == holders->version && range.begin < usage->last_read.end &&
           range.end > usage->last_read.begin;
}

void yk_usage_note_download(struct yk_usage *usage, const struct yk_holders *holders,
                            const struct yk_region *region)
{
    if (usage && was_just_read(usage, holders, yk_region_hull(region)) &&
        yk_region_bytes(region) > (usage->last_read.end - usage->last_read.begin) / NEGLIGIBLE_PART)
        usage->rereads = true;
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

bool yk_usage_route_read(struct yk_usage *usage, const struct yk_holders *holders,
                         struct yk_span range, struct yk_region parts[YK_PLACES])
{
    usage->rereads |= was_just_read(usage, holders, range);
    usage->reads += usage->reads == 0 || usage->read_version != holders->version;
    usage->read_version = holders->version;
    bool direct = (usage->reads > 1 || usage->first_place != YK_HOST) && !usage->rereads;

    struct yk_region missing = {0};
    bool good = yk_region_add_range(&parts[YK_HOST], range.begin, range.end) &&
                yk_region_copy(&missing, &parts[YK_HOST]) &&
                yk_region_remove(&missing, &holders->held[YK_HOST]);
    for (size_t place = YK_HOST + 1; good && direct && place < YK_PLACES; place++)
        good = assign(parts, place, &holders->held[place], &missing) &&
               yk_region_remove(&missing, &parts[place]) &&
               yk_region_remove(&parts[YK_HOST], &parts[place]);
    yk_region_clear(&missing);
    usage->last_read = (struct yk_span){0};
    return good;
}

bool yk_usage_route_write(struct yk_usage *usage, struct yk_span range,
                          struct yk_region parts[YK_PLACES])
{
    struct yk_band storage;
    const struct yk_region all = yk_region_view(&storage, range.begin, range.end);
    struct yk_region rest = {0};
    bool good = yk_region_copy(&rest, &all), scattered = false;
    for (size_t place = 0; good && place < YK_PLACES; place++) {
        struct yk_region *needed = &usage->needed[place];
        scattered |= yk_region_weight(needed) > MOST_PIECES;
        good = assign(parts, place, needed, &all) && yk_region_remove(&rest, &parts[place]) &&
               yk_region_remove(needed, &all);
    }
    good = good && yk_region_add(&parts[usage->first_place], scattered ? &all : &rest);
    yk_region_clear(&rest);
    return good;
}

void yk_usage_note_read(struct yk_usage *usage, struct yk_span range)
{
    usage->last_read = range;
}

void yk_usage_clear(struct yk_usage *usage)
{
    for (size_t place = 0; place < YK_PLACES; place++)
        yk_region_clear(&usage->needed[place]);
}
