/* The steps by which allocations come and go, and what a fault does to them. Private to datamove/.
 */
#pragma once

#include "datamove/node.h"

/* These return false if memory ran out. The first has all use of the allocation wait for the
 * evictions so far. */
bool yk_await_room(struct yk_planner *planner, struct yk_plan *plan,
                   struct yk_allocation *allocation);
bool yk_move_in(struct yk_planner *planner, struct yk_plan *plan, struct yk_allocation *allocation);
bool yk_evict(struct yk_planner *planner, struct yk_plan *plan, struct yk_allocation *allocation);

/* A step that frees an allocation is over. If it has not run, the second takes the room back to how
 * it was before that step; it is called for the latest first. */
void yk_eviction_end(const struct yk_node *node);
void yk_eviction_take_back(const struct yk_node *node);

/* The driver had no room for the step, so it has less than was thought. Returns false if nothing
 * else could make way. */
bool yk_room_shrink(struct yk_planner *planner, const struct yk_node *node);
