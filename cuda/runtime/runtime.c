/* The lock, errors, and the calls that concern all work. */
#include "cuda/runtime/runtime.h"

#include <pthread.h>
#include <unistd.h>

struct yk_runtime yk_runtime;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t opener; /* the process that has opened the device, or 0 */
static _Thread_local cudaError_t last_error;

void yk_lock(void)
{
    pthread_mutex_lock(&lock);
}

/* What C++ runs a thread_local's destructor with. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __cxa_thread_atexit_impl(void (*function)(void *), void *object, void *within_library);

/* A program that ends without waiting still gets what its kernels print. */
static void finish(void *unused)
{
    (void)unused;
    if (opener != getpid()) /* a forked child has none of the drivers' threads */
        return;
    yk_lock();
    yk_leave(yk_synchronise());
}

/* This runs before any handler of atexit, with which a driver may tear down the compiler that a
 * waiting launch needs. */
__attribute__((constructor)) static void finish_at_exit(void)
{
    __cxa_thread_atexit_impl(finish, NULL, &lock);
}

cudaError_t yk_enter(void)
{
    static bool has_tried;
    static cudaError_t opening;
    yk_lock();
    if (!has_tried) {
        has_tried = true;
        opening = yk_open_device();
        opener = opening ? 0 : getpid();
    }
    return opening ?: yk_runtime.failure;
}

cudaError_t yk_leave(cudaError_t error)
{
    pthread_mutex_unlock(&lock);
    if (error && error != cudaErrorNotReady)
        last_error = error;
    return error;
}

cudaError_t yk_error_of(cl_int status)
{
    switch (status) {
    case CL_SUCCESS:
        return cudaSuccess;
    case CL_OUT_OF_HOST_MEMORY:
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return cudaErrorMemoryAllocation;
    case CL_OUT_OF_RESOURCES:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
        return cudaErrorLaunchOutOfResources;
    case CL_INVALID_VALUE:
    case CL_MEM_COPY_OVERLAP:
        return cudaErrorInvalidValue;
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return cudaErrorLaunchFailure;
    default:
        return cudaErrorUnknown;
    }
}

cudaError_t yk_synchronise(void)
{
    /* Some drivers' clFinish returns early after a flush, and it tells of no failure. */
    cl_event marker;
    cl_int status = clEnqueueMarkerWithWaitList(yk_runtime.queue, 0, NULL, &marker);
    if (status == CL_SUCCESS) {
        status = clWaitForEvents(1, &marker);
        clReleaseEvent(marker);
    }
    return yk_error_of(status) ?: yk_take_output();
}

cudaError_t cudaDeviceSynchronize(void)
{
    return YK_ENTRY(yk_synchronise());
}

cudaError_t cudaThreadSynchronize(void)
{
    return cudaDeviceSynchronize();
}

cudaError_t cudaDeviceReset(void)
{
    yk_lock();
    if (yk_runtime.queue) {
        yk_synchronise();
        yk_free_allocations();
        yk_forget_variables();
    }
    last_error = yk_runtime.failure = cudaSuccess;
    return yk_leave(cudaSuccess);
}

cudaError_t cudaThreadExit(void)
{
    return cudaDeviceReset();
}

cudaError_t cudaPeekAtLastError(void)
{
    yk_lock();
    return yk_leave(last_error ?: yk_runtime.failure);
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

static const char *describe(cudaError_t error, bool by_name)
{
    static const struct {
        cudaError_t error;
        const char *name, *text;
    } known[] = {
#define YOKECL_ERROR(name, number, text) {name, #name, text},
#include "cuda/include/yokecl_errors.def"
#undef YOKECL_ERROR
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (known[i].error == error)
            return by_name || !known[i].text ? known[i].name : known[i].text;
    }
    return "unrecognized error code";
}

const char *cudaGetErrorName(cudaError_t error)
{
    return describe(error, true);
}

const char *cudaGetErrorString(cudaError_t error)
{
    return describe(error, false);
}
