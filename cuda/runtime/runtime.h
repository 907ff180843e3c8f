/* What the CUDA runtime's files share. It is an ordinary client of OpenCL, with one in-order queue
 * that all streams feed: YokeCL itself runs side by side what touches different bytes.
 *
 * One lock covers all state. An entry point is `return yk_leave(yk_enter() ?: work(...))`, and
 * everything below is called between those two. */
#pragma once

#include "analysis/cuda_image.h"
#include "cuda/include/cuda_runtime_api.h"

#include <CL/cl.h>

struct yk_runtime {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    struct cudaDeviceProp properties;
    size_t largest_buffer;
    const char *build_options;
    cudaError_t failure; /* of a kernel; every call returns it until a reset */
};

extern struct yk_runtime yk_runtime;

/* Takes the lock, opens the device, and returns what prevents any work. */
cudaError_t yk_enter(void);
/* Takes only the lock. */
void yk_lock(void);
/* Releases the lock, and keeps an error for cudaGetLastError. */
cudaError_t yk_leave(cudaError_t error);
#define YK_ENTRY(work) yk_leave(yk_enter() ?: (work))

cudaError_t yk_error_of(cl_int status);
/* Fills all of yk_runtime but its failure, or says why not. */
cudaError_t yk_open_device(void);
/* Waits for all work, and takes what kernels have printed or reported. */
cudaError_t yk_synchronise(void);

/* memory.c */

enum yk_allocation_kind {
    YK_ALLOCATION_DEVICE,     /* its addresses are reserved, and the host cannot touch them */
    YK_ALLOCATION_VARIABLE,   /* the same, but not the program's to free */
    YK_ALLOCATION_PINNED,     /* a mapped buffer */
    YK_ALLOCATION_REGISTERED, /* the program's own memory */
};

struct yk_allocation {
    enum yk_allocation_kind kind;
    char *start;
    size_t size;
    cl_mem buffer; /* for kernels; in the host's memory, NULL until one needs it */
    cl_mem mapped;
    struct yk_allocation *prev, *next;
};

static inline bool yk_is_on_device(const struct yk_allocation *allocation)
{
    return allocation && allocation->kind <= YK_ALLOCATION_VARIABLE;
}

/* It holds zeroes. */
cudaError_t yk_allocate(enum yk_allocation_kind kind, size_t size, struct yk_allocation **made);
/* The allocation that the pointer lies in or just outside of, or NULL. */
struct yk_allocation *yk_allocation_at(const void *pointer);
void yk_free_allocations(void);

/* copies.c */

cudaError_t yk_copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind, bool waits);

/* streams.c */

cudaError_t yk_check_stream(cudaStream_t stream);

/* modules.c */

struct yk_module {
    struct yk_cuda_image image;
    bool is_readable;
    cl_program program;
    cudaError_t build_error;
    struct yk_allocation **variables; /* NULL until they are used */
    cl_mem failure;
    bool may_have_failed;
    struct yk_module *next;
};

struct yk_function {
    struct yk_module *module;
    const struct yk_cuda_kernel *description;
    cl_kernel kernel;
    size_t most_dynamic_bytes;
};

/* All that are registered. */
extern struct yk_module *yk_modules;

/* Finds the kernel that a host function stands for, and builds it. */
cudaError_t yk_function_for(const void *stub, struct yk_function **function);
cudaError_t yk_variable_in(struct yk_module *module, size_t index, struct yk_allocation **variable);
/* After yk_free_allocations(). */
void yk_forget_variables(void);

/* output.c */

/* The buffer for a YK_CUDA_LOG or YK_CUDA_FAILURE of a launch that is about to start. */
cudaError_t yk_output_buffer(struct yk_module *module, enum yk_cuda_source source, cl_mem *buffer);
/* Prints the log and the failures, waiting for the kernels that may add to them. */
cudaError_t yk_take_output(void);

/* format.c */

/* Prints a kernel's printf to standard output. `text_at` gives a string from malloc, or NULL. */
void yk_print_record(const char *format, struct yk_blob values, char *(*text_at)(uint64_t address));
