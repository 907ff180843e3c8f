/* Buffers, images and samplers as the members see them. Each member's own object is made when a
 * step first needs it. */
#pragma once

#include "base/window.h"
#include "member/member.h"

/* How an image lies in the host's copy. Layers count as depth, whatever the type. */
struct yk_image_layout {
    cl_mem_object_type type; /* 0 for a buffer */
    cl_image_format format;
    cl_mem_flags access;
    size_t pixel_size, width, height, depth, row_pitch, slice_pitch;
};

struct yk_storage {
    struct yk_storage *parent; /* of a sub-buffer, or of an image on a buffer */
    uint64_t offset, size;     /* within the root */
    unsigned char *host;       /* the host's copy */
    struct yk_image_layout image;
    cl_mem native[YK_MAX_MEMBERS];
    _Atomic uint32_t refused_by; /* a bit for each member that has no room for it */
    struct yk_storage *views, *prev_view, *next_view; /* of a root: those that members have made */
};

static inline struct yk_storage *yk_storage_root(struct yk_storage *storage)
{
    while (storage->parent)
        storage = storage->parent;
    return storage;
}

/* Whether the member's copy of this root is the host's. */
bool yk_storage_is_shared(const struct yk_storage *root, const struct yk_member *member);

/* Whether it is a sub-buffer, or an image on one. */
static inline bool yk_storage_is_on_view(const struct yk_storage *storage)
{
    return storage->parent && (!storage->image.type || storage->parent->parent);
}

/* Whether it is aligned for the member, and if it is an image, within its limits. */
bool yk_storage_fits(const struct yk_storage *storage, const struct yk_member *member);

cl_int yk_storage_native(struct yk_storage *storage, const struct yk_member *member, cl_mem *out);

/* Any thread, once no step uses it. */
void yk_storage_release(struct yk_storage *storage, struct yk_member *member);

/* The same for a root with its views, which the member may make again. */
void yk_storage_evict(struct yk_storage *root, struct yk_member *member);

cl_int yk_window_native(struct yk_device_window *window, const struct yk_member *member,
                        cl_mem *out);
void yk_window_release(struct yk_device_window *window, struct yk_member *member);

struct yk_sampling {
    cl_bool normalised;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    cl_sampler native[YK_MAX_MEMBERS];
};

cl_int yk_sampling_native(struct yk_sampling *sampling, const struct yk_member *member,
                          cl_sampler *out);
void yk_sampling_release(struct yk_sampling *sampling, struct yk_member *member);
