/* Twelve computations of PolyBench. A round is one of them, or two time steps of a stencil. */
#include "bench/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ARRAYS = 7,
    MAX_KERNELS = 3,
    GROUP = 64,
    STEPS = 2
};

/* The arrays before and after a round. A check may change those from before. */
struct outcome {
    size_t n;
    float *before[MAX_ARRAYS], *after[MAX_ARRAYS];
};

struct computation {
    const char *arrays; /* a letter each: a Matrix, a Vector, or the nine Weights */
    const char *kernels[MAX_KERNELS];
    void (*enqueue)(const struct host *host, size_t n);
    bool (*is_right)(const struct outcome *outcome);
};

static const float alpha = 1.5F, beta = 0.5F;
static cl_kernel kernels[MAX_KERNELS];
static cl_mem arrays[MAX_ARRAYS];

#define ARRAY(index) BUFFER(arrays[index])

static bool near(double actual, double expected)
{
    return fabs(actual - expected) <= 1e-4 * (1 + fabs(expected));
}

static double dot(const float *a, size_t a_stride, const float *b, size_t b_stride, size_t n)
{
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += (double)a[k * a_stride] * b[k * b_stride];
    return sum;
}

/* An element that costs n operations is checked some 16 times a row, at shifting columns. */
static size_t sample_stride(size_t n)
{
    return n / 16 + 1;
}

/* Whether c is a b, or with `old`, alpha a b + beta old. */
static bool is_product(const float *c, const float *a, const float *b, const float *old, size_t n)
{
    bool right = true;
    for (size_t at = 0; at < n * n; at += sample_stride(n)) {
        double sum = dot(a + at / n * n, 1, b + at % n, n, n);
        right &= near(c[at], old ? alpha * sum + beta * old[at] : sum);
    }
    return right;
}

/* Whether y is a x, plus `old` if there is one. */
static bool is_applied(const float *y, const float *a, bool transposed, const float *x,
                       const float *old, size_t n)
{
    double *sums = allocate(n, sizeof *sums);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            sums[transposed ? j : i] += (double)a[i * n + j] * x[transposed ? i : j];
    }
    bool right = true;
    for (size_t i = 0; i < n; i++)
        right &= near(y[i], sums[i] + (old ? old[i] : 0));
    free(sums);
    return right;
}

/* For checks that repeat the round on the host, in the arrays from before. */
static bool matrices_agree(const struct outcome *o, size_t count)
{
    bool right = true;
    for (size_t array = 0; array < count; array++) {
        for (size_t at = 0; at < o->n * o->n; at++)
            right &= near(o->after[array][at], o->before[array][at]);
    }
    return right;
}

static void gemm(const struct host *host, size_t n)
{
    LAUNCH(host, kernels[0], PLANE(n, n), ARRAY(0), ARRAY(1), ARRAY(2), FLOAT(alpha), FLOAT(beta),
           INT(n));
}

static bool gemm_is_right(const struct outcome *o)
{
    return is_product(o->after[2], o->before[0], o->before[1], o->before[2], o->n);
}

static void two_products(const struct host *host, size_t n)
{
    LAUNCH(host, kernels[0], PLANE(n, n), ARRAY(0), ARRAY(1), ARRAY(2), INT(n));
    LAUNCH(host, kernels[1], PLANE(n, n), ARRAY(2), ARRAY(3), ARRAY(4), FLOAT(alpha), FLOAT(beta),
           INT(n));
}

static bool two_products_are_right(const struct outcome *o)
{
    return is_product(o->after[2], o->before[0], o->before[1], NULL, o->n) &&
           is_product(o->after[4], o->after[2], o->before[3], o->before[4], o->n);
}

static void three_products(const struct host *host, size_t n)
{
    LAUNCH(host, kernels[0], PLANE(n, n), ARRAY(0), ARRAY(1), ARRAY(2), INT(n));
    LAUNCH(host, kernels[0], PLANE(n, n), ARRAY(3), ARRAY(4), ARRAY(5), INT(n));
    LAUNCH(host, kernels[0], PLANE(n, n), ARRAY(2), ARRAY(5), ARRAY(6), INT(n));
}

static bool three_products_are_right(const struct outcome *o)
{
    return is_product(o->after[2], o->before[0], o->before[1], NULL, o->n) &&
           is_product(o->after[5], o->before[3], o->before[4], NULL, o->n) &&
           is_product(o->after[6], o->after[2], o->after[5], NULL, o->n);
}

static void atax(const struct host *host, size_t n)
{
    LAUNCH(host, kernels[0], LINE(n, GROUP), ARRAY(0), ARRAY(1), ARRAY(2), INT(n));
    LAUNCH(host, kernels[1], LINE(n, GROUP), ARRAY(0), ARRAY(2), ARRAY(3), INT(n));
}

static bool atax_is_right(const struct outcome *o)
{
    return is_applied(o->after[2], o->before[0], false, o->before[1], NULL, o->n) &&
           is_applied(o->after[3], o->before[0], true, o->after[2], NULL, o->n);
}

/* Both bicg and mvt apply a matrix to one vector, and its transpose to another. */
static void apply_both_ways(const struct host *host, size_t n)
{
    LAUNCH(host, kernels[0], LINE(n, GROUP), ARRAY(0), ARRAY(1), ARRAY(2), INT(n));
    LAUNCH(host, kernels[1], LINE(n, GROUP), ARRAY(0), ARRAY(3), ARRAY(4), INT(n));
}

static bool bicg_is_right(const struct outcome *o)
{
    return is_applied(o->after[2], o->before[0], false, o->before[1], NULL, o->n) &&
           is_applied(o->after[4], o->before[0], true, o->before[3], NULL, o->n);
}

static bool mvt_is_right(const struct outcome *o)
{
    return is_applied(o->after[2], o->before[0], false, o->before[1], o->before[2], o->n) &&
           is_applied(o->after[4], o->before[0], true, o->before[3], o->before[4], o->n);
}

static void gesummv(const struct host *host, size_t n)
{
    LAUNCH(host, kernels[0], LINE(n, GROUP), ARRAY(0), ARRAY(1), ARRAY(2), ARRAY(3), FLOAT(alpha),
           FLOAT(beta), INT(n));
}

static bool gesummv_is_right(const struct outcome *o)
{
    for (size_t at = 0; at < o->n * o->n; at++)
        o->before[0][at] = alpha * o->before[0][at] + beta * o->before[1][at];
    return is_applied(o->after[3], o->before[0], false, o->before[2], NULL, o->n);
}

static void syrk(const struct host *host, size_t n)
{
    LAUNCH(host, kernels[0], PLANE(n, n), ARRAY(0), ARRAY(1), FLOAT(alpha), FLOAT(beta), INT(n));
}

static bool syrk_is_right(const struct outcome *o)
{
    size_t n = o->n;
    const float *a = o->before[0], *old = o->before[1];
    bool right = true;
    for (size_t at = 0; at < n * n; at += sample_stride(n)) {
        size_t i = at / n, j = at % n;
        double updated = alpha * dot(a + i * n, 1, a + j * n, 1, n) + beta * old[at];
        right &= near(o->after[1][at], j <= i ? updated : old[at]);
    }
    return right;
}

static void covariance(const struct host *host, size_t n)
{
    LAUNCH(host, kernels[0], LINE(n, GROUP), ARRAY(0), ARRAY(1), INT(n));
    LAUNCH(host, kernels[1], PLANE(n, n), ARRAY(0), ARRAY(1), INT(n));
    LAUNCH(host, kernels[2], PLANE(n, n), ARRAY(0), ARRAY(2), INT(n));
}

static bool covariance_is_right(const struct outcome *o)
{
    size_t n = o->n;
    float *data = o->before[0];
    for (size_t j = 0; j < n; j++) {
        double mean = dot(data + j, n, &(float){1}, 0, n) / (double)n;
        for (size_t i = 0; i < n; i++)
            data[i * n + j] -= (float)mean;
    }
    bool right = matrices_agree(o, 1);
    /* Sums are compared, because covariances of random columns are all but 0. */
    for (size_t at = 0; at < n * n; at += sample_stride(n))
        right &= near(o->after[2][at] * fmax((double)n - 1, 1),
                      dot(data + at / n, n, data + at % n, n, n));
    return right;
}

static void convolution(const struct host *host, size_t n)
{
    LAUNCH(host, kernels[0], PLANE(n, n), ARRAY(0), ARRAY(1), ARRAY(2), INT(n));
}

static bool convolution_is_right(const struct outcome *o)
{
    size_t n = o->n;
    for (size_t i = 1; i + 1 < n; i++) {
        for (size_t at = i * n + 1; at + 1 < (i + 1) * n; at++) {
            double sum = 0;
            for (size_t down = 0; down < 3; down++)
                sum +=
                    dot(o->before[0] + (at - n - 1 + down * n), 1, o->before[2] + 3 * down, 1, 3);
            o->before[1][at] = (float)sum;
        }
    }
    return matrices_agree(o, 2);
}

static void jacobi(const struct host *host, size_t n)
{
    for (size_t sweep = 0; sweep < 2 * STEPS; sweep++)
        LAUNCH(host, kernels[0], PLANE(n, n), ARRAY(sweep % 2), ARRAY(1 - sweep % 2), INT(n));
}

static bool jacobi_is_right(const struct outcome *o)
{
    size_t n = o->n;
    for (size_t sweep = 0; sweep < 2 * STEPS; sweep++) {
        float *from = o->before[sweep % 2], *to = o->before[1 - sweep % 2];
        for (size_t i = 1; i + 1 < n; i++) {
            for (size_t at = i * n + 1; at + 1 < (i + 1) * n; at++)
                to[at] = (from[at] + from[at - 1] + from[at + 1] + from[at - n] + from[at + n]) / 5;
        }
    }
    return matrices_agree(o, 2);
}

static void fdtd(const struct host *host, size_t n)
{
    for (size_t step = 0; step < STEPS; step++) {
        LAUNCH(host, kernels[0], PLANE(n, n), ARRAY(1), ARRAY(2), FLOAT(step), INT(n));
        LAUNCH(host, kernels[1], PLANE(n, n), ARRAY(0), ARRAY(2), INT(n));
        LAUNCH(host, kernels[2], PLANE(n, n), ARRAY(0), ARRAY(1), ARRAY(2), INT(n));
    }
}

static bool fdtd_is_right(const struct outcome *o)
{
    size_t n = o->n;
    float *ex = o->before[0], *ey = o->before[1], *hz = o->before[2];
    for (size_t step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < n; i++) {
            for (size_t at = i * n; at < (i + 1) * n; at++) {
                ey[at] = i ? ey[at] - 0.5F * (hz[at] - hz[at - n]) : (float)step;
                ex[at] -= at > i * n ? 0.5F * (hz[at] - hz[at - 1]) : 0;
            }
        }
        for (size_t i = 0; i + 1 < n; i++) {
            for (size_t at = i * n; at + 1 < (i + 1) * n; at++)
                hz[at] -= 0.7F * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]);
        }
    }
    return matrices_agree(o, 3);
}

static size_t length_of(const struct job *job, size_t array)
{
    char shape = ((const struct computation *)job->detail)->arrays[array];
    return shape == 'M' ? job->size * job->size : shape == 'V' ? job->size : 9;
}

static void prepare(const struct job *job)
{
    const struct computation *computation = job->detail;
    cl_program program = PROGRAM(job->host, "", "bench/polybench.cl");
    for (size_t i = 0; i < MAX_KERNELS && computation->kernels[i]; i++)
        kernels[i] = host_kernel(job->host, program, computation->kernels[i]);
    for (size_t i = 0; computation->arrays[i]; i++) {
        arrays[i] = host_buffer(job->host, length_of(job, i) * sizeof(float), NULL);
        free(job_load_random(job, arrays[i], length_of(job, i), 0, 1));
    }
}

static void enqueue_round(const struct job *job)
{
    ((const struct computation *)job->detail)->enqueue(job->host, job->size);
}

static bool check(const struct job *job)
{
    const struct computation *computation = job->detail;
    size_t count = strlen(computation->arrays);
    struct outcome outcome = {.n = job->size};
    for (size_t i = 0; i < count; i++)
        outcome.before[i] = job_load_random(job, arrays[i], length_of(job, i), 0, 1);
    enqueue_round(job);
    for (size_t i = 0; i < count; i++)
        outcome.after[i] = job_fetch(job, arrays[i], length_of(job, i));
    bool right = computation->is_right(&outcome);
    for (size_t i = 0; i < count; i++) {
        free(outcome.before[i]);
        free(outcome.after[i]);
    }
    return right;
}

/* clang-format off */
#define KIND(name, size, ...) \
    {name, size, LARGEST_SIDE, 1, prepare, enqueue_round, check, &(struct computation){__VA_ARGS__}}
/* clang-format on */

static const struct job_kind kinds[] = {
    KIND("gemm", 208, "MMM", {"gemm"}, gemm, gemm_is_right),
    KIND("2mm", 208, "MMMMM", {"multiply", "gemm"}, two_products, two_products_are_right),
    KIND("3mm", 208, "MMMMMMM", {"multiply"}, three_products, three_products_are_right),
    KIND("atax", 2200, "MVVV", {"apply", "apply_transposed"}, atax, atax_is_right),
    KIND("bicg", 2200, "MVVVV", {"apply", "apply_transposed"}, apply_both_ways, bicg_is_right),
    KIND("mvt", 2200, "MVVVV", {"add_applied", "add_transposed"}, apply_both_ways, mvt_is_right),
    KIND("gesummv", 2200, "MMVV", {"gesummv"}, gesummv, gesummv_is_right),
    KIND("syrk", 248, "MM", {"syrk"}, syrk, syrk_is_right),
    KIND("covariance", 248, "MVM", {"column_means", "centre", "covariance"}, covariance,
         covariance_is_right),
    KIND("conv2d", 1000, "MMW", {"convolve"}, convolution, convolution_is_right),
    KIND("jacobi-2d", 1200, "MM", {"jacobi"}, jacobi, jacobi_is_right),
    KIND("fdtd-2d", 1200, "MMM", {"fdtd_ey", "fdtd_ex", "fdtd_hz"}, fdtd, fdtd_is_right),
};

int main(int count, char **arguments)
{
    return job_main(count, arguments, kinds, COUNT(kinds));
}
