/* A program binary as the members have built it. It outlives its program while launches still use
 * it. */
#pragma once

#include "icd/objects/object.h"
#include "icd/program/program_binary.h"
#include "member/build.h"

/* What programs are built for. Set once, before the first is. */
extern struct yk_toolchain {
    struct yk_member *members, *lead;
    size_t member_count;
    struct yk_target target;
    bool builds_references;
    bool never_cuts; /* so kernels need not be rewritten, which costs each launch an argument */
    /* The directives that the configuration gives a kernel. */
    const struct yk_directive_source *(*directives_for)(const char *kernel, size_t *count);
} yk_toolchain;

struct yk_formal {
    enum yk_parameter_kind kind;
    _Atomic size_t size; /* of a value; 0 while it is not known */
    bool written, constant;
    cl_mem_flags refused_flags; /* that an image given for it must not have */
};

/* One kernel function. */
struct yk_entry {
    char *name;
    const struct yk_kernel_facts *facts; /* NULL if the analysis is of no use */
    atomic_bool in_use;                  /* the application has made a kernel of it */
    size_t formal_count;
    struct yk_formal *formals;
    size_t required_local[3];
    struct yk_native_kernel natives[YK_MAX_MEMBERS];
    const struct yk_native_kernel *described; /* answers queries: the lead's, unless it has none */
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
        variables; /* the queue's stand-in for program-scope ones, or NULL */
    char *kernel_names;
    size_t entry_count;
    atomic_size_t entries_in_use;
    struct yk_entry *entries;
};

/* Each returns the lead's verdict, and its log (from malloc, or NULL). `on_disk` says that the
 * units' included files are still where they were bundled from. */
cl_int yk_executable_build(const struct yk_binary *binary, bool on_disk,
                           struct yk_executable **executable, char **log);

/* The original source on the lead alone, to verify against. NULL on failure. */
struct yk_executable *yk_executable_build_reference(const struct yk_binary *binary, bool on_disk);

/* Only checks a compiled object or a library: members build them when they are linked. */
cl_int yk_binary_check(const struct yk_binary *binary, bool on_disk, char **log);
