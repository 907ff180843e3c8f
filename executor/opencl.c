#include "executor/opencl.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "executor/lane.h"
#include "member/exit.h"
#include "member/step.h"
#include "member/thread.h"

#include <sched.h>

/* It takes five at 10 GB/s to fill a link of 25 GB/s both ways. Many more would only queue up for
 * memory. */
#define MOST_HOST_THREADS 8
/* Waking a thread takes about this long, so whoever finds a shorter host step runs it. */
#define WAKE_SECONDS 30e-6
/* A thread looks for what is about to end, or to arrive, for this long before it sleeps. */
#define SPIN_NANOSECONDS 300000
/* Longer than a compilation, but an endless kernel must not keep the process alive. */
#define EXIT_PATIENCE_NANOSECONDS UINT64_C(20000000000)

#define BIT(lane) (UINT64_C(1) << (lane))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER, idle = PTHREAD_COND_INITIALIZER;
static struct yk_executor *executor;
static struct yk_owner owner;
static struct yk_feeder feeders[YK_LANES];
static size_t threads_awake;
static unsigned pollers, sleepers;
static bool eager, paused;
static const struct yk_step *held;
static _Thread_local bool is_ours;

/* To be seen to by whoever leaves the lock next. */
static uint64_t to_wake;
static bool to_notify;

struct yk_member *yk_backend_member(size_t index)
{
    return feeders[index * YK_ENGINES].member;
}

void yk_lock(void)
{
    pthread_mutex_lock(&lock);
}

void yk_step_outside(void)
{
    uint64_t lanes = to_wake;
    bool notify = to_notify;
    to_wake = to_notify = 0;
    pthread_mutex_unlock(&lock);
    YK_EACH_BIT(lane, lanes)
        pthread_cond_broadcast(&feeders[lane].wake);
    if (notify)
        pthread_cond_broadcast(&progress);
}

void yk_backend_notify(void)
{
    to_notify |= sleepers > 0;
}

static struct yk_step *next_of(const struct yk_feeder *feeder)
{
    struct yk_step *step =
        paused || feeder->starting ? NULL : yk_executor_next(executor, feeder->lane);
    /* A fence must not keep other steps waiting. */
    if (step && step == held && (step->next || executor->lanes[feeder->lane].runs))
        held = NULL;
    return step == held ? NULL : step;
}

void yk_backend_hold(const struct yk_step *fence)
{
    executor->changed |= held ? BIT(yk_lane_of(held)) : 0;
    held = fence;
}

const struct yk_step *yk_backend_held(void)
{
    return held;
}

bool yk_backend_run_fenced(struct yk_step *run)
{
    struct yk_feeder *feeder = &feeders[yk_lane_of(run)];
    if (feeder->starting || executor->broken || yk_step_may_block(run, feeder->member) ||
        (feeder->computes && !yk_thread_has_usual_stack()))
        return false;
    feeder->starting = true;
    yk_step_outside();
    yk_step_enqueue(run, feeder->member, feeder->queue);
    if (run->cold)
        yk_guard_exit();
    yk_lock();
    feeder->starting = false;
    executor->changed |= BIT(feeder->lane);
    return !run->error;
}

static bool ends_soon(size_t lane)
{
    return executor->lanes[lane].backlog < SPIN_NANOSECONDS * 1e-9;
}

static bool needs_collecting(const struct yk_feeder *feeder)
{
    const struct yk_lane *lane = &executor->lanes[feeder->lane];
    return lane->running && !feeder->collecting && (lane->watched || eager || sleepers || paused) &&
           !(pollers && ends_soon(feeder->lane));
}

static bool keeps_waiting(const struct yk_feeder *feeder, const struct yk_step *step)
{
    if (!feeder->member)
        return step->kind == YK_STEP_CALL || step->seconds > WAKE_SECONDS ||
               (step->staged && !step->staging->memory);
    return feeder->computes || yk_step_may_block(step, feeder->member);
}

/* The application's thread may do what the driver alone would have had it do, for a short while;
 * and a copy that it is going to wait for anyway. */
static bool suits_application(const struct yk_feeder *feeder, const struct yk_step *step)
{
    if (!feeder->member)
        return pollers && step->kind != YK_STEP_CALL;
    return step->brief && ends_soon(feeder->lane) &&
           (step->kind != YK_STEP_RUN || yk_thread_has_usual_stack());
}

static void wake(struct yk_feeder *feeder)
{
    if (feeder->lingering)
        feeder->lingering = false;
    if (feeder->asleep)
        to_wake |= BIT(feeder->lane);
}

/* Returns the lane of a step for this thread to start, or NULL, and wakes others for the rest. */
static struct yk_feeder *assign(bool for_application)
{
    struct yk_feeder *quick = NULL, *slow = NULL;
    uint64_t changed = executor->changed;
    executor->changed = 0;
    YK_EACH_BIT(lane, changed) {
        struct yk_feeder *feeder = &feeders[lane];
        const struct yk_step *step = next_of(feeder);
        if (step && !keeps_waiting(feeder, step)) {
            quick = quick ? quick : feeder;
            executor->changed |= BIT(lane);
        } else if (step && for_application && !slow && suits_application(feeder, step)) {
            slow = feeder;
            executor->changed |= BIT(lane);
            if (feeder->member ? needs_collecting(feeder) : step->next != NULL)
                wake(feeder);
        } else if (step || needs_collecting(feeder)) {
            wake(feeder);
        }
    }
    return quick ? quick : slow;
}

/* Returns garbage for `dispose`. */
static void *drive(bool for_application)
{
    for (void *garbage = NULL;;) {
        bool was_eager = eager;
        eager = owner.settle(&garbage);
        executor->changed |= eager && !was_eager ? executor->busy : 0;
        struct yk_feeder *feeder = executor->changed ? assign(for_application) : NULL;
        if (!feeder)
            return garbage;
        yk_feeder_start(feeder, executor, next_of(feeder));
    }
}

static void leave(void *garbage)
{
    yk_step_outside();
    if (garbage)
        owner.dispose(garbage);
}

void yk_unlock(void)
{
    leave(drive(true));
}

void yk_unlock_before_waiting(void)
{
    pollers++;
    void *garbage = drive(true);
    pollers--;
    leave(garbage);
}

void yk_backend_resume(void)
{
    for (size_t lane = 0; paused && lane < YK_LANES; lane++)
        executor->changed |= feeders[lane].member || lane == YK_HOST_LANE ? BIT(lane) : 0;
    paused = false;
}

static bool poll(uint64_t lanes)
{
    bool found = false;
    YK_EACH_BIT(lane, lanes)
        while (!feeders[lane].collecting && yk_feeder_collect(&feeders[lane], executor, false))
            found = true;
    return found;
}

void yk_backend_collect(void)
{
    poll(executor->busy);
}

void yk_backend_flush(void)
{
    YK_EACH_BIT(lane, executor->busy) {
        if (feeders[lane].unflushed) {
            feeders[lane].unflushed = false;
            yk_step_outside();
            yk_steps_flush(feeders[lane].member, feeders[lane].queue);
            yk_lock();
        }
    }
}

/* The caller never waits inside a driver, from which it could not be freed if that hung. It polls
 * what is about to end, which is also quicker than being woken twice; but not beside long work,
 * whose threads would then be woken on one core. */
void yk_backend_wait(const _Atomic cl_int *status)
{
    uint64_t deadline = 0;
    yk_backend_hold(NULL);
    pollers++;
    while (*status > CL_COMPLETE) {
        void *garbage = drive(true);
        uint64_t soon = 0;
        YK_EACH_BIT(lane, executor->lengthy ? 0 : executor->busy)
            soon |= ends_soon(lane) ? BIT(lane) : 0;
        if (garbage || to_wake || to_notify || *status <= CL_COMPLETE) {
            leave(garbage);
            yk_lock();
        } else if (soon && (!deadline || yk_nanoseconds() < deadline)) {
            bool found = poll(soon);
            deadline = found ? 0 : deadline ? deadline : yk_nanoseconds() + SPIN_NANOSECONDS;
            if (!found) {
                yk_step_outside();
                sched_yield();
                yk_lock();
            }
        } else {
            pollers--;
            sleepers++;
            executor->changed |= executor->busy;
            leave(drive(false));
            yk_lock();
            while (*status > CL_COMPLETE)
                pthread_cond_wait(&progress, &lock);
            sleepers--;
            pollers++;
        }
    }
    pollers--;
    executor->changed |= executor->busy;
}

/* Such a thread is its member's core. If it slept between slices, the system would often wake it on
 * the core that another member has just taken, and leave it there until the next tick. */
static void linger(struct yk_feeder *feeder)
{
    feeder->lingering = true;
    yk_step_outside();
    for (uint64_t end = yk_nanoseconds() + SPIN_NANOSECONDS;
         feeder->lingering && yk_nanoseconds() < end;)
        sched_yield();
    yk_lock();
    feeder->lingering = false;
}

static void *feed(void *context)
{
    struct yk_feeder *feeder = context;
    bool has_computed = false, has_yielded = false;
    is_ours = true;
    yk_lock();
    for (threads_awake++;;) {
        void *garbage = drive(false);
        struct yk_step *step = next_of(feeder);
        to_wake &= feeder->member || !step || !step->next ? ~BIT(feeder->lane) : UINT64_MAX;
        bool computes = step && feeder->computes && step->kind == YK_STEP_RUN;
        /* A call that blocks would hide the ends of the steps ahead of it. */
        bool collects = needs_collecting(feeder) ||
                        (step && !feeder->collecting && executor->lanes[feeder->lane].running);
        if (garbage) {
            leave(garbage);
            yk_lock();
        } else if (collects) {
            yk_feeder_collect(feeder, executor, true);
        } else if (computes && !has_yielded) {
            /* Threads woken together often land on one core. Another may need only a moment of it
             * to start its own slice, and would otherwise wait for the end of this one. */
            yk_step_outside();
            sched_yield();
            yk_lock();
            has_yielded = true;
        } else if (step) {
            has_computed |= computes;
            has_yielded = false;
            yk_feeder_start(feeder, executor, step);
        } else if (has_computed) {
            has_computed = false;
            linger(feeder);
        } else if (to_wake || to_notify) {
            yk_step_outside();
            yk_lock();
        } else {
            feeder->asleep++;
            threads_awake--;
            if (paused)
                pthread_cond_broadcast(&idle);
            pthread_cond_wait(&feeder->wake, &lock);
            threads_awake++;
            feeder->asleep--;
        }
    }
    return NULL;
}

static bool start_thread(struct yk_feeder *feeder)
{
    pthread_t thread;
    if (!yk_thread_start(&thread, feeder->member ? feeder->member->name : "host", feed, feeder))
        return false;
    feeder->thread = thread;
    return true;
}

/* The thread stays in its driver for good, and another takes its place. */
static void give_up(struct yk_feeder *feeder)
{
    if (!start_thread(feeder))
        return;
    if (!atomic_exchange(&feeder->member->hung, true))
        yk_error("%s no longer answers; what only it held is lost", feeder->member->name);
    threads_awake--;
    feeder->collecting = false;
    feeder->waiting_since = feeder->strikes = 0;
    for (struct yk_step *step; (step = executor->lanes[feeder->lane].running);) {
        step->event = NULL;
        step->timed = false;
        yk_executor_finished(executor, step, YK_FAILED);
    }
}

/* It also sees to short steps that the application never asks about. */
static void *watch(void *unused)
{
    for (;;) {
        nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
        yk_lock();
        yk_backend_hold(NULL);
        YK_EACH_BIT(lane, paused ? 0 : executor->busy) {
            if (executor->lanes[lane].running)
                yk_executor_watch(executor, executor->lanes[lane].running->prev);
            if (yk_feeder_is_stuck(&feeders[lane]))
                give_up(&feeders[lane]);
        }
        leave(drive(false));
    }
    return unused;
}

static bool lock_at_exit(void)
{
    const struct timespec deadline = {.tv_sec = time(NULL) + 2};
    return pthread_mutex_timedlock(&lock, &deadline) == 0;
}

/* A driver or a callback may end the process from one of our own threads. */
static void pause_for_exit(void)
{
    if (!lock_at_exit())
        return;
    if (held) {
        yk_backend_hold(NULL);
        drive(true);
    }
    paused = true;
    YK_EACH_BIT(lane, executor->busy)
        pthread_cond_broadcast(&feeders[lane].wake);
    uint64_t deadline = yk_nanoseconds() + EXIT_PATIENCE_NANOSECONDS;
    while ((threads_awake > is_ours || (executor->busy && !is_ours)) &&
           yk_wait_until(&idle, &lock, deadline))
        ;
    pthread_mutex_unlock(&lock);
}

void yk_backend_at_exit(void (*function)(void))
{
    if (!lock_at_exit())
        return;
    function();
    pthread_mutex_unlock(&lock);
}

static bool open_lane(size_t lane, struct yk_member *member, cl_command_queue queue)
{
    struct yk_feeder *feeder = &feeders[lane];
    feeder->member = member;
    feeder->queue = queue;
    feeder->computes = member && lane % YK_ENGINES == YK_KERNELS;
    /* A member that would not open may have left a thread behind. */
    return feeder->thread || start_thread(feeder);
}

bool yk_backend_add_member(struct yk_member *member)
{
    size_t first = member->index * YK_ENGINES;
    yk_lock();
    bool fed = open_lane(first + YK_KERNELS, member, member->queues[YK_KERNELS]);
    for (size_t engine = YK_UPLOADS; engine < YK_ENGINES; engine++)
        member->stages =
            fed && member->stages && open_lane(first + engine, member, member->queues[engine]);
    pthread_mutex_unlock(&lock);
    return fed;
}

bool yk_backend_open(struct yk_executor *its_executor, struct yk_owner its_owner,
                     size_t *host_threads)
{
    executor = its_executor;
    owner = its_owner;
    for (size_t lane = 0; lane < YK_LANES; lane++)
        feeders[lane] = (struct yk_feeder){.lane = lane, .wake = PTHREAD_COND_INITIALIZER};
    cpu_set_t cores;
    size_t wanted =
        sched_getaffinity(0, sizeof cores, &cores) ? MOST_HOST_THREADS : (size_t)CPU_COUNT(&cores);
    yk_lock();
    for (*host_threads = 0;
         *host_threads < YK_MIN(wanted, MOST_HOST_THREADS) && start_thread(&feeders[YK_HOST_LANE]);)
        ++*host_threads;
    pthread_mutex_unlock(&lock);
    pthread_t watcher;
    if (*host_threads && !yk_thread_start(&watcher, "watch", watch, NULL))
        yk_warn("for lack of a thread, a driver that hangs will go unnoticed");
    yk_before_drivers_exit(pause_for_exit);
    return *host_threads > 0;
}
