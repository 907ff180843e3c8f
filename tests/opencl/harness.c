#include "tests/opencl/harness.h"

#include "tests/opencl/client.h"

#include <dlfcn.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define POCL_ICD "/etc/OpenCL/vendors/pocl.icd"
#define RUSTICL_ICD "/etc/OpenCL/vendors/rusticl.icd"
#define PACED_GPU_ICD "tests/paced_gpu/paced_gpu.icd"

enum {
    COMMAND_SECONDS = 300,
    MAX_TESTS = 256
};

const struct team private_pair = {"two private members", .members = 2};
const struct team shared_pair = {"two shared members", .members = 2, .shared = 3};
const struct team mixed_pair = {"a shared and a private member", .members = 2, .shared = 1};
const struct team two_vendors = {"PoCL and Rusticl", .members = 2, .shared = 1, .rusticl = true};
const struct team gpu_pair = {"two paced GPUs", .members = 2, .gpus = "1,1"};
const struct team users_team = {"the user's members", .members = 2, .from_user = true};
static const struct team pocl_alone = {"PoCL", .members = 0};

static char build_folder[PATH_MAX], source_folder[PATH_MAX];
static char scratch[] = "/tmp/yokecl-test-XXXXXX";

/* Texts stay reachable, so that tests need not free them and leak checks stay quiet. */
static const char *keep(char *text)
{
    static char **kept;
    static size_t count;
    char **grown = reallocarray(kept, count + 1, sizeof *kept);
    if (!grown || !text)
        abort();
    kept = grown;
    return kept[count++] = text;
}

__attribute__((format(printf, 1, 2))) static const char *formatted(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return keep(length < 0 ? NULL : text);
}

const char *build_path(const char *relative)
{
    return formatted("%s/%s", build_folder, relative);
}

const char *source_path(const char *relative)
{
    return formatted("%s/%s", source_folder, relative);
}

static const char *read_bytes(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        fail_msg("cannot read %s", path);
    fseek(file, 0, SEEK_END);
    *size = (size_t)ftell(file);
    rewind(file);
    char *bytes = calloc(*size + 1, 1);
    assert_int_equal(fread(bytes, 1, *size, file), *size);
    fclose(file);
    return keep(bytes);
}

const char *read_text(const char *path)
{
    size_t size = 0;
    return read_bytes(path, &size);
}

void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static const char *driver_of(const struct team *team)
{
    if (team->gpus)
        return build_path(PACED_GPU_ICD);
    return team->altered ? build_path("tests/opencl/libaltered_driver.so") : POCL_ICD;
}

static const char *config_of(const struct team *team)
{
    const char *text =
        formatted("split: %s\nkernels: %s\n%s\n", team->split ? team->split : "always",
                  team->kernels ? team->kernels : "", team->settings ? team->settings : "");
    if (team->from_user)
        return formatted("%s\n%s", read_text(getenv("YOKECL_TEST_CONFIG")), text);
    text = formatted("%sdrivers: [%s'%s'%s]\ndevices:\n", text, team->drivers ? team->drivers : "",
                     driver_of(team), team->rusticl ? ", " RUSTICL_ICD : "");
    for (size_t i = 0; i < team->members; i++)
        text = formatted("%s- name: m%zu\n  match: {index: %zu}\n  memory: %s\n  ratio: %s\n"
                         "  memory_limit: %s\n",
                         text, i, i, team->shared >> i & 1 ? "shared" : "private",
                         i < 2 && team->ratios[i] ? team->ratios[i] : "1",
                         team->memory_limit ? team->memory_limit : "");
    return text;
}

static void choose_devices(const struct team *team)
{
    /* PoCL 3.1 aborts with two "basic" devices. */
    size_t count = team->rusticl || team->gpus ? 1 : team->members;
    const char *devices = count > 1 ? "basic" : "pthread";
    for (size_t i = 1; i < count; i++)
        devices = formatted("%s pthread", devices);
    setenv("POCL_DEVICES", devices, true);
    setenv("POCL_MAX_PTHREAD_COUNT", team->cores ? team->cores : "1", true);
    setenv("RUSTICL_ENABLE", "llvmpipe", true);
}

static void pace_gpus(const struct team *team)
{
    setenv("PACED_GPUS", team->gpus, true);
    setenv("PACED_TALLY", formatted("%s/tally.json", scratch), true);
    for (size_t i = 0; i < COUNT(team->pacing) && team->pacing[i]; i++)
        putenv((char *)team->pacing[i]);
}

static void enter_environment(const struct team *team)
{
    if (!team->from_user)
        choose_devices(team);
    if (team->gpus)
        pace_gpus(team);
    /* One compile per kernel, not one per local size and offset. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", false);
    setenv("POCL_CACHE_DIR", build_path("pocl-cache"), false);
    unsetenv("OCL_ICD_FILENAMES");
    const char *alone = team->gpus ? build_path(PACED_GPU_ICD) : POCL_ICD;
    setenv("OCL_ICD_VENDORS", team->members ? build_path("vendors/") : alone, true);
    setenv("YOKECL_CONFIG", formatted("%s/config.yaml", scratch), true);
    setenv("YOKECL_REPORT", formatted("%s/report.json", scratch), true);
    setenv("YOKECL_CACHE_DIR", formatted("%s/cache", scratch), true);
    setenv("XDG_CACHE_HOME", scratch, true);
    if (team->frontend)
        setenv("YOKECL_FRONTEND", team->frontend, true);
}

/* Returns 0 in the child, which has the team's environment. */
static pid_t start_child(const struct team *team)
{
    if (team->rusticl && access(RUSTICL_ICD, R_OK) != 0) {
        print_message("skipped: Rusticl is not installed\n");
        skip();
    }
    write_text("config.yaml", config_of(team));
    write_text("emitted", "");
    unlink("report.json");
    unlink("tally.json");
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        setenv("CMOCKA_TEST_ABORT", "1", true); /* or it would go on to the next test */
        enter_environment(team);
    }
    return child;
}

const cJSON *last_report(void)
{
    static cJSON *report;
    cJSON_Delete(report);
    report = access("report.json", R_OK) == 0 ? cJSON_Parse(read_text("report.json")) : NULL;
    return report;
}

const cJSON *last_tally(size_t device)
{
    static cJSON *tally;
    cJSON_Delete(tally);
    tally = cJSON_Parse(read_text("tally.json"));
    const cJSON *counts = cJSON_GetArrayItem(cJSON_GetObjectItem(tally, "devices"), (int)device);
    assert_non_null(counts);
    return counts;
}

const cJSON *run_job(const struct team *team, job_function *job)
{
    pid_t child = start_child(team);
    if (!child) {
        alarm(JOB_SECONDS);
        open_client();
        job();
        close_client();
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status))
        fail_msg("on %s the job %s", team->name,
                 WTERMSIG(status) == SIGALRM ? "hung" : strsignal(WTERMSIG(status)));
    assert_int_equal(WEXITSTATUS(status), EXIT_SUCCESS);
    const cJSON *report = last_report();
    size_t members = (size_t)cJSON_GetArraySize(cJSON_GetObjectItem(report, "members"));
    assert_in_range(members, team->members, team->from_user ? SIZE_MAX : team->members);
    return report;
}

int run_process(const struct team *team, job_function *function)
{
    pid_t child = start_child(team);
    if (!child) {
        alarm(JOB_SECONDS);
        if (!freopen("errors", "w", stderr))
            _exit(EXIT_FAILURE);
        setbuf(stderr, NULL);
        function();
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

const cJSON *run_against_pocl(const struct team *team, job_function *job)
{
    static job_function *known_job;
    static const char *expected;
    static size_t expected_size;
    if (!expected || job != known_job) {
        run_job(&pocl_alone, job);
        expected = read_bytes("emitted", &expected_size);
        known_job = job;
    }
    assert_true(expected_size > 0);
    const cJSON *report = run_job(team, job);
    size_t size = 0;
    const char *actual = read_bytes("emitted", &size);
    assert_int_equal(size, expected_size);
    assert_words_equal((const cl_uint *)actual, (const cl_uint *)expected, size / sizeof(cl_uint));
    return report;
}

/* A sanitized YokeCL loads only into a process that has ASan's runtime first. */
static const char *foreign_prefix(void)
{
    Dl_info runtime;
    void *symbol = dlsym(RTLD_DEFAULT, "__asan_init");
    if (!symbol || !dladdr(symbol, &runtime))
        return "env";
    return formatted("env ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=%s:libstdc++.so.6",
                     runtime.dli_fname);
}

struct result run_command(const struct team *team, const char *command)
{
    pid_t child = start_child(team);
    if (!child) {
        setenv("BUILD", build_folder, true);
        setenv("SOURCE", source_folder, true);
        setenv("FOREIGN", foreign_prefix(), true);
        if (freopen("output", "w", stdout) && freopen("errors", "w", stderr))
            execlp("timeout", "timeout", formatted("%d", COMMAND_SECONDS), "sh", "-c", command,
                   NULL);
        _exit(EXIT_FAILURE);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return (struct result){status, read_text("output"), read_text("errors"), last_report()};
}

struct result expect_exit(const struct team *team, int status, const char *command)
{
    struct result result = run_command(team, command);
    if (!WIFEXITED(result.status) || WEXITSTATUS(result.status) != status)
        fail_msg("%s gave status %#x:\n%s\n%s", command, result.status, result.output,
                 result.errors);
    return result;
}

void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}

struct added_test {
    const char *name;
    void (*test)(void);
    const struct scenario *scenario;
    const struct team *team;
};

static struct added_test added[MAX_TESTS];
static size_t added_count;

static void add(struct added_test test)
{
    if (added_count == MAX_TESTS)
        abort();
    added[added_count++] = test;
}

void add_test(const char *name, void (*test)(void))
{
    add((struct added_test){.name = name, .test = test});
}

void add_scenarios(const struct scenario *scenarios, size_t count, const struct team *const *teams)
{
    static const struct team *const only_pocl[] = {&pocl_alone, NULL};
    if (getenv("YOKECL_TEST_ON_POCL"))
        teams = only_pocl;
    for (size_t i = 0; i < count; i++) {
        for (const struct team *const *team = teams; *team; team++) {
            if (!(*team)->from_user || getenv("YOKECL_TEST_CONFIG"))
                add((struct added_test){formatted("%s, on %s", scenarios[i].name, (*team)->name),
                                        NULL, &scenarios[i], *team});
        }
    }
}

static void run_added_test(void **state)
{
    const struct added_test *test = *state;
    const struct scenario *scenario = test->scenario;
    if (!scenario) {
        test->test();
        return;
    }
    const cJSON *report =
        (scenario->against_pocl ? run_against_pocl : run_job)(test->team, scenario->job);
    for (size_t i = 0; test->team->members && i < COUNT(scenario->split); i++) {
        if (scenario->split[i])
            assert_split(report, scenario->split[i]);
        if (scenario->whole[i])
            assert_whole(report, scenario->whole[i]);
    }
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    return remove(path);
}

int run_added_tests(int count, char **arguments)
{
    char path[PATH_MAX];
    const char *users_config = getenv("YOKECL_TEST_CONFIG");
    if (users_config && realpath(users_config, path))
        setenv("YOKECL_TEST_CONFIG", path, true);
    if (!realpath("/proc/self/exe", path) || !getcwd(source_folder, sizeof source_folder) ||
        !mkdtemp(scratch) || chdir(scratch) != 0) {
        perror("cannot set the tests up");
        return EXIT_FAILURE;
    }
    snprintf(build_folder, sizeof build_folder, "%s", dirname(dirname(dirname(path))));

    static struct CMUnitTest tests[MAX_TESTS];
    for (size_t i = 0; i < added_count; i++)
        tests[i] = (struct CMUnitTest){added[i].name, run_added_test, .initial_state = &added[i]};
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    int failures = _cmocka_run_group_tests(arguments[0], tests, added_count, NULL, NULL);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
