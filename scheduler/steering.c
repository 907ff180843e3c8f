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
/* Or this much for each byte, if that is more, up to a limit. A cut that has been seen to balance
 * is held far longer: speeds that differ now are likely to come back. */
#define SECONDS_A_BYTE_AT_FIRST 5e-9
#define SECONDS_A_BYTE_ONCE_PROVEN 250e-9
#define MOST_PATIENCE_SECONDS 0.5
#define PROVEN_TREND_SECONDS 2.5
/* A cut that computes this much longer than one member alone would is not held at all. */
#define INTOLERABLE 1.15
/* Half of what a split has gained, up to this, it may lose again before it is given up. */
#define MOST_CREDIT_SECONDS 0.25
/* Bytes that pass between two cuts mostly go back too, and stall both. So agreeing is worth this
 * many savings more than it seems, up to this part of a launch. */
#define AGREEING_SAVINGS 3
#define AGREEING_PART 0.1
#define SHIFT_JUDGINGS 8
/* Parts of the way to the weights that speeds suggest. */
#define FIRST_STRIDE 0.5
#define LEAST_STRIDE (1.0 / 16)
/* While one member takes this much longer than another, a few shifts come before any verdict. */
#define LOPSIDED 1.5
#define MOST_LOPSIDED_SHIFTS 3

static bool are_equal(const double *a, const double *b)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (a[m] != b[m])
            return false;
    return true;
}

/* Where work is dense at a boundary, moving it changes times by more than speeds suggest. What the
 * last shift did to the way that was left to go tells by how much. Noise shortens strides too. */
static double stride_towards(const struct yk_profile *profile, const double *target)
{
    double taken = 0, effect = 0;
    for (size_t m = 0; profile->stride > 0 && m < YK_MAX_MEMBERS; m++) {
        taken += profile->last_shift[m] * profile->last_shift[m];
        effect += (profile->last_shift[m] / profile->stride - (target[m] - profile->weights[m])) *
                  profile->last_shift[m];
    }
    double stride = taken == 0 ? 1 : fmin(effect > 0 ? taken / effect : 1, 2 * profile->stride);
    stride = fmax(fmin(stride, 1), LEAST_STRIDE);
    /* Nor does any share more than halve at once. */
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (target[m] < profile->weights[m] / 2)
            stride = fmin(stride, profile->weights[m] / 2 / (profile->weights[m] - target[m]));
    return stride;
}

/* Per operation, and all from slices: the machine may have been quicker when it last ran whole. */
struct spread {
    double longest, shortest, alone;
};

static struct spread spread_of(const struct yk_profile *profile)
{
    struct spread spread = {0, INFINITY, INFINITY};
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        double rate = profile->sliced[m].computing.median;
        if (profile->weights[m] <= 0)
            continue;
        spread.longest = fmax(spread.longest, profile->weights[m] * rate);
        spread.shortest = fmin(spread.shortest, profile->weights[m] * rate);
        spread.alone = fmin(spread.alone, rate);
    }
    return spread;
}

static bool is_intolerable(const struct yk_profile *profile)
{
    struct spread spread = spread_of(profile);
    return spread.longest > INTOLERABLE * spread.alone;
}

static bool is_lopsided(const struct yk_profile *profile)
{
    struct spread spread = spread_of(profile);
    return spread.shortest > 0 && spread.longest > LOPSIDED * spread.shortest;
}

bool yk_is_finding_balance(const struct yk_profile *profile, const double *balanced)
{
    return yk_weighted_members(balanced) == yk_weighted_members(profile->weights) &&
           profile->lopsided_shifts < MOST_LOPSIDED_SHIFTS && is_lopsided(profile);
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

static struct yk_price extra_price(struct yk_profile *profile, const struct yk_request *request,
                                   const struct yk_cut *moved)
{
    struct yk_cut kept;
    yk_arrange(profile, request, profile->weights, &kept);
    struct yk_price with = yk_price_of(request, moved), without = yk_price_of(request, &kept);
    return (struct yk_price){with.seconds - without.seconds, with.bytes - without.bytes};
}

/* One launch rarely repays moving its data, but a loop does: the gain forgone adds up until it
 * would have paid for the move. A loop that the last process ran is taken to come again. */
bool yk_move_pays(struct yk_profile *profile, const struct yk_request *request,
                  const struct yk_cut *moved, double gain)
{
    double cost = extra_price(profile, request, moved).seconds;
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
    /* A stored cut is no news to the others, which have stored theirs. */
    profile->leading = profile->launches > 0;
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
    if (profile->proven)
        part = fmin(fmax(seconds / PROVEN_TREND_SECONDS, 1.0 / (1 + profile->measured)), 1);
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        target[m] = profile->trend[m] += part * (target[m] - profile->trend[m]);
}

/* Moves the boundaries between the present members. */
static void shift(struct yk_profile *profile, const struct yk_request *request,
                  const double *target, double gain, bool loose)
{
    profile->imbalance += gain;
    /* Working out a new cut's footprints is not free either. */
    if (profile->imbalance < fmax(profile->shift_price, SHIFT_JUDGINGS * request->judge_seconds))
        return;
    double weights[YK_MAX_MEMBERS], stride = stride_towards(profile, target);
    /* What suggests a first shift may be a passing spell. */
    if (!loose && profile->shifts == 0 && !is_intolerable(profile))
        stride = fmin(stride, FIRST_STRIDE);
    yk_profile_approach(profile, target, stride, weights);
    struct yk_cut cut;
    if (yk_arrange(profile, request, weights, &cut).why_unsafe)
        return;
    struct yk_price price = extra_price(profile, request, &cut);
    bool lasting = price.seconds > 0 && !loose;
    double held =
        price.bytes * (profile->proven ? SECONDS_A_BYTE_ONCE_PROVEN : SECONDS_A_BYTE_AT_FIRST);
    profile->shift_price =
        price.seconds + (lasting ? fmax(patience(profile), fmin(held, MOST_PATIENCE_SECONDS)) : 0);
    if (profile->imbalance < profile->shift_price)
        return;
    profile->lopsided_shifts = is_lopsided(profile) ? profile->lopsided_shifts + 1 : 0;
    yk_profile_shift(profile, target, stride);
    profile->leading = true;
    profile->shifts += lasting;
}

/* Whether data is tied to the cut shows only once it has been round the loop. */
static void review_proof(struct yk_profile *profile, const struct yk_request *request,
                         const double *target, bool loose)
{
    bool ripe = profile->measured >= YK_PROVING_LAUNCHES;
    if (!profile->proven) {
        profile->proven =
            ripe && !loose &&
            !is_convincing(profile, request, target, yk_gain_of(profile, request, target));
    } else if ((ripe && loose) || is_intolerable(profile)) {
        profile->proven = false;
        profile->shift_price = 0;
    }
}

static void rebalance(struct yk_profile *profile, const struct yk_request *request, double *target,
                      bool loose)
{
    review_proof(profile, request, target, loose);
    profile->credit = fmin(profile->credit + fmax(profile->gain, 0) / 2, MOST_CREDIT_SECONDS);
    double seconds = yk_predict(profile, request, profile->weights);
    follow_trend(profile, seconds, target);
    double gain = yk_gain_of(profile, request, target);
    /* Over the long wait of a proven cut, good and bad spells are set against each other. */
    if (is_convincing(profile, request, target, gain))
        shift(profile, request, target, gain, loose);
    else if (profile->proven)
        profile->imbalance = fmax(profile->imbalance + gain - YK_LEAST_GAIN * seconds, 0);
    else
        profile->imbalance /= 2;
}

/* The kernel that writes its data must then run whole too, or the data moves every time. */
static bool costs_its_neighbour_more(struct yk_profile *profile, const struct yk_request *request,
                                     const struct yk_cut *whole, double gain)
{
    return request->neighbour && request->neighbour->gain > gain &&
           extra_price(profile, request, whole).seconds > gain;
}

/* A proof may be from an earlier process, whose gains are not known. */
static double credit_of(struct yk_profile *profile, const struct yk_request *request,
                        const struct yk_cut *whole)
{
    double bytes = profile->proven ? extra_price(profile, request, whole).bytes : 0;
    return fmax(profile->credit, fmin(bytes * SECONDS_A_BYTE_ONCE_PROVEN, MOST_CREDIT_SECONDS));
}

void yk_reconsider(struct yk_profile *profile, const struct yk_request *request, double *target,
                   bool loose)
{
    uint32_t members = yk_weighted_members(profile->weights);
    if (yk_is_split(profile->weights)) {
        double alone;
        yk_quickest(profile, request, members, &alone);
        profile->gain = alone - yk_predict(profile, request, profile->weights);
    }
    if (yk_is_split(target) && yk_weighted_members(target) == members) {
        profile->forgone /= 2;
        rebalance(profile, request, target, loose);
        return;
    }
    double gain = yk_gain_of(profile, request, target);
    struct yk_cut cut;
    if (!is_convincing(profile, request, target, gain)) {
        profile->forgone /= 2;
        return;
    }
    bool ends_split = yk_is_split(profile->weights) && !yk_is_split(target);
    if (!yk_arrange(profile, request, target, &cut).why_unsafe &&
        !(ends_split && costs_its_neighbour_more(profile, request, &cut, gain)) &&
        yk_move_pays(profile, request, &cut, gain) &&
        (!ends_split || profile->forgone >= credit_of(profile, request, &cut)))
        yk_lead_to(profile, target);
}

/* Kernels that pass data to each other should agree on their cuts. One that has just moved waits
 * for the others to follow, before it follows them. */
bool yk_follow_data(struct yk_profile *profile, const struct yk_request *request)
{
    const double *theirs = request->neighbour ? request->neighbour->shares : NULL;
    if (!theirs || (profile->leading && profile->measured < YK_SETTLED_LAUNCHES) ||
        are_equal(theirs, profile->shares))
        return false;
    uint32_t members = yk_weighted_members(theirs);
    struct yk_cut cut;
    if (!members || members & ~request->able || (request->always && members != request->able))
        return false;
    struct yk_fitness fitness = yk_arrange(profile, request, theirs, &cut);
    double saved = fitness.why_unsafe ? 0 : -extra_price(profile, request, &cut).seconds;
    double own = yk_predict_computing(profile, request, profile->weights);
    double slower = yk_predict_computing(profile, request, theirs) +
                    (profile->joining.count ? 0 : fitness.merge_seconds) - own;
    if (saved <= 0 || slower >= saved + fmin(AGREEING_SAVINGS * saved, AGREEING_PART * own))
        return false;
    profile->proven |=
        request->neighbour->proven && members == yk_weighted_members(profile->weights);
    profile->shifts++;
    yk_profile_adopt(profile, theirs);
    return true;
}
