/* One opened device. Members live until the process ends. */
#pragma once

#include "base/grid.h"
#include "member/discovery.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

struct yk_member_limits {
    size_t group_size, item_sizes[3];
    cl_ulong local_bytes, constant_bytes, allocation_bytes, memory_bytes;
    cl_uint alignment; /* of a buffer's start, in bytes */
    cl_uint address_bits;
    cl_device_fp_config doubles;
    bool halves;
    unsigned language; /* see yk_device_language */
    cl_bool images;
    cl_uint image_pitch_alignment,
        image_base_alignment; /* in pixels; 0 without 2D ones on buffers */
    size_t image_sizes_2d[2], image_sizes_3d[3], image_layers, image_buffer_pixels;
};

enum yk_support {
    YK_UNTRIED,
    YK_WORKS,
    YK_BROKEN,
};

struct yk_member {
    size_t index;
    char name[64];
    struct yk_device_facts facts;
    struct yk_member_limits limits;
    uint64_t identity; /* of the device, its driver's version and its limits, for the disk cache */
    uint64_t architecture; /* see yk_device_architecture */
    bool unlike_lead;
    char compiler_options[128]; /* what it needs to compute like the lead */
    bool shared;
    bool stages;       /* its link is quicker from pinned memory, and works beside its kernels */
    bool has_watchdog; /* it may drive a display, and then ends kernels that run for long */
    cl_image_format *formats; /* that kernels can read */
    cl_uint format_count;

    const cl_icd_dispatch *calls;
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    /* In order. For kernels; and if it stages, for uploads and for downloads. */
    cl_command_queue queues[3];
    cl_command_queue map_queue; /* if it stages, so that pinning waits for nothing */

    _Atomic enum yk_support clock; /* of its events: YK_WORKS once it has agreed with the host's */
    _Atomic enum yk_support rects;
    _Atomic enum yk_support views; /* sub-buffers */
    _Atomic enum yk_support windows;
    _Atomic uint64_t releases; /* of buffers and samplers, whose handles may then come again */
    atomic_bool hung;          /* calls into its driver may never return */
};

/* Fills in a member whose index, name and facts are set, and keeps no context. A CPU leaves
 * `spare_cores` to feed other members, where it can be divided. Both warn and return false on
 * failure. */
bool yk_member_describe(struct yk_member *member, const struct yk_vendor_device *vendor,
                        enum yk_memory_mode memory, unsigned spare_cores);
bool yk_member_open(struct yk_member *member);

/* Sets what depends on the lead. */
void yk_member_follow(struct yk_member *member, const struct yk_member *lead);

static inline struct yk_vendor_device yk_member_vendor(const struct yk_member *member)
{
    return (struct yk_vendor_device){member->calls, member->platform, member->device};
}

/* Only for one that turns out not to be usable after all. */
void yk_member_close(struct yk_member *member);

/* The driver's own answers, with the arguments of clGetDeviceInfo and its like. Any thread. */
cl_int yk_member_query(const struct yk_member *member, cl_device_info name, size_t size,
                       void *value, size_t *size_out);
cl_int yk_member_image_formats(const struct yk_member *member, cl_mem_flags flags,
                               cl_mem_object_type type, cl_uint room, cl_image_format *formats,
                               cl_uint *count);

/* A text answer, from malloc; NULL on failure. */
char *yk_member_query_text(const struct yk_member *member, cl_device_info name);

/* The bytes of one pixel of that colour, as this member would fill an image with it. */
cl_int yk_member_make_pixel(const struct yk_member *member, const cl_image_format *format,
                            const void *colour, void *pixel);
