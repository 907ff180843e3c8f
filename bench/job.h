/* What the demo's jobs share. They are plain OpenCL programs, and know nothing of YokeCL. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

struct job {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    size_t size;
};

struct job_kind {
    size_t default_size;
    size_t size_multiple;
    void (*prepare)(struct job *job);
    void (*enqueue_round)(struct job *job);
    /* Runs a round on fresh inputs, so that no earlier result can pass for its own. */
    bool (*check)(struct job *job);
    void (*release)(void);
};

int job_main(int count, char **arguments, const struct job_kind *kind);

/* These end the process on failure. */
#define TRY(call) job_require((call), #call)
void job_require(cl_int status, const char *what);
float *job_floats(size_t count);
cl_mem job_buffer(const struct job *job, size_t floats);
void job_write(const struct job *job, cl_mem buffer, const float *values, size_t count);
void job_read(const struct job *job, cl_mem buffer, float *values, size_t count);
/* The file stands beside the executable. */
cl_kernel job_kernel(const struct job *job, const char *file, const char *name);

/* From 0 up to 1; the same sequence on every run. */
float job_random(void);
