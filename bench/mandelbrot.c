/* A round draws the Mandelbrot set. The view is off centre, so the work is uneven along both axes.
 */
#include "bench/job.h"

#include <math.h>
#include <stdlib.h>

enum {
    LIMIT = 256
};

static const float left = -2.25F, top = 2, width = 2.75F;
static cl_kernel escape;
static cl_mem image;

static void prepare(const struct job *job)
{
    escape = host_kernel(job->host, PROGRAM(job->host, "", "bench/mandelbrot.cl"), "escape");
    image = host_buffer(job->host, job->size * job->size * sizeof(cl_int), NULL);
}

static void enqueue_round(const struct job *job)
{
    LAUNCH(job->host, escape, PLANE(job->size, job->size), BUFFER(image), FLOAT(left), FLOAT(top),
           FLOAT(width / (float)job->size), INT(LIMIT), INT(job->size));
}

/* Follows the orbit with a bound on what rounding to float can do to it. Once that bound decides
 * whether the point has escaped, devices may differ, and any later step is right. */
static bool is_possible(cl_int steps, double real, double imaginary)
{
    double x = 0, y = 0, error = 0;
    for (cl_int step = 0; step < LIMIT; step++) {
        double radius = sqrt(x * x + y * y);
        if (fabs(radius - 2) <= error + 1e-6)
            return steps >= step;
        if (radius > 2)
            return steps == step;
        error = (2 * radius + error) * error + 2e-6;
        double next_x = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next_x;
    }
    return steps == LIMIT;
}

/* Every pixel must be drawn, and some 16 a row are compared with the host's. */
static bool check(const struct job *job)
{
    size_t n = job->size;
    TRY(clEnqueueFillBuffer(job->host->queue, image, &(cl_int){-1}, sizeof(cl_int), 0,
                            n * n * sizeof(cl_int), 0, NULL, NULL));
    enqueue_round(job);
    cl_int *steps = job_fetch(job, image, n * n);
    double pixel = width / (float)n;
    bool right = true;
    for (size_t at = 0; at < n * n; at++)
        right &= steps[at] > 0 && steps[at] <= LIMIT;
    for (size_t at = 0; at < n * n; at += n / 16 + 1) {
        size_t row = at / n, column = at % n;
        right &= is_possible(steps[at], left + (double)column * pixel, top - (double)row * pixel);
    }
    free(steps);
    return right;
}

int main(int count, char **arguments)
{
    static const struct job_kind kind = {"mandelbrot", 200,           LARGEST_SIDE, 1,
                                         prepare,      enqueue_round, check,        NULL};
    return job_main(count, arguments, &kind, 1);
}
