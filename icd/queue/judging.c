#include "icd/queue/judging.h"

#include "datamove/quote.h"

#include <math.h>
#include <string.h>

static void judge(const struct yk_cut *cut, struct yk_fitness *fitness, void *context)
{
    struct yk_judging *judging = context;
    struct yk_task *task = judging->task;
    uint64_t start = judging->dispatcher->nanoseconds();
    const struct yk_layout *layout = yk_layout_of(&task->shape, cut, NULL);
    if (layout && !layout->is_known)
        yk_estimate_add(&task->profile->examining,
                        (double)(judging->dispatcher->nanoseconds() - start) * 1e-9 /
                            (double)cut->count);
    if (!layout) {
        judging->failed = true;
        fitness->why_unsafe = "memory ran out";
    } else if (layout->unsafe_because[0]) {
        /* The layout may leave the cache before the scheduler is done. */
        fitness->why_unsafe =
            memcpy(task->schedule->reason, layout->unsafe_because, YK_REASON_SIZE);
    } else {
        fitness->independent = layout->independent;
        fitness->synchronises = layout->synchronises;
        fitness->merges = layout->verdicts;
        yk_layout_quote(&task->shape, layout, &fitness->traffic);
        yk_layout_quote_merge(layout, &fitness->merging);
    }
}

static void locate(const struct yk_cut *cut, struct yk_misfit *misfit, void *context)
{
    struct yk_judging *judging = context;
    const struct yk_shape *shape = &judging->task->shape;
    const struct yk_layout *layout = yk_layout_of(shape, cut, NULL);
    judging->failed |= !layout;
    for (size_t b = 0; !judging->failed && b < shape->buffer_count; b++)
        if (yk_tracked(shape->buffers[b])->producer.profile == judging->neighbour)
            judging->failed = !yk_quote_misfit(shape, cut, layout, b, misfit);
}

/* Sets when its inputs should be ready, and returns the other kernel that has written the largest
 * of its buffers since its own last launch, or NULL. */
static struct yk_profile *look_back(const struct yk_dispatcher *dispatcher,
                                    const struct yk_task *task, double *ready_in)
{
    const struct yk_tracked_buffer *largest = NULL;
    for (size_t b = 0; b < task->shape.buffer_count; b++) {
        const struct yk_tracked_buffer *buffer = yk_tracked(task->shape.buffers[b]);
        size_t m = buffer->member;
        double after_it = dispatcher->planned_seconds[m] - buffer->ends_at;
        *ready_in = fmax(*ready_in, dispatcher->machine.members[m].backlog - after_it);
        if (buffer->producer.profile && buffer->producer.profile != task->profile &&
            buffer->launch > task->profile->latest_launch &&
            (!largest || buffer->buffer.size > largest->buffer.size))
            largest = buffer;
    }
    return largest ? largest->producer.profile : NULL;
}

void yk_judging_open(struct yk_judging *judging, const struct yk_dispatcher *dispatcher,
                     struct yk_task *task, struct yk_request *request)
{
    *judging = (struct yk_judging){dispatcher, task,
                                   look_back(dispatcher, task, &request->ready_in), false};
    request->neighbour = judging->neighbour;
    request->judge = judge;
    request->locate = locate;
    request->context = judging;
}
