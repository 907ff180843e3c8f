/* Many threads at once, and calls made while the process exits. */
#include "tests/opencl/client.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    WORDS = 8 * PAGE
};

struct worker {
    pthread_t thread;
    cl_command_queue queue;
    cl_program program;
    cl_mem common_input;
    cl_uint *input, *model, *seen;
};

static void *work(void *context)
{
    struct worker *worker = context;
    cl_mem buffer =
        clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, BYTES(WORDS), worker->model, NULL);
    cl_kernel advance = clCreateKernel(worker->program, "advance", NULL);
    cl_kernel add_reversed = clCreateKernel(worker->program, "add_reversed", NULL);
    set_arguments(advance, "b", buffer);
    set_arguments(add_reversed, "bb", buffer, worker->common_input);
    for (int round = 0; round < 40; round++) {
        cl_event done;
        OK(clEnqueueNDRangeKernel(worker->queue, advance, 1, NULL, SIZES(WORDS), SIZES(GROUP), 0,
                                  NULL, &done));
        OK(clEnqueueNDRangeKernel(worker->queue, add_reversed, 1, NULL, SIZES(WORDS), SIZES(GROUP),
                                  1, &done, NULL));
        OK(clReleaseEvent(done));
        advance_on_host(worker->model, WORDS);
        for (size_t i = 0; i < WORDS; i++)
            worker->model[i] += worker->input[WORDS - 1 - i];
        if (round % 4 == 3) {
            OK(clEnqueueReadBuffer(worker->queue, buffer, CL_TRUE, 0, BYTES(WORDS), worker->seen,
                                   NO_EVENTS));
            assert_words_equal(worker->seen, worker->model, WORDS);
        }
    }
    OK(clReleaseKernel(advance));
    OK(clReleaseKernel(add_reversed));
    OK(clReleaseMemObject(buffer));
    return NULL;
}

static void eight_threads_use_shared_and_separate_queues(void)
{
    cl_program program = new_program(read_text(build_path("tests/opencl/common.cl")));
    build_program(program, "");
    cl_uint *input = random_words(WORDS);
    cl_mem common_input = buffer_of(input, WORDS);
    struct worker workers[8];
    for (size_t i = 0; i < COUNT(workers); i++) {
        workers[i] = (struct worker){.queue = i % 2 ? cl.queue : new_queue(0),
                                     .program = program,
                                     .common_input = common_input,
                                     .input = input};
        workers[i].model = random_words(WORDS);
        workers[i].seen = random_words(WORDS);
    }
    for (size_t i = 0; i < COUNT(workers); i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (size_t i = 0; i < COUNT(workers); i++)
        pthread_join(workers[i].thread, NULL);
}

static cl_mem common_parent;
static const char *common_source;
static atomic_int next_page, callbacks_run;

static void count_callback(cl_event event, cl_int status, void *unused)
{
    callbacks_run++;
}

/* Makes one of every kind of object, and works on its own page of a common buffer. */
static void *make_everything(void *unused)
{
    const cl_buffer_region page = {BYTES((size_t)next_page++ * PAGE), BYTES(PAGE)};
    cl_program program = clCreateProgramWithSource(cl.context, 1, &common_source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel advance = clCreateKernel(program, "advance", NULL);
    cl_command_queue queue = clCreateCommandQueue(cl.context, cl.device, 0, NULL);
    for (cl_uint round = 0; round < 20; round++) {
        cl_mem part =
            clCreateSubBuffer(common_parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &page, NULL);
        cl_event gate = clCreateUserEvent(cl.context, NULL), done;
        set_arguments(advance, "b", part);
        OK(clEnqueueFillBuffer(queue, part, &round, sizeof round, 0, page.size, 1, &gate, NULL));
        OK(clEnqueueNDRangeKernel(queue, advance, 1, NULL, SIZES(PAGE), SIZES(GROUP), 0, NULL,
                                  &done));
        OK(clSetEventCallback(done, CL_COMPLETE, count_callback, NULL));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        cl_uint *words =
            clEnqueueMapBuffer(queue, part, true, CL_MAP_READ, 0, page.size, NO_EVENTS, NULL);
        for (cl_uint i = 0; i < PAGE; i++)
            assert_int_equal(words[i], 3 * round + i / GROUP + 1);
        OK(clEnqueueUnmapMemObject(queue, part, words, NO_EVENTS));
        OK(clReleaseEvent(gate));
        OK(clReleaseEvent(done));
        OK(clReleaseMemObject(part));
    }
    OK(clFinish(queue));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseKernel(advance));
    OK(clReleaseProgram(program));
    return NULL;
}

static void eight_threads_build_and_make_objects(void)
{
    common_parent = random_buffer(WORDS);
    common_source = read_text(build_path("tests/opencl/common.cl"));
    pthread_t threads[WORDS / PAGE];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, make_everything, NULL), 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    while (callbacks_run < 20 * (int)COUNT(threads))
        sched_yield();
}

static cl_mem last_buffer;
static cl_uint *last_model;

static void read_and_release(void)
{
    assert_holds(last_buffer, last_model, WORDS);
    close_client();
}

/* Registered before the build, so it runs after YokeCL has stopped its threads for the exit. */
static void a_static_destructor_may_wait_and_release(void)
{
    assert_int_equal(atexit(read_and_release), 0);
    last_model = random_words(WORDS);
    last_buffer = buffer_of(last_model, WORDS);
    cl_kernel advance = advance_kernel(last_buffer);
    for (int i = 0; i < 200; i++) {
        launch_line(advance, WORDS);
        if (i == 0)
            OK(clFinish(cl.queue));
    }
    for (int i = 0; i < 200; i++)
        advance_on_host(last_model, WORDS);
    exit(EXIT_SUCCESS);
}

static const struct scenario scenarios[] = {
    {SCENARIO(eight_threads_use_shared_and_separate_queues), .split = {"advance", "add_reversed"}},
    {SCENARIO(eight_threads_build_and_make_objects), .split = {"advance"}},
    {SCENARIO(a_static_destructor_may_wait_and_release), .split = {"advance"}},
};

int main(int count, char **arguments)
{
    static const struct team *const teams[] = {&private_pair, &mixed_pair, &gpu_pair, &users_team,
                                               NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    return run_added_tests(count, arguments);
}
