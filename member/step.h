/* One piece of work for one member, or for the host. */
#pragma once

#include "base/footprint.h"
#include "member/build.h"
#include "member/resource.h"

/* Up to this, copying takes less time than waking a thread for it. */
#define YK_SMALL_BYTES (256 << 10)

enum yk_step_kind {
    YK_STEP_UPLOAD,   /* `region` of `target`, from `window` */
    YK_STEP_DOWNLOAD, /* `region` of `target`, to `window` */
    YK_STEP_FILL,     /* `region` of `target`; on a member, one range of whole patterns */
    YK_STEP_COPY,     /* `copy`, from `source` to `target` */
    YK_STEP_RUN,
    YK_STEP_CALL,    /* `call`, on the host; with no function, it only takes its turn */
    YK_STEP_COMBINE, /* a member's `changes` to `region`, into the host's copy of `target` */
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

/* An argument: a memory object, a sampler, or `size` bytes of `value` (NULL for local memory and
 * for a null buffer). */
struct yk_binding {
    struct yk_storage *storage;
    struct yk_sampling *sampling;
    size_t size;
    const void *value;
};

struct yk_run {
    struct yk_native_kernel *kernels; /* one per member */
    const struct yk_binding *bindings;
    size_t binding_count;
    bool rewritten; /* the kernel takes the hidden argument */
    bool is_slice;  /* other members run the rest */
    bool is_bound;  /* the driver has its arguments from the last time it ran */
    const struct yk_grid *grid;
    struct yk_box boxes[YK_MAX_BOXES];
    size_t box_count, boxes_taken;
    uint32_t stand_ins; /* a bit for each member that may run what this one refuses */
};

/* Bytes of a root that a step reads or writes. */
struct yk_use {
    struct yk_storage *root;
    struct yk_region region;
    bool writes;
    struct yk_use *next;
};

struct yk_step {
    enum yk_step_kind kind;
    struct yk_storage *source, *target; /* roots; NULL for the application's memory */
    struct yk_region region;
    struct yk_use *uses;
    bool awaited_at_once; /* so it needs no flush */
    union {
        struct yk_window window;
        struct yk_fill_pattern pattern;
        struct yk_copy copy;
        struct yk_changes changes;
        struct yk_run run;
        struct {
            void (*function)(void *);
            void *argument;
        } call;
    };

    /* Set by the worker. */
    cl_int status;
    uint64_t started, finished;
    bool cold;         /* the driver may have compiled during it, so its time says little */
    bool untimed;      /* its end was noticed late, or it took a detour */
    bool over_at_once; /* when the call that started it directly returned */
    bool refused;      /* the member's driver would not launch it */
    const struct yk_member *stand_in; /* who ran it instead, or NULL */
    cl_event last_event;
    struct yk_step *prev, *next;
};

/* Enqueues the step, or what is left of a run, and flushes. Sets its status and last event. */
void yk_step_enqueue(struct yk_step *step, struct yk_lane *lane);

/* Waits for an event of a step, releases it, and returns whether its command succeeded. */
bool yk_step_await(cl_event event, const struct yk_member *member);

/* The same, quicker for an event that is likely to be complete. */
bool yk_step_confirm(cl_event event, const struct yk_member *member);

/* Carries out any step but a run, on those copies of its source and target. */
void yk_step_run_in(struct yk_step *step, unsigned char *source, unsigned char *target);

/* The same on the host's copies. A download then takes a snapshot. */
void yk_step_run_on_host(struct yk_step *step);

static inline double yk_step_seconds(const struct yk_step *step)
{
    return (double)(step->finished - step->started) * 1e-9;
}
