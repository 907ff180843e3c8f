/* Chooses the axes of a loop's kernels together, so that least passes between members. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define YK_LOOP_KERNELS 16
#define YK_AXES 3

/* Costs are in seconds. */
struct yk_loop {
    size_t count;
    /* What a kernel costs along an axis whatever the others do; infinite if it cannot be cut so. */
    double own[YK_LOOP_KERNELS][YK_AXES];
    /* What it costs to bring one's results to another: by writer, reader, and the axis of each. */
    double passing[YK_LOOP_KERNELS][YK_LOOP_KERNELS][YK_AXES][YK_AXES];
};

/* `axes` has each kernel's in force, which must cost no infinity. Returns whether it has changed
 * them, which it does only for a clear gain. */
bool yk_choose_axes(const struct yk_loop *loop, size_t axes[YK_LOOP_KERNELS]);
