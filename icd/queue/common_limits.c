#include "icd/queue/common_limits.h"

#include "base/array.h"

/* What AMD's and Intel's GPUs state, so programs for GPUs can do with it. Given a CPU's thousands,
 * they make groups that span a whole row or column of their data, which no cut can divide. */
#define GPU_GROUP_SIZE 256

static bool is_useful(const struct yk_device *device, size_t member)
{
    if (yk_settings_identity(device->settings) == YK_IDENTITY_LEAD)
        return false;
    const struct yk_kernel_policy policy =
        yk_settings_policy(device->settings, &device->roster, "");
    if (policy.split == YK_SPLIT_NEVER)
        return false;
    if (policy.has_ratios)
        return policy.ratios[member] > 0;
    double own = yk_model_of(&device->members[member].facts).operations_per_second;
    double leads = yk_model_of(&device->lead->facts).operations_per_second;
    return policy.split == YK_SPLIT_ALWAYS || own / (own + leads) >= YK_USEFUL_PART;
}

struct yk_common_limits yk_common_limits_of(const struct yk_device *device)
{
    struct yk_common_limits common = {
        SIZE_MAX, SIZE_MAX, {SIZE_MAX, SIZE_MAX, SIZE_MAX}, CL_ULONG_MAX};
    bool poses_as_gpu =
        device->type == CL_DEVICE_TYPE_GPU && device->lead->facts.type == YK_DEVICE_CPU;
    for (size_t m = 0; m < device->member_count; m++) {
        const struct yk_member_limits *own = &device->members[m].limits;
        if (m != device->lead->index && !is_useful(device, m))
            continue;
        if (m != device->lead->index && poses_as_gpu)
            common.kernel_group_size = GPU_GROUP_SIZE;
        common.group_size = YK_MIN(common.group_size, own->group_size);
        common.local_bytes = YK_MIN(common.local_bytes, own->local_bytes);
        for (size_t d = 0; d < 3; d++)
            common.item_sizes[d] = YK_MIN(common.item_sizes[d], own->item_sizes[d]);
    }
    common.kernel_group_size = YK_MIN(common.kernel_group_size, common.group_size);
    return common;
}
