/* `yokecl explain`: what the analysis makes of a file's kernels, shown on a sample launch. */
#pragma once

#include "analysis/analysis.h"

int yk_cli_explain(int argc, char **argv);

#define YK_MOST_SETTINGS 64

/* What the user chose of the sample launch. Sizes of 0 are left to the command. */
struct yk_sample {
    uint64_t global[3], local[3];
    size_t setting_count;
    struct {
        const char *name;
        int64_t value;
    } settings[YK_MOST_SETTINGS];
};

/* Prints one kernel's part. Returns false if memory ran out. */
bool yk_explain_kernel(const struct yk_kernel_facts *kernel, const struct yk_sample *sample);
