/* Making images, and asking about them. */
#include "base/array.h"
#include "icd/api/memory.h"

static size_t channels_of(cl_channel_order order)
{
    switch (order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
        return 1;
    case CL_RG:
    case CL_RA:
    case CL_Rx:
        return 2;
    case CL_RGB:
    case CL_RGx:
    case CL_sRGB:
        return 3;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_RGBx:
    case CL_sRGBx:
    case CL_sRGBA:
    case CL_sBGRA:
        return 4;
    default:
        return 0;
    }
}

/* 0 for what is no format at all. */
static size_t pixel_size_of(const cl_image_format *format)
{
    cl_channel_order order = format->image_channel_order;
    bool packed = order == CL_RGB || order == CL_RGBx;
    switch (format->image_channel_data_type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
        return packed ? 2 : 0;
    case CL_UNORM_INT_101010:
        return packed ? 4 : 0;
    case CL_UNORM_INT_101010_2:
        return order == CL_RGBA ? 4 : 0;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
        return channels_of(order);
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
        return 2 * channels_of(order);
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
        return 4 * channels_of(order);
    default:
        return 0;
    }
}

static bool is_image_type(cl_mem_object_type type)
{
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

static bool is_array(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool has_height(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE3D;
}

/* The lead's formats whose pixels a fill can repeat. If it no longer answers, another member's. */
static cl_int list_formats(cl_mem_flags flags, cl_mem_object_type type, cl_image_format *formats,
                           cl_uint room, cl_uint *kept)
{
    const struct yk_member *lead = yk_device()->lead;
    cl_uint count = *kept = 0;
    cl_int status = lead->limits.images
                        ? yk_member_image_formats(lead, flags, type, room, formats, &count)
                        : CL_INVALID_VALUE;
    for (size_t m = 0; status == CL_OUT_OF_RESOURCES && m < yk_device()->member_count; m++) {
        const struct yk_member *other = &yk_device()->members[m];
        if (other != lead && other->limits.images)
            status = yk_member_image_formats(other, flags, type, room, formats, &count);
    }
    REQUIRE(status != CL_OUT_OF_RESOURCES && status != CL_OUT_OF_HOST_MEMORY, status,
            "the lead cannot list its formats");
    for (cl_uint i = 0; status == CL_SUCCESS && i < YK_MIN(count, room); i++)
        if (__builtin_popcountll(pixel_size_of(&formats[i])) == 1)
            formats[(*kept)++] = formats[i];
    return CL_SUCCESS;
}

#define MOST_FORMATS 512

cl_int yk_api_get_supported_image_formats(cl_context handle, cl_mem_flags flags,
                                          cl_mem_object_type type, cl_uint room,
                                          cl_image_format *formats, cl_uint *count)
{
    REQUIRE_CONTEXT(context, handle);
    TRY(yk_check_memory_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE));
    REQUIRE(is_image_type(type), CL_INVALID_VALUE, "not a type of image");
    REQUIRE(room || !formats, CL_INVALID_VALUE, "no room for an answer");
    cl_image_format all[MOST_FORMATS];
    cl_mem_flags access = flags & (YK_KERNEL_ACCESS | CL_MEM_KERNEL_READ_AND_WRITE);
    cl_uint found;
    TRY(list_formats(access ? access : CL_MEM_READ_WRITE, type, all, MOST_FORMATS, &found));
    if (formats)
        memcpy(formats, all, YK_MIN(found, room) * sizeof *all);
    if (count)
        *count = found;
    return CL_SUCCESS;
}

static cl_int check_format(const struct yk_image_layout *layout)
{
    cl_image_format all[MOST_FORMATS];
    cl_uint count;
    TRY(list_formats(layout->access, layout->type, all, MOST_FORMATS, &count));
    for (cl_uint i = 0; i < count; i++)
        if (memcmp(&all[i], &layout->format, sizeof *all) == 0)
            return CL_SUCCESS;
    return yk_refuse(__func__, CL_IMAGE_FORMAT_NOT_SUPPORTED, "the lead lacks this format");
}

static cl_int read_sizes(const cl_image_desc *description, struct yk_image_layout *layout)
{
    cl_mem_object_type type = layout->type = description->image_type;
    layout->width = description->image_width;
    layout->height = has_height(type) ? description->image_height : 1;
    layout->depth = type == CL_MEM_OBJECT_IMAGE3D ? description->image_depth
                    : is_array(type)              ? description->image_array_size
                                                  : 1;
    REQUIRE(layout->width && layout->height && layout->depth, CL_INVALID_IMAGE_SIZE, "a size is 0");
    REQUIRE(yk_storage_fits(&(struct yk_storage){.image = *layout}, yk_device()->lead),
            CL_INVALID_IMAGE_SIZE, "a size is above the device's limit");
    return CL_SUCCESS;
}

static cl_int read_pitches(const cl_image_desc *description, const void *host_pointer,
                           struct yk_image_layout *layout)
{
    bool has_slices = layout->type == CL_MEM_OBJECT_IMAGE3D || is_array(layout->type);
    size_t row_pitch = description->image_row_pitch, least, size;
    size_t slice_pitch = has_slices ? description->image_slice_pitch : 0;
    /* Drivers ignore pitches that describe nothing. */
    if (!host_pointer && !description->buffer)
        row_pitch = slice_pitch = 0;
    least = layout->width * layout->pixel_size;
    bool is_2d = layout->type == CL_MEM_OBJECT_IMAGE2D;
    layout->row_pitch = row_pitch && (host_pointer || is_2d) ? row_pitch : least;
    REQUIRE(layout->row_pitch > 0 && layout->row_pitch >= least &&
                layout->row_pitch % layout->pixel_size == 0,
            CL_INVALID_IMAGE_DESCRIPTOR, "the row pitch is less than a row, or not whole pixels");
    REQUIRE(!__builtin_mul_overflow(layout->row_pitch, layout->height, &least),
            CL_INVALID_IMAGE_DESCRIPTOR, "the row pitch is too large");
    layout->slice_pitch = slice_pitch ? slice_pitch : least;
    REQUIRE(layout->slice_pitch >= least && layout->slice_pitch % layout->row_pitch == 0,
            CL_INVALID_IMAGE_DESCRIPTOR, "the slice pitch is less than a slice, or not whole rows");
    REQUIRE(!__builtin_mul_overflow(layout->slice_pitch, layout->depth, &size) &&
                size < YK_REGION_LIMIT,
            CL_INVALID_IMAGE_DESCRIPTOR, "the pitches are too large");
    return CL_SUCCESS;
}

static cl_int find_backing(const struct yk_context *context, const cl_image_desc *description,
                           const struct yk_image_layout *layout, struct yk_memory **buffer)
{
    *buffer = yk_object_from(description->buffer, YK_OBJECT_MEMORY);
    const struct yk_member_limits *limits = &yk_device()->lead->limits;
    bool is_2d = layout->type == CL_MEM_OBJECT_IMAGE2D;
    REQUIRE(!is_2d || limits->image_pitch_alignment, CL_INVALID_OPERATION,
            "the device does not offer 2D images on buffers");
    REQUIRE((is_2d || layout->type == CL_MEM_OBJECT_IMAGE1D_BUFFER) && *buffer &&
                !(*buffer)->storage.image.type && (*buffer)->context == context,
            CL_INVALID_IMAGE_DESCRIPTOR, "only a 2D or a 1D buffer image lies on a buffer");
    REQUIRE(layout->slice_pitch <= (*buffer)->storage.size, CL_INVALID_IMAGE_SIZE,
            "it is larger than its buffer");
    const struct yk_storage *under = &(*buffer)->storage;
    size_t base = layout->pixel_size * YK_MAX(limits->image_base_alignment, 1);
    REQUIRE(!is_2d ||
                (layout->row_pitch % (layout->pixel_size * limits->image_pitch_alignment) == 0 &&
                 under->offset % base == 0 && (uintptr_t)under->host % base == 0),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "its row pitch or its start is not aligned");
    return CL_SUCCESS;
}

static cl_int create_image(cl_context handle, const cl_mem_properties *properties,
                           cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *host_pointer,
                           struct yk_memory **image)
{
    REQUIRE_CONTEXT(context, handle);
    REQUIRE(yk_device()->lead->limits.images, CL_INVALID_OPERATION, "the device has no images");
    REQUIRE(!properties || !*properties, CL_INVALID_PROPERTY, "images have no properties");
    TRY(yk_check_memory_flags(flags));
    size_t pixel_size = format ? pixel_size_of(format) : 0;
    REQUIRE(pixel_size, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "not a format");
    REQUIRE(description && is_image_type(description->image_type) && !description->num_mip_levels &&
                !description->num_samples,
            CL_INVALID_IMAGE_DESCRIPTOR, "not a kind of image that the device offers");
    TRY(yk_check_host_pointer(flags, host_pointer));
    struct yk_image_layout layout = {.format = *format, .pixel_size = pixel_size};
    TRY(read_sizes(description, &layout));
    TRY(read_pitches(description, host_pointer, &layout));

    struct yk_memory *buffer = NULL;
    if (description->buffer || layout.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        TRY(find_backing(context, description, &layout, &buffer));
        TRY(yk_inherit_flags(buffer, &flags));
    }
    flags = flags ? flags : CL_MEM_READ_WRITE;
    layout.access = flags & YK_KERNEL_ACCESS ? flags & YK_KERNEL_ACCESS : CL_MEM_READ_WRITE;
    TRY(check_format(&layout));
    *image = buffer ? yk_view_new(buffer, flags, 0, layout.slice_pitch)
                    : yk_image_new(context, flags, &layout, host_pointer);
    TRY(yk_check_made(image));
    if (buffer)
        (*image)->storage.image = layout;
    yk_keep_properties(&(*image)->properties, properties);
    return CL_SUCCESS;
}

cl_mem yk_api_create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                                           cl_mem_flags flags, const cl_image_format *format,
                                           const cl_image_desc *description, void *host_pointer,
                                           cl_int *status)
{
    CREATE(memory, status, create_image, context, properties, flags, format, description,
           host_pointer);
}

cl_mem yk_api_create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *host_pointer, cl_int *status)
{
    return yk_api_create_image_with_properties(context, NULL, flags, format, description,
                                               host_pointer, status);
}

/* OpenCL 1.1 had no descriptors, and called a bad pitch a bad size. */
static cl_mem create_old_image(cl_context context, cl_mem_flags flags,
                               const cl_image_format *format, const cl_image_desc *description,
                               void *host_pointer, cl_int *status)
{
    cl_mem image = yk_api_create_image(context, flags, format, description, host_pointer, status);
    if (status && *status == CL_INVALID_IMAGE_DESCRIPTOR)
        *status = CL_INVALID_IMAGE_SIZE;
    return image;
}

cl_mem yk_api_create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t row_pitch, void *host_pointer,
                              cl_int *status)
{
    const cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height,
                                       .image_row_pitch = row_pitch};
    return create_old_image(context, flags, format, &description, host_pointer, status);
}

cl_mem yk_api_create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row_pitch,
                              size_t slice_pitch, void *host_pointer, cl_int *status)
{
    const cl_image_desc description = {CL_MEM_OBJECT_IMAGE3D,
                                       width,
                                       height,
                                       depth > 1 ? depth : 0,
                                       .image_row_pitch = row_pitch,
                                       .image_slice_pitch = slice_pitch};
    return create_old_image(context, flags, format, &description, host_pointer, status);
}

cl_int yk_api_get_image_info(cl_mem handle, cl_image_info name, size_t size, void *value,
                             size_t *size_out)
{
    REQUIRE_MEMORY_OBJECT(memory, handle);
    const struct yk_image_layout *image = &memory->storage.image;
    REQUIRE(image->type, CL_INVALID_MEM_OBJECT, "not an image");
    bool is_3d = image->type == CL_MEM_OBJECT_IMAGE3D;
    const struct yk_question question = {size, value, size_out};
    switch (name) {
    case CL_IMAGE_FORMAT:
        return yk_answer(question, &image->format, sizeof image->format);
    case CL_IMAGE_ELEMENT_SIZE:
        return ANSWER(size_t, image->pixel_size);
    case CL_IMAGE_ROW_PITCH:
        return ANSWER(size_t, image->row_pitch);
    case CL_IMAGE_SLICE_PITCH:
        return ANSWER(size_t, is_3d || is_array(image->type) ? image->slice_pitch : 0);
    case CL_IMAGE_WIDTH:
        return ANSWER(size_t, image->width);
    case CL_IMAGE_HEIGHT:
        return ANSWER(size_t, has_height(image->type) ? image->height : 0);
    case CL_IMAGE_DEPTH:
        return ANSWER(size_t, is_3d ? image->depth : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return ANSWER(size_t, is_array(image->type) ? image->depth : 0);
    case CL_IMAGE_BUFFER:
        return ANSWER(cl_mem, (cl_mem)memory->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return ANSWER(cl_uint, 0);
    default:
        return UNKNOWN_QUERY;
    }
}
