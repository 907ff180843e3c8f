/* A job is a plain OpenCL program that repeats a round of work, and checks its result. */
#pragma once

#include "examples/common/host.h"
#include "examples/common/support.h"

struct job {
    struct host *host;
    size_t size;
    const void *detail;                           /* the kind's */
    void (*enqueue_round)(const struct job *job); /* the kind's */
};

struct job_kind {
    const char *name;
    size_t default_size, largest_size, size_multiple;
    void (*prepare)(const struct job *job);
    void (*enqueue_round)(const struct job *job);
    /* Runs a round on fresh inputs, so that no earlier result can pass for its own. */
    bool (*check)(const struct job *job);
    const void *detail;
};

/* Of several kinds, the first argument names one. */
int job_main(int count, char **arguments, const struct job_kind *kinds, size_t kind_count);

/* The side of the largest square whose elements an int can index. */
#define LARGEST_SIDE 46000

/* The caller releases it. */
cl_mem job_new_buffer(const struct job *job, cl_mem_flags flags, size_t bytes, void *contents);
/* In one dimension, with the arguments as they are set, and work-groups of the driver's choice. */
void job_launch(const struct job *job, cl_kernel kernel, size_t items);

/* Fills a buffer with floats from `low` up to `high`. The caller frees the copy that it gets. */
float *job_load_random(const struct job *job, cl_mem buffer, size_t count, float low, float high);
/* A buffer's first 4-byte values, for the caller to free. */
void *job_fetch(const struct job *job, cl_mem buffer, size_t count);
