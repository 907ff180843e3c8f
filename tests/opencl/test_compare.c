/* What counts as a difference between a split launch's result and a whole one's. */
#include "icd/queue/compare.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define DIFFERENCE(type, tolerance, a, b)                                                          \
    yk_first_difference(yk_numbers_of_type(type), tolerance, (const void *)(a), (const void *)(b), \
                        0, sizeof(a))

static void the_tolerance_is_relative_above_1_and_absolute_below(void **state)
{
    const float a[] = {1000, 0, 1}, b[] = {1000.5F, 0.0005F, 1.5F};
    assert_int_equal(DIFFERENCE("float*", 1e-3, a, b) / sizeof *a, 2);
    assert_int_equal(DIFFERENCE("float*", 1e-4, a, b) / sizeof *a, 0);
    assert_int_equal(DIFFERENCE("float*", 0.5, a, b), sizeof a);
    const double c[] = {1, 1}, d[] = {1 + 1e-12, 1 + 1e-8};
    assert_int_equal(DIFFERENCE("double*", 1e-10, c, d) / sizeof *c, 1);
}

static void other_types_must_be_exact(void **state)
{
    const float a[] = {1, 1}, b[] = {1, 1.0001F};
    assert_int_equal(DIFFERENCE("uint*", 0.5, a, b) / sizeof *a, 1);
    assert_int_equal(DIFFERENCE("floaty*", 0.5, a, b) / sizeof *a, 1);
    assert_int_equal(DIFFERENCE("struct float_pair*", 0.5, a, b) / sizeof *a, 1);
}

static void nan_equals_only_nan_and_infinity_only_itself(void **state)
{
    const float a[] = {NAN, 0, INFINITY, INFINITY}, b[] = {-NAN, -0.0F, INFINITY, 3e38F};
    assert_int_equal(DIFFERENCE("float*", 0, a, b) / sizeof *a, 3);
    assert_int_equal(DIFFERENCE("float*", 2, a, b) / sizeof *a, 3);
    const float nan[] = {NAN}, one[] = {1};
    assert_true(DIFFERENCE("float*", 2, nan, one) < sizeof nan);
    assert_true(DIFFERENCE("float*", 2, one, nan) < sizeof nan);
}

static void halves_are_numbers(void **state)
{
    const uint16_t a[] = {0x3c00, 0x7e00, 0x0001, 0x4000}, b[] = {0x3c01, 0xfe01, 0x8001, 0xc000};
    assert_int_equal(DIFFERENCE("half*", 1e-3, a, b) / sizeof *a, 3);
    assert_int_equal(DIFFERENCE("half*", 9e-4, a, b), 0);
    assert_true(yk_number_at(yk_numbers_of_type("half*"), (const void *)&b[3]) == -2);
}

static void the_fourth_of_a_vector_of_three_is_padding(void **state)
{
    const int a[] = {1, 2, 3, 4, 5, 6, 7, 8}, b[] = {1, 2, 3, 0, 5, 6, 0, 8};
    assert_int_equal(DIFFERENCE("int __attribute__((ext_vector_type(3)))*", 0, a, b) / 4, 6);
    assert_int_equal(DIFFERENCE("int __attribute__((ext_vector_type(4)))*", 0, a, b) / 4, 3);
}

static void normalised_pixels_are_numbers_and_a_ragged_end_is_bytes(void **state)
{
    const unsigned char a[] = {10, 20, 0, 0, 1}, b[] = {11, 22, 0, 0, 2};
    struct yk_numbers pixels = yk_numbers_of_format(&(cl_image_format){CL_R, CL_UNORM_INT8});
    assert_int_equal(yk_first_difference(pixels, 0.004, a, b, 0, sizeof a), 1);
    assert_int_equal(DIFFERENCE("float*", 1, a, b), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tolerance_is_relative_above_1_and_absolute_below),
        cmocka_unit_test(other_types_must_be_exact),
        cmocka_unit_test(nan_equals_only_nan_and_infinity_only_itself),
        cmocka_unit_test(halves_are_numbers),
        cmocka_unit_test(the_fourth_of_a_vector_of_three_is_padding),
        cmocka_unit_test(normalised_pixels_are_numbers_and_a_ragged_end_is_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
