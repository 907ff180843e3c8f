/* Looks for the best cut of uneven work, where speeds tell only its direction. Pure. */
#pragma once

#include "base/grid.h"
#include "scheduler/tuning.h"

#include <stdbool.h>

/* All zeroes: none is under way. */
struct yk_search {
    double last_shift[YK_MAX_MEMBERS];
    double best[YK_MAX_MEMBERS], best_seconds; /* the quickest weights that it has left */
    double lost;                               /* seconds, in the cuts that were slower */
    double seconds;                            /* of the weights in force, when first timed */
    double began_at;                           /* of the kernel's seconds */
    bool has_gone_back;                        /* to the best, which ends it */
};

/* Takes what a launch now needs. Returns whether it is time to forget what the search has found:
 * `patience` seconds after the budget for learning has paid for what noise does not explain of its
 * losses, or once that time has changed beyond the noise with no shift. */
bool yk_search_is_stale(struct yk_search *search, double seconds, double noise, double now,
                        double patience);

/* Shortens the shift from `weights` to `target`, and returns by what factor. That is 0 once the
 * search has closed in, to one of so many groups. */
double yk_search_shorten(const struct yk_search *search, const double *weights, uint64_t groups,
                         double *target);

/* Of `weights`, under which a launch takes those seconds, and those before them: sets the quickest,
 * and returns its seconds. */
double yk_search_best(const struct yk_search *search, const double *weights, double seconds,
                      double *best);

/* Enter that `weights`, which took those seconds, are left: for another kernel's, and for `target`.
 */
void yk_search_note(struct yk_search *search, const double *weights, double seconds);
void yk_search_shift(struct yk_search *search, const double *weights, double seconds,
                     const double *target);
