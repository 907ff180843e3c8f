/* What the device offers: the lead's abilities, as far as YokeCL can pass them on. */
#pragma once

#include "base/device_facts.h"

#include <CL/cl.h>

#define YK_MAX_NAMES 96

/* Extensions or OpenCL C features. */
struct yk_names {
    size_t count;
    cl_name_version items[YK_MAX_NAMES];
};

bool yk_names_have(const struct yk_names *names, const char *name);

struct yk_capabilities {
    char name[256], member_names[240], driver_version[64];
    uint64_t members_hash;
    struct yk_names extensions, features;
    char extension_text[YK_MAX_NAMES * CL_NAME_VERSION_MAX_NAME_SIZE];
    char language_text[2 * YK_MAX_NAMES * CL_NAME_VERSION_MAX_NAME_SIZE]; /* what kernels see */
    cl_uint compute_units, alignment;
    bool unified_memory, uneven_groups;
};

struct yk_lead_facts {
    size_t index;
    char *features;                  /* see yk_device_features; it is cut into words */
    const cl_name_version *versions; /* of those extensions that have one */
    size_t version_count;
    bool uneven_groups;
};

struct yk_member_facts {
    const char *name, *driver_version; /* the second may be NULL */
    const struct yk_device_facts *device;
    cl_uint alignment;
    bool shared;
};

/* First the one, then the other for each member in order. */
void yk_capabilities_start(struct yk_capabilities *capabilities, const struct yk_lead_facts *lead);
void yk_capabilities_add_member(struct yk_capabilities *capabilities,
                                const struct yk_member_facts *member);

/* Whether one of its extensions adds the query. */
bool yk_capabilities_have_query(const struct yk_capabilities *capabilities, cl_uint query);
