#include "member/resource.h"

#include <stdlib.h>
#include <utlist.h>

/* Over the roots' lists of views, and those views' objects: an eviction may meet a view's release.
 */
static pthread_mutex_t viewing = PTHREAD_MUTEX_INITIALIZER;

bool yk_storage_is_shared(const struct yk_storage *root, const struct yk_member *member)
{
    unsigned multiple = member->facts.quirks.in_place_multiple;
    return member->shared && !root->image.type && (!multiple || root->size % multiple == 0) &&
           root->size <= member->limits.allocation_bytes &&
           (uintptr_t)root->host % member->limits.alignment == 0;
}

static bool image_fits(const struct yk_image_layout *image, const struct yk_member_limits *limits)
{
    if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return image->width <= limits->image_buffer_pixels;
    if (image->type == CL_MEM_OBJECT_IMAGE3D)
        return image->width <= limits->image_sizes_3d[0] &&
               image->height <= limits->image_sizes_3d[1] &&
               image->depth <= limits->image_sizes_3d[2];
    return image->width <= limits->image_sizes_2d[0] &&
           image->height <= limits->image_sizes_2d[1] &&
           (image->depth == 1 || image->depth <= limits->image_layers);
}

static bool lies_on_buffer_well(const struct yk_storage *storage,
                                const struct yk_member_limits *limits)
{
    size_t pixel = storage->image.pixel_size;
    return storage->image.type != CL_MEM_OBJECT_IMAGE2D || !storage->parent ||
           (limits->image_pitch_alignment && limits->image_base_alignment &&
            storage->image.row_pitch % (pixel * limits->image_pitch_alignment) == 0 &&
            storage->offset % (pixel * limits->image_base_alignment) == 0);
}

bool yk_storage_fits(const struct yk_storage *storage, const struct yk_member *member)
{
    for (; storage; storage = storage->parent) {
        if (storage->offset % member->limits.alignment ||
            !lies_on_buffer_well(storage, &member->limits))
            return false;
        if (storage->image.type &&
            (!member->limits.images || !image_fits(&storage->image, &member->limits)))
            return false;
    }
    return true;
}

static cl_mem create_image(const struct yk_image_layout *image, const struct yk_member *member,
                           cl_mem buffer, cl_int *status)
{
    const cl_image_desc description = {
        .image_type = image->type,
        .image_width = image->width,
        .image_height = image->height,
        .image_depth = image->type == CL_MEM_OBJECT_IMAGE3D ? image->depth : 0,
        .image_array_size =
            image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY || image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY
                ? image->depth
                : 0,
        .image_row_pitch = buffer && image->type == CL_MEM_OBJECT_IMAGE2D ? image->row_pitch : 0,
        .buffer = buffer,
    };
    return member->calls->clCreateImage(member->context, image->access, &image->format,
                                        &description, NULL, status);
}

/* The parent's object, if there is a parent, exists. */
static cl_int create(struct yk_storage *storage, const struct yk_member *member)
{
    cl_mem native;
    cl_mem parent = storage->parent ? storage->parent->native[member->index] : NULL;
    cl_int status = CL_SUCCESS;
    if (storage->image.type) {
        native = create_image(&storage->image, member, parent, &status);
    } else if (parent) {
        const cl_buffer_region part = {storage->offset, storage->size};
        native = member->calls->clCreateSubBuffer(parent, CL_MEM_READ_WRITE,
                                                  CL_BUFFER_CREATE_TYPE_REGION, &part, &status);
    } else {
        bool shared = yk_storage_is_shared(storage, member);
        native = member->calls->clCreateBuffer(
            member->context, CL_MEM_READ_WRITE | (shared ? CL_MEM_USE_HOST_PTR : 0), storage->size,
            shared ? storage->host : NULL, &status);
    }
    if (!native)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    storage->native[member->index] = native;
    if (storage->parent) {
        pthread_mutex_lock(&viewing);
        if (!storage->prev_view)
            DL_APPEND2(yk_storage_root(storage)->views, storage, prev_view, next_view);
        pthread_mutex_unlock(&viewing);
    }
    return CL_SUCCESS;
}

cl_int yk_storage_native(struct yk_storage *storage, const struct yk_member *member, cl_mem *out)
{
    while (!storage->native[member->index]) {
        struct yk_storage *outermost = storage;
        while (outermost->parent && !outermost->parent->native[member->index])
            outermost = outermost->parent;
        cl_int status = create(outermost, member);
        if (status != CL_SUCCESS) {
            outermost->refused_by |= 1U << member->index;
            return status;
        }
        outermost->refused_by &= ~(1U << member->index);
    }
    *out = storage->native[member->index];
    return CL_SUCCESS;
}

static void release(cl_mem memory, struct yk_member *member)
{
    if (memory && !member->hung) {
        member->releases++;
        member->calls->clReleaseMemObject(memory);
    }
}

void yk_storage_release(struct yk_storage *storage, struct yk_member *member)
{
    if (storage->parent) {
        pthread_mutex_lock(&viewing);
        if (storage->prev_view)
            DL_DELETE2(yk_storage_root(storage)->views, storage, prev_view, next_view);
        storage->prev_view = NULL;
        pthread_mutex_unlock(&viewing);
    }
    release(storage->native[member->index], member);
}

void yk_storage_evict(struct yk_storage *root, struct yk_member *member)
{
    pthread_mutex_lock(&viewing);
    struct yk_storage *view;
    DL_FOREACH2(root->views, view, next_view) {
        release(view->native[member->index], member);
        view->native[member->index] = NULL;
    }
    pthread_mutex_unlock(&viewing);
    release(root->native[member->index], member);
    root->native[member->index] = NULL;
}

cl_int yk_window_native(struct yk_device_window *window, const struct yk_member *member,
                        cl_mem *out)
{
    if (!window->memory)
        window->memory = member->calls->clCreateBuffer(member->context, CL_MEM_READ_WRITE,
                                                       yk_window_bytes(window), NULL, NULL);
    *out = window->memory;
    return window->memory ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

void yk_window_release(struct yk_device_window *window, struct yk_member *member)
{
    release(window->memory, member);
}

cl_int yk_sampling_native(struct yk_sampling *sampling, const struct yk_member *member,
                          cl_sampler *out)
{
    cl_int status = CL_SUCCESS;
    if (!sampling->native[member->index])
        sampling->native[member->index] = member->calls->clCreateSampler(
            member->context, sampling->normalised, sampling->addressing, sampling->filter, &status);
    *out = sampling->native[member->index];
    return status;
}

void yk_sampling_release(struct yk_sampling *sampling, struct yk_member *member)
{
    if (sampling->native[member->index] && !member->hung) {
        member->releases++;
        member->calls->clReleaseSampler(sampling->native[member->index]);
    }
}
