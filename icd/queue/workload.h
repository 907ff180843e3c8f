/* What each member has spent on a launch during which drivers may have compiled. */
#pragma once

#include "base/step.h"
#include "scheduler/profile.h"

/* In nanoseconds. All zeroes: the member has run nothing. */
struct yk_workload {
    uint64_t worked;          /* in its pieces */
    struct yk_span busy;      /* from the first one's start to the last one's end */
    struct yk_span compiling; /* the longest that its driver has kept one from starting */
};

/* Takes a run that was timed. */
void yk_workload_add(struct yk_workload *workload, const struct yk_step *run);

/* A driver that compiles for one of its devices may hold up the end of another's piece, as PoCL
 * does. The first takes out the times that are mostly such a stretch, and the second gives the
 * busiest member's time without it. */
void yk_drop_held_timings(const struct yk_workload workloads[YK_MAX_MEMBERS],
                          const struct yk_machine *machine, struct yk_timings *timings);
uint64_t yk_longest_work(const struct yk_workload workloads[YK_MAX_MEMBERS],
                         const struct yk_machine *machine);
