/* Loads vendor drivers and lists their devices. Drivers stay loaded for good. */
#pragma once

#include "base/device_facts.h"

#include <CL/cl_icd.h>

/* YokeCL answers to this extension function name, which is how it knows its own entry. */
#define YK_IDENTITY_FUNCTION "clIdentifyYOKE"

struct yk_vendor_device {
    const cl_icd_dispatch *calls;
    cl_platform_id platform;
    cl_device_id device;
};

struct yk_discovery {
    size_t count;
    struct yk_device_facts *facts;
    struct yk_vendor_device *devices;
};

/* `drivers` ends with NULL. One that will not load is skipped with a warning. */
void yk_discover(const char *const *drivers, struct yk_discovery *found);
void yk_discovery_clear(struct yk_discovery *found);

/* Whether the device works on the host's own bytes as a member: `wanted`, if a probe agrees. */
bool yk_device_shares_memory(const struct yk_vendor_device *device,
                             const struct yk_device_facts *facts, enum yk_memory_mode wanted);
