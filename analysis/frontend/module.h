/* Compiles and links the units into LLVM functions that are simple enough to translate. */
#pragma once

#include "analysis/frontend/options.h"

#include <llvm-c/Core.h>

/* With `may_fail`, a text that Clang rejects gives a failed writer and not a refusal. */
struct yk_writer compile_to_bitcode(const char *text, const struct options *options, bool may_fail);

/* Adds a unit to `program`, or starts one if that is NULL. */
LLVMModuleRef add_unit(LLVMModuleRef program, struct yk_writer bitcode);

/* The names of the functions that are visible to other units. */
struct list defined_functions(LLVMModuleRef program);
bool lacks_functions(LLVMModuleRef program);

/* Inlines every call and turns variables into SSA values. It runs no pass that would exploit
 * undefined behaviour or `restrict`, and reshapes no loops but those of unroll.h. */
void simplify_module(LLVMModuleRef program);

bool is_kernel(LLVMValueRef function);
const char *name_of(LLVMValueRef value);
