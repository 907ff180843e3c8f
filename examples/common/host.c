#include "examples/common/host.h"

#include "examples/common/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LISTED = 64,
    MAX_FILES = 8
};

/* One of the three is set. */
struct owned {
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer;
    struct owned *next;
};

void host_require(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        give_up("error %d from %s", status, what);
}

static void own(struct host *host, struct owned object)
{
    object.next = host->owned;
    host->owned = allocate(1, sizeof object);
    *host->owned = object;
}

static cl_device_id find_device(struct device_choice choice)
{
    cl_platform_id platforms[MAX_LISTED];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_LISTED, platforms, &platform_count) != CL_SUCCESS)
        give_up("found no OpenCL platform");
    for (cl_uint i = 0; i < platform_count && i < MAX_LISTED; i++) {
        char name[1024];
        cl_device_id devices[MAX_LISTED];
        cl_uint count = 0;
        TRY(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if ((choice.platform && !strstr(name, choice.platform)) ||
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, &count))
            continue;
        for (cl_uint j = 0; j < count && j < MAX_LISTED; j++) {
            TRY(clGetDeviceInfo(devices[j], CL_DEVICE_NAME, sizeof name, name, NULL));
            if ((!choice.device || strstr(name, choice.device)) && choice.skip-- == 0)
                return devices[j];
        }
    }
    give_up("no such device");
}

struct host host_open(struct device_choice choice)
{
    struct host host = {.device = find_device(choice)};
    cl_int status;
    host.context = clCreateContext(NULL, 1, &host.device, NULL, NULL, &status);
    host_require(status, "clCreateContext");
    host.queue = clCreateCommandQueue(host.context, host.device, 0, &status);
    host_require(status, "clCreateCommandQueue");
    cl_device_type type;
    TRY(clGetDeviceInfo(host.device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    host.is_cpu = type & CL_DEVICE_TYPE_CPU;
    return host;
}

void host_close(struct host *host)
{
    host_finish(host);
    while (host->owned) {
        struct owned *object = host->owned;
        host->owned = object->next;
        if (object->program)
            TRY(clReleaseProgram(object->program));
        if (object->kernel)
            TRY(clReleaseKernel(object->kernel));
        if (object->buffer)
            TRY(clReleaseMemObject(object->buffer));
        free(object);
    }
    TRY(clReleaseCommandQueue(host->queue));
    TRY(clReleaseContext(host->context));
}

static char *read_source(const char *file)
{
    char path[4096], *text = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "%s/%s", SOURCE_TREE, file);
    FILE *stream = fopen(path, "r");
    if (!stream || getdelim(&text, &capacity, 0, stream) < 0)
        give_up("cannot read %s", path);
    fclose(stream);
    return text;
}

cl_program host_program(struct host *host, const char *const *files, const char *options)
{
    char *sources[MAX_FILES];
    cl_uint count = 0;
    for (; files[count]; count++) {
        if (count == MAX_FILES)
            give_up("a program may have %d files at most", MAX_FILES);
        sources[count] = read_source(files[count]);
    }
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(host->context, count, (const char **)sources, NULL, &status);
    host_require(status, "clCreateProgramWithSource");
    own(host, (struct owned){.program = program});
    while (count)
        free(sources[--count]);
    if (clBuildProgram(program, 1, &host->device, options, NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, host->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        give_up("the build failed:\n%s", log);
    }
    return program;
}

cl_kernel host_kernel(struct host *host, cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    host_require(status, "clCreateKernel");
    own(host, (struct owned){.kernel = kernel});
    return kernel;
}

size_t host_group_size(const struct host *host, cl_kernel kernel, size_t wanted)
{
    size_t limit = 1, size = 1;
    TRY(clGetKernelWorkGroupInfo(kernel, host->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                                 &limit, NULL));
    while (2 * size <= wanted && 2 * size <= limit)
        size *= 2;
    return size;
}

cl_mem host_buffer(struct host *host, size_t bytes, const void *contents)
{
    cl_int status;
    cl_mem buffer =
        clCreateBuffer(host->context, CL_MEM_READ_WRITE, bytes ? bytes : 16, NULL, &status);
    if (status != CL_SUCCESS)
        give_up("the device refused a buffer of %zu bytes (error %d)", bytes, status);
    own(host, (struct owned){.buffer = buffer});
    if (contents)
        host_write(host, buffer, contents, bytes);
    return buffer;
}

void host_write(const struct host *host, cl_mem buffer, const void *values, size_t bytes)
{
    if (bytes)
        TRY(clEnqueueWriteBuffer(host->queue, buffer, CL_TRUE, 0, bytes, values, 0, NULL, NULL));
}

void host_read(const struct host *host, cl_mem buffer, void *values, size_t bytes)
{
    if (bytes)
        TRY(clEnqueueReadBuffer(host->queue, buffer, CL_TRUE, 0, bytes, values, 0, NULL, NULL));
}

void host_finish(const struct host *host)
{
    TRY(clFinish(host->queue));
}

void host_launch(const struct host *host, cl_kernel kernel, struct range range,
                 const struct argument *arguments)
{
    if (!range.items[0])
        return;
    for (cl_uint i = 0; arguments[i].size; i++)
        TRY(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value));
    size_t room = host_group_size(host, kernel, range.group[0] * range.group[1]);
    while (range.group[0] * range.group[1] > room)
        range.group[range.group[1] > 1] /= 2;
    for (size_t d = 0; d < 2; d++)
        range.items[d] = (range.items[d] + range.group[d] - 1) & ~(range.group[d] - 1);
    TRY(clEnqueueNDRangeKernel(host->queue, kernel, range.items[1] ? 2 : 1, NULL, range.items,
                               range.group, 0, NULL, NULL));
}
