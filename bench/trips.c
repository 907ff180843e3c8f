/* A round is a round trip: values go to the device, a cheap kernel runs, and its results come back.
 * Each kind is one of the usual ways to write that. */
#include "bench/job.h"

#include <stdlib.h>
#include <string.h>

static cl_kernel transform;
static cl_mem input, output, staging[2];
static cl_uint *values, *results;
static size_t bytes;

static void prepare_kernel(const struct job *job)
{
    transform = host_kernel(job->host, PROGRAM(job->host, "", "bench/trips.cl"), "transform");
    bytes = job->size * sizeof *values;
}

static void randomise(const struct job *job)
{
    for (size_t i = 0; i < job->size; i++)
        values[i] = random_bits();
}

static void prepare_host(const struct job *job)
{
    prepare_kernel(job);
    values = allocate(job->size, sizeof *values);
    results = allocate(job->size, sizeof *results);
    randomise(job);
}

static void create_buffers(const struct job *job)
{
    input = host_buffer(job->host, bytes, NULL);
    output = host_buffer(job->host, bytes, NULL);
}

static void prepare(const struct job *job)
{
    prepare_host(job);
    create_buffers(job);
}

static void *map(const struct job *job, cl_mem buffer, cl_map_flags flags)
{
    cl_int status;
    void *mapped = clEnqueueMapBuffer(job->host->queue, buffer, CL_TRUE, flags, 0, bytes, 0, NULL,
                                      NULL, &status);
    host_require(status, "clEnqueueMapBuffer");
    return mapped;
}

static void unmap(const struct job *job, cl_mem buffer, void *mapped)
{
    TRY(clEnqueueUnmapMemObject(job->host->queue, buffer, mapped, 0, NULL, NULL));
}

/* The vendors' recipe for pinned memory: buffers that stay mapped, and that no kernel sees. */
static void prepare_pinned(const struct job *job)
{
    prepare_kernel(job);
    create_buffers(job);
    for (size_t i = 0; i < COUNT(staging); i++)
        staging[i] = job_new_buffer(job, CL_MEM_ALLOC_HOST_PTR, bytes, NULL);
    values = map(job, staging[0], CL_MAP_READ | CL_MAP_WRITE);
    results = map(job, staging[1], CL_MAP_READ | CL_MAP_WRITE);
    randomise(job);
}

static void launch(const struct job *job)
{
    TRY(clSetKernelArg(transform, 0, sizeof input, &input));
    TRY(clSetKernelArg(transform, 1, sizeof output, &output));
    job_launch(job, transform, job->size);
}

static void plain_trip(const struct job *job)
{
    host_write(job->host, input, values, bytes);
    launch(job);
    host_read(job->host, output, results, bytes);
}

static void nonblocking_trip(const struct job *job)
{
    TRY(clEnqueueWriteBuffer(job->host->queue, input, CL_FALSE, 0, bytes, values, 0, NULL, NULL));
    launch(job);
    TRY(clEnqueueReadBuffer(job->host->queue, output, CL_FALSE, 0, bytes, results, 0, NULL, NULL));
}

static void finished_trip(const struct job *job)
{
    host_write(job->host, input, values, bytes);
    launch(job);
    host_finish(job->host);
    host_read(job->host, output, results, bytes);
}

static void fresh_trip(const struct job *job)
{
    input = job_new_buffer(job, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes, values);
    output = job_new_buffer(job, CL_MEM_WRITE_ONLY, bytes, NULL);
    launch(job);
    host_read(job->host, output, results, bytes);
    TRY(clReleaseMemObject(input));
    TRY(clReleaseMemObject(output));
}

static void mapped_trip(const struct job *job)
{
    void *mapped = map(job, input, CL_MAP_WRITE_INVALIDATE_REGION);
    memcpy(mapped, values, bytes);
    unmap(job, input, mapped);
    launch(job);
    mapped = map(job, output, CL_MAP_READ);
    memcpy(results, mapped, bytes);
    unmap(job, output, mapped);
}

static bool check(const struct job *job)
{
    randomise(job);
    job->enqueue_round(job);
    host_finish(job->host);
    bool right = true;
    for (size_t i = 0; i < job->size; i++)
        right &= results[i] == 3 * values[i] + 1;
    if (staging[0]) {
        unmap(job, staging[0], values);
        unmap(job, staging[1], results);
        TRY(clReleaseMemObject(staging[0]));
        TRY(clReleaseMemObject(staging[1]));
    } else {
        free(values);
        free(results);
    }
    return right;
}

int main(int count, char **arguments)
{
    enum {
        USUAL = 1 << 20,
        LARGEST = 1 << 30
    };
    static const struct job_kind kinds[] = {
        {"trip-plain", USUAL, LARGEST, 1, prepare, plain_trip, check, NULL},
        {"trip-nonblocking", USUAL, LARGEST, 1, prepare, nonblocking_trip, check, NULL},
        {"trip-finished", USUAL, LARGEST, 1, prepare, finished_trip, check, NULL},
        {"trip-fresh", USUAL, LARGEST, 1, prepare_host, fresh_trip, check, NULL},
        {"trip-mapped", USUAL, LARGEST, 1, prepare, mapped_trip, check, NULL},
        {"trip-pinned", USUAL, LARGEST, 1, prepare_pinned, plain_trip, check, NULL},
    };
    return job_main(count, arguments, kinds, COUNT(kinds));
}
