#include "datamove/eviction.h"

#include "base/array.h"

#include <utlist.h>

void yk_allocation_free(struct yk_allocation *allocation)
{
    yk_region_clear(&allocation->serves);
    free(allocation);
}

static void note_windows(struct yk_buffer *buffer)
{
    const struct yk_allocation *own;
    buffer->windowed = 0;
    LL_FOREACH2(buffer->allocations, own, sibling)
        buffer->windowed |= (uint32_t)!own->is_whole << own->member;
    /* A driver's fill is rounded to whole patterns, which may leave a window. */
    buffer->planned.only_host_fills |= buffer->windowed != 0;
}

static void enter(struct yk_allocation *allocation)
{
    struct yk_room *room = allocation->room;
    DL_APPEND(room->live, allocation);
    LL_PREPEND2(allocation->buffer->allocations, allocation, sibling);
    room->used += yk_window_bytes(&allocation->window);
    note_windows(allocation->buffer);
}

static void leave(struct yk_allocation *allocation)
{
    DL_DELETE(allocation->room->live, allocation);
    LL_DELETE2(allocation->buffer->allocations, allocation, sibling);
    allocation->room->used -= yk_window_bytes(&allocation->window);
    note_windows(allocation->buffer);
}

struct yk_allocation *yk_room_withdraw(struct yk_buffer *buffer)
{
    struct yk_allocation *all = buffer->dropped, *own;
    while ((own = buffer->allocations)) {
        leave(own);
        LL_PREPEND2(all, own, sibling);
    }
    return all;
}

/* It takes its turn with all that uses the allocation, and comes after the room's last eviction. */
static struct yk_node *new_turn(struct yk_plan *plan, enum yk_step_kind kind,
                                const struct yk_allocation *allocation, enum yk_mode mode)
{
    struct yk_buffer *buffer = allocation->buffer;
    size_t place = yk_place_of(allocation->member);
    struct yk_node *node = yk_node_new(plan, kind, YK_NO_MEMBER, 2);
    if (node && !yk_region_copy(&node->source, &allocation->serves)) {
        yk_node_free(node);
        return NULL;
    }
    if (!node)
        return NULL;
    node->after = allocation->room->last_free;
    node->keeps_values = true;
    yk_node_touch(node, buffer, place, mode, &node->source);
    yk_node_touch(node, buffer, place, YK_TAKES_TURN, yk_buffer_handle(buffer));
    return node;
}

bool yk_await_room(struct yk_planner *planner, struct yk_plan *plan,
                   struct yk_allocation *allocation)
{
    allocation->is_in_doubt = false;
    return !allocation->room->last_free ||
           yk_node_add(planner, new_turn(plan, YK_STEP_MARK, allocation, YK_TAKES_TURN), true);
}

bool yk_move_in(struct yk_planner *planner, struct yk_plan *plan, struct yk_allocation *allocation)
{
    struct yk_room *room = allocation->room;
    if (!yk_await_room(planner, plan, allocation))
        return false;
    allocation->made_at = planner->serial;
    allocation->buffer->has_been_allocated = true;
    enter(allocation);
    room->peak = YK_MAX(room->peak, room->used);
    return true;
}

/* The plan keeps the buffer alive. Returns false if memory ran out. */
static bool hold(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                 bool *is_alive)
{
    struct yk_held *held = planner->hold ? malloc(sizeof *held) : NULL;
    if (!held)
        return !planner->hold;
    *held = (struct yk_held){planner->hold(buffer), plan->held};
    *is_alive = held->object;
    plan->held = held;
    return true;
}

bool yk_evict(struct yk_planner *planner, struct yk_plan *plan, struct yk_allocation *allocation)
{
    struct yk_room *room = allocation->room;
    struct yk_buffer *buffer = allocation->buffer;
    size_t place = yk_place_of(allocation->member);
    bool is_alive = true;
    if (!hold(planner, plan, buffer, &is_alive))
        return false;
    if (!is_alive) {
        /* Its owner is waiting to withdraw and free it. */
        leave(allocation);
        LL_PREPEND2(buffer->dropped, allocation, sibling);
        return true;
    }
    struct yk_region results = {0};
    bool good = yk_region_copy(&results, &allocation->serves) &&
                yk_region_keep(&results, &buffer->planned.held[place]) &&
                yk_region_remove(&results, &buffer->planned.held[YK_FILLED]) &&
                yk_add_fetch(planner, plan, buffer, YK_HOST, &results, true) &&
                yk_holders_drop(&buffer->planned, place, &allocation->serves);
    yk_region_clear(&results);
    struct yk_node *node = good ? new_turn(plan, YK_STEP_CALL, allocation, YK_CONTESTS) : NULL;
    if (node) {
        node->step.call = (struct yk_call){planner->free_allocation, allocation};
        node->freed = allocation;
    }
    if (!yk_node_add(planner, node, true))
        return false;
    room->last_free = node;
    room->evicted += yk_window_bytes(&allocation->window);
    leave(allocation);
    return true;
}

void yk_eviction_end(const struct yk_node *node)
{
    struct yk_room *room = node->freed->room;
    room->last_free = room->last_free == node ? NULL : room->last_free;
    if (node->step.outcome == YK_DONE)
        yk_allocation_free(node->freed);
}

/* Whatever was allocated since has waited for that step, so no driver has made it. */
void yk_eviction_take_back(const struct yk_node *node)
{
    const struct yk_room *room = node->freed->room;
    struct yk_allocation *each, *next, *later = NULL;
    DL_FOREACH_SAFE(room->live, each, next) {
        if (each->made_at > node->serial) {
            leave(each);
            LL_PREPEND2(later, each, sibling);
        }
    }
    enter(node->freed);
    LL_FOREACH_SAFE2(later, each, next, sibling)
        yk_allocation_free(each);
}

static bool is_used_by(const struct yk_node *node, const struct yk_allocation *allocation)
{
    for (size_t i = 0; i < node->access_count; i++)
        if (node->accesses[i].buffer == allocation->buffer &&
            (allocation->is_whole ||
             yk_region_overlaps(node->accesses[i].region, &allocation->serves)))
            return true;
    return false;
}

bool yk_room_shrink(struct yk_planner *planner, const struct yk_node *node)
{
    struct yk_room *room = &planner->rooms[node->step.member];
    uint64_t own = 0, others = 0;
    struct yk_allocation *each;
    DL_FOREACH(room->live, each) {
        each->is_in_doubt = true;
        /* Those that are only planned are not in the way. */
        uint64_t bytes = each->made_at <= node->serial ? yk_window_bytes(&each->window) : 0;
        *(is_used_by(node, each) ? &own : &others) += bytes;
    }
    if (!others || own >= room->limit)
        return false;
    room->limit = YK_MIN(room->limit - 1, YK_MAX(own, (own + others) / 4 * 3));
    return true;
}
