/* Plans a launch that has stakes, in two parts. Nothing else may be planned between them. Pure. */
#pragma once

#include "datamove/planner.h"

struct yk_speculation;

/* Plans the pieces, and a check of their outcome on the host. Free `*made` once the plan's steps
 * are over, even if this fails. It is NULL if there is nothing to settle. */
bool yk_speculation_open(struct yk_planner *planner, struct yk_plan *plan,
                         const struct yk_shape *shape, struct yk_layout *layout,
                         struct yk_speculation **made);

/* Once those steps are over. If the outcome holds, plans to take it and sets `*discarded` to 0.
 * Otherwise that has the members whose slices have had no effect, and are yet to run. */
bool yk_speculation_settle(struct yk_planner *planner, struct yk_plan *plan,
                           struct yk_speculation *speculation, uint32_t *discarded);

const struct yk_stakes *yk_speculation_stakes(const struct yk_speculation *speculation);
void yk_speculation_free(struct yk_speculation *speculation); /* takes NULL */
