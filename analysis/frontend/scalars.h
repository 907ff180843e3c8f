/* The sizes of the scalars that a write consists of in the source. See `scalar_widths` in
 * base/footprint.h. */
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

/* Before LLVM simplifies a function: it takes struct copies apart into stores of any type. */
void mark_block_transfers(LLVMValueRef function);

/* Of a store, or of a block transfer. `size` is what it writes, or 0 if that is not constant. */
unsigned scalars_written_by(LLVMTargetDataRef layout, LLVMValueRef instruction, uint64_t size);
