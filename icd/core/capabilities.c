/* What the device offers: the lead's abilities, as far as YokeCL can pass them on. */
#include "base/array.h"
#include "icd/core/device.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define VERSION_1_0 CL_MAKE_VERSION(1, 0, 0)
#define VERSION_3_0 CL_MAKE_VERSION(3, 0, 0)

/* These live wholly in the kernel language, so they need no entry point of ours. */
static const char *const language_extensions[] = {
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_fp16",
    "cl_khr_fp64",
};

static const char *const language_features[] = {
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_read_write_images",
    "__opencl_c_work_group_collective_functions",
};

bool yk_offers_have(const struct yk_offers *offers, const char *name)
{
    for (size_t i = 0; i < offers->count; i++)
        if (strcmp(offers->items[i].name, name) == 0)
            return true;
    return false;
}

static void offer(struct yk_offers *offers, const char *name, cl_version version)
{
    if (yk_offers_have(offers, name))
        return;
    cl_name_version *item = &offers->items[offers->count++];
    item->version = version;
    snprintf(item->name, sizeof item->name, "%s", name);
}

static void offer_extensions(struct yk_device *device)
{
    char *listed = yk_member_query_text(device->lead, CL_DEVICE_EXTENSIONS), *rest = listed;
    for (const char *name; (name = strsep(&rest, " "));)
        for (size_t i = 0; i < YK_COUNT(language_extensions); i++)
            if (strcmp(name, language_extensions[i]) == 0)
                offer(&device->extensions, name, VERSION_1_0);
    free(listed);
}

static void offer_features(struct yk_device *device)
{
    cl_name_version listed[128];
    size_t size = 0;
    if (yk_member_query(device->lead, CL_DEVICE_OPENCL_C_FEATURES, sizeof listed, listed, &size))
        size = 0;
    for (size_t item = 0; item < size / sizeof *listed; item++)
        for (size_t i = 0; i < YK_COUNT(language_features); i++)
            if (strcmp(listed[item].name, language_features[i]) == 0)
                offer(&device->features, language_features[i], VERSION_3_0);

    /* A lead older than OpenCL 3.0 says the same things in other ways. */
    offer(&device->features, "__opencl_c_int64", VERSION_3_0);
    if (device->lead->limits.images)
        offer(&device->features, "__opencl_c_images", VERSION_3_0);
    if (yk_offers_have(&device->extensions, "cl_khr_fp64"))
        offer(&device->features, "__opencl_c_fp64", VERSION_3_0);
    if (yk_offers_have(&device->extensions, "cl_khr_3d_image_writes"))
        offer(&device->features, "__opencl_c_3d_image_writes", VERSION_3_0);
}

static void append(char *text, size_t size, const char *separator, const char *word)
{
    size_t length = strlen(text);
    snprintf(text + length, size - length, "%s%s", length ? separator : "", word);
}

static void append_offers(char *text, size_t size, const struct yk_offers *offers)
{
    for (size_t i = 0; i < offers->count; i++)
        append(text, size, " ", offers->items[i].name);
}

/* Applications key their caches on the driver version, so it follows the members. */
static void name_after_members(struct yk_device *device)
{
    char names[sizeof device->name - 16] = "";
    uint64_t hash = device->lead->index;
    for (size_t m = 0; m < device->member_count; m++) {
        const struct yk_member *member = &device->members[m];
        char *version = yk_member_query_text(member, CL_DRIVER_VERSION);
        hash = XXH64(member->facts.name, strlen(member->facts.name), hash);
        hash = XXH64(version, version ? strlen(version) : 0, hash);
        free(version);
        append(names, sizeof names, " + ", member->name);
    }
    snprintf(device->name, sizeof device->name, "YokeCL (%s)", names);
    snprintf(device->driver_version, sizeof device->driver_version, "%s+%08x", YK_VERSION,
             (unsigned)hash);
}

cl_device_type yk_shown_type(const struct yk_settings *settings, const struct yk_device_facts *lead)
{
    enum yk_shown_type shown = yk_settings_shown_type(settings);
    if (shown != YK_SHOWN_AUTO)
        return shown == YK_SHOWN_GPU ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    enum yk_device_type type = lead->type;
    return type == YK_DEVICE_CPU   ? CL_DEVICE_TYPE_CPU
           : type == YK_DEVICE_GPU ? CL_DEVICE_TYPE_GPU
                                   : CL_DEVICE_TYPE_ACCELERATOR;
}

void yk_device_make_offer(struct yk_device *device)
{
    device->type = yk_shown_type(device->settings, &device->lead->facts);
    name_after_members(device);
    offer_extensions(device);
    offer_features(device);
    append_offers(device->extension_text, sizeof device->extension_text, &device->extensions);
    append_offers(device->target_text, sizeof device->target_text, &device->extensions);
    append_offers(device->target_text, sizeof device->target_text, &device->features);
    device->target = (struct yk_target){.extensions = device->target_text,
                                        .opencl_version = 300,
                                        .images = device->lead->limits.images};

    device->unified_memory = true;
    for (size_t m = 0; m < device->member_count; m++) {
        const struct yk_member *member = &device->members[m];
        device->compute_units += member->facts.compute_units;
        device->alignment = YK_MAX(device->alignment, member->limits.alignment);
        device->unified_memory &= member->shared;
    }
}
