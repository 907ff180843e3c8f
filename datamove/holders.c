#include "datamove/holders.h"

#include "datamove/coalesce.h"

#include <string.h>

void yk_holders_clear(struct yk_holders *holders)
{
    for (size_t place = 0; place < YK_PLACES; place++)
        yk_region_clear(&holders->held[place]);
    yk_region_clear(&holders->filled);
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
            yk_region_add(&holders->held[kind == YK_MOVE_DOWNLOAD ? YK_HOST : place], region));
}

static bool fetch_to_host(struct yk_holders *holders, const struct yk_region *need,
                          const struct yk_mover *mover)
{
    if (yk_region_covers(&holders->held[YK_HOST], need))
        return true;
    struct yk_region missing = {0}, part = {0};
    bool good = yk_region_copy(&missing, need) &&
                yk_region_remove(&missing, &holders->held[YK_HOST]) &&
                take_part(&part, &missing, &holders->filled) &&
                emit(holders, YK_MOVE_FILL, YK_HOST, &part, mover);
    for (size_t place = YK_HOST + 1; good && place < YK_PLACES; place++)
        good = take_part(&part, &missing, &holders->held[place]) &&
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
    if (holders->only_host_fills || !yk_region_overlaps(missing, &holders->filled))
        return true;
    struct yk_region part = {0};
    bool good = yk_region_copy(&part, missing) && yk_region_keep(&part, &holders->filled);
    uint64_t mask = holders->pattern.size - 1;
    for (size_t i = 0; good && i < part.band_count; i++) {
        struct yk_band storage;
        struct yk_region range = yk_region_view(&storage, part.bands[i].begin & ~mask,
                                                (part.bands[i].end + mask) & ~mask);
        if (yk_region_covers(&holders->filled, &range))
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

/* The places, then the filled bytes. */
static struct yk_region *set_at(struct yk_holders *holders, size_t index)
{
    return index < YK_PLACES ? &holders->held[index] : &holders->filled;
}

/* Each set loses `region` and gains its entry of `gains`, if that is not NULL. */
static bool change(struct yk_holders *holders, const struct yk_region *region,
                   const struct yk_region *const gains[YK_PLACES + 1])
{
    struct yk_region next[YK_PLACES + 1];
    uint32_t changed = 0;
    bool good = true;
    holders->version++;
    for (size_t i = 0; good && i <= YK_PLACES; i++) {
        const struct yk_region *set = set_at(holders, i);
        if (!gains[i] && yk_region_is_empty(set))
            continue;
        if (gains[i] == region ? yk_region_covers(set, region)
                               : !gains[i] && !yk_region_overlaps(set, region))
            continue;
        changed |= 1U << i;
        next[i] = (struct yk_region){0};
        good = yk_region_copy(&next[i], set) && yk_region_remove(&next[i], region) &&
               (!gains[i] || yk_region_add(&next[i], gains[i]));
    }
    for (size_t i = 0; changed >> i; i++) {
        if (!(changed >> i & 1))
            continue;
        yk_region_clear(good ? set_at(holders, i) : &next[i]);
        if (good)
            *set_at(holders, i) = next[i];
    }
    return good;
}

bool yk_holders_write(struct yk_holders *holders, size_t place, const struct yk_region *region)
{
    const struct yk_region *gains[YK_PLACES + 1] = {0};
    gains[place] = region;
    return yk_region_is_empty(region) || change(holders, region, gains);
}

bool yk_holders_replace(struct yk_holders *holders, const struct yk_region *region,
                        const struct yk_region parts[YK_PLACES])
{
    const struct yk_region *gains[YK_PLACES + 1] = {0};
    for (size_t place = 0; place < YK_PLACES; place++)
        gains[place] = yk_region_is_empty(&parts[place]) ? NULL : &parts[place];
    return change(holders, region, gains);
}

/* The old pattern's bytes outside `region` need a real holder before it is forgotten. */
static bool retire_pattern(struct yk_holders *holders, const struct yk_region *region,
                           const struct yk_mover *mover)
{
    struct yk_region left = {0};
    bool good = yk_region_copy(&left, &holders->filled) && yk_region_remove(&left, region);
    for (size_t place = 0; good && place < YK_PLACES; place++)
        good = yk_region_remove(&left, &holders->held[place]);
    good = good && emit(holders, YK_MOVE_FILL, YK_HOST, &left, mover) &&
           yk_region_keep(&holders->filled, region);
    yk_region_clear(&left);
    return good;
}

bool yk_holders_fill(struct yk_holders *holders, const struct yk_region *region,
                     const struct yk_fill_pattern *pattern, const struct yk_mover *mover)
{
    const struct yk_region *gains[YK_PLACES + 1] = {[YK_PLACES] = region};
    bool same = pattern->size == holders->pattern.size &&
                memcmp(pattern->bytes, holders->pattern.bytes, pattern->size) == 0;
    if ((!same && !retire_pattern(holders, region, mover)) || !change(holders, region, gains))
        return false;
    holders->pattern = *pattern;
    return true;
}

bool yk_holders_define(struct yk_holders *holders, const struct yk_region *region,
                       const struct yk_mover *mover)
{
    static const struct yk_fill_pattern zero = {.size = 1};
    struct yk_region unheld = {0};
    bool good = yk_region_copy(&unheld, region);
    for (size_t i = 0; good && i <= YK_PLACES; i++)
        good = yk_region_remove(&unheld, set_at(holders, i));
    good = good && (yk_region_is_empty(&unheld) || yk_holders_fill(holders, &unheld, &zero, mover));
    yk_region_clear(&unheld);
    return good;
}

bool yk_holders_have(const struct yk_holders *holders, size_t place, const struct yk_region *region,
                     bool alone)
{
    for (size_t other = 0; alone && other <= YK_PLACES; other++) {
        const struct yk_region *set = other < YK_PLACES ? &holders->held[other] : &holders->filled;
        if (other != place && !yk_region_is_empty(set) && yk_region_overlaps(set, region))
            return false;
    }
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
                yk_region_remove(&missing, &holders->filled);
    for (size_t from = 0; good && from < YK_PLACES && !yk_region_is_empty(&missing); from++) {
        good = take_part(&part, &missing, &holders->held[from]);
        if (from != YK_HOST)
            yk_load_add(&traffic->out[yk_member_at(from)], &part);
        if (place != YK_HOST)
            yk_load_add(&traffic->in[yk_member_at(place)], &part);
    }
    yk_region_clear(&missing);
    yk_region_clear(&part);
    return good;
}
