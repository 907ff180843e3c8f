/* Takes values that are structs or arrays apart, as a function's result leaves them. */
#include "analysis/frontend/cuda/translator.h"

static unsigned part_count(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMStructTypeKind  ? LLVMCountStructElementTypes(type)
           : kind == LLVMArrayTypeKind ? LLVMGetArrayLength(type)
                                       : 0;
}

static bool is_aggregate(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ||
           LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

/* Stores `stored` scalar by scalar, or with NULL loads a value so. */
static LLVMValueRef access_parts(LLVMBuilderRef builder, LLVMTargetDataRef layout, LLVMTypeRef type,
                                 LLVMValueRef pointer, uint64_t alignment, LLVMValueRef stored)
{
    if (!is_aggregate(type)) {
        LLVMValueRef access = stored ? LLVMBuildStore(builder, stored, pointer)
                                     : LLVMBuildLoad2(builder, type, pointer, "");
        LLVMSetAlignment(access, (unsigned)alignment);
        return access;
    }
    LLVMValueRef whole = LLVMGetUndef(type);
    bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    for (unsigned i = 0; i < part_count(type); i++) {
        LLVMTypeRef part = is_struct ? LLVMStructGetTypeAtIndex(type, i) : LLVMGetElementType(type);
        uint64_t offset =
            is_struct ? LLVMOffsetOfElement(layout, type, i) : i * LLVMABISizeOfType(layout, part);
        LLVMValueRef distance = LLVMConstInt(LLVMInt64Type(), offset, false);
        LLVMValueRef access =
            access_parts(builder, layout, part,
                         LLVMBuildGEP2(builder, LLVMInt8Type(), pointer, &distance, 1, ""),
                         (alignment | offset) & -(alignment | offset),
                         stored ? LLVMBuildExtractValue(builder, stored, i, "") : NULL);
        if (!stored)
            whole = LLVMBuildInsertValue(builder, whole, access, i, "");
    }
    return whole;
}

static void split_accesses(LLVMBuilderRef builder, LLVMTargetDataRef layout, LLVMValueRef function)
{
    struct list all = instructions_in(function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef access = all.items[i];
        LLVMValueRef stored = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : NULL;
        LLVMTypeRef type = LLVMTypeOf(stored ? stored : access);
        if ((!stored && !LLVMIsALoadInst(access)) || !is_aggregate(type))
            continue;
        LLVMPositionBuilderBefore(builder, access);
        LLVMValueRef whole = access_parts(builder, layout, type, LLVMGetOperand(access, !!stored),
                                          LLVMGetAlignment(access), stored);
        if (!stored)
            LLVMReplaceAllUsesWith(access, whole);
        LLVMInstructionEraseFromParent(access);
    }
}

/* The indices that lead to one scalar. */
struct path {
    const unsigned *indices;
    unsigned length;
};

/* The phi that stands for one scalar of another. */
struct part {
    LLVMValueRef whole, scalar;
    struct path path;
};

struct search {
    LLVMBuilderRef builder;
    LLVMTypeRef type; /* of the scalar */
    struct list parts;
};

static bool begins_with(struct path path, struct path start)
{
    return start.length <= path.length &&
           memcmp(path.indices, start.indices, start.length * sizeof *path.indices) == 0;
}

static LLVMValueRef scalar_of(struct search *search, LLVMValueRef whole, struct path path);

static LLVMValueRef scalar_of_phi(struct search *search, LLVMValueRef phi, struct path path)
{
    for (size_t i = 0; i < search->parts.count; i++) {
        const struct part *known = search->parts.items[i];
        if (known->whole == phi && begins_with(path, known->path))
            return known->scalar;
    }
    struct part *part = allocate(1, sizeof *part);
    LLVMPositionBuilderBefore(search->builder, phi);
    *part = (struct part){phi, LLVMBuildPhi(search->builder, search->type, ""), path};
    append(&search->parts, part);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef given = scalar_of(search, LLVMGetIncomingValue(phi, i), path);
        LLVMAddIncoming(part->scalar, &given, &(LLVMBasicBlockRef){LLVMGetIncomingBlock(phi, i)},
                        1);
    }
    return part->scalar;
}

static LLVMValueRef scalar_of(struct search *search, LLVMValueRef whole, struct path path)
{
    if (path.length == 0)
        return whole;
    if (LLVMIsAPHINode(whole))
        return scalar_of_phi(search, whole, path);
    if (LLVMIsASelectInst(whole)) {
        LLVMValueRef one = scalar_of(search, LLVMGetOperand(whole, 1), path);
        LLVMValueRef other = scalar_of(search, LLVMGetOperand(whole, 2), path);
        LLVMPositionBuilderBefore(search->builder, whole);
        return LLVMBuildSelect(search->builder, LLVMGetOperand(whole, 0), one, other, "");
    }
    if (LLVMIsAInsertValueInst(whole) || LLVMIsAExtractValueInst(whole)) {
        struct path own = {LLVMGetIndices(whole), LLVMGetNumIndices(whole)};
        if (LLVMIsAInsertValueInst(whole) && begins_with(path, own))
            return scalar_of(search, LLVMGetOperand(whole, 1),
                             (struct path){path.indices + own.length, path.length - own.length});
        if (LLVMIsAExtractValueInst(whole)) {
            unsigned *joined = allocate(own.length + path.length, sizeof *joined);
            memcpy(joined, own.indices, own.length * sizeof *joined);
            memcpy(joined + own.length, path.indices, path.length * sizeof *joined);
            path = (struct path){joined, own.length + path.length};
        }
        return scalar_of(search, LLVMGetOperand(whole, 0), path);
    }
    /* A constant is folded. Anything else is left for the translator to take or to refuse. */
    if (LLVMIsAInstruction(whole))
        LLVMPositionBuilderBefore(search->builder, LLVMGetNextInstruction(whole));
    for (unsigned i = 0; i < path.length; i++)
        whole = LLVMBuildExtractValue(search->builder, whole, path.indices[i], "");
    return whole;
}

void split_aggregates(LLVMBuilderRef builder, LLVMTargetDataRef layout, LLVMValueRef function)
{
    split_accesses(builder, layout, function);
    struct list all = instructions_in(function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef part = all.items[i];
        if (!LLVMIsAExtractValueInst(part) || is_aggregate(LLVMTypeOf(part)))
            continue;
        struct search search = {builder, LLVMTypeOf(part), {0}};
        struct path path = {LLVMGetIndices(part), LLVMGetNumIndices(part)};
        LLVMPositionBuilderBefore(builder, part);
        LLVMReplaceAllUsesWith(part, scalar_of(&search, LLVMGetOperand(part, 0), path));
    }
}
