#include "scheduler/model.h"

#include "base/array.h"
#include "scheduler/shares.h"

#include <math.h>

double yk_operations(const struct yk_request *request)
{
    return (double)yk_grid_groups(request->grid) * (double)yk_grid_group_size(request->grid) *
           request->work;
}

static double measured_rate(const struct yk_profile *profile, size_t member, bool split)
{
    const struct yk_estimate *own = &(split ? profile->sliced : profile->whole)[member].computing;
    const struct yk_estimate *other = &(split ? profile->whole : profile->sliced)[member].computing;
    return own->count ? own->median : other->median;
}

void yk_calibrate(struct yk_machine *machine, const struct yk_profile *profile, double *shares)
{
    double scale = 0, sum = 0;
    YK_EACH_BIT(m, profile->timed) {
        struct yk_member_model *member = &machine->members[m];
        double rate = measured_rate(profile, m, true);
        scale = scale > 0 ? scale : member->operations_per_second * rate;
        sum += member->operations_per_second = scale / rate;
        member->calibrated = true;
    }
    YK_EACH_BIT(m, profile->timed)
        shares[m] = machine->members[m].operations_per_second / sum;
}

/* A slice of uneven work says little of what its member would take alone. All of them together, at
 * the members' stated speeds, say more. */
static double rate_for_all_slices(const struct yk_profile *profile,
                                  const struct yk_member_model *members, size_t member)
{
    double work = 0;
    YK_EACH_BIT(m, profile->members)
        work += profile->weights[m] * measured_rate(profile, m, yk_are_several(profile->members)) *
                members[m].operations_per_second;
    return work / members[member].operations_per_second;
}

/* An untimed member is placed beside a timed one by their stated speeds. */
double yk_computing_rate(const struct yk_profile *profile, const struct yk_request *request,
                         size_t member, bool split)
{
    const struct yk_member_model *members = request->machine->members;
    if (!split && profile->is_uneven && !profile->whole[member].computing.count)
        return fmax(rate_for_all_slices(profile, members, member),
                    measured_rate(profile, member, false));
    if (yk_has_member(profile->timed, member))
        return measured_rate(profile, member, split);
    double expected = 1 / members[member].operations_per_second;
    if (!profile->timed)
        return expected * (request->guessed_work > 0 ? YK_GUESS_MARGIN : 1);
    size_t known = (size_t)__builtin_ctz(profile->timed);
    return expected * measured_rate(profile, known, split) * members[known].operations_per_second;
}

/* Seconds per operation on a member's lanes, and on the host's threads for its staging. Copies
 * between members that have not been seen count as free, so that they come to be seen. */
struct cost {
    double member, host;
};

static struct cost cost_of(const struct yk_profile *profile, const struct yk_request *request,
                           size_t m, bool split, bool fetches)
{
    const struct yk_machine *machine = request->machine;
    const struct yk_pace *pace = &(split ? profile->sliced : profile->whole)[m];
    double computing = yk_computing_rate(profile, request, m, split);
    const struct yk_estimate *fetching =
        pace->fetching.count ? &pace->fetching : &profile->whole[m].fetching;
    double in = fetches ? fetching->mean : 0, out = pace->delivering.mean;
    if (!machine->members[m].stages)
        return (struct cost){computing + in + out, 0};
    double bytes = (in + out) / yk_link_per_byte(&machine->members[m].link);
    return (struct cost){fmax(computing, fmax(in, out)),
                         bytes * yk_link_per_byte(&machine->host) / (double)machine->host_threads};
}

double yk_predict(const struct yk_profile *profile, const struct yk_request *request,
                  const double *weights, bool fetches)
{
    uint32_t members = yk_weighted_members(weights);
    bool split = yk_are_several(members);
    double operations = yk_operations(request), longest = 0, host = 0;
    YK_EACH_BIT(m, members) {
        struct cost cost = cost_of(profile, request, m, split, fetches);
        longest = fmax(longest, yk_fixed_seconds(&request->machine->members[m]) +
                                    weights[m] * operations * cost.member);
        host += weights[m] * operations * cost.host;
    }
    double joining = profile->joining.count ? profile->joining.mean * operations : YK_SPLIT_SECONDS;
    return fmax(longest, host) + (split                                ? joining
                                  : members == 1U << profile->gatherer ? 0
                                                                       : profile->last_gathering);
}

double yk_predict_whole(const struct yk_profile *profile, const struct yk_request *request,
                        size_t member)
{
    double weights[YK_MAX_MEMBERS];
    yk_only(member, weights);
    return yk_predict(profile, request, weights, true);
}

double yk_start_of(const struct yk_request *request, uint32_t members)
{
    double seconds = request->ready_in;
    YK_EACH_BIT(m, members)
        seconds = fmax(seconds, request->machine->members[m].backlog);
    return seconds;
}

void yk_balance(const struct yk_profile *profile, const struct yk_request *request,
                uint32_t members, double *weights)
{
    for (;;) {
        memset(weights, 0, YK_MAX_MEMBERS * sizeof *weights);
        size_t weakest = (size_t)__builtin_ctz(members);
        double sum = 0;
        YK_EACH_BIT(m, members) {
            sum += weights[m] = 1 / cost_of(profile, request, m, true, true).member;
            weakest = weights[m] < weights[weakest] ? m : weakest;
        }
        YK_EACH_BIT(m, members)
            weights[m] /= sum;
        if (request->always)
            return;
        if (weights[weakest] >= YK_LEAST_GAIN || !yk_are_several(members))
            break;
        members &= ~(1U << weakest);
    }
    yk_round_to_groups(yk_grid_groups(request->grid), false, weights);
}

/* With uneven work a slice's rate says more of its groups than of its member. Then each slice's
 * time is taken for work that is spread evenly over it, and all the work is shared out anew by the
 * members' speeds at whole launches. */
double yk_rebalance(const struct yk_profile *profile, const struct yk_request *request,
                    double *weights)
{
    if (!profile->is_uneven) {
        yk_balance(profile, request, profile->members, weights);
        return yk_predict(profile, request, weights, true);
    }
    double speeds[YK_MAX_MEMBERS], works[YK_MAX_MEMBERS], speed = 0, work = 0, longest = 0;
    bool all_timed = true;
    YK_EACH_BIT(m, profile->members)
        all_timed &= profile->whole[m].computing.count > 0;
    YK_EACH_BIT(m, profile->members) {
        double time = profile->weights[m] * cost_of(profile, request, m, true, true).member;
        speed += speeds[m] = all_timed ? 1 / profile->whole[m].computing.median
                                       : request->machine->members[m].operations_per_second;
        work += works[m] = time * speeds[m];
        longest = fmax(longest, time);
    }
    memset(weights, 0, YK_MAX_MEMBERS * sizeof *weights);
    double due_from = 0;
    YK_EACH_BIT(m, profile->members) {
        double due_to = due_from + work * speeds[m] / speed, from = 0;
        YK_EACH_BIT(old, profile->members) {
            double shared = fmin(due_to, from + works[old]) - fmax(due_from, from);
            weights[m] += fmax(shared, 0) / works[old] * profile->weights[old];
            from += works[old];
        }
        due_from = due_to;
    }
    return yk_predict(profile, request, profile->weights, true) -
           (longest - work / speed) * yk_operations(request);
}
