#include "scheduler/scheduler.h"

#include "base/array.h"
#include "scheduler/arrange.h"
#include "scheduler/balance.h"

#include <math.h>

/* With fixed ratios, timings must not decide anything, so smallness is judged by operations. */
#define FEW_OPERATIONS 1e5

/* A change of weights must gain this fraction of a launch, over and above the noise. */
#define LEAST_GAIN 0.015
/* Other members were timed earlier, when the machine may have been quicker. */
#define LEAST_GAIN_ELSEWHERE 0.1
/* A gain this large does not wait for more samples. */
#define PLAIN_GAIN 0.25

/* A member expected to reach this fraction of the quickest is tried at once. Trying any other
 * costs about one compilation, so that waits until it is a small part of the kernel's time. */
#define COMPARABLE_SPEED 0.1
#define SECONDS_BEFORE_LONG_SHOT 3.0
/* A try that goes wrong costs a few launches. This many must have run to make up for it. */
#define LAUNCHES_PER_TRY 300
/* A busy machine can make a member this many times slower for a while. */
#define DISTURBANCE 2

/* Below this, a bad guess at the weights costs less than streaming does. */
#define STREAM_SECONDS 10e-3
/* A loop whose length depends on data may be this much longer than the analysis guesses. */
#define GUESS_MARGIN 100
/* A launch this long is streamed once in each process, since its data may be unlike the last. */
#define LONG_SECONDS 0.2
/* Otherwise a fixed cut must be losing more than this, which the pieces cost. */
#define STREAMING_SECONDS 250e-6
/* Pieces are dealt by computing time alone, so copies must be a small part of the launch. */
#define FEW_COPIES 0.05

/* Shifting a boundary moves data for the kernels around this one too, and a busy machine keeps
 * suggesting it. So a shift that moves anything must first have lost this much as well, and twice
 * as much each time. */
#define SHIFT_SECONDS 2.5e-3
#define MOST_SHIFT_DOUBLINGS 6
#define TREND_PATIENCES 8
#define SHIFT_JUDGINGS 8

/* The cut of a short launch is reviewed only this often. */
#define SHORT_LAUNCH_REVIEW 64

static const char too_small[] = "too small to gain";

static bool is_split(const double *weights)
{
    return __builtin_popcount(yk_weighted_members(weights)) > 1;
}

static bool are_equal(const double *a, const double *b)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (a[m] != b[m])
            return false;
    return true;
}

static void only(size_t member, double *weights)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        weights[m] = m == member;
}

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
    if (!request->always && yk_operations(request) < FEW_OPERATIONS)
        return pinned(request, too_small, cut);
    const char *why = yk_arrange(profile, request, request->ratios, cut).why_unsafe;
    return why ? why : "too few work-groups for the ratios";
}

/* Before any is timed, the lead counts: it needs no trial to be used. */
static uint32_t proven_members(const struct yk_profile *profile, const struct yk_request *request)
{
    uint32_t timed = yk_timed_members(profile, request);
    return timed ? timed : 1U << yk_heaviest(request, profile->weights);
}

static double whole_seconds(const struct yk_profile *profile, const struct yk_request *request,
                            size_t *quickest)
{
    double seconds;
    *quickest = yk_quickest(profile, request, proven_members(profile, request), &seconds);
    return seconds;
}

/* The most that a launch may plausibly take whole. */
static double feared_seconds(const struct yk_profile *profile, const struct yk_request *request,
                             size_t *quickest)
{
    bool unknown = request->work_is_guessed && !yk_timed_members(profile, request);
    return whole_seconds(profile, request, quickest) * (unknown ? GUESS_MARGIN : 1);
}

/* Untimed members that are worth a slice now. */
static uint32_t members_to_try(const struct yk_profile *profile, const struct yk_request *request)
{
    size_t quickest;
    double seconds = whole_seconds(profile, request, &quickest);
    bool timed = yk_timed_members(profile, request);
    if (feared_seconds(profile, request, &quickest) <
        (timed ? 6 * YK_SPLIT_SECONDS : STREAM_SECONDS))
        return 0;
    uint32_t untried = request->able & ~proven_members(profile, request), due = 0;
    for (size_t m = 0; untried >> m; m++)
        if (request->curious || profile->seconds_whole + seconds >= SECONDS_BEFORE_LONG_SHOT ||
            request->priors[m].operations_per_second >=
                COMPARABLE_SPEED * request->priors[quickest].operations_per_second)
            due |= 1U << m;
    return due & untried;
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
    if (!request->always && alone <= together * (1 + LEAST_GAIN))
        only(quickest, weights);
}

/* Where work is dense at a boundary, moving it changes times by more than speeds suggest. So each
 * shift that has to be taken back makes the next ones smaller. Returns whether this is one. */
static bool damp(const struct yk_profile *profile, double *target)
{
    double agreement = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        agreement += (target[m] - profile->weights[m]) * profile->last_shift[m];
    double stride = 1.0 / (1 << YK_MIN(profile->overshoots + (agreement < 0), 2));
    /* Nor does any share more than halve at once. */
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (target[m] < profile->weights[m] / 2)
            stride = fmin(stride, profile->weights[m] / 2 / (profile->weights[m] - target[m]));
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        target[m] = profile->weights[m] + stride * (target[m] - profile->weights[m]);
    return agreement < 0;
}

static double noise(const struct yk_profile *profile)
{
    const struct yk_pace *paces = is_split(profile->weights) ? profile->sliced : profile->whole;
    double error = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (profile->weights[m] > 0)
            error = fmax(error, paces[m].computing.error);
    return error;
}

static double extra_price(struct yk_profile *profile, const struct yk_request *request,
                          const struct yk_cut *moved)
{
    struct yk_cut kept;
    yk_arrange(profile, request, profile->weights, &kept);
    return request->price(moved, request->context) - request->price(&kept, request->context);
}

/* One launch rarely repays moving its data, but a loop does: the gain forgone adds up until it
 * would have paid for the move. A loop that the last process ran is taken to come again. */
static bool move_pays(struct yk_profile *profile, const struct yk_request *request,
                      const struct yk_cut *moved, double gain)
{
    double cost = extra_price(profile, request, moved);
    profile->forgone += gain;
    double to_come = (double)profile->launches_before - (double)profile->launches;
    return request->curious || fmax(profile->forgone, gain * to_come / 2) >= cost;
}

static double gain_of(const struct yk_profile *profile, const struct yk_request *request,
                      const double *target)
{
    return yk_predict(profile, request, profile->weights) - yk_predict(profile, request, target);
}

static void lead_to(struct yk_profile *profile, const double *target)
{
    yk_profile_adopt(profile, target);
    profile->leading = true;
}

static bool is_convincing(const struct yk_profile *profile, const struct yk_request *request,
                          const double *target, double gain)
{
    bool elsewhere = !is_split(target) && !is_split(profile->weights);
    double doubt = profile->measured > 0 && profile->measured < YK_SETTLED_LAUNCHES ? PLAIN_GAIN
                   : elsewhere ? LEAST_GAIN_ELSEWHERE
                               : LEAST_GAIN;
    return gain >= (doubt + noise(profile)) * yk_predict(profile, request, profile->weights) &&
           (elsewhere || gain >= YK_SPLIT_SECONDS / 4);
}

static double patience(const struct yk_profile *profile)
{
    return SHIFT_SECONDS * (1 << YK_MIN(profile->shifts, MOST_SHIFT_DOUBLINGS));
}

/* The more often data has moved, the longer the speeds are averaged for: a member that is slow for
 * a moment is not worth two more moves. */
static void follow_trend(struct yk_profile *profile, double seconds, double *target)
{
    double part = profile->shifts ? fmin(seconds / (TREND_PATIENCES * patience(profile)), 1) : 1;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        target[m] = profile->trend[m] += part * (target[m] - profile->trend[m]);
}

/* Moves the boundaries between the present members. */
static void shift(struct yk_profile *profile, const struct yk_request *request, double *target,
                  double gain, bool loose)
{
    profile->forgone += gain;
    /* Working out a new cut's footprints is not free either. */
    if (profile->forgone < fmax(profile->shift_price, SHIFT_JUDGINGS * request->judge_seconds))
        return;
    bool overshot = damp(profile, target);
    struct yk_cut cut;
    if (yk_arrange(profile, request, target, &cut).why_unsafe)
        return;
    double cost = extra_price(profile, request, &cut);
    bool lasting = cost > 0 && !loose;
    profile->shift_price = cost + (lasting ? patience(profile) : 0);
    if (profile->forgone < profile->shift_price)
        return;
    lead_to(profile, target);
    profile->shifts += lasting;
    profile->overshoots = overshot ? profile->overshoots + 1 : profile->overshoots / 2;
}

static void reconsider(struct yk_profile *profile, const struct yk_request *request, double *target,
                       bool loose)
{
    bool same_members = yk_weighted_members(target) == yk_weighted_members(profile->weights);
    if (same_members)
        follow_trend(profile, yk_predict(profile, request, profile->weights), target);
    double gain = gain_of(profile, request, target);
    struct yk_cut cut;
    if (!is_convincing(profile, request, target, gain))
        profile->forgone /= 2;
    else if (same_members)
        shift(profile, request, target, gain, loose);
    else if (!yk_arrange(profile, request, target, &cut).why_unsafe &&
             move_pays(profile, request, &cut, gain))
        lead_to(profile, target);
}

/* Kernels that pass data to each other should agree on their cuts. One that has just moved waits
 * for the others to follow, before it follows them. */
static bool follow_data(struct yk_profile *profile, const struct yk_request *request)
{
    const double *theirs = request->neighbour;
    if (!theirs || (profile->leading && profile->measured < YK_SETTLED_LAUNCHES) ||
        are_equal(theirs, profile->shares))
        return false;
    uint32_t members = yk_weighted_members(theirs);
    struct yk_cut cut;
    if (!members || members & ~request->able || (request->always && members != request->able))
        return false;
    struct yk_fitness fitness = yk_arrange(profile, request, theirs, &cut);
    double saved = fitness.why_unsafe ? 0 : -extra_price(profile, request, &cut);
    double slower = yk_predict_computing(profile, request, theirs) +
                    (profile->joining.count ? 0 : fitness.merge_seconds) -
                    yk_predict_computing(profile, request, profile->weights);
    if (saved <= fmax(slower, 0))
        return false;
    profile->shifts++;
    yk_profile_adopt(profile, theirs);
    return true;
}

/* A split that once looked bad may only have been disturbed. Ever more rarely, it is tried anew. */
static void forget_stale_samples(struct yk_profile *profile, const struct yk_request *request)
{
    size_t quickest;
    double weights[YK_MAX_MEMBERS], alone = whole_seconds(profile, request, &quickest);
    uint32_t timed = yk_timed_members(profile, request);
    if (is_split(profile->weights) || __builtin_popcount(timed) < 2 ||
        profile->measured < YK_SETTLED_LAUNCHES)
        return;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        weights[m] = yk_has_member(timed, m) / (double)__builtin_popcount(timed);
    double at_stake = fmax(yk_predict(profile, request, weights) - alone, alone / 16);
    if (profile->seconds_whole <
        ldexp(LAUNCHES_PER_TRY * at_stake, 2 * (int)YK_MIN(profile->retries, 10)))
        return;
    memset(profile->sliced, 0, sizeof profile->sliced);
    /* So may the lead have been, when it was left for another. */
    struct yk_samples *lead = &profile->whole[request->lead].computing;
    const struct yk_samples *own = &profile->whole[quickest].computing;
    if (quickest != request->lead && lead->count && lead->median < DISTURBANCE * own->median) {
        lead->median = own->median / DISTURBANCE;
        lead->outdated = true;
    }
    profile->joining = (struct yk_samples){0};
    profile->seconds_whole = 0;
    profile->retries++;
}

/* A kernel that cannot be split may still be quicker on another member. Only a whole launch there
 * can tell, so that waits until it is a small part of the kernel's time. */
static void choose_one(struct yk_profile *profile, const struct yk_request *request)
{
    double target[YK_MAX_MEMBERS], seconds;
    uint32_t timed = yk_timed_members(profile, request), untried = request->able & ~timed;
    if (yk_weighted_members(profile->weights) & untried && !is_split(profile->weights))
        return;
    if (timed && untried) {
        struct yk_cut cut;
        size_t next = yk_quickest(profile, request, untried, &seconds);
        yk_cut_whole(request->grid, next, &cut);
        double now = yk_predict(profile, request, profile->weights);
        if (request->curious || (profile->seconds_whole >= SECONDS_BEFORE_LONG_SHOT &&
                                 profile->seconds_whole >=
                                     LAUNCHES_PER_TRY * (fmax(seconds - now, now / 6) +
                                                         request->price(&cut, request->context)))) {
            only(next, target);
            lead_to(profile, target);
            profile->seconds_whole = 0;
            return;
        }
    }
    only(yk_quickest(profile, request, proven_members(profile, request), &seconds), target);
    if (!is_split(profile->weights))
        reconsider(profile, request, target, false);
}

static bool wants_streaming(const struct yk_profile *profile, const struct yk_request *request,
                            const struct yk_fitness *fitness, uint32_t untried)
{
    size_t quickest;
    double alone = whole_seconds(profile, request, &quickest);
    if (request->always || !fitness->independent || !is_split(profile->weights))
        return false;
    if (untried || (profile->launches == 0 && alone >= LONG_SECONDS))
        return feared_seconds(profile, request, &quickest) >= STREAM_SECONDS;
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
    if (follow_data(profile, request) && yk_timed_members(profile, request))
        return NULL;
    forget_stale_samples(profile, request);
    for (size_t m = 0; is_split(profile->weights) && profile->launches % LAUNCHES_PER_TRY == 0 &&
                       m < YK_MAX_MEMBERS;
         m++)
        profile->whole[m].computing.outdated |= profile->launches > 0;
    uint32_t untried = request->always ? 0 : members_to_try(profile, request);
    uint32_t members = request->always ? request->able : proven_members(profile, request) | untried;
    double target[YK_MAX_MEMBERS];
    aim(profile, request, members, 0, target);
    struct yk_fitness fitness = {.why_unsafe = request->whole_because};
    /* The cut in force has been judged before, and stands for any among the same members. */
    bool same_members = yk_weighted_members(target) == yk_weighted_members(profile->weights);
    if (is_split(target))
        fitness =
            yk_arrange(profile, request, same_members ? profile->weights : target, &decision->cut);
    if (fitness.why_unsafe || (!is_split(target) && !is_split(profile->weights))) {
        if (!request->always)
            choose_one(profile, request);
        return fitness.why_unsafe;
    }
    if (fitness.merge_seconds > 0)
        aim(profile, request, members, fitness.merge_seconds, target);

    untried &= yk_weighted_members(target);
    bool joins = untried & ~yk_weighted_members(profile->weights);
    if (joins && move_pays(profile, request, &decision->cut, gain_of(profile, request, target)))
        lead_to(profile, target);
    else if (!joins && !untried &&
             (profile->measured > 1 || !is_split(profile->weights) ||
              (profile->measured && decision->seconds >= STREAM_SECONDS)))
        reconsider(profile, request, target, fitness.loose);
    decision->streamed = wants_streaming(profile, request, &fitness, untried);
    decision->exploring = decision->streamed && (untried || profile->launches == 0);
    return NULL;
}

static const char *why_alone(const struct yk_profile *profile, const struct yk_request *request)
{
    size_t quickest;
    if (whole_seconds(profile, request, &quickest) < 10 * YK_SPLIT_SECONDS)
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
        if (!request->neighbour || request->neighbour[member] == 1) {
            yk_cut_whole(request->grid, member, &decision->cut);
            return too_small;
        }
    }
    if (!profile->has_weights || yk_weighted_members(profile->weights) & ~request->able) {
        double first[YK_MAX_MEMBERS], seconds;
        if (request->always)
            yk_balance(profile, request, request->able, first);
        else
            only(yk_quickest(profile, request, proven_members(profile, request), &seconds), first);
        yk_profile_adopt(profile, first);
    }
    const char *unsafe = review(profile, request, decision);
    struct yk_fitness fitness = yk_arrange(profile, request, profile->weights, &decision->cut);
    decision->streamed &= fitness.independent;
    unsafe = fitness.why_unsafe ? fitness.why_unsafe : unsafe;
    profile->whole_because = decision->cut.count > 1 ? NULL : why_alone(profile, request);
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
    if (cut->count > 1 || profile->shares[cut->slices[0].member] != 1) {
        yk_cut_shares(cut, profile->shares);
        decision->seconds = expected_seconds(profile, &request);
    }
}
