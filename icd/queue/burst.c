#include "icd/queue/burst.h"

#include "base/recycle.h"
#include "executor/opencl.h"
#include "icd/queue/verify.h"

#include <limits.h>

/* A fence costs the driver about as much as a launch, so a few in a row get none. */
#define LEAST_STREAK 4
/* Once a burst has ended, the next must be earned anew. */
#define IN_A_BURST UINT_MAX

struct burst {
    struct yk_command command;
    struct yk_step *fence;
    struct yk_launch *last;
    size_t member, count;
    struct yk_view views[YK_FENCE_VIEWS];
    struct yk_memory *memories[YK_FENCE_VIEWS];
};

/* A burst that is planned later than it was enqueued stays empty: nobody would end it. */
static _Thread_local const struct burst *opening;

static enum yk_progress plan_burst(struct yk_command *command, struct yk_dispatcher *dispatcher)
{
    struct burst *burst = (struct burst *)command;
    if (burst == opening)
        burst->fence = yk_plan_fence(&dispatcher->planner, &command->plan, burst->member);
    yk_backend_hold(burst->fence);
    return YK_PLANNED;
}

static void free_burst(struct yk_command *command)
{
    struct burst *burst = (struct burst *)command;
    for (size_t i = 0; i < burst->count; i++)
        yk_release(burst->memories[i]);
    yk_launch_free(burst->last);
    yk_recycle(burst, sizeof *burst);
}

static void open_burst(struct yk_queue *queue, size_t member)
{
    struct burst *burst = yk_take_memory(sizeof *burst);
    if (!burst)
        return;
    burst->command = (struct yk_command){.make_steps = plan_burst, .free = free_burst};
    burst->fence = NULL;
    burst->last = NULL;
    burst->member = member;
    burst->count = 0;
    opening = burst;
    yk_release(yk_enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, &burst->command, NULL, 0, 0));
    opening = NULL;
}

/* The one that is open at the end of the queue, or NULL. */
static struct burst *burst_of(const struct yk_queue *queue)
{
    const struct yk_step *fence = yk_backend_held();
    struct burst *burst = fence ? (struct burst *)fence->plan : NULL;
    return burst && queue->unfinished && queue->unfinished->prev == burst->command.event ? burst
                                                                                         : NULL;
}

static bool covers(struct burst *burst, struct yk_planner *planner, const struct yk_view *view)
{
    for (size_t i = 0; i < burst->count; i++)
        if (burst->views[i].bytes == view->bytes && burst->views[i].written >= view->written)
            return true;
    if (burst->count == YK_FENCE_VIEWS || !yk_extend_fence(planner, burst->fence, view))
        return false;
    burst->memories[burst->count] =
        yk_retain((char *)view->bytes - offsetof(struct yk_memory, bytes));
    burst->views[burst->count++] = *view;
    return true;
}

static bool admits(struct burst *burst, struct yk_dispatcher *dispatcher, struct yk_launch *launch)
{
    const struct yk_shape *shape = &launch->task.shape;
    bool fits = yk_launch_find_repeat(launch, dispatcher) && launch->repeated_on == burst->member;
    for (size_t v = 0; fits && v < shape->view_count; v++)
        fits = covers(burst, &dispatcher->planner, &shape->views[v]);
    return fits;
}

/* The fence cannot start while the lock is left, so the burst is still there afterwards. */
static bool run(struct yk_queue *queue, struct burst *burst, struct yk_launch *launch,
                struct yk_event **event)
{
    struct yk_step step = {.kind = YK_STEP_RUN,
                           .member = (unsigned)burst->member,
                           .plan = &launch->command.plan,
                           .fenced = true,
                           .box = yk_grid_box(launch->run.grid)};
    struct yk_event *own = event ? yk_event_sharing(burst->command.event) : NULL;
    if (event && !own)
        return false;
    const struct yk_launch_cost cost = {
        .warm = {yk_note_fenced(&yk_device()->dispatcher, &launch->task, burst->fence),
                 yk_task_operations(&launch->task)}};
    if (!yk_backend_run_fenced(&step)) {
        yk_release(own);
        return false;
    }
    yk_launch_count(launch);
    yk_report_count_cost(yk_device()->report, launch->state->tally, &cost, false);
    atomic_store_explicit(&queue->last_arguments, launch->arguments_stamp, memory_order_relaxed);
    if (event)
        *event = own;
    return true;
}

/* Keeps the launch as the burst's last, and leaves the lock. */
static void keep(struct burst *burst, struct yk_launch *launch)
{
    struct yk_launch *earlier = burst->last;
    burst->last = launch;
    yk_unlock();
    yk_launch_free(earlier);
}

bool yk_burst_repeat(struct yk_queue *queue, const struct yk_kernel *kernel,
                     const struct yk_range *range, struct yk_event **event)
{
    if (queue->streak != IN_A_BURST || queue->last_arguments != kernel->arguments_stamp)
        return false;
    yk_lock();
    struct burst *burst = burst_of(queue);
    struct yk_launch *launch = burst ? burst->last : NULL;
    if (!launch || !launch->task.profile->repeats || !yk_launch_is_of(launch, kernel, range)) {
        yk_unlock();
        return false;
    }
    burst->last = NULL;
    bool taken = run(queue, burst, launch, event);
    keep(burst, launch);
    return taken;
}

bool yk_burst_take(struct yk_queue *queue, struct yk_launch *launch, struct yk_event **event)
{
    struct yk_dispatcher *dispatcher = &yk_device()->dispatcher;
    if (queue->streak < LEAST_STREAK || queue->flags & CL_QUEUE_PROFILING_ENABLE ||
        launch->command.waits_for_completion || dispatcher->times_all || yk_verifying())
        return false;
    yk_lock();
    if (!burst_of(queue) && queue->streak != IN_A_BURST &&
        yk_launch_find_repeat(launch, dispatcher)) {
        yk_unlock();
        open_burst(queue, launch->repeated_on);
        yk_lock();
    }
    struct burst *burst = burst_of(queue);
    bool taken = burst && admits(burst, dispatcher, launch) && run(queue, burst, launch, event);
    atomic_store_explicit(&queue->streak, taken ? IN_A_BURST : 0, memory_order_relaxed);
    if (taken)
        keep(burst, launch);
    else
        yk_unlock();
    return taken;
}
