#include "scheduler/arrange.h"

#include <math.h>

#define BOX_SECONDS 10e-6
/* A merge recurs, where data that has moved may stay. */
#define MERGES_PER_MOVE 4

size_t yk_heaviest(const struct yk_request *request, const double *weights)
{
    size_t best = yk_has_member(request->able, request->lead)
                      ? request->lead
                      : (size_t)__builtin_ctz(request->able);
    for (size_t m = 0; weights && request->able >> m; m++)
        if (yk_has_member(request->able, m) && weights[m] > weights[best])
            best = m;
    return best;
}

static struct yk_cut cut_along(const struct yk_request *request, const double *weights,
                               uint64_t axis, bool rows_only)
{
    struct yk_shares shares = {
        .at_least_one = request->always,
        .rounding = rows_only         ? YK_ROUND_TO_ROWS
                    : request->ratios ? YK_ROUND_TO_RATIO
                                      : YK_ROUND_TO_FINISH,
    };
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        shares.weights[m] = yk_has_member(request->able, m) ? weights[m] : 0;
    return yk_cut_by_shares(request->grid, axis, &shares);
}

struct yk_price yk_price_of(const struct yk_request *request, const struct yk_cut *cut)
{
    struct yk_traffic traffic = {0};
    request->quote(cut, &traffic, request->context);
    struct yk_price price = {.seconds = yk_traffic_seconds(request->links, &traffic)};
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        price.bytes += (double)(traffic.in[m].bytes + traffic.out[m].bytes);
    return price;
}

static double overhead(const struct yk_request *request, const struct yk_cut *cut)
{
    double seconds = yk_price_of(request, cut).seconds;
    for (size_t i = 0; i < cut->count; i++) {
        struct yk_box boxes[YK_MAX_BOXES];
        seconds +=
            BOX_SECONDS * (double)yk_slice_boxes(request->grid, cut->axis, &cut->slices[i], boxes);
    }
    return seconds;
}

/* The safe axis that moves least. The slowest dimension keeps slices contiguous in most programs,
 * so another must be clearly better. Cuts between rows come second, as they miss the weights. */
static struct yk_fitness choose_axis(struct yk_profile *profile, const struct yk_request *request,
                                     const double *weights, struct yk_cut *best)
{
    struct yk_fitness chosen = {.why_unsafe = "it has only one work-group"};
    double least = INFINITY;
    for (int rows_only = 0; rows_only < 2 && (chosen.why_unsafe || chosen.merge_seconds > 0);
         rows_only++) {
        for (uint64_t axis = 3; axis-- > 0;) {
            if (request->grid->groups[axis] == 1)
                continue;
            struct yk_cut cut = cut_along(request, weights, axis, rows_only);
            struct yk_fitness fitness = request->judge(&cut, request->context);
            if (fitness.why_unsafe) {
                chosen = chosen.why_unsafe ? fitness : chosen;
                continue;
            }
            double seconds = overhead(request, &cut) + MERGES_PER_MOVE * fitness.merge_seconds;
            if (seconds >= 0.9 * least)
                continue;
            least = seconds;
            chosen = fitness;
            *best = cut;
            profile->has_axis = true;
            profile->axis = axis;
            profile->rows_only = rows_only;
            profile->merges = fitness.merge_seconds > 0;
        }
    }
    return chosen;
}

struct yk_fitness yk_arrange(struct yk_profile *profile, const struct yk_request *request,
                             const double *weights, struct yk_cut *cut)
{
    struct yk_fitness fitness = {0};
    if (__builtin_popcount(yk_weighted_members(weights) & request->able) > 1) {
        if (request->whole_because) {
            fitness.why_unsafe = request->whole_because;
        } else {
            if (profile->has_axis) {
                *cut = cut_along(request, weights, profile->axis, profile->rows_only);
                fitness = request->judge(cut, request->context);
                if (!fitness.why_unsafe && (fitness.merge_seconds == 0 || profile->merges))
                    return fitness;
            }
            fitness = choose_axis(profile, request, weights, cut);
            if (!fitness.why_unsafe)
                return fitness;
        }
    }
    yk_cut_whole(request->grid, yk_heaviest(request, weights), cut);
    return fitness;
}
