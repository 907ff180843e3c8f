/* Events, their callbacks, and the calls that wait. */
#include "tests/paced_gpu/paced_gpu.h"

#include <utlist.h>

struct callback {
    void (*function)(cl_event event, cl_int status, void *data);
    void *data;
    cl_event event;
    cl_int status;
    struct callback *prev, *next;
};

static struct callback *due_callbacks;
static pthread_cond_t callback_is_due = PTHREAD_COND_INITIALIZER;

static void clear_event(void *object)
{
    cl_event event = object;
    pthread_cond_destroy(&event->has_ended);
    release(event->queue);
    free((void *)event->waits);
    free(event->uses);
}

cl_event new_event(cl_context context, cl_command_type type, cl_int status)
{
    cl_event event = new_object(sizeof *event, context, clear_event);
    event->type = type;
    event->status = status;
    pthread_cond_init(&event->has_ended, NULL);
    return event;
}

void set_status(cl_event event, cl_int status)
{
    event->status = status;
    struct callback *callback, *following;
    DL_FOREACH_SAFE(event->callbacks, callback, following) {
        if (status > callback->status)
            continue;
        if (status < 0)
            callback->status = status;
        DL_DELETE(event->callbacks, callback);
        DL_APPEND(due_callbacks, callback);
        pthread_cond_signal(&callback_is_due);
    }
    if (status <= CL_COMPLETE)
        pthread_cond_broadcast(&event->has_ended);
}

cl_int await(cl_event event)
{
    while (event->status > CL_COMPLETE)
        pthread_cond_wait(&event->has_ended, &lock);
    return event->status < 0 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

/* On a thread of their own, so that a slow callback holds up no engine. */
static void *run_callbacks(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        while (!due_callbacks)
            pthread_cond_wait(&callback_is_due, &lock);
        struct callback *callback = due_callbacks;
        DL_DELETE(due_callbacks, callback);
        pthread_mutex_unlock(&lock);
        callback->function(callback->event, callback->status, callback->data);
        release(callback->event);
        free(callback);
    }
    return NULL;
}

static void start_callback_thread(void)
{
    start_thread(run_callbacks, NULL);
}

/* As with real drivers, a callback that is due already runs inside this call. */
static cl_int set_callback(cl_event event, cl_int wanted,
                           void (*function)(cl_event, cl_int, void *), void *data)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!function || wanted < CL_COMPLETE || wanted > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    pthread_once(&once, start_callback_thread);
    pthread_mutex_lock(&lock);
    cl_int status = event->status;
    if (status > wanted) {
        struct callback *callback = allocate(1, sizeof *callback);
        *callback = (struct callback){function, data, event, wanted};
        retain(event);
        DL_APPEND(event->callbacks, callback);
    }
    pthread_mutex_unlock(&lock);
    if (status <= wanted)
        function(event, status < 0 ? status : wanted, data);
    return CL_SUCCESS;
}

static cl_event create_user_event(cl_context context, cl_int *status)
{
    return with_status(new_event(context, CL_COMMAND_USER, CL_SUBMITTED), CL_SUCCESS, status);
}

static cl_int set_user_event_status(cl_event event, cl_int status)
{
    if (event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    pthread_mutex_lock(&lock);
    bool is_first = event->status > CL_COMPLETE;
    if (is_first) {
        event->ended_at = yk_nanoseconds();
        set_status(event, status);
        advance(event->object.context->device);
    }
    pthread_mutex_unlock(&lock);
    return is_first ? CL_SUCCESS : CL_INVALID_OPERATION;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    if (!count || !events)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (events[i]->object.context != events[0]->object.context)
            return CL_INVALID_CONTEXT;
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&lock);
    for (cl_uint i = 0; i < count; i++)
        if (await(events[i]) != CL_SUCCESS)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    pthread_mutex_unlock(&lock);
    return status;
}

static cl_int status_of(cl_event event)
{
    pthread_mutex_lock(&lock);
    cl_int status = event->status;
    pthread_mutex_unlock(&lock);
    return status;
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void *value,
                             size_t *size_out)
{
    switch (name) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return ANSWER(cl_int, status_of(event));
    case CL_EVENT_COMMAND_QUEUE:
        return ANSWER(cl_command_queue, event->queue);
    case CL_EVENT_COMMAND_TYPE:
        return ANSWER(cl_command_type, event->type);
    case CL_EVENT_CONTEXT:
        return ANSWER(cl_context, event->object.context);
    case CL_EVENT_REFERENCE_COUNT:
        return ANSWER(cl_uint, event->object.references);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t size, void *value,
                                 size_t *size_out)
{
    if (!event->queue || !(event->queue->properties & CL_QUEUE_PROFILING_ENABLE) ||
        status_of(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE)
        return CL_INVALID_VALUE;
    const cl_ulong times[] = {event->queued_at, event->ready_at, event->started_at,
                              event->ended_at};
    cl_ulong stage = (name == CL_PROFILING_COMMAND_COMPLETE ? CL_PROFILING_COMMAND_END : name) -
                     CL_PROFILING_COMMAND_QUEUED;
    return ANSWER(cl_ulong, settings.fake_clock ? stage : times[stage]);
}

static cl_int flush(cl_command_queue queue)
{
    return CL_SUCCESS;
}

static cl_int finish(cl_command_queue queue)
{
    pthread_mutex_lock(&lock);
    cl_event last = queue->commands ? queue->commands->prev : NULL;
    if (last) {
        retain(last);
        await(last);
        release(last);
    }
    pthread_mutex_unlock(&lock);
    return CL_SUCCESS;
}

static cl_int enqueue_marker(cl_command_queue queue, ORDER_PARAMETERS)
{
    return submit(new_command(queue, CL_COMMAND_MARKER), false, ORDER);
}

static cl_int enqueue_barrier(cl_command_queue queue, ORDER_PARAMETERS)
{
    return submit(new_command(queue, CL_COMMAND_BARRIER), false, ORDER);
}

static cl_int enqueue_old_marker(cl_command_queue queue, cl_event *event)
{
    return enqueue_marker(queue, 0, NULL, event);
}

static cl_int enqueue_old_wait(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    return enqueue_barrier(queue, count, events, NULL);
}

void add_event_calls(void)
{
    dispatch.clSetEventCallback = set_callback;
    dispatch.clCreateUserEvent = create_user_event;
    dispatch.clSetUserEventStatus = set_user_event_status;
    dispatch.clWaitForEvents = wait_for_events;
    dispatch.clGetEventInfo = get_event_info;
    dispatch.clGetEventProfilingInfo = get_profiling_info;
    dispatch.clRetainEvent = (void *)retain;
    dispatch.clReleaseEvent = (void *)release;
    dispatch.clFlush = dispatch.clEnqueueBarrier = flush;
    dispatch.clFinish = finish;
    dispatch.clEnqueueMarkerWithWaitList = enqueue_marker;
    dispatch.clEnqueueBarrierWithWaitList = enqueue_barrier;
    dispatch.clEnqueueMarker = enqueue_old_marker;
    dispatch.clEnqueueWaitForEvents = enqueue_old_wait;
}
