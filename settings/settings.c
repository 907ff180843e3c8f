/* Finds the configuration file, and owns what was read from it. */
#include "settings/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* Only a file that the user named has to exist. */
static const char *find_file(char *room, size_t size)
{
    const char *named = variable("YOKECL_CONFIG");
    if (named)
        return named;
    const char *folder = variable("XDG_CONFIG_HOME"), *home = variable("HOME");
    if (folder || home) {
        int length = snprintf(room, size, "%s%s/yokecl/config.yaml", folder ? folder : home,
                              folder ? "" : "/.config");
        if ((size_t)length < size && access(room, F_OK) == 0)
            return room;
    }
    const char *system_wide = "/etc/yokecl/config.yaml";
    return access(system_wide, F_OK) == 0 ? system_wide : NULL;
}

static bool fill(struct yk_settings *settings, const struct yk_complaint *complaint)
{
    static const struct yk_node empty = {.kind = YK_NODE_EMPTY};
    if (!settings->path)
        return yk_options_read(settings, &empty, complaint);
    settings->document = yk_document_read(complaint);
    return settings->document &&
           yk_options_read(settings, yk_document_root(settings->document), complaint) &&
           yk_options_reconcile(settings, complaint);
}

struct yk_settings *yk_settings_load(const char *path, char *error, size_t error_size)
{
    char room[PATH_MAX];
    if (!path)
        path = find_file(room, sizeof room);
    const char *shown_path = path ? path : "the default configuration";
    snprintf(error, error_size, "%s: out of memory", shown_path);

    struct yk_settings *settings = calloc(1, sizeof *settings);
    if (!settings)
        return NULL;
    settings->path = path ? strdup(path) : NULL;
    settings->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    bool filled = false;
    if (settings->plain_locale && (settings->path || !path)) {
        locale_t previous = uselocale(settings->plain_locale); /* for this thread alone */
        filled = fill(settings, &(struct yk_complaint){path ? settings->path : shown_path, error,
                                                       error_size});
        uselocale(previous);
    }
    if (!filled) {
        yk_settings_free(settings);
        return NULL;
    }
    if (error_size)
        error[0] = 0;
    return settings;
}

void yk_settings_free(struct yk_settings *settings)
{
    if (!settings)
        return;
    for (size_t i = 0; i < settings->drivers.count; i++)
        free(((char **)settings->drivers.items)[i]);
    for (size_t i = 0; i < settings->kernels.count; i++) {
        struct yk_kernel_entry *entry = (struct yk_kernel_entry *)settings->kernels.items + i;
        free(entry->ratios.items);
        yk_access_clear(&entry->access);
    }
    free(settings->drivers.items);
    free(settings->devices.items);
    free(settings->kernels.items);
    yk_document_free(settings->document);
    if (settings->plain_locale)
        freelocale(settings->plain_locale);
    free(settings->path);
    free(settings);
}

const char *yk_settings_path(const struct yk_settings *settings)
{
    return settings->path;
}

const char *const *yk_settings_drivers(const struct yk_settings *settings)
{
    return settings->drivers.items;
}

enum yk_shown_type yk_settings_shown_type(const struct yk_settings *settings)
{
    return (enum yk_shown_type)settings->type;
}

enum yk_identity yk_settings_identity(const struct yk_settings *settings)
{
    return (enum yk_identity)settings->identity;
}

struct yk_size yk_settings_capacity(const struct yk_settings *settings)
{
    return settings->capacity;
}

bool yk_settings_force_windows(const struct yk_settings *settings)
{
    return settings->windows;
}
