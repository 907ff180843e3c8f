#include "member/exit.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* Drivers register their handlers while loading and in their first few compilations. */
#define MOST_GUARDS 64

/* The C library's hook for the destructors of thread-local objects, which `exit` runs first. */
int at_thread_exit(void (*function)(void *), void *object,
                   void *library) __asm__("__cxa_thread_atexit_impl");

static void (*handler)(void), (*_Atomic first_handler)(void);
static pid_t owner;
static atomic_bool exiting;

static void run_first_handler(void *unused)
{
    (void)unused;
    if (getpid() == owner && first_handler)
        first_handler();
}

static void run_handlers(void)
{
    run_first_handler(NULL);
    if (getpid() == owner && !atomic_exchange(&exiting, true))
        handler();
}

void yk_guard_exit(void)
{
    static atomic_uint guards;
    if (!exiting && guards < MOST_GUARDS && atexit(run_handlers) == 0)
        guards++;
}

void yk_before_drivers_exit(void (*function)(void))
{
    handler = function;
    owner = getpid();
    yk_guard_exit();
}

void yk_before_all_exit_handlers(void (*function)(void))
{
    static bool is_hooked;
    first_handler = function;
    if (gettid() == getpid() && !is_hooked)
        is_hooked = at_thread_exit(run_first_handler, NULL, &owner) == 0;
}
