/* Puts steps into lanes as their waits end, and passes staged transfers through their phases.
 *
 * It has no thread and no clock. A back end takes the steps from the lanes, has them carried out,
 * and says how each went. The caller keeps all calls apart. */
#pragma once

#include "base/step.h"
#include "executor/pool.h"

/* Each member has a lane for each. One that does not stage its transfers uses only the first. */
enum yk_engine {
    YK_KERNELS,
    YK_UPLOADS,
    YK_DOWNLOADS,
    YK_ENGINES,
};

/* The last is the host's, whose steps may run side by side. */
#define YK_HOST_LANE ((size_t)YK_ENGINES * YK_MAX_MEMBERS)
#define YK_LANES (YK_HOST_LANE + 1)

struct yk_lane {
    struct yk_step *copies, *runs; /* ready to start; copies first, as other lanes wait for them */
    struct yk_step *running;       /* in the driver's queue, which is in order */
    size_t downloads;              /* of those, that are not staged */
    size_t watched;                /* of those */
    double backlog, watched_backlog; /* their expected seconds */
    /* The last run that was added, and that of the launch before, until they start or end. */
    struct yk_step *last_run, *run_ahead;
};

struct yk_executor {
    /* Told of each phase that has ended, and last of the step's outcome. Then the step is its
     * again. It must not add steps. */
    void (*report)(struct yk_step *step, void *context);
    void *context;

    struct yk_lane lanes[YK_LANES];
    uint64_t changed;           /* a bit for each lane that the back end should look at */
    uint64_t busy;              /* and for each that has running steps */
    uint64_t broken;            /* and for each in which one has failed, until all steps are over */
    size_t unfinished, lengthy; /* steps; and those of them that are not brief */
    struct yk_pool pools[YK_MAX_MEMBERS][YK_POOLS];
};

/* Takes a list of steps, each of which waits only for ones that it has or that precede it. */
void yk_executor_add(struct yk_executor *executor, struct yk_step *steps);

size_t yk_lane_of(const struct yk_step *step);

/* The step to start next, or NULL; and taking it off the lane. */
struct yk_step *yk_executor_next(const struct yk_executor *executor, size_t lane);
void yk_executor_take(struct yk_executor *executor, struct yk_step *step);

/* The driver has queued it, or with an error in `step->error` only a part of it. */
void yk_executor_started(struct yk_executor *executor, struct yk_step *step);

/* Ends the phase of a step that was taken: the lane's oldest, if it was started. */
void yk_executor_finished(struct yk_executor *executor, struct yk_step *step,
                          enum yk_outcome outcome);

/* Has its end noticed at once. */
void yk_executor_watch(struct yk_executor *executor, struct yk_step *step);
