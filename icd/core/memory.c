#include "icd/core/memory.h"

#include "base/array.h"
#include "icd/core/device.h"

#include <utlist.h>

static void free_contents(struct yk_contents *contents)
{
    yk_holders_clear(&contents->holders);
    for (size_t place = 0; contents->spoiled && place < YK_ALL_PLACES; place++)
        yk_region_clear(&contents->spoiled[place]);
    free(contents->spoiled);
    for (size_t place = 0; place < YK_PLACES; place++)
        free(contents->scratch[place]);
    if (contents->habits)
        yk_habits_clear(contents->habits);
    free(contents->habits);
    yk_release(contents->producer.history);
    yk_release(contents->consumer.history);
    free(contents);
}

static void clear_memory(void *object)
{
    struct yk_memory *memory = object;
    struct yk_device *device = yk_device();
    for (size_t m = 0; m < device->member_count; m++)
        yk_storage_release(&memory->storage, &device->members[m]);
    struct yk_mapping *mapping, *next;
    LL_FOREACH_SAFE(memory->mappings, mapping, next) {
        yk_region_clear(&mapping->written);
        free(mapping);
    }
    if (memory->contents)
        free_contents(memory->contents);
    if (!memory->parent && !(memory->flags & CL_MEM_USE_HOST_PTR))
        free(memory->storage.host);
    yk_release(memory->parent);
    yk_release(memory->context);
}

static struct yk_memory *new_memory(struct yk_context *context, cl_mem_flags flags, size_t size)
{
    struct yk_memory *memory = yk_object_new(YK_OBJECT_MEMORY, sizeof *memory, clear_memory);
    if (memory) {
        memory->context = yk_retain(context);
        memory->root = memory;
        memory->flags = flags;
        memory->storage.size = size;
    }
    return memory;
}

/* The host's copy costs nothing until it is touched, which a GPU's scratch buffer never is. */
static struct yk_memory *new_root(struct yk_context *context, cl_mem_flags flags, size_t size,
                                  void *host_pointer)
{
    struct yk_memory *memory = new_memory(context, flags, size);
    if (!memory)
        return NULL;
    void *host = flags & CL_MEM_USE_HOST_PTR ? host_pointer : NULL;
    if (host || posix_memalign(&host, yk_device()->alignment, size) == 0)
        memory->storage.host = host;
    memory->contents = calloc(1, sizeof *memory->contents);
    if (memory->storage.host && memory->contents &&
        yk_region_add_range(&memory->contents->holders.held[YK_HOST], 0, host_pointer ? size : 0))
        return memory;
    yk_release(memory);
    return NULL;
}

struct yk_memory *yk_buffer_new(struct yk_context *context, cl_mem_flags flags, size_t size,
                                void *host_pointer)
{
    struct yk_memory *memory = new_root(context, flags, size, host_pointer);
    if (memory && flags & CL_MEM_COPY_HOST_PTR)
        memcpy(memory->storage.host, host_pointer, size);
    return memory;
}

struct yk_memory *yk_view_new(struct yk_memory *parent, cl_mem_flags flags, size_t offset,
                              size_t size)
{
    struct yk_memory *memory = new_memory(parent->context, flags, size);
    if (memory) {
        memory->parent = yk_retain(parent);
        memory->root = parent->root;
        memory->storage.parent = &parent->storage;
        memory->storage.offset = parent->storage.offset + offset;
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
    struct yk_memory *memory = new_root(context, flags, own.slice_pitch * own.depth, host_pointer);
    if (!memory)
        return NULL;
    memory->storage.image = own;
    memory->contents->holders.only_host_fills = true;
    if (flags & CL_MEM_COPY_HOST_PTR) {
        struct yk_step step = {
            .kind = YK_STEP_COPY,
            .target = &memory->storage,
            .copy = {.from = {host_pointer, 0, layout->row_pitch, layout->slice_pitch},
                     .to = {NULL, 0, own.row_pitch, own.slice_pitch},
                     .extent = {row_size, own.height, own.depth}},
        };
        yk_step_run_on_host(&step);
    }
    return memory;
}

size_t yk_memory_place(const struct yk_memory *root, size_t member)
{
    return yk_storage_is_shared(&root->storage, &yk_device()->members[member])
               ? YK_HOST
               : yk_place_of(member);
}
