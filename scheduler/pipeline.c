#include "scheduler/pipeline.h"

#include "base/array.h"

#include <math.h>

/* A count that noise seldom changes, as each new one needs footprints. */
static uint64_t power_of_2_near(double count)
{
    return UINT64_C(1) << (int)fmin(fmax(round(log2(count)), 0), 62);
}

struct yk_pieces yk_choose_pieces(const struct yk_machine *machine, size_t member,
                                  const struct yk_slice_cost *cost)
{
    const struct yk_member_model *model = &machine->members[member];
    uint64_t waves = YK_MAX(cost->groups / model->groups_at_once, 1), least = 1;
    if (model->has_watchdog && cost->computing > YK_WATCHDOG_SECONDS)
        least = YK_MIN(power_of_2_near(cost->computing / YK_WATCHDOG_SECONDS * M_SQRT2), waves);
    if (!model->stages)
        return (struct yk_pieces){least, 0};

    /* A piece costs a launch and two landings, and half a wave of work-groups that is not full. */
    double fixed = 3 * yk_fixed_seconds(model) + cost->computing / (double)waves / 2;
    double fetching = cost->gathering + cost->uploading;

    /* If it lacks only a halo, the interior runs while that travels. The halo's rows are thought to
     * lie at the ends, with room for error. */
    double edge = ceil(2 * cost->missing * (double)cost->groups);
    if (cost->missing > 0 && 4 * edge <= (double)cost->groups && cost->downloading < fetching)
        return (struct yk_pieces){least,
                                  fmin(fetching, cost->computing) > 2 * fixed ? (uint64_t)edge : 0};

    /* Of n pieces, all but 1/n of the shorter stages is hidden behind the longest. */
    double longest = fmax(cost->computing, fmax(fetching, cost->downloading));
    double hidden = cost->computing + fetching + cost->downloading - longest;
    uint64_t count = power_of_2_near(sqrt(hidden / (fixed + YK_HAND_OFF_SECONDS)));
    return (struct yk_pieces){YK_MAX(YK_MIN(YK_MIN(count, YK_MOST_PIECES), waves), least), 0};
}
