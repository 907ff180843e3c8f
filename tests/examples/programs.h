/* Runs the examples and the benchmark's jobs, which check their own results. */
#pragma once

#include "tests/opencl/harness.h"

extern const struct team only_pocl;

/* In place of `run_added_tests`. */
int run_program_tests(int count, char **arguments);

/* Formats a shell command, runs it as `run_command` does, and asserts its exit status. */
__attribute__((format(printf, 3, 4))) struct result expect(const struct team *team, int status,
                                                           const char *format, ...);

size_t occurrences(const char *text, const char *part);
void assert_contains(const char *text, const char *part);

/* Some launch of the kernel was split, and both members ran work-groups. A reduction's last launch
 * has one work-group, so `assert_split` would ask too much. */
void assert_both_ran(const cJSON *report, const char *name);
