/* Describes one kernel: its parameters, what keeps it whole, and its footprint program. */
#pragma once

#include "analysis/frontend/outline.h"

#include <llvm-c/Core.h>

void describe_kernel(LLVMValueRef kernel, const struct outline *outline, bool has_blocks,
                     struct yk_writer *result);
