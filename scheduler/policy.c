#include "scheduler/policy.h"

#include "base/array.h"
#include "scheduler/alignment.h"
#include "scheduler/axes.h"
#include "scheduler/model.h"

#include <math.h>
#include <stdio.h>

struct choice {
    struct yk_profile *profile;
    const struct yk_request *request;
    struct yk_candidate *kept; /* of the weights in force */
    struct yk_candidate rival;
    struct yk_decision *decision; /* for what it says of builds */
    double seconds;               /* of a steady launch under those weights */
    double stride;                /* the part of a shift that is made at once */
    double noise;                 /* of their members' times, as a fraction */
};

static bool is_split(const double *weights)
{
    return yk_are_several(yk_weighted_members(weights));
}

/* Sending a tiny launch to an idle member costs more than it saves, however long the queue. */
static double start_of(const struct choice *choice, const double *weights)
{
    return choice->seconds < YK_SPLIT_SECONDS
               ? 0
               : yk_start_of(choice->request, yk_weighted_members(weights));
}

static double steady_end(const struct choice *choice, const double *weights)
{
    return start_of(choice, weights) + yk_predict(choice->profile, choice->request, weights, true);
}

static double end_in_place(const struct choice *choice, const double *weights)
{
    return start_of(choice, weights) + yk_predict(choice->profile, choice->request, weights, false);
}

static double price_of(const struct yk_candidate *candidate)
{
    return candidate->copying + candidate->building + candidate->merging;
}

/* Unless the same cut has been examined before. */
static double examining(const struct choice *choice, const double *weights)
{
    return choice->profile->examining.median * __builtin_popcount(yk_weighted_members(weights));
}

/* What of the horizon is this kernel's own time, among the others of its loop. */
static double own_horizon(const struct choice *choice)
{
    double launches = YK_HORIZON_SECONDS / fmax(choice->profile->turn.median, choice->seconds);
    return fmin(fmax(launches, YK_SAMPLE_WINDOW) * choice->seconds, YK_HORIZON_SECONDS);
}

static void take_rival(struct choice *choice, unsigned settling)
{
    yk_profile_adopt(choice->profile, choice->rival.weights, settling);
    *choice->kept = choice->rival;
}

static bool examine(struct choice *choice)
{
    yk_examine(choice->profile, choice->request, &choice->rival);
    return !choice->rival.why_unsafe;
}

/* What may be given up for a neighbour's cut. Noise speaks for that beside a kernel as long, and
 * against it beside a far shorter one, which has less to lose by following. */
static double tie_with_neighbour(const struct choice *choice)
{
    double own = choice->seconds, other = choice->request->neighbour->last_seconds;
    return YK_LEAST_GAIN * own + choice->noise * fmin(own, 2 * other - own);
}

/* The copies that it has seen end with that. */
static bool take_neighbours_cut(struct choice *choice)
{
    const struct yk_profile *neighbour = choice->request->neighbour;
    take_rival(choice, 0);
    YK_EACH_BIT(m, choice->profile->members)
        choice->profile->sliced[m].fetching = (struct yk_estimate){0};
    choice->profile->behind = neighbour->behind + 1;
    return true;
}

/* The cut that its data has just been written in costs no copy, so it wins a tie. */
static bool follow(struct choice *choice)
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
    double end = end_in_place(choice, kept->weights) + price_of(kept) + tie_with_neighbour(choice);
    double computing = end_in_place(choice, rival->weights);
    if (apart == 0 || computing >= end || !examine(choice) || rival->copying >= kept->copying ||
        computing + price_of(rival) >= end)
        return false;
    return take_neighbours_cut(choice);
}

/* Two kernels may give their groups different parts of the data, so that equal shares do not lie
 * together. The other data moves with the boundaries, by the usual rule. */
static bool align(struct choice *choice)
{
    struct yk_profile *profile = choice->profile;
    const struct yk_profile *neighbour = choice->request->neighbour;
    const struct yk_candidate *kept = choice->kept;
    struct yk_alignment found;
    if (!yk_is_time_to_align(profile, neighbour) ||
        profile->beside * kept->copying <= examining(choice, kept->weights) ||
        !yk_align(profile, choice->request, kept, &choice->rival, &found))
        return false;
    double slower = end_in_place(choice, found.work) - end_in_place(choice, kept->weights);
    return slower < found.saved + tie_with_neighbour(choice) &&
           (profile->beside - 1) * found.saved >= price_of(&choice->rival) - price_of(kept) &&
           take_neighbours_cut(choice);
}

static bool join_neighbour(struct choice *choice)
{
    struct yk_profile *profile = choice->profile;
    const struct yk_profile *neighbour = choice->request->neighbour;
    if (!neighbour || neighbour->members != profile->members || choice->kept->cut.count == 1)
        return follow(choice);
    return yk_is_usual_neighbour(profile, neighbour) && (follow(choice) || align(choice));
}

/* Another member may end this very launch sooner, with all that it has to fetch. */
static bool run_whole(struct choice *choice)
{
    struct yk_profile *profile = choice->profile;
    double end = end_in_place(choice, choice->kept->weights) + price_of(choice->kept) -
                 (YK_LEAST_GAIN + choice->noise) * choice->seconds;
    size_t best = YK_NO_MEMBER;
    YK_EACH_BIT(m, yk_are_several(profile->members)
                       ? 0
                       : (profile->timed | profile->used) & choice->request->able) {
        yk_only(m, choice->rival.weights);
        double own = end_in_place(choice, choice->rival.weights);
        if (profile->members == 1U << m || own >= end || !examine(choice) ||
            own + price_of(&choice->rival) >= end)
            continue;
        end = own + price_of(&choice->rival);
        best = m;
    }
    if (best == YK_NO_MEMBER)
        return false;
    yk_only(best, choice->rival.weights);
    examine(choice);
    /* Launches that take turns each follow their data, which may keep them in the longer queue. */
    double regret = profile->regret + start_of(choice, choice->rival.weights) -
                    start_of(choice, choice->kept->weights);
    take_rival(choice, 0);
    profile->regret = choice->rival.copying > 0 ? 0 : fmax(regret, 0);
    return true;
}

/* A member's first launch costs a compilation. It is given one if what it should add repays that
 * within the horizon, or once the budget for learning does. */
static uint32_t eligible_members(const struct choice *choice)
{
    const struct yk_profile *profile = choice->profile;
    const struct yk_request *request = choice->request;
    uint32_t members = (profile->timed | profile->members) & request->able;
    if (request->always || request->curious)
        return request->able;
    if (!profile->timed && choice->seconds + choice->kept->copying < YK_LONG_SECONDS)
        return members;
    YK_EACH_BIT(m, request->able & ~members) {
        double part = choice->seconds / (choice->seconds + yk_predict_whole(profile, request, m));
        if (fmax(part * YK_HORIZON_SECONDS,
                 YK_LEARNING_BUDGET * (profile->seconds_since_try + choice->seconds)) >=
            YK_COMPILE_SECONDS)
            members |= 1U << m;
    }
    return members;
}

static bool may_split(const struct choice *choice)
{
    return !choice->request->whole_because &&
           choice->profile->seconds >= choice->profile->unsafe_until;
}

/* A slow spell that meets a shift looks like uneven work, so that must be shown anew too. */
static void renew_search(const struct choice *choice)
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
static double aim_shift(struct choice *choice, double *target, bool *is_final)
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
static double aim(struct choice *choice, double *target)
{
    const struct yk_profile *profile = choice->profile;
    const struct yk_request *request = choice->request;
    uint32_t members = eligible_members(choice);
    double kept = steady_end(choice, profile->weights), end = kept, to_beat = kept,
           weights[YK_MAX_MEMBERS];
    memcpy(target, profile->weights, sizeof weights);
    if (yk_are_several(profile->members) || (profile->is_uneven && may_split(choice))) {
        bool is_final;
        double seconds = aim_shift(choice, target, &is_final);
        end = start_of(choice, target) + seconds;
        to_beat = is_final ? end : end - seconds * (1 - seconds / choice->seconds);
    }
    if (request->always)
        return end;
    if (may_split(choice) && members != profile->members &&
        !(profile->is_uneven &&
          (profile->search.lost > 0 || to_beat < end * (1 - YK_LEAST_GAIN)))) {
        yk_balance(profile, request, members, weights);
        if (yk_weighted_members(weights) != yk_weighted_members(target) &&
            steady_end(choice, weights) < to_beat) {
            memcpy(target, weights, sizeof weights);
            to_beat = end = steady_end(choice, target);
        }
    }
    YK_EACH_BIT(m, members) {
        yk_only(m, weights);
        if (steady_end(choice, weights) < to_beat) {
            yk_only(m, target);
            to_beat = end = steady_end(choice, target);
        }
    }
    return end;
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

/* The rule on moving data: add up what staying has lost, and move once that passes the price. A
 * split's data moves only for more than noise could lose within the horizon, or in as long as a new
 * kernel has run. A loop that the last process ran is taken to come again. */
static bool move(struct choice *choice)
{
    struct yk_profile *profile = choice->profile;
    struct yk_candidate *kept = choice->kept, *rival = &choice->rival;
    double *target = rival->weights;
    renew_search(choice);
    double gain = steady_end(choice, kept->weights) - aim(choice, target);
    bool was_split = yk_are_several(profile->members);
    bool shifts = was_split && yk_weighted_members(target) == profile->members;
    profile->regretted = shifts && profile->regret > 0 ? profile->regretted + 1 : shifts;
    double remembered =
        fmin(profile->regretted, fmax(own_horizon(choice) / choice->seconds, YK_SAMPLE_WINDOW));
    YK_EACH_BIT(m, shifts && !profile->is_uneven ? profile->members : 0)
        target[m] = profile->trend[m] += (target[m] - profile->trend[m]) / remembered;

    /* Spells in which one member and then another is slow cancel out. */
    if (profile->regretted > 1 && !profile->is_uneven)
        gain = steady_end(choice, kept->weights) - steady_end(choice, target);
    double sure = gain - (YK_LEAST_GAIN + (was_split || is_split(target) ? 0 : choice->noise)) *
                             choice->seconds;
    profile->regret = fmax(profile->regret + sure, 0);
    double to_come = was_split ? 0 : (double)profile->launches_before - (double)profile->launches;
    double lost = choice->request->curious ? INFINITY : fmax(profile->regret, sure * to_come);
    struct yk_decision *decision = choice->decision;
    decision->wanted = sure > 0 ? yk_weighted_members(target) & choice->request->unbuilt : 0;
    decision->missed = decision->wanted && profile->timed ? sure : 0;
    if (sure <= 0 || lost < fmax(profile->price, examining(choice, target)))
        return false;

    if (!examine(choice)) {
        /* Footprints are not free, so they are worked out again only within the budget. */
        snprintf(profile->unsafe_because, sizeof profile->unsafe_because, "%s", rival->why_unsafe);
        profile->unsafe_until =
            profile->seconds + YK_BRIEF_SECONDS + choice->seconds * YK_SETTLED_LAUNCHES;
        profile->regret = decision->missed = decision->wanted = 0;
        return false;
    }
    double moving = rival->copying - kept->copying;
    /* A merge recurs, and so does fetching the data of a kernel that it follows. */
    double recurring = rival->merging - kept->merging;
    if (profile->behind && choice->request->neighbour && (shifts || !is_split(target)))
        recurring += yk_misfit_seconds(choice->request, &rival->cut) -
                     yk_misfit_seconds(choice->request, &kept->cut);
    /* A split that is given up comes back only by a try. */
    double horizon = fmin(profile->launches_before ? INFINITY : profile->seconds,
                          shifts ? own_horizon(choice) : YK_HORIZON_SECONDS);
    /* A first launch's length is a guess, so its deal finds out whether a build pays. */
    double building = !profile->timed && yk_is_to_be_dealt(profile, choice->request, rival)
                          ? 0
                          : rival->building - kept->building;
    profile->price =
        YK_HAND_OFF_SECONDS + moving + building +
        (was_split && (shifts ? uproots(kept, rival) : moving > 0) ? choice->noise * horizon : 0);
    if (gain * (shifts ? choice->stride : 1) <= recurring && !choice->request->curious) {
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
    bool evades = start_of(choice, kept->weights) - start_of(choice, target) > gain / 2;
    bool soon_known = choice->seconds >= YK_LONG_SECONDS && shifts;
    if (profile->timed)
        yk_search_shift(&profile->search, profile->weights, choice->seconds, target);
    take_rival(choice, evades ? 0 : soon_known ? 1 : YK_SETTLED_LAUNCHES);
    return true;
}

/* A member that seems too weak for a share gets the least one, which is enough to time it. */
static void sample_everyone(struct choice *choice)
{
    const struct yk_request *request = choice->request;
    double *weights = choice->rival.weights, sum = 0;
    double least = fmax(YK_LEAST_GAIN, 1 / (double)yk_grid_groups(request->grid));
    yk_balance(choice->profile, request, request->able, weights);
    YK_EACH_BIT(m, request->able)
        sum += weights[m] = fmax(weights[m], least);
    YK_EACH_BIT(m, request->able)
        weights[m] /= sum;
}

/* What the model most doubts: the quickest member against a split; and against one member a split,
 * or where there is none, the others in turn. Returns false if there is no such rival. */
static bool find_rival(struct choice *choice)
{
    const struct yk_profile *profile = choice->profile;
    const struct yk_request *request = choice->request;
    double *weights = choice->rival.weights, least = INFINITY;
    bool split = yk_are_several(profile->members);
    bool may_be_split = !request->whole_because && !*profile->unsafe_because;
    if (request->curious && request->able & ~profile->timed && may_be_split) {
        sample_everyone(choice);
        return true;
    }
    uint32_t others = split ? profile->members : eligible_members(choice) & ~profile->members;
    if (!others)
        return false;
    if (!split && may_be_split) {
        /* Its measured slices are what is in doubt, so stated speeds set the weights. */
        static const struct yk_profile unknown;
        yk_balance(&unknown, request, others | profile->members, weights);
        return is_split(weights);
    }
    YK_EACH_BIT(m, others & ~profile->timed ? others & ~profile->timed : others) {
        double seconds = yk_predict_whole(profile, request, m);
        if (seconds < least) {
            least = seconds;
            yk_only(m, weights);
        }
    }
    return true;
}

/* The rule on learning: a rival is tried once what that may lose is within the budget, and half as
 * often each time. A split's data is disturbed only for a rival that may really be quicker. */
static void try_rival(struct choice *choice)
{
    struct yk_profile *profile = choice->profile;
    const struct yk_request *request = choice->request;
    struct yk_candidate *rival = &choice->rival;
    double budget = ldexp(YK_LEARNING_BUDGET * profile->seconds_since_try,
                          -(int)YK_MIN(profile->tries, YK_MOST_PIECES));
    bool curious = request->curious && request->able & ~profile->timed;
    if ((!curious && budget < YK_SPLIT_SECONDS) || choice->seconds < YK_SPLIT_SECONDS ||
        !find_rival(choice))
        return;
    uint32_t members = yk_weighted_members(rival->weights);
    double seconds = yk_predict(profile, request, rival->weights, true);
    double loss = fmax(seconds - choice->seconds, (YK_DISTURBANCE - 1) * choice->seconds);
    double compiling = members & ~profile->timed ? YK_COMPILE_SECONDS : 0;
    if ((!curious && budget < loss + compiling + examining(choice, rival->weights)) ||
        !examine(choice))
        return;
    double moving = fmax(rival->copying - choice->kept->copying, 0);
    bool cheap = moving <= YK_LEARNING_BUDGET * choice->seconds;
    unsigned launches = cheap ? 1 : YK_SETTLED_LAUNCHES;
    bool is_known = profile->whole[__builtin_ctz(members)].computing.count >= YK_SETTLED_LAUNCHES;
    double doubt =
        is_known ? fmin(1 + YK_SETTLED_LAUNCHES * choice->noise, YK_DISTURBANCE) : YK_DISTURBANCE;
    bool hopeless = !curious && yk_are_several(profile->members) &&
                    seconds > doubt * (cheap ? YK_DISTURBANCE : 1) * choice->seconds;
    if (!curious && !hopeless &&
        budget < launches * (loss + rival->merging) + compiling + 2 * moving + rival->building)
        return;
    profile->seconds_since_try = 0;
    profile->tries++;
    if (hopeless)
        return;
    YK_EACH_BIT(m, members)
        (is_split(rival->weights) ? profile->sliced : profile->whole)[m].computing.outdated = true;
    memcpy(profile->before_try, profile->weights, sizeof profile->weights);
    if (is_split(rival->weights))
        profile->joining.count = 0;
    take_rival(choice, 1);
    profile->trial_launches = launches;
}

/* A try that has not won is undone at once, as the way back was part of its price; and early, if it
 * has plainly lost. */
static bool end_try(struct choice *choice)
{
    struct yk_profile *profile = choice->profile;
    double weights[YK_MAX_MEMBERS];
    memcpy(choice->rival.weights, profile->before_try, sizeof weights);
    double now = choice->seconds;
    if (yk_are_several(profile->members))
        now = fmin(now, yk_rebalance(profile, choice->request, weights));
    double before = yk_predict(profile, choice->request, choice->rival.weights, true);
    if (profile->planned < profile->trial_launches && now < YK_DISTURBANCE * before) {
        profile->settling = 1;
        return true;
    }
    profile->trial_launches = 0;
    if (now < before || yk_weighted_members(choice->rival.weights) & ~choice->request->able ||
        !examine(choice)) {
        profile->tries = 0;
        return false;
    }
    double lost = (choice->seconds - before) * profile->planned;
    take_rival(choice, YK_SETTLED_LAUNCHES);
    /* The budget allowed for what it was expected to lose. */
    profile->seconds_since_try -=
        fmax(lost - (YK_DISTURBANCE - 1) * before, 0) / YK_LEARNING_BUDGET;
    return true;
}

/* Where all kernels of a loop follow, none could shift. Their distances then grow with each launch,
 * until one of them leads. */
static void note_neighbour(struct yk_profile *profile, const struct yk_profile *neighbour)
{
    if (profile->behind)
        profile->behind = (neighbour->behind + 1) % YK_LOOP_KERNELS;
    if (neighbour->tries_splits)
        profile->leader_until = profile->launches + YK_SETTLED_LAUNCHES;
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
        note_neighbour(profile, request->neighbour);
    memcpy(chosen->weights, profile->weights, sizeof chosen->weights);
    yk_examine(profile, request, chosen);
    if (profile->settling || chosen->why_unsafe)
        return;
    struct choice choice = {
        profile,     request,
        chosen,      .decision = decision,
        .stride = 1, .seconds = yk_predict(profile, request, profile->weights, true)};
    YK_EACH_BIT(m, profile->members)
        choice.noise = fmax(choice.noise,
                            (yk_are_several(profile->members) ? profile->sliced : profile->whole)[m]
                                .computing.noise);
    /* A split is better than an idle member, which would draw the data to itself. */
    bool splits = request->always || may_split(&choice);
    if (profile->trial_launches && end_try(&choice))
        return;
    uint32_t members = profile->members;
    if (join_neighbour(&choice) || (splits && move(&choice)) ||
        (!request->always && run_whole(&choice)) || (!splits && move(&choice))) {
        /* The tries that a split has won say nothing against it. */
        profile->tries =
            yk_are_several(members) && members != profile->members ? 0 : profile->tries;
        return;
    }
    /* Two kernels that pass data to each other would disturb each other's tries. */
    if (!request->always && !(profile->behind && profile->launches < profile->leader_until))
        try_rival(&choice);
}
