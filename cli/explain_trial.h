/* A sample launch of one kernel, cut in half for two members with memories of their own. */
#pragma once

#include "analysis/directives.h"
#include "cli/explain.h"
#include "datamove/tier.h"

#define YK_MOST_VALUE_BYTES 128 /* of a vector; the rest of a larger struct counts as unknown */

struct yk_trial {
    const struct yk_kernel_facts *kernel;
    struct yk_grid grid;
    struct yk_argument *arguments;
    char (*values)[YK_MOST_VALUE_BYTES];
    struct yk_box halves[2];
    struct yk_footprint *footprints[2], *scratch; /* each per parameter */
    bool failed;                                  /* memory ran out */
};

/* Prints the kernel's name and the launch, unless it fails. Close the trial either way. */
void yk_trial_open(struct yk_trial *trial, const struct yk_kernel_facts *kernel,
                   const struct yk_sample *sample);
void yk_trial_close(struct yk_trial *trial);

void yk_trial_cut(struct yk_trial *trial, uint64_t dimension);

/* What one access alone touches in one half. It lasts until the next call. */
const struct yk_footprint *yk_trial_footprint_of(struct yk_trial *trial, struct yk_access *access,
                                                 int half);

/* The verdict has no overlaps, and need not be cleared. */
struct yk_verdict yk_trial_judge(struct yk_trial *trial, const struct yk_footprint *a,
                                 const struct yk_footprint *b);
