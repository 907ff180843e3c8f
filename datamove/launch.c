/* Plans the pieces of a launch. */
#include "datamove/merge.h"

#include "base/array.h"

#include <utlist.h>

static bool is_in_place(const struct yk_view *view, size_t member)
{
    const struct yk_buffer *buffer = view->buffer;
    return !buffer->poisoned && !yk_has_member(buffer->windowed, member) &&
           yk_holders_have(&buffer->planned, yk_buffer_place(buffer, member), view->bytes,
                           view->written);
}

bool yk_launch_is_in_place(const struct yk_shape *shape, size_t member)
{
    for (size_t v = 0; v < shape->view_count; v++)
        if (!is_in_place(&shape->views[v], member))
            return false;
    return true;
}

static void note_need(struct yk_buffer *buffer, size_t place, const struct yk_region *need)
{
    buffer->fresh &= yk_region_is_empty(need);
    buffer->fragments.spent = 0;
    if (buffer->usage)
        yk_usage_note_need(buffer->usage, place, need);
}

static void touch_view(struct yk_node *node, const struct yk_view *view)
{
    size_t place = yk_buffer_place(view->buffer, node->step.member);
    yk_node_touch(node, view->buffer, place, view->written ? YK_UPDATES : YK_READS, view->bytes);
    note_need(view->buffer, place, view->bytes);
    struct yk_allocation *own;
    LL_FOREACH2(view->buffer->allocations, own, sibling)
        own->used_at = own->member == node->step.member ? own->room->clock : own->used_at;
}

struct yk_step *yk_plan_fence(struct yk_planner *planner, struct yk_plan *plan, size_t member)
{
    struct yk_node *node = yk_node_new(plan, YK_STEP_FENCE, member, YK_FENCE_VIEWS);
    return yk_node_add(planner, node, true) ? &node->step : NULL;
}

bool yk_extend_fence(struct yk_planner *planner, struct yk_step *fence, const struct yk_view *view)
{
    if (!is_in_place(view, fence->member))
        return false;
    touch_view((struct yk_node *)fence, view);
    view->buffer->planned.version += view->written;
    return yk_node_add_access(planner, (struct yk_node *)fence);
}

bool yk_plan_in_place(struct yk_planner *planner, struct yk_plan *plan,
                      const struct yk_shape *shape, size_t member)
{
    struct yk_node *node = yk_node_new(plan, YK_STEP_RUN, member, shape->view_count);
    if (!node)
        return false;
    node->step.box = yk_grid_box(&shape->grid);
    for (size_t v = 0; v < shape->view_count; v++)
        touch_view(node, &shape->views[v]);
    if (!yk_node_add(planner, node, true))
        return false;
    yk_node_supersede(planner, node);
    return true;
}

static bool add_run(struct yk_planner *planner, struct yk_plan *plan, const struct yk_shape *shape,
                    struct yk_layout *layout, size_t piece)
{
    size_t member = layout->pieces[piece].member;
    struct yk_node *node = yk_node_new(plan, YK_STEP_RUN, member, 3 * shape->buffer_count);
    if (!node)
        return false;
    node->role = YK_SIDE_BY_SIDE;
    node->step.box = layout->pieces[piece].box;
    node->layout = layout;
    layout->references++;
    for (size_t b = 0; b < shape->buffer_count; b++) {
        struct yk_buffer *buffer = shape->buffers[b];
        const struct yk_touch *touch = yk_layout_touch(layout, piece, b);
        size_t place = yk_buffer_place(buffer, member);
        size_t before = node->access_count;
        yk_node_touch(node, buffer, place, YK_READS, &touch->need);
        yk_node_touch(node, buffer, place, planner->speculates ? YK_CONTESTS : YK_WRITES,
                      &touch->changed);
        yk_node_touch(node, buffer, place, YK_CONTESTS, &touch->contested);
        if (node->access_count == before && planner->rooms[member].limit)
            yk_node_touch(node, buffer, place, YK_READS, yk_buffer_handle(buffer));
        note_need(buffer, place, &touch->need);
    }
    return yk_node_add(planner, node, yk_node_take_windows(node));
}

static bool needs_lost_bytes(const struct yk_shape *shape, const struct yk_layout *layout)
{
    for (size_t i = 0; i < layout->piece_count * layout->buffer_count; i++) {
        const struct yk_buffer *buffer = shape->buffers[i % layout->buffer_count];
        if (yk_is_lost(buffer, &layout->touches[i].need) ||
            yk_is_lost(buffer, &layout->touches[i].contested))
            return true;
    }
    return false;
}

bool yk_add_runs(struct yk_planner *planner, struct yk_plan *plan, const struct yk_shape *shape,
                 struct yk_layout *layout, uint32_t members)
{
    bool good = true;
    for (size_t p = 0; good && p < layout->piece_count; p++)
        good = !yk_has_member(members, layout->pieces[p].member) ||
               add_run(planner, plan, shape, layout, p);
    return good;
}

bool yk_poison_if_lost(struct yk_planner *planner, struct yk_plan *plan,
                       const struct yk_shape *shape, const struct yk_layout *layout)
{
    if (!needs_lost_bytes(shape, layout))
        return false;
    plan->failure = YK_PLAN_FAULTED;
    for (size_t i = 0; i < layout->piece_count * layout->buffer_count; i++) {
        struct yk_buffer *buffer = shape->buffers[i % layout->buffer_count];
        yk_plan_poison(planner, plan, buffer, &layout->touches[i].changed);
        yk_plan_poison(planner, plan, buffer, &layout->touches[i].contested);
    }
    return true;
}

/* Some programs read a buffer that they never wrote, and get away with it where new memory is
 * clear. Members must not each see something else there. */
static bool clear_input(struct yk_planner *planner, struct yk_plan *plan,
                        const struct yk_shape *shape, const struct yk_layout *layout, size_t b)
{
    struct yk_buffer *buffer = shape->buffers[b];
    bool is_input = !buffer->aliased, good = true;
    for (size_t p = 0; p < layout->piece_count; p++)
        is_input &= yk_layout_touch(layout, p, b)->is_input;
    for (size_t p = 0; is_input && good && p < layout->piece_count; p++) {
        const struct yk_region *need = &yk_layout_touch(layout, p, b)->need;
        size_t place = yk_buffer_place(buffer, layout->pieces[p].member);
        good = yk_holders_have(&buffer->planned, place, need, false) ||
               yk_plan_zeroes(planner, plan, buffer, need);
    }
    return good;
}

bool yk_add_inputs(struct yk_planner *planner, struct yk_plan *plan, const struct yk_shape *shape,
                   const struct yk_layout *layout, bool overlap)
{
    size_t buffers = layout->buffer_count, touches = layout->piece_count * buffers;
    bool good = true;
    for (size_t i = 0; good && i < touches; i++) {
        const struct yk_touch *touch = &layout->touches[i];
        struct yk_buffer *buffer = shape->buffers[i % buffers];
        good = yk_plan_defragment(planner, plan, buffer, &touch->changed,
                                  yk_region_weight(&touch->changed) > 1) &&
               yk_plan_defragment(planner, plan, buffer, &touch->need, false);
    }
    for (size_t b = 0; good && b < buffers; b++)
        good = clear_input(planner, plan, shape, layout, b);
    good = good && yk_provide_for_pieces(planner, plan, shape, layout);
    planner->batch++;
    for (size_t b = 0; layout->verdicts && b < buffers; b++)
        for (size_t i = 0; good && i < layout->verdicts[b].overlap_count; i++)
            good = yk_merge_snapshot(planner, plan, shape->buffers[b],
                                     &layout->verdicts[b].overlaps[i].region);
    for (size_t i = 0; good && i < touches; i++) {
        struct yk_buffer *buffer = shape->buffers[i % buffers];
        good = yk_add_fetch(planner, plan, buffer,
                            yk_buffer_place(buffer, layout->pieces[i / buffers].member),
                            &layout->touches[i].need, overlap);
    }
    return good;
}

bool yk_plan_pieces(struct yk_planner *planner, struct yk_plan *plan, const struct yk_shape *shape,
                    struct yk_layout *layout, bool overlap, uint64_t send_home)
{
    size_t buffers = layout->buffer_count, touches = layout->piece_count * buffers;
    if (yk_poison_if_lost(planner, plan, shape, layout))
        return true;
    bool good = yk_add_inputs(planner, plan, shape, layout, overlap) &&
                yk_add_runs(planner, plan, shape, layout, UINT32_MAX) &&
                yk_merge_finish(planner, plan, shape, layout, UINT32_MAX);
    for (size_t i = 0; good && send_home && i < touches; i++)
        if (i % buffers < 64 && send_home >> i % buffers & 1)
            good = yk_add_fetch(planner, plan, shape->buffers[i % buffers], YK_HOST,
                                &layout->touches[i].changed, true);
    const struct yk_step *step;
    DL_FOREACH(good ? planner->made : NULL, step)
        if (step->kind == YK_STEP_RUN && ((const struct yk_node *)step)->batch == planner->batch)
            yk_node_supersede(planner, (const struct yk_node *)step);
    return good;
}

bool yk_plan_gathering(struct yk_planner *planner, struct yk_plan *plan,
                       const struct yk_shape *shape, const struct yk_layout *layout)
{
    struct yk_region lacking = {0};
    size_t buffers = layout->buffer_count;
    bool good = true;
    for (size_t i = 0; good && i < layout->piece_count * buffers; i++) {
        struct yk_buffer *buffer = shape->buffers[i % buffers];
        const struct yk_region *held = buffer->planned.held;
        good = yk_region_copy(&lacking, &layout->touches[i].need) &&
               yk_region_remove(
                   &lacking, &held[yk_buffer_place(buffer, layout->pieces[i / buffers].member)]) &&
               yk_region_remove(&lacking, &held[YK_FILLED]) &&
               yk_plan_fetch(planner, plan, buffer, YK_HOST, &lacking);
    }
    yk_region_clear(&lacking);
    return good;
}
