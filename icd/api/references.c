/* Retain and release, for every kind of object. */
#include "icd/api/api.h"

static cl_int retain(const void *handle, enum yk_object_type type, cl_int invalid)
{
    void *object = yk_object_from(handle, type);
    REQUIRE(object, invalid, "not a valid object of that kind");
    yk_hand_out(yk_retain(object));
    return CL_SUCCESS;
}

static cl_int release(const void *handle, enum yk_object_type type, cl_int invalid)
{
    void *object = yk_object_from(handle, type);
    REQUIRE(object, invalid, "not a valid object of that kind");
    REQUIRE(yk_take_back(object), invalid, "released more often than retained");
    return CL_SUCCESS;
}

#define REFERENCES(name, handle_type, type, invalid)                                               \
    cl_int yk_api_retain_##name(handle_type handle)                                                \
    {                                                                                              \
        return retain(handle, type, invalid);                                                      \
    }                                                                                              \
    cl_int yk_api_release_##name(handle_type handle)                                               \
    {                                                                                              \
        return release(handle, type, invalid);                                                     \
    }

REFERENCES(context, cl_context, YK_OBJECT_CONTEXT, CL_INVALID_CONTEXT)
REFERENCES(command_queue, cl_command_queue, YK_OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE)
REFERENCES(mem_object, cl_mem, YK_OBJECT_MEMORY, CL_INVALID_MEM_OBJECT)
REFERENCES(sampler, cl_sampler, YK_OBJECT_SAMPLER, CL_INVALID_SAMPLER)
REFERENCES(program, cl_program, YK_OBJECT_PROGRAM, CL_INVALID_PROGRAM)
REFERENCES(kernel, cl_kernel, YK_OBJECT_KERNEL, CL_INVALID_KERNEL)
REFERENCES(event, cl_event, YK_OBJECT_EVENT, CL_INVALID_EVENT)
