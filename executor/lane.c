#include "executor/lane.h"

#include "base/array.h"
#include "base/clock.h"
#include "executor/host_step.h"
#include "member/exit.h"
#include "member/staging.h"
#include "member/step.h"

/* Steps that one visit to the driver looks at. */
#define BATCH 64
/* Over a shorter time, the host's clock is too coarse a witness for the driver's. */
#define TELLING_NANOSECONDS 100000
#define LONG_WAIT_NANOSECONDS UINT64_C(1000000000)
/* Checks in a row at which a driver refused even a marker. */
#define STRIKES 2

static void run_on_host(struct yk_executor *executor, struct yk_step *step,
                        struct yk_member *member)
{
    yk_step_outside();
    if (step->staged)
        step->error = yk_pin_chunk(step->staging, member);
    step->started = step->timed ? yk_nanoseconds() : 0;
    if (!step->error)
        yk_step_run_on_host(step);
    step->finished = step->timed ? yk_nanoseconds() : 0;
    yk_lock();
    yk_executor_finished(executor, step, step->error ? YK_REFUSED : YK_DONE);
}

/* Landing buffers must not be what keeps the application's own from fitting. */
static void reclaim_landings(const struct yk_member *member, struct yk_executor *executor)
{
    struct yk_pool *pools = executor->pools[member->index];
    for (void *memory; (memory = yk_pool_reclaim(&pools[YK_LANDING_IN])) ||
                       (memory = yk_pool_reclaim(&pools[YK_LANDING_OUT]));) {
        yk_step_outside();
        yk_free_landing(memory, member);
        yk_lock();
    }
}

/* By the driver's clock, which leaves out what it has compiled first. */
static void start_at(struct yk_step *step, uint64_t started)
{
    step->delay = started - YK_MIN(started, step->started);
    step->started = started;
}

void yk_feeder_start(struct yk_feeder *feeder, struct yk_executor *executor, struct yk_step *step)
{
    struct yk_member *member = feeder->member;
    yk_executor_take(executor, step);
    executor->changed |= UINT64_C(1) << feeder->lane;
    if (!member) {
        run_on_host(executor, step, step->staged ? yk_backend_member(step->member) : NULL);
        return;
    }
    bool idle = !executor->lanes[feeder->lane].running, is_run = step->kind == YK_STEP_RUN;
    bool blocks = feeder->computes || yk_step_may_block(step, member);
    step->watched |= step->timed && member->clock == YK_BROKEN;
    bool flushes = step->watched || blocks;
    feeder->starting = true;
    yk_step_outside();

    step->started = step->timed ? yk_nanoseconds() : 0;
    /* A call that blocks behind other steps includes their time. */
    step->cold = blocks && !idle;
    yk_step_enqueue(step, member, feeder->queue);
    struct yk_driver_times times = {0},
                           *asked = step->timed && step->cold && is_run ? &times : NULL;
    enum yk_outcome outcome = !step->event     ? (step->error ? YK_REFUSED : YK_DONE)
                              : blocks && idle ? yk_step_outcome(step, member, false, asked)
                                               : YK_PENDING;
    if (!outcome && flushes) {
        yk_steps_flush(member, feeder->queue);
        outcome = feeder->computes && idle ? yk_step_outcome(step, member, false, asked) : outcome;
    }
    step->finished = step->timed && outcome ? yk_nanoseconds() : 0;
    if (times.clock == YK_WORKS)
        start_at(step, YK_MAX(step->started, step->finished - (times.finished - times.started)));
    if (step->cold && is_run)
        yk_guard_exit();

    yk_lock();
    bool no_room = step->error == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    step->lacks_room = no_room && member->views != YK_BROKEN;
    if (outcome) {
        yk_executor_finished(executor, step, outcome);
    } else {
        feeder->computes &= !is_run;
        feeder->unflushed = !flushes;
        yk_executor_started(executor, step);
    }
    if (no_room)
        reclaim_landings(member, executor);
    feeder->starting = false;
    executor->changed |= UINT64_C(1) << feeder->lane;
}

/* The host's clock is right for a step whose end was awaited: the queue is in order, so it began
 * when the one ahead of it ended. But a busy machine wakes our thread late, so the driver's clock
 * is better, once it has been seen to agree. For a step that nobody awaited, or a cold one, it is
 * all there is. So it is where it says more than we saw: the end of the step ahead may have been
 * noticed late. */
static void set_times(struct yk_feeder *feeder, struct yk_step *step, bool watched,
                      const struct yk_driver_times *driver, uint64_t now)
{
    struct yk_member *member = feeder->member;
    uint64_t enqueued = step->started;
    step->started = YK_MIN(YK_MAX(enqueued, feeder->free_since), now);
    step->finished = now;
    uint64_t seen = now - step->started, stated = driver->finished - driver->started;
    bool reaches =
        driver->clock == YK_WORKS && stated <= now - enqueued && stated >= seen - seen / 10;
    if (driver->clock == YK_BROKEN)
        member->clock = YK_BROKEN;
    else if (reaches && watched && step->kind == YK_STEP_RUN && seen >= TELLING_NANOSECONDS)
        member->clock = YK_WORKS;
    bool is_told = reaches || (driver->clock == YK_WORKS &&
                               (!watched || step->cold || member->clock == YK_WORKS));
    if (is_told)
        step->finished = YK_MIN(enqueued + driver->finished, now);
    if (is_told && !step->compound) {
        start_at(step, step->finished - YK_MIN(stated, step->finished - enqueued));
    } else {
        step->cold |= !watched || step->started >= step->finished;
        step->started = YK_MIN(step->started, step->finished);
    }
}

/* A thread that was given up in its driver must not touch the steps any more. */
static void await(struct yk_feeder *feeder, cl_event event, bool flush)
{
    feeder->waiting_since = yk_nanoseconds();
    yk_step_outside();
    if (flush)
        yk_steps_flush(feeder->member, feeder->queue);
    yk_step_await(feeder->member, event);
    yk_lock();
    if (!pthread_equal(feeder->thread, pthread_self())) {
        yk_step_outside();
        pthread_exit(NULL);
    }
    feeder->waiting_since = 0;
}

bool yk_feeder_collect(struct yk_feeder *feeder, struct yk_executor *executor, bool wait)
{
    struct {
        struct yk_step *step;
        bool watched;
        enum yk_outcome outcome;
    } batch[BATCH];
    size_t count = 0, over = 0;
    /* One wait serves many short steps, but a watched one has its own. */
    for (struct yk_step *step = executor->lanes[feeder->lane].running;
         step && count < BATCH && !(wait && count && (step->watched || batch[0].watched));
         step = step->next) {
        batch[count].step = step;
        batch[count++].watched = step->watched;
    }
    if (count == 0)
        return false;
    bool flush = feeder->unflushed;
    feeder->unflushed = false;
    feeder->collecting = true;
    if (wait)
        await(feeder, batch[count - 1].step->event, flush);
    yk_step_outside();
    if (flush && !wait)
        yk_steps_flush(feeder->member, feeder->queue);
    for (uint64_t now = 0; over < count; over++) {
        struct yk_step *step = batch[over].step;
        struct yk_driver_times times = {0};
        bool asks = step->timed && feeder->member->clock != YK_BROKEN;
        batch[over].outcome = yk_step_outcome(step, feeder->member, wait, asks ? &times : NULL);
        if (!batch[over].outcome)
            break;
        now = now && !step->timed ? now : yk_nanoseconds();
        if (step->timed)
            set_times(feeder, step, batch[over].watched, &times, now);
        feeder->free_since = step->timed ? step->finished : now;
        if (step->cold && step->kind == YK_STEP_RUN)
            yk_guard_exit();
    }
    yk_lock();
    feeder->collecting = false;
    executor->changed |= UINT64_C(1) << feeder->lane;
    for (size_t i = 0; i < over; i++)
        yk_executor_finished(executor, batch[i].step, batch[i].outcome);
    return over > 0;
}

/* A long wait alone means nothing, since a kernel may run for hours. */
bool yk_feeder_is_stuck(struct yk_feeder *feeder)
{
    uint64_t since = feeder->waiting_since;
    bool dead = false;
    if (since && yk_nanoseconds() - since >= LONG_WAIT_NANOSECONDS) {
        yk_step_outside();
        dead = !yk_steps_are_taken(feeder->member, feeder->queue);
        yk_lock();
    }
    feeder->strikes = dead && feeder->waiting_since == since ? feeder->strikes + 1 : 0;
    return feeder->strikes >= STRIKES;
}
