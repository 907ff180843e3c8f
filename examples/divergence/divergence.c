#include "examples/divergence/divergence.h"

#include "examples/common/support.h"

#include <stdio.h>
#include <stdlib.h>

union word {
    cl_int whole;
    cl_float real;
};

cl_program experiment_program(struct host *host, bool floats)
{
    char options[64];
    snprintf(options, sizeof options, "-DT=%s -DMAX_GROUP=%d", floats ? "float" : "int",
             DIVERGENCE_GROUP);
    return PROGRAM(host, options, "examples/divergence/divergence.cl");
}

void experiment_prepare(struct experiment *e, cl_program program)
{
    static const char *const names[2][2] = {{"bitonic_plain", "bitonic_remapped"},
                                            {"tree_plain", "tree_remapped"}};
    e->within = host_kernel(e->host, program, names[e->algorithm][e->range > 0]);
    e->group = host_group_size(e->host, e->within, DIVERGENCE_GROUP);
    if (e->group < 2)
        give_up("the device's work-groups have a single work-item, so nothing can diverge");
    if (e->range > e->group)
        e->range = e->group;
    if (e->algorithm == BITONIC_SORT) {
        e->across = host_kernel(e->host, program, "bitonic_across");
        for (e->padded = e->group; e->padded < e->length;)
            e->padded *= 2;
        e->work[0] = host_buffer(e->host, 4 * e->padded, NULL);
    } else {
        e->padded = e->length;
        for (size_t i = 0; i < 2; i++)
            e->work[i] = host_buffer(e->host, 4 * divide_up(e->length, e->group), NULL);
    }
    e->input = host_buffer(e->host, 4 * e->padded, NULL);
}

/* Small values keep a sum exact in any order. A sort's padding is greater than every value. */
void experiment_load(struct experiment *e)
{
    unsigned limit = e->algorithm == BITONIC_SORT ? 1 << 22 : 16;
    free(e->values);
    e->values = allocate(e->length, sizeof *e->values);
    union word *words = allocate(e->padded, sizeof *words);
    for (size_t i = 0; i < e->padded; i++) {
        int value = i < e->length ? (int)(random_bits() % (2 * limit + 1) - limit) : CL_INT_MAX;
        words[i] = e->floats ? (union word){.real = (float)value / 4} : (union word){value};
        if (i < e->length)
            e->values[i] = e->floats ? value / 4.0 : value;
    }
    host_write(e->host, e->input, words, 4 * e->padded);
    free(words);
}

/* It sorts a copy, so that every round starts from the same disorder. */
static void enqueue_sort(struct experiment *e)
{
    struct range items = LINE(e->padded, e->group), pairs = LINE(e->padded / 2, e->group);
    e->result = e->work[0];
    TRY(clEnqueueCopyBuffer(e->host->queue, e->input, e->result, 0, 0, 4 * e->padded, 0, NULL,
                            NULL));
    LAUNCH(e->host, e->within, items, BUFFER(e->result), INT(2), INT(e->group), INT(e->range));
    for (size_t run = 2 * e->group; run <= e->padded; run *= 2) {
        for (size_t distance = run / 2; distance >= e->group; distance /= 2)
            LAUNCH(e->host, e->across, pairs, BUFFER(e->result), INT(run), INT(distance));
        LAUNCH(e->host, e->within, items, BUFFER(e->result), INT(run), INT(run), INT(e->range));
    }
}

static void enqueue_sum(struct experiment *e)
{
    size_t count = e->length, level = 0;
    e->result = e->input;
    do {
        cl_mem sums = e->work[level++ % 2];
        LAUNCH(e->host, e->within, LINE(count ? count : 1, e->group), BUFFER(e->result),
               BUFFER(sums), INT(count), INT(e->range));
        e->result = sums;
        count = divide_up(count, e->group);
    } while (count > 1);
}

void experiment_enqueue(struct experiment *e)
{
    if (e->algorithm == BITONIC_SORT)
        enqueue_sort(e);
    else
        enqueue_sum(e);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool experiment_judge(struct experiment *e)
{
    size_t count = e->algorithm == BITONIC_SORT ? e->length : 1;
    if (e->algorithm == BITONIC_SORT)
        qsort(e->values, e->length, sizeof *e->values, ascending);
    for (size_t i = 1; e->algorithm == TREE_REDUCTION && i < e->length; i++)
        e->values[0] += e->values[i];
    union word *words = allocate(count, sizeof *words);
    host_read(e->host, e->result, words, 4 * count);
    bool right = true;
    for (size_t i = 0; i < count; i++)
        right &= e->values[i] == (e->floats ? (double)words[i].real : (double)words[i].whole);
    free(words);
    free(e->values);
    e->values = NULL;
    return right;
}
