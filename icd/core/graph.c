#include "icd/core/graph.h"

#include "base/array.h"
#include "base/clock.h"
#include "icd/core/callback.h"
#include "icd/core/device.h"
#include "icd/core/task.h"

#include <pthread.h>
#include <utlist.h>

struct yk_edge {
    struct yk_event *follower;
    bool passes_failure; /* from a wait list; a queue's order alone does not */
    struct yk_edge *prev, *next;
};

static pthread_mutex_t graph_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

/* Events whose state may have changed. A list, as recursion would overflow on long chains. */
static struct yk_event *work_list;
static uint64_t happenings;

void yk_graph_note_happening(void)
{
    happenings++;
}

uint64_t yk_graph_happenings(void)
{
    return happenings;
}

static void revisit(struct yk_event *event)
{
    if (!event->listed)
        DL_APPEND2(work_list, event, prev_work, next_work);
    event->listed = true;
}

static void set_status(struct yk_event *event, cl_int status)
{
    event->status = status;
    yk_callbacks_fire(event);
}

static void pass_failure(const struct yk_event *event, const struct yk_edge *edge)
{
    if (event->error && edge->passes_failure && !edge->follower->error) {
        edge->follower->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        edge->follower->cancelled = event->cancelled;
    }
}

static void mark_planned(struct yk_event *event)
{
    event->planned = true;
    const struct yk_edge *edge;
    DL_FOREACH(event->followers, edge) {
        pass_failure(event, edge);
        edge->follower->unplanned_waits--;
        revisit(edge->follower);
    }
}

static void leave_queue(struct yk_event *event)
{
    struct yk_queue *queue = event->queue;
    DL_DELETE(queue->unfinished, event);
    if (queue->barrier == event)
        queue->barrier = NULL;
    if (!event->command)
        return;
    queue->weight -= event->command->weight;
    event->command->free(event->command);
    event->command = NULL;
    for (unsigned room = YK_LOOK_AHEAD; queue->held_back && room > queue->weight; room--) {
        struct yk_event *next = queue->held_back;
        DL_DELETE2(queue->held_back, next, prev_work, next_work);
        DL_APPEND2(work_list, next, prev_work, next_work);
    }
}

static void complete(struct yk_event *event)
{
    /* Steps of neighbouring commands overlap, but their timestamps must not. */
    uint64_t *times = event->times;
    times[YK_ENDED] = yk_nanoseconds();
    times[YK_STARTED] = YK_MIN(YK_MAX(times[YK_STARTED], times[YK_SUBMITTED]), times[YK_ENDED] - 1);
    times[YK_SUBMITTED] = YK_MIN(times[YK_SUBMITTED], times[YK_STARTED]);

    const struct yk_edge *edge;
    DL_FOREACH(event->followers, edge) {
        struct yk_event *follower = edge->follower;
        pass_failure(event, edge);
        follower->times[YK_SUBMITTED] = YK_MAX(follower->times[YK_SUBMITTED], times[YK_ENDED]);
        follower->unfinished_waits--;
        revisit(follower);
    }
    event->followers = NULL;
    if (event->queue)
        leave_queue(event);
    set_status(event, event->error);
    if (event->awaited)
        pthread_cond_broadcast(&progress);
    yk_release(event);
}

static void plan(struct yk_event *event)
{
    struct yk_command *command = event->command;
    command->plan_again = false;
    yk_graph_note_happening();
    if (!event->error) {
        event->queue->weight -= command->weight;
        event->in_round = true;
        if (!command->plan(command))
            event->error = CL_OUT_OF_HOST_MEMORY;
        event->queue->weight += command->weight;
    }
    /* Few programs look at a command's event, and the others must not read stale bytes. */
    if (event->error && !event->cancelled && command->forfeit)
        command->forfeit(command);
}

static bool begin(struct yk_event *event)
{
    struct yk_command *command = event->command;
    if (command && command->needs_completion ? event->unfinished_waits : event->unplanned_waits)
        return false;
    if (command && event->queue->weight >= YK_LOOK_AHEAD) {
        DL_APPEND2(event->queue->held_back, event, prev_work, next_work);
        event->listed = true;
        return false;
    }
    event->begun = true;
    event->times[YK_SUBMITTED] = yk_nanoseconds();
    set_status(event, CL_SUBMITTED);
    if (command) {
        event->queue->weight += command->weight;
        plan(event);
    }
    return true;
}

static void advance(struct yk_event *event)
{
    if (!event->begun && !begin(event))
        return;
    struct yk_command *command = event->command;
    while (event->in_round && event->unfinished_steps == 0) {
        event->in_round = false;
        if (command->round_over && !event->error)
            command->round_over(command);
        if (command->plan_again)
            plan(event);
    }
    if (!event->planned && !(command && command->plan_again))
        mark_planned(event);
    /* Steps may run ahead of what the event waits for, but the application must not see that. */
    if (event->unfinished_waits > 0)
        return;
    if (event->unfinished_steps == 0)
        complete(event);
    else if (event->status == CL_SUBMITTED)
        set_status(event, CL_RUNNING);
}

void yk_graph_lock(void)
{
    pthread_mutex_lock(&graph_lock);
    yk_objects_defer();
}

static void advance_all(void)
{
    while (work_list) {
        struct yk_event *event = work_list;
        DL_DELETE2(work_list, event, prev_work, next_work);
        event->listed = false;
        advance(event);
    }
}

/* Small steps run right here, outside the lock: waking a thread would take longer. */
void yk_graph_unlock(void)
{
    for (;;) {
        advance_all();
        struct yk_task *task = yk_task_take_direct();
        pthread_mutex_unlock(&graph_lock);
        if (!task)
            break;
        bool over = yk_task_run_direct(task);
        pthread_mutex_lock(&graph_lock);
        if (over)
            yk_task_retire_direct(task);
    }
    yk_objects_collect();
}

void yk_graph_at_exit(void (*function)(void))
{
    const struct timespec deadline = {.tv_sec = time(NULL) + 2};
    if (pthread_mutex_timedlock(&graph_lock, &deadline) != 0)
        return;
    function();
    pthread_mutex_unlock(&graph_lock);
}

void yk_event_step_over(struct yk_event *event, const struct yk_task *task)
{
    yk_graph_note_happening();
    if (!event->times[YK_STARTED] || task->step.started < event->times[YK_STARTED])
        event->times[YK_STARTED] = task->step.started;
    if (!event->error)
        event->error = task->step.status;
    if (event->command->step_over)
        event->command->step_over(event->command, task);
    if (--event->unfinished_steps == 0)
        revisit(event);
}

static void clear_queue(void *object)
{
    yk_release(((struct yk_queue *)object)->context);
}

struct yk_queue *yk_queue_new(struct yk_context *context, cl_command_queue_properties flags)
{
    struct yk_queue *queue = yk_object_new(YK_OBJECT_QUEUE, sizeof *queue, clear_queue);
    if (queue) {
        queue->context = yk_retain(context);
        queue->flags = flags;
    }
    return queue;
}

static void clear_event(void *object)
{
    struct yk_event *event = object;
    free(event->waits);
    yk_callbacks_drop(event);
    yk_release(event->queue);
    yk_release(event->context);
}

static struct yk_event *new_event(struct yk_context *context, cl_command_type type, cl_int status)
{
    struct yk_event *event = yk_object_new(YK_OBJECT_EVENT, sizeof *event, clear_event);
    if (event) {
        event->context = yk_retain(context);
        event->type = type;
        event->status = status;
    }
    return event;
}

static void follow(struct yk_event *event, struct yk_event *before, bool passes_failure)
{
    struct yk_edge *edge = &event->waits[event->unfinished_waits];
    *edge = (struct yk_edge){.follower = event, .passes_failure = passes_failure};
    if (before->planned)
        pass_failure(before, edge);
    if (before->status <= CL_COMPLETE)
        return;
    DL_APPEND(before->followers, edge);
    event->unfinished_waits++;
    event->unplanned_waits += !before->planned;
}

static bool link_into_graph(struct yk_event *event, struct yk_event *const *waits,
                            size_t wait_count)
{
    struct yk_queue *queue = event->queue;
    bool is_barrier = event->type == CL_COMMAND_BARRIER;
    bool waits_for_all = wait_count == 0 && (is_barrier || event->type == CL_COMMAND_MARKER);
    bool in_order = !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    struct yk_event *all = waits_for_all && !in_order ? queue->unfinished : NULL, *before;
    size_t count;
    DL_COUNT(all, before, count);
    event->waits = calloc(count + wait_count + 1, sizeof *event->waits);
    if (!event->waits)
        return false;
    DL_FOREACH(all, before)
        follow(event, before, false);
    before = in_order && queue->unfinished ? queue->unfinished->prev : queue->barrier;
    if (before)
        follow(event, before, false);
    for (size_t i = 0; i < wait_count; i++)
        follow(event, waits[i], true);

    event->profiled = queue->flags & CL_QUEUE_PROFILING_ENABLE;
    event->position = queue->enqueued++;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the head of a list always has a `prev`
    DL_APPEND(queue->unfinished, event);
    if (is_barrier)
        queue->barrier = event;
    revisit(yk_retain(event));
    return true;
}

struct yk_event *yk_enqueue(struct yk_queue *queue, cl_command_type type,
                            struct yk_command *command, struct yk_event *const *waits,
                            size_t wait_count)
{
    yk_device_resume();
    struct yk_event *event = new_event(queue->context, type, CL_QUEUED);
    yk_graph_lock();
    if (event) {
        event->queue = yk_retain(queue);
        event->times[YK_QUEUED] = yk_nanoseconds();
        event->command = command;
        if (command) {
            command->event = event;
            command->weight = YK_MAX(command->weight, 1);
        }
    }
    if (!event || !link_into_graph(event, waits, wait_count)) {
        if (command)
            command->free(command);
        yk_release(event);
        event = NULL;
    } else {
        event->enqueuing = true;
        advance_all();
        event->enqueuing = false;
    }
    yk_graph_unlock();
    return event;
}

struct yk_event *yk_finished_event_new(struct yk_queue *queue, cl_command_type type)
{
    struct yk_event *event = new_event(queue->context, type, CL_COMPLETE);
    if (event) {
        event->queue = yk_retain(queue);
        event->begun = event->planned = true;
    }
    return event;
}

struct yk_event *yk_user_event_new(struct yk_context *context)
{
    return new_event(context, CL_COMMAND_USER, CL_SUBMITTED);
}

bool yk_user_event_set(struct yk_event *event, cl_int status)
{
    yk_graph_lock();
    bool unset = !event->begun;
    if (unset) {
        event->begun = true;
        event->error = status;
        event->cancelled = status != CL_COMPLETE;
        revisit(yk_retain(event));
    }
    yk_graph_unlock();
    return unset;
}

cl_int yk_event_wait(struct yk_event *event)
{
    yk_device_resume();
    if (event->status > CL_COMPLETE) {
        yk_device_count_waiter(1);
        pthread_mutex_lock(&graph_lock);
        event->awaited = true;
        while (event->status > CL_COMPLETE)
            pthread_cond_wait(&progress, &graph_lock);
        pthread_mutex_unlock(&graph_lock);
        yk_device_count_waiter(-1);
    } else {
        /* Its callbacks are made due under the lock, just after its status is set. */
        pthread_mutex_lock(&graph_lock);
        pthread_mutex_unlock(&graph_lock);
    }
    yk_callbacks_await();
    return event->status;
}

void yk_queue_finish(struct yk_queue *queue)
{
    for (uint64_t newest = UINT64_MAX;;) {
        pthread_mutex_lock(&graph_lock);
        struct yk_event *event = queue->unfinished ? queue->unfinished->prev : NULL;
        while (event && event->position > newest)
            event = event == queue->unfinished ? NULL : event->prev;
        yk_retain(event);
        pthread_mutex_unlock(&graph_lock);
        if (!event)
            break;
        newest = event->position;
        yk_event_wait(event);
        yk_release(event);
    }
    yk_callbacks_await();
}
