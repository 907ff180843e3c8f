/* One piece of work for one member, or for the host. */
#pragma once

#include "base/region.h"
#include "member/build.h"
#include "member/resource.h"

enum yk_step_kind {
    YK_STEP_UPLOAD,   /* `region` of `target`, from the host's copy */
    YK_STEP_DOWNLOAD, /* `region` of `target`, to the host's copy */
    YK_STEP_FILL,     /* `region` of `target`; on a member, one range of whole patterns */
    YK_STEP_COPY,     /* `copy`, from `source` to `target` */
    YK_STEP_RUN,
    YK_STEP_CALL, /* `call`, on the host; with no function, it only takes its turn */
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

/* An argument: a memory object, a sampler, or `size` bytes of `value` (NULL for local memory and
 * for a null buffer). */
struct yk_binding {
    struct yk_storage *storage;
    struct yk_sampling *sampling;
    size_t size;
    const void *value;
};

struct yk_run {
    struct yk_native_kernel *kernel;
    const struct yk_binding *bindings;
    size_t binding_count;
    bool rewritten; /* the kernel takes the hidden argument */
    const struct yk_grid *grid;
    struct yk_box boxes[YK_MAX_BOXES];
    size_t box_count;
};

struct yk_step {
    enum yk_step_kind kind;
    struct yk_storage *source, *target; /* roots; NULL for the application's memory */
    struct yk_region region;
    union {
        struct yk_fill_pattern pattern;
        struct yk_copy copy;
        struct yk_run run;
        struct {
            void (*function)(void *);
            void *argument;
        } call;
    };

    /* Set by the worker. */
    cl_int status;
    uint64_t started, finished;
    bool cold;    /* the driver may have compiled during it, so its time says little */
    bool refused; /* the driver took none of it, so no byte has changed */
    cl_event last_event;
    struct yk_step *prev, *next;
};

/* Enqueues the step on the member's queue, and sets its status and last event. Its worker only. */
void yk_step_enqueue(struct yk_step *step, struct yk_member *member);

/* Carries out a fill, a copy or a call in the host's memory. */
void yk_step_run_on_host(struct yk_step *step);

static inline double yk_step_seconds(const struct yk_step *step)
{
    return (double)(step->finished - step->started) * 1e-9;
}
