/* A burst: short launches in a row whose data is in place. They change nothing that the planner
 * knows, so they go straight to the driver and share one command. Its one step is a fence, which is
 * held back until the burst ends. */
#pragma once

#include "icd/queue/launch.h"

/* Each runs a launch that has no wait list as part of a burst, or returns false. `event` is NULL if
 * none is wanted. The first runs the burst's last launch again, if that is the same. The second
 * takes `launch` over. */
bool yk_burst_repeat(struct yk_queue *queue, const struct yk_kernel *kernel,
                     const struct yk_range *range, struct yk_event **event);
bool yk_burst_take(struct yk_queue *queue, struct yk_launch *launch, struct yk_event **event);
