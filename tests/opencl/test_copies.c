/* Copies with images or unlike pitches: each member copies what it holds. */
#include "tests/opencl/client.h"

#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 2 * GROUP, /* pixels, each of two words */
    ROW = 2 * WIDTH,
    WORDS = 48 * ROW,
};

struct object {
    cl_mem memory;
    cl_uint *model;
};

/* In words. */
struct box {
    size_t start, row_pitch, slice_pitch;
};

static cl_kernel by_columns;

static size_t below(size_t limit)
{
    return next_random() % limit;
}

static void build_kernel(void)
{
    cl_program program = new_program("kernel void by_columns(global uint *words, uint rows) {"
                                     "  for (uint y = 0; y < rows; y++) words[y * "
                                     "get_global_size(0) + get_global_id(0)] += y; }");
    build_program(program, "");
    by_columns = kernel_of(program, "by_columns");
}

/* Four bytes a pixel would not show a part that ends within one. */
static struct object new_image(cl_mem_object_type type, const size_t sizes[3])
{
    struct object image = {.model = random_words(WORDS)};
    const cl_image_desc description = {type, sizes[0], sizes[1], sizes[2],
                                       .image_array_size =
                                           sizes[type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2]};
    cl_int status;
    image.memory = clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR,
                                 &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT16}, &description,
                                 image.model, &status);
    OK(status);
    return image;
}

static struct object new_buffer(void)
{
    cl_uint *model = random_words(WORDS);
    return (struct object){buffer_of(model, WORDS), model};
}

/* Leaves halves of the rows, or of the columns, on the members. */
static void spread(const struct object *buffer, bool in_columns)
{
    if (!in_columns) {
        advance_on_device(buffer->memory, WORDS);
        advance_on_host(buffer->model, WORDS);
        return;
    }
    set_arguments(by_columns, "bu", buffer->memory, WORDS / ROW);
    launch_line(by_columns, ROW);
    for (size_t i = 0; i < WORDS; i++)
        buffer->model[i] += i / ROW;
}

static void copy_model(const struct object *from, struct box source, const struct object *to,
                       struct box target, const size_t region[3])
{
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
            memcpy(to->model + target.start + y * target.row_pitch + z * target.slice_pitch,
                   from->model + source.start + y * source.row_pitch + z * source.slice_pitch,
                   BYTES(2 * region[0]));
}

static struct box place_in_image(const size_t sizes[3], const size_t region[3], size_t origin[3])
{
    for (size_t d = 0; d < 3; d++)
        origin[d] = below(sizes[d] - region[d] + 1);
    size_t row = 2 * sizes[0];
    return (struct box){2 * origin[0] + (origin[1] + origin[2] * sizes[1]) * row, row,
                        sizes[1] * row};
}

static struct box place_in_buffer(const size_t region[3])
{
    size_t slice = 2 * region[0] * region[1];
    return (struct box){below(WORDS - slice * region[2] + 1), 2 * region[0], slice};
}

/* A buffer goes into one image, that into another, and that into a second buffer. */
static void pass_on(const struct object objects[4], const size_t sizes[3], const size_t region[3])
{
    size_t first[3], second[3];
    struct box bytes = place_in_buffer(region), pixels = place_in_image(sizes, region, first);
    OK(clEnqueueCopyBufferToImage(cl.queue, objects[0].memory, objects[1].memory,
                                  BYTES(bytes.start), first, region, NO_EVENTS));
    copy_model(&objects[0], bytes, &objects[1], pixels, region);

    struct box source = place_in_image(sizes, region, first);
    pixels = place_in_image(sizes, region, second);
    OK(clEnqueueCopyImage(cl.queue, objects[1].memory, objects[2].memory, first, second, region,
                          NO_EVENTS));
    copy_model(&objects[1], source, &objects[2], pixels, region);

    pixels = place_in_image(sizes, region, first);
    bytes = place_in_buffer(region);
    OK(clEnqueueCopyImageToBuffer(cl.queue, objects[2].memory, objects[3].memory, first, region,
                                  BYTES(bytes.start), NO_EVENTS));
    copy_model(&objects[2], pixels, &objects[3], bytes, region);
}

static void pack_rows(const struct object *from, const struct object *to, const size_t sizes[3],
                      const size_t region[3])
{
    size_t origin[3];
    struct box wide = place_in_image(sizes, region, origin), tight = place_in_buffer(region);
    OK(clEnqueueCopyBufferRect(
        cl.queue, from->memory, to->memory, SIZES(BYTES(2 * origin[0]), origin[1], origin[2]),
        SIZES(BYTES(tight.start), 0, 0), SIZES(BYTES(2 * region[0]), region[1], region[2]),
        BYTES(wide.row_pitch), BYTES(wide.slice_pitch), 0, 0, NO_EVENTS));
    copy_model(from, wide, to, tight, region);
}

static void copy_at_random(cl_mem_object_type type, const size_t sizes[3])
{
    struct object objects[] = {new_buffer(), new_image(type, sizes), new_image(type, sizes),
                               new_buffer()};
    for (int turn = 0; turn < 60; turn++) {
        size_t region[3];
        for (size_t d = 0; d < 3; d++)
            region[d] = below(2) ? sizes[d] : 1 + below(sizes[d]);
        spread(&objects[0], below(2));
        pass_on(objects, sizes, region);
        if (below(2))
            pack_rows(&objects[0], &objects[3], sizes, region);
        assert_holds(objects[3].memory, objects[3].model, WORDS);
    }
    cl_uint *found = random_words(WORDS);
    for (const struct object *image = objects + 1; image < objects + 3; image++) {
        OK(clEnqueueReadImage(cl.queue, image->memory, true, SIZES(0, 0, 0), sizes, 0, 0, found,
                              NO_EVENTS));
        assert_words_equal(found, image->model, WORDS);
        OK(clReleaseMemObject(image->memory));
    }
}

static void random_copies_give_the_right_pixels(void)
{
    build_kernel();
    copy_at_random(CL_MEM_OBJECT_IMAGE1D, SIZES(WORDS / 2, 1, 1));
    copy_at_random(CL_MEM_OBJECT_IMAGE1D_ARRAY, SIZES(WIDTH, WORDS / ROW, 1));
    copy_at_random(CL_MEM_OBJECT_IMAGE2D, SIZES(WIDTH, WORDS / ROW, 1));
    copy_at_random(CL_MEM_OBJECT_IMAGE2D_ARRAY, SIZES(WIDTH, WORDS / ROW / 3, 3));
    copy_at_random(CL_MEM_OBJECT_IMAGE3D, SIZES(WIDTH, WORDS / ROW / 4, 4));
}

static bool in_columns;

static void a_loop_through_images(void)
{
    build_kernel();
    const size_t sizes[] = {WIDTH, WORDS / ROW, 1};
    struct object buffer = new_buffer(), first = new_image(CL_MEM_OBJECT_IMAGE2D, sizes),
                  second = new_image(CL_MEM_OBJECT_IMAGE2D, sizes);
    for (int turn = 0; turn < 5; turn++) {
        spread(&buffer, in_columns);
        pass_on((struct object[]){buffer, first, second, buffer}, sizes, sizes);
    }
    assert_holds(buffer.memory, buffer.model, WORDS);
    OK(clReleaseMemObject(first.memory));
    OK(clReleaseMemObject(second.memory));
}

static void whole_copies_move_nothing(void)
{
    static const struct team *const teams[] = {&private_pair, &gpu_pair};
    for (size_t i = 0; i < 2 * COUNT(teams); i++) {
        in_columns = i % 2;
        const cJSON *report = run_job(teams[i / 2], a_loop_through_images);
        assert_split(report, in_columns ? "by_columns" : "advance");
        assert_int_equal(bytes_moved(report, "bytes_in"), BYTES(WORDS));
        assert_int_equal(bytes_moved(report, "bytes_out"), BYTES(WORDS));
    }
}

static void a_refused_copy_is_made_another_way(void)
{
    static const struct team faulty = {"a faulty pair", .members = 2, .altered = true};
    static const char *const calls[] = {"1", "2", "4", "7"};
    setenv("FAILING_NAMES", "clEnqueueCopy*", true);
    for (size_t i = 0; i < 2 * COUNT(calls); i++) {
        in_columns = i % 2;
        setenv("FAILING_CALL", calls[i / 2], true);
        assert_split(run_job(&faulty, a_loop_through_images),
                     in_columns ? "by_columns" : "advance");
    }
    unsetenv("FAILING_CALL");
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {SCENARIO(random_copies_give_the_right_pixels), .split = {"advance", "by_columns"}},
    };
    static const struct team two_private_vendors = {"PoCL and Rusticl", .members = 2,
                                                    .rusticl = true};
    static const struct team *const teams[] = {&private_pair, &mixed_pair, &two_private_vendors,
                                               &gpu_pair,     &users_team, NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    ADD_TEST(whole_copies_move_nothing);
    ADD_TEST(a_refused_copy_is_made_another_way);
    return run_added_tests(count, arguments);
}
