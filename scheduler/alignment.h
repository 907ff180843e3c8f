/* Finds the cut whose boundaries lie where another kernel has left the data. Pure. */
#pragma once

#include "scheduler/candidate.h"

struct yk_alignment {
    double saved; /* seconds of copying, in each launch */
    /* The weights under which the old cut's slices would be as much work as the new ones. Some
     * groups may be idle, so work is taken to grow with the data. */
    double work[YK_MAX_MEMBERS];
};

/* Starts from an examined split. Returns false unless `aligned` is safe, saves enough to tell, and
 * leaves only halos to move. */
bool yk_align(struct yk_profile *profile, const struct yk_request *request,
              const struct yk_candidate *kept, struct yk_candidate *aligned,
              struct yk_alignment *alignment);
