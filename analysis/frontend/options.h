/* Sorts an application's build options by who needs them. */
#pragma once

#include "analysis/frontend/support.h"

/* The ways to read a unit, each for one that Clang has rejected in the way before. */
enum reading {
    QUICK,       /* as OpenCL C 1.2, unless it names a language, with Clang's table of built-ins */
    FULL_HEADER, /* which has vendors' built-ins too, and lets a program overload one */
    NEWEST,      /* as OpenCL C 3.0, which is some drivers' default; all are then told to */
};

/* The lists hold Clang's arguments, except for `folders`. */
struct options {
    struct list language; /* what any run of Clang on this unit needs */
    struct list device;   /* the macros that describe the device */
    struct list macros;   /* the application's -D and -U */
    struct list folders;  /* the paths of its -I */
    bool warnings_are_errors;
    enum reading reading;
    char *for_driver;
};

struct options read_options(const char *text, const struct yk_target *target, enum reading reading);
