/* yokecl config check */
#include "cli/commands.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct yk_settings *yk_load_settings_or_explain(const char *path)
{
    char error[PATH_MAX + 512];
    struct yk_settings *settings = yk_settings_load(path, error, sizeof error);
    if (!settings)
        fprintf(stderr, "%s\n", error);
    return settings;
}

int yk_command_config(int count, char **arguments)
{
    if (count < 2 || count > 3 || strcmp(arguments[1], "check") != 0)
        return yk_usage_error("the form is 'yokecl config check [FILE]'");
    struct yk_settings *settings = yk_load_settings_or_explain(count == 3 ? arguments[2] : NULL);
    if (!settings)
        return EXIT_FAILURE;
    if (!yk_settings_path(settings))
        puts("# There is no configuration file; these are the defaults.");
    else if (count == 2)
        printf("# %s\n", yk_settings_path(settings));
    yk_settings_print(settings, stdout);
    yk_settings_free(settings);
    return EXIT_SUCCESS;
}
