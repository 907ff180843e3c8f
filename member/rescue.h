/* Carries out a step that a driver refused, so that all that was planned on top of it still holds.
 *
 * The member's copies of the buffers move to host memory, as spares. Copies then need no driver,
 * and another member runs launches on the spares. They move back when the member next runs. */
#pragma once

#include "member/step.h"

/* Whether the step uses a spare, and so cannot go straight to the driver. */
bool yk_step_needs_rescue(const struct yk_step *step, const struct yk_member *member);

/* Returns when the step is over, with its status set. Nothing else may be in the lane. */
void yk_step_rescue(struct yk_step *step, struct yk_lane *lane);
