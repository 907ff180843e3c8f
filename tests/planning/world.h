/* One simulated world for each of the scheduler's test programs. */
#pragma once

#include "tests/planning/model.h"
#include "tests/planning/simulator.h"

#include <math.h>
#include <string.h>

#define MIB (UINT64_C(1) << 20)

static struct sim_world world;

/* Members that share memory, and take these times alone for one kernel that updates a buffer. */
static inline void make_world(size_t count, const double *seconds)
{
    sim_reset(&world, true);
    memset(&world, 0, sizeof world);
    world.count = count;
    world.program = (struct sim_program){.buffer_bytes = {64 * MIB, 64 * MIB}};
    world.program.kernels[0] = (struct sim_kernel){.seconds = seconds[0], .reach = {SIM_UPDATED}};
    for (size_t m = 0; m < count; m++)
        world.members[m] = (struct sim_member){.speed = seconds[0] / seconds[m], .stated_speed = 1};
}

#define WORLD(...)                                                                                 \
    make_world(sizeof((double[]){__VA_ARGS__}) / sizeof(double), (double[]){__VA_ARGS__})

static inline void make_private(double bytes_per_second)
{
    for (size_t m = 0; m < world.count; m++)
        world.members[m].bytes_per_second = bytes_per_second;
}

/* In the last sim_rounds. */
static inline void assert_both_worked(void)
{
    assert_true(world.groups_run[0] > 0 && world.groups_run[1] > 0);
}

/* Uneven work: how much of it lies before a position. */
static inline double growing(double position)
{
    return position * position;
}

static inline double peaked(double position)
{
    return 0.1 * position + 0.9 * fmin(fmax((position - 0.25) / 0.15, 0), 1);
}
