/* Finds the declarations that not every member can compile, so that one which lacks `double`,
 * `half` or the lead's architecture still builds the rest of the program. */
#pragma once

#include "analysis/frontend/outline.h"

struct guard {
    size_t offset;
    const char *text; /* to be inserted there */
};

/* Of struct guard. The conditions test the macros that member/build.c defines. */
struct list find_guards(CXTranslationUnit unit, const char *file_name, const char *text);
