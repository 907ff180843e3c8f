#include "scheduler/moving.h"

#include "base/array.h"
#include "scheduler/alignment.h"
#include "scheduler/model.h"

#include <math.h>
#include <stdio.h>

/* What of the horizon is this kernel's own time, among the others of its loop. */
static double own_horizon(const struct yk_choice *choice)
{
    double launches = YK_HORIZON_SECONDS / fmax(choice->profile->turn.median, choice->seconds);
    return fmin(fmax(launches, YK_SAMPLE_WINDOW) * choice->seconds, YK_HORIZON_SECONDS);
}

/* A slow spell that meets a shift looks like uneven work, so that must be shown anew too. */
static void renew_search(const struct yk_choice *choice)
{
    struct yk_profile *profile = choice->profile;
    uint32_t best = yk_weighted_members(profile->search.best);
    bool is_barred = best & ~choice->request->able ||
                     (best && choice->request->always && best != profile->members);
    if (is_barred ||
        yk_search_is_stale(&profile->search, choice->seconds, choice->noise, profile->seconds,
                           own_horizon(choice) + YK_SAMPLE_WINDOW * profile->last_seconds)) {
        profile->search = (struct yk_search){.began_at = profile->seconds};
        profile->is_uneven = false;
    }
}

/* Sets the next weights of a split, or the best that a search has left once that is final. Returns
 * the seconds that it aims at. */
static double aim_shift(struct yk_choice *choice, double *target, bool *is_final)
{
    const struct yk_profile *profile = choice->profile;
    bool split = yk_are_several(profile->members);
    double seconds = split ? yk_rebalance(profile, choice->request, target) : 0;
    double stride = !split ? 0
                    : profile->is_uneven
                        ? yk_search_shorten(&profile->search, profile->weights,
                                            yk_grid_groups(choice->request->grid), target)
                        : 1;
    *is_final = stride == 0;
    if (*is_final)
        return yk_search_best(&profile->search, profile->weights, choice->seconds, target);
    choice->stride = stride;
    return seconds;
}

/* Sets the weights that would end first if the data were where they want it, and returns that end.
 * A split that is far from balance may gain as much again as it seems to by a shift. */
static double aim(struct yk_choice *choice, double *target)
{
    const struct yk_profile *profile = choice->profile;
    const struct yk_request *request = choice->request;
    uint32_t members = yk_eligible_members(choice);
    double kept = yk_choice_steady_end(choice, profile->weights), end = kept, to_beat = kept,
           weights[YK_MAX_MEMBERS];
    memcpy(target, profile->weights, sizeof weights);
    if (yk_are_several(profile->members) || (profile->is_uneven && yk_may_split(choice))) {
        bool is_final;
        double seconds = aim_shift(choice, target, &is_final);
        end = yk_choice_start(choice, target) + seconds;
        to_beat = is_final ? end : end - seconds * (1 - seconds / choice->seconds);
    }
    if (request->always)
        return end;
    if (yk_may_split(choice) && members != profile->members &&
        !(profile->is_uneven &&
          (profile->search.lost > 0 || to_beat < end * (1 - YK_LEAST_GAIN)))) {
        yk_balance(profile, request, members, weights);
        if (yk_weighted_members(weights) != yk_weighted_members(target) &&
            yk_choice_steady_end(choice, weights) < to_beat) {
            memcpy(target, weights, sizeof weights);
            to_beat = end = yk_choice_steady_end(choice, target);
        }
    }
    YK_EACH_BIT(m, members) {
        yk_only(m, weights);
        if (yk_choice_steady_end(choice, weights) < to_beat) {
            yk_only(m, target);
            to_beat = end = yk_choice_steady_end(choice, target);
        }
    }
    return end;
}

/* Spells in which one member and then another is slow cancel out. So a shift aims at the mean of
 * the targets since regret began, and gains what that would. */
static double lasting_gain(struct yk_choice *choice, bool shifts, double gain)
{
    struct yk_profile *profile = choice->profile;
    double *target = choice->rival.weights;
    profile->regretted = shifts && profile->regret > 0 ? profile->regretted + 1 : shifts;
    if (!shifts || profile->is_uneven)
        return gain;
    double remembered =
        fmin(profile->regretted, fmax(own_horizon(choice) / choice->seconds, YK_SAMPLE_WINDOW));
    YK_EACH_BIT(m, profile->members)
        target[m] = profile->trend[m] += (target[m] - profile->trend[m]) / remembered;
    return profile->regretted > 1 ? yk_choice_steady_end(choice, choice->kept->weights) -
                                        yk_choice_steady_end(choice, target)
                                  : gain;
}

/* A merge recurs, and so does fetching the data of a kernel that it follows. */
static double recurring_price(const struct yk_choice *choice, bool shifts)
{
    const struct yk_candidate *kept = choice->kept, *rival = &choice->rival;
    double seconds = rival->merging - kept->merging;
    if (choice->profile->behind && choice->request->neighbour &&
        (shifts || !yk_is_split(rival->weights)))
        seconds += yk_misfit_seconds(choice->request, &rival->cut) -
                   yk_misfit_seconds(choice->request, &kept->cut);
    return seconds;
}

/* Whether a shift moves more bytes than each launch does anyway. */
static bool uproots(const struct yk_candidate *kept, const struct yk_candidate *rival)
{
    uint64_t usual = 0, now = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        usual += kept->fitness.traffic.in[m].bytes + kept->fitness.traffic.out[m].bytes;
        now += rival->fitness.traffic.in[m].bytes + rival->fitness.traffic.out[m].bytes;
    }
    return now > 2 * usual;
}

/* A split's data moves only for more than noise could lose within the horizon, or in as long as a
 * new kernel has run. A split that is given up comes back only by a try, so it has all the horizon.
 */
static double noise_price(const struct yk_choice *choice, bool shifts)
{
    const struct yk_profile *profile = choice->profile;
    const struct yk_candidate *kept = choice->kept, *rival = &choice->rival;
    if (!yk_are_several(profile->members) ||
        !(shifts ? uproots(kept, rival) : rival->copying > kept->copying))
        return 0;
    return choice->noise * fmin(profile->launches_before ? INFINITY : profile->seconds,
                                shifts ? own_horizon(choice) : YK_HORIZON_SECONDS);
}

/* A loop that the last process ran is taken to come again. */
bool yk_move_if_it_pays(struct yk_choice *choice)
{
    struct yk_profile *profile = choice->profile;
    struct yk_candidate *kept = choice->kept, *rival = &choice->rival;
    double *target = rival->weights;
    renew_search(choice);
    double gain = yk_choice_steady_end(choice, kept->weights) - aim(choice, target);
    bool was_split = yk_are_several(profile->members);
    bool shifts = was_split && yk_weighted_members(target) == profile->members;
    gain = lasting_gain(choice, shifts, gain);
    double sure = gain - (YK_LEAST_GAIN + (was_split || yk_is_split(target) ? 0 : choice->noise)) *
                             choice->seconds;
    profile->regret = fmax(profile->regret + sure, 0);
    double to_come = was_split ? 0 : (double)profile->launches_before - (double)profile->launches;
    double lost = choice->request->curious ? INFINITY : fmax(profile->regret, sure * to_come);
    struct yk_decision *decision = choice->decision;
    decision->wanted = sure > 0 ? yk_weighted_members(target) & choice->request->unbuilt : 0;
    decision->missed = decision->wanted && profile->timed ? sure : 0;
    if (sure <= 0 || lost < fmax(profile->price, yk_choice_examining(choice, target)))
        return false;

    if (!yk_examine_rival(choice)) {
        /* Footprints are not free, so they are worked out again only within the budget. */
        snprintf(profile->unsafe_because, sizeof profile->unsafe_because, "%s", rival->why_unsafe);
        profile->unsafe_until =
            profile->seconds + YK_BRIEF_SECONDS + choice->seconds * YK_SETTLED_LAUNCHES;
        profile->regret = decision->missed = decision->wanted = 0;
        return false;
    }
    /* A first launch's length is a guess, so its deal finds out whether a build pays. */
    double building = !profile->timed && yk_is_to_be_dealt(profile, choice->request, rival)
                          ? 0
                          : rival->building - kept->building;
    profile->price = YK_HAND_OFF_SECONDS + (rival->copying - kept->copying) + building +
                     noise_price(choice, shifts);
    if (gain * (shifts ? choice->stride : 1) <= recurring_price(choice, shifts) &&
        !choice->request->curious) {
        profile->regret = decision->missed = decision->wanted = 0;
        profile->price = fmax(profile->price, YK_BRIEF_SECONDS);
        return false;
    }
    if (lost < profile->price)
        return false;
    decision->awaits_builds = decision->wanted && building > gain && !choice->request->curious;
    if (decision->awaits_builds)
        return false;
    /* A launch that only evades a queue says nothing of where the next should go. */
    bool evades =
        yk_choice_start(choice, kept->weights) - yk_choice_start(choice, target) > gain / 2;
    bool soon_known = choice->seconds >= YK_LONG_SECONDS && shifts;
    if (profile->timed)
        yk_search_shift(&profile->search, profile->weights, choice->seconds, target);
    yk_take_rival(choice, evades ? 0 : soon_known ? 1 : YK_SETTLED_LAUNCHES);
    return true;
}
