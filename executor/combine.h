/* Brings one member's changes into another copy of the same bytes, at memory speed. Pure. */
#pragma once

#include "base/footprint.h"

/* `after` is the member's copy, and `before` what that was before the launch. All three start at a
 * scalar; bytes after the last whole one are taken where they changed. */
void yk_combine(enum yk_combination combination, unsigned width, unsigned char *into,
                const unsigned char *before, const unsigned char *after, size_t size);
