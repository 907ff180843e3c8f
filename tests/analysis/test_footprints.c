/* How precise footprints are. test_random_kernels.c checks that they are never too small. */
#include "base/array.h"
#include "tests/analysis/fixture.h"

#include <inttypes.h>

enum {
    WIDTH = 1000,
    HEIGHT = 700,
    ROW = WIDTH * 4,
    IN = 0,
    OUT = 1,
    IDIOM_BUFFER = 1 << 20,
};

static struct yk_analysis *stencils, *idioms;

static const char *const whole_stencils[] = {"copied_border", "clamped",     "unsigned_ternaries",
                                             "looped",        "from_tables", "tiled"};

static struct yk_region blocks(struct yk_block block)
{
    struct yk_region region = {0};
    assert_true(yk_region_add_range(&region, block.start, block.start + block.size) &&
                yk_region_repeat(&region, block.pitch, YK_MAX(block.rows, 1)));
    return region;
}

static void expect(const struct launch *launch, const struct yk_region *found,
                   struct yk_block block)
{
    struct yk_region wanted = blocks(block);
    struct yk_span hull = yk_region_hull(found);
    if (!yk_region_covers(found, &wanted) || !yk_region_covers(&wanted, found))
        fail_msg("%s: %" PRIu64 " bytes from %" PRIu64 " to %" PRIu64 ", not %" PRIu64
                 " from %" PRIu64,
                 launch->kernel->name, yk_region_bytes(found), hull.begin, hull.end,
                 yk_region_bytes(&wanted), block.start);
    yk_region_clear(&wanted);
}

static struct yk_block range(uint64_t begin, uint64_t end)
{
    return (struct yk_block){begin, end - begin, 1, 0};
}

static const struct yk_block nothing = {0};

static void expect_halo(const struct yk_region *read, struct yk_block own, struct yk_block widened)
{
    struct yk_region least = blocks(own), most = blocks(widened);
    assert_true(yk_region_covers(read, &least) && yk_region_covers(&most, read));
    yk_region_clear(&least);
    yk_region_clear(&most);
}

static struct launch stencil_launch(const char *name)
{
    return (struct launch){kernel_named(stencils, name),
                           {2, {0}, {16, 16, 1}, {63, 44, 1}},
                           (uint64_t)ROW * HEIGHT * 2,
                           {WIDTH, HEIGHT}};
}

static void a_stencil_reads_one_halo_row_on_each_side(void **state)
{
    (void)state;
    for (size_t i = 0; i < YK_COUNT(whole_stencils); i++) {
        struct launch launch = stencil_launch(whole_stencils[i]);
        struct footprints found = footprints_of(&launch, (struct yk_box){{0, 10}, {63, 10, 1}});
        expect_halo(&found.of[IN].read, range(160 * ROW, 320 * ROW), range(159 * ROW, 321 * ROW));
        expect(&launch, &found.of[IN].written, nothing);
        expect(&launch, &found.of[OUT].read, nothing);
        expect(&launch, &found.of[OUT].written, range(160 * ROW, 320 * ROW));
        expect(&launch, &found.of[OUT].surely_written, range(160 * ROW, 320 * ROW));
        clear_footprints(&found);
    }
}

static void a_column_slice_stays_strided_and_stops_at_the_guards(void **state)
{
    (void)state;
    for (size_t i = 0; i < YK_COUNT(whole_stencils); i++) {
        struct launch launch = stencil_launch(whole_stencils[i]);
        struct footprints found = footprints_of(&launch, (struct yk_box){{32}, {31, 44, 1}});
        struct yk_block columns = {2048, ROW - 2048, HEIGHT, ROW};
        expect_halo(&found.of[IN].read, (struct yk_block){2048, ROW - 2052, HEIGHT, ROW},
                    (struct yk_block){2044, ROW - 2044, HEIGHT, ROW});
        expect(&launch, &found.of[OUT].written, columns);
        expect(&launch, &found.of[OUT].surely_written, columns);
        assert_in_range(yk_region_weight(&found.of[OUT].written), 1, 3);
        clear_footprints(&found);
    }
}

static void an_untouched_border_is_not_written(void **state)
{
    (void)state;
    struct launch launch = stencil_launch("interior");
    struct footprints found = footprints_of(&launch, (struct yk_box){{0}, {63, 10, 1}});
    struct yk_block interior = {ROW + 4, ROW - 8, 159, ROW};
    expect(&launch, &found.of[OUT].written, interior);
    expect(&launch, &found.of[OUT].surely_written, interior);
    clear_footprints(&found);
}

static void a_flat_index_may_be_cut_within_a_row(void **state)
{
    (void)state;
    struct launch launch = stencil_launch("flat");
    launch.grid = (struct yk_grid){1, {0}, {64, 1, 1}, {10938, 1, 1}};
    struct footprints found = footprints_of(&launch, (struct yk_box){{1001}, {2000, 1, 1}});
    struct yk_block own = range(1001 * 256, 3001 * 256);
    expect_halo(&found.of[IN].read, own, range(1001 * 256 - ROW, 3001 * 256 + ROW));
    expect(&launch, &found.of[OUT].written, own);
    expect(&launch, &found.of[OUT].surely_written, own);
    clear_footprints(&found);
}

/* Idioms run for work-items 128 to 191 of 256, in groups of 32. */
static const struct yk_box idiom_box = {{4}, {2, 1, 1}};

static struct launch idiom_launch(const char *name, int64_t n)
{
    return (struct launch){
        kernel_named(idioms, name), {1, {0}, {32, 1, 1}, {8, 1, 1}}, IDIOM_BUFFER, {n}};
}

struct expectation {
    const char *kernel;
    int64_t n;
    struct yk_block bytes;
};

static void expect_writes(const struct expectation *cases, size_t count, bool surely)
{
    for (size_t i = 0; i < count; i++) {
        struct launch launch = idiom_launch(cases[i].kernel, cases[i].n);
        struct footprints found = footprints_of(&launch, idiom_box);
        expect(&launch, &found.of[0].written, cases[i].bytes);
        expect(&launch, &found.of[0].surely_written, surely ? cases[i].bytes : nothing);
        clear_footprints(&found);
    }
}

static void regular_writes_are_exact_and_sure(void **state)
{
    (void)state;
    static const struct expectation cases[] = {
        {"grid_stride", 2560, {512, 256, 10, 1024}},
        {"chunks", 1300, {128 * 28, 5200 - 128 * 28, 1, 0}},
        {"pointer_walk", 0, {128 * 80, 12, 256, 20}},
        {"transposed", 32, {16, 8, 32, 32}},
        {"three_digits", 5, {512, 256, 1, 0}},
        {"shifts_and_masks", 0, {1024, 64, 4, 128}},
        {"byte_offsets", 10, {1286, 2, 64, 10}},
        {"vectors", 0, {128 * 12, 64 * 12, 1, 0}},
        {"halves", 0, {128 * 8, 64 * 8, 1, 0}},
        {"aligned_halves", 0, {512, 256, 1, 0}},
        {"selected", 0, {512, 256, 1, 0}},
        {"selected", 1, {128 * 12, 4, 64, 12}},
        {"clamped", 149, {140 * 4, 40, 1, 0}},
        {"struct_copy", 0, {128 * 12, 64 * 12, 1, 0}},
        {"asynchronous", 0, {1024, 4, 64, 8}},
        {"chosen_pointer", 1, {512, 256, 1, 0}},
        {"chosen_pointer", 0, {0}},
        {"calls_a_kernel", 0, {516, 256, 1, 0}},
        {"unsigned_wrap", 0, {0, 62 * 4, 1, 0}},
        {"either_value", 0, {512, 256, 1, 0}},
        {"sparse_rows", 0, {512, 256, 1, 0}},
    };
    expect_writes(cases, YK_COUNT(cases), true);
}

static void writes_that_may_not_happen_are_bounded_but_not_sure(void **state)
{
    (void)state;
    static const struct expectation cases[] = {
        {"conditional", 0, {512, 256, 1, 0}},        {"halving", 0, {512, 64, 2, 128}},
        {"doubling", 0, {128 * 64 + 4, 60, 64, 64}}, {"compaction", 0, {128 * 32, 64 * 32, 1, 0}},
        {"one_lane", 0, {128 * 16, 64 * 16, 1, 0}},  {"second_result", 0, {512, 256, 1, 0}},
        {"swapped_pointers", 3, {512, 256, 1, 0}},
    };
    expect_writes(cases, YK_COUNT(cases), false);
}

static void an_index_of_unknown_origin_covers_the_buffer(void **state)
{
    (void)state;
    static const struct expectation cases[] = {
        {"scatter", 0, {0, IDIOM_BUFFER, 1, 0}},
        {"from_float", 0, {0, IDIOM_BUFFER, 1, 0}},
        {"through_an_integer", 0, {0, IDIOM_BUFFER, 1, 0}},
        {"from_a_private_array", 0, {0, IDIOM_BUFFER, 1, 0}},
    };
    expect_writes(cases, YK_COUNT(cases), false);
}

static void vector_loads_and_copies_read_exactly(void **state)
{
    (void)state;
    static const struct expectation cases[] = {
        {"vectors", 0, {128 * 12, 64 * 12, 1, 0}},
        {"halves", 0, {128 * 8, 64 * 8, 1, 0}},
        {"aligned_halves", 0, {128 * 8, 64 * 8, 1, 0}},
        {"struct_copy", 0, {128 * 12, 64 * 12, 1, 0}},
    };
    for (size_t i = 0; i < YK_COUNT(cases); i++) {
        struct launch launch = idiom_launch(cases[i].kernel, cases[i].n);
        struct footprints found = footprints_of(&launch, idiom_box);
        expect(&launch, &found.of[1].read, cases[i].bytes);
        clear_footprints(&found);
    }
}

static void a_narrow_index_wraps_round(void **state)
{
    (void)state;
    struct launch launch = idiom_launch("narrow_wrap", 0);
    struct footprints found = footprints_of(&launch, idiom_box);
    assert_int_equal(yk_region_bytes(&found.of[0].written), 256);
    assert_true(yk_region_has(&found.of[0].written, 0) &&
                yk_region_has(&found.of[0].written, 1023));
    clear_footprints(&found);
}

static void a_triangle_stays_within_its_rows(void **state)
{
    (void)state;
    struct launch launch = idiom_launch("triangle", 256);
    struct footprints found = footprints_of(&launch, idiom_box);
    assert_int_equal(yk_region_hull(&found.of[0].written).begin, 128 * 1028);
    assert_int_equal(yk_region_hull(&found.of[0].written).end, 192 * 1024);
    clear_footprints(&found);
}

static void fields_of_struct_and_vector_arguments_count(void **state)
{
    (void)state;
    struct launch launch = idiom_launch("argument_fields", INT64_C(3) << 32);
    launch.values[1] = 1000;
    launch.values[2] = INT64_C(5) << 32;
    struct footprints found = footprints_of(&launch, idiom_box);
    expect(&launch, &found.of[0].written, (struct yk_block){(1005 + 128 * 3) * 4, 4, 64, 12});
    const struct yk_parameter *parameters = launch.kernel->parameters;
    assert_true(parameters[1].shapes_footprint && parameters[2].shapes_footprint);
    assert_false(parameters[3].shapes_footprint);
    clear_footprints(&found);
}

static void atomics_volatiles_fences_and_spins_synchronise(void **state)
{
    (void)state;
    static const struct expectation cases[] = {
        {"ticket", 0, {0, 1024, 1, 0}},  {"volatile_store", 0, {512, 256, 1, 0}},
        {"fenced", 0, {512, 256, 1, 0}}, {"spinning", 0, {0, 4, 1, 0}},
        {"locally_fenced", 0, {0}},      {"halving", 0, {0}},
        {"sparse_rows", 0, {0}},
    };
    for (size_t i = 0; i < YK_COUNT(cases); i++) {
        struct launch launch = idiom_launch(cases[i].kernel, cases[i].n);
        struct footprints found = footprints_of(&launch, idiom_box);
        expect(&launch, &found.of[0].synchronised, cases[i].bytes);
        clear_footprints(&found);
    }
}

static void a_billion_groups_cost_what_a_thousand_do(void **state)
{
    (void)state;
    /* Groups of one keep the indices within an int, but do not suit the tiled stencil. */
    for (size_t i = 0; i + 1 < YK_COUNT(whole_stencils); i++) {
        uint64_t steps[2];
        for (int many = 0; many < 2; many++) {
            struct launch launch = stencil_launch(whole_stencils[i]);
            launch.grid =
                (struct yk_grid){2, {0}, {1, 1, 1}, {many ? 40000 : 40, many ? 25000 : 25, 1}};
            launch.values[0] = (int64_t)launch.grid.groups[0];
            launch.values[1] = (int64_t)launch.grid.groups[1];
            launch.buffer_size = UINT64_C(1) << 42;
            steps[many] = steps_for(&launch, yk_grid_box(&launch.grid));
        }
        assert_true(steps[0] > 0);
        assert_int_equal(steps[1], steps[0]);
    }
}

static void clashing_strides_widen_instead_of_exploding(void **state)
{
    (void)state;
    struct launch launch = {kernel_named(idioms, "clashing_strides"),
                            {3, {0}, {1, 1, 1}, {1 << 24, 1 << 12, 1 << 12}},
                            UINT64_C(1) << 50,
                            {1000003, 999983}};
    struct footprints found = footprints_of(&launch, yk_grid_box(&launch.grid));
    assert_in_range(yk_region_weight(&found.of[0].written), 1, 20000);
    assert_true(yk_region_has(&found.of[0].written, UINT64_C(1000003) * 1234567));
    assert_true(yk_region_has(&found.of[0].written, UINT64_C(999983) * 7654321));
    clear_footprints(&found);
    assert_in_range(steps_for(&launch, yk_grid_box(&launch.grid)), 1, 100000);
}

static void choices_that_have_no_bearing_on_an_address_cost_little(void **state)
{
    (void)state;
    struct launch launch = idiom_launch("report_matches", 0);
    struct footprints found = footprints_of(&launch, yk_grid_box(&launch.grid));
    assert_int_equal(yk_region_bytes(&found.of[0].written), 8 * 4);
    clear_footprints(&found);
    assert_in_range(steps_for(&launch, yk_grid_box(&launch.grid)), 1, 3000);
}

static void the_work_estimate_follows_a_loops_length(void **state)
{
    (void)state;
    double work[2];
    for (int i = 0; i < 2; i++) {
        struct yk_argument arguments[MOST_PARAMETERS];
        struct launch launch = idiom_launch("grid_stride", i ? 2560000 : 256000);
        fill_arguments(&launch, arguments);
        work[i] = yk_kernel_work(launch.kernel, &launch.grid, arguments, &(double){0});
    }
    assert_true(work[0] > 1000 && work[1] > 9 * work[0] && work[1] < 11 * work[0]);
}

static int analyse_kernels(void **state)
{
    if (enter_scratch_folder(state) != 0)
        return -1;
    stencils = analyse_file("stencils.cl", "");
    idioms = analyse_file("idioms.cl", "");
    return 0;
}

static int forget_kernels(void **state)
{
    yk_analysis_free(stencils);
    yk_analysis_free(idioms);
    return leave_scratch_folder(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stencil_reads_one_halo_row_on_each_side),
        cmocka_unit_test(a_column_slice_stays_strided_and_stops_at_the_guards),
        cmocka_unit_test(an_untouched_border_is_not_written),
        cmocka_unit_test(a_flat_index_may_be_cut_within_a_row),
        cmocka_unit_test(regular_writes_are_exact_and_sure),
        cmocka_unit_test(writes_that_may_not_happen_are_bounded_but_not_sure),
        cmocka_unit_test(an_index_of_unknown_origin_covers_the_buffer),
        cmocka_unit_test(vector_loads_and_copies_read_exactly),
        cmocka_unit_test(a_narrow_index_wraps_round),
        cmocka_unit_test(a_triangle_stays_within_its_rows),
        cmocka_unit_test(fields_of_struct_and_vector_arguments_count),
        cmocka_unit_test(atomics_volatiles_fences_and_spins_synchronise),
        cmocka_unit_test(a_billion_groups_cost_what_a_thousand_do),
        cmocka_unit_test(clashing_strides_widen_instead_of_exploding),
        cmocka_unit_test(choices_that_have_no_bearing_on_an_address_cost_little),
        cmocka_unit_test(the_work_estimate_follows_a_loops_length),
    };
    return cmocka_run_group_tests(tests, analyse_kernels, forget_kernels);
}
