#include "executor/executor.h"

#include "base/array.h"

#include <utlist.h>

/* A copy that becomes ready queues up behind all that the driver has. So the driver gets no more
 * long runs than keep it busy until the next can be handed over. */
#define QUEUE_DEPTH_SECONDS 1e-3

static size_t lane_in_phase(const struct yk_step *step, enum yk_phase phase)
{
    if (step->member == YK_NO_MEMBER || phase == YK_PHASE_PACK)
        return YK_HOST_LANE;
    enum yk_engine engine = phase != YK_PHASE_LINK         ? YK_KERNELS
                            : step->kind == YK_STEP_UPLOAD ? YK_UPLOADS
                                                           : YK_DOWNLOADS;
    return (size_t)step->member * YK_ENGINES + engine;
}

size_t yk_lane_of(const struct yk_step *step)
{
    return lane_in_phase(step, step->phase);
}

/* The phases at the two ends of a staged transfer; and those at the ends of any step. */
static enum yk_phase host_phase(const struct yk_step *step)
{
    return step->pinned ? YK_PHASE_LINK : YK_PHASE_PACK;
}

static enum yk_phase device_phase(const struct yk_step *step)
{
    return step->direct ? YK_PHASE_LINK : YK_PHASE_LAND;
}

static enum yk_phase first_phase(const struct yk_step *step)
{
    return !step->staged                  ? YK_PHASE_WHOLE
           : step->kind == YK_STEP_UPLOAD ? host_phase(step)
                                          : device_phase(step);
}

static enum yk_phase last_phase(const struct yk_step *step)
{
    return !step->staged                  ? YK_PHASE_WHOLE
           : step->kind == YK_STEP_UPLOAD ? device_phase(step)
                                          : host_phase(step);
}

/* A driver's queue is in order, so its next step need not wait for the last one to end. */
static bool follows_in_queue(const struct yk_wait *wait)
{
    size_t lane = lane_in_phase(wait->before, last_phase(wait->before));
    return lane != YK_HOST_LANE &&
           lane == lane_in_phase(wait->follower, first_phase(wait->follower));
}

static bool is_queued(const struct yk_step *step)
{
    return step->in_driver && !step->error && step->phase == last_phase(step);
}

void yk_executor_watch(struct yk_executor *executor, struct yk_step *step)
{
    if (!step->watched && step->in_driver) {
        size_t lane = yk_lane_of(step);
        executor->lanes[lane].watched++;
        executor->lanes[lane].watched_backlog += step->seconds;
        executor->changed |= UINT64_C(1) << lane;
    }
    step->watched = true;
}

/* Steps that are to move on are collected in a list, as recursion would overflow on long chains.
 * Followers are listed newest first, so this puts them in the order that they were planned. */
static void unblock(struct yk_step **work, struct yk_step *step)
{
    if (--step->blockers == 0)
        DL_PREPEND(*work, step);
}

static void give_back(struct yk_executor *executor, struct yk_step **work,
                      const struct yk_step *step, struct yk_chunk **chunk)
{
    if (!*chunk)
        return;
    enum yk_pool_kind kind =
        (step->kind == YK_STEP_UPLOAD ? YK_PINNED_IN : YK_PINNED_OUT) + (chunk == &step->landing);
    struct yk_step *next = yk_pool_put(&executor->pools[step->member][kind], *chunk);
    if (next)
        DL_APPEND(*work, next);
    *chunk = NULL;
}

/* The application's memory is gone, so the chunk is the only place that has these bytes. */
static void save_bytes(struct yk_step *step)
{
    size_t size = yk_step_bytes(step);
    step->saved = size && step->staging->address ? malloc(size) : NULL;
    if (step->saved)
        step->window.address = memcpy(step->saved, step->staging->address, size);
}

/* A member takes launches in the order that they were planned, and the pieces of one as they get
 * ready. A slice that went ahead of a waiting launch would hold up the others that need its
 * results. */
static void wait_for_turn(struct yk_lane *lane, struct yk_step *run)
{
    if (lane->last_run && lane->last_run->plan != run->plan)
        lane->run_ahead = lane->last_run;
    if (lane->run_ahead) {
        run->turn = (struct yk_wait){.before = lane->run_ahead, .follower = run, .weak = true};
        LL_PREPEND(lane->run_ahead->followers, &run->turn);
        run->blockers++;
    }
    lane->last_run = run;
}

static void pass_turn(struct yk_lane *lane, const struct yk_step *step)
{
    lane->last_run = lane->last_run == step ? NULL : lane->last_run;
    lane->run_ahead = lane->run_ahead == step ? NULL : lane->run_ahead;
}

static void end(struct yk_executor *executor, struct yk_step **work, struct yk_step *step)
{
    pass_turn(&executor->lanes[yk_lane_of(step)], step);
    if (step->outcome != YK_DONE && step->detached)
        save_bytes(step);
    give_back(executor, work, step, &step->staging);
    give_back(executor, work, step, &step->landing);
    struct yk_step *freed = NULL;
    for (const struct yk_wait *wait = step->followers; wait; wait = wait->next) {
        if (step->outcome != YK_DONE && !wait->weak)
            wait->follower->outcome = YK_SKIPPED;
        unblock(&freed, wait->follower);
    }
    DL_CONCAT(*work, freed);
    executor->lengthy -= !step->brief;
    if (--executor->unfinished == 0)
        executor->broken = 0;
    executor->report(step, executor->context);
}

/* A direct transfer stays in its queue, as others there may be using its allocation. */
static void go_the_plain_way(struct yk_step *step)
{
    step->staged = step->pinned = step->direct;
    step->phase = first_phase(step);
    step->retried |= step->direct;
}

/* Returns false if it has to wait. A transfer that can get no chunk goes the plain way. */
static bool take_chunks(struct yk_executor *executor, struct yk_step *step)
{
    bool up = step->kind == YK_STEP_UPLOAD;
    struct yk_pool *pools = executor->pools[step->member];
    enum yk_grant grant = YK_GRANTED;
    if (!step->staging && !step->pinned && step->phase != YK_PHASE_LAND)
        grant = yk_pool_get(pools, up ? YK_PINNED_IN : YK_PINNED_OUT, step, &step->staging);
    if (grant == YK_GRANTED && !step->landing && !step->direct && step->phase != YK_PHASE_PACK)
        grant = yk_pool_get(pools, up ? YK_LANDING_IN : YK_LANDING_OUT, step, &step->landing);
    if (grant == YK_DENIED)
        go_the_plain_way(step);
    return grant != YK_QUEUED_UP;
}

static void advance(struct yk_executor *executor, struct yk_step *work)
{
    for (struct yk_step *step; (step = work);) {
        DL_DELETE(work, step);
        if (!step->outcome && step->kind == YK_STEP_MARK) {
            step->outcome = YK_DONE;
            step->timed = false;
        }
        if (!step->outcome && step->staged && !take_chunks(executor, step))
            continue;
        size_t lane = yk_lane_of(step);
        if (!step->outcome && executor->broken >> lane & 1 && step->kind != YK_STEP_FENCE)
            step->outcome = YK_SKIPPED;
        if (step->outcome) {
            end(executor, &work, step);
            continue;
        }
        if (step->kind == YK_STEP_RUN)
            DL_APPEND(executor->lanes[lane].runs, step);
        else
            DL_APPEND(executor->lanes[lane].copies, step);
        executor->changed |= UINT64_C(1) << lane;
    }
}

void yk_executor_add(struct yk_executor *executor, struct yk_step *steps)
{
    struct yk_step *work = NULL, *step, *next;
    DL_FOREACH_SAFE(steps, step, next) {
        executor->unfinished++;
        executor->lengthy += !step->brief;
        step->phase = first_phase(step);
        step->watched |= step->staged;
        for (struct yk_wait *wait = step->waits; wait < step->waits + step->wait_count; wait++) {
            bool in_queue = follows_in_queue(wait);
            if (in_queue && is_queued(wait->before))
                continue;
            LL_PREPEND(wait->before->followers, wait);
            step->blockers++;
            if (!in_queue)
                yk_executor_watch(executor, wait->before);
        }
        if (step->kind == YK_STEP_RUN)
            wait_for_turn(&executor->lanes[yk_lane_of(step)], step);
        if (step->blockers == 0)
            DL_APPEND(work, step);
    }
    advance(executor, work);
}

struct yk_step *yk_executor_next(const struct yk_executor *executor, size_t lane)
{
    const struct yk_lane *own = &executor->lanes[lane];
    /* A CPU's next run would keep the thread that awaits the download from its core. */
    if (!own->copies && own->downloads && own->watched)
        return NULL;
    if (own->copies || !own->running || own->running->watched == own->watched)
        return own->copies ? own->copies : own->runs;
    double behind = own->watched_backlog - own->running->watched * own->running->seconds;
    return behind < QUEUE_DEPTH_SECONDS ? own->runs : NULL;
}

void yk_executor_take(struct yk_executor *executor, struct yk_step *step)
{
    struct yk_lane *lane = &executor->lanes[yk_lane_of(step)];
    if (step->kind == YK_STEP_RUN)
        DL_DELETE(lane->runs, step);
    else
        DL_DELETE(lane->copies, step);
}

void yk_executor_started(struct yk_executor *executor, struct yk_step *step)
{
    size_t index = yk_lane_of(step);
    struct yk_lane *lane = &executor->lanes[index];
    DL_APPEND(lane->running, step);
    executor->busy |= UINT64_C(1) << index;
    step->in_driver = true;
    lane->downloads += step->kind == YK_STEP_DOWNLOAD && !step->staged;
    lane->backlog += step->seconds;
    if (step->watched || step->error) {
        step->watched = false;
        yk_executor_watch(executor, step);
    }
    pass_turn(lane, step);
    struct yk_step *work = NULL;
    for (struct yk_wait **link = &step->followers, *wait; is_queued(step) && (wait = *link);) {
        if (!follows_in_queue(wait)) {
            link = &wait->next;
            continue;
        }
        *link = wait->next;
        unblock(&work, wait->follower);
    }
    advance(executor, work);
}

static void leave_driver(struct yk_executor *executor, size_t index, struct yk_step *step)
{
    struct yk_lane *lane = &executor->lanes[index];
    DL_DELETE(lane->running, step);
    step->in_driver = false;
    lane->watched -= step->watched;
    lane->downloads -= step->kind == YK_STEP_DOWNLOAD && !step->staged;
    lane->backlog -= step->seconds;
    lane->watched_backlog -= step->watched * step->seconds;
    if (!lane->running) {
        lane->backlog = lane->watched_backlog = 0;
        executor->busy &= ~(UINT64_C(1) << index);
    }
}

/* Steps that follow the failed one in the queue no longer say so, and some have been started. */
static void break_lane(struct yk_executor *executor, size_t index, struct yk_step **work)
{
    struct yk_lane *lane = &executor->lanes[index];
    executor->broken |= UINT64_C(1) << index;
    DL_CONCAT(*work, lane->copies);
    DL_CONCAT(*work, lane->runs);
    lane->copies = lane->runs = NULL;
}

void yk_executor_finished(struct yk_executor *executor, struct yk_step *step,
                          enum yk_outcome outcome)
{
    size_t lane = yk_lane_of(step);
    struct yk_step *work = NULL;
    if (step->in_driver)
        leave_driver(executor, lane, step);
    if (executor->lanes[lane].copies || executor->lanes[lane].runs || executor->lanes[lane].running)
        executor->changed |= UINT64_C(1) << lane;
    if (executor->broken >> lane & 1)
        outcome = outcome == YK_REFUSED ? YK_SKIPPED : YK_INTERRUPTED;
    else if (outcome == YK_FAILED)
        break_lane(executor, lane, &work);

    if (outcome == YK_REFUSED && !step->retried) {
        /* Once more, and the plain way. */
        give_back(executor, &work, step, &step->landing);
        step->retried = step->watched = true;
        go_the_plain_way(step);
        step->error = 0;
    } else if (outcome != YK_DONE || step->phase == last_phase(step)) {
        step->outcome = outcome;
    } else {
        if (step->phase == YK_PHASE_PACK && step->detachable) {
            step->window =
                (struct yk_window){step->staging->address, yk_region_hull(&step->region).begin};
            step->detached = true;
            step->plan->awaited--;
        }
        executor->report(step, executor->context);
        step->phase += step->kind == YK_STEP_UPLOAD ? 1 : -1;
        if (step->phase == YK_PHASE_PACK)
            give_back(executor, &work, step, &step->landing);
    }
    DL_PREPEND(work, step);
    advance(executor, work);
}
