/* Kernels whose slices may write the same bytes: merged, reduced, or run whole. */
#include "tests/opencl/client.h"

#include <string.h>

enum {
    WORDS = 8 * PAGE
};

static cl_mem permutation(void)
{
    cl_uint *places = random_words(WORDS);
    for (cl_uint i = 0; i < WORDS; i++)
        places[i] = i * 4099 % WORDS;
    return buffer_of(places, WORDS);
}

static cl_mem zeroes(size_t words)
{
    cl_uint *values = random_words(words);
    for (size_t i = 0; i < words; i++)
        values[i] = 0;
    return buffer_of(values, words);
}

static void run(const char *name, cl_mem in, cl_mem out, size_t items)
{
    cl_kernel kernel = kernel_from("tiers.cl", name);
    set_arguments(kernel, "bb", in, out);
    launch_line(kernel, items);
}

static void scatter_keeps_the_bytes_that_it_skips(void)
{
    static const char *const names[] = {"scatter_uchar", "scatter_ushort", "scatter_uint",
                                        "scatter_ulong"};
    cl_mem places = permutation(), out = random_buffer(2 * WORDS);
    for (size_t i = 0; i < COUNT(names); i++) {
        advance_on_device(out, 2 * WORDS); /* so that each member holds a part */
        run(names[i], places, out, WORDS / 2);
    }
    emit(out);
}

/* The host's threads share such a merge, and the buffer ends within a chunk. */
static void a_large_scatter_is_merged_in_chunks(void)
{
    const size_t words = 4097 * PAGE;
    cl_uint *places = random_words(WORDS);
    for (size_t i = 0; i < WORDS; i++)
        places[i] = (cl_uint)(words - 1 - i * 4099 % WORDS * 512);
    cl_mem out = random_buffer(words);
    run("scatter_uint", buffer_of(places, WORDS), out, WORDS);
    emit(out);
}

/* Each member's own garbage would look like writes, and so would a fill that only some have made.
 */
static void scatter_into_unwritten_and_filled_buffers(void)
{
    cl_mem places = permutation(), fresh = buffer_with(0, WORDS, NULL);
    cl_mem filled = buffer_with(0, 2 * WORDS, NULL);
    run("scatter_uint", places, fresh, WORDS);
    emit(fresh);
    const cl_uint pattern = 0x01020304;
    OK(clEnqueueFillBuffer(cl.queue, filled, &pattern, sizeof pattern, 0, BYTES(2 * WORDS),
                           NO_EVENTS));
    run("scatter_uint", places, sub_buffer(filled, PAGE, WORDS), WORDS / 2);
    emit(filled);
}

static void a_contested_word_is_never_torn(void)
{
    cl_mem out = zeroes(WORDS);
    run("any_winner", permutation(), out, 2 * WORDS);
    const cl_uint *words = read_words(out, WORDS);
    for (size_t i = 0; i < WORDS; i++)
        assert_true(words[i] == 0x0000ffff || words[i] == 0xffff0000);
}

static void elements_of_one_vector_merge(void)
{
    cl_mem out = random_buffer(2 * WORDS);
    run("set_one_element", permutation(), out, 2 * WORDS);
    emit(out);
}

static void writes_of_two_sizes(void)
{
    cl_mem out = random_buffer(WORDS);
    run("two_widths", permutation(), out, WORDS);
    emit(out);
}

static void a_bitonic_sort_sorts(void)
{
    cl_mem keys = random_buffer(PAGE);
    cl_kernel step = kernel_from("tiers.cl", "bitonic_step");
    for (cl_uint stretch = 2; stretch <= PAGE; stretch *= 2) {
        for (cl_uint distance = stretch / 2; distance > 0; distance /= 2) {
            set_arguments(step, "buu", keys, distance, stretch);
            launch_line(step, PAGE);
        }
    }
    const cl_uint *sorted = read_words(keys, PAGE);
    for (size_t i = 1; i < PAGE; i++)
        assert_true(sorted[i - 1] <= sorted[i]);
    emit(keys);
}

static void a_csr_product_splits_by_rows(void)
{
    cl_uint *starts = random_words(PAGE + 1), *columns = random_words(WORDS);
    starts[0] = 0;
    for (size_t row = 0; row < PAGE; row++)
        starts[row + 1] = starts[row] + starts[row + 1] % (WORDS / PAGE);
    for (size_t i = 0; i < WORDS; i++)
        columns[i] %= PAGE;
    cl_mem y = random_buffer(PAGE);
    cl_kernel product = kernel_from("tiers.cl", "csr_product");
    set_arguments(product, "bbbbb", buffer_of(starts, PAGE + 1), buffer_of(columns, WORDS),
                  random_buffer(WORDS), random_buffer(PAGE), y);
    launch_line(product, PAGE);
    emit(y);
}

static void commutative_atomics_add_to_what_was_there(void)
{
    cl_mem in = random_buffer(WORDS), bins = random_buffer(37), plain = random_buffer(3);
    cl_mem with_sign = random_buffer(2), sets = buffer_of((cl_uint[]){~0U, 0, 5}, 3);
    cl_kernel extremes = kernel_from("tiers.cl", "extremes");
    set_arguments(extremes, "bbb", in, plain, with_sign);
    for (int round = 0; round < 2; round++) {
        run("histogram", in, bins, WORDS);
        launch_line(extremes, WORDS);
        run("bit_sets", in, sets, WORDS - 8 * GROUP);
        advance_on_device(in, WORDS);
    }
    emit(bins);
    emit(plain);
    emit(with_sign);
    emit(sets);
}

/* The floats are small whole numbers, so no order of the sum rounds. */
static void swap_loops_add_to_what_was_there(void)
{
    cl_mem in = random_buffer(WORDS), sum = random_buffer(1);
    const cl_float start[] = {3, -7, 100, 100, 0, 0, 5};
    cl_mem floats = buffer_of((cl_uint *)memcpy(random_words(7), start, sizeof start), 7);
    for (int round = 0; round < 2; round++) {
        run("add_by_swapping", in, sum, WORDS);
        run("float_statistics", in, floats, WORDS);
        advance_on_device(in, WORDS);
    }
    emit(sum);
    emit(floats);
}

static void groups_that_talk_run_whole(void)
{
    cl_mem in = random_buffer(WORDS), counters = zeroes(2), product = random_buffer(1);
    cl_mem totals = zeroes(WORDS / GROUP), bins = zeroes(16);
    advance_on_device(in, WORDS);
    cl_kernel draw_tickets = kernel_from("tiers.cl", "draw_tickets");
    set_arguments(draw_tickets, "b", counters);
    launch_line(draw_tickets, WORDS);
    run("multiply_by_swapping", in, product, WORDS);
    run("look_back", in, totals, WORDS);
    run("add_and_raise", in, bins, WORDS);
    emit(counters);
    emit(product);
    emit(totals);
    emit(bins);
}

/* Boost.Compute's sum does this, and drivers' padding lets it. */
static void a_word_past_the_end_can_be_read_back(void)
{
    for (int turn = 0; turn < 20; turn++) {
        cl_uint *words = random_words(PAGE);
        cl_mem short_one = buffer_with(0, 1, NULL), sums = buffer_with(0, PAGE, NULL);
        cl_kernel first = kernel_from("tiers.cl", "first_of_each_group");
        set_arguments(first, "bb", buffer_of(words, PAGE), short_one);
        launch(first, 1, NULL, SIZES(2 * GROUP), SIZES(GROUP));
        run("add_two_words", short_one, sums, PAGE);
        const cl_uint *found = read_words(sums, PAGE);
        for (size_t i = 0; i < PAGE; i++)
            assert_int_equal(found[i], (cl_uint)(words[0] + words[GROUP]));
    }
}

#define COMPARED(function) SCENARIO(function), .against_pocl = true

static const struct scenario anywhere[] = {
    {COMPARED(scatter_keeps_the_bytes_that_it_skips),
     .split = {"scatter_uchar", "scatter_ushort", "scatter_uint", "scatter_ulong"}},
    {COMPARED(scatter_into_unwritten_and_filled_buffers), .split = {"scatter_uint"}},
    {SCENARIO(a_contested_word_is_never_torn), .split = {"any_winner"}},
    {COMPARED(a_bitonic_sort_sorts), .split = {"bitonic_step"}},
    {COMPARED(a_csr_product_splits_by_rows), .split = {"csr_product"}},
    {COMPARED(commutative_atomics_add_to_what_was_there),
     .split = {"histogram", "extremes", "bit_sets"}},
    {COMPARED(swap_loops_add_to_what_was_there), .split = {"add_by_swapping", "float_statistics"}},
    {COMPARED(groups_that_talk_run_whole), .split = {"advance"},
     .whole = {"draw_tickets", "multiply_by_swapping", "look_back", "add_and_raise"}},
};

static const struct scenario in_two_copies[] = {
    {COMPARED(a_large_scatter_is_merged_in_chunks), .split = {"scatter_uint"}},
    {COMPARED(elements_of_one_vector_merge), .split = {"set_one_element"}},
    {COMPARED(writes_of_two_sizes), .whole = {"two_widths"}},
    {SCENARIO(a_word_past_the_end_can_be_read_back),
     .whole = {"first_of_each_group", "add_two_words"}},
};

static const struct scenario in_one_copy[] = {
    {COMPARED(elements_of_one_vector_merge), .whole = {"set_one_element"}},
    {COMPARED(writes_of_two_sizes), .split = {"two_widths"}},
};

int main(int count, char **arguments)
{
    static const struct team five = {"five members", .members = 5, .shared = 0xa};
    static const struct team *const all[] = {&private_pair, &shared_pair, &mixed_pair, &two_vendors,
                                             &gpu_pair,     &users_team,  &five,       NULL};
    static const struct team *const apart[] = {&private_pair, &mixed_pair, NULL};
    static const struct team *const together[] = {&shared_pair, NULL};
    add_scenarios(anywhere, COUNT(anywhere), all);
    add_scenarios(in_two_copies, COUNT(in_two_copies), apart);
    add_scenarios(in_one_copy, COUNT(in_one_copy), together);
    return run_added_tests(count, arguments);
}
