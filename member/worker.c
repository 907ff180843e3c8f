#include "member/worker.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "member/rescue.h"
#include "member/thread.h"

#include <sched.h>
#include <utlist.h>

#define NAP_NANOSECONDS 150000
#define LINGER_NANOSECONDS UINT64_C(300000)
#define LONG_WAIT_NANOSECONDS UINT64_C(1000000000)
/* Checks in a row at which a driver refused even a marker. */
#define STRIKES 2

struct yk_worker {
    struct yk_lane *lane;
    yk_step_handler *finished;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t wake, idle;
    pthread_t thread;
    struct yk_step *waiting, *in_driver;
    struct yk_step *starting; /* by the thread */
    bool claimed, paused;
    bool computes;        /* its driver ran the last run on this thread */
    bool shares_launches; /* that run was a slice */
    atomic_bool lingering;
    bool asleep; /* until it is signalled */
    bool lazy;   /* a claimed step has entered the driver since the last nap */
    int waiters;
    uint64_t free_since, in_wait_since;
    unsigned strikes;
};

static bool is_over(const struct yk_worker *worker, cl_event event)
{
    cl_int status = CL_COMPLETE;
    if (event)
        worker->lane->member->calls->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                    sizeof status, &status, NULL);
    return status <= CL_COMPLETE;
}

/* Times come from the host's clock, since some drivers' timestamps are made up. The queue is in
 * order, so a step cannot have started before the one ahead of it ended. */
static void stamp(struct yk_worker *worker, struct yk_step *step, bool succeeded, uint64_t end)
{
    if (!succeeded && step->status == CL_SUCCESS)
        step->status = CL_OUT_OF_RESOURCES;
    step->started = YK_MAX(step->started, worker->free_since);
    step->finished = worker->free_since = YK_MAX(end, step->started);
}

/* A small upload is not waited for apart from the run behind it. The thread might wake late, with
 * every core busy by then, and would take the run's time for the upload's. */
static const struct yk_step *awaited_with(const struct yk_step *step)
{
    const struct yk_step *next = step;
    while (next && (next->kind == YK_STEP_UPLOAD || next->kind == YK_STEP_FILL) &&
           yk_region_bytes(&next->region) <= YK_SMALL_BYTES)
        next = next->next;
    return next && next->kind == YK_STEP_RUN && next->last_event ? next : step;
}

/* Under the lock, which it leaves for a while. Returns false if the step is not over. */
static bool retire_oldest(struct yk_worker *worker, bool wait)
{
    struct yk_step *step = worker->in_driver;
    cl_event event = step->last_event;
    const struct yk_step *last = awaited_with(step);
    cl_event later = wait && last != step ? last->last_event : NULL;
    worker->in_wait_since = yk_nanoseconds();
    pthread_mutex_unlock(&worker->lock);
    if (later)
        worker->lane->member->calls->clWaitForEvents(1, &later);
    bool over = wait || is_over(worker, event);
    bool succeeded = !over || !event || yk_step_await(event, worker->lane->member);
    pthread_mutex_lock(&worker->lock);
    if (!pthread_equal(worker->thread, pthread_self())) {
        pthread_mutex_unlock(&worker->lock);
        pthread_exit(NULL);
    }
    worker->in_wait_since = 0;
    if (!over)
        return false;
    stamp(worker, step, succeeded, later ? step->started : yk_nanoseconds());
    /* It stays listed until the handler has it, so that no claimed step is seen to end first. */
    struct yk_step placeholder = {.untimed = true};
    DL_REPLACE_ELEM(worker->in_driver, step, &placeholder);
    pthread_mutex_unlock(&worker->lock);
    worker->finished(step);
    pthread_mutex_lock(&worker->lock);
    DL_DELETE(worker->in_driver, &placeholder);
    return true;
}

static void retire_finished(struct yk_worker *worker)
{
    while (worker->in_driver && retire_oldest(worker, false))
        ;
}

/* Returns false if the step has to be rescued. */
static bool enqueue(struct yk_worker *worker, struct yk_step *step)
{
    if (yk_step_needs_rescue(step, worker->lane->member))
        return false;
    yk_step_enqueue(step, worker->lane);
    return step->status == CL_SUCCESS;
}

/* Under the lock, which it leaves for a while. */
static void start_next(struct yk_worker *worker)
{
    struct yk_step *step = worker->starting = worker->waiting;
    DL_DELETE(worker->waiting, step);
    bool keeps_core = worker->computes && step->kind == YK_STEP_RUN && step->run.is_slice;
    pthread_mutex_unlock(&worker->lock);
    /* Workers woken together often land on one core. Another may need only a moment of it to start
     * its own slice, and would otherwise wait for the end of this one. */
    if (keeps_core)
        sched_yield();
    step->started = yk_nanoseconds();
    bool started = true;
    if (!worker->lane)
        yk_step_run_on_host(step);
    else if (worker->lane->member->hung)
        step->status = CL_OUT_OF_RESOURCES;
    else if (step->status == CL_SUCCESS)
        started = enqueue(worker, step);
    pthread_mutex_lock(&worker->lock);
    if (step->kind == YK_STEP_RUN) {
        worker->computes = yk_nanoseconds() - step->started > LINGER_NANOSECONDS / 2;
        worker->shares_launches = step->run.is_slice;
    }
    if (!started) {
        while (worker->in_driver)
            retire_oldest(worker, true);
        pthread_mutex_unlock(&worker->lock);
        yk_step_rescue(step, worker->lane);
        pthread_mutex_lock(&worker->lock);
    }
    DL_APPEND(worker->in_driver, step);
    worker->starting = NULL;
    worker->lazy = false;
    worker->lingering = worker->computes && worker->shares_launches;
    retire_finished(worker);
}

/* Such a thread is its member's core. If it slept between slices, the system would often wake it on
 * the core that another member has just taken, and leave it there until the next tick. */
static void linger(struct yk_worker *worker)
{
    pthread_mutex_unlock(&worker->lock);
    for (uint64_t end = yk_nanoseconds() + LINGER_NANOSECONDS;
         worker->lingering && yk_nanoseconds() < end;)
        sched_yield();
    pthread_mutex_lock(&worker->lock);
    worker->lingering = false;
}

/* Another member may be waiting for a download. Once a kernel has taken a CPU's cores, this thread
 * could be slow to wake and say that it is over. */
static bool may_start(const struct yk_worker *worker)
{
    if (!worker->waiting || worker->paused || worker->claimed)
        return false;
    if (worker->waiting->kind != YK_STEP_RUN || worker->lane->member->facts.type != YK_DEVICE_CPU)
        return true;
    const struct yk_step *step;
    DL_FOREACH(worker->in_driver, step)
        if (step->kind == YK_STEP_DOWNLOAD)
            return false;
    return true;
}

static void *work(void *context)
{
    struct yk_worker *worker = context;
    pthread_mutex_lock(&worker->lock);
    for (;;) {
        if (may_start(worker)) {
            start_next(worker);
        } else if (worker->lazy && !worker->waiters && !worker->paused) {
            worker->lazy = false;
            yk_wait_until(&worker->wake, &worker->lock, yk_nanoseconds() + NAP_NANOSECONDS);
            retire_finished(worker);
        } else if (worker->in_driver) {
            retire_oldest(worker, true);
        } else if (worker->lingering) {
            linger(worker);
        } else {
            worker->lazy = false;
            worker->asleep = true;
            pthread_cond_broadcast(&worker->idle);
            pthread_cond_wait(&worker->wake, &worker->lock);
            worker->asleep = false;
        }
    }
    return NULL;
}

static bool start_thread(struct yk_worker *worker)
{
    pthread_t thread;
    if (!yk_thread_start(&thread, worker->lane ? worker->lane->member->name : "host", work, worker))
        return false;
    worker->thread = thread;
    return true;
}

struct yk_worker *yk_worker_start(struct yk_lane *lane, yk_step_handler *finished)
{
    struct yk_worker *worker = malloc(sizeof *worker);
    if (!worker)
        return NULL;
    *worker = (struct yk_worker){
        .lane = lane,
        .finished = finished,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
        .idle = PTHREAD_COND_INITIALIZER,
    };
    pthread_mutex_lock(&worker->lock);
    bool started = start_thread(worker);
    pthread_mutex_unlock(&worker->lock);
    if (started)
        return worker;
    free(worker);
    return NULL;
}

/* Leaves the lock. */
static void unlock_and_wake(struct yk_worker *worker, bool wake)
{
    pthread_mutex_unlock(&worker->lock);
    if (wake)
        pthread_cond_signal(&worker->wake);
}

void yk_worker_submit(struct yk_worker *worker, struct yk_step *step)
{
    pthread_mutex_lock(&worker->lock);
    DL_APPEND(worker->waiting, step);
    unlock_and_wake(worker, true);
    worker->lingering = false;
}

static bool is_free(const struct yk_worker *worker)
{
    return !worker->claimed && !worker->starting && !worker->waiting && !worker->paused &&
           !worker->lane->member->hung;
}

bool yk_worker_claim(struct yk_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    bool granted = is_free(worker);
    worker->claimed |= granted;
    pthread_mutex_unlock(&worker->lock);
    return granted;
}

bool yk_worker_start_claimed(struct yk_worker *worker, struct yk_step *step, bool lazily)
{
    step->started = yk_nanoseconds();
    bool started = enqueue(worker, step);
    bool over = started && is_over(worker, step->last_event);
    pthread_mutex_lock(&worker->lock);
    if (over && !worker->in_driver) {
        step->over_at_once = true;
        stamp(worker, step, true, yk_nanoseconds());
        pthread_mutex_unlock(&worker->lock);
        if (!yk_step_await(step->last_event, worker->lane->member))
            step->status = CL_OUT_OF_RESOURCES;
        return true;
    }
    /* A nap would spoil the time of a step ahead of it. */
    lazily &= !worker->in_driver || worker->in_driver->prev->untimed;
    step->untimed = lazily || !started;
    if (started) {
        DL_APPEND(worker->in_driver, step);
        worker->lazy = lazily;
    } else {
        step->status = CL_SUCCESS;
        DL_PREPEND(worker->waiting, step);
    }
    worker->claimed = false;
    unlock_and_wake(worker, worker->asleep || worker->waiting || !lazily);
    return false;
}

void yk_worker_end_claim(struct yk_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->claimed = false;
    unlock_and_wake(worker, worker->waiting || worker->paused);
}

bool yk_worker_run_now(struct yk_worker *worker, struct yk_step *step, bool timed)
{
    pthread_mutex_lock(&worker->lock);
    bool taken = is_free(worker) && !worker->in_driver;
    if (taken) {
        step->last_event = NULL;
        step->run.boxes_taken = 0;
        if (timed)
            step->started = yk_nanoseconds();
        yk_step_enqueue(step, worker->lane);
        taken = step->last_event;
    }
    if (taken && !yk_step_confirm(step->last_event, worker->lane->member))
        step->status = CL_OUT_OF_RESOURCES;
    if (taken && timed)
        step->finished = yk_nanoseconds();
    pthread_mutex_unlock(&worker->lock);
    return taken;
}

void yk_worker_count_waiter(struct yk_worker *worker, int change)
{
    pthread_mutex_lock(&worker->lock);
    worker->waiters += change;
    unlock_and_wake(worker, change > 0 && worker->in_driver);
}

/* Under the lock. The thread stays in its driver for good, and another takes its place. */
static void give_up(struct yk_worker *worker)
{
    struct yk_member *member = worker->lane->member;
    if (!start_thread(worker))
        return;
    yk_error("%s no longer answers; what only it held is lost", member->name);
    member->failing = member->hung = true;
    if (worker->starting)
        DL_APPEND(worker->in_driver, worker->starting);
    worker->starting = NULL;
    worker->in_wait_since = 0;
    struct yk_step *step;
    DL_FOREACH(worker->in_driver, step) {
        step->last_event = NULL;
        step->status = CL_OUT_OF_RESOURCES;
    }
}

/* A long wait alone means nothing, since a kernel may run for hours. */
void yk_worker_check(struct yk_worker *worker)
{
    struct yk_lane *lane = worker->lane;
    pthread_mutex_lock(&worker->lock);
    uint64_t since = worker->paused ? 0 : worker->in_wait_since;
    pthread_mutex_unlock(&worker->lock);
    bool dead = false;
    if (since && yk_nanoseconds() - since >= LONG_WAIT_NANOSECONDS) {
        dead = lane->member->hung;
        if (!dead && pthread_mutex_trylock(&lane->lock) == 0) {
            dead = lane->member->calls->clEnqueueMarkerWithWaitList(lane->queue, 0, NULL, NULL);
            pthread_mutex_unlock(&lane->lock);
        }
    }
    pthread_mutex_lock(&worker->lock);
    worker->strikes = dead && worker->in_wait_since == since ? worker->strikes + 1 : 0;
    if (worker->strikes >= STRIKES)
        give_up(worker);
    pthread_mutex_unlock(&worker->lock);
}

void yk_worker_pause(struct yk_worker *worker, uint64_t deadline)
{
    pthread_mutex_lock(&worker->lock);
    worker->paused = true;
    pthread_cond_signal(&worker->wake);
    /* A driver or a callback may end the process from the worker's own thread. */
    while ((!worker->asleep || worker->in_driver || worker->claimed) &&
           !pthread_equal(worker->thread, pthread_self()) &&
           yk_wait_until(&worker->idle, &worker->lock, deadline))
        ;
    pthread_mutex_unlock(&worker->lock);
}

void yk_worker_resume(struct yk_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->paused = false;
    unlock_and_wake(worker, true);
}
