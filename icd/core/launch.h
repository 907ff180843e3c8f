/* A launch: a snapshot of a kernel's arguments, and the range to run it over. */
#pragma once

#include "icd/core/graph.h"
#include "icd/core/program.h"

#define YK_REASON_SIZE 160

struct yk_launch_argument {
    struct yk_memory *memory;
    struct yk_sampler *sampler;
    size_t root; /* of the memory, among the launch's roots */
};

struct yk_launch {
    struct yk_command command;
    struct yk_executable *executable;
    struct yk_entry *entry;
    struct yk_grid grid;
    uint32_t able; /* a bit for each member that can run it */

    /* One each per parameter. */
    struct yk_launch_argument *arguments;
    struct yk_binding *bindings;
    struct yk_argument *values;

    struct yk_memory **roots; /* each once, however many arguments view it */
    size_t root_count;
    bool all_shared; /* every member works on the host's copy of every root */
    uint64_t key[2]; /* of all that footprints depend on */

    struct yk_profile *profile;
    struct yk_decision decision; /* of the present round */
    struct yk_timings timings;
    struct yk_cut trial;   /* whose rest is still to be planned, if it has slices */
    struct yk_cut refused; /* slices of the present round to run elsewhere */
    uint64_t groups_run[YK_MAX_MEMBERS];
    char whole_because[YK_REASON_SIZE];
};

/* `local` is NULL to have one chosen. Returns the specification's code if no member can run it. */
cl_int yk_launch_new(const struct yk_kernel *kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, struct yk_command **command);

/* Sets the hooks that plan it. */
void yk_launch_prepare(struct yk_launch *launch);
