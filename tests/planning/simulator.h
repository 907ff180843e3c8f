/* Drives the real scheduler and the real holders on a machine that is not there, in virtual time.
 * Every figure that comes from here is simulated. */
#pragma once

#include "datamove/holders.h"
#include "scheduler/scheduler.h"

#define SIM_GROUPS 4096
#define SIM_MOST 4

struct sim_member {
    double speed;            /* kernels take their `seconds` divided by this */
    double bytes_per_second; /* of its link; 0 if it shares the host's memory */
    double latency;          /* of a launch, and of a copy */
    uint64_t fill;           /* fewer groups take as long as this many */
    double stated_speed;     /* what its prior says, if not the truth */
};

enum sim_reach {
    SIM_UNUSED,
    SIM_OWN,  /* a group reads its own part of the buffer */
    SIM_HALO, /* and its neighbours' */
    SIM_ALL,
    SIM_WRITTEN, /* it writes its own part */
    SIM_UPDATED, /* it reads and writes that */
};

struct sim_kernel {
    double seconds;
    enum sim_reach reach[SIM_MOST];         /* per buffer */
    double (*work_before)(double position); /* from 0 to 1; NULL for even work */
    const char *unsafe;
    double handicap[YK_MAX_MEMBERS]; /* extra time on a member, as a fraction */
};

/* A round writes a buffer from the host, launches each kernel, and reads a buffer. */
struct sim_program {
    uint64_t buffer_bytes[SIM_MOST];
    struct sim_kernel kernels[SIM_MOST];
    unsigned written, read; /* a bit per buffer */
};

struct sim_world {
    size_t count;
    struct sim_member members[YK_MAX_MEMBERS];
    struct sim_program program;
    double noise;    /* slices take up to this fraction longer */
    double spells;   /* and this fraction more during a member's slow spells, of 70 to 500 ms */
    double crowding; /* and this fraction more while other members work too */
    const double *ratios; /* NULL to leave it to the scheduler */

    /* Since the last sim_rounds began. */
    uint64_t bytes_moved, groups_run[YK_MAX_MEMBERS];
    const char *whole_because;

    bool started;
    uint64_t seed;
    double now, spell_ends[YK_MAX_MEMBERS];
    bool in_spell[YK_MAX_MEMBERS];
    struct yk_prior priors[YK_MAX_MEMBERS];
    struct yk_link links[YK_MAX_MEMBERS];
    struct yk_holders holders[SIM_MOST];
    struct yk_profile profiles[SIM_MOST], *producers[SIM_MOST];
};

/* The mean seconds of a round. */
double sim_rounds(struct sim_world *world, int count);

/* Forgets where the data is, and with `profiles` what has been learnt too. */
void sim_reset(struct sim_world *world, bool profiles);

/* The steady seconds of a round under fixed ratios: these, and the best that a search finds. */
double sim_fixed(const struct sim_world *world, const double *ratios);
double sim_best_fixed(const struct sim_world *world);
