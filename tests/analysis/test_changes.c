/* What footprints say of how bytes change: scalars, reductions, and the tier that follows. */
#include "base/array.h"
#include "datamove/tier.h"
#include "tests/analysis/fixture.h"

enum {
    SEVERAL = 0,
};

static struct yk_analysis *analysis;

static struct footprints half_of(const char *name, int64_t n, uint64_t half)
{
    struct launch launch = {
        kernel_named(analysis, name), {1, {0}, {32, 1, 1}, {8, 1, 1}}, 1 << 20, {n}};
    assert_null(launch.kernel->whole_because);
    return footprints_of(&launch, (struct yk_box){{4 * half}, {4, 1, 1}});
}

static void expect_tier(const char *name, enum yk_tier tier, enum yk_obstacle obstacle)
{
    struct footprints halves[] = {half_of(name, 100, 0), half_of(name, 100, 1)};
    struct yk_party parties[] = {{halves[0].of, 0, 0, false}, {halves[1].of, 1, 1, false}};
    struct yk_verdict verdict;
    assert_true(yk_judge(parties, 2, &verdict));
    if (verdict.tier != tier || verdict.obstacle != obstacle)
        fail_msg("%s: %s; %s a", name, yk_tier_name(verdict.tier),
                 yk_obstacle_phrase(verdict.obstacle));
    yk_verdict_clear(&verdict);
    clear_footprints(&halves[0]);
    clear_footprints(&halves[1]);
}

static void writes_count_by_the_scalars_of_the_source(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        int64_t n;
        unsigned width;
        bool rewrites;
    } cases[] = {
        {"bytes", 0, 1, false},
        {"vector", 0, 2, false},
        {"three_lanes", 0, 8, false},
        {"stored_vector", 0, 1, false},
        {"halves", 0, 2, false},
        {"one_lane", 0, 4, true},
        {"two_lanes", 0, 4, true},
        {"copied_pair", 0, 4, false},
        {"carried_pair", 0, 4, false},
        {"assigned_pair", 0, 4, false},
        {"cleared_pair", 0, 4, false},
        {"pair_and_field", 0, 4, false},
        {"moved_particle", 0, 4, false},
        {"set_memory", 0, 4, false},
        {"copied_memory", 0, 2, false},
        {"second_result", 0, 4, false},
        {"asynchronous", 0, 2, false},
        {"mixed_struct", 0, SEVERAL, false},
        {"packed_field", 0, SEVERAL, false},
        {"misaligned", 2, SEVERAL, false},
        {"misaligned", 4, 4, false},
        {"two_sizes", 1, SEVERAL, false},
        {"two_sizes", 0, 4, false},
        {"two_sizes_in_group_0", 0, 4, false},
    };
    for (size_t i = 0; i < YK_COUNT(cases); i++) {
        struct footprints found = half_of(cases[i].kernel, cases[i].n, 1);
        unsigned widths = found.of[0].scalar_widths;
        if ((cases[i].width == SEVERAL ? !(widths & (widths - 1)) : widths != cases[i].width) ||
            found.of[0].rewrites_neighbours != cases[i].rewrites)
            fail_msg("%s: widths %#x, rewrites %d", cases[i].kernel, widths,
                     found.of[0].rewrites_neighbours);
        clear_footprints(&found);
    }
    expect_tier("carried_pair", YK_TIER_MERGE, YK_OBSTACLE_NONE);
    expect_tier("two_sizes_in_group_0", YK_TIER_WHOLE, YK_OBSTACLE_MIXED_WIDTHS);
}

static void atomics_whose_result_is_unused_are_reductions(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        enum yk_combination combination;
        unsigned width;
    } cases[] = {
        {"sums", YK_COMBINE_ADD, 4},
        {"long_sum", YK_COMBINE_ADD, 8},
        {"least", YK_COMBINE_MIN_SIGNED, 4},
        {"least_unsigned", YK_COMBINE_MIN_UNSIGNED, 4},
        {"most", YK_COMBINE_MAX_SIGNED, 8},
        {"most_unsigned", YK_COMBINE_MAX_UNSIGNED, 4},
        {"all_bits", YK_COMBINE_AND, 4},
        {"any_bits", YK_COMBINE_OR, 4},
        {"odd_bits", YK_COMBINE_XOR, 4},
        {"sum_until_zero", YK_COMBINE_ADD, 4},
        {"through_local_bins", YK_COMBINE_ADD, 4},
    };
    for (size_t i = 0; i < YK_COUNT(cases); i++) {
        expect_tier(cases[i].kernel, YK_TIER_REDUCE, YK_OBSTACLE_NONE);
        struct footprints found = half_of(cases[i].kernel, 1, 0);
        const struct yk_footprint *bins = &found.of[0];
        assert_int_equal(bins->reduction_count, 1);
        assert_int_equal(bins->reductions[0].combination, cases[i].combination);
        assert_int_equal(bins->reductions[0].width, cases[i].width);
        assert_int_equal(yk_region_bytes(&bins->reductions[0].region), 16 * cases[i].width);
        assert_true(yk_region_is_empty(&bins->read) && yk_region_is_empty(&bins->written));
        assert_true(kernel_named(analysis, cases[i].kernel)->parameters[0].written);
        clear_footprints(&found);
    }
}

static void work_groups_that_may_talk_stay_together(void **state)
{
    (void)state;
    static const char *const talkers[] = {
        "ticket",       "ticket_sometimes", "exchange",   "swap_once",     "swap_loop",
        "sum_and_wait", "five_kinds",       "plain_spin", "volatile_spin", "indirect_spin",
        "polling",      "look_back",        "fenced_flag"};
    for (size_t i = 0; i < YK_COUNT(talkers); i++)
        expect_tier(talkers[i], YK_TIER_WHOLE, YK_OBSTACLE_TALK);
}

static void a_reduction_tolerates_no_other_access(void **state)
{
    (void)state;
    expect_tier("sum_and_read", YK_TIER_WHOLE, YK_OBSTACLE_MIXED_ATOMICS);
    expect_tier("sum_and_least", YK_TIER_WHOLE, YK_OBSTACLE_MIXED_ATOMICS);
    expect_tier("sum_and_store", YK_TIER_WHOLE, YK_OBSTACLE_MIXED_ATOMICS);
}

static void a_search_in_an_input_is_no_wait(void **state)
{
    (void)state;
    expect_tier("searched_scatter", YK_TIER_MERGE, YK_OBSTACLE_NONE);
}

static int analyse_kernels(void **state)
{
    if (enter_scratch_folder(state) != 0)
        return -1;
    analysis = analyse_file("changes.cl", "-cl-std=CL2.0");
    return 0;
}

static int forget_kernels(void **state)
{
    yk_analysis_free(analysis);
    return leave_scratch_folder(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_count_by_the_scalars_of_the_source),
        cmocka_unit_test(atomics_whose_result_is_unused_are_reductions),
        cmocka_unit_test(work_groups_that_may_talk_stay_together),
        cmocka_unit_test(a_reduction_tolerates_no_other_access),
        cmocka_unit_test(a_search_in_an_input_is_no_wait),
    };
    return cmocka_run_group_tests(tests, analyse_kernels, forget_kernels);
}
