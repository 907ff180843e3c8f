/* A round is one step of an all-pairs N-body simulation. */
#include "bench/job.h"

#include <math.h>
#include <stdlib.h>

enum {
    GROUP = 64
};

static const float time_step = 0.01F, softening = 0.01F;
static cl_kernel advance;
static cl_mem positions, next_positions, velocities;

/* Bodies at rest in the unit cube, of about unit mass in all. */
static float *load_random(const struct job *job)
{
    float *values = allocate(4 * job->size, sizeof(float));
    host_write(job->host, velocities, values, 4 * job->size * sizeof(float));
    for (size_t i = 0; i < 4 * job->size; i++)
        values[i] = i % 4 < 3 ? random_fraction() : 2 * random_fraction() / (float)job->size;
    host_write(job->host, positions, values, 4 * job->size * sizeof(float));
    return values;
}

static void prepare(const struct job *job)
{
    advance = host_kernel(job->host, PROGRAM(job->host, "", "bench/nbody.cl"), "advance");
    positions = host_buffer(job->host, 4 * job->size * sizeof(float), NULL);
    next_positions = host_buffer(job->host, 4 * job->size * sizeof(float), NULL);
    velocities = host_buffer(job->host, 4 * job->size * sizeof(float), NULL);
    free(load_random(job));
}

static void enqueue_round(const struct job *job)
{
    LAUNCH(job->host, advance, LINE(job->size, GROUP), BUFFER(positions), BUFFER(next_positions),
           BUFFER(velocities), INT(job->size), FLOAT(time_step), FLOAT(softening));
    cl_mem written = next_positions;
    next_positions = positions;
    positions = written;
}

static bool velocity_is_right(const float *bodies, size_t count, size_t body, const float *velocity)
{
    double pull[3] = {0};
    for (size_t other = 0; other < count; other++) {
        double apart[3], square = softening;
        for (size_t axis = 0; axis < 3; axis++) {
            apart[axis] = bodies[4 * other + axis] - bodies[4 * body + axis];
            square += apart[axis] * apart[axis];
        }
        double strength = bodies[4 * other + 3] / (square * sqrt(square));
        for (size_t axis = 0; axis < 3; axis++)
            pull[axis] += apart[axis] * strength;
    }
    bool right = true;
    for (size_t axis = 0; axis < 3; axis++)
        right &= fabs(velocity[axis] / time_step - pull[axis]) < 2e-3;
    return right;
}

/* Every position against its velocity, and a velocity of every work-group against the host's. */
static bool check(const struct job *job)
{
    size_t floats = 4 * job->size;
    float *before = load_random(job), *after = allocate(floats, sizeof(float)),
          *speeds = allocate(floats, sizeof(float));
    enqueue_round(job);
    host_read(job->host, positions, after, floats * sizeof(float));
    host_read(job->host, velocities, speeds, floats * sizeof(float));
    bool right = true;
    for (size_t i = 0; i < floats; i++)
        right &= fabsf(after[i] - (before[i] + speeds[i] * time_step)) < 1e-6F;
    for (size_t body = 0; body < job->size; body += GROUP - 1)
        right &= velocity_is_right(before, job->size, body, speeds + 4 * body);
    free(before);
    free(after);
    free(speeds);
    return right;
}

int main(int count, char **arguments)
{
    static const struct job_kind kind = {"nbody", 8192,          1 << 24, GROUP,
                                         prepare, enqueue_round, check,   NULL};
    return job_main(count, arguments, &kind, 1);
}
