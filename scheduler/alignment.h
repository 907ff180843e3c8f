/* Finds the cut whose boundaries lie where another kernel has left the data. Pure. */
#pragma once

#include "scheduler/candidate.h"

/* What a cut that has been judged must fetch of the neighbour's data. */
double yk_misfit_seconds(const struct yk_request *request, const struct yk_cut *cut);

/* Counts a launch beside that neighbour. What precedes a loop's first turn says nothing of the
 * others, so it shifts no boundary. */
bool yk_is_usual_neighbour(struct yk_profile *profile, const struct yk_profile *neighbour);

/* Looking costs footprints, so it is done each time that the launches beside one cut of the
 * neighbour's have doubled. Counts one. */
bool yk_is_time_to_align(struct yk_profile *profile, const struct yk_profile *neighbour);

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

/* Ratios fix how many groups each member gets, but not where the first slice begins. Where the
 * last groups are idle, that decides how the work is shared. Replaces an examined split, by the
 * rule on moving data, with one that saves most of the copies and shares the data no less evenly.
 */
void yk_rotate(struct yk_profile *profile, const struct yk_request *request,
               struct yk_candidate *chosen);
