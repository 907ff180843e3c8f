/* A round is one product of square matrices, by CLBlast. */
#include "bench/job.h"

#include <clblast_c.h>
#include <math.h>
#include <stdlib.h>

static cl_mem left, right, product;

/* Small whole numbers keep every sum exact, in any order. */
static float *load_random(const struct job *job, cl_mem buffer)
{
    size_t count = job->size * job->size;
    float *values = job_floats(count);
    for (size_t i = 0; i < count; i++)
        values[i] = floorf(9 * job_random()) - 4;
    job_write(job, buffer, values, count);
    return values;
}

static void prepare(struct job *job)
{
    cl_mem *buffers[] = {&left, &right, &product};
    for (size_t i = 0; i < 3; i++) {
        *buffers[i] = job_buffer(job, job->size * job->size);
        free(load_random(job, *buffers[i]));
    }
}

static void enqueue_round(struct job *job)
{
    size_t n = job->size;
    TRY(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1,
                     left, 0, n, right, 0, n, 0, product, 0, n, &job->queue, NULL));
}

static double dot(const float *row, const double *vector, size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += row[i] * vector[i];
    return sum;
}

/* Freivalds' check, C x = A (B x), involves every element at the cost of three passes. */
static bool check(struct job *job)
{
    size_t n = job->size;
    float *a = load_random(job, left), *b = load_random(job, right), *c = job_floats(n * n);
    enqueue_round(job);
    job_read(job, product, c, n * n);

    double *x = calloc(2 * n, sizeof *x);
    bool same = x != NULL;
    for (size_t i = 0; same && i < n; i++)
        x[i] = 1 + floorf(1000 * job_random());
    for (size_t i = 0; same && i < n; i++)
        x[n + i] = dot(b + i * n, x, n);
    for (size_t i = 0; same && i < n; i++)
        same = dot(c + i * n, x, n) == dot(a + i * n, x + n, n);
    free(x);
    free(a);
    free(b);
    free(c);
    return same;
}

static void release(void)
{
    TRY(CLBlastClearCache());
    TRY(clReleaseMemObject(left));
    TRY(clReleaseMemObject(right));
    TRY(clReleaseMemObject(product));
}

int main(int count, char **arguments)
{
    static const struct job_kind kind = {1024, 1, prepare, enqueue_round, check, release};
    return job_main(count, arguments, &kind);
}
