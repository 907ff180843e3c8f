/* Reading, writing, copying, filling and mapping images: all are rects of the host's copy. */
#include "icd/api/memory.h"

static bool layer_is_y(const struct yk_side *side)
{
    return side->memory->storage.image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

/* The extent counts bytes, then the region's second and third sizes; so for a 1D array, whose
 * second coordinate is the layer, a row's pitch is a layer's. */
static cl_int find_pixels(const struct yk_queue *queue, cl_mem handle, const size_t *origin,
                          const size_t *region, struct yk_side *side, uint64_t extent[3])
{
    *side = (struct yk_side){0};
    TRY(yk_find_image(queue, handle, &side->memory));
    REQUIRE(origin && region, CL_INVALID_VALUE, "no origin or no region");
    const struct yk_image_layout *image = &side->memory->storage.image;
    bool layered = layer_is_y(side);
    const size_t sizes[] = {image->width, layered ? image->depth : image->height,
                            layered ? 1 : image->depth};
    for (size_t d = 0; d < 3; d++) {
        REQUIRE(region[d] > 0 && yk_range_fits(origin[d], region[d], sizes[d]), CL_INVALID_VALUE,
                "the region is empty, or reaches outside the image");
        extent[d] = region[d] * (d == 0 ? image->pixel_size : 1);
    }
    struct yk_rect *rect = &side->rect;
    rect->row_pitch = layered ? image->slice_pitch : image->row_pitch;
    rect->slice_pitch = image->slice_pitch;
    rect->start =
        origin[0] * image->pixel_size + origin[1] * rect->row_pitch + origin[2] * rect->slice_pitch;
    return CL_SUCCESS;
}

static cl_int exchange(cl_command_queue handle, cl_command_type type, cl_mem image,
                       const size_t *origin, const size_t *region, struct yk_rect rect,
                       struct yk_waits waits, bool blocking)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side pixels;
    uint64_t extent[3], least;
    TRY(find_pixels(queue, image, origin, region, &pixels, extent));
    rect.row_pitch = rect.row_pitch ? rect.row_pitch : extent[0];
    REQUIRE(
        rect.row_pitch >= extent[0] &&
            !__builtin_mul_overflow(rect.row_pitch, layer_is_y(&pixels) ? 1 : extent[1], &least),
        CL_INVALID_VALUE, "the row pitch is less than a row");
    rect.slice_pitch = rect.slice_pitch ? rect.slice_pitch : least;
    REQUIRE(rect.slice_pitch >= least, CL_INVALID_VALUE, "the slice pitch is less than a slice");
    if (layer_is_y(&pixels))
        rect.row_pitch = rect.slice_pitch;
    const struct yk_side application = {.rect = rect};
    bool reads = type == CL_COMMAND_READ_IMAGE;
    return yk_submit_copy(queue, type, reads ? pixels : application, reads ? application : pixels,
                          extent, waits, blocking);
}

cl_int yk_api_enqueue_read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                 const size_t *origin, const size_t *region, size_t row_pitch,
                                 size_t slice_pitch, void *pointer, cl_uint count,
                                 const cl_event *events, cl_event *event)
{
    return exchange(queue, CL_COMMAND_READ_IMAGE, image, origin, region,
                    (struct yk_rect){pointer, 0, row_pitch, slice_pitch},
                    (struct yk_waits){count, events, event}, blocking);
}

cl_int yk_api_enqueue_write_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                  const size_t *origin, const size_t *region, size_t row_pitch,
                                  size_t slice_pitch, const void *pointer, cl_uint count,
                                  const cl_event *events, cl_event *event)
{
    return exchange(queue, CL_COMMAND_WRITE_IMAGE, image, origin, region,
                    (struct yk_rect){(unsigned char *)pointer, 0, row_pitch, slice_pitch},
                    (struct yk_waits){count, events, event}, blocking);
}

cl_int yk_api_enqueue_copy_image(cl_command_queue handle, cl_mem source, cl_mem target,
                                 const size_t *source_origin, const size_t *target_origin,
                                 const size_t *region, cl_uint count, const cl_event *events,
                                 cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side from, to;
    uint64_t extent[3];
    TRY(find_pixels(queue, source, source_origin, region, &from, extent));
    TRY(find_pixels(queue, target, target_origin, region, &to, extent));
    REQUIRE(memcmp(&from.memory->storage.image.format, &to.memory->storage.image.format,
                   sizeof(cl_image_format)) == 0,
            CL_IMAGE_FORMAT_MISMATCH, "the images differ in format");
    return yk_submit_copy(queue, CL_COMMAND_COPY_IMAGE, from, to, extent,
                          (struct yk_waits){count, events, event}, false);
}

static cl_int copy_with_buffer(cl_command_queue handle, cl_command_type type, cl_mem image,
                               const size_t *origin, const size_t *region, cl_mem buffer,
                               size_t offset, struct yk_waits waits)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side pixels, bytes;
    uint64_t extent[3];
    TRY(yk_find_buffer(queue, buffer, &bytes.memory));
    TRY(find_pixels(queue, image, origin, region, &pixels, extent));
    REQUIRE(pixels.memory->parent != bytes.memory, CL_INVALID_MEM_OBJECT,
            "the image lies on that buffer");
    bytes.rect = (struct yk_rect){NULL, offset, extent[0], extent[0] * extent[1]};
    REQUIRE(yk_range_fits(offset, bytes.rect.slice_pitch * extent[2], bytes.memory->storage.size),
            CL_INVALID_VALUE, "the pixels reach past the buffer's end");
    bool to_buffer = type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
    return yk_submit_copy(queue, type, to_buffer ? pixels : bytes, to_buffer ? bytes : pixels,
                          extent, waits, false);
}

cl_int yk_api_enqueue_copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                           const size_t *origin, const size_t *region,
                                           size_t offset, cl_uint count, const cl_event *events,
                                           cl_event *event)
{
    return copy_with_buffer(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, origin, region, buffer,
                            offset, (struct yk_waits){count, events, event});
}

cl_int yk_api_enqueue_copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                           size_t offset, const size_t *origin,
                                           const size_t *region, cl_uint count,
                                           const cl_event *events, cl_event *event)
{
    return copy_with_buffer(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, image, origin, region, buffer,
                            offset, (struct yk_waits){count, events, event});
}

cl_int yk_api_enqueue_fill_image(cl_command_queue handle, cl_mem image, const void *colour,
                                 const size_t *origin, const size_t *region, cl_uint count,
                                 const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side to;
    uint64_t extent[3];
    TRY(find_pixels(queue, image, origin, region, &to, extent));
    REQUIRE(colour, CL_INVALID_VALUE, "no colour");
    const struct yk_waits waits = {count, events, event};
    TRY(yk_check_waits(queue, waits));
    const struct yk_image_layout *layout = &to.memory->storage.image;
    struct yk_fill_pattern pixel = {.size = layout->pixel_size};
    REQUIRE(yk_member_make_pixel(yk_device()->lead, &layout->format, colour, pixel.bytes) == 0,
            CL_OUT_OF_RESOURCES, "the lead cannot fill this format");
    return yk_submit(queue, CL_COMMAND_FILL_IMAGE,
                     yk_fill_command(to.memory, &to.rect, extent, &pixel), waits, false);
}

static cl_int map_image(cl_command_queue handle, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, struct yk_waits waits, void **pointer)
{
    REQUIRE_QUEUE(queue, handle);
    struct yk_side side;
    uint64_t extent[3];
    TRY(find_pixels(queue, image, origin, region, &side, extent));
    size_t own_slice_pitch;
    TRY(yk_api_get_image_info(image, CL_IMAGE_SLICE_PITCH, sizeof(size_t), &own_slice_pitch, NULL));
    REQUIRE(row_pitch && (slice_pitch || !own_slice_pitch), CL_INVALID_VALUE,
            "no room for the pitches");
    TRY(yk_submit_map(queue, CL_COMMAND_MAP_IMAGE, side, extent, flags, waits, blocking, pointer));
    *row_pitch = side.memory->storage.image.row_pitch;
    if (slice_pitch)
        *slice_pitch = own_slice_pitch;
    return CL_SUCCESS;
}

void *yk_api_enqueue_map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                               cl_map_flags flags, const size_t *origin, const size_t *region,
                               size_t *row_pitch, size_t *slice_pitch, cl_uint count,
                               const cl_event *events, cl_event *event, cl_int *status)
{
    void *pointer = NULL;
    yk_created(map_image(queue, image, blocking, flags, origin, region, row_pitch, slice_pitch,
                         (struct yk_waits){count, events, event}, &pointer),
               NULL, status);
    return pointer;
}
