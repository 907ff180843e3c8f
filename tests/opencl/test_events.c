/* The order of commands, and the lifetimes of objects. */
#include "tests/opencl/client.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    WORDS = 8 * PAGE
};

static void enqueue(cl_command_queue queue, cl_kernel kernel, cl_event after, cl_event *done)
{
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(WORDS), SIZES(GROUP), after != NULL,
                              after ? &after : NULL, done));
}

static void a_held_queue_does_not_hold_up_another(void)
{
    cl_uint *held_model = random_words(WORDS), *free_model = random_words(WORDS);
    cl_mem held = buffer_of(held_model, WORDS), unheld = buffer_of(free_model, WORDS);
    cl_command_queue held_queue = new_queue(0);
    cl_event gate = new_user_event(), *done = event_slot();
    cl_kernel kernel = advance_kernel(held);
    for (int i = 0; i < 200; i++) /* more than any look-ahead */
        enqueue(held_queue, kernel, i ? NULL : gate, i ? NULL : done);
    OK(clFlush(held_queue));

    advance_on_device(unheld, WORDS);
    advance_on_host(free_model, WORDS);
    assert_holds(unheld, free_model, WORDS);
    assert_holds(held, held_model, WORDS);
    assert_true(status_of(*done) > CL_RUNNING);

    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(held_queue));
    for (int i = 0; i < 200; i++)
        advance_on_host(held_model, WORDS);
    assert_holds(held, held_model, WORDS);
}

struct notice {
    sem_t arrived;
    atomic_int status, calls;
};

static void CL_CALLBACK take_notice(cl_event event, cl_int status, void *context)
{
    struct notice *notice = context;
    status_of(event); /* would hang if a lock were held */
    notice->status = status;
    notice->calls++;
    sem_post(&notice->arrived);
}

static void expect_notice(struct notice *notice, cl_event event, cl_int when)
{
    sem_init(&notice->arrived, 0, 0);
    OK(clSetEventCallback(event, when, take_notice, notice));
}

static void a_failed_user_event_fails_what_waits_on_it(void)
{
    static struct notice notice;
    cl_uint *model = random_words(WORDS);
    cl_mem buffer = buffer_of(model, WORDS);
    cl_event gate = new_user_event(), *first = event_slot(), *second = event_slot();
    enqueue(new_queue(0), advance_kernel(buffer), gate, first);
    enqueue(new_queue(0), advance_kernel(buffer), *first, second);
    expect_notice(&notice, *second, CL_COMPLETE);
    OK(clSetUserEventStatus(gate, -1234));
    assert_int_equal(clWaitForEvents(1, second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(status_of(gate), -1234);
    assert_true(status_of(*first) < 0 && status_of(*second) < 0);
    sem_wait(&notice.arrived);
    assert_true(notice.status < 0);

    advance_on_device(buffer, WORDS);
    advance_on_host(model, WORDS);
    assert_holds(buffer, model, WORDS);
}

static void callbacks_come_once_each_without_a_flush(void)
{
    static const cl_int stages[] = {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE};
    static struct notice notices[COUNT(stages)], late;
    cl_event gate = new_user_event(), *done = event_slot();
    enqueue(cl.queue, advance_kernel(random_buffer(WORDS)), gate, done);
    for (size_t i = 0; i < COUNT(stages); i++)
        expect_notice(&notices[i], *done, stages[i]);
    assert_int_equal(notices[2].calls, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    for (size_t i = 0; i < COUNT(stages); i++)
        sem_wait(&notices[i].arrived);
    expect_notice(&late, *done, CL_COMPLETE);
    sem_wait(&late.arrived);
    OK(clFinish(cl.queue));
    for (size_t i = 0; i < COUNT(stages); i++) {
        assert_int_equal(notices[i].status, stages[i]);
        assert_int_equal(notices[i].calls, 1);
    }
}

static void CL_CALLBACK open_gate(cl_event event, cl_int status, void *gate)
{
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void a_callback_may_set_further_work_going(void)
{
    cl_uint *model = random_words(WORDS);
    cl_mem buffer = buffer_of(model, WORDS);
    cl_event gate = new_user_event(), *first = event_slot();
    enqueue(cl.queue, advance_kernel(buffer), NULL, first);
    enqueue(cl.queue, advance_kernel(buffer), gate, NULL);
    OK(clSetEventCallback(*first, CL_COMPLETE, open_gate, gate));
    advance_on_host(model, WORDS);
    advance_on_host(model, WORDS);
    assert_holds(buffer, model, WORDS);
}

static void finish_after_flush_waits_for_every_slice_and_copy(void)
{
    enum {
        LARGE = 256 * PAGE
    };
    cl_uint *model = random_words(LARGE), *seen = random_words(LARGE);
    cl_mem buffer = buffer_of(model, LARGE);
    for (int round = 0; round < 5; round++) {
        cl_event *done = event_slot();
        advance_on_host(model, LARGE);
        advance_on_device(buffer, LARGE);
        OK(clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, BYTES(LARGE), seen, 0, NULL, done));
        OK(clFlush(cl.queue));
        OK(clFinish(cl.queue));
        assert_int_equal(seen[LARGE - 1], model[LARGE - 1]); /* the last to arrive */
        assert_int_equal(status_of(*done), CL_COMPLETE);
        assert_words_equal(seen, model, LARGE);
    }
}

static void markers_and_barriers_order_an_out_of_order_queue(void)
{
    cl_uint *model = random_words(WORDS);
    cl_mem buffer = buffer_of(model, WORDS);
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = new_user_event(), *second = event_slot(), *marker = event_slot();
    enqueue(queue, advance_kernel(buffer), gate, NULL);
    OK(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
    enqueue(queue, advance_kernel(buffer), NULL, second);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, marker));
    assert_holds(buffer, model, WORDS);
    assert_true(status_of(*second) > CL_RUNNING && status_of(*marker) > CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, marker));
    advance_on_host(model, WORDS);
    advance_on_host(model, WORDS);
    assert_holds(buffer, model, WORDS);
}

static void timestamps_are_in_order_on_one_clock(void)
{
    cl_command_queue queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_kernel kernel = advance_kernel(random_buffer(WORDS));
    cl_event *events[] = {event_slot(), event_slot()};
    cl_ulong times[2][4];
    enqueue(queue, kernel, NULL, events[0]);
    enqueue(queue, kernel, NULL, events[1]);
    OK(clFinish(queue));
    for (size_t i = 0; i < 2; i++) {
        for (cl_uint stage = 0; stage < 4; stage++) {
            OK(clGetEventProfilingInfo(*events[i], CL_PROFILING_COMMAND_QUEUED + stage,
                                       sizeof(cl_ulong), &times[i][stage], NULL));
            assert_true(times[i][stage] >= (stage ? times[i][stage - 1] : 1));
        }
    }
    assert_true(times[1][2] >= times[0][3]);
}

static void CL_CALLBACK note_destruction(cl_mem buffer, void *context)
{
    struct notice *notice = context;
    notice->calls++;
    sem_post(&notice->arrived);
}

static void released_objects_live_for_their_commands(void)
{
    static struct notice destroyed;
    cl_uint *model = random_words(WORDS), *seen = random_words(WORDS);
    const char *source = read_text(build_path("tests/opencl/common.cl"));
    cl_program program = clCreateProgramWithSource(cl.context, 1, &source, NULL, NULL);
    build_program(program, "");
    cl_kernel kernel = clCreateKernel(program, "advance", NULL);
    cl_command_queue queue = clCreateCommandQueue(cl.context, cl.device, 0, NULL);
    cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, BYTES(WORDS), model, NULL);
    sem_init(&destroyed.arrived, 0, 0);
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, &destroyed));
    cl_event gate = new_user_event(), *done = event_slot();
    set_arguments(kernel, "b", buffer);
    enqueue(queue, kernel, gate, NULL);
    set_arguments(kernel, "b", random_buffer(WORDS)); /* too late for that launch */
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES(WORDS), seen, 0, NULL, done));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    OK(clReleaseCommandQueue(queue));
    assert_int_equal(destroyed.calls, 0);

    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, done));
    advance_on_host(model, WORDS);
    assert_words_equal(seen, model, WORDS);
    sem_wait(&destroyed.arrived);
}

static cl_mem released_at_exit;

__attribute__((destructor)) static void release_at_exit(void)
{
    if (released_at_exit)
        OK(clReleaseMemObject(released_at_exit));
}

static void exit_with_commands_in_flight_is_harmless(void)
{
    released_at_exit = random_buffer(WORDS);
    cl_kernel kernel = advance_kernel(released_at_exit);
    enqueue(cl.queue, kernel, NULL, NULL);
    OK(clFinish(cl.queue));
    enqueue(new_queue(0), advance_kernel(random_buffer(WORDS)), new_user_event(), NULL);
    for (int i = 0; i < 500; i++)
        enqueue(cl.queue, kernel, NULL, NULL);
    exit(EXIT_SUCCESS);
}

static void wait_for_semaphore(void *arguments)
{
    sem_wait(*(sem_t **)arguments);
}

/* The launch shares no bytes with the function, so its slices do run ahead. */
static void a_command_is_not_running_before_what_it_waits_for_is_complete(void)
{
    sem_t go, *argument = &go;
    sem_init(&go, 0, 0);
    cl_event *first = event_slot(), *second = event_slot();
    OK(clEnqueueNativeKernel(cl.queue, wait_for_semaphore, (void *)&argument, sizeof argument, 0,
                             NULL, NULL, 0, NULL, first));
    enqueue(cl.queue, advance_kernel(random_buffer(WORDS)), *first, second);
    assert_in_range(status_of(*second), CL_SUBMITTED, CL_QUEUED);
    sem_post(&go);
    OK(clWaitForEvents(1, second));
}

/* A new kernel's second launch is planned only once its first has been timed. */
static void another_queue_sees_launches_that_are_yet_to_be_planned(void)
{
    cl_uint *values = random_words(WORDS), *found = random_words(WORDS);
    cl_mem buffer = buffer_of(values, WORDS);
    cl_command_queue other = new_queue(0);
    cl_event gate = new_user_event();
    for (int i = 0; i < 4; i++) {
        advance_on_device(buffer, WORDS);
        advance_on_host(values, WORDS);
    }
    OK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, BYTES(WORDS), found, NO_EVENTS));
    assert_words_equal(found, values, WORDS);

    enqueue(cl.queue, advance_kernel(buffer), gate, NULL);
    advance_on_device(buffer, WORDS);
    OK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, BYTES(WORDS), found, NO_EVENTS));
    assert_words_equal(found, values, WORDS);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(cl.queue));
}

static const struct scenario scenarios[] = {
    {SCENARIO(a_held_queue_does_not_hold_up_another), .split = {"advance"}},
    {SCENARIO(another_queue_sees_launches_that_are_yet_to_be_planned), .split = {"advance"}},
    {SCENARIO(a_failed_user_event_fails_what_waits_on_it), .split = {"advance"}},
    {SCENARIO(a_command_is_not_running_before_what_it_waits_for_is_complete), .split = {"advance"}},
    {SCENARIO(callbacks_come_once_each_without_a_flush), .split = {"advance"}},
    {SCENARIO(a_callback_may_set_further_work_going), .split = {"advance"}},
    {SCENARIO(finish_after_flush_waits_for_every_slice_and_copy), .split = {"advance"}},
    {SCENARIO(markers_and_barriers_order_an_out_of_order_queue), .split = {"advance"}},
    {SCENARIO(timestamps_are_in_order_on_one_clock), .split = {"advance"}},
    {SCENARIO(released_objects_live_for_their_commands), .split = {"advance"}},
    {SCENARIO(exit_with_commands_in_flight_is_harmless), .split = {"advance"}},
};

int main(int count, char **arguments)
{
    static const struct team *const teams[] = {&private_pair, &two_vendors, &gpu_pair, &users_team,
                                               NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    return run_added_tests(count, arguments);
}
