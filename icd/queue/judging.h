/* Answers the scheduler's questions about a launch: what precedes it, and what a cut would mean. */
#pragma once

#include "icd/queue/dispatcher.h"

struct yk_judging {
    const struct yk_dispatcher *dispatcher;
    struct yk_task *task;
    struct yk_profile *neighbour;
    bool failed; /* memory ran out */
};

/* Points the request's questions to `judging`. */
void yk_judging_open(struct yk_judging *judging, const struct yk_dispatcher *dispatcher,
                     struct yk_task *task, struct yk_request *request);
