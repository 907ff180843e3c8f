/* Buffers, sub-buffers, images and samplers. A root has all the state; the rest are views of it. */
#pragma once

#include "analysis/table.h"
#include "icd/objects/context.h"
#include "icd/queue/dispatcher.h"
#include "member/resource.h"

struct yk_mapping {
    void *pointer;
    struct yk_region written; /* empty when mapped for reading only */
    struct yk_mapping *next;
};

/* Of a root that kernels take indices from. */
struct yk_indices {
    struct yk_table table;
    uint64_t version;  /* of the contents */
    uint64_t launches; /* that have had those */
    uint64_t patience; /* so many go by before they are looked into */
    bool is_in_use;
};

struct yk_memory {
    struct yk_object object;
    struct yk_context *context;
    struct yk_memory *parent, *root;
    cl_mem_flags flags;
    struct yk_properties properties;
    struct yk_storage storage;
    struct yk_region bytes; /* of the root */
    struct yk_band only_band;
    struct yk_chunk pinned; /* the host's copy, if the lead has pinned it */

    /* Under the lock. */
    struct yk_tracked_buffer *tracked; /* the root's */
    struct yk_mapping *mappings;
    struct yk_indices *indices;
};

/* These return NULL if memory ran out. `host_pointer` is used or copied, as the flags say. */
struct yk_memory *yk_buffer_new(struct yk_context *context, cl_mem_flags flags, size_t size,
                                void *host_pointer);
struct yk_memory *yk_view_new(struct yk_memory *parent, cl_mem_flags flags, size_t offset,
                              size_t size);

/* The layout's pitches describe `host_pointer`. */
struct yk_memory *yk_image_new(struct yk_context *context, cl_mem_flags flags,
                               const struct yk_image_layout *layout, void *host_pointer);

static inline struct yk_buffer *yk_buffer_of(const struct yk_memory *memory)
{
    return memory ? &memory->tracked->buffer : NULL;
}

struct yk_sampler {
    struct yk_object object;
    struct yk_context *context;
    struct yk_properties properties;
    struct yk_sampling sampling;
};

struct yk_sampler *yk_sampler_new(struct yk_context *context);
