/* The one device, and its properties. */
#include "base/array.h"
#include "base/log.h"
#include "cuda/runtime/runtime.h"

enum {
    MOST_LISTED = 64,
    MOST_THREADS = 1024,
    USUAL_SHARED_BYTES = 48 << 10,
    MOST_SHARED_BYTES = 96 << 10,
};

static unsigned device_flags;
static size_t limits[] = {[cudaLimitStackSize] = 1024,
                          [cudaLimitPrintfFifoSize] = YK_CUDA_LOG_WORDS * sizeof(uint64_t),
                          [cudaLimitMallocHeapSize] = 0};

static cl_device_id numbered_device(const cl_platform_id *platforms, cl_uint count,
                                    const char *text)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    for (cl_uint i = 0; i < count && !*end; i++) {
        cl_device_id devices[MOST_LISTED];
        cl_uint found = 0;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_LISTED, devices, &found);
        if (number < YK_MIN(found, MOST_LISTED))
            return devices[number];
        number -= found;
    }
    yk_error("YOKECL_CUDA_DEVICE is '%s', which is not the number of a device, from 0", text);
    return NULL;
}

static cl_device_id choose_device(void)
{
    cl_platform_id platforms[MOST_LISTED];
    cl_uint count = 0;
    cl_device_id first = NULL;
    if (clGetPlatformIDs(MOST_LISTED, platforms, &count) != CL_SUCCESS)
        return NULL;
    count = YK_MIN(count, MOST_LISTED);
    const char *chosen = secure_getenv("YOKECL_CUDA_DEVICE");
    if (chosen && *chosen)
        return numbered_device(platforms, count, chosen);
    for (cl_uint i = 0; i < count; i++) {
        char name[256] = "";
        cl_device_id device;
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        bool is_ours = strcmp(name, "YokeCL") == 0;
        if ((first && !is_ours) ||
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
            continue;
        if (is_ours)
            return device;
        first = device;
    }
    return first;
}

/* Of any unsigned type. */
static uint64_t number_of(cl_device_info what)
{
    uint64_t number = 0;
    clGetDeviceInfo(yk_runtime.device, what, sizeof number, &number, NULL);
    return number;
}

/* What OpenCL does not tell is as on a card of compute capability 7.0, or 0. */
static void describe_device(struct cudaDeviceProp *properties)
{
    uint64_t shared = number_of(CL_DEVICE_LOCAL_MEM_SIZE);
    int threads = (int)YK_MIN(number_of(CL_DEVICE_MAX_WORK_GROUP_SIZE), MOST_THREADS);
    *properties = (struct cudaDeviceProp){
        .totalGlobalMem = number_of(CL_DEVICE_GLOBAL_MEM_SIZE),
        .sharedMemPerBlock = YK_MIN(shared, USUAL_SHARED_BYTES),
        .sharedMemPerBlockOptin = YK_MIN(shared, MOST_SHARED_BYTES),
        .sharedMemPerMultiprocessor = YK_MIN(shared, MOST_SHARED_BYTES),
        .memPitch = INT_MAX,
        .totalConstMem = 64 << 10,
        .textureAlignment = 512,
        .texturePitchAlignment = 32,
        .major = 7,
        .warpSize = 32,
        .multiProcessorCount = (int)number_of(CL_DEVICE_MAX_COMPUTE_UNITS),
        .clockRate = (int)(1000 * number_of(CL_DEVICE_MAX_CLOCK_FREQUENCY)),
        .maxThreadsPerBlock = threads,
        .maxThreadsDim = {threads, threads, YK_MIN(threads, 64)},
        .maxGridSize = {INT_MAX, UINT16_MAX, UINT16_MAX},
        .regsPerBlock = 64 << 10,
        .regsPerMultiprocessor = 64 << 10,
        .maxThreadsPerMultiProcessor = 2 * threads,
        .maxBlocksPerMultiProcessor = 32,
        .l2CacheSize = (int)YK_MIN(number_of(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), INT_MAX),
        .deviceOverlap = 1,
        .asyncEngineCount = 2,
        .concurrentKernels = 1,
        .canMapHostMemory = 1,
        .unifiedAddressing = 1,
        .ECCEnabled = (int)number_of(CL_DEVICE_ERROR_CORRECTION_SUPPORT),
    };
    clGetDeviceInfo(yk_runtime.device, CL_DEVICE_NAME, sizeof properties->name, properties->name,
                    NULL);
}

cudaError_t yk_open_device(void)
{
    struct yk_runtime *runtime = &yk_runtime;
    runtime->device = choose_device();
    if (!runtime->device) {
        yk_error("this CUDA program finds no OpenCL device");
        return cudaErrorNoDevice;
    }
    cl_int status;
    runtime->context = clCreateContext(NULL, 1, &runtime->device, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        runtime->queue = clCreateCommandQueue(runtime->context, runtime->device, 0, &status);
    if (status != CL_SUCCESS) {
        yk_error("cannot open the OpenCL device (error %d)", status);
        return cudaErrorInitializationError;
    }
    describe_device(&runtime->properties);
    runtime->largest_buffer = number_of(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    /* CUDA rounds division and square roots correctly. */
    runtime->build_options =
        number_of(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
            ? "-w -cl-fp32-correctly-rounded-divide-sqrt"
            : "-w";
    return cudaSuccess;
}

static cudaError_t check_device(int device)
{
    return device == 0 ? cudaSuccess : cudaErrorInvalidDevice;
}

static cudaError_t answer(void *to, const void *value, size_t size)
{
    if (!to)
        return cudaErrorInvalidValue;
    memcpy(to, value, size);
    return cudaSuccess;
}

static cudaError_t answer_int(int *to, int value)
{
    return answer(to, &value, sizeof value);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    answer_int(count, 0);
    return YK_ENTRY(answer_int(count, 1));
}

cudaError_t cudaGetDevice(int *device)
{
    return YK_ENTRY(answer_int(device, 0));
}

cudaError_t cudaSetDevice(int device)
{
    return YK_ENTRY(check_device(device));
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted)
{
    return YK_ENTRY(wanted ? answer_int(device, 0) : cudaErrorInvalidValue);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    return YK_ENTRY(check_device(device)
                        ?: answer(properties, &yk_runtime.properties, sizeof *properties));
}

static cudaError_t answer_attribute(int *value, enum cudaDeviceAttr attribute)
{
    switch (attribute) {
#define YOKECL_ATTRIBUTE(name, number, field)                                                      \
    case name:                                                                                     \
        return answer_int(value, (int)yk_runtime.properties.field);
#include "cuda/include/yokecl_attributes.def"
#undef YOKECL_ATTRIBUTE
    }
    return cudaErrorInvalidValue;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return YK_ENTRY(check_device(device) ?: answer_attribute(value, attribute));
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
    return YK_ENTRY(check_device(device) ?: check_device(peer) ?: answer_int(can, 0));
}

/* A device is not its own peer. */
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    (void)peer, (void)flags;
    return YK_ENTRY(cudaErrorInvalidDevice);
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return YK_ENTRY(answer(&device_flags, &flags, sizeof flags));
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    return YK_ENTRY(answer(flags, &device_flags, sizeof *flags));
}

/* As in CUDA, a wish may be clamped. Kernels have neither a stack that grows nor a heap. */
cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    return YK_ENTRY((size_t)limit >= YK_COUNT(limits) ? cudaErrorUnsupportedLimit
                    : limit == cudaLimitPrintfFifoSize
                        ? cudaSuccess
                        : answer(&limits[limit], &value, sizeof value));
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    return YK_ENTRY((size_t)limit >= YK_COUNT(limits)
                        ? cudaErrorUnsupportedLimit
                        : answer(value, &limits[limit], sizeof *value));
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference)
{
    return YK_ENTRY(preference > cudaFuncCachePreferEqual ? cudaErrorInvalidValue : cudaSuccess);
}

cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig preference)
{
    return YK_ENTRY(preference > cudaSharedMemBankSizeEightByte ? cudaErrorInvalidValue
                                                                : cudaSuccess);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return answer_int(version, CUDART_VERSION);
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return cudaRuntimeGetVersion(version);
}

/* As in CUDA when no profiler is attached. */
cudaError_t cudaProfilerStart(void)
{
    return YK_ENTRY(cudaSuccess);
}

cudaError_t cudaProfilerStop(void)
{
    return YK_ENTRY(cudaSuccess);
}
