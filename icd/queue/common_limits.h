/* The limits that the device states. Programs size their work-groups and tiles by them, so they are
 * those that every useful member meets. Launches are still accepted up to the lead's. */
#pragma once

#include "icd/queue/device.h"

struct yk_common_limits {
    size_t group_size, kernel_group_size, item_sizes[3];
    cl_ulong local_bytes;
};

/* No timing has a say, so they are the same on every run. */
struct yk_common_limits yk_common_limits_of(const struct yk_device *device);
