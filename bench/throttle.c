/* A driver that is PoCL with its `basic` device slowed down, to make a pair of unequal members.
 * That device runs a kernel inside the call that enqueues it, so the call is simply drawn out. */
#include "base/clock.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <string.h>

enum {
    SLOWDOWN = 3
};

static cl_icd_dispatch real;

static cl_int enqueue_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             cl_uint count, const cl_event *events, cl_event *event)
{
    cl_device_id device = NULL;
    char name[256] = "";
    real.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    real.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    uint64_t start = yk_nanoseconds();
    cl_int status = real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                count, events, event);
    uint64_t end = start + SLOWDOWN * (yk_nanoseconds() - start);
    /* A slow device keeps its core busy, and a sleep would be less exact. */
    while (strncmp(name, "basic", 5) == 0 && yk_nanoseconds() < end)
        continue;
    return status;
}

/* All of PoCL's objects point to one table, so changing its entry reaches every caller. */
__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
    void *pocl = dlopen("libpocl.so.2", RTLD_LAZY | RTLD_LOCAL);
    void *(*lookup)(const char *) = pocl ? dlsym(pocl, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = lookup ? lookup("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    if (!list || list(1, &platform, NULL) != CL_SUCCESS)
        return NULL;
    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    if (!real.clEnqueueNDRangeKernel) {
        real = *table;
        table->clEnqueueNDRangeKernel = enqueue_launch;
    }
    return lookup(name);
}
