/* Launches: CUDA's parameters become OpenCL's arguments, as the image describes. */
#include "base/array.h"
#include "base/log.h"
#include "cuda/runtime/runtime.h"

#pragma GCC visibility push(default)
// NOLINTBEGIN(bugprone-reserved-identifier)
unsigned __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void **stream);
// NOLINTEND(bugprone-reserved-identifier)
#pragma GCC visibility pop

enum {
    /* A launch's arguments are evaluated after its configuration, and may launch too. */
    MOST_NESTED_LAUNCHES = 16,
    SHARED_UNIT = 16,
};

struct launch {
    dim3 grid, block;
    size_t shared_bytes;
    void *stream;
    struct yk_function *function;
    void **parameters;
    bool uses_host_memory;
};

static _Thread_local struct launch configurations[MOST_NESTED_LAUNCHES];
static _Thread_local size_t configuration_count;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void *stream)
{
    if (configuration_count == MOST_NESTED_LAUNCHES)
        return YK_ENTRY(cudaErrorInvalidConfiguration);
    configurations[configuration_count++] =
        (struct launch){grid, block, shared_bytes, stream, .function = NULL};
    return cudaSuccess;
}

unsigned __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void **stream)
{
    struct launch launch = {0};
    bool is_configured = configuration_count > 0;
    if (is_configured)
        launch = configurations[--configuration_count];
    *grid = launch.grid;
    *block = launch.block;
    *shared_bytes = launch.shared_bytes;
    *stream = launch.stream;
    return is_configured ? cudaSuccess : cudaErrorMissingConfiguration;
}

static char *pointer_for(const struct launch *launch, const struct yk_cuda_argument *argument)
{
    char *pointer;
    memcpy(&pointer, (char *)launch->parameters[argument->index] + argument->field, sizeof pointer);
    return pointer;
}

/* Device memory has a margin, but the end of the host's is a pointer into it too. */
static struct yk_allocation *allocation_for(const char *pointer)
{
    return yk_allocation_at(pointer) ?: pointer ? yk_allocation_at(pointer - 1) : NULL;
}

static cudaError_t buffer_for(struct launch *launch, const char *pointer, cl_mem *buffer)
{
    struct yk_allocation *allocation = allocation_for(pointer);
    if (!allocation && pointer) {
        yk_error("the kernel %s is given %p, which is neither device memory nor pinned",
                 launch->function->description->name, (const void *)pointer);
        return yk_runtime.failure = cudaErrorIllegalAddress;
    }
    cl_int status = CL_SUCCESS;
    if (allocation && !yk_is_on_device(allocation)) {
        launch->uses_host_memory = true;
        if (!allocation->buffer)
            allocation->buffer = clCreateBuffer(yk_runtime.context, CL_MEM_READ_WRITE,
                                                allocation->size, NULL, &status);
        /* An earlier copy may still be filling it. */
        status = status ?: clFinish(yk_runtime.queue)
                     ?: clEnqueueWriteBuffer(yk_runtime.queue, allocation->buffer, CL_TRUE, 0,
                                             allocation->size, allocation->start, 0, NULL, NULL);
    }
    *buffer = allocation ? allocation->buffer : NULL;
    return yk_error_of(status);
}

static cudaError_t set_argument(struct launch *launch, cl_uint place)
{
    struct yk_function *function = launch->function;
    const struct yk_cuda_argument *argument = &function->description->arguments[place];
    union {
        cl_mem buffer;
        uintptr_t number;
    } word = {0};
    struct yk_allocation *allocation;
    cudaError_t error = cudaSuccess;
    if (argument->source <= YK_CUDA_BASE && !launch->parameters)
        return cudaErrorInvalidValue;
    switch (argument->source) {
    case YK_CUDA_VALUE:
        return yk_error_of(clSetKernelArg(function->kernel, place, argument->size,
                                          launch->parameters[argument->index]));
    case YK_CUDA_SHARED:
        return yk_error_of(clSetKernelArg(
            function->kernel, place,
            (YK_MAX(launch->shared_bytes, 1) + SHARED_UNIT - 1) / SHARED_UNIT * SHARED_UNIT, NULL));
    case YK_CUDA_BUFFER:
        error = buffer_for(launch, pointer_for(launch, argument), &word.buffer);
        break;
    case YK_CUDA_OFFSET:
    case YK_CUDA_BASE:
        allocation = allocation_for(pointer_for(launch, argument));
        word.number = allocation ? (uintptr_t)allocation->start : 0;
        if (argument->source == YK_CUDA_OFFSET)
            word.number = (uintptr_t)pointer_for(launch, argument) - word.number;
        break;
    case YK_CUDA_VARIABLE:
    case YK_CUDA_VARIABLE_BASE:
        error = yk_variable_in(function->module, argument->index, &allocation);
        if (!error && argument->source == YK_CUDA_VARIABLE)
            word.buffer = allocation->buffer;
        else if (!error)
            word.number = (uintptr_t)allocation->start;
        break;
    default:
        error = yk_output_buffer(function->module, argument->source, &word.buffer);
    }
    return error ?: yk_error_of(clSetKernelArg(function->kernel, place, sizeof word, &word));
}

/* Before the call returns, so that it undoes nothing that the host writes afterwards. */
static cl_int fetch_host_memory(const struct launch *launch)
{
    const struct yk_cuda_kernel *description = launch->function->description;
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < description->argument_count && status == CL_SUCCESS; i++) {
        const struct yk_cuda_argument *argument = &description->arguments[i];
        if (argument->source != YK_CUDA_BUFFER || !argument->is_written)
            continue;
        const struct yk_allocation *allocation = allocation_for(pointer_for(launch, argument));
        if (allocation && !yk_is_on_device(allocation))
            status = clEnqueueReadBuffer(yk_runtime.queue, allocation->buffer, CL_TRUE, 0,
                                         allocation->size, allocation->start, 0, NULL, NULL);
    }
    return status;
}

static cudaError_t start(struct launch *launch)
{
    const struct cudaDeviceProp *device = &yk_runtime.properties;
    const struct yk_cuda_kernel *description = launch->function->description;
    size_t local[] = {launch->block.x, launch->block.y, launch->block.z};
    size_t global[] = {launch->grid.x, launch->grid.y, launch->grid.z};
    cl_uint dimensions = 1;
    for (cl_uint d = 0; d < 3; d++) {
        if (!local[d] || local[d] > (size_t)device->maxThreadsDim[d] || !global[d] ||
            global[d] > (size_t)device->maxGridSize[d])
            return cudaErrorInvalidConfiguration;
        global[d] *= local[d];
        dimensions = global[d] > 1 ? d + 1 : dimensions;
    }
    if (local[0] * local[1] * local[2] > (size_t)device->maxThreadsPerBlock)
        return cudaErrorInvalidConfiguration;
    if (launch->shared_bytes > launch->function->most_dynamic_bytes)
        return cudaErrorInvalidValue;
    for (cl_uint i = 0; i < description->argument_count; i++) {
        cudaError_t error = set_argument(launch, i);
        if (error)
            return error;
    }
    cl_int status = clEnqueueNDRangeKernel(yk_runtime.queue, launch->function->kernel, dimensions,
                                           NULL, global, local, 0, NULL, NULL);
    /* Few programs check a launch, and this one would have run on a card. */
    if (status != CL_SUCCESS)
        yk_error("%s refuses the kernel %s (OpenCL error %d)", device->name, description->name,
                 status);
    else
        status = launch->uses_host_memory ? fetch_host_memory(launch) : CL_SUCCESS;
    return yk_error_of(status);
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **parameters,
                             size_t shared_bytes, cudaStream_t stream)
{
    struct launch launch = {grid, block, shared_bytes, stream, .parameters = parameters};
    return YK_ENTRY(yk_check_stream(stream) ?: yk_function_for(function, &launch.function)
                                            ?: start(&launch));
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function)
{
    struct yk_function *found;
    cudaError_t error = yk_enter()
                            ?: attributes ? yk_function_for(function, &found)
                                          : cudaErrorInvalidValue;
    if (!error)
        *attributes = (struct cudaFuncAttributes){
            .sharedSizeBytes = found->description->shared_bytes,
            .maxThreadsPerBlock = yk_runtime.properties.maxThreadsPerBlock,
            .ptxVersion = 10 * yk_runtime.properties.major,
            .binaryVersion = 10 * yk_runtime.properties.major,
            .maxDynamicSharedSizeBytes = (int)found->most_dynamic_bytes};
    return yk_leave(error);
}

static cudaError_t set_attribute(struct yk_function *function, enum cudaFuncAttribute attribute,
                                 int value)
{
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
        return cudaSuccess;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize ||
        (size_t)value > yk_runtime.properties.sharedMemPerBlockOptin)
        return cudaErrorInvalidValue;
    function->most_dynamic_bytes = (size_t)value;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value)
{
    struct yk_function *found;
    return YK_ENTRY(yk_function_for(function, &found) ?: set_attribute(found, attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference)
{
    struct yk_function *found;
    return YK_ENTRY(yk_function_for(function, &found)) ?: cudaDeviceSetCacheConfig(preference);
}

cudaError_t cudaFuncSetSharedMemConfig(const void *function, enum cudaSharedMemConfig preference)
{
    struct yk_function *found;
    return YK_ENTRY(yk_function_for(function, &found)) ?: cudaDeviceSetSharedMemConfig(preference);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int threads, size_t shared_bytes)
{
    const struct cudaDeviceProp *device = &yk_runtime.properties;
    struct yk_function *found;
    cudaError_t error = yk_enter()
                            ?: blocks && threads > 0 ? yk_function_for(function, &found)
                                                     : cudaErrorInvalidValue;
    if (!error) {
        size_t bytes = YK_MAX(shared_bytes + found->description->shared_bytes, 1);
        *blocks = YK_MIN(device->maxThreadsPerMultiProcessor / threads,
                         device->maxBlocksPerMultiProcessor);
        *blocks = YK_MIN(*blocks, (int)(device->sharedMemPerMultiprocessor / bytes));
    }
    return yk_leave(error);
}
