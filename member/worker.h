/* The thread that runs one lane's steps, or the host's, in the order they are handed over. */
#pragma once

#include "member/step.h"

struct yk_worker;

/* Called on the worker's thread, with no lock held, once the step is over. */
typedef void yk_step_handler(struct yk_step *step);

/* `lane` is NULL for the host. Workers live until the process ends. NULL on failure. */
struct yk_worker *yk_worker_start(struct yk_lane *lane, yk_step_handler *finished);

/* Never blocks. A step that has failed already is only passed on to the handler. */
void yk_worker_submit(struct yk_worker *worker, struct yk_step *step);

/* A short step is over sooner than a thread wakes, so the caller may start it itself. A claim, if
 * it is granted, takes the step's place in the order; it never blocks. */
bool yk_worker_claim(struct yk_worker *worker);

/* If this returns true the step is over, no handler is called, and the caller ends the claim.
 * Otherwise the claim has ended and the worker sees to the step: if `lazily`, only now and then. */
bool yk_worker_start_claimed(struct yk_worker *worker, struct yk_step *step, bool lazily);
void yk_worker_end_claim(struct yk_worker *worker);

/* Runs a launch of one box to its end, on this thread. Returns false, with nothing done, if the
 * lane is busy or the driver refuses. The step may have run before, and keeps those times unless it
 * is timed. */
bool yk_worker_run_now(struct yk_worker *worker, struct yk_step *step, bool timed);

/* While somebody is waiting, the worker is never lazy. */
void yk_worker_count_waiter(struct yk_worker *worker, int change);

/* To be called every second. Gives the member up if a wait has outlived its driver. */
void yk_worker_check(struct yk_worker *worker);

/* Lets the worker start no step until it is resumed, and waits for it to leave its driver. */
void yk_worker_pause(struct yk_worker *worker, uint64_t deadline);
void yk_worker_resume(struct yk_worker *worker);
