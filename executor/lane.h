/* Starts the steps of real lanes, and collects them. Private to the OpenCL back end. */
#pragma once

#include "executor/opencl.h"

/* A lane, as its threads see it. Under the lock. */
struct yk_feeder {
    struct yk_member *member; /* NULL for the host */
    cl_command_queue queue;
    size_t lane;
    pthread_t thread;
    pthread_cond_t wake;
    unsigned strikes;
    unsigned asleep;           /* threads */
    bool starting, collecting; /* a thread is at it, without the lock */
    bool computes;             /* its driver has so far run every launch within the call */
    bool unflushed;
    atomic_bool lingering;
    uint64_t free_since, waiting_since;
};

struct yk_member *yk_backend_member(size_t index);

/* Leaves the lock with the wake-ups that are due, but starts nothing. */
void yk_step_outside(void);

/* All are called under the lock, and leave it for a while. */
void yk_feeder_start(struct yk_feeder *feeder, struct yk_executor *executor, struct yk_step *step);

/* Ends the steps that are over; with `wait`, at least one. Returns whether there were any. */
bool yk_feeder_collect(struct yk_feeder *feeder, struct yk_executor *executor, bool wait);

/* Once a second. Whether its thread is waiting for a driver that no longer answers. */
bool yk_feeder_is_stuck(struct yk_feeder *feeder);
