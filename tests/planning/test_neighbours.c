/* Kernels that pass data to each other, on simulated members: whose cut each takes. */
#include "base/array.h"
#include "tests/planning/world.h"

#include <math.h>

static void kernels_that_share_data_agree_on_a_cut(void **state)
{
    WORLD(0.01, 0.01);
    make_private(2e9);
    world.program.kernels[1] =
        (struct sim_kernel){.seconds = 0.01, .reach = {SIM_UPDATED}, .handicap = {0, 0.1}};
    world.program.kernels[2] = (struct sim_kernel){.seconds = 100e-6, .reach = {SIM_UPDATED}};
    sim_rounds(&world, 500);
    assert_true(sim_rounds(&world, 500) < 0.0104 * 1.03);
    assert_true(world.bytes_moved < 500 * MIB / 16);
}

static void kernels_whose_groups_differ_cut_where_the_data_lies(void **state)
{
    for (size_t count = 2; count <= 4; count++) {
        for (int tenths = 1; tenths <= 7; tenths += 3) {
            make_world(count, (double[]){0.02, 0.02, 0.03, 0.04});
            make_private(8e9);
            world.noise = 0.05;
            world.program.kernels[0] =
                (struct sim_kernel){.seconds = 0.02, .reach = {SIM_UPDATED, SIM_OWN}};
            world.program.kernels[1] = (struct sim_kernel){
                .seconds = 0.02, .reach = {SIM_OWN, SIM_WRITTEN}, .idle = 0.1 * tenths};
            double speed = 0;
            for (size_t m = 0; m < count; m++)
                speed += world.members[m].speed;
            sim_rounds(&world, 30);
            assert_true(sim_rounds(&world, 20) < 1.06 * 0.04 / speed);
            assert_true(world.bytes_moved < 20 * 64 * MIB / 1000);
        }
    }
}

static void ratios_share_the_work_when_the_last_groups_are_idle(void **state)
{
    static const double ratios[][YK_MAX_MEMBERS] = {{50, 50}, {70, 30}, {20, 80}};
    for (size_t i = 0; i < YK_COUNT(ratios); i++) {
        for (int tenths = 0; tenths <= 6; tenths += 2) {
            WORLD(2 / ratios[i][0], 2 / ratios[i][1]);
            make_private(8e9);
            world.ratios = ratios[i];
            struct sim_kernel *kernels = world.program.kernels;
            kernels[0] = (struct sim_kernel){.seconds = 0.02, .reach = {SIM_UPDATED, SIM_OWN}};
            kernels[1] = (struct sim_kernel){
                .seconds = 0.02, .reach = {SIM_OWN, SIM_WRITTEN}, .idle = 0.1 * tenths};
            sim_rounds(&world, 30);
            double speed = world.members[0].speed + world.members[1].speed;
            assert_true(sim_rounds(&world, 20) < 1.03 * 0.04 / speed);
            assert_true(world.bytes_moved < 20 * 64 * MIB / 1000);
            assert_true(fabs(world.profiles[1].shares[0] - ratios[i][0] / 100) < 0.01);
            assert_int_equal(world.profiles[0].first_row, 0);
        }
    }
}

static void a_loop_keeps_its_cut_when_a_rare_kernel_precedes_it(void **state)
{
    WORLD(0.02, 0.02);
    make_private(1e9);
    struct sim_kernel *kernels = world.program.kernels;
    kernels[0] = (struct sim_kernel){.seconds = 0.02, .reach = {SIM_OWN, SIM_WRITTEN}};
    kernels[1] = (struct sim_kernel){.seconds = 0.02, .reach = {SIM_WRITTEN, SIM_OWN}};
    sim_rounds(&world, 30);
    unsigned generation = world.profiles[0].generation;
    for (int solve = 0; solve < 10; solve++) {
        kernels[2] =
            (struct sim_kernel){.seconds = 0.02, .reach = {SIM_WRITTEN}, .handicap = {0.3}};
        sim_rounds(&world, 1);
        kernels[2] = (struct sim_kernel){0};
        sim_rounds(&world, 10);
    }
    assert_true(world.profiles[2].shares[0] < 0.46 && world.profiles[2].shares[0] > 0.4);
    assert_int_equal(world.profiles[0].generation, generation);
}

static void a_long_kernel_does_not_take_a_short_ones_cut_for_noise(void **state)
{
    double shorter = 0, longer = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        WORLD(0.04, 0.04);
        make_private(100e9);
        world.seed = seed;
        world.noise = 0.4;
        struct sim_kernel *kernels = world.program.kernels;
        kernels[0] = (struct sim_kernel){.seconds = 0.004, .reach = {SIM_WRITTEN}};
        kernels[1] = (struct sim_kernel){.seconds = 0.04, .reach = {SIM_OWN, SIM_WRITTEN}};
        sim_rounds(&world, 100);
        kernels[0].handicap[1] = 0.2;
        sim_rounds(&world, 100);
        for (int round = 0; round < 200; round++) {
            sim_rounds(&world, 1);
            shorter += world.profiles[0].shares[0] / 4000;
            longer += world.profiles[1].shares[0] / 4000;
        }
    }
    assert_true(shorter > 0.535 && longer < 0.525);
}

static void a_kernel_that_follows_an_unsplittable_one_still_tries_a_split(void **state)
{
    WORLD(0.005, 0.005);
    make_private(10e9);
    world.program.buffer_bytes[0] = MIB;
    world.program.kernels[0] = (struct sim_kernel){1e-4, {SIM_WRITTEN}, .unsafe = "it is tiny"};
    world.program.kernels[1] = (struct sim_kernel){.seconds = 0.005, .reach = {SIM_OWN}};
    world.crowding = 2;
    sim_rounds(&world, 30);
    assert_int_equal(world.profiles[1].behind, 1);
    world.crowding = 0;
    sim_rounds(&world, 500);
    assert_true(sim_rounds(&world, 20) < 0.0035);
}

static void a_cut_whose_data_comes_anew_follows_slow_spells(void **state)
{
    WORLD(0.014, 0.014);
    make_private(10e9);
    world.program.buffer_bytes[0] = MIB / 16;
    world.program.kernels[0] = (struct sim_kernel){1e-4, {SIM_WRITTEN}, .unsafe = "it is tiny"};
    world.program.kernels[1] = (struct sim_kernel){.seconds = 0.014, .reach = {SIM_OWN}};
    world.spells = 0.5;
    sim_rounds(&world, 100);
    assert_true(sim_rounds(&world, 5000) < 0.0096);
}

/* Only the second member's slice needs what the boundary's kernel writes on the first. */
static void a_slice_does_not_overtake_the_launch_that_another_waits_for(void **state)
{
    WORLD(0.02, 0.02);
    make_private(10e9);
    world.ratios = (double[YK_MAX_MEMBERS]){50, 50};
    world.program.kernels[1] = (struct sim_kernel){30e-6, {SIM_EDGE}, .groups = 1};
    world.program.kernels[2] = world.program.kernels[0];
    sim_rounds(&world, 10);
    assert_true(sim_rounds(&world, 20) < 1.03 * 0.02);
    assert_both_worked();
}

static void a_split_pays_for_gathering_though_a_small_kernel_has_written_since(void **state)
{
    for (int gigabytes = 2; gigabytes <= 16; gigabytes += 2) {
        WORLD(0.014, 0.014);
        make_private(1e9 * gigabytes);
        struct sim_kernel *kernels = world.program.kernels;
        kernels[1] = (struct sim_kernel){30e-6, {SIM_EDGE}, .groups = 1};
        kernels[2] = (struct sim_kernel){0.003, {SIM_UPDATED}, .unsafe = "its groups talk"};
        sim_rounds(&world, 30);
        assert_true(sim_rounds(&world, 1000) < 1.02 * 0.017);
    }
}

/* The second kernel needs nothing of the first, so it could run beside it; but the first needs its
 * results in the next round. */
static void make_loop_with_a_side_kernel(double first, double second)
{
    WORLD(first, 2.5 * first);
    make_private(2e9);
    world.program.buffer_bytes[0] = 8 * MIB;
    struct sim_kernel *kernels = world.program.kernels;
    kernels[0] = (struct sim_kernel){first, {SIM_OWN}, .unsafe = "its groups talk"};
    kernels[1] = (struct sim_kernel){second, {SIM_WRITTEN}, .unsafe = "its groups talk"};
}

static void a_kernel_that_evades_a_queue_does_not_drag_another_to_a_slow_member(void **state)
{
    make_loop_with_a_side_kernel(0.002, 0.001);
    sim_rounds(&world, 100);
    assert_true(sim_rounds(&world, 1000) < 1.04 * 0.003);
}

static void evading_a_queue_gains_no_more_than_the_launch_takes(void **state)
{
    make_loop_with_a_side_kernel(0.01, 0.0005);
    sim_rounds(&world, 100);
    assert_true(sim_rounds(&world, 1000) < 1.04 * 0.0105);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_that_share_data_agree_on_a_cut),
        cmocka_unit_test(kernels_whose_groups_differ_cut_where_the_data_lies),
        cmocka_unit_test(ratios_share_the_work_when_the_last_groups_are_idle),
        cmocka_unit_test(a_loop_keeps_its_cut_when_a_rare_kernel_precedes_it),
        cmocka_unit_test(a_long_kernel_does_not_take_a_short_ones_cut_for_noise),
        cmocka_unit_test(a_kernel_that_follows_an_unsplittable_one_still_tries_a_split),
        cmocka_unit_test(a_cut_whose_data_comes_anew_follows_slow_spells),
        cmocka_unit_test(a_slice_does_not_overtake_the_launch_that_another_waits_for),
        cmocka_unit_test(a_split_pays_for_gathering_though_a_small_kernel_has_written_since),
        cmocka_unit_test(a_kernel_that_evades_a_queue_does_not_drag_another_to_a_slow_member),
        cmocka_unit_test(evading_a_queue_gains_no_more_than_the_launch_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
