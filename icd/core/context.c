#include "icd/core/context.h"

#include "icd/core/device.h"

static void clear_context(void *object)
{
    (void)object;
}

struct yk_context *yk_context_new(void)
{
    return yk_object_new(YK_OBJECT_CONTEXT, sizeof(struct yk_context), clear_context);
}

static void clear_sampler(void *object)
{
    struct yk_sampler *sampler = object;
    struct yk_device *device = yk_device();
    for (size_t m = 0; m < device->member_count; m++)
        yk_sampling_release(&sampler->sampling, &device->members[m]);
    yk_release(sampler->context);
}

struct yk_sampler *yk_sampler_new(struct yk_context *context)
{
    struct yk_sampler *sampler = yk_object_new(YK_OBJECT_SAMPLER, sizeof *sampler, clear_sampler);
    if (sampler)
        sampler->context = yk_retain(context);
    return sampler;
}
