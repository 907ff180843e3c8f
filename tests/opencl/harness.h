/* Runs jobs in child processes, on YokeCL through the real loader, and reads their reports.
 *
 * A test program takes an optional pattern of test names, and honours:
 *   YOKECL_TEST_CONFIG=FILE  adds a team: FILE has `devices`, any `drivers` by full path, and no
 *                            `split` or `kernels`
 *   YOKECL_TEST_ON_POCL=1    runs scenarios on PoCL alone, to check a new test (PoCL 3.1 itself
 *                            fails most of test_errors, and hangs on a failed user event)
 */
#pragma once

#include <cJSON.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* PoCL devices called m0, m1..., private, with equal ratios and `split: always`, unless it says
 * otherwise. No members means the driver without YokeCL. */
struct team {
    const char *name;
    size_t members;
    unsigned shared;          /* a bit per member */
    const char *ratios[2];    /* "" for none */
    const char *memory_limit; /* of each */
    const char *split;
    const char *kernels;  /* the value of that key */
    const char *settings; /* further lines of the configuration */
    const char *drivers;  /* list items, each with a comma after it, to stand before PoCL's */
    const char *frontend;
    const char *cores; /* of each of PoCL's threaded devices; one unless it says otherwise */
    bool rusticl;      /* is the second member */
    bool altered;      /* PoCL is reached only through altered_driver.c */
    bool from_user;
    const char *gpus;      /* PACED_GPUS: its devices stand in place of PoCL's; see paced_gpu.h */
    const char *pacing[4]; /* more of that driver's settings, each as NAME=VALUE */
};

extern const struct team private_pair, shared_pair, mixed_pair, two_vendors, gpu_pair, users_team;

/* After this, SIGALRM ends a job as hung. A long one sets the alarm again as it gets on. */
enum {
    JOB_SECONDS = 60
};

/* A job runs with client.h's device open, in a scratch folder. It fails by cmocka's assertions. */
typedef void job_function(void);

/* Returns the report, which lasts until the next run. */
const cJSON *run_job(const struct team *team, job_function *job);

/* Runs a function that opens OpenCL itself, and returns its process's status as from waitpid. Its
 * standard error goes to the file "errors". */
int run_process(const struct team *team, job_function *function);

/* Of the last run, or NULL. It lasts until the next call or run. */
const cJSON *last_report(void);

/* What a paced GPU counted in the last run, for `count_in`. It lasts until the next call or run. */
const cJSON *last_tally(size_t device);

/* Also asserts that the job emits the same bytes as on PoCL alone. */
const cJSON *run_against_pocl(const struct team *team, job_function *job);

struct result {
    int status; /* as from waitpid */
    const char *output, *errors;
    const cJSON *report; /* or NULL */
};

/* Runs a shell command in the scratch folder, with the team's environment, and with $BUILD and
 * $SOURCE naming those folders. $FOREIGN goes before a program that this project did not build. */
struct result run_command(const struct team *team, const char *command);

/* Also asserts its exit status. */
struct result expect_exit(const struct team *team, int status, const char *command);
void assert_has(const char *text, const char *part);
#define YOKECL "\"$BUILD/cli/yokecl\" "

/* Paths and texts last until the test program ends. */
const char *build_path(const char *relative);
const char *source_path(const char *relative);
const char *read_text(const char *path);
void write_text(const char *path, const char *text);

const cJSON *kernel_in(const cJSON *report, const char *name);
uint64_t count_in(const cJSON *object, const char *key);
/* A member's entry in a kernel's "work_groups" or "work_items". */
uint64_t share_of(const cJSON *kernel, const char *key, size_t member);
/* The members' "bytes_in", "bytes_out" or "evicted_bytes", summed. */
uint64_t bytes_moved(const cJSON *report, const char *key);

/* Every launch was split, and every member ran work-groups. */
void assert_split(const cJSON *report, const char *name);
/* No launch was split, and each has a reason. */
void assert_whole(const cJSON *report, const char *name);

struct scenario {
    const char *name;
    job_function *job;
    const char *split[6], *whole[6]; /* kernels */
    bool against_pocl;
};

#define SCENARIO(function) .name = #function, .job = function
#define ADD_TEST(function) add_test(#function, function)

/* Adds a test of each scenario on each team; `teams` ends with NULL. Both must outlast the run. */
void add_scenarios(const struct scenario *scenarios, size_t count, const struct team *const *teams);
void add_test(const char *name, void (*test)(void));
int run_added_tests(int count, char **arguments);
