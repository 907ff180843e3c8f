#include "icd/api/api.h"

#include "icd/queue/verify.h"

cl_int yk_check_devices(cl_uint count, const cl_device_id *devices)
{
    REQUIRE(!count == !devices, CL_INVALID_VALUE, "the device list and its length disagree");
    for (cl_uint i = 0; i < count; i++)
        REQUIRE_DEVICE(devices[i]);
    return CL_SUCCESS;
}

void *yk_created(cl_int status, void *object, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    return object ? yk_hand_out(object) : NULL;
}

cl_int yk_answer(struct yk_question question, const void *bytes, size_t size)
{
    REQUIRE(!question.value || question.size >= size, CL_INVALID_VALUE, "the answer does not fit");
    if (question.value && size)
        memcpy(question.value, bytes, size);
    if (question.size_out)
        *question.size_out = size;
    return CL_SUCCESS;
}

cl_int yk_answer_text(struct yk_question question, const char *text)
{
    return text ? yk_answer(question, text, strlen(text) + 1) : yk_answer(question, "", 1);
}

cl_int yk_answer_references(struct yk_question question, const struct yk_object *object)
{
    cl_uint count = object->application_references;
    return ANSWER(cl_uint, count ? count : 1);
}

void yk_keep_properties(struct yk_properties *kept, const cl_properties *properties)
{
    if (!properties)
        return;
    size_t count = 0;
    while (properties[count])
        count += 2;
    kept->count = count + 1;
    memcpy(kept->items, properties, kept->count * sizeof *properties);
}

cl_int yk_answer_properties(struct yk_question question, const struct yk_properties *kept)
{
    return yk_answer(question, kept->items, kept->count * sizeof *kept->items);
}

cl_int yk_check_waits(const struct yk_queue *queue, struct yk_waits waits)
{
    REQUIRE(!waits.count == !waits.events, CL_INVALID_EVENT_WAIT_LIST,
            "the wait list and its length disagree");
    for (cl_uint i = 0; i < waits.count; i++) {
        REQUIRE_OBJECT(event, event, waits.events[i], YK_OBJECT_EVENT, CL_INVALID_EVENT_WAIT_LIST);
        REQUIRE(event->context == queue->context, CL_INVALID_CONTEXT,
                "an event is of another context");
    }
    return CL_SUCCESS;
}

cl_int yk_enqueued(struct yk_event *event, struct yk_waits waits, bool blocking)
{
    REQUIRE_MEMORY(event);
    cl_int status = blocking ? yk_event_wait(event) : CL_SUCCESS;
    if (blocking)
        yk_mirror_all();
    if (waits.event_out && status == CL_SUCCESS)
        *waits.event_out = yk_hand_out(event);
    else
        yk_release(event);
    return status;
}

static cl_int enqueue(struct yk_queue *queue, cl_command_type type, struct yk_command *command,
                      struct yk_waits waits, bool blocking)
{
    yk_verify_lock();
    struct yk_event *event =
        yk_enqueue(queue, type, command, (struct yk_event *const *)waits.events, waits.count,
                   (waits.event_out ? YK_HANDED_OUT : 0) | (blocking ? YK_AWAITED_AT_ONCE : 0));
    yk_verify_unlock();
    return yk_enqueued(event, waits, blocking);
}

cl_int yk_submit(struct yk_queue *queue, cl_command_type type, struct yk_command *command,
                 struct yk_waits waits, bool blocking)
{
    REQUIRE_MEMORY(command);
    return enqueue(queue, type, command, waits, blocking);
}

cl_int yk_submit_marker(struct yk_queue *queue, cl_command_type type, struct yk_waits waits)
{
    TRY(yk_check_waits(queue, waits));
    return enqueue(queue, type, NULL, waits, false);
}
