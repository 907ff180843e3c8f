/* Reads, writes, copies, fills and maps. All but the fills move a box of bytes. */
#include "tests/paced_gpu/paced_gpu.h"

#include <utlist.h>

enum {
    LARGEST_PATTERN = 128
};

/* One end of a move. Its bytes are NULL if the client's description of it is invalid. */
struct end {
    cl_mem memory; /* NULL for the host */
    struct place place;
};

struct move {
    struct place to, from;
    size_t extent[3];
};

struct fill {
    size_t origin[3], region[3];
    size_t pattern_size;
    _Alignas(cl_float4) unsigned char pattern[LARGEST_PATTERN];
};

void copy_box(struct place to, struct place from, const size_t *extent)
{
    for (size_t z = 0; z < extent[2]; z++)
        for (size_t y = 0; y < extent[1]; y++)
            memmove(to.bytes + z * to.slice_pitch + y * to.row_pitch,
                    from.bytes + z * from.slice_pitch + y * from.row_pitch, extent[0]);
}

static size_t span_of(struct place place, const size_t *extent)
{
    return (extent[2] - 1) * place.slice_pitch + (extent[1] - 1) * place.row_pitch + extent[0];
}

static struct place shifted(struct place place, const size_t *origin, size_t pixel_size)
{
    place.bytes +=
        origin[2] * place.slice_pitch + origin[1] * place.row_pitch + origin[0] * pixel_size;
    return place;
}

struct place host_pixels(cl_mem image, const void *bytes, const size_t *region, size_t row_pitch,
                         size_t slice_pitch)
{
    /* The layers of a 1D array are its second coordinate, but lie a slice pitch apart. */
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice_pitch)
        row_pitch = slice_pitch;
    row_pitch = row_pitch ? row_pitch : region[0] * image->pixel_size;
    return (struct place){(unsigned char *)bytes, row_pitch,
                          slice_pitch ? slice_pitch : row_pitch * region[1]};
}

static struct end pixels_of(cl_mem memory, const size_t *origin, const size_t *region)
{
    for (size_t d = 0; d < 3; d++)
        if (!region[d] || region[d] > memory->shape[d] || origin[d] > memory->shape[d] - region[d])
            return (struct end){memory};
    return (struct end){memory, shifted(memory->device, origin, memory->pixel_size)};
}

static struct end range_of(cl_mem buffer, size_t offset, size_t size)
{
    return pixels_of(buffer, (size_t[]){offset, 0, 0}, (size_t[]){size, 1, 1});
}

/* In the buffer, or without one at `host`. */
static struct end rect_of(cl_mem buffer, const void *host, const size_t *origin,
                          const size_t *extent, size_t row_pitch, size_t slice_pitch)
{
    struct place whole = {buffer ? buffer->device.bytes : (unsigned char *)host,
                          row_pitch ? row_pitch : extent[0]};
    whole.slice_pitch = slice_pitch ? slice_pitch : whole.row_pitch * extent[1];
    const size_t reach[] = {origin[0] + extent[0], origin[1] + extent[1], origin[2] + extent[2]};
    if (whole.row_pitch >= extent[0] && reach[0] > whole.row_pitch)
        die("a rect's rows reach past their pitch, which not every driver allows");
    if (!whole.bytes || !extent[0] || !extent[1] || !extent[2] || whole.row_pitch < extent[0] ||
        whole.slice_pitch < whole.row_pitch * extent[1] || whole.slice_pitch % whole.row_pitch ||
        (buffer && span_of(whole, reach) > buffer->size))
        return (struct end){buffer};
    return (struct end){buffer, shifted(whole, origin, 1)};
}

static void run_on_device(cl_event command, size_t bytes)
{
    command->engine = KERNELS;
    command->seconds =
        settings.launch_seconds + (double)bytes / (DEVICE_MEMORY_SPEED_UP * settings.link_rate);
}

static cl_int perform_move(cl_event command)
{
    const struct move *move = command->work;
    copy_box(move->to, move->from, move->extent);
    return CL_SUCCESS;
}

static cl_event new_move(cl_command_queue queue, cl_command_type type, struct end to,
                         struct end from, const size_t *extent, bool pinned)
{
    cl_event command = new_command(queue, type);
    const struct move move = {to.place, from.place, {extent[0], extent[1], extent[2]}};
    command->work = duplicate(&move, sizeof move);
    command->perform = perform_move;
    if (to.memory)
        add_use(command, to.memory, true);
    if (from.memory)
        add_use(command, from.memory, false);
    size_t bytes = extent[0] * extent[1] * extent[2];
    if (to.memory && from.memory) {
        run_on_device(command, bytes);
        return command;
    }
    command->engine = to.memory ? UPLOADS : DOWNLOADS;
    command->pinned = pinned;
    command->link_bytes = bytes;
    command->seconds = settings.copy_seconds +
                       (double)bytes * (pinned ? 1 : ORDINARY_SLOWDOWN) / settings.link_rate;
    return command;
}

static cl_int enqueue_move(cl_command_queue queue, cl_command_type type, struct end to,
                           struct end from, const size_t *extent, bool blocking, struct order order)
{
    if (!to.place.bytes || !from.place.bytes)
        return CL_INVALID_VALUE;
    if (to.memory && from.memory)
        return submit(new_move(queue, type, to, from, extent, false), false, order);
    if (to.memory ? to.memory->flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY)
                  : from.memory->flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY))
        return CL_INVALID_OPERATION;
    struct place host = to.memory ? from.place : to.place;
    pthread_mutex_lock(&lock);
    bool pinned = is_pinned(queue->object.context, host.bytes, span_of(host, extent));
    pthread_mutex_unlock(&lock);
    return submit(new_move(queue, type, to, from, extent, pinned), blocking || !pinned, order);
}

void upload_contents(cl_mem root, struct place from, const size_t *extent)
{
    cl_context context = root->object.context;
    cl_command_queue queue = dispatch.clCreateCommandQueue(context, context->device, 0, NULL);
    pthread_mutex_lock(&lock);
    bool pinned = is_pinned(context, from.bytes, span_of(from, extent));
    pthread_mutex_unlock(&lock);
    submit(new_move(queue, CL_COMMAND_WRITE_BUFFER, (struct end){root, root->device},
                    (struct end){NULL, from}, extent, pinned),
           true, (struct order){0});
    release(queue);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *host, ORDER_PARAMETERS)
{
    return enqueue_move(queue, CL_COMMAND_READ_BUFFER, (struct end){NULL, {host}},
                        range_of(buffer, offset, size), (size_t[]){size, 1, 1}, blocking, ORDER);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *host, ORDER_PARAMETERS)
{
    return enqueue_move(queue, CL_COMMAND_WRITE_BUFFER, range_of(buffer, offset, size),
                        (struct end){NULL, {(unsigned char *)host}}, (size_t[]){size, 1, 1},
                        blocking, ORDER);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, ORDER_PARAMETERS)
{
    size_t source = from->offset + from_offset, target = to->offset + to_offset;
    if (from->root == to->root && source < target + size && target < source + size)
        return CL_MEM_COPY_OVERLAP;
    return enqueue_move(queue, CL_COMMAND_COPY_BUFFER, range_of(to, to_offset, size),
                        range_of(from, from_offset, size), (size_t[]){size, 1, 1}, false, ORDER);
}

static cl_int read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                        const size_t *origin, const size_t *host_origin, const size_t *extent,
                        size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                        size_t host_slice_pitch, void *host, ORDER_PARAMETERS)
{
    return enqueue_move(queue, CL_COMMAND_READ_BUFFER_RECT,
                        rect_of(NULL, host, host_origin, extent, host_row_pitch, host_slice_pitch),
                        rect_of(buffer, NULL, origin, extent, row_pitch, slice_pitch), extent,
                        blocking, ORDER);
}

static cl_int write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         const size_t *origin, const size_t *host_origin, const size_t *extent,
                         size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                         size_t host_slice_pitch, const void *host, ORDER_PARAMETERS)
{
    return enqueue_move(queue, CL_COMMAND_WRITE_BUFFER_RECT,
                        rect_of(buffer, NULL, origin, extent, row_pitch, slice_pitch),
                        rect_of(NULL, host, host_origin, extent, host_row_pitch, host_slice_pitch),
                        extent, blocking, ORDER);
}

static cl_int copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                        const size_t *to_origin, const size_t *extent, size_t from_row_pitch,
                        size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                        ORDER_PARAMETERS)
{
    return enqueue_move(queue, CL_COMMAND_COPY_BUFFER_RECT,
                        rect_of(to, NULL, to_origin, extent, to_row_pitch, to_slice_pitch),
                        rect_of(from, NULL, from_origin, extent, from_row_pitch, from_slice_pitch),
                        extent, false, ORDER);
}

#define EXTENT(memory, region)                                                                     \
    ((size_t[]){(region)[0] * (memory)->pixel_size, (region)[1], (region)[2]})

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                         const size_t *origin, const size_t *region, size_t row_pitch,
                         size_t slice_pitch, void *host, ORDER_PARAMETERS)
{
    struct end to = {NULL, host_pixels(image, host, region, row_pitch, slice_pitch)};
    return enqueue_move(queue, CL_COMMAND_READ_IMAGE, to, pixels_of(image, origin, region),
                        EXTENT(image, region), blocking, ORDER);
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, const void *host, ORDER_PARAMETERS)
{
    struct end from = {NULL, host_pixels(image, host, region, row_pitch, slice_pitch)};
    return enqueue_move(queue, CL_COMMAND_WRITE_IMAGE, pixels_of(image, origin, region), from,
                        EXTENT(image, region), blocking, ORDER);
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                         const size_t *to_origin, const size_t *region, ORDER_PARAMETERS)
{
    if (from->pixel_size != to->pixel_size)
        return CL_IMAGE_FORMAT_MISMATCH;
    return enqueue_move(queue, CL_COMMAND_COPY_IMAGE, pixels_of(to, to_origin, region),
                        pixels_of(from, from_origin, region), EXTENT(to, region), false, ORDER);
}

/* Rows without gaps, from any offset. */
static struct end packed_in(cl_mem buffer, size_t offset, const size_t *extent)
{
    struct end end = range_of(buffer, offset, extent[0] * extent[1] * extent[2]);
    end.place.row_pitch = extent[0];
    end.place.slice_pitch = extent[0] * extent[1];
    return end;
}

static cl_int copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                   const size_t *origin, const size_t *region, size_t offset,
                                   ORDER_PARAMETERS)
{
    const size_t *extent = EXTENT(image, region);
    return enqueue_move(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, packed_in(buffer, offset, extent),
                        pixels_of(image, origin, region), extent, false, ORDER);
}

static cl_int copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                   size_t offset, const size_t *origin, const size_t *region,
                                   ORDER_PARAMETERS)
{
    const size_t *extent = EXTENT(image, region);
    return enqueue_move(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, pixels_of(image, origin, region),
                        packed_in(buffer, offset, extent), extent, false, ORDER);
}

static cl_int perform_fill(cl_event command)
{
    const struct fill *fill = command->work;
    cl_mem memory = command->uses[0].memory;
    if (command->type == CL_COMMAND_FILL_IMAGE) {
        pthread_mutex_lock(&pocl.turn);
        cl_int status = pocl.calls->clEnqueueFillImage(pocl.queue, memory->real, fill->pattern,
                                                       fill->origin, fill->region, 0, NULL, NULL);
        pocl.calls->clFinish(pocl.queue);
        pthread_mutex_unlock(&pocl.turn);
        return status;
    }
    unsigned char *bytes = memory->device.bytes + fill->origin[0];
    size_t size = fill->region[0];
    memcpy(bytes, fill->pattern, fill->pattern_size);
    for (size_t done = fill->pattern_size; done < size; done *= 2)
        memcpy(bytes + done, bytes, done < size - done ? done : size - done);
    return CL_SUCCESS;
}

static cl_int enqueue_fill(cl_command_queue queue, cl_command_type type, cl_mem memory,
                           const void *pattern, size_t pattern_size, const size_t *origin,
                           const size_t *region, struct order order)
{
    if (!pattern || !pixels_of(memory, origin, region).place.bytes)
        return CL_INVALID_VALUE;
    cl_event command = new_command(queue, type);
    struct fill *fill = command->work = allocate(1, sizeof *fill);
    memcpy(fill->origin, origin, sizeof fill->origin);
    memcpy(fill->region, region, sizeof fill->region);
    memcpy(fill->pattern, pattern, fill->pattern_size = pattern_size);
    command->perform = perform_fill;
    add_use(command, memory, true);
    run_on_device(command, memory->pixel_size * region[0] * region[1] * region[2]);
    return submit(command, false, order);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                          size_t pattern_size, size_t offset, size_t size, ORDER_PARAMETERS)
{
    if (!pattern_size || LARGEST_PATTERN % pattern_size || offset % pattern_size ||
        size % pattern_size)
        return CL_INVALID_VALUE;
    return enqueue_fill(queue, CL_COMMAND_FILL_BUFFER, buffer, pattern, pattern_size,
                        (size_t[]){offset, 0, 0}, (size_t[]){size, 1, 1}, ORDER);
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *colour,
                         const size_t *origin, const size_t *region, ORDER_PARAMETERS)
{
    return enqueue_fill(queue, CL_COMMAND_FILL_IMAGE, image, colour, sizeof(cl_float4), origin,
                        region, ORDER);
}

/* A map or an unmap, which may have nothing to move. */
static cl_event new_map_command(cl_command_queue queue, cl_command_type type, cl_mem memory,
                                const struct mapping *mapping, bool moves)
{
    const struct end device = {memory, mapping->device}, host = {NULL, mapping->host};
    bool pinned = memory->flags & CL_MEM_ALLOC_HOST_PTR;
    if (moves && type == CL_COMMAND_UNMAP_MEM_OBJECT)
        return new_move(queue, type, device, host, mapping->extent, pinned);
    if (moves)
        return new_move(queue, type, host, device, mapping->extent, pinned);
    cl_event command = new_command(queue, type);
    add_use(command, memory, false);
    return command;
}

static void *map(cl_command_queue queue, cl_command_type type, cl_mem memory, bool blocking,
                 cl_map_flags flags, const size_t *origin, const size_t *region, struct order order,
                 cl_int *status_out)
{
    const struct place device = pixels_of(memory, origin, region).place;
    if (!device.bytes)
        return with_status(NULL, CL_INVALID_VALUE, status_out);
    cl_mem root = memory->root;
    pthread_mutex_lock(&lock);
    if (!root->host.bytes)
        root->host.bytes = allocate_pages(root->size);
    struct place host = memory->host;
    host.bytes = root->host.bytes + memory->offset;
    struct mapping mapping = {device, shifted(host, origin, memory->pixel_size),
                              .writes = flags != CL_MAP_READ};
    memcpy(mapping.extent, EXTENT(memory, region), sizeof mapping.extent);
    bool moves = root->resident && !(flags & CL_MAP_WRITE_INVALIDATE_REGION);
    pthread_mutex_unlock(&lock);

    cl_int status = submit(new_map_command(queue, type, memory, &mapping, moves), blocking, order);
    if (status != CL_SUCCESS)
        return with_status(NULL, status, status_out);
    struct mapping *kept = duplicate(&mapping, sizeof mapping);
    pthread_mutex_lock(&lock);
    LL_PREPEND(memory->mappings, kept);
    root->map_count++;
    pthread_mutex_unlock(&lock);
    return with_status(mapping.host.bytes, CL_SUCCESS, status_out);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, ORDER_PARAMETERS, cl_int *status)
{
    return map(queue, CL_COMMAND_MAP_BUFFER, buffer, blocking, flags, (size_t[]){offset, 0, 0},
               (size_t[]){size, 1, 1}, ORDER, status);
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                       const size_t *origin, const size_t *region, size_t *row_pitch,
                       size_t *slice_pitch, ORDER_PARAMETERS, cl_int *status)
{
    if (!row_pitch)
        return with_status(NULL, CL_INVALID_VALUE, status);
    *row_pitch = image->host.row_pitch;
    bool has_slices =
        image->type == CL_MEM_OBJECT_IMAGE3D || image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    if (slice_pitch)
        *slice_pitch = has_slices                                   ? image->host.slice_pitch
                       : image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? image->host.row_pitch
                                                                    : 0;
    return map(queue, CL_COMMAND_MAP_IMAGE, image, blocking, flags, origin, region, ORDER, status);
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *pointer, ORDER_PARAMETERS)
{
    cl_mem root = memory->root;
    struct mapping *mapping;
    bool moves = false;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(memory->mappings, mapping, host.bytes, pointer);
    if (mapping) {
        LL_DELETE(memory->mappings, mapping);
        root->map_count--;
        moves = mapping->writes && root->resident;
        root->filled_on_host |= mapping->writes && !root->resident;
    }
    pthread_mutex_unlock(&lock);
    if (!mapping)
        return CL_INVALID_VALUE;
    cl_event command = new_map_command(queue, CL_COMMAND_UNMAP_MEM_OBJECT, memory, mapping, moves);
    free(mapping);
    return submit(command, false, ORDER);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                      cl_mem_migration_flags flags, ORDER_PARAMETERS)
{
    return submit(new_command(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS), false, ORDER);
}

void add_transfer_calls(void)
{
    dispatch.clEnqueueReadBuffer = read_buffer;
    dispatch.clEnqueueWriteBuffer = write_buffer;
    dispatch.clEnqueueCopyBuffer = copy_buffer;
    dispatch.clEnqueueReadBufferRect = read_rect;
    dispatch.clEnqueueWriteBufferRect = write_rect;
    dispatch.clEnqueueCopyBufferRect = copy_rect;
    dispatch.clEnqueueReadImage = read_image;
    dispatch.clEnqueueWriteImage = write_image;
    dispatch.clEnqueueCopyImage = copy_image;
    dispatch.clEnqueueCopyImageToBuffer = copy_image_to_buffer;
    dispatch.clEnqueueCopyBufferToImage = copy_buffer_to_image;
    dispatch.clEnqueueFillBuffer = fill_buffer;
    dispatch.clEnqueueFillImage = fill_image;
    dispatch.clEnqueueMapBuffer = map_buffer;
    dispatch.clEnqueueMapImage = map_image;
    dispatch.clEnqueueUnmapMemObject = unmap;
    dispatch.clEnqueueMigrateMemObjects = migrate;
}
