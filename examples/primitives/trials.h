/* Runs a primitive on random inputs, and compares its results with the host's. */
#pragma once

#include "examples/primitives/primitives.h"

struct trial;

struct trial_kind {
    const char *name;
    bool along_rows, floats_only, takes_operation;
    void (*load)(struct trial *trial);
    void (*enqueue)(const struct trial *trial);
    bool (*is_right)(const struct trial *trial);
};

extern const struct trial_kind trial_kinds[];
extern const size_t trial_kind_count;

union word {
    cl_int whole;
    cl_float real;
};

enum {
    VALUES,
    SECOND_INPUT,
    THIRD_INPUT,
    RESULTS,
    SECOND_RESULTS,
    TRIAL_ARRAYS
};

/* The caller sets the fields up to `bins`, and zeroes the rest. */
struct trial {
    const struct trial_kind *kind;
    struct host *host;
    struct primitives *primitives;
    enum value_type type;
    enum operation operation;
    size_t rows, length; /* rows count only for a kind that works along them */
    size_t bins;
    struct trial_array {
        size_t count;
        cl_mem buffer;
        union word *words;
    } arrays[TRIAL_ARRAYS];
};

/* NULL if there is none. */
const struct trial_kind *trial_kind_named(const char *name);

/* Gives the device new inputs, and results that are wrong. */
void trial_load(struct trial *trial);
/* Reads and judges the results of `kind->enqueue`, and frees the host's arrays. */
bool trial_judge(struct trial *trial);
