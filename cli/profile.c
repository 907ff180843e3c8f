/* yokecl profile */
#include "base/log.h"
#include "cli/child.h"
#include "cli/commands.h"
#include "cli/exercise.h"
#include "cli/run.h"
#include "cli/summary.h"
#include "member/discovery.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const cJSON *item_at(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const cJSON *named(const cJSON *list, const char *name)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, list)
    {
        const char *own = cJSON_GetStringValue(item_at(item, "name"));
        if (own && strcmp(own, name) == 0)
            break;
    }
    return item;
}

static bool is_plain(char c)
{
    return (unsigned char)c >= ' ' && (unsigned char)c < 0x7f && !strchr("*?[]\\", c);
}

/* As a glob, whatever is not plain becomes a wildcard. */
static void print_quoted(const char *text, bool as_glob)
{
    putchar('\'');
    for (; *text; text++) {
        if (*text == '\'')
            putchar('\'');
        putchar(!as_glob || is_plain(*text) ? *text : '*');
    }
    putchar('\'');
}

static double sum_of(const cJSON *numbers)
{
    double sum = 0;
    const cJSON *number;
    cJSON_ArrayForEach(number, numbers) sum += number->valuedouble;
    return sum;
}

/* In tenths of a per cent, which print alike in every locale. */
static void print_ratio(const cJSON *balance, const char *member)
{
    long tenths = (long)(1000 * yk_number_at(balance, member) / sum_of(balance) + 0.5);
    printf("%ld.%ld", tenths / 10, tenths % 10);
}

static void print_member(const struct yk_discovery *found, const struct yk_member_choice *member,
                         const cJSON *report, const cJSON *balance)
{
    const struct yk_device_facts *facts = &found->facts[member->device];
    size_t index = 0;
    for (const struct yk_device_facts *other = found->facts; other < facts; other++)
        index += !strcmp(other->name, facts->name) && !strcmp(other->platform, facts->platform);
    printf("  - name: ");
    print_quoted(member->name, false);
    printf("\n    match: {platform: ");
    print_quoted(facts->platform, true);
    printf(", device: ");
    print_quoted(facts->name, true);
    printf(", index: %zu}\n", index);
    if (member->memory != YK_MEMORY_AUTO)
        printf("    memory: %s\n", member->memory == YK_MEMORY_PRIVATE ? "private" : "shared");
    if (sum_of(balance) > 0) {
        printf("    ratio: ");
        print_ratio(balance, member->name);
        putchar('\n');
    }
    const cJSON *counts = named(item_at(report, "members"), member->name);
    if (yk_number_at(counts, "copy_seconds") > 0)
        printf("    # its link carried %.0f MB/s\n",
               (yk_number_at(counts, "bytes_in") + yk_number_at(counts, "bytes_out")) / 1e6 /
                   yk_number_at(counts, "copy_seconds"));
}

static void print_kernels(const struct yk_roster *roster, const cJSON *kernels)
{
    puts("kernels:");
    const cJSON *kernel;
    cJSON_ArrayForEach(kernel, kernels)
    {
        const cJSON *balance = item_at(kernel, "balance");
        printf("  - match: ");
        print_quoted(cJSON_GetStringValue(item_at(kernel, "name")), true);
        if (sum_of(balance) <= 0) {
            puts("\n    # no ratios: it was too short, or ran too seldom, to be timed on several "
                 "members");
            continue;
        }
        for (size_t m = 0; m < roster->count; m++) {
            fputs(m ? ", " : "\n    ratios: {", stdout);
            print_quoted(roster->members[m].name, false);
            fputs(": ", stdout);
            print_ratio(balance, roster->members[m].name);
        }
        puts("}");
    }
}

static bool print_configuration(const cJSON *report, bool of_program)
{
    struct yk_settings *settings = yk_load_settings_or_explain(NULL);
    if (!settings)
        return false;
    struct yk_discovery found = {0};
    struct yk_roster roster;
    yk_discover(yk_settings_drivers(settings), &found);
    yk_settings_choose(settings, found.facts, found.count, &roster, NULL);

    puts("# These measurements are kept, and used where no ratios are given. Ratios fix the "
         "shares.\n"
         "drivers:");
    for (const char *const *driver = yk_settings_drivers(settings); *driver; driver++) {
        printf("  - ");
        print_quoted(*driver, false);
        putchar('\n');
    }
    puts("devices:");
    const cJSON *kernels = item_at(report, "kernels");
    const cJSON *balance =
        of_program ? NULL : item_at(named(kernels, YK_EXERCISE_KERNEL), "balance");
    for (size_t m = 0; m < roster.count; m++)
        print_member(&found, &roster.members[m], report, balance);
    if (of_program)
        print_kernels(&roster, kernels);
    yk_discovery_clear(&found);
    yk_settings_free(settings);
    return true;
}

/* The program's own output goes to standard error, so that ours is nothing but YAML. */
static cJSON *run_aside(char **program, int *status)
{
    int output = dup(STDOUT_FILENO);
    if (output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
        perror("yokecl: cannot redirect the program's output");
        return NULL;
    }
    cJSON *report = yk_run_for_report(program, status);
    dup2(output, STDOUT_FILENO);
    close(output);
    return report;
}

int yk_command_profile(int count, char **arguments)
{
    static char self[] = "/proc/self/exe", name[] = "profile", inner[] = "--exercise";
    if (count == 2 && strcmp(arguments[1], inner) == 0)
        return yk_exercise();
    int first = count > 1 && strcmp(arguments[1], "--") == 0 ? 2 : 1;
    if (count > 1 && (first == count || (first == 1 && arguments[1][0] == '-')))
        return yk_usage_error("the form is 'yokecl profile [-- PROGRAM [ARGUMENT...]]'");
    bool of_program = count > 1;
    setenv("YOKECL_PROFILING", of_program ? "kernels" : "members", true);

    int status = 0;
    cJSON *report =
        run_aside(of_program ? arguments + first : (char *[]){self, name, inner, NULL}, &status);
    bool measured = report && cJSON_GetArraySize(item_at(report, "kernels")) > 0;
    if (report && !measured)
        yk_error("nothing was measured: no kernel ran, or the program did not exit normally");
    bool printed = measured && status == 0 && print_configuration(report, of_program);
    cJSON_Delete(report);
    return status == 0 && !printed ? EXIT_FAILURE : yk_child_imitate(status);
}
