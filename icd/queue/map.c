/* Commands that let the application work on the host's copy: maps and native kernels. */
#include "executor/opencl.h"
#include "icd/queue/transfer.h"

#include <utlist.h>

struct host_command {
    struct yk_command command;
    struct yk_call call;
    struct yk_view mapped;
    size_t count;
    struct yk_memory **objects;
    struct yk_host_use uses[];
};

static enum yk_progress plan_uses(struct yk_command *command, struct yk_dispatcher *dispatcher)
{
    struct host_command *self = (struct host_command *)command;
    for (size_t i = 0; i < self->count; i++) {
        struct yk_tracked_buffer *tracked = self->objects[i]->tracked;
        yk_note_read(tracked, yk_region_bytes(&self->uses[i].read));
        if (yk_region_bytes(&self->uses[i].written) > tracked->buffer.size / 2)
            yk_note_origin(tracked, NULL);
        if (!yk_plan_defragment(&dispatcher->planner, &command->plan, &tracked->buffer,
                                &self->uses[i].read, false))
            return YK_NO_MEMORY;
    }
    return yk_plan_host_use(&dispatcher->planner, &command->plan, self->uses, self->count,
                            self->call)
               ? YK_PLANNED
               : YK_NO_MEMORY;
}

static void forfeit_uses(struct yk_command *command, struct yk_planner *planner)
{
    struct host_command *self = (struct host_command *)command;
    for (size_t i = 0; i < self->count; i++)
        yk_plan_poison(planner, &command->plan, self->uses[i].buffer, &self->uses[i].written);
}

static void free_uses(struct yk_command *command)
{
    struct host_command *self = (struct host_command *)command;
    for (size_t i = 0; i < self->count; i++) {
        yk_release(self->objects[i]);
        yk_region_clear(&self->uses[i].read);
        yk_region_clear(&self->uses[i].written);
    }
    free(self->call.argument);
    free(self);
}

static struct host_command *new_command(struct yk_memory *const *objects, size_t count)
{
    struct host_command *self =
        calloc(1, sizeof *self + count * (sizeof *self->uses + sizeof(struct yk_memory *)));
    if (!self)
        return NULL;
    self->command =
        (struct yk_command){.make_steps = plan_uses, .forfeit = forfeit_uses, .free = free_uses};
    self->count = count;
    self->objects = (struct yk_memory **)(self->uses + count);
    for (size_t i = 0; i < count; i++) {
        self->objects[i] = yk_retain(objects[i]);
        self->uses[i].buffer = yk_buffer_of(objects[i]);
    }
    return self;
}

struct yk_command *yk_map_command(struct yk_memory *memory, const struct yk_rect *rect,
                                  const uint64_t extent[3], cl_map_flags flags)
{
    struct host_command *self = new_command(&memory, 1);
    if (!self)
        return NULL;
    self->command.forfeit = NULL; /* a map that fails has changed nothing */
    self->mapped =
        (struct yk_view){.buffer = yk_buffer_of(memory), .written = flags != CL_MAP_READ};
    self->command.views = &self->mapped;
    self->command.view_count = 1;
    struct yk_host_use *item = self->uses;
    struct yk_mapping *mapping = calloc(1, sizeof *mapping);
    bool good = mapping && (flags & CL_MAP_WRITE_INVALIDATE_REGION ||
                            yk_rect_region(memory, rect, extent, &item->read));
    if (good && flags != CL_MAP_READ)
        good = yk_rect_region(memory, rect, extent, &item->written) &&
               yk_region_copy(&mapping->written, &item->written);
    if (!good) {
        free(mapping);
        free_uses(&self->command);
        return NULL;
    }
    mapping->pointer = memory->storage.host + rect->start;
    yk_restore_mapping(memory, mapping);
    return &self->command;
}

struct yk_mapping *yk_take_mapping(struct yk_memory *memory, const void *pointer)
{
    struct yk_mapping *mapping;
    yk_lock();
    LL_SEARCH_SCALAR(memory->mappings, mapping, pointer, pointer);
    if (mapping) {
        LL_DELETE(memory->mappings, mapping);
        memory->tracked->mappings--;
    }
    yk_unlock();
    return mapping;
}

void yk_restore_mapping(struct yk_memory *memory, struct yk_mapping *mapping)
{
    yk_lock();
    LL_PREPEND(memory->mappings, mapping);
    memory->tracked->mappings++;
    memory->tracked->buffer.aliased = true;
    yk_unlock();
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
    struct host_command *self = new_command(&memory, 1);
    if (self && yk_region_copy(&self->uses[0].written, &mapping->written))
        return &self->command;
    if (self)
        free_uses(&self->command);
    return NULL;
}

cl_uint yk_count_mappings(struct yk_memory *memory)
{
    const struct yk_mapping *mapping;
    cl_uint count;
    yk_lock();
    LL_COUNT(memory->mappings, mapping, count);
    yk_unlock();
    return count;
}

struct yk_command *yk_call_command(void (*function)(void *), const void *arguments, size_t size,
                                   struct yk_memory *const *buffers, const void *const *slots,
                                   size_t buffer_count)
{
    struct host_command *self = new_command(buffers, buffer_count);
    if (!self)
        return NULL;
    self->command.waits_for_completion = self->command.holds_followers = true;
    unsigned char *copy = size ? malloc(size) : NULL;
    self->call = (struct yk_call){function, copy};
    bool good = copy || !size;
    if (copy)
        memcpy(copy, arguments, size);
    for (size_t i = 0; copy && good && i < buffer_count; i++) {
        const struct yk_storage *storage = &buffers[i]->storage;
        struct yk_host_use *item = &self->uses[i];
        size_t offset = (uintptr_t)slots[i] - (uintptr_t)arguments;
        memcpy(copy + offset, (const void *)&storage->host, sizeof storage->host);
        good = yk_region_add_range(&item->read, storage->offset, storage->offset + storage->size) &&
               yk_region_copy(&item->written, &item->read);
    }
    if (good)
        return &self->command;
    free_uses(&self->command);
    return NULL;
}
