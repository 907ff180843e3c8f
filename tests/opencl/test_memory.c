/* Transfers and maps on buffers whose bytes are spread over the members. */
#include "tests/opencl/client.h"

#include <string.h>

enum {
    WORDS = 8 * PAGE,
    ROW = 128
};

/* Afterwards each member holds a part that no other has. */
static cl_mem spread_buffer(void)
{
    cl_mem buffer = random_buffer(WORDS);
    advance_on_device(buffer, WORDS);
    return buffer;
}

static void advance_and_emit(cl_mem buffer)
{
    advance_on_device(buffer, WORDS);
    emit(buffer);
}

static void reads_writes_and_copies_cross_the_cut(void)
{
    cl_mem first = spread_buffer(), second = spread_buffer();
    cl_uint *host = random_words(WORDS);
    size_t cut = BYTES(WORDS / 2);
    OK(clEnqueueReadBuffer(cl.queue, first, CL_FALSE, cut - 1001, 3003, host, NO_EVENTS));
    OK(clEnqueueWriteBuffer(cl.queue, second, CL_FALSE, cut - 7, 5001, host, NO_EVENTS));
    OK(clEnqueueCopyBuffer(cl.queue, second, first, cut - 333, 13, cut + 99, NO_EVENTS));
    OK(clEnqueueCopyBuffer(cl.queue, second, second, cut - 50, 1, 4000, NO_EVENTS));
    advance_and_emit(first);
    advance_and_emit(second);
}

static void fills_of_every_pattern_size_cross_the_cut(void)
{
    for (size_t size = 1; size <= 128; size *= 2) {
        cl_mem buffer = spread_buffer();
        cl_uint *pattern = random_words(32);
        OK(clEnqueueFillBuffer(cl.queue, buffer, pattern, size, BYTES(WORDS / 2) - 37 * size,
                               101 * size, NO_EVENTS));
        memset(pattern, 0, size); /* the call has copied it */
        advance_and_emit(buffer);
    }
}

static void rects_cross_the_cut(void)
{
    cl_mem first = spread_buffer(), second = spread_buffer();
    cl_uint *host = random_words(WORDS);
    size_t row = BYTES(ROW), slice = 8 * row;
    OK(clEnqueueReadBufferRect(cl.queue, first, CL_TRUE, SIZES(9, 2, 1), SIZES(3, 1, 2),
                               SIZES(50, 5, 6), row, slice, 77, 77 * 9, host, NO_EVENTS));
    OK(clEnqueueWriteBufferRect(cl.queue, second, CL_TRUE, SIZES(100, 20, 0), SIZES(0, 0, 0),
                                SIZES(36, 30, 1), row, 0, 0, 0, host, NO_EVENTS));
    OK(clEnqueueCopyBufferRect(cl.queue, second, first, SIZES(90, 1, 2), SIZES(1, 2, 3),
                               SIZES(61, 7, 4), row, slice, 300, 3000, NO_EVENTS));
    /* Columns of one buffer, which interleave without overlapping. */
    OK(clEnqueueCopyBufferRect(cl.queue, first, first, SIZES(0, 0, 0), SIZES(64, 1, 0),
                               SIZES(16, 60, 1), row, 0, row, 0, NO_EVENTS));
    emit(buffer_of(host, WORDS));
    advance_and_emit(first);
    advance_and_emit(second);
}

static cl_uint *map(cl_mem buffer, cl_map_flags flags, size_t first_word, size_t words)
{
    cl_int status;
    cl_uint *mapped = clEnqueueMapBuffer(cl.queue, buffer, CL_TRUE, flags, BYTES(first_word),
                                         BYTES(words), NO_EVENTS, &status);
    OK(status);
    return mapped;
}

static void maps_show_and_change_the_bytes(void)
{
    static const cl_map_flags modes[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                         CL_MAP_WRITE_INVALIDATE_REGION};
    cl_uint *model = random_words(WORDS);
    cl_mem buffer = buffer_with(CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, WORDS, model);
    for (size_t i = 0; i < COUNT(modes); i++) {
        advance_on_device(buffer, WORDS);
        advance_on_host(model, WORDS);
        size_t first = WORDS / 2 - 101, words = 555;
        cl_uint *mapped = map(buffer, modes[i], first, words);
        bool invalidated = modes[i] == CL_MAP_WRITE_INVALIDATE_REGION;
        if (!invalidated)
            assert_words_equal(mapped, model + first, words);
        for (size_t j = 0; modes[i] != CL_MAP_READ && j < words; j += invalidated ? 1 : 2)
            mapped[j] = model[first + j] = next_random();
        OK(clEnqueueUnmapMemObject(cl.queue, buffer, mapped, NO_EVENTS));
    }
    advance_on_device(buffer, WORDS);
    advance_on_host(model, WORDS);
    assert_holds(buffer, model, WORDS);
}

static void mapping_a_host_pointer_buffer_returns_that_pointer_with_current_bytes(void)
{
    for (size_t misalignment = 0; misalignment < 2; misalignment++) {
        cl_uint *host = random_words(WORDS + 1) + misalignment;
        cl_uint *model = memcpy(random_words(WORDS), host, BYTES(WORDS));
        cl_mem buffer = buffer_with(CL_MEM_USE_HOST_PTR, WORDS, host);
        cl_mem part = sub_buffer(buffer, 2 * PAGE, 4 * PAGE);
        advance_on_device(buffer, WORDS);
        advance_on_host(model, WORDS);
        cl_uint *mapped = map(part, CL_MAP_READ | CL_MAP_WRITE, 5, 3 * PAGE);
        assert_ptr_equal(mapped, host + 2 * PAGE + 5);
        assert_words_equal(mapped, model + 2 * PAGE + 5, 3 * PAGE);
        mapped[0] = model[2 * PAGE + 5] = 42;
        OK(clEnqueueUnmapMemObject(cl.queue, part, mapped, NO_EVENTS));

        advance_on_device(buffer, WORDS);
        advance_on_host(model, WORDS);
        assert_ptr_equal(map(buffer, CL_MAP_READ, 0, WORDS), host);
        assert_words_equal(host, model, WORDS);
        OK(clEnqueueUnmapMemObject(cl.queue, buffer, host, NO_EVENTS));
    }
}

static void a_write_through_a_sub_buffer_shows_in_its_parent_and_sibling(void)
{
    cl_uint *model = random_words(WORDS), *update = random_words(2 * PAGE);
    cl_mem parent = buffer_of(model, WORDS);
    cl_mem low = sub_buffer(parent, PAGE, 4 * PAGE), high = sub_buffer(parent, 3 * PAGE, 4 * PAGE);
    advance_on_device(low, 4 * PAGE);
    advance_on_host(model + PAGE, 4 * PAGE);
    assert_holds(high, model + 3 * PAGE, 4 * PAGE);
    OK(clEnqueueWriteBuffer(cl.queue, high, CL_FALSE, BYTES(1), BYTES(2 * PAGE), update,
                            NO_EVENTS));
    memcpy(model + 3 * PAGE + 1, update, BYTES(2 * PAGE));
    advance_on_device(low, 4 * PAGE);
    advance_on_host(model + PAGE, 4 * PAGE);
    assert_holds(parent, model, WORDS);
}

static void migration_keeps_the_bytes(void)
{
    cl_mem buffer = spread_buffer();
    OK(clEnqueueMigrateMemObjects(cl.queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    advance_on_device(buffer, WORDS);
    OK(clEnqueueMigrateMemObjects(cl.queue, 1, &buffer, 0, NO_EVENTS));
    advance_and_emit(buffer);
}

/* Meson has malloc fill its memory with other bytes. */
static void an_input_that_nobody_wrote_is_clear(void)
{
    for (int turn = 0; turn < 4; turn++) {
        cl_uint *sums = random_words(4 * PAGE), *words = random_words(PAGE);
        cl_mem to = buffer_of(sums, 4 * PAGE), from = buffer_with(0, 4 * PAGE, NULL);
        OK(clEnqueueWriteBuffer(cl.queue, from, true, 0, BYTES(PAGE), words, NO_EVENTS));
        cl_kernel add = kernel_from("common.cl", "add_reversed");
        set_arguments(add, "bb", to, from);
        launch_line(add, 4 * PAGE);
        for (size_t i = 0; i < PAGE; i++)
            sums[4 * PAGE - 1 - i] += words[i];
        assert_holds(to, sums, 4 * PAGE);
    }
}

static const struct scenario scenarios[] = {
    {SCENARIO(an_input_that_nobody_wrote_is_clear), .split = {"add_reversed"}},
    {SCENARIO(reads_writes_and_copies_cross_the_cut), .split = {"advance"}, .against_pocl = true},
    {SCENARIO(fills_of_every_pattern_size_cross_the_cut), .split = {"advance"},
     .against_pocl = true},
    {SCENARIO(rects_cross_the_cut), .split = {"advance"}, .against_pocl = true},
    {SCENARIO(migration_keeps_the_bytes), .split = {"advance"}, .against_pocl = true},
    {SCENARIO(maps_show_and_change_the_bytes), .split = {"advance"}},
    {SCENARIO(mapping_a_host_pointer_buffer_returns_that_pointer_with_current_bytes),
     .split = {"advance"}},
    {SCENARIO(a_write_through_a_sub_buffer_shows_in_its_parent_and_sibling), .split = {"advance"}},
};

int main(int count, char **arguments)
{
    static const struct team *const teams[] = {
        &private_pair, &shared_pair, &mixed_pair, &two_vendors, &gpu_pair, &users_team, NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    return run_added_tests(count, arguments);
}
