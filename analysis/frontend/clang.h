/* Runs the Clang compiler as a child. */
#pragma once

#include "analysis/frontend/options.h"

#define YK_TRIPLE "spir64-unknown-unknown"

struct clang_run {
    struct list arguments;
    const char *folder; /* to run in; NULL for the application's */
};

/* Arguments for a unit with OpenCL's built-in declarations, followed by `more` up to its NULL. */
struct list clang_arguments(const struct options *options, const char *const *more);

/* Returns Clang's output for the input. If Clang fails, so does the request, with `verdict`;
 * with YK_REPLY_DONE, only the output is marked as failed. */
struct yk_writer run_clang(const struct clang_run *run, const char *input, enum yk_reply verdict);

/* Ends the process that runs are forked from, so that their time counts as ours. Returns its
 * status. */
int stop_clang(void);

/* Whether any run has succeeded with something to say. */
bool clang_has_warned(void);
