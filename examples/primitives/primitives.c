#include "examples/primitives/primitives.h"

#include "examples/common/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOCAL_BINS = 4096, /* 16 KiB, which every device since OpenCL 1.0 has */
    MAX_LEVELS = 8,
    MAX_KERNELS = 64
};

enum scratch_use {
    COUNTS,
    STARTS,
    SPARE_KEYS,
    SPARE_VALUES,
    PARTIALS, /* and one more for each further level */
    SCRATCH_USES = PARTIALS + MAX_LEVELS
};

struct built_kernel {
    const char *file, *name;
    enum value_type type;
    enum operation operation;
    cl_program program;
    cl_kernel kernel;
};

struct primitives {
    struct host *host;
    size_t group, span;     /* work-items and values of a work-group */
    size_t run, digit_bits; /* a work-item's keys and a pass's bits in a sort */
    size_t kernel_count;
    struct built_kernel kernels[MAX_KERNELS];
    struct {
        cl_mem buffer;
        size_t count;
    } scratch[SCRATCH_USES];
};

/* A CPU runs a group's work-items one after another, so there a group is one work-item that streams
 * through a long span. A GPU wants many work-items with little state each. */
struct primitives *primitives_new(struct host *host, size_t group)
{
    struct primitives *p = allocate(1, sizeof *p);
    p->host = host;
    p->group = group ? group : host->is_cpu ? 1 : MAX_GROUP;
    p->span = p->group == 1 ? 8192 : 16 * p->group;
    p->run = p->group == 1 ? 8192 : 64;
    p->digit_bits = p->group == 1 ? 8 : 4;
    return p;
}

void primitives_free(struct primitives *primitives)
{
    free(primitives);
}

static cl_program build(struct primitives *p, const char *file, enum value_type type,
                        enum operation operation)
{
    static const struct {
        const char *type, *combine, *identity;
    } terms[2][3] = {
        [INTS] = {{"uint", "ADD", "0"}, {"int", "min", "INT_MAX"}, {"int", "max", "INT_MIN"}},
        [FLOATS] = {{"float", "ADD", "0"},
                    {"float", "fmin", "INFINITY"},
                    {"float", "fmax", "-INFINITY"}},
    };
    char path[64], options[256];
    snprintf(path, sizeof path, "examples/primitives/%s", file);
    if (strcmp(file, "sort.cl") == 0) {
        snprintf(options, sizeof options, "-DDIGITS=%d", 1 << p->digit_bits);
        return PROGRAM(p->host, options, path);
    }
    const char *name = terms[type][operation].type;
    snprintf(options, sizeof options,
             "-DT=%s -DT8=%s8 -DIS_FLOAT=%d -DCOMBINE=%s -DIDENTITY=%s -DMAX_GROUP=%d", name, name,
             type == FLOATS, terms[type][operation].combine, terms[type][operation].identity,
             MAX_GROUP);
    return PROGRAM(p->host, options, "examples/primitives/work_group.cl",
                   "examples/primitives/span.cl", path);
}

/* Programs are built when they are first needed. */
static cl_kernel kernel_for(struct primitives *p, const char *file, const char *name,
                            enum value_type type, enum operation operation)
{
    struct built_kernel made = {file, name, type, operation, NULL, NULL};
    for (const struct built_kernel *k = p->kernels; k < p->kernels + p->kernel_count; k++) {
        if (k->type != type || k->operation != operation || strcmp(k->file, file) != 0)
            continue;
        if (strcmp(k->name, name) == 0)
            return k->kernel;
        made.program = k->program;
    }
    if (!made.program)
        made.program = build(p, file, type, operation);
    made.kernel = host_kernel(p->host, made.program, name);
    p->kernels[p->kernel_count++] = made;
    return made.kernel;
}

static cl_mem scratch(struct primitives *p, size_t use, size_t count)
{
    if (!p->scratch[use].buffer || p->scratch[use].count < count) {
        p->scratch[use].buffer = host_buffer(p->host, 4 * count, NULL);
        p->scratch[use].count = count;
    }
    return p->scratch[use].buffer;
}

static struct range groups(const struct primitives *p, cl_kernel kernel, size_t count)
{
    size_t size = host_group_size(p->host, kernel, p->group);
    return LINE(count * size, size);
}

#define LAUNCH_GROUPS(p, kernel, count, ...)                                                       \
    LAUNCH((p)->host, kernel, groups(p, kernel, count), __VA_ARGS__)

/* An empty array has one empty span, whose reduction is the identity. */
static size_t spans_in(const struct primitives *p, size_t count)
{
    return count ? divide_up(count, p->span) : 1;
}

static struct array reduce_spans(struct primitives *p, enum operation operation,
                                 struct array values, cl_mem results)
{
    cl_kernel kernel = kernel_for(p, "reduce.cl", "reduce_spans", values.type, operation);
    size_t spans = spans_in(p, values.count);
    LAUNCH_GROUPS(p, kernel, spans, BUFFER(values.buffer), BUFFER(results), INT(p->span),
                  INT(values.count));
    return (struct array){results, values.type, spans};
}

void reduce(struct primitives *p, enum operation operation, struct array values, cl_mem result)
{
    for (size_t level = 0; values.count > p->span; level++)
        values = reduce_spans(p, operation, values,
                              scratch(p, PARTIALS + level, spans_in(p, values.count)));
    reduce_spans(p, operation, values, result);
}

void segmented_reduce(struct primitives *p, enum operation operation, struct array values,
                      cl_mem offsets, size_t segments, cl_mem results)
{
    cl_kernel kernel = kernel_for(p, "reduce.cl", "reduce_segments", values.type, operation);
    LAUNCH_GROUPS(p, kernel, segments, BUFFER(values.buffer), BUFFER(offsets), BUFFER(results));
}

/* The spans' totals are scanned in turn, in place, to become the spans' carries. */
static void scan_level(struct primitives *p, enum operation operation, bool inclusive,
                       struct array values, cl_mem results, size_t level)
{
    size_t spans = spans_in(p, values.count);
    cl_mem carries = scratch(p, PARTIALS + level, spans);
    if (spans > 1)
        scan_level(p, operation, false, reduce_spans(p, operation, values, carries), carries,
                   level + 1);
    cl_kernel kernel = kernel_for(p, "reduce.cl", "scan_spans", values.type, operation);
    LAUNCH_GROUPS(p, kernel, spans, BUFFER(values.buffer), BUFFER(results), BUFFER(carries),
                  INT(spans > 1), INT(inclusive), INT(p->span), INT(values.count));
}

void scan(struct primitives *p, enum operation operation, bool inclusive, struct array values,
          cl_mem results)
{
    scan_level(p, operation, inclusive, values, results, 0);
}

void select_flagged(struct primitives *p, struct array values, cl_mem flags, cl_mem results,
                    cl_mem result_count)
{
    size_t spans = spans_in(p, values.count);
    struct array counts = {scratch(p, COUNTS, spans), INTS, spans};
    cl_mem starts = scratch(p, STARTS, spans);
    cl_kernel count = kernel_for(p, "select.cl", "count_flags", INTS, SUM);
    cl_kernel move = kernel_for(p, "select.cl", "move_flagged", INTS, SUM);
    LAUNCH_GROUPS(p, count, spans, BUFFER(flags), BUFFER(counts.buffer), INT(p->span),
                  INT(values.count));
    scan(p, SUM, false, counts, starts);
    reduce(p, SUM, counts, result_count);
    LAUNCH_GROUPS(p, move, spans, BUFFER(values.buffer), BUFFER(flags), BUFFER(starts),
                  BUFFER(results), INT(p->span), INT(values.count));
}

void histogram(struct primitives *p, struct array values, double low, double high, size_t bins,
               cl_mem counts)
{
    if (!bins || !(low < high))
        give_up("a histogram needs a bin, and a low end below its high end");
    union {
        cl_int whole;
        cl_float real;
    } ends[2] = {{.real = (float)low}, {.real = (float)high}};
    if (values.type == INTS) {
        ends[0].whole = (cl_int)low;
        ends[1].whole = (cl_int)high;
    }
    float scale = (float)((double)bins / (high - low));
    TRY(clEnqueueFillBuffer(p->host->queue, counts, &(cl_uint){0}, 4, 0, 4 * bins, 0, NULL, NULL));
    /* The program for sums takes ints as unsigned, so this is the one for the greatest. */
    cl_kernel kernel =
        kernel_for(p, "histogram.cl", bins > LOCAL_BINS ? "wide_histogram" : "histogram",
                   values.type, GREATEST);
    if (bins > LOCAL_BINS)
        LAUNCH(p->host, kernel, LINE(values.count, MAX_GROUP), BUFFER(values.buffer),
               BUFFER(counts), {4, &ends[0]}, {4, &ends[1]}, FLOAT(scale), INT(bins),
               INT(values.count));
    else
        LAUNCH_GROUPS(p, kernel, spans_in(p, values.count), BUFFER(values.buffer), BUFFER(counts),
                      LOCAL(4 * bins), {4, &ends[0]}, {4, &ends[1]}, FLOAT(scale), INT(bins),
                      INT(p->span), INT(values.count));
}

void sort_by_key(struct primitives *p, struct array keys, cl_mem values, cl_mem sorted_keys,
                 cl_mem sorted_values)
{
    size_t runs = divide_up(keys.count, p->run), tallies = runs << p->digit_bits;
    struct array counts = {scratch(p, COUNTS, tallies), INTS, tallies};
    cl_mem starts = scratch(p, STARTS, tallies);
    /* The passes are even in number, so the last one writes the caller's buffers. */
    cl_mem to_keys[] = {scratch(p, SPARE_KEYS, keys.count), sorted_keys};
    cl_mem to_values[] = {scratch(p, SPARE_VALUES, keys.count), sorted_values};
    cl_kernel count = kernel_for(p, "sort.cl", "count_digits", INTS, SUM);
    cl_kernel move = kernel_for(p, "sort.cl", "move_by_digit", INTS, SUM);
    cl_int negative = keys.type == FLOATS ? -1 : 0;
    for (size_t shift = 0, turn = 0; shift < 32; shift += p->digit_bits, turn = 1 - turn) {
        LAUNCH(p->host, count, LINE(runs, p->group), BUFFER(keys.buffer), BUFFER(counts.buffer),
               INT(negative), INT(shift), INT(p->run), INT(runs), INT(keys.count));
        scan(p, SUM, false, counts, starts);
        LAUNCH(p->host, move, LINE(runs, p->group), BUFFER(keys.buffer), BUFFER(values),
               BUFFER(starts), BUFFER(to_keys[turn]), BUFFER(to_values[turn]), INT(negative),
               INT(shift), INT(p->run), INT(runs), INT(keys.count));
        keys.buffer = to_keys[turn];
        values = to_values[turn];
    }
}

void softmax(struct primitives *p, struct matrix values, cl_mem results)
{
    cl_kernel kernel = kernel_for(p, "softmax.cl", "softmax", FLOATS, GREATEST);
    LAUNCH_GROUPS(p, kernel, values.rows, BUFFER(values.buffer), BUFFER(results),
                  INT(values.columns));
}

void layer_norm(struct primitives *p, struct matrix values, cl_mem gains, cl_mem biases,
                float epsilon, cl_mem results)
{
    cl_kernel kernel = kernel_for(p, "layer_norm.cl", "layer_norm", FLOATS, SUM);
    LAUNCH_GROUPS(p, kernel, values.rows, BUFFER(values.buffer), BUFFER(gains), BUFFER(biases),
                  BUFFER(results), FLOAT(epsilon), INT(values.columns));
}

void argmax(struct primitives *p, struct matrix values, cl_mem results)
{
    cl_kernel kernel = kernel_for(p, "argmax.cl", "argmax", values.type, GREATEST);
    LAUNCH_GROUPS(p, kernel, values.rows, BUFFER(values.buffer), BUFFER(results),
                  INT(values.columns));
}

void cumulative_sum(struct primitives *p, struct matrix values, cl_mem results)
{
    cl_kernel kernel = kernel_for(p, "reduce.cl", "scan_spans", values.type, SUM);
    LAUNCH_GROUPS(p, kernel, values.rows, BUFFER(values.buffer), BUFFER(results),
                  BUFFER(scratch(p, PARTIALS, 1)), INT(false), INT(true), INT(values.columns),
                  INT(values.rows * values.columns));
}
