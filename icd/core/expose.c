/* Commands that let the application work on the host's copy: maps and native kernels. */
#include "icd/core/moves.h"
#include "icd/core/transfer.h"

#include <utlist.h>

struct exposure {
    struct yk_memory *memory;
    struct yk_region read, written;
};

struct expose_command {
    struct yk_command command;
    void (*function)(void *);
    unsigned char *arguments;
    size_t count;
    struct exposure exposures[];
};

static bool plan_exposure(struct yk_command *command)
{
    struct expose_command *self = (struct expose_command *)command;
    const struct exposure *end = self->exposures + self->count;
    for (const struct exposure *item = self->exposures; item < end; item++) {
        yk_charge_producer(item->memory->root, YK_HOST, &item->read);
        if (!yk_fetch(command->event, item->memory->root, YK_HOST, &item->read))
            return false;
    }
    struct yk_task *task = yk_task_new(command->event, YK_NO_MEMBER, YK_STEP_CALL);
    if (!task)
        return false;
    task->step.call.function = self->function;
    task->step.call.argument = self->arguments;
    bool good = true;
    for (const struct exposure *item = self->exposures; good && item < end; item++) {
        struct yk_memory *root = item->memory->root;
        good = yk_task_reads(task, root, YK_HOST, &item->read) &&
               yk_task_writes(task, root, YK_HOST, &item->written) &&
               yk_holders_write(&root->contents->holders, YK_HOST, &item->written);
    }
    return yk_task_submit(task, good);
}

static void forfeit_exposure(struct yk_command *command)
{
    struct expose_command *self = (struct expose_command *)command;
    for (size_t i = 0; i < self->count; i++)
        yk_spoil(command->event, self->exposures[i].memory->root, &self->exposures[i].written);
}

static void free_exposure(struct yk_command *command)
{
    struct expose_command *self = (struct expose_command *)command;
    for (size_t i = 0; i < self->count; i++) {
        yk_release(self->exposures[i].memory);
        yk_region_clear(&self->exposures[i].read);
        yk_region_clear(&self->exposures[i].written);
    }
    free(self->arguments);
    free(self);
}

static struct expose_command *new_exposure(struct yk_memory *const *objects, size_t count)
{
    struct expose_command *self = calloc(1, sizeof *self + count * sizeof *self->exposures);
    if (!self)
        return NULL;
    self->command = (struct yk_command){.plan = plan_exposure,
                                        .forfeit = forfeit_exposure,
                                        .free = free_exposure,
                                        .needs_completion = true};
    self->count = count;
    for (size_t i = 0; i < count; i++)
        self->exposures[i].memory = yk_retain(objects[i]);
    return self;
}

struct yk_command *yk_map_command(struct yk_memory *memory, const struct yk_rect *rect,
                                  const uint64_t extent[3], cl_map_flags flags)
{
    struct expose_command *self = new_exposure(&memory, 1);
    if (!self)
        return NULL;
    self->command.forfeit = NULL; /* a map that fails has changed nothing */
    struct exposure *item = self->exposures;
    struct yk_mapping *mapping = calloc(1, sizeof *mapping);
    bool good = mapping && (flags & CL_MAP_WRITE_INVALIDATE_REGION ||
                            yk_rect_region(memory, rect, extent, &item->read));
    if (good && flags != CL_MAP_READ)
        good = yk_rect_region(memory, rect, extent, &item->written) &&
               yk_region_copy(&mapping->written, &item->written);
    if (!good) {
        free(mapping);
        free_exposure(&self->command);
        return NULL;
    }
    mapping->pointer = memory->storage.host + rect->start;
    yk_graph_lock();
    LL_PREPEND(memory->mappings, mapping);
    yk_graph_unlock();
    return &self->command;
}

struct yk_mapping *yk_take_mapping(struct yk_memory *memory, const void *pointer)
{
    struct yk_mapping *mapping;
    yk_graph_lock();
    LL_SEARCH_SCALAR(memory->mappings, mapping, pointer, pointer);
    if (mapping)
        LL_DELETE(memory->mappings, mapping);
    yk_graph_unlock();
    return mapping;
}

void yk_restore_mapping(struct yk_memory *memory, struct yk_mapping *mapping)
{
    yk_graph_lock();
    LL_PREPEND(memory->mappings, mapping);
    yk_graph_unlock();
}

void yk_mapping_free(struct yk_mapping *mapping)
{
    if (mapping)
        yk_region_clear(&mapping->written);
    free(mapping);
}

/* The host became the only holder at the map, but a launch whose footprint says too much may have
 * copied the bytes since. */
struct yk_command *yk_unmap_command(struct yk_memory *memory, const struct yk_mapping *mapping)
{
    struct expose_command *self = new_exposure(&memory, 1);
    if (self && yk_region_copy(&self->exposures[0].written, &mapping->written))
        return &self->command;
    if (self)
        free_exposure(&self->command);
    return NULL;
}

cl_uint yk_count_mappings(struct yk_memory *memory)
{
    const struct yk_mapping *mapping;
    cl_uint count;
    yk_graph_lock();
    LL_COUNT(memory->mappings, mapping, count);
    yk_graph_unlock();
    return count;
}

struct yk_command *yk_call_command(void (*function)(void *), const void *arguments, size_t size,
                                   struct yk_memory *const *buffers, const void *const *slots,
                                   size_t buffer_count)
{
    struct expose_command *self = new_exposure(buffers, buffer_count);
    if (!self)
        return NULL;
    self->function = function;
    self->arguments = size ? malloc(size) : NULL;
    bool good = self->arguments || !size;
    if (self->arguments)
        memcpy(self->arguments, arguments, size);
    for (size_t i = 0; self->arguments && good && i < buffer_count; i++) {
        const struct yk_storage *storage = &buffers[i]->storage;
        struct exposure *item = &self->exposures[i];
        size_t offset = (uintptr_t)slots[i] - (uintptr_t)arguments;
        memcpy(self->arguments + offset, (const void *)&storage->host, sizeof storage->host);
        good = yk_region_add_range(&item->read, storage->offset, storage->offset + storage->size) &&
               yk_region_copy(&item->written, &item->read);
    }
    if (good)
        return &self->command;
    free_exposure(&self->command);
    return NULL;
}
