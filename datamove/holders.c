#include "datamove/holders.h"

#include "base/array.h"
#include "datamove/coalesce.h"

#include <string.h>

#define MEMBER_PLACES ((1U << YK_PLACES) - 2)

void yk_holders_clear(struct yk_holders *holders)
{
    YK_EACH_BIT(i, holders->occupied)
        yk_region_clear(&holders->held[i]);
    holders->occupied = 0;
}

/* Takes `region` over. */
static void put(struct yk_holders *holders, size_t set, struct yk_region region)
{
    yk_region_clear(&holders->held[set]);
    holders->occupied &= ~(1U << set);
    if (yk_region_is_empty(&region)) {
        yk_region_clear(&region);
    } else {
        holders->held[set] = region;
        holders->occupied |= 1U << set;
    }
}

bool yk_holders_gain(struct yk_holders *holders, size_t place, const struct yk_region *region)
{
    if (yk_region_is_empty(region))
        return true;
    bool good = yk_region_add(&holders->held[place], region);
    holders->occupied |= (uint32_t)good << place;
    return good;
}

bool yk_holders_copy(struct yk_holders *holders, const struct yk_holders *from)
{
    yk_holders_clear(holders);
    holders->pattern = from->pattern;
    holders->version++;
    YK_EACH_BIT(i, from->occupied)
        if (!yk_holders_gain(holders, i, &from->held[i]))
            return false;
    return true;
}

bool yk_holders_keep_unwritten(const struct yk_holders *holders, struct yk_region *region)
{
    YK_EACH_BIT(i, holders->occupied)
        if (!yk_region_remove(region, &holders->held[i]))
            return false;
    return true;
}

static bool remove_from(struct yk_holders *holders, size_t set, const struct yk_region *region)
{
    struct yk_region left = {0};
    bool good = yk_region_difference(&left, &holders->held[set], region);
    if (good)
        put(holders, set, left);
    else
        yk_region_clear(&left);
    return good;
}

bool yk_holders_drop(struct yk_holders *holders, size_t place, const struct yk_region *region)
{
    struct yk_region orphans = {0};
    bool good =
        yk_region_copy(&orphans, region) && yk_region_keep(&orphans, &holders->held[place]) &&
        remove_from(holders, place, region) && yk_holders_keep_unwritten(holders, &orphans) &&
        yk_holders_gain(holders, YK_LOST, &orphans);
    yk_region_clear(&orphans);
    return good;
}

/* Moves what `missing` shares with `other` out of it, into `part`. */
static bool take_part(struct yk_region *part, struct yk_region *missing,
                      const struct yk_region *other)
{
    yk_region_clear(part);
    return !yk_region_overlaps(missing, other) ||
           (yk_region_copy(part, missing) && yk_region_keep(part, other) &&
            yk_region_remove(missing, part));
}

static bool emit(struct yk_holders *holders, enum yk_move_kind kind, size_t place,
                 const struct yk_region *region, const struct yk_mover *mover)
{
    const struct yk_move move = {kind, place, region, &holders->pattern};
    return yk_region_is_empty(region) ||
           (mover->take(&move, mover->context) &&
            yk_holders_gain(holders, kind == YK_MOVE_DOWNLOAD ? YK_HOST : place, region));
}

static bool fetch_to_host(struct yk_holders *holders, const struct yk_region *need,
                          const struct yk_mover *mover)
{
    if (yk_region_covers(&holders->held[YK_HOST], need))
        return true;
    struct yk_region missing = {0}, part = {0};
    bool good = yk_region_copy(&missing, need) &&
                yk_region_remove(&missing, &holders->held[YK_HOST]) &&
                take_part(&part, &missing, &holders->held[YK_FILLED]) &&
                emit(holders, YK_MOVE_FILL, YK_HOST, &part, mover);
    YK_EACH_BIT(place, holders->occupied & MEMBER_PLACES)
        good = good && take_part(&part, &missing, &holders->held[place]) &&
               yk_coalesce(&part, &holders->held[place]) && yk_region_remove(&missing, &part) &&
               emit(holders, YK_MOVE_DOWNLOAD, place, &part, mover);
    yk_region_clear(&missing);
    yk_region_clear(&part);
    return good;
}

/* A driver fills one range of whole patterns. What does not fit that goes by way of the host. */
static bool fill_on_member(struct yk_holders *holders, size_t place, struct yk_region *missing,
                           const struct yk_mover *mover)
{
    if (holders->only_host_fills || !yk_region_overlaps(missing, &holders->held[YK_FILLED]))
        return true;
    struct yk_region part = {0};
    bool good = yk_region_copy(&part, missing) && yk_region_keep(&part, &holders->held[YK_FILLED]);
    uint64_t mask = holders->pattern.size - 1;
    for (size_t i = 0; good && i < part.band_count; i++) {
        struct yk_band storage;
        struct yk_region range = yk_region_view(&storage, part.bands[i].begin & ~mask,
                                                (part.bands[i].end + mask) & ~mask);
        if (yk_region_covers(&holders->held[YK_FILLED], &range))
            good = emit(holders, YK_MOVE_FILL, place, &range, mover) &&
                   yk_region_remove(missing, &range);
    }
    yk_region_clear(&part);
    return good;
}

bool yk_holders_fetch(struct yk_holders *holders, size_t place, const struct yk_region *need,
                      const struct yk_mover *mover)
{
    if (place == YK_HOST)
        return fetch_to_host(holders, need, mover);
    if (yk_region_covers(&holders->held[place], need))
        return true;
    struct yk_region missing = {0};
    bool good = yk_region_copy(&missing, need) &&
                yk_region_remove(&missing, &holders->held[place]) &&
                fill_on_member(holders, place, &missing, mover) &&
                fetch_to_host(holders, &missing, mover) &&
                yk_region_keep(&missing, &holders->held[YK_HOST]) &&
                yk_coalesce(&missing, &holders->held[YK_HOST]) &&
                emit(holders, YK_MOVE_UPLOAD, place, &missing, mover);
    yk_region_clear(&missing);
    return good;
}

bool yk_holders_write(struct yk_holders *holders, size_t place, const struct yk_region *region)
{
    struct yk_region next[YK_SETS];
    uint32_t changed = 0;
    bool good = true;
    holders->version += !yk_region_is_empty(region);
    YK_EACH_BIT(i, holders->occupied | 1U << place) {
        const struct yk_region *set = &holders->held[i];
        if (i == place ? yk_region_covers(set, region) : !yk_region_overlaps(set, region))
            continue;
        changed |= 1U << i;
        next[i] = (struct yk_region){0};
        good = good && (i == place ? yk_region_sum : yk_region_difference)(&next[i], set, region);
    }
    YK_EACH_BIT(i, changed) {
        if (good)
            put(holders, i, next[i]);
        else
            yk_region_clear(&next[i]);
    }
    return good;
}

/* The old pattern's bytes outside `region` need a real holder before it is forgotten. */
static bool retire_pattern(struct yk_holders *holders, const struct yk_region *region,
                           const struct yk_mover *mover)
{
    struct yk_region outside = {0}, left = {0};
    bool good = yk_region_copy(&outside, &holders->held[YK_FILLED]) &&
                yk_region_remove(&outside, region) && yk_region_copy(&left, &outside);
    YK_EACH_BIT(place, holders->occupied & ~(1U << YK_FILLED))
        good = good && yk_region_remove(&left, &holders->held[place]);
    good = good && (!mover || emit(holders, YK_MOVE_FILL, YK_HOST, &left, mover)) &&
           yk_holders_drop(holders, YK_FILLED, &outside);
    yk_region_clear(&outside);
    yk_region_clear(&left);
    return good;
}

bool yk_holders_have_pattern(const struct yk_holders *holders,
                             const struct yk_fill_pattern *pattern)
{
    return pattern->size == holders->pattern.size &&
           memcmp(pattern->bytes, holders->pattern.bytes, pattern->size) == 0;
}

bool yk_holders_fill(struct yk_holders *holders, const struct yk_region *region,
                     const struct yk_fill_pattern *pattern, const struct yk_mover *mover)
{
    if ((!yk_holders_have_pattern(holders, pattern) && !retire_pattern(holders, region, mover)) ||
        !yk_holders_write(holders, YK_FILLED, region))
        return false;
    holders->pattern = *pattern;
    return true;
}

bool yk_holders_have(const struct yk_holders *holders, size_t place, const struct yk_region *region,
                     bool alone)
{
    YK_EACH_BIT(other, alone ? holders->occupied & ~(1U << place) : 0)
        if (yk_region_overlaps(&holders->held[other], region))
            return false;
    return yk_region_covers(&holders->held[place], region);
}

bool yk_holders_quote(const struct yk_holders *holders, size_t place, const struct yk_region *need,
                      struct yk_traffic *traffic)
{
    if (yk_region_covers(&holders->held[place], need))
        return true;
    struct yk_region missing = {0}, part = {0};
    bool good = yk_region_copy(&missing, need) &&
                yk_region_remove(&missing, &holders->held[place]) &&
                yk_region_remove(&missing, &holders->held[YK_FILLED]);
    YK_EACH_BIT(from, holders->occupied & (MEMBER_PLACES | 1U << YK_HOST)) {
        good = good && take_part(&part, &missing, &holders->held[from]);
        if (from != YK_HOST)
            yk_load_add(&traffic->out[yk_member_at(from)], &part);
        if (place != YK_HOST)
            yk_load_add(&traffic->in[yk_member_at(place)], &part);
    }
    yk_region_clear(&missing);
    yk_region_clear(&part);
    return good;
}
