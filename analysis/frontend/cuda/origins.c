/* Which objects each pointer may lie in, also after a way through integers or private memory. */
#include "analysis/frontend/cuda/translator.h"

enum {
    NVPTX_SHARED = 3,
    POINTER_BYTES = 8,
};

#define ANYWHERE INT64_MIN

/* A pointer into `origin` may be stored at this offset. */
struct slot {
    int64_t offset;
    struct origin *origin;
};

static struct origin *new_origin(struct kernel *kernel, enum origin_kind kind, enum space space,
                                 const char *name)
{
    struct origin *origin = allocate(1, sizeof *origin);
    *origin = (struct origin){
        .kind = kind, .space = space, .tag = (unsigned)kernel->origins.count, .name = name};
    append(&kernel->origins, origin);
    return origin;
}

static struct origin *unknown_origin(const struct kernel *kernel)
{
    return kernel->origins.items[0];
}

static bool add_origin(struct list *origins, struct origin *origin)
{
    for (size_t i = 0; i < origins->count; i++) {
        if (origins->items[i] == origin)
            return false;
    }
    append(origins, origin);
    return true;
}

static bool add_origins(struct list *origins, const struct list *more)
{
    bool grew = false;
    for (size_t i = 0; i < more->count; i++)
        grew |= add_origin(origins, more->items[i]);
    return grew;
}

static bool add_slot(struct origin *holder, int64_t offset, struct origin *origin)
{
    for (size_t i = 0; i < holder->slots.count; i++) {
        const struct slot *slot = holder->slots.items[i];
        if (slot->origin == origin && (slot->offset == offset || slot->offset == ANYWHERE))
            return false;
    }
    struct slot *slot = allocate(1, sizeof *slot);
    *slot = (struct slot){offset, origin};
    append(&holder->slots, slot);
    return true;
}

static void add_fields(struct kernel *kernel, struct origin *holder, LLVMTypeRef type,
                       uint64_t offset)
{
    LLVMTargetDataRef layout = kernel->unit->layout;
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMPointerTypeKind) {
        const char *name = format("%s_at_%" PRIu64, holder->name, offset);
        struct origin *field =
            new_origin(kernel, ORIGIN_POINTER, SPACE_GLOBAL, free_name(&kernel->names, name));
        field->index = holder->index;
        field->field = offset;
        add_slot(holder, (int64_t)offset, field);
    }
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        add_fields(kernel, holder, LLVMStructGetTypeAtIndex(type, i),
                   offset + LLVMOffsetOfElement(layout, type, i));
    for (unsigned i = 0; kind == LLVMArrayTypeKind && i < LLVMGetArrayLength(type); i++)
        add_fields(kernel, holder, LLVMGetElementType(type),
                   offset + i * LLVMABISizeOfType(layout, LLVMGetElementType(type)));
}

static void add_parameter(struct kernel *kernel, unsigned index)
{
    LLVMValueRef parameter = LLVMGetParam(kernel->function, index);
    struct value *value = value_for(kernel, parameter);
    const char *name = name_of(parameter);
    value->name = free_name(&kernel->names, copy_text(name, strcspn(name, ".")));
    if (!has_kind(parameter, LLVMPointerTypeKind))
        return;
    LLVMAttributeRef by_value = LLVMGetEnumAttributeAtIndex(
        kernel->function, index + 1, LLVMGetEnumAttributeKindForName("byval", strlen("byval")));
    struct origin *origin = new_origin(kernel, by_value ? ORIGIN_STRUCT : ORIGIN_POINTER,
                                       by_value ? SPACE_PRIVATE : SPACE_GLOBAL, value->name);
    origin->index = index;
    append(&value->origins, origin);
    value->name = "0l";
    if (!by_value && kernel->unit->purpose != YK_CUDA_TO_EXPLAIN)
        origin->shift = format("yk_offset_%s", origin->name);
    if (by_value) {
        LLVMTypeRef type = LLVMGetTypeAttributeValue(by_value);
        origin->size = LLVMABISizeOfType(kernel->unit->layout, type);
        origin->alignment = LLVMABIAlignmentOfType(kernel->unit->layout, type);
        add_fields(kernel, origin, type, 0);
    }
}

static struct origin *new_array(struct kernel *kernel, enum space space, LLVMValueRef object,
                                LLVMTypeRef type)
{
    struct origin *array =
        new_origin(kernel, ORIGIN_ARRAY, space, format("yk_array_%zu", kernel->origins.count));
    array->size = LLVMABISizeOfType(kernel->unit->layout, type);
    array->alignment = LLVMGetAlignment(object) ? LLVMGetAlignment(object) : 16;
    return array;
}

static struct origin *shared_origin(struct kernel *kernel, LLVMValueRef variable)
{
    if (!LLVMIsDeclaration(variable)) {
        struct origin *array =
            new_array(kernel, SPACE_LOCAL, variable, LLVMGlobalGetValueType(variable));
        /* Programs cast shared arrays to vectors, and count on the alignment that they get. */
        array->alignment = array->size >= 16 && array->alignment < 16 ? 16 : array->alignment;
        return array;
    }
    for (size_t i = 0; i < kernel->origins.count; i++) {
        if (((struct origin *)kernel->origins.items[i])->kind == ORIGIN_DYNAMIC)
            return kernel->origins.items[i];
    }
    return new_origin(kernel, ORIGIN_DYNAMIC, SPACE_LOCAL, "yk_dynamic");
}

static struct origin *variable_origin(struct kernel *kernel, LLVMValueRef variable)
{
    const struct unit *unit = kernel->unit;
    const char *name = plain_name(name_of(variable));
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == NVPTX_SHARED)
        return shared_origin(kernel, variable);
    for (size_t i = 0; i < unit->variables.count; i++) {
        if (unit->variables.items[i] != variable)
            continue;
        struct origin *origin = unit->image.variables[i].address
                                    ? new_origin(kernel, ORIGIN_TABLE, SPACE_CONSTANT, NULL)
                                    : new_origin(kernel, ORIGIN_VARIABLE, SPACE_GLOBAL,
                                                 free_name(&kernel->names, name));
        origin->index = i;
        return origin;
    }
    if (LLVMIsDeclaration(variable))
        unsupported(kernel, "a variable that another file defines (%s), without -rdc=true", name);
    unsupported(kernel, "pointers stored in device memory, as in the initial value of %s", name);
}

const struct list *origins_for(struct kernel *kernel, LLVMValueRef key)
{
    struct value *value = value_for(kernel, key);
    if (LLVMIsAGlobalVariable(key) && !value->origins.count)
        append(&value->origins, variable_origin(kernel, key));
    for (int i = 0; LLVMIsAConstantExpr(key) && i < LLVMGetNumOperands(key); i++)
        add_origins(&value->origins, origins_for(kernel, LLVMGetOperand(key, i)));
    return &value->origins;
}

bool walk_indices(LLVMTargetDataRef layout, LLVMValueRef element, int64_t *offset,
                  index_taker *take, void *context)
{
    bool is_fixed = true;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element);
    for (int i = 1; i < LLVMGetNumOperands(element); i++) {
        LLVMValueRef index = LLVMGetOperand(element, i);
        uint64_t number = LLVMIsAConstantInt(index) ? LLVMConstIntGetSExtValue(index) : 0, added;
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            added = LLVMOffsetOfElement(layout, type, (unsigned)number);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)number);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            added = number * LLVMABISizeOfType(layout, type);
        }
        *offset = (int64_t)((uint64_t)*offset + added);
        is_fixed &= LLVMIsAConstantInt(index) != NULL;
        if (take && !LLVMIsAConstantInt(index))
            take(index, LLVMABISizeOfType(layout, type), context);
    }
    return is_fixed;
}

/* The pointer's offset in its object, or ANYWHERE. */
static int64_t fixed_offset(const struct kernel *kernel, LLVMValueRef pointer)
{
    int64_t offset = 0;
    for (; opcode_in(pointer) == LLVMGetElementPtr || opcode_in(pointer) == LLVMAddrSpaceCast;
         pointer = LLVMGetOperand(pointer, 0)) {
        if (opcode_in(pointer) == LLVMGetElementPtr &&
            !walk_indices(kernel->unit->layout, pointer, &offset, NULL, NULL))
            return ANYWHERE;
    }
    return opcode_in(pointer) && !LLVMIsAAllocaInst(pointer) ? ANYWHERE : offset;
}

static bool is_followed(const struct origin *holder)
{
    return holder->space == SPACE_PRIVATE || holder->space == SPACE_LOCAL;
}

/* The slots among `size` bytes at the pointer, with offsets from there. */
static struct list slots_at(struct kernel *kernel, LLVMValueRef pointer, int64_t size)
{
    struct origin found = {0};
    int64_t start = fixed_offset(kernel, pointer);
    const struct list *holders = origins_for(kernel, pointer);
    for (size_t i = 0; i < holders->count; i++) {
        const struct origin *holder = holders->items[i];
        if (!is_followed(holder) && holder->kind != ORIGIN_TABLE)
            add_slot(&found, ANYWHERE, unknown_origin(kernel));
        for (size_t j = 0; j < holder->slots.count; j++) {
            const struct slot *slot = holder->slots.items[j];
            if (start == ANYWHERE || slot->offset == ANYWHERE)
                add_slot(&found, ANYWHERE, slot->origin);
            else if (slot->offset > start - POINTER_BYTES && slot->offset - start < size)
                add_slot(&found, slot->offset - start, slot->origin);
        }
    }
    return found.slots;
}

static struct list origins_in_slots(struct list slots)
{
    struct list origins = {0};
    for (size_t i = 0; i < slots.count; i++)
        add_origin(&origins, ((struct slot *)slots.items[i])->origin);
    return origins;
}

struct list origins_within(struct kernel *kernel, LLVMValueRef pointer)
{
    return origins_in_slots(slots_at(kernel, pointer, INT64_MAX));
}

/* Notes a pointer to `origin` that is stored `distance` bytes after `pointer`, among `size`. */
static bool note_stored(struct kernel *kernel, LLVMValueRef pointer, int64_t distance, int64_t size,
                        struct origin *origin)
{
    enum {
        MOST_LISTED_BYTES = 256
    };
    int64_t start = fixed_offset(kernel, pointer);
    const struct list *holders = origins_for(kernel, pointer);
    bool grew = false;
    for (size_t i = 0; i < holders->count; i++) {
        struct origin *holder = holders->items[i];
        if (!is_followed(holder))
            continue;
        /* The bound on the offset also ends a copy of an object onto itself. */
        if (start == ANYWHERE || (distance == ANYWHERE && size > MOST_LISTED_BYTES) ||
            (distance != ANYWHERE && (uint64_t)(start + distance) >= holder->size))
            grew |= add_slot(holder, ANYWHERE, origin);
        else if (distance != ANYWHERE)
            grew |= add_slot(holder, start + distance, origin);
        else
            for (int64_t at = 0; at + POINTER_BYTES <= size; at += POINTER_BYTES)
                grew |= add_slot(holder, start + at, origin);
    }
    return grew;
}

static bool follow_copy(struct kernel *kernel, LLVMValueRef copy)
{
    LLVMValueRef length = LLVMGetOperand(copy, 2);
    int64_t size = LLVMIsAConstantInt(length) ? LLVMConstIntGetSExtValue(length) : INT64_MAX;
    struct list slots = slots_at(kernel, LLVMGetOperand(copy, 1), size);
    bool grew = false;
    for (size_t i = 0; i < slots.count; i++) {
        const struct slot *slot = slots.items[i];
        grew |= note_stored(kernel, LLVMGetOperand(copy, 0), slot->offset, size, slot->origin);
    }
    return grew;
}

static bool can_hold_address(LLVMValueRef value)
{
    return has_kind(value, LLVMPointerTypeKind) ||
           (has_kind(value, LLVMIntegerTypeKind) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) == 64);
}

static bool follow_store(struct kernel *kernel, LLVMValueRef store)
{
    const struct list *origins = origins_for(kernel, LLVMGetOperand(store, 0));
    bool grew = false;
    for (size_t i = 0; i < origins->count; i++)
        grew |= note_stored(kernel, LLVMGetOperand(store, 1), 0, POINTER_BYTES, origins->items[i]);
    return grew;
}

/* A number from device memory that is added to a pointer is an index, and no pointer. */
static bool follow_arithmetic(struct kernel *kernel, LLVMValueRef sum, struct list *origins)
{
    bool grew = false;
    for (unsigned side = 0; side < 2; side++) {
        const struct list *more = origins_for(kernel, LLVMGetOperand(sum, side));
        bool is_alone = LLVMIsAConstantInt(LLVMGetOperand(sum, !side));
        for (size_t i = 0; i < more->count; i++) {
            if (is_alone || more->items[i] != unknown_origin(kernel))
                grew |= add_origin(origins, more->items[i]);
        }
    }
    return grew;
}

static bool follow(struct kernel *kernel, LLVMValueRef instruction)
{
    kernel->current = instruction;
    if (LLVMIsAStoreInst(instruction))
        return follow_store(kernel, instruction);
    if (LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction))
        return follow_copy(kernel, instruction);
    if (!can_hold_address(instruction))
        return false;
    struct list *origins = &value_for(kernel, instruction)->origins;
    if (LLVMIsALoadInst(instruction)) {
        struct list found =
            origins_in_slots(slots_at(kernel, LLVMGetOperand(instruction, 0), POINTER_BYTES));
        return add_origins(origins, &found);
    }
    if (LLVMIsABinaryOperator(instruction))
        return follow_arithmetic(kernel, instruction, origins);
    if (LLVMIsACallInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
        LLVMIsAExtractValueInst(instruction))
        return add_origin(origins, unknown_origin(kernel));
    bool grew = false;
    int count = LLVMIsAGetElementPtrInst(instruction) ? 1 : LLVMGetNumOperands(instruction);
    for (int i = 0; i < count; i++)
        grew |= add_origins(origins, origins_for(kernel, LLVMGetOperand(instruction, i)));
    return grew;
}

static void add_private_array(struct kernel *kernel, LLVMValueRef allocation)
{
    kernel->current = allocation;
    LLVMValueRef count = LLVMGetOperand(allocation, 0);
    if (!LLVMIsAConstantInt(count))
        unsupported(kernel, "arrays whose size is chosen at run time");
    struct origin *array =
        new_array(kernel, SPACE_PRIVATE, allocation, LLVMGetAllocatedType(allocation));
    array->size *= LLVMConstIntGetZExtValue(count);
    append(&value_for(kernel, allocation)->origins, array);
    value_for(kernel, allocation)->name = "0l";
}

void find_origins(struct kernel *kernel)
{
    new_origin(kernel, ORIGIN_UNKNOWN, SPACE_UNKNOWN, NULL);
    for (unsigned i = 0; i < LLVMCountParams(kernel->function); i++)
        add_parameter(kernel, i);
    for (size_t i = 0; i < kernel->instructions.count; i++) {
        if (LLVMIsAAllocaInst(kernel->instructions.items[i]))
            add_private_array(kernel, kernel->instructions.items[i]);
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < kernel->instructions.count; i++)
            grew |= follow(kernel, kernel->instructions.items[i]);
    }
}
