/* A CUDA file's device code, translated: what the frontend makes, a compiled program carries, and
 * the runtime reads. Programs outlive releases, so every earlier version must stay readable. */
#pragma once

#include "analysis/wire.h"

/* A stored image starts with the magic, the version, and the size of the rest. */
#define YK_CUDA_MAGIC UINT64_C(0x1a5543656b6f597f)
#define YK_CUDA_VERSION 1
#define YK_CUDA_HEAD_BYTES (3 * sizeof(uint64_t))

/* Stands in place of YK_WIRE_VERSION in a request to the frontend. It is followed by the purpose,
 * a count, and that many blobs of bitcode. The result is a stored image. */
#define YK_CUDA_REQUEST UINT64_C(0x796b637500000001)

enum yk_cuda_purpose {
    YK_CUDA_TO_RUN,
    YK_CUDA_TO_EXPLAIN, /* pointers lie at their buffers' starts, and no offset is passed */
    YK_CUDA_TO_LINK,    /* a name that is private to unit N becomes "N:name" */
};

/* A kernel's `printf` appends to a log of 64-bit words. The first counts the words that were asked
 * for. A record is its length in words, the format's address, and the arguments, each aligned to
 * its size. */
#define YK_CUDA_LOG_WORDS (1 << 20)

/* What an argument of the OpenCL kernel is made from. */
enum yk_cuda_source {
    YK_CUDA_VALUE,         /* `size` bytes of parameter `index` */
    YK_CUDA_BUFFER,        /* the allocation of the pointer at byte `field` of that parameter */
    YK_CUDA_OFFSET,        /* that pointer's distance from the allocation's start */
    YK_CUDA_BASE,          /* the address of that start */
    YK_CUDA_VARIABLE,      /* the allocation of variable `index` */
    YK_CUDA_VARIABLE_BASE, /* its address */
    YK_CUDA_SHARED,        /* the launch's dynamic shared memory */
    YK_CUDA_LOG,           /* the log */
    YK_CUDA_FAILURE,       /* 32 bits that get the index of a failure, plus 1 */
    YK_CUDA_SOURCE_COUNT,
};

struct yk_cuda_argument {
    enum yk_cuda_source source;
    uint64_t index, field, size;
    bool is_written; /* of a buffer */
};

struct yk_cuda_kernel {
    char *symbol;          /* as the host's code registers it */
    char *name;            /* in the OpenCL source */
    uint64_t shared_bytes; /* static ones */
    size_t argument_count;
    struct yk_cuda_argument *arguments;
};

struct yk_blob {
    const char *bytes;
    size_t size;
};

struct yk_cuda_variable {
    char *symbol;
    uint64_t size;
    struct yk_blob initial; /* zeroes follow */
    uint64_t address;       /* if kernels have it as a table of their own; otherwise 0 */
};

struct yk_cuda_failure {
    char *message;
    bool is_assertion; /* and not a trap */
};

struct yk_cuda_image {
    char *source; /* OpenCL C 1.2 */
    size_t kernel_count, variable_count, failure_count;
    struct yk_cuda_kernel *kernels;
    struct yk_cuda_variable *variables;
    struct yk_cuda_failure *failures;
    struct yk_blob unlinked; /* bitcode that awaits the link; the rest is then empty */
    size_t unit_count;       /* of a linked image */
    uint64_t *units;         /* yk_blob_hash() of each one's bitcode */
};

void yk_put_blob(struct yk_writer *writer, struct yk_blob blob);
/* The result points into the reader's bytes. */
struct yk_blob yk_get_blob(struct yk_reader *reader);
uint64_t yk_blob_hash(struct yk_blob blob);

void yk_cuda_image_write(struct yk_writer *writer, const struct yk_cuda_image *image);

/* Reads the stored image that starts at `bytes` and takes at most `most` of them; its blobs point
 * there. Returns false if it is malformed or of a later version. Clear the image either way. */
bool yk_cuda_image_read(const void *bytes, size_t most, struct yk_cuda_image *image);
void yk_cuda_image_clear(struct yk_cuda_image *image);
