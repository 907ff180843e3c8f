#include "scheduler/candidate.h"

#include "base/array.h"
#include "scheduler/model.h"
#include "scheduler/shares.h"

#include <math.h>

size_t yk_heaviest(const struct yk_request *request, const double *weights)
{
    size_t lead = request->machine->lead;
    size_t best = yk_has_member(request->able, lead) ? lead : (size_t)__builtin_ctz(request->able);
    YK_EACH_BIT(m, weights ? request->able : 0)
        best = weights[m] > weights[best] ? m : best;
    return best;
}

/* Fixed ratios must give the same cuts on every run, whatever has been measured. */
static void judge(const struct yk_request *request, struct yk_candidate *candidate)
{
    static const struct yk_link nominal;
    const struct yk_machine *machine = request->ratios ? NULL : request->machine;
    struct yk_fitness *fitness = &candidate->fitness;
    memset(fitness, 0, sizeof *fitness);
    request->judge(&candidate->cut, fitness, request->context);
    candidate->copying = yk_traffic_seconds(machine, &fitness->traffic);
    candidate->merging = yk_traffic_seconds(machine, &fitness->merging);
    candidate->building = 0;
    for (size_t s = 0; s < candidate->cut.count; s++) {
        size_t m = candidate->cut.slices[s].member;
        /* The host reads each member's bytes beside two other copies. */
        candidate->merging +=
            2 * yk_link_seconds(machine ? &machine->host : &nominal, &fitness->merging.out[m]);
        candidate->building = fmax(candidate->building, request->preparing[m]);
    }
}

void yk_cut_along(const struct yk_request *request, uint64_t axis, bool rows_only,
                  uint64_t first_row, struct yk_candidate *candidate)
{
    struct yk_shares shares = {
        .at_least_one = request->always,
        .first_row = first_row,
        .rounding = rows_only         ? YK_ROUND_TO_ROWS
                    : request->ratios ? YK_ROUND_TO_RATIO
                                      : YK_ROUND_TO_FINISH,
    };
    YK_EACH_BIT(m, request->able)
        shares.weights[m] = candidate->weights[m];
    candidate->cut = yk_cut_by_shares(request->grid, axis, &shares);
    judge(request, candidate);
    candidate->why_unsafe = candidate->fitness.why_unsafe;
}

/* A merge recurs, where data that has moved may stay. */
static double overhead_of(const struct yk_request *request, const struct yk_candidate *candidate)
{
    double seconds = candidate->copying + YK_SETTLED_LAUNCHES * candidate->merging;
    struct yk_box boxes[YK_MAX_BOXES];
    for (size_t s = 0; s < candidate->cut.count; s++)
        seconds += YK_NOMINAL_LATENCY * (double)yk_slice_boxes(request->grid, candidate->cut.axis,
                                                               &candidate->cut.slices[s], boxes);
    return seconds;
}

/* The safe axis that moves least. The slowest dimension keeps slices contiguous in most programs,
 * so another must be clearly better. Cuts between rows come second, as they miss the weights. */
static void choose_axis(struct yk_profile *profile, const struct yk_request *request,
                        struct yk_candidate *best)
{
    struct yk_candidate other = *best;
    double least = INFINITY;
    for (int rows_only = 0; rows_only < 2 && (isinf(least) || best->merging > 0); rows_only++) {
        for (uint64_t axis = 3; axis-- > 0;) {
            if (request->grid->groups[axis] == 1)
                continue;
            yk_cut_along(request, axis, rows_only, 0, &other);
            double seconds = other.why_unsafe ? INFINITY : overhead_of(request, &other);
            if (isinf(least))
                best->why_unsafe = other.why_unsafe;
            if (seconds * YK_DISTURBANCE >= least)
                continue;
            least = seconds;
            *best = other;
            profile->has_axis = true;
            profile->axis = axis;
            profile->first_row = 0;
            profile->rows_only = rows_only;
            profile->merges = other.merging > 0;
        }
    }
}

void yk_examine(struct yk_profile *profile, const struct yk_request *request,
                struct yk_candidate *candidate)
{
    bool split = yk_are_several(yk_weighted_members(candidate->weights) & request->able);
    candidate->why_unsafe = split ? request->whole_because : NULL;
    if (split && !request->whole_because) {
        if (profile->has_axis)
            yk_cut_along(request, profile->axis, profile->rows_only, profile->first_row, candidate);
        if (!profile->has_axis || candidate->why_unsafe ||
            (candidate->merging > 0 && !profile->merges))
            choose_axis(profile, request, candidate);
    }
    if (!split || candidate->why_unsafe) {
        yk_cut_whole(request->grid, yk_heaviest(request, candidate->weights), &candidate->cut);
        judge(request, candidate);
    }
    if (profile->joining.count)
        candidate->merging = 0;
}

/* No fixed cut can be trusted with a member that has not been timed, or with a process's first
 * launch, whose data may be unlike the last one's. Nor can a display be, with an unknown time. */
bool yk_is_to_be_dealt(const struct yk_profile *profile, const struct yk_request *request,
                       const struct yk_candidate *chosen)
{
    const struct yk_cut *cut = &chosen->cut;
    const struct yk_member_model *first = &request->machine->members[cut->slices[0].member];
    uint32_t members = yk_weighted_members(chosen->weights);
    if (!chosen->fitness.independent)
        return false;
    if (cut->count == 1)
        return first->has_watchdog && !yk_has_member(profile->timed, cut->slices[0].member) &&
               yk_grid_groups(request->grid) >= YK_MOST_PIECES * first->groups_at_once;
    /* A member that waits for its data would find the groups gone that it fetched them for. */
    if (request->always || request->ratios ||
        chosen->copying > yk_predict(profile, request, chosen->weights, false))
        return false;
    double alone = yk_predict_whole(profile, request, yk_heaviest(request, chosen->weights));
    return alone >= (members & ~profile->timed && !profile->behind         ? YK_LONG_SECONDS
                     : members & ~profile->timed || profile->launches == 0 ? YK_HORIZON_SECONDS
                                                                           : INFINITY);
}
