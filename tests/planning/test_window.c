/* The arithmetic of packed windows. */
#include "base/window.h"
#include "tests/planning/model.h"

static struct yk_device_window window_of(uint64_t width, uint64_t period, uint64_t rows)
{
    struct yk_region region = {0};
    assert_true(yk_region_add_range(&region, 0, width) && yk_region_repeat(&region, period, rows));
    struct yk_device_window window = yk_window_around(&region, YK_PACKED_ALIGNMENT, true);
    yk_region_clear(&region);
    return window;
}

static uint64_t row_of(const struct yk_device_window *window, uint64_t distance)
{
    const struct yk_divisor divisor = yk_window_divisor(window);
    return (distance / YK_PACKED_ALIGNMENT + 1) * divisor.factor >> divisor.shift;
}

static void one_multiplication_finds_every_row(void **state)
{
    const uint64_t span = UINT64_C(1) << 37;
    for (uint64_t period = 1031; period < span / 2; period += period / 3) {
        for (uint64_t rows = 2; rows <= span / period; rows += rows / 2) {
            const struct yk_device_window window = window_of(4, period, rows);
            assert_int_equal(window.rows, rows);
            /* The widest row that leaves a gap. */
            const uint64_t last_byte = period - UINT64_C(2) * YK_PACKED_ALIGNMENT - 1;
            for (uint64_t row = 0; row < rows; row += (rows - row + 1) / 2) {
                assert_int_equal(row_of(&window, row * period), row);
                assert_int_equal(row_of(&window, row * period + last_byte), row);
            }
        }
    }
}

static void a_span_beyond_that_is_not_packed(void **state)
{
    assert_int_equal(window_of(4, UINT64_C(1) << 30, 128).rows, 128);
    assert_int_equal(window_of(4, UINT64_C(1) << 30, 129).rows, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_multiplication_finds_every_row),
        cmocka_unit_test(a_span_beyond_that_is_not_packed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
