/* Turns weights into a cut: along which axis, and whether any is safe. Pure. */
#pragma once

#include "scheduler/scheduler.h"

/* The able member with the largest weight; the lead where they tie or `weights` is NULL. */
size_t yk_heaviest(const struct yk_request *request, const double *weights);

/* The copies that a cut needs before it can run. */
struct yk_price {
    double seconds, bytes;
};

struct yk_price yk_price_of(const struct yk_request *request, const struct yk_cut *cut);

/* Cuts along the axis in force, while that is safe. Where nothing is safe, the launch goes whole to
 * the heaviest member, and the result says why. */
struct yk_fitness yk_arrange(struct yk_profile *profile, const struct yk_request *request,
                             const double *weights, struct yk_cut *cut);
