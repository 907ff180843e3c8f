#include "icd/objects/capabilities.h"

#include "base/array.h"
#include "base/extensions.h"

#include <stdio.h>
#include <yokecl/members.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define VERSION_1_0 CL_MAKE_VERSION(1, 0, 0)
#define VERSION_3_0 CL_MAKE_VERSION(3, 0, 0)

bool yk_names_have(const struct yk_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i].name, name) == 0)
            return true;
    return false;
}

static void add_name(struct yk_names *names, const char *name, cl_version version)
{
    if (yk_names_have(names, name) || names->count == YK_MAX_NAMES)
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

bool yk_capabilities_have_query(const struct yk_capabilities *capabilities, cl_uint query)
{
    for (size_t i = 0; i < capabilities->extensions.count; i++)
        if (yk_extension_has_query(capabilities->extensions.items[i].name, query))
            return true;
    return false;
}

static cl_version version_of(const struct yk_lead_facts *lead, const char *extension)
{
    for (size_t i = 0; i < lead->version_count; i++)
        if (strcmp(lead->versions[i].name, extension) == 0)
            return lead->versions[i].version;
    return VERSION_1_0;
}

void yk_capabilities_start(struct yk_capabilities *capabilities, const struct yk_lead_facts *lead)
{
    *capabilities = (struct yk_capabilities){
        .unified_memory = true, .uneven_groups = lead->uneven_groups, .members_hash = lead->index};
    char *rest = lead->features;
    for (const char *name; (name = strsep(&rest, " "));) {
        if (yk_feature_is_passed_on(name) && *name == '_')
            add_name(&capabilities->features, name, VERSION_3_0);
        else if (yk_feature_is_passed_on(name))
            add_name(&capabilities->extensions, name, version_of(lead, name));
    }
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
