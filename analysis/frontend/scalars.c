#include "analysis/frontend/scalars.h"

#include "analysis/frontend/pointers.h"
#include "analysis/program.h"

#include <stdlib.h>
#include <string.h>

/* A type tag is the one kind of note that LLVM hands on to the pieces of a copy. */
#define TAG "tbaa"
#define TAG_NAME "yokecl scalars "

enum {
    LARGEST_SCALAR = 8,
};

static unsigned kind_of_note(const char *name)
{
    return LLVMGetMDKindID(name, strlen(name));
}

static unsigned scalars_in(LLVMTargetDataRef layout, LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind)
        return scalars_in(layout, LLVMGetElementType(type));
    if (kind != LLVMStructTypeKind) {
        uint64_t size = LLVMStoreSizeOfType(layout, type);
        return size <= LARGEST_SCALAR ? size : YK_ANY_SCALARS;
    }
    unsigned widths = 0;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        widths |= scalars_in(layout, LLVMStructGetTypeAtIndex(type, i));
    return widths;
}

/* Pointers have no types, but what makes them often has. NULL otherwise. */
static LLVMTypeRef type_at(LLVMValueRef pointer)
{
    if (LLVMIsAAllocaInst(pointer))
        return LLVMGetAllocatedType(pointer);
    if (LLVMIsAGlobalVariable(pointer))
        return LLVMGlobalGetValueType(pointer);
    if (!LLVMIsAGetElementPtrInst(pointer))
        return NULL;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
    for (int i = 2; i < LLVMGetNumOperands(pointer); i++)
        type = LLVMGetTypeKind(type) == LLVMStructTypeKind
                   ? LLVMStructGetTypeAtIndex(type,
                                              LLVMConstIntGetZExtValue(LLVMGetOperand(pointer, i)))
                   : LLVMGetElementType(type);
    return type;
}

static uint64_t alignment_of(LLVMValueRef instruction)
{
    if (LLVMIsAStoreInst(instruction))
        return LLVMGetAlignment(instruction);
    LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(
        instruction, 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
    return alignment ? LLVMGetEnumAttributeValue(alignment) : 1;
}

static unsigned scalars_transferred(LLVMTargetDataRef layout, LLVMValueRef transfer)
{
    LLVMValueRef length = LLVMGetOperand(transfer, 2);
    uint64_t size = LLVMIsAConstantInt(length) ? LLVMConstIntGetZExtValue(length) : 0;
    bool copies_struct = LLVMGetMetadata(transfer, kind_of_note("tbaa.struct"));
    for (unsigned side = 0; side <= copies_struct; side++) {
        LLVMTypeRef type = type_at(LLVMGetOperand(transfer, side));
        if (type && (!copies_struct || (LLVMGetTypeKind(type) == LLVMStructTypeKind &&
                                        LLVMABISizeOfType(layout, type) == size)))
            return scalars_in(layout, type);
    }
    /* No scalar straddles a multiple of the alignment, unless its struct is packed. */
    uint64_t alignment = alignment_of(transfer);
    return alignment > LARGEST_SCALAR || (copies_struct && alignment == 1) ? YK_ANY_SCALARS
                                                                           : alignment;
}

static LLVMValueRef new_tag(unsigned widths)
{
    const char *name = format(TAG_NAME "%u", widths);
    LLVMValueRef zero = LLVMConstInt(LLVMInt64Type(), 0, false);
    LLVMValueRef root = LLVMMDNode((LLVMValueRef[]){LLVMMDString(TAG_NAME, strlen(TAG_NAME))}, 1);
    LLVMValueRef type =
        LLVMMDNode((LLVMValueRef[]){LLVMMDString(name, strlen(name)), root, zero}, 3);
    return LLVMMDNode((LLVMValueRef[]){type, type, zero}, 3);
}

/* 0 if the instruction has no tag of ours. */
static unsigned read_tag(LLVMValueRef instruction)
{
    LLVMValueRef tag = LLVMGetMetadata(instruction, kind_of_note(TAG));
    unsigned length = 0;
    const char *found =
        tag ? LLVMGetMDString(LLVMGetOperand(LLVMGetOperand(tag, 0), 0), &length) : NULL;
    const char *name = found ? copy_text(found, length) : "";
    return starts_with(name, TAG_NAME) ? strtoul(name + strlen(TAG_NAME), NULL, 10) : 0;
}

void mark_block_transfers(LLVMValueRef function)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
    EACH_INSTRUCTION(instruction, function) {
        if (LLVMIsAMemIntrinsic(instruction))
            LLVMSetMetadata(instruction, kind_of_note(TAG),
                            new_tag(scalars_transferred(layout, instruction)));
    }
}

unsigned scalars_written_by(LLVMTargetDataRef layout, LLVMValueRef instruction, uint64_t size)
{
    unsigned widths = read_tag(instruction);
    if (!widths && LLVMIsAStoreInst(instruction))
        widths = scalars_in(layout, LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    if (!widths)
        return YK_ANY_SCALARS;
    /* A length that is not constant may end within a scalar. */
    bool whole = alignment_of(instruction) >= widths && size != 0 && size % widths == 0;
    return whole ? widths : widths | 1;
}
