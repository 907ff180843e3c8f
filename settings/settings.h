/* The configuration file and the environment. */
#pragma once

#include "base/device_facts.h"
#include "base/directive.h"
#include "base/grid.h"

#include <stddef.h>
#include <stdio.h>

enum yk_split_mode {
    YK_SPLIT_AUTO,
    YK_SPLIT_ALWAYS,
    YK_SPLIT_NEVER,
};

enum yk_shown_type {
    YK_SHOWN_AUTO,
    YK_SHOWN_GPU,
    YK_SHOWN_CPU,
};

/* Whose vendor and name the device gives. */
enum yk_identity {
    YK_IDENTITY_AUTO,
    YK_IDENTITY_LEAD,
    YK_IDENTITY_OWN,
};

enum yk_capacity_kind {
    YK_CAPACITY_LEAD,
    YK_CAPACITY_SUM,
    YK_CAPACITY_HOST,
};

/* A number of bytes, or a word that stands for one. */
struct yk_size {
    int keyword;    /* negative if there is none */
    uint64_t bytes; /* 0 if there are none */
};

struct yk_settings; /* immutable once loaded */

/* Reads `path`, or with NULL the file that the environment names. On failure it returns NULL and
 * puts "FILE:LINE:COLUMN: what is wrong" in `error`. */
struct yk_settings *yk_settings_load(const char *path, char *error, size_t error_size);
void yk_settings_free(struct yk_settings *settings);

/* The file that was read, or NULL if there was none. */
const char *yk_settings_path(const struct yk_settings *settings);

/* Writes the settings, defaults included, as a configuration file. */
void yk_settings_print(const struct yk_settings *settings, FILE *stream);

/* The word for a type of device in the file. */
const char *yk_device_type_name(enum yk_device_type type);

/* Folders of .icd files, .icd files or libraries; ends with NULL. */
const char *const *yk_settings_drivers(const struct yk_settings *settings);
enum yk_shown_type yk_settings_shown_type(const struct yk_settings *settings);
enum yk_identity yk_settings_identity(const struct yk_settings *settings);
struct yk_size yk_settings_capacity(const struct yk_settings *settings);
bool yk_settings_force_windows(const struct yk_settings *settings);

struct yk_member_choice {
    size_t device; /* index into the devices found */
    char name[64]; /* unique among the members */
    double ratio;  /* a weight, or negative when the file gives no ratios */
    enum yk_memory_mode memory;
    uint64_t memory_limit; /* or 0 */
};

/* Members stand in the order of the file's entries, or else of the devices found. */
struct yk_roster {
    size_t count;
    size_t lead; /* a GPU before a CPU, then the largest; never one with a ratio of 0 */
    struct yk_member_choice members[YK_MAX_MEMBERS];
};

/* Picks the members. `reasons`, unless NULL, gets a static phrase per device: why it is in or out.
 * Warns of an entry that matches nothing. */
void yk_settings_choose(const struct yk_settings *settings, const struct yk_device_facts *devices,
                        size_t device_count, struct yk_roster *roster, const char **reasons);

struct yk_kernel_policy {
    enum yk_split_mode split;
    bool has_ratios; /* then at least one is above 0 */
    double ratios[YK_MAX_MEMBERS];
};

struct yk_kernel_policy yk_settings_policy(const struct yk_settings *settings,
                                           const struct yk_roster *roster, const char *kernel);

/* The directives that the file gives a kernel. They last as long as the settings. */
const struct yk_directive_source *yk_settings_access(const struct yk_settings *settings,
                                                     const char *kernel, size_t *count);
