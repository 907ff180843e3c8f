#include "scheduler/following.h"

#include "base/array.h"
#include "scheduler/alignment.h"
#include "scheduler/axes.h"
#include "scheduler/model.h"

#include <math.h>

/* What may be given up for a neighbour's cut. Noise speaks for that beside a kernel as long, and
 * against it beside a far shorter one, which has less to lose by following. */
static double tie_with_neighbour(const struct yk_choice *choice)
{
    double own = choice->seconds, other = choice->request->neighbour->last_seconds;
    return YK_LEAST_GAIN * own + choice->noise * fmin(own, 2 * other - own);
}

/* The copies that it has seen end with that. */
static bool take_neighbours_cut(struct yk_choice *choice)
{
    const struct yk_profile *neighbour = choice->request->neighbour;
    if (choice->profile->timed)
        yk_search_note(&choice->profile->search, choice->profile->weights, choice->seconds);
    yk_take_rival(choice, 0);
    YK_EACH_BIT(m, choice->profile->members)
        choice->profile->sliced[m].fetching = (struct yk_estimate){0};
    choice->profile->behind = neighbour->behind + 1;
    return true;
}

/* The cut that its data has just been written in costs no copy, so it wins a tie. */
static bool follow(struct yk_choice *choice)
{
    const struct yk_request *request = choice->request;
    struct yk_candidate *kept = choice->kept, *rival = &choice->rival;
    uint32_t members = request->neighbour ? yk_weighted_members(request->neighbour->shares) : 0;
    if (!members || kept->copying == 0 || members & ~request->able ||
        (request->always && members != request->able))
        return false;
    double shares[YK_MAX_MEMBERS], apart = 0;
    yk_cut_shares(&kept->cut, shares);
    YK_EACH_BIT(m, members)
        apart += fabs(shares[m] - request->neighbour->shares[m]);
    memcpy(rival->weights, request->neighbour->shares, sizeof rival->weights);
    double end = yk_choice_end_in_place(choice, kept->weights) + yk_price_of(kept) +
                 tie_with_neighbour(choice);
    double computing = yk_choice_end_in_place(choice, rival->weights);
    if (apart == 0 || computing >= end || !yk_examine_rival(choice) ||
        rival->copying >= kept->copying || computing + yk_price_of(rival) >= end)
        return false;
    if (kept->cut.count == 1 && rival->cut.count == 1) {
        size_t left = choice->decision->left = kept->cut.slices[0].member;
        choice->decision->following = yk_computing_alone(choice, rival->cut.slices[0].member) -
                                      yk_computing_alone(choice, left);
    }
    return take_neighbours_cut(choice);
}

/* Two kernels may give their groups different parts of the data, so that equal shares do not lie
 * together. The other data moves with the boundaries, by the usual rule. */
static bool align(struct yk_choice *choice)
{
    struct yk_profile *profile = choice->profile;
    const struct yk_profile *neighbour = choice->request->neighbour;
    const struct yk_candidate *kept = choice->kept;
    struct yk_alignment found;
    if (!yk_is_time_to_align(profile, neighbour) ||
        profile->beside * kept->copying <= yk_choice_examining(choice, kept->weights) ||
        !yk_align(profile, choice->request, kept, &choice->rival, &found))
        return false;
    double slower =
        yk_choice_end_in_place(choice, found.work) - yk_choice_end_in_place(choice, kept->weights);
    return slower < found.saved + tie_with_neighbour(choice) &&
           (profile->beside - 1) * found.saved >= yk_price_of(&choice->rival) - yk_price_of(kept) &&
           take_neighbours_cut(choice);
}

bool yk_join_neighbour(struct yk_choice *choice)
{
    struct yk_profile *profile = choice->profile;
    const struct yk_profile *neighbour = choice->request->neighbour;
    if (!neighbour || neighbour->members != profile->members || choice->kept->cut.count == 1)
        return follow(choice);
    return yk_is_usual_neighbour(profile, neighbour) && (follow(choice) || align(choice));
}

void yk_note_neighbour(struct yk_profile *profile, const struct yk_profile *neighbour)
{
    if (profile->behind)
        profile->behind = (neighbour->behind + 1) % YK_LOOP_KERNELS;
    if (neighbour->tries_splits)
        profile->leader_until = profile->launches + YK_SETTLED_LAUNCHES;
}
