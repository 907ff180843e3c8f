/* A round is 20 steps of a 5-point stencil on a square grid. */
#include "bench/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 20
}; /* even, so that a round ends in the first grid */

static cl_kernel diffuse;
static cl_mem grids[2];

static float *load_random(const struct job *job)
{
    size_t count = job->size * job->size;
    float *values = allocate(count, sizeof(float));
    for (size_t i = 0; i < count; i++)
        values[i] = random_fraction();
    host_write(job->host, grids[0], values, count * sizeof(float));
    return values;
}

static void prepare(const struct job *job)
{
    diffuse = host_kernel(job->host, PROGRAM(job->host, "", "bench/stencil.cl"), "diffuse");
    for (size_t i = 0; i < 2; i++)
        grids[i] = host_buffer(job->host, job->size * job->size * sizeof(float), NULL);
    free(load_random(job));
}

static void enqueue_round(const struct job *job)
{
    cl_int size = (cl_int)job->size;
    size_t global[] = {job->size, job->size};
    TRY(clSetKernelArg(diffuse, 2, sizeof size, &size));
    for (size_t step = 0; step < STEPS; step++) {
        TRY(clSetKernelArg(diffuse, 0, sizeof(cl_mem), &grids[step % 2]));
        TRY(clSetKernelArg(diffuse, 1, sizeof(cl_mem), &grids[1 - step % 2]));
        TRY(clEnqueueNDRangeKernel(job->host->queue, diffuse, 2, NULL, global, NULL, 0, NULL,
                                   NULL));
    }
}

static void diffuse_on_host(const float *from, float *to, size_t size)
{
    for (size_t y = 1; y + 1 < size; y++) {
        for (size_t at = y * size + 1; at + 1 < (y + 1) * size; at++)
            to[at] =
                0.2F * (from[at] + from[at - 1] + from[at + 1] + from[at - size] + from[at + size]);
    }
}

static bool check(const struct job *job)
{
    size_t count = job->size * job->size;
    float *expected = load_random(job), *other = allocate(count, sizeof(float));
    memcpy(other, expected, count * sizeof *other);
    for (size_t step = 0; step < STEPS; step += 2) {
        diffuse_on_host(expected, other, job->size);
        diffuse_on_host(other, expected, job->size);
    }
    enqueue_round(job);
    host_read(job->host, grids[0], other, count * sizeof(float));
    bool same = true;
    for (size_t i = 0; i < count; i++)
        same &= fabsf(other[i] - expected[i]) < 1e-5F;
    free(expected);
    free(other);
    return same;
}

int main(int count, char **arguments)
{
    static const struct job_kind kind = {"stencil", 2048,          LARGEST_SIDE, 1,
                                         prepare,   enqueue_round, check,        NULL};
    return job_main(count, arguments, &kind, 1);
}
