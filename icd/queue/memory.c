#include "icd/queue/memory.h"

#include "executor/host_step.h"
#include "executor/opencl.h"
#include "icd/queue/capacity.h"
#include "icd/queue/mirror.h"
#include "icd/queue/transfer.h"
#include "member/staging.h"

#include <utlist.h>

static void clear_root(struct yk_memory *memory)
{
    struct yk_device *device = yk_device();
    struct yk_buffer *buffer = memory->tracked ? &memory->tracked->buffer : NULL;
    if (buffer && buffer->pinned_for) {
        yk_lock();
        DL_DELETE2(device->dispatcher.planner.pinned, buffer, prev_pinned, next_pinned);
        yk_unlock();
    }
    if (buffer) {
        yk_capacity_withdraw(buffer);
        yk_mirror_remove(memory);
        yk_buffer_clear(buffer);
        yk_note_origin(memory->tracked, NULL);
        free(memory->tracked);
    }
    if (memory->pinned.memory)
        yk_unpin_chunk(&memory->pinned, device->lead);
    else if (!(memory->flags & CL_MEM_USE_HOST_PTR))
        free(memory->storage.host);
}

static void clear_memory(void *object)
{
    struct yk_memory *memory = object;
    struct yk_device *device = yk_device();
    for (size_t m = 0; m < device->member_count; m++)
        yk_storage_release(&memory->storage, &device->members[m]);
    struct yk_mapping *mapping, *next;
    LL_FOREACH_SAFE(memory->mappings, mapping, next)
        yk_mapping_free(mapping);
    if (memory->indices)
        yk_table_forget(&memory->indices->table);
    free(memory->indices);
    if (!memory->parent)
        clear_root(memory);
    yk_release(memory->parent);
    yk_release(memory->context);
}

static struct yk_memory *new_memory(struct yk_context *context, cl_mem_flags flags, size_t offset,
                                    size_t size)
{
    struct yk_memory *memory = yk_object_new(YK_OBJECT_MEMORY, sizeof *memory, clear_memory);
    if (memory) {
        memory->context = yk_retain(context);
        memory->root = memory;
        memory->flags = flags;
        memory->storage.offset = offset;
        memory->storage.size = size;
        memory->bytes = yk_region_view(&memory->only_band, offset, offset + size);
    }
    return memory;
}

/* Unless it is pinned, the host's copy costs nothing until it is touched, which a GPU's scratch
 * buffer never is. */
static void *make_host_copy(struct yk_memory *memory)
{
    const struct yk_device *device = yk_device();
    memory->pinned.size = memory->storage.size;
    if (memory->flags & CL_MEM_ALLOC_HOST_PTR && device->lead->stages &&
        !memory->storage.image.type && yk_pin_chunk(&memory->pinned, device->lead) == CL_SUCCESS)
        return memory->pinned.address;
    /* Drivers pad to their alignment, and some programs write there. */
    size_t unit = device->host_alignment;
    return aligned_alloc(unit, (memory->storage.size + unit - 1) / unit * unit);
}

static struct yk_memory *new_root(struct yk_context *context, cl_mem_flags flags, size_t size,
                                  const struct yk_image_layout *image, void *host_pointer)
{
    struct yk_device *device = yk_device();
    struct yk_memory *memory = new_memory(context, flags, 0, size);
    if (!memory)
        return NULL;
    struct yk_storage *storage = &memory->storage;
    if (image)
        storage->image = *image;
    storage->host = flags & CL_MEM_USE_HOST_PTR ? host_pointer : make_host_copy(memory);
    memory->tracked = storage->host ? calloc(1, sizeof *memory->tracked) : NULL;
    if (!memory->tracked) {
        yk_release(memory);
        return NULL;
    }
    struct yk_buffer *buffer = &memory->tracked->buffer;
    buffer->storage = storage;
    buffer->host = storage->host;
    buffer->size = size;
    buffer->is_image = buffer->planned.only_host_fills = image;
    buffer->aliased = flags & CL_MEM_USE_HOST_PTR;
    for (size_t m = 0; m < device->member_count; m++) {
        const struct yk_member *member = &device->members[m];
        bool shared = yk_storage_is_shared(storage, member);
        buffer->shared |= (uint32_t)shared << m;
        buffer->incoherent |= (uint32_t)(shared && member->facts.type != YK_DEVICE_CPU) << m;
    }
    if (buffer->aliased)
        yk_mirror_add(memory);
    if (memory->pinned.memory) {
        buffer->pinned_for = 1U << device->lead->index;
        yk_lock();
        DL_APPEND2(device->dispatcher.planner.pinned, buffer, prev_pinned, next_pinned);
        yk_unlock();
    }
    return memory;
}

/* Large contents take the way of a write, which may lead straight to a member, unless the call
 * would then have to wait behind other work. */
static bool is_written_like_any(const struct yk_memory *memory)
{
    const struct yk_dispatcher *dispatcher = &yk_device()->dispatcher;
    if (memory->storage.size <= YK_SMALL_BYTES || memory->storage.image.type ||
        memory->pinned.memory)
        return false;
    yk_lock();
    yk_backend_collect();
    bool is_free = !dispatcher->executor.lanes[YK_KERNELS].runs &&
                   dispatcher->machine.members[0].backlog < YK_BRIEF_SECONDS;
    is_free = yk_dispatcher_is_ready(dispatcher) &&
              (is_free || dispatcher->planner.first_place == YK_HOST);
    yk_unlock();
    return is_free;
}

/* Gives a new root its contents, if it has any: `copy` goes from them to the host's copy. */
static struct yk_memory *with_contents(struct yk_memory *memory, const struct yk_copy *copy)
{
    if (!memory || !copy->from.address)
        return memory;
    bool copies = memory->flags & CL_MEM_COPY_HOST_PTR, good;
    if (copies && is_written_like_any(memory)) {
        good = yk_run_now(memory->context, yk_copy_command(NULL, memory, copy));
    } else {
        if (copies)
            yk_step_run_on_host(
                &(struct yk_step){.kind = YK_STEP_COPY, .target = &memory->storage, .copy = *copy});
        good = yk_buffer_start_on_host(yk_buffer_of(memory));
    }
    if (good)
        return memory;
    yk_release(memory);
    return NULL;
}

struct yk_memory *yk_buffer_new(struct yk_context *context, cl_mem_flags flags, size_t size,
                                void *host_pointer)
{
    return with_contents(new_root(context, flags, size, NULL, host_pointer),
                         &(struct yk_copy){.from.address = host_pointer, .extent = {size, 1, 1}});
}

struct yk_memory *yk_view_new(struct yk_memory *parent, cl_mem_flags flags, size_t offset,
                              size_t size)
{
    struct yk_memory *memory =
        new_memory(parent->context, flags, parent->storage.offset + offset, size);
    if (memory) {
        memory->parent = yk_retain(parent);
        memory->root = parent->root;
        memory->tracked = parent->tracked;
        memory->storage.parent = &parent->storage;
        memory->storage.host = parent->storage.host + offset;
    }
    return memory;
}

struct yk_memory *yk_image_new(struct yk_context *context, cl_mem_flags flags,
                               const struct yk_image_layout *layout, void *host_pointer)
{
    struct yk_image_layout own = *layout;
    size_t row_size = own.width * own.pixel_size;
    if (!(flags & CL_MEM_USE_HOST_PTR)) {
        own.row_pitch = row_size;
        own.slice_pitch = row_size * own.height;
    }
    const struct yk_copy copy = {.from = {host_pointer, 0, layout->row_pitch, layout->slice_pitch},
                                 .to = {NULL, 0, own.row_pitch, own.slice_pitch},
                                 .extent = {row_size, own.height, own.depth}};
    return with_contents(new_root(context, flags, own.slice_pitch * own.depth, &own, host_pointer),
                         &copy);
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
