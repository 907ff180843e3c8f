/* Profiles and the history of builds as text, and what the next process makes of them. */
#include "base/key.h"
#include "scheduler/store.h"
#include "tests/planning/world.h"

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

static void a_stored_stall_does_not_bar_a_split_for_good(void **state)
{
    WORLD(0.02, 0.02);
    make_private(10e9);
    struct yk_profile *profile = &world.profiles[0];
    world.ratios = (double[YK_MAX_MEMBERS]){1};
    sim_rounds(&world, 10);
    world.ratios = NULL;
    yk_estimate_add(&profile->sliced[0].computing, 300 * profile->whole[0].computing.median);
    yk_estimate_add(&profile->sliced[1].computing, profile->whole[0].computing.median);
    start_another_process();
    sim_rounds(&world, 300);
    assert_true(sim_rounds(&world, 20) < 1.05 * 0.01);
    assert_both_worked();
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
                               "link 1 125000000 20000000000000\n"
                               "row 1 8000000000\nrange 1 2000000000000\n";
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
    assert_float_equal(member->link.per_row.median * 1e9, 8, 1e-4);
    assert_float_equal(member->link.per_range.median * 1e6, 2, 1e-4);
}

static void a_stored_link_prices_a_copy_as_before(void **state)
{
    const struct yk_load load = {.bytes = 40000, .copies = 1, .ranges = 9, .rows = 500};
    struct yk_member_model model = {0};
    struct yk_machine next = {0};
    yk_estimate_add(&model.link.latency, 7e-6);
    yk_estimate_add(&model.link.per_byte, 3e-10);
    yk_estimate_add(&model.link.per_row, 2e-8);
    yk_estimate_add(&model.link.per_range, 1e-6);
    char text[256] = YK_STORE_HEADING;
    FILE *stream = fmemopen(text, sizeof text, "a");
    yk_store_member(stream, 1, &model);
    fclose(stream);
    yk_restore_machine(text, &next);
    assert_float_equal(yk_link_seconds(&next.members[1].link, &load) /
                           yk_link_seconds(&model.link, &load),
                       1, 1e-4);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_profile_splits_the_first_launch),
        cmocka_unit_test(a_stored_cut_is_the_usual_one),
        cmocka_unit_test(a_stored_stall_does_not_bar_a_split_for_good),
        cmocka_unit_test(a_copy_that_was_seen_once_is_not_stored),
        cmocka_unit_test(version_1_of_the_stored_text_is_read),
        cmocka_unit_test(a_stored_link_prices_a_copy_as_before),
        cmocka_unit_test(a_build_begins_early_once_processes_have_missed_what_it_would_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
