/* A layer for the OpenCL loader that hides all devices but one, so that an application runs on one
 * member's own driver however it chooses devices. ONE_DEVICE_NAME is a part of the device's name,
 * ONE_DEVICE_SKIP says how many namesakes to pass over, and with ONE_DEVICE_AS_GPU it calls itself
 * a GPU and states a GPU's limit for kernels, as YokeCL does under `type: gpu`. */
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEVICES = 64,
    GPU_GROUP_SIZE = 256,
};

static const cl_icd_dispatch *next;
static cl_icd_dispatch own;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    cl_int status = next->clGetDeviceInfo(device, name, size, value, size_out);
    if (status || !value || !getenv("ONE_DEVICE_AS_GPU"))
        return status;
    if (name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    /* Programs that refuse CPUs also know their drivers, by the words after the version. */
    if (name == CL_DEVICE_VERSION && strlen(value) > strlen("OpenCL 3.0 "))
        ((char *)value)[strlen("OpenCL 3.0 ")] = '\0';
    return status;
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                             size_t size, void *value, size_t *size_out)
{
    cl_int status = next->clGetKernelWorkGroupInfo(kernel, device, name, size, value, size_out);
    if (!status && value && name == CL_KERNEL_WORK_GROUP_SIZE && getenv("ONE_DEVICE_AS_GPU") &&
        *(size_t *)value > GPU_GROUP_SIZE)
        *(size_t *)value = GPU_GROUP_SIZE;
    return status;
}

static cl_device_id find_device(cl_platform_id platform)
{
    const char *wanted = getenv("ONE_DEVICE_NAME"), *skip = getenv("ONE_DEVICE_SKIP");
    long namesakes = skip ? strtol(skip, NULL, 10) : 0;
    cl_device_id devices[MOST_DEVICES];
    cl_uint count = 0;
    next->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count);
    for (cl_uint i = 0; i < count && i < MOST_DEVICES; i++) {
        char name[1024] = "";
        next->clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        if ((!wanted || strstr(name, wanted)) && namesakes-- == 0)
            return devices[i];
    }
    return NULL;
}

static cl_int get_device_ids(cl_platform_id platform, cl_device_type wanted, cl_uint room,
                             cl_device_id *devices, cl_uint *count)
{
    cl_device_id device = find_device(platform);
    cl_device_type type = 0;
    if (device)
        get_device_info(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    cl_uint found = device && wanted & (type | CL_DEVICE_TYPE_DEFAULT);
    if (count)
        *count = found;
    if (found && devices && room)
        *devices = device;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

__attribute__((visibility("default"))) cl_int clGetLayerInfo(cl_layer_info param_name,
                                                             size_t param_value_size,
                                                             void *param_value,
                                                             size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

/* The loader passes on the calls that the table leaves empty. */
__attribute__((visibility("default"))) cl_int
clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
            const cl_icd_dispatch **layer_dispatch_ret)
{
    next = target_dispatch;
    own.clGetDeviceIDs = get_device_ids;
    own.clGetDeviceInfo = get_device_info;
    own.clGetKernelWorkGroupInfo = get_group_info;
    *num_entries_ret =
        num_entries < sizeof own / sizeof(void *) ? num_entries : sizeof own / sizeof(void *);
    *layer_dispatch_ret = &own;
    return CL_SUCCESS;
}
