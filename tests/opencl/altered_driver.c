/* PoCL, altered as the environment says:
 *   GPU_DEVICES       a glob for the names of devices that call themselves GPUs
 *   DISCRETE_DEVICES  a glob for those that say they do not share the host's memory
 *   INTEL_DEVICES     a glob for those that, as Intel's GPUs, copy host memory of an uneven size
 *   REFUSING_DEVICES  a glob for those that refuse launches
 *   REFUSING_AFTER    how many launches they take first (default: none)
 *   BROKEN_RECTS      a glob for those whose rect reads move one row only
 *   BROKEN_VIEWS      a glob for those whose sub-buffers all start at 0
 *   BINARY_FOLDER     where builds are kept by their source alone, since PoCL's own cache is slow
 * driver_faults.h has more.
 */
#include "tests/opencl/driver_faults.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static cl_platform_id real_platform;
static const cl_icd_dispatch *real;
static cl_icd_dispatch calls;
static const cl_icd_dispatch *platform = &calls;

static cl_int get_platform_info(cl_platform_id own, cl_platform_info name, size_t size, void *value,
                                size_t *size_out)
{
    return real->clGetPlatformInfo(real_platform, name, size, value, size_out);
}

static cl_int get_device_ids(cl_platform_id own, cl_device_type type, cl_uint room,
                             cl_device_id *devices, cl_uint *count)
{
    return real->clGetDeviceIDs(real_platform, type, room, devices, count);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user_data, cl_int *status)
{
    return real->clCreateContext(NULL, count, devices, notify, user_data, status);
}

static bool is_named_by(const char *variable, cl_device_id device)
{
    const char *pattern = getenv(variable);
    char name[256] = "";
    real->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    return pattern && fnmatch(pattern, name, 0) == 0;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    cl_int status = real->clGetDeviceInfo(device, name, size, value, size_out);
    if (status == CL_SUCCESS && name == CL_DEVICE_TYPE && value &&
        is_named_by("GPU_DEVICES", device))
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (status == CL_SUCCESS && value && name == CL_DEVICE_HOST_UNIFIED_MEMORY &&
        is_named_by("DISCRETE_DEVICES", device))
        *(cl_bool *)value = CL_FALSE;
    if (status == CL_SUCCESS && value && name == CL_DEVICE_VENDOR_ID &&
        is_named_by("INTEL_DEVICES", device))
        *(cl_uint *)value = 0x8086;
    return status;
}

static cl_device_id device_of(cl_command_queue queue)
{
    cl_device_id device = NULL;
    real->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    return device;
}

static cl_int read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                        const size_t *origin, const size_t *host_origin, const size_t *extent,
                        size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                        size_t host_slice_pitch, void *host, cl_uint count, const cl_event *events,
                        cl_event *event)
{
    const size_t one_row[] = {extent[0], 1, 1};
    return real->clEnqueueReadBufferRect(
        queue, buffer, blocking, origin, host_origin,
        is_named_by("BROKEN_RECTS", device_of(queue)) ? one_row : extent, row_pitch, slice_pitch,
        host_row_pitch, host_slice_pitch, host, count, events, event);
}

static cl_device_id only_device_of(cl_context context)
{
    cl_device_id device = NULL;
    real->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL);
    return device;
}

static FILE *open_binary(cl_device_id device, const char *source, const char *mode)
{
    const char *folder = getenv("BINARY_FOLDER");
    char name[256] = "", path[4096];
    if (!folder)
        return NULL;
    real->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    snprintf(path, sizeof path, "%s/%.7s-%llx", folder, name,
             (unsigned long long)XXH64(source, strlen(source), 0));
    return fopen(path, mode);
}

/* YokeCL always gives one text, which ends with a zero. */
static cl_program create_program(cl_context context, cl_uint count, const char **texts,
                                 const size_t *lengths, cl_int *status)
{
    cl_device_id device = only_device_of(context);
    FILE *file = open_binary(device, texts[0], "rb");
    if (!file)
        return real->clCreateProgramWithSource(context, count, texts, lengths, status);
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    rewind(file);
    unsigned char *binary = malloc(size);
    if (!binary || fread(binary, 1, size, file) != size)
        abort();
    fclose(file);
    cl_program program = real->clCreateProgramWithBinary(
        context, 1, &device, &size, (const unsigned char **)&binary, NULL, status);
    free(binary);
    return program;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *data)
{
    cl_int status = real->clBuildProgram(program, count, devices, options, notify, data);
    size_t size = 0;
    real->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = calloc(size + 1, 1);
    if (!source)
        abort();
    real->clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
    FILE *file = !status && *source ? open_binary(devices[0], source, "wb") : NULL;
    free(source);
    if (!file)
        return status;
    real->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = malloc(size);
    if (!binary ||
        real->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) ||
        fwrite(binary, 1, size, file) != size || fclose(file) != 0)
        abort();
    free(binary);
    return status;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    if (flags & CL_MEM_USE_HOST_PTR && size % 64 &&
        is_named_by("INTEL_DEVICES", only_device_of(context)))
        flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    return real->clCreateBuffer(context, flags, size, host, status);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *description, cl_int *status)
{
    cl_context context = NULL;
    real->clGetMemObjectInfo(parent, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_buffer_region part = *(const cl_buffer_region *)description;
    if (is_named_by("BROKEN_VIEWS", only_device_of(context)))
        part.origin = 0;
    return real->clCreateSubBuffer(parent, flags, type, &part, status);
}

static cl_int enqueue_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             cl_uint count, const cl_event *events, cl_event *event)
{
    static atomic_long taken;
    const char *after = getenv("REFUSING_AFTER");
    if (is_named_by("REFUSING_DEVICES", device_of(queue)) &&
        taken++ >= (after ? strtol(after, NULL, 10) : 0))
        return CL_OUT_OF_RESOURCES;
    return real->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
                                        events, event);
}

static cl_int get_platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    void *pocl = dlopen("libpocl.so.2", RTLD_LAZY | RTLD_LOCAL);
    void *(*lookup)(const char *) = pocl ? dlsym(pocl, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = lookup ? lookup("clIcdGetPlatformIDsKHR") : NULL;
    if (!list || list(1, &real_platform, count) != CL_SUCCESS)
        return CL_PLATFORM_NOT_FOUND_KHR;
    real = *(const cl_icd_dispatch **)real_platform;
    calls = *real;
    calls.clGetPlatformInfo = get_platform_info;
    calls.clGetDeviceIDs = get_device_ids;
    calls.clGetDeviceInfo = get_device_info;
    calls.clCreateContext = create_context;
    calls.clEnqueueNDRangeKernel = enqueue_launch;
    calls.clEnqueueReadBufferRect = read_rect;
    calls.clCreateBuffer = create_buffer;
    calls.clCreateSubBuffer = create_sub_buffer;
    calls.clCreateProgramWithSource = create_program;
    calls.clBuildProgram = build_program;
    add_faults(&calls);
    platforms[0] = (cl_platform_id)&platform;
    return CL_SUCCESS;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
    return fnmatch("clIcdGetPlatformIDsKHR", name, 0) == 0 ? (void *)get_platform_ids : NULL;
}
