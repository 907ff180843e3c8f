/* The back end on real drivers, and the one lock over the executor and all that feeds it.
 *
 * Whoever leaves the lock hands the driver the steps that are ready and will not keep it waiting.
 * A thread for each lane starts the others, and waits for the ends that are wanted at once. No
 * driver is called under the lock. */
#pragma once

#include "executor/executor.h"
#include "member/member.h"

struct yk_owner {
    /* Under the lock, after steps have ended. It may add steps. Returns whether the ends of all
     * steps are wanted at once, and may set `*garbage`, which `dispose` then gets without the lock.
     */
    bool (*settle)(void **garbage);
    void (*dispose)(void *garbage);
};

/* These return false for lack of a thread. Threads and members last until the process ends. */
bool yk_backend_open(struct yk_executor *executor, struct yk_owner owner, size_t *host_threads);
bool yk_backend_add_member(struct yk_member *member);

void yk_lock(void);
void yk_unlock(void);

/* Spares the lanes' threads a wake-up for what the caller is about to look for itself. */
void yk_unlock_before_waiting(void);

/* Under the lock: lets steps start again, if the process had begun to exit; and wakes those who
 * wait, to look at their status. */
void yk_backend_resume(void);
void yk_backend_notify(void);

/* Under the lock, which these leave for a while. The first returns once `*status` is 0 or less. The
 * second takes note of all that has ended. The third submits what drivers have been holding back.
 */
void yk_backend_wait(const _Atomic cl_int *status);
void yk_backend_collect(void);
void yk_backend_flush(void);

/* Under the lock. A fence that is held does not start until another is, or NULL; or until anyone
 * waits or flushes. Meanwhile its member takes fenced runs, for which the lock is left. */
void yk_backend_hold(const struct yk_step *fence);
const struct yk_step *yk_backend_held(void);
bool yk_backend_run_fenced(struct yk_step *run);

/* For the end of the process, which a signal handler may bring about under the lock. */
void yk_backend_at_exit(void (*function)(void));
