#include "scheduler/tries.h"

#include "base/array.h"
#include "scheduler/model.h"

#include <math.h>

/* A member that seems too weak for a share gets the least one, which is enough to time it. */
static void sample_everyone(struct yk_choice *choice)
{
    const struct yk_request *request = choice->request;
    double *weights = choice->rival.weights, sum = 0;
    double least = fmax(YK_LEAST_GAIN, 1 / (double)yk_grid_groups(request->grid));
    yk_balance(choice->profile, request, request->able, weights);
    YK_EACH_BIT(m, request->able)
        sum += weights[m] = fmax(weights[m], least);
    YK_EACH_BIT(m, request->able)
        weights[m] /= sum;
}

/* What the model most doubts: the quickest member against a split; and against one member a split,
 * or where there is none, the others in turn. Returns false if there is no such rival. */
static bool find_rival(struct yk_choice *choice)
{
    const struct yk_profile *profile = choice->profile;
    const struct yk_request *request = choice->request;
    double *weights = choice->rival.weights, least = INFINITY;
    bool split = yk_are_several(profile->members);
    bool may_be_split = !request->whole_because && !*profile->unsafe_because;
    if (request->curious && request->able & ~profile->timed && may_be_split) {
        sample_everyone(choice);
        return true;
    }
    uint32_t others = split ? profile->members : yk_eligible_members(choice) & ~profile->members;
    if (!others)
        return false;
    if (!split && may_be_split) {
        /* Its measured slices are what is in doubt, so stated speeds set the weights. */
        static const struct yk_profile unknown;
        yk_balance(&unknown, request, others | profile->members, weights);
        return yk_is_split(weights);
    }
    YK_EACH_BIT(m, others & ~profile->timed ? others & ~profile->timed : others) {
        double seconds = yk_predict_whole(profile, request, m);
        if (seconds < least) {
            least = seconds;
            yk_only(m, weights);
        }
    }
    return true;
}

/* A slice that seems to take longer than this has met a stall, which must not bar the try that
 * would show it. */
static double slowest_alone(const struct yk_choice *choice, uint32_t members)
{
    double seconds = 0;
    YK_EACH_BIT(m, members)
        seconds = fmax(seconds, yk_predict_whole(choice->profile, choice->request, m));
    return YK_DISTURBANCE * seconds;
}

void yk_try_rival(struct yk_choice *choice)
{
    struct yk_profile *profile = choice->profile;
    const struct yk_request *request = choice->request;
    struct yk_candidate *rival = &choice->rival;
    double budget = ldexp(YK_LEARNING_BUDGET * profile->seconds_since_try,
                          -(int)YK_MIN(profile->tries, YK_MOST_PIECES));
    bool curious = request->curious && request->able & ~profile->timed;
    if ((!curious && budget < YK_SPLIT_SECONDS) || choice->seconds < YK_SPLIT_SECONDS ||
        !find_rival(choice))
        return;
    uint32_t members = yk_weighted_members(rival->weights);
    double seconds =
        fmin(yk_predict(profile, request, rival->weights, true), slowest_alone(choice, members));
    double loss = fmax(seconds - choice->seconds, (YK_DISTURBANCE - 1) * choice->seconds);
    double compiling = members & ~profile->timed ? YK_COMPILE_SECONDS : 0;
    if ((!curious && budget < loss + compiling + yk_choice_examining(choice, rival->weights)) ||
        !yk_examine_rival(choice))
        return;
    double moving = fmax(rival->copying - choice->kept->copying, 0);
    bool cheap = moving <= YK_LEARNING_BUDGET * choice->seconds;
    unsigned launches = cheap ? 1 : YK_SETTLED_LAUNCHES;
    bool is_known = profile->whole[__builtin_ctz(members)].computing.count >= YK_SETTLED_LAUNCHES;
    double doubt =
        is_known ? fmin(1 + YK_SETTLED_LAUNCHES * choice->noise, YK_DISTURBANCE) : YK_DISTURBANCE;
    bool hopeless = !curious && yk_are_several(profile->members) &&
                    seconds > doubt * (cheap ? YK_DISTURBANCE : 1) * choice->seconds;
    if (!curious && !hopeless &&
        budget < launches * (loss + rival->merging) + compiling + 2 * moving + rival->building)
        return;
    profile->seconds_since_try = 0;
    profile->tries++;
    if (hopeless)
        return;
    YK_EACH_BIT(m, members)
        (yk_is_split(rival->weights) ? profile->sliced : profile->whole)[m].computing.outdated =
            true;
    memcpy(profile->before_try, profile->weights, sizeof profile->weights);
    if (yk_is_split(rival->weights))
        profile->joining.count = 0;
    yk_take_rival(choice, 1);
    profile->trial_launches = launches;
}

bool yk_end_try(struct yk_choice *choice)
{
    struct yk_profile *profile = choice->profile;
    double weights[YK_MAX_MEMBERS];
    memcpy(choice->rival.weights, profile->before_try, sizeof weights);
    double now = choice->seconds;
    if (yk_are_several(profile->members))
        now = fmin(now, yk_rebalance(profile, choice->request, weights));
    double before = yk_predict(profile, choice->request, choice->rival.weights, true);
    if (profile->planned < profile->trial_launches && now < YK_DISTURBANCE * before) {
        profile->settling = 1;
        return true;
    }
    profile->trial_launches = 0;
    if (now < before || yk_weighted_members(choice->rival.weights) & ~choice->request->able ||
        !yk_examine_rival(choice)) {
        profile->tries = 0;
        return false;
    }
    double lost = (choice->seconds - before) * profile->planned;
    yk_take_rival(choice, YK_SETTLED_LAUNCHES);
    /* The budget allowed for what it was expected to lose. */
    profile->seconds_since_try -=
        fmax(lost - (YK_DISTURBANCE - 1) * before, 0) / YK_LEARNING_BUDGET;
    return true;
}
