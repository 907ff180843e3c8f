/* A program binary as the members have built it. It outlives its program while launches still use
 * it. */
#pragma once

#include "icd/objects/object.h"
#include "icd/program/program_binary.h"
#include "member/build.h"

struct yk_executable;

/* What programs are built for. Set once, before the first is. */
extern struct yk_toolchain {
    struct yk_member *members, *lead;
    size_t member_count;
    struct yk_target target;
    bool builds_references;
    bool never_cuts; /* so kernels need not be rewritten, which costs each launch an argument */
    const char *hidden_features; /* see yk_device_hidden_features */
    /* The directives that the configuration gives a kernel. */
    const struct yk_directive_source *(*directives_for)(const char *kernel, size_t *count);
    /* Once the lead has built it. It may set `history`. */
    void (*foresee)(struct yk_executable *executable);
} yk_toolchain;

struct yk_formal {
    enum yk_parameter_kind kind;
    size_t size;                  /* of a value; 0 if that is not known */
    _Atomic size_t accepted_size; /* another that the lead takes for it, or 0 */
    bool written, constant;
    cl_mem_flags refused_flags; /* that an image given for it must not have */
};

/* One kernel function. */
struct yk_entry {
    char *name;
    const struct yk_kernel_facts *facts; /* NULL if the analysis is of no use */
    struct yk_native_kernel natives[YK_MAX_MEMBERS];

    /* Set by yk_entry_open. */
    const struct yk_native_kernel *described; /* answers queries: the lead's, unless it has none */
    size_t formal_count;
    struct yk_formal *formals;
    size_t required_local[3];
    cl_ulong local_bytes; /* without arguments */

    _Atomic(struct yk_kernel_state *)
        state; /* an object of the queue's, from its first launch on */
};

struct yk_executable {
    struct yk_object object;
    struct yk_analysis *analysis;
    const char *unanalysed_because;
    bool is_reference; /* only verifying launches it, and the report leaves those out */
    struct yk_build builds[YK_MAX_MEMBERS];
    _Atomic(struct yk_object *)
        variables;                 /* the queue's stand-in for program-scope ones, or NULL */
    struct yk_object *history;     /* the queue's, or NULL */
    const struct yk_build *chosen; /* answers queries: the lead's, unless it has none */
    bool log_differs;          /* from what the lead would say of the original: see yk_binary_log */
    bool allows_uneven_groups; /* by its options */
    pthread_mutex_t opening;   /* of entries and variants */
    struct yk_variant *variants[YK_WINDOW_KINDS];
    size_t entry_count;
    atomic_size_t entries_launched;
    struct yk_entry *entries;
};

/* Each returns the lead's verdict, and its log (from malloc, or NULL). `on_disk` says that the
 * units' included files are still where they were bundled from. */
cl_int yk_executable_build(const struct yk_binary *binary, bool on_disk,
                           struct yk_executable **executable, char **log);

/* What members build of it, from malloc; or NULL. And how they build that. */
struct yk_source *yk_sources_of(const struct yk_analysis *analysis);
struct yk_build_order yk_order_for(const struct yk_binary *binary, const struct yk_source *sources);

/* Before a kernel is made of it. Returns the specification's code. */
cl_int yk_entry_open(struct yk_executable *executable, struct yk_entry *entry);

/* What the lead says of a binary of one unit, from malloc; or NULL. It may take a build. */
char *yk_binary_log(const struct yk_binary *binary);

/* The original source on the lead alone, to verify against. NULL on failure. */
struct yk_executable *yk_executable_build_reference(const struct yk_binary *binary, bool on_disk);

/* Only checks a compiled object or a library: members build them when they are linked. */
cl_int yk_binary_check(const struct yk_binary *binary, bool on_disk, char **log);
