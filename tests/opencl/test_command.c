/* The yokecl command. */
#include "tests/opencl/harness.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NBODY "\"$BUILD/bench/nbody\" --size 512"

enum {
    NBODY_LAUNCHES = 8
};

static void help_and_version_go_to_standard_output(void)
{
    assert_has(expect_exit(&private_pair, 0, YOKECL "--help").output, "yokecl config check");
    assert_has(expect_exit(&private_pair, 0, YOKECL "run --help").output, "--report FILE");
    assert_string_equal(expect_exit(&private_pair, 0, YOKECL "--version").output,
                        "yokecl " YK_VERSION "\n");
}

static void wrong_usage_exits_with_2(void)
{
    assert_has(expect_exit(&private_pair, 2, YOKECL).errors, "--help");
    assert_has(expect_exit(&private_pair, 2, YOKECL "dance").errors, "unknown command 'dance'");
    assert_has(expect_exit(&private_pair, 2, YOKECL "devices --xml").errors, "[--json]");
    assert_has(expect_exit(&private_pair, 2, YOKECL "config").errors, "config check");
    assert_has(expect_exit(&private_pair, 2, YOKECL "run --").errors, "name a program");
    assert_has(expect_exit(&private_pair, 2, YOKECL "run --config").errors, "needs a file");
    assert_has(expect_exit(&private_pair, 2, YOKECL "run --tolerance 1 true").errors, "--verify");
    assert_has(expect_exit(&private_pair, 2, YOKECL "run --verify --tolerance 0,1 true").errors,
               "takes a number");
}

static void config_check_prints_the_configuration_in_effect(void)
{
    const char *output = expect_exit(&mixed_pair, 0, YOKECL "config check").output;
    assert_has(output, "config.yaml\n");
    assert_has(output, "split: always\n");
    assert_has(output, "memory: shared\n");
}

static void a_wrong_file_gets_the_same_message_everywhere_and_no_device(void)
{
    const char *message = "wrong.yaml:2:1: unknown key \"splt\"; did you mean \"split\"?";
    write_text("wrong.yaml", "type: cpu\nsplt: never\n");
    struct result result = expect_exit(&private_pair, 1, YOKECL "config check wrong.yaml");
    assert_memory_equal(result.errors, message, strlen(message));
    assert_string_equal(result.output, "");
    result = expect_exit(&private_pair, 1, YOKECL "run --config wrong.yaml -- echo started");
    assert_has(result.errors, message);
    assert_string_equal(result.output, "");
    result = expect_exit(&private_pair, 1, "YOKECL_CONFIG=wrong.yaml " NBODY);
    assert_has(result.errors, message);
    assert_has(result.errors, "no such device");
    assert_string_equal(result.output, "");
}

static void devices_says_who_is_in_and_why(void)
{
    const struct team team = {"a pair", .members = 2, .shared = 1, .ratios = {"3", "1"}};
    const char *output =
        expect_exit(&team, 0, "POCL_DEVICES='basic pthread pthread' " YOKECL "devices").output;
    assert_has(output, "yes, as \"m1\"");
    assert_has(output, "3 (75.0%)\n    memory    shared");
    assert_has(output, "1 (25.0%)\n    memory    private");
    assert_has(output, "no: no entry of devices takes it");

    cJSON *listing = cJSON_Parse(expect_exit(&team, 0, YOKECL "devices --json").output);
    const cJSON *devices = cJSON_GetObjectItem(listing, "devices");
    assert_int_equal(cJSON_GetArraySize(devices), 2);
    assert_true(cJSON_IsTrue(cJSON_GetObjectItem(devices->child, "member")));
    assert_string_equal(cJSON_GetObjectItem(devices->child, "name")->valuestring, "m0");
    assert_int_equal(count_in(devices->child, "ratio"), 3);
    cJSON_Delete(listing);
}

static void run_selects_yokecl_and_sums_its_processes(void)
{
    struct result result = expect_exit(&private_pair, 0,
                                       "unset OCL_ICD_VENDORS YOKECL_CONFIG YOKECL_REPORT; " YOKECL
                                       "run --config config.yaml --report report.json -- "
                                       "sh -c 'cd / && " NBODY " && " NBODY "'");
    assert_has(result.output, "right");
    assert_has(result.errors, "16 of 16 launches split, in 2 processes");
    assert_has(result.errors, "m0 50.0%  m1 50.0%");
    assert_split(result.report, "advance");
    assert_int_equal(count_in(result.report, "format"), 1);
    assert_has(result.errors, "; 100.0% of the kernels' time was in split launches\n");
    assert_int_equal(count_in(kernel_in(result.report, "advance"), "bytes_in"),
                     bytes_moved(result.report, "bytes_in"));
    assert_int_equal(share_of(kernel_in(result.report, "advance"), "work_items", 1),
                     2 * NBODY_LAUNCHES * 256);
}

static void run_can_leave_a_report_per_process(void)
{
    struct result result =
        expect_exit(&(struct team){"a pair", .members = 2, .split = "never"}, 0,
                    YOKECL "run --report each-%p -- sh -c 'echo $$ > id; exec " NBODY "' && "
                           "mv each-$(cat id) report.json");
    assert_has(result.errors,
               "8 ran whole: the configuration says split: never\n          to do: remove");
    assert_has(result.errors, "; 0.0% of the kernels' time");
    assert_int_equal(count_in(kernel_in(result.report, "advance"), "launches"), NBODY_LAUNCHES);
}

static void run_passes_on_the_exit_status_and_leaves_nothing_behind(void)
{
    struct result result =
        expect_exit(&private_pair, 7,
                    "mkdir empty; echo in | TMPDIR=$PWD/empty " YOKECL "run sh -c 'cat; exit 7'");
    assert_string_equal(result.output, "in\n");
    assert_has(result.errors, "no report");
    assert_int_equal(rmdir("empty"), 0);
    assert_has(expect_exit(&private_pair, 127, YOKECL "run -- ./absent").errors, "cannot run");
    expect_exit(&private_pair, 126, YOKECL "run -- ./config.yaml");
    result = expect_exit(&private_pair, 1, YOKECL "run --report absent/report -- echo started");
    assert_string_equal(result.output, "");
}

static void run_names_the_trace_by_its_full_path(void)
{
    expect_exit(&private_pair, 0,
                YOKECL "run --trace t-%p -- sh -c 'test \"$YOKECL_TRACE\" = \"$(pwd -P)/t-%p\"'");
    assert_has(expect_exit(&private_pair, 1, YOKECL "run --trace absent/t -- true").errors,
               "cannot write the trace to absent/t");
}

static void names_stay_text_in_the_trace_and_the_report(void)
{
    write_text("odd.yaml", "drivers: /etc/OpenCL/vendors/pocl.icd\nsplit: always\n"
                           "devices: [{name: 'a\"}]\\', ratio: 1}, {name: '%s%n', ratio: 1}]");
    struct result result = expect_exit(&private_pair, 0,
                                       YOKECL "run --config odd.yaml --trace trace-%p -- " NBODY
                                              " && mv trace-[0-9]* trace");
    assert_split(result.report, "advance");
    const cJSON *shares = cJSON_GetObjectItem(kernel_in(result.report, "advance"), "work_groups");
    assert_string_equal(shares->child->string, "a\"}]\\");
    assert_has(result.errors, "%s%n 50.0%");
    cJSON *trace = cJSON_Parse(read_text("trace"));
    assert_non_null(trace);
    cJSON_Delete(trace);
    assert_has(read_text("trace"), "a\\\"}]\\\\");
}

static void run_passes_on_signals_both_ways(void)
{
    struct result result =
        run_command(&private_pair, "exec " YOKECL "run -- sh -c 'kill -USR1 $$'");
    assert_true(WIFSIGNALED(result.status));
    assert_int_equal(WTERMSIG(result.status), SIGUSR1);
    expect_exit(&private_pair, 9,
                YOKECL
                "run -- sh -c 'trap \"exit 9\" TERM; kill $PPID; while sleep 0.1; do :; done'");
}

/* The kernel treats a setgid program as it does a setuid one, and this keeps our files readable. */
static void a_setuid_program_ignores_our_variables(void)
{
#ifdef __SANITIZE_ADDRESS__
    /* It loads the machine's own drivers, and what an unloaded one leaks cannot be suppressed. */
    print_message("skipped: a setgid program fails the leak check outside YokeCL\n");
    skip();
#endif
    if (run_command(&private_pair, "install -g 65534 -m 2755 \"$(command -v id)\" id && "
                                   "test \"$(./id -g)\" != \"$(id -g)\"")
            .status) {
        print_message("skipped: no setgid program can be made here\n");
        skip();
    }
    write_text("wrong.yaml", "splt: never\n");
    struct result result = expect_exit(
        &private_pair, 0,
        "mkdir raised && install -g 65534 -m 2755 \"$BUILD/bench/nbody\" raised && "
        "YOKECL_CONFIG=wrong.yaml YOKECL_CACHE_DIR=raised/cache YOKECL_TRACE=raised/trace "
        "YOKECL_FRONTEND=/bin/false YOKECL_LOG=debug YOKECL_VERIFY=1 RUSTICL_ENABLE= "
        "raised/nbody --platform YokeCL --size 512 && ls raised");
    assert_string_equal(strstr(result.output, "right"), "right\nnbody\n");
    assert_null(strstr(result.errors, "yokecl"));
    assert_null(result.report);
}

static void the_built_vendors_folder_holds_only_yokecl(void)
{
    assert_string_equal(expect_exit(&private_pair, 0, "ls -A \"$BUILD/vendors\"").output,
                        "yokecl.icd\n");
    assert_string_equal(read_text(build_path("vendors/yokecl.icd")),
                        build_path("icd/libyokecl.so\n"));
}

int main(int count, char **arguments)
{
    ADD_TEST(help_and_version_go_to_standard_output);
    ADD_TEST(wrong_usage_exits_with_2);
    ADD_TEST(config_check_prints_the_configuration_in_effect);
    ADD_TEST(a_wrong_file_gets_the_same_message_everywhere_and_no_device);
    ADD_TEST(devices_says_who_is_in_and_why);
    ADD_TEST(run_selects_yokecl_and_sums_its_processes);
    ADD_TEST(run_can_leave_a_report_per_process);
    ADD_TEST(run_passes_on_the_exit_status_and_leaves_nothing_behind);
    ADD_TEST(run_names_the_trace_by_its_full_path);
    ADD_TEST(names_stay_text_in_the_trace_and_the_report);
    ADD_TEST(run_passes_on_signals_both_ways);
    ADD_TEST(a_setuid_program_ignores_our_variables);
    ADD_TEST(the_built_vendors_folder_holds_only_yokecl);
    return run_added_tests(count, arguments);
}
