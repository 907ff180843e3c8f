/* Checks that the entry points for buffers and for images share. */
#pragma once

#include "icd/api/api.h"
#include "icd/queue/transfer.h"

#define YK_KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)

cl_int yk_check_memory_flags(cl_mem_flags flags);
cl_int yk_check_host_pointer(cl_mem_flags flags, const void *host_pointer);

/* Checks the flags of a view against its parent's, and adds those that it inherits. */
cl_int yk_inherit_flags(const struct yk_memory *parent, cl_mem_flags *flags);

/* The buffer, or the image, behind a handle given to the queue. */
cl_int yk_find_buffer(const struct yk_queue *queue, cl_mem handle, struct yk_memory **buffer);
cl_int yk_find_image(const struct yk_queue *queue, cl_mem handle, struct yk_memory **image);

/* One side of a transfer: a checked rect of an object, or of the application's memory. */
struct yk_side {
    struct yk_memory *memory;
    struct yk_rect rect;
};

/* Checks the waits, the host's access and overlap, and enqueues. */
cl_int yk_submit_copy(struct yk_queue *queue, cl_command_type type, struct yk_side from,
                      struct yk_side to, const uint64_t extent[3], struct yk_waits waits,
                      bool blocking);
cl_int yk_submit_map(struct yk_queue *queue, cl_command_type type, struct yk_side side,
                     const uint64_t extent[3], cl_map_flags flags, struct yk_waits waits,
                     bool blocking, void **pointer);

/* Ends the making of a buffer or an image, which is NULL if memory ran out. */
cl_int yk_check_made(struct yk_memory **memory);
