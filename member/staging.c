#include "member/staging.h"

/* OpenCL has no call that pins memory. Drivers pin what they allocate for a map. */
cl_int yk_pin_chunk(struct yk_chunk *chunk, const struct yk_member *member)
{
    if (chunk->memory)
        return CL_SUCCESS;
    const cl_icd_dispatch *calls = member->calls;
    cl_int status = CL_OUT_OF_RESOURCES;
    cl_mem buffer = member->hung ? NULL
                                 : calls->clCreateBuffer(member->context, CL_MEM_ALLOC_HOST_PTR,
                                                         chunk->size, NULL, &status);
    if (!buffer)
        return status;
    chunk->address = calls->clEnqueueMapBuffer(member->map_queue, buffer, CL_TRUE,
                                               CL_MAP_WRITE_INVALIDATE_REGION, 0, chunk->size, 0,
                                               NULL, NULL, &status);
    if (chunk->address)
        chunk->memory = buffer;
    else
        calls->clReleaseMemObject(buffer);
    return status;
}

void yk_unpin_chunk(struct yk_chunk *chunk, const struct yk_member *member)
{
    if (!chunk->memory || member->hung)
        return;
    member->calls->clEnqueueUnmapMemObject(member->map_queue, chunk->memory, chunk->address, 0,
                                           NULL, NULL);
    member->calls->clFlush(member->map_queue);
    member->calls->clReleaseMemObject(chunk->memory);
    chunk->memory = chunk->address = NULL;
}

cl_int yk_make_landing(struct yk_chunk *chunk, const struct yk_member *member)
{
    cl_int status = CL_SUCCESS;
    if (!chunk->memory)
        chunk->memory = member->calls->clCreateBuffer(member->context, CL_MEM_READ_WRITE,
                                                      chunk->size, NULL, &status);
    return status;
}

void yk_free_landing(void *memory, const struct yk_member *member)
{
    member->calls->clReleaseMemObject(memory);
}
