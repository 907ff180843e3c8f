/* What can be read off a unit without a preprocessor, and so whatever its conditions say. */
#pragma once

#include "analysis/analysis.h"

/* Adds the files that its directives name in quotes or brackets, where they exist, to its headers.
 * Returns false if memory ran out. */
bool yk_unit_gather(struct yk_unit *unit);

/* The names that it may expect a compiler to have defined, each followed by a space; and before
 * that by `=` if its value counts. From malloc; NULL if memory ran out. */
char *yk_unit_tested_names(const struct yk_unit *unit);
