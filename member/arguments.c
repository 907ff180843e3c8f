#include "member/arguments.h"

#include "base/array.h"
#include "member/probe.h"

static enum yk_window_kind kind_of(const struct yk_step *run)
{
    enum yk_window_kind kind = run->device_windows ? YK_PLAIN_WINDOWS : YK_WHOLE_BUFFERS;
    for (size_t i = 0; kind && run->device_windows[i]; i++)
        kind = run->device_windows[i]->rows > 1 ? YK_PACKED_WINDOWS : kind;
    return kind;
}

struct yk_native_kernel *yk_step_kernel(const struct yk_step *run)
{
    return &run->plan->run->kernels[kind_of(run)][run->member];
}

static struct yk_device_window *window_of(const struct yk_step *run,
                                          const struct yk_binding *binding)
{
    for (size_t i = 0; run->device_windows && binding->storage && run->device_windows[i]; i++)
        if (run->device_windows[i]->root == yk_storage_root(binding->storage))
            return run->device_windows[i];
    return NULL;
}

/* Most arguments are as they were in the last launch. */
static cl_int set_argument(struct yk_native_kernel *kernel, cl_uint index, size_t size,
                           const void *value)
{
    const struct yk_member *member = kernel->member;
    struct yk_bound *bound = kernel->bound ? &kernel->bound[index] : NULL;
    uint64_t releases = member->releases;
    bool keeps = bound && value && size <= sizeof bound->bytes;
    if (keeps && bound->size == size && bound->releases == releases &&
        memcmp(bound->bytes, value, size) == 0)
        return CL_SUCCESS;
    cl_int status = member->calls->clSetKernelArg(kernel->kernel, index, size, value);
    if (bound)
        *bound = (struct yk_bound){.size = keeps && !status ? size : 0, .releases = releases};
    if (keeps)
        memcpy(bound->bytes, value, size);
    return status;
}

static cl_int bind(struct yk_member *member, struct yk_native_kernel *kernel, cl_uint index,
                   const struct yk_binding *binding, struct yk_device_window *window)
{
    if (binding->storage) {
        if (!window && yk_storage_is_on_view(binding->storage) && !yk_probe_views(member))
            return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        cl_mem memory;
        cl_int status = window ? yk_window_native(window, member, &memory)
                               : yk_storage_native(binding->storage, member, &memory);
        return status ? status : set_argument(kernel, index, sizeof(cl_mem), &memory);
    }
    if (binding->sampling) {
        cl_sampler sampler;
        cl_int status = yk_sampling_native(binding->sampling, member, &sampler);
        return status ? status : set_argument(kernel, index, sizeof(cl_sampler), &sampler);
    }
    return set_argument(kernel, index, binding->size, binding->value);
}

/* See analysis/frontend/windows.c. Arguments that share a window share the first one's tag. */
static cl_ulong4 describe_window(const struct yk_step *run, size_t index)
{
    const struct yk_binding *bindings = run->plan->run->bindings;
    const struct yk_device_window *window = window_of(run, &bindings[index]);
    uint64_t offset = window ? bindings[index].storage->offset : 0, tag = YK_WINDOW_TAG;
    if (!window || window->rows == 1)
        return (cl_ulong4){{window ? yk_window_offset(window, offset) : 0}};
    for (size_t i = 0; window_of(run, &bindings[i]) != window; i++)
        tag += bindings[i].is_buffer;
    const struct yk_divisor divisor = yk_window_divisor(window);
    return (cl_ulong4){{tag << YK_WINDOW_TAG_SHIFT | offset, window->start, divisor.factor,
                        (window->period - window->pitch) | divisor.shift}};
}

cl_int yk_step_set_arguments(const struct yk_step *run, struct yk_member *member,
                             const struct yk_hidden_argument *hidden)
{
    const struct yk_run *launch = run->plan->run;
    struct yk_native_kernel *kernel = yk_step_kernel(run);
    enum yk_window_kind kind = kind_of(run);
    cl_uint count = (cl_uint)launch->binding_count, next = count + 1;
    if (!kernel->bound)
        kernel->bound = calloc((kind ? 2 : 1) * count + 1, sizeof *kernel->bound);
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count && !status; i++)
        status =
            bind(member, kernel, i, &launch->bindings[i], window_of(run, &launch->bindings[i]));
    if (!status && (launch->rewritten || kind))
        status = set_argument(kernel, count, sizeof *hidden, hidden);
    for (cl_uint i = 0; kind && i < count && !status; i++) {
        if (!launch->bindings[i].is_buffer)
            continue;
        const cl_ulong4 shape = describe_window(run, i);
        status = set_argument(kernel, next++,
                              kind == YK_PACKED_WINDOWS ? sizeof shape : sizeof *shape.s, &shape);
    }
    return status;
}
