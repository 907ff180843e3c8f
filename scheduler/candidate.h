/* Turns weights into a cut: along which axis, whether that is safe, and at what price. Pure. */
#pragma once

#include "scheduler/scheduler.h"

struct yk_candidate {
    double weights[YK_MAX_MEMBERS];
    struct yk_cut cut;
    struct yk_fitness fitness;
    const char *why_unsafe; /* then the cut is whole, on the heaviest member */
    double copying;         /* seconds, before it can run */
    double building;
    double merging; /* after each launch, as far as the profile does not know it already */
};

/* The able member with the largest weight; the lead where they tie or `weights` is NULL. */
size_t yk_heaviest(const struct yk_request *request, const double *weights);

/* Fills in the rest from the weights, for that axis, whether or not it is safe. */
void yk_cut_along(const struct yk_request *request, uint64_t axis, bool rows_only,
                  uint64_t first_row, struct yk_candidate *candidate);

/* Fills in the rest from the weights. It cuts along the axis in force, while that is safe. */
void yk_examine(struct yk_profile *profile, const struct yk_request *request,
                struct yk_candidate *candidate);

/* Whether an examined candidate's cut would only be a first guess: see deal.h. */
bool yk_is_to_be_dealt(const struct yk_profile *profile, const struct yk_request *request,
                       const struct yk_candidate *chosen);
