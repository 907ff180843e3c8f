/* Jobs that are larger than a member's memory. The paced GPU refuses what exceeds its own. */
#include "tests/opencl/client.h"

#include <stdlib.h>
#include <string.h>

#define MEMORY (UINT64_C(1) << 20)
#define SMALL "PACED_MEMORY_BYTES=1048576"
#define ALL_MEMORY .settings = "capacity: host"

enum {
    WIDTH = 256,
    ROUNDS = 4,
    /* Two such buffers are 3.2 times a GPU's memory. */
    ROWS = 1640,
};

static const struct team one_gpu = {"a small GPU",     .members = 1,    .gpus = "1",
                                    .pacing = {SMALL}, .split = "auto", ALL_MEMORY};
static const struct team four_gpus = {"four small GPUs", .members = 4,    .gpus = "1,1,1,1",
                                      .pacing = {SMALL}, .split = "auto", ALL_MEMORY};
static const struct team limited_pair = {"two members with a limit", .members = 2,
                                         .memory_limit = "1 MiB"};
static const struct team limited_vendors = {"PoCL and Rusticl with a limit", .members = 2,
                                            .rusticl = true, .memory_limit = "1 MiB"};

static const cJSON *member_in(const cJSON *report, size_t member)
{
    return cJSON_GetArrayItem(cJSON_GetObjectItem(report, "members"), (int)member);
}

static void smooth_in_a_loop(void)
{
    cl_kernel smooth = kernel_from("room.cl", "smooth");
    cl_mem planes[] = {random_buffer((size_t)WIDTH * ROWS), random_buffer((size_t)WIDTH * ROWS)};
    for (size_t i = 0; i < ROUNDS; i++) {
        set_arguments(smooth, "bb", planes[1 - i % 2], planes[i % 2]);
        launch(smooth, 2, NULL, SIZES(WIDTH, ROWS), SIZES(GROUP, 1));
    }
    emit(planes[ROUNDS % 2]);
}

static void advance_in_a_loop(size_t words)
{
    cl_mem buffer = random_buffer(words);
    for (size_t i = 0; i < ROUNDS; i++)
        advance_on_device(buffer, words);
    emit(buffer);
}

static void advance_three_memories(void)
{
    advance_in_a_loop((size_t)2 * WIDTH * ROWS);
}

static void four_gpus_keep_a_share_each(void)
{
    const uint64_t data = BYTES((uint64_t)2 * WIDTH * ROWS);
    job_function *const jobs[] = {smooth_in_a_loop, advance_three_memories};
    for (size_t j = 0; j < COUNT(jobs); j++) {
        const cJSON *report = run_against_pocl(&four_gpus, jobs[j]);
        uint64_t halos = j == 0 ? BYTES((uint64_t)ROUNDS * 6 * WIDTH) : 0;
        assert_split(report, j == 0 ? "smooth" : "advance");
        assert_in_range(bytes_moved(report, "bytes_in"), data / 2, (j ? data : data / 2) + halos);
        for (size_t m = 0; m < four_gpus.members; m++) {
            assert_in_range(count_in(last_tally(m), "peak_device_bytes"), data / 4,
                            data / 4 * 115 / 100);
            assert_int_equal(count_in(member_in(report, m), "peak_bytes"),
                             count_in(last_tally(m), "peak_device_bytes"));
            assert_int_equal(count_in(member_in(report, m), "evicted_bytes"), 0);
        }
    }
}

static void advance_ten_memories(void)
{
    advance_in_a_loop(10 * MEMORY / sizeof(cl_uint));
}

static void a_streamed_loop_keeps_a_part_resident(void)
{
    const cJSON *report = run_against_pocl(&one_gpu, advance_ten_memories);
    assert_in_range(bytes_moved(report, "bytes_in"), 9 * MEMORY * ROUNDS,
                    10 * MEMORY * ROUNDS - MEMORY / 2);
    assert_true(count_in(member_in(report, 0), "evicted_bytes") >= 9 * MEMORY * ROUNDS);
}

/* The GPU has no room for landing buffers, and aborts if two queues use a window at once. */
static void a_stream_crosses_the_link_from_pinned_memory(void)
{
    run_against_pocl(&one_gpu, advance_ten_memories);
    assert_true(count_in(last_tally(0), "pinned_bytes_up") >= 9 * MEMORY * ROUNDS);
    assert_true(count_in(last_tally(0), "pinned_bytes_down") >= 9 * MEMORY * ROUNDS);
    assert_int_equal(count_in(last_tally(0), "ordinary_bytes_up"), 0);
}

static void multiply_matrices(void)
{
    const size_t n = 272, words = 4 * n * n;
    cl_kernel multiply = kernel_from("room.cl", "multiply");
    cl_mem product = buffer_with(0, words, NULL);
    set_arguments(multiply, "bbbu", product, random_buffer(words), random_buffer(words), n);
    launch(multiply, 2, NULL, SIZES(n, n), SIZES(8, 4));
    emit(product);
}

static void transpose_there_and_back(void)
{
    const size_t n = 768;
    cl_kernel transpose = kernel_from("room.cl", "transpose");
    cl_mem matrices[] = {random_buffer(n * n), buffer_with(0, n * n, NULL)};
    for (size_t i = 0; i < 2; i++) {
        set_arguments(transpose, "bbu", matrices[1 - i], matrices[i], n);
        launch(transpose, 2, NULL, SIZES(n, n), SIZES(8, 4));
        emit(matrices[1 - i]);
    }
}

static void mix_a_structure_of_arrays(void)
{
    const size_t items = 100000;
    cl_kernel mix = kernel_from("room.cl", "mix_fields");
    cl_mem fields = random_buffer(8 * items);
    set_arguments(mix, "b", fields);
    for (size_t i = 0; i < 2; i++)
        launch_line(mix, items);
    emit(fields);
}

static void mix_two_structures_by_one_helper(void)
{
    const size_t items = 51200;
    cl_kernel mix = kernel_from("room.cl", "mix_either");
    cl_mem fields[] = {random_buffer(8 * items), random_buffer(8 * items)};
    set_arguments(mix, "bb", fields[0], fields[1]);
    launch_line(mix, items);
    emit(fields[0]);
    emit(fields[1]);
}

static void mix_records_through_two_views(void)
{
    const size_t items = 40000, words = 16 * items;
    cl_kernel mix = kernel_from("room.cl", "mix_records");
    cl_mem root = random_buffer(PAGE + words);
    set_arguments(mix, "bb", sub_buffer(root, PAGE, words), sub_buffer(root, PAGE, words));
    launch_line(mix, items);
    emit(root);
}

static void sum_by_atomics(void)
{
    const size_t words = MEMORY;
    cl_kernel count_bits = kernel_from("room.cl", "count_bits");
    cl_mem total = random_buffer(1);
    set_arguments(count_bits, "bb", total, random_buffer(words));
    launch_line(count_bits, words);
    emit(total);
}

static void use_twenty_buffers_in_turn(void)
{
    const size_t words = MEMORY / 5 / sizeof(cl_uint) / GROUP * GROUP;
    cl_mem buffers[20];
    for (size_t i = 0; i < COUNT(buffers); i++)
        buffers[i] = random_buffer(words);
    for (size_t i = 0; i < 2 * COUNT(buffers); i++)
        advance_on_device(buffers[i % COUNT(buffers)], words);
    for (size_t i = 0; i < COUNT(buffers); i++)
        emit(buffers[i]);
}

static void buffers_that_fit_one_by_one_need_no_configuration(void)
{
    const struct team team = {"a GPU", .members = 1, .gpus = "1", .pacing = {SMALL}};
    const cJSON *report = run_against_pocl(&team, use_twenty_buffers_in_turn);
    assert_true(count_in(member_in(report, 0), "evicted_bytes") >= 3 * MEMORY);
}

static void a_driver_may_give_less_than_it_states(void)
{
    const struct team team = {"a GPU that others use", .members = 1, .gpus = "1",
                              .pacing = {SMALL, "PACED_TAKEN_BYTES=500000"}};
    const cJSON *report = run_against_pocl(&team, use_twenty_buffers_in_turn);
    assert_int_equal(share_of(kernel_in(report, "advance"), "work_groups", 0),
                     40 * (MEMORY / 5 / sizeof(cl_uint) / GROUP));
}

static void a_stream_goes_on_when_its_windows_are_refused(void)
{
    struct team team = one_gpu;
    team.pacing[1] = "PACED_TAKEN_BYTES=500000";
    job_function *const jobs[] = {advance_ten_memories, multiply_matrices, smooth_in_a_loop};
    for (size_t j = 0; j < COUNT(jobs); j++) {
        run_against_pocl(&team, jobs[j]);
        assert_in_range(count_in(last_tally(0), "peak_device_bytes"), 1, MEMORY - 500000);
    }
}

static void mark_the_end_of_five_gibibytes(void)
{
    const size_t words = (size_t)5 << 28, first = words - PAGE;
    cl_kernel mark = kernel_from("room.cl", "mark");
    cl_mem buffer = buffer_with(0, words, NULL);
    cl_uint *values = random_words(PAGE), seen[PAGE];
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, BYTES(first), sizeof seen, values,
                            NO_EVENTS));
    set_arguments(mark, "bu", buffer, (cl_uint)first);
    launch_line(mark, PAGE);
    OK(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, BYTES(first), sizeof seen, seen, NO_EVENTS));
    for (cl_uint i = 0; i < PAGE; i++)
        assert_int_equal(seen[i], values[i] + i);
}

static void offsets_pass_four_gibibytes(void)
{
    struct team team = limited_pair;
    team.settings = "capacity: 6 GiB";
    assert_split(run_job(&team, mark_the_end_of_five_gibibytes), "mark");
}

static cl_int scatter_over_two_memories(cl_mem *buffer, cl_uint **values)
{
    cl_kernel scatter = kernel_from("room.cl", "scatter");
    cl_uint *places = random_words(GROUP);
    for (size_t i = 0; i < GROUP; i++)
        places[i] = places[i] % 512 + 1;
    *buffer = buffer_of(*values = random_words(MEMORY / 2), MEMORY / 2);
    set_arguments(scatter, "bb", *buffer, buffer_of(places, GROUP));
    return clEnqueueNDRangeKernel(cl.queue, scatter, 1, NULL, SIZES(GROUP), NULL, NO_EVENTS);
}

static void scatter_in_vain(void)
{
    open_client();
    cl_mem buffer;
    cl_uint *values;
    assert_int_equal(scatter_over_two_memories(&buffer, &values), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_holds(buffer, values, MEMORY / 2);
    close_client();
}

static void scatter_somewhere(void)
{
    cl_mem buffer;
    cl_uint *values;
    OK(scatter_over_two_memories(&buffer, &values));
    emit(buffer);
}

static void what_cannot_be_windowed_needs_a_member_that_holds_it(void)
{
    assert_int_equal(run_process(&one_gpu, scatter_in_vain), 0);
    assert_has(read_text("errors"), "no member has room for kernel scatter");
    assert_has(read_text("errors"), "Argument 0 (to) has 2097152 bytes");
    assert_has(read_text("errors"), ":55");
    struct team team = limited_pair;
    team.shared = 2;
    const cJSON *scatter = kernel_in(run_against_pocl(&team, scatter_somewhere), "scatter");
    assert_int_equal(share_of(scatter, "work_items", 1), GROUP);
}

static cl_ulong stated(cl_device_info name)
{
    cl_ulong bytes;
    OK(clGetDeviceInfo(cl.device, name, sizeof bytes, &bytes, NULL));
    return bytes;
}

static cl_ulong expected_memory;

static void ask_for_all_and_more(void)
{
    open_client();
    cl_int status;
    assert_int_equal(stated(CL_DEVICE_GLOBAL_MEM_SIZE), expected_memory);
    buffer_with(0, stated(CL_DEVICE_MAX_MEM_ALLOC_SIZE) / sizeof(cl_uint), NULL);
    assert_null(
        clCreateBuffer(cl.context, 0, stated(CL_DEVICE_MAX_MEM_ALLOC_SIZE) + 1, NULL, &status));
    assert_int_equal(status, CL_INVALID_BUFFER_SIZE);
    close_client();
}

static void capacity_says_what_the_device_states(void)
{
    static const struct {
        const char *setting;
        cl_ulong memory;
    } cases[] = {{"", MEMORY}, {"capacity: sum", 4 * MEMORY}, {"capacity: 2.5mb", 2500000}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct team team = four_gpus;
        team.settings = cases[i].setting;
        expected_memory = cases[i].memory;
        assert_int_equal(run_process(&team, ask_for_all_and_more), 0);
        assert_has(read_text("errors"), "`capacity: host`");
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {SCENARIO(smooth_in_a_loop), .split = {"smooth"}, .against_pocl = true},
        {SCENARIO(multiply_matrices), .split = {"multiply"}, .against_pocl = true},
        {SCENARIO(transpose_there_and_back), .split = {"transpose"}, .against_pocl = true},
        {SCENARIO(mix_a_structure_of_arrays), .split = {"mix_fields"}, .against_pocl = true},
        {SCENARIO(mix_two_structures_by_one_helper), .split = {"mix_either"}, .against_pocl = true},
        {SCENARIO(mix_records_through_two_views), .split = {"mix_records"}, .against_pocl = true},
        {SCENARIO(sum_by_atomics), .split = {"count_bits"}, .against_pocl = true},
    };
    static struct scenario alone[COUNT(scenarios)];
    for (size_t i = 0; i < COUNT(scenarios); i++)
        alone[i] = (struct scenario){scenarios[i].name, scenarios[i].job, .against_pocl = true};
    static const struct team *const several[] = {&limited_pair, &limited_vendors, &four_gpus, NULL};
    static const struct team *const one[] = {&one_gpu, NULL};
    add_scenarios(scenarios, COUNT(scenarios), several);
    add_scenarios(alone, COUNT(alone), one);
    ADD_TEST(four_gpus_keep_a_share_each);
    ADD_TEST(a_streamed_loop_keeps_a_part_resident);
    ADD_TEST(a_stream_crosses_the_link_from_pinned_memory);
    ADD_TEST(buffers_that_fit_one_by_one_need_no_configuration);
    ADD_TEST(a_driver_may_give_less_than_it_states);
    ADD_TEST(a_stream_goes_on_when_its_windows_are_refused);
    ADD_TEST(offsets_pass_four_gibibytes);
    ADD_TEST(what_cannot_be_windowed_needs_a_member_that_holds_it);
    ADD_TEST(capacity_says_what_the_device_states);
    return run_added_tests(count, arguments);
}
