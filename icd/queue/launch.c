/* Takes a launch's snapshot, and fixes its grid. */
#include "icd/queue/launch.h"

#include "base/array.h"
#include "base/recycle.h"
#include "icd/queue/eligibility.h"
#include "icd/queue/fitting.h"
#include "icd/queue/local_size.h"
#include "icd/queue/profile_store.h"
#include "icd/queue/verify_log.h"

static void clear_state(void *object)
{
    struct yk_kernel_state *state = object;
    for (size_t i = 0; i < YK_CACHED_LAYOUTS; i++)
        yk_layout_release(state->layouts[i]);
    yk_profiles_close(state->profiles);
}

/* Not before the first launch: a library may hold hundreds of kernels that never run. */
static struct yk_kernel_state *state_of(const struct yk_kernel *kernel)
{
    struct yk_entry *entry = kernel->entry;
    if (entry->state)
        return entry->state;
    const struct yk_device *device = yk_device();
    struct yk_kernel_state *none = NULL,
                           *state = yk_object_new(YK_OBJECT_INTERNAL, sizeof *state, clear_state);
    if (!state)
        return NULL;
    state->policy = yk_settings_policy(device->settings, &device->roster, entry->name);
    /* Only split launches are compared, and few of a first run's would be. */
    if (yk_verifying() && state->policy.split == YK_SPLIT_AUTO)
        state->policy.split = YK_SPLIT_ALWAYS;
    state->tally =
        kernel->executable->is_reference ? NULL : yk_report_kernel(device->report, entry->name);
    state->fixed_work = entry->facts ? (double)yk_kernel_fixed_work(entry->facts) : 1;
    state->profiles = yk_profiles_open(kernel->executable->analysis, entry->name);
    if (!state->profiles || !atomic_compare_exchange_strong(&entry->state, &none, state))
        yk_release(state);
    else
        kernel->executable->entries_launched++;
    return entry->state;
}

void yk_launch_free(struct yk_launch *launch)
{
    if (!launch)
        return;
    for (size_t i = 0; i < launch->entry->formal_count; i++) {
        yk_release(launch->arguments[i].memory);
        yk_release(launch->arguments[i].sampler);
    }
    yk_release(launch->witness);
    yk_release(launch->executable);
    yk_recycle(launch, launch->size);
}

static void free_command(struct yk_command *command)
{
    yk_launch_free((struct yk_launch *)command);
}

/* One allocation for the launch, its arrays and its values. */
static struct yk_launch *allocate(const struct yk_kernel *kernel, unsigned char **value_bytes)
{
    size_t count = kernel->entry->formal_count, members = yk_toolchain.member_count, bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += kernel->actuals[i].value ? kernel->actuals[i].size : 0;
    struct yk_launch *launch;
    size_t size =
        sizeof *launch + members * (sizeof *launch->groups_run + sizeof *launch->absences) +
        count * (sizeof *launch->arguments + sizeof *launch->bindings + sizeof *launch->tables) +
        (count + 1) * (sizeof(struct yk_view) + sizeof(void *));
    launch = yk_take_memory(size + bytes);
    if (!launch)
        return NULL;
    memset(launch, 0, size);
    launch->size = size + bytes;
    struct yk_shape *shape = &launch->task.shape;
    launch->groups_run = (uint64_t *)(launch + 1);
    launch->absences = (struct yk_absence *)(launch->groups_run + members);
    launch->arguments = (struct yk_launch_argument *)(launch->absences + members);
    launch->bindings = (struct yk_binding *)(launch->arguments + count);
    launch->tables = (struct yk_known_contents *)(launch->bindings + count);
    shape->views = (struct yk_view *)(launch->tables + count);
    shape->buffers = (struct yk_buffer **)(shape->views + count + 1);
    *value_bytes = (unsigned char *)launch + size;
    launch->command.free = free_command;
    launch->arguments_stamp = kernel->arguments_stamp;
    launch->executable = yk_retain(kernel->executable);
    launch->entry = kernel->entry;
    launch->run = (struct yk_run){{kernel->entry->natives},
                                  launch->bindings,
                                  count,
                                  kernel->entry->facts && !yk_toolchain.never_cuts,
                                  .grid = &shape->grid};
    return launch;
}

static void *object_of(const struct yk_actual *actual, enum yk_object_type type)
{
    struct yk_object *object = yk_object_from(actual->handle, type);
    return object && object->serial == actual->serial ? yk_retain(object) : NULL;
}

/* Returns the index of the memory's root among the shape's buffers. */
static size_t add_view(struct yk_shape *shape, const struct yk_memory *memory, const char *name,
                       bool written)
{
    size_t index = 0;
    while (index < shape->buffer_count && shape->buffers[index] != yk_buffer_of(memory))
        index++;
    shape->buffers[index] = yk_buffer_of(memory);
    shape->buffer_count = YK_MAX(shape->buffer_count, index + 1);
    shape->views[shape->view_count++] =
        (struct yk_view){yk_buffer_of(memory), index, &memory->bytes, name, written};
    return index;
}

static void bind_memory(struct yk_launch *launch, size_t index)
{
    const struct yk_entry *entry = launch->entry;
    struct yk_launch_argument *argument = &launch->arguments[index];
    argument->buffer = add_view(&launch->task.shape, argument->memory,
                                entry->facts ? entry->facts->parameters[index].name : NULL,
                                entry->formals[index].written);
    launch->bindings[index].storage = &argument->memory->storage;
    launch->run.has_views |= yk_storage_is_on_view(&argument->memory->storage);
}

/* A program's own variables are in no buffer. So the launches that may use some all change one byte
 * of a buffer that only the planner knows, which keeps them in order. */
static bool order_by_variables(struct yk_launch *launch, struct yk_context *context)
{
    struct yk_executable *executable = launch->executable;
    if (launch->entry->facts && !launch->entry->facts->lead_only)
        return true;
    if (!executable->variables) {
        struct yk_object *none = NULL,
                         *made =
                             (struct yk_object *)yk_buffer_new(context, CL_MEM_READ_WRITE, 1, NULL);
        if (!made)
            return false;
        if (!atomic_compare_exchange_strong(&executable->variables, &none, made))
            yk_release(made);
    }
    add_view(&launch->task.shape, (struct yk_memory *)executable->variables, NULL, true);
    return true;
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
        launch->bindings[i].is_buffer = launch->entry->formals[i].kind == YK_PARAMETER_BUFFER;
        if (actual->value) {
            launch->bindings[i].value = memcpy(value_bytes, actual->value, actual->size);
            value_bytes += actual->size;
        } else if (launch->entry->formals[i].kind == YK_PARAMETER_SAMPLER) {
            argument->sampler = object_of(actual, YK_OBJECT_SAMPLER);
            if (!argument->sampler)
                return CL_INVALID_KERNEL_ARGS;
            launch->bindings[i].sampling = &argument->sampler->sampling;
        } else if (actual->handle) {
            argument->memory = object_of(actual, YK_OBJECT_MEMORY);
            if (!argument->memory)
                return CL_INVALID_KERNEL_ARGS;
            bind_memory(launch, i);
        }
    }
    return CL_SUCCESS;
}

/* Local memory may have been sized for small groups. */
static bool suits_few_groups(const struct yk_kernel *kernel, const uint64_t global[3])
{
    const struct yk_entry *entry = kernel->entry;
    const struct yk_kernel_state *state = entry->state;
    double work = entry->facts ? state->fixed_work : 0;
    return work > 0 && state->policy.split != YK_SPLIT_ALWAYS &&
           work * (double)(global[0] * global[1] * global[2]) < YK_FEW_OPERATIONS &&
           !yk_kernel_local_bytes(kernel);
}

/* A size that all who may get a share can run. */
static void choose_local_size(struct yk_launch *launch, const struct yk_kernel *kernel,
                              const uint64_t global[3])
{
    const struct yk_device *device = yk_device();
    const struct yk_kernel_policy *policy = &launch->state->policy;
    uint64_t group_limit = UINT64_MAX, item_limits[] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    for (size_t m = 0; m < device->member_count; m++) {
        const struct yk_member *member = &device->members[m];
        if (!(launch->willing >> m & 1) ||
            (member != device->lead && policy->has_ratios && policy->ratios[m] <= 0))
            continue;
        /* Only one has made the kernel for sure, and timing must have no say in the size. */
        const struct yk_native_kernel *native = &launch->entry->natives[m];
        bool is_known = native == launch->entry->described ||
                        (launch->state->refused_group[m] && native->group_size);
        group_limit =
            YK_MIN(group_limit, is_known ? native->group_size : member->limits.group_size);
        for (size_t d = 0; d < 3; d++)
            item_limits[d] = YK_MIN(item_limits[d], member->limits.item_sizes[d]);
    }
    yk_choose_local_size(&launch->task.shape.grid, global, group_limit, item_limits,
                         !suits_few_groups(kernel, global));
}

static cl_int set_range(struct yk_launch *launch, const struct yk_kernel *kernel,
                        const struct yk_range *range)
{
    struct yk_grid *grid = &launch->task.shape.grid;
    uint64_t sizes[3] = {1, 1, 1};
    *grid = (struct yk_grid){range->dimensions, .local = {1, 1, 1}, .groups = {1, 1, 1}};
    for (size_t d = 0; d < range->dimensions; d++) {
        sizes[d] = range->global[d];
        grid->offset[d] = range->offset ? range->offset[d] : 0;
        grid->local[d] = range->local ? range->local[d] : 1;
        grid->groups[d] = (sizes[d] - 1) / grid->local[d] + 1;
        launch->run.missing[d] = (uint32_t)(grid->groups[d] * grid->local[d] - sizes[d]);
    }
    launch->chose_local = !range->local;
    if (!range->local)
        choose_local_size(launch, kernel, sizes);
    yk_launch_weigh_groups(launch);
    return launch->willing ? yk_launch_weigh_memory(launch, kernel) : CL_INVALID_WORK_GROUP_SIZE;
}

bool yk_launch_is_of(const struct yk_launch *launch, const struct yk_kernel *kernel,
                     const struct yk_range *range)
{
    const struct yk_grid *grid = &launch->task.shape.grid;
    bool same = launch->arguments_stamp == kernel->arguments_stamp &&
                grid->dimensions == range->dimensions && launch->chose_local == !range->local;
    for (size_t d = 0; same && d < range->dimensions; d++)
        same = grid->offset[d] == (range->offset ? range->offset[d] : 0) &&
               grid->groups[d] * grid->local[d] - launch->run.missing[d] == range->global[d] &&
               (!range->local || grid->local[d] == range->local[d]);
    return same;
}

cl_int yk_launch_new(const struct yk_kernel *kernel, const struct yk_range *range,
                     struct yk_launch **made)
{
    unsigned char *value_bytes;
    struct yk_launch *launch = state_of(kernel) ? allocate(kernel, &value_bytes) : NULL;
    if (!launch)
        return CL_OUT_OF_HOST_MEMORY;
    launch->state = kernel->entry->state;
    cl_int status = take_arguments(launch, kernel, value_bytes);
    if (!status && !order_by_variables(launch, kernel->program->context))
        status = CL_OUT_OF_HOST_MEMORY;
    if (!status) {
        yk_launch_weigh_arguments(launch, kernel);
        status = launch->willing ? set_range(launch, kernel, range) : CL_OUT_OF_RESOURCES;
    }
    if (status) {
        yk_launch_free(launch);
        return status;
    }
    yk_launch_prepare(launch);
    *made = launch;
    return CL_SUCCESS;
}
