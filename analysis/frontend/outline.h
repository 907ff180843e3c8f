/* What only the source tells: the types of parameters, and which function a pragma belongs to. */
#pragma once

#include "analysis/frontend/support.h"

#include <clang-c/Index.h>

/* Of all units. All zeroes is the empty outline. */
struct outline {
    struct list functions, pragmas;
};

/* Adds a unit. Returns its text with blanks in place of YokeCL's pragmas. */
char *add_to_outline(struct outline *outline, CXTranslationUnit unit, const char *file_name,
                     const char *text);

/* Fills in the parameters' element sizes and signs. */
void add_element_types(const struct outline *outline, struct yk_kernel_facts *kernel);

void write_pragmas(const struct outline *outline, struct yk_writer *result);

/* Disposes of the string. */
char *take_string(CXString string);
