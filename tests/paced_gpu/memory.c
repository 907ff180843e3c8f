/* Buffers and images. The driver owns their bytes, and lends them to PoCL for kernels. */
#include "tests/paced_gpu/paced_gpu.h"

#include <utlist.h>

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

struct destructor {
    void (*function)(cl_mem memory, void *data);
    void *data;
    struct destructor *next;
};

bool make_resident(cl_mem root)
{
    cl_device_id device = root->object.context->device;
    if (!root->resident &&
        root->size + device->device_bytes + settings.taken_bytes <= settings.memory_bytes) {
        root->resident = true;
        device->device_bytes += root->size;
        tally_memory(device);
    }
    return root->resident;
}

bool is_pinned(cl_context context, const unsigned char *bytes, size_t size)
{
    cl_mem root;
    DL_FOREACH(context->pinned_buffers, root) {
        uintptr_t offset = (uintptr_t)bytes - (uintptr_t)root->host.bytes;
        if (root->map_count && offset < root->size && size <= root->size - offset)
            return true;
    }
    return false;
}

static void clear_root(cl_mem root)
{
    cl_context context = root->object.context;
    pthread_mutex_lock(&lock);
    context->device->device_bytes -= root->resident ? root->size : 0;
    if (root->prev) {
        context->device->pinned_bytes -= root->size;
        DL_DELETE(context->pinned_buffers, root);
    }
    pthread_mutex_unlock(&lock);
    free(root->device.bytes);
    if (!(root->flags & CL_MEM_USE_HOST_PTR))
        free(root->host.bytes);
}

static void clear_memory(void *object)
{
    cl_mem memory = object;
    if (memory->real)
        pocl.calls->clReleaseMemObject(memory->real);
    if (!memory->parent)
        clear_root(memory);
    struct destructor *destructor, *next_destructor;
    LL_FOREACH_SAFE(memory->destructors, destructor, next_destructor) {
        destructor->function(memory, destructor->data);
        free(destructor);
    }
    struct mapping *mapping, *next_mapping;
    LL_FOREACH_SAFE(memory->mappings, mapping, next_mapping)
        free(mapping);
    release(memory->parent);
}

static cl_mem new_memory(cl_context context, cl_mem_object_type type, cl_mem_flags flags,
                         size_t pixel_size, const size_t *shape)
{
    cl_mem memory = new_object(sizeof *memory, context, clear_memory);
    memory->root = memory;
    memory->type = type;
    memory->flags = flags;
    memory->pixel_size = pixel_size;
    memcpy(memory->shape, shape, sizeof memory->shape);
    memory->host = memory->device = host_pixels(memory, NULL, shape, 0, 0);
    if (__builtin_mul_overflow(pixel_size, shape[0], &memory->size) ||
        __builtin_mul_overflow(memory->size, shape[1], &memory->size) ||
        __builtin_mul_overflow(memory->size, shape[2], &memory->size))
        memory->size = SIZE_MAX;
    return memory;
}

static void place_within(cl_mem memory, cl_mem parent, size_t offset)
{
    retain(memory->parent = parent);
    memory->root = parent->root;
    memory->offset = parent->offset + offset;
    memory->device.bytes = parent->device.bytes + offset;
    memory->flags |=
        parent->flags & (HOST_POINTER | (memory->flags & HOST_ACCESS ? 0 : HOST_ACCESS) |
                         (memory->flags & KERNEL_ACCESS ? 0 : KERNEL_ACCESS));
}

static cl_int allocate_root(cl_mem root, const void *contents)
{
    cl_context context = root->object.context;
    bool pinned = root->flags & CL_MEM_ALLOC_HOST_PTR;
    if (root->flags & CL_MEM_USE_HOST_PTR && (root->flags & HOST_POINTER) != CL_MEM_USE_HOST_PTR)
        return CL_INVALID_VALUE;
    if (!contents != !(root->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return CL_INVALID_HOST_PTR;
    if (!root->size || root->size > settings.memory_bytes)
        return root->type == CL_MEM_OBJECT_BUFFER ? CL_INVALID_BUFFER_SIZE : CL_INVALID_IMAGE_SIZE;
    root->device.bytes = allocate_pages(root->size);
    root->host.bytes = pinned ? allocate_pages(root->size) : NULL;
    pthread_mutex_lock(&lock);
    if (pinned) {
        DL_APPEND(context->pinned_buffers, root);
        context->device->pinned_bytes += root->size;
        tally_memory(context->device);
    }
    bool fits = pinned || make_resident(root);
    pthread_mutex_unlock(&lock);
    return fits ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

static cl_mem finish_creating(cl_mem memory, struct place contents, cl_int status,
                              cl_int *status_out)
{
    if (status != CL_SUCCESS) {
        release(memory);
        return with_status(NULL, status, status_out);
    }
    const size_t extent[] = {memory->device.row_pitch, memory->shape[1], memory->shape[2]};
    if (contents.bytes && memory->flags & CL_MEM_ALLOC_HOST_PTR) {
        copy_box(memory->host, contents, extent);
        memory->filled_on_host = true;
    } else if (contents.bytes) {
        upload_contents(memory, contents, extent);
        if (memory->flags & CL_MEM_USE_HOST_PTR)
            memory->host = contents;
    }
    return with_status(memory, CL_SUCCESS, status_out);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *contents,
                            cl_int *status_out)
{
    cl_mem buffer = new_memory(context, CL_MEM_OBJECT_BUFFER, flags, 1, (size_t[]){size, 1, 1});
    cl_int status = allocate_root(buffer, contents);
    if (status == CL_SUCCESS)
        buffer->real =
            pocl.calls->clCreateBuffer(pocl.context, (flags & KERNEL_ACCESS) | CL_MEM_USE_HOST_PTR,
                                       size, buffer->device.bytes, &status);
    return finish_creating(buffer, (struct place){contents, size, size}, status, status_out);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *description, cl_int *status)
{
    cl_mem real = pocl.calls->clCreateSubBuffer(parent->real, flags, type, description, status);
    if (!real)
        return NULL;
    const cl_buffer_region *part = description;
    cl_mem buffer = new_memory(parent->object.context, CL_MEM_OBJECT_BUFFER, flags, 1,
                               (size_t[]){part->size, 1, 1});
    buffer->real = real;
    place_within(buffer, parent, part->origin);
    return buffer;
}

/* 0 for a format that PoCL refuses. */
static size_t pixel_size_of(const cl_image_format *format, cl_int *status)
{
    const cl_image_desc one = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
    cl_mem image = pocl.calls->clCreateImage(pocl.context, 0, format, &one, NULL, status);
    size_t size = 0;
    if (image) {
        pocl.calls->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof size, &size, NULL);
        pocl.calls->clReleaseMemObject(image);
    }
    return size;
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *contents, cl_int *status_out)
{
    cl_int status = CL_INVALID_IMAGE_DESCRIPTOR;
    size_t pixel_size = description ? pixel_size_of(format, &status) : 0;
    if (!pixel_size)
        return with_status(NULL, status, status_out);
    cl_image_desc real = *description;
    size_t shape[] = {real.image_width, 1, 1};
    if (real.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        shape[1] = real.image_array_size;
    else if (real.image_type <= CL_MEM_OBJECT_IMAGE2D_ARRAY)
        shape[1] = real.image_height;
    if (real.image_type == CL_MEM_OBJECT_IMAGE3D)
        shape[2] = real.image_depth;
    else if (real.image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        shape[2] = real.image_array_size;

    cl_mem image = new_memory(context, real.image_type, flags, pixel_size, shape);
    struct place from =
        host_pixels(image, contents, shape, real.image_row_pitch, real.image_slice_pitch);
    real.image_row_pitch = real.image_slice_pitch = 0;
    if (real.buffer) {
        place_within(image, real.buffer, 0);
        real.buffer = real.buffer->real;
        status = contents ? CL_INVALID_HOST_PTR : CL_SUCCESS;
    } else {
        status = allocate_root(image, contents);
    }
    if (status == CL_SUCCESS)
        image->real = pocl.calls->clCreateImage(
            pocl.context, (flags & KERNEL_ACCESS) | (real.buffer ? 0 : CL_MEM_USE_HOST_PTR), format,
            &real, real.buffer ? NULL : image->device.bytes, &status);
    return finish_creating(image, from, status, status_out);
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *list,
                                            cl_mem_flags flags, size_t size, void *contents,
                                            cl_int *status)
{
    return list && *list ? with_status(NULL, CL_INVALID_PROPERTY, status)
                         : create_buffer(context, flags, size, contents, status);
}

static cl_int get_image_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                cl_uint room, cl_image_format *formats, cl_uint *count)
{
    return pocl.calls->clGetSupportedImageFormats(pocl.context, flags, type, room, formats, count);
}

static cl_int get_memory_info(cl_mem memory, cl_mem_info name, size_t size, void *value,
                              size_t *size_out)
{
    switch (name) {
    case CL_MEM_FLAGS:
        return ANSWER(cl_mem_flags, memory->flags);
    case CL_MEM_HOST_PTR:
        return ANSWER(void *, memory->flags &CL_MEM_USE_HOST_PTR
                                  ? memory->root->host.bytes + memory->offset
                                  : NULL);
    case CL_MEM_MAP_COUNT:
        return ANSWER(cl_uint, memory->root->map_count);
    case CL_MEM_REFERENCE_COUNT:
        return ANSWER(cl_uint, memory->object.references);
    case CL_MEM_CONTEXT:
        return ANSWER(cl_context, memory->object.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ANSWER(cl_mem, memory->parent);
    default:
        return pocl.calls->clGetMemObjectInfo(memory->real, name, size, value, size_out);
    }
}

static cl_int get_image_info(cl_mem image, cl_image_info name, size_t size, void *value,
                             size_t *size_out)
{
    if (name == CL_IMAGE_BUFFER)
        return ANSWER(cl_mem, image->parent);
    return pocl.calls->clGetImageInfo(image->real, name, size, value, size_out);
}

static cl_int set_destructor(cl_mem memory, void (*function)(cl_mem, void *), void *data)
{
    struct destructor *destructor = allocate(1, sizeof *destructor);
    *destructor = (struct destructor){function, data};
    pthread_mutex_lock(&lock);
    LL_PREPEND(memory->destructors, destructor);
    pthread_mutex_unlock(&lock);
    return CL_SUCCESS;
}

void add_memory_calls(void)
{
    dispatch.clCreateBuffer = create_buffer;
    dispatch.clCreateBufferWithProperties = create_buffer_with_properties;
    dispatch.clCreateSubBuffer = create_sub_buffer;
    dispatch.clCreateImage = create_image;
    dispatch.clGetSupportedImageFormats = get_image_formats;
    dispatch.clGetMemObjectInfo = get_memory_info;
    dispatch.clGetImageInfo = get_image_info;
    dispatch.clSetMemObjectDestructorCallback = set_destructor;
    dispatch.clRetainMemObject = (void *)retain;
    dispatch.clReleaseMemObject = (void *)release;
}
