/* What has been learnt of one kernel at one size, and the cut in force for it. Pure. */
#pragma once

#include "scheduler/cut.h"
#include "scheduler/link.h"
#include "scheduler/samples.h"

/* Waking a second member and waiting for both. */
#define YK_SPLIT_SECONDS 100e-6
/* A busy machine can make a member this many times slower for a while. */
#define YK_DISTURBANCE 2
/* Fewer say little about a cut. */
#define YK_SETTLED_LAUNCHES 4
/* A cut that balances after this many is proven. */
#define YK_PROVING_LAUNCHES 8

/* Seconds per operation. Copies count only if they recur. */
struct yk_pace {
    struct yk_samples computing;
    struct yk_samples fetching;   /* while the other members compute */
    struct yk_samples delivering; /* between launches, so all wait for the slowest */
};

/* All zeroes: nothing is known. */
struct yk_profile {
    /* Kept apart, because a part of a launch may not fill a GPU, and members slow each other. */
    struct yk_pace whole[YK_MAX_MEMBERS], sliced[YK_MAX_MEMBERS];
    /* Per operation of the whole launch: merging, and whatever else keeps all members waiting. */
    struct yk_samples joining;
    /* The parts of a launch's time that speeds which vary cost a fixed cut, and that members spent
     * waiting for each other when it was streamed. */
    struct yk_samples jitter, stream_waits;
    double owed[YK_MAX_MEMBERS]; /* seconds of copying that other commands did on its account */

    bool has_weights, has_axis, rows_only, merges;
    double weights[YK_MAX_MEMBERS];
    double shares[YK_MAX_MEMBERS]; /* of the latest cut: the weights, as whole groups allow */
    uint64_t axis;
    unsigned generation; /* counts changes of the weights */
    unsigned planned;    /* launches since the last change */
    unsigned measured;   /* those of them that gave samples */
    bool leading;        /* the last change was its own idea, not its data's */

    double trend[YK_MAX_MEMBERS]; /* the best weights, averaged since the last change */
    double shift_price;           /* as it was last worked out */
    double last_shift[YK_MAX_MEMBERS];
    double stride;                    /* the part that it went of the way that speeds asked for */
    unsigned shifts, lopsided_shifts; /* among the present members */
    double forgone, imbalance;        /* seconds lost by keeping the members, and the boundaries */
    double seconds_whole;             /* run whole since other members were last tried */
    unsigned retries;
    bool had_gained; /* the split that it last gave up, before it began to lose */
    bool proven;     /* a cut among the present members has balanced, and its data is tied to it */
    double gain;     /* seconds a launch that the split lately saved over one member */
    double credit;   /* seconds that they may lose against one of them, for what they have gained */
    double seconds_at_comparison; /* `seconds`, when a split last ran whole for comparison */
    unsigned comparisons;

    uint64_t launches, launches_before; /* in this process, and in the last that ran it */
    double seconds;                     /* in this process */
    const char *whole_because;          /* while it is static text */
};

struct yk_decision {
    struct yk_cut cut;
    const char *whole_because; /* NULL when several members have slices */
    bool streamed;             /* the cut is only a first guess: see stream.h */
    bool exploring;            /* and some member has not been timed */
    bool steady;               /* cut like the launches before, so its copies will recur */
    unsigned generation;
    double operations_per_group;
    double seconds; /* that it is expected to take; 0 if it has never been timed */
};

/* In seconds. */
struct yk_timings {
    double running[YK_MAX_MEMBERS], uploading[YK_MAX_MEMBERS], downloading[YK_MAX_MEMBERS];
    double merging;
    double elapsed;                  /* since it was planned, or since the launch before it ended */
    uint64_t groups[YK_MAX_MEMBERS]; /* that ran in that time */
    bool unusable; /* a driver may have compiled meanwhile, or a step was not timed */
};

void yk_profile_record(struct yk_profile *profile, const struct yk_decision *decision,
                       const struct yk_timings *timings);

/* Its results have to be gathered in one place, by that traffic. */
void yk_profile_charge(struct yk_profile *profile, const struct yk_link links[YK_MAX_MEMBERS],
                       const struct yk_traffic *traffic);

/* Those of the members that have been timed. */
uint32_t yk_profile_timed(const struct yk_profile *profile, uint32_t members);

/* Puts new weights in force. */
void yk_profile_adopt(struct yk_profile *profile, const double weights[YK_MAX_MEMBERS]);

/* The weights at that part of the way to the target; and putting those in force. */
void yk_profile_approach(const struct yk_profile *profile, const double *target, double stride,
                         double *weights);
void yk_profile_shift(struct yk_profile *profile, const double *target, double stride);

/* Launches with the same key are alike enough to share a profile. Keys are stored. */
uint64_t yk_profile_key(const struct yk_grid *grid, double work);

static inline bool yk_has_member(uint32_t members, size_t member)
{
    return members >> member & 1;
}

/* A bit for each positive weight. */
uint32_t yk_weighted_members(const double *weights);

static inline bool yk_is_split(const double *weights)
{
    return __builtin_popcount(yk_weighted_members(weights)) > 1;
}

/* Gives the member all the weight. */
static inline void yk_only(size_t member, double *weights)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        weights[m] = m == member;
}
