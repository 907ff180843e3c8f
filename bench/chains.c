/* A round is chains of four launches, each of which works on the last one's result. The data stays
 * on the device. `resident` is one chain. The others are four independent chains of a kernel that
 * cannot be split, enqueued chain after chain, or a launch of each in turn. */
#include "bench/job.h"

#include <stdlib.h>

enum {
    CHAINS = 4,
    LENGTH = 4,
    GROUP = 64
};

struct shape {
    size_t chains;
    bool by_ticket, interleaved;
};

static cl_kernel advance;
static cl_mem values[CHAINS], tickets[CHAINS];

/* The caller frees the copy that it gets. */
static cl_uint *load_random(const struct job *job, size_t chain)
{
    cl_uint *loaded = allocate(job->size, sizeof *loaded);
    for (size_t i = 0; i < job->size; i++)
        loaded[i] = random_bits();
    host_write(job->host, values[chain], loaded, job->size * sizeof *loaded);
    host_write(job->host, tickets[chain], &(cl_uint){0}, sizeof(cl_uint));
    return loaded;
}

static void prepare(const struct job *job)
{
    const struct shape *shape = job->detail;
    advance = host_kernel(job->host, PROGRAM(job->host, "", "bench/chains.cl"),
                          shape->by_ticket ? "advance_by_ticket" : "advance");
    for (size_t chain = 0; chain < shape->chains; chain++) {
        values[chain] = host_buffer(job->host, job->size * sizeof(cl_uint), NULL);
        tickets[chain] = host_buffer(job->host, sizeof(cl_uint), NULL);
        free(load_random(job, chain));
    }
}

static void enqueue_round(const struct job *job)
{
    const struct shape *shape = job->detail;
    for (size_t i = 0; i < shape->chains * LENGTH; i++) {
        size_t chain = shape->interleaved ? i % shape->chains : i / LENGTH;
        if (shape->by_ticket)
            LAUNCH(job->host, advance, LINE(job->size, GROUP), BUFFER(values[chain]),
                   BUFFER(tickets[chain]));
        else
            LAUNCH(job->host, advance, LINE(job->size, GROUP), BUFFER(values[chain]));
    }
}

static bool check(const struct job *job)
{
    const size_t chains = ((const struct shape *)job->detail)->chains;
    cl_uint *loaded[CHAINS];
    for (size_t chain = 0; chain < chains; chain++)
        loaded[chain] = load_random(job, chain);
    enqueue_round(job);
    bool right = true;
    for (size_t chain = 0; chain < chains; chain++) {
        cl_uint *actual = job_fetch(job, values[chain], job->size);
        for (size_t i = 0; i < job->size; i++) {
            cl_uint expected = loaded[chain][i];
            for (size_t step = 0; step < LENGTH; step++)
                expected = 3 * expected + 1;
            right &= actual[i] == expected;
        }
        free(actual);
        free(loaded[chain]);
    }
    return right;
}

int main(int count, char **arguments)
{
    static const struct shape one = {1, false, false}, in_turn = {CHAINS, true, false},
                              interleaved = {CHAINS, true, true};
    static const struct job_kind kinds[] = {
        {"resident", 1 << 20, 1 << 30, GROUP, prepare, enqueue_round, check, &one},
        {"chains", 1 << 18, 1 << 30, GROUP, prepare, enqueue_round, check, &in_turn},
        {"chains-interleaved", 1 << 18, 1 << 30, GROUP, prepare, enqueue_round, check,
         &interleaved},
    };
    return job_main(count, arguments, kinds, COUNT(kinds));
}
