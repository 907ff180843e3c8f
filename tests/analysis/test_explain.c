/* `yokecl explain`, run as a user runs it. */
#include "analysis/wire.h"
#include "tests/analysis/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static const char *command;

static const char kernels[] =
    "#include \"beside.h\"\n"
    "kernel void scale(global float *a, int step) {\n"
    "    a[get_global_id(0) * step] = FACTOR;\n"
    "}\n"
    "kernel void scatter(global int *to, global const int *where) {\n"
    "    to[where[get_global_id(0)]] = BESIDE;\n"
    "}\n"
    "kernel void talk(void) { printf(\"hello\"); }\n"
    "kernel void count(global int *bins, global uchar *data, int n) {\n"
    "    atomic_inc(&bins[data[get_global_id(0)]]);\n"
    "    if (n) data[0] = atomic_inc(bins);\n"
    "}\n"
    "#pragma yokecl access write to[group_id(0) * 64 : (group_id(0) + 1) * 64]\n"
    "kernel void shuffle(global int *to, global int *at) { to[at[0]] = 1; }\n"
    "#pragma yokecl access read nothing[0]\n"
    "kernel void paint(write_only image2d_t canvas) {\n"
    "    write_imagef(canvas, (int2)(get_global_id(0), get_global_id(1)), 1);\n"
    "}\n";

static void expect_output(const char *arguments, int status, const char *wanted)
{
    write_file("my kernels/some.cl", kernels);
    write_file("my kernels/beside.h", "#define BESIDE 1\n");
    char *line = text_of("'%s' explain %s > output 2>&1", command, arguments);
    int result = system(line);
    char *output = yk_read_text("output");
    if (!output || !strstr(output, wanted) || WEXITSTATUS(result) != status)
        fail_msg("%s gave %d and no '%s' in:\n%s", line, result, wanted, output ? output : "");
    free(output);
    free(line);
}

#define FILE_AND(options) "'my kernels/some.cl' " options " -- -D FACTOR=2"

static void a_regular_kernel_shows_its_tier_and_ranges(void **state)
{
    (void)state;
    const char *arguments = FILE_AND("--kernel scale --global 256 --set step=1");
    expect_output(arguments, 0, "tier: ranges");
    expect_output(arguments, 0, "second half: bytes 512..1023\n");
}

static void a_whole_kernel_shows_the_line_at_fault(void **state)
{
    (void)state;
    expect_output(FILE_AND(""), 0, "my kernels/some.cl:6: the index of this write comes from data");
    expect_output(FILE_AND(""), 0, "because it calls printf at my kernels/some.cl:8");
    expect_output(FILE_AND("--set step=0"), 0, "some.cl:3: different work-groups may write");
}

static void each_tier_is_given_with_its_cause(void **state)
{
    (void)state;
    expect_output(FILE_AND("--kernel scatter"), 0,
                  "tier: merge, because both halves may write the same bytes of to at "
                  "my kernels/some.cl:6;");
    expect_output(FILE_AND("--kernel scatter"), 0, "second half: anywhere\n");
    expect_output(FILE_AND("--kernel count --set n=0"), 0, "tier: reduce");
    expect_output(FILE_AND("--kernel count"), 0,
                  "tier: whole, because work-groups may talk to each other through bins at "
                  "my kernels/some.cl:11\n");
    expect_output(FILE_AND("--kernel paint"), 0, "second half: pixels (0, 64) to (127, 127)\n");
}

static void directives_count_from_the_source_and_the_configuration(void **state)
{
    (void)state;
    expect_output(FILE_AND("--kernel shuffle"), 0, "tier: ranges");
    expect_output(FILE_AND("--kernel shuffle"), 0, "some.cl:13: a directive declares what is writ");
    expect_output(FILE_AND(""), 0, "some.cl:15: \"nothing\" is not an argument");
    write_file("config.yaml", "kernels:\n- match: scatter\n  access: write to[global_id(0)]\n");
    setenv("YOKECL_CONFIG", "config.yaml", 1);
    expect_output(FILE_AND("--kernel scatter"), 0, "tier: ranges");
    expect_output(FILE_AND("--kernel scatter"), 0, "config.yaml:3: a directive declares");
    unsetenv("YOKECL_CONFIG");
}

static void mistakes_are_named(void **state)
{
    (void)state;
    expect_output("'my kernels/some.cl'", 1, "some.cl:3:");
    expect_output("missing.cl", 1, "cannot read missing.cl");
    expect_output(FILE_AND("--kernel other"), 1, "no kernel named other");
    expect_output(FILE_AND("--set other=1"), 2, "no kernel takes a value named 'other'");
    expect_output(FILE_AND("--local 0"), 2, "one to three sizes");
    expect_output("", 2, "name the file");
}

int main(int count, char **arguments)
{
    command = count > 1 ? realpath(arguments[1], NULL) : NULL;
    if (!command) {
        fputs("usage: test_explain PATH_OF_YOKECL\n", stderr);
        return EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_regular_kernel_shows_its_tier_and_ranges),
        cmocka_unit_test(a_whole_kernel_shows_the_line_at_fault),
        cmocka_unit_test(each_tier_is_given_with_its_cause),
        cmocka_unit_test(directives_count_from_the_source_and_the_configuration),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
