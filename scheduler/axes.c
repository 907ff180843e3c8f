#include "scheduler/axes.h"

#include "scheduler/tuning.h"

#include <math.h>
#include <string.h>

#define UNDECIDED YK_AXES

/* Beside the other kernels that are decided. */
static double cost_along(const struct yk_loop *loop, const size_t *axes, size_t kernel, size_t axis)
{
    double cost = loop->own[kernel][axis] + loop->passing[kernel][kernel][axis][axis];
    for (size_t other = 0; other < loop->count; other++)
        if (other != kernel && axes[other] != UNDECIDED)
            cost += loop->passing[kernel][other][axis][axes[other]] +
                    loop->passing[other][kernel][axes[other]][axis];
    return cost;
}

static double cost_of(const struct yk_loop *loop, const size_t *axes)
{
    double cost = 0;
    for (size_t writer = 0; writer < loop->count; writer++) {
        cost += loop->own[writer][axes[writer]];
        for (size_t reader = 0; reader < loop->count; reader++)
            cost += loop->passing[writer][reader][axes[writer]][axes[reader]];
    }
    return cost;
}

/* Decides the kernel that would lose most by its second-best axis. Returns false if none is left.
 */
static bool decide_next(const struct yk_loop *loop, const size_t *in_force, size_t *axes)
{
    size_t chosen = loop->count, chosen_axis = 0;
    double most = -1;
    for (size_t kernel = 0; kernel < loop->count; kernel++) {
        if (axes[kernel] != UNDECIDED)
            continue;
        size_t best = in_force[kernel];
        double least = cost_along(loop, axes, kernel, best), second = INFINITY;
        for (size_t axis = 0; axis < YK_AXES; axis++) {
            double cost =
                axis == in_force[kernel] ? INFINITY : cost_along(loop, axes, kernel, axis);
            second = fmin(second, fmax(cost, least));
            best = cost < least ? axis : best;
            least = fmin(least, cost);
        }
        if (second - least > most) {
            most = second - least;
            chosen = kernel;
            chosen_axis = best;
        }
    }
    if (chosen < loop->count)
        axes[chosen] = chosen_axis;
    return chosen < loop->count;
}

/* Changing one kernel at a time would stop at a chain that gains only if all of it turns. So each
 * kernel and axis is tried as a seed, which the others then fit in with. */
bool yk_choose_axes(const struct yk_loop *loop, size_t axes[YK_LOOP_KERNELS])
{
    size_t in_force[YK_LOOP_KERNELS], tried[YK_LOOP_KERNELS];
    memcpy(in_force, axes, sizeof in_force);
    double to_beat = cost_of(loop, in_force) * (1 - YK_LEAST_GAIN);
    bool changed = false;
    for (size_t seed = 0; seed < loop->count * YK_AXES; seed++) {
        if (isinf(loop->own[seed / YK_AXES][seed % YK_AXES]))
            continue;
        for (size_t kernel = 0; kernel < YK_LOOP_KERNELS; kernel++)
            tried[kernel] = kernel == seed / YK_AXES ? seed % YK_AXES : UNDECIDED;
        while (decide_next(loop, in_force, tried))
            continue;
        if (cost_of(loop, tried) < to_beat) {
            to_beat = cost_of(loop, tried);
            memcpy(axes, tried, sizeof tried);
            changed = true;
        }
    }
    return changed;
}
