#include "datamove/merge.h"

#include "base/array.h"

bool yk_merge_download(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                       size_t place, const struct yk_region *region)
{
    if (yk_region_is_empty(region))
        return true;
    unsigned char *scratch = yk_buffer_scratch(buffer, place);
    const struct yk_route route = {
        .kind = YK_STEP_DOWNLOAD,
        .place = place,
        .window = {scratch, 0},
        .window_place = yk_scratch_place(place),
        .mode = YK_GAINS,
        .role = place == YK_HOST ? YK_ALONE : YK_MERGING,
    };
    return scratch && yk_add_transfer(planner, plan, buffer, region, &route);
}

/* Bytes without a holder would differ between members, and look like writes. */
bool yk_merge_snapshot(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                       const struct yk_region *region)
{
    return yk_plan_zeroes(planner, plan, buffer, region) &&
           yk_plan_fetch(planner, plan, buffer, YK_HOST, region) &&
           yk_merge_download(planner, plan, buffer, YK_HOST, region);
}

static bool combine_chunk(struct yk_planner *planner, struct yk_plan *plan,
                          struct yk_buffer *buffer, size_t member, const struct yk_combined *part,
                          struct yk_span chunk)
{
    size_t place = yk_place_of(member);
    struct yk_node *node = yk_node_new(plan, YK_STEP_MERGE, YK_NO_MEMBER, 3);
    if (!node)
        return false;
    struct yk_step *step = &node->step;
    node->role = YK_MERGING;
    node->owner = (unsigned)member;
    step->target = buffer->storage;
    step->changes = (struct yk_changes){part->combination, part->width, buffer->scratch[YK_HOST],
                                        buffer->scratch[place]};
    bool good = yk_region_copy(&step->region, &part->region) &&
                yk_region_clip(&step->region, chunk.begin, chunk.end);
    if (good && yk_region_is_empty(&step->region)) {
        yk_node_free(node);
        return true;
    }
    yk_node_touch(node, buffer, YK_HOST, YK_UPDATES, &step->region);
    yk_node_touch(node, buffer, yk_scratch_place(YK_HOST), YK_READS, &step->region);
    yk_node_touch(node, buffer, yk_scratch_place(place), YK_READS, &step->region);
    return yk_node_add(planner, node, good);
}

/* The region starts with a scalar, and so does each chunk. */
static bool combine(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                    size_t member, const struct yk_combined *part)
{
    struct yk_span hull = yk_region_hull(&part->region);
    uint64_t size = YK_MAX(yk_host_chunk_size(planner, &part->region), part->width);
    bool good = true;
    for (uint64_t at = hull.begin; good && at < hull.end; at += size)
        good = combine_chunk(planner, plan, buffer, member, part, (struct yk_span){at, at + size});
    return good;
}

/* The first to change the host's copy has nothing to be compared with. */
static bool replace(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                    size_t member, const struct yk_region *part)
{
    const struct yk_route route = {
        .kind = YK_STEP_DOWNLOAD,
        .place = yk_place_of(member),
        .window = {buffer->host, 0},
        .window_place = YK_HOST,
        .mode = YK_WRITES,
        .role = YK_MERGING,
    };
    return yk_add_transfer(planner, plan, buffer, part, &route);
}

static bool merge(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                  const struct yk_layout *layout, size_t index, const struct yk_combined *overlap,
                  uint32_t members)
{
    struct yk_combined parts[YK_MAX_MEMBERS] = {0};
    bool host_changed = false, good = true;
    for (size_t p = 0; p < layout->piece_count; p++) {
        size_t m = layout->pieces[p].member;
        host_changed |= yk_buffer_place(buffer, m) == YK_HOST || !yk_has_member(members, m);
        good =
            good && yk_region_add(&parts[m].region, &yk_layout_touch(layout, p, index)->contested);
    }
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        struct yk_combined part = {overlap->combination, overlap->width, parts[m].region};
        good = good && yk_region_keep(&part.region, &overlap->region);
        if (good && yk_has_member(members, m) && !yk_region_is_empty(&part.region)) {
            good = host_changed
                       ? yk_merge_download(planner, plan, buffer, yk_place_of(m), &part.region) &&
                             combine(planner, plan, buffer, m, &part)
                       : replace(planner, plan, buffer, m, &part.region);
            host_changed = true;
        }
        yk_region_clear(&part.region);
    }
    return good;
}

bool yk_merge_finish(struct yk_planner *planner, struct yk_plan *plan, const struct yk_shape *shape,
                     const struct yk_layout *layout, uint32_t members)
{
    bool good = true;
    for (size_t b = 0; layout->verdicts && b < layout->buffer_count; b++) {
        const struct yk_verdict *verdict = &layout->verdicts[b];
        for (size_t i = 0; good && i < verdict->overlap_count; i++)
            good =
                merge(planner, plan, shape->buffers[b], layout, b, &verdict->overlaps[i], members);
    }
    return good;
}
