/* The steps of the merge and reduce tiers: each member's changes to contested bytes come together
 * in the host's copy. Private to datamove/. */
#pragma once

#include "datamove/node.h"

/* Before the pieces' fetches, and after their runs. Both return false if memory ran out. */
bool yk_merge_prepare(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                      const struct yk_verdict *verdict);
bool yk_merge_finish(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                     const struct yk_layout *layout, size_t index);
