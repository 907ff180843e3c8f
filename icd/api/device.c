#include "base/array.h"
#include "base/clock.h"
#include "icd/api/api.h"
#include "icd/queue/capacity.h"
#include "icd/queue/common_limits.h"

/* The least that the specification allows. */
#define LEAST_PARAMETER_BYTES 1024

struct _cl_device_id {
    const cl_icd_dispatch *dispatch;
};

static struct _cl_device_id the_device = {&yk_dispatch};

cl_device_id yk_device_handle(void)
{
    return &the_device;
}

/* The answer may change when the members are opened, if the lead will not. */
static bool is_of_type(cl_device_type wanted)
{
    cl_device_type own = yk_device_expected_type();
    return own && wanted & (own | CL_DEVICE_TYPE_DEFAULT);
}

cl_int yk_api_get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                             cl_device_id *devices, cl_uint *count)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    REQUIRE(!platform || platform == yk_platform_handle(), CL_INVALID_PLATFORM,
            "not YokeCL's platform");
    /* Drivers ignore further bits, and OpenCV sets some. */
    REQUIRE(type & known, CL_INVALID_DEVICE_TYPE, "not a type of device");
    REQUIRE(devices ? room > 0 : count != NULL, CL_INVALID_VALUE, "no room for an answer");
    bool found = is_of_type(type) && (!devices || (yk_device() && is_of_type(type)));
    if (count)
        *count = found;
    if (found && devices)
        devices[0] = &the_device;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int yk_api_check_device(cl_device_id device)
{
    REQUIRE_DEVICE(device);
    return CL_SUCCESS;
}

cl_int yk_api_create_sub_devices(cl_device_id device,
                                 const cl_device_partition_property *properties, cl_uint room,
                                 cl_device_id *devices, cl_uint *count)
{
    (void)properties, (void)room, (void)devices, (void)count;
    REQUIRE_DEVICE(device);
    return yk_refuse(__func__, CL_INVALID_VALUE, "the device cannot be divided");
}

cl_int yk_api_get_host_timer(cl_device_id device, cl_ulong *host)
{
    return yk_api_get_device_and_host_timer(device, host, host);
}

cl_int yk_api_get_device_and_host_timer(cl_device_id device, cl_ulong *own, cl_ulong *host)
{
    REQUIRE_DEVICE(device);
    REQUIRE(own && host, CL_INVALID_VALUE, "no room for an answer");
    *own = *host = yk_nanoseconds();
    return CL_SUCCESS;
}

/* The queries of OpenCL 1.2, which every lead can answer, and whose answers hold for us. */
static bool is_the_leads(cl_device_info name)
{
    return (name >= CL_DEVICE_TYPE && name <= CL_DEVICE_PRINTF_BUFFER_SIZE) ||
           name == CL_DEVICE_HALF_FP_CONFIG;
}

/* The size of the answer for a feature that is absent, which is 0 of that size; else SIZE_MAX. */
static size_t size_of_nothing(cl_device_info name)
{
    switch (name) {
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
        return sizeof(cl_uint);
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_SVM_CAPABILITIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
        return sizeof(cl_bitfield);
    case CL_DEVICE_PARENT_DEVICE:
    case CL_DEVICE_PARTITION_PROPERTIES:
        return sizeof(size_t);
    case CL_DEVICE_BUILT_IN_KERNELS:
    case CL_DEVICE_IL_VERSION:
        return sizeof "";
    case CL_DEVICE_PARTITION_TYPE:
    case CL_DEVICE_ILS_WITH_VERSION:
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
        return 0;
    default:
        return SIZE_MAX;
    }
}

static cl_bitfield if_supported(const char *feature, cl_bitfield bits)
{
    return yk_device_offers(feature) ? bits : 0;
}

static cl_device_atomic_capabilities atomic_capabilities(void)
{
    return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
           if_supported("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
           if_supported("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
           if_supported("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE);
}

/* The lead's answer to a query that it may be too old for, or `otherwise`. */
static size_t leads_number(const struct yk_device *device, cl_device_info name, size_t otherwise)
{
    union {
        cl_uint narrow;
        size_t wide;
    } answer;
    size_t size;
    if (yk_member_query(device->lead, name, sizeof answer, &answer, &size))
        return otherwise;
    return size == sizeof answer.narrow ? answer.narrow : answer.wide;
}

static cl_int answer_language_versions(struct yk_question question)
{
    static const cl_name_version versions[] = {{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                               {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                               {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                               {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"}};
    return yk_answer(question, versions, sizeof versions);
}

/* Queries of optional features, which have the lead's answer where it has the feature. */
static cl_int answer_optional(const struct yk_device *device, cl_device_info name,
                              struct yk_question question)
{
    const struct yk_member_limits *limits = &device->lead->limits;
    switch (name) {
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
        return ANSWER(cl_uint, limits->image_pitch_alignment);
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
        return ANSWER(cl_uint, limits->image_base_alignment);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
        return ANSWER(cl_uint, if_supported("__opencl_c_subgroups",
                                            leads_number(device, name, limits->group_size)));
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
        return ANSWER(cl_bool, if_supported("__opencl_c_subgroups", leads_number(device, name, 1)));
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
        return ANSWER(cl_bool, device->capabilities.uneven_groups);
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
        return ANSWER(cl_bool, if_supported("__opencl_c_generic_address_space", 1));
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
        return ANSWER(size_t, if_supported("__opencl_c_program_scope_global_variables",
                                           leads_number(device, name, 0)));
    default:
        REQUIRE(is_the_leads(name) || yk_capabilities_have_query(&device->capabilities, name),
                CL_INVALID_VALUE, "not a known query");
        return yk_member_query(device->lead, name, question.size, question.value,
                               question.size_out);
    }
}

static cl_int answer_names(struct yk_question question, const struct yk_names *names)
{
    return yk_answer(question, names->items, names->count * sizeof *names->items);
}

cl_int yk_api_get_device_info(cl_device_id handle, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    REQUIRE_DEVICE(handle);
    const struct yk_device *device = yk_device();
    const struct yk_question question = {size, value, size_out};
    if (size_of_nothing(name) != SIZE_MAX)
        return yk_answer(question, &(cl_ulong){0}, size_of_nothing(name));
    switch (name) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, device->type);
    case CL_DEVICE_PLATFORM:
        return ANSWER(cl_platform_id, yk_platform_handle());
    case CL_DEVICE_NAME:
        return yk_answer_text(question, yk_settings_identity(device->settings) == YK_IDENTITY_LEAD
                                            ? device->lead->facts.name
                                            : device->capabilities.name);
    case CL_DEVICE_VENDOR:
        return device->shows_leads_vendor
                   ? yk_member_query(device->lead, name, size, value, size_out)
                   : yk_answer_text(question, "YokeCL");
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, device->shows_leads_vendor ? device->lead->facts.vendor_id : 0);
    case CL_DRIVER_VERSION:
        return yk_answer_text(question, device->capabilities.driver_version);
    case CL_DEVICE_VERSION:
        return yk_answer_text(question, "OpenCL 3.0 YokeCL");
    case CL_DEVICE_NUMERIC_VERSION:
        return ANSWER(cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_DEVICE_OPENCL_C_VERSION:
        return yk_answer_text(question, "OpenCL C 1.2 YokeCL");
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        return answer_language_versions(question);
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
        return yk_answer_text(question, "v0000-01-01-00");
    case CL_DEVICE_EXTENSIONS:
        return yk_answer_text(question, device->capabilities.extension_text);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
        return answer_names(question, &device->capabilities.extensions);
    case CL_DEVICE_OPENCL_C_FEATURES:
        return answer_names(question, &device->capabilities.features);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, device->capabilities.compute_units);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, yk_common_limits_of(device).group_size);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
        return ANSWER(cl_uint, 3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return yk_answer(question, yk_common_limits_of(device).item_sizes, 3 * sizeof(size_t));
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(cl_ulong, yk_capacity_of(device).memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, yk_capacity_of(device).buffer);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, yk_common_limits_of(device).local_bytes);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
        return ANSWER(cl_uint, device->capabilities.alignment * 8);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, device->capabilities.unified_memory);
    case CL_DEVICE_MAX_PARAMETER_SIZE: {
        /* The hidden argument takes its size, and up to as much again in padding. */
        size_t left = leads_number(device, name, 0), hidden = 2 * sizeof(struct yk_hidden_argument);
        return ANSWER(size_t, YK_MAX(left, LEAST_PARAMETER_BYTES + hidden) - hidden);
    }
    case CL_DEVICE_REFERENCE_COUNT:
        return ANSWER(cl_uint, 1);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
        return ANSWER(size_t, 1);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return ANSWER(cl_device_exec_capabilities, CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
        return ANSWER(cl_command_queue_properties,
                      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
        return ANSWER(cl_device_atomic_capabilities, atomic_capabilities());
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
        return ANSWER(cl_device_atomic_capabilities,
                      atomic_capabilities() | CL_DEVICE_ATOMIC_ORDER_ACQ_REL);
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
        return ANSWER(cl_bool, if_supported("__opencl_c_work_group_collective_functions", 1));
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
        return ANSWER(cl_uint,
                      if_supported("__opencl_c_read_write_images", leads_number(device, name, 0)));
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return ANSWER(size_t, leads_number(device, name, 1));
    default:
        return answer_optional(device, name, question);
    }
}
