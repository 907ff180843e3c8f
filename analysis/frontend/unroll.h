/* Finds the loops that walk a small private array or constant table of indices. Once they are
 * unrolled, LLVM turns each element into a value of its own. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

/* Marks those loops for LLVM's unroller, and all others against it. Returns false, and changes
 * nothing, if the program has none. */
bool mark_index_loops(LLVMModuleRef program);
