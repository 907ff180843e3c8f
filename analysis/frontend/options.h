/* Sorts an application's build options by who needs them. */
#pragma once

#include "analysis/frontend/support.h"

/* The lists hold Clang's arguments, except for `folders`. */
struct options {
    struct list language; /* what any run of Clang on this unit needs */
    struct list device;   /* the macros that describe the device */
    struct list macros;   /* the application's -D and -U */
    struct list folders;  /* the paths of its -I */
    bool warnings_are_errors;
    char *for_driver;
};

struct options read_options(const char *text, const struct yk_target *target);
