/* What holds for buffers and images alike. */
#include "icd/api/memory.h"

#include "icd/queue/verify.h"

#define HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

cl_int yk_check_memory_flags(cl_mem_flags flags)
{
    REQUIRE(!(flags & ~(YK_KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER)), CL_INVALID_VALUE,
            "not a flag of a memory object");
    REQUIRE(__builtin_popcountll(flags & YK_KERNEL_ACCESS) <= 1 &&
                __builtin_popcountll(flags & HOST_ACCESS) <= 1 &&
                (!(flags & CL_MEM_USE_HOST_PTR) || (flags & HOST_POINTER) == CL_MEM_USE_HOST_PTR),
            CL_INVALID_VALUE, "the flags exclude each other");
    return CL_SUCCESS;
}

cl_int yk_check_host_pointer(cl_mem_flags flags, const void *host_pointer)
{
    REQUIRE(!host_pointer == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)),
            CL_INVALID_HOST_PTR, "the host pointer and the flags disagree");
    return CL_SUCCESS;
}

cl_int yk_check_made(struct yk_memory **memory)
{
    if (*memory && !yk_verify_blank(*memory)) {
        yk_release(*memory);
        *memory = NULL;
    }
    REQUIRE_MEMORY(*memory);
    return CL_SUCCESS;
}

cl_int yk_inherit_flags(const struct yk_memory *parent, cl_mem_flags *flags)
{
    TRY(yk_check_memory_flags(*flags));
    REQUIRE(!(*flags & HOST_POINTER), CL_INVALID_VALUE, "a view has no host pointer of its own");
    cl_mem_flags kernel = *flags & YK_KERNEL_ACCESS, host = *flags & HOST_ACCESS;
    cl_mem_flags parent_kernel = parent->flags & YK_KERNEL_ACCESS;
    cl_mem_flags parent_host = parent->flags & HOST_ACCESS;
    REQUIRE(!kernel || !(parent_kernel & ~CL_MEM_READ_WRITE) || kernel == parent_kernel,
            CL_INVALID_VALUE, "it gives kernels more access than its parent");
    REQUIRE(!(host & ~CL_MEM_HOST_NO_ACCESS) || !parent_host || host == parent_host,
            CL_INVALID_VALUE, "it gives the host more access than its parent");
    *flags |=
        (kernel ? 0 : parent_kernel) | (host ? 0 : parent_host) | (parent->flags & HOST_POINTER);
    return CL_SUCCESS;
}

static cl_int find_memory(const struct yk_queue *queue, cl_mem handle, struct yk_memory **found)
{
    REQUIRE_MEMORY_OBJECT(memory, handle);
    REQUIRE(memory->context == queue->context, CL_INVALID_CONTEXT, "it is of another context");
    *found = memory;
    return CL_SUCCESS;
}

cl_int yk_find_buffer(const struct yk_queue *queue, cl_mem handle, struct yk_memory **buffer)
{
    TRY(find_memory(queue, handle, buffer));
    REQUIRE(!(*buffer)->storage.image.type, CL_INVALID_MEM_OBJECT, "not a buffer");
    return CL_SUCCESS;
}

cl_int yk_find_image(const struct yk_queue *queue, cl_mem handle, struct yk_memory **image)
{
    TRY(find_memory(queue, handle, image));
    REQUIRE((*image)->storage.image.type, CL_INVALID_MEM_OBJECT, "not an image");
    return CL_SUCCESS;
}

static cl_int check_host_access(const struct yk_memory *memory, bool reads, bool writes)
{
    REQUIRE(!reads || !(memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)),
            CL_INVALID_OPERATION, "its flags do not let the host read it");
    REQUIRE(!writes || !(memory->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)),
            CL_INVALID_OPERATION, "its flags do not let the host write it");
    return CL_SUCCESS;
}

static cl_int check_apart(struct yk_side from, struct yk_side to, const uint64_t extent[3])
{
    if (from.memory->root != to.memory->root)
        return CL_SUCCESS;
    struct yk_region source = {0}, target = {0};
    bool known = yk_rect_region(from.memory, &from.rect, extent, &source) &&
                 yk_rect_region(to.memory, &to.rect, extent, &target);
    bool overlap = yk_region_overlaps(&source, &target);
    yk_region_clear(&source);
    yk_region_clear(&target);
    REQUIRE_MEMORY(known);
    REQUIRE(!overlap, CL_MEM_COPY_OVERLAP, "the source and the target overlap");
    return CL_SUCCESS;
}

cl_int yk_submit_copy(struct yk_queue *queue, cl_command_type type, struct yk_side from,
                      struct yk_side to, const uint64_t extent[3], struct yk_waits waits,
                      bool blocking)
{
    REQUIRE((from.memory || from.rect.address) && (to.memory || to.rect.address), CL_INVALID_VALUE,
            "the pointer is NULL");
    TRY(yk_check_waits(queue, waits));
    if (from.memory && to.memory)
        TRY(check_apart(from, to, extent));
    else
        TRY(check_host_access(from.memory ? from.memory : to.memory, from.memory, to.memory));
    const struct yk_copy copy = {from.rect, to.rect, {extent[0], extent[1], extent[2]}};
    return yk_submit(queue, type, yk_copy_command(from.memory, to.memory, &copy), waits, blocking);
}

cl_int yk_submit_map(struct yk_queue *queue, cl_command_type type, struct yk_side side,
                     const uint64_t extent[3], cl_map_flags flags, struct yk_waits waits,
                     bool blocking, void **pointer)
{
    REQUIRE(flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~(CL_MAP_READ | CL_MAP_WRITE)),
            CL_INVALID_VALUE, "not a valid set of map flags");
    TRY(yk_check_waits(queue, waits));
    TRY(check_host_access(side.memory, flags & CL_MAP_READ, flags & ~CL_MAP_READ));
    struct yk_command *command = yk_map_command(side.memory, &side.rect, extent, flags);
    REQUIRE_MEMORY(command);
    void *address = side.memory->storage.host + side.rect.start;
    cl_int status = yk_submit(queue, type, command, waits, blocking);
    if (status == CL_SUCCESS)
        *pointer = address;
    else
        yk_mapping_free(yk_take_mapping(side.memory, address));
    return status;
}

cl_int yk_api_enqueue_unmap_mem_object(cl_command_queue queue_handle, cl_mem handle, void *pointer,
                                       cl_uint count, const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, queue_handle);
    struct yk_memory *memory;
    TRY(find_memory(queue, handle, &memory));
    const struct yk_waits waits = {count, events, event};
    TRY(yk_check_waits(queue, waits));
    struct yk_mapping *mapping = yk_take_mapping(memory, pointer);
    REQUIRE(mapping, CL_INVALID_VALUE, "the pointer is not one of its mappings");
    cl_int status = yk_submit(queue, CL_COMMAND_UNMAP_MEM_OBJECT, yk_unmap_command(memory, mapping),
                              waits, false);
    if (status == CL_SUCCESS)
        yk_mapping_free(mapping);
    else
        yk_restore_mapping(memory, mapping);
    return status;
}

/* Bytes go where a launch needs them, which is not known before its cut, so this moves none. */
cl_int yk_api_enqueue_migrate_mem_objects(cl_command_queue queue_handle, cl_uint object_count,
                                          const cl_mem *objects, cl_mem_migration_flags flags,
                                          cl_uint count, const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, queue_handle);
    REQUIRE(object_count && objects, CL_INVALID_VALUE, "no memory objects");
    REQUIRE(!(flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)),
            CL_INVALID_VALUE, "not a migration flag");
    for (cl_uint i = 0; i < object_count; i++) {
        struct yk_memory *memory;
        TRY(find_memory(queue, objects[i], &memory));
    }
    return yk_submit_marker(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS,
                            (struct yk_waits){count, events, event});
}

cl_int yk_api_get_mem_object_info(cl_mem handle, cl_mem_info name, size_t size, void *value,
                                  size_t *size_out)
{
    REQUIRE_MEMORY_OBJECT(memory, handle);
    const struct yk_storage *storage = &memory->storage;
    const struct yk_question question = {size, value, size_out};
    switch (name) {
    case CL_MEM_TYPE:
        return ANSWER(cl_mem_object_type,
                      storage->image.type ? storage->image.type : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
        return ANSWER(cl_mem_flags, memory->flags);
    case CL_MEM_SIZE:
        return ANSWER(size_t, storage->size);
    case CL_MEM_HOST_PTR:
        return ANSWER(void *, memory->flags &CL_MEM_USE_HOST_PTR ? storage->host : NULL);
    case CL_MEM_MAP_COUNT:
        return ANSWER(cl_uint, yk_count_mappings(memory));
    case CL_MEM_REFERENCE_COUNT:
        return yk_answer_references(question, &memory->object);
    case CL_MEM_CONTEXT:
        return ANSWER(cl_context, (cl_context)memory->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ANSWER(cl_mem, (cl_mem)memory->parent);
    case CL_MEM_OFFSET:
        return ANSWER(size_t, storage->image.type ? 0 : storage->offset);
    case CL_MEM_USES_SVM_POINTER:
        return ANSWER(cl_bool, CL_FALSE);
    case CL_MEM_PROPERTIES:
        return yk_answer_properties(question, &memory->properties);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int yk_api_set_mem_object_destructor_callback(cl_mem handle,
                                                 void(CL_CALLBACK *function)(cl_mem, void *),
                                                 void *user_data)
{
    REQUIRE_MEMORY_OBJECT(memory, handle);
    REQUIRE(function, CL_INVALID_VALUE, "no function");
    REQUIRE_MEMORY(yk_object_add_destructor(memory, (yk_destructor_function *)function, user_data));
    return CL_SUCCESS;
}
