/* Plans as data: the steps that datamove/ makes, executor/ orders, and member/ carries out. */
#pragma once

#include "base/footprint.h"
#include "base/grid.h"
#include "base/window.h"

struct yk_run;     /* a kernel with its arguments: see member/step.h */
struct yk_task;    /* a launch as it is scheduled: see icd/queue/dispatcher.h */
struct yk_storage; /* a root as the drivers have it: see member/resource.h */

enum yk_step_kind {
    YK_STEP_UPLOAD,   /* `region` of `target`, from `window` */
    YK_STEP_DOWNLOAD, /* `region` of `target`, to `window` */
    YK_STEP_FILL,     /* `region` of `target`; on a member, one range of whole patterns */
    YK_STEP_COPY,     /* `copy`, from `source` to `target` */
    YK_STEP_RUN,      /* `box` of the plan's launch */
    YK_STEP_MERGE,    /* a member's `changes` to `region`, into the host's copy of `target` */
    YK_STEP_CALL,     /* a function of the application */
    YK_STEP_FENCE,    /* the end of the fenced runs that its member has been given */
    YK_STEP_MARK,     /* nothing: it only takes its turn */
};

/* Host memory that stands for a root's bytes from `start` on. */
struct yk_window {
    unsigned char *address;
    uint64_t start;
};

/* Bytes in rows and slices: in a root's copy, or from `address` in the application's memory. */
struct yk_rect {
    unsigned char *address;
    uint64_t start, row_pitch, slice_pitch;
};

struct yk_copy {
    struct yk_rect from, to;
    uint64_t extent[3]; /* bytes, rows, slices */
};

struct yk_changes {
    enum yk_combination combination;
    unsigned width;
    const unsigned char *before, *after; /* laid out like the root */
};

struct yk_call {
    void (*function)(void *);
    void *argument;
};

enum yk_plan_failure {
    YK_PLAN_SOUND,
    YK_PLAN_OUT_OF_MEMORY,
    YK_PLAN_FAULTED,      /* it needs bytes that are lost, or no member will run it */
    YK_PLAN_WITHOUT_ROOM, /* for one of its work-groups */
};

/* Where a launch may use windows: for each kind, a bit per member, and one per buffer. */
struct yk_windowing {
    uint32_t members[YK_WINDOW_KINDS];
    uint64_t buffers[YK_WINDOW_KINDS];
    bool are_needed; /* by a member that has no room for the whole buffers */
    bool is_indivisible;
    bool streams; /* they will not stay */
};

/* An object that is kept alive for a plan, as that evicts its buffer. */
struct yk_held {
    void *object; /* may be NULL */
    struct yk_held *next;
};

/* What the steps of one command share. */
struct yk_plan {
    const struct yk_run *run; /* of a launch */
    struct yk_task *task;     /* the same */
    size_t unfinished;        /* steps */
    size_t awaited;           /* those of them that the application must wait for */
    enum yk_plan_failure failure;
    uint32_t able, ran; /* a bit for each member that may run a piece, and for each that has */
    uint64_t retried;   /* the recovery that gave it to an unfit member, for want of another */
    bool timed;         /* all its steps are to be */
    uint64_t started, finished; /* of those that were */
    struct yk_windowing windowing;
    struct yk_held *held;
};

/* A step's wait for an earlier one. A weak wait is only for its turn, whether or not it succeeds.
 */
struct yk_wait {
    struct yk_step *before, *follower;
    bool weak;
    struct yk_wait *next; /* for the same earlier step */
};

/* A staged upload is packed into pinned memory, crosses the link into a landing buffer, and is
 * copied into place on the device; a direct one crosses into place. A download goes the other way.
 * Other steps have one phase. */
enum yk_phase {
    YK_PHASE_WHOLE,
    YK_PHASE_PACK,
    YK_PHASE_LINK,
    YK_PHASE_LAND,
};

enum yk_outcome {
    YK_PENDING,
    YK_DONE,
    YK_SKIPPED,     /* it was not started, because of another step's fault */
    YK_REFUSED,     /* the driver would not take it */
    YK_FAILED,      /* the driver took it and failed it, so what it writes may be anything */
    YK_INTERRUPTED, /* it was in the driver behind one that failed, with the same effect */
};

#define YK_SMALLEST_CHUNK (UINT64_C(64) << 10)
/* Of each size, for each direction. A landing buffer takes device memory, and only has to last
 * until the kernel that is running has ended. */
#define YK_MOST_LANDINGS 8

/* Pinned memory or a landing buffer. The back end makes it when it is first used. */
struct yk_chunk {
    uint64_t size;
    unsigned char *address;
    void *memory;
    struct yk_chunk *next;
};

struct yk_step {
    enum yk_step_kind kind;
    unsigned member; /* or YK_NO_MEMBER */
    struct yk_plan *plan;
    struct yk_storage *source, *target; /* NULL for the application's memory */
    struct yk_region region;
    struct yk_device_window
        *device_window; /* of a transfer, unless the member has all of `target` */
    struct yk_device_window *
        *device_windows; /* of a run, the same; from malloc, and ends with NULL */
    struct yk_wait *waits;
    size_t wait_count;
    bool again;      /* it replaces one that a fault left undone */
    bool fenced;     /* a run that is in no lane, and has no event: a fence stands for it */
    bool staged;     /* a transfer that runs beside the member's kernels */
    bool direct;     /* a staged one that has its allocation to itself, and needs no landing */
    bool pinned;     /* a staged one without packing: its window is pinned, or it is retried */
    bool detachable; /* an upload of one range, whose window is not needed once it is packed */

    /* Set before the executor gets it. */
    double seconds; /* that it is expected to take */
    bool brief;     /* so short that the application's thread may wait for it inside a call */
    bool timed;
    bool watched; /* its end must be noticed at once */

    /* The executor's. */
    bool in_driver, retried;
    bool lacks_room; /* which is why the driver refused it */
    bool detached;   /* the application need not wait for it any more */
    bool cold;       /* its time says little, as when the driver may have compiled */
    bool compound;   /* its event is only that of the last of several calls */
    enum yk_phase phase;
    enum yk_outcome outcome;
    int error;                  /* the driver's code */
    uint64_t started, finished; /* of the last phase, if it is timed */
    uint64_t delay;             /* from when it could have started to when its driver began it */
    size_t blockers;
    struct yk_wait *followers;
    struct yk_wait turn; /* of a run: for the launch before it on its member */
    struct yk_chunk *staging, *landing;
    void *saved; /* from malloc: the bytes of a detached upload that failed */
    void *event; /* the driver's */
    struct yk_step *prev, *next;

    union {
        struct yk_window window;
        struct yk_fill_pattern pattern;
        struct yk_copy copy;
        struct yk_changes changes;
        struct yk_box box;
        struct yk_call call;
    };
};

static inline bool yk_step_is_transfer(const struct yk_step *step)
{
    return step->kind == YK_STEP_UPLOAD || step->kind == YK_STEP_DOWNLOAD;
}

static inline uint64_t yk_step_bytes(const struct yk_step *step)
{
    if (step->kind == YK_STEP_COPY)
        return step->copy.extent[0] * step->copy.extent[1] * step->copy.extent[2];
    return step->kind == YK_STEP_MARK ? 0 : yk_region_bytes(&step->region);
}

static inline double yk_step_seconds(const struct yk_step *step)
{
    return step->timed ? (double)(step->finished - step->started) * 1e-9 : step->seconds;
}
