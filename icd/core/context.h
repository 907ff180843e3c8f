/* Contexts and samplers. Members keep one context each for the whole process, so ours only group.
 */
#pragma once

#include "icd/core/object.h"
#include "member/resource.h"

/* A property list as the application gave it, its final 0 included, to be handed back. */
struct yk_properties {
    size_t count;
    cl_properties items[7];
};

struct yk_context {
    struct yk_object object;
    size_t property_count;
    cl_context_properties properties[5];
};

struct yk_sampler {
    struct yk_object object;
    struct yk_context *context;
    struct yk_properties properties;
    struct yk_sampling sampling;
};

struct yk_context *yk_context_new(void);
struct yk_sampler *yk_sampler_new(struct yk_context *context);
