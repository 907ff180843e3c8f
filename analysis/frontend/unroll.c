#include "analysis/frontend/unroll.h"

#include "analysis/frontend/blocks.h"
#include "analysis/frontend/pointers.h"

#include <llvm-c/DebugInfo.h>

/* A longer loop would give more accesses than a launch can afford to evaluate. */
#define MOST_ELEMENTS 128

struct search {
    struct set sources;  /* the values that addresses are made from */
    struct set counters; /* the values that the indices of small arrays are made from */
};

static uint64_t elements_in(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) != LLVMArrayTypeKind)
        return 1;
    return LLVMGetArrayLength(type) * elements_in(LLVMGetElementType(type));
}

static bool is_small_array(LLVMValueRef object)
{
    LLVMTypeRef type = LLVMIsAAllocaInst(object) ? LLVMGetAllocatedType(object)
                       : LLVMIsAGlobalVariable(object) && LLVMIsGlobalConstant(object)
                           ? LLVMGlobalGetValueType(object)
                           : NULL;
    return type && elements_in(type) <= MOST_ELEMENTS;
}

/* Not through a division or a mask: only without them does the array's length bound the loop's. */
static void follow_index(struct search *search, LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_of(value);
    bool is_linear = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul ||
                     opcode == LLVMShl || LLVMIsACastInst(value) || derives_pointer(opcode);
    if (!insert(&search->counters, value) || !is_linear)
        return;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        follow_index(search, LLVMGetOperand(value, i));
}

static void follow_source(struct search *search, LLVMValueRef value);

static void follow_stores(struct search *search, LLVMValueRef pointer)
{
    EACH_USER(user, pointer) {
        if (derives_pointer(opcode_of(user))) {
            follow_stores(search, user);
        } else if (LLVMIsAStoreInst(user) || LLVMIsALoadInst(user)) {
            follow_index(search, pointer);
            if (LLVMIsAStoreInst(user))
                follow_source(search, LLVMGetOperand(user, 0));
        }
    }
}

static void follow_source(struct search *search, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value) || LLVMIsAAllocaInst(value) || !insert(&search->sources, value))
        return;
    if (!LLVMIsALoadInst(value)) {
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            follow_source(search, LLVMGetOperand(value, i));
        return;
    }
    LLVMValueRef object = sole_origin_of(LLVMGetOperand(value, 0));
    if (!object || !is_small_array(object))
        return;
    follow_index(search, LLVMGetOperand(value, 0));
    if (LLVMIsAAllocaInst(object) && insert(&search->sources, object))
        follow_stores(search, object);
}

/* A loop's note refers to itself, and stands on each branch back to its header. */
static void mark_loop(const struct block *header, const char *order)
{
    LLVMContextRef context = LLVMGetGlobalContext();
    LLVMMetadataRef name = LLVMMDStringInContext2(context, order, strlen(order));
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(context, NULL, 0),
                               LLVMMDNodeInContext2(context, &name, 1)};
    LLVMMetadataRef note = LLVMMDNodeInContext2(context, parts, 2);
    LLVMMetadataReplaceAllUsesWith(parts[0], note);
    for (size_t i = 0; i < header->predecessors.count; i++) {
        const struct block *from = header->predecessors.items[i];
        if (from->order >= header->order)
            LLVMSetMetadata(LLVMGetBasicBlockTerminator(from->key),
                            LLVMGetMDKindID("llvm.loop", strlen("llvm.loop")),
                            LLVMMetadataAsValue(context, note));
    }
}

static bool has_counter(const struct search *search, const struct block *header)
{
    bool found = false;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(header->key); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        found |= contains(&search->counters, phi);
    return found;
}

static bool may_be_in_argument(LLVMValueRef value)
{
    if (!is_pointer(value) || space_of(value) == SPACE_PRIVATE || space_of(value) == SPACE_LOCAL)
        return false;
    LLVMValueRef object = sole_origin_of(value);
    return !object || LLVMIsAArgument(object);
}

/* Built-ins such as vload_half and read_imagef take an offset or coordinates beside the pointer. */
static void follow_call(struct search *search, LLVMValueRef call)
{
    bool accesses = false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        accesses |= may_be_in_argument(LLVMGetOperand(call, i));
    for (unsigned i = 0; accesses && i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef operand = LLVMGetOperand(call, i);
        LLVMTypeRef type = LLVMTypeOf(operand);
        type = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
        if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
            follow_source(search, operand);
    }
}

static void sort_loops(LLVMValueRef function, struct list *chosen, struct list *others)
{
    struct search search = {0};
    EACH_INSTRUCTION(instruction, function) {
        if (LLVMIsAGetElementPtrInst(instruction) && may_be_in_argument(instruction))
            follow_source(&search, instruction);
        else if (LLVMIsACallInst(instruction))
            follow_call(&search, instruction);
    }
    struct shape shape = find_shape(function);
    for (size_t i = 0; i < shape.order.count; i++) {
        const struct block *block = shape.order.items[i];
        if (block->loop->header == block && block->loop->parent)
            append(shape.body && has_counter(&search, block) ? chosen : others, block);
    }
}

bool mark_index_loops(LLVMModuleRef program)
{
    struct list chosen = {0}, others = {0};
    for (LLVMValueRef function = LLVMGetFirstFunction(program); function;
         function = LLVMGetNextFunction(function)) {
        if (!LLVMIsDeclaration(function))
            sort_loops(function, &chosen, &others);
    }
    for (size_t i = 0; i < chosen.count; i++)
        mark_loop(chosen.items[i], "llvm.loop.unroll.full");
    for (size_t i = 0; chosen.count && i < others.count; i++)
        mark_loop(others.items[i], "llvm.loop.unroll.disable");
    return chosen.count;
}
