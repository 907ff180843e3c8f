/* Describes one kernel: its parameters, what keeps it whole, and its footprint program. */
#pragma once

#include "analysis/frontend/support.h"

#include <llvm-c/Core.h>

void describe_kernel(LLVMValueRef kernel, bool has_blocks, struct yk_writer *result);
