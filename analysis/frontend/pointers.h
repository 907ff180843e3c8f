/* Which objects an LLVM pointer may lie in, and ways to walk LLVM's values. */
#pragma once

#include "analysis/frontend/support.h"

#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>

enum address_space {
    SPACE_PRIVATE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_GENERIC,
};

/* Images and samplers count, although later versions of LLVM give them types of their own. */
static inline bool is_pointer(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
#if LLVM_VERSION_MAJOR >= 16
    if (kind == LLVMTargetExtTypeKind)
        return true;
#endif
    return kind == LLVMPointerTypeKind;
}

unsigned space_of(LLVMValueRef pointer);
LLVMOpcode opcode_of(LLVMValueRef value); /* 0 if it has none */
bool derives_pointer(LLVMOpcode opcode);

struct origins {
    struct list objects; /* parameters, variables and null */
    struct list others;  /* the calls, loads and integers that it may come from instead */
};

struct origins origins_of(LLVMValueRef pointer);
LLVMValueRef sole_origin_of(LLVMValueRef pointer); /* NULL unless there is just one */
bool may_be_local(LLVMValueRef pointer);

/* The one after `instruction`, or with NULL the first; NULL after the last. */
LLVMValueRef next_instruction(LLVMValueRef function, LLVMValueRef instruction);

#define EACH_INSTRUCTION(instruction, function)                                                    \
    for (LLVMValueRef(instruction) = NULL;                                                         \
         ((instruction) = next_instruction(function, instruction));)

#define EACH_USER(user, value)                                                                     \
    for (LLVMUseRef user##_use = LLVMGetFirstUse(value); user##_use;                               \
         user##_use = LLVMGetNextUse(user##_use))                                                  \
        for (LLVMValueRef(user) = LLVMGetUser(user##_use); (user); (user) = NULL)
