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
    float *values = allocate(count, sizeof(float));
    for (size_t i = 0; i < count; i++)
        values[i] = floorf(9 * random_fraction()) - 4;
    host_write(job->host, buffer, values, count * sizeof(float));
    return values;
}

static void prepare(const struct job *job)
{
    cl_mem *buffers[] = {&left, &right, &product};
    for (size_t i = 0; i < 3; i++) {
        *buffers[i] = host_buffer(job->host, job->size * job->size * sizeof(float), NULL);
        free(load_random(job, *buffers[i]));
    }
}

static void enqueue_round(const struct job *job)
{
    size_t n = job->size;
    TRY(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1,
                     left, 0, n, right, 0, n, 0, product, 0, n, &job->host->queue, NULL));
}

static double dot(const float *row, const double *vector, size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += row[i] * vector[i];
    return sum;
}

/* Freivalds' check, C x = A (B x), involves every element at the cost of three passes. */
static bool check(const struct job *job)
{
    size_t n = job->size;
    float *a = load_random(job, left), *b = load_random(job, right),
          *c = allocate(n * n, sizeof(float));
    enqueue_round(job);
    host_read(job->host, product, c, n * n * sizeof(float));

    double *x = calloc(2 * n, sizeof *x);
    bool same = x != NULL;
    for (size_t i = 0; same && i < n; i++)
        x[i] = 1 + floorf(1000 * random_fraction());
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

int main(int count, char **arguments)
{
    static const struct job_kind kind = {"sgemm", 1024,          LARGEST_SIDE, 1,
                                         prepare, enqueue_round, check,        NULL};
    int status = job_main(count, arguments, &kind, 1);
    TRY(CLBlastClearCache());
    return status;
}
