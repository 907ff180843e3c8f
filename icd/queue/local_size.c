#include "icd/queue/local_size.h"

#include "base/array.h"

/* Large enough to fill a GPU's compute unit and a CPU's vector loop. */
#define GOOD_GROUP_SIZE 256
#define LEAST_GOOD_GROUP_SIZE 32
/* Enough groups along the slowest dimension to cut it to within a point. */
#define GOOD_ROW_COUNT 128

static uint64_t largest_divisor(uint64_t number, uint64_t limit)
{
    if (number <= limit || limit <= 1)
        return YK_MAX(YK_MIN(number, limit), 1);
    /* Divisions are slow, so this tries whichever are fewer: the divisors, or the quotients. */
    uint64_t quotient = (number + limit - 1) / limit;
    for (; quotient < limit; quotient++)
        if (number % quotient == 0)
            return number / quotient;
    while (number % limit)
        limit--;
    return limit;
}

void yk_choose_local_size(struct yk_grid *grid, const uint64_t global[3], uint64_t group_limit,
                          const uint64_t item_limits[3], bool may_split)
{
    uint64_t size = 1, budget = YK_MIN(group_limit, GOOD_GROUP_SIZE);
    for (size_t d = 0; d < grid->dimensions; d++) {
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
