#include "executor/virtual.h"

#include "base/array.h"

#include <math.h>

#define NANOSECONDS 1e9

/* A step that is to fail has itself for its event. */
static void begin(struct yk_virtual_machine *machine, struct yk_step *step, double start)
{
    yk_executor_take(machine->executor, step);
    double seconds = machine->duration(step, machine->context);
    step->event = seconds < 0 ? step : NULL;
    step->started = (uint64_t)(start * NANOSECONDS);
    step->finished = (uint64_t)((start + fmax(seconds, 0)) * NANOSECONDS);
}

static void start_steps(struct yk_virtual_machine *machine)
{
    struct yk_executor *executor = machine->executor;
    struct yk_step *step;
    while (executor->changed) {
        size_t lane = (size_t)__builtin_ctzll(executor->changed);
        executor->changed &= ~(UINT64_C(1) << lane);
        for (size_t thread = 0; lane == YK_HOST_LANE && thread < machine->host_threads; thread++) {
            step = machine->on_host[thread] ? NULL : yk_executor_next(executor, lane);
            if (step)
                begin(machine, machine->on_host[thread] = step, machine->now);
        }
        while (lane != YK_HOST_LANE && (step = yk_executor_next(executor, lane))) {
            machine->now += machine->call_seconds;
            begin(machine, step, fmax(machine->now, machine->free_at[lane]));
            machine->free_at[lane] = (double)step->finished / NANOSECONDS;
            yk_executor_started(executor, step);
        }
    }
}

static struct yk_step *earlier(struct yk_step *one, struct yk_step *other)
{
    return !one || (other && other->finished < one->finished) ? other : one;
}

bool yk_virtual_advance(struct yk_virtual_machine *machine)
{
    struct yk_executor *executor = machine->executor;
    start_steps(machine);
    struct yk_step *next = NULL;
    YK_EACH_BIT(lane, executor->busy)
        next = earlier(next, executor->lanes[lane].running);
    for (size_t thread = 0; thread < machine->host_threads; thread++)
        next = earlier(next, machine->on_host[thread]);
    if (!next)
        return false;
    for (size_t thread = 0; thread < machine->host_threads; thread++)
        if (machine->on_host[thread] == next)
            machine->on_host[thread] = NULL;
    machine->now =
        fmax(machine->now, (double)next->finished / NANOSECONDS + machine->hand_off_seconds);
    yk_executor_finished(executor, next,
                         next->error   ? YK_REFUSED
                         : next->event ? YK_FAILED
                                       : YK_DONE);
    return true;
}
