#include "icd/queue/event.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "executor/opencl.h"
#include "icd/queue/callback.h"
#include "icd/queue/rivals.h"

#include <utlist.h>

/* Steps that nobody waits for are collected after so many commands. */
#define COLLECT_EVERY 64
/* One loss fails all that is planned on top of it, which may be thousands of commands. */
#define LOUD_FAILURES 8

/* Events whose state may have changed. A list, as recursion would overflow on long chains. */
static struct yk_event *work_list;
/* Those that are to be planned, or planned further, once a step has ended. */
static struct yk_event *held;
static bool step_has_ended;
static struct yk_event *discarded;
static size_t waiting_for_completion;

static void revisit(struct yk_event *event)
{
    if (event->listed || event->held || event->discarded)
        return;
    DL_APPEND2(work_list, event, prev_work, next_work);
    event->listed = true;
}

void yk_events_plan_advanced(struct yk_plan *plan)
{
    step_has_ended = true;
    if (plan->awaited == 0)
        revisit(((struct yk_command *)plan)->event);
}

static void set_status(struct yk_event *event, cl_int status)
{
    atomic_store_explicit(&event->status, status, memory_order_release);
    if (event->callbacks)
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
    yk_rivals_leave(event);
    struct yk_edge *edge, *next;
    DL_FOREACH_SAFE(event->followers, edge, next) {
        pass_failure(event, edge);
        if (edge->only_plans)
            DL_DELETE(event->followers, edge);
        edge->follower->unplanned_waits--;
        revisit(edge->follower);
    }
}

/* Steps of neighbouring commands overlap, but their timestamps must not. An end may be noticed long
 * after it came, so the time of noticing is of no use. */
static void set_times(struct yk_event *event)
{
    uint64_t *times = event->times;
    const struct yk_plan *plan = event->command ? &event->command->plan : &(struct yk_plan){0};
    times[YK_STARTED] = YK_MAX(plan->started, times[YK_SUBMITTED]);
    times[YK_ENDED] = YK_MAX(plan->finished, times[YK_STARTED] + 1);
}

static void complete(struct yk_event *event)
{
    if (event->profiled)
        set_times(event);
    const struct yk_edge *edge;
    DL_FOREACH(event->followers, edge) {
        struct yk_event *follower = edge->follower;
        pass_failure(event, edge);
        if (follower->profiled) {
            uint64_t end = event->profiled ? event->times[YK_ENDED] : yk_nanoseconds();
            follower->times[YK_SUBMITTED] = YK_MAX(follower->times[YK_SUBMITTED], end);
        }
        follower->unfinished_waits--;
        revisit(follower);
    }
    event->followers = NULL;
    struct yk_queue *queue = event->queue;
    if (queue && !event->shared) {
        DL_DELETE(queue->unfinished, event);
        queue->barrier = queue->barrier == event ? NULL : queue->barrier;
        queue->gatherer = queue->gatherer == event ? NULL : queue->gatherer;
    }
    set_status(event, event->error);
    if (event->awaited)
        yk_backend_notify();
}

static void fail(struct yk_event *event)
{
    static const struct {
        cl_int error;
        const char *cause;
    } failures[] = {
        [YK_PLAN_OUT_OF_MEMORY] = {CL_OUT_OF_HOST_MEMORY, "memory ran out"},
        [YK_PLAN_FAULTED] = {CL_OUT_OF_RESOURCES,
                             "it needs bytes that a fault has lost, or no member will run it"},
        [YK_PLAN_WITHOUT_ROOM] = {CL_MEM_OBJECT_ALLOCATION_FAILURE,
                                  "its member has no room for what one work-group touches"},
    };
    static unsigned count;
    const struct yk_plan *plan = &event->command->plan;
    event->error = failures[plan->failure].error;
    yk_log(count++ < LOUD_FAILURES ? YK_LOG_ERROR : YK_LOG_INFO, "a %s failed with error %d: %s",
           plan->run ? "launch" : "command", event->error, failures[plan->failure].cause);
}

/* Returns false if the command has to wait. Planning stops altogether during a fault. */
static bool make_steps(struct yk_dispatcher *dispatcher, struct yk_event *event)
{
    struct yk_command *command = event->command;
    yk_backend_hold(NULL);
    if (dispatcher->planner.undone || (!command->begun && !yk_dispatcher_is_ready(dispatcher)))
        return false;
    enum yk_progress progress =
        event->error ? YK_PLANNED : command->make_steps(command, dispatcher);
    if (progress == YK_NO_MEMORY)
        event->error = CL_OUT_OF_HOST_MEMORY;
    else if (command->plan.failure == YK_PLAN_WITHOUT_ROOM && !event->error)
        fail(event);
    /* Few programs look at a command's event, and the others must not read stale bytes. */
    if (event->error && !event->cancelled && command->forfeit)
        command->forfeit(command, &dispatcher->planner);
    if (dispatcher->planner.made)
        yk_dispatch_steps(dispatcher);
    event->has_steps = progress != YK_NOT_YET;
    return event->has_steps;
}

/* A command that has begun must not wait behind one that may be waiting for it. */
static void hold(struct yk_event *event)
{
    if (event->listed)
        DL_DELETE2(work_list, event, prev_work, next_work);
    event->listed = false;
    event->held = true;
    if (event->command->begun)
        DL_PREPEND2(held, event, prev_work, next_work);
    else
        DL_APPEND2(held, event, prev_work, next_work);
}

static void retry_held(struct yk_dispatcher *dispatcher)
{
    struct yk_event *event, *next;
    DL_FOREACH_SAFE2(held, event, next, next_work)
    {
        bool had_begun = event->command->begun, done = make_steps(dispatcher, event);
        if (!done && !event->command->begun)
            break;
        if (!done && had_begun)
            continue;
        DL_DELETE2(held, event, prev_work, next_work);
        event->held = false;
        if (done)
            revisit(event);
        else
            hold(event);
    }
}

/* Returns whether all its steps have been made. */
static bool begin(struct yk_dispatcher *dispatcher, struct yk_event *event)
{
    struct yk_command *command = event->command;
    if (command && command->waits_for_completion ? event->unfinished_waits : event->unplanned_waits)
        return false;
    waiting_for_completion -= command && command->waits_for_completion;
    if (event->profiled)
        event->times[YK_SUBMITTED] = YK_MAX(event->times[YK_SUBMITTED], yk_nanoseconds());
    set_status(event, CL_SUBMITTED);
    event->has_steps = !command;
    if (command && !make_steps(dispatcher, event))
        hold(event);
    return event->has_steps;
}

static void advance(struct yk_dispatcher *dispatcher, struct yk_event *event)
{
    if (!event->has_steps && !begin(dispatcher, event))
        return;
    struct yk_command *command = event->command;
    if (command && command->plan.failure && !event->error)
        fail(event);
    bool runs = command && command->plan.awaited > 0;
    if (!event->planned && !(runs && command->holds_followers))
        mark_planned(event);
    /* A write may complete while its bytes still travel. */
    bool is_over = !command || command->plan.unfinished == 0;
    if (is_over && command && command->finish) {
        command->finish(command, dispatcher);
        command->finish = NULL;
        step_has_ended = true;
    }
    /* Steps may run ahead of what the event waits for, but the application must not see that. */
    if (event->unfinished_waits > 0)
        return;
    if (event->status > CL_COMPLETE && !runs)
        complete(event);
    else if (event->status == CL_SUBMITTED)
        set_status(event, CL_RUNNING);
    if (is_over && !event->listed) {
        event->discarded = true;
        LL_PREPEND2(discarded, event, next_work);
    }
}

bool yk_events_settle(struct yk_dispatcher *dispatcher, void **garbage)
{
    discarded = *garbage;
    do {
        if (dispatcher->planner.undone) {
            yk_backend_hold(NULL);
            yk_dispatcher_recover(dispatcher);
        }
        while (work_list) {
            struct yk_event *event = work_list;
            DL_DELETE2(work_list, event, prev_work, next_work);
            event->listed = false;
            advance(dispatcher, event);
        }
        bool retry = held && step_has_ended;
        step_has_ended = false;
        if (retry)
            retry_held(dispatcher);
    } while (work_list || step_has_ended);
    *garbage = discarded;
    return held || waiting_for_completion || dispatcher->planner.undone ||
           yk_callbacks_are_pending();
}

void yk_events_dispose(void *garbage)
{
    struct yk_event *event, *next;
    LL_FOREACH_SAFE2((struct yk_event *)garbage, event, next, next_work) {
        for (struct yk_held *kept; event->command && (kept = event->command->plan.held);) {
            event->command->plan.held = kept->next;
            yk_release(kept->object);
            free(kept);
        }
        if (event->command)
            event->command->free(event->command);
        yk_release(event);
    }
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

/* A command's event keeps its context alive through its queue. */
static void clear_event(void *object)
{
    struct yk_event *event = object;
    if (event->waits != &event->only_wait)
        free(event->waits);
    if (event->callbacks)
        yk_callbacks_drop(event);
    yk_release(event->shared);
    yk_release(event->queue ? (void *)event->queue : event->context);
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
    event->gated |= !before->planned && before->gated;
}

/* Returns how many rivals it has. With `edges`, follows them. */
static size_t follow_rivals(struct yk_event *event, struct yk_edge *edges)
{
    const struct yk_command *command = event->command;
    size_t count = 0;
    for (size_t v = 0; command && !command->waits_for_completion && v < command->view_count; v++) {
        struct yk_event *rival = yk_rival_for(event, &command->views[v]);
        if (rival && edges) {
            edges[count] = (struct yk_edge){.follower = event, .only_plans = true};
            DL_APPEND(rival->followers, &edges[count]);
            event->unplanned_waits++;
        }
        count += rival != NULL;
    }
    return count;
}

static struct yk_event *attach(struct yk_event *event)
{
    if (event->shared && !event->waits) {
        yk_backend_hold(NULL);
        event->waits = &event->only_wait;
        follow(event, event->shared, true);
        revisit(yk_retain(event));
    }
    return event;
}

void yk_event_catch_up(struct yk_event *event)
{
    if (!event->shared)
        return;
    yk_lock();
    attach(event);
    yk_unlock();
}

static struct yk_event *new_event(struct yk_queue *queue, cl_command_type type, bool handed_out)
{
    struct yk_event *event = yk_object_new(handed_out ? YK_OBJECT_EVENT : YK_OBJECT_INTERNAL,
                                           sizeof *event, clear_event);
    if (!event)
        return NULL;
    event->context = queue->context;
    event->queue = yk_retain(queue);
    event->type = type;
    atomic_init(&event->status, CL_QUEUED);
    return event;
}

struct yk_event *yk_event_sharing(struct yk_event *shared)
{
    struct yk_event *event = new_event(shared->queue, shared->type, true);
    if (event)
        event->shared = yk_retain(shared);
    return event;
}

static bool link_into_graph(struct yk_event *event, struct yk_event *const *waits,
                            size_t wait_count)
{
    struct yk_queue *queue = event->queue;
    bool is_barrier = event->type == CL_COMMAND_BARRIER;
    bool waits_for_all = wait_count == 0 && (is_barrier || event->type == CL_COMMAND_MARKER);
    bool in_order = !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    struct yk_event *all = waits_for_all && !in_order ? queue->unfinished : NULL, *before;
    /* The last one that waits for all stands for those before it. */
    all = all && queue->gatherer ? queue->gatherer : all;
    size_t count;
    DL_COUNT(all, before, count);
    struct yk_event *last = all                             ? NULL
                            : in_order && queue->unfinished ? queue->unfinished->prev
                                                            : queue->barrier;
    size_t rivals = follow_rivals(event, NULL);
    count += wait_count + (last != NULL) + rivals;
    event->waits = count > 1 ? calloc(count, sizeof *event->waits) : &event->only_wait;
    if (!event->waits)
        return false;
    DL_FOREACH(all, before)
        follow(event, before, false);
    if (last)
        follow(event, last, false);
    for (size_t i = 0; i < wait_count; i++)
        follow(event, attach(waits[i]), true);
    if (rivals)
        follow_rivals(event, &event->waits[count - rivals]);
    event->gated |= event->command && event->command->holds_followers;
    yk_rivals_enter(event);

    event->position = queue->enqueued++;
    if (event->type != CL_COMMAND_NDRANGE_KERNEL)
        queue->streak = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the head of a list always has a `prev`
    DL_APPEND(queue->unfinished, event);
    if (is_barrier)
        queue->barrier = event;
    if (waits_for_all)
        queue->gatherer = event;
    waiting_for_completion += event->command && event->command->waits_for_completion;
    revisit(yk_retain(event));
    return true;
}

struct yk_event *yk_enqueue(struct yk_queue *queue, cl_command_type type,
                            struct yk_command *command, struct yk_event *const *waits,
                            size_t wait_count, unsigned uses)
{
    static unsigned enqueued;
    struct yk_event *event = new_event(queue, type, uses & YK_HANDED_OUT);
    bool linked = false;
    if (event) {
        event->profiled = queue->flags & CL_QUEUE_PROFILING_ENABLE;
        event->times[YK_QUEUED] = event->profiled ? yk_nanoseconds() : 0;
        event->command = command;
        if (command) {
            command->event = event;
            command->plan.timed = event->profiled;
        }
        yk_lock();
        yk_backend_resume();
        yk_backend_hold(NULL);
        if (++enqueued % COLLECT_EVERY == 0)
            yk_backend_collect();
        linked = link_into_graph(event, waits, wait_count);
        if (uses & YK_AWAITED_AT_ONCE && linked)
            yk_unlock_before_waiting();
        else
            yk_unlock();
    }
    if (linked)
        return event;
    if (command)
        command->free(command);
    yk_release(event);
    return NULL;
}

bool yk_run_now(struct yk_context *context, struct yk_command *command)
{
    struct yk_queue *queue = command ? yk_queue_new(context, 0) : NULL;
    if (command && !queue)
        command->free(command);
    struct yk_event *event =
        queue ? yk_enqueue(queue, CL_COMMAND_WRITE_BUFFER, command, NULL, 0, YK_AWAITED_AT_ONCE)
              : NULL;
    bool done = event && yk_event_wait(event) == CL_COMPLETE;
    yk_release(event);
    yk_release(queue);
    return done;
}

struct yk_event *yk_user_event_new(struct yk_context *context)
{
    struct yk_event *event = yk_object_new(YK_OBJECT_EVENT, sizeof *event, clear_event);
    if (event) {
        event->context = yk_retain(context);
        event->type = CL_COMMAND_USER;
        event->status = CL_SUBMITTED;
        event->gated = true;
    }
    return event;
}

bool yk_user_event_set(struct yk_event *event, cl_int status)
{
    yk_lock();
    bool unset = !event->has_steps;
    if (unset) {
        event->has_steps = true;
        event->error = status;
        event->cancelled = status != CL_COMPLETE;
        revisit(yk_retain(event));
    }
    yk_unlock();
    return unset;
}

void yk_flush_all(void)
{
    yk_lock();
    yk_backend_resume();
    if (yk_backend_held()) {
        yk_backend_hold(NULL);
        yk_unlock();
        yk_lock();
    }
    yk_backend_collect();
    yk_backend_flush();
    yk_unlock();
}

/* Even a complete event is looked at under the lock: its callbacks are made due there. */
static void await(struct yk_event *event)
{
    yk_backend_resume();
    attach(event)->awaited = true;
    yk_backend_wait(&event->status);
}

cl_int yk_event_wait(struct yk_event *event)
{
    yk_lock();
    await(event);
    yk_unlock();
    yk_callbacks_await();
    return event->status;
}

void yk_queue_finish(struct yk_queue *queue)
{
    for (uint64_t newest = UINT64_MAX;;) {
        yk_lock();
        queue->streak = 0;
        struct yk_event *event = queue->unfinished ? queue->unfinished->prev : NULL;
        while (event && event->position > newest)
            event = event == queue->unfinished ? NULL : event->prev;
        if (event) {
            newest = event->position;
            await(yk_retain(event));
        }
        bool is_last = !event || !queue->unfinished;
        yk_unlock();
        yk_release(event);
        if (is_last)
            break;
    }
    yk_callbacks_await();
}
