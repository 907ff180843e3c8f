#include "scheduler/profile.h"

#include "base/array.h"

#include <math.h>

uint32_t yk_weighted_members(const double *weights)
{
    uint32_t members = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        members |= (uint32_t)(weights[m] > 0) << m;
    return members;
}

static struct yk_pace *paces_for(struct yk_profile *profile, bool split)
{
    return split ? profile->sliced : profile->whole;
}

/* The seconds of the copies before a member's slice, whose sources have first to download. A halo
 * does not grow with the slice, so it counts as part of joining, as far as it is not hidden. */
static double fetching_of(const struct yk_machine *machine, const struct yk_traffic *traffic,
                          size_t member)
{
    const struct yk_link *link = &machine->members[member].link;
    double downloading = 0, missing = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        missing = fmax(missing, traffic->missing[m]);
        if (traffic->out[m].bytes)
            downloading =
                fmax(downloading, yk_link_seconds(&machine->members[m].link, &traffic->out[m]));
    }
    /* If some members' copies counted and others' did not, the cut would lean towards those. */
    if (!traffic->ahead[member].bytes && (yk_is_halo(missing) || !traffic->in[member].bytes))
        return 0;
    return downloading + yk_link_seconds(link, &traffic->in[member]) +
           yk_link_seconds(link, &traffic->ahead[member]);
}

/* All that kept the members waiting, beyond what their own paces explain. A write that is not
 * staged ends before any slice begins. */
static void record_joining(struct yk_profile *profile, const struct yk_machine *machine,
                           const struct yk_decision *decision, const struct yk_timings *timings)
{
    double explained = 0, writing = 0, all = 0;
    for (const struct yk_slice *slice = decision->cut.slices;
         slice < decision->cut.slices + decision->cut.count; slice++) {
        const struct yk_member_model *member = &machine->members[slice->member];
        double operations = (double)yk_slice_groups(slice) * decision->operations_per_group;
        double computing = timings->seconds[slice->member];
        double fetching = fetching_of(machine, &decision->traffic, slice->member);
        explained =
            fmax(explained, member->stages ? fmax(computing, fetching) : computing + fetching);
        if (!member->stages)
            writing = fmax(writing,
                           yk_link_seconds(&member->link, &decision->traffic.ahead[slice->member]));
        all += operations;
    }
    double seconds = fmax(writing + timings->elapsed - explained, 0) + profile->last_gathering;
    /* A try has no second sample. */
    yk_estimate_add_price(
        &profile->joining, seconds, all,
        profile->trial_launches ? INFINITY : (YK_SPLIT_SECONDS + profile->last_gathering) / all);
}

/* A deal may leave all the work to one member. As a slice's, that time would never be renewed. */
static bool was_split(const struct yk_decision *decision, const struct yk_timings *timings)
{
    size_t workers = 0;
    for (size_t s = 0; s < decision->cut.count; s++)
        workers += !decision->dealt || timings->groups[decision->cut.slices[s].member];
    return workers > 1;
}

/* A deal gives next to nothing to a member whose first portions meet a stall. The next will tell.
 */
static bool may_have_stalled(const struct yk_decision *decision, const struct yk_timings *timings,
                             size_t s)
{
    const struct yk_slice *guess = &decision->cut.slices[s];
    return decision->dealt && timings->seconds[guess->member] < YK_STALL_SECONDS &&
           timings->groups[guess->member] < yk_slice_groups(guess) / 4;
}

void yk_profile_record(struct yk_profile *profile, struct yk_machine *machine,
                       const struct yk_decision *decision, const struct yk_timings *timings)
{
    bool split = was_split(decision, timings),
         current = decision->generation == profile->generation;
    double longest = 0, most = 0, least = INFINITY, noise = 0;
    for (size_t s = 0; s < decision->cut.count; s++) {
        size_t m = decision->cut.slices[s].member;
        struct yk_estimate *computing = &paces_for(profile, split)[m].computing;
        double seconds = fmax(timings->seconds[m], 1e-9);
        longest = fmax(longest, timings->seconds[m]);
        /* An earlier split had other slices, and so other work. */
        if (timings->groups[m] == 0 || (split && !current))
            continue;
        double fixed = timings->pieces[m] * yk_fixed_seconds(&machine->members[m]);
        double rate = fmax(seconds - fixed, seconds / 2) / (double)timings->groups[m] /
                      decision->operations_per_group;
        if (split && computing->outdated && fabs(profile->search.last_shift[m]) >= YK_LEAST_GAIN) {
            most = fmax(most, rate / computing->median);
            least = fmin(least, rate / computing->median);
            noise = fmax(noise, computing->noise);
        }
        yk_estimate_add(computing, rate);
        if (!yk_has_member(profile->timed | profile->doubted, m) &&
            may_have_stalled(decision, timings, s)) {
            profile->doubted |= 1U << m;
            continue;
        }
        /* Those were in terms of a guess. */
        if (!profile->timed)
            profile->regret = profile->price = 0;
        profile->timed |= 1U << m;
    }
    /* A shift has changed the members' rates unequally, so it is the work that differs. Caches that
     * warm up change them alike. */
    profile->is_uneven |= most / least > 1 + YK_SETTLED_LAUNCHES * (YK_LEAST_GAIN + noise);
    machine->seconds += longest;
    if (profile->seconds > 0)
        yk_estimate_add(&profile->turn, machine->seconds - profile->ended_at);
    profile->ended_at = machine->seconds;
    profile->seconds += longest;
    profile->seconds_since_try += longest;
    profile->last_seconds = longest > 0 ? longest : profile->last_seconds;
    if (current && split && !timings->cold && decision->steady)
        record_joining(profile, machine, decision, timings);
    profile->settling -= current && profile->settling && (longest > 0 || profile->planned > 1);
}

/* The application's bytes would cost each member the same, whoever runs the launch now. */
void yk_profile_note_copies(struct yk_profile *profile, const struct yk_machine *machine,
                            uint32_t able, const struct yk_decision *decision)
{
    const struct yk_cut *cut = &decision->cut;
    double operations = (double)yk_cut_groups(cut) * decision->operations_per_group;
    double written = 0;
    for (const struct yk_slice *slice = cut->slices; slice < cut->slices + cut->count; slice++) {
        written += (double)decision->traffic.fresh[slice->member].bytes;
        if (cut->count > 1 && decision->steady)
            yk_estimate_add(&profile->sliced[slice->member].fetching,
                            fetching_of(machine, &decision->traffic, slice->member) /
                                (double)yk_slice_groups(slice) / decision->operations_per_group);
    }
    YK_EACH_BIT(m, profile->launches > 1 ? able : 0) {
        const struct yk_member_model *member = &machine->members[m];
        double per_byte = member->shared ? 0 : yk_link_per_byte(&member->link);
        yk_estimate_add(&profile->whole[m].fetching, written * per_byte / operations);
        yk_estimate_add(&profile->whole[m].delivering, profile->bytes_read * per_byte / operations);
        profile->sliced[m].delivering = profile->whole[m].delivering;
    }
    profile->bytes_usually_read = fmax(profile->bytes_read, profile->bytes_usually_read / 2);
    profile->bytes_read = 0;
}

void yk_profile_adopt(struct yk_profile *profile, const double weights[YK_MAX_MEMBERS],
                      unsigned settling)
{
    uint32_t members = yk_weighted_members(weights);
    bool others = members != profile->members, has_run = profile->launches > 0;
    /* Work may be uneven, so once one slice changes much, all must be timed anew. */
    uint32_t sliced = has_run && yk_are_several(members) ? members : 0;
    bool differs = profile->is_uneven;
    YK_EACH_BIT(m, sliced)
        differs |= fabs(weights[m] - profile->weights[m]) / weights[m] >
                   YK_LEAST_GAIN + profile->sliced[m].computing.noise;
    YK_EACH_BIT(m, sliced) {
        profile->sliced[m].computing.outdated |= differs;
        profile->sliced[m].fetching.outdated |= others;
        profile->joining.outdated |= others;
    }
    if (!yk_are_several(members & profile->members))
        memset(profile->search.last_shift, 0, sizeof profile->search.last_shift);
    if (others && has_run)
        profile->seconds_since_try = 0;
    memmove(profile->weights, weights, sizeof profile->weights);
    profile->members = members;
    profile->search.seconds = 0;
    profile->generation++;
    profile->planned = profile->regretted = profile->beside = 0;
    profile->settling = settling;
    profile->regret = profile->price = 0;
    profile->behind = 0;
    profile->trial_launches = 0;
}

void yk_profile_turn(struct yk_profile *profile, uint64_t axis, bool rows_only)
{
    profile->axis = axis;
    profile->first_row = 0;
    profile->rows_only = rows_only;
    profile->merges = true; /* any have been counted in */
    profile->is_uneven = false;
    profile->search = (struct yk_search){0};
    YK_EACH_BIT(m, profile->members)
        profile->sliced[m].computing.outdated = profile->sliced[m].fetching.outdated = true;
    profile->joining.outdated = true;
    profile->generation++;
    profile->planned = 0;
}

static uint64_t magnitude(uint64_t value)
{
    return 63 - (uint64_t)__builtin_clzll(value | 1);
}

uint64_t yk_profile_key(const struct yk_grid *grid, double work)
{
    uint64_t key = magnitude((uint64_t)work);
    for (size_t d = 0; d < 3; d++)
        key = key << 12 | magnitude(grid->local[d]) << 6 | magnitude(grid->groups[d]);
    return key;
}
