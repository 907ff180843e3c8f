/* Copies and fills, of ranges and of pitched boxes. */
#include "base/array.h"
#include "cuda/runtime/runtime.h"

/* One end of a copy. */
struct side {
    char *start;
    size_t pitch, slice_pitch;
    struct yk_allocation *allocation;
    size_t offset; /* in that */
};

static cudaError_t locate(struct side *side, struct cudaExtent extent)
{
    size_t rows, slices, span;
    if (extent.width > side->pitch)
        return cudaErrorInvalidPitchValue;
    if (!side->start || __builtin_mul_overflow(extent.height - 1, side->pitch, &rows) ||
        __builtin_mul_overflow(extent.depth - 1, side->slice_pitch, &slices) ||
        __builtin_add_overflow(rows, slices, &span) ||
        __builtin_add_overflow(span, extent.width, &span) ||
        (extent.depth > 1 && side->slice_pitch <= rows))
        return cudaErrorInvalidValue;
    side->allocation = yk_allocation_at(side->start);
    if (!yk_is_on_device(side->allocation))
        return cudaSuccess;
    side->offset = (uintptr_t)side->start - (uintptr_t)side->allocation->start;
    return side->offset < side->allocation->size && span <= side->allocation->size - side->offset
               ? cudaSuccess
               : cudaErrorInvalidValue;
}

static cl_mem buffer_of(const struct side *side)
{
    return yk_is_on_device(side->allocation) ? side->allocation->buffer : NULL;
}

/* CUDA forbids an overlap, but lets it pass. */
static cl_int copy_by_way_of_spare(cl_mem buffer, size_t to, size_t from, size_t size)
{
    cl_int status;
    cl_mem spare = clCreateBuffer(yk_runtime.context, CL_MEM_READ_WRITE, size, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    status =
        clEnqueueCopyBuffer(yk_runtime.queue, buffer, spare, from, 0, size, 0, NULL, NULL)
            ?: clEnqueueCopyBuffer(yk_runtime.queue, spare, buffer, 0, to, size, 0, NULL, NULL);
    clReleaseMemObject(spare);
    return status;
}

static cl_int copy_range(const struct side *to, const struct side *from, size_t to_at,
                         size_t from_at, size_t size, cl_bool blocks)
{
    cl_command_queue queue = yk_runtime.queue;
    cl_mem target = buffer_of(to), source = buffer_of(from);
    size_t to_offset = to->offset + to_at, from_offset = from->offset + from_at;
    if (target && target == source &&
        YK_MAX(to_offset, from_offset) - YK_MIN(to_offset, from_offset) < size)
        return copy_by_way_of_spare(target, to_offset, from_offset, size);
    if (target && source)
        return clEnqueueCopyBuffer(queue, source, target, from_offset, to_offset, size, 0, NULL,
                                   NULL);
    if (target)
        return clEnqueueWriteBuffer(queue, target, blocks, to_offset, size, from->start + from_at,
                                    0, NULL, NULL);
    if (source)
        return clEnqueueReadBuffer(queue, source, blocks, from_offset, size, to->start + to_at, 0,
                                   NULL, NULL);
    memmove(to->start + to_at, from->start + from_at, size);
    return CL_SUCCESS;
}

/* Drivers disagree on rows that pass a pitch's multiple, or whose last pitch passes the end. */
static bool suits_a_rect(const struct side *side, size_t at, size_t width, size_t height,
                         size_t origin[3])
{
    size_t offset = side->offset + at;
    origin[0] = buffer_of(side) ? offset % side->pitch : 0;
    origin[1] = buffer_of(side) ? offset / side->pitch : 0;
    origin[2] = 0;
    return !buffer_of(side) || (origin[0] + width <= side->pitch &&
                                origin[1] + height <= side->allocation->size / side->pitch);
}

static cl_int copy_slice(const struct side *to, const struct side *from, size_t slice,
                         struct cudaExtent extent, cl_bool blocks)
{
    cl_command_queue queue = yk_runtime.queue;
    cl_mem target = buffer_of(to), source = buffer_of(from);
    size_t to_at = slice * to->slice_pitch, from_at = slice * from->slice_pitch;
    size_t to_origin[3], from_origin[3], region[3] = {extent.width, extent.height, 1};
    if (extent.height == 1 || (to->pitch == extent.width && from->pitch == extent.width))
        return copy_range(to, from, to_at, from_at, extent.width * extent.height, blocks);
    if (target == source || !suits_a_rect(to, to_at, extent.width, extent.height, to_origin) ||
        !suits_a_rect(from, from_at, extent.width, extent.height, from_origin)) {
        cl_int status = CL_SUCCESS;
        for (size_t row = 0; row < extent.height && status == CL_SUCCESS; row++)
            status = copy_range(to, from, to_at + row * to->pitch, from_at + row * from->pitch,
                                extent.width, blocks);
        return status;
    }
    if (target && source)
        return clEnqueueCopyBufferRect(queue, source, target, from_origin, to_origin, region,
                                       from->pitch, 0, to->pitch, 0, 0, NULL, NULL);
    if (target)
        return clEnqueueWriteBufferRect(queue, target, blocks, to_origin, from_origin, region,
                                        to->pitch, 0, from->pitch, 0, from->start + from_at, 0,
                                        NULL, NULL);
    return clEnqueueReadBufferRect(queue, source, blocks, from_origin, to_origin, region,
                                   from->pitch, 0, to->pitch, 0, to->start + to_at, 0, NULL, NULL);
}

static bool is_empty(struct cudaExtent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}

/* The pointers decide the direction, as under CUDA's unified addressing. */
static cudaError_t copy_box(struct side to, struct side from, struct cudaExtent extent,
                            enum cudaMemcpyKind kind, bool waits)
{
    if ((unsigned)kind > cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    if (is_empty(extent))
        return cudaSuccess;
    cudaError_t error = locate(&to, extent) ?: locate(&from, extent);
    if (!error && !to.allocation && !from.allocation && kind != cudaMemcpyHostToHost &&
        kind != cudaMemcpyDefault)
        return cudaErrorInvalidValue;
    if (!error && kind == cudaMemcpyDeviceToDevice && (!to.allocation || !from.allocation))
        return cudaErrorInvalidValue;
    if (!error && !buffer_of(&to) && !buffer_of(&from))
        error = yk_synchronise();
    /* Only pinned memory is still in use when a call returns. */
    bool blocks = waits || !to.allocation || !from.allocation;
    for (size_t slice = 0; slice < extent.depth && !error; slice++)
        error = yk_error_of(copy_slice(&to, &from, slice, extent, blocks));
    if (!error && !blocks)
        error = yk_error_of(clFlush(yk_runtime.queue));
    return error ?: blocks && !buffer_of(&to) ? yk_take_output() : cudaSuccess;
}

static struct side rows_at(const void *start, size_t pitch)
{
    return (struct side){.start = (char *)start, .pitch = pitch};
}

static struct side box_at(struct cudaPitchedPtr pointer, struct cudaPos corner)
{
    size_t slice_pitch = pointer.pitch * pointer.ysize;
    size_t offset = corner.x + corner.y * pointer.pitch + corner.z * slice_pitch;
    return (struct side){pointer.ptr ? (char *)pointer.ptr + offset : NULL, pointer.pitch,
                         slice_pitch, NULL, 0};
}

cudaError_t yk_copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind, bool waits)
{
    return copy_box(rows_at(to, size), rows_at(from, size), (struct cudaExtent){size, 1, 1}, kind,
                    waits);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    return YK_ENTRY(yk_copy(to, from, size, kind, true));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return YK_ENTRY(yk_check_stream(stream) ?: yk_copy(to, from, size, kind, false));
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size)
{
    return YK_ENTRY(to_device || from_device
                        ? cudaErrorInvalidDevice
                        : yk_copy(to, from, size, cudaMemcpyDeviceToDevice, true));
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return YK_ENTRY(copy_box(rows_at(to, to_pitch), rows_at(from, from_pitch),
                             (struct cudaExtent){width, height, 1}, kind, true));
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return YK_ENTRY(yk_check_stream(stream)
                        ?: copy_box(rows_at(to, to_pitch), rows_at(from, from_pitch),
                                    (struct cudaExtent){width, height, 1}, kind, false));
}

static cudaError_t copy_described(const struct cudaMemcpy3DParms *copy, bool waits)
{
    if (!copy || copy->srcArray || copy->dstArray)
        return cudaErrorInvalidValue;
    return copy_box(box_at(copy->dstPtr, copy->dstPos), box_at(copy->srcPtr, copy->srcPos),
                    copy->extent, copy->kind, waits);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy)
{
    return YK_ENTRY(copy_described(copy, true));
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream)
{
    return YK_ENTRY(yk_check_stream(stream) ?: copy_described(copy, false));
}

static cudaError_t fill_range(const struct side *to, size_t at, int byte, size_t size)
{
    if (!buffer_of(to)) {
        memset(to->start + at, byte, size);
        return cudaSuccess;
    }
    uint64_t pattern = (unsigned char)byte * UINT64_C(0x0101010101010101);
    size_t offset = to->offset + at, divisors = offset | size | sizeof pattern;
    return yk_error_of(clEnqueueFillBuffer(yk_runtime.queue, buffer_of(to), &pattern,
                                           divisors & -divisors, offset, size, 0, NULL, NULL));
}

static cudaError_t fill_box(struct side to, int byte, struct cudaExtent extent)
{
    if (is_empty(extent))
        return cudaSuccess;
    cudaError_t error = locate(&to, extent);
    if (!error && !buffer_of(&to))
        error = to.allocation ? yk_synchronise() : cudaErrorInvalidValue;
    if (to.pitch == extent.width)
        extent = (struct cudaExtent){extent.width * extent.height, 1, extent.depth};
    for (size_t slice = 0; slice < extent.depth && !error; slice++) {
        for (size_t row = 0; row < extent.height && !error; row++)
            error = fill_range(&to, slice * to.slice_pitch + row * to.pitch, byte, extent.width);
    }
    return error;
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int byte, struct cudaExtent extent,
                              cudaStream_t stream)
{
    return YK_ENTRY(yk_check_stream(stream)
                        ?: fill_box(box_at(to, (struct cudaPos){0}), byte, extent));
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int byte, struct cudaExtent extent)
{
    return cudaMemset3DAsync(to, byte, extent, NULL);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream)
{
    return cudaMemset3DAsync((struct cudaPitchedPtr){to, pitch, width, height}, byte,
                             (struct cudaExtent){width, height, 1}, stream);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height)
{
    return cudaMemset2DAsync(to, pitch, byte, width, height, NULL);
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream)
{
    return cudaMemset2DAsync(to, size, byte, size, 1, stream);
}

cudaError_t cudaMemset(void *to, int byte, size_t size)
{
    return cudaMemsetAsync(to, byte, size, NULL);
}
