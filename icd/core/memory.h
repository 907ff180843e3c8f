/* Buffers, sub-buffers and images. All state lives on the root; the rest are views of it. */
#pragma once

#include "datamove/habits.h"
#include "icd/core/context.h"
#include "icd/core/history.h"

/* Each place has scratch memory on the host, for merging. It holds nothing, but orders steps. */
#define YK_ALL_PLACES ((size_t)2 * YK_PLACES)

static inline size_t yk_scratch_place(size_t place)
{
    return YK_PLACES + place;
}

struct yk_mapping {
    void *pointer;
    struct yk_region written; /* empty when mapped for reading only */
    struct yk_mapping *next;
};

/* Under the graph's lock. */
struct yk_contents {
    struct yk_holders holders;  /* as they will be once all planned steps have run */
    struct yk_access *accesses; /* by steps that are not over */
    struct yk_region *spoiled;  /* per place, what failed steps should have written; mostly NULL */
    bool ruined;                /* all of it is spoiled */
    bool circulates;            /* launches read what has changed since a launch last did */
    uint64_t version_read;      /* by the last launch that did, plus one */
    unsigned char *scratch[YK_PLACES];
    struct yk_habits *habits; /* from the application's first large read or write on */
    struct yk_profile_reference producer, consumer; /* the last launches to write and to read it */
};

struct yk_memory {
    struct yk_object object;
    struct yk_context *context;
    struct yk_memory *parent, *root;
    cl_mem_flags flags;
    struct yk_properties properties;
    struct yk_storage storage;
    struct yk_contents *contents; /* of a root */
    struct yk_mapping *mappings;  /* under the graph's lock */
};

/* These return NULL if memory ran out. `host_pointer` is used or copied, as the flags say. */
struct yk_memory *yk_buffer_new(struct yk_context *context, cl_mem_flags flags, size_t size,
                                void *host_pointer);
struct yk_memory *yk_view_new(struct yk_memory *parent, cl_mem_flags flags, size_t offset,
                              size_t size);

/* The layout's pitches describe `host_pointer`. */
struct yk_memory *yk_image_new(struct yk_context *context, cl_mem_flags flags,
                               const struct yk_image_layout *layout, void *host_pointer);

/* The place that holds this member's copy of a root. */
size_t yk_memory_place(const struct yk_memory *root, size_t member);
