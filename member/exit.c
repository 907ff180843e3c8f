#include "member/exit.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* Drivers register their handlers while loading and in their first few compilations. */
#define MOST_GUARDS 64

static void (*handler)(void);
static pid_t owner;
static atomic_bool exiting;

static void run_handler(void)
{
    if (getpid() == owner && !atomic_exchange(&exiting, true))
        handler();
}

void yk_guard_exit(void)
{
    static atomic_uint guards;
    if (!exiting && guards < MOST_GUARDS && atexit(run_handler) == 0)
        guards++;
}

void yk_before_drivers_exit(void (*function)(void))
{
    handler = function;
    owner = getpid();
    yk_guard_exit();
}
