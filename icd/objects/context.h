/* Members keep one context each for the whole process, so ours only group objects. */
#pragma once

#include "icd/objects/object.h"

#include <CL/cl.h>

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

struct yk_context *yk_context_new(void);
