#include "icd/api/api.h"

typedef void CL_CALLBACK notify_function(const char *, const void *, size_t, void *);

static cl_int check_properties(const cl_context_properties *properties, size_t *count)
{
    bool platform = false, user_sync = false;
    for (*count = 0; properties && properties[*count]; *count += 2) {
        cl_context_properties name = properties[*count], value = properties[*count + 1];
        bool *seen = name == CL_CONTEXT_PLATFORM ? &platform : &user_sync;
        REQUIRE(name == CL_CONTEXT_PLATFORM || name == CL_CONTEXT_INTEROP_USER_SYNC,
                CL_INVALID_PROPERTY, "not a property of a context");
        REQUIRE(!*seen, CL_INVALID_PROPERTY, "a property is given twice");
        *seen = true;
        if (name == CL_CONTEXT_PLATFORM)
            REQUIRE(value == (cl_context_properties)yk_platform_handle(), CL_INVALID_PLATFORM,
                    "not YokeCL's platform");
        else
            REQUIRE(value == CL_TRUE || value == CL_FALSE, CL_INVALID_PROPERTY, "not a boolean");
    }
    *count += properties != NULL;
    return CL_SUCCESS;
}

/* `devices` is the verdict on the devices that were asked for. Errors go to the log, so the
 * notification function is never called. */
static cl_int create_context(const cl_context_properties *properties, cl_int devices,
                             notify_function *notify, const void *user_data,
                             struct yk_context **context)
{
    size_t count;
    TRY(check_properties(properties, &count));
    REQUIRE(notify || !user_data, CL_INVALID_VALUE, "user data without a function");
    TRY(devices);
    REQUIRE(yk_device_open(), CL_DEVICE_NOT_AVAILABLE, "no member will open");
    *context = yk_context_new();
    REQUIRE_MEMORY(*context);
    (*context)->property_count = count;
    for (size_t i = 0; i < count; i++)
        (*context)->properties[i] = properties[i];
    return CL_SUCCESS;
}

cl_context yk_api_create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices, notify_function *notify,
                                 void *user_data, cl_int *status)
{
    cl_int verdict = count ? yk_check_devices(count, devices) : CL_INVALID_VALUE;
    CREATE(context, status, create_context, properties, verdict, notify, user_data);
}

cl_context yk_api_create_context_from_type(const cl_context_properties *properties,
                                           cl_device_type type, notify_function *notify,
                                           void *user_data, cl_int *status)
{
    cl_int verdict = yk_api_get_device_ids(NULL, type, 1, &(cl_device_id){NULL}, NULL);
    CREATE(context, status, create_context, properties, verdict, notify, user_data);
}

cl_int yk_api_get_context_info(cl_context handle, cl_context_info name, size_t size, void *value,
                               size_t *size_out)
{
    REQUIRE_CONTEXT(context, handle);
    const struct yk_question question = {size, value, size_out};
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return yk_answer_references(question, &context->object);
    case CL_CONTEXT_NUM_DEVICES:
        return ANSWER(cl_uint, 1);
    case CL_CONTEXT_DEVICES:
        return ANSWER(cl_device_id, yk_device_handle());
    case CL_CONTEXT_PROPERTIES:
        return yk_answer(question, context->properties,
                         context->property_count * sizeof *context->properties);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int yk_api_set_context_destructor_callback(cl_context handle,
                                              void(CL_CALLBACK *function)(cl_context, void *),
                                              void *user_data)
{
    REQUIRE_CONTEXT(context, handle);
    REQUIRE(function, CL_INVALID_VALUE, "no function");
    REQUIRE_MEMORY(
        yk_object_add_destructor(context, (yk_destructor_function *)function, user_data));
    return CL_SUCCESS;
}
