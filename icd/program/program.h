/* Programs and kernels as the application sees them. */
#pragma once

#include "icd/objects/context.h"
#include "icd/program/executable.h"

#include <pthread.h>

struct yk_program {
    struct yk_object object;
    struct yk_context *context;
    char *source; /* NULL if it came from a binary or a link */
    atomic_uint kernel_count;

    pthread_mutex_t lock; /* over the rest; held during no build but that of a log */
    cl_build_status status;
    char *options, *log;
    bool argument_info_unasked; /* built from source, with options that do not ask for it */
    struct yk_binary binary;    /* of type NONE until there is a binary */
    struct yk_executable *executable;
    struct yk_executable *reference; /* to verify against, or NULL; fixed while there are kernels */
};

/* Takes over `source`, which may be NULL. */
struct yk_program *yk_program_new(struct yk_context *context, char *source);

/* These return the specification's codes. A build's options may be NULL. */
cl_int yk_program_build(struct yk_program *program, const char *options);
cl_int yk_program_compile(struct yk_program *program, const char *options,
                          struct yk_header *headers, size_t header_count);

/* Makes a new, empty program the result of linking the inputs. */
cl_int yk_program_link(struct yk_program *program, const char *options,
                       struct yk_program *const *inputs, size_t input_count);

/* Under its lock. The lead may have to build the original for it, which few programs ask for. */
const char *yk_program_log(struct yk_program *program);

/* Whether clGetKernelArgInfo would work on the lead alone. The program has kernels. */
bool yk_program_describes_arguments(const struct yk_program *program);

/* A new reference, or NULL if it has not been built. */
struct yk_executable *yk_program_executable(struct yk_program *program);

/* A kernel does not keep its arguments alive, so it remembers which object each was. */
struct yk_actual {
    bool set;
    const void *handle;
    uint64_t serial;
    size_t size; /* of a value, or of local memory */
    void *value;
};

struct yk_kernel {
    struct yk_object object;
    struct yk_program *program;
    struct yk_executable *executable;
    struct yk_entry *entry;
    uint64_t arguments_stamp; /* new with each change, and no other kernel's */
    struct yk_actual actuals[];
};

/* The entry is open. */
struct yk_kernel *yk_kernel_new(struct yk_program *program, struct yk_executable *executable,
                                struct yk_entry *entry);
struct yk_kernel *yk_kernel_clone(const struct yk_kernel *kernel);

/* Keeps a copy of the value. Returns false, and changes nothing, if memory ran out. */
bool yk_kernel_set(struct yk_kernel *kernel, size_t index, const struct yk_actual *actual);

/* The local memory that the kernel takes, with its present arguments. */
cl_ulong yk_kernel_local_bytes(const struct yk_kernel *kernel);
