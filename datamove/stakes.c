#include "datamove/stakes.h"

#include "base/array.h"

uint32_t yk_choose_anchors(const struct yk_shape *shape, const struct yk_cut *cut)
{
    uint32_t shared = 0, members = 0;
    for (size_t v = 0; v < shape->view_count; v++)
        shared |= shape->views[v].written ? shape->views[v].buffer->shared : 0;
    const struct yk_slice *largest = cut->slices;
    for (const struct yk_slice *slice = cut->slices; slice < cut->slices + cut->count; slice++) {
        members |= 1U << slice->member;
        largest = yk_slice_groups(slice) > yk_slice_groups(largest) ? slice : largest;
    }
    return shared & members ? shared & members : 1U << largest->member;
}

void yk_stakes_free(struct yk_stakes *stakes)
{
    for (size_t i = 0; stakes && i < YK_MAX_MEMBERS * stakes->buffer_count; i++) {
        yk_region_clear(&stakes->stakes[i].changed);
        yk_region_clear(&stakes->stakes[i].watched);
        yk_region_clear(&stakes->stakes[i].shown);
        yk_region_clear(&stakes->stakes[i].own);
    }
    free(stakes);
}

static bool add_changes(struct yk_region *changes, const struct yk_footprint *footprint)
{
    bool good = yk_region_add(changes, &footprint->written);
    for (size_t i = 0; good && i < footprint->reduction_count; i++)
        good = yk_region_add(changes, &footprint->reductions[i].region);
    return good;
}

/* Takes the arrays out of the member's watched and own bytes. One of the others shows all that its
 * writes there span. */
static bool set_records_apart(struct yk_stakes *stakes, struct yk_stake *stake, size_t member,
                              size_t buffer)
{
    struct yk_region part = {0};
    bool good = true;
    for (size_t a = 0; good && a < stakes->lists.array_count; a++) {
        const struct yk_records *array = &stakes->lists.arrays[a];
        if (array->buffer != buffer)
            continue;
        struct yk_band storage;
        const struct yk_region all = yk_region_view(&storage, array->span.begin, array->span.end);
        good = yk_region_remove(&stake->watched, &all) && yk_region_remove(&stake->own, &all) &&
               yk_region_copy(&part, &stake->changed) && yk_region_keep(&part, &all);
        if (!good || !yk_has_member(stakes->others, member))
            continue;
        struct yk_span span = yk_region_hull(&part);
        span.begin -= span.begin % array->width;
        span.end += -span.end % array->width;
        stakes->records[member][a] = span;
        good = yk_region_add_range(&stake->changed, span.begin, span.end) &&
               yk_region_add_range(&stake->shown, span.begin, span.end);
    }
    yk_region_clear(&part);
    return good;
}

static bool set_stake(struct yk_stakes *stakes, const struct yk_cut *cut,
                      const struct yk_verdict *verdict, const struct yk_footprint *sums, size_t s,
                      size_t b)
{
    size_t buffers = stakes->buffer_count, member = cut->slices[s].member;
    struct yk_stake *stake = &stakes->stakes[member * buffers + b];
    struct yk_region counters = {0};
    bool good = add_changes(&stake->changed, &sums[s * buffers + b]) &&
                yk_lists_add_counters(&stakes->lists, b, &counters);
    for (size_t other = 0; good && other < cut->count; other++)
        good = other == s || (add_changes(&stake->watched, &sums[other * buffers + b]) &&
                              yk_region_add(&stake->watched, &sums[other * buffers + b].read));
    good = good && yk_region_keep(&stake->watched, &stake->changed) &&
           yk_region_difference(&stake->own, &stake->changed, &stake->watched) &&
           yk_region_remove(&stake->own, &counters) && yk_region_remove(&stake->watched, &counters);
    for (size_t i = 0; good && i < verdict->overlap_count; i++)
        good = yk_region_remove(&stake->watched, &verdict->overlaps[i].region);
    good = good && set_records_apart(stakes, stake, member, b) &&
           yk_region_keep(&counters, &stake->changed) && yk_region_add(&stake->shown, &counters) &&
           yk_region_add(&stake->shown, &stake->watched);
    yk_region_clear(&counters);
    return good;
}

struct yk_stakes *yk_stakes_new(const struct yk_shape *shape, const struct yk_cut *cut,
                                struct yk_layout *layout, const struct yk_footprint *sums)
{
    size_t buffers = shape->buffer_count;
    struct yk_stakes *stakes =
        calloc(1, sizeof *stakes + YK_MAX_MEMBERS * buffers * sizeof *stakes->stakes);
    if (!stakes)
        return NULL;
    stakes->buffer_count = buffers;
    stakes->anchors = yk_choose_anchors(shape, cut);
    for (size_t s = 0; s < cut->count; s++)
        stakes->others |= 1U << cut->slices[s].member & ~stakes->anchors;
    bool good = shape->find_lists(shape, &stakes->lists);
    for (size_t i = 0; good && i < cut->count * buffers; i++)
        good =
            set_stake(stakes, cut, &layout->verdicts[i % buffers], sums, i / buffers, i % buffers);
    for (size_t p = 0; p < layout->piece_count; p++) {
        for (size_t a = 0; good && a < stakes->lists.array_count; a++) {
            struct yk_span span = stakes->records[layout->pieces[p].member][a];
            struct yk_band storage;
            const struct yk_region records = yk_region_view(&storage, span.begin, span.end);
            good = yk_region_remove(
                &yk_layout_touch(layout, p, stakes->lists.arrays[a].buffer)->need, &records);
        }
    }
    if (good)
        return stakes;
    yk_stakes_free(stakes);
    return NULL;
}
