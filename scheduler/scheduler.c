#include "scheduler/scheduler.h"

#include "base/array.h"
#include "scheduler/alignment.h"
#include "scheduler/model.h"
#include "scheduler/policy.h"

#include <float.h>
#include <math.h>

static const char too_small[] = "too small to gain";

/* For the hidden argument. */
static bool has_too_many_groups(const struct yk_grid *grid)
{
    return (grid->groups[0] | grid->groups[1] | grid->groups[2]) > UINT32_MAX;
}

static const char *why_one_slice(const struct yk_request *request)
{
    const struct yk_grid *grid = request->grid;
    if (request->whole_because)
        return request->whole_because;
    if (!yk_are_several(request->able))
        return "only one member can run it";
    if (yk_grid_groups(grid) == 1)
        return "it has only one work-group";
    if (has_too_many_groups(grid))
        return "it has too many work-groups in one dimension";
    return NULL;
}

static bool has_choice(const struct yk_request *request)
{
    return !request->ratios && !request->pinned && yk_are_several(request->able) &&
           !(request->always && why_one_slice(request));
}

/* Returns the reason in case the launch runs whole. */
static const char *without_timings(struct yk_profile *profile, const struct yk_request *request,
                                   struct yk_candidate *chosen)
{
    const char *why = request->whole_because;
    if (!why && !yk_are_several(yk_weighted_members(request->ratios) & request->able))
        why = "the ratios leave it to one member";
    else if (!why && !request->always && yk_operations(request) < YK_FEW_OPERATIONS)
        why = too_small;
    if (why)
        yk_only(yk_heaviest(request, request->ratios), chosen->weights);
    else
        memcpy(chosen->weights, request->ratios, sizeof chosen->weights);
    yk_examine(profile, request, chosen);
    yk_rotate(profile, request, chosen);
    return why                  ? why
           : chosen->why_unsafe ? chosen->why_unsafe
                                : "too few work-groups for the ratios";
}

static const char *by_throughput(struct yk_profile *profile, const struct yk_request *request,
                                 struct yk_candidate *chosen, struct yk_decision *decision)
{
    yk_choose_weights(profile, request, chosen, decision);
    if (request->whole_because || chosen->why_unsafe)
        return request->whole_because ? request->whole_because : chosen->why_unsafe;
    if (chosen->cut.count > 1)
        *profile->unsafe_because = '\0';
    if (*profile->unsafe_because)
        return profile->unsafe_because;
    if (profile->trial_launches)
        return "one member was timed alone, to compare";
    double seconds = yk_predict(profile, request, profile->weights, true);
    if (profile->regret > 0 && seconds > YK_SPLIT_SECONDS)
        return decision->awaits_builds ? "the others are building it"
               : decision->wanted      ? "building it for the others does not pay yet"
                                       : "moving its data does not pay yet";
    if (seconds < YK_BRIEF_SECONDS / 2)
        return too_small;
    return profile->timed ? "the other members would add too little" : "it has not been timed yet";
}

void yk_schedule(struct yk_profile *profile, const struct yk_request *given,
                 struct yk_decision *decision)
{
    struct yk_request request = *given;
    request.whole_because = why_one_slice(given);
    /* What is gained is overstated by a guess, and only the rest may pay for a build. */
    YK_EACH_BIT(m, request.guessed_work > 0 && !profile->timed ? request.able : 0)
        request.preparing[m] *= YK_GUESS_MARGIN / fmax(1 - request.guessed_work, DBL_EPSILON);
    /* On the gatherer itself there is nothing to gather, which says nothing of the others. */
    if (profile->gathering > 0 || profile->members != 1U << profile->gatherer)
        profile->last_gathering = profile->gathering;
    profile->gathering = 0;
    struct yk_candidate chosen;
    *decision = (struct yk_decision){0};
    const char *why = has_choice(given) ? by_throughput(profile, &request, &chosen, decision)
                                        : without_timings(profile, &request, &chosen);

    decision->cut = chosen.cut;
    decision->traffic = chosen.fitness.traffic;
    decision->whole_because = chosen.cut.count > 1 ? NULL : why;
    decision->divisible = !request.indivisible && !has_too_many_groups(request.grid) &&
                          !chosen.fitness.synchronises && !chosen.fitness.merges;
    decision->dealt = decision->divisible && yk_is_to_be_dealt(profile, &request, &chosen);
    decision->generation = profile->generation;
    decision->operations_per_group = (double)yk_grid_group_size(request.grid) * request.work;
    YK_EACH_BIT(m, request.able)
        decision->seconds_per_group[m] =
            decision->operations_per_group *
            yk_computing_rate(profile, &request, m, chosen.cut.count > 1);
    yk_cut_shares(&chosen.cut, profile->shares);
    profile->used |= yk_weighted_members(profile->shares);
    decision->steady = ++profile->planned >= YK_SETTLED_LAUNCHES;
    profile->launches++;
    profile->tries_splits = !request.whole_because && !*profile->unsafe_because &&
                            profile->last_seconds >= YK_SPLIT_SECONDS;
    yk_profile_note_copies(profile, request.machine, request.able, decision);
}

/* Launches that are planned ahead cannot learn from those under way. One that must run whole may
 * have an idle member to go to, so it waits only while there is none. */
bool yk_wants_timings(const struct yk_profile *profile, const struct yk_request *request)
{
    if (profile->unfinished == 0)
        return false;
    if (!profile->timed)
        return profile->launches < YK_SAMPLE_WINDOW;
    if (!has_choice(request))
        return false;
    if (profile->settling || profile->used & ~profile->timed & profile->members)
        return profile->planned >= YK_MAX(profile->settling, 1) &&
               profile->unfinished >= YK_MAX(profile->settling, 1);
    double idlest = INFINITY;
    YK_EACH_BIT(m, yk_are_several(profile->members) ? profile->members : request->able)
        idlest = fmin(idlest, request->machine->members[m].backlog);
    bool splits = !why_one_slice(request) && !*profile->unsafe_because;
    return profile->unfinished >= YK_SETTLED_LAUNCHES &&
           (splits ? yk_start_of(request, profile->members) : idlest) > YK_LONG_SECONDS;
}
