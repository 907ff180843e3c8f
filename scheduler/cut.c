#include "scheduler/cut.h"

#include "base/array.h"

#include <math.h>

/* Large enough to fill a GPU's compute unit and a CPU's vector loop. */
#define GOOD_GROUP_SIZE 256
#define LEAST_GOOD_GROUP_SIZE 32
/* Enough groups along the slowest dimension to cut it to within a point. */
#define GOOD_ROW_COUNT 128

/* The dimensions from slowest to fastest, and how many groups one step of each spans. */
struct order {
    size_t dimension[3];
    uint64_t unit[3];
};

static struct order order_of(const struct yk_grid *grid, uint64_t axis)
{
    struct order order = {.dimension = {axis, axis == 2 ? 1 : 2, axis == 0 ? 1 : 0}};
    order.unit[2] = 1;
    order.unit[1] = grid->groups[order.dimension[2]];
    order.unit[0] = order.unit[1] * grid->groups[order.dimension[1]];
    return order;
}

void yk_cut_whole(const struct yk_grid *grid, size_t member, struct yk_cut *cut)
{
    cut->axis = 0;
    cut->count = 1;
    cut->slices[0] = (struct yk_slice){member, 0, yk_grid_groups(grid)};
}

void yk_cut_shares(const struct yk_cut *cut, double shares[YK_MAX_MEMBERS])
{
    memset(shares, 0, YK_MAX_MEMBERS * sizeof *shares);
    for (const struct yk_slice *slice = cut->slices; slice < cut->slices + cut->count; slice++)
        shares[slice->member] =
            (double)(slice->end - slice->begin) / (double)cut->slices[cut->count - 1].end;
}

uint32_t yk_cut_members(const struct yk_cut *cut)
{
    uint32_t members = 0;
    for (size_t i = 0; i < cut->count; i++)
        members |= 1U << cut->slices[i].member;
    return members;
}

size_t yk_slice_boxes(const struct yk_grid *grid, uint64_t axis, const struct yk_slice *slice,
                      struct yk_box boxes[YK_MAX_BOXES])
{
    struct order order = order_of(grid, axis);
    size_t count = 0;
    for (uint64_t at = slice->begin; at < slice->end; count++) {
        size_t level = 0;
        while (level < 2 && (at % order.unit[level] || slice->end - at < order.unit[level]))
            level++;
        struct yk_box *box = &boxes[count];
        *box = yk_grid_box(grid);
        for (size_t outer = 0; outer <= level; outer++) {
            size_t d = order.dimension[outer];
            box->first[d] = at / order.unit[outer] % grid->groups[d];
            box->count[d] = 1;
        }
        size_t d = order.dimension[level];
        box->count[d] =
            YK_MIN((slice->end - at) / order.unit[level], grid->groups[d] - box->first[d]);
        at += box->count[d] * order.unit[level];
    }
    return count;
}

/* Whole numbers in proportion to the weights: each spare group goes to who is furthest short. */
static void apportion(const struct yk_shares *shares, uint64_t total, uint64_t *counts)
{
    double sum = 0, due[YK_MAX_MEMBERS];
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        sum += shares->weights[m];
    uint64_t left = total;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        due[m] = shares->weights[m] / sum * (double)total;
        counts[m] = due[m] < (double)left ? (uint64_t)due[m] : left;
        left -= counts[m];
    }
    for (; left; left--) {
        size_t shortest = YK_MAX_MEMBERS;
        for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
            if (shares->weights[m] > 0 &&
                (shortest == YK_MAX_MEMBERS ||
                 due[m] - (double)counts[m] > due[shortest] - (double)counts[shortest]))
                shortest = m;
        counts[shortest]++;
    }
    for (size_t m = 0; shares->at_least_one && m < YK_MAX_MEMBERS; m++) {
        size_t richest = 0;
        for (size_t other = 0; other < YK_MAX_MEMBERS; other++)
            richest = counts[other] > counts[richest] ? other : richest;
        if (shares->weights[m] > 0 && counts[m] == 0 && counts[richest] > 1) {
            counts[richest]--;
            counts[m]++;
        }
    }
}

/* Moves a boundary, which stays strictly between `low` and `high`, to the coarsest unit in reach.
 */
static uint64_t round_boundary(const struct order *order, uint64_t at, uint64_t low, uint64_t high,
                               double reach)
{
    for (size_t level = 0; level < 2; level++) {
        uint64_t unit = order->unit[level], nearest = (at + unit / 2) / unit * unit;
        if (nearest <= low)
            nearest = (low / unit + 1) * unit;
        if (nearest >= high)
            nearest = (high - 1) / unit * unit;
        if (nearest > low && fabs((double)nearest - (double)at) <= reach)
            return nearest;
    }
    return YK_MAX(at, low + 1);
}

struct yk_cut yk_cut_by_shares(const struct yk_grid *grid, uint64_t axis,
                               const struct yk_shares *shares)
{
    uint64_t total = yk_grid_groups(grid), counts[YK_MAX_MEMBERS];
    apportion(shares, total, counts);
    size_t members[YK_MAX_MEMBERS], count = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (counts[m])
            members[count++] = m;

    struct order order = order_of(grid, axis);
    struct yk_cut cut = {.axis = axis};
    uint64_t begin = 0, rank = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t own = counts[members[i]], end = total;
        rank += own;
        if (i + 1 < count) {
            uint64_t next = counts[members[i + 1]];
            double reach = INFINITY;
            /* Rounding to whole groups has used up to half a group of the point already. */
            if (shares->rounding == YK_ROUND_TO_RATIO)
                reach = (0.009 * (double)total - 0.5) / (count > 2 ? 2 : 1);
            else if (shares->rounding == YK_ROUND_TO_FINISH)
                reach = 0.02 * (double)YK_MIN(own, next);
            end = round_boundary(&order, rank, begin, rank + next, reach);
        }
        if (begin < end)
            cut.slices[cut.count++] = (struct yk_slice){members[i], begin, end};
        begin = end;
    }
    return cut;
}

static uint64_t largest_divisor(uint64_t number, uint64_t limit)
{
    uint64_t divisor = YK_MAX(YK_MIN(number, limit), 1);
    while (number % divisor)
        divisor--;
    return divisor;
}

void yk_choose_local_size(struct yk_grid *grid, const uint64_t global[3], uint64_t group_limit,
                          const uint64_t item_limits[3], bool may_split)
{
    uint64_t size = 1, budget = YK_MIN(group_limit, GOOD_GROUP_SIZE);
    for (size_t d = 0; d < 3; d++) {
        uint64_t limit = YK_MIN(budget / size, item_limits[d]);
        if (may_split && d + 1 == grid->dimensions)
            limit = YK_MIN(limit, YK_MAX(global[d] / GOOD_ROW_COUNT,
                                         (LEAST_GOOD_GROUP_SIZE + size - 1) / size));
        uint64_t local = largest_divisor(global[d], limit);
        /* A size with no small divisor, such as 4 x 257, is better off with a large one. */
        if (d == 0 && local < LEAST_GOOD_GROUP_SIZE / 4)
            local = largest_divisor(global[d], YK_MIN(YK_MIN(group_limit, item_limits[d]),
                                                      YK_MAX(global[d] / 2, limit)));
        grid->local[d] = local;
        grid->groups[d] = global[d] / local;
        size *= local;
    }
}
