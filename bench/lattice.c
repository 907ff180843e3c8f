/* A round is two lattice-Boltzmann steps in a periodic cube. */
#include "bench/job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DIRECTIONS = 19,
    LARGEST_CUBE_SIDE = 480 /* whose values an int can index */
};

#define RELAXATION 1.2F

static const int steps[3][DIRECTIONS] = {
    {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 0, 0, 1, -1, 1, -1, 0, 0},
    {0, 0, 0, 1, -1, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 1, -1},
    {0, 0, 0, 0, 0, 1, -1, 0, 0, 1, -1, 1, -1, 0, 0, -1, 1, -1, 1},
};

static cl_kernel stream_and_collide;
static cl_mem grids[2];

static size_t cells_of(const struct job *job)
{
    return job->size * job->size * job->size;
}

static float *load_random(const struct job *job)
{
    return job_load_random(job, grids[0], DIRECTIONS * cells_of(job), 0.04F, 0.06F);
}

static void prepare(const struct job *job)
{
    char options[32];
    snprintf(options, sizeof options, "-DSIDE=%zuu", job->size);
    stream_and_collide = host_kernel(job->host, PROGRAM(job->host, options, "bench/lattice.cl"),
                                     "stream_and_collide");
    for (size_t i = 0; i < 2; i++)
        grids[i] = host_buffer(job->host, DIRECTIONS * cells_of(job) * sizeof(float), NULL);
    free(load_random(job));
}

static void enqueue_round(const struct job *job)
{
    for (size_t i = 0; i < 2; i++)
        LAUNCH(job->host, stream_and_collide, LINE(cells_of(job), 64), BUFFER(grids[i]),
               BUFFER(grids[1 - i]), FLOAT(RELAXATION));
}

static size_t source_of(size_t cell, size_t direction, size_t side)
{
    size_t source = 0;
    for (size_t d = 0, stride = 1; d < 3; d++, stride *= side)
        source += (cell / stride + side - (size_t)steps[d][direction]) % side * stride;
    return source;
}

static void update_on_host(const struct job *job, size_t cell, const float *from, float *to)
{
    size_t cells = cells_of(job);
    float arrived[DIRECTIONS], density = 0, momentum[3] = {0};
    for (size_t i = 0; i < DIRECTIONS; i++) {
        density += arrived[i] = from[i * cells + source_of(cell, i, job->size)];
        for (size_t d = 0; d < 3; d++)
            momentum[d] += arrived[i] * (float)steps[d][i];
    }
    for (size_t i = 0; i < DIRECTIONS; i++) {
        float along = 0, square = 0, weight = 1.0F / (i == 0 ? 3.0F : i < 7 ? 18.0F : 36.0F);
        for (size_t d = 0; d < 3; d++) {
            along += 3 * (float)steps[d][i] * momentum[d] / density;
            square += momentum[d] * momentum[d] / (density * density);
        }
        float balanced = weight * density * (1 + along + along * along / 2 - 1.5F * square);
        to[i * cells + cell] = arrived[i] + RELAXATION * (balanced - arrived[i]);
    }
}

static bool check(const struct job *job)
{
    size_t count = DIRECTIONS * cells_of(job);
    float *expected[] = {load_random(job), allocate(count, sizeof(float))};
    for (size_t i = 0; i < 2; i++)
        for (size_t cell = 0; cell < cells_of(job); cell++)
            update_on_host(job, cell, expected[i], expected[1 - i]);
    enqueue_round(job);
    float *seen = job_fetch(job, grids[0], count);
    bool same = true;
    for (size_t i = 0; i < count; i++)
        same &= fabsf(seen[i] - expected[0][i]) < 1e-5F;
    free(expected[0]);
    free(expected[1]);
    free(seen);
    return same;
}

int main(int count, char **arguments)
{
    static const struct job_kind kind = {
        "lattice", 48, LARGEST_CUBE_SIDE, 1, prepare, enqueue_round, check, NULL};
    return job_main(count, arguments, &kind, 1);
}
