#include "scheduler/scheduler.h"

#include "base/array.h"
#include "scheduler/balance.h"

#include <math.h>

/* With fixed ratios, timings must not decide anything, so smallness is judged by operations. */
#define FEW_OPERATIONS 1e5

/* A change of weights must gain this fraction of a launch, over and above the noise. */
#define LEAST_GAIN 0.02
/* A gain this large does not wait for more samples. */
#define PLAIN_GAIN 0.25
#define SETTLED_LAUNCHES 3

/* A member expected to reach this fraction of the quickest is tried at once. Trying any other
 * costs about one compilation, so that waits until it is a small part of the kernel's time. */
#define COMPARABLE_SPEED 0.1
#define SECONDS_BEFORE_LONG_SHOT 3.0
#define LAUNCHES_BEFORE_RETRY 40

/* Below this, a bad guess at the weights costs less than a trial's extra round. */
#define TRIAL_SECONDS 20e-3
/* Priors assume perfect vector code, and real kernels take about this many times as long. */
#define PRIOR_OPTIMISM 10
#define TRIAL_PARTS 32

/* Shifting a boundary moves data for the kernels around this one too, and a busy machine keeps
 * suggesting it. So a shift that moves anything must first have lost this much as well. */
#define RECUT_SECONDS 10e-3

#define BOX_SECONDS 10e-6

static const char too_small[] = "too small to gain";

static struct yk_decision decide(const struct yk_profile *profile, const struct yk_request *request,
                                 struct yk_cut cut, const char *whole_because)
{
    return (struct yk_decision){
        .cut = cut,
        .whole_because = __builtin_popcount(yk_cut_members(&cut)) > 1 ? NULL : whole_because,
        .generation = profile->generation,
        .operations_per_group = (double)yk_grid_group_size(request->grid) * request->work,
    };
}

static size_t heaviest(const struct yk_request *request, const double *weights)
{
    size_t best = yk_has_member(request->able, request->lead)
                      ? request->lead
                      : (size_t)__builtin_ctz(request->able);
    for (size_t m = 0; weights && m < YK_MAX_MEMBERS; m++)
        if (yk_has_member(request->able, m) && weights[m] > weights[best])
            best = m;
    return best;
}

static struct yk_shares shares_of(const struct yk_request *request, const double *weights,
                                  bool rows_only)
{
    struct yk_shares shares = {
        .at_least_one = request->always,
        .rounding = rows_only         ? YK_ROUND_TO_ROWS
                    : request->ratios ? YK_ROUND_TO_RATIO
                                      : YK_ROUND_TO_FINISH,
    };
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        shares.weights[m] = yk_has_member(request->able, m) ? weights[m] : 0;
    return shares;
}

static double overhead(const struct yk_request *request, const struct yk_cut *cut)
{
    double seconds = request->price(cut, request->context);
    for (size_t i = 0; i < cut->count; i++) {
        struct yk_box boxes[YK_MAX_BOXES];
        seconds +=
            BOX_SECONDS * (double)yk_slice_boxes(request->grid, cut->axis, &cut->slices[i], boxes);
    }
    return seconds;
}

/* The safe axis that moves least. The slowest dimension keeps slices contiguous in most programs,
 * so another must be clearly better. Returns why there is none, or NULL. */
static const char *choose_axis(struct yk_profile *profile, const struct yk_request *request,
                               const double *weights, bool rows_only, struct yk_cut *best)
{
    const char *why = "it has only one work-group";
    struct yk_shares shares = shares_of(request, weights, rows_only);
    double least = INFINITY;
    for (uint64_t axis = 3; axis-- > 0;) {
        if (request->grid->groups[axis] == 1)
            continue;
        struct yk_cut cut = yk_cut_by_shares(request->grid, axis, &shares, NULL);
        const char *unsafe = request->why_unsafe(&cut, request->context);
        double seconds = unsafe ? INFINITY : overhead(request, &cut);
        why = unsafe ? unsafe : why;
        if (seconds < 0.9 * least) {
            least = seconds;
            *best = cut;
        }
    }
    if (least == INFINITY)
        return why;
    profile->has_axis = true;
    profile->axis = best->axis;
    profile->rows_only = rows_only;
    return NULL;
}

/* Cuts by the weights, along the axis in force while that is safe. Where nothing is safe, the
 * launch goes whole to the heaviest member, and the reason is returned. */
static const char *lay_out(struct yk_profile *profile, const struct yk_request *request,
                           const double *weights, struct yk_cut *cut)
{
    const char *why = NULL;
    if (__builtin_popcount(yk_weighted_members(weights) & request->able) > 1) {
        if (profile->has_axis) {
            struct yk_shares shares = shares_of(request, weights, profile->rows_only);
            *cut = yk_cut_by_shares(request->grid, profile->axis, &shares, NULL);
            if (!request->why_unsafe(cut, request->context))
                return NULL;
        }
        why = choose_axis(profile, request, weights, false, cut);
        if (!why || !choose_axis(profile, request, weights, true, cut))
            return NULL;
    }
    *cut = yk_cut_whole(request->grid, heaviest(request, weights));
    return why;
}

static struct yk_decision whole(const struct yk_profile *profile, const struct yk_request *request,
                                const char *why)
{
    return decide(profile, request, yk_cut_whole(request->grid, heaviest(request, request->ratios)),
                  why);
}

static struct yk_decision by_ratios(struct yk_profile *profile, const struct yk_request *request)
{
    if (__builtin_popcount(yk_weighted_members(request->ratios) & request->able) < 2)
        return whole(profile, request, "the ratios leave it to one member");
    if (!request->always && yk_operations(request) < FEW_OPERATIONS)
        return whole(profile, request, too_small);
    struct yk_cut cut = {0};
    const char *why = lay_out(profile, request, request->ratios, &cut);
    return decide(profile, request, cut, why ? why : "too few work-groups for the ratios");
}

/* The lead, or whoever stands in for it, counts from the start: it needs no trial to be used. */
static uint32_t proven_members(const struct yk_profile *profile, const struct yk_request *request)
{
    return yk_timed_members(profile, request) | 1U << heaviest(request, NULL);
}

static double whole_seconds(const struct yk_profile *profile, const struct yk_request *request,
                            size_t *quickest)
{
    double seconds;
    *quickest = yk_quickest(profile, request, proven_members(profile, request), &seconds);
    return yk_timed_members(profile, request) ? seconds : seconds * PRIOR_OPTIMISM;
}

double yk_expected_seconds(const struct yk_profile *profile, const struct yk_request *request)
{
    size_t quickest;
    return yk_timed_members(profile, request) ? whole_seconds(profile, request, &quickest) : 0;
}

/* Untimed members that are worth timing now. `*guessable` says that priors will do for weights. */
static uint32_t members_to_try(const struct yk_profile *profile, const struct yk_request *request,
                               bool *guessable)
{
    size_t quickest;
    double seconds = whole_seconds(profile, request, &quickest);
    bool timed = yk_timed_members(profile, request);
    *guessable = seconds < TRIAL_SECONDS;
    if (seconds < (timed ? 4 * YK_SPLIT_SECONDS : TRIAL_SECONDS / 2))
        return 0;
    uint32_t untried = request->able & ~proven_members(profile, request), due = 0;
    for (size_t m = 0; untried >> m; m++) {
        if (!yk_has_member(untried, m))
            continue;
        bool comparable = request->priors[m].operations_per_second >=
                          COMPARABLE_SPEED * request->priors[quickest].operations_per_second;
        if (comparable || profile->seconds_whole >= SECONDS_BEFORE_LONG_SHOT) {
            due |= 1U << m;
            *guessable &= comparable;
        }
    }
    return due;
}

/* Two small slices from the start of each member's part, so that their data stays where it is. */
static bool make_trial(const struct yk_request *request, struct yk_cut *cut)
{
    struct yk_cut trial = {.axis = cut->axis};
    uint64_t row = yk_grid_groups(request->grid) / request->grid->groups[cut->axis];
    for (size_t i = 0; i < cut->count; i++) {
        struct yk_slice part = cut->slices[i];
        uint64_t groups = part.end - part.begin;
        uint64_t size = YK_MAX(groups / TRIAL_PARTS, request->priors[part.member].groups_at_once);
        size = YK_MIN(size, groups / 4);
        size = size > row ? size / row * row : size;
        if (size == 0)
            return false;
        for (uint64_t at = part.begin; at < part.begin + 2 * size; at += size)
            trial.slices[trial.count++] = (struct yk_slice){part.member, at, at + size};
    }
    if (request->why_unsafe(&trial, request->context))
        return false;
    *cut = trial;
    return true;
}

/* The weights that would be best if data were already where they want it. */
static void aim(const struct yk_profile *profile, const struct yk_request *request,
                uint32_t members, double *weights)
{
    yk_balance(profile, request, members, weights);
    double alone;
    size_t quickest = yk_quickest(profile, request, members, &alone);
    if (!request->always && alone <= yk_predict(profile, request, weights) * (1 + LEAST_GAIN))
        for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
            weights[m] = m == quickest;
}

static double noise(const struct yk_profile *profile)
{
    uint32_t members = yk_weighted_members(profile->weights);
    const struct yk_samples *samples =
        __builtin_popcount(members) > 1 ? profile->sliced : profile->whole;
    double error = 0;
    for (size_t m = 0; members >> m; m++)
        if (yk_has_member(members, m))
            error = fmax(error, yk_samples_error(&samples[m]));
    return error;
}

/* One launch rarely repays moving its data, but a loop does: the gain forgone adds up until it
 * would have paid for the move. */
static bool move_pays(struct yk_profile *profile, const struct yk_request *request,
                      const struct yk_cut *moved, double gain)
{
    struct yk_cut kept = {0};
    lay_out(profile, request, profile->weights, &kept);
    profile->forgone += gain;
    double cost = request->price(moved, request->context) - request->price(&kept, request->context);
    bool shift = cost > 0 && yk_cut_members(moved) == yk_cut_members(&kept);
    return profile->forgone >= cost + (shift ? RECUT_SECONDS : 0);
}

static double gain_of(const struct yk_profile *profile, const struct yk_request *request,
                      const double *target)
{
    double gain =
        yk_predict(profile, request, profile->weights) - yk_predict(profile, request, target);
    return yk_timed_members(profile, request) ? gain : gain * PRIOR_OPTIMISM;
}

static void reconsider(struct yk_profile *profile, const struct yk_request *request,
                       const double *target)
{
    double gain = gain_of(profile, request, target);
    double doubt =
        (profile->measured >= SETTLED_LAUNCHES ? LEAST_GAIN : PLAIN_GAIN) + noise(profile);
    struct yk_cut cut = {0};
    if (gain < doubt * yk_predict(profile, request, profile->weights) ||
        gain < YK_SPLIT_SECONDS / 4)
        profile->forgone /= 2;
    else if (!lay_out(profile, request, target, &cut) && move_pays(profile, request, &cut, gain))
        yk_profile_adopt(profile, target);
}

/* A split that once looked bad may only have been disturbed. Ever more rarely, it is tried anew. */
static void forget_stale_samples(struct yk_profile *profile, const struct yk_request *request)
{
    unsigned patience = LAUNCHES_BEFORE_RETRY << YK_MIN(2 * profile->retries, 20);
    if (__builtin_popcount(yk_weighted_members(profile->weights)) > 1 ||
        profile->measured < patience || yk_timed_members(profile, request) != request->able)
        return;
    memset(profile->sliced, 0, sizeof profile->sliced);
    profile->seconds_whole = 0;
    profile->measured = SETTLED_LAUNCHES;
    profile->retries++;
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

static struct yk_decision by_throughput(struct yk_profile *profile,
                                        const struct yk_request *request)
{
    double target[YK_MAX_MEMBERS] = {0};
    if (!profile->has_shares || yk_weighted_members(profile->weights) & ~request->able) {
        if (request->always)
            yk_balance(profile, request, request->able, target);
        else
            target[heaviest(request, NULL)] = 1;
        yk_profile_adopt(profile, target);
    }
    forget_stale_samples(profile, request);

    bool guessable = true;
    uint32_t untried =
        request->always ? request->able : members_to_try(profile, request, &guessable);
    aim(profile, request, proven_members(profile, request) | untried, target);
    struct yk_cut cut = {0};
    const char *unsafe = NULL;
    if (!request->always && yk_weighted_members(target) & untried &&
        !(yk_weighted_members(profile->weights) & untried)) {
        unsafe = lay_out(profile, request, target, &cut);
        bool pays = !unsafe && move_pays(profile, request, &cut, gain_of(profile, request, target));
        if (pays && !guessable && make_trial(request, &cut)) {
            struct yk_decision decision = decide(profile, request, cut, NULL);
            decision.trial = decision.partial = true;
            return decision;
        }
        if (pays)
            yk_profile_adopt(profile, target);
    } else if (profile->measured) {
        reconsider(profile, request, target);
    }

    const char *why = lay_out(profile, request, profile->weights, &cut);
    why = why ? why : unsafe;
    return decide(profile, request, cut, why ? why : why_alone(profile, request));
}

struct yk_decision yk_schedule(struct yk_profile *profile, const struct yk_request *request)
{
    const struct yk_grid *grid = request->grid;
    struct yk_decision decision;
    if (request->whole_because)
        decision = whole(profile, request, request->whole_because);
    else if (__builtin_popcount(request->able) == 1)
        decision = whole(profile, request, "only one member can run it");
    else if (yk_grid_groups(grid) == 1)
        decision = whole(profile, request, "it has only one work-group");
    else if ((grid->groups[0] | grid->groups[1] | grid->groups[2]) > UINT32_MAX)
        decision = whole(profile, request, "it has too many work-groups in one dimension");
    else if (request->ratios)
        decision = by_ratios(profile, request);
    else
        decision = by_throughput(profile, request);
    decision.steady = !decision.trial && profile->planned++ > 0;
    return decision;
}

struct yk_decision yk_schedule_rest(struct yk_profile *profile, const struct yk_request *request,
                                    const struct yk_cut *trial)
{
    double target[YK_MAX_MEMBERS];
    aim(profile, request,
        proven_members(profile, request) | (yk_cut_members(trial) & request->able), target);
    yk_profile_adopt(profile, target);

    /* A member's two slices of the trial count as one gap, or the rest would need too many. */
    struct yk_cut done = {.axis = trial->axis};
    for (size_t i = 0; i + 1 < trial->count; i += 2)
        done.slices[done.count++] = (struct yk_slice){
            trial->slices[i].member, trial->slices[i].begin, trial->slices[i + 1].end};
    struct yk_shares shares = shares_of(request, target, profile->rows_only);
    struct yk_cut cut = yk_cut_by_shares(request->grid, done.axis, &shares, &done);
    const char *why = request->why_unsafe(&cut, request->context);
    if (why) {
        shares = (struct yk_shares){0};
        shares.weights[heaviest(request, target)] = 1;
        cut = yk_cut_by_shares(request->grid, done.axis, &shares, &done);
    }
    struct yk_decision decision = decide(profile, request, cut, why ? why : too_small);
    decision.partial = true;
    return decision;
}

struct yk_decision yk_schedule_again(const struct yk_profile *profile,
                                     const struct yk_request *request, const struct yk_cut *refused)
{
    struct yk_cut cut = *refused;
    for (size_t i = 0; i < cut.count; i++)
        cut.slices[i].member = heaviest(request, request->ratios);
    struct yk_decision decision = decide(profile, request, cut, "a member refused to launch it");
    decision.partial = true;
    return decision;
}
