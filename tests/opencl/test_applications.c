/* Programs that others wrote, and the demo. */
#include "tests/opencl/harness.h"

#include <string.h>

static struct result succeed(const struct team *team, const char *command)
{
    struct result result = run_command(team, command);
    if (result.status)
        fail_msg("%s gave status %#x:\n%s\n%s", command, result.status, result.output,
                 result.errors);
    return result;
}

static void clinfo_prints_no_error(void)
{
    struct result result = succeed(&mixed_pair, "$FOREIGN clinfo");
    assert_string_equal(result.errors, "");
    assert_non_null(strstr(result.output, "YokeCL"));
    assert_non_null(strstr(result.output, "Max work group size"));
    /* It shows a failed query as "<function:line: what : error -30>". */
    const char *complaint = strstr(result.output, " : error ");
    if (complaint || strstr(result.output, "size mismatch"))
        fail_msg("%s", result.output);
}

static void clblast_passes_with_both_members_in_its_gemm_kernels(void)
{
    struct result result = succeed(
        &private_pair, "$FOREIGN /usr/bin/python3 \"$SOURCE/tests/suites/clblast_routines.py\"");
    assert_string_equal(result.output, "right\n");
    const cJSON *kernels = cJSON_GetObjectItem(result.report, "kernels");
    size_t gemm_kernels = 0;
    for (int i = 0; i < cJSON_GetArraySize(kernels); i++) {
        const char *name = cJSON_GetObjectItem(cJSON_GetArrayItem(kernels, i), "name")->valuestring;
        if (strstr(name, "Xgemm")) {
            assert_split(result.report, name);
            gemm_kernels++;
        }
    }
    assert_int_equal(gemm_kernels, 2); /* the direct one and the tiled one */
}

static void the_demo_checks_and_tabulates_its_jobs(void)
{
    /* With a single member, so that it falls back on two PoCL devices. */
    struct result result = succeed(
        &(struct team){"one", .members = 1},
        "\"$SOURCE/scripts/demo\" --build \"$BUILD\" --size small --repeats 1 "
        "--seconds 0.05 --job stencil --job nbody > table && cat table && "
        "grep -Eq '^stencil 256 .* right$' table && grep -Eq '^nbody 1024 .* right$' table");
    assert_non_null(strstr(result.output, "two one-thread PoCL devices"));
}

int main(int count, char **arguments)
{
    ADD_TEST(clinfo_prints_no_error);
    ADD_TEST(clblast_passes_with_both_members_in_its_gemm_kernels);
    ADD_TEST(the_demo_checks_and_tabulates_its_jobs);
    return run_added_tests(count, arguments);
}
