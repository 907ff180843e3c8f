/* Turns a bundled unit into one text that means the same to every driver. */
#pragma once

#include "analysis/frontend/clang.h"

/* The name of the application's source in messages and in __FILE__. */
#define SOURCE_NAME "program.cl"

/* Expands the application's macros and includes, but leaves the macros of OpenCL's own header,
 * whose values differ between vendors. */
char *preprocess(const struct yk_unit *unit, const struct options *options);

/* Refuses a unit that has warnings, if its options say so. */
void check_warnings(const struct yk_unit *unit, const struct options *options);

/* Writes headers into a scratch folder, and returns the folder that their names start from. */
char *lay_out_headers(const struct yk_header *headers, size_t count);

/* A run of Clang on standard input that finds the unit's headers and no other files. */
struct clang_run bundled_run(const struct yk_unit *unit, const struct options *options);

/* The source as Clang is given it. */
char *named_source(const struct yk_unit *unit);

/* Whether two outputs of the preprocessor differ only in spacing and directives. */
bool same_code(const char *a, const char *b);
