/* A loop is a reduction if what it reads goes nowhere but into its swap and its own branches, and
 * it is left only once the swap has succeeded or would change nothing. */
#include "analysis/frontend/swaps.h"

#include "analysis/frontend/call.h"
#include "analysis/frontend/update.h"

#include <llvm-c/DebugInfo.h>

/* calls.c finds its order of memory where any compare-exchange has it. */
#define LOWERED "atomic_compare_values"

static LLVMValueRef as_bits(LLVMBuilderRef builder, LLVMValueRef value, uint64_t size)
{
    return LLVMBuildBitCast(builder, value, LLVMIntType(8 * size), "");
}

static void lower(const struct call *call, uint64_t size)
{
    LLVMValueRef old = call->instruction;
    LLVMModuleRef program = LLVMGetGlobalParent(LLVMGetCalledValue(old));
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderBefore(builder, old);
    LLVMTypeRef types[4], type = LLVMTypeOf(argument(call, 2));
    LLVMValueRef operands[4];
    unsigned count = call->argument_count > 3 ? 4 : 3;
    for (unsigned i = 0; i < count; i++) {
        operands[i] =
            i == 1 ? LLVMBuildLoad2(builder, type, argument(call, 1), "") : argument(call, i);
        types[i] = LLVMTypeOf(operands[i]);
    }
    LLVMTypeRef signature = LLVMFunctionType(type, types, count, false);
    const char *name = format("_Z%zu" LOWERED "%s", strlen(LOWERED), call->signature);
    LLVMValueRef callee = LLVMGetNamedFunction(program, name);
    callee = callee ? callee : LLVMAddFunction(program, name, signature);
    LLVMValueRef found = LLVMBuildCall2(builder, signature, callee, operands, count, "");
    LLVMInstructionSetDebugLoc(found, LLVMInstructionGetDebugLoc(old));
    LLVMBuildStore(builder, found, argument(call, 1));
    LLVMReplaceAllUsesWith(old, LLVMBuildICmp(builder, LLVMIntEQ, as_bits(builder, found, size),
                                              as_bits(builder, operands[1], size), ""));
    LLVMInstructionEraseFromParent(old);
    LLVMDisposeBuilder(builder);
}

void lower_compare_exchanges(LLVMValueRef function)
{
    struct list calls = {0};
    EACH_INSTRUCTION(instruction, function) {
        if (LLVMIsACallInst(instruction) && LLVMTypeOf(instruction) == LLVMInt1Type())
            append(&calls, instruction);
    }
    for (size_t i = 0; i < calls.count; i++) {
        struct call call = read_call(NULL, calls.items[i], NULL);
        uint64_t size = first_element(call.signature).size;
        if (starts_with(call.name, "atomic_compare_exchange_") && size >= 4 &&
            call.argument_count >= 3 && is_pointer_argument(&call, 1))
            lower(&call, size);
    }
}

LLVMValueRef without_casts(LLVMValueRef value)
{
    while (opcode_of(value) == LLVMBitCast || opcode_of(value) == LLVMAddrSpaceCast)
        value = LLVMGetOperand(value, 0);
    return value;
}

LLVMValueRef accessed_by(LLVMValueRef access)
{
    return without_casts(LLVMGetOperand(access, 0));
}

bool tests_equality(LLVMValueRef comparison, bool *holds_if_equal)
{
    bool of_integers = LLVMIsAICmpInst(comparison);
    int predicate =
        of_integers ? (int)LLVMGetICmpPredicate(comparison) : (int)LLVMGetFCmpPredicate(comparison);
    *holds_if_equal = predicate == (of_integers ? (int)LLVMIntEQ : (int)LLVMRealOEQ);
    return *holds_if_equal || predicate == (of_integers ? (int)LLVMIntNE : (int)LLVMRealUNE);
}

static bool only_reads(struct translation *translation, LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction))
        return LLVMIsALoadInst(instruction);
    struct call call = read_call(translation, instruction, NULL);
    bool is_neutral = call.argument_count == 2 && LLVMIsNull(argument(&call, 1));
    return starts_with(call.name, "atomic_load") ||
           (is_neutral && starts_with(call.name, "atom") &&
            (strstr(call.name, "_add") || strstr(call.name, "_or")));
}

static bool only_computes(LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction))
        return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
               LLVMIsACmpInst(instruction) || LLVMIsASelectInst(instruction) ||
               LLVMIsAExtractElementInst(instruction) || LLVMIsAInsertElementInst(instruction) ||
               LLVMIsAShuffleVectorInst(instruction) || opcode_of(instruction) == LLVMFNeg;
    static const char *const shared[] = {"work_group_", "sub_group_", "intel_", "printf", NULL};
    struct call call = read_call(NULL, instruction, NULL);
    bool computes = (*call.signature || starts_with(call.name, "llvm.")) &&
                    !starts_with_any(call.name, shared) &&
                    LLVMTypeOf(instruction) != LLVMVoidType();
    for (unsigned i = 0; i < call.argument_count; i++)
        computes &= !is_pointer_argument(&call, i);
    return computes;
}

static void find_reads(struct update *update, struct word word, struct set *seen,
                       struct list *reads)
{
    LLVMValueRef value = word.value;
    if (!insert(seen, (const char *)value + word.index))
        return;
    for (unsigned i = 0; LLVMIsAPHINode(value) && i < LLVMCountIncoming(value); i++)
        find_reads(update, source_of(LLVMGetIncomingValue(value, i), word.index), seen, reads);
    if (only_reads(update->translation, value) &&
        accessed_by(value) == accessed_by(update->loop->swap) && insert(&update->reads, value))
        append(reads, value);
}

/* Returns false if the value escapes. */
static bool find_dependents(struct update *update, LLVMValueRef value, struct list *branches)
{
    if (!insert(&update->dependents, value))
        return true;
    EACH_USER(user, value) {
        if (LLVMIsABranchInst(user))
            append(branches, user);
        else if (user == update->loop->swap ? LLVMGetOperand(user, 0) == value
                                            : !((LLVMIsAPHINode(user) || only_computes(user)) &&
                                                find_dependents(update, user, branches)))
            return false;
    }
    return true;
}

/* What a branch's condition says about being done. */
struct test {
    bool done_if;
    bool sees_success;  /* otherwise, the swap has failed */
    bool sees_progress; /* otherwise, the candidate beats the expected value */
    bool skips;         /* it may be done without a swap */
};

static bool compares(const struct update *update, LLVMValueRef comparison, LLVMValueRef a,
                     LLVMValueRef b)
{
    LLVMValueRef left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
    return (are_same(update, left, a) && are_same(update, right, b)) ||
           (are_same(update, left, b) && are_same(update, right, a));
}

static bool read_comparison(struct update *update, LLVMValueRef comparison, struct test *test)
{
    struct swap_loop *loop = update->loop;
    LLVMValueRef expected = LLVMGetOperand(loop->swap, 1);
    bool is_equal;
    if (tests_equality(comparison, &is_equal)) {
        test->sees_success = compares(update, comparison, loop->swap, expected);
        test->skips = !test->sees_success;
        return test->done_if == is_equal &&
               (test->sees_success ||
                compares(update, comparison, LLVMGetOperand(loop->swap, 2), expected));
    }
    if (!update->candidate || !(is_old(update, LLVMGetOperand(comparison, 0), false) ||
                                is_old(update, LLVMGetOperand(comparison, 1), false)))
        return false;
    enum yk_combination extreme = extreme_by(update, comparison, update->candidate);
    extreme = test->done_if ? opposite_of(extreme) : extreme;
    loop->combination = loop->combination ? loop->combination : extreme;
    test->sees_progress = compares(update, comparison, update->candidate, expected);
    test->skips = true;
    return extreme && extreme == loop->combination;
}

/* Whether the loop is done when the condition is `test->done_if`. */
static bool read_test(struct update *update, LLVMValueRef condition, struct test *test)
{
    if (LLVMIsACmpInst(condition))
        return read_comparison(update, condition, test);
    LLVMOpcode opcode = opcode_of(condition);
    if (opcode == LLVMXor && LLVMGetOperand(condition, 1) == LLVMConstAllOnes(LLVMInt1Type())) {
        test->done_if ^= true;
        bool is_test = read_test(update, LLVMGetOperand(condition, 0), test);
        test->done_if ^= true;
        return is_test;
    }
    /* Either of two reasons is enough. */
    LLVMValueRef done = LLVMConstInt(LLVMInt1Type(), test->done_if, false);
    bool selects = opcode == LLVMSelect && LLVMGetOperand(condition, 2 - test->done_if) == done;
    struct test other = {.done_if = test->done_if};
    if ((!selects && opcode != (test->done_if ? LLVMOr : LLVMAnd)) ||
        !read_test(update, LLVMGetOperand(condition, 0), test) ||
        !read_test(update, LLVMGetOperand(condition, 1 + (selects && test->done_if)), &other))
        return false;
    test->sees_success |= other.sees_success;
    test->sees_progress |= other.sees_progress;
    test->skips |= other.skips;
    return true;
}

static bool is_branch_of(const struct update *update, LLVMValueRef branch)
{
    return LLVMIsABranchInst(branch) && LLVMIsConditional(branch) &&
           contains(&update->dependents, LLVMGetCondition(branch));
}

/* Whether nothing happens from that block to the exit but further tries. */
static bool only_retries(const struct update *update, LLVMBasicBlockRef block,
                         LLVMBasicBlockRef exit, struct set *seen)
{
    if (block == exit || !insert(seen, block))
        return block != exit;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction != branch;
         instruction = LLVMGetNextInstruction(instruction)) {
        if (!contains(&update->dependents, instruction) && !only_computes(instruction) &&
            !LLVMIsAGetElementPtrInst(instruction) && !LLVMIsALoadInst(instruction))
            return false;
    }
    if (is_branch_of(update, branch))
        return only_retries(update, LLVMGetSuccessor(branch, LLVMGetSuccessor(branch, 0) == exit),
                            exit, seen);
    return LLVMIsABranchInst(branch) && !LLVMIsConditional(branch) &&
           only_retries(update, LLVMGetSuccessor(branch, 0), exit, seen);
}

/* Whether nothing after the loop can tell which way it was left. */
static bool exits_agree(const struct update *update, LLVMBasicBlockRef exit)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(exit); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        LLVMValueRef value = NULL;
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            if (!is_branch_of(update, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i))))
                continue;
            if (value && value != LLVMGetIncomingValue(phi, i))
                return false;
            value = LLVMGetIncomingValue(phi, i);
        }
    }
    return true;
}

/* The branch that alone leads to the block, or NULL. */
static LLVMValueRef only_way_into(LLVMBasicBlockRef block)
{
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

static bool ends_at(struct update update, const struct list *branches, LLVMBasicBlockRef exit)
{
    LLVMValueRef swap = update.loop->swap;
    LLVMBasicBlockRef home = LLVMGetInstructionParent(swap);
    bool replaces = !contains(&update.dependents, LLVMGetOperand(swap, 2));
    bool skips = false, is_guarded = false, stops = false;
    struct set seen = {0};
    update.loop->combination = replaces ? YK_COMBINE_CHANGED : update.loop->combination;
    for (size_t i = 0; i < branches->count; i++) {
        LLVMValueRef branch = branches->items[i];
        struct test test = {.done_if = LLVMGetSuccessor(branch, 0) == exit};
        if (LLVMGetSuccessor(branch, !test.done_if) != exit ||
            !read_test(&update, LLVMGetCondition(branch), &test) ||
            !only_retries(&update, LLVMGetSuccessor(branch, test.done_if), exit, &seen))
            return false;
        skips |= test.skips;
        is_guarded |= test.sees_progress && branch == only_way_into(home);
        stops |= test.sees_success && branch == LLVMGetBasicBlockTerminator(home);
    }
    /* A sum must not be added twice, and a candidate must not replace a better value. */
    return contains(&seen, home) && exits_agree(&update, exit) &&
           is_old(&update, LLVMGetOperand(swap, 1), !skips) &&
           (replaces ? is_guarded : stops || update.candidate);
}

static void examine(struct translation *translation, LLVMValueRef swap, unsigned size)
{
    struct swap_loop *loop = allocate(1, sizeof *loop);
    *loop = (struct swap_loop){.swap = swap, .size = size};
    struct update update = {.translation = translation, .loop = loop};
    struct list reads = {0}, branches = {0};
    append(&reads, swap);
    insert(&update.reads, swap);
    find_reads(&update, source_of(LLVMGetOperand(swap, 1), 0), &(struct set){0}, &reads);
    for (size_t i = 0; i < reads.count; i++) {
        if (!find_dependents(&update, reads.items[i], &branches))
            return;
    }
    if (!branches.count || !read_update(&update) ||
        !(ends_at(update, &branches, LLVMGetSuccessor(branches.items[0], 0)) ||
          ends_at(update, &branches, LLVMGetSuccessor(branches.items[0], 1))))
        return;
    for (size_t i = 0; i < reads.count; i++)
        insert_with(&translation->swap_loops, reads.items[i], loop);
}

void find_swap_loops(struct translation *translation)
{
    EACH_INSTRUCTION(instruction, translation->kernel) {
        if (!LLVMIsACallInst(instruction))
            continue;
        struct call call = read_call(translation, instruction, NULL);
        uint64_t size = first_element(call.signature).size;
        if ((is_named(&call, "atomic_cmpxchg") || is_named(&call, "atom_cmpxchg") ||
             is_named(&call, LOWERED)) &&
            call.argument_count >= 3 && size >= 4)
            examine(translation, instruction, size);
    }
}
