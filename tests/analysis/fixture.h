/* What the tests of the analysis share. Every helper fails the test if it cannot do its job. */
#pragma once

#include "analysis/analysis.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MOST_PARAMETERS 24

extern const struct yk_target test_target;

/* A group's setup and teardown: a new working folder that also holds the caches. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

/* The results of these three come from malloc. */
char *text_of(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
char *read_test_file(const char *name); /* from the folder of the tests' sources */
struct yk_unit new_unit(const char *source, const char *options);

uint64_t number_from(const char *variable, uint64_t otherwise); /* of the environment */
void write_file(const char *path, const char *text);            /* makes its folders too */
void add_header(struct yk_unit *unit, const char *name, const char *text);

/* Bundles and analyses one source. The first returns NULL on failure. */
struct yk_analysis *try_analysis(const char *source, const char *options);
struct yk_analysis *analysis_of(const char *source, const char *options);
struct yk_analysis *analyse_file(const char *name, const char *options);
const struct yk_kernel_facts *kernel_named(const struct yk_analysis *analysis, const char *name);

struct launch {
    const struct yk_kernel_facts *kernel;
    struct yk_grid grid;
    uint64_t buffer_size;
    int64_t values[MOST_PARAMETERS]; /* for the value parameters, in their order */
};

struct footprints {
    struct yk_footprint of[MOST_PARAMETERS];
};

void fill_arguments(const struct launch *launch, struct yk_argument arguments[MOST_PARAMETERS]);
struct footprints footprints_of(const struct launch *launch, struct yk_box box);
uint64_t steps_for(const struct launch *launch, struct yk_box box); /* of the evaluator */
void clear_footprints(struct footprints *footprints);
