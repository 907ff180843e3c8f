/* nvcc takes `<< <` and `>> >` for a launch's brackets, and some editors write them so. */
#pragma once

#include "cuda/compiler/support.h"

/* Looks for such launches in the files that Clang's errors name, and adds the options that make
 * Clang read mended copies. Returns whether there was one that `options` did not cover yet. */
bool yk_cc_mend_launches(const char *errors, struct yk_words *options);
