/* What the devices say of themselves: the same, whatever their speed. PoCL gives their limits. */
#include "tests/paced_gpu/paced_gpu.h"

#include <stdio.h>

#define NVIDIA_COPY_ENGINES 0x4007
#define NVIDIA_PCI_BUS 0x4008
#define NVIDIA_PCI_SLOT 0x4009
#define NVIDIA_PCI_DOMAIN 0x400A

enum {
    COMPUTE_UNITS = 4,
    MEGAHERTZ = 1000,
    FIRST_BUS = 0xE0, /* far from those of real cards */
    MAX_EXTENSIONS = 64
};

struct _cl_device_id devices[MAX_DEVICES];
cl_uint device_count;

static cl_name_version extensions[MAX_EXTENSIONS];
static size_t extension_count;
static char extension_text[MAX_EXTENSIONS * (CL_NAME_VERSION_MAX_NAME_SIZE + 1)];

static void offer(cl_name_version extension)
{
    size_t used = strlen(extension_text);
    snprintf(extension_text + used, sizeof extension_text - used, "%s%s", used ? " " : "",
             extension.name);
    extensions[extension_count++] = extension;
}

/* PoCL's extensions of the kernel language hold here too, but not those that add calls. */
static void list_extensions(void)
{
    cl_name_version real[MAX_EXTENSIONS - 3];
    size_t size = 0;
    pocl.calls->clGetDeviceInfo(pocl.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof real, real,
                                &size);
    for (size_t i = 0; i < size / sizeof *real; i++)
        if (!strstr(real[i].name, "command_buffer") && !strstr(real[i].name, "spir"))
            offer(real[i]);
    offer((cl_name_version){CL_MAKE_VERSION(1, 0, 0), "cl_khr_device_uuid"});
    offer((cl_name_version){CL_MAKE_VERSION(1, 0, 0), "cl_khr_pci_bus_info"});
    offer((cl_name_version){CL_MAKE_VERSION(1, 0, 0), "cl_nv_device_attribute_query"});
}

static cl_int get_device_ids(cl_platform_id own, cl_device_type type, cl_uint room,
                             cl_device_id *found, cl_uint *count)
{
    cl_uint matches = type & CL_DEVICE_TYPE_GPU ? device_count : type & CL_DEVICE_TYPE_DEFAULT;
    for (cl_uint i = 0; found && i < matches && i < room; i++)
        found[i] = &devices[i];
    if (count)
        *count = matches;
    return matches ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    cl_int status =
        device->vendor ? get_vendor_info(device, name, size, value, size_out) : NO_ANSWER;
    if (status != NO_ANSWER)
        return status;
    char text[CL_UUID_SIZE_KHR] = "";
    const cl_device_pci_bus_info_khr address = {.pci_bus = FIRST_BUS + device->index};
    switch (name) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_PLATFORM:
        return ANSWER(cl_platform_id, &platform);
    case CL_DEVICE_NAME:
    case CL_DEVICE_UUID_KHR:
        snprintf(text, sizeof text, "Paced GPU %u", device->index % MAX_DEVICES);
        return name == CL_DEVICE_NAME ? ANSWER_TEXT(text) : ANSWER_BYTES(text, sizeof text);
    case CL_DRIVER_UUID_KHR:
        return ANSWER_BYTES(text, sizeof text);
    case CL_DEVICE_LUID_KHR:
        return ANSWER_BYTES(text, CL_LUID_SIZE_KHR);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return ANSWER_BYTES(&address, sizeof address);
    case NVIDIA_PCI_BUS:
        return ANSWER(cl_uint, address.pci_bus);
    case CL_DEVICE_VENDOR:
        return ANSWER_TEXT("Paced GPUs");
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT("OpenCL 3.0 paced");
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT(extension_text);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
        return ANSWER_BYTES(extensions, extension_count * sizeof *extensions);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, COMPUTE_UNITS);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return ANSWER(cl_uint, MEGAHERTZ);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, settings.memory_bytes);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
        return ANSWER(cl_command_queue_properties, CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return ANSWER(cl_device_exec_capabilities, CL_EXEC_KERNEL);
    case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV:
        return ANSWER(cl_bool, settings.display);
    case CL_DEVICE_GPU_OVERLAP_NV:
        return ANSWER(cl_bool, CL_TRUE);
    case CL_DEVICE_WARP_SIZE_NV:
        return ANSWER(cl_uint, 32);
    case NVIDIA_COPY_ENGINES:
        return ANSWER(cl_uint, 2);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
    case CL_DEVICE_INTEGRATED_MEMORY_NV:
    case CL_DEVICE_LUID_VALID_KHR:
    case CL_DEVICE_NODE_MASK_KHR:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_VENDOR_ID:
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
    case CL_DEVICE_REGISTERS_PER_BLOCK_NV:
    case NVIDIA_PCI_SLOT:
    case NVIDIA_PCI_DOMAIN:
        return ANSWER(cl_uint, 0);
    case CL_DEVICE_SVM_CAPABILITIES:
        return ANSWER(cl_device_svm_capabilities, 0);
    case CL_DEVICE_PARTITION_PROPERTIES:
        return ANSWER(cl_device_partition_property, 0);
    case CL_DEVICE_BUILT_IN_KERNELS:
        return ANSWER_TEXT("");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
        return ANSWER_BYTES(text, 0);
    default:
        return pocl.calls->clGetDeviceInfo(pocl.device, name, size, value, size_out);
    }
}

static cl_int keep_device(cl_device_id device)
{
    return CL_SUCCESS;
}

void add_device_calls(void)
{
    list_extensions();
    dispatch.clGetDeviceIDs = get_device_ids;
    dispatch.clGetDeviceInfo = get_device_info;
    dispatch.clRetainDevice = dispatch.clReleaseDevice = keep_device;
}
