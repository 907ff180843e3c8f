/* Loads and stores: which buffers a pointer may lie in, and what is known of a loaded value. */
#include "analysis/frontend/call.h"
#include "analysis/frontend/indices.h"
#include "analysis/frontend/lock_step.h"
#include "analysis/frontend/module.h"
#include "analysis/frontend/scalars.h"
#include "analysis/frontend/swaps.h"

enum {
    /* Accesses that join lie close together, and a bound keeps long kernels linear. */
    JOIN_WINDOW = 256,
};

static bool may_be(const struct origins *origins, LLVMValueRef pointer, LLVMValueRef parameter)
{
    for (size_t i = 0; i < origins->objects.count; i++) {
        if (origins->objects.items[i] == parameter)
            return true;
    }
    /* Global and constant memory are one to most drivers, so a cast through an integer works. */
    return origins->others.count && space_of(pointer) != SPACE_PRIVATE &&
           space_of(pointer) != SPACE_LOCAL;
}

void note_access(struct translation *translation, struct access access)
{
    LLVMValueRef parameter = LLVMGetParam(translation->kernel, access.parameter);
    if (space_of(parameter) == SPACE_CONSTANT)
        access.effects &= YK_READS | YK_SYNCHRONISES | YK_ATOMIC;
    if (!(access.effects & (YK_READS | YK_WRITES)) || access.size == 0)
        return;
    struct access *noted = allocate(1, sizeof *noted);
    *noted = access;
    noted->condition = both(translation->condition, access.condition);
    noted->instruction = translation->instruction;
    append(&translation->accesses, noted);
}

static struct node *condition_for(struct translation *translation, const struct origins *origins,
                                  LLVMValueRef pointer, unsigned parameter)
{
    if (!may_be(origins, pointer, LLVMGetParam(translation->kernel, parameter)))
        return NULL;
    return !origins->others.count && origins->objects.count == 1
               ? truth(true)
               : equal(value_of(translation, pointer)->lanes[ORIGIN], constant(32, parameter));
}

struct node *points_into(struct translation *translation, LLVMValueRef pointer, unsigned parameter)
{
    struct origins origins = origins_of(pointer);
    return condition_for(translation, &origins, pointer, parameter);
}

void add_access(struct translation *translation, LLVMValueRef pointer, struct node *distance,
                uint64_t size, unsigned effects)
{
    struct origins origins = origins_of(pointer);
    struct node **lanes = value_of(translation, pointer)->lanes;
    struct node *offset = distance ? binary(YK_ADD, 0, lanes[OFFSET], distance) : lanes[OFFSET];
    if (may_be_local(pointer))
        note_local_access(translation, pointer, offset, size, effects);
    for (unsigned i = 0; i < translation->facts.parameter_count; i++) {
        struct node *condition = translation->facts.parameters[i].kind == YK_PARAMETER_BUFFER
                                     ? condition_for(translation, &origins, pointer, i)
                                     : NULL;
        if (condition)
            note_access(translation, (struct access){i, effects, size, offset, condition, NULL});
    }
}

void add_accesses(struct translation *translation, LLVMValueRef pointer, struct node *count,
                  struct node *stride, uint64_t size, unsigned effects)
{
    struct node *outer = translation->condition;
    struct node *each = make(YK_EACH, 64, 0, resize(count, 64, false), NULL);
    translation->condition = both(outer, less(each, each->operands[0], false));
    add_access(translation, pointer, binary(YK_MULTIPLY, 0, each, stride), size, effects);
    translation->condition = outer;
}

void access_every_buffer(struct translation *translation)
{
    for (unsigned i = 0; i < translation->facts.parameter_count; i++) {
        const struct yk_parameter *parameter = &translation->facts.parameters[i];
        bool is_buffer = parameter->kind == YK_PARAMETER_BUFFER;
        unsigned writes = is_buffer || parameter->written ? yk_writes(YK_ANY_SCALARS) : 0;
        if (is_buffer || parameter->kind == YK_PARAMETER_IMAGE)
            note_access(translation, (struct access){i, YK_READS | writes | YK_SYNCHRONISES, 1,
                                                     unknown(64, NULL), truth(true), NULL});
    }
}

void join_accesses(struct translation *translation, size_t first)
{
    struct access **accesses = (struct access **)translation->accesses.items;
    size_t kept = first;
    for (size_t i = first; i < translation->accesses.count; i++) {
        struct access *access = accesses[i];
        for (size_t j = kept; j > first && kept - j < JOIN_WINDOW; j--) {
            const struct access *other = accesses[j - 1];
            if (other->parameter != access->parameter || other->offset != access->offset ||
                other->size != access->size || other->effects != access->effects ||
                (access->effects & YK_ATOMIC))
                continue;
            struct node *joined = join(other->condition, access->condition);
            if (joined) {
                access->condition = joined;
                memmove(&accesses[j - 1], &accesses[j], (kept-- - j) * sizeof *accesses);
            }
        }
        accesses[kept++] = access;
    }
    translation->accesses.count = kept;
}

static unsigned synchronisation(struct translation *translation, LLVMValueRef instruction,
                                LLVMValueRef pointer)
{
    bool atomic = LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
    translation->fenced |= atomic && space_of(pointer) != SPACE_LOCAL;
    if (atomic)
        return YK_SYNCHRONISES | YK_ATOMIC;
    return LLVMGetVolatile(instruction) ? YK_SYNCHRONISES : 0;
}

static bool is_copy(LLVMValueRef user)
{
    return LLVMIsAMemCpyInst(user) || LLVMIsAMemMoveInst(user);
}

/* The values that a table of integers can hold. */
struct contents {
    unsigned width;
    int64_t least, most;
};

static bool add_constant(struct contents *contents, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(type) == contents->width) {
        int64_t number = LLVMConstIntGetSExtValue(value);
        contents->least = number < contents->least ? number : contents->least;
        contents->most = number > contents->most ? number : contents->most;
        return true;
    }
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (!LLVMIsConstant(value) || LLVMIsUndef(value) ||
        (kind != LLVMArrayTypeKind && kind != LLVMStructTypeKind && kind != LLVMVectorTypeKind))
        return false;
    LLVMValueRef element;
    for (unsigned i = 0; (element = LLVMGetAggregateElement(value, i)); i++) {
        if (!add_constant(contents, element))
            return false;
    }
    return !LLVMIsAConstantExpr(value);
}

static bool add_table(struct contents *contents, LLVMValueRef table)
{
    return LLVMIsAGlobalVariable(table) && LLVMIsGlobalConstant(table) &&
           LLVMGetInitializer(table) && add_constant(contents, LLVMGetInitializer(table));
}

/* Whether nothing changes the object but constants, which go to `contents` unless that is NULL. */
static bool holds_still(LLVMValueRef pointer, struct contents *contents)
{
    EACH_USER(user, pointer) {
        bool still;
        if (derives_pointer(opcode_of(user)))
            still = holds_still(user, contents);
        else if (is_copy(user))
            still = LLVMGetOperand(user, 0) != pointer ||
                    (contents && add_table(contents, LLVMGetOperand(user, 1)));
        else if (LLVMIsAStoreInst(user))
            still = contents && LLVMGetAlignment(user) * 8 >= contents->width &&
                    add_constant(contents, LLVMGetOperand(user, 0));
        else if (LLVMIsAIntrinsicInst(user)) /* inlining marks where a variable lives */
            still = starts_with(name_of(LLVMGetCalledValue(user)), "llvm.lifetime.");
        else
            still = LLVMIsALoadInst(user);
        if (!still)
            return false;
    }
    return true;
}

static void load_from_argument(struct translation *translation, LLVMValueRef parameter,
                               struct node *offset, struct value *result)
{
    int64_t number = value_of(translation, parameter)->lanes[ORIGIN]->detail;
    if (translation->facts.parameters[number].kind != YK_PARAMETER_VALUE ||
        !holds_still(parameter, NULL))
        return;
    for (unsigned i = 0; i < result->lane_count; i++) {
        unsigned width = result->lanes[i]->width;
        /* At an offset that the evaluator cannot pin down, the offset's own scope counts. */
        result->lanes[i] = make(YK_ARGUMENT, width, number,
                                binary(YK_ADD, 0, offset, constant(64, i * width / 8)), NULL);
    }
}

static void load_from_table(LLVMValueRef load, LLVMValueRef table, struct value *result)
{
    struct contents contents = {result->lanes[0]->width, INT64_MAX, INT64_MIN};
    bool known =
        LLVMIsAAllocaInst(table) ? holds_still(table, &contents) : add_table(&contents, table);
    if (!known || contents.least > contents.most || LLVMGetAlignment(load) * 8 < contents.width)
        return;
    for (unsigned i = 0; i < result->lane_count; i++) {
        const struct node *fresh = result->lanes[i];
        result->lanes[i] = make_scoped(YK_BETWEEN, contents.width, fresh->detail,
                                       constant(contents.width, contents.least),
                                       constant(contents.width, contents.most), NULL, fresh->scope);
    }
}

/* A vector of three may be accessed as one of four. */
static uint64_t accessed_bytes(const struct translation *translation, LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind
               ? LLVMABISizeOfType(translation->layout, type)
               : LLVMStoreSizeOfType(translation->layout, type);
}

void translate_load(struct translation *translation, LLVMValueRef load, struct value *result)
{
    LLVMValueRef pointer = LLVMGetOperand(load, 0);
    LLVMTypeRef type = LLVMTypeOf(load);
    unsigned shared = synchronisation(translation, load, pointer);
    uint64_t size = accessed_bytes(translation, type);
    const struct swap_loop *loop = look_up(&translation->swap_loops, load);
    if (loop) {
        if (size > loop->size)
            add_access(translation, pointer, constant(64, loop->size), size - loop->size,
                       YK_READS | shared);
        return;
    }
    add_access(translation, pointer, NULL, size, YK_READS | shared);

    LLVMValueRef object = sole_origin_of(pointer);
    if (!object || result->lane_count == 0 || is_pointer(load) || result->lanes[0]->width % 8)
        return;
    if (!shared)
        load_from_buffer(translation, pointer, NULL, result);
    if (LLVMIsAArgument(object))
        load_from_argument(translation, object, value_of(translation, pointer)->lanes[OFFSET],
                           result);
    else
        load_from_table(load, object, result);
}

/* A driver may leave out the part of a store that is undefined or that puts back what was there,
 * as in `p[i].x = 1`, which Clang turns into a load and a store of the whole vector. */
static bool is_wholly_new(LLVMValueRef stored, LLVMValueRef pointer, unsigned depth)
{
    if (LLVMIsALoadInst(stored))
        return LLVMGetOperand(stored, 0) != pointer;
    if (depth == 0 || (!LLVMIsAInsertElementInst(stored) && !LLVMIsAShuffleVectorInst(stored)))
        return depth > 0;
    return is_wholly_new(LLVMGetOperand(stored, 0), pointer, depth - 1) &&
           (LLVMIsAInsertElementInst(stored) ||
            is_wholly_new(LLVMGetOperand(stored, 1), pointer, depth / 2));
}

/* Clang stores a vector of three as one of four whose last lane is undefined. */
static uint64_t defined_bytes(const struct translation *translation, LLVMValueRef stored)
{
    LLVMTypeRef type = LLVMTypeOf(stored);
    uint64_t size = LLVMStoreSizeOfType(translation->layout, type);
    if (LLVMIsUndef(stored))
        return 0;
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
        return size;
    unsigned count = LLVMGetVectorSize(type), defined = 0;
    for (; defined < count; defined++) {
        LLVMValueRef lane =
            LLVMIsConstant(stored) ? LLVMGetAggregateElement(stored, defined) : NULL;
        if ((lane && LLVMIsUndef(lane)) ||
            (LLVMIsAShuffleVectorInst(stored) && LLVMGetMaskValue(stored, defined) < 0))
            break;
    }
    return defined * LLVMStoreSizeOfType(translation->layout, LLVMGetElementType(type));
}

void translate_store(struct translation *translation, LLVMValueRef store)
{
    LLVMValueRef stored = LLVMGetOperand(store, 0), pointer = LLVMGetOperand(store, 1);
    uint64_t size = accessed_bytes(translation, LLVMTypeOf(stored));
    unsigned effects = yk_writes(scalars_written_by(translation->layout, store, size)) |
                       synchronisation(translation, store, pointer);
    bool is_new = is_wholly_new(stored, pointer, 32);
    uint64_t sure = is_new ? defined_bytes(translation, stored) : 0;
    if (!is_new && lanes_of(LLVMTypeOf(stored)) > 1)
        effects |= YK_REWRITES;
    add_access(translation, pointer, NULL, sure, effects | YK_SURELY);
    if (sure < size)
        add_access(translation, pointer, NULL, size, effects);
}

static enum yk_combination combination_of(LLVMValueRef atomic)
{
    static const enum yk_combination combinations[] = {
        [LLVMAtomicRMWBinOpAdd] = YK_COMBINE_ADD,
        [LLVMAtomicRMWBinOpSub] = YK_COMBINE_ADD,
        [LLVMAtomicRMWBinOpAnd] = YK_COMBINE_AND,
        [LLVMAtomicRMWBinOpOr] = YK_COMBINE_OR,
        [LLVMAtomicRMWBinOpXor] = YK_COMBINE_XOR,
        [LLVMAtomicRMWBinOpMax] = YK_COMBINE_MAX_SIGNED,
        [LLVMAtomicRMWBinOpMin] = YK_COMBINE_MIN_SIGNED,
        [LLVMAtomicRMWBinOpUMax] = YK_COMBINE_MAX_UNSIGNED,
        [LLVMAtomicRMWBinOpUMin] = YK_COMBINE_MIN_UNSIGNED,
    };
    if (!LLVMIsAAtomicRMWInst(atomic) || LLVMGetFirstUse(atomic))
        return YK_COMBINE_CHANGED;
    size_t operation = LLVMGetAtomicRMWBinOp(atomic);
    return operation < sizeof combinations / sizeof *combinations ? combinations[operation]
                                                                  : YK_COMBINE_CHANGED;
}

void translate_atomic(struct translation *translation, LLVMValueRef atomic)
{
    uint64_t size = LLVMStoreSizeOfType(translation->layout, LLVMTypeOf(LLVMGetOperand(atomic, 1)));
    enum yk_combination combination =
        size == 4 || size == 8 ? combination_of(atomic) : YK_COMBINE_CHANGED;
    size_t before = translation->accesses.count;
    add_access(translation, LLVMGetOperand(atomic, 0), NULL, size,
               YK_ATOMIC | yk_writes(size) |
                   (combination ? yk_combines(combination) : YK_READS | YK_SYNCHRONISES));
    translation->fenced |= translation->accesses.count > before;
}
