/* What programs get away with on a CPU's driver, and so must on YokeCL. */
#include "tests/opencl/client.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORDS = 4 * PAGE
};

static cl_kernel kernel_of_source(const char *source, const char *options, const char *name)
{
    cl_program program = new_program(source);
    build_program(program, options);
    return kernel_of(program, name);
}

/* The source is too badly aligned to be shared, and the target is shared. */
static void a_copy_does_not_overtake_a_launch(void)
{
    const char *source = "kernel void set(global uint *v, uint to) { v[get_global_id(0)] = to; }\n"
                         "kernel void scatter(global uint *v, global const uint *at, uint turns) {"
                         "  uint x = at[get_global_id(0)], y = x;"
                         "  for (uint i = 0; i < turns; i++) y = y * 5 + (y >> 7);"
                         "  v[x] = 1 + (y == 0x12345u); }";
    cl_kernel set = kernel_of_source(source, "", "set");
    cl_kernel scatter = kernel_of_source(source, "", "scatter");
    cl_uint *places = random_words(WORDS), *expected = random_words(WORDS);
    for (cl_uint i = 0; i < WORDS; i++) {
        places[i] = WORDS - 1 - i;
        expected[i] = 100;
    }
    cl_mem at = buffer_of(places, WORDS);
    for (int round = 0; round < 8; round++) {
        cl_mem from = buffer_with(CL_MEM_USE_HOST_PTR, WORDS, random_words(WORDS + 4) + 4);
        cl_mem to = random_buffer(WORDS);
        set_arguments(set, "bu", from, 100);
        set_arguments(scatter, "bbu", to, at, 2000);
        launch_line(set, WORDS);
        launch_line(scatter, WORDS);
        OK(clEnqueueCopyBuffer(cl.queue, from, to, 0, 0, BYTES(WORDS), NO_EVENTS));
        assert_holds(to, expected, WORDS);
    }
}

/* The store has to wait for its input, and the load for nothing that a buffer shows. */
static void a_programs_variables_keep_their_launches_in_order(void)
{
    cl_kernel kernel = kernel_of_source("global uint kept;\n"
                                        "kernel void pass(global const uint *in, global uint *out)"
                                        "{ if (in) kept = *in; else *out = kept; }",
                                        "-cl-std=CL2.0", "pass");
    cl_uint *model = random_words(WORDS);
    cl_mem in = buffer_of(model, WORDS), out = random_buffer(WORDS);
    for (int round = 0; round < 20; round++) {
        advance_on_device(in, WORDS);
        advance_on_host(model, WORDS);
        set_arguments(kernel, "bb", in, NULL);
        launch(kernel, 1, NULL, SIZES(1), SIZES(1));
        set_arguments(kernel, "bb", NULL, out);
        launch(kernel, 1, NULL, SIZES(1), SIZES(1));
        assert_holds(out, model, 1);
    }
}

static void wait_in_some_way(unsigned way, cl_mem other)
{
    cl_event *marker = event_slot();
    OK(clEnqueueMarkerWithWaitList(cl.queue, 0, NULL, marker));
    OK(clFlush(cl.queue));
    if (way == 0)
        OK(clFinish(cl.queue));
    else if (way == 1)
        OK(clWaitForEvents(1, marker));
    else if (way == 2)
        read_words(other, 1);
    while (way == 3 && status_of(*marker) != CL_COMPLETE)
        continue;
}

static void a_host_pointer_is_the_buffer_after_every_wait(void)
{
    cl_mem other = random_buffer(WORDS);
    for (size_t misalignment = 0; misalignment <= 4; misalignment += 4) {
        cl_uint *host = random_words(WORDS + 4) + misalignment;
        cl_uint *model = memcpy(random_words(WORDS), host, BYTES(WORDS));
        cl_mem buffer = buffer_with(CL_MEM_USE_HOST_PTR, WORDS, host);
        for (cl_uint round = 0; round < 12; round++) {
            advance_on_device(buffer, WORDS);
            advance_on_host(model, WORDS);
            OK(clEnqueueFillBuffer(cl.queue, buffer, &round, sizeof round, BYTES(round), BYTES(1),
                                   NO_EVENTS));
            model[round] = round;
            wait_in_some_way(round % 4, other);
            assert_words_equal(host, model, WORDS);
            for (size_t i = round; i < WORDS; i += 100)
                host[i] = model[i] = next_random();
        }
    }
}

static void use_a_host_pointer(void)
{
    open_client();
    cl_mem buffer = buffer_with(CL_MEM_USE_HOST_PTR, WORDS, random_words(WORDS));
    for (int round = 0; round < 10; round++) {
        advance_on_device(buffer, WORDS);
        OK(clFinish(cl.queue));
    }
    close_client();
}

static void a_gpu_does_not_pay_for_that_and_the_log_says_so(void)
{
    setenv("YOKECL_LOG", "info", true);
    assert_int_equal(run_process(&private_pair, use_a_host_pointer), 0);
    unsetenv("YOKECL_LOG");
    assert_has(read_text("errors"), "`type: gpu` avoids");
    const struct team gpu = {"a pair", .members = 2, .settings = "type: gpu"};
    assert_int_equal(run_process(&gpu, use_a_host_pointer), 0);
    assert_int_equal(bytes_moved(last_report(), "bytes_in"), BYTES(WORDS));
    assert_int_equal(bytes_moved(last_report(), "bytes_out"), 0);
}

static void a_normalised_sampler_may_scale_the_layer(void)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT32};
    const cl_image_desc layers = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 8, 8, .image_array_size = 16};
    cl_int status;
    cl_mem image = clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR, &format, &layers,
                                 random_words(WORDS), &status);
    OK(status);
    cl_kernel kernel = kernel_of_source(
        "constant sampler_t s = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE;\n"
        "kernel void pick(read_only image2d_array_t image, global uint *out) {"
        "  out[get_global_id(0)] = read_imageui(image, s, (float4)(.5f, .5f, .5f, 0)).x; }",
        "", "pick");
    cl_mem out = random_buffer(WORDS);
    set_arguments(kernel, "bb", image, out);
    launch_line(kernel, WORDS);
    emit(out);
    OK(clReleaseMemObject(image));
}

static void *launch_often(void *kernel)
{
    for (int i = 0; i < 100; i++) {
        launch(kernel, 1, NULL, SIZES(1), SIZES(1));
        OK(i % 20 < 10 ? clFinish(cl.queue) : CL_SUCCESS);
    }
    OK(clFinish(cl.queue));
    return NULL;
}

static void a_kernel_may_need_more_stack_than_the_caller_has(void)
{
    cl_kernel kernel = kernel_of_source("kernel void deep(global uint *v) {"
                                        "  volatile uint own[200000];"
                                        "  for (uint i = 0; i < 200000; i += 500) own[i] = i;"
                                        "  v[0] += own[v[1] % 400 * 500]; }",
                                        "", "deep");
    cl_mem values = random_buffer(2);
    set_arguments(kernel, "b", values);
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 512 << 10);
    assert_int_equal(pthread_create(&thread, &small, launch_often, kernel), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&small);
    emit(values);
}

static void a_type_may_have_unknown_bits(void)
{
    cl_device_id device = NULL;
    OK(clGetDeviceIDs(cl.platform, 0xFF, 1, &device, NULL));
    assert_ptr_equal(device, cl.device);
    OK(clReleaseContext(clCreateContextFromType(
        (cl_context_properties[]){CL_CONTEXT_PLATFORM, (cl_context_properties)cl.platform, 0}, 0xFF,
        NULL, NULL, NULL)));
}

static void harmless_mistakes_are_forgiven(void)
{
    cl_kernel kernel = kernel_of_source(
        "typedef struct { float4 pad; uint add; } extra;\n"
        "kernel void add(global uint *v, extra e) { v[get_global_id(0)] += e.add; }",
        "", "add");
    cl_uint *model = random_words(WORDS);
    cl_mem values = buffer_of(model, WORDS);
    set_arguments(kernel, "b", values);
    OK(clSetKernelArg(kernel, 1, BYTES(5), (cl_uint[8]){[4] = 9}));
    OK(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, SIZES(WORDS), SIZES(0), 0, event_slot(),
                              NULL));
    for (size_t i = 0; i < WORDS; i++)
        model[i] += 9;
    assert_holds(values, model, WORDS);
    const cl_image_desc pitched = {CL_MEM_OBJECT_IMAGE2D, 8, 8, .image_row_pitch = 32};
    OK(clReleaseMemObject(
        clCreateImage(cl.context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &pitched, NULL, NULL)));
}

int main(int count, char **arguments)
{
    static const struct team *const teams[] = {&private_pair, &mixed_pair, &shared_pair, NULL};
    static const struct scenario scenarios[] = {
        {SCENARIO(a_copy_does_not_overtake_a_launch), .split = {"set", "scatter"}},
        {SCENARIO(a_programs_variables_keep_their_launches_in_order), .split = {"advance"}},
        {SCENARIO(a_host_pointer_is_the_buffer_after_every_wait), .split = {"advance"}},
        {SCENARIO(a_normalised_sampler_may_scale_the_layer), .split = {"pick"},
         .against_pocl = true},
        {SCENARIO(a_kernel_may_need_more_stack_than_the_caller_has), .against_pocl = true},
        {SCENARIO(harmless_mistakes_are_forgiven), .split = {"add"}},
        {SCENARIO(a_type_may_have_unknown_bits)},
    };
    add_scenarios(scenarios, COUNT(scenarios), teams);
    ADD_TEST(a_gpu_does_not_pay_for_that_and_the_log_says_so);
    return run_added_tests(count, arguments);
}
