/* The scheduler's behaviour, one case at a time, on simulated members. */
#include "base/array.h"
#include "base/key.h"
#include "scheduler/store.h"
#include "tests/planning/model.h"
#include "tests/planning/simulator.h"

#include <math.h>
#include <stdlib.h>

#define MIB (UINT64_C(1) << 20)

static struct sim_world world;

/* Members that share memory, and take these times alone for one kernel that updates a buffer. */
static void make_world(size_t count, const double *seconds)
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

static void make_private(double bytes_per_second)
{
    for (size_t m = 0; m < world.count; m++)
        world.members[m].bytes_per_second = bytes_per_second;
}

static double growing(double position)
{
    return position * position;
}

static double peaked(double position)
{
    return 0.1 * position + 0.9 * fmin(fmax((position - 0.25) / 0.15, 0), 1);
}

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

static uint32_t builds_in_next_process(struct yk_outlook *outlook)
{
    char text[256] = YK_STORE_HEADING;
    FILE *stream = fmemopen(text, sizeof text, "a");
    yk_store_outlook(stream, outlook);
    fclose(stream);
    *outlook = (struct yk_outlook){0};
    yk_restore_outlook(text, outlook);
    return yk_outlook_renew(outlook);
}

static void a_build_begins_early_once_processes_have_missed_what_it_would_cost(void **state)
{
    const struct yk_decision whole = {.cut = {.count = 1}, .wanted = 2, .missed = 0.4};
    struct yk_outlook outlook = {.longest_build = 1};
    /* It would have been over before the launch. */
    yk_outlook_note(&outlook, &whole, 2);
    assert_int_equal(builds_in_next_process(&outlook), 3);
    /* It would keep the process from ending for a second. */
    for (int process = 1; process <= 3; process++) {
        yk_outlook_note(&outlook, &whole, 0);
        assert_int_equal(builds_in_next_process(&outlook), process < 3 ? 1 : 3);
    }
}

static void a_cut_shifts_only_for_more_than_its_footprints_cost(void **state)
{
    WORLD(0.005, 0.005);
    world.program.kernels[0].footprint_seconds = 0.01;
    world.spells = 0.5;
    sim_rounds(&world, 20);
    assert_true(sim_rounds(&world, 1000) < 0.0038);
}

static void a_link_learns_what_a_row_costs(void **state)
{
    struct yk_link link = {0};
    const struct yk_load rows = {.bytes = 20000, .copies = 1, .rows = 2000};
    yk_link_record(&link, &(struct yk_load){.bytes = 64 * MIB, .copies = 1}, 0.1);
    assert_true(yk_link_seconds(&link, &rows) > 1e-3);
    yk_link_record(&link, &rows, 1e-4);
    assert_float_equal(yk_link_seconds(&link, &rows), 1e-4, 1e-6);
    assert_float_equal(yk_link_per_byte(&link) * 64 * MIB, 0.1, 1e-3);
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
        assert_true(sim_rounds(&world, 20) < 0.004 * 1.04);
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
    WORLD(0.04, 0.04);
    make_private(100e9);
    world.noise = 0.4;
    struct sim_kernel *kernels = world.program.kernels;
    kernels[0] = (struct sim_kernel){.seconds = 0.004, .reach = {SIM_WRITTEN}};
    kernels[1] = (struct sim_kernel){.seconds = 0.04, .reach = {SIM_OWN, SIM_WRITTEN}};
    sim_rounds(&world, 100);
    kernels[0].handicap[1] = 0.2;
    sim_rounds(&world, 100);
    double shorter = 0, longer = 0;
    for (int round = 0; round < 200; round++) {
        sim_rounds(&world, 1);
        shorter += world.profiles[0].shares[0] / 200;
        longer += world.profiles[1].shares[0] / 200;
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
    assert_ptr_equal(world.profiles[1].leader, &world.profiles[0]);
    world.crowding = 0;
    sim_rounds(&world, 500);
    assert_true(sim_rounds(&world, 20) < 0.0035);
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

static struct yk_profile *first_profile(uint64_t key, void *context)
{
    return key == 77 ? &world.profiles[0] : NULL;
}

static void start_another_process(void)
{
    char text[1024] = YK_STORE_HEADING;
    FILE *stream = fmemopen(text, sizeof text, "a");
    yk_store_profile(stream, 77, &world.profiles[0]);
    fclose(stream);
    sim_reset(&world, true);
    yk_restore_profiles(text, first_profile, NULL);
}

static void a_stored_profile_splits_the_first_launch(void **state)
{
    WORLD(0.004, 0.012);
    sim_rounds(&world, 20);
    start_another_process();
    assert_true(sim_rounds(&world, 1) < 0.003 * 1.02);
}

static void a_stored_cut_is_the_usual_one(void **state)
{
    WORLD(0.005, 0.005);
    make_private(10e9);
    sim_rounds(&world, 500);
    world.members[1].speed /= 1.5;
    sim_rounds(&world, 12);
    world.members[1].speed *= 1.5;
    start_another_process();
    sim_rounds(&world, 1);
    assert_in_range(world.groups_run[1], 0.49 * SIM_GROUPS, 0.51 * SIM_GROUPS);
    sim_rounds(&world, 300);
    assert_int_equal(world.bytes_moved, 0);
}

static void a_copy_that_was_seen_once_is_not_stored(void **state)
{
    WORLD(0.005, 0.005);
    yk_estimate_add(&world.profiles[0].sliced[1].computing, 1e-9);
    yk_estimate_add(&world.profiles[0].sliced[1].fetching, 1e-9);
    start_another_process();
    assert_int_equal(world.profiles[0].sliced[1].fetching.count, 0);
    assert_int_not_equal(world.profiles[0].sliced[1].computing.count, 0);
}

/* Every later release must read this text. */
static void version_1_of_the_stored_text_is_read(void **state)
{
    static const char text[] = "yokecl-profile 1\n"
                               "size 77 20 8000 1 5000000\n"
                               "whole 0 1000000000 0 0\n"
                               "sliced 1 3000000000 250000000 500000000\n"
                               "sliced 16 1 1 1\nsliced 2 99999999999999999999 1 1\nsliced 3 5\n"
                               "speed 1 2500000000\n"
                               "link 1 125000000 20000000000000\n";
    WORLD(1, 1);
    yk_restore_profiles(text, first_profile, NULL);
    yk_restore_machine(text, &world.dispatcher.machine);
    const struct yk_profile *profile = &world.profiles[0];
    const struct yk_member_model *member = &world.dispatcher.machine.members[1];
    const struct yk_grid grid = {2, {0}, {32, 8, 1}, {100, 5, 1}};
    struct yk_key key = {0};
    yk_key_mix(&key, "kernel", 6);
    yk_key_mix(&key, "text", 4);
    assert_true(key.low == 0xD19C1140D68F8844 && key.high == 0x373D838F3A76780C);
    assert_int_equal(yk_profile_key(&grid, 20), 0x41460C2000);
    assert_int_equal(profile->launches_before, 20);
    assert_int_equal(profile->tries, 1);
    assert_float_equal(profile->seconds_since_try * 1e3, 8, 1e-4);
    assert_float_equal(profile->joining.mean * 1e12, 5, 1e-4);
    assert_float_equal(profile->whole[0].computing.median * 1e9, 1, 1e-4);
    assert_int_equal(profile->whole[0].fetching.count, 0);
    assert_float_equal(profile->sliced[1].computing.median * 1e9, 3, 1e-4);
    assert_float_equal(profile->sliced[1].fetching.mean * 1e9, 0.25, 1e-4);
    assert_float_equal(profile->sliced[1].delivering.mean * 1e9, 0.5, 1e-4);
    assert_int_equal(profile->sliced[2].computing.count + profile->sliced[3].computing.count, 0);
    assert_float_equal(member->operations_per_second / 1e8, 2.5, 1e-4);
    assert_float_equal(yk_link_per_byte(&member->link) * 8e9, 1, 1e-4);
    assert_float_equal(yk_link_latency(&member->link) * 1e6, 20, 1e-4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_follow_measured_speed),
        cmocka_unit_test(a_long_first_launch_is_balanced),
        cmocka_unit_test(a_member_builds_only_once_that_pays),
        cmocka_unit_test(no_launch_waits_for_a_build_that_outlasts_its_gain),
        cmocka_unit_test(guessed_work_pays_for_no_build),
        cmocka_unit_test(a_build_begins_early_once_processes_have_missed_what_it_would_cost),
        cmocka_unit_test(a_cut_shifts_only_for_more_than_its_footprints_cost),
        cmocka_unit_test(a_link_learns_what_a_row_costs),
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
        cmocka_unit_test(kernels_that_share_data_agree_on_a_cut),
        cmocka_unit_test(kernels_whose_groups_differ_cut_where_the_data_lies),
        cmocka_unit_test(ratios_share_the_work_when_the_last_groups_are_idle),
        cmocka_unit_test(a_loop_keeps_its_cut_when_a_rare_kernel_precedes_it),
        cmocka_unit_test(a_long_kernel_does_not_take_a_short_ones_cut_for_noise),
        cmocka_unit_test(a_kernel_that_follows_an_unsplittable_one_still_tries_a_split),
        cmocka_unit_test(a_member_that_only_hurts_is_left_out),
        cmocka_unit_test(a_far_weaker_member_costs_a_gpu_next_to_nothing),
        cmocka_unit_test(a_member_that_priors_underrate_is_found_out),
        cmocka_unit_test(profiling_times_members_that_seem_far_too_weak),
        cmocka_unit_test(a_stored_profile_splits_the_first_launch),
        cmocka_unit_test(a_stored_cut_is_the_usual_one),
        cmocka_unit_test(a_copy_that_was_seen_once_is_not_stored),
        cmocka_unit_test(version_1_of_the_stored_text_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
