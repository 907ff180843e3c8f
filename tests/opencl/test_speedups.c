/* The ways of saving time must give the right bytes, and be seen to be taken. Nothing is timed. */
#include "tests/opencl/client.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGE = 512 * PAGE, /* words: enough for the ways that large copies take */
    ROUNDS = 6,
};

static const struct team left_alone = {"a pair", .members = 2, .ratios = {"", ""}, .split = "auto"};

static cl_kernel churn_kernel(void)
{
    cl_program program =
        new_program("kernel void churn(global uint *v, global uint *rounds) {"
                    "  uint x = v[get_global_id(0)];"
                    "  for (uint i = 0; i < rounds[0]; i++)"
                    "    x = (x ^ x >> 7) * 31 + get_group_id(0);"
                    "  v[get_global_id(0)] = x; }"
                    "kernel void clear(global uint *v) { v[get_global_id(0)] = 0; }");
    build_program(program, "");
    return kernel_of(program, "churn");
}

static cl_event launch_churn(cl_command_queue queue, cl_mem values, size_t words, cl_uint rounds)
{
    cl_kernel churn = churn_kernel();
    cl_event *event = event_slot();
    set_arguments(churn, "bb", values, buffer_of(&rounds, 1));
    OK(clEnqueueNDRangeKernel(queue, churn, 1, NULL, &words, SIZES(GROUP), 0, NULL, event));
    return *event;
}

/* Runs the job with a timeline, and returns that. */
static cJSON *trace_of(const struct team *team, job_function *job, const cJSON **report)
{
    const char *path = build_path("tests/opencl/speedups-trace.json");
    setenv("YOKECL_TRACE", path, true);
    *report = run_job(team, job);
    unsetenv("YOKECL_TRACE");
    cJSON *trace = cJSON_Parse(read_text(path));
    assert_true(cJSON_IsArray(trace));
    return trace;
}

static const char *text_in(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    assert_non_null(text);
    return text;
}

/* The sum of `unit` over the lane's spans of that name, or with NULL their number. */
static uint64_t sum_in_lane(const cJSON *trace, const char *lane, const char *name,
                            const char *unit)
{
    uint64_t id = 0, sum = 0;
    const cJSON *event;
    cJSON_ArrayForEach(event, trace)
    {
        const cJSON *details = cJSON_GetObjectItem(event, "args");
        if (strcmp(text_in(event, "ph"), "M") == 0 && strcmp(text_in(details, "name"), lane) == 0)
            id = count_in(event, "tid");
        else if (count_in(event, "tid") == id && strcmp(text_in(event, "name"), name) == 0)
            sum += unit ? count_in(details, unit) : 1;
    }
    assert_int_not_equal(id, 0);
    return sum;
}

static void write_advance_and_read(void)
{
    cl_mem values = buffer_with(0, LARGE, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        cl_uint *model = random_words(LARGE);
        OK(clEnqueueWriteBuffer(cl.queue, values, true, 0, BYTES(LARGE), model, NO_EVENTS));
        advance_on_device(values, LARGE);
        advance_on_host(model, LARGE);
        assert_holds(values, model, LARGE);
    }
}

static void large_reads_and_writes_come_to_skip_the_host_copy(void)
{
    const cJSON *report;
    cJSON *trace = trace_of(&private_pair, write_advance_and_read, &report);
    assert_split(report, "advance");
    assert_int_equal(bytes_moved(report, "bytes_in"), ROUNDS * BYTES(LARGE));
    assert_int_equal(bytes_moved(report, "bytes_out"), ROUNDS * BYTES(LARGE));
    /* Only the first write and the first read. */
    assert_int_equal(sum_in_lane(trace, "host", "copy", "bytes"), 2 * BYTES(LARGE));
    assert_int_equal(sum_in_lane(trace, "m1", "advance", "work_groups"),
                     ROUNDS * LARGE / GROUP / 2);
    assert_int_equal(sum_in_lane(trace, "m0 link", "download", "bytes"), ROUNDS * BYTES(LARGE) / 2);
    cJSON_Delete(trace);
}

static void break_the_pattern(void)
{
    cl_uint *model = random_words(LARGE), *piece = random_words(LARGE / 2);
    cl_mem values = buffer_with(0, LARGE, NULL), sums = buffer_of(model, LARGE);
    cl_kernel add_reversed = kernel_from("common.cl", "add_reversed");
    for (int round = 0; round < 3; round++) {
        OK(clEnqueueWriteBuffer(cl.queue, values, true, 0, BYTES(LARGE), model, NO_EVENTS));
        advance_on_device(values, LARGE);
        emit(values);
    }
    /* These bytes go to one member, and are then needed by the other. */
    OK(clEnqueueWriteBuffer(cl.queue, values, true, BYTES(LARGE / 8), BYTES(LARGE / 2), piece,
                            NO_EVENTS));
    set_arguments(add_reversed, "bb", sums, values);
    launch_line(add_reversed, LARGE);
    emit(sums);
    emit(values);
}

static void read_each_result_twice(void)
{
    cl_mem values = random_buffer(LARGE);
    for (int round = 0; round < ROUNDS; round++) {
        advance_on_device(values, LARGE);
        assert_holds(values, read_words(values, LARGE), LARGE);
    }
}

static void bytes_that_are_read_twice_move_once(void)
{
    const cJSON *report = run_job(&private_pair, read_each_result_twice);
    assert_int_equal(bytes_moved(report, "bytes_out"), ROUNDS * BYTES(LARGE));
}

/* The gate has both launches planned at once, so the first is not over when the second is. */
static void upload_during_a_launch(void)
{
    cl_uint *model = random_words(LARGE);
    cl_mem later = buffer_of(model, LARGE);
    cl_event gate = new_user_event();
    OK(clEnqueueMarkerWithWaitList(cl.queue, 1, &gate, NULL));
    launch_churn(cl.queue, random_buffer(PAGE), PAGE, 100);
    advance_on_device(later, LARGE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    advance_on_host(model, LARGE);
    assert_holds(later, model, LARGE);
}

static void a_large_copy_does_not_queue_behind_a_launch(void)
{
    const cJSON *report;
    cJSON *trace = trace_of(&gpu_pair, upload_during_a_launch, &report);
    assert_split(report, "advance");
    assert_int_equal(sum_in_lane(trace, "m0 uploads", "upload", "bytes"), BYTES(LARGE) / 2);
    assert_int_equal(sum_in_lane(trace, "m1 uploads", "upload", "bytes"), BYTES(LARGE) / 2);
    cJSON_Delete(trace);
}

static size_t churned_words;

/* Both members have the program first, so that the time of a build has no say. */
static void one_launch_of_unknown_length(void)
{
    cl_kernel churn = churn_kernel();
    cl_program program;
    OK(clGetKernelInfo(churn, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    cl_kernel clear = kernel_of(program, "clear");
    set_arguments(clear, "b", random_buffer(PAGE));
    launch_line(clear, PAGE);
    OK(clFinish(cl.queue));
    cl_mem values = random_buffer(churned_words);
    set_arguments(churn, "bb", values, buffer_of(&(cl_uint){500}, 1));
    launch_line(churn, churned_words);
    emit(values);
}

static void a_first_launch_that_may_be_long_is_dealt_out_in_pieces(void)
{
    /* This fills the driver's cache, and leaves the other size without a profile. */
    churned_words = PAGE;
    run_job(&private_pair, one_launch_of_unknown_length);
    churned_words = 64 * PAGE;
    struct team team = left_alone;
    team.kernels = "{match: clear, split: always}";
    assert_split(run_against_pocl(&team, one_launch_of_unknown_length), "churn");
}

enum {
    TINY = 4 * GROUP,
    TINY_LAUNCHES = 1500,
};

/* Each change of arguments, range or contents comes when launches have long been alike. */
static void many_tiny_launches(void)
{
    cl_uint *models[] = {random_words(TINY), random_words(TINY)};
    cl_mem buffers[] = {buffer_of(models[0], TINY), buffer_of(models[1], TINY)};
    cl_kernel advance = advance_kernel(buffers[0]);
    for (int i = 0; i < TINY_LAUNCHES; i++) {
        size_t which = i / 100 % 2, words = i % 170 == 169 ? TINY / 2 : TINY;
        cl_event event;
        if (i % 230 == 229) {
            models[which][3] = next_random();
            OK(clEnqueueWriteBuffer(cl.queue, buffers[which], true, BYTES(3), BYTES(1),
                                    &models[which][3], NO_EVENTS));
        }
        set_arguments(advance, "b", buffers[which]);
        OK(clEnqueueNDRangeKernel(cl.queue, advance, 1, NULL, &words, SIZES(GROUP), 0, NULL,
                                  &event));
        advance_on_host(models[which], words);
        if (i % 3 == 0 || i < 10) {
            OK(clWaitForEvents(1, &event));
            assert_int_equal(status_of(event), CL_COMPLETE);
        }
        OK(clReleaseEvent(event));
        if (i % 310 == 309)
            assert_holds(buffers[which], models[which], TINY);
    }
    assert_holds(buffers[0], models[0], TINY);
    assert_holds(buffers[1], models[1], TINY);
}

static void tiny_launches_are_all_run_and_counted_on_either_kind_of_driver(void)
{
    struct team team = {"a pair", .members = 2, .split = "auto"};
    for (size_t member = 0; member < 2; member++) {
        team.ratios[member] = "9";
        team.ratios[1 - member] = "1";
        const cJSON *kernel = kernel_in(run_job(&team, many_tiny_launches), "advance");
        assert_int_equal(count_in(kernel, "launches"), TINY_LAUNCHES);
        assert_int_equal(share_of(kernel, "work_items", member),
                         TINY_LAUNCHES * TINY - TINY_LAUNCHES / 170 * TINY / 2);
    }
}

static void add_often(cl_kernel kernel, cl_uint *model, cl_uint amount)
{
    const size_t words = TINY;
    for (int i = 0; i < 20; i++) {
        OK(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &words, NULL, NO_EVENTS));
        OK(clFinish(cl.queue));
        for (size_t w = 0; w < words; w++)
            model[w] += amount;
    }
}

static void change_one_thing_between_repeats(void)
{
    cl_program program = new_program("kernel void add(global uint *v, uint amount) {"
                                     "  v[get_global_id(0)] += amount; }");
    build_program(program, "");
    cl_kernel add = kernel_of(program, "add"), twin = kernel_of(program, "add");
    cl_uint *model = random_words(TINY), *other = random_words(TINY);
    cl_mem values = buffer_of(model, TINY);
    cl_mem brief = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, BYTES(TINY), other, NULL);
    set_arguments(add, "bu", values, 1);
    set_arguments(twin, "bu", brief, 100);
    add_often(add, model, 1);
    add_often(twin, other, 100);
    add_often(add, model, 1);
    set_arguments(add, "bu", values, 7);
    add_often(add, model, 7);
    OK(clEnqueueFillBuffer(cl.queue, values, model, BYTES(1), BYTES(1), BYTES(1), NO_EVENTS));
    model[1] = model[0];
    add_often(add, model, 7);
    assert_holds(values, model, TINY);
    add_often(twin, other, 100);
    assert_holds(brief, other, TINY);
    add_often(twin, other, 100);
    OK(clReleaseMemObject(brief));
    assert_int_equal(clEnqueueNDRangeKernel(cl.queue, twin, 1, NULL, SIZES(TINY), NULL, NO_EVENTS),
                     CL_INVALID_KERNEL_ARGS);
}

static void a_repeated_launch_notices_each_change(void)
{
    const cJSON *kernel = kernel_in(run_job(&left_alone, change_one_thing_between_repeats), "add");
    assert_int_equal(count_in(kernel, "launches"), 7 * 20);
    /* It is too small to split, and so makes one work-group. */
    assert_int_equal(share_of(kernel, "work_groups", 0), 7 * 20);
}

static void leave_a_launch_running(void)
{
    open_client();
    launch_churn(cl.queue, random_buffer(LARGE / 16), LARGE / 16, 2000);
}

static void a_launch_that_outlasts_main_is_in_the_report(void)
{
    assert_int_equal(run_process(&private_pair, leave_a_launch_running), 0);
    assert_int_equal(count_in(kernel_in(last_report(), "churn"), "launches"), 1);
}

static void profiling_a_program_keeps_profiles_and_prints_ratios(void)
{
    const struct result result = run_command(
        &left_alone,
        "export YOKECL_CACHE_DIR=$PWD/kept-profiles && "
        "$BUILD/cli/yokecl profile -- $BUILD/bench/nbody --size 1024 --rounds 30 > ratios.yaml && "
        "ls kept-profiles/*/*/profile-* > /dev/null && "
        "$BUILD/cli/yokecl config check ratios.yaml");
    assert_int_equal(result.status, 0);
    assert_non_null(strstr(result.output, "ratios:"));
    assert_non_null(strstr(result.errors, "right"));
}

static void profiling_the_members_gives_a_configuration_that_splits(void)
{
    const struct result result =
        run_command(&left_alone, "export YOKECL_CACHE_DIR=$PWD/kept-members && "
                                 "$BUILD/cli/yokecl profile > members.yaml && cat members.yaml && "
                                 "YOKECL_CONFIG=members.yaml $BUILD/bench/nbody --size 512");
    assert_int_equal(result.status, 0);
    assert_non_null(strstr(result.output, "ratio:"));
    assert_non_null(strstr(result.output, "MB/s"));
    assert_split(result.report, "advance");
}

static void profiling_says_when_there_was_nothing_to_measure(void)
{
    const struct result result = run_command(&left_alone, "$BUILD/cli/yokecl profile -- true");
    assert_int_not_equal(result.status, 0);
    assert_string_equal(result.output, "");
    assert_non_null(strstr(result.errors, "nothing was measured"));
}

int main(int count, char **arguments)
{
    static const struct scenario broken = {SCENARIO(break_the_pattern), .against_pocl = true,
                                           .split = {"advance", "add_reversed"}};
    static const struct team *const teams[] = {&private_pair, &mixed_pair, &users_team, NULL};
    add_scenarios(&broken, 1, teams);
    ADD_TEST(large_reads_and_writes_come_to_skip_the_host_copy);
    ADD_TEST(bytes_that_are_read_twice_move_once);
    ADD_TEST(a_large_copy_does_not_queue_behind_a_launch);
    ADD_TEST(a_first_launch_that_may_be_long_is_dealt_out_in_pieces);
    ADD_TEST(tiny_launches_are_all_run_and_counted_on_either_kind_of_driver);
    ADD_TEST(a_repeated_launch_notices_each_change);
    ADD_TEST(a_launch_that_outlasts_main_is_in_the_report);
    ADD_TEST(profiling_a_program_keeps_profiles_and_prints_ratios);
    ADD_TEST(profiling_the_members_gives_a_configuration_that_splits);
    ADD_TEST(profiling_says_when_there_was_nothing_to_measure);
    return run_added_tests(count, arguments);
}
