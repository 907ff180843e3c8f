#include "member/thread.h"

#include "base/region.h"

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

/* The addresses of this thread's stack that leave it nearly as much as a new thread gets. */
static struct yk_span find_roomy_stack(void)
{
    struct yk_span roomy = {1, 1};
    pthread_attr_t own, usual;
    if (pthread_getattr_np(pthread_self(), &own) != 0)
        return roomy;
    void *lowest;
    size_t size, usual_size;
    if (pthread_getattr_default_np(&usual) == 0) {
        if (pthread_attr_getstack(&own, &lowest, &size) == 0 &&
            pthread_attr_getstacksize(&usual, &usual_size) == 0)
            roomy = (struct yk_span){(uintptr_t)lowest + usual_size - usual_size / 16,
                                     (uintptr_t)lowest + size};
        pthread_attr_destroy(&usual);
    }
    pthread_attr_destroy(&own);
    return roomy;
}

/* A coroutine's stack lies elsewhere, and so counts as small. */
bool yk_thread_has_usual_stack(void)
{
    static _Thread_local struct yk_span roomy;
    if (!roomy.end)
        roomy = find_roomy_stack();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return roomy.begin <= here && here < roomy.end;
}

bool yk_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline)
{
    const struct timespec end = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &end) == 0;
}
