#include "analysis/frontend/tickets.h"

#include "analysis/frontend/call.h"

struct search {
    struct translation *translation;
    struct tickets *tickets;
    struct set uses;
    struct list values; /* the keys of those, in the order of their finding */
    struct list counts; /* what the draws add, where that is not always 1 */
};

static const struct ticket_use *use_of(const struct search *search, LLVMValueRef value)
{
    return look_up(&search->uses, value);
}

/* Returns false if the value is known as another. */
static bool enter(struct search *search, LLVMValueRef value, struct ticket_use use)
{
    const struct ticket_use *known = use_of(search, value);
    if (known)
        return known->factor == use.factor &&
               (known->varies ? !known->term || known->term == use.term
                              : !use.varies && known->addend == use.addend);
    struct ticket_use *kept = allocate(1, sizeof *kept);
    *kept = use;
    insert_with(&search->uses, value, kept);
    append(&search->values, value);
    return true;
}

/* NULL unless the launch fixes it. */
static struct node *fixed_value(const struct search *search, LLVMValueRef value, bool is_signed)
{
    struct node *node = integer_of(search->translation, value);
    return is_fixed(node) ? resize(node, 64, is_signed) : NULL;
}

static struct ticket_use scaled(struct ticket_use use, struct node *factor)
{
    return (struct ticket_use){binary(YK_MULTIPLY, 0, use.factor, factor),
                               binary(YK_MULTIPLY, 0, use.addend, factor), use.varies, use.term};
}

static struct ticket_use with_term(struct ticket_use use, struct node *fixed, LLVMValueRef term)
{
    if (fixed)
        return (struct ticket_use){use.factor, binary(YK_ADD, 0, use.addend, fixed), use.varies,
                                   use.term};
    return (struct ticket_use){use.factor, use.addend, true, use.varies ? NULL : term};
}

static bool follow_arithmetic(struct search *search, LLVMValueRef user, unsigned side,
                              struct ticket_use use)
{
    LLVMValueRef other = LLVMGetOperand(user, !side);
    struct node *fixed = fixed_value(search, other, true);
    LLVMOpcode opcode = opcode_of(user);
    if (opcode == LLVMAdd)
        return enter(search, user, with_term(use, fixed, other));
    if (opcode == LLVMSub && side == 0)
        return enter(
            search, user,
            with_term(use, fixed ? binary(YK_SUBTRACT, 0, constant(64, 0), fixed) : NULL, NULL));
    if (opcode == LLVMShl && side == 0 && fixed)
        return enter(search, user, scaled(use, binary(YK_SHIFT_LEFT, 0, constant(64, 1), fixed)));
    return opcode == LLVMMul && fixed && enter(search, user, scaled(use, fixed));
}

/* The ticket is in the pointer or in one index. */
static bool follow_address(struct search *search, LLVMValueRef user, unsigned side,
                           struct ticket_use use)
{
    struct node *rest = NULL;
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++) {
        uint64_t unit = 1;
        struct node *part =
            i ? address_term(search->translation, user, i, &unit)
              : value_of(search->translation, LLVMGetOperand(user, 0))->lanes[OFFSET];
        if (i == side)
            use = scaled(use, constant(64, (int64_t)unit));
        else
            rest = rest ? binary(YK_ADD, 0, rest, part) : part;
    }
    return enter(search, user, rest ? with_term(use, is_fixed(rest) ? rest : NULL, NULL) : use);
}

static void find_later(LLVMBasicBlockRef block, struct set *later)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
        if (insert(later, LLVMGetSuccessor(branch, i)))
            find_later(LLVMGetSuccessor(branch, i), later);
    }
}

/* Whether an instruction that follows the store leaves its variable alone, or only passes it on. */
static bool follow_variable(struct search *search, LLVMValueRef store, LLVMValueRef later,
                            struct ticket_use use)
{
    struct translation *translation = search->translation;
    LLVMValueRef variable = LLVMGetOperand(store, 1);
    const struct node *offset = value_of(translation, variable)->lanes[OFFSET];
    if (!LLVMIsALoadInst(later) && !LLVMIsACallInst(later))
        return true;
    for (int i = 0; i < LLVMGetNumOperands(later); i++) {
        LLVMValueRef pointer = LLVMGetOperand(later, i);
        if (!is_pointer(pointer) || !may_be_local(pointer) ||
            (sole_origin_of(pointer) && sole_origin_of(pointer) != sole_origin_of(variable)))
            continue;
        const struct node *own = value_of(translation, pointer)->lanes[OFFSET];
        if (!sole_origin_of(pointer) || LLVMTypeOf(later) != LLVMTypeOf(LLVMGetOperand(store, 0)))
            return false;
        if (own == offset ? !LLVMIsALoadInst(later) || !enter(search, later, use)
                          : own->operation != YK_CONSTANT || offset->operation != YK_CONSTANT)
            return false;
    }
    return true;
}

/* One work-item reserves a block for its group, and tells the others. */
static bool follow_store(struct search *search, LLVMValueRef store, struct ticket_use use)
{
    LLVMValueRef variable = sole_origin_of(LLVMGetOperand(store, 1));
    if (!variable || space_of(variable) != SPACE_LOCAL || is_pointer(LLVMGetOperand(store, 0)))
        return false;
    struct set blocks = {0};
    find_later(LLVMGetInstructionParent(store), &blocks);
    bool is_past = false;
    EACH_INSTRUCTION(later, search->translation->kernel) {
        LLVMBasicBlockRef block = LLVMGetInstructionParent(later);
        is_past = later == store || (is_past && block == LLVMGetInstructionParent(store));
        if ((is_past || contains(&blocks, block)) && !follow_variable(search, store, later, use))
            return false;
    }
    return true;
}

/* Clang writes one lane of a vector by reading all, and putting the others back. */
static bool is_only_put_back(LLVMValueRef vector, LLVMValueRef pointer)
{
    EACH_USER(user, vector) {
        if (LLVMIsAStoreInst(user)
                ? LLVMGetOperand(user, 1) != pointer
                : !LLVMIsAInsertElementInst(user) || !is_only_put_back(user, pointer))
            return false;
    }
    return true;
}

static bool add_place(struct search *search, LLVMValueRef access, LLVMValueRef pointer,
                      struct ticket_use use)
{
    LLVMValueRef object = sole_origin_of(pointer);
    struct ticket_use *place = allocate(1, sizeof *place);
    *place = use;
    insert_with(&search->tickets->places, access, place);
    return object && LLVMIsAArgument(object) && space_of(object) == SPACE_GLOBAL;
}

/* mul24 and mad24, which multiply as usual while the tickets stay within 24 bits. */
static bool follow_short_product(struct search *search, const struct call *call, LLVMValueRef user,
                                 unsigned side, struct ticket_use use)
{
    struct node *factor = side < 2 ? fixed_value(search, argument(call, !side), true) : NULL;
    if (!factor || !is_constant(use.factor, 1) || !is_constant(use.addend, 0))
        return false;
    search->tickets->room =
        binary(YK_MINIMUM, YK_SIGNED, search->tickets->room, constant(64, 1 << 23));
    use = scaled(use, factor);
    if (call->argument_count > 2)
        use = with_term(use, fixed_value(search, argument(call, 2), true), argument(call, 2));
    return enter(search, user, use);
}

/* A ticket that is clamped to the last place is itself while there is room. */
static bool follow_clamp(struct search *search, const struct call *call, unsigned side,
                         struct ticket_use use)
{
    struct node *last =
        fixed_value(search, argument(call, !side), first_element(call->signature).is_signed);
    if (!last || use.varies || !is_constant(use.factor, 1) || !is_constant(use.addend, 0))
        return false;
    search->tickets->room = binary(YK_MINIMUM, YK_SIGNED, search->tickets->room,
                                   binary(YK_ADD, 0, last, constant(64, 1)));
    return enter(search, call->instruction, use);
}

static bool follow_call(struct search *search, LLVMValueRef user, unsigned side,
                        struct ticket_use use)
{
    struct call call = read_call(search->translation, user, NULL);
    if (LLVMIsAMemIntrinsic(user))
        return side == 0 && LLVMIsAConstantInt(argument(&call, 2)) &&
               add_place(search, user, argument(&call, 0), use);
    if (strstr(call.name, "group_broadcast"))
        return side == 0 && enter(search, user, use);
    if (is_named(&call, "mul24") || is_named(&call, "mad24"))
        return follow_short_product(search, &call, user, side, use);
    if (is_named(&call, "min") && lanes_of(LLVMTypeOf(user)) == 1)
        return follow_clamp(search, &call, side, use);
    if (!starts_with(call.name, "vstore") || strstr(call.name, "half") || side == 0)
        return false;
    LLVMTypeRef type = LLVMTypeOf(argument(&call, 0));
    uint64_t size = lanes_of(type) * lane_size(search->translation, type);
    use = side == 1 ? scaled(use, constant(64, (int64_t)size)) : use;
    return add_place(search, user, argument(&call, 2), with_term(use, NULL, NULL));
}

static bool follow(struct search *search, LLVMValueRef user, unsigned side, struct ticket_use use)
{
    switch (opcode_of(user)) {
    case LLVMTrunc:
        return LLVMTypeOf(user) == LLVMInt32Type() && enter(search, user, use);
    case LLVMZExt:
    case LLVMSExt:
    case LLVMAddrSpaceCast:
        return enter(search, user, use);
    case LLVMPHI:
    case LLVMSelect:
        return enter(search, user, with_term(use, NULL, NULL));
    case LLVMGetElementPtr:
        return follow_address(search, user, side, use);
    case LLVMLoad:
        return is_only_put_back(user, LLVMGetOperand(user, 0)) &&
               add_place(search, user, LLVMGetOperand(user, 0), use);
    case LLVMStore:
        return side ? add_place(search, user, LLVMGetOperand(user, 1), use)
                    : follow_store(search, user, use);
    case LLVMCall:
        return follow_call(search, user, side, use);
    case LLVMICmp:
        return true;
    default:
        return LLVMIsABinaryOperator(user) && follow_arithmetic(search, user, side, use);
    }
}

static LLVMValueRef without_extension(LLVMValueRef value)
{
    return LLVMIsAZExtInst(value) || LLVMIsASExtInst(value) ? LLVMGetOperand(value, 0) : value;
}

static bool is_index(const struct search *search, LLVMValueRef value)
{
    EACH_USER(user, value) {
        if (contains(&search->tickets->places, user) ||
            (use_of(search, user) && !LLVMIsAPHINode(user) && is_index(search, user)))
            return true;
    }
    return false;
}

/* A count may be read from its variable anew. */
static bool is_count(const struct search *search, LLVMValueRef term)
{
    for (size_t i = 0; term && i < search->counts.count; i++) {
        LLVMValueRef a = without_extension(term), b = without_extension(search->counts.items[i]);
        if (a == b || (LLVMIsALoadInst(a) && LLVMIsALoadInst(b) &&
                       LLVMGetOperand(a, 0) == LLVMGetOperand(b, 0)))
            return true;
    }
    return false;
}

/* What varies in a check must stay within the reserved block: the block's size does, and so does
 * the index of a write, or the records will not be found complete. */
static bool add_check(struct search *search, LLVMValueRef check, unsigned side)
{
    LLVMValueRef value = LLVMGetOperand(check, side);
    const struct ticket_use *use = use_of(search, value);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(check);
    if (is_pointer(value) || predicate == LLVMIntEQ || predicate == LLVMIntNE)
        return false;
    struct node *room = fixed_value(search, LLVMGetOperand(check, !side), predicate >= LLVMIntSGT);
    bool is_end = use->varies && is_count(search, use->term);
    if (!room || (use->varies && !(search->counts.count &&
                                   (is_end || is_index(search, without_extension(value))))))
        return false;
    struct node *zero = constant(64, 0), *wraps = less(use->addend, zero, true);
    room = binary(YK_SUBTRACT, 0, room, choose(wraps, use->varies ? zero : room, use->addend));
    bool is_less = predicate == LLVMIntULT || predicate == LLVMIntSLT;
    bool is_at_least = predicate == LLVMIntUGE || predicate == LLVMIntSGE;
    if (is_end && (is_less || is_at_least) == (side == 0))
        room = binary(YK_SUBTRACT, 0, room, constant(64, 1));
    search->tickets->room = binary(YK_MINIMUM, YK_SIGNED, search->tickets->room,
                                   binary(YK_DIVIDE, YK_SIGNED, room, use->factor));
    return true;
}

/* A choice may have a constant in a ticket's place, as where there is nothing to reserve. */
static bool has_fit_operands(const struct search *search, LLVMValueRef user)
{
    bool chooses = LLVMIsAPHINode(user) || LLVMIsASelectInst(user);
    unsigned tickets = 0;
    for (int i = LLVMIsASelectInst(user) != NULL; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        tickets += use_of(search, operand) != NULL;
        if (chooses && !use_of(search, operand) && !LLVMIsUndef(operand) &&
            !(LLVMIsAConstantInt(operand) && search->counts.count))
            return false;
    }
    return chooses || tickets == 1;
}

bool follow_tickets(struct translation *translation, const struct list *draws,
                    struct tickets *tickets)
{
    *tickets = (struct tickets){.room = constant(64, INT32_MAX)};
    struct search search = {.translation = translation, .tickets = tickets};
    for (size_t i = 0; i < draws->count; i++) {
        LLVMValueRef draw = draws->items[i];
        enter(&search, draw, (struct ticket_use){constant(64, 1), constant(64, 0), false, NULL});
        if (LLVMGetNumArgOperands(draw) > 1 &&
            !is_constant(integer_of(translation, LLVMGetOperand(draw, 1)), 1))
            append(&search.counts, LLVMGetOperand(draw, 1));
    }
    /* Checks come last, when all that depends on a ticket is known. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < search.values.count; i++) {
            LLVMValueRef value = search.values.items[i];
            EACH_USER(user, value) {
                unsigned side = 0;
                while (LLVMGetOperand(user, side) != value)
                    side++;
                if (!(pass ? has_fit_operands(&search, user) &&
                                 (!LLVMIsAICmpInst(user) || add_check(&search, user, side))
                           : follow(&search, user, side, *use_of(&search, value))))
                    return false;
            }
        }
    }
    return true;
}
