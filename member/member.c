#include "member/member.h"

#include "base/array.h"
#include "base/extensions.h"
#include "base/log.h"
#include "member/abilities.h"
#include "member/probe.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define NVIDIA_KERNEL_TIMEOUT 0x4005

cl_int yk_member_query(const struct yk_member *member, cl_device_info name, size_t size,
                       void *value, size_t *size_out)
{
    return member->calls->clGetDeviceInfo(member->device, name, size, value, size_out);
}

char *yk_member_query_text(const struct yk_member *member, cl_device_info name)
{
    size_t size = 0;
    if (yk_member_query(member, name, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *text = calloc(size + 1, 1);
    if (text && yk_member_query(member, name, size, text, NULL) == CL_SUCCESS)
        return text;
    free(text);
    return NULL;
}

cl_int yk_member_image_formats(const struct yk_member *member, cl_mem_flags flags,
                               cl_mem_object_type type, cl_uint room, cl_image_format *formats,
                               cl_uint *count)
{
    return member->calls->clGetSupportedImageFormats(member->context, flags, type, room, formats,
                                                     count);
}

/* A query that an old driver does not know leaves a limit of 0, so the member sits out whatever
 * needs it. Any other failure would make it offer less than it says. */
static cl_int read_limit(const struct yk_member *member, cl_device_info name, size_t size,
                         void *value)
{
    cl_int status = yk_member_query(member, name, size, value, NULL);
    return status == CL_INVALID_VALUE ? CL_SUCCESS : status;
}

static cl_int read_limits(struct yk_member *member, const char *features)
{
    struct yk_member_limits *limits = &member->limits;
    cl_int status = CL_SUCCESS;
#define LIMIT(name, field)                                                                         \
    status = status ? status : read_limit(member, name, sizeof limits->field, &limits->field)
    LIMIT(CL_DEVICE_MAX_WORK_GROUP_SIZE, group_size);
    LIMIT(CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes);
    LIMIT(CL_DEVICE_LOCAL_MEM_SIZE, local_bytes);
    LIMIT(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, constant_bytes);
    LIMIT(CL_DEVICE_MAX_MEM_ALLOC_SIZE, allocation_bytes);
    LIMIT(CL_DEVICE_GLOBAL_MEM_SIZE, memory_bytes);
    LIMIT(CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment);
    LIMIT(CL_DEVICE_ADDRESS_BITS, address_bits);
    LIMIT(CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    LIMIT(CL_DEVICE_IMAGE_SUPPORT, images);
    LIMIT(CL_DEVICE_IMAGE2D_MAX_WIDTH, image_sizes_2d[0]);
    LIMIT(CL_DEVICE_IMAGE2D_MAX_HEIGHT, image_sizes_2d[1]);
    LIMIT(CL_DEVICE_IMAGE3D_MAX_WIDTH, image_sizes_3d[0]);
    LIMIT(CL_DEVICE_IMAGE3D_MAX_HEIGHT, image_sizes_3d[1]);
    LIMIT(CL_DEVICE_IMAGE3D_MAX_DEPTH, image_sizes_3d[2]);
    LIMIT(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, image_layers);
    LIMIT(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, image_buffer_pixels);
    if (yk_has_word(features, "cl_khr_image2d_from_buffer")) {
        LIMIT(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, image_pitch_alignment);
        LIMIT(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, image_base_alignment);
    }
    limits->halves = yk_has_word(features, "cl_khr_fp16");
#undef LIMIT
    limits->alignment = YK_MAX(limits->alignment / 8, sizeof(cl_long16));
    return status;
}

static void identify(struct yk_member *member)
{
    const struct yk_device_facts *facts = &member->facts;
    /* A remote device may differ from a local one in little but its version. */
    char version[256] = "", device_version[512] = "";
    yk_member_query(member, CL_DEVICE_VERSION, sizeof device_version - 1, device_version, NULL);
    yk_member_query(member, CL_DRIVER_VERSION, sizeof version - 1, version, NULL);
    const char *const texts[] = {facts->driver, facts->platform, facts->name, version,
                                 device_version};
    const uint64_t numbers[] = {member->limits.group_size, member->limits.local_bytes};
    member->identity = XXH64(numbers, sizeof numbers, 0);
    for (size_t i = 0; i < YK_COUNT(texts); i++)
        member->identity = XXH64(texts[i], strlen(texts[i]), member->identity);
}

static void read_formats(struct yk_member *member)
{
    cl_uint count = 0;
    if (!member->limits.images ||
        yk_member_image_formats(member, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &count) ||
        count == 0)
        return;
    member->formats = calloc(count, sizeof *member->formats);
    if (member->formats && !yk_member_image_formats(member, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D,
                                                    count, member->formats, NULL))
        member->format_count = count;
}

static void leave_cores(struct yk_member *member, unsigned spare_cores)
{
    cl_uint parts = 0;
    if (member->facts.type != YK_DEVICE_CPU || spare_cores == 0 ||
        member->facts.compute_units <= spare_cores ||
        yk_member_query(member, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof parts, &parts, NULL) ||
        parts < 2)
        return;
    cl_uint cores = member->facts.compute_units - spare_cores;
    const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, cores,
                                                   CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id part;
    if (member->calls->clCreateSubDevices(member->device, counts, 1, &part, NULL) == CL_SUCCESS) {
        member->device = part;
        member->facts.compute_units = cores;
    }
}

static cl_int open_queue(const struct yk_member *member, cl_command_queue *queue)
{
    cl_int status;
    *queue = member->calls->clCreateCommandQueue(member->context, member->device,
                                                 CL_QUEUE_PROFILING_ENABLE, &status);
    return status;
}

/* A CPU has no engine for copies, even a remote one. A simulator may not survive two threads. */
static bool can_stage(struct yk_member *member)
{
    if (member->shared || member->facts.simulated || member->facts.type == YK_DEVICE_CPU)
        return false;
    return !open_queue(member, &member->map_queue) &&
           (!member->facts.integrated || yk_probe_pinning(member)) &&
           !open_queue(member, &member->queues[1]) && !open_queue(member, &member->queues[2]);
}

/* Only NVIDIA's driver says whether it does. */
static bool may_have_watchdog(const struct yk_member *member)
{
    cl_bool times_out = member->facts.type == YK_DEVICE_GPU && !member->facts.simulated;
    if (times_out)
        yk_member_query(member, NVIDIA_KERNEL_TIMEOUT, sizeof times_out, &times_out, NULL);
    return times_out;
}

bool yk_member_describe(struct yk_member *member, const struct yk_vendor_device *vendor,
                        enum yk_memory_mode memory, unsigned spare_cores)
{
    member->calls = vendor->calls;
    member->platform = vendor->platform;
    member->device = vendor->device;
    char *features = yk_device_features(vendor);
    cl_int status = features ? read_limits(member, features) : CL_OUT_OF_HOST_MEMORY;
    if (!status)
        member->architecture = yk_device_architecture(vendor, &member->facts, features);
    free(features);
    if (status) {
        yk_warn("skipping %s, which will not open (error %d)", member->facts.name, status);
        return false;
    }
    member->limits.language = yk_device_language(vendor);
    identify(member);
    leave_cores(member, spare_cores);
    member->shared = yk_device_shares_memory(vendor, &member->facts, memory);
    member->has_watchdog = may_have_watchdog(member);
    return true;
}

bool yk_member_open(struct yk_member *member)
{
    const cl_context_properties platform[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)member->platform, 0};
    cl_int status;
    member->context =
        member->calls->clCreateContext(platform, 1, &member->device, NULL, NULL, &status);
    if (member->context)
        status = open_queue(member, &member->queues[0]);
    if (!member->queues[0]) {
        yk_warn("skipping %s, which will not open (error %d)", member->facts.name, status);
        if (member->context)
            member->calls->clReleaseContext(member->context);
        return false;
    }
    read_formats(member);
    member->stages = can_stage(member);
    return true;
}

/* PoCL aborts when two of its devices run the very same program at once, hence the first macro. The
 * others are for the guards in the rewritten source. Without `double`, 0.1 is a `float`. */
void yk_member_follow(struct yk_member *member, const struct yk_member *lead)
{
    const struct yk_member_limits *own = &member->limits, *leads = &lead->limits;
    member->unlike_lead = member->architecture != lead->architecture;
    snprintf(member->compiler_options, sizeof member->compiler_options,
             "-DYOKECL_MEMBER_%zu%s%s%s%s", member->index,
             leads->doubles && !own->doubles ? " -DYOKECL_NO_DOUBLE" : "",
             leads->halves && !own->halves ? " -DYOKECL_NO_HALF" : "",
             member->unlike_lead ? " -DYOKECL_UNLIKE_LEAD" : "",
             !leads->doubles && own->doubles ? " -cl-single-precision-constant" : "");
}

void yk_member_close(struct yk_member *member)
{
    for (size_t i = 0; i < YK_COUNT(member->queues); i++)
        if (member->queues[i])
            member->calls->clReleaseCommandQueue(member->queues[i]);
    if (member->map_queue)
        member->calls->clReleaseCommandQueue(member->map_queue);
    member->calls->clReleaseContext(member->context);
    free(member->formats);
    member->formats = NULL;
}

cl_int yk_member_make_pixel(const struct yk_member *member, const cl_image_format *format,
                            const void *colour, void *pixel)
{
    const cl_icd_dispatch *calls = member->calls;
    const cl_image_desc one = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
    const size_t origin[] = {0, 0, 0}, extent[] = {1, 1, 1};
    cl_int status;
    cl_command_queue queue =
        calls->clCreateCommandQueue(member->context, member->device, 0, &status);
    if (!queue)
        return status;
    cl_mem image =
        calls->clCreateImage(member->context, CL_MEM_READ_ONLY, format, &one, NULL, &status);
    if (image) {
        status = calls->clEnqueueFillImage(queue, image, colour, origin, extent, 0, NULL, NULL);
        if (status == CL_SUCCESS)
            status = calls->clEnqueueReadImage(queue, image, CL_TRUE, origin, extent, 0, 0, pixel,
                                               0, NULL, NULL);
        calls->clReleaseMemObject(image);
    }
    calls->clReleaseCommandQueue(queue);
    return status;
}
