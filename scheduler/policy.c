#include "scheduler/policy.h"

#include "base/array.h"
#include "scheduler/following.h"
#include "scheduler/model.h"
#include "scheduler/moving.h"
#include "scheduler/tries.h"

#include <math.h>

/* Another member may end this very launch sooner, with all that it has to fetch. */
static bool run_whole(struct yk_choice *choice)
{
    struct yk_profile *profile = choice->profile;
    double end = yk_choice_end_in_place(choice, choice->kept->weights) + yk_price_of(choice->kept) -
                 (YK_LEAST_GAIN + choice->noise) * choice->seconds;
    size_t best = YK_NO_MEMBER;
    YK_EACH_BIT(m, yk_are_several(profile->members)
                       ? 0
                       : (profile->timed | profile->used) & choice->request->able) {
        yk_only(m, choice->rival.weights);
        double own = yk_choice_end_in_place(choice, choice->rival.weights);
        if (profile->members == 1U << m || own >= end || !yk_examine_rival(choice) ||
            own + yk_price_of(&choice->rival) >= end)
            continue;
        end = own + yk_price_of(&choice->rival);
        best = m;
    }
    if (best == YK_NO_MEMBER)
        return false;
    yk_only(best, choice->rival.weights);
    yk_examine_rival(choice);
    /* Launches that take turns each follow their data, which may keep them in the longer queue. */
    double regret = profile->regret + yk_choice_start(choice, choice->rival.weights) -
                    yk_choice_start(choice, choice->kept->weights);
    yk_take_rival(choice, 0);
    profile->regret = choice->rival.copying > 0 ? 0 : fmax(regret, 0);
    return true;
}

void yk_choose_weights(struct yk_profile *profile, const struct yk_request *request,
                       struct yk_candidate *chosen, struct yk_decision *decision)
{
    /* What it waited for is no part of the price any more. */
    profile->price = profile->unbuilt & ~request->unbuilt ? 0 : profile->price;
    profile->unbuilt = request->unbuilt;
    if (!profile->members || profile->members & ~request->able) {
        if (request->always)
            yk_balance(profile, request, request->able, chosen->weights);
        else
            yk_only(yk_heaviest(request, NULL), chosen->weights);
        yk_profile_adopt(profile, chosen->weights, 0);
    }
    if (request->neighbour)
        yk_note_neighbour(profile, request->neighbour);
    memcpy(chosen->weights, profile->weights, sizeof chosen->weights);
    yk_examine(profile, request, chosen);
    if (profile->settling || chosen->why_unsafe)
        return;
    struct yk_choice choice = {
        profile,     request,
        chosen,      .decision = decision,
        .stride = 1, .seconds = yk_predict(profile, request, profile->weights, true)};
    YK_EACH_BIT(m, profile->members)
        choice.noise = fmax(choice.noise,
                            (yk_are_several(profile->members) ? profile->sliced : profile->whole)[m]
                                .computing.noise);
    /* A split is better than an idle member, which would draw the data to itself. */
    bool splits = request->always || yk_may_split(&choice);
    if (profile->trial_launches && yk_end_try(&choice))
        return;
    uint32_t members = profile->members;
    if (yk_join_neighbour(&choice) || (splits && yk_move_if_it_pays(&choice)) ||
        (!request->always && run_whole(&choice)) || (!splits && yk_move_if_it_pays(&choice))) {
        /* The tries that a split has won say nothing against it. */
        profile->tries =
            yk_are_several(members) && members != profile->members ? 0 : profile->tries;
        return;
    }
    /* Two kernels that pass data to each other would disturb each other's tries. */
    if (!request->always && !(profile->behind && profile->launches < profile->leader_until))
        yk_try_rival(&choice);
}
