/* Arithmetic, comparisons and conversions. */
#include "analysis/frontend/cuda/translator.h"

const char *unsigned_type(unsigned bits)
{
    return bits <= 8 ? "uchar" : bits <= 16 ? "ushort" : bits <= 32 ? "uint" : "ulong";
}

static const char *signed_type(unsigned bits)
{
    return unsigned_type(bits) + 1;
}

static bool is_whole_width(unsigned bits)
{
    return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

const char *type_text(struct kernel *kernel, LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        if (LLVMGetIntTypeWidth(type) > 64)
            unsupported(kernel, "integers of more than 64 bits");
        return LLVMGetIntTypeWidth(type) == 1 ? "bool" : unsigned_type(LLVMGetIntTypeWidth(type));
    case LLVMPointerTypeKind:
        return "long";
    case LLVMFloatTypeKind:
        return "float";
    case LLVMDoubleTypeKind:
        kernel->uses_double = true;
        return "double";
    default:
        unsupported(kernel, "values of the type %s", LLVMPrintTypeToString(type));
    }
}

static unsigned width_of(LLVMValueRef value)
{
    return has_kind(value, LLVMIntegerTypeKind) ? LLVMGetIntTypeWidth(LLVMTypeOf(value)) : 64;
}

const char *narrowed(struct kernel *kernel, LLVMTypeRef type, const char *text)
{
    const char *name = type_text(kernel, type);
    unsigned bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 64;
    return is_whole_width(bits) ? format("((%s)(%s))", name, text)
                                : format("((%s)((%s) & %#" PRIx64 "u%s))", name, text,
                                         UINT64_MAX >> (64 - bits) % 64, bits > 32 ? "l" : "");
}

const char *signed_text(struct kernel *kernel, LLVMValueRef value)
{
    unsigned bits = width_of(value);
    const char *text = text_for(kernel, value);
    if (bits == 1)
        return format("(-(int)%s)", text);
    return is_whole_width(bits)
               ? format("((%s)%s)", signed_type(bits), text)
               : format("((long)((ulong)%s << %u) >> %u)", text, 64 - bits, 64 - bits);
}

static const char *arithmetic(struct kernel *kernel, LLVMValueRef value)
{
    static const char *const signs[] = {
        [LLVMAdd] = "+",  [LLVMFAdd] = "+", [LLVMSub] = "-",   [LLVMFSub] = "-",  [LLVMMul] = "*",
        [LLVMFMul] = "*", [LLVMUDiv] = "/", [LLVMSDiv] = "/",  [LLVMFDiv] = "/",  [LLVMURem] = "%",
        [LLVMSRem] = "%", [LLVMShl] = "<<", [LLVMLShr] = ">>", [LLVMAShr] = ">>", [LLVMAnd] = "&",
        [LLVMOr] = "|",   [LLVMXor] = "^"};
    LLVMOpcode opcode = opcode_in(value);
    LLVMValueRef left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
    const char *a = text_for(kernel, left), *b = text_for(kernel, right);
    if (opcode == LLVMFRem)
        return format("fmod(%s, %s)", a, b);
    if (!has_kind(value, LLVMIntegerTypeKind))
        return format("(%s %s %s)", a, signs[opcode], b);
    if (width_of(value) == 1 && (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor))
        return format("(%s %s %s)", a,
                      opcode == LLVMAnd  ? "&&"
                      : opcode == LLVMOr ? "||"
                                         : "!=",
                      b);

    /* A driver can widen a counter, and vectorise its loop, only if it knows it not to wrap. */
    if (opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMAShr ||
        value_for(kernel, value)->is_signed) {
        a = signed_text(kernel, left);
        b = signed_text(kernel, right);
    } else if (width_of(value) < 32) {
        a = format("(uint)%s", a);
    }
    const char *result = format("%s %s %s", a, signs[opcode], b);

    /* OpenCL masks a shift's count, where CUDA's devices shift everything out. */
    bool shifts = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
    if (shifts && !LLVMIsAConstantInt(right))
        result = format("%s < %u ? %s : %s", text_for(kernel, right), width_of(value), result,
                        opcode == LLVMAShr ? format("%s >> %u", a, width_of(value) - 1) : "0");
    return narrowed(kernel, LLVMTypeOf(value), result);
}

static const char *integer_comparison(struct kernel *kernel, LLVMValueRef value)
{
    static const char *const signs[] = {"==", "!=", ">", ">=", "<", "<=", ">", ">=", "<", "<="};
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(value);
    LLVMValueRef left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
    const char *(*side)(struct kernel *, LLVMValueRef) =
        predicate >= LLVMIntSGT ? signed_text : text_for;
    if (has_kind(left, LLVMPointerTypeKind)) {
        bool in_one_object = !has_tag(kernel, left) && !has_tag(kernel, right) &&
                             strcmp(tag_of(kernel, left), tag_of(kernel, right)) == 0;
        side = in_one_object ? text_for : address_of;
    }
    return format("(%s %s %s)", side(kernel, left), signs[predicate - LLVMIntEQ],
                  side(kernel, right));
}

static const char *real_comparison(struct kernel *kernel, LLVMValueRef value)
{
    const char *a = text_for(kernel, LLVMGetOperand(value, 0));
    const char *b = text_for(kernel, LLVMGetOperand(value, 1));
    /* Each predicate that holds for a NaN is the opposite of one that does not. */
    unsigned predicate = LLVMGetFCmpPredicate(value);
    bool is_opposite = predicate >= LLVMRealUNO;
    predicate = is_opposite ? LLVMRealPredicateTrue - predicate : predicate;
    static const char *const signs[] = {NULL, "==", ">", ">=", "<", "<="};
    const char *test = predicate == LLVMRealPredicateFalse ? "0"
                       : predicate == LLVMRealONE ? format("%s < %s || %s > %s", a, b, a, b)
                       : predicate == LLVMRealORD ? format("%s == %s && %s == %s", a, a, b, b)
                                                  : format("%s %s %s", a, signs[predicate], b);
    return format("(%s(%s))", is_opposite ? "!" : "", test);
}

struct sum {
    struct kernel *kernel;
    const char *text;
};

static void add_index(LLVMValueRef index, uint64_t stride, void *context)
{
    struct sum *sum = context;
    sum->text =
        format("%s + (long)%s * %" PRIu64, sum->text, signed_text(sum->kernel, index), stride);
}

static const char *element_offset(struct kernel *kernel, LLVMValueRef element)
{
    struct sum sum = {kernel, text_for(kernel, LLVMGetOperand(element, 0))};
    int64_t offset = 0;
    walk_indices(kernel->unit->layout, element, &offset, add_index, &sum);
    return offset ? format("(%s + %" PRId64 "l)", sum.text, offset) : format("(%s)", sum.text);
}

static const char *conversion(struct kernel *kernel, LLVMValueRef value)
{
    LLVMValueRef from = LLVMGetOperand(value, 0);
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned bits = width_of(value) < 32 ? 32 : width_of(value);
    switch (opcode_in(value)) {
    case LLVMSExt:
    case LLVMSIToFP:
        return narrowed(kernel, type, signed_text(kernel, from));
    case LLVMFPToSI:
    case LLVMFPToUI: /* a card saturates, and programs count on it */
        return narrowed(
            kernel, type,
            format("convert_%s_sat(%s)",
                   opcode_in(value) == LLVMFPToSI ? signed_type(bits) : unsigned_type(bits),
                   text_for(kernel, from)));
    case LLVMPtrToInt:
        return narrowed(kernel, type, address_of(kernel, from));
    case LLVMBitCast:
        return format("as_%s(%s)", type_text(kernel, type), text_for(kernel, from));
    default:
        return narrowed(kernel, type, text_for(kernel, from));
    }
}

/* For a pointer, its offset. */
static const char *computation(struct kernel *kernel, LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_in(value);
    if (opcode >= LLVMAdd && opcode <= LLVMXor)
        return arithmetic(kernel, value);
    if (opcode >= LLVMTrunc && opcode <= LLVMBitCast && opcode != LLVMIntToPtr)
        return conversion(kernel, value);
    switch (opcode) {
    case LLVMIntToPtr: {
        const struct list *origins = origins_for(kernel, value);
        return format("((long)((ulong)%s - %s))", text_for(kernel, LLVMGetOperand(value, 0)),
                      origins->count ? base_of(kernel, origins->items[0]) : "0");
    }
    case LLVMAddrSpaceCast:
    case LLVMFreeze:
        return text_for(kernel, LLVMGetOperand(value, 0));
    case LLVMGetElementPtr:
        return element_offset(kernel, value);
    case LLVMFNeg:
        return format("(-%s)", text_for(kernel, LLVMGetOperand(value, 0)));
    case LLVMICmp:
        return integer_comparison(kernel, value);
    case LLVMFCmp:
        return real_comparison(kernel, value);
    case LLVMSelect:
        return format("(%s ? %s : %s)", text_for(kernel, LLVMGetOperand(value, 0)),
                      offset_within(kernel, LLVMGetOperand(value, 1), value),
                      offset_within(kernel, LLVMGetOperand(value, 2), value));
    default:
        unsupported(kernel, "this operation:%s", LLVMPrintValueToString(value));
    }
}

const char *text_for(struct kernel *kernel, LLVMValueRef value)
{
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value))
        return value_for(kernel, value)->name;
    if (LLVMIsAFunction(value))
        return format("%#" PRIx64 "l", function_number(value));
    return LLVMIsAConstantExpr(value) ? computation(kernel, value) : literal(kernel, value);
}

void emit_computation(struct kernel *kernel, LLVMValueRef instruction)
{
    const char *name = value_for(kernel, instruction)->name;
    LLVMValueRef first = LLVMGetNumOperands(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    if (LLVMIsAIntToPtrInst(instruction)) {
        emit_assignment(kernel, instruction, format("(ulong)%s", text_for(kernel, first)));
        return;
    }
    emit(kernel, "%s = %s;", name, computation(kernel, instruction));
    if (!has_tag(kernel, instruction))
        return;
    emit(kernel, "%s_tag = %s;", name,
         LLVMIsASelectInst(instruction)
             ? format("%s ? %s : %s", text_for(kernel, first),
                      tag_within(kernel, LLVMGetOperand(instruction, 1), instruction),
                      tag_within(kernel, LLVMGetOperand(instruction, 2), instruction))
             : tag_of(kernel, first));
}
