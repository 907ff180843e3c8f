#include "scheduler/alignment.h"

#include "base/array.h"

#include <math.h>

static double locate(const struct yk_request *request, const struct yk_cut *cut,
                     struct yk_misfit *misfit)
{
    memset(misfit, 0, sizeof *misfit);
    request->locate(cut, misfit, request->context);
    return yk_traffic_seconds(request->machine, &misfit->traffic);
}

/* Moves each boundary as if the slice that gives way needed its bytes evenly. Every slice keeps a
 * group. Returns false if none has moved. */
static bool shift(const struct yk_cut *cut, const struct yk_misfit *misfit, double *weights)
{
    double total = (double)cut->slices[cut->count - 1].end, begin = 0;
    bool has_moved = false;
    memset(weights, 0, YK_MAX_MEMBERS * sizeof *weights);
    for (size_t s = 0; s < cut->count; s++) {
        const struct yk_slice *giver = &cut->slices[s + (misfit->surplus[s] < 0)];
        double end = (double)cut->slices[s].end, needed = misfit->needed[giver->member];
        end -= needed > 0 ? round(misfit->surplus[s] / needed * (double)yk_slice_groups(giver)) : 0;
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
    YK_EACH_BIT(m, profile->members) {
        if (after.lacking[m] > 0 && !yk_is_halo(after.lacking[m] / after.needed[m]))
            return false;
        alignment->work[m] =
            kept->weights[m] * (before.needed[m] > 0 ? after.needed[m] / before.needed[m] : 1);
    }
    return alignment->saved > YK_LEAST_GAIN * copying;
}
