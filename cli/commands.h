/* The subcommands. Each gets the arguments from its own name on, and returns the exit status. */
#pragma once

#include "settings/settings.h"

enum {
    YK_EXIT_USAGE = 2
};

int yk_command_config(int count, char **arguments);
int yk_command_devices(int count, char **arguments);
int yk_command_profile(int count, char **arguments);
int yk_command_run(int count, char **arguments);

/* Prints the mistake and where to find help. Returns YK_EXIT_USAGE. */
int yk_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Loads `path`, or with NULL the file in effect. Prints what is wrong, and returns NULL. */
struct yk_settings *yk_load_settings_or_explain(const char *path);
