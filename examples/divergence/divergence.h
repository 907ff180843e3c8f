/* Bitonic sort and a tree reduction of random values, plain or with work-items remapped. */
#pragma once

#include "examples/common/host.h"

enum {
    DIVERGENCE_GROUP = 256,
    DIVERGENCE_MAX_LENGTH = 1 << 29
};

enum algorithm {
    BITONIC_SORT,
    TREE_REDUCTION
};

/* The caller sets the fields up to `range`, and zeroes the rest. */
struct experiment {
    struct host *host;
    enum algorithm algorithm;
    bool floats;
    size_t length;
    size_t range; /* a power of 2, or 0 for the plain kernel */

    size_t group, padded;
    cl_kernel within, across;
    cl_mem input, work[2], result;
    double *values;
};

cl_program experiment_program(struct host *host, bool floats);
void experiment_prepare(struct experiment *experiment, cl_program program);
/* Gives the device new values. */
void experiment_load(struct experiment *experiment);
void experiment_enqueue(struct experiment *experiment);
/* Compares the result with the host's, and frees the values. */
bool experiment_judge(struct experiment *experiment);
