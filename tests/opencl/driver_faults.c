#include "tests/opencl/driver_faults.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>

enum kind {
    PLAIN,    /* returns a status */
    MAKES,    /* returns an object; the last argument is for the status */
    ENQUEUES, /* the last argument is for an event */
    MAPS,     /* returns a pointer; the last two are for an event and the status */
    RETAINS,
    RELEASES,
};

/* The function, its kind, and its number of arguments where the kind needs it. */
#define CALLS(X)                                                                                   \
    X(clGetPlatformInfo, PLAIN, 0)                                                                 \
    X(clGetDeviceIDs, PLAIN, 0)                                                                    \
    X(clGetDeviceInfo, PLAIN, 0)                                                                   \
    X(clCreateSubDevices, PLAIN, 0)                                                                \
    X(clGetSupportedImageFormats, PLAIN, 0)                                                        \
    X(clBuildProgram, PLAIN, 0)                                                                    \
    X(clCompileProgram, PLAIN, 0)                                                                  \
    X(clGetProgramInfo, PLAIN, 0)                                                                  \
    X(clGetProgramBuildInfo, PLAIN, 0)                                                             \
    X(clGetKernelInfo, PLAIN, 0)                                                                   \
    X(clGetKernelArgInfo, PLAIN, 0)                                                                \
    X(clGetKernelWorkGroupInfo, PLAIN, 0)                                                          \
    X(clSetKernelArg, PLAIN, 0)                                                                    \
    X(clGetEventInfo, PLAIN, 0)                                                                    \
    X(clGetEventProfilingInfo, PLAIN, 0)                                                           \
    X(clWaitForEvents, PLAIN, 0)                                                                   \
    X(clFlush, PLAIN, 0)                                                                           \
    X(clFinish, PLAIN, 0)                                                                          \
    X(clCreateContext, MAKES, 6)                                                                   \
    X(clCreateCommandQueue, MAKES, 4)                                                              \
    X(clCreateBuffer, MAKES, 5)                                                                    \
    X(clCreateSubBuffer, MAKES, 5)                                                                 \
    X(clCreateImage, MAKES, 6)                                                                     \
    X(clCreateSampler, MAKES, 5)                                                                   \
    X(clCreateProgramWithSource, MAKES, 5)                                                         \
    X(clCreateProgramWithBinary, MAKES, 7)                                                         \
    X(clLinkProgram, MAKES, 9)                                                                     \
    X(clCreateKernel, MAKES, 3)                                                                    \
    X(clEnqueueReadBuffer, ENQUEUES, 9)                                                            \
    X(clEnqueueWriteBuffer, ENQUEUES, 9)                                                           \
    X(clEnqueueCopyBuffer, ENQUEUES, 9)                                                            \
    X(clEnqueueFillBuffer, ENQUEUES, 9)                                                            \
    X(clEnqueueReadBufferRect, ENQUEUES, 14)                                                       \
    X(clEnqueueWriteBufferRect, ENQUEUES, 14)                                                      \
    X(clEnqueueCopyBufferRect, ENQUEUES, 13)                                                       \
    X(clEnqueueReadImage, ENQUEUES, 11)                                                            \
    X(clEnqueueWriteImage, ENQUEUES, 11)                                                           \
    X(clEnqueueCopyImage, ENQUEUES, 9)                                                             \
    X(clEnqueueCopyImageToBuffer, ENQUEUES, 9)                                                     \
    X(clEnqueueCopyBufferToImage, ENQUEUES, 9)                                                     \
    X(clEnqueueFillImage, ENQUEUES, 8)                                                             \
    X(clEnqueueNDRangeKernel, ENQUEUES, 9)                                                         \
    X(clEnqueueMarkerWithWaitList, ENQUEUES, 4)                                                    \
    X(clEnqueueUnmapMemObject, ENQUEUES, 6)                                                        \
    X(clEnqueueMapBuffer, MAPS, 10)                                                                \
    X(clRetainEvent, RETAINS, 0)                                                                   \
    X(clRetainMemObject, RETAINS, 0)                                                               \
    X(clReleaseContext, RELEASES, 0)                                                               \
    X(clReleaseCommandQueue, RELEASES, 0)                                                          \
    X(clReleaseMemObject, RELEASES, 0)                                                             \
    X(clReleaseSampler, RELEASES, 0)                                                               \
    X(clReleaseProgram, RELEASES, 0)                                                               \
    X(clReleaseKernel, RELEASES, 0)                                                                \
    X(clReleaseEvent, RELEASES, 0)

/* Every argument of OpenCL fits a word, so one type of function can pass on any call. */
typedef void *word;
#define PARAMETERS                                                                                 \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,        \
        word l, word m, word n
typedef word any_function(PARAMETERS);

struct call {
    const char *name;
    enum kind kind;
    size_t count;
    any_function *real;
};

struct object {
    word handle;
    cl_device_id device;
    unsigned references;
    bool lasts; /* members keep their contexts and queues */
    bool failed;
    UT_hash_handle hh;
};

static cl_icd_dispatch real;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct object *objects;
static const char *names, *devices, *mode;
static long counted, failing_call;
static cl_device_id failed_device;
static bool delays;
static unsigned seed;

static struct object *find(word handle)
{
    struct object *object;
    HASH_FIND_PTR(objects, &handle, object);
    return object;
}

static void note_made(word handle, struct object facts)
{
    struct object *object = malloc(sizeof *object);
    if (!object)
        abort();
    *object = facts;
    object->handle = handle;
    object->references = 1;
    pthread_mutex_lock(&lock);
    HASH_ADD_PTR(objects, handle, object);
    pthread_mutex_unlock(&lock);
}

static void note_reference(word handle, int change)
{
    pthread_mutex_lock(&lock);
    struct object *object = find(handle);
    if (!object) {
        fputs("a driver's object is used after its release\n", stderr);
        abort();
    }
    object->references += change;
    if (object->references == 0) {
        HASH_DEL(objects, object);
        free(object);
    }
    pthread_mutex_unlock(&lock);
}

static bool is(const struct call *call, const char *pattern)
{
    return fnmatch(pattern, call->name, FNM_EXTMATCH) == 0;
}

/* What is known of the object that the call is about. */
static struct object subject_of(const struct call *call, const word *arguments)
{
    if (is(call, "cl@(GetDeviceInfo|CreateSubDevices)"))
        return (struct object){.device = arguments[0]};
    if (is(call, "clCreateContext"))
        return (struct object){.device = *(cl_device_id *)arguments[2]};
    pthread_mutex_lock(&lock);
    const struct object *object =
        find(is(call, "clWaitForEvents") ? *(word *)arguments[1] : arguments[0]);
    struct object subject = object ? *object : (struct object){0};
    pthread_mutex_unlock(&lock);
    return subject;
}

static bool in_mode(const char *name)
{
    return strcmp(mode, name) == 0;
}

static bool is_to_fail(const struct call *call, cl_device_id device)
{
    char name[256] = "";
    if (device && *devices != '*')
        real.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    if (!is(call, names) || fnmatch(devices, name, 0) != 0 ||
        ((in_mode("late") || in_mode("hang")) && call->kind != ENQUEUES))
        return false;
    pthread_mutex_lock(&lock);
    bool first = ++counted == failing_call;
    if (first && !in_mode("once"))
        failed_device = device;
    bool fails = first || (device && device == failed_device);
    pthread_mutex_unlock(&lock);
    return fails;
}

static void dawdle(void)
{
    if (!delays)
        return;
    pthread_mutex_lock(&lock);
    unsigned dice = (unsigned)rand_r(&seed);
    pthread_mutex_unlock(&lock);
    if (dice % 16 == 0)
        usleep(1U << dice / 16 % 11);
}

static word status_word(cl_int status)
{
    return (word)(intptr_t)status; // NOLINT(performance-no-int-to-ptr)
}

static word refuse(const struct call *call, const word *arguments, cl_device_id device)
{
    word last = call->count ? arguments[call->count - 1] : NULL;
    if (call->kind == MAKES || call->kind == MAPS) {
        if (last)
            *(cl_int *)last = CL_OUT_OF_RESOURCES;
        return NULL;
    }
    bool blocks = is(call, "clEnqueue@(Read|Write)*") && (cl_bool)(uintptr_t)arguments[2];
    static atomic_flag hung = ATOMIC_FLAG_INIT;
    bool accepts = in_mode("late") || (in_mode("hang") && !atomic_flag_test_and_set(&hung));
    if (!accepts || blocks || !last ||
        real.clEnqueueMarkerWithWaitList(arguments[0], 0, NULL, last) != CL_SUCCESS)
        return status_word(CL_OUT_OF_RESOURCES);
    note_made(*(word *)last, (struct object){.device = device, .failed = true});
    return status_word(CL_SUCCESS);
}

static word pass_on(const struct call *call, const word *x)
{
    struct object subject = subject_of(call, x);
    bool fails = is_to_fail(call, subject.device);
    dawdle();
    if (call->kind == RETAINS || call->kind == RELEASES)
        note_reference(x[0], call->kind == RETAINS ? 1 : -1);
    /* A driver's wait that fails has still seen the command end. */
    else if (fails && !is(call, "cl@(WaitForEvents|Finish)"))
        return refuse(call, x, subject.device);

    word result = call->real(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10],
                             x[11], x[12], x[13]);
    dawdle();
    const struct object made = {.device = subject.device,
                                .lasts = is(call, "clCreate@(Context|CommandQueue)")};
    word *event = call->kind == MAPS && result ? x[call->count - 2]
                  : call->kind == ENQUEUES && (cl_int)(intptr_t)result == CL_SUCCESS
                      ? x[call->count - 1]
                      : NULL;
    if (event || (call->kind == MAKES && result))
        note_made(event ? *event : result, made);
    while (subject.failed && is(call, "clWaitForEvents") && in_mode("hang"))
        pause();
    if (subject.failed && is(call, "clWaitForEvents"))
        return status_word(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    if (subject.failed && is(call, "clGetEventInfo") && x[3] &&
        (cl_event_info)(uintptr_t)x[1] == CL_EVENT_COMMAND_EXECUTION_STATUS &&
        *(cl_int *)x[3] == CL_COMPLETE)
        *(cl_int *)x[3] = in_mode("hang") ? CL_RUNNING : CL_OUT_OF_RESOURCES;
    return fails ? status_word(CL_OUT_OF_RESOURCES) : result;
}

#define WRAPPER(function, its_kind, its_count)                                                     \
    static word faulty_##function(PARAMETERS)                                                      \
    {                                                                                              \
        const struct call call = {#function, its_kind, its_count,                                  \
                                  (any_function *)(void (*)(void))real.function};                  \
        return pass_on(&call, (word[]){a, b, c, d, e, f, g, h, i, j, k, l, m, n});                 \
    }
CALLS(WRAPPER)

static const char *setting(const char *variable, const char *otherwise)
{
    const char *value = getenv(variable);
    return value && *value ? value : otherwise;
}

void add_faults(cl_icd_dispatch *calls)
{
    names = setting("FAILING_NAMES", "*");
    devices = setting("FAILING_DEVICES", "*");
    mode = setting("FAILING_MODE", "once");
    failing_call = strtol(setting("FAILING_CALL", "0"), NULL, 10);
    delays = getenv("DELAY_SEED") != NULL;
    seed = (unsigned)strtoul(setting("DELAY_SEED", "0"), NULL, 10);
    real = *calls;
#define INSTALL(function, its_kind, its_count)                                                     \
    calls->function = (__typeof__(calls->function))(void (*)(void))faulty_##function;
    CALLS(INSTALL)
}

__attribute__((destructor)) static void write_tally(void)
{
    const char *path = getenv("DRIVER_TALLY");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file)
        return;
    long alive = 0;
    pthread_mutex_lock(&lock);
    for (const struct object *object = objects; object; object = object->hh.next)
        alive += !object->lasts;
    fprintf(file, "%ld %ld\n", counted, alive);
    pthread_mutex_unlock(&lock);
    fclose(file);
}
