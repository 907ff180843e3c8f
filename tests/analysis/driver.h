/* Runs rewritten text on a real driver, the way a member does. */
#pragma once

#include "tests/analysis/fixture.h"

#include <CL/cl.h>

struct driver {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
};

/* Opens the first platform whose name has `word` in it. Returns false if there is none. */
bool open_driver(struct driver *driver, const char *word);
void close_driver(struct driver *driver);

cl_program build_on(const struct driver *driver, const struct yk_analysis *analysis);
cl_mem buffer_with(const struct driver *driver, void *bytes, size_t size);
void read_back(const struct driver *driver, cl_mem buffer, void *bytes, size_t size);

/* Sets the hidden argument, which has the given index, and runs one box. */
void run_box(const struct driver *driver, cl_kernel kernel, cl_uint hidden_index,
             const struct yk_grid *grid, const struct yk_box *box);
