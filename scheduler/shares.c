#include "scheduler/shares.h"

#include "base/array.h"
#include "scheduler/tuning.h"

#include <math.h>
#include <string.h>

/* A spare group goes to the member with the least: ratios count how far it is short, and speeds
 * when it would end. */
static double claim_of(const struct yk_shares *shares, double due, uint64_t count)
{
    return shares->rounding == YK_ROUND_TO_RATIO ? (double)count - due : ((double)count + 1) / due;
}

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
        size_t best = YK_MAX_MEMBERS;
        for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
            if (shares->weights[m] > 0 &&
                (best == YK_MAX_MEMBERS ||
                 claim_of(shares, due[m], counts[m]) < claim_of(shares, due[best], counts[best])))
                best = m;
        counts[best]++;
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

void yk_round_to_groups(uint64_t groups, bool at_least_one, double *weights)
{
    struct yk_shares shares = {.at_least_one = at_least_one, .rounding = YK_ROUND_TO_FINISH};
    uint64_t counts[YK_MAX_MEMBERS];
    memcpy(shares.weights, weights, sizeof shares.weights);
    apportion(&shares, groups, counts);
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        weights[m] = (double)counts[m] / (double)groups;
}

/* Moves a boundary, which stays strictly between `low` and `high`, to the coarsest unit in reach.
 */
static uint64_t round_boundary(const struct yk_order *order, uint64_t at, uint64_t low,
                               uint64_t high, double reach)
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

    struct yk_order order = yk_order_of(grid, axis);
    struct yk_cut cut = {.axis = axis};
    uint64_t skipped = count > 1 ? shares->first_row % grid->groups[axis] * order.unit[0] : 0;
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
                reach = YK_LEAST_GAIN * (double)YK_MIN(own, next);
            end = round_boundary(&order, rank, begin, rank + next, reach);
        }
        if (begin < end)
            cut.slices[cut.count++] = (struct yk_slice){members[i], skipped + begin, skipped + end};
        begin = end;
    }
    return cut;
}
