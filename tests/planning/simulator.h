/* Runs the product's own scheduler, planner and executor on a machine that is not there, in virtual
 * time. Every figure that comes from here is simulated. */
#pragma once

#include "executor/virtual.h"
#include "icd/queue/dispatcher.h"

#define SIM_SIDE UINT64_C(64)
#define SIM_GROUPS 4096
#define SIM_MOST 4

struct sim_member {
    double speed;            /* kernels take their `seconds` divided by this */
    double bytes_per_second; /* of its link; 0 if it shares the host's memory */
    double latency;          /* of a launch, and of a copy */
    uint64_t fill;           /* fewer groups take as long as this many */
    double stated_speed;     /* what its figures say, if not the truth */
    bool stages;             /* then ordinary memory crosses its link at half the rate */
    bool has_watchdog;
    double build_seconds; /* before its first run, unless it is asked to build in the background */
    double built_at;      /* then; 0 until it is */
    uint64_t memory;      /* 0 for no limit */
};

enum sim_reach {
    SIM_UNUSED,
    SIM_OWN,  /* a group reads its own part of the buffer */
    SIM_HALO, /* and its neighbours' */
    SIM_ALL,
    SIM_ROWS, /* of a square matrix, that its tile lies in */
    SIM_COLUMNS,
    SIM_WRITTEN, /* it writes its own part */
    SIM_UPDATED, /* it reads and writes that */
    SIM_SUMMED,  /* it adds to all of it */
    SIM_EDGE,    /* it updates the last part, as a boundary condition does */
};

struct sim_kernel {
    double seconds;
    enum sim_reach reach[SIM_MOST];         /* per buffer */
    double (*work_before)(double position); /* from 0 to 1; NULL for even work */
    const char *unsafe;
    double idle;    /* the last part of its groups has no data, and the others share it all */
    double guessed; /* the part of its stated work that is not really there */
    double footprint_seconds;        /* to work out one */
    int repeats;                     /* launches in a row, if more than one */
    double handicap[YK_MAX_MEMBERS]; /* extra time on a member, as a fraction */
    uint64_t groups;                 /* SIM_GROUPS, if 0 */
};

/* A round writes buffers, launches each kernel, reads buffers, and waits. Its calls block. */
struct sim_program {
    uint64_t buffer_bytes[SIM_MOST];
    struct sim_kernel kernels[SIM_MOST];
    unsigned written, read; /* a bit per buffer */
    bool waits_before_reading;
    bool one_kernel; /* the kernels differ only in their buffers, and so share a profile */
    bool is_tiled;   /* its groups are a square, and each has a tile of a matrix */
    int turns;       /* over the kernels in one round, if more than one */
};

struct sim_world {
    size_t count;
    struct sim_member members[YK_MAX_MEMBERS];
    struct sim_program program;
    double noise;    /* slices take up to this fraction longer */
    double spells;   /* and this fraction more during a member's slow spells, of 70 to 500 ms */
    double crowding; /* and this fraction more while other members work too */
    uint64_t stalled_step; /* the one of this number, from 1, takes `stall` seconds more */
    double stall;
    const double *ratios;         /* NULL to leave it to the scheduler */
    bool curious;                 /* as under `yokecl profile` */
    size_t host_threads;          /* four, if 0 */
    double host_bytes_per_second; /* of each; 10 GB/s, if 0 */

    /* Since the last sim_rounds began. */
    uint64_t bytes_moved, groups_run[YK_MAX_MEMBERS], steps[YK_STEP_MARK + 1];
    double longest_piece;
    char whole_because[YK_REASON_SIZE];

    bool started;
    uint64_t seed, steps_begun;
    double spell_ends[YK_MAX_MEMBERS];
    bool in_spell[YK_MAX_MEMBERS];
    struct yk_dispatcher dispatcher;
    struct yk_virtual_machine clock;
    struct yk_tracked_buffer buffers[SIM_MOST];
    struct yk_profile profiles[SIM_MOST];
    struct yk_layout *layouts[SIM_MOST][YK_CACHED_LAYOUTS];
};

/* The mean seconds of a round. */
double sim_rounds(struct sim_world *world, int count);

/* Forgets where the data is, and with `profiles` what has been learnt too. */
void sim_reset(struct sim_world *world, bool profiles);

/* The steady seconds of a round under fixed ratios: these, and the best that a search finds. */
double sim_fixed(const struct sim_world *world, const double *ratios);
double sim_best_fixed(const struct sim_world *world);

/* The seconds of a round on the first member's own driver, which does one thing at a time. */
double sim_lead_alone(const struct sim_world *world);
