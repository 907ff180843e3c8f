/* Images of every type against a plain array of their pixels; samplers; printf; native kernels. */
#include "tests/opencl/client.h"

#include <stdio.h>
#include <string.h>

enum {
    WIDTH = 64,
    CHANNELS = 4
};

static const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT32};

static cl_mem new_image(const cl_image_desc *description, cl_mem_flags flags, void *host)
{
    cl_int status;
    cl_mem image = clCreateImage(cl.context, flags, &format, description, host, &status);
    OK(status);
    return image;
}

static void assert_kernel_sees(const char *name, cl_mem image, const size_t sizes[3],
                               const cl_uint *model)
{
    size_t words = sizes[0] * sizes[1] * sizes[2] * CHANNELS;
    cl_mem pixels = random_buffer(words);
    cl_kernel kernel = kernel_from("images.cl", name);
    set_arguments(kernel, "bb", image, pixels);
    launch(kernel, 3, NULL, sizes, SIZES(8, 1, 1));
    assert_holds(pixels, model, words);
}

/* Writes and fills parts of it between launches, so that only those parts are sent again. */
static void check_type(cl_mem_object_type type, const char *name, const size_t sizes[3])
{
    size_t words = sizes[0] * sizes[1] * sizes[2] * CHANNELS;
    cl_uint *model = random_words(words), *patch = random_words(words);
    cl_image_desc description = {type, sizes[0], sizes[1], sizes[2], sizes[2], .buffer = NULL};
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        description.image_array_size = sizes[1];
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        description.buffer = buffer_of(model, words);
    cl_mem image = description.buffer ? new_image(&description, 0, NULL)
                                      : new_image(&description, CL_MEM_COPY_HOST_PTR, model);
    assert_kernel_sees(name, image, sizes, model);

    const size_t written[] = {3, sizes[1] / 4, sizes[2] / 4}, filled[] = {40, 0, 0};
    const size_t region[] = {20, (sizes[1] + 1) / 2, (sizes[2] + 1) / 2};
    const cl_uint colour[CHANNELS] = {1, 2, 3, 4};
    OK(clEnqueueWriteImage(cl.queue, image, true, written, region, 0, 0, patch, NO_EVENTS));
    OK(clEnqueueFillImage(cl.queue, image, colour, filled, region, NO_EVENTS));
    for (size_t i = 0; i < region[0] * region[1] * region[2]; i++) {
        size_t x = i % region[0], y = i / region[0] % region[1], z = i / region[0] / region[1];
        size_t at = (z * sizes[1] + y) * sizes[0] + x;
        size_t shift = (written[2] * sizes[1] + written[1]) * sizes[0] + written[0];
        memcpy(model + (at + shift) * CHANNELS, patch + i * CHANNELS, sizeof colour);
        memcpy(model + (at + filled[0]) * CHANNELS, colour, sizeof colour);
    }
    assert_kernel_sees(name, image, sizes, model);
    OK(clEnqueueReadImage(cl.queue, image, true, SIZES(0, 0, 0), sizes, 0, 0, patch, NO_EVENTS));
    assert_words_equal(patch, model, words);
    OK(clReleaseMemObject(image));
}

static void kernels_see_current_pixels_of_1d_images(void)
{
    check_type(CL_MEM_OBJECT_IMAGE1D, "read_1d", SIZES(WIDTH, 1, 1));
    check_type(CL_MEM_OBJECT_IMAGE1D_BUFFER, "read_1d_buffer", SIZES(WIDTH, 1, 1));
    check_type(CL_MEM_OBJECT_IMAGE1D_ARRAY, "read_1d_array", SIZES(WIDTH, 8, 1));
}

static void kernels_see_current_pixels_of_2d_and_3d_images(void)
{
    check_type(CL_MEM_OBJECT_IMAGE2D, "read_2d", SIZES(WIDTH, 8, 1));
    check_type(CL_MEM_OBJECT_IMAGE2D_ARRAY, "read_2d_array", SIZES(WIDTH, 8, 4));
    check_type(CL_MEM_OBJECT_IMAGE3D, "read_3d", SIZES(WIDTH, 8, 4));
}

static void a_written_image_maps_to_its_host_pointer_and_spares_the_padding(void)
{
    const size_t rows = 8, row = (size_t)WIDTH * CHANNELS, pitch = row + 32;
    cl_uint *source = random_words(rows * row), *host = random_words(rows * pitch);
    cl_uint *expected = memcpy(random_words(rows * pitch), host, BYTES(rows * pitch));
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, WIDTH, rows, .buffer = NULL};
    cl_mem from = new_image(&description, CL_MEM_COPY_HOST_PTR, source);
    description.image_row_pitch = BYTES(pitch);
    cl_mem to = new_image(&description, CL_MEM_USE_HOST_PTR, host);
    cl_sampler sampler =
        clCreateSampler(cl.context, false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    cl_kernel shift = kernel_from("images.cl", "shift_2d");
    set_arguments(shift, "bbb", from, to, sampler);
    launch(shift, 2, NULL, SIZES(WIDTH, rows), NULL);
    OK(clReleaseSampler(sampler));

    size_t mapped_pitch = 0;
    assert_ptr_equal(clEnqueueMapImage(cl.queue, to, true, CL_MAP_READ, SIZES(0, 0, 0),
                                       SIZES(WIDTH, rows, 1), &mapped_pitch, NULL, NO_EVENTS, NULL),
                     host);
    assert_int_equal(mapped_pitch, BYTES(pitch));
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < row; x++)
            expected[y * pitch + x] =
                source[(y ? y - 1 : 0) * row + (x + CHANNELS < row ? x + CHANNELS : x)];
    assert_words_equal(host, expected, rows * pitch);
    OK(clEnqueueUnmapMemObject(cl.queue, to, host, NO_EVENTS));
    OK(clFinish(cl.queue));
    OK(clReleaseMemObject(from));
    OK(clReleaseMemObject(to));
}

static void advance_natively(void *arguments)
{
    advance_on_host(*(cl_uint **)arguments, PAGE);
}

static void a_native_kernel_sees_and_changes_a_split_buffer(void)
{
    cl_uint *model = random_words(PAGE), *slot = NULL;
    cl_mem buffer = buffer_of(model, PAGE);
    advance_on_device(buffer, PAGE);
    OK(clEnqueueNativeKernel(cl.queue, advance_natively, (void *)&slot, sizeof slot, 1, &buffer,
                             (const void *[]){(void *)&slot}, NO_EVENTS));
    advance_on_device(buffer, PAGE);
    for (int i = 0; i < 3; i++)
        advance_on_host(model, PAGE);
    assert_holds(buffer, model, PAGE);
}

static void kernels_print_in_order(void)
{
    assert_non_null(freopen("printed", "w", stdout));
    cl_program program = new_program("kernel void say(uint n) { if (get_global_id(0) == 63 - n)"
                                     " printf(\"%u of %u\\n\", n, (uint)get_num_groups(0)); }");
    build_program(program, "");
    cl_kernel say = kernel_of(program, "say");
    for (cl_uint n = 0; n < 64; n += 30) {
        set_arguments(say, "u", n);
        launch_line(say, 64);
    }
    OK(clFinish(cl.queue));
    fflush(stdout);
    assert_string_equal(read_text("printed"), "0 of 2\n30 of 2\n60 of 2\n");
}

static const struct scenario scenarios[] = {
    {SCENARIO(kernels_see_current_pixels_of_1d_images),
     .split = {"read_1d", "read_1d_buffer", "read_1d_array"}},
    {SCENARIO(kernels_see_current_pixels_of_2d_and_3d_images),
     .split = {"read_2d", "read_2d_array", "read_3d"}},
    {SCENARIO(a_written_image_maps_to_its_host_pointer_and_spares_the_padding),
     .split = {"shift_2d"}},
    {SCENARIO(a_native_kernel_sees_and_changes_a_split_buffer), .split = {"advance"}},
    {SCENARIO(kernels_print_in_order), .whole = {"say"}},
};

int main(int count, char **arguments)
{
    static const struct team *const teams[] = {&private_pair, &mixed_pair, &gpu_pair, &users_team,
                                               NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    return run_added_tests(count, arguments);
}
