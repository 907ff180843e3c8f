#include "scheduler/search.h"

#include "base/array.h"
#include "scheduler/shares.h"

#include <math.h>
#include <string.h>

bool yk_search_is_stale(struct yk_search *search, double seconds, double noise, double now,
                        double patience)
{
    search->seconds = search->seconds > 0 ? search->seconds : seconds;
    return fabs(seconds / search->seconds - 1) > noise + YK_SETTLED_LAUNCHES * YK_LEAST_GAIN ||
           now - search->began_at > patience + search->lost / (YK_LEARNING_BUDGET + noise);
}

/* Where work is dense at a boundary, speeds suggest too long a shift. So a shift that turns back
 * is at most half as long as the last, and one that goes on at most half as long again: so they
 * close in. */
double yk_search_shorten(const struct yk_search *search, const double *weights, uint64_t groups,
                         double *target)
{
    double along = 0, last = 0, next = 0, moved = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        along += search->last_shift[m] * (target[m] - weights[m]);
        last += fabs(search->last_shift[m]);
        next += fabs(target[m] - weights[m]);
    }
    double stride = along == 0 ? 1 : fmin((last + copysign(last / 2, along)) / next, 1);
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        target[m] = weights[m] + stride * (target[m] - weights[m]);
    yk_round_to_groups(groups, true, target);
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        moved = fmax(moved, fabs(target[m] - weights[m]) * (double)groups);
    /* A group that changes hands counts for the giver and for the taker. */
    bool undoes_one_group = along < 0 && round(last * (double)groups / 2) <= 1;
    return moved > 0.5 && !undoes_one_group && !search->has_gone_back ? stride : 0;
}

static bool are_same(const double *weights, const double *others)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (weights[m] != others[m])
            return false;
    return true;
}

static bool are_best(const struct yk_search *search, const double *weights, double seconds)
{
    return are_same(weights, search->best) || search->best_seconds == 0 ||
           seconds < search->best_seconds;
}

double yk_search_best(const struct yk_search *search, const double *weights, double seconds,
                      double *best)
{
    bool stays = are_best(search, weights, seconds);
    memcpy(best, stays ? weights : search->best, sizeof search->best);
    return stays ? seconds : search->best_seconds;
}

void yk_search_note(struct yk_search *search, const double *weights, double seconds)
{
    if (are_best(search, weights, seconds)) {
        memcpy(search->best, weights, sizeof search->best);
        search->best_seconds = seconds;
    }
}

void yk_search_shift(struct yk_search *search, const double *weights, double seconds,
                     const double *target)
{
    yk_search_note(search, weights, seconds);
    search->lost += seconds - search->best_seconds;
    search->has_gone_back = are_same(target, search->best);
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        search->last_shift[m] = target[m] - weights[m];
}
