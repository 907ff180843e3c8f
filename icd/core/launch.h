/* A launch: a snapshot of a kernel's arguments, and the range to run it over. */
#pragma once

#include "base/key.h"
#include "icd/core/graph.h"
#include "icd/core/program.h"

#define YK_SHORT_LAUNCH_SECONDS 200e-6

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
    uint32_t willing; /* a bit for each member within whose limits it is */

    /* One each per parameter. */
    struct yk_launch_argument *arguments;
    struct yk_binding *bindings;
    struct yk_argument *values;

    struct yk_memory **roots; /* each once, however many arguments view it */
    size_t root_count;
    struct yk_key key; /* of all that footprints depend on */

    struct yk_profile *profile;
    struct yk_stream *stream; /* if it is dealt out piece by piece */
    bool learnt, has_tables, local_was_chosen;
    bool over_at_once;                   /* its driver ran it within the call */
    uint64_t scalars;                    /* see yk_kernel_scalars */
    uint64_t finished;                   /* when its last step was */
    struct yk_launch_count count;        /* as the report has it */
    uint64_t groups_run[YK_MAX_MEMBERS]; /* with success, by whoever ran them */
    struct yk_timings timings;
    struct yk_decision decision;
    char reason[YK_REASON_SIZE];
};

/* `local` is NULL to have one chosen. Returns the specification's code if no member can run it. */
cl_int yk_launch_new(const struct yk_kernel *kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, struct yk_command **command);

/* A hash of the arguments, other than buffers, that decide what a launch touches and costs. */
uint64_t yk_kernel_scalars(const struct yk_kernel *kernel);

/* Those of the willing whose drivers have not refused its like, by what is known now. */
uint32_t yk_launch_able_members(const struct yk_launch *launch);

/* Sets the hooks that plan it. */
void yk_launch_prepare(struct yk_launch *launch);
