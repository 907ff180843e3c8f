#include "scheduler/scheduler.h"

#include "base/array.h"
#include "scheduler/arrange.h"
#include "scheduler/balance.h"
#include "scheduler/steering.h"
#include "scheduler/trials.h"

#include <math.h>

/* A launch this long is streamed once in each process, since its data may be unlike the last. */
#define LONG_SECONDS 0.2
/* Otherwise a fixed cut must be losing more than this, which the pieces cost. */
#define STREAMING_SECONDS 250e-6
/* Pieces are dealt by computing time alone, so copies must be a small part of the launch. */
#define FEW_COPIES 0.05

/* The cut of a short launch is reviewed only this often. */
#define SHORT_LAUNCH_REVIEW 64

static const char too_small[] = "too small to gain";
static const char for_comparison[] = "one member was timed alone, to compare";

static const char *pinned(const struct yk_request *request, const char *why, struct yk_cut *cut)
{
    yk_cut_whole(request->grid, yk_heaviest(request, request->ratios), cut);
    return why;
}

static const char *by_ratios(struct yk_profile *profile, const struct yk_request *request,
                             struct yk_cut *cut)
{
    if (__builtin_popcount(yk_weighted_members(request->ratios) & request->able) < 2)
        return pinned(request, "the ratios leave it to one member", cut);
    if (!request->always && yk_operations(request) < YK_FEW_OPERATIONS)
        return pinned(request, too_small, cut);
    const char *why = yk_arrange(profile, request, request->ratios, cut).why_unsafe;
    return why ? why : "too few work-groups for the ratios";
}

/* The weights that would be best if data were already where they want it. */
static void aim(const struct yk_profile *profile, const struct yk_request *request,
                uint32_t members, double merge_seconds, double *weights)
{
    yk_balance(profile, request, members, weights);
    double alone;
    size_t quickest = yk_quickest(profile, request, members, &alone);
    /* Once a split has been timed, its merge is part of the prediction. */
    double together =
        yk_predict(profile, request, weights) + (profile->joining.count ? 0 : merge_seconds);
    if (!request->always && alone <= together * (1 + YK_LEAST_GAIN) &&
        !yk_is_finding_balance(profile, weights))
        yk_only(quickest, weights);
}

static bool wants_streaming(const struct yk_profile *profile, const struct yk_request *request,
                            const struct yk_fitness *fitness, uint32_t untried)
{
    size_t quickest;
    double alone = yk_whole_seconds(profile, request, &quickest);
    if (request->always || !fitness->independent || !yk_is_split(profile->weights))
        return false;
    /* The cut that its data lies in is a better guess, and dearer to leave. */
    bool placed = request->neighbour && yk_is_split(request->neighbour->shares);
    if (untried || (profile->launches == 0 && alone >= LONG_SECONDS))
        return yk_feared_seconds(profile, request, &quickest) >=
               (placed ? LONG_SECONDS : YK_STREAM_SECONDS);
    /* The last piece of a wide member leaves most of it idle. */
    double seconds = yk_predict_computing(profile, request, profile->weights), idle = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (profile->weights[m] > 0)
            idle += (double)(request->priors[m].groups_at_once - 1) /
                    (double)yk_grid_groups(request->grid);
    double waits = profile->stream_waits.outdated ? 0 : profile->stream_waits.mean;
    return profile->jitter.count >= YK_SETTLED_LAUNCHES &&
           yk_predict(profile, request, profile->weights) - seconds <= FEW_COPIES * alone &&
           fitness->loose && (profile->jitter.mean - waits - idle) * seconds > STREAMING_SECONDS;
}

/* Changes the weights where that pays. Returns why no split is safe, if one was wanted. */
static const char *review(struct yk_profile *profile, const struct yk_request *request,
                          struct yk_decision *decision)
{
    if (yk_follow_data(profile, request) && yk_timed_members(profile, request))
        return NULL;
    yk_forget_stale_samples(profile, request);
    uint32_t untried = request->always ? 0 : yk_members_to_try(profile, request);
    uint32_t members =
        request->always ? request->able : yk_usable_members(profile, request) | untried;
    double target[YK_MAX_MEMBERS];
    aim(profile, request, members, 0, target);
    struct yk_fitness fitness = {.why_unsafe = request->whole_because};
    /* The cut in force has been judged before, and stands for any among the same members. */
    bool same_members = yk_weighted_members(target) == yk_weighted_members(profile->weights);
    if (yk_is_split(target))
        fitness =
            yk_arrange(profile, request, same_members ? profile->weights : target, &decision->cut);
    if (fitness.why_unsafe || (!yk_is_split(target) && !yk_is_split(profile->weights))) {
        if (!request->always)
            yk_choose_one(profile, request);
        return fitness.why_unsafe;
    }
    if (fitness.merge_seconds > 0)
        aim(profile, request, members, fitness.merge_seconds, target);

    untried &= yk_weighted_members(target);
    bool joins = untried & ~yk_weighted_members(profile->weights);
    if (joins &&
        yk_move_pays(profile, request, &decision->cut, yk_gain_of(profile, request, target)))
        yk_lead_to(profile, target);
    else if (!joins && !untried &&
             (profile->measured > 1 || !yk_is_split(profile->weights) ||
              (profile->measured && decision->seconds >= YK_STREAM_SECONDS)))
        yk_reconsider(profile, request, target, fitness.loose);
    decision->streamed = wants_streaming(profile, request, &fitness, untried);
    decision->exploring = decision->streamed && (untried || profile->launches == 0);
    return NULL;
}

static const char *why_alone(const struct yk_profile *profile, const struct yk_request *request)
{
    size_t quickest;
    if (yk_whole_seconds(profile, request, &quickest) < 10 * YK_SPLIT_SECONDS)
        return too_small;
    if (profile->forgone > 0)
        return "moving its data does not pay yet";
    return yk_timed_members(profile, request) ? "the other members would add too little"
                                              : "it has not been timed yet";
}

static const char *by_throughput(struct yk_profile *profile, const struct yk_request *request,
                                 struct yk_decision *decision)
{
    /* The last review found it too small, and its data has not moved since. */
    if (profile->whole_because == too_small && profile->planned % SHORT_LAUNCH_REVIEW &&
        decision->seconds > 0 && decision->seconds < 2 * YK_SPLIT_SECONDS) {
        size_t member = yk_heaviest(request, profile->weights);
        if (!request->neighbour || request->neighbour->shares[member] == 1) {
            yk_cut_whole(request->grid, member, &decision->cut);
            return too_small;
        }
    }
    if (!profile->has_weights || yk_weighted_members(profile->weights) & ~request->able) {
        double first[YK_MAX_MEMBERS], seconds;
        if (request->always)
            yk_balance(profile, request, request->able, first);
        else
            yk_only(yk_quickest(profile, request, yk_usable_members(profile, request), &seconds),
                    first);
        yk_profile_adopt(profile, first);
    }
    const char *unsafe = review(profile, request, decision);
    struct yk_fitness fitness = yk_arrange(profile, request, profile->weights, &decision->cut);
    decision->streamed &= fitness.independent;
    unsafe = fitness.why_unsafe ? fitness.why_unsafe : unsafe;
    profile->whole_because = decision->cut.count > 1 ? NULL : why_alone(profile, request);
    struct yk_cut whole;
    if (decision->cut.count > 1 && !request->always && !decision->exploring &&
        yk_is_time_to_compare(profile, request, fitness.loose, &whole)) {
        decision->cut = whole;
        /* Its data goes there and back, which does not recur. */
        profile->planned = 0;
        return for_comparison;
    }
    return unsafe ? unsafe : profile->whole_because;
}

static const char *why_one_slice(const struct yk_request *request)
{
    const struct yk_grid *grid = request->grid;
    if (request->whole_because)
        return request->whole_because;
    if ((request->able & (request->able - 1)) == 0)
        return "only one member can run it";
    if (yk_grid_groups(grid) == 1)
        return "it has only one work-group";
    if ((grid->groups[0] | grid->groups[1] | grid->groups[2]) > UINT32_MAX)
        return "it has too many work-groups in one dimension";
    return NULL;
}

static double expected_seconds(const struct yk_profile *profile, const struct yk_request *request)
{
    double seconds = 0;
    for (size_t m = 0; request->able >> m; m++) {
        const struct yk_pace *pace = profile->shares[m] == 1 ? profile->whole : profile->sliced;
        seconds = YK_MAX(seconds, profile->shares[m] * pace[m].computing.median);
    }
    return seconds * yk_operations(request);
}

void yk_schedule(struct yk_profile *profile, const struct yk_request *given,
                 struct yk_decision *decision)
{
    struct yk_request request = *given;
    const char *why = request.whole_because = why_one_slice(given);
    struct yk_cut *cut = &decision->cut;
    decision->streamed = decision->exploring = false;
    decision->seconds = expected_seconds(profile, &request);
    if (why && (request.pinned || request.ratios || request.always ||
                (request.able & (request.able - 1)) == 0)) {
        pinned(&request, why, cut);
    } else {
        const char *own = request.ratios ? by_ratios(profile, &request, cut)
                                         : by_throughput(profile, &request, decision);
        why = why ? why : own;
    }
    decision->whole_because = cut->count > 1 ? NULL : why;
    decision->streamed &= cut->count > 1;
    decision->exploring &= decision->streamed;
    decision->generation = profile->generation;
    decision->operations_per_group = (double)yk_grid_group_size(request.grid) * request.work;
    /* Buffers that take turns each move once after a change. */
    decision->steady = profile->planned++ > 1;
    profile->launches++;
    if (cut->count > 1 || (why != for_comparison && profile->shares[cut->slices[0].member] != 1)) {
        yk_cut_shares(cut, profile->shares);
        decision->seconds = expected_seconds(profile, &request);
    }
}
