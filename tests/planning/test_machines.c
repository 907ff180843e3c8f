/* Simulated machines: the scheduler against the best fixed cuts that a search finds. */
#include "base/array.h"
#include "tests/planning/model.h"
#include "tests/planning/simulator.h"

#include <stdio.h>

#define MIB (UINT64_C(1) << 20)
#define CPU .speed = 1, .latency = 10e-6, .fill = 16
#define GPU .speed = 20, .bytes_per_second = 16e9, .latency = 10e-6, .fill = 256

static const struct machine {
    const char *name;
    size_t count;
    struct sim_member members[8];
} machines[] = {
    {"a GPU 20 times its CPU", 2, {{GPU}, {CPU}}},
    {"a GPU and a weak integrated one",
     2,
     {{GPU}, {.speed = 2.5, .bytes_per_second = 10e9, .latency = 30e-6, .fill = 64}}},
    {"eight GPUs", 8, {{GPU}, {GPU}, {GPU}, {GPU}, {GPU}, {GPU}, {GPU}, {GPU}}},
    {"a CPU and its like behind 1 Gbit/s",
     2,
     {{CPU}, {.speed = 1, .bytes_per_second = 125e6, .latency = 200e-6, .fill = 16}}},
};

static double dense_in_the_middle(double position)
{
    double rising = position < 0.3 ? 0 : position > 0.6 ? 1 : (position - 0.3) / 0.3;
    return 0.2 * position + 0.8 * rising;
}

static const struct workload {
    const char *name;
    struct sim_program program;
} workloads[] = {
    {"compute-bound loop",
     {.buffer_bytes = {64 * MIB, 64 * MIB, 64 * MIB},
      .kernels = {{.seconds = 2, .reach = {SIM_OWN, SIM_ALL, SIM_UPDATED}}}}},
    {"stencil",
     {.buffer_bytes = {256 * MIB, 256 * MIB},
      .kernels = {{.seconds = 0.1, .reach = {SIM_HALO, SIM_WRITTEN}},
                  {.seconds = 0.1, .reach = {SIM_WRITTEN, SIM_HALO}}}}},
    {"all-to-all",
     {.buffer_bytes = {4 * MIB, 4 * MIB},
      .kernels = {{.seconds = 0.2, .reach = {SIM_ALL, SIM_WRITTEN}},
                  {.seconds = 0.002, .reach = {SIM_UPDATED, SIM_OWN}}}}},
    {"write, launch, read",
     {.buffer_bytes = {64 * MIB, 64 * MIB},
      .kernels = {{.seconds = 0.1, .reach = {SIM_OWN, SIM_WRITTEN}}},
      .written = 1,
      .read = 2}},
    {"uneven work, read back",
     {.buffer_bytes = {16 * MIB},
      .kernels = {{.seconds = 0.5, .reach = {SIM_WRITTEN}, .work_before = dense_in_the_middle}},
      .read = 1}},
    {"a kernel that feeds a whole one",
     {.buffer_bytes = {256 * MIB},
      .kernels = {{.seconds = 0.04, .reach = {SIM_WRITTEN}},
                  {.seconds = 0.04, .reach = {SIM_OWN}, .unsafe = "they collide"}}}},
    {"short launches",
     {.buffer_bytes = {MIB}, .kernels = {{.seconds = 100e-6, .reach = {SIM_UPDATED}}}}},
};

static struct sim_world *world_of(const struct machine *machine, const struct workload *workload)
{
    static struct sim_world world;
    sim_reset(&world, true);
    world = (struct sim_world){.count = machine->count, .program = workload->program};
    memcpy(world.members, machine->members, sizeof machine->members);
    return &world;
}

static void every_machine_is_within_five_per_cent_of_its_best_fixed_cuts(void **state)
{
    (void)state;
    int missed = 0;
    for (size_t m = 0; m < YK_COUNT(machines); m++) {
        for (size_t w = 0; w < YK_COUNT(workloads); w++) {
            struct sim_world *world = world_of(&machines[m], &workloads[w]);
            double best = sim_best_fixed(world);
            double lead = sim_fixed(world, (double[YK_MAX_MEMBERS]){1});
            sim_rounds(world, 1000);
            double own = sim_rounds(world, 500);
            printf(
                "# simulated: %s, %s: %.3f of the best fixed time, %.2f times the lead's speed\n",
                machines[m].name, workloads[w].name, own / best, lead / own);
            missed += own > 1.05 * best;
        }
    }
    assert_int_equal(missed, 0);
}

static void eight_gpus_are_seven_and_a_half_times_one(void **state)
{
    (void)state;
    struct sim_world *world = world_of(&machines[2], &workloads[0]);
    double one = sim_fixed(world, (double[YK_MAX_MEMBERS]){1});
    assert_true(sim_rounds(world, 100) < one / 7.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_machine_is_within_five_per_cent_of_its_best_fixed_cuts),
        cmocka_unit_test(eight_gpus_are_seven_and_a_half_times_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
