/* Bad handles and arguments get the specification's code, and change nothing. */
#include "tests/opencl/client.h"

enum {
    WORDS = 4 * PAGE,
    SIZE = BYTES(WORDS)
};

static cl_uint *model;
static cl_mem buffer;
static cl_kernel kernel;
static cl_int status;
static int mismatches;

/* All mismatches are listed before the job fails. */
static void expect(cl_int expected, cl_int actual, const char *call)
{
    if (actual == expected)
        return;
    print_error("%s gave %d, not %d\n", call, actual, expected);
    mismatches++;
}

#define EXPECT(expected, call) expect(expected, call, #call)
/* For a call that makes something, and leaves its code in `status`. */
#define EXPECT_NULL(expected, call) expect(expected, (call) ? CL_SUCCESS : status, #call)

static void begin(void)
{
    model = random_words(WORDS);
    buffer = buffer_of(model, WORDS);
    kernel = advance_kernel(buffer);
    launch_line(kernel, WORDS);
    advance_on_host(model, WORDS);
}

static void assert_nothing_changed(void)
{
    assert_int_equal(mismatches, 0);
    launch_line(kernel, WORDS);
    advance_on_host(model, WORDS);
    assert_holds(buffer, model, WORDS);
}

static void a_handle_of_another_kind_is_refused(void)
{
    begin();
    void *queue = cl.queue, *memory = buffer;
    cl_uint value = 0;
    EXPECT(CL_INVALID_DEVICE, clGetDeviceInfo(queue, CL_DEVICE_VENDOR_ID, 4, &value, NULL));
    EXPECT(CL_INVALID_CONTEXT, clReleaseContext(queue));
    EXPECT(CL_INVALID_COMMAND_QUEUE, clReleaseCommandQueue(memory));
    EXPECT(CL_INVALID_COMMAND_QUEUE, clFinish(memory));
    EXPECT(CL_INVALID_MEM_OBJECT, clReleaseMemObject(queue));
    EXPECT(CL_INVALID_PROGRAM, clBuildProgram(queue, 0, NULL, "", NULL, NULL));
    EXPECT(CL_INVALID_KERNEL, clReleaseKernel(memory));
    EXPECT(CL_INVALID_EVENT, clReleaseEvent(memory));
    EXPECT(CL_INVALID_EVENT, clWaitForEvents(1, (cl_event[]){memory}));
    EXPECT(CL_INVALID_SAMPLER, clReleaseSampler(memory));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof queue, &queue));
    EXPECT(CL_INVALID_MEM_OBJECT, clEnqueueReadBuffer(queue, NULL, true, 0, 4, &value, NO_EVENTS));
    EXPECT(CL_INVALID_MEM_OBJECT, clEnqueueCopyBuffer(queue, queue, buffer, 0, 0, 4, NO_EVENTS));
    EXPECT(CL_INVALID_KERNEL,
           clEnqueueNDRangeKernel(queue, memory, 1, NULL, SIZES(GROUP), NULL, NO_EVENTS));
    EXPECT(CL_INVALID_EVENT_WAIT_LIST,
           clEnqueueWriteBuffer(queue, buffer, true, 0, 4, &value, 1, (cl_event[]){memory}, NULL));
    EXPECT_NULL(CL_INVALID_CONTEXT, clCreateBuffer(queue, 0, 4, NULL, &status));
    EXPECT_NULL(CL_INVALID_DEVICE, clCreateCommandQueue(cl.context, memory, 0, &status));
    assert_nothing_changed();
}

static void objects_of_another_context_are_refused(void)
{
    begin();
    cl_context other = clCreateContext(NULL, 1, &cl.device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(other, cl.device, 0, NULL);
    cl_event event = clCreateUserEvent(other, NULL);
    cl_uint value = 0;
    EXPECT(CL_INVALID_CONTEXT, clEnqueueWriteBuffer(queue, buffer, true, 0, 4, &value, NO_EVENTS));
    EXPECT(CL_INVALID_CONTEXT,
           clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(GROUP), NULL, NO_EVENTS));
    EXPECT(CL_INVALID_CONTEXT,
           clEnqueueWriteBuffer(cl.queue, buffer, false, 0, 4, &value, 1, &event, NULL));
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    OK(clReleaseEvent(event));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(other));
    assert_nothing_changed();
}

static cl_mem part_of(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size)
{
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION,
                             &(cl_buffer_region){origin, size}, &status);
}

static void wrong_buffers_are_not_made(void)
{
    begin();
    cl_context context = cl.context;
    EXPECT_NULL(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, 0, 0, NULL, &status));
    EXPECT_NULL(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, 0, SIZE_MAX, NULL, &status));
    EXPECT_NULL(CL_INVALID_HOST_PTR, clCreateBuffer(context, 0, 4, model, &status));
    EXPECT_NULL(CL_INVALID_HOST_PTR,
                clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, NULL, &status));
    EXPECT_NULL(CL_INVALID_VALUE,
                clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &status));
    EXPECT_NULL(
        CL_INVALID_VALUE,
        clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, model, &status));
    EXPECT_NULL(CL_INVALID_VALUE, part_of(buffer, 0, BYTES(PAGE), SIZE));
    EXPECT_NULL(CL_INVALID_VALUE, part_of(buffer, 0, BYTES(PAGE), SIZE_MAX - 8));
    EXPECT_NULL(CL_INVALID_BUFFER_SIZE, part_of(buffer, 0, 0, 0));
    EXPECT_NULL(CL_MISALIGNED_SUB_BUFFER_OFFSET, part_of(buffer, 0, 4, 4));
    EXPECT_NULL(CL_INVALID_MEM_OBJECT, part_of(sub_buffer(buffer, 0, PAGE), 0, 0, 4));
    EXPECT_NULL(CL_INVALID_VALUE,
                part_of(buffer_with(CL_MEM_READ_ONLY, 1, NULL), CL_MEM_WRITE_ONLY, 0, 4));
    assert_nothing_changed();
}

static void wrong_transfers_are_refused(void)
{
    begin();
    cl_command_queue queue = cl.queue;
    cl_uint *host = random_words(WORDS + 1);
    cl_event untouched = NULL;
    cl_mem hidden = buffer_with(CL_MEM_HOST_NO_ACCESS, WORDS, NULL);
    EXPECT(CL_INVALID_VALUE,
           clEnqueueWriteBuffer(queue, buffer, true, 1, SIZE, host, 0, NULL, &untouched));
    assert_null(untouched);
    EXPECT(CL_INVALID_VALUE,
           clEnqueueWriteBuffer(queue, buffer, true, SIZE_MAX, 2, host, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, buffer, true, 0, 4, NULL, NO_EVENTS));
    EXPECT(CL_INVALID_OPERATION, clEnqueueReadBuffer(queue, hidden, true, 0, 4, host, NO_EVENTS));
    EXPECT(CL_INVALID_OPERATION, clEnqueueWriteBuffer(queue, hidden, true, 0, 4, host, NO_EVENTS));
    EXPECT(CL_INVALID_EVENT_WAIT_LIST,
           clEnqueueWriteBuffer(queue, buffer, true, 0, 4, host, 1, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueCopyBuffer(queue, hidden, buffer, 0, 4, SIZE, NO_EVENTS));
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, NO_EVENTS));
    EXPECT(CL_MEM_COPY_OVERLAP,
           clEnqueueCopyBuffer(queue, sub_buffer(buffer, 0, 2 * PAGE),
                               sub_buffer(buffer, PAGE, PAGE), BYTES(PAGE), 4, 8, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, buffer, host, 3, 0, 12, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, buffer, host, 4, 2, 8, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, buffer, host, 4, 4, SIZE, NO_EVENTS));
    EXPECT_NULL(CL_INVALID_VALUE,
                clEnqueueMapBuffer(queue, buffer, true, CL_MAP_READ, 4, SIZE, NO_EVENTS, &status));
    EXPECT_NULL(CL_INVALID_OPERATION,
                clEnqueueMapBuffer(queue, hidden, true, CL_MAP_READ, 0, 4, NO_EVENTS, &status));
    EXPECT(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, buffer, host, NO_EVENTS));
    assert_nothing_changed();
}

static cl_int write_rect(const size_t *origin, const size_t *region, size_t row_pitch)
{
    return clEnqueueWriteBufferRect(cl.queue, buffer, true, origin, SIZES(0, 0, 0), region,
                                    row_pitch, 0, 0, 0, random_words(WORDS), NO_EVENTS);
}

static void wrong_rects_are_refused(void)
{
    begin();
    EXPECT(CL_INVALID_VALUE, write_rect(SIZES(0, 0, 0), SIZES(4, 0, 1), 0));
    EXPECT(CL_INVALID_VALUE, write_rect(SIZES(0, 0, 0), SIZES(8, 2, 1), 4));
    EXPECT(CL_INVALID_VALUE, write_rect(SIZES(0, 1, 0), SIZES(4, 4, 1), BYTES(PAGE)));
    EXPECT(CL_INVALID_VALUE, write_rect(SIZES(0, 0, 0), SIZES(4, 3, 1), SIZE_MAX / 2 + 9));
    EXPECT(CL_MEM_COPY_OVERLAP,
           clEnqueueCopyBufferRect(cl.queue, buffer, buffer, SIZES(0, 0, 0), SIZES(4, 1, 0),
                                   SIZES(8, 4, 1), 64, 0, 64, 0, NO_EVENTS));
    assert_nothing_changed();
}

static cl_int try_launch(cl_kernel tried, cl_uint dimensions, const size_t *offset,
                         const size_t *global, const size_t *local)
{
    return clEnqueueNDRangeKernel(cl.queue, tried, dimensions, offset, global, local, NO_EVENTS);
}

static void wrong_launches_and_arguments_are_refused(void)
{
    begin();
    cl_kernel stencil = kernel_from("common.cl", "stencil");
    cl_program fixed = new_program(
        "__attribute__((reqd_work_group_size(8, 1, 1))) kernel void fixed(local int *scratch) {}");
    EXPECT_NULL(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(fixed, "fixed", &status));
    EXPECT(CL_INVALID_BUILD_OPTIONS, clBuildProgram(fixed, 0, NULL, "-no-such-option", NULL, NULL));
    build_program(fixed, "");
    EXPECT_NULL(CL_INVALID_KERNEL_NAME, clCreateKernel(fixed, "absent", &status));
    cl_kernel eights = kernel_of(fixed, "fixed");
    EXPECT(CL_INVALID_OPERATION, clBuildProgram(fixed, 0, NULL, "", NULL, NULL));

    cl_ulong wide = 0;
    EXPECT(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, 1, sizeof wide, &wide));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 0, 1, &wide));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(stencil, 2, sizeof wide, &wide));
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(stencil, 2, sizeof(cl_int), NULL));
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(eights, 0, sizeof wide, &wide));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(eights, 0, 0, NULL));
    set_arguments(eights, "l", 1);

    EXPECT(CL_INVALID_KERNEL_ARGS, try_launch(stencil, 1, NULL, SIZES(8), NULL));
    EXPECT(CL_INVALID_WORK_DIMENSION, try_launch(kernel, 0, NULL, SIZES(8), NULL));
    EXPECT(CL_INVALID_WORK_DIMENSION, try_launch(kernel, 4, NULL, SIZES(8, 1, 1, 1), NULL));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, try_launch(kernel, 1, NULL, SIZES(100), SIZES(32)));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE,
           try_launch(kernel, 2, NULL, SIZES(512, 512), SIZES(512, 512)));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, try_launch(eights, 1, NULL, SIZES(32), SIZES(16)));
    EXPECT(CL_INVALID_GLOBAL_OFFSET, try_launch(kernel, 1, SIZES(SIZE_MAX - 3), SIZES(8), NULL));
    EXPECT(CL_SUCCESS, try_launch(kernel, 1, NULL, SIZES(0), NULL));
    assert_nothing_changed();
}

static void wrong_queries_and_event_calls_are_refused(void)
{
    begin();
    char small = 'x';
    cl_ulong time = 0;
    cl_event user = new_user_event(), *marker = event_slot();
    OK(clEnqueueMarkerWithWaitList(cl.queue, 0, NULL, marker));
    OK(clFinish(cl.queue));
    EXPECT(CL_INVALID_VALUE, clGetPlatformInfo(cl.platform, CL_PLATFORM_NAME, 1, &small, NULL));
    EXPECT(CL_INVALID_VALUE, clGetMemObjectInfo(buffer, CL_MEM_SIZE, 1, &small, NULL));
    EXPECT(CL_INVALID_VALUE, clGetDeviceInfo(cl.device, 0x7777, 1, &small, NULL));
    assert_int_equal(small, 'x');
    EXPECT(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(cl.platform, 0, 0, NULL, &(cl_uint){0}));
    EXPECT(CL_DEVICE_NOT_FOUND,
           clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &(cl_uint){0}));
    EXPECT(CL_PROFILING_INFO_NOT_AVAILABLE,
           clGetEventProfilingInfo(*marker, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    EXPECT(CL_INVALID_VALUE, clSetEventCallback(user, CL_COMPLETE, NULL, NULL));
    EXPECT(CL_INVALID_EVENT, clSetUserEventStatus(*marker, CL_COMPLETE));
    EXPECT(CL_INVALID_VALUE, clSetUserEventStatus(user, CL_RUNNING));
    EXPECT(CL_SUCCESS, clSetUserEventStatus(user, CL_COMPLETE));
    EXPECT(CL_INVALID_OPERATION, clSetUserEventStatus(user, -1));
    assert_int_equal(status_of(user), CL_COMPLETE);
    assert_nothing_changed();
}

static void absent_features_are_refused_without_reaching_a_driver(void)
{
    begin();
    const cl_queue_properties on_device[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    EXPECT_NULL(CL_INVALID_QUEUE_PROPERTIES,
                clCreateCommandQueueWithProperties(cl.context, cl.device, on_device, &status));
    EXPECT_NULL(CL_INVALID_OPERATION, clCreatePipe(cl.context, 0, 4, 4, NULL, &status));
    EXPECT_NULL(CL_INVALID_OPERATION, clCreateProgramWithIL(cl.context, model, 64, &status));
    EXPECT(CL_INVALID_OPERATION, clSetKernelArgSVMPointer(kernel, 0, model));
    assert_null(clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 64, 0));
    assert_nothing_changed();
}

static const struct scenario scenarios[] = {
    {SCENARIO(a_handle_of_another_kind_is_refused), .split = {"advance"}},
    {SCENARIO(objects_of_another_context_are_refused), .split = {"advance"}},
    {SCENARIO(wrong_buffers_are_not_made), .split = {"advance"}},
    {SCENARIO(wrong_transfers_are_refused), .split = {"advance"}},
    {SCENARIO(wrong_rects_are_refused), .split = {"advance"}},
    {SCENARIO(wrong_launches_and_arguments_are_refused), .split = {"advance"}},
    {SCENARIO(wrong_queries_and_event_calls_are_refused), .split = {"advance"}},
    {SCENARIO(absent_features_are_refused_without_reaching_a_driver), .split = {"advance"}},
};

int main(int count, char **arguments)
{
    static const struct team *const teams[] = {&private_pair, &users_team, NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    return run_added_tests(count, arguments);
}
