/* Runs a launch that is too large for its members' memory as pieces that fit, one after another. */
#pragma once

#include "icd/queue/dispatcher.h"

/* Says whether a layout can be planned as it is, and keeps the plan from packing if it need not.
 * Returns false if memory ran out. */
bool yk_layout_fits(const struct yk_planner *planner, struct yk_task *task,
                    const struct yk_layout *layout, bool *fits);

/* Plans as many pieces of the schedule's cut as the planner is ready for. */
enum yk_progress yk_stream(struct yk_dispatcher *dispatcher, struct yk_task *task);
