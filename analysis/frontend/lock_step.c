#include "analysis/frontend/lock_step.h"

#include "analysis/frontend/call.h"

enum {
    /* Accesses are compared in pairs, and each walks the code around it. */
    MOST_ACCESSES = 400,
};

struct local_access {
    LLVMValueRef instruction, object; /* the latter is NULL if it is not known */
    struct node *offset, *condition;
    uint64_t size;
    unsigned effects;
    /* The barriers that may come last before it and first after it; the kernel stands for its start
     * and its end. */
    struct list before, after;
    bool repeats; /* with no barrier between */
};

void note_local_access(struct translation *translation, LLVMValueRef pointer, struct node *offset,
                       uint64_t size, unsigned effects)
{
    struct local_access *access = allocate(1, sizeof *access);
    *access = (struct local_access){.instruction = translation->instruction,
                                    .object = sole_origin_of(pointer),
                                    .offset = offset,
                                    .condition = translation->condition,
                                    .size = size,
                                    .effects = effects};
    append(&translation->local_accesses, access);
}

static bool is_barrier(LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction))
        return false;
    struct call call = read_call(NULL, instruction, NULL);
    return is_named(&call, "barrier") || is_named(&call, "work_group_barrier");
}

struct walk {
    LLVMValueRef kernel;
    struct local_access *access;
    struct set blocks;
};

static void walk_on(struct walk *walk, LLVMValueRef at)
{
    for (; !is_barrier(at); at = LLVMGetNextInstruction(at)) {
        walk->access->repeats |= at == walk->access->instruction;
        if (LLVMGetNextInstruction(at))
            continue;
        for (unsigned i = 0; i < LLVMGetNumSuccessors(at); i++) {
            if (insert(&walk->blocks, LLVMGetSuccessor(at, i)))
                walk_on(walk, LLVMGetFirstInstruction(LLVMGetSuccessor(at, i)));
        }
        if (!LLVMGetNumSuccessors(at))
            append(&walk->access->after, walk->kernel);
        return;
    }
    append(&walk->access->after, at);
}

static void walk_back(struct walk *walk, LLVMValueRef at)
{
    while (!is_barrier(at) && LLVMGetPreviousInstruction(at))
        at = LLVMGetPreviousInstruction(at);
    LLVMValueRef block = LLVMBasicBlockAsValue(LLVMGetInstructionParent(at));
    if (is_barrier(at) || !LLVMGetFirstUse(block)) {
        append(&walk->access->before, is_barrier(at) ? at : walk->kernel);
        return;
    }
    EACH_USER(branch, block) {
        if (insert(&walk->blocks, branch))
            walk_back(walk, branch);
    }
}

static bool meet(const struct list *a, const struct list *b)
{
    for (size_t i = 0; i < a->count * b->count; i++) {
        if (a->items[i / b->count] == b->items[i % b->count])
            return true;
    }
    return false;
}

static struct node *bare(struct node *node)
{
    while (node->operation == YK_EXTEND || node->operation == YK_TRUNCATE)
        node = node->operands[0];
    return node;
}

/* An offset as `unit * index`, and a constant that is less than the unit. */
static struct node *index_of(const struct local_access *access, int64_t *unit)
{
    struct node *offset = access->offset;
    int64_t field = 0;
    while (offset->operation == YK_ADD && offset->operands[1]->operation == YK_CONSTANT) {
        field += offset->operands[1]->detail;
        offset = offset->operands[0];
    }
    bool scales = offset->operation == YK_MULTIPLY && offset->operands[1]->operation == YK_CONSTANT;
    *unit = scales ? offset->operands[1]->detail : 1;
    return field >= 0 && field + (int64_t)access->size <= *unit
               ? bare(scales ? offset->operands[0] : offset)
               : NULL;
}

/* Whether work-items that are neighbours along dimension 0 get different numbers. */
static bool is_own(struct node *index)
{
    index = bare(index);
    struct node *const *operands = index->operands;
    if (index->operation == YK_MULTIPLY && operands[1]->operation == YK_CONSTANT)
        return operands[1]->detail && is_own(operands[0]);
    struct node *id = make(YK_LOCAL_ID, 64, 0, NULL, NULL);
    for (int side = 0; index->operation == YK_ADD && side < 2; side++) {
        if (is_own(operands[side]) && !mentions(operands[!side], id))
            return true;
    }
    return index == id;
}

/* Whether the condition has `index < bound` in it. */
static bool stays_below(struct node *condition, struct node *index, struct node *bound)
{
    struct list conjuncts = {0};
    list_conjuncts(condition, &conjuncts);
    for (size_t i = 0; i < conjuncts.count; i++) {
        const struct node *test = conjuncts.items[i];
        if (test->operation == YK_LESS && bare(test->operands[0]) == index &&
            bare(test->operands[1]) == bound)
            return true;
    }
    return false;
}

/* Either both are a work-item's own element, or they are the two halves of a step of a tree. */
static bool are_apart(const struct local_access *write, const struct local_access *other)
{
    int64_t unit, other_unit;
    struct node *index = index_of(write, &unit), *far = index_of(other, &other_unit);
    if (!index || !far || unit != other_unit || !is_own(index) || (write->repeats && index->loops))
        return false;
    if (far == index)
        return true;
    for (int side = 0; far->operation == YK_ADD && side < 2; side++) {
        struct node *half = bare(far->operands[!side]);
        if (bare(far->operands[side]) == index && !(write->repeats && half->loops) &&
            !mentions(half, make(YK_LOCAL_ID, 64, 0, NULL, NULL)) &&
            stays_below(write->condition, index, half))
            return true;
    }
    return false;
}

/* Branches that lead to different barriers are taken by all work-items alike. */
static bool may_race(const struct local_access *write, const struct local_access *other)
{
    return write->effects & YK_WRITES && write != other &&
           (write->effects | other->effects) & YK_SYNCHRONISES &&
           !(write->effects & other->effects & YK_ATOMIC) &&
           (!write->object || !other->object || write->object == other->object) &&
           meet(&write->before, &other->before) && meet(&write->after, &other->after) &&
           !are_apart(write, other);
}

bool needs_lock_step(const struct translation *translation)
{
    struct local_access *const *accesses =
        (struct local_access **)translation->local_accesses.items;
    size_t count = translation->local_accesses.count;
    bool has_volatile = false;
    for (size_t i = 0; i < count; i++)
        has_volatile |= (accesses[i]->effects & (YK_SYNCHRONISES | YK_ATOMIC)) == YK_SYNCHRONISES;
    if (!has_volatile || count > MOST_ACCESSES)
        return has_volatile;
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef instruction = accesses[i]->instruction;
        walk_on(&(struct walk){translation->kernel, accesses[i], {0}},
                LLVMGetNextInstruction(instruction));
        walk_back(&(struct walk){translation->kernel, accesses[i], {0}}, instruction);
    }
    for (size_t i = 0; i < count * count; i++) {
        if (may_race(accesses[i / count], accesses[i % count]))
            return true;
    }
    return false;
}
