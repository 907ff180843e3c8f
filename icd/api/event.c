#include "icd/api/api.h"
#include "icd/queue/callback.h"

cl_int yk_api_wait_for_events(cl_uint count, const cl_event *events)
{
    REQUIRE(count && events, CL_INVALID_VALUE, "no events");
    const struct yk_context *context = NULL;
    for (cl_uint i = 0; i < count; i++) {
        REQUIRE_EVENT(event, events[i]);
        REQUIRE(!context || event->context == context, CL_INVALID_CONTEXT,
                "the events are of several contexts");
        context = event->context;
    }
    /* A callback may release an event while this waits. */
    for (cl_uint i = 0; i < count; i++)
        yk_retain(events[i]);
    bool failed = false;
    for (cl_uint i = 0; i < count; i++) {
        failed |= yk_event_wait((struct yk_event *)events[i]) < 0;
        yk_release(events[i]);
    }
    yk_mirror_all();
    REQUIRE(!failed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event failed");
    return CL_SUCCESS;
}

/* Seeing that a command is complete is as good as having waited for it. */
static cl_int poll_status(struct yk_event *event)
{
    yk_event_catch_up(event);
    if (event->status > CL_COMPLETE)
        yk_flush_all();
    cl_int status = event->status;
    if (status == CL_COMPLETE)
        yk_mirror_all();
    return status;
}

cl_int yk_api_get_event_info(cl_event handle, cl_event_info name, size_t size, void *value,
                             size_t *size_out)
{
    REQUIRE_EVENT(event, handle);
    const struct yk_question question = {size, value, size_out};
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return ANSWER(cl_command_queue, (cl_command_queue)event->queue);
    case CL_EVENT_CONTEXT:
        return ANSWER(cl_context, (cl_context)event->context);
    case CL_EVENT_COMMAND_TYPE:
        return ANSWER(cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return ANSWER(cl_int, poll_status(event));
    case CL_EVENT_REFERENCE_COUNT:
        return yk_answer_references(question, &event->object);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int yk_api_get_event_profiling_info(cl_event handle, cl_profiling_info name, size_t size,
                                       void *value, size_t *size_out)
{
    REQUIRE_EVENT(event, handle);
    REQUIRE(event->profiled, CL_PROFILING_INFO_NOT_AVAILABLE, "its queue does not profile");
    if (event->status > CL_COMPLETE)
        yk_flush_all();
    REQUIRE(event->status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "it is not complete");
    REQUIRE(name >= CL_PROFILING_COMMAND_QUEUED && name <= CL_PROFILING_COMMAND_COMPLETE,
            CL_INVALID_VALUE, "not a known query");
    const struct yk_question question = {size, value, size_out};
    size_t moment =
        name == CL_PROFILING_COMMAND_COMPLETE ? YK_ENDED : name - CL_PROFILING_COMMAND_QUEUED;
    return ANSWER(cl_ulong, event->times[moment]);
}

static cl_int create_user_event(cl_context handle, struct yk_event **event)
{
    REQUIRE_CONTEXT(context, handle);
    *event = yk_user_event_new(context);
    REQUIRE_MEMORY(*event);
    return CL_SUCCESS;
}

cl_event yk_api_create_user_event(cl_context context, cl_int *status)
{
    CREATE(event, status, create_user_event, context);
}

cl_int yk_api_set_user_event_status(cl_event handle, cl_int status)
{
    REQUIRE_EVENT(event, handle);
    REQUIRE(event->type == CL_COMMAND_USER, CL_INVALID_EVENT, "not a user event");
    REQUIRE(status <= CL_COMPLETE, CL_INVALID_VALUE, "neither CL_COMPLETE nor an error");
    REQUIRE(yk_user_event_set(event, status), CL_INVALID_OPERATION, "its status was set before");
    return CL_SUCCESS;
}

cl_int yk_api_set_event_callback(cl_event handle, cl_int status, yk_event_function *function,
                                 void *user_data)
{
    REQUIRE_EVENT(event, handle);
    REQUIRE(function, CL_INVALID_VALUE, "no function");
    REQUIRE(status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE,
            "not a status that has callbacks");
    yk_event_catch_up(event);
    REQUIRE_MEMORY(yk_callback_add(event, status, function, user_data));
    return CL_SUCCESS;
}
