#include "settings/options.h"

static const char *const shown_types[] = {"auto", "gpu", "cpu", NULL};
static const char *const identities[] = {"auto", "lead", "own", NULL};
static const char *const split_modes[] = {"auto", "always", "never", NULL};
static const char *const device_types[] = {"cpu", "gpu", "accelerator", "other", NULL};
static const char *const memory_modes[] = {"auto", "private", "shared", NULL};
static const char *const window_modes[] = {"auto", "always", NULL};
static const char *const capacities[] = {"lead", "sum", "host", NULL};

#define OPTION(owner, field, what)                                                                 \
    .key = #field, .kind = YK_OPTION_##what, .offset = offsetof(struct owner, field)

static const struct yk_option match_options[] = {
    {OPTION(yk_match, type, KEYWORD), .keywords = device_types, .fallback = YK_UNSET},
    {OPTION(yk_match, platform, TEXT)},
    {OPTION(yk_match, device, TEXT)},
    {OPTION(yk_match, index, INDEX)},
    {0},
};

static const struct yk_option device_options[] = {
    {OPTION(yk_device_entry, name, TEXT)},
    {OPTION(yk_device_entry, match, SECTION), .section = match_options},
    {OPTION(yk_device_entry, ratio, RATIO)},
    {OPTION(yk_device_entry, memory, KEYWORD), .keywords = memory_modes},
    {OPTION(yk_device_entry, memory_limit, SIZE), .fallback = YK_UNSET},
    {0},
};

static const struct yk_option kernel_options[] = {
    {OPTION(yk_kernel_entry, match, TEXT)},
    {OPTION(yk_kernel_entry, split, KEYWORD), .keywords = split_modes, .fallback = YK_UNSET},
    {OPTION(yk_kernel_entry, ratios, RATIOS)},
    {OPTION(yk_kernel_entry, access, DIRECTIVES)},
    {0},
};

const struct yk_option yk_options[] = {
    {OPTION(yk_settings, drivers, PATHS)},
    {OPTION(yk_settings, type, KEYWORD), .keywords = shown_types},
    {OPTION(yk_settings, identity, KEYWORD), .keywords = identities},
    {OPTION(yk_settings, split, KEYWORD), .keywords = split_modes},
    {OPTION(yk_settings, capacity, SIZE), .keywords = capacities},
    {OPTION(yk_settings, windows, KEYWORD), .keywords = window_modes},
    {OPTION(yk_settings, devices, ENTRIES), .section = device_options,
     .entry_size = sizeof(struct yk_device_entry)},
    {OPTION(yk_settings, kernels, ENTRIES), .section = kernel_options,
     .entry_size = sizeof(struct yk_kernel_entry)},
    {0},
};

const char *yk_device_type_name(enum yk_device_type type)
{
    return device_types[type];
}
