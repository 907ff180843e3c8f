#include "icd/queue/local_size.h"
#include "model.h"
#include "scheduler/shares.h"

#include <math.h>

#define SIDE 12

static struct yk_grid random_grid(uint64_t *seed)
{
    return (struct yk_grid){
        .dimensions = 3,
        .local = {1, 1, 1},
        .groups = {1 + below(seed, SIDE), 1 + below(seed, SIDE), 1 + below(seed, SIDE)},
    };
}

static struct yk_shares random_shares(uint64_t *seed)
{
    struct yk_shares shares = {.at_least_one = below(seed, 2), .rounding = below(seed, 3)};
    for (uint64_t m = below(seed, YK_MAX_MEMBERS); m > 0; m--)
        shares.weights[m] = (double)(below(seed, 4) ? below(seed, 100) : 0);
    shares.weights[below(seed, YK_MAX_MEMBERS)] = 1;
    return shares;
}

static void count_runs(const struct yk_grid *grid, const struct yk_cut *cut,
                       int runs[SIDE][SIDE][SIDE])
{
    for (size_t s = 0; s < cut->count; s++) {
        struct yk_box boxes[YK_MAX_BOXES];
        size_t count = yk_slice_boxes(grid, cut->axis, &cut->slices[s], boxes);
        assert_in_range(count, 1, YK_MAX_BOXES);
        for (const struct yk_box *box = boxes; box < boxes + count; box++)
            for (uint64_t x = 0; x < box->count[0]; x++)
                for (uint64_t y = 0; y < box->count[1]; y++)
                    for (uint64_t z = 0; z < box->count[2]; z++)
                        runs[box->first[0] + x][box->first[1] + y][box->first[2] + z]++;
    }
}

static void every_group_runs_exactly_once(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 20000; round++) {
        uint64_t seed = round;
        struct yk_grid grid = random_grid(&seed);
        struct yk_shares shares = random_shares(&seed);
        shares.first_row = round % 2 * below(&seed, SIDE);
        struct yk_cut cut = yk_cut_by_shares(&grid, below(&seed, 3), &shares);
        int runs[SIDE][SIDE][SIDE] = {0};
        count_runs(&grid, &cut, runs);
        for (uint64_t i = 0; i < (uint64_t)SIDE * SIDE * SIDE; i++) {
            uint64_t x = i % SIDE, y = i / SIDE % SIDE, z = i / SIDE / SIDE;
            assert_int_equal(runs[x][y][z],
                             x < grid.groups[0] && y < grid.groups[1] && z < grid.groups[2]);
        }
        for (size_t s = 0; s < cut.count; s++)
            assert_true(shares.weights[cut.slices[s].member] > 0);
    }
}

static void ratios_hold_to_a_point_from_fifty_groups_on(void **state)
{
    (void)state;
    const struct yk_shares shares = {.weights = {70, 30}, .rounding = YK_ROUND_TO_RATIO};
    for (uint64_t seed = 0, round = 0; round < 5000; round++) {
        struct yk_grid grid = random_grid(&seed);
        struct yk_cut cut = yk_cut_by_shares(&grid, below(&seed, 3), &shares);
        double groups = (double)yk_grid_groups(&grid);
        assert_true(groups < 50 || fabs((double)cut.slices[0].end / groups - 0.7) <= 0.01);
    }
}

static void a_boundary_near_a_row_moves_to_it(void **state)
{
    (void)state;
    const struct yk_grid grid = {2, {0}, {16, 16, 1}, {64, 64, 1}};
    const struct yk_shares shares = {.weights = {70, 30}, .rounding = YK_ROUND_TO_RATIO};
    assert_int_equal(yk_cut_by_shares(&grid, 1, &shares).slices[0].end, 45 * 64);
}

static void each_member_gets_a_group_while_there_are_enough(void **state)
{
    (void)state;
    const struct yk_shares shares = {.weights = {1000, 1, 1, 0, 1}, .at_least_one = true};
    for (uint64_t groups = 1; groups < 10; groups++) {
        const struct yk_grid grid = {1, {0}, {1, 1, 1}, {groups, 1, 1}};
        assert_int_equal(yk_cut_by_shares(&grid, 0, &shares).count, groups < 4 ? groups : 4);
    }
}

static void chosen_local_sizes_divide_the_range_and_keep_the_limits(void **state)
{
    (void)state;
    for (uint64_t seed = 0, round = 0; round < 20000; round++) {
        struct yk_grid grid = {1 + below(&seed, 3), .local = {1, 1, 1}, .groups = {1, 1, 1}};
        uint64_t global[3], item_limits[3], limit = 1 + below(&seed, 1024);
        for (size_t d = 0; d < 3; d++) {
            global[d] = d < grid.dimensions ? 1 + below(&seed, 5000) : 1;
            item_limits[d] = 1 + below(&seed, 1024);
        }
        yk_choose_local_size(&grid, global, limit, item_limits, round % 2);
        assert_in_range(yk_grid_group_size(&grid), 1, limit);
        for (size_t d = 0; d < 3; d++) {
            assert_int_equal(grid.local[d] * grid.groups[d], global[d]);
            assert_true(grid.local[d] <= item_limits[d]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_group_runs_exactly_once),
        cmocka_unit_test(ratios_hold_to_a_point_from_fifty_groups_on),
        cmocka_unit_test(a_boundary_near_a_row_moves_to_it),
        cmocka_unit_test(each_member_gets_a_group_while_there_are_enough),
        cmocka_unit_test(chosen_local_sizes_divide_the_range_and_keep_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
