/* yokecl run --verify. With `--job NAME`, this program is the application. */
#include "tests/opencl/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JOB "\"$BUILD/tests/opencl/test_verify\" --job "

enum {
    WORDS = 4 * PAGE
};

static cl_program program;

static void launch_with(const char *name, cl_mem first, cl_mem second, size_t items)
{
    cl_kernel kernel = kernel_of(program, name);
    set_arguments(kernel, second ? "bb" : "b", first, second);
    launch_line(kernel, items);
}

static cl_mem zeroes(void)
{
    return buffer_of(memset(random_words(WORDS), 0, BYTES(WORDS)), WORDS);
}

static void race(void)
{
    launch_with("write_every_other", random_buffer(WORDS), random_buffer(WORDS), WORDS);
    launch_with("relay", buffer_of(&(cl_uint){1}, 1), zeroes(), WORDS);
}

static void race_and_vanish(void)
{
    race();
    OK(clFinish(cl.queue));
    _exit(EXIT_SUCCESS);
}

static void drift(void)
{
    launch_with("drift", zeroes(), NULL, WORDS / 4);
}

static void sum(void)
{
    cl_kernel kernel = kernel_of(program, "sum_and_relay");
    for (int races = 0; races < 2; races++) {
        set_arguments(kernel, "bb", zeroes(), races ? zeroes() : NULL);
        launch_line(kernel, WORDS);
    }
}

/* The second time, the last index is outside the range that the kernel declares. */
static void gather(void)
{
    cl_uint *places = random_words(WORDS);
    for (size_t i = 0; i < WORDS; i++)
        places[i] = (cl_uint)(i ^ 1);
    cl_kernel kernel = kernel_of(program, "gather");
    for (int round = 0; round < 2; round++, places[WORDS - 1] = 0) {
        set_arguments(kernel, "bbb", random_buffer(WORDS), buffer_of(places, WORDS), zeroes());
        launch_line(kernel, WORDS);
    }
}

static void read_an_image_with_padded_rows(void)
{
    const cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, GROUP, 8,
                                       .image_row_pitch = BYTES(4 * GROUP + 64)};
    cl_uint *host = random_words(WORDS);
    cl_int status;
    cl_mem image =
        clCreateImage(cl.context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR,
                      &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT32}, &description, host, &status);
    OK(status);
    cl_mem pixels = buffer_with(0, WORDS, NULL);
    cl_kernel kernel = kernel_of(program, "invert");
    set_arguments(kernel, "bb", image, pixels);
    launch(kernel, 2, NULL, SIZES(GROUP, 8), NULL);
    OK(clReleaseMemObject(image));
    assert_int_equal(read_words(pixels, WORDS)[4 * GROUP], ~host[4 * GROUP + 64]);
}

/* The overwriting waits only for the launch's event, so that must cover the comparison. */
static void add_aliases_out_of_order(void)
{
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem whole = random_buffer(WORDS);
    cl_kernel kernel = kernel_of(program, "add_aliases");
    set_arguments(kernel, "bbu", sub_buffer(whole, PAGE, PAGE), whole, PAGE);
    cl_event gate = new_user_event(), *launched = event_slot();
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(PAGE), SIZES(GROUP), 1, &gate,
                              launched));
    cl_uint *values = random_words(PAGE);
    OK(clEnqueueWriteBuffer(queue, whole, CL_FALSE, BYTES(PAGE), BYTES(1), values, 1, launched,
                            NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    cl_command_type type = 0;
    OK(clGetEventInfo(*launched, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    assert_int_equal(type, CL_COMMAND_NDRANGE_KERNEL);
    const cl_uint *seen = read_words(whole, WORDS);
    assert_int_equal(seen[PAGE], values[0]);
    assert_int_equal(seen[PAGE + 1], 2);
}

static void valid(void)
{
    for (int i = 0; i < 3; i++) {
        cl_mem unwritten = buffer_with(0, WORDS, NULL);
        launch_with("write_every_other", unwritten, random_buffer(WORDS), WORDS);
    }
    read_an_image_with_padded_rows();
    add_aliases_out_of_order();
    launch_with("greet", zeroes(), NULL, WORDS);
}

static int run_as_application(const char *name)
{
    static const struct scenario jobs[] = {{SCENARIO(race)},   {SCENARIO(race_and_vanish)},
                                           {SCENARIO(drift)},  {SCENARIO(sum)},
                                           {SCENARIO(gather)}, {SCENARIO(valid)}};
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/opencl/verified.cl", getenv("SOURCE"));
    setenv("CMOCKA_TEST_ABORT", "1", true);
    open_client();
    program = new_program(read_text(path));
    build_program(program, "");
    for (size_t i = 0; i < COUNT(jobs); i++)
        if (strcmp(jobs[i].name, name) == 0)
            jobs[i].job();
    close_client();
    return EXIT_SUCCESS;
}

static void a_valid_program_passes_and_prints_once(void)
{
    const struct team *const teams[] = {&private_pair, &mixed_pair};
    for (size_t i = 0; i < COUNT(teams); i++) {
        struct result result =
            expect_exit(teams[i], 0, "MALLOC_PERTURB_=90 " YOKECL "run --verify -- " JOB "valid");
        assert_has(result.errors, "compared 5 split launches, and found no difference");
        assert_string_equal(result.output, "hello\n");
        assert_split(result.report, "write_every_other");
        assert_int_equal(count_in(kernel_in(result.report, "write_every_other"), "launches"), 3);
    }
}

#define RACE_FOUND "kernel relay, argument 1 (values), byte 8192: 0x01 split, 0x40 whole\n"

static void a_race_between_groups_is_named(void)
{
    struct result result = expect_exit(&private_pair, 1, YOKECL "run --verify -- " JOB "race");
    assert_has(result.errors, "FAILED in 1 of 2 split launches, first at " RACE_FOUND);
    assert_has(result.errors, "that byte came from m1, and the whole run was on m0\n");
    assert_split(result.report, "relay");
    result = expect_exit(&private_pair, 1, YOKECL "run --verify -- " JOB "race_and_vanish");
    assert_has(result.errors, "first at " RACE_FOUND);
}

static void a_wrong_access_directive_is_caught(void)
{
    struct result result = expect_exit(&private_pair, 1, YOKECL "run --verify -- " JOB "gather");
    assert_has(result.errors,
               "1 of 2 split launches, first at kernel gather, argument 2 (to), byte 16380: ");
    assert_split(result.report, "gather");
}

static void the_environment_asks_for_the_same(void)
{
    struct result result = expect_exit(&private_pair, 0, "YOKECL_VERIFY=1 " JOB "race");
    assert_has(result.errors, "error: verify: " RACE_FOUND);
    assert_has(result.errors, "1 of 2 split launches differ");
    result = expect_exit(&private_pair, 0, "YOKECL_VERIFY=1 YOKECL_TOLERANCE=1e-4 " JOB "drift");
    assert_has(result.errors, "0 of 1 split launches differ");
}

static void the_tolerance_covers_floating_point_only(void)
{
    struct result result =
        expect_exit(&private_pair, 1, YOKECL "run --verify --tolerance 1e-6 -- " JOB "drift");
    assert_has(result.errors, "(values), byte 8192: 1 split, 1.00001001 whole");
    expect_exit(&private_pair, 0, YOKECL "run --verify --tolerance 1e-4 -- " JOB "drift");
    expect_exit(&private_pair, 1, YOKECL "run --verify --tolerance 100 -- " JOB "race");
}

static void a_sum_of_floats_may_round_differently(void)
{
    struct result result = expect_exit(&private_pair, 1, YOKECL "run --verify -- " JOB "sum");
    assert_has(result.errors, "1 of 2 split launches, first at kernel sum_and_relay, argument 1");
    assert_split(result.report, "sum_and_relay");
}

static void a_run_without_split_launches_says_why(void)
{
    const struct team never = {"a pair", .members = 2, .split = "never"};
    assert_has(expect_exit(&never, 0, YOKECL "run --verify -- " JOB "race").errors,
               "ran whole: the configuration says split: never\n");
}

static void a_first_run_is_split_to_be_compared(void)
{
    const struct team left_alone = {"a pair", .members = 2, .ratios = {"", ""}, .split = "auto"};
    assert_has(expect_exit(&left_alone, 1, YOKECL "run --verify -- " JOB "race").errors,
               "FAILED in 1 of 2 split launches");
}

int main(int count, char **arguments)
{
    if (count == 3 && strcmp(arguments[1], "--job") == 0)
        return run_as_application(arguments[2]);
    ADD_TEST(a_valid_program_passes_and_prints_once);
    ADD_TEST(a_race_between_groups_is_named);
    ADD_TEST(a_wrong_access_directive_is_caught);
    ADD_TEST(the_environment_asks_for_the_same);
    ADD_TEST(the_tolerance_covers_floating_point_only);
    ADD_TEST(a_sum_of_floats_may_round_differently);
    ADD_TEST(a_run_without_split_launches_says_why);
    ADD_TEST(a_first_run_is_split_to_be_compared);
    return run_added_tests(count, arguments);
}
