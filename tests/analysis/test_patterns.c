/* Idioms that the frontend recognises, and their near misses. */
#include "analysis/program.h"
#include "base/array.h"
#include "tests/analysis/fixture.h"

#include <string.h>

static void swap_loops_that_add_or_take_an_extreme_are_reductions(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        enum yk_combination combination;
        unsigned width;
    } reductions[] = {
        {"add_by_union", YK_COMBINE_ADD_FLOAT, 4},
        {"add_by_reading_again", YK_COMBINE_ADD_FLOAT, 4},
        {"add_a_product", YK_COMBINE_ADD_FLOAT, 4},
        {"add_in_double", YK_COMBINE_ADD_FLOAT, 4},
        {"add_from_a_guess", YK_COMBINE_ADD_FLOAT, 4},
        {"add_doubles", YK_COMBINE_ADD_FLOAT, 8},
        {"add_integers", YK_COMBINE_ADD, 4},
        {"add_in_the_new_style", YK_COMBINE_ADD_FLOAT, 4},
        {"add_complex", YK_COMBINE_ADD_FLOAT, 4},
        {"add_compensated", YK_COMBINE_ADD_FLOAT_PAIR, 8},
        {"add_to_one_lane", YK_COMBINE_ADD_FLOAT, 4},
        {"least_by_call", YK_COMBINE_MIN_FLOAT, 4},
        {"most_by_choice", YK_COMBINE_MAX_FLOAT, 4},
        {"most_by_guard", YK_COMBINE_MAX_FLOAT, 4},
        {"least_by_one_condition", YK_COMBINE_MIN_SIGNED, 4},
        {"most_unless_the_same", YK_COMBINE_MAX_UNSIGNED, 4},
        {"add_by_exchanges", YK_COMBINE_ADD_FLOAT, 4},
        {"subtract_by_exchanges", YK_COMBINE_ADD_FLOAT, 4},
        {"add_doubles_by_exchanges", YK_COMBINE_ADD_FLOAT, 8},
    };
    struct yk_analysis *analysis = analyse_file("swaps.cl", "-cl-std=CL3.0");
    assert_true(analysis->kernel_count > YK_COUNT(reductions));
    for (size_t i = 0; i < analysis->kernel_count; i++) {
        struct launch launch = {
            &analysis->kernels[i], {1, {0}, {32, 1, 1}, {8, 1, 1}}, 1 << 20, {0}};
        struct footprints found = footprints_of(&launch, yk_grid_box(&launch.grid));
        const struct yk_footprint *bins = &found.of[0];
        bool reduces = i < YK_COUNT(reductions);
        if (bins->reduction_count != reduces || yk_region_is_empty(&bins->written) != reduces)
            fail_msg("%s has %zu reductions", launch.kernel->name, bins->reduction_count);
        if (reduces) {
            assert_string_equal(launch.kernel->name, reductions[i].kernel);
            assert_int_equal(bins->reductions[0].combination, reductions[i].combination);
            assert_int_equal(bins->reductions[0].width, reductions[i].width);
        }
        clear_footprints(&found);
    }
    yk_analysis_free(analysis);
}

static void volatile_local_memory_needs_lock_step_only_without_barriers(void **state)
{
    (void)state;
    struct yk_analysis *analysis = analyse_file("lock_step.cl", "");
    assert_true(analysis->kernel_count > 0);
    for (size_t i = 0; i < analysis->kernel_count; i++) {
        const struct yk_kernel_facts *kernel = &analysis->kernels[i];
        if (kernel->needs_architecture == (strncmp(kernel->name, "safe", 4) == 0))
            fail_msg("%s is misjudged", kernel->name);
    }
    yk_analysis_free(analysis);
}

static void long_kernels_have_short_footprint_programs(void **state)
{
    (void)state;
    struct yk_analysis *analysis = analyse_file("ciphers.cl", "");
    static const char *const names[] = {"hash_of_data", "hash_of_ids", "chained_sums",
                                        "full_switch"};
    for (size_t i = 0; i < YK_COUNT(names); i++) {
        struct launch launch = {
            kernel_named(analysis, names[i]), {1, {0}, {32, 1, 1}, {8, 1, 1}}, 1 << 20, {100}};
        struct footprints found = footprints_of(&launch, yk_grid_box(&launch.grid));
        assert_in_range(launch.kernel->program->node_count, 1, 100);
        assert_int_equal(yk_region_bytes(&found.of[0].surely_written), 4 * 32 * 8);
        assert_int_equal(yk_region_hull(&found.of[1].read).end, 4 * 256);
        assert_true(yk_region_is_empty(&found.of[0].synchronised));
        assert_true(yk_region_is_empty(&found.of[2].awaited));
        clear_footprints(&found);
    }
    /* It takes too long to follow, which harms none of the others. */
    struct launch launch = {
        kernel_named(analysis, "deep_nest"), {1, {0}, {32, 1, 1}, {8, 1, 1}}, 1 << 20, {100}};
    struct footprints found = footprints_of(&launch, yk_grid_box(&launch.grid));
    assert_int_equal(yk_region_bytes(&found.of[0].written), 4 * 32 * 8);
    assert_int_equal(yk_region_bytes(&found.of[0].surely_written), 0);
    assert_int_equal(yk_region_bytes(&found.of[1].read), 1 << 20);
    clear_footprints(&found);
    yk_analysis_free(analysis);
}

static void a_step_counts_only_by_its_remainders(void **state)
{
    (void)state;
    static const struct {
        const char *index;
        uint64_t period;
    } cases[] = {{"t % 2", 2},           {"t % 3ul", 3},     {"(t & 5) + t % 3", 24},
                 {"t % 2 + t", 0},       {"7 % t", 0},       {"t & -2", 0},
                 {"t % 2 + (t > 9)", 0}, {"(t + 1) % 3", 0}, {"t", 0}};
    for (size_t i = 0; i < YK_COUNT(cases); i++) {
        char *source =
            text_of("kernel void k(global char *p, int t) { p[%s] = 1; }", cases[i].index);
        struct yk_analysis *analysis = analysis_of(source, "");
        assert_int_equal(analysis->kernels[0].parameters[1].period, cases[i].period);
        yk_analysis_free(analysis);
        free(source);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(swap_loops_that_add_or_take_an_extreme_are_reductions),
        cmocka_unit_test(volatile_local_memory_needs_lock_step_only_without_barriers),
        cmocka_unit_test(a_step_counts_only_by_its_remainders),
        cmocka_unit_test(long_kernels_have_short_footprint_programs),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
