/* `yokecl explain`, run as a user runs it. */
#include "analysis/wire.h"
#include "tests/analysis/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static const char *command;

static const char kernels[] = "#include \"beside.h\"\n"
                              "kernel void scale(global float *a, int step) {\n"
                              "    a[get_global_id(0) * step] = FACTOR;\n"
                              "}\n"
                              "kernel void scatter(global int *to, global const int *where) {\n"
                              "    to[where[get_global_id(0)]] = BESIDE;\n"
                              "}\n"
                              "kernel void talk(void) { printf(\"hello\"); }\n";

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
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
