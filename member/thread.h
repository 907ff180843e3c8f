/* Threads of ours inside someone else's process. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread named "yokecl-ROLE" that leaves the application's signals to it. */
bool yk_thread_start(pthread_t *thread, const char *role, void *(*run)(void *), void *context);
