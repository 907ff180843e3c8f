/* The shortest way for a short launch that repeats the last one, on a member whose driver finishes
 * it within the call: no command, task or thread. */
#pragma once

#include "icd/core/launch.h"

/* Under the graph's lock, when a launch is over: whether its like may take this way from now on. */
void yk_express_learn(const struct yk_launch *launch, bool qualifies);

/* The range as the application gave it, and already checked. */
struct yk_range_request {
    cl_uint dimensions;
    const size_t *offset, *global, *local;
};

/* Returns false, having done nothing, if the launch must take the usual way. Otherwise it is over,
 * and `*event`, unless `event` is NULL, says so. */
bool yk_express_launch(struct yk_queue *queue, cl_command_type type, const struct yk_kernel *kernel,
                       const struct yk_range_request *range, struct yk_event **event);
