/* The back end in virtual time: it runs no step, but takes as long over each as its owner says. */
#pragma once

#include "executor/executor.h"

#define YK_MOST_VIRTUAL_THREADS 16

struct yk_virtual_machine {
    struct yk_executor *executor;
    /* The seconds of a step's present phase, as it begins. It may set `step->error` to refuse it,
     * or return less than 0 to fail it. */
    double (*duration)(struct yk_step *step, void *context);
    void *context;
    double hand_off_seconds; /* from a step's end until the host has noticed */
    double call_seconds;     /* that the host takes to start a step on a member */
    size_t host_threads;

    double now;
    double free_at[YK_LANES];
    struct yk_step *on_host[YK_MOST_VIRTUAL_THREADS];
};

/* Starts what can start, and moves on to the next end of a phase. False if nothing is running. */
bool yk_virtual_advance(struct yk_virtual_machine *machine);
