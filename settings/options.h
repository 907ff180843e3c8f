/* What a configuration holds, and the one table of its keys. Private to settings/. */
#pragma once

#include "settings/document.h"
#include "settings/settings.h"

#include <locale.h>

/* The value of a keyword or an index that the file leaves out. */
#define YK_UNSET (-1)

/* A value that the file leaves out has NULL text or no node. Both belong to the document. */
struct yk_ratio {
    const struct yk_node *node;
    const struct yk_node *member; /* in a kernel's ratios */
    double weight;                /* negative when there is none */
    bool percentage;
};

struct yk_list {
    void *items;
    size_t count;
};

struct yk_match {
    int type; /* enum yk_device_type */
    const struct yk_node *platform, *device;
    int index;
};

struct yk_device_entry {
    struct yk_position at;
    const struct yk_node *name;
    struct yk_match match;
    struct yk_ratio ratio;
    int memory; /* enum yk_memory_mode */
    struct yk_size memory_limit;
};

struct yk_kernel_entry {
    struct yk_position at;
    const struct yk_node *match;
    int split;             /* enum yk_split_mode */
    struct yk_list ratios; /* of struct yk_ratio */
    struct yk_list access; /* of struct yk_directive_source, which own their text */
};

struct yk_settings {
    char *path; /* NULL when there is no file */
    struct yk_document *document;
    locale_t plain_locale;  /* the application's may have another decimal point or letter case */
    struct yk_list drivers; /* of char *, and a NULL after the last */
    int type;               /* enum yk_shown_type */
    int identity;           /* enum yk_identity */
    int split;              /* enum yk_split_mode */
    struct yk_size capacity;
    int windows;            /* true for always */
    struct yk_list devices; /* of struct yk_device_entry */
    struct yk_list kernels; /* of struct yk_kernel_entry */
};

enum yk_option_kind {
    YK_OPTION_KEYWORD,    /* int */
    YK_OPTION_INDEX,      /* int */
    YK_OPTION_SIZE,       /* struct yk_size */
    YK_OPTION_TEXT,       /* const struct yk_node * */
    YK_OPTION_RATIO,      /* struct yk_ratio */
    YK_OPTION_RATIOS,     /* struct yk_list */
    YK_OPTION_PATHS,      /* struct yk_list */
    YK_OPTION_DIRECTIVES, /* struct yk_list */
    YK_OPTION_SECTION,    /* the section's struct */
    YK_OPTION_ENTRIES, /* struct yk_list of the section's struct, which starts with its position */
};

struct yk_option {
    const char *key; /* NULL ends a section */
    enum yk_option_kind kind;
    int fallback; /* of a keyword */
    size_t offset;
    const char *const *keywords; /* in the order of their enum; ends with NULL */
    const struct yk_option *section;
    size_t entry_size;
};

extern const struct yk_option yk_options[];

/* Fills zeroed settings from the tree. After a failure they can only be freed. */
bool yk_options_read(struct yk_settings *settings, const struct yk_node *root,
                     const struct yk_complaint *complaint);

/* Fills an empty list from a directive, or a list of them, and checks their syntax. */
bool yk_access_read(const struct yk_complaint *complaint, const struct yk_node *node,
                    struct yk_list *list);
void yk_access_clear(struct yk_list *list);

/* Checks what involves several keys, and brings the ratios of a list to one scale. */
bool yk_options_reconcile(struct yk_settings *settings, const struct yk_complaint *complaint);
