/* The paced driver's own contract, shown by order, status and the tally. No test looks at a time.
 */
#include "tests/opencl/client.h"

#include <CL/cl_ext.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum {
    WORDS = 4 * PAGE,
    SIZE = BYTES(WORDS)
};

#define ALONE(...) (&(struct team){"a paced GPU", .gpus = "1", .pacing = {__VA_ARGS__}})

static const char *source = "kernel void add(global uint *to, global const uint *from, uint more)"
                            "{ to[get_global_id(0)] = from[get_global_id(0)] + more; }";

static cl_kernel add_kernel(void)
{
    cl_program program = new_program(source);
    build_program(program, "");
    return kernel_of(program, "add");
}

/* After `gate`, unless that is NULL. */
static cl_event add_on(cl_command_queue queue, cl_kernel add, cl_mem to, cl_mem from, cl_event gate)
{
    cl_event *event = event_slot();
    set_arguments(add, "bbu", to, from, 1);
    OK(clEnqueueNDRangeKernel(queue, add, 1, NULL, SIZES(PAGE), NULL, gate != NULL,
                              gate ? &gate : NULL, event));
    return *event;
}

static cl_mem empty_buffer(void)
{
    return buffer_with(0, WORDS, NULL);
}

static cl_uint *map(cl_mem buffer, cl_map_flags flags)
{
    cl_int status;
    cl_uint *words =
        clEnqueueMapBuffer(cl.queue, buffer, CL_TRUE, flags, 0, SIZE, NO_EVENTS, &status);
    OK(status);
    return words;
}

static cl_uint *pinned_words(void)
{
    cl_uint *words = map(buffer_with(CL_MEM_ALLOC_HOST_PTR, WORDS, NULL), CL_MAP_WRITE);
    return memcpy(words, random_words(WORDS), SIZE);
}

static cl_ulong time_of(cl_event event, cl_profiling_info stage)
{
    cl_ulong time = 0;
    OK(clWaitForEvents(1, &event));
    OK(clGetEventProfilingInfo(event, stage, sizeof time, &time, NULL));
    return time;
}

static void assert_tallied(const char *field, uint64_t expected)
{
    if (count_in(last_tally(0), field) != expected)
        fail_msg("%s is wrong in %s", field, read_text("tally.json"));
}

static void describe_devices(void)
{
    cl_device_id devices[2];
    cl_uint count = 0;
    OK(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_GPU, 2, devices, &count));
    assert_int_equal(count, 2);
    static const cl_device_info names[] = {CL_DEVICE_MAX_COMPUTE_UNITS,
                                           CL_DEVICE_MAX_CLOCK_FREQUENCY, CL_DEVICE_UUID_KHR,
                                           CL_DEVICE_PCI_BUS_INFO_KHR};
    for (size_t i = 0; i < COUNT(names); i++) {
        char answers[2][CL_UUID_SIZE_KHR] = {0};
        for (size_t d = 0; d < 2; d++)
            OK(clGetDeviceInfo(devices[d], names[i], sizeof answers[d], answers[d], NULL));
        assert_int_equal(memcmp(answers[0], answers[1], sizeof answers[0]) == 0, i < 2);
    }
    cl_bool unified = CL_TRUE, watchdog = CL_FALSE;
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL));
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, sizeof watchdog, &watchdog,
                       NULL));
    assert_false(unified);
    assert_int_equal(watchdog, getenv("PACED_DISPLAY") != NULL);
}

static void devices_differ_only_in_identity(void)
{
    run_job(&(struct team){"unequal", .gpus = "1,0.25"}, describe_devices);
    run_job(&(struct team){"displays", .gpus = "1,1", .pacing = {"PACED_DISPLAY=1"}},
            describe_devices);
}

static void move_ordinary_and_pinned_memory(void)
{
    cl_mem buffer = empty_buffer();
    cl_uint *ordinary = random_words(WORDS), *in = pinned_words(), *out = pinned_words();
    cl_event gate = new_user_event(), *written = event_slot(), *read = event_slot();
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, SIZE, in, 1, &gate, written));
    OK(clEnqueueReadBuffer(new_queue(0), buffer, CL_FALSE, 0, SIZE, out, 1, written, read));
    memcpy(in, ordinary, SIZE);
    assert_int_equal(status_of(*read), CL_QUEUED);
    assert_memory_not_equal(out, in, SIZE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, read));
    assert_words_equal(out, ordinary, WORDS);

    cl_event *blocked = event_slot();
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, SIZE / 2, ordinary, 0, NULL, blocked));
    assert_int_equal(status_of(*blocked), CL_COMPLETE);
    ordinary = random_words(WORDS);
    OK(clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, SIZE / 4, ordinary, NO_EVENTS));
    assert_words_equal(ordinary, in, WORDS / 4);
}

static void only_pinned_transfers_return_early_and_they_move_their_bytes_late(void)
{
    run_job(ALONE("PACED_COPY_SECONDS=0.01"), move_ordinary_and_pinned_memory);
    assert_tallied("pinned_bytes_up", SIZE);
    assert_tallied("pinned_bytes_down", SIZE);
    assert_tallied("ordinary_bytes_up", SIZE / 2);
    assert_tallied("ordinary_bytes_down", SIZE / 4);
    assert_tallied("peak_device_bytes", SIZE);
    assert_tallied("peak_pinned_bytes", 2 * SIZE);
    assert_tallied("overlapped_transfers", 0);
}

static void map_a_buffer_on_host_memory(void)
{
    cl_uint *host = random_words(WORDS), first = host[0];
    cl_mem buffer = buffer_with(CL_MEM_USE_HOST_PTR, WORDS, host);
    add_on(cl.queue, add_kernel(), buffer, buffer, NULL);
    OK(clFinish(cl.queue));
    assert_int_equal(host[0], first);
    assert_ptr_equal(map(buffer, CL_MAP_READ), host);
    assert_int_equal(host[0], first + 1);
    OK(clEnqueueUnmapMemObject(cl.queue, buffer, host, NO_EVENTS));
    map(buffer, CL_MAP_WRITE_INVALIDATE_REGION)[0] = 7;
    OK(clEnqueueUnmapMemObject(cl.queue, buffer, host, NO_EVENTS));
    assert_int_equal(read_words(buffer, 1)[0], 7);
}

static void host_memory_is_never_used_in_place(void)
{
    run_job(ALONE(NULL), map_a_buffer_on_host_memory);
    assert_tallied("ordinary_bytes_up", 2 * SIZE);
    assert_tallied("ordinary_bytes_down", SIZE + BYTES(1));
}

static void use_every_engine(void)
{
    cl_kernel add = add_kernel();
    cl_mem input = empty_buffer();
    cl_event gate = new_user_event(), kernels[2];
    for (size_t i = 0; i < 2; i++)
        kernels[i] = add_on(new_queue(CL_QUEUE_PROFILING_ENABLE), add, empty_buffer(), input, gate);
    cl_event *up = event_slot(), *down = event_slot();
    OK(clEnqueueWriteBuffer(new_queue(CL_QUEUE_PROFILING_ENABLE), empty_buffer(), CL_FALSE, 0, SIZE,
                            pinned_words(), 1, &gate, up));
    OK(clEnqueueReadBuffer(new_queue(CL_QUEUE_PROFILING_ENABLE), input, CL_FALSE, 0, SIZE,
                           pinned_words(), 1, &gate, down));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    cl_ulong start = time_of(kernels[0], CL_PROFILING_COMMAND_START);
    assert_int_equal(time_of(*up, CL_PROFILING_COMMAND_START), start);
    assert_int_equal(time_of(*down, CL_PROFILING_COMMAND_START), start);
    assert_int_equal(time_of(kernels[1], CL_PROFILING_COMMAND_START),
                     time_of(kernels[0], CL_PROFILING_COMMAND_END));
}

static void engines_overlap_and_each_does_one_command_at_a_time(void)
{
    run_job(ALONE("PACED_LAUNCH_SECONDS=0.2", "PACED_COPY_SECONDS=0.3"), use_every_engine);
    assert_tallied("overlapped_transfers", 2);
    assert_tallied("launches", 2);
    assert_tallied("most_work_items", PAGE);
}

static void launch_linked_and_stored_programs(void)
{
    cl_int status;
    cl_program object = new_program(source);
    OK(clCompileProgram(object, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(cl.context, 0, NULL, "", 1, &object, NULL, NULL, &status);
    OK(status);
    size_t size = 0;
    OK(clGetProgramInfo(linked, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = (unsigned char *)random_words(size);
    OK(clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program stored =
        clCreateProgramWithBinary(cl.context, 1, &cl.device, &size, &binary, NULL, &status);
    OK(status);
    build_program(stored, NULL);

    cl_uint *values = random_words(WORDS);
    cl_mem first = buffer_of(values, WORDS), second = empty_buffer();
    cl_event gate = new_user_event();
    cl_kernel add = kernel_of(linked, "add");
    add_on(cl.queue, add, second, first, gate);
    add_on(cl.queue, add, first, second, NULL);
    set_arguments(add, "bbu", second, second, 100);
    add_on(cl.queue, kernel_of(stored, "add"), first, first, NULL);
    OK(clReleaseProgram(linked));
    OK(clReleaseProgram(stored));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_int_equal(read_words(first, PAGE)[PAGE - 1], values[PAGE - 1] + 3);
}

static void a_launch_keeps_the_arguments_that_it_was_given(void)
{
    run_job(ALONE(NULL), launch_linked_and_stored_programs);
}

static void post(cl_event event, cl_int status, void *semaphore)
{
    assert_true(status < 0);
    sem_post(semaphore);
}

static void fail_a_user_event(void)
{
    static sem_t called;
    sem_init(&called, 0, 0);
    cl_command_queue queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event gate = new_user_event(), *after = event_slot();
    cl_event doomed = add_on(queue, add_kernel(), empty_buffer(), empty_buffer(), gate);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, after));
    OK(clSetEventCallback(doomed, CL_COMPLETE, post, &called));
    OK(clSetUserEventStatus(gate, -1));
    assert_int_equal(clWaitForEvents(1, &doomed), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    sem_wait(&called);
    assert_int_equal(time_of(*after, CL_PROFILING_COMMAND_START), 2);
    assert_int_equal(time_of(*after, CL_PROFILING_COMMAND_END), 3);
}

static void a_failure_reaches_what_waits_for_it_and_the_clock_can_be_fake(void)
{
    run_job(ALONE("PACED_CLOCK=fake"), fail_a_user_event);
    assert_tallied("launches", 0);
}

static void fill_the_memory(void)
{
    cl_int status;
    cl_mem resident = empty_buffer(), passing = clCreateBuffer(cl.context, 0, SIZE, NULL, &status);
    OK(status);
    assert_null(clCreateBuffer(cl.context, 0, 1, NULL, &status));
    assert_int_equal(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);

    cl_uint *values = random_words(WORDS);
    cl_mem pinned = buffer_with(CL_MEM_ALLOC_HOST_PTR, WORDS, NULL);
    cl_uint *mapped = memcpy(map(pinned, CL_MAP_WRITE), values, SIZE);
    OK(clEnqueueUnmapMemObject(cl.queue, pinned, mapped, NO_EVENTS));
    assert_int_equal(clEnqueueCopyBuffer(cl.queue, pinned, resident, 0, 0, SIZE, NO_EVENTS),
                     CL_MEM_OBJECT_ALLOCATION_FAILURE);
    OK(clReleaseMemObject(passing));
    OK(clEnqueueCopyBuffer(cl.queue, pinned, resident, 0, 0, SIZE, NO_EVENTS));
    assert_holds(resident, values, WORDS);
}

static void memory_is_limited_and_pinned_buffers_count_once_they_are_used(void)
{
    _Static_assert(2 * SIZE == 32768, "the limit is room for two buffers");
    run_job(ALONE("PACED_MEMORY_BYTES=32768"), fill_the_memory);
    assert_tallied("peak_device_bytes", 2 * SIZE);
}

static void add_on_two_queues(cl_mem first_to, cl_mem second_to, cl_mem from)
{
    cl_kernel add = add_kernel();
    cl_event gate = new_user_event();
    add_on(cl.queue, add, first_to, from, gate);
    add_on(new_queue(0), add, second_to, from, gate);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void change_disjoint_sub_buffers(void)
{
    cl_mem root = empty_buffer();
    add_on_two_queues(sub_buffer(root, 0, PAGE), sub_buffer(root, PAGE, PAGE), empty_buffer());
}

static void change_a_buffer_and_its_part(void)
{
    open_client();
    cl_mem root = empty_buffer();
    add_on_two_queues(root, sub_buffer(root, PAGE, PAGE), empty_buffer());
    close_client();
}

static void two_queues_may_not_change_one_object_at_once(void)
{
    run_job(ALONE(NULL), change_disjoint_sub_buffers);
    int status = run_process(ALONE(NULL), change_a_buffer_and_its_part);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    assert_has(read_text("errors"), "changes a memory object");
}

static void advance_a_buffer(void)
{
    assert_advances(WORDS);
}

static void paced_gpus_can_be_members(void)
{
    assert_split(run_job(&gpu_pair, advance_a_buffer), "advance");
    for (size_t i = 0; i < 2; i++)
        assert_in_range(count_in(last_tally(i), "most_work_items"), 1, WORDS / 2);
}

int main(int count, char **arguments)
{
    ADD_TEST(devices_differ_only_in_identity);
    ADD_TEST(only_pinned_transfers_return_early_and_they_move_their_bytes_late);
    ADD_TEST(host_memory_is_never_used_in_place);
    ADD_TEST(engines_overlap_and_each_does_one_command_at_a_time);
    ADD_TEST(a_launch_keeps_the_arguments_that_it_was_given);
    ADD_TEST(a_failure_reaches_what_waits_for_it_and_the_clock_can_be_fake);
    ADD_TEST(memory_is_limited_and_pinned_buffers_count_once_they_are_used);
    ADD_TEST(two_queues_may_not_change_one_object_at_once);
    ADD_TEST(paced_gpus_can_be_members);
    return run_added_tests(count, arguments);
}
