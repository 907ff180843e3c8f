/* Such a loop is a sum if all that it takes out is put back exactly once, and goes nowhere else. */
#include "analysis/frontend/exchanges.h"

#include "analysis/frontend/call.h"

struct exchanges {
    struct translation *translation;
    LLVMValueRef put;
    unsigned size;
    LLVMBasicBlockRef home; /* of that */
    LLVMBasicBlockRef head; /* where each trip begins, with a phi, and the loop has its test */
    struct list takes;
    struct set held; /* what has been taken out, and all that is computed from it */
};

/* In bytes; 0 if it is no exchange. */
static unsigned size_exchanged(struct translation *translation, LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction))
        return 0;
    struct call call = read_call(translation, instruction, NULL);
    bool exchanges = is_named(&call, "atomic_xchg") || is_named(&call, "atom_xchg") ||
                     starts_with(call.name, "atomic_exchange");
    return exchanges && call.argument_count >= 2 ? first_element(call.signature).size : 0;
}

static bool is_take(const struct exchanges *self, LLVMValueRef instruction)
{
    return size_exchanged(self->translation, instruction) == self->size &&
           LLVMIsNull(LLVMGetOperand(instruction, 1)) &&
           accessed_by(instruction) == accessed_by(self->put);
}

/* Adds the block's takes. Returns whether it does nothing else that a retry would show. */
static bool find_takes(const struct exchanges *self, LLVMBasicBlockRef block, struct list *takes)
{
    bool is_quiet = true;
    for (LLVMValueRef each = LLVMGetFirstInstruction(block);
         each != LLVMGetBasicBlockTerminator(block); each = LLVMGetNextInstruction(each)) {
        if (is_take(self, each))
            append(takes, each);
        else
            is_quiet &= each == self->put || LLVMIsAPHINode(each) || LLVMIsACastInst(each) ||
                        LLVMIsABinaryOperator(each) || LLVMIsACmpInst(each) ||
                        LLVMIsAGetElementPtrInst(each);
    }
    return is_quiet;
}

/* Where the head leads unless the work-item is left with zero, or NULL. */
static LLVMBasicBlockRef way_to_retry(const struct exchanges *self)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(self->head);
    LLVMValueRef left = self->head == self->home ? self->put : LLVMGetFirstInstruction(self->head);
    LLVMValueRef test =
        LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMGetCondition(branch) : NULL;
    if (!test || !LLVMIsACmpInst(test))
        return NULL;
    unsigned side = LLVMIsNull(LLVMGetOperand(test, 0));
    if (without_casts(LLVMGetOperand(test, side)) != left ||
        !LLVMIsNull(LLVMGetOperand(test, !side)))
        return NULL;
    bool is_equal;
    return tests_equality(test, &is_equal) ? LLVMGetSuccessor(branch, is_equal) : NULL;
}

/* NULL if it has a choice. */
static LLVMBasicBlockRef only_successor(LLVMBasicBlockRef block)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    return LLVMGetNumSuccessors(branch) == 1 ? LLVMGetSuccessor(branch, 0) : NULL;
}

/* Takes that come just before a trip belong to it. */
static void find_takes_before(const struct exchanges *self, LLVMBasicBlockRef from,
                              struct list *takes)
{
    if (from != self->home && only_successor(from) == self->head)
        find_takes(self, from, takes);
}

/* What it adds to a term that is not followed, as in `a * b + sum`; or NULL. */
static LLVMValueRef addend_of(const struct exchanges *self, LLVMValueRef value)
{
    if (opcode_of(value) == LLVMFSub)
        return LLVMGetOperand(value, 0);
    bool is_fused = LLVMIsACallInst(value) &&
                    starts_with(read_call(self->translation, value, NULL).name, "llvm.fmuladd.");
    return is_fused ? LLVMGetOperand(value, 2) : NULL;
}

static unsigned times_used(LLVMValueRef user, LLVMValueRef value)
{
    unsigned count = 0;
    for (int i = 0; i < LLVMGetNumOperands(user); i++)
        count += LLVMGetOperand(user, i) == value;
    return count;
}

/* Returns false if the value goes anywhere but into the put and the loop's own test. */
static bool hold(struct exchanges *self, LLVMValueRef value)
{
    if (!insert(&self->held, value))
        return true;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(self->head);
    EACH_USER(user, value) {
        if (user == branch || (user == self->put && LLVMGetOperand(user, 0) != value))
            continue;
        bool adds = opcode_of(user) == LLVMFAdd ||
                    (addend_of(self, user) == value && times_used(user, value) == 1) ||
                    opcode_of(user) == LLVMBitCast || user == LLVMGetCondition(branch) ||
                    (LLVMIsAPHINode(user) && LLVMGetInstructionParent(user) == self->head);
        if (!adds || !hold(self, user))
            return false;
    }
    return true;
}

/* What is put back after arriving from one block. */
struct deposit {
    LLVMBasicBlockRef from;
    struct set owed, paid;
    size_t paid_count;
    bool is_retry; /* which must not add the work-item's own term again */
};

/* Once a phi is passed, values are those of the trip before. */
static bool pay(const struct exchanges *self, struct deposit *deposit, LLVMValueRef value,
                bool is_earlier)
{
    value = without_casts(value);
    if (!contains(&self->held, value))
        return !deposit->is_retry;
    if (LLVMIsAPHINode(value)) {
        unsigned i = 0;
        while (LLVMGetIncomingBlock(value, i) != deposit->from)
            i++;
        return !is_earlier && pay(self, deposit, LLVMGetIncomingValue(value, i), true);
    }
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind)
        return false;
    if (addend_of(self, value))
        return !deposit->is_retry && pay(self, deposit, addend_of(self, value), is_earlier);
    if (opcode_of(value) == LLVMFAdd)
        return pay(self, deposit, LLVMGetOperand(value, 0), is_earlier) &&
               pay(self, deposit, LLVMGetOperand(value, 1), is_earlier);
    bool is_of_this_trip = value != self->put && LLVMGetInstructionParent(value) == self->home;
    deposit->paid_count++;
    return is_of_this_trip != is_earlier && contains(&deposit->owed, value) &&
           insert(&deposit->paid, value);
}

static bool is_paid_in_full(const struct exchanges *self, LLVMBasicBlockRef from, bool is_retry)
{
    struct list owed = {0};
    find_takes(self, self->home, &owed);
    find_takes_before(self, from, &owed);
    if (is_retry)
        append(&owed, self->put);
    struct deposit deposit = {.from = from, .is_retry = is_retry};
    for (size_t i = 0; i < owed.count; i++)
        insert(&deposit.owed, owed.items[i]);
    return pay(self, &deposit, LLVMGetOperand(self->put, 1), false) &&
           deposit.paid_count == owed.count;
}

/* Whether the loop is the head and at most one more block, and does nothing else. */
static bool is_bare(struct exchanges *self, LLVMBasicBlockRef retry)
{
    struct list others = {0};
    if (retry != self->head && (LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(retry))) ||
                                only_successor(retry) != self->head))
        return false;
    return find_takes(self, self->home, &self->takes) &&
           (self->head == self->home
                ? find_takes(self, retry, &others)
                : retry == self->home && find_takes(self, self->head, &others) && !others.count);
}

static bool is_sum(struct exchanges *self, LLVMBasicBlockRef retry)
{
    LLVMValueRef phi = LLVMGetFirstInstruction(self->head);
    if (!LLVMIsAPHINode(phi) || LLVMIsAPHINode(LLVMGetNextInstruction(phi)) ||
        !is_bare(self, retry))
        return false;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        find_takes_before(self, LLVMGetIncomingBlock(phi, i), &self->takes);
    /* Without a take it may be a lock. */
    bool sums = self->takes.count && hold(self, self->put);
    for (size_t i = 0; i < self->takes.count; i++)
        sums = sums && hold(self, self->takes.items[i]);
    sums = sums && contains(&self->held, phi);
    for (unsigned i = 0; sums && i < LLVMCountIncoming(phi); i++)
        sums = is_paid_in_full(self, LLVMGetIncomingBlock(phi, i),
                               LLVMGetIncomingBlock(phi, i) == retry);
    return sums;
}

void find_exchange_loops(struct translation *translation)
{
    EACH_INSTRUCTION(put, translation->kernel) {
        unsigned size = size_exchanged(translation, put);
        if (size < 4)
            continue;
        LLVMBasicBlockRef home = LLVMGetInstructionParent(put), next = only_successor(home);
        struct exchanges self = {translation, put, size, home, .head = next ? next : home};
        LLVMBasicBlockRef retry = way_to_retry(&self);
        if (!retry || !is_sum(&self, retry))
            continue;
        struct swap_loop *loop = allocate(1, sizeof *loop);
        *loop = (struct swap_loop){put, YK_COMBINE_ADD_FLOAT, size, size};
        insert_with(&translation->swap_loops, put, loop);
        for (size_t i = 0; i < self.takes.count; i++)
            insert_with(&translation->swap_loops, self.takes.items[i], loop);
    }
}
