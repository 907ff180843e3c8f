/* How the scheduler shares out one kernel, a case at a time, on simulated members. */
#include "tests/planning/world.h"

#include <math.h>
#include <stdlib.h>

static void shares_follow_measured_speed(void **state)
{
    WORLD(0.010, 0.020, 0.060);
    sim_rounds(&world, 10);
    assert_true(sim_rounds(&world, 10) < 0.006 * 1.02);
}

static void a_long_first_launch_is_balanced(void **state)
{
    WORLD(1, 3);
    assert_true(sim_rounds(&world, 1) < 0.75 / 0.97);
    WORLD(1, 1);
    world.program.kernels[0].work_before = peaked;
    assert_true(sim_rounds(&world, 1) < 0.5 / 0.9);
    WORLD(1, 100);
    assert_true(sim_rounds(&world, 1) < 1.02);
}

static void a_member_builds_only_once_that_pays(void **state)
{
    WORLD(1, 1);
    world.members[1].build_seconds = 3;
    assert_true(sim_rounds(&world, 1) < 1.01);
    assert_int_equal(world.groups_run[1], 0);
    sim_rounds(&world, 20);
    assert_true(sim_rounds(&world, 1) < 0.55);
    WORLD(1, 1);
    world.members[1].build_seconds = 0.1;
    assert_true(sim_rounds(&world, 1) < 0.6);
    /* However slow the first launch was, which the lead had to itself. */
    WORLD(0.1, 0.1);
    world.members[1].build_seconds = 1;
    world.program.kernels[0].handicap[0] = 4;
    sim_rounds(&world, 1);
    world.program.kernels[0].handicap[0] = 0;
    sim_rounds(&world, 40);
    assert_true(sim_rounds(&world, 1) < 0.055);
}

static void no_launch_waits_for_a_build_that_outlasts_its_gain(void **state)
{
    WORLD(0.005, 0.005);
    world.members[1].build_seconds = 1;
    int whole = 0;
    for (; whole < 1000 && !world.groups_run[1]; whole++)
        assert_true(sim_rounds(&world, 1) < 0.006);
    assert_in_range(whole, 500, 700);
    assert_true(sim_rounds(&world, 20) < 0.003);
}

static void guessed_work_pays_for_no_build(void **state)
{
    WORLD(0.01, 0.01);
    /* Its slices are not independent, so it cannot be dealt. */
    world.program.kernels[0] = (struct sim_kernel){0.01, {SIM_SUMMED}, .guessed = 0.999};
    world.program.buffer_bytes[0] = 4096;
    make_private(10e9);
    world.members[1].build_seconds = 0.2;
    assert_true(sim_rounds(&world, 10) < 0.011);
    assert_true(world.members[1].built_at == 0);
    /* Nor does the guess linger in the price. */
    sim_rounds(&world, 80);
    assert_true(sim_rounds(&world, 10) < 0.006);
}

static void a_cut_shifts_only_for_more_than_its_footprints_cost(void **state)
{
    WORLD(0.005, 0.005);
    world.program.kernels[0].footprint_seconds = 0.01;
    world.spells = 0.5;
    sim_rounds(&world, 20);
    assert_true(sim_rounds(&world, 1000) < 0.0038);
}

static void eight_members_share_a_launch(void **state)
{
    WORLD(1, 1, 1, 1, 1, 1, 1, 1);
    assert_true(sim_rounds(&world, 3) < 1 / 7.9);
}

static void a_tiny_launch_stays_whole(void **state)
{
    WORLD(50e-6, 50e-6);
    sim_rounds(&world, 1000);
    assert_int_equal(world.groups_run[1], 0);
    assert_string_equal(world.whole_because, "too small to gain");
}

static void an_unsafe_launch_stays_whole_and_says_why(void **state)
{
    WORLD(1, 1);
    world.program.kernels[0].unsafe = "they collide";
    sim_rounds(&world, 10);
    assert_int_equal(world.groups_run[1], 0);
    assert_string_equal(world.whole_because, "they collide");
}

static void an_unsafe_launch_finds_the_quicker_member(void **state)
{
    WORLD(0.1, 0.02);
    world.program.kernels[0].unsafe = "they collide";
    sim_rounds(&world, 100);
    assert_true(sim_rounds(&world, 10) < 0.02 * 1.01);
    WORLD(0.1, 0.3);
    world.program.kernels[0].unsafe = "they collide";
    assert_true(sim_rounds(&world, 200) < 0.1 * 1.03);
}

static void the_cut_follows_uneven_work(void **state)
{
    double (*const shapes[])(double) = {growing, peaked};
    for (size_t i = 0; i < 2; i++) {
        WORLD(0.008, 0.008);
        world.program.kernels[0].work_before = shapes[i];
        sim_rounds(&world, 40);
        assert_true(sim_rounds(&world, 100) < 0.004 * 1.03);
    }
}

static void the_cut_follows_a_member_that_slows_down(void **state)
{
    WORLD(0.1, 0.1);
    sim_rounds(&world, 20);
    world.members[1].speed /= 3;
    sim_rounds(&world, 12);
    assert_true(sim_rounds(&world, 10) < 0.075 * 1.03);
}

static void noise_alone_hardly_moves_data(void **state)
{
    WORLD(0.01, 0.01);
    make_private(10e9);
    world.noise = 0.3;
    sim_rounds(&world, 30);
    sim_rounds(&world, 300);
    assert_true(world.bytes_moved < 16 * MIB);
}

/* Two private members take turns at two grids. Returns the least bytes that a round moves. */
static uint64_t make_stencil(void)
{
    WORLD(0.005, 0.005);
    make_private(10e9);
    world.program =
        (struct sim_program){.buffer_bytes = {16 * MIB, 16 * MIB},
                             .kernels = {{.seconds = 0.005, .reach = {SIM_HALO, SIM_WRITTEN}},
                                         {.seconds = 0.005, .reach = {SIM_WRITTEN, SIM_HALO}}}};
    return 16 * MIB / SIM_GROUPS * 8;
}

static void a_steady_loop_moves_the_least_through_slow_spells(void **state)
{
    for (uint64_t seed = 0; seed < 5; seed++) {
        uint64_t least = make_stencil();
        world.seed = seed;
        world.spells = 0.8;
        world.noise = 0.1;
        sim_rounds(&world, 200);
        double seconds = sim_rounds(&world, 10000);
        assert_in_range(world.bytes_moved, 10000 * least, 10500 * least);
        /* Halves take 1.85 times their usual time, unless neither member is in a spell. */
        assert_true(seconds < 1.03 * 0.005 * (1.07 + 3 * 1.855) / 4);
    }
}

static void a_settled_cut_follows_a_lasting_change(void **state)
{
    make_stencil();
    sim_rounds(&world, 1000);
    world.members[1].speed /= 1.5;
    sim_rounds(&world, 2000);
    assert_true(sim_rounds(&world, 10) < 0.006 * 1.06);
}

static void a_settled_cut_that_loses_to_one_member_changes_at_once(void **state)
{
    make_stencil();
    sim_rounds(&world, 1000);
    world.members[1].speed /= 4;
    sim_rounds(&world, 15);
    assert_true(sim_rounds(&world, 5) < 0.01 * 1.05);
    sim_rounds(&world, 200);
    assert_true(sim_rounds(&world, 10) < 0.008 * 1.06);
}

static void a_split_that_has_gained_outlasts_a_bad_moment(void **state)
{
    uint64_t least = make_stencil();
    sim_rounds(&world, 200);
    world.crowding = 1.4;
    sim_rounds(&world, 30);
    assert_int_equal(world.bytes_moved, 30 * least);
    sim_rounds(&world, 200);
    assert_true(sim_rounds(&world, 100) < 0.01 * 1.03);
}

static void a_split_that_once_gained_is_soon_tried_again(void **state)
{
    WORLD(0.005, 0.005);
    sim_rounds(&world, 3000);
    world.crowding = 1.6;
    sim_rounds(&world, 20);
    assert_true(sim_rounds(&world, 1) < 0.005 * 1.01);
    world.crowding = 0;
    sim_rounds(&world, 30);
    assert_true(sim_rounds(&world, 5) < 0.0025 * 1.03);
}

static void members_that_slow_each_other_are_found_out(void **state)
{
    WORLD(0.1, 0.1);
    world.crowding = 1.6;
    sim_rounds(&world, 60);
    assert_true(sim_rounds(&world, 500) < 0.1 * 1.01);
}

static void a_member_that_was_timed_at_a_bad_moment_is_timed_again(void **state)
{
    WORLD(0.005, 0.005);
    world.members[0].speed = 0.55;
    sim_rounds(&world, 1);
    world.members[0].speed = 1;
    world.crowding = 1.5;
    sim_rounds(&world, 60);
    assert_true(sim_rounds(&world, 200) < 0.005 * 1.02);
}

static void a_cut_finds_dense_work_between_unequal_members(void **state)
{
    WORLD(0.04, 0.01);
    world.program.kernels[0].work_before = peaked;
    sim_rounds(&world, 30);
    assert_true(sim_rounds(&world, 300) < 0.008 * 1.04);
}

static void data_moves_only_once_a_loop_repays_it(void **state)
{
    WORLD(0.1, 0.1);
    world.members[1].bytes_per_second = 32 * MIB;
    yk_link_record(&world.dispatcher.machine.members[1].link, &(struct yk_load){.bytes = 32 * MIB},
                   1);
    assert_true(sim_rounds(&world, 5) < 0.1 * 1.01);
    sim_rounds(&world, 40);
    assert_true(sim_rounds(&world, 5) < 0.05 * 1.02);
}

static void a_member_that_only_hurts_is_left_out(void **state)
{
    WORLD(0.002, 0.003);
    world.members[0].fill = world.members[1].fill = SIM_GROUPS;
    sim_rounds(&world, 30);
    assert_true(sim_rounds(&world, 1000) < 0.002 * 1.02);
}

static void make_gpu_and_cpu(void)
{
    world.members[1].stated_speed = 0.04;
    world.members[0].fill = 132;
    world.members[1].fill = 16;
}

static void a_far_weaker_member_costs_a_gpu_next_to_nothing(void **state)
{
    WORLD(0.005, 5);
    make_gpu_and_cpu();
    assert_true(sim_rounds(&world, 2000) < 0.005 * 1.03);
    assert_true(sim_rounds(&world, 2000) < 0.005 * 1.01);
}

static void a_member_that_priors_underrate_is_found_out(void **state)
{
    WORLD(0.5, 0.25);
    make_gpu_and_cpu();
    sim_rounds(&world, 15);
    assert_true(sim_rounds(&world, 5) < 1.03 / 6);
}

static void profiling_times_members_that_seem_far_too_weak(void **state)
{
    for (size_t count = 2; count <= 3; count++) {
        make_world(count, (double[]){0.05, count == 2 ? 10 : 0.05, 10});
        world.members[count - 1].stated_speed = 0.005;
        world.curious = true;
        assert_true(sim_rounds(&world, 16) < 0.05 * 1.5);
        assert_int_equal(world.profiles[0].timed, (1U << count) - 1);
        assert_true(world.profiles[0].shares[count - 1] < 0.01);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_follow_measured_speed),
        cmocka_unit_test(a_long_first_launch_is_balanced),
        cmocka_unit_test(a_member_builds_only_once_that_pays),
        cmocka_unit_test(no_launch_waits_for_a_build_that_outlasts_its_gain),
        cmocka_unit_test(guessed_work_pays_for_no_build),
        cmocka_unit_test(a_cut_shifts_only_for_more_than_its_footprints_cost),
        cmocka_unit_test(eight_members_share_a_launch),
        cmocka_unit_test(a_tiny_launch_stays_whole),
        cmocka_unit_test(an_unsafe_launch_stays_whole_and_says_why),
        cmocka_unit_test(an_unsafe_launch_finds_the_quicker_member),
        cmocka_unit_test(the_cut_follows_uneven_work),
        cmocka_unit_test(the_cut_follows_a_member_that_slows_down),
        cmocka_unit_test(noise_alone_hardly_moves_data),
        cmocka_unit_test(a_steady_loop_moves_the_least_through_slow_spells),
        cmocka_unit_test(a_settled_cut_follows_a_lasting_change),
        cmocka_unit_test(a_settled_cut_that_loses_to_one_member_changes_at_once),
        cmocka_unit_test(a_split_that_has_gained_outlasts_a_bad_moment),
        cmocka_unit_test(a_split_that_once_gained_is_soon_tried_again),
        cmocka_unit_test(members_that_slow_each_other_are_found_out),
        cmocka_unit_test(a_member_that_was_timed_at_a_bad_moment_is_timed_again),
        cmocka_unit_test(a_cut_finds_dense_work_between_unequal_members),
        cmocka_unit_test(data_moves_only_once_a_loop_repays_it),
        cmocka_unit_test(a_member_that_only_hurts_is_left_out),
        cmocka_unit_test(a_far_weaker_member_costs_a_gpu_next_to_nothing),
        cmocka_unit_test(a_member_that_priors_underrate_is_found_out),
        cmocka_unit_test(profiling_times_members_that_seem_far_too_weak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
