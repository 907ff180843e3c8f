/* Allocations. A device pointer is an address in a range that is reserved for one buffer. */
#include "base/array.h"
#include "cuda/runtime/runtime.h"

#include <search.h>
#include <sys/mman.h>
#include <utlist.h>

enum {
    /* Programs pass pointers to a little before or after an array, as for counting from 1. */
    MARGIN = 1 << 20,
    PITCH_MULTIPLE = 128,
};

static void *by_address; /* a tree */
static struct yk_allocation *allocations;
static size_t device_bytes;

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct yk_allocation *a = left, *b = right;
    uintptr_t gap = (yk_is_on_device(a) ? MARGIN : 0) + (yk_is_on_device(b) ? MARGIN : 0);
    uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    return a_start < b_start ? -(b_start - a_start >= a->size + gap)
                             : a_start - b_start >= b->size + gap;
}

struct yk_allocation *yk_allocation_at(const void *pointer)
{
    struct yk_allocation byte = {YK_ALLOCATION_REGISTERED, (char *)pointer, 1, .buffer = NULL};
    struct yk_allocation **found = tfind(&byte, &by_address, compare_ranges);
    return found ? *found : NULL;
}

static void release(struct yk_allocation *allocation)
{
    if (yk_is_on_device(allocation) && allocation->start)
        munmap(allocation->start - MARGIN, allocation->size + 2 * MARGIN);
    if (allocation->mapped && allocation->start)
        clEnqueueUnmapMemObject(yk_runtime.queue, allocation->mapped, allocation->start, 0, NULL,
                                NULL);
    if (allocation->mapped)
        clReleaseMemObject(allocation->mapped);
    if (allocation->buffer)
        clReleaseMemObject(allocation->buffer);
    free(allocation);
}

static cl_int place_on_device(struct yk_allocation *allocation)
{
    cl_int status;
    size_t size = allocation->size;
    allocation->buffer = clCreateBuffer(yk_runtime.context, CL_MEM_READ_WRITE, size, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    char *range = mmap(NULL, size + 2 * MARGIN, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED)
        return CL_OUT_OF_HOST_MEMORY;
    allocation->start = range + MARGIN;
    /* A card's fresh memory usually holds zeroes, and programs have come to count on it. */
    return clEnqueueFillBuffer(yk_runtime.queue, allocation->buffer, &(uint64_t){0},
                               size % sizeof(uint64_t) ? 1 : sizeof(uint64_t), 0, size, 0, NULL,
                               NULL);
}

static cl_int pin(struct yk_allocation *allocation)
{
    cl_int status;
    allocation->mapped =
        clCreateBuffer(yk_runtime.context, CL_MEM_ALLOC_HOST_PTR, allocation->size, NULL, &status);
    if (status == CL_SUCCESS)
        allocation->start = clEnqueueMapBuffer(yk_runtime.queue, allocation->mapped, CL_TRUE,
                                               CL_MAP_READ | CL_MAP_WRITE, 0, allocation->size, 0,
                                               NULL, NULL, &status);
    if (status == CL_SUCCESS)
        memset(allocation->start, 0, allocation->size);
    return status;
}

static cudaError_t add(struct yk_allocation wanted, struct yk_allocation **made)
{
    struct yk_allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return cudaErrorMemoryAllocation;
    *allocation = wanted;
    cl_int status = yk_is_on_device(allocation)           ? place_on_device(allocation)
                    : wanted.kind == YK_ALLOCATION_PINNED ? pin(allocation)
                                                          : CL_SUCCESS;
    struct yk_allocation **entry =
        status == CL_SUCCESS ? tsearch(allocation, &by_address, compare_ranges) : NULL;
    if (!entry || *entry != allocation) {
        release(allocation);
        return entry ? cudaErrorHostMemoryAlreadyRegistered : cudaErrorMemoryAllocation;
    }
    DL_APPEND(allocations, allocation);
    device_bytes += yk_is_on_device(allocation) ? allocation->size : 0;
    *made = allocation;
    return cudaSuccess;
}

cudaError_t yk_allocate(enum yk_allocation_kind kind, size_t size, struct yk_allocation **made)
{
    size_t total = yk_runtime.properties.totalGlobalMem;
    if (size > yk_runtime.largest_buffer ||
        (kind != YK_ALLOCATION_PINNED && device_bytes + size > total))
        return cudaErrorMemoryAllocation;
    return add((struct yk_allocation){.kind = kind, .size = YK_MAX(size, 1)}, made);
}

static void drop(struct yk_allocation *allocation)
{
    tdelete(allocation, &by_address, compare_ranges);
    DL_DELETE(allocations, allocation);
    device_bytes -= yk_is_on_device(allocation) ? allocation->size : 0;
    release(allocation);
}

void yk_free_allocations(void)
{
    struct yk_allocation *allocation, *next;
    DL_FOREACH_SAFE(allocations, allocation, next)
        drop(allocation);
}

static cudaError_t allocate(enum yk_allocation_kind kind, void **pointer, size_t size)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    struct yk_allocation *allocation = NULL;
    cudaError_t error = size ? yk_allocate(kind, size, &allocation) : cudaSuccess;
    *pointer = allocation ? allocation->start : NULL;
    return error;
}

static cudaError_t give_back(enum yk_allocation_kind kind, void *pointer, bool waits)
{
    struct yk_allocation *allocation = yk_allocation_at(pointer);
    if (!allocation || allocation->kind != kind || allocation->start != pointer)
        return kind == YK_ALLOCATION_REGISTERED ? cudaErrorHostMemoryNotRegistered
               : pointer                        ? cudaErrorInvalidValue
                                                : cudaSuccess;
    cudaError_t error = waits ? yk_synchronise() : cudaSuccess;
    drop(allocation);
    return error;
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return cudaMallocAsync(pointer, size, NULL);
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream)
{
    return YK_ENTRY(yk_check_stream(stream) ?: allocate(YK_ALLOCATION_DEVICE, pointer, size));
}

static cudaError_t allocate_pitched(void **pointer, size_t *pitch, struct cudaExtent extent)
{
    size_t size;
    if (!pitch)
        return cudaErrorInvalidValue;
    *pitch = (extent.width + PITCH_MULTIPLE - 1) / PITCH_MULTIPLE * PITCH_MULTIPLE;
    if (*pitch < extent.width || __builtin_mul_overflow(*pitch, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size))
        return cudaErrorMemoryAllocation;
    return allocate(YK_ALLOCATION_DEVICE, pointer, size);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    return YK_ENTRY(allocate_pitched(pointer, pitch, (struct cudaExtent){width, height, 1}));
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pointer, struct cudaExtent extent)
{
    if (pointer)
        *pointer = (struct cudaPitchedPtr){NULL, 0, extent.width, extent.height};
    return YK_ENTRY(pointer ? allocate_pitched(&pointer->ptr, &pointer->pitch, extent)
                            : cudaErrorInvalidValue);
}

cudaError_t cudaFree(void *pointer)
{
    return YK_ENTRY(give_back(YK_ALLOCATION_DEVICE, pointer, true));
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    return YK_ENTRY(yk_check_stream(stream) ?: give_back(YK_ALLOCATION_DEVICE, pointer, false));
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return cudaHostAlloc(pointer, size, cudaHostAllocDefault);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    return YK_ENTRY(flags >= 2 * cudaHostAllocWriteCombined
                        ? cudaErrorInvalidValue
                        : allocate(YK_ALLOCATION_PINNED, pointer, size));
}

cudaError_t cudaFreeHost(void *pointer)
{
    return YK_ENTRY(give_back(YK_ALLOCATION_PINNED, pointer, true));
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags)
{
    (void)flags;
    struct yk_allocation wanted = {YK_ALLOCATION_REGISTERED, pointer, size, .buffer = NULL}, *made;
    return YK_ENTRY(pointer && size ? add(wanted, &made) : cudaErrorInvalidValue);
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return YK_ENTRY(give_back(YK_ALLOCATION_REGISTERED, pointer, true));
}

static cudaError_t describe(struct cudaPointerAttributes *attributes, const void *pointer)
{
    const struct yk_allocation *allocation = yk_allocation_at(pointer);
    bool on_device = yk_is_on_device(allocation);
    if (!attributes)
        return cudaErrorInvalidValue;
    *attributes =
        (struct cudaPointerAttributes){.type = on_device    ? cudaMemoryTypeDevice
                                               : allocation ? cudaMemoryTypeHost
                                                            : cudaMemoryTypeUnregistered,
                                       .devicePointer = allocation ? (void *)pointer : NULL,
                                       .hostPointer = on_device ? NULL : (void *)pointer};
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    return YK_ENTRY(describe(attributes, pointer));
}

static cudaError_t map_for_device(void **on_device, void *on_host, unsigned flags)
{
    const struct yk_allocation *allocation = yk_allocation_at(on_host);
    if (!on_device || flags || !allocation || yk_is_on_device(allocation))
        return cudaErrorInvalidValue;
    *on_device = on_host;
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned flags)
{
    return YK_ENTRY(map_for_device(on_device, on_host, flags));
}

cudaError_t cudaMemGetInfo(size_t *unused, size_t *total)
{
    cudaError_t error = yk_enter();
    if (!error && unused)
        *unused = yk_runtime.properties.totalGlobalMem - device_bytes;
    if (!error && total)
        *total = yk_runtime.properties.totalGlobalMem;
    return yk_leave(error);
}
