/* Shorthand for jobs, which are ordinary OpenCL applications. What it makes, it releases. */
#pragma once

#include "tests/opencl/harness.h"

#include <CL/cl.h>

#define OK(call) assert_int_equal((call), CL_SUCCESS)
#define NO_EVENTS 0, NULL, NULL
#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define BYTES(words) ((words) * sizeof(cl_uint))

/* Rusticl allows no larger work-group. */
enum {
    GROUP = 32
};
/* Sub-buffers may start at multiples of this many words on any device. */
enum {
    PAGE = 1024
};

extern struct client {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} cl;

void open_client(void);
void close_client(void);

cl_command_queue new_queue(cl_command_queue_properties properties);
cl_event new_user_event(void);
/* A place for a command's event. */
cl_event *event_slot(void);
cl_int status_of(cl_event event);

cl_program new_program(const char *source);
void build_program(cl_program program, const char *options);
cl_kernel kernel_of(cl_program program, const char *name);
/* From one of the .cl files beside this one. */
cl_kernel kernel_from(const char *file, const char *name);

/* The same sequence in every job. */
cl_uint next_random(void);
cl_uint *random_words(size_t count);
cl_mem buffer_with(cl_mem_flags flags, size_t words, cl_uint *host);
cl_mem buffer_of(cl_uint *values, size_t words);
cl_mem random_buffer(size_t words);
cl_mem sub_buffer(cl_mem parent, size_t first_word, size_t words);

/* A letter per argument: b for a buffer, u for a uint, l for that many words of local memory. */
void set_arguments(cl_kernel kernel, const char *kinds, ...);
void launch(cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
            const size_t *local);
void launch_line(cl_kernel kernel, size_t items);

/* The kernel `advance` changes every word, so that a work-item run twice or never shows. */
cl_kernel advance_kernel(cl_mem buffer);
void advance_on_device(cl_mem buffer, size_t words);
void advance_on_host(cl_uint *values, size_t words);
void assert_advances(size_t words); /* in a new buffer of random ones */

cl_uint *read_words(cl_mem buffer, size_t words);
void assert_words_equal(const cl_uint *actual, const cl_uint *expected, size_t words);
void assert_holds(cl_mem buffer, const cl_uint *expected, size_t words);

/* Adds the buffer's bytes to those that are compared with PoCL's. */
void emit(cl_mem buffer);
