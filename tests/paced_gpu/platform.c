/* Reads the settings, opens PoCL, and offers the platform to a loader. */
#include "tests/paced_gpu/paced_gpu.h"

#include <dlfcn.h>
#include <math.h>

struct settings settings;
cl_icd_dispatch dispatch;
struct _cl_platform_id platform = {&dispatch};
struct pocl pocl = {.turn = PTHREAD_MUTEX_INITIALIZER};

static const char *text_setting(const char *name, const char *otherwise)
{
    const char *text = getenv(name);
    return text && *text ? text : otherwise;
}

static double number_setting(const char *name, const char *otherwise, double least)
{
    const char *text = text_setting(name, otherwise);
    char *end;
    double number = strtod(text, &end);
    if (*end || !isfinite(number) || number < least)
        die("%s is \"%s\", but must be a number from %g up", name, text, least);
    return number;
}

static void read_speeds(void)
{
    const char *text = text_setting("PACED_GPUS", "1");
    char *end;
    for (const char *next = text;; next = end + 1) {
        double speed = strtod(next, &end);
        if (!isfinite(speed) || speed <= 0 || (*end && *end != ',') || device_count == MAX_DEVICES)
            die("PACED_GPUS is \"%s\", but must be up to %d speeds above 0, with commas between",
                text, MAX_DEVICES);
        devices[device_count] = (struct _cl_device_id){&dispatch, speed, device_count};
        device_count++;
        if (!*end)
            return;
    }
}

static void read_settings(void)
{
    read_speeds();
    read_vendors(text_setting("PACED_VENDORS", ""));
    settings = (struct settings){
        .link_rate = number_setting("PACED_LINK_RATE", "1e10", 1),
        .item_seconds = number_setting("PACED_ITEM_SECONDS", "1e-9", 0),
        .launch_seconds = number_setting("PACED_LAUNCH_SECONDS", "1e-5", 0),
        .copy_seconds = number_setting("PACED_COPY_SECONDS", "2e-5", 0),
        .memory_bytes = (cl_ulong)number_setting("PACED_MEMORY_BYTES", "4294967296", 1),
        .taken_bytes = (cl_ulong)number_setting("PACED_TAKEN_BYTES", "0", 0),
        .fake_clock = strcmp(text_setting("PACED_CLOCK", ""), "fake") == 0,
        .display = strcmp(text_setting("PACED_DISPLAY", ""), "1") == 0,
    };
    tally_open(text_setting("PACED_TALLY", NULL));
}

static bool open_pocl(void)
{
    void *library = dlopen("libpocl.so.2", RTLD_NOW | RTLD_LOCAL);
    void *(*lookup)(const char *) =
        library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = lookup ? lookup("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id real;
    if (!list || list(1, &real, NULL) != CL_SUCCESS)
        return false;
    pocl.calls = *(const cl_icd_dispatch **)real;
    if (pocl.calls->clGetDeviceIDs(real, CL_DEVICE_TYPE_CPU, 1, &pocl.device, NULL) != CL_SUCCESS)
        return false;
    pocl.context = pocl.calls->clCreateContext(NULL, 1, &pocl.device, NULL, NULL, NULL);
    if (pocl.context)
        pocl.queue = pocl.calls->clCreateCommandQueue(pocl.context, pocl.device, 0, NULL);
    return pocl.queue != NULL;
}

static cl_int get_platform_info(cl_platform_id own, cl_platform_info name, size_t size, void *value,
                                size_t *size_out)
{
    static const cl_name_version extension = {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"};
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return ANSWER_TEXT("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return ANSWER_TEXT("OpenCL 3.0 paced");
    case CL_PLATFORM_NUMERIC_VERSION:
        return ANSWER(cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return ANSWER_TEXT("Paced GPUs");
    case CL_PLATFORM_EXTENSIONS:
        return ANSWER_TEXT(extension.name);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return ANSWER_BYTES(&extension, sizeof extension);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return ANSWER_TEXT("PACED");
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return ANSWER(cl_ulong, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static void *find_no_function(cl_platform_id own, const char *name)
{
    return NULL;
}

static void absent(void)
{
    die("the client made a call that this driver lacks");
}

static void open_platform(void)
{
    read_settings();
    if (!open_pocl())
        return;
    void (*const filler)(void) = absent;
    for (size_t at = 0; at < sizeof dispatch; at += sizeof filler)
        memcpy((char *)&dispatch + at, &filler, sizeof filler);
    dispatch.clGetPlatformInfo = get_platform_info;
    dispatch.clGetExtensionFunctionAddressForPlatform = find_no_function;
    add_device_calls();
    add_context_calls();
    add_event_calls();
    add_memory_calls();
    add_transfer_calls();
    add_program_calls();
    add_kernel_calls();
}

static cl_int get_platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_platform);
    if (count)
        *count = pocl.queue != NULL;
    if (platforms && room)
        platforms[0] = &platform;
    return pocl.queue ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return (void *)get_platform_ids;
    return strcmp(name, "clGetPlatformInfo") == 0 ? (void *)get_platform_info : NULL;
}
