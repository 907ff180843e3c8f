/* When the members other than the lead build a program, as the debugging log tells it. */
#include "tests/opencl/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IN_BACKGROUND "m1 builds a program in the background"

static const struct team left_alone = {"a pair", .members = 2, .ratios = {"", ""}, .split = "auto"};

/* Each test has a program of its own, and so its own history. */
static const char *options;

static cl_kernel stirring_kernel(void)
{
    cl_program program = new_program("kernel void stir(global uint *v) {"
                                     "  uint x = v[get_global_id(0)];"
                                     "  for (uint i = 0; i < 200; i++)"
                                     "    x = (x ^ x >> 7) * FACTOR;"
                                     "  v[get_global_id(0)] = x; }");
    build_program(program, options);
    return kernel_of(program, "stir");
}

/* Reads on from where it last stopped. */
static bool is_logged(const char *part)
{
    static FILE *log;
    log = log ? log : fopen("errors", "r");
    assert_non_null(log);
    clearerr(log);
    for (char line[512]; fgets(line, sizeof line, log);)
        if (strstr(line, part))
            return true;
    return false;
}

static void stir_until_split(void)
{
    const size_t words = (size_t)4 * PAGE;
    open_client();
    cl_kernel stir = stirring_kernel();
    set_arguments(stir, "b", random_buffer(words));
    do {
        launch_line(stir, words);
        OK(clFinish(cl.queue));
    } while (!is_logged("go to m1"));
    close_client();
}

static void stir_a_little(void)
{
    open_client();
    cl_kernel stir = stirring_kernel();
    set_arguments(stir, "b", random_buffer(GROUP));
    launch_line(stir, GROUP);
    close_client();
}

static void leave_during_the_build(void)
{
    open_client();
    stirring_kernel();
    while (!is_logged(IN_BACKGROUND))
        usleep(1000);
    close_client();
}

static const char *log_of(job_function *process)
{
    setenv("YOKECL_LOG", "debug", true);
    int status = run_process(&left_alone, process);
    unsetenv("YOKECL_LOG");
    assert_int_equal(status, 0);
    return read_text("errors");
}

static void a_loop_goes_on_while_another_member_builds(void)
{
    options = "-DFACTOR=31";
    const char *log = log_of(stir_until_split);
    assert_has(log, IN_BACKGROUND);
    assert_null(strstr(log, "that it needs now"));
    const cJSON *stir = kernel_in(last_report(), "stir");
    assert_true(share_of(stir, "work_groups", 0) && share_of(stir, "work_groups", 1));
}

static void a_build_that_was_of_use_begins_at_once_until_it_no_longer_is(void)
{
    options = "-DFACTOR=33";
    log_of(stir_until_split);
    assert_has(log_of(leave_during_the_build), IN_BACKGROUND);
    assert_null(strstr(log_of(stir_a_little), "builds a program"));
}

static void a_program_that_gains_nothing_is_built_by_the_lead_alone(void)
{
    options = "-DFACTOR=35";
    for (int run = 0; run < 2; run++)
        assert_null(strstr(log_of(stir_a_little), "builds a program"));
}

int main(int count, char **arguments)
{
    ADD_TEST(a_loop_goes_on_while_another_member_builds);
    ADD_TEST(a_build_that_was_of_use_begins_at_once_until_it_no_longer_is);
    ADD_TEST(a_program_that_gains_nothing_is_built_by_the_lead_alone);
    return run_added_tests(count, arguments);
}
