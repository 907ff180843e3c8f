#include "member/thread.h"

#include <signal.h>
#include <stdio.h>

bool yk_thread_start(pthread_t *thread, const char *role, void *(*run)(void *), void *context)
{
    /* Faults stay open: CPU drivers run kernels on our threads, and handle SIGFPE there. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGILL);
    sigdelset(&blocked, SIGTRAP);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, NULL, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        char name[16];
        snprintf(name, sizeof name, "yokecl-%.8s", role);
        pthread_setname_np(*thread, name);
    }
    return started;
}

bool yk_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline)
{
    const struct timespec end = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &end) == 0;
}
