#include "model.h"

static bool paint(const struct yk_block *block, void *context)
{
    bool *painted = context;
    assert_true(block->size > 0 && block->rows > 0);
    for (uint64_t row = 0; row < block->rows; row++) {
        for (uint64_t i = 0; i < block->size; i++) {
            uint64_t byte = block->start + row * block->pitch + i;
            assert_true(byte < MODEL_BYTES && !painted[byte]);
            painted[byte] = true;
        }
    }
    return true;
}

static void assert_matches(const struct modelled *set)
{
    uint64_t count = 0, first = 0, last = 0;
    for (uint64_t byte = 0; byte < MODEL_BYTES; byte++) {
        if (yk_region_has(&set->region, byte) != set->bytes[byte])
            fail_msg("byte %zu differs", (size_t)byte);
        if (set->bytes[byte]) {
            first = count++ ? first : byte;
            last = byte + 1;
        }
    }
    assert_int_equal(yk_region_bytes(&set->region), count);
    assert_int_equal(yk_region_hull(&set->region).begin, first);
    assert_int_equal(yk_region_hull(&set->region).end, last);
    assert_int_equal(yk_region_is_empty(&set->region), count == 0);
    bool painted[MODEL_BYTES] = {0};
    assert_true(yk_region_each_block(&set->region, paint, painted));
    assert_memory_equal(painted, set->bytes, MODEL_BYTES);
}

static void shift_at_random(uint64_t *seed, struct modelled *set)
{
    struct yk_span hull = yk_region_hull(&set->region);
    uint64_t size = hull.end - hull.begin, begin = below(seed, MODEL_BYTES - size + 1);
    assert_true(yk_region_shift(&set->region, (int64_t)begin - (int64_t)hull.begin));
    bool moved[MODEL_BYTES] = {0};
    memcpy(moved + begin, set->bytes + hull.begin, size);
    memcpy(set->bytes, moved, MODEL_BYTES);
}

static void combine_at_random(uint64_t *seed, struct modelled *set, const struct modelled *other)
{
    uint64_t choice = below(seed, 7);
    if (choice < 4)
        assert_true(yk_region_add(&set->region, &other->region));
    else if (choice < 6)
        assert_true(yk_region_remove(&set->region, &other->region));
    else
        assert_true(yk_region_keep(&set->region, &other->region));
    for (size_t i = 0; i < MODEL_BYTES; i++) {
        bool a = set->bytes[i], b = other->bytes[i];
        set->bytes[i] = choice < 4 ? a || b : choice < 6 ? a && !b : a && b;
    }
}

static void random_operations_match_a_model_of_bytes(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 1500; round++) {
        uint64_t seed = round;
        struct modelled set, other;
        random_region(&seed, &set);
        for (int step = 0; step < 10; step++) {
            random_region(&seed, &other);
            assert_matches(&other);
            bool overlaps = false, covers = true;
            for (size_t i = 0; i < MODEL_BYTES; i++) {
                overlaps |= set.bytes[i] && other.bytes[i];
                covers &= set.bytes[i] || !other.bytes[i];
            }
            assert_int_equal(yk_region_overlaps(&set.region, &other.region), overlaps);
            assert_int_equal(yk_region_covers(&set.region, &other.region), covers);
            combine_at_random(&seed, &set, &other);
            if (below(&seed, 3) == 0)
                shift_at_random(&seed, &set);
            assert_matches(&set);
            yk_region_clear(&other.region);
        }
        yk_region_clear(&set.region);
    }
}

static struct yk_region columns(uint64_t first, uint64_t end, uint64_t pitch, uint64_t rows)
{
    struct yk_region region = {0};
    assert_true(yk_region_add_range(&region, first, end));
    assert_true(yk_region_repeat(&region, pitch, rows));
    return region;
}

static bool count_block(const struct yk_block *block, void *context)
{
    (void)block;
    ++*(size_t *)context;
    return true;
}

static size_t count_blocks(const struct yk_region *region)
{
    size_t count = 0;
    yk_region_each_block(region, count_block, &count);
    return count;
}

static void columns_of_a_huge_matrix_stay_one_block(void **state)
{
    (void)state;
    const uint64_t rows = 1000000000, pitch = 4000;
    struct yk_region left = columns(0, 1000, pitch, rows), right = {0};
    assert_true(yk_region_add_range(&right, 0, rows * pitch));
    assert_true(yk_region_remove(&right, &left));
    assert_int_equal(count_blocks(&right), 1);
    assert_int_equal(yk_region_bytes(&right), rows * 3000);
    assert_true(yk_region_add(&right, &left));
    assert_int_equal(yk_region_weight(&right), 1);
    yk_region_clear(&left);
    yk_region_clear(&right);
}

static void rows_added_one_by_one_become_one_block(void **state)
{
    (void)state;
    struct yk_region region = {0};
    for (uint64_t row = 0; row < 1000; row++)
        assert_true(yk_region_add_range(&region, 90 + row * 100, 120 + row * 100));
    assert_int_equal(count_blocks(&region), 1);
    yk_region_clear(&region);
}

static void unrelated_strides_cost_only_the_coarser_ones_runs(void **state)
{
    (void)state;
    struct yk_region fine = columns(0, 1, 2, 500000000), coarse = columns(0, 999, 10000019, 100);
    assert_true(yk_region_keep(&fine, &coarse));
    assert_int_equal(yk_region_bytes(&fine), 50 * 500 + 50 * 499);
    assert_true(yk_region_weight(&fine) <= 300);
    yk_region_clear(&fine);
    yk_region_clear(&coarse);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_operations_match_a_model_of_bytes),
        cmocka_unit_test(columns_of_a_huge_matrix_stay_one_block),
        cmocka_unit_test(rows_added_one_by_one_become_one_block),
        cmocka_unit_test(unrelated_strides_cost_only_the_coarser_ones_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
