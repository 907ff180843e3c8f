/* Footprints in images. */
#include "base/array.h"
#include "tests/analysis/fixture.h"

enum {
    PIXEL = 4,
    WIDTH = 60,
    HEIGHT = 44,
    DEPTH = 5,
    ROW = WIDTH * PIXEL,
    PLANE = HEIGHT * ROW,
    IN = 0,
    OUT = 1,
};

static struct yk_analysis *analysis;

static const struct yk_pixel_layout plane = {{WIDTH, HEIGHT, 1}, {PIXEL, ROW, PLANE}};
static const struct yk_pixel_layout stack = {{WIDTH, HEIGHT, DEPTH}, {PIXEL, ROW, PLANE}};
static const struct yk_box rows_8_to_16 = {{0, 1}, {8, 1, 1}};

/* The launch is larger than the image. */
static struct footprints pixels_of(const char *name, struct yk_pixel_layout layout, unsigned traits,
                                   struct yk_box box)
{
    const struct yk_kernel_facts *kernel = kernel_named(analysis, name);
    struct yk_argument image = {.size = layout.extent[2] * layout.pitch[2], .pixels = layout};
    struct yk_argument arguments[] = {image, image, {.sampler_traits = traits}};
    struct footprints found = {0};
    assert_null(kernel->whole_because);
    assert_true(yk_footprint_evaluate(kernel, &(struct yk_grid){2, {0}, {8, 8, 1}, {8, 6, 1}}, &box,
                                      arguments, found.of));
    return found;
}

static void expect_range(const char *name, const struct yk_region *region, uint64_t begin,
                         uint64_t end)
{
    struct yk_span hull = yk_region_hull(region);
    if (hull.begin != begin || hull.end != end || yk_region_bytes(region) != end - begin)
        fail_msg("%s: %d bytes from row %g to %g", name, (int)yk_region_bytes(region),
                 (double)hull.begin / ROW, (double)hull.end / ROW);
}

static void reads_take_the_rows_that_their_sampler_can_reach(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        unsigned traits;
        uint64_t first, end;
    } cases[] = {
        {"copied", 0, 8, 16},
        {"blur", 0, 6, 18},
        {"far_below", 0, HEIGHT - 1, HEIGHT},
        {"flipped", 0, HEIGHT - 16, HEIGHT - 8},
        {"turned", 0, HEIGHT - 16, HEIGHT - 8},
        {"centred", 0, 8, 16},
        {"just_above", 0, 7, 16},
        {"filtered", 0, 7, 16},
        {"as_given", 0, 8, 16},
        {"as_given", YK_SAMPLER_LINEAR, 8, 17},
        {"as_given", YK_SAMPLER_NORMALISED, 0, HEIGHT},
        {"as_given", YK_SAMPLER_REPEATS, 0, HEIGHT},
        {"wrapped", 0, 0, HEIGHT},
        {"scaled", 0, 0, HEIGHT},
        {"rounded", 0, 0, HEIGHT},
        {"looped", 0, 0, HEIGHT},
    };
    for (size_t i = 0; i < YK_COUNT(cases); i++) {
        const char *name = cases[i].kernel;
        struct footprints found = pixels_of(name, plane, cases[i].traits, rows_8_to_16);
        expect_range(name, &found.of[IN].read, cases[i].first * ROW, cases[i].end * ROW);
        expect_range(name, &found.of[OUT].written, 8 * ROW, 16 * ROW);
        expect_range(name, &found.of[OUT].surely_written, 8 * ROW, 16 * ROW);
        assert_true(yk_region_is_empty(&found.of[IN].written));
        assert_int_equal(found.of[OUT].scalar_widths, PIXEL);
        clear_footprints(&found);
    }
}

static void columns_stay_strided_and_skip_the_padding(void **state)
{
    (void)state;
    struct yk_pixel_layout padded = {{WIDTH, HEIGHT, 1}, {16, 1024, 1024 * HEIGHT}};
    struct footprints found = pixels_of("blur", padded, 0, (struct yk_box){{7}, {1, 6, 1}});
    assert_int_equal(yk_region_bytes(&found.of[IN].read), 6 * 16 * HEIGHT);
    assert_int_equal(yk_region_bytes(&found.of[OUT].written), 4 * 16 * HEIGHT);
    assert_int_equal(yk_region_hull(&found.of[OUT].written).begin, 56 * 16);
    assert_int_equal(found.of[OUT].scalar_widths, 16);
    clear_footprints(&found);
}

static void every_type_of_image_is_followed(void **state)
{
    (void)state;
    struct yk_pixel_layout line = {{WIDTH, 1, 1}, {PIXEL, ROW, ROW}};
    struct footprints found = pixels_of("line", line, 0, rows_8_to_16);
    expect_range("line", &found.of[IN].read, ROW - 16 * PIXEL, ROW - 8 * PIXEL);
    expect_range("line", &found.of[OUT].written, 8 * PIXEL, 16 * PIXEL);
    clear_footprints(&found);

    found = pixels_of("lines", plane, 0, rows_8_to_16);
    expect_range("lines", &found.of[IN].read, PLANE - 16 * ROW, PLANE - 8 * ROW);
    expect_range("lines", &found.of[OUT].written, 8 * ROW, 16 * ROW);
    clear_footprints(&found);

    found = pixels_of("planes", stack, 0, rows_8_to_16);
    assert_true(yk_region_has(&found.of[IN].read, 2 * PLANE + 7 * ROW));
    assert_in_range(yk_region_bytes(&found.of[IN].read), 9 * ROW, 2 * 9 * ROW);
    expect_range("planes", &found.of[OUT].written, 4 * PLANE + 8 * ROW, 4 * PLANE + 16 * ROW);
    clear_footprints(&found);

    found = pixels_of("volume", stack, 0, rows_8_to_16);
    expect_range("volume", &found.of[IN].read, 3 * PLANE + 8 * ROW, 3 * PLANE + 16 * ROW);
    expect_range("volume", &found.of[OUT].read, 3 * PLANE + 8 * ROW, 3 * PLANE + 16 * ROW);
    expect_range("volume", &found.of[OUT].written, 3 * PLANE + 8 * ROW, 3 * PLANE + 16 * ROW);
    clear_footprints(&found);
}

static void an_image_without_a_layout_is_taken_whole(void **state)
{
    (void)state;
    struct yk_pixel_layout none = {{0, 0, 1}, {0, 0, PLANE}};
    struct footprints found = pixels_of("copied", none, 0, rows_8_to_16);
    expect_range("copied", &found.of[IN].read, 0, PLANE);
    expect_range("copied", &found.of[OUT].written, 0, PLANE);
    assert_true(yk_region_is_empty(&found.of[OUT].surely_written));
    assert_true(found.of[OUT].scalar_widths & (found.of[OUT].scalar_widths - 1));
    clear_footprints(&found);
}

static int analyse_kernels(void **state)
{
    if (enter_scratch_folder(state) != 0)
        return -1;
    analysis = analyse_file("pixels.cl", "-cl-std=CL2.0");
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
        cmocka_unit_test(reads_take_the_rows_that_their_sampler_can_reach),
        cmocka_unit_test(columns_stay_strided_and_skip_the_padding),
        cmocka_unit_test(every_type_of_image_is_followed),
        cmocka_unit_test(an_image_without_a_layout_is_taken_whole),
    };
    return cmocka_run_group_tests(tests, analyse_kernels, forget_kernels);
}
