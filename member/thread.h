/* Threads of ours inside someone else's process. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a thread named "yokecl-ROLE" that leaves the application's signals to it. */
bool yk_thread_start(pthread_t *thread, const char *role, void *(*run)(void *), void *context);

/* pthread_cond_wait, which returns false once yk_nanoseconds() has passed the deadline. */
bool yk_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline);

/* Whether a kernel would find as much stack here as on a driver's own threads. */
bool yk_thread_has_usual_stack(void);
