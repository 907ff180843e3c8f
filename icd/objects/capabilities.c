#include "icd/objects/capabilities.h"

#include "base/array.h"

#include <stdio.h>
#include <yokecl/members.h>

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

bool yk_names_have(const struct yk_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i].name, name) == 0)
            return true;
    return false;
}

static void add_name(struct yk_names *names, const char *name, cl_version version)
{
    if (yk_names_have(names, name))
        return;
    cl_name_version *item = &names->items[names->count++];
    item->version = version;
    snprintf(item->name, sizeof item->name, "%s", name);
}

static void append(char *text, size_t size, const char *separator, const char *word)
{
    size_t length = strlen(text);
    snprintf(text + length, size - length, "%s%s", length ? separator : "", word);
}

static void append_names(char *text, size_t size, const struct yk_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        append(text, size, " ", names->items[i].name);
}

static void add_features(struct yk_capabilities *capabilities, const struct yk_lead_facts *lead)
{
    struct yk_names *features = &capabilities->features;
    for (size_t item = 0; item < lead->feature_count; item++)
        for (size_t i = 0; i < YK_COUNT(language_features); i++)
            if (strcmp(lead->features[item].name, language_features[i]) == 0)
                add_name(features, language_features[i], VERSION_3_0);

    /* A lead older than OpenCL 3.0 says the same things in other ways. */
    add_name(features, "__opencl_c_int64", VERSION_3_0);
    if (lead->images)
        add_name(features, "__opencl_c_images", VERSION_3_0);
    if (yk_names_have(&capabilities->extensions, "cl_khr_fp64"))
        add_name(features, "__opencl_c_fp64", VERSION_3_0);
    if (yk_names_have(&capabilities->extensions, "cl_khr_3d_image_writes"))
        add_name(features, "__opencl_c_3d_image_writes", VERSION_3_0);
}

void yk_capabilities_start(struct yk_capabilities *capabilities, const struct yk_lead_facts *lead)
{
    *capabilities = (struct yk_capabilities){.unified_memory = true, .members_hash = lead->index};
    char *rest = lead->extensions;
    for (const char *name; (name = strsep(&rest, " "));)
        for (size_t i = 0; i < YK_COUNT(language_extensions); i++)
            if (strcmp(name, language_extensions[i]) == 0)
                add_name(&capabilities->extensions, name, VERSION_1_0);
    add_features(capabilities, lead);
    append_names(capabilities->language_text, sizeof capabilities->language_text,
                 &capabilities->extensions);
    append_names(capabilities->language_text, sizeof capabilities->language_text,
                 &capabilities->features);
    add_name(&capabilities->extensions, CL_YOKE_MEMBERS_EXTENSION_NAME, VERSION_1_0);
    append_names(capabilities->extension_text, sizeof capabilities->extension_text,
                 &capabilities->extensions);
}

/* Applications key their caches on the driver version, so it follows the members. */
void yk_capabilities_add_member(struct yk_capabilities *capabilities,
                                const struct yk_member_facts *member)
{
    const char *device = member->device->name, *version = member->driver_version;
    uint64_t hash = XXH64(device, strlen(device), capabilities->members_hash);
    capabilities->members_hash = XXH64(version, version ? strlen(version) : 0, hash);
    append(capabilities->member_names, sizeof capabilities->member_names, " + ", member->name);
    snprintf(capabilities->name, sizeof capabilities->name, "YokeCL (%s)",
             capabilities->member_names);
    snprintf(capabilities->driver_version, sizeof capabilities->driver_version, "%s+%08x",
             YK_VERSION, (unsigned)capabilities->members_hash);
    capabilities->compute_units += member->device->compute_units;
    capabilities->alignment = YK_MAX(capabilities->alignment, member->alignment);
    capabilities->unified_memory &= member->shared;
}
