/* What has been learnt of one kernel at one size, and the weights in force for it. Pure. */
#pragma once

#include "base/cut.h"
#include "scheduler/machine.h"
#include "scheduler/search.h"

#include <stdatomic.h>

/* Seconds per operation. Copies count only if they recur. */
struct yk_pace {
    struct yk_estimate computing, fetching, delivering;
};

/* All zeroes: nothing is known. */
struct yk_profile {
    /* Its keeper's. Short launches repeat a decision so many times, and only for that number of
     * operations unless it is 0. */
    atomic_uint references;
    unsigned repeats;
    size_t repeat_member;
    double repeat_rate, repeat_operations;
    char repeat_because[YK_REASON_SIZE];
    uint64_t latest_launch;
    uint64_t overruns; /* as in its last layout */

    /* Kept apart, because a part of a launch may not fill a GPU, and members slow each other. */
    struct yk_pace whole[YK_MAX_MEMBERS], sliced[YK_MAX_MEMBERS];
    /* What a split takes beyond its slices, per operation: merges, hand-offs and uneven luck. */
    struct yk_estimate joining;
    struct yk_estimate examining; /* seconds to work out one slice's footprints */
    uint32_t timed, used; /* a bit for each member that has a time; that has been given work */
    uint32_t doubted;     /* whose first time was not believed */

    /* What other commands have done with its results since its last launch. */
    double gathering; /* seconds that it took to bring them to a launch that runs whole */
    double last_gathering;
    size_t gatherer; /* that launch's member */
    double bytes_read, bytes_usually_read;
    uint64_t read_late, read_late_before; /* a bit for each buffer that was read once it was over */

    uint32_t members; /* those with a weight; none before its first launch */
    double weights[YK_MAX_MEMBERS];
    double shares[YK_MAX_MEMBERS]; /* of the latest cut: the weights, as whole groups allow */
    bool is_uneven;                /* its work, along the axis */
    bool has_axis, rows_only, merges;
    uint64_t axis, first_row; /* at which the first slice begins */
    unsigned behind;          /* kernels to the one whose cut it has taken, or 0 */
    bool tries_splits;        /* so a kernel that follows it need not */
    unsigned generation;      /* counts changes of the weights */
    unsigned planned;         /* launches since the last change */
    unsigned settling;        /* launches that must end before the next */

    /* For the rule on moving data: the seconds that keeping the weights has lost, the price of
     * changing them as it was last worked out, and the best weights on average meanwhile. */
    double regret, price, trend[YK_MAX_MEMBERS];
    unsigned regretted;
    /* The neighbour that most of its recent launches have had, only to compare; by how many it is
     * ahead; and the launches beside it since either's weights changed. */
    const void *usual;
    unsigned votes, beside;
    uint32_t unbuilt; /* the members whose builds were in the price */
    uint64_t
        leader_until; /* of its launches: a kernel that tries splits has just written its data */
    struct yk_search search;
    double unsafe_until; /* of `seconds`: no split is looked for until then */
    char unsafe_because[YK_REASON_SIZE];

    /* For the rule on learning. */
    double seconds_since_try;
    unsigned tries;
    unsigned trial_launches; /* of the try that is under way, or 0 */
    double before_try[YK_MAX_MEMBERS];

    struct yk_estimate turn; /* seconds of all kernels, from one of its launches to the next */
    double ended_at;         /* of the machine's seconds, its latest launch */
    uint64_t launches, launches_before; /* in this process, and in the last that ran it */
    unsigned unfinished;
    double seconds, last_seconds; /* in this process; and of its latest launch that was timed */
};

struct yk_decision {
    struct yk_cut cut;
    const char *whole_because; /* NULL when several members have slices */
    bool dealt;                /* the cut is only a first guess: see deal.h */
    bool divisible;            /* its slices may be cut into pieces */
    struct yk_traffic traffic; /* before it can run */
    bool steady;               /* cut like the launches before, so its copies will recur */
    uint32_t wanted;           /* members that would have had a part, had they built the program */
    double missed;             /* the seconds that they would have saved */
    bool awaits_builds;        /* theirs now pay, but not while a launch waits for them */
    /* What it loses by going whole to its neighbour's member, and the member that it has left. */
    double following;
    size_t left;
    unsigned generation;
    double operations_per_group;
    double seconds_per_group[YK_MAX_MEMBERS]; /* to expect */
};

/* Of the pieces whose times are of use. */
struct yk_timings {
    double seconds[YK_MAX_MEMBERS];
    uint64_t groups[YK_MAX_MEMBERS];
    unsigned pieces[YK_MAX_MEMBERS];
    double elapsed; /* since it was planned, or since the launch before it ended */
    bool cold;      /* there were others too */
};

/* When a launch is over. */
void yk_profile_record(struct yk_profile *profile, struct yk_machine *machine,
                       const struct yk_decision *decision, const struct yk_timings *timings);

/* As a launch is planned: enters what has become of the last one's results, and its own copies. */
void yk_profile_note_copies(struct yk_profile *profile, const struct yk_machine *machine,
                            uint32_t able, const struct yk_decision *decision);

/* Puts new weights in force. */
void yk_profile_adopt(struct yk_profile *profile, const double weights[YK_MAX_MEMBERS],
                      unsigned settling);

/* Puts another axis in force. */
void yk_profile_turn(struct yk_profile *profile, uint64_t axis, bool rows_only);

/* Launches with the same key are alike enough to share a profile. Keys are stored. */
uint64_t yk_profile_key(const struct yk_grid *grid, double work);

/* A bit for each positive weight. */
uint32_t yk_weighted_members(const double *weights);

/* Gives the member all the weight. */
static inline void yk_only(size_t member, double *weights)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        weights[m] = m == member;
}
