/* The thread that runs one member's steps, or the host's, in the order they are handed over. */
#pragma once

#include "member/step.h"

struct yk_worker;

/* Called on the worker's thread, with no lock held, once the step is over. */
typedef void yk_step_handler(struct yk_step *step);

/* `member` is NULL for the host. Workers live until the process ends. NULL on failure. */
struct yk_worker *yk_worker_start(struct yk_member *member, yk_step_handler *finished);

/* Never blocks. A step that has failed already is only passed on to the handler. */
void yk_worker_submit(struct yk_worker *worker, struct yk_step *step);

/* Lets the worker start no step until it is resumed, and waits for it to leave its driver. */
void yk_worker_pause(struct yk_worker *worker, uint64_t deadline);
void yk_worker_resume(struct yk_worker *worker);
