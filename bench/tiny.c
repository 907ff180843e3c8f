/* A round is 200 launches of kernels that do next to nothing, so it times the calls around them. */
#include "bench/job.h"

#include <stdlib.h>
#include <string.h>

enum {
    LAUNCHES = 200,
    /* No two share a factor, so that all their combinations come up. */
    KERNELS = 2,
    BUFFERS = 5,
    SIZES = 3
};

static cl_kernel add, flip, count_from;
static cl_mem buffers[BUFFERS];
static cl_uint launched;
/* What the buffers should hold. It is kept only during the check, which is not timed. */
static cl_uint *expected[BUFFERS];
static bool reads_were_right = true;

static void prepare(const struct job *job)
{
    cl_program program = PROGRAM(job->host, "", "bench/tiny.cl");
    add = host_kernel(job->host, program, "add");
    flip = host_kernel(job->host, program, "flip");
    count_from = host_kernel(job->host, program, "count_from");
    cl_uint *zeros = allocate(job->size, sizeof *zeros);
    for (size_t i = 0; i < BUFFERS; i++)
        buffers[i] = host_buffer(job->host, job->size * sizeof *zeros, zeros);
    free(zeros);
}

static void launch(const struct job *job, cl_kernel kernel, cl_mem buffer, size_t items)
{
    launched++;
    TRY(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    TRY(clSetKernelArg(kernel, 1, sizeof launched, &launched));
    job_launch(job, kernel, items);
}

static void change(const struct job *job, cl_kernel kernel, size_t buffer, size_t items)
{
    launch(job, kernel, buffers[buffer], items);
    cl_uint *values = expected[buffer];
    for (size_t i = 0; values && i < items; i++)
        values[i] = kernel == add    ? values[i] + launched
                    : kernel == flip ? values[i] ^ launched
                                     : launched + (cl_uint)i;
}

static void read_first_value(const struct job *job, cl_mem buffer)
{
    cl_uint first = 0;
    host_read(job->host, buffer, &first, sizeof first);
    reads_were_right &= first == launched;
}

static void varied_round(const struct job *job)
{
    for (size_t i = 0; i < LAUNCHES; i++)
        change(job, i % KERNELS ? flip : add, i % BUFFERS, job->size >> i % SIZES);
}

static void waited_round(const struct job *job)
{
    for (size_t i = 0; i < LAUNCHES; i++) {
        change(job, add, 0, job->size);
        host_finish(job->host);
    }
}

static void read_round(const struct job *job)
{
    for (size_t i = 0; i < LAUNCHES; i++) {
        change(job, count_from, 0, job->size);
        read_first_value(job, buffers[0]);
    }
}

static void temporary_round(const struct job *job)
{
    for (size_t i = 0; i < LAUNCHES; i++) {
        cl_mem buffer = job_new_buffer(job, CL_MEM_READ_WRITE, job->size * sizeof(cl_uint), NULL);
        launch(job, count_from, buffer, job->size);
        read_first_value(job, buffer);
        TRY(clReleaseMemObject(buffer));
    }
}

static bool check(const struct job *job)
{
    for (size_t i = 0; i < BUFFERS; i++)
        expected[i] = job_fetch(job, buffers[i], job->size);
    job->enqueue_round(job);
    bool right = reads_were_right;
    for (size_t i = 0; i < BUFFERS; i++) {
        cl_uint *actual = job_fetch(job, buffers[i], job->size);
        right &= memcmp(actual, expected[i], job->size * sizeof *actual) == 0;
        free(actual);
        free(expected[i]);
    }
    return right;
}

int main(int count, char **arguments)
{
    static const struct job_kind kinds[] = {
        {"tiny-varied", 1024, 1 << 30, 1 << (SIZES - 1), prepare, varied_round, check, NULL},
        {"tiny-waited", 1024, 1 << 30, 1, prepare, waited_round, check, NULL},
        {"tiny-read", 1024, 1 << 30, 1, prepare, read_round, check, NULL},
        {"tiny-temporary", 1024, 1 << 30, 1, prepare, temporary_round, check, NULL},
    };
    return job_main(count, arguments, kinds, COUNT(kinds));
}
