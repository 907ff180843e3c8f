#include "analysis/frontend/update.h"

#include "analysis/frontend/call.h"

enum {
    /* A compensated sum shares its terms, so that following it takes a few hundred steps. */
    FUEL = 5000,
};

/* Of a lane; 0 unless it is one or two words. */
static unsigned words_in(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    type = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    if (type == LLVMFloatType() || type == LLVMInt32Type())
        return 1;
    return type == LLVMDoubleType() || type == LLVMInt64Type() ? 2 : 0;
}

struct word source_of(LLVMValueRef value, unsigned index)
{
    LLVMOpcode opcode = LLVMIsAInstruction(value) ? opcode_of(value) : 0;
    unsigned words = words_in(value), lane = words ? index / words : 0;
    LLVMValueRef first = opcode ? LLVMGetOperand(value, 0) : NULL;
    if (opcode == LLVMBitCast)
        return source_of(first, index);
    if (words && opcode == LLVMShuffleVector && LLVMGetMaskValue(value, lane) >= 0) {
        unsigned from = LLVMGetMaskValue(value, lane), count = lanes_of(LLVMTypeOf(first));
        return source_of(LLVMGetOperand(value, from >= count),
                         from % count * words + index % words);
    }
    bool extracts = opcode == LLVMExtractElement;
    LLVMValueRef place =
        extracts || opcode == LLVMInsertElement ? LLVMGetOperand(value, 2 - extracts) : NULL;
    if (!words || !place || !LLVMIsAConstantInt(place))
        return (struct word){value, index};
    unsigned moved = LLVMConstIntGetZExtValue(place);
    if (extracts)
        return source_of(first, moved * words + index);
    return moved == lane ? source_of(LLVMGetOperand(value, 1), index % words)
                         : source_of(first, index);
}

static bool is_word(struct word a, LLVMValueRef value, unsigned index)
{
    struct word b = source_of(value, index);
    return a.value == b.value && a.index == b.index;
}

static bool has_swaps_size(const struct update *update, LLVMValueRef value)
{
    return words_in(value) * lanes_of(LLVMTypeOf(value)) * 4 == update->loop->size;
}

bool are_same(const struct update *update, LLVMValueRef a, LLVMValueRef b)
{
    bool same = has_swaps_size(update, a) && has_swaps_size(update, b);
    for (unsigned i = 0; i < update->loop->size / 4; i++)
        same = same && is_word(source_of(a, i), b, i);
    return same;
}

typedef bool word_test(const struct update *update, struct word word, unsigned detail);

/* Whether the test holds for all that may arrive in a word through phis. */
static bool holds_for_all(const struct update *update, struct word word, word_test *test,
                          unsigned detail, struct set *seen)
{
    if (!LLVMIsAPHINode(word.value))
        return test(update, word, detail);
    if (!insert(seen, (const char *)word.value + word.index))
        return true;
    bool holds = true;
    for (unsigned i = 0; holds && i < LLVMCountIncoming(word.value); i++)
        holds = holds_for_all(update, source_of(LLVMGetIncomingValue(word.value, i), word.index),
                              test, detail, seen);
    return holds;
}

static bool was_read(const struct update *update, struct word word, unsigned index)
{
    return contains(&update->reads, word.value) && word.index == index;
}

static bool was_read_or_guessed(const struct update *update, struct word word, unsigned index)
{
    return was_read(update, word, index) || LLVMIsConstant(word.value);
}

/* A read may be wider than the swap. */
static bool is_other(const struct update *update, struct word word, unsigned swapped_words)
{
    return !contains(&update->dependents, word.value) ||
           (contains(&update->reads, word.value) && word.index >= swapped_words);
}

bool is_old(const struct update *update, LLVMValueRef value, bool or_guessed)
{
    bool old = has_swaps_size(update, value);
    for (unsigned i = 0; old && i < update->loop->size / 4; i++)
        old = holds_for_all(update, source_of(value, i),
                            or_guessed ? was_read_or_guessed : was_read, i, &(struct set){0});
    return old;
}

static bool is_independent(const struct update *update, struct word word)
{
    return holds_for_all(update, word, is_other, update->loop->size / 4, &(struct set){0});
}

static bool is_float(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    type = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    return LLVMGetTypeKind(type) != LLVMIntegerTypeKind;
}

/* A new scalar in exact arithmetic: so many times each of the expected ones, and other terms. */
struct sum {
    const struct update *update;
    LLVMValueRef result; /* the last operation, which has the scalars' type */
    int factors[2], fuel;
};

static bool add_terms(struct sum *sum, LLVMValueRef value, unsigned lane, int sign)
{
    const struct update *update = sum->update;
    unsigned words = words_in(value);
    struct word word = source_of(value, lane * words);
    bool is_whole =
        words == 1 || is_word((struct word){word.value, word.index + 1}, value, 2 * lane + 1);
    if (!words || !is_whole || --sum->fuel < 0 || is_float(value) != is_float(sum->result))
        return false;
    for (unsigned i = 0; i * 4 < update->loop->size; i += words) {
        if (is_word(word, LLVMGetOperand(update->loop->swap, 1), i)) {
            sum->factors[i / words] += sign;
            return words == words_in(sum->result);
        }
    }
    if (is_independent(update, word))
        return true;
    value = word.value;
    if (words_in(value) != words || is_float(value) != is_float(sum->result))
        return false;
    lane = word.index / words;
    LLVMOpcode opcode = opcode_of(value);
    if (opcode == LLVMFNeg || opcode == LLVMFPExt || opcode == LLVMFPTrunc)
        return add_terms(sum, LLVMGetOperand(value, 0), lane, opcode == LLVMFNeg ? -sign : sign);
    bool subtracts = opcode == LLVMFSub || opcode == LLVMSub;
    if (subtracts || opcode == LLVMFAdd || opcode == LLVMAdd)
        return add_terms(sum, LLVMGetOperand(value, 0), lane, sign) &&
               add_terms(sum, LLVMGetOperand(value, 1), lane, subtracts ? -sign : sign);
    if (opcode != LLVMCall)
        return false;
    struct call call = read_call(update->translation, value, NULL);
    return (starts_with(call.name, "llvm.fmuladd.") || is_named(&call, "fma") ||
            is_named(&call, "mad")) &&
           !contains(&update->dependents, argument(&call, 0)) &&
           !contains(&update->dependents, argument(&call, 1)) &&
           add_terms(sum, argument(&call, 2), lane, sign);
}

static bool read_sum(struct update *update)
{
    struct swap_loop *loop = update->loop;
    LLVMValueRef next = LLVMGetOperand(loop->swap, 2), first = source_of(next, 0).value;
    unsigned words = words_in(first);
    if (!words || words * 4 > loop->size || (words == 2 && !are_same(update, first, next)))
        return false;
    loop->width = 4 * words;
    struct sum sums[2] = {{update, first, {0}, FUEL}, {update, first, {0}, FUEL}};
    for (unsigned i = 0; i < loop->size / loop->width; i++) {
        struct word word = source_of(next, i * words);
        if (words_in(word.value) != words ||
            !add_terms(&sums[i], word.value, word.index / words, 1))
            return false;
    }
    const int *high = sums[0].factors, *low = sums[1].factors;
    loop->combination = is_float(first) ? YK_COMBINE_ADD_FLOAT : YK_COMBINE_ADD;
    if (high[0] != 1 || low[0] != 0)
        return false;
    if (high[1] == 0 && low[1] == (loop->width < loop->size))
        return true;
    loop->combination = YK_COMBINE_ADD_FLOAT_PAIR;
    loop->width = loop->size;
    return is_float(first) && high[1] == 1 && low[1] == 0;
}

enum yk_combination opposite_of(enum yk_combination extreme)
{
    static const enum yk_combination pairs[][2] = {
        {YK_COMBINE_MIN_SIGNED, YK_COMBINE_MAX_SIGNED},
        {YK_COMBINE_MIN_UNSIGNED, YK_COMBINE_MAX_UNSIGNED},
        {YK_COMBINE_MIN_FLOAT, YK_COMBINE_MAX_FLOAT}};
    for (size_t i = 0; i < 2 * (sizeof pairs / sizeof *pairs); i++) {
        if (pairs[i / 2][i % 2] == extreme)
            return pairs[i / 2][!(i % 2)];
    }
    return YK_COMBINE_CHANGED;
}

/* For keeping its first operand where it holds. */
static enum yk_combination extreme_of(LLVMValueRef comparison)
{
    static const enum yk_combination of_integers[LLVMIntSLE + 1] = {
        [LLVMIntUGT] = YK_COMBINE_MAX_UNSIGNED, [LLVMIntUGE] = YK_COMBINE_MAX_UNSIGNED,
        [LLVMIntULT] = YK_COMBINE_MIN_UNSIGNED, [LLVMIntULE] = YK_COMBINE_MIN_UNSIGNED,
        [LLVMIntSGT] = YK_COMBINE_MAX_SIGNED,   [LLVMIntSGE] = YK_COMBINE_MAX_SIGNED,
        [LLVMIntSLT] = YK_COMBINE_MIN_SIGNED,   [LLVMIntSLE] = YK_COMBINE_MIN_SIGNED};
    static const enum yk_combination of_floats[LLVMRealPredicateTrue + 1] = {
        [LLVMRealOGT] = YK_COMBINE_MAX_FLOAT, [LLVMRealOGE] = YK_COMBINE_MAX_FLOAT,
        [LLVMRealUGT] = YK_COMBINE_MAX_FLOAT, [LLVMRealUGE] = YK_COMBINE_MAX_FLOAT,
        [LLVMRealOLT] = YK_COMBINE_MIN_FLOAT, [LLVMRealOLE] = YK_COMBINE_MIN_FLOAT,
        [LLVMRealULT] = YK_COMBINE_MIN_FLOAT, [LLVMRealULE] = YK_COMBINE_MIN_FLOAT};
    return LLVMIsAICmpInst(comparison) ? of_integers[LLVMGetICmpPredicate(comparison)]
                                       : of_floats[LLVMGetFCmpPredicate(comparison)];
}

enum yk_combination extreme_by(const struct update *update, LLVMValueRef comparison,
                               LLVMValueRef candidate)
{
    if (!LLVMIsACmpInst(comparison) || lanes_of(LLVMTypeOf(comparison)) > 1)
        return YK_COMBINE_CHANGED;
    if (are_same(update, LLVMGetOperand(comparison, 0), candidate))
        return extreme_of(comparison);
    return are_same(update, LLVMGetOperand(comparison, 1), candidate)
               ? opposite_of(extreme_of(comparison))
               : YK_COMBINE_CHANGED;
}

static enum yk_combination extreme_of_call(const struct call *call)
{
    struct element element = first_element(call->signature);
    enum yk_combination least = !element.is_integer ? YK_COMBINE_MIN_FLOAT
                                : element.is_signed ? YK_COMBINE_MIN_SIGNED
                                                    : YK_COMBINE_MIN_UNSIGNED;
    if (is_named(call, "min") || is_named(call, "fmin"))
        return least;
    return is_named(call, "max") || is_named(call, "fmax") ? opposite_of(least)
                                                           : YK_COMBINE_CHANGED;
}

static bool read_extreme(struct update *update)
{
    struct swap_loop *loop = update->loop;
    LLVMValueRef expected = LLVMGetOperand(loop->swap, 1);
    LLVMValueRef next = source_of(LLVMGetOperand(loop->swap, 2), 0).value;
    bool selects = LLVMIsASelectInst(next);
    if (!are_same(update, next, LLVMGetOperand(loop->swap, 2)) || lanes_of(LLVMTypeOf(next)) > 1 ||
        !(selects || (LLVMIsACallInst(next) && LLVMGetNumArgOperands(next) == 2)))
        return false;
    unsigned side = are_same(update, LLVMGetOperand(next, selects), expected);
    update->candidate = LLVMGetOperand(next, selects + side);
    if (!are_same(update, LLVMGetOperand(next, selects + !side), expected) ||
        contains(&update->dependents, update->candidate))
        return false;
    if (selects) {
        LLVMValueRef test = LLVMGetOperand(next, 0);
        enum yk_combination extreme = extreme_by(update, test, update->candidate);
        bool is_of_both = extreme == opposite_of(extreme_by(update, test, expected));
        loop->combination = !is_of_both ? YK_COMBINE_CHANGED
                            : side      ? opposite_of(extreme)
                                        : extreme;
    } else {
        struct call call = read_call(update->translation, next, NULL);
        loop->combination = extreme_of_call(&call);
    }
    return loop->combination;
}

bool read_update(struct update *update)
{
    struct swap_loop *loop = update->loop;
    loop->width = loop->size;
    if (!contains(&update->dependents, LLVMGetOperand(loop->swap, 2))) {
        update->candidate = LLVMGetOperand(loop->swap, 2);
        return true;
    }
    if (read_extreme(update))
        return true;
    update->candidate = NULL;
    return read_sum(update);
}
