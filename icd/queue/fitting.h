/* Which members have room for a launch, and which of them need windows for it. */
#pragma once

#include "icd/queue/launch.h"

/* Once the launch has its range. Leaves out the members that cannot hold what has to run at once,
 * and returns the specification's code if none is left. It may ask the frontend and probe drivers.
 */
cl_int yk_launch_weigh_memory(struct yk_launch *launch, const struct yk_kernel *kernel);
