/* Fails the driver's calls, and YokeCL's allocations, in turn: a process for each.
 *
 * A sweep takes an even sample. YOKECL_TEST_FAULTS=all takes every case, FIRST-LAST those, and
 * one number that case, with its messages. */
#include "tests/opencl/client.h"
#include "tests/opencl/mixed_job.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SAMPLE = 12
};

static void set_number(const char *variable, long number)
{
    char text[32];
    snprintf(text, sizeof text, "%ld", number);
    setenv(variable, text, true);
}

/* Also forgets the faults of earlier tests. */
static struct team faulty_pair(const char *mode, const char *names, const char *devices)
{
    setenv("FAILING_MODE", mode, true);
    setenv("FAILING_NAMES", names, true);
    setenv("FAILING_DEVICES", devices, true);
    unsetenv("DISCRETE_DEVICES");
    unsetenv("GPU_DEVICES");
    unsetenv("FAILING_CALL");
    unsetenv("FAILING_ALLOCATION");
    setenv("BINARY_FOLDER", ".", true);
    setenv("DRIVER_TALLY", "calls", true);
    setenv("ALLOCATION_TALLY", "allocations", true);
    return (struct team){"a faulty pair", .members = 2, .altered = true};
}

static void mixed_job_with_faulty_allocations(void)
{
    setenv("OCL_ICD_VENDORS", build_path("tests/opencl/libyokecl_short_of_memory.so"), true);
    mixed_job();
}

enum {
    LARGE = 4096 * PAGE
};

/* Each round gives the right bytes or an error. */
static void staged_job(void)
{
    open_client();
    cl_mem values = buffer_with(0, LARGE, NULL);
    cl_kernel advance = advance_kernel(values);
    cl_uint *memory = random_words(LARGE), *model = random_words(LARGE);
    enum mixed_outcome outcome = MIXED_RIGHT;
    for (int round = 0; round < 3; round++) {
        memcpy(memory, model, BYTES(LARGE));
        cl_int status =
            clEnqueueWriteBuffer(cl.queue, values, true, 0, BYTES(LARGE), memory, NO_EVENTS);
        memset(memory, 0, BYTES(LARGE));
        advance_on_host(model, LARGE);
        if (status ||
            clEnqueueNDRangeKernel(cl.queue, advance, 1, NULL, SIZES(LARGE), SIZES(GROUP),
                                   NO_EVENTS) ||
            clEnqueueReadBuffer(cl.queue, values, true, 0, BYTES(LARGE), memory, NO_EVENTS))
            outcome = MIXED_ERROR;
        else
            assert_words_equal(memory, model, LARGE);
    }
    close_client();
    exit((int)outcome);
}

/* Returns the outcome, or says what went wrong and returns -1. */
static int run_mixed_job(const struct team *team, const char *what, long number)
{
    write_text("calls", "0 0");
    bool staged = getenv("DISCRETE_DEVICES");
    int status = run_process(team, staged ? staged_job : mixed_job_with_faulty_allocations);
    int outcome = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    /* Chunks for staging last as long as the process. */
    long leaked = staged ? 0 : strtol(strchr(read_text("calls"), ' '), NULL, 10);
    if ((outcome == MIXED_RIGHT || outcome == MIXED_RETRIED || outcome == MIXED_ERROR) && !leaked)
        return outcome;
    print_error("\n%s=%ld: status %#x, %ld of the driver's objects leaked:\n", what, number, status,
                leaked);
    fputs(read_text("errors"), stderr);
    return -1;
}

/* Returns the number of cases that ended in an error. */
static long sweep(const struct team *team, const char *variable, const char *tally)
{
    /* The first run fills the caches. */
    assert_int_equal(run_mixed_job(team, variable, 0), MIXED_RIGHT);
    assert_int_equal(run_mixed_job(team, variable, 0), MIXED_RIGHT);
    assert_split(last_report(), getenv("DISCRETE_DEVICES") ? "advance" : "blur");
    long cases = strtol(read_text(tally), NULL, 10);
    assert_true(cases > SAMPLE);
    long step = cases / SAMPLE, first = step / 2 + 1, last = cases;
    char *asked = getenv("YOKECL_TEST_FAULTS");
    if (asked) {
        first = step = 1;
        if (strcmp(asked, "all") != 0) {
            first = strtol(asked, &asked, 10);
            last = *asked ? strtol(asked + 1, NULL, 10) : first;
        }
    }

    long right = 0, retried = 0, errors = 0, wrong = 0;
    for (long number = first; number <= last && number <= cases; number += step) {
        set_number(variable, number);
        int outcome = run_mixed_job(team, variable, number);
        if (first == last && outcome >= 0)
            fputs(read_text("errors"), stderr);
        ++*(outcome == MIXED_RIGHT     ? &right
            : outcome == MIXED_RETRIED ? &retried
            : outcome == MIXED_ERROR   ? &errors
                                       : &wrong);
    }
    print_message("of %ld cases: %ld right, %ld right after a call was repeated, %ld errors\n",
                  cases, right, retried, errors);
    assert_int_equal(wrong, 0);
    return errors;
}

static void each_driver_call_fails_once(void)
{
    const struct team team = faulty_pair("once", "*", "*");
    sweep(&team, "FAILING_CALL", "calls");
}

static void a_device_dies_at_each_call(void)
{
    struct team team = faulty_pair("onward", "*", "*");
    team.shared = 1;
    sweep(&team, "FAILING_CALL", "calls");
}

static void a_device_loses_its_commands_from_each_one_on(void)
{
    const struct team team = faulty_pair("late", "*", "*");
    sweep(&team, "FAILING_CALL", "calls");
}

static void so_they_do_where_memory_is_short(void)
{
    static const char *const faults[][3] = {{"once", "FAILING_CALL", "calls"},
                                            {"late", "FAILING_CALL", "calls"},
                                            {"once", "FAILING_ALLOCATION", "allocations"}};
    for (size_t i = 0; i < COUNT(faults); i++) {
        struct team team = faulty_pair(faults[i][0], "*", "*");
        team.memory_limit = "24 KiB";
        team.settings = "windows: always";
        sweep(&team, faults[i][1], faults[i][2]);
    }
}

static long sweep_pipeline(const char *mode)
{
    const struct team team = faulty_pair(mode, "cl@(Enqueue*|CreateBuffer|GetEvent*Info)", "*");
    /* PoCL's basic device can deadlock when two threads use it. */
    setenv("DISCRETE_DEVICES", "pthread*", true);
    setenv("GPU_DEVICES", "pthread*", true);
    return sweep(&team, "FAILING_CALL", "calls");
}

static void a_pipeline_outlasts_any_one_refusal(void)
{
    assert_int_equal(sweep_pipeline("once"), 0);
}

static void a_device_loses_a_pipeline_at_each_call(void)
{
    sweep_pipeline("late");
}

static void each_allocation_fails_once(void)
{
    const struct team team = faulty_pair("once", "*", "*");
    sweep(&team, "FAILING_ALLOCATION", "allocations");
}

static void memory_runs_out_for_good_at_each_allocation(void)
{
    struct team team = faulty_pair("onward", "*", "*");
    team.shared = 1;
    sweep(&team, "FAILING_ALLOCATION", "allocations");
}

static void the_other_member_stands_in_for_one_that_refuses(void)
{
    static const char *const refused[] = {"clBuildProgram", "clCreateKernel",
                                          "clCreate@(Buffer|Image)", "clEnqueueNDRangeKernel",
                                          "clGetSupportedImageFormats"};
    static const char *const devices[] = {"basic*", "pthread*"};
    for (size_t i = 0; i < COUNT(refused); i++) {
        for (size_t m = 0; m < COUNT(devices); m++) {
            const struct team team = faulty_pair("onward", refused[i], devices[m]);
            set_number("FAILING_CALL", 1);
            if (run_mixed_job(&team, refused[i], 1) != MIXED_RIGHT)
                fail_msg("%s refuses %s:\n%s", devices[m], refused[i], read_text("errors"));
        }
    }
}

/* As a remote device does when its server ends. Its objects are then never released. */
static void a_driver_that_hangs_gives_an_error(void)
{
    const struct team team = faulty_pair("hang", "clEnqueue@(NDRangeKernel|Marker*)", "pthread*");
    set_number("FAILING_CALL", 2);
    int status = run_process(&team, mixed_job);
    const char *errors = read_text("errors");
    if (!WIFEXITED(status) || WEXITSTATUS(status) != MIXED_ERROR)
        fail_msg("status %#x:\n%s", status, errors);
    assert_has(errors, "m1 no longer answers");
}

enum {
    SIDE = 64,
    STEPS = 40
};

static void stencil_loop(void)
{
    cl_mem grids[] = {random_buffer(SIDE * SIDE), random_buffer(SIDE * SIDE)};
    cl_kernel stencil = kernel_from("common.cl", "stencil");
    for (int step = 0; step < STEPS; step++) {
        set_arguments(stencil, "bbuu", grids[step % 2], grids[1 - step % 2], SIDE, SIDE);
        launch(stencil, 2, NULL, SIZES(SIDE, SIDE), SIZES(8, 4));
    }
    emit(grids[STEPS % 2]);
}

static void a_stencil_stays_exact_when_a_member_starts_to_refuse(void)
{
    static const char *const devices[] = {"basic*", "pthread*"};
    static const unsigned shared[] = {0, 1, 3};
    for (size_t m = 0; m < COUNT(devices); m++) {
        for (size_t i = 0; i < COUNT(shared); i++) {
            struct team team = faulty_pair("onward", "clEnqueueNDRangeKernel", devices[m]);
            team.shared = shared[i];
            set_number("FAILING_CALL", STEPS / 2);
            const cJSON *stencil = kernel_in(run_against_pocl(&team, stencil_loop), "stencil");
            assert_true(strtol(read_text("calls"), NULL, 10) >= STEPS / 2);
            assert_true(share_of(stencil, "work_groups", m) > 0);
            assert_true(share_of(stencil, "work_groups", m) <
                        share_of(stencil, "work_groups", 1 - m));
        }
    }
}

static void a_driver_that_will_not_load_is_skipped_with_one_warning(void)
{
    write_text("broken.icd", "/no/such/driver.so\n");
    struct team team = faulty_pair("once", "*", "*");
    team.drivers = "broken.icd, ";
    assert_int_equal(run_process(&team, mixed_job), 0);
    assert_split(last_report(), "blur");
    const char *errors = read_text("errors");
    assert_has(errors, "warn: skipping a driver that will not load: /no/such/driver.so");
    assert_ptr_equal(strchr(errors, '\n') + 1, errors + strlen(errors));
}

static void count_devices(void)
{
    cl_platform_id platform;
    cl_uint count = 0;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 0, NULL, &count));
    assert_int_equal(count, 1);
}

static void a_program_that_only_counts_devices_opens_no_member(void)
{
    const struct team team = faulty_pair("once", "clCreate*", "*");
    assert_int_equal(run_process(&team, count_devices), 0);
    assert_string_equal(read_text("calls"), "0 0\n");
}

static void one_advance(void)
{
    assert_advances(PAGE);
}

static void a_member_builds_only_what_it_runs(void)
{
    struct team team = faulty_pair("once", "clBuildProgram", "*");
    assert_split(run_job(&team, one_advance), "advance");
    assert_split(run_job(&team, one_advance), "advance");
    assert_string_equal(read_text("calls"), "2 0\n");
    team.split = "auto";
    assert_whole(run_job(&team, one_advance), "advance");
    assert_string_equal(read_text("calls"), "1 0\n");
}

int main(int count, char **arguments)
{
    /* Loading it once, here, saves every process that time. It starts no thread until it is used.
     */
    dlopen("libpocl.so.2", RTLD_LAZY | RTLD_LOCAL);
    ADD_TEST(a_driver_that_will_not_load_is_skipped_with_one_warning);
    ADD_TEST(a_program_that_only_counts_devices_opens_no_member);
    ADD_TEST(a_member_builds_only_what_it_runs);
    ADD_TEST(the_other_member_stands_in_for_one_that_refuses);
    ADD_TEST(a_driver_that_hangs_gives_an_error);
    ADD_TEST(a_stencil_stays_exact_when_a_member_starts_to_refuse);
    ADD_TEST(each_driver_call_fails_once);
    ADD_TEST(a_device_dies_at_each_call);
    ADD_TEST(a_device_loses_its_commands_from_each_one_on);
    ADD_TEST(so_they_do_where_memory_is_short);
    ADD_TEST(a_pipeline_outlasts_any_one_refusal);
    ADD_TEST(a_device_loses_a_pipeline_at_each_call);
    ADD_TEST(each_allocation_fails_once);
    ADD_TEST(memory_runs_out_for_good_at_each_allocation);
    return run_added_tests(count, arguments);
}
