/* Drives the real scheduler against simulated members, in virtual time. */
#include "model.h"
#include "scheduler/scheduler.h"

#include <math.h>

#define GROUPS 4096

struct world {
    size_t count;
    double alone[YK_MAX_MEMBERS]; /* seconds for the whole launch */
    double least[YK_MAX_MEMBERS]; /* seconds for any slice: a GPU that is not filled */
    double noise, move_seconds;   /* moving every group's data takes that long */
    bool uneven;                  /* work grows along the range */
    const char *unsafe;

    struct yk_prior priors[YK_MAX_MEMBERS];
    struct yk_profile profile;
    uint64_t seed, owner[GROUPS], groups_moved, groups_run[YK_MAX_MEMBERS];
    const char *whole_because;
};

static uint64_t groups_to_move(const struct world *world, const struct yk_cut *cut)
{
    uint64_t count = 0;
    for (size_t s = 0; s < cut->count; s++)
        for (uint64_t group = cut->slices[s].begin; group < cut->slices[s].end; group++)
            count += world->owner[group] != cut->slices[s].member;
    return count;
}

static double price(const struct yk_cut *cut, void *context)
{
    const struct world *world = context;
    return world->move_seconds * (double)groups_to_move(world, cut) / GROUPS;
}

static const char *why_unsafe(const struct yk_cut *cut, void *context)
{
    return cut->count > 1 ? ((const struct world *)context)->unsafe : NULL;
}

static double run_round(struct world *world, const struct yk_decision *decision)
{
    const struct yk_cut *cut = &decision->cut;
    struct yk_timings timings = {0};
    double busy[YK_MAX_MEMBERS] = {0}, longest = 0, moving = price(cut, world);
    world->groups_moved += groups_to_move(world, cut);
    for (size_t s = 0; s < cut->count; s++) {
        const struct yk_slice *slice = &cut->slices[s];
        double begin = (double)slice->begin / GROUPS, end = (double)slice->end / GROUPS;
        double part = world->uneven ? end * end - begin * begin : end - begin;
        double disturbed = 1 + world->noise * (double)below(&world->seed, 1000) / 1000;
        timings.slice_seconds[s] =
            fmax(part * world->alone[slice->member], world->least[slice->member]) * disturbed;
        longest = fmax(longest, busy[slice->member] += timings.slice_seconds[s]);
        world->groups_run[slice->member] += slice->end - slice->begin;
        for (uint64_t group = slice->begin; group < slice->end; group++)
            world->owner[group] = slice->member;
    }
    yk_profile_record(&world->profile, decision, &timings);
    world->whole_because = decision->whole_because;
    return moving + longest;
}

/* The mean time of `count` launches. */
static double launch(struct world *world, int count)
{
    static const struct yk_grid grid = {1, {0}, {64, 1, 1}, {GROUPS, 1, 1}};
    for (size_t m = 0; m < world->count; m++)
        if (world->priors[m].groups_at_once == 0)
            world->priors[m] = (struct yk_prior){1e10, 1};
    const struct yk_request request = {
        .grid = &grid,
        .work =
            fmax(world->alone[0] * world->priors[0].operations_per_second / 10 / GROUPS / 64, 1),
        .priors = world->priors,
        .able = (1U << world->count) - 1,
        .why_unsafe = why_unsafe,
        .price = price,
        .context = world,
    };
    double seconds = 0;
    memset(world->groups_run, 0, sizeof world->groups_run);
    for (int i = 0; i < count; i++) {
        struct yk_decision decision = yk_schedule(&world->profile, &request);
        seconds += run_round(world, &decision);
        if (decision.trial) {
            decision = yk_schedule_rest(&world->profile, &request, &decision.cut);
            seconds += run_round(world, &decision);
        }
    }
    uint64_t groups = 0;
    for (size_t m = 0; m < world->count; m++)
        groups += world->groups_run[m];
    assert_int_equal(groups, (uint64_t)count * GROUPS);
    return seconds / count;
}

static void shares_follow_measured_speed(void **state)
{
    (void)state;
    struct world world = {.count = 3, .alone = {0.010, 0.020, 0.060}};
    launch(&world, 5);
    assert_true(launch(&world, 10) < 0.006 * 1.02);
}

static void a_long_first_launch_is_balanced_by_a_trial(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {1, 3}};
    assert_true(launch(&world, 1) < 0.75 / 0.9);
}

static void eight_members_share_a_launch(void **state)
{
    (void)state;
    struct world world = {.count = 8, .alone = {1, 1, 1, 1, 1, 1, 1, 1}};
    assert_true(launch(&world, 3) < 1 / 7.9);
}

static void a_tiny_launch_stays_whole(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {50e-6, 50e-6}};
    launch(&world, 1000);
    assert_int_equal(world.groups_run[1], 0);
    assert_string_equal(world.whole_because, "too small to gain");
}

static void an_unsafe_launch_stays_whole_and_says_why(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {1, 1}, .unsafe = "they collide"};
    launch(&world, 10);
    assert_int_equal(world.groups_run[1], 0);
    assert_string_equal(world.whole_because, "they collide");
}

static void the_cut_follows_uneven_work(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {0.1, 0.1}, .uneven = true};
    launch(&world, 15);
    assert_true(launch(&world, 10) < 0.05 * 1.04);
}

static void the_cut_follows_a_member_that_slows_down(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {0.1, 0.1}};
    launch(&world, 20);
    world.alone[1] = 0.3;
    launch(&world, 12);
    assert_true(launch(&world, 10) < 0.075 * 1.03);
}

static void noise_alone_hardly_moves_data(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {0.01, 0.01}, .noise = 0.3, .move_seconds = 0.01};
    launch(&world, 30);
    world.groups_moved = 0;
    launch(&world, 300);
    assert_true(world.groups_moved < GROUPS / 4);
}

static void data_moves_only_once_a_loop_repays_it(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {0.1, 0.1}, .move_seconds = 2};
    assert_true(launch(&world, 5) < 0.1 * 1.3);
    launch(&world, 40);
    assert_true(launch(&world, 5) < 0.05 * 1.02);
}

static void a_member_that_only_hurts_is_left_out(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {0.002, 0.004}, .least = {0.002, 0.003}};
    launch(&world, 30);
    assert_true(launch(&world, 1000) < 0.002 * 1.01);
}

static void a_far_weaker_member_costs_a_gpu_next_to_nothing(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {0.005, 5}, .priors = {{8e12, 132}, {3e11, 16}}};
    assert_true(launch(&world, 2000) < 0.005 * 1.01);
}

static void a_member_that_priors_underrate_is_found_out(void **state)
{
    (void)state;
    struct world world = {.count = 2, .alone = {0.5, 0.25}, .priors = {{8e12, 132}, {3e11, 16}}};
    launch(&world, 15);
    assert_true(launch(&world, 5) < 1.03 / 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_follow_measured_speed),
        cmocka_unit_test(a_long_first_launch_is_balanced_by_a_trial),
        cmocka_unit_test(eight_members_share_a_launch),
        cmocka_unit_test(a_tiny_launch_stays_whole),
        cmocka_unit_test(an_unsafe_launch_stays_whole_and_says_why),
        cmocka_unit_test(the_cut_follows_uneven_work),
        cmocka_unit_test(the_cut_follows_a_member_that_slows_down),
        cmocka_unit_test(noise_alone_hardly_moves_data),
        cmocka_unit_test(data_moves_only_once_a_loop_repays_it),
        cmocka_unit_test(a_member_that_only_hurts_is_left_out),
        cmocka_unit_test(a_far_weaker_member_costs_a_gpu_next_to_nothing),
        cmocka_unit_test(a_member_that_priors_underrate_is_found_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
