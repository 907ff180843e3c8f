/* A round is 1,000 launches, back to back, of a kernel that does next to nothing. */
#include "bench/job.h"

#include <stdlib.h>

enum {
    LAUNCHES = 1000
};

static cl_kernel count_up;
static cl_mem counters;
static cl_uint launched;

static void prepare(const struct job *job)
{
    count_up = host_kernel(job->host, PROGRAM(job->host, "", "bench/launches.cl"), "count_up");
    cl_uint *zeros = allocate(job->size, sizeof *zeros);
    counters = host_buffer(job->host, job->size * sizeof *zeros, zeros);
    free(zeros);
    TRY(clSetKernelArg(count_up, 0, sizeof counters, &counters));
}

static void enqueue_round(const struct job *job)
{
    for (size_t i = 0; i < LAUNCHES; i++, launched++)
        TRY(clEnqueueNDRangeKernel(job->host->queue, count_up, 1, NULL, &job->size, NULL, 0, NULL,
                                   NULL));
}

static bool check(const struct job *job)
{
    enqueue_round(job);
    cl_uint *counts = job_fetch(job, counters, job->size);
    bool right = true;
    for (size_t i = 0; i < job->size; i++)
        right &= counts[i] == launched;
    free(counts);
    return right;
}

int main(int count, char **arguments)
{
    static const struct job_kind kind = {"launches", 1024,          1 << 30, 1,
                                         prepare,    enqueue_round, check,   NULL};
    return job_main(count, arguments, &kind, 1);
}
