/* Which of a lead's extensions and OpenCL C features YokeCL passes on: those that need no entry
 * point or kind of object beyond its own. */
#pragma once

#include <stdbool.h>

bool yk_feature_is_passed_on(const char *name);

/* Whether that extension adds the query to clGetDeviceInfo or clGetKernelWorkGroupInfo. */
bool yk_extension_has_query(const char *extension, unsigned query);

/* Whether a text of words with spaces or semicolons between them has that one. Takes NULL. */
bool yk_has_word(const char *text, const char *word);
