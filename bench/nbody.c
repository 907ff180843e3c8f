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
    float *values = job_floats(4 * job->size);
    job_write(job, velocities, values, 4 * job->size);
    for (size_t i = 0; i < 4 * job->size; i++)
        values[i] = i % 4 < 3 ? job_random() : 2 * job_random() / (float)job->size;
    job_write(job, positions, values, 4 * job->size);
    return values;
}

static void prepare(struct job *job)
{
    advance = job_kernel(job, "nbody.cl", "advance");
    positions = job_buffer(job, 4 * job->size);
    next_positions = job_buffer(job, 4 * job->size);
    velocities = job_buffer(job, 4 * job->size);
    free(load_random(job));
}

static void enqueue_round(struct job *job)
{
    cl_int count = (cl_int)job->size;
    size_t local = GROUP;
    TRY(clSetKernelArg(advance, 0, sizeof(cl_mem), &positions));
    TRY(clSetKernelArg(advance, 1, sizeof(cl_mem), &next_positions));
    TRY(clSetKernelArg(advance, 2, sizeof(cl_mem), &velocities));
    TRY(clSetKernelArg(advance, 3, sizeof count, &count));
    TRY(clSetKernelArg(advance, 4, sizeof time_step, &time_step));
    TRY(clSetKernelArg(advance, 5, sizeof softening, &softening));
    TRY(clEnqueueNDRangeKernel(job->queue, advance, 1, NULL, &job->size, &local, 0, NULL, NULL));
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
static bool check(struct job *job)
{
    size_t floats = 4 * job->size;
    float *before = load_random(job), *after = job_floats(floats), *speeds = job_floats(floats);
    enqueue_round(job);
    job_read(job, positions, after, floats);
    job_read(job, velocities, speeds, floats);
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

static void release(void)
{
    TRY(clReleaseKernel(advance));
    TRY(clReleaseMemObject(positions));
    TRY(clReleaseMemObject(next_positions));
    TRY(clReleaseMemObject(velocities));
}

int main(int count, char **arguments)
{
    static const struct job_kind kind = {8192, GROUP, prepare, enqueue_round, check, release};
    return job_main(count, arguments, &kind);
}
