/* Device-wide parallel primitives on buffers of 4-byte values. The functions only enqueue work.
 * Counts run from 0 to MAX_VALUES, and results go to buffers other than the inputs'. */
#pragma once

#include "examples/common/host.h"

enum {
    MAX_VALUES = 1 << 30,
    MAX_GROUP = 256
};

enum value_type {
    INTS,
    FLOATS
};

/* Sums of ints wrap around. The least and the greatest of floats ignore NaN. */
enum operation {
    SUM,
    LEAST,
    GREATEST
};

struct primitives;

/* `group` is the work-group size, a power of 2 up to MAX_GROUP, or 0 for what suits the device. */
struct primitives *primitives_new(struct host *host, size_t group);
void primitives_free(struct primitives *primitives);

struct array {
    cl_mem buffer;
    enum value_type type;
    size_t count;
};

/* No values give the operation's identity. */
void reduce(struct primitives *p, enum operation operation, struct array values, cl_mem result);
/* Segment i runs from the int offsets[i] up to offsets[i + 1]. */
void segmented_reduce(struct primitives *p, enum operation operation, struct array values,
                      cl_mem offsets, size_t segments, cl_mem results);
void scan(struct primitives *p, enum operation operation, bool inclusive, struct array values,
          cl_mem results);
/* Keeps the values whose int flag is not 0, in their order. */
void select_flagged(struct primitives *p, struct array values, cl_mem flags, cl_mem results,
                    cl_mem result_count);
/* Counts the values in equal bins from `low` up to `high`, and ignores the others. */
void histogram(struct primitives *p, struct array values, double low, double high, size_t bins,
               cl_mem counts);
/* Stable and ascending. Floats order by their bits, so -0 comes before 0 and NaN at the ends. */
void sort_by_key(struct primitives *p, struct array keys, cl_mem values, cl_mem sorted_keys,
                 cl_mem sorted_values);

/* The operators work along each row of a row-major matrix. */
struct matrix {
    cl_mem buffer;
    enum value_type type; /* FLOATS for softmax and layer norm */
    size_t rows, columns;
};

void softmax(struct primitives *p, struct matrix values, cl_mem results);
void layer_norm(struct primitives *p, struct matrix values, cl_mem gains, cl_mem biases,
                float epsilon, cl_mem results);
/* The first column that holds the row's greatest value, or -1 if the row has no number. */
void argmax(struct primitives *p, struct matrix values, cl_mem results);
void cumulative_sum(struct primitives *p, struct matrix values, cl_mem results);
