/* The vectorised merge against a scalar model, at every length and alignment. */
#include "executor/combine.h"
#include "tests/planning/model.h"

#include <math.h>

#define MOST_BYTES 80

static uint64_t scalar_at(const unsigned char *bytes, unsigned width)
{
    uint64_t value = 0;
    memcpy(&value, bytes, width);
    return value;
}

static uint64_t combined(enum yk_combination combination, unsigned width, uint64_t own,
                         uint64_t before, uint64_t after)
{
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    const uint64_t results[] = {
        [YK_COMBINE_CHANGED] = after != before ? after : own,
        [YK_COMBINE_ADD] = own + after - before,
        [YK_COMBINE_MIN_SIGNED] = (after ^ sign) < (own ^ sign) ? after : own,
        [YK_COMBINE_MIN_UNSIGNED] = after < own ? after : own,
        [YK_COMBINE_MAX_SIGNED] = (after ^ sign) > (own ^ sign) ? after : own,
        [YK_COMBINE_MAX_UNSIGNED] = after > own ? after : own,
        [YK_COMBINE_AND] = own & after,
        [YK_COMBINE_OR] = own | after,
        [YK_COMBINE_XOR] = own ^ after ^ before,
    };
    return results[combination];
}

static void every_combination_matches_the_model(void **state)
{
    for (uint64_t seed = 1, round = 0; round < 50000; round++) {
        enum yk_combination combination = below(&seed, YK_COMBINE_XOR + 1);
        unsigned width = combination ? 4U << below(&seed, 2) : 1U << below(&seed, 4);
        size_t start = below(&seed, 8), end = start + below(&seed, MOST_BYTES - 8);
        unsigned char own[MOST_BYTES], before[MOST_BYTES], after[MOST_BYTES], model[MOST_BYTES];
        for (size_t i = 0; i < MOST_BYTES; i++) {
            model[i] = own[i] = (unsigned char)below(&seed, 256);
            before[i] = (unsigned char)below(&seed, 256);
            after[i] = below(&seed, 5) ? before[i] : (unsigned char)below(&seed, 256);
        }
        size_t at = start;
        for (; at + width <= end; at += width) {
            uint64_t value = combined(combination, width, scalar_at(own + at, width),
                                      scalar_at(before + at, width), scalar_at(after + at, width));
            memcpy(model + at, &value, width);
        }
        for (; at < end; at++)
            model[at] = after[at] != before[at] ? after[at] : own[at];
        yk_combine(combination, width, own + start, before + start, after + start, end - start);
        assert_memory_equal(own, model, MOST_BYTES);
    }
}

static void a_wide_pixel_is_taken_whole(void **state)
{
    unsigned char own[32], before[32] = {0}, after[32] = {[15] = 1};
    memset(own, 7, sizeof own);
    yk_combine(YK_COMBINE_CHANGED, 16, own, before, after, sizeof own);
    for (size_t i = 0; i < sizeof own; i++)
        assert_int_equal(own[i], i < 16 ? after[i] : 7);
}

static void float_sums_add_what_the_member_has_added(void **state)
{
    float own[] = {1, INFINITY, 3, 5}, pair[] = {0x1p30f, 1};
    const float before[] = {10, INFINITY, NAN, -1}, after[] = {12.5f, INFINITY, NAN, INFINITY};
    yk_combine(YK_COMBINE_ADD_FLOAT, 4, (void *)own, (const void *)before, (const void *)after,
               sizeof own);
    assert_memory_equal(own, ((float[]){3.5f, INFINITY, 3, INFINITY}), sizeof own);
    yk_combine(YK_COMBINE_ADD_FLOAT_PAIR, 8, (void *)pair, (const void *)(float[]){0x1p29f, 2},
               (const void *)(float[]){0x1p30f, 7}, sizeof pair);
    assert_memory_equal(pair, ((float[]){0x3p29f, 6}), sizeof pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_combination_matches_the_model),
        cmocka_unit_test(a_wide_pixel_is_taken_whole),
        cmocka_unit_test(float_sums_add_what_the_member_has_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
