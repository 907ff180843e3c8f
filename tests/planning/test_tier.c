/* Which tier footprints take, and which bytes must then be combined. */
#include "datamove/tier.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    MOST_SLICES = 3,
};

/* Unless a test says otherwise, each slice has a member and a place of its own. */
static struct yk_footprint slices[MOST_SLICES];
static struct yk_party parties[MOST_SLICES];
static struct yk_verdict verdict;

static int start_afresh(void **state)
{
    (void)state;
    yk_verdict_clear(&verdict);
    for (size_t i = 0; i < MOST_SLICES; i++) {
        yk_footprint_clear(&slices[i]);
        parties[i] = (struct yk_party){&slices[i], i, i, false};
    }
    return 0;
}

static void add(struct yk_region *region, uint64_t begin, uint64_t end)
{
    assert_true(yk_region_add_range(region, begin, end));
}

static void writes(size_t slice, unsigned width, uint64_t begin, uint64_t end)
{
    add(&slices[slice].written, begin, end);
    slices[slice].scalar_widths |= width;
}

static void reduces(size_t slice, enum yk_combination combination, unsigned width, uint64_t begin,
                    uint64_t end)
{
    struct yk_band storage;
    struct yk_region region = yk_region_view(&storage, begin, end);
    assert_true(yk_footprint_add_reduction(&slices[slice], combination, width, &region));
}

static void expect(enum yk_tier tier, enum yk_obstacle obstacle)
{
    yk_verdict_clear(&verdict);
    assert_true(yk_judge(parties, MOST_SLICES, &verdict));
    assert_int_equal(verdict.tier, tier);
    assert_int_equal(verdict.obstacle, obstacle);
}

static void expect_overlap(enum yk_combination combination, unsigned width, uint64_t bytes)
{
    uint64_t found = 0;
    for (size_t i = 0; i < verdict.overlap_count; i++) {
        if (verdict.overlaps[i].combination == combination && verdict.overlaps[i].width == width)
            found += yk_region_bytes(&verdict.overlaps[i].region);
    }
    assert_int_equal(found, bytes);
}

static void disjoint_changes_need_no_merge_whatever_their_kind(void **state)
{
    (void)state;
    writes(0, 1 | 4, 0, 100);
    add(&slices[0].synchronised, 0, 100);
    add(&slices[1].read, 0, 200);
    writes(1, 8, 100, 200);
    reduces(2, YK_COMBINE_ADD, 4, 200, 300);
    expect(YK_TIER_RANGES, YK_OBSTACLE_NONE);
    assert_int_equal(verdict.overlap_count, 0);
}

static void only_bytes_that_several_write_are_merged(void **state)
{
    (void)state;
    writes(0, 4, 0, 120);
    writes(1, 4, 100, 240);
    writes(2, 4, 200, 300);
    expect(YK_TIER_MERGE, YK_OBSTACLE_NONE);
    expect_overlap(YK_COMBINE_CHANGED, 4, 20 + 40);
}

static void a_members_own_slices_never_conflict(void **state)
{
    (void)state;
    writes(0, 1, 0, 100);
    writes(1, 4, 0, 100);
    add(&slices[1].synchronised, 0, 100);
    parties[1] = (struct yk_party){&slices[1], 0, 0, false};
    expect(YK_TIER_RANGES, YK_OBSTACLE_NONE);
}

static void mixed_widths_matter_only_between_copies(void **state)
{
    (void)state;
    writes(0, 1, 0, 100);
    writes(1, 4, 0, 100);
    expect(YK_TIER_WHOLE, YK_OBSTACLE_MIXED_WIDTHS);
    parties[1].place = 0;
    expect(YK_TIER_MERGE, YK_OBSTACLE_NONE);
    assert_int_equal(verdict.overlap_count, 0);
}

static void rewritten_neighbours_matter_only_within_one_copy(void **state)
{
    (void)state;
    writes(0, 4, 0, 160);
    writes(1, 4, 0, 160);
    slices[1].rewrites_neighbours = true;
    expect(YK_TIER_MERGE, YK_OBSTACLE_NONE);
    parties[1].place = 0;
    expect(YK_TIER_WHOLE, YK_OBSTACLE_NEIGHBOURS);
}

static void each_range_is_combined_in_its_own_way(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        reduces(i, YK_COMBINE_ADD, 4, 0, 64);
        reduces(i, YK_COMBINE_MIN_SIGNED, 8, 64, 72);
        writes(i, 2, 100, 200);
    }
    expect(YK_TIER_REDUCE, YK_OBSTACLE_NONE);
    expect_overlap(YK_COMBINE_ADD, 4, 64);
    expect_overlap(YK_COMBINE_MIN_SIGNED, 8, 8);
    expect_overlap(YK_COMBINE_CHANGED, 2, 100);
}

static void a_reduction_meets_only_its_own_kind(void **state)
{
    for (int other = 0; other < 4; other++) {
        start_afresh(state);
        reduces(other % 2, YK_COMBINE_ADD, 4, 0, 64);
        if (other == 0)
            add(&slices[2].read, 63, 64);
        else if (other == 1)
            writes(2, 4, 0, 4);
        else
            reduces(2, other == 2 ? YK_COMBINE_OR : YK_COMBINE_ADD, other == 2 ? 4 : 8, 56, 64);
        expect(YK_TIER_WHOLE, YK_OBSTACLE_MIXED_ATOMICS);
    }
}

static void a_synchronised_read_meets_no_change(void **state)
{
    for (size_t reader = 0; reader < 2; reader++) {
        start_afresh(state);
        add(&slices[reader].read, 0, 4);
        add(&slices[reader].synchronised, 0, 4);
        if (reader)
            writes(0, 4, 0, 4);
        else
            reduces(1, YK_COMBINE_ADD, 4, 0, 4);
        expect(YK_TIER_SPECULATE, YK_OBSTACLE_NONE);
        add(&slices[reader].awaited, 0, 4);
        expect(YK_TIER_WHOLE, YK_OBSTACLE_TALK);
    }
}

static void kinds_that_find_no_room_are_synchronised(void **state)
{
    (void)state;
    for (uint64_t kind = 0; kind <= YK_MAX_REDUCTIONS; kind++) {
        for (size_t i = 0; i < 2; i++)
            reduces(i, YK_COMBINE_ADD + kind, 4, 4 * kind, 4 * kind + 4);
        bool fits = kind < YK_MAX_REDUCTIONS;
        expect(fits ? YK_TIER_REDUCE : YK_TIER_WHOLE, fits ? YK_OBSTACLE_NONE : YK_OBSTACLE_TALK);
    }
}

static void views_of_one_buffer_add_up(void **state)
{
    (void)state;
    reduces(0, YK_COMBINE_ADD, 4, 1000, 1004);
    reduces(2, YK_COMBINE_ADD, 4, 0, 4);
    assert_true(yk_footprint_add(&slices[1], &slices[2], 1000));
    yk_footprint_clear(&slices[2]);
    expect(YK_TIER_REDUCE, YK_OBSTACLE_NONE);
    expect_overlap(YK_COMBINE_ADD, 4, 4);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, start_afresh, start_afresh)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(disjoint_changes_need_no_merge_whatever_their_kind),
        TEST(only_bytes_that_several_write_are_merged),
        TEST(a_members_own_slices_never_conflict),
        TEST(mixed_widths_matter_only_between_copies),
        TEST(rewritten_neighbours_matter_only_within_one_copy),
        TEST(each_range_is_combined_in_its_own_way),
        TEST(a_reduction_meets_only_its_own_kind),
        TEST(a_synchronised_read_meets_no_change),
        TEST(kinds_that_find_no_room_are_synchronised),
        TEST(views_of_one_buffer_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
