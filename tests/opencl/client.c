#include "tests/opencl/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct client cl;

/* One of its fields is set. */
struct possession {
    struct possession *older;
    cl_command_queue queue;
    cl_event event;
    cl_program program;
    const char *file; /* that the program came from */
    cl_kernel kernel;
    cl_mem buffer;
    cl_uint *words;
};

static struct possession *newest;

static struct possession *possess(struct possession possession)
{
    struct possession *copy = malloc(sizeof *copy);
    if (!copy)
        abort();
    *copy = possession;
    copy->older = newest;
    return newest = copy;
}

void open_client(void)
{
    cl_int status;
    OK(clGetPlatformIDs(1, &cl.platform, NULL));
    OK(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ALL, 1, &cl.device, NULL));
    cl.context = clCreateContext(NULL, 1, &cl.device, NULL, NULL, &status);
    OK(status);
    cl.queue = new_queue(0);
}

void close_client(void)
{
    for (const struct possession *owned = newest; owned; owned = owned->older) {
        if (owned->queue)
            OK(clFinish(owned->queue));
    }
    while (newest) {
        struct possession *owned = newest;
        OK(owned->queue ? clReleaseCommandQueue(owned->queue) : CL_SUCCESS);
        OK(owned->event ? clReleaseEvent(owned->event) : CL_SUCCESS);
        OK(owned->program ? clReleaseProgram(owned->program) : CL_SUCCESS);
        OK(owned->kernel ? clReleaseKernel(owned->kernel) : CL_SUCCESS);
        OK(owned->buffer ? clReleaseMemObject(owned->buffer) : CL_SUCCESS);
        newest = owned->older;
        free(owned->words);
        free(owned);
    }
    OK(clReleaseContext(cl.context));
    cl = (struct client){0};
}

cl_command_queue new_queue(cl_command_queue_properties properties)
{
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(cl.context, cl.device, properties, &status);
    OK(status);
    return possess((struct possession){.queue = queue})->queue;
}

cl_event *event_slot(void)
{
    return &possess((struct possession){0})->event;
}

cl_event new_user_event(void)
{
    cl_int status;
    cl_event event = *event_slot() = clCreateUserEvent(cl.context, &status);
    OK(status);
    return event;
}

cl_int status_of(cl_event event)
{
    cl_int status = CL_QUEUED;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

cl_program new_program(const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(cl.context, 1, &source, NULL, &status);
    OK(status);
    return possess((struct possession){.program = program})->program;
}

void build_program(cl_program program, const char *options)
{
    static char log[1 << 16];
    cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (status == CL_SUCCESS)
        return;
    clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fail_msg("the build gave %d:\n%s", status, log);
}

cl_kernel kernel_of(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    OK(status);
    return possess((struct possession){.kernel = kernel})->kernel;
}

cl_kernel kernel_from(const char *file, const char *name)
{
    for (const struct possession *owned = newest; owned; owned = owned->older) {
        if (owned->file && strcmp(owned->file, file) == 0)
            return kernel_of(owned->program, name);
    }
    char path[256];
    snprintf(path, sizeof path, "tests/opencl/%s", file);
    cl_program program = new_program(read_text(build_path(path)));
    newest->file = file;
    build_program(program, "");
    return kernel_of(program, name);
}

cl_uint next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (cl_uint)(state >> 32);
}

cl_uint *random_words(size_t count)
{
    cl_uint *words = aligned_alloc(BYTES(PAGE), BYTES((count / PAGE + 1) * PAGE));
    if (!words)
        abort();
    for (size_t i = 0; i < count; i++)
        words[i] = next_random();
    return possess((struct possession){.words = words})->words;
}

cl_mem buffer_with(cl_mem_flags flags, size_t words, cl_uint *host)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(cl.context, flags, BYTES(words), host, &status);
    OK(status);
    return possess((struct possession){.buffer = buffer})->buffer;
}

cl_mem buffer_of(cl_uint *values, size_t words)
{
    return buffer_with(CL_MEM_COPY_HOST_PTR, words, values);
}

cl_mem random_buffer(size_t words)
{
    return buffer_of(random_words(words), words);
}

cl_mem sub_buffer(cl_mem parent, size_t first_word, size_t words)
{
    cl_int status;
    cl_buffer_region region = {BYTES(first_word), BYTES(words)};
    cl_mem buffer = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    OK(status);
    return possess((struct possession){.buffer = buffer})->buffer;
}

void set_arguments(cl_kernel kernel, const char *kinds, ...)
{
    va_list arguments;
    va_start(arguments, kinds);
    for (cl_uint i = 0; kinds[i]; i++) {
        if (kinds[i] == 'b') {
            cl_mem buffer = va_arg(arguments, cl_mem);
            OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffer));
            continue;
        }
        cl_uint value = va_arg(arguments, cl_uint);
        OK(kinds[i] == 'u' ? clSetKernelArg(kernel, i, sizeof value, &value)
                           : clSetKernelArg(kernel, i, BYTES(value), NULL));
    }
    va_end(arguments);
}

void launch(cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
            const size_t *local)
{
    OK(clEnqueueNDRangeKernel(cl.queue, kernel, dimensions, offset, global, local, NO_EVENTS));
}

void launch_line(cl_kernel kernel, size_t items)
{
    launch(kernel, 1, NULL, &items, SIZES(GROUP));
}

cl_kernel advance_kernel(cl_mem buffer)
{
    cl_kernel kernel = kernel_from("common.cl", "advance");
    set_arguments(kernel, "b", buffer);
    return kernel;
}

void advance_on_device(cl_mem buffer, size_t words)
{
    launch_line(advance_kernel(buffer), words);
}

void advance_on_host(cl_uint *values, size_t words)
{
    for (size_t i = 0; i < words; i++)
        values[i] = 3 * values[i] + (cl_uint)(i / GROUP) + 1;
}

void assert_advances(size_t words)
{
    cl_uint *values = random_words(words);
    cl_mem buffer = buffer_of(values, words);
    advance_on_device(buffer, words);
    advance_on_host(values, words);
    assert_holds(buffer, values, words);
}

cl_uint *read_words(cl_mem buffer, size_t words)
{
    cl_uint *values = random_words(words);
    OK(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, BYTES(words), values, NO_EVENTS));
    return values;
}

void assert_words_equal(const cl_uint *actual, const cl_uint *expected, size_t words)
{
    for (size_t i = 0; i < words; i++) {
        if (actual[i] != expected[i])
            fail_msg("word %zu of %zu is %#x, not %#x", i, words, actual[i], expected[i]);
    }
}

void assert_holds(cl_mem buffer, const cl_uint *expected, size_t words)
{
    assert_words_equal(read_words(buffer, words), expected, words);
}

void emit(cl_mem buffer)
{
    size_t size = 0;
    OK(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
    FILE *file = fopen("emitted", "ab");
    assert_non_null(file);
    assert_int_equal(fwrite(read_words(buffer, size / sizeof(cl_uint)), 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}
