/* What the analysis says, or fails to say, decides what private members get. */
#include "tests/opencl/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    WIDTH = 40,
    HEIGHT = 64,
    PIXELS = WIDTH * HEIGHT,
    WORDS = 4 * PAGE,
};

static cl_mem new_image(cl_float *pixels)
{
    cl_int status;
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = HEIGHT};
    cl_mem image = clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR,
                                 &(cl_image_format){CL_RGBA, CL_FLOAT}, &shape, pixels, &status);
    OK(status);
    return image;
}

/* Each launch has a new image, so that a member finds no pixel that it was not sent. */
static void sample_at(cl_kernel kernel, cl_sampler sampler, cl_uint which)
{
    cl_float pixels[4 * PIXELS];
    for (size_t i = 0; i < COUNT(pixels); i++)
        pixels[i] = (cl_float)(next_random() % 1000);
    cl_mem image = new_image(pixels), out = random_buffer(PIXELS);
    set_arguments(kernel, "bbu", image, out, which);
    OK(clSetKernelArg(kernel, 3, sizeof(cl_sampler), &sampler));
    launch(kernel, 2, NULL, SIZES(WIDTH, HEIGHT), SIZES(4, 4));
    emit(out);
    OK(clReleaseMemObject(image));
}

static void samplers_find_every_pixel_that_they_reach(void)
{
    static const cl_addressing_mode modes[] = {CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE,
                                               CL_ADDRESS_REPEAT};
    cl_program program = new_program(
        "kernel void sample(read_only image2d_t in, global float *out, uint which, sampler_t s) {\n"
        "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        "    int2 moved = which % 3 == 0 ? at : which % 3 == 1 ? at + 40 : get_image_dim(in) - "
        "at;\n"
        "    float2 here = convert_float2(moved);\n"
        "    float4 pixel = which < 3 ? read_imagef(in, s, here + 0.75f)\n"
        "                             : read_imagef(in, s, here - (float2)(2.3f, 0.01f));\n"
        "    out[at.y * get_global_size(0) + at.x] = pixel.y;\n"
        "}\n");
    build_program(program, "-cl-opt-disable");
    cl_kernel kernel = kernel_of(program, "sample");
    for (size_t i = 0; i < 2 * COUNT(modes); i++) {
        cl_int status;
        cl_sampler sampler =
            clCreateSampler(cl.context, modes[i / 2] == CL_ADDRESS_REPEAT, modes[i / 2],
                            i % 2 ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
        OK(status);
        for (cl_uint which = 0; which < 6; which++)
            sample_at(kernel, sampler, which);
        OK(clReleaseSampler(sampler));
    }
}

static cl_uint keeps_odd_words;

static void overwrite(void)
{
    cl_program program = new_program("kernel void overwrite(global uint *a, uint keeps) {\n"
                                     "    uint i = get_global_id(0);\n"
                                     "    if (!keeps || a[i] % 2 == 0) a[i] = i;\n"
                                     "}\n");
    build_program(program, "");
    cl_kernel kernel = kernel_of(program, "overwrite");
    cl_uint *words = random_words(WORDS);
    cl_mem buffer = buffer_of(words, WORDS);
    set_arguments(kernel, "bu", buffer, keeps_odd_words);
    launch_line(kernel, WORDS);
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = keeps_odd_words && words[i] % 2 ? words[i] : i;
    assert_holds(buffer, words, WORDS);
}

static void what_is_surely_written_is_not_uploaded_first(void)
{
    for (keeps_odd_words = 0; keeps_odd_words < 2; keeps_odd_words++) {
        const cJSON *report = run_job(&private_pair, overwrite);
        assert_split(report, "overwrite");
        assert_int_equal(bytes_moved(report, "bytes_in"), keeps_odd_words * BYTES(WORDS));
    }
}

static void overwrite_twice_and_keep_errors(void)
{
    assert_non_null(freopen("errors", "w", stderr));
    setenv("YOKECL_FRONTEND_SECONDS", "1", true);
    overwrite();
    overwrite();
}

static void a_failing_frontend_leaves_kernels_whole_with_one_warning(void)
{
    char starved[1024];
    snprintf(starved, sizeof starved, "ulimit -v 20000; exec '%s'",
             build_path("analysis/yokecl-frontend"));
    const char *const failures[] = {"kill -SEGV $$", "exec sleep 60", starved, NULL};
    for (size_t i = 0; i < COUNT(failures); i++) {
        char script[2048];
        snprintf(script, sizeof script, "#!/bin/sh\n%s\n", failures[i] ? failures[i] : "");
        write_text("frontend", script);
        assert_int_equal(chmod("frontend", 0700), 0);
        run_command(&private_pair, "rm -rf cache");
        struct team team = private_pair;
        team.frontend = failures[i] ? "./frontend" : "./missing";
        assert_whole(run_job(&team, overwrite_twice_and_keep_errors), "overwrite");
        const char *errors = read_text("errors");
        assert_has(errors, "yokecl: warn: the kernel frontend");
        assert_ptr_equal(strchr(errors, '\n'), strrchr(errors, '\n'));
    }
}

int main(int count, char **arguments)
{
    static const struct scenario sampling = {SCENARIO(samplers_find_every_pixel_that_they_reach),
                                             .split = {"sample"}, .against_pocl = true};
    static const struct team *const teams[] = {&private_pair, NULL};
    add_scenarios(&sampling, 1, teams);
    ADD_TEST(what_is_surely_written_is_not_uploaded_first);
    ADD_TEST(a_failing_frontend_leaves_kernels_whole_with_one_warning);
    return run_added_tests(count, arguments);
}
