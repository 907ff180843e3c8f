/* Random loops of kernels that pass data round, on simulated members. Whatever cut a bad start has
 * left them in, they must come to one that is as good as the members' own proportion. */
#include "base/array.h"
#include "tests/planning/world.h"

#include <math.h>

#define VECTORS (SIM_MOST - 1)
#define MATRIX VECTORS
#define LOOPS 300
#define STALLED_ROUNDS 60

static double between(uint64_t *seed, double least, double most)
{
    return least * pow(most / least, (double)below(seed, 1001) / 1000);
}

/* Each kernel reads what the last has written. */
static void make_loop(uint64_t *seed)
{
    size_t count = 1 + below(seed, SIM_MOST);
    double vector = between(seed, 1, 32);
    world.program = (struct sim_program){0};
    for (size_t b = 0; b < SIM_MOST; b++)
        world.program.buffer_bytes[b] = MIB * (uint64_t)(b == MATRIX ? 10 * vector : vector);
    for (size_t k = 0; k < count; k++) {
        struct sim_kernel *kernel = &world.program.kernels[k];
        kernel->seconds = between(seed, 3e-3, 50e-3);
        kernel->reach[MATRIX] = below(seed, 3) ? SIM_UNUSED : SIM_OWN;
        kernel->reach[below(seed, VECTORS)] = SIM_OWN;
        kernel->reach[(k + count - 1) % count % VECTORS] = below(seed, 3) ? SIM_OWN : SIM_HALO;
        enum sim_reach *result = &kernel->reach[k % VECTORS];
        *result = *result || below(seed, 2) ? SIM_UPDATED : SIM_WRITTEN;
    }
}

static double run_for(double seconds)
{
    double end = world.clock.now + seconds, sum = 0;
    int turns = 0;
    for (; !turns || world.clock.now < end; turns++)
        sum += sim_rounds(&world, 2);
    return sum / turns;
}

/* The time of a round, some seconds after the start, over that at the members' proportion. */
static double after_a_bad_start(uint64_t seed)
{
    size_t count = 2 + below(&seed, 2);
    make_world(count, (double[]){1, between(&seed, 0.7, 2), between(&seed, 0.7, 2)});
    make_private(between(&seed, 1e9, 20e9));
    make_loop(&seed);
    double speeds[YK_MAX_MEMBERS] = {0};
    for (size_t m = 0; m < count; m++)
        speeds[m] = world.members[m].speed;
    size_t slowed = below(&seed, count);
    world.noise = between(&seed, 0.01, 0.2);
    world.members[slowed].speed /= between(&seed, 1.3, 3);
    run_for(between(&seed, 0.2, 1));
    world.members[slowed].speed = speeds[slowed];
    run_for(3);
    world.noise = 0;
    return run_for(1) / sim_fixed(&world, speeds);
}

static void a_loop_recovers_from_a_bad_start(void **state)
{
    double mean = 0, worst = 0;
    for (uint64_t seed = 0; seed < LOOPS; seed++) {
        double ratio = after_a_bad_start(seed);
        mean += ratio / LOOPS;
        worst = fmax(worst, ratio);
    }
    print_message("over the members' proportion: %.3f on average, %.3f at worst\n", mean, worst);
    assert_true(mean < 1.015 && worst < 1.12);
}

/* Spells that meet a shift look like uneven work, whose cut is searched for in shorter steps. */
static void slow_spells_do_not_leave_even_work_in_a_bad_cut(void **state)
{
    for (uint64_t seed = 0; seed < LOOPS; seed++) {
        uint64_t random = seed;
        make_world(2, (double[]){1, between(&random, 0.7, 2)});
        make_loop(&random);
        world.seed = seed;
        world.spells = 1;
        run_for(4);
        world.spells = 0;
        memset(world.in_spell, 0, sizeof world.in_spell);
        run_for(4);
        const double speeds[YK_MAX_MEMBERS] = {world.members[0].speed, world.members[1].speed};
        assert_true(run_for(1) < 1.06 * sim_fixed(&world, speeds));
    }
}

/* The seconds of a loop's first rounds, but for a stall in one of its first steps. */
static double despite_a_stall(uint64_t seed, uint64_t step)
{
    make_world(2, (double[]){1, between(&seed, 0.7, 2)});
    make_private(between(&seed, 3e9, 20e9));
    make_loop(&seed);
    world.noise = 0.05;
    world.stalled_step = step;
    world.stall = step ? 0.04 : 0;
    return STALLED_ROUNDS * sim_rounds(&world, STALLED_ROUNDS) - world.stall;
}

/* What a split is taken to cost is not measured again while a kernel runs whole. */
static void one_stall_does_not_end_a_split(void **state)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        double calm = despite_a_stall(seed, 0);
        for (uint64_t step = 1; step < 130; step++)
            assert_true(despite_a_stall(seed, step) < 1.15 * calm);
    }
}

/* One kernel cannot split, or needs all of its inputs in each slice; another may set a boundary. */
static void make_awkward_loop(uint64_t *seed)
{
    struct sim_kernel *kernels = world.program.kernels;
    do
        make_loop(seed);
    while (kernels[1].seconds == 0);
    struct sim_kernel *awkward = &kernels[below(seed, 2)];
    awkward->unsafe = below(seed, 2) ? "its groups talk" : NULL;
    for (size_t b = 0; !awkward->unsafe && b < SIM_MOST; b++)
        if (awkward->reach[b] == SIM_OWN || awkward->reach[b] == SIM_HALO)
            awkward->reach[b] = SIM_ALL;
    size_t at = 1 + below(seed, kernels[2].seconds == 0 ? 2 : 3);
    if (below(seed, 2)) {
        memmove(&kernels[at + 1], &kernels[at], (SIM_MOST - at - 1) * sizeof *kernels);
        kernels[at] = (struct sim_kernel){30e-6, {SIM_EDGE, SIM_EDGE, SIM_EDGE}, .groups = 1};
    }
}

static void a_loop_with_an_awkward_kernel_is_no_slower_than_the_lead(void **state)
{
    double mean = 0, worst = 0;
    for (uint64_t seed = 0; seed < LOOPS; seed++) {
        uint64_t random = seed;
        size_t count = below(&random, 4) ? 2 : 3;
        make_world(count, (double[]){1, between(&random, 1, 2), between(&random, 1, 2)});
        make_private(between(&random, 0.5e9, 20e9));
        make_awkward_loop(&random);
        world.noise = between(&random, 0.01, 0.2);
        double alone = sim_fixed(&world, (double[YK_MAX_MEMBERS]){1}) * (1 + world.noise / 2);
        sim_rounds(&world, 50);
        double ratio = sim_rounds(&world, 250) / alone;
        mean += ratio / LOOPS;
        worst = fmax(worst, ratio);
    }
    print_message("over the lead alone: %.3f on average, %.3f at worst\n", mean, worst);
    assert_true(mean < 0.77 && worst < 1.06);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_recovers_from_a_bad_start),
        cmocka_unit_test(slow_spells_do_not_leave_even_work_in_a_bad_cut),
        cmocka_unit_test(one_stall_does_not_end_a_split),
        cmocka_unit_test(a_loop_with_an_awkward_kernel_is_no_slower_than_the_lead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
