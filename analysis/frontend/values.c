/* Gives each LLVM value its expressions. Whatever has no rule here is unknown. */
#include "analysis/frontend/translation.h"

static unsigned integer_width(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    unsigned width = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
    return width <= 64 ? width : 0;
}

static struct value *unknown_value(struct translation *translation, LLVMValueRef key)
{
    struct value *value = allocate(1, sizeof *value);
    LLVMTypeRef type = LLVMTypeOf(key);
    unsigned width = integer_width(type);
    value->key = key;
    value->scope = translation->scope;
    if (is_pointer(key))
        value->lane_count = 2;
    else if (width)
        value->lane_count =
            LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
    value->lanes = allocate(value->lane_count, sizeof *value->lanes);
    for (unsigned i = 0; i < value->lane_count; i++)
        value->lanes[i] = unknown(width ? width : i == ORIGIN ? 32 : 64, translation->scope);
    return value;
}

struct value *new_value(struct translation *translation, LLVMValueRef key)
{
    struct value *value = unknown_value(translation, key);
    HASH_ADD_PTR(translation->values, key, value);
    return value;
}

bool is_in_scope(const struct translation *translation, const struct value *value)
{
    const struct node *scope = translation->scope;
    while (scope && scope != value->scope)
        scope = scope->operands[1];
    return scope == value->scope;
}

static void start_object(struct translation *translation, struct value *pointer)
{
    pointer->lanes[ORIGIN] = constant(32, -++translation->object_count);
    pointer->lanes[OFFSET] = constant(64, 0);
}

static void fill_constant(struct value *value)
{
    bool is_vector = LLVMGetTypeKind(LLVMTypeOf(value->key)) == LLVMVectorTypeKind;
    for (unsigned i = 0; i < value->lane_count; i++) {
        LLVMValueRef lane = is_vector ? LLVMGetAggregateElement(value->key, i) : value->key;
        if (lane && LLVMIsAConstantInt(lane))
            value->lanes[i] = constant(value->lanes[i]->width, LLVMConstIntGetSExtValue(lane));
    }
}

struct value *value_of(struct translation *translation, LLVMValueRef key)
{
    struct value *value;
    HASH_FIND_PTR(translation->values, &key, value);
    if (value)
        return value;
    if (is_pointer(key) && (LLVMIsAGlobalVariable(key) || LLVMIsAConstantPointerNull(key))) {
        value = new_value(translation, key);
        start_object(translation, value);
        return value;
    }
    /* Not remembered, since each use of `undef` may see another value. */
    value = unknown_value(translation, key);
    if (LLVMIsConstant(key) && !is_pointer(key))
        fill_constant(value);
    return value;
}

struct node *integer_of(struct translation *translation, LLVMValueRef key)
{
    struct value *value = value_of(translation, key);
    return value->lane_count == 1 ? value->lanes[0] : unknown(64, translation->scope);
}

static struct node *logic(LLVMOpcode opcode, struct node *a, struct node *b)
{
    if (opcode == LLVMAnd)
        return both(a, b);
    if (opcode == LLVMOr)
        return either(a, b);
    return opcode == LLVMXor ? choose(b, negate(a), a) : NULL;
}

static struct node *arithmetic(LLVMOpcode opcode, struct node *a, struct node *b)
{
    static const struct {
        LLVMOpcode opcode;
        unsigned operation;
        int64_t detail;
    } rules[] = {
        {LLVMAdd, YK_ADD, 0},
        {LLVMSub, YK_SUBTRACT, 0},
        {LLVMMul, YK_MULTIPLY, 0},
        {LLVMUDiv, YK_DIVIDE, 0},
        {LLVMSDiv, YK_DIVIDE, YK_SIGNED},
        {LLVMURem, YK_REMAINDER, 0},
        {LLVMSRem, YK_REMAINDER, YK_SIGNED},
        {LLVMShl, YK_SHIFT_LEFT, 0},
        {LLVMLShr, YK_SHIFT_RIGHT, 0},
        {LLVMAShr, YK_SHIFT_RIGHT, YK_SIGNED},
        {LLVMAnd, YK_AND, 0},
        {LLVMOr, YK_OR, 0},
        {LLVMXor, YK_XOR, 0},
    };
    if (a->width == 1)
        return logic(opcode, a, b);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        if (rules[i].opcode == opcode) {
            struct node *flag = combine_flags(rules[i].operation, a, b);
            return flag ? flag : binary(rules[i].operation, rules[i].detail, a, b);
        }
    }
    return NULL;
}

static struct node *compare(LLVMIntPredicate predicate, struct node *a, struct node *b,
                            bool as_signed)
{
    if (predicate == LLVMIntEQ || predicate == LLVMIntNE)
        return predicate == LLVMIntEQ ? equal(a, b) : negate(equal(a, b));
    bool is_signed = as_signed || predicate >= LLVMIntSGT;
    if (a->width == 1) {
        a = resize(a, 8, is_signed);
        b = resize(b, 8, is_signed);
    }
    if (predicate == LLVMIntULT || predicate == LLVMIntSLT)
        return less(a, b, is_signed);
    if (predicate == LLVMIntUGT || predicate == LLVMIntSGT)
        return less(b, a, is_signed);
    if (predicate == LLVMIntULE || predicate == LLVMIntSLE)
        return negate(less(b, a, is_signed));
    return negate(less(a, b, is_signed));
}

static void translate_comparison(LLVMValueRef instruction, const struct value *a,
                                 const struct value *b, struct value *result)
{
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(instruction);
    if (is_pointer(a->key)) {
        /* Different parameters may be the same buffer, so their order stays unknown. */
        result->lanes[0] =
            choose(equal(a->lanes[ORIGIN], b->lanes[ORIGIN]),
                   compare(predicate, a->lanes[OFFSET], b->lanes[OFFSET], true), result->lanes[0]);
        return;
    }
    for (unsigned i = 0; i < a->lane_count; i++)
        result->lanes[i] = compare(predicate, a->lanes[i], b->lanes[i], false);
}

struct node *address_term(struct translation *translation, LLVMValueRef address, unsigned operand,
                          uint64_t *unit)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address), outer = NULL;
    LLVMValueRef index = LLVMGetOperand(address, 1);
    for (unsigned i = 2; i <= operand; i++) {
        outer = type;
        index = LLVMGetOperand(address, i);
        type = LLVMGetTypeKind(outer) == LLVMStructTypeKind
                   ? LLVMStructGetTypeAtIndex(outer, LLVMConstIntGetZExtValue(index))
                   : LLVMGetElementType(outer);
    }
    *unit = LLVMABISizeOfType(translation->layout, type);
    if (outer && LLVMGetTypeKind(outer) == LLVMStructTypeKind)
        return constant(64, (int64_t)LLVMOffsetOfElement(translation->layout, outer,
                                                         LLVMConstIntGetZExtValue(index)));
    return binary(YK_MULTIPLY, 0, resize(integer_of(translation, index), 64, true),
                  constant(64, (int64_t)*unit));
}

static void translate_address(struct translation *translation, LLVMValueRef instruction,
                              const struct value *base, struct value *result)
{
    struct node *offset = base->lanes[OFFSET];
    uint64_t unit;
    for (int i = 1; i < LLVMGetNumOperands(instruction); i++)
        offset = binary(YK_ADD, 0, offset, address_term(translation, instruction, i, &unit));
    result->lanes[ORIGIN] = base->lanes[ORIGIN];
    result->lanes[OFFSET] = offset;
}

/* An object's address is one unknown number, so it cancels in the difference of two pointers. */
static struct node *pointer_as_integer(const struct value *pointer, unsigned width)
{
    struct node *start = make(YK_UNKNOWN, 64, 0, pointer->lanes[ORIGIN], NULL);
    return resize(binary(YK_ADD, 0, start, pointer->lanes[OFFSET]), width, false);
}

static void translate_lane_move(LLVMValueRef instruction, struct value *const *operands,
                                struct value *result)
{
    const struct value *a = operands[0], *b = operands[1];
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMShuffleVector) {
        for (unsigned i = 0; i < result->lane_count; i++) {
            int lane = LLVMGetMaskValue(instruction, i);
            if (lane >= 0)
                result->lanes[i] = (unsigned)lane < a->lane_count ? a->lanes[lane]
                                                                  : b->lanes[lane - a->lane_count];
        }
        return;
    }
    const struct value *index = operands[opcode == LLVMExtractElement ? 1 : 2];
    if (index->lane_count != 1 || index->lanes[0]->operation != YK_CONSTANT ||
        (uint64_t)index->lanes[0]->detail >= a->lane_count)
        return;
    unsigned lane = index->lanes[0]->detail;
    for (unsigned i = 0; i < result->lane_count; i++)
        result->lanes[i] = opcode == LLVMExtractElement ? a->lanes[lane]
                           : i == lane                  ? b->lanes[0]
                                                        : a->lanes[i];
}

static void translate_pure(struct translation *translation, LLVMValueRef instruction,
                           struct value *result)
{
    struct value *operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = i < LLVMGetNumOperands(instruction)
                          ? value_of(translation, LLVMGetOperand(instruction, i))
                          : result;
    const struct value *a = operands[0], *b = operands[1];
    if (a->lane_count == 0)
        return;

    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    switch (opcode) {
    case LLVMICmp:
        translate_comparison(instruction, a, b, result);
        break;
    case LLVMGetElementPtr:
        translate_address(translation, instruction, a, result);
        break;
    case LLVMPtrToInt:
        result->lanes[0] = pointer_as_integer(a, result->lanes[0]->width);
        break;
    case LLVMAddrSpaceCast:
    case LLVMBitCast:
        for (unsigned i = 0; a->lane_count == result->lane_count && i < a->lane_count; i++)
            result->lanes[i] = a->lanes[i];
        break;
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        for (unsigned i = 0; i < result->lane_count; i++)
            result->lanes[i] = resize(a->lanes[i], result->lanes[i]->width, opcode == LLVMSExt);
        break;
    case LLVMSelect:
        for (unsigned i = 0; i < result->lane_count; i++)
            result->lanes[i] =
                choose(a->lanes[a->lane_count > 1 ? i : 0], b->lanes[i], operands[2]->lanes[i]);
        break;
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector:
        translate_lane_move(instruction, operands, result);
        break;
    default:
        for (unsigned i = 0; LLVMIsABinaryOperator(instruction) && i < b->lane_count; i++) {
            struct node *lane = arithmetic(opcode, a->lanes[i], b->lanes[i]);
            result->lanes[i] = lane ? lane : result->lanes[i];
        }
    }
}

void translate_instruction(struct translation *translation, LLVMValueRef instruction)
{
    translation->instruction = instruction;
    struct value *result = new_value(translation, instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        start_object(translation, result);
        break;
    case LLVMLoad:
        translate_load(translation, instruction, result);
        break;
    case LLVMStore:
        translate_store(translation, instruction);
        break;
    case LLVMCall:
    case LLVMCallBr:
    case LLVMInvoke:
        translate_call(translation, instruction, result);
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        translate_atomic(translation, instruction);
        break;
    case LLVMFence:
        translation->fenced = true;
        break;
    default:
        if (result->lane_count && !LLVMIsAPHINode(instruction))
            translate_pure(translation, instruction, result);
    }
}
