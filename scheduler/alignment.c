#include "scheduler/alignment.h"

#include "base/array.h"

#include <math.h>

static double locate(const struct yk_request *request, const struct yk_cut *cut,
                     struct yk_misfit *misfit)
{
    memset(misfit, 0, sizeof *misfit);
    request->locate(cut, misfit, request->context);
    return yk_traffic_seconds(request->ratios ? NULL : request->machine, &misfit->traffic);
}

double yk_misfit_seconds(const struct yk_request *request, const struct yk_cut *cut)
{
    return locate(request, cut, &(struct yk_misfit){0});
}

bool yk_is_usual_neighbour(struct yk_profile *profile, const struct yk_profile *neighbour)
{
    if (neighbour == profile->usual) {
        profile->votes += profile->votes < YK_SAMPLE_WINDOW;
    } else if (profile->votes) {
        profile->votes--;
        return false;
    } else {
        profile->usual = neighbour;
        profile->beside = 0;
    }
    return true;
}

bool yk_is_time_to_align(struct yk_profile *profile, const struct yk_profile *neighbour)
{
    profile->beside = YK_MIN(profile->beside + 1, neighbour->planned);
    return !(profile->beside & (profile->beside - 1));
}

/* In groups, from the end of that slice, if the slice that gives way needs its bytes evenly. */
static double distance_to_data(const struct yk_cut *cut, const struct yk_misfit *misfit, size_t s)
{
    const struct yk_slice *giver = &cut->slices[s + (misfit->surplus[s] < 0)];
    double needed = misfit->needed[giver->member];
    return needed > 0 ? -misfit->surplus[s] / needed * (double)yk_slice_groups(giver) : 0;
}

static bool lacks_only_halos(const struct yk_misfit *misfit)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (misfit->lacking[m] > 0 && !yk_is_halo(misfit->lacking[m] / misfit->needed[m]))
            return false;
    return true;
}

/* Moves each boundary to the data. Every slice keeps a group. Returns false if none has moved. */
static bool shift(const struct yk_cut *cut, const struct yk_misfit *misfit, double *weights)
{
    double total = (double)yk_cut_groups(cut), begin = 0;
    bool has_moved = false;
    memset(weights, 0, YK_MAX_MEMBERS * sizeof *weights);
    for (size_t s = 0; s < cut->count; s++) {
        double end = (double)cut->slices[s].end + round(distance_to_data(cut, misfit, s));
        end = fmin(fmax(end, begin + 1), total - (double)(cut->count - 1 - s));
        has_moved |= end != (double)cut->slices[s].end;
        weights[cut->slices[s].member] = (end - begin) / total;
        begin = end;
    }
    return has_moved;
}

/* Where groups need their bytes evenly, one shift is enough. */
bool yk_align(struct yk_profile *profile, const struct yk_request *request,
              const struct yk_candidate *kept, struct yk_candidate *aligned,
              struct yk_alignment *alignment)
{
    struct yk_misfit before;
    double copying = locate(request, &kept->cut, &before);
    struct yk_misfit after = before;
    *aligned = *kept;
    *alignment = (struct yk_alignment){0};
    for (int i = 0; i < YK_SAMPLE_WINDOW && shift(&aligned->cut, &after, aligned->weights); i++) {
        yk_examine(profile, request, aligned);
        if (aligned->cut.count < kept->cut.count)
            return false;
        alignment->saved = copying - locate(request, &aligned->cut, &after);
    }
    YK_EACH_BIT(m, profile->members)
        alignment->work[m] =
            kept->weights[m] * (before.needed[m] > 0 ? after.needed[m] / before.needed[m] : 1);
    return lacks_only_halos(&after) && alignment->saved > YK_LEAST_GAIN * copying;
}

static double sum_of(const double bytes[YK_MAX_MEMBERS])
{
    double sum = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        sum += bytes[m];
    return sum;
}

/* How far the slices' parts of the data are from their parts of the groups. */
static double imbalance(const struct yk_cut *cut, const struct yk_misfit *misfit)
{
    double shares[YK_MAX_MEMBERS], all = sum_of(misfit->needed), apart = 0;
    yk_cut_shares(cut, shares);
    for (size_t m = 0; all > 0 && m < YK_MAX_MEMBERS; m++)
        apart += fabs(misfit->needed[m] / all - shares[m]);
    return apart;
}

/* Idle groups make a step too long, so one that turns back is at most half as long as the last. */
static int64_t rows_to_data(const struct yk_request *request, const struct yk_cut *cut,
                            const struct yk_misfit *misfit, int64_t last)
{
    double groups = 0;
    for (size_t s = 0; s + 1 < cut->count; s++)
        groups += distance_to_data(cut, misfit, s) / (double)(cut->count - 1);
    double rows = groups / (double)yk_order_of(request->grid, cut->axis).unit[0];
    return llround(
        rows * (double)last < 0 ? copysign(fmin(fabs(rows), fabs((double)last) / 2), rows) : rows);
}

void yk_rotate(struct yk_profile *profile, const struct yk_request *request,
               struct yk_candidate *chosen)
{
    const struct yk_profile *neighbour = request->neighbour;
    if (!neighbour || chosen->cut.count == 1 || !yk_is_usual_neighbour(profile, neighbour) ||
        !yk_is_time_to_align(profile, neighbour) || chosen->copying == 0)
        return;
    const struct yk_candidate kept = *chosen;
    struct yk_candidate trial = kept;
    struct yk_misfit misfit;
    double before = locate(request, &kept.cut, &misfit), least = before;
    double lacking = sum_of(misfit.lacking),
           allowed = imbalance(&kept.cut, &misfit) + YK_LEAST_GAIN;
    uint64_t rows = request->grid->groups[profile->axis], row = profile->first_row;
    int64_t step = 0;
    for (int i = 0; i < YK_SAMPLE_WINDOW; i++) {
        step = rows_to_data(request, &trial.cut, &misfit, step);
        if (!step)
            return;
        row = (row + rows + (uint64_t)(step % (int64_t)rows)) % rows;
        yk_cut_along(request, profile->axis, profile->rows_only, row, &trial);
        if (trial.why_unsafe || trial.merging > kept.merging)
            return;
        double copying = locate(request, &trial.cut, &misfit);
        if (copying < least && yk_is_halo(sum_of(misfit.lacking) / lacking) &&
            imbalance(&trial.cut, &misfit) <= allowed &&
            (profile->beside - 1.0) * (before - copying) >= trial.copying - kept.copying) {
            least = copying;
            *chosen = trial;
            profile->first_row = row;
        }
    }
}
