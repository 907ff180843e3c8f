#include "tests/examples/programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

const struct team only_pocl = {"PoCL", .members = 0};

int run_program_tests(int count, char **arguments)
{
    /* These tests build dozens of kernels and run each for an instant, so this halves their time.
     */
    setenv("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable", false);
    return run_added_tests(count, arguments);
}

struct result expect(const struct team *team, int status, const char *format, ...)
{
    char command[1024];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    assert_in_range(length, 1, sizeof command - 1);
    struct result result = run_command(team, command);
    if (!WIFEXITED(result.status) || WEXITSTATUS(result.status) != status)
        fail_msg("on %s, %s gave status %#x:\n%s\n%s", team->name, command, result.status,
                 result.output, result.errors);
    return result;
}

size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}

void assert_both_ran(const cJSON *report, const char *name)
{
    const cJSON *kernel = kernel_in(report, name);
    if (!count_in(kernel, "split") || !share_of(kernel, "work_groups", 0) ||
        !share_of(kernel, "work_groups", 1))
        fail_msg("not on both members: %s", cJSON_PrintUnformatted(kernel));
}
