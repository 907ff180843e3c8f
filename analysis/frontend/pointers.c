#include "analysis/frontend/pointers.h"

unsigned space_of(LLVMValueRef pointer)
{
    LLVMTypeRef type = LLVMTypeOf(pointer);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? LLVMGetPointerAddressSpace(type)
                                                        : SPACE_GLOBAL;
}

LLVMOpcode opcode_of(LLVMValueRef value)
{
    if (LLVMIsAInstruction(value))
        return LLVMGetInstructionOpcode(value);
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : 0;
}

bool derives_pointer(LLVMOpcode opcode)
{
    return opcode == LLVMGetElementPtr || opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast;
}

static void trace(LLVMValueRef pointer, struct set *seen, struct origins *origins)
{
    while (derives_pointer(opcode_of(pointer)))
        pointer = LLVMGetOperand(pointer, 0);
    if (!insert(seen, pointer))
        return;

    LLVMOpcode opcode = opcode_of(pointer);
    if (opcode == LLVMPHI || opcode == LLVMSelect) {
        for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(pointer); i++)
            trace(LLVMGetOperand(pointer, i), seen, origins);
    } else if (LLVMIsAArgument(pointer) || LLVMIsAAllocaInst(pointer) ||
               LLVMIsAGlobalVariable(pointer) || LLVMIsAConstantPointerNull(pointer)) {
        append(&origins->objects, pointer);
    } else if (!LLVMIsUndef(pointer)) {
        append(&origins->others, pointer);
    }
}

struct origins origins_of(LLVMValueRef pointer)
{
    struct origins origins = {0};
    struct set seen = {0};
    trace(pointer, &seen, &origins);
    clear_set(&seen);
    return origins;
}

LLVMValueRef sole_origin_of(LLVMValueRef pointer)
{
    struct origins origins = origins_of(pointer);
    return !origins.others.count && origins.objects.count == 1 ? origins.objects.items[0] : NULL;
}

bool may_be_local(LLVMValueRef pointer)
{
    if (space_of(pointer) != SPACE_GENERIC)
        return space_of(pointer) == SPACE_LOCAL;
    struct origins origins = origins_of(pointer);
    bool local = origins.others.count;
    for (size_t i = 0; i < origins.objects.count; i++)
        local |= space_of(origins.objects.items[i]) == SPACE_LOCAL;
    return local;
}

LLVMValueRef next_instruction(LLVMValueRef function, LLVMValueRef instruction)
{
    if (instruction && LLVMGetNextInstruction(instruction))
        return LLVMGetNextInstruction(instruction);
    LLVMBasicBlockRef block = instruction
                                  ? LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction))
                                  : LLVMGetFirstBasicBlock(function);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}
