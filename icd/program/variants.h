/* An executable's kernels as they are built to take windows of their buffers. Any thread. */
#pragma once

#include "icd/program/program.h"

/* The kernel's function for each member, or NULL if the program cannot take that kind. The first
 * call asks the frontend, and a member builds it when it first runs one. */
struct yk_native_kernel *yk_kernel_variant(const struct yk_kernel *kernel,
                                           enum yk_window_kind kind);

void yk_variant_free(struct yk_variant *variant); /* takes NULL */
