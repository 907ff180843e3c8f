#include "icd/api/api.h"

#define HOST_FLAGS (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
#define DEVICE_FLAGS (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)

static cl_int read_properties(const cl_queue_properties *properties,
                              cl_command_queue_properties *flags)
{
    bool has_flags = false, has_size = false;
    for (; properties && *properties; properties += 2) {
        bool *seen = *properties == CL_QUEUE_PROPERTIES ? &has_flags : &has_size;
        REQUIRE(*properties == CL_QUEUE_PROPERTIES || *properties == CL_QUEUE_SIZE,
                CL_INVALID_VALUE, "not a property of a queue");
        REQUIRE(!*seen, CL_INVALID_VALUE, "a property is given twice");
        *seen = true;
        if (*properties == CL_QUEUE_PROPERTIES)
            *flags = properties[1];
    }
    REQUIRE(!has_size || *flags & CL_QUEUE_ON_DEVICE, CL_INVALID_VALUE,
            "only a queue on the device has a size");
    return CL_SUCCESS;
}

static cl_int create_queue(cl_context context_handle, cl_device_id device,
                           cl_command_queue_properties flags, const cl_queue_properties *properties,
                           struct yk_queue **queue)
{
    REQUIRE_CONTEXT(context, context_handle);
    REQUIRE_DEVICE(device);
    TRY(read_properties(properties, &flags));
    REQUIRE(!(flags & ~(HOST_FLAGS | DEVICE_FLAGS)), CL_INVALID_VALUE, "not a flag of a queue");
    REQUIRE(!(flags & DEVICE_FLAGS), CL_INVALID_QUEUE_PROPERTIES,
            "the device does not offer queues of its own");
    *queue = yk_queue_new(context, flags);
    REQUIRE_MEMORY(*queue);
    yk_keep_properties(&(*queue)->properties, properties);
    return CL_SUCCESS;
}

cl_command_queue yk_api_create_command_queue(cl_context context, cl_device_id device,
                                             cl_command_queue_properties flags, cl_int *status)
{
    CREATE(queue, status, create_queue, context, device, flags, NULL);
}

cl_command_queue yk_api_create_command_queue_with_properties(cl_context context,
                                                             cl_device_id device,
                                                             const cl_queue_properties *properties,
                                                             cl_int *status)
{
    CREATE(queue, status, create_queue, context, device, 0, properties);
}

cl_int yk_api_set_command_queue_property(cl_command_queue handle, cl_command_queue_properties flags,
                                         cl_bool enable, cl_command_queue_properties *before)
{
    REQUIRE_QUEUE(queue, handle);
    REQUIRE(!(flags & ~HOST_FLAGS), CL_INVALID_VALUE, "not a flag of a queue");
    if (before)
        *before = queue->flags;
    if (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        yk_queue_finish(queue);
    queue->flags = enable ? queue->flags | flags : queue->flags & ~flags;
    return CL_SUCCESS;
}

cl_int yk_api_get_command_queue_info(cl_command_queue handle, cl_command_queue_info name,
                                     size_t size, void *value, size_t *size_out)
{
    REQUIRE_QUEUE(queue, handle);
    const struct yk_question question = {size, value, size_out};
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return ANSWER(cl_context, (cl_context)queue->context);
    case CL_QUEUE_DEVICE:
        return ANSWER(cl_device_id, yk_device_handle());
    case CL_QUEUE_REFERENCE_COUNT:
        return yk_answer_references(question, &queue->object);
    case CL_QUEUE_PROPERTIES:
        return ANSWER(cl_command_queue_properties, queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return yk_answer_properties(question, &queue->properties);
    case CL_QUEUE_DEVICE_DEFAULT:
        return ANSWER(cl_command_queue, NULL);
    case CL_QUEUE_SIZE:
        return yk_refuse(__func__, CL_INVALID_COMMAND_QUEUE, "not a queue on the device");
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int yk_api_flush(cl_command_queue handle)
{
    REQUIRE_QUEUE(queue, handle);
    yk_flush_all();
    return CL_SUCCESS;
}

cl_int yk_api_finish(cl_command_queue handle)
{
    REQUIRE_QUEUE(queue, handle);
    yk_queue_finish(queue);
    yk_mirror_all();
    return CL_SUCCESS;
}

cl_int yk_api_enqueue_marker_with_wait_list(cl_command_queue handle, cl_uint count,
                                            const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    return yk_submit_marker(queue, CL_COMMAND_MARKER, (struct yk_waits){count, events, event});
}

cl_int yk_api_enqueue_barrier_with_wait_list(cl_command_queue handle, cl_uint count,
                                             const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    return yk_submit_marker(queue, CL_COMMAND_BARRIER, (struct yk_waits){count, events, event});
}

cl_int yk_api_enqueue_marker(cl_command_queue handle, cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    REQUIRE(event, CL_INVALID_VALUE, "no room for the event");
    return yk_api_enqueue_marker_with_wait_list(handle, 0, NULL, event);
}

cl_int yk_api_enqueue_barrier(cl_command_queue handle)
{
    return yk_api_enqueue_barrier_with_wait_list(handle, 0, NULL, NULL);
}

cl_int yk_api_enqueue_wait_for_events(cl_command_queue handle, cl_uint count,
                                      const cl_event *events)
{
    REQUIRE_QUEUE(queue, handle);
    REQUIRE(count && events, CL_INVALID_VALUE, "no events");
    cl_int status = yk_api_enqueue_barrier_with_wait_list(handle, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
