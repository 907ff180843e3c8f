#include "scheduler/choice.h"

#include "base/array.h"
#include "scheduler/model.h"

#include <math.h>

bool yk_is_split(const double *weights)
{
    return yk_are_several(yk_weighted_members(weights));
}

double yk_computing_alone(const struct yk_choice *choice, size_t member)
{
    return yk_operations(choice->request) *
           yk_computing_rate(choice->profile, choice->request, member, false);
}

double yk_choice_start(const struct yk_choice *choice, const double *weights)
{
    const struct yk_request *request = choice->request;
    if (choice->seconds < YK_SPLIT_SECONDS)
        return 0;
    double start = yk_start_of(request, yk_weighted_members(weights));
    YK_EACH_BIT(m, request->able)
        start = fmin(start, yk_start_of(request, 1U << m) +
                                (1 + choice->profile->unfinished) * yk_computing_alone(choice, m));
    return start;
}

double yk_choice_steady_end(const struct yk_choice *choice, const double *weights)
{
    return yk_choice_start(choice, weights) +
           yk_predict(choice->profile, choice->request, weights, true);
}

double yk_choice_end_in_place(const struct yk_choice *choice, const double *weights)
{
    return yk_choice_start(choice, weights) +
           yk_predict(choice->profile, choice->request, weights, false);
}

double yk_price_of(const struct yk_candidate *candidate)
{
    return candidate->copying + candidate->building + candidate->merging;
}

double yk_choice_examining(const struct yk_choice *choice, const double *weights)
{
    return choice->profile->examining.median * __builtin_popcount(yk_weighted_members(weights));
}

void yk_take_rival(struct yk_choice *choice, unsigned settling)
{
    yk_profile_adopt(choice->profile, choice->rival.weights, settling);
    *choice->kept = choice->rival;
}

bool yk_examine_rival(struct yk_choice *choice)
{
    yk_examine(choice->profile, choice->request, &choice->rival);
    return !choice->rival.why_unsafe;
}

uint32_t yk_eligible_members(const struct yk_choice *choice)
{
    const struct yk_profile *profile = choice->profile;
    const struct yk_request *request = choice->request;
    uint32_t members = (profile->timed | profile->members) & request->able;
    if (request->always || request->curious)
        return request->able;
    if (!profile->timed && choice->seconds + choice->kept->copying < YK_LONG_SECONDS)
        return members;
    YK_EACH_BIT(m, request->able & ~members) {
        double part = choice->seconds / (choice->seconds + yk_predict_whole(profile, request, m));
        if (fmax(part * YK_HORIZON_SECONDS,
                 YK_LEARNING_BUDGET * (profile->seconds_since_try + choice->seconds)) >=
            YK_COMPILE_SECONDS)
            members |= 1U << m;
    }
    return members;
}

bool yk_may_split(const struct yk_choice *choice)
{
    return !choice->request->whole_because &&
           choice->profile->seconds >= choice->profile->unsafe_until;
}
