#include "scheduler/steering.h"

#include "base/array.h"
#include "scheduler/arrange.h"
#include "scheduler/balance.h"

#include <math.h>

/* Other members were timed earlier, when the machine may have been quicker. */
#define LEAST_GAIN_ELSEWHERE 0.1
/* A gain this large does not wait for more samples. */
#define PLAIN_GAIN 0.25

/* Shifting a boundary moves data for the kernels around this one too, and a busy machine keeps
 * suggesting it. So a shift that moves anything must first have lost this much as well, and twice
 * as much each time. */
#define SHIFT_SECONDS 2.5e-3
#define MOST_SHIFT_DOUBLINGS 6
#define TREND_PATIENCES 8
#define SHIFT_JUDGINGS 8

static bool are_equal(const double *a, const double *b)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (a[m] != b[m])
            return false;
    return true;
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
    const struct yk_pace *paces = yk_is_split(profile->weights) ? profile->sliced : profile->whole;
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
bool yk_move_pays(struct yk_profile *profile, const struct yk_request *request,
                  const struct yk_cut *moved, double gain)
{
    double cost = extra_price(profile, request, moved);
    profile->forgone += gain;
    double to_come = (double)profile->launches_before - (double)profile->launches;
    return request->curious || fmax(profile->forgone, gain * to_come / 2) >= cost;
}

double yk_gain_of(const struct yk_profile *profile, const struct yk_request *request,
                  const double *target)
{
    return yk_predict(profile, request, profile->weights) - yk_predict(profile, request, target);
}

void yk_lead_to(struct yk_profile *profile, const double *target)
{
    yk_profile_adopt(profile, target);
    profile->leading = true;
}

static bool is_convincing(const struct yk_profile *profile, const struct yk_request *request,
                          const double *target, double gain)
{
    bool elsewhere = !yk_is_split(target) && !yk_is_split(profile->weights);
    double doubt = profile->measured > 0 && profile->measured < YK_SETTLED_LAUNCHES ? PLAIN_GAIN
                   : elsewhere ? LEAST_GAIN_ELSEWHERE
                               : YK_LEAST_GAIN;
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
    yk_lead_to(profile, target);
    profile->shifts += lasting;
    profile->overshoots = overshot ? profile->overshoots + 1 : profile->overshoots / 2;
}

void yk_reconsider(struct yk_profile *profile, const struct yk_request *request, double *target,
                   bool loose)
{
    bool same_members = yk_weighted_members(target) == yk_weighted_members(profile->weights);
    if (same_members)
        follow_trend(profile, yk_predict(profile, request, profile->weights), target);
    double gain = yk_gain_of(profile, request, target);
    struct yk_cut cut;
    if (!is_convincing(profile, request, target, gain))
        profile->forgone /= 2;
    else if (same_members)
        shift(profile, request, target, gain, loose);
    else if (!yk_arrange(profile, request, target, &cut).why_unsafe &&
             yk_move_pays(profile, request, &cut, gain))
        yk_lead_to(profile, target);
}

/* Kernels that pass data to each other should agree on their cuts. One that has just moved waits
 * for the others to follow, before it follows them. */
bool yk_follow_data(struct yk_profile *profile, const struct yk_request *request)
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
