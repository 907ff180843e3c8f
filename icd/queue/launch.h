/* A launch: a snapshot of a kernel's arguments, and the range to run it over. */
#pragma once

#include "icd/program/program.h"
#include "icd/queue/device.h"
#include "icd/queue/event.h"
#include "icd/queue/memory.h"
#include "member/step.h"

/* What all launches of one kernel function share. */
struct yk_kernel_state {
    struct yk_object object;
    struct yk_kernel_policy policy;
    struct yk_kernel_tally *tally;
    struct yk_profiles *profiles;
    double fixed_work;                              /* see yk_kernel_fixed_work */
    _Atomic uint64_t refused_group[YK_MAX_MEMBERS]; /* the least size that was refused, or 0 */

    /* Under the lock. */
    struct yk_layout *layouts[YK_CACHED_LAYOUTS];
    uint64_t work_key;
    double work;
    double guessed_work;
    unsigned pause, next_pause; /* launches that are not to speculate */
    char paused_because[YK_REASON_SIZE];
    uint32_t has_run;              /* a bit for each member */
    struct yk_computing compiling; /* in its very first piece */
};

struct yk_launch_argument {
    struct yk_memory *memory;
    struct yk_sampler *sampler;
    size_t buffer; /* the memory's root, among the shape's buffers */
};

/* Of an argument that is a table; see tables.h. */
struct yk_known_contents {
    const unsigned char *bytes;
    struct yk_table *indices;
};

struct yk_launch {
    struct yk_command command;
    struct yk_task task;
    struct yk_run run;
    size_t size; /* of its memory, with the arrays */
    struct yk_executable *executable;
    struct yk_entry *entry;
    struct yk_kernel_state *state;
    uint64_t arguments_stamp;
    bool chose_local, has_sought_tables;
    uint32_t willing; /* a bit for each member within whose limits it is */

    /* One each per parameter. */
    struct yk_launch_argument *arguments;
    struct yk_binding *bindings;
    struct yk_known_contents *tables;

    size_t repeated_on;          /* or YK_NO_MEMBER */
    uint64_t *groups_run;        /* per member, with success */
    struct yk_absence *absences; /* per member: why it is not willing */
    struct yk_launch_cost cost;  /* of its steps that are over */
    struct yk_witness *witness;  /* with a reference, if it is verified */
};

/* As the application gives it. `offset` may be NULL, and so may `local`, to have one chosen. */
struct yk_range {
    cl_uint dimensions;
    const size_t *offset, *global, *local;
};

/* Returns the specification's code if no member can run it. */
cl_int yk_launch_new(const struct yk_kernel *kernel, const struct yk_range *range,
                     struct yk_launch **made);
void yk_launch_free(struct yk_launch *launch); /* takes NULL */

/* Whether a new launch of these would be the same. */
bool yk_launch_is_of(const struct yk_launch *launch, const struct yk_kernel *kernel,
                     const struct yk_range *range);

/* Under the lock. The first sets its profile, and says whether it may go where the last few did.
 * The second enters it in the report. */
bool yk_launch_find_repeat(struct yk_launch *launch, const struct yk_dispatcher *dispatcher);
void yk_launch_count(const struct yk_launch *launch);

/* Sets the hooks that plan it. */
void yk_launch_prepare(struct yk_launch *launch);

/* Under the lock: one of its pieces is over. */
void yk_launch_note_run(struct yk_launch *launch, const struct yk_step *step);
