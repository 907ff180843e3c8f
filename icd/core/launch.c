/* Takes a launch's snapshot, and finds out which members can run it. */
#include "icd/core/launch.h"

#include "base/array.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void free_launch(struct yk_command *command)
{
    struct yk_launch *launch = (struct yk_launch *)command;
    for (size_t i = 0; i < launch->entry->formal_count; i++) {
        yk_release(launch->arguments[i].memory);
        yk_release(launch->arguments[i].sampler);
    }
    yk_release(launch->executable);
    free(launch->stream);
    free(launch);
}

/* One allocation for the launch, its arrays and its values. */
static struct yk_launch *allocate(const struct yk_kernel *kernel, unsigned char **value_bytes)
{
    size_t count = kernel->entry->formal_count, bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += kernel->actuals[i].value ? kernel->actuals[i].size : 0;
    struct yk_launch *launch =
        calloc(1, sizeof *launch + bytes +
                      count * (sizeof *launch->arguments + sizeof *launch->bindings +
                               sizeof *launch->values + sizeof(struct yk_memory *)));
    if (!launch)
        return NULL;
    launch->arguments = (struct yk_launch_argument *)(launch + 1);
    launch->bindings = (struct yk_binding *)(launch->arguments + count);
    launch->values = (struct yk_argument *)(launch->bindings + count);
    launch->roots = (struct yk_memory **)(launch->values + count);
    *value_bytes = (unsigned char *)(launch->roots + count);
    launch->command.free = free_launch;
    launch->executable = yk_retain(kernel->executable);
    launch->entry = kernel->entry;
    return launch;
}

static void *object_of(const struct yk_actual *actual, enum yk_object_type type)
{
    struct yk_object *object = yk_object_from(actual->handle, type);
    return object && object->serial == actual->serial ? yk_retain(object) : NULL;
}

static void bind_memory(struct yk_launch *launch, size_t index)
{
    struct yk_launch_argument *argument = &launch->arguments[index];
    struct yk_memory *root = argument->memory->root;
    while (argument->root < launch->root_count && launch->roots[argument->root] != root)
        argument->root++;
    if (argument->root == launch->root_count)
        launch->roots[launch->root_count++] = root;
    launch->bindings[index].storage = &argument->memory->storage;
    launch->values[index].size = argument->memory->storage.size;
    const struct yk_image_layout *image = &argument->memory->storage.image;
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        launch->values[index].pixels = (struct yk_pixel_layout){
            {image->width, image->depth, 1},
            {image->pixel_size, image->slice_pitch, image->slice_pitch * image->depth}};
    else if (image->type)
        launch->values[index].pixels =
            (struct yk_pixel_layout){{image->width, image->height, image->depth},
                                     {image->pixel_size, image->row_pitch, image->slice_pitch}};
}

static unsigned traits_of(const struct yk_sampling *sampling)
{
    bool repeats = sampling->addressing == CL_ADDRESS_REPEAT ||
                   sampling->addressing == CL_ADDRESS_MIRRORED_REPEAT;
    return (sampling->normalised ? YK_SAMPLER_NORMALISED : 0) |
           (sampling->filter == CL_FILTER_LINEAR ? YK_SAMPLER_LINEAR : 0) |
           (repeats ? YK_SAMPLER_REPEATS : 0);
}

static cl_int take_arguments(struct yk_launch *launch, const struct yk_kernel *kernel,
                             unsigned char *value_bytes)
{
    for (size_t i = 0; i < launch->entry->formal_count; i++) {
        const struct yk_actual *actual = &kernel->actuals[i];
        struct yk_launch_argument *argument = &launch->arguments[i];
        if (!actual->set)
            return CL_INVALID_KERNEL_ARGS;
        launch->bindings[i].size = actual->size;
        if (actual->value) {
            launch->bindings[i].value = memcpy(value_bytes, actual->value, actual->size);
            launch->values[i] = (struct yk_argument){.value = value_bytes, .size = actual->size};
            value_bytes += actual->size;
        } else if (launch->entry->formals[i].kind == YK_PARAMETER_SAMPLER) {
            argument->sampler = object_of(actual, YK_OBJECT_SAMPLER);
            if (!argument->sampler)
                return CL_INVALID_KERNEL_ARGS;
            launch->bindings[i].sampling = &argument->sampler->sampling;
            launch->values[i].sampler_traits = traits_of(&argument->sampler->sampling);
        } else if (actual->handle) {
            argument->memory = object_of(actual, YK_OBJECT_MEMORY);
            if (!argument->memory)
                return CL_INVALID_KERNEL_ARGS;
            bind_memory(launch, i);
        }
    }
    return CL_SUCCESS;
}

static bool reads_format(const struct yk_member *member, const cl_image_format *format)
{
    for (cl_uint i = 0; i < member->format_count; i++)
        if (member->formats[i].image_channel_order == format->image_channel_order &&
            member->formats[i].image_channel_data_type == format->image_channel_data_type)
            return true;
    return false;
}

/* Whether a member other than the lead, whose limits the application knows, can take the data. */
static bool takes_arguments(const struct yk_launch *launch, const struct yk_member *member)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < launch->root_count; i++)
        bytes += launch->roots[i]->storage.size;
    for (size_t i = 0; i < launch->entry->formal_count; i++) {
        const struct yk_storage *storage = launch->bindings[i].storage;
        if ((launch->bindings[i].sampling && !member->limits.images) ||
            (storage && (!yk_storage_fits(storage, member) ||
                         (launch->entry->formals[i].constant &&
                          storage->size > member->limits.constant_bytes) ||
                         (storage->image.type && !reads_format(member, &storage->image.format)))))
            return false;
    }
    return bytes <= member->limits.memory_bytes;
}

static bool computes_alike(const struct yk_kernel_facts *facts, const struct yk_member *member)
{
    return facts && !facts->lead_only && (!facts->uses_double || member->limits.doubles) &&
           member->limits.address_bits == yk_device()->lead->limits.address_bits;
}

static uint32_t willing_members(const struct yk_launch *launch, const struct yk_kernel *kernel)
{
    const struct yk_device *device = yk_device();
    const struct yk_entry *entry = launch->entry;
    uint32_t members = 0;
    for (size_t m = 0; m < device->member_count; m++) {
        const struct yk_member *member = &device->members[m];
        if (entry->natives[m].build &&
            yk_kernel_local_bytes(kernel, m) <= member->limits.local_bytes &&
            (member == device->lead ||
             (computes_alike(entry->facts, member) && takes_arguments(launch, member))))
            members |= 1U << m;
    }
    return members;
}

/* The limit that a driver gives for a kernel is not asked: some run far larger groups than they
 * say, and applications rely on it. Such a launch is tried, and a refusal is remembered. */
static bool has_refused(const struct yk_launch *launch, size_t member)
{
    uint64_t refused = launch->entry->refused_group[member];
    return refused && yk_grid_group_size(&launch->grid) >= refused;
}

static bool takes_groups(const struct yk_launch *launch, const struct yk_member *member)
{
    for (size_t d = 0; d < 3; d++)
        if (launch->grid.local[d] > member->limits.item_sizes[d])
            return false;
    uint64_t size = yk_grid_group_size(&launch->grid);
    return size <= member->limits.group_size &&
           (size <= launch->entry->natives[member->index].group_size ||
            !has_refused(launch, member->index));
}

uint32_t yk_launch_able_members(const struct yk_launch *launch)
{
    const struct yk_device *device = yk_device();
    uint32_t unfit = 0, failing = 0, without_views = 0;
    for (size_t m = 0; m < device->member_count; m++) {
        without_views |= (uint32_t)(device->members[m].views == YK_BROKEN) << m;
        unfit |= (uint32_t)has_refused(launch, m) << m;
        failing |= (uint32_t)device->members[m].failing << m;
    }
    for (size_t i = 0; i < launch->entry->formal_count; i++)
        for (const struct yk_storage *view = launch->bindings[i].storage; view; view = view->parent)
            unfit |= view->refused_by | (yk_storage_is_on_view(view) ? without_views : 0);
    uint32_t able = launch->willing & ~failing ? launch->willing & ~failing : launch->willing;
    return able & ~unfit ? able & ~unfit : able;
}

/* Local memory may have been sized for small groups. */
static bool suits_few_groups(const struct yk_kernel *kernel, const uint64_t global[3])
{
    const struct yk_entry *entry = kernel->entry;
    double work = entry->facts ? (double)yk_kernel_fixed_work(entry->facts) : 0;
    return work > 0 && entry->policy.split != YK_SPLIT_ALWAYS &&
           work * (double)(global[0] * global[1] * global[2]) < YK_FEW_OPERATIONS &&
           !yk_kernel_local_bytes(kernel, entry->described->member->index);
}

/* A size that all who may get a share can run. */
static void choose_local_size(struct yk_launch *launch, const struct yk_kernel *kernel,
                              const uint64_t global[3])
{
    const struct yk_device *device = yk_device();
    const struct yk_kernel_policy *policy = &launch->entry->policy;
    uint64_t group_limit = UINT64_MAX, item_limits[] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    for (size_t m = 0; m < device->member_count; m++) {
        const struct yk_member *member = &device->members[m];
        if (!(launch->willing >> m & 1) ||
            (member != device->lead && policy->has_ratios && policy->ratios[m] <= 0))
            continue;
        group_limit = YK_MIN(group_limit, launch->entry->natives[m].group_size);
        for (size_t d = 0; d < 3; d++)
            item_limits[d] = YK_MIN(item_limits[d], member->limits.item_sizes[d]);
    }
    yk_choose_local_size(&launch->grid, global, group_limit, item_limits,
                         !suits_few_groups(kernel, global));
}

static cl_int set_range(struct yk_launch *launch, const struct yk_kernel *kernel,
                        cl_uint dimensions, const size_t *offset, const size_t *global,
                        const size_t *local)
{
    const struct yk_device *device = yk_device();
    struct yk_grid *grid = &launch->grid;
    uint64_t sizes[3];
    grid->dimensions = dimensions;
    for (size_t d = 0; d < 3; d++) {
        sizes[d] = d < dimensions ? global[d] : 1;
        grid->offset[d] = offset && d < dimensions ? offset[d] : 0;
        grid->local[d] = local && d < dimensions ? local[d] : 1;
        grid->groups[d] = sizes[d] / grid->local[d];
    }
    if (!local)
        choose_local_size(launch, kernel, sizes);
    for (size_t m = 0; m < device->member_count; m++)
        if (launch->willing >> m & 1 && !takes_groups(launch, &device->members[m]))
            launch->willing &= ~(1U << m);
    return launch->willing ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE;
}

uint64_t yk_kernel_scalars(const struct yk_kernel *kernel)
{
    const struct yk_entry *entry = kernel->entry;
    uint64_t hash = 0;
    for (size_t i = 0; entry->facts && i < entry->formal_count; i++) {
        const struct yk_actual *actual = &kernel->actuals[i];
        if (entry->formals[i].kind == YK_PARAMETER_LOCAL)
            hash = XXH3_64bits_withSeed(&actual->size, sizeof actual->size, hash);
        else if (actual->value && entry->facts->parameters[i].shapes_footprint)
            hash = XXH3_64bits_withSeed(actual->value, actual->size, hash);
    }
    return hash;
}

/* Buffers count by their shape and aliasing, not their identity, so swapping two keeps the key.
 * Their alignment decides which members share them. */
static void set_key(struct yk_launch *launch)
{
    uintptr_t alignment = yk_device()->alignment;
    launch->key.low = launch->scalars;
    yk_key_mix(&launch->key, &launch->grid, sizeof launch->grid);
    for (size_t i = 0; i < launch->entry->formal_count; i++) {
        const struct yk_storage *storage = launch->bindings[i].storage;
        const struct yk_argument *value = &launch->values[i];
        if (storage) {
            const uint64_t view[] = {i, launch->arguments[i].root, storage->offset, value->size,
                                     (uintptr_t)storage->host & (alignment - 1)};
            yk_key_mix(&launch->key, view, sizeof view);
            if (storage->image.type)
                yk_key_mix(&launch->key, &value->pixels, sizeof value->pixels);
        } else if (launch->bindings[i].sampling) {
            yk_key_mix(&launch->key, &value->sampler_traits, sizeof value->sampler_traits);
        }
    }
}

/* Not before the first launch: a library may hold hundreds of kernels that never run. */
static bool open_history(const struct yk_kernel *kernel)
{
    struct yk_entry *entry = kernel->entry;
    if (entry->history)
        return true;
    struct yk_history *none = NULL,
                      *opened = yk_history_open(kernel->executable->analysis, entry->name);
    if (opened && !atomic_compare_exchange_strong(&entry->history, &none, opened))
        yk_release(opened);
    return opened;
}

cl_int yk_launch_new(const struct yk_kernel *kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, struct yk_command **command)
{
    unsigned char *value_bytes;
    struct yk_launch *launch = open_history(kernel) ? allocate(kernel, &value_bytes) : NULL;
    if (!launch)
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status = take_arguments(launch, kernel, value_bytes);
    if (!status) {
        launch->willing = willing_members(launch, kernel);
        status = launch->willing ? set_range(launch, kernel, dimensions, offset, global, local)
                                 : CL_OUT_OF_RESOURCES;
    }
    if (status) {
        free_launch(&launch->command);
        return status;
    }
    launch->local_was_chosen = !local;
    launch->scalars = yk_kernel_scalars(kernel);
    set_key(launch);
    yk_launch_prepare(launch);
    *command = &launch->command;
    return CL_SUCCESS;
}
