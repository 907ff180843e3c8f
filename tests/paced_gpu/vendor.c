/* How a device differs when PACED_VENDORS makes it a vendor's, by that vendor's documents. */
#include "tests/paced_gpu/paced_gpu.h"

#include <stdio.h>

#define ONLY_FLOAT "-cl-single-precision-constant"
/* Each work-item is a sub-group of its own. */
#define SUB_GROUPS "-Dsub_group_reduce_add="

static const struct vendor vendors[] = {
    {"nvidia", "NVIDIA Corporation", 0x10DE, .units = 20,
     .extensions = "cl_khr_fp64 cl_khr_device_uuid cl_nv_device_attribute_query", .options = ""},
    {"amd", "Advanced Micro Devices, Inc.", 0x1002, .units = 60, .is_opencl_2 = true,
     .group_limit = 256, .extensions = "cl_khr_fp64 cl_khr_subgroups cl_amd_device_attribute_query",
     .options = SUB_GROUPS},
    {"intel", "Intel(R) Corporation", 0x8086, .units = 96, .integrated = true, .extensions = "",
     .options = ONLY_FLOAT},
    {"cpu", "Paced GPUs", 0, .units = 1, .is_cpu = true, .extensions = "cl_khr_fp64",
     .options = ""},
};

void read_vendors(const char *text)
{
    for (cl_uint i = 0; *text && i < device_count; i++) {
        size_t length = strcspn(text, ",");
        for (size_t v = 0; v < sizeof vendors / sizeof *vendors; v++)
            if (strlen(vendors[v].key) == length && strncmp(vendors[v].key, text, length) == 0)
                devices[i].vendor = &vendors[v];
        if (!devices[i].vendor)
            die("PACED_VENDORS has \"%.*s\", but takes nvidia, amd, intel and cpu", (int)length,
                text);
        text += length + (text[length] == ',');
    }
}

cl_int get_vendor_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *size_out)
{
    const struct vendor *vendor = device->vendor;
    const cl_uchar topology[24] = {CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, [21] = 0xD0 + device->index};
    switch (name) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, vendor->is_cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VENDOR:
        return ANSWER_TEXT(vendor->name);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, vendor->id);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, vendor->units);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, vendor->integrated);
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT(vendor->extensions);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
    case CL_DEVICE_OPENCL_C_FEATURES:
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
    case CL_DEVICE_NUMERIC_VERSION:
        return CL_INVALID_VALUE;
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT(vendor->is_opencl_2 ? "OpenCL 2.0 paced" : "OpenCL 3.0 paced");
    case CL_DEVICE_OPENCL_C_VERSION:
        return ANSWER_TEXT(vendor->is_opencl_2 ? "OpenCL C 2.0" : "OpenCL C 1.2");
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return strstr(vendor->extensions, "fp64") ? NO_ANSWER : ANSWER(cl_device_fp_config, 0);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return vendor->group_limit ? ANSWER(size_t, vendor->group_limit) : NO_ANSWER;
    case CL_DEVICE_TOPOLOGY_AMD:
        return ANSWER_BYTES(topology, sizeof topology);
    case CL_DEVICE_WAVEFRONT_WIDTH_AMD:
        return ANSWER(cl_uint, 64);
    default:
        return NO_ANSWER;
    }
}
