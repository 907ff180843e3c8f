/* Turns steps into driver calls. One thread at a time for each of a member's queues. */
#pragma once

#include "base/step.h"
#include "member/build.h"
#include "member/resource.h"

/* An argument: a memory object, a sampler, or `size` bytes of `value` (NULL for local memory and
 * for a null buffer). */
struct yk_binding {
    struct yk_storage *storage;
    struct yk_sampling *sampling;
    size_t size;
    const void *value;
    bool is_buffer; /* null or not */
};

struct yk_run {
    struct yk_native_kernel *kernels[YK_WINDOW_KINDS]; /* of each, one per member; or NULL */
    const struct yk_binding *bindings;
    size_t binding_count;
    bool rewritten; /* the kernel takes the hidden argument */
    bool has_views; /* an argument is a sub-buffer, or an image on one */
    const struct yk_grid *grid;
    uint32_t missing[3]; /* work-items that the last group lacks; such a launch is never cut */
};

static inline bool yk_run_is_uniform(const struct yk_run *run)
{
    return !(run->missing[0] | run->missing[1] | run->missing[2]);
}

/* Enqueues the step's present phase, and sets its error, and its event if any part was taken. */
void yk_step_enqueue(struct yk_step *step, struct yk_member *member, cl_command_queue queue);

/* Whether that may keep the caller waiting, even with a driver that works in the background. */
bool yk_step_may_block(const struct yk_step *step, const struct yk_member *member);

/* Has the driver submit what it is holding back. */
void yk_steps_flush(const struct yk_member *member, cl_command_queue queue);

/* Waits for a step's event. The wait itself may fail while the step goes on, and then pauses. */
void yk_step_await(const struct yk_member *member, void *event);

/* Whether the driver still takes a command on that queue. */
bool yk_steps_are_taken(const struct yk_member *member, cl_command_queue queue);

/* Of a step's last call, by the driver's clock, in nanoseconds since that was enqueued. */
struct yk_driver_times {
    enum yk_support clock; /* YK_BROKEN if they are made up, YK_UNTRIED if there are none */
    uint64_t started, finished;
};

/* YK_PENDING while the step's event is not over. Otherwise it releases that, and fills in `times`
 * unless they are NULL. Only with `may_wait` does it find out about an event that cannot be asked.
 */
enum yk_outcome yk_step_outcome(struct yk_step *step, const struct yk_member *member, bool may_wait,
                                struct yk_driver_times *times);
