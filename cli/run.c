/* yokecl run */
#include "cli/run.h"

#include "base/log.h"
#include "base/tolerance.h"
#include "cli/child.h"
#include "cli/commands.h"
#include "cli/summary.h"
#include "cli/verdicts.h"
#include "report/json.h"

#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct run {
    const char *config;
    const char *report;
    const char *trace;
    const char *tolerance;
    bool verify;
    char **program;
    char folder[PATH_MAX]; /* where each process leaves its report, under its id */
};

static int parse_options(int count, char **arguments, struct run *run)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'},    {"report", required_argument, NULL, 'r'},
        {"trace", required_argument, NULL, 't'},     {"verify", no_argument, NULL, 'v'},
        {"tolerance", required_argument, NULL, 'x'}, {0},
    };
    for (int option; (option = getopt_long(count, arguments, "+:", options, NULL)) != -1;) {
        if (option == 'c')
            run->config = optarg;
        else if (option == 'r')
            run->report = optarg;
        else if (option == 't')
            run->trace = optarg;
        else if (option == 'v')
            run->verify = true;
        else if (option == 'x')
            run->tolerance = optarg;
        else if (option == ':')
            return yk_usage_error("%s needs a %s", arguments[optind - 1],
                                  optopt == 'x' ? "number" : "file");
        else
            return yk_usage_error("run takes only --config, --report, --trace, --verify and "
                                  "--tolerance before the program");
    }
    if (run->tolerance && !run->verify)
        return yk_usage_error("--tolerance needs --verify");
    if (run->tolerance && !yk_parse_tolerance(run->tolerance, &(double){0}))
        return yk_usage_error("--tolerance takes a number of at least 0, such as 1e-5, not '%s'",
                              run->tolerance);
    run->program = arguments + optind;
    return optind < count ? EXIT_SUCCESS : yk_usage_error("name a program to run");
}

static bool fail(const char *action, const char *path)
{
    yk_error("cannot %s %s: %s", action, path, strerror(errno));
    return false;
}

static bool join(char *path, const char *folder, const char *name)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

/* A build folder has vendors/ beside cli/. The final slash is for loaders that add none. */
static bool select_platform(void)
{
    char self[PATH_MAX], built[PATH_MAX], entry[PATH_MAX];
    const char *vendors = YK_INSTALLED_VENDORS "/";
    if (realpath("/proc/self/exe", self) && join(built, dirname(dirname(self)), "vendors/") &&
        join(entry, built, "yokecl.icd") && access(entry, R_OK) == 0)
        vendors = built;
    else if (access(YK_INSTALLED_VENDORS "/yokecl.icd", R_OK) != 0)
        return fail("read", YK_INSTALLED_VENDORS "/yokecl.icd");
    unsetenv("OCL_ICD_FILENAMES"); /* it would put other platforms first */
    return setenv("OCL_ICD_VENDORS", vendors, true) == 0 || fail("set", "OCL_ICD_VENDORS");
}

/* By its full path, because the program may change its folder. Links stay as they are, because
 * relative drivers start at the configuration's folder. */
static bool export_path(const char *variable, const char *path)
{
    char here[PATH_MAX], full[PATH_MAX];
    if (path[0] != '/' && getcwd(here, sizeof here) && join(full, here, path))
        path = full;
    return setenv(variable, path, true) == 0 || fail("set", variable);
}

static bool select_config(const char *config)
{
    struct yk_settings *settings = yk_load_settings_or_explain(config);
    if (!settings)
        return false;
    const char *path = yk_settings_path(settings);
    bool selected = !path || export_path("YOKECL_CONFIG", path);
    yk_settings_free(settings);
    return selected;
}

/* Better known now than after a long run. */
static bool check_output(const char *path, const char *action)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return access(path, W_OK) == 0 || (errno == ENOENT && access(dirname(copy), W_OK) == 0) ||
           fail(action, path);
}

static bool select_trace(const char *trace)
{
    return check_output(trace, "write the trace to") && export_path("YOKECL_TRACE", trace);
}

static bool make_report_folder(struct run *run)
{
    const char *temporary = getenv("TMPDIR");
    if (!temporary || temporary[0] != '/')
        temporary = "/tmp";
    char pattern[PATH_MAX];
    if (!join(run->folder, temporary, "yokecl-XXXXXX") || !mkdtemp(run->folder))
        return fail("make a folder in", temporary);
    if (join(pattern, run->folder, "%p") && setenv("YOKECL_REPORT", pattern, true) == 0)
        return true;
    fail("set", "YOKECL_REPORT");
    rmdir(run->folder);
    return false;
}

static cJSON *take_report(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    cJSON *report = getdelim(&text, &capacity, 0, file) > 0 ? cJSON_Parse(text) : NULL;
    free(text);
    fclose(file);
    unlink(path);
    return report;
}

/* With %p in its name the user asks for a report per process; without, for their sum. */
static bool collect_reports(const struct run *run, cJSON *total, size_t *processes)
{
    DIR *folder = opendir(run->folder);
    if (!folder)
        return fail("read", run->folder);
    bool each = run->report && strstr(run->report, "%p");
    bool collected = true;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char path[PATH_MAX];
        if (entry->d_name[0] == '.' || !join(path, run->folder, entry->d_name))
            continue;
        cJSON *report = take_report(path);
        if (!report || !yk_summary_add(total, report)) {
            yk_warn("the report of process %s is incomplete", entry->d_name);
        } else {
            ++*processes;
            if (each)
                collected &= yk_json_save(report, run->report, strtol(entry->d_name, NULL, 10));
        }
        cJSON_Delete(report);
    }
    closedir(folder);
    return run->report && !each ? yk_json_save(total, run->report, 0) : collected;
}

static bool summarise(const struct run *run)
{
    cJSON *total = yk_summary_new();
    if (!total)
        return fail("summarise", run->program[0]);
    size_t processes = 0;
    bool collected = collect_reports(run, total, &processes);
    yk_summary_print(total, processes, stderr);
    cJSON_Delete(total);
    return collected;
}

static int run_program(const struct run *run)
{
    char verdicts[PATH_MAX];
    bool ready = !run->verify || (join(verdicts, run->folder, ".verdicts") &&
                                  yk_verdicts_ask_for(verdicts, run->tolerance));
    int status = 0;
    bool started = ready && yk_child_run(run->program, &status);
    bool good = started && summarise(run);
    if (run->verify && started)
        good &= yk_verdicts_sum_up(verdicts);
    else if (run->verify)
        unlink(verdicts);
    rmdir(run->folder);
    return status == 0 && !good ? EXIT_FAILURE : yk_child_imitate(status);
}

cJSON *yk_run_for_report(char **program, int *status)
{
    struct run run = {.program = program};
    if (!select_config(NULL) || !select_platform() || !make_report_folder(&run))
        return NULL;
    cJSON *total = yk_child_run(program, status) ? yk_summary_new() : NULL;
    if (total && !collect_reports(&run, total, &(size_t){0})) {
        cJSON_Delete(total);
        total = NULL;
    }
    rmdir(run.folder);
    return total;
}

int yk_command_run(int count, char **arguments)
{
    /* A copy, because the variable is about to be replaced. */
    char inherited_report[PATH_MAX];
    const char *inherited = getenv("YOKECL_REPORT");
    snprintf(inherited_report, sizeof inherited_report, "%s", inherited ? inherited : "");
    const char *verify = getenv("YOKECL_VERIFY");
    struct run run = {.report = inherited_report[0] ? inherited_report : NULL,
                      .verify = verify && *verify && strcmp(verify, "0") != 0};
    if (parse_options(count, arguments, &run) != EXIT_SUCCESS)
        return YK_EXIT_USAGE;
    if (!select_config(run.config) || !select_platform() ||
        (run.report && !check_output(run.report, "write the report to")) ||
        (run.trace && !select_trace(run.trace)) || !make_report_folder(&run))
        return EXIT_FAILURE;
    return run_program(&run);
}
