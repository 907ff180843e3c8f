#include "icd/api/memory.h"
#include "icd/queue/capacity.h"

static cl_int create_buffer(cl_context handle, const cl_mem_properties *properties,
                            cl_mem_flags flags, size_t size, void *host_pointer,
                            struct yk_memory **buffer)
{
    REQUIRE_CONTEXT(context, handle);
    REQUIRE(!properties || !*properties, CL_INVALID_PROPERTY, "buffers have no properties");
    TRY(yk_check_memory_flags(flags));
    REQUIRE(size > 0 && yk_capacity_takes(yk_device(), size), CL_INVALID_BUFFER_SIZE,
            "the size is 0, or above the device's limit");
    TRY(yk_check_host_pointer(flags, host_pointer));
    *buffer = yk_buffer_new(context, flags ? flags : CL_MEM_READ_WRITE, size, host_pointer);
    TRY(yk_check_made(buffer));
    yk_keep_properties(&(*buffer)->properties, properties);
    return CL_SUCCESS;
}

cl_mem yk_api_create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t size, void *host_pointer,
                                            cl_int *status)
{
    CREATE(memory, status, create_buffer, context, properties, flags, size, host_pointer);
}

cl_mem yk_api_create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host_pointer,
                            cl_int *status)
{
    return yk_api_create_buffer_with_properties(context, NULL, flags, size, host_pointer, status);
}

static cl_int create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                                const cl_buffer_region *part, struct yk_memory **view)
{
    REQUIRE_MEMORY_OBJECT(parent, handle);
    REQUIRE(!parent->parent && !parent->storage.image.type, CL_INVALID_MEM_OBJECT,
            "an image or a sub-buffer has no sub-buffers");
    TRY(yk_inherit_flags(parent, &flags));
    REQUIRE(type == CL_BUFFER_CREATE_TYPE_REGION && part, CL_INVALID_VALUE, "not a region");
    REQUIRE(part->size > 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
    REQUIRE(yk_range_fits(part->origin, part->size, parent->storage.size), CL_INVALID_VALUE,
            "it reaches past its parent's end");
    /* What suits the lead will do: a stricter member sits out the launches that use it. */
    REQUIRE(part->origin % yk_device()->lead->limits.alignment == 0,
            CL_MISALIGNED_SUB_BUFFER_OFFSET, "its origin is not aligned");
    *view = yk_view_new(parent, flags, part->origin, part->size);
    REQUIRE_MEMORY(*view);
    return CL_SUCCESS;
}

cl_mem yk_api_create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *part, cl_int *status)
{
    CREATE(memory, status, create_sub_buffer, parent, flags, type, part);
}

static cl_int find_range(const struct yk_queue *queue, cl_mem handle, size_t offset, size_t size,
                         struct yk_side *side)
{
    *side = (struct yk_side){.rect.start = offset};
    TRY(yk_find_buffer(queue, handle, &side->memory));
    REQUIRE(yk_range_fits(offset, size, side->memory->storage.size), CL_INVALID_VALUE,
            "the range reaches past the buffer's end");
    return CL_SUCCESS;
}

static struct yk_side in_application(const void *pointer)
{
    return (struct yk_side){.rect.address = (unsigned char *)pointer};
}

cl_int yk_api_enqueue_read_buffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking,
                                  size_t offset, size_t size, void *pointer, cl_uint count,
                                  const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side from;
    TRY(find_range(queue, buffer, offset, size, &from));
    return yk_submit_copy(queue, CL_COMMAND_READ_BUFFER, from, in_application(pointer),
                          (uint64_t[]){size, 1, 1}, (struct yk_waits){count, events, event},
                          blocking);
}

cl_int yk_api_enqueue_write_buffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking,
                                   size_t offset, size_t size, const void *pointer, cl_uint count,
                                   const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side to;
    TRY(find_range(queue, buffer, offset, size, &to));
    return yk_submit_copy(queue, CL_COMMAND_WRITE_BUFFER, in_application(pointer), to,
                          (uint64_t[]){size, 1, 1}, (struct yk_waits){count, events, event},
                          blocking);
}

cl_int yk_api_enqueue_copy_buffer(cl_command_queue handle, cl_mem source, cl_mem target,
                                  size_t source_offset, size_t target_offset, size_t size,
                                  cl_uint count, const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side from, to;
    TRY(find_range(queue, source, source_offset, size, &from));
    TRY(find_range(queue, target, target_offset, size, &to));
    REQUIRE(size > 0, CL_INVALID_VALUE, "the size is 0");
    return yk_submit_copy(queue, CL_COMMAND_COPY_BUFFER, from, to, (uint64_t[]){size, 1, 1},
                          (struct yk_waits){count, events, event}, false);
}

cl_int yk_api_enqueue_fill_buffer(cl_command_queue handle, cl_mem buffer, const void *bytes,
                                  size_t pattern_size, size_t offset, size_t size, cl_uint count,
                                  const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side to;
    TRY(find_range(queue, buffer, offset, size, &to));
    REQUIRE(bytes && __builtin_popcountll(pattern_size) == 1 && pattern_size <= YK_MAX_PATTERN,
            CL_INVALID_VALUE, "the pattern's size is not a power of 2 up to 128");
    REQUIRE(offset % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
            "the range is not made of whole patterns");
    const struct yk_waits waits = {count, events, event};
    TRY(yk_check_waits(queue, waits));
    struct yk_fill_pattern pattern = {.size = pattern_size};
    memcpy(pattern.bytes, bytes, pattern_size);
    return yk_submit(queue, CL_COMMAND_FILL_BUFFER,
                     yk_fill_command(to.memory, &to.rect, (uint64_t[]){size, 1, 1}, &pattern),
                     waits, false);
}

static cl_int map_buffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, struct yk_waits waits,
                         void **pointer)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side side;
    TRY(find_range(queue, buffer, offset, size, &side));
    REQUIRE(size > 0, CL_INVALID_VALUE, "the size is 0");
    return yk_submit_map(queue, CL_COMMAND_MAP_BUFFER, side, (uint64_t[]){size, 1, 1}, flags, waits,
                         blocking, pointer);
}

void *yk_api_enqueue_map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                                const cl_event *events, cl_event *event, cl_int *status)
{
    void *pointer = NULL;
    yk_created(map_buffer(queue, buffer, blocking, flags, offset, size,
                          (struct yk_waits){count, events, event}, &pointer),
               NULL, status);
    return pointer;
}

/* x + y * row_pitch + z * slice_pitch, or false if that is beyond any memory. */
static bool locate(const struct yk_rect *rect, size_t x, size_t y, size_t z, uint64_t *offset)
{
    uint64_t rows, slices;
    return !__builtin_mul_overflow(y, rect->row_pitch, &rows) &&
           !__builtin_mul_overflow(z, rect->slice_pitch, &slices) &&
           (x | rows | slices) < YK_REGION_LIMIT / 4 && (*offset = x + rows + slices, true);
}

/* Completes a side whose memory or address, and whose pitches, are set. */
static cl_int place_rect(struct yk_side *side, const size_t *origin, const size_t *region,
                         uint64_t extent[3])
{
    REQUIRE(origin && region, CL_INVALID_VALUE, "no origin or no region");
    REQUIRE(region[0] && region[1] && region[2], CL_INVALID_VALUE, "the region is empty");
    struct yk_rect *rect = &side->rect;
    rect->row_pitch = rect->row_pitch ? rect->row_pitch : region[0];
    REQUIRE(rect->row_pitch >= region[0], CL_INVALID_VALUE, "the row pitch is less than a row");
    uint64_t slice_size, size;
    REQUIRE(locate(rect, 0, region[1], 0, &slice_size), CL_INVALID_VALUE,
            "the region is too large");
    rect->slice_pitch = rect->slice_pitch ? rect->slice_pitch : slice_size;
    REQUIRE(rect->slice_pitch >= slice_size && rect->slice_pitch % rect->row_pitch == 0,
            CL_INVALID_VALUE, "the slice pitch is less than a slice, or not made of whole rows");
    REQUIRE(locate(rect, origin[0], origin[1], origin[2], &rect->start) &&
                locate(rect, region[0], region[1] - 1, region[2] - 1, &size) &&
                (!side->memory || yk_range_fits(rect->start, size, side->memory->storage.size)),
            CL_INVALID_VALUE, "the region reaches past the buffer's end");
    for (size_t d = 0; d < 3; d++)
        extent[d] = region[d];
    return CL_SUCCESS;
}

/* A side as the application states it: `buffer` is NULL for its own memory. */
struct stated_rect {
    const cl_mem *buffer;
    const void *pointer;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

static cl_int copy_rect(cl_command_queue handle, cl_command_type type,
                        const struct stated_rect stated[2], const size_t *region,
                        struct yk_waits waits, bool blocking)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side sides[2];
    uint64_t extent[3];
    for (size_t i = 0; i < 2; i++) {
        sides[i] = in_application(stated[i].pointer);
        sides[i].rect.row_pitch = stated[i].row_pitch;
        sides[i].rect.slice_pitch = stated[i].slice_pitch;
        if (stated[i].buffer)
            TRY(yk_find_buffer(queue, *stated[i].buffer, &sides[i].memory));
    }
    for (size_t i = 0; i < 2; i++)
        TRY(place_rect(&sides[i], stated[i].origin, region, extent));
    REQUIRE(sides[0].memory != sides[1].memory ||
                sides[0].rect.row_pitch == sides[1].rect.row_pitch ||
                sides[0].rect.slice_pitch == sides[1].rect.slice_pitch,
            CL_INVALID_VALUE, "within one buffer, the pitches must agree");
    return yk_submit_copy(queue, type, sides[0], sides[1], extent, waits, blocking);
}

cl_int yk_api_enqueue_read_buffer_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                       const size_t *origin, const size_t *host_origin,
                                       const size_t *region, size_t row_pitch, size_t slice_pitch,
                                       size_t host_row_pitch, size_t host_slice_pitch,
                                       void *pointer, cl_uint count, const cl_event *events,
                                       cl_event *event)
{
    const struct stated_rect sides[] = {
        {&buffer, NULL, origin, row_pitch, slice_pitch},
        {NULL, pointer, host_origin, host_row_pitch, host_slice_pitch},
    };
    return copy_rect(queue, CL_COMMAND_READ_BUFFER_RECT, sides, region,
                     (struct yk_waits){count, events, event}, blocking);
}

cl_int yk_api_enqueue_write_buffer_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                        const size_t *origin, const size_t *host_origin,
                                        const size_t *region, size_t row_pitch, size_t slice_pitch,
                                        size_t host_row_pitch, size_t host_slice_pitch,
                                        const void *pointer, cl_uint count, const cl_event *events,
                                        cl_event *event)
{
    const struct stated_rect sides[] = {
        {NULL, pointer, host_origin, host_row_pitch, host_slice_pitch},
        {&buffer, NULL, origin, row_pitch, slice_pitch},
    };
    return copy_rect(queue, CL_COMMAND_WRITE_BUFFER_RECT, sides, region,
                     (struct yk_waits){count, events, event}, blocking);
}

cl_int yk_api_enqueue_copy_buffer_rect(cl_command_queue queue, cl_mem source, cl_mem target,
                                       const size_t *source_origin, const size_t *target_origin,
                                       const size_t *region, size_t source_row_pitch,
                                       size_t source_slice_pitch, size_t target_row_pitch,
                                       size_t target_slice_pitch, cl_uint count,
                                       const cl_event *events, cl_event *event)
{
    const struct stated_rect sides[] = {
        {&source, NULL, source_origin, source_row_pitch, source_slice_pitch},
        {&target, NULL, target_origin, target_row_pitch, target_slice_pitch},
    };
    return copy_rect(queue, CL_COMMAND_COPY_BUFFER_RECT, sides, region,
                     (struct yk_waits){count, events, event}, false);
}
