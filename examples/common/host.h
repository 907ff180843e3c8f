/* The host side that the examples and the benchmark's jobs share. It is plain OpenCL 1.2, and knows
 * nothing of YokeCL. On a failure, each function prints the cause and ends the process. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Names match by substring, and NULL matches all. */
struct device_choice {
    const char *platform, *device;
    size_t skip; /* matching devices to pass over */
};

/* It owns the programs, kernels and buffers that are made through it. */
struct host {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    bool is_cpu;
    struct owned *owned;
};

struct host host_open(struct device_choice choice);
void host_close(struct host *host);

/* Builds the files as one source. They are relative to the source tree, and end with NULL. */
cl_program host_program(struct host *host, const char *const *files, const char *options);
#define PROGRAM(host, options, ...) host_program(host, (const char *[]){__VA_ARGS__, NULL}, options)
cl_kernel host_kernel(struct host *host, cl_program program, const char *name);
/* The largest power of 2, up to `wanted`, that the kernel's work-groups may hold. */
size_t host_group_size(const struct host *host, cl_kernel kernel, size_t wanted);

/* These accept 0 bytes, which OpenCL does not. `contents` may be NULL. Transfers block. */
cl_mem host_buffer(struct host *host, size_t bytes, const void *contents);
void host_write(const struct host *host, cl_mem buffer, const void *values, size_t bytes);
void host_read(const struct host *host, cl_mem buffer, void *values, size_t bytes);
void host_finish(const struct host *host);

struct argument {
    size_t size;
    const void *value;
};

/* clang-format off */
#define BUFFER(value) {sizeof(cl_mem), &(cl_mem){value}}
#define INT(value) {sizeof(cl_int), &(cl_int){(cl_int)(value)}}
#define FLOAT(value) {sizeof(cl_float), &(cl_float){value}}
#define LOCAL(bytes) {bytes, NULL}
/* clang-format on */

/* Work-items and work-group sizes, which are powers of 2. A second count of 0 means one dimension.
 * A launch shrinks the groups to the kernel's limit and rounds the counts up to whole groups. */
struct range {
    size_t items[2], group[2];
};

#define LINE(items, group) ((struct range){{items, 0}, {group, 1}})
#define PLANE(columns, rows) ((struct range){{columns, rows}, {32, 8}})

/* The arguments end with one of size 0. An empty range launches nothing. */
void host_launch(const struct host *host, cl_kernel kernel, struct range range,
                 const struct argument *arguments);
#define LAUNCH(host, kernel, range, ...)                                                           \
    host_launch(host, kernel, range, (const struct argument[]){__VA_ARGS__, {0}})

#define TRY(call) host_require((call), #call)
void host_require(cl_int status, const char *what);
