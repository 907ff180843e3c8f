/* Streams and events. The one queue's order satisfies every order that streams can ask for. */
#include "base/clock.h"
#include "cuda/runtime/runtime.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <uthash.h>

/* When a marker ended. A profiling queue would tell, but would slow short launches down. */
struct moment {
    _Atomic uint64_t nanoseconds; /* 0 until then */
    atomic_int holders;           /* the event, and the marker's callback */
};

/* A stream or an event. The program's handle is its address, which is looked up before use. */
struct handle {
    const void *key;
    bool is_event;
    unsigned flags;
    cl_event marker; /* of an event that is recorded */
    struct moment *moment;
    UT_hash_handle hh;
};

static struct handle *handles;

static cudaError_t find(const void *key, bool is_event, struct handle **found)
{
    HASH_FIND_PTR(handles, &key, *found);
    return *found && (*found)->is_event == is_event ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static cudaError_t create(void *result, bool is_event, unsigned flags)
{
    if (!result ||
        flags > (is_event ? cudaEventBlockingSync | cudaEventDisableTiming : cudaStreamNonBlocking))
        return cudaErrorInvalidValue;
    struct handle *handle = malloc(sizeof *handle);
    if (!handle)
        return cudaErrorMemoryAllocation;
    *handle = (struct handle){.key = handle, .is_event = is_event, .flags = flags};
    HASH_ADD_PTR(handles, key, handle);
    if (!handle->hh.tbl) {
        free(handle);
        return cudaErrorMemoryAllocation;
    }
    memcpy(result, &handle, sizeof handle);
    return cudaSuccess;
}

static void let_go(struct moment *moment)
{
    if (moment && atomic_fetch_sub(&moment->holders, 1) == 1)
        free(moment);
}

static void forget_record(struct handle *handle)
{
    if (handle->marker)
        clReleaseEvent(handle->marker);
    let_go(handle->moment);
    handle->marker = NULL;
    handle->moment = NULL;
}

static cudaError_t destroy(const void *key, bool is_event)
{
    struct handle *handle;
    cudaError_t error = find(key, is_event, &handle);
    if (error)
        return error;
    forget_record(handle);
    HASH_DEL(handles, handle);
    free(handle);
    return cudaSuccess;
}

static bool is_built_in(cudaStream_t stream)
{
    return (uintptr_t)stream <= 2; /* the default, cudaStreamLegacy and cudaStreamPerThread */
}

cudaError_t yk_check_stream(cudaStream_t stream)
{
    struct handle *handle;
    return is_built_in(stream) ? cudaSuccess : find(stream, false, &handle);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return YK_ENTRY(create(stream, false, flags));
}

/* A priority is clamped to the range, which has one. */
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    (void)priority;
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = 0;
    return YK_ENTRY(cudaSuccess);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags)
{
    cudaError_t error = yk_enter() ?: flags ? yk_check_stream(stream) : cudaErrorInvalidValue;
    if (!error)
        *flags = is_built_in(stream) ? cudaStreamDefault : ((struct handle *)stream)->flags;
    return yk_leave(error);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return YK_ENTRY(destroy(stream, false));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return YK_ENTRY(yk_check_stream(stream) ?: yk_synchronise());
}

/* A driver tells of a new marker's end only later, so a poll without a wait might never succeed. */
cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return cudaStreamSynchronize(stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    struct handle *handle;
    return YK_ENTRY(flags ? cudaErrorInvalidValue
                          : yk_check_stream(stream) ?: find(event, true, &handle));
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                  unsigned flags)
{
    cudaError_t error =
        YK_ENTRY(callback && !flags ? yk_check_stream(stream) : cudaErrorInvalidValue);
    if (!error && callback)
        callback(stream, cudaStreamSynchronize(stream), data);
    return error;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    cudaError_t error = function ? cudaStreamSynchronize(stream) : YK_ENTRY(cudaErrorInvalidValue);
    if (!error && function)
        function(data);
    return error;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return YK_ENTRY(create(event, true, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return YK_ENTRY(destroy(event, true));
}

static void CL_CALLBACK note_moment(cl_event marker, cl_int status, void *data)
{
    (void)marker, (void)status;
    struct moment *moment = data;
    atomic_store(&moment->nanoseconds, yk_nanoseconds());
    let_go(moment);
}

static cudaError_t record(struct handle *event)
{
    forget_record(event);
    cl_int status = clEnqueueMarkerWithWaitList(yk_runtime.queue, 0, NULL, &event->marker);
    if (status == CL_SUCCESS && !(event->flags & cudaEventDisableTiming)) {
        struct moment *moment = malloc(sizeof *moment);
        if (moment)
            *moment = (struct moment){0, 2};
        status = moment ? clSetEventCallback(event->marker, CL_COMPLETE, note_moment, moment)
                        : CL_OUT_OF_HOST_MEMORY;
        if (status == CL_SUCCESS)
            event->moment = moment;
        else
            free(moment);
    }
    return yk_error_of(status ?: clFlush(yk_runtime.queue));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    struct handle *handle;
    return YK_ENTRY(yk_check_stream(stream) ?: find(event, true, &handle) ?: record(handle));
}

static cudaError_t state_of(const struct handle *event)
{
    cl_int state = CL_COMPLETE;
    if (event->marker)
        clGetEventInfo(event->marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                       NULL);
    return state < 0 ? cudaErrorLaunchFailure : state > 0 ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    struct handle *handle;
    return YK_ENTRY(find(event, true, &handle) ?: state_of(handle));
}

static cudaError_t wait_for(const struct handle *event)
{
    return (event->marker ? yk_error_of(clWaitForEvents(1, &event->marker)) : cudaSuccess)
               ?: yk_take_output();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    struct handle *handle;
    return YK_ENTRY(find(event, true, &handle) ?: wait_for(handle));
}

static cudaError_t time_of(cudaEvent_t event, uint64_t *nanoseconds)
{
    struct handle *handle;
    cudaError_t error = find(event, true, &handle)
                            ?: handle->moment ? state_of(handle)
                                              : cudaErrorInvalidResourceHandle;
    /* The callback is due, if it has not run. */
    while (!error && !(*nanoseconds = atomic_load(&handle->moment->nanoseconds)))
        sched_yield();
    return error;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    uint64_t from = 0, to = 0;
    cudaError_t error =
        YK_ENTRY(milliseconds ? time_of(start, &from) ?: time_of(end, &to) : cudaErrorInvalidValue);
    if (!error && milliseconds)
        *milliseconds = (float)(int64_t)(to - from) / 1e6F;
    return error;
}
