/* A round prices a book of options by the Black-Scholes formula. */
#include "bench/job.h"

#include <math.h>
#include <stdlib.h>

enum {
    SPOTS,
    STRIKES,
    YEARS,
    CALLS,
    PUTS,
    ARRAYS
};

static const float rate = 0.02F, volatility = 0.3F;
static cl_kernel price;
static cl_mem arrays[ARRAYS];

static float *load_random(const struct job *job, size_t array)
{
    return job_load_random(job, arrays[array], job->size, array == YEARS ? 0.25F : 10,
                           array == YEARS ? 10 : 50);
}

static void prepare(const struct job *job)
{
    price = host_kernel(job->host, PROGRAM(job->host, "", "bench/blackscholes.cl"), "price");
    for (size_t i = 0; i < ARRAYS; i++) {
        arrays[i] = host_buffer(job->host, job->size * sizeof(float), NULL);
        if (i < CALLS)
            free(load_random(job, i));
    }
}

static void enqueue_round(const struct job *job)
{
    LAUNCH(job->host, price, LINE(job->size, 256), BUFFER(arrays[SPOTS]), BUFFER(arrays[STRIKES]),
           BUFFER(arrays[YEARS]), BUFFER(arrays[CALLS]), BUFFER(arrays[PUTS]), FLOAT(rate),
           FLOAT(volatility), INT(job->size));
}

static double normal_below(double x)
{
    return erfc(-x / M_SQRT2) / 2;
}

/* Several options of every work-group. */
static bool check(const struct job *job)
{
    float *values[ARRAYS];
    for (size_t i = 0; i < CALLS; i++)
        values[i] = load_random(job, i);
    enqueue_round(job);
    for (size_t i = CALLS; i < ARRAYS; i++)
        values[i] = job_fetch(job, arrays[i], job->size);
    bool right = true;
    for (size_t i = 0; i < job->size; i += 7) {
        double spot = values[SPOTS][i], years = values[YEARS][i];
        double discounted = values[STRIKES][i] * exp(-rate * years);
        double deviation = volatility * sqrt(years);
        double d1 = log(spot / discounted) / deviation + deviation / 2, d2 = d1 - deviation;
        double call = spot * normal_below(d1) - discounted * normal_below(d2);
        double put = discounted * normal_below(-d2) - spot * normal_below(-d1);
        right &= fabs(values[CALLS][i] - call) < 1e-3 && fabs(values[PUTS][i] - put) < 1e-3;
    }
    for (size_t i = 0; i < ARRAYS; i++)
        free(values[i]);
    return right;
}

int main(int count, char **arguments)
{
    static const struct job_kind kind = {"blackscholes", 50000,         1 << 30, 1,
                                         prepare,        enqueue_round, check,   NULL};
    return job_main(count, arguments, &kind, 1);
}
