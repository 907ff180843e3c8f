/* Blocks become labels and branches `goto`s. In a convoy, each thread notes in `yk_at` the block
 * that it is to run next, and passes the others idly, but for their collectives. */
#include "analysis/frontend/cuda/translator.h"

struct control {
    struct kernel *kernel;
    size_t *convoys;
};

static const char *target_name(struct kernel *kernel, LLVMValueRef phi, const char *suffix)
{
    return format("%s%s", value_for(kernel, phi)->name, suffix);
}

/* A phi gets its value by way of a second variable, since one phi may read another. */
static void emit_handover(struct kernel *kernel, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        unsigned index = 0;
        while (LLVMGetIncomingBlock(phi, index) != from)
            index++;
        LLVMValueRef given = LLVMGetIncomingValue(phi, index);
        emit(kernel, "%s = %s;", target_name(kernel, phi, "_next"),
             offset_within(kernel, given, phi));
        if (has_tag(kernel, phi))
            emit(kernel, "%s = %s;", target_name(kernel, phi, "_next_tag"),
                 tag_within(kernel, given, phi));
    }
}

static void emit_swap_result(struct kernel *kernel, LLVMValueRef part)
{
    LLVMValueRef swap = LLVMGetOperand(part, 0);
    const char *old = text_for(kernel, swap);
    emit(kernel, "%s = %s;", value_for(kernel, part)->name,
         *LLVMGetIndices(part) ? format("%s == %s", old, text_for(kernel, LLVMGetOperand(swap, 1)))
                               : old);
}

static void emit_instruction(struct kernel *kernel, LLVMValueRef instruction)
{
    const char *name = value_for(kernel, instruction)->name;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        break;
    case LLVMPHI:
        emit(kernel, "%s = %s_next;", name, name);
        if (has_tag(kernel, instruction))
            emit(kernel, "%s_tag = %s_next_tag;", name, name);
        break;
    case LLVMLoad:
        emit_load(kernel, instruction);
        break;
    case LLVMStore:
        emit_store(kernel, instruction);
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        emit_atomic(kernel, instruction);
        break;
    case LLVMFence:
        emit(kernel, "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
        break;
    case LLVMCall:
        emit_call(kernel, instruction);
        break;
    default:
        if (LLVMIsAExtractValueInst(instruction) &&
            LLVMIsAAtomicCmpXchgInst(LLVMGetOperand(instruction, 0)))
            emit_swap_result(kernel, instruction);
        else
            emit_computation(kernel, instruction);
    }
}

static bool is_within(const struct block *block, const struct loop *loop)
{
    const struct loop *own = block->loop;
    while (own && own != loop)
        own = own->parent;
    return own;
}

static const char *jump_to(const struct control *control, size_t order)
{
    if (order == control->kernel->shape.order.count)
        return "return;";
    return control->convoys[order] == NO_CONVOY
               ? format("goto block_%zu;", order)
               : format("yk_at = %zu; goto convoy_%zu;", order, control->convoys[order]);
}

/* `detour` is the loop without collectives that a thread of a convoy runs on its own, or NULL. */
static void emit_edge(const struct control *control, const struct block *from,
                      LLVMBasicBlockRef key, const struct loop *detour)
{
    struct kernel *kernel = control->kernel;
    const struct block *to = key ? find_block(&kernel->shape, key) : NULL;
    size_t order = to ? to->order : kernel->shape.order.count;
    if (to)
        emit_handover(kernel, from->key, key);
    if (control->convoys[from->order] == NO_CONVOY)
        emit(kernel, "%s", jump_to(control, order));
    else if (!detour)
        emit(kernel, "yk_at = %zu;", order);
    else if (to && is_within(to, detour))
        emit(kernel, "goto block_%zu;", order);
    else
        emit(kernel, "yk_at = %zu; goto after_%zu;", order, detour->header->order);
}

static void emit_branch(const struct control *control, const struct block *block,
                        const struct loop *detour)
{
    struct kernel *kernel = control->kernel;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block->key);
    if (LLVMIsAReturnInst(branch) || LLVMIsAUnreachableInst(branch)) {
        emit_edge(control, block, NULL, detour);
    } else if (!LLVMIsABranchInst(branch)) {
        unsupported(kernel, "exceptions, or jumps to a computed label");
    } else if (LLVMIsConditional(branch)) {
        emit(kernel, "if (%s) {", text_for(kernel, LLVMGetCondition(branch)));
        emit_edge(control, block, LLVMGetSuccessor(branch, 0), detour);
        emit(kernel, "} else {");
        emit_edge(control, block, LLVMGetSuccessor(branch, 1), detour);
        emit(kernel, "}");
    } else {
        emit_edge(control, block, LLVMGetSuccessor(branch, 0), detour);
    }
}

static void emit_block(const struct control *control, const struct block *block,
                       const struct loop *detour)
{
    struct kernel *kernel = control->kernel;
    bool is_guarded = control->convoys[block->order] != NO_CONVOY && !detour;
    const char *active = is_guarded ? format("yk_at == %zu", block->order) : "true";
    emit(kernel, is_guarded ? "if (yk_at == %zu) {" : "block_%zu:;", block->order);
    for (LLVMValueRef each = LLVMGetFirstInstruction(block->key); each;
         each = LLVMGetNextInstruction(each)) {
        move_to(kernel, each);
        if (LLVMIsATerminatorInst(each)) {
            emit_branch(control, block, detour);
        } else if (is_collective(kernel, each)) {
            emit(kernel, "%s", is_guarded ? "}" : "");
            emit_collective(kernel, each, active);
            emit(kernel, "%s", is_guarded ? format("if (%s) {", active) : "");
        } else {
            emit_instruction(kernel, each);
        }
    }
    emit(kernel, "%s", is_guarded ? "}" : "");
}

/* A **part** of a loop is one of its blocks, or a loop within it, which goes by its header. */
static bool is_in_part(const struct block *block, const struct block *part, const struct loop *loop)
{
    return part->loop == loop ? block == part : is_within(block, part->loop);
}

static bool has_collective(struct kernel *kernel, const struct block *part, const struct loop *loop)
{
    for (size_t i = part->order; i < kernel->shape.order.count; i++) {
        const struct block *block = kernel->shape.order.items[i];
        if (is_in_part(block, part, loop) && meets_in(kernel, block))
            return true;
    }
    return false;
}

/* Whether none of the parts before the chosen one leads to it. */
static bool is_ready(const struct list *parts, size_t chosen, const struct loop *loop)
{
    const struct list *earlier = &((struct block *)parts->items[chosen])->predecessors;
    for (size_t i = 0; i < chosen; i++) {
        for (size_t j = 0; j < earlier->count; j++) {
            if (is_in_part(earlier->items[j], parts->items[i], loop))
                return false;
        }
    }
    return true;
}

/* A barrier waits for threads that are on their way out, so their parts come first. */
static const struct block *take_part(struct kernel *kernel, struct list *parts,
                                     const struct loop *loop)
{
    size_t chosen = 0;
    while (chosen < parts->count &&
           (!is_ready(parts, chosen, loop) || has_collective(kernel, parts->items[chosen], loop)))
        chosen++;
    chosen = chosen < parts->count ? chosen : 0;
    const struct block *part = parts->items[chosen];
    memmove(&parts->items[chosen], &parts->items[chosen + 1],
            (parts->count-- - chosen) * sizeof *parts->items);
    return part;
}

static void emit_detour(const struct control *control, const struct loop *loop)
{
    const struct list *order = &control->kernel->shape.order;
    emit(control->kernel, "if (yk_at == %zu) {", loop->header->order);
    for (size_t i = loop->header->order; i < order->count; i++) {
        if (is_within(order->items[i], loop))
            emit_block(control, order->items[i], loop);
    }
    emit(control->kernel, "} after_%zu:;", loop->header->order);
}

/* What lies in the loop of the convoy that ends at `end`. */
static void emit_convoy(const struct control *control, size_t end, const struct loop *loop)
{
    struct kernel *kernel = control->kernel;
    struct list parts = {0};
    append_all(&parts, &loop->blocks);
    while (parts.count) {
        const struct block *block = take_part(kernel, &parts, loop);
        bool belongs = control->convoys[block->order] == end;
        if (block->loop == loop) {
            if (belongs)
                emit_block(control, block, NULL);
        } else if (!belongs) {
            emit_convoy(control, end, block->loop);
        } else if (!has_collective(kernel, block, loop)) {
            emit_detour(control, block->loop);
        } else {
            emit(kernel, "do {");
            emit_convoy(control, end, block->loop);
            emit(kernel, "} while (%s);", emit_count(kernel, format("yk_at == %zu", block->order)));
        }
    }
}

void emit_body(struct kernel *kernel)
{
    struct control control = {kernel, find_convoys(kernel)};
    size_t count = kernel->shape.order.count;
    bool *is_written = allocate(count + 1, sizeof *is_written);
    for (size_t i = 0; i < count; i++) {
        size_t end = control.convoys[i];
        if (end == NO_CONVOY) {
            emit_block(&control, kernel->shape.order.items[i], NULL);
        } else if (!is_written[end]) {
            is_written[end] = true;
            declare(&kernel->variables, "uint yk_at = 0;");
            emit(kernel, "convoy_%zu:;", end);
            emit_convoy(&control, end, kernel->shape.body);
            emit(kernel, "%s", jump_to(&control, end));
        }
    }
}
