/* What has been learnt of one kernel at one size, and the cut in force for it. Pure. */
#pragma once

#include "scheduler/cut.h"

#define YK_SAMPLE_WINDOW 11

/* Seconds per operation. The median of the last few shrugs off a disturbed launch. */
struct yk_samples {
    double values[YK_SAMPLE_WINDOW];
    unsigned count;
};

/* All zeroes: nothing is known. */
struct yk_profile {
    /* Kept apart, because a part of a launch may not fill a GPU, and members slow each other. */
    struct yk_samples whole[YK_MAX_MEMBERS], sliced[YK_MAX_MEMBERS];

    bool has_shares, has_axis, rows_only;
    double weights[YK_MAX_MEMBERS];
    uint64_t axis;
    unsigned generation; /* counts changes of the weights */
    unsigned planned;    /* launches since the last change */
    unsigned measured;   /* those of them that gave samples */

    double forgone;       /* seconds lost by keeping the weights */
    double seconds_whole; /* run whole since other members were last tried */
    unsigned retries;
};

/* One round of a launch. Most launches have only one. */
struct yk_decision {
    struct yk_cut cut;
    const char *whole_because; /* NULL when several members have slices */
    bool trial;                /* the rest of the launch is cut by this round's timings */
    bool partial;              /* not the whole of its launch */
    bool steady;               /* cut like the launch before, so its transfers will recur */
    unsigned generation;
    double operations_per_group;
};

struct yk_timings {
    double slice_seconds[YK_MAX_SLICES];
    bool slice_cold[YK_MAX_SLICES]; /* the driver may have compiled meanwhile */
    double upload_seconds[YK_MAX_MEMBERS], download_seconds[YK_MAX_MEMBERS];
};

void yk_profile_record(struct yk_profile *profile, const struct yk_decision *decision,
                       const struct yk_timings *timings);

/* Puts new weights in force. */
void yk_profile_adopt(struct yk_profile *profile, const double weights[YK_MAX_MEMBERS]);

/* 0 without samples. */
double yk_samples_median(const struct yk_samples *samples);

/* The median's likely error, as a fraction of it. */
double yk_samples_error(const struct yk_samples *samples);

/* Launches with the same key are alike enough to share a profile. */
uint64_t yk_profile_key(const struct yk_grid *grid, double work);

/* How fast bytes cross to and from a private member. */
struct yk_link {
    double seconds_per_byte, seconds_per_copy;
};

struct yk_link yk_link_nominal(void);
void yk_link_record(struct yk_link *link, uint64_t bytes, double seconds);
