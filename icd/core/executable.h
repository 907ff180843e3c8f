/* A binary as the members have built it. It outlives its program while launches still use it. */
#pragma once

#include "icd/core/device.h"
#include "icd/core/history.h"
#include "icd/core/program_binary.h"

#define YK_CACHED_LAYOUTS 16
#define YK_REASON_SIZE 160

struct yk_formal {
    enum yk_parameter_kind kind;
    _Atomic size_t size; /* of a value; 0 while it is not known */
    bool written, constant;
    cl_mem_flags refused_flags; /* that an image given for it must not have */
};

/* One kernel function. */
struct yk_entry {
    char *name;
    const struct yk_kernel_facts *facts; /* NULL if the lead built the original source */
    size_t formal_count;
    struct yk_formal *formals;
    size_t required_local[3];
    struct yk_native_kernel natives[YK_MAX_MEMBERS];
    const struct yk_native_kernel *described; /* answers queries: the lead's, unless it has none */
    struct yk_kernel_policy policy;
    struct yk_kernel_tally *tally;
    _Atomic uint64_t refused_group[YK_MAX_MEMBERS]; /* the least size that was refused, or 0 */
    _Atomic(struct yk_history *) history;           /* from its first launch on */
    atomic_uint repeats_left;                       /* launches that may take the express way */

    /* Under the graph's lock. */
    struct yk_layout *layouts[YK_CACHED_LAYOUTS];
    struct yk_repeat *repeat; /* see express.h; from malloc */
    uint64_t work_key;
    double work, layout_seconds;
    bool work_is_guessed;
};

struct yk_executable {
    struct yk_object object;
    struct yk_analysis *analysis;
    const char *unanalysed_because;
    bool is_reference; /* only verifying launches it, and the report leaves those out */
    struct yk_build builds[YK_MAX_MEMBERS];
    char *kernel_names;
    size_t entry_count;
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
