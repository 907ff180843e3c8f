/* Simulated machines: the scheduler against the best fixed cuts that a search finds. */
#include "base/array.h"
#include "tests/planning/model.h"
#include "tests/planning/simulator.h"

#include <stdio.h>

#define MIB (UINT64_C(1) << 20)
#define GPU_MEMORY (4096 * MIB)
#define CPU .speed = 1, .latency = 10e-6, .fill = 16
#define GPU .speed = 20, .bytes_per_second = 16e9, .latency = 10e-6, .fill = 256, .stages = true
#define FAST_GPU .speed = 1, .bytes_per_second = 25e9, .latency = 5e-6, .fill = 64, .stages = true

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
    memset(&world, 0, sizeof world);
    world.count = machine->count;
    world.program = workload->program;
    memcpy(world.members, machine->members, sizeof machine->members);
    return &world;
}

static void every_machine_is_near_its_best_fixed_cuts(void **state)
{
    (void)state;
    int missed = 0;
    for (size_t m = 0; m < YK_COUNT(machines); m++) {
#ifdef __SANITIZE_ADDRESS__
        if (machines[m].count > 2)
            continue; /* the search would take minutes */
#endif
        for (size_t w = 0; w < YK_COUNT(workloads); w++) {
            struct sim_world *world = world_of(&machines[m], &workloads[w]);
            double best = sim_best_fixed(world);
            double lead = sim_lead_alone(world);
            sim_rounds(world, 500);
            double own = sim_rounds(world, 300);
            printf(
                "# simulated: %s, %s: %.3f of the best fixed time, %.2f times the lead's speed\n",
                machines[m].name, workloads[w].name, own / best, lead / own);
            /* Where the host's copies bound it, a few members fewer than all can be best. The
             * scheduler weighs only all of them against one. */
            missed += own > (world->count > 2 ? 1.1 : 1.05) * best;
        }
    }
    assert_int_equal(missed, 0);
}

static void eight_gpus_are_seven_and_a_half_times_one(void **state)
{
    (void)state;
    struct sim_world *world = world_of(&machines[2], &workloads[0]);
    double one = sim_lead_alone(world);
    assert_true(sim_rounds(world, 100) < one / 7.5);
}

static const struct machine real_gpus = {
    "GPUs behind 25 GB/s", 4, {{FAST_GPU}, {FAST_GPU}, {FAST_GPU}, {FAST_GPU}}};

/* The speed over the first one's on its own driver, on so many of those. */
static double gain_of(size_t count, const char *name, struct sim_program program)
{
    struct sim_world *world = world_of(&real_gpus, &(struct workload){name, program});
    world->count = count;
    sim_rounds(world, 20);
    double gain = sim_lead_alone(world) / sim_rounds(world, 20);
    printf("# simulated: %zu of %s, %s: %.2f times the lead's speed\n", count, real_gpus.name, name,
           gain);
    return gain;
}

/* A pinned copy takes as long as the kernel. */
static struct sim_program trip_of(uint64_t bytes)
{
    return (struct sim_program){
        .buffer_bytes = {bytes, bytes},
        .kernels = {{.seconds = (double)bytes / 25e9, .reach = {SIM_OWN, SIM_WRITTEN}}},
        .written = 1,
        .read = 2};
}

static void one_gpu_hides_its_copies_at_real_rates(void **state)
{
    assert_true(gain_of(1, "write, launch, read of 64 MiB", trip_of(64 * MIB)) >= 1.8);
    assert_true(gain_of(1, "write, launch, read of 1 GiB", trip_of(1024 * MIB)) >= 1.8);
    struct sim_program waiting = trip_of(64 * MIB);
    waiting.waits_before_reading = true;
    assert_true(gain_of(1, "write, launch, wait, read of 64 MiB", waiting) >= 1.5);
}

static void a_trip_of_any_size_is_no_slower_than_on_the_driver(void **state)
{
    for (uint64_t bytes = 4 * MIB; bytes < 64 * MIB; bytes *= 4) {
        char name[64];
        snprintf(name, sizeof name, "write, launch, read of %d MiB", (int)(bytes / MIB));
        assert_true(gain_of(1, name, trip_of(bytes)) >= 0.97);
    }
}

static void halos_travel_behind_the_interior(void **state)
{
    /* Two halos out and two in take a quarter of a slice's time. */
    const double seconds = 4 * 4 * 4 * (double)MIB / 25e9;
    const struct sim_program stencil = {
        .buffer_bytes = {SIM_GROUPS * MIB, SIM_GROUPS * MIB},
        .kernels = {{.seconds = seconds, .reach = {SIM_HALO, SIM_WRITTEN}},
                    {.seconds = seconds, .reach = {SIM_WRITTEN, SIM_HALO}}}};
    struct sim_world *world = world_of(&real_gpus, &(struct workload){"", stencil});
    for (size_t m = 0; m < world->count; m++)
        world->members[m].fill = 1;
    world->ratios = (double[YK_MAX_MEMBERS]){1, 1, 1, 1};
    sim_rounds(world, 10);
    double gain = sim_lead_alone(world) / sim_rounds(world, 20);
    printf("# simulated: 4 of %s, a stencil with costly halos: %.2f times the lead's speed\n",
           real_gpus.name, gain);
    assert_true(gain >= 3.5);
    assert_int_equal(world->bytes_moved, 20 * 2 * 12 * MIB);
}

static void independent_chains_run_on_different_members(void **state)
{
    struct sim_program chains = {.buffer_bytes = {MIB, MIB, MIB, MIB}};
    for (size_t k = 0; k < SIM_MOST; k++) {
        chains.kernels[k] =
            (struct sim_kernel){.seconds = 2e-3, .unsafe = "they collide", .repeats = 8};
        chains.kernels[k].reach[k] = SIM_UPDATED;
    }
    assert_true(gain_of(2, "four chains of unsplittable kernels", chains) >= 1.85);
}

/* Moving a chain costs more than any one launch gains by it. */
static void chains_that_take_turns_are_shared_out_evenly(void **state)
{
    for (uint64_t bytes = MIB; bytes <= 64 * MIB; bytes *= 4) {
        struct sim_program chains = {
            .buffer_bytes = {bytes, bytes, bytes, bytes}, .one_kernel = true, .turns = 4};
        for (size_t k = 0; k < SIM_MOST; k++) {
            chains.kernels[k] = (struct sim_kernel){.seconds = 2e-3, .unsafe = "they collide"};
            chains.kernels[k].reach[k] = SIM_UPDATED;
        }
        assert_true(gain_of(2, "four chains in turn", chains) >= 1.85);
    }
}

/* The first launch of a chain moves its data for the others too, which takes longer than it does.
 */
static void chains_of_one_kernel_in_a_row_soon_leave_the_member_that_holds_them(void **state)
{
    struct workload chains = {"", {.one_kernel = true}};
    for (size_t k = 0; k < SIM_MOST; k++) {
        chains.program.buffer_bytes[k] = 64 * MIB;
        chains.program.kernels[k] =
            (struct sim_kernel){.seconds = 2e-3, .unsafe = "they collide", .repeats = 4};
        chains.program.kernels[k].reach[k] = SIM_UPDATED;
    }
    struct sim_world *world = world_of(&real_gpus, &chains);
    world->count = 2;
    world->ratios = (double[YK_MAX_MEMBERS]){1};
    sim_rounds(world, 1);
    world->ratios = NULL;
    sim_rounds(world, 2);
    assert_true(sim_lead_alone(world) / sim_rounds(world, 2) >= 1.85);
    assert_true(world->groups_run[0] > 0 && world->groups_run[1] > 0);
}

static void no_piece_keeps_a_display_waiting_for_half_a_second(void **state)
{
    const struct workload slow = {
        "", {.buffer_bytes = {MIB}, .kernels = {{.seconds = 6, .reach = {SIM_UPDATED}}}}};
    struct sim_world *world = world_of(&real_gpus, &slow);
    world->count = 1;
    world->members[0].has_watchdog = true;
    world->members[0].fill = 16;
    world->members[0].stated_speed = 1e4;
    assert_true(sim_rounds(world, 3) < 6.01);
    assert_true(world->longest_piece < 0.5);
}

static void assert_steady_steps(const struct workload *workload, uint64_t runs, uint64_t downloads,
                                uint64_t uploads)
{
    struct sim_world *world = world_of(&real_gpus, workload);
    for (size_t m = 0; m < world->count; m++)
        world->members[m].stages = false;
    world->ratios = (double[YK_MAX_MEMBERS]){1, 1, 1, 1};
    sim_rounds(world, 5);
    sim_rounds(world, 1);
    const uint64_t expected[YK_COUNT(world->steps)] = {
        [YK_STEP_RUN] = runs, [YK_STEP_UPLOAD] = uploads, [YK_STEP_DOWNLOAD] = downloads};
    assert_memory_equal(world->steps, expected, sizeof expected);
}

static void a_steady_plan_has_no_step_too_many(void **state)
{
    assert_steady_steps(&workloads[0], 4, 0, 0);
    /* Each of two kernels has six halos, and a member's two go up in one step. */
    assert_steady_steps(&workloads[1], 8, 12, 8);
    assert_steady_steps(&workloads[3], 4, 4, 4);
}

/* The steady seconds of a round on so many GPUs, with that much memory each unless it is 0. */
static double seconds_within(uint64_t memory, size_t count, size_t host_threads,
                             const struct workload *workload, uint64_t *bytes_moved)
{
    struct sim_world *world = world_of(&real_gpus, workload);
    world->host_threads = host_threads;
    world->count = count;
    for (size_t m = 0; m < count; m++)
        world->members[m].memory = memory;
    sim_rounds(world, count > 1 ? 4 : 1);
    double seconds = sim_rounds(world, 1);
    *bytes_moved = world->bytes_moved;
    for (size_t m = 0; memory && m < count; m++)
        assert_in_range(world->dispatcher.planner.rooms[m].peak, memory / 2,
                        count > 1 ? memory * 8 / 10 * 115 / 100 : memory);
    return seconds;
}

static double speed_in_windows(size_t count, const struct workload *workload, uint64_t *bytes_moved)
{
    double unlimited = seconds_within(0, count, 4, workload, bytes_moved);
    double speed = unlimited / seconds_within(GPU_MEMORY, count, 4, workload, bytes_moved);
    printf("simulated, %s: %.2f of the unlimited speed\n", workload->name, speed);
    return speed;
}

static void four_gpus_hold_three_times_what_one_does(void **state)
{
    const uint64_t half = 6554 * MIB;
    const struct workload stencil = {
        "a stencil of 12.8 GiB",
        {.buffer_bytes = {half, half},
         .kernels = {{.seconds = 0.05, .reach = {SIM_HALO, SIM_WRITTEN}},
                     {.seconds = 0.05, .reach = {SIM_WRITTEN, SIM_HALO}}}}};
    const struct workload loop = {
        "a loop of 12.8 GiB",
        {.buffer_bytes = {2 * half}, .kernels = {{.seconds = 0.05, .reach = {SIM_UPDATED}}}}};
    uint64_t bytes;
    assert_true(speed_in_windows(4, &stencil, &bytes) >= 0.9);
    assert_in_range(bytes, 1, 24 * half / SIM_GROUPS);
    assert_true(speed_in_windows(4, &loop, &bytes) >= 0.9);
    assert_int_equal(bytes, 0);
}

/* What does not fit crosses the link both ways at once, and the host copies all that too. */
static void one_gpu_streams_ten_times_its_memory(void **state)
{
    const struct workload loop = {"",
                                  {.buffer_bytes = {10 * GPU_MEMORY},
                                   .kernels = {{.seconds = 0.15, .reach = {SIM_UPDATED}}}}};
    for (size_t threads = 4; threads <= 8; threads *= 2) {
        uint64_t bytes;
        double rate = 9.0 * GPU_MEMORY / seconds_within(GPU_MEMORY, 1, threads, &loop, &bytes);
        double link = real_gpus.members[0].bytes_per_second, host = (double)threads * 10e9 / 2;
        printf("simulated, a stream of 40 GiB, %zu threads: %.2f of the link's rate, %.2f of the "
               "host's\n",
               threads, rate / link, rate / host);
        assert_true(rate >= 0.85 * YK_MIN(link, host));
        assert_in_range(bytes, 18 * GPU_MEMORY, 19 * GPU_MEMORY);
    }
}

static void a_product_is_cut_in_two_dimensions(void **state)
{
    const uint64_t side = 36864, size = 4 * side * side;
    const struct workload product = {
        "a product of three times 5 GiB",
        {.buffer_bytes = {size, size, size},
         .kernels = {{.seconds = 10, .reach = {SIM_ROWS, SIM_COLUMNS, SIM_WRITTEN}}},
         .is_tiled = true}};
    uint64_t bytes;
    assert_true(speed_in_windows(1, &product, &bytes) >= 0.8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_machine_is_near_its_best_fixed_cuts),
        cmocka_unit_test(eight_gpus_are_seven_and_a_half_times_one),
        cmocka_unit_test(one_gpu_hides_its_copies_at_real_rates),
        cmocka_unit_test(a_trip_of_any_size_is_no_slower_than_on_the_driver),
        cmocka_unit_test(halos_travel_behind_the_interior),
        cmocka_unit_test(independent_chains_run_on_different_members),
        cmocka_unit_test(chains_that_take_turns_are_shared_out_evenly),
        cmocka_unit_test(chains_of_one_kernel_in_a_row_soon_leave_the_member_that_holds_them),
        cmocka_unit_test(no_piece_keeps_a_display_waiting_for_half_a_second),
        cmocka_unit_test(a_steady_plan_has_no_step_too_many),
        cmocka_unit_test(four_gpus_hold_three_times_what_one_does),
        cmocka_unit_test(one_gpu_streams_ten_times_its_memory),
        cmocka_unit_test(a_product_is_cut_in_two_dimensions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
