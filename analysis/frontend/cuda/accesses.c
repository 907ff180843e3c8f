/* Loads, stores, atomics and copies. */
#include "analysis/frontend/cuda/translator.h"

enum {
    MOST_UNROLLED_PIECES = 16
};

/* CUDA programs read bytes as any type, and the alignment lets a driver join accesses. */
static const char *place(struct kernel *kernel, const struct route *route, const char *distance,
                         const char *type, uint64_t alignment, bool is_volatile)
{
    alignment = alignment < 16 ? alignment : 16;
    const char *name = format("yk_%s_%" PRIu64, type, alignment);
    const char *definition = format(
        "typedef %s __attribute__((may_alias, aligned(%" PRIu64 "))) %s;", type, alignment, name);
    declare(&kernel->unit->declarations, strcmp(type, "double") == 0
                                             ? format("#ifdef cl_khr_fp64\n%s\n#endif", definition)
                                             : definition);
    /* In shared memory, barriers have taken the place of `volatile`. */
    is_volatile &= strcmp(route->space, "global") == 0;
    return format("*(%s%s %s *)%s", is_volatile ? "volatile " : "", route->space, name,
                  distance ? format("(%s + %s)", route->bytes, distance) : route->bytes);
}

static bool is_volatile(LLVMValueRef access)
{
    return LLVMGetVolatile(access) || LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic;
}

static const char *stored_type(struct kernel *kernel, LLVMTypeRef type)
{
    const char *text = type_text(kernel, type);
    return strcmp(text, "long") == 0 ? "ulong" : strcmp(text, "bool") == 0 ? "uchar" : text;
}

static bool is_power_of_2(uint64_t number)
{
    return (number & (number - 1)) == 0;
}

void emit_load(struct kernel *kernel, LLVMValueRef load)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    uint64_t size = LLVMStoreSizeOfType(kernel->unit->layout, type);
    struct list routes = routes_of(kernel, LLVMGetOperand(load, 0), false);
    for (size_t i = 0; i < routes.count; i++) {
        const struct route *route = routes.items[i];
        const char *bits = "0";
        if (is_power_of_2(size))
            bits = place(kernel, route, NULL, stored_type(kernel, type), LLVMGetAlignment(load),
                         is_volatile(load));
        for (uint64_t byte = 0; !is_power_of_2(size) && byte < size; byte++)
            bits =
                format("%s | (ulong)%s << %" PRIu64, bits,
                       place(kernel, route, format("%" PRIu64, byte), "uchar", 1, false), 8 * byte);
        emit(kernel, "%s{", route->condition);
        emit_assignment(kernel, load,
                        has_kind(load, LLVMIntegerTypeKind) ? narrowed(kernel, type, bits) : bits);
        emit(kernel, "}");
    }
}

static void forbid_escape(struct kernel *kernel, const struct list *origins, LLVMValueRef target)
{
    for (size_t i = 0; i < origins->count && may_lie_in(kernel, target, SPACE_GLOBAL); i++) {
        if (((struct origin *)origins->items[i])->kind != ORIGIN_UNKNOWN)
            unsupported(kernel, "pointers stored in device memory, such as the one that is "
                                "written here");
    }
}

void emit_store(struct kernel *kernel, LLVMValueRef store)
{
    LLVMValueRef stored = LLVMGetOperand(store, 0), pointer = LLVMGetOperand(store, 1);
    LLVMTypeRef type = LLVMTypeOf(stored);
    if (LLVMIsUndef(stored))
        return;
    bool is_pointer = has_kind(stored, LLVMPointerTypeKind);
    if (is_pointer)
        forbid_escape(kernel, origins_for(kernel, stored), pointer);
    const char *bits = is_pointer ? address_of(kernel, stored) : text_for(kernel, stored);
    uint64_t size = LLVMStoreSizeOfType(kernel->unit->layout, type);
    struct list routes = routes_of(kernel, pointer, true);
    for (size_t i = 0; i < routes.count; i++) {
        const struct route *route = routes.items[i];
        if (is_power_of_2(size))
            emit(kernel, "%s%s = %s;", route->condition,
                 place(kernel, route, NULL, stored_type(kernel, type), LLVMGetAlignment(store),
                       is_volatile(store)),
                 bits);
        for (uint64_t byte = 0; !is_power_of_2(size) && byte < size; byte++)
            emit(kernel, "%s%s = (uchar)(%s >> %" PRIu64 ");", route->condition,
                 place(kernel, route, format("%" PRIu64, byte), "uchar", 1, false), bits, 8 * byte);
    }
}

static const char *atomic_operation(struct kernel *kernel, LLVMValueRef atomic, bool *is_signed)
{
    static const char *const names[] = {
        [LLVMAtomicRMWBinOpXchg] = "xchg", [LLVMAtomicRMWBinOpAdd] = "add",
        [LLVMAtomicRMWBinOpSub] = "sub",   [LLVMAtomicRMWBinOpAnd] = "and",
        [LLVMAtomicRMWBinOpOr] = "or",     [LLVMAtomicRMWBinOpXor] = "xor",
        [LLVMAtomicRMWBinOpMax] = "max",   [LLVMAtomicRMWBinOpMin] = "min",
        [LLVMAtomicRMWBinOpUMax] = "max",  [LLVMAtomicRMWBinOpUMin] = "min"};
    *is_signed = false;
    if (!LLVMIsAAtomicRMWInst(atomic))
        return "cmpxchg";
    size_t operation = LLVMGetAtomicRMWBinOp(atomic);
    if (operation >= sizeof names / sizeof *names || !names[operation])
        unsupported(kernel, "this atomic operation");
    *is_signed = operation == LLVMAtomicRMWBinOpMax || operation == LLVMAtomicRMWBinOpMin;
    return names[operation];
}

/* A compare-and-swap's variable holds only the old value. */
void emit_atomic(struct kernel *kernel, LLVMValueRef atomic)
{
    bool is_signed;
    const char *operation = atomic_operation(kernel, atomic, &is_signed);
    const char *type = type_text(kernel, LLVMTypeOf(LLVMGetOperand(atomic, 1)));
    bool is_wide = strcmp(type, "ulong") == 0;
    if (!is_wide && strcmp(type, "uint") != 0)
        unsupported(kernel, "this atomic operation on the type %s", type);
    if (is_wide)
        declare(&kernel->unit->declarations,
                "#ifdef cl_khr_int64_base_atomics\n"
                "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n#endif\n"
                "#ifdef cl_khr_int64_extended_atomics\n"
                "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n#endif");
    type += is_signed;
    const char *operands = "";
    for (int i = 1; i < LLVMGetNumOperands(atomic); i++)
        operands =
            format("%s, (%s)%s", operands, type, text_for(kernel, LLVMGetOperand(atomic, i)));

    /* Only an atomic whose result is dropped counts as a reduction, which can be split. */
    const char *result =
        LLVMGetFirstUse(atomic) ? format("%s = ", value_for(kernel, atomic)->name) : "";
    struct list routes = routes_of(kernel, LLVMGetOperand(atomic, 0), true);
    for (size_t i = 0; i < routes.count; i++) {
        const struct route *route = routes.items[i];
        if (route->is_private)
            unsupported(kernel, "atomics on a thread's own variables");
        emit(kernel, "%s%s%s_%s((volatile %s %s *)%s%s);", route->condition, result,
             is_wide ? "atom" : "atomic", operation, route->space, type, route->bytes, operands);
    }
}

static uint64_t argument_alignment(LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef stated = LLVMGetCallSiteEnumAttribute(
        call, index + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
    return stated ? LLVMGetEnumAttributeValue(stated) : 1;
}

/* `from` is NULL for a fill. */
static void emit_pieces(struct kernel *kernel, LLVMValueRef call, const struct route *to,
                        const struct route *from)
{
    LLVMValueRef length = LLVMGetOperand(call, 2);
    uint64_t size = LLVMIsAConstantInt(length) ? LLVMConstIntGetZExtValue(length) : 1;
    uint64_t alignment =
        argument_alignment(call, 0) | (from ? argument_alignment(call, 1) : 0) | 16;
    /* Pieces of 4 bytes are the scalars of most structs, and a merge compares by scalars. */
    uint64_t piece = (size | alignment | 4) & -(size | alignment | 4);
    const char *type = unsigned_type(8 * (unsigned)piece);
    const char *filling =
        from ? NULL
             : format("(%s)(%s * 0x1010101u)", type, text_for(kernel, LLVMGetOperand(call, 1)));
    bool moves = LLVMIsAMemMoveInst(call);
    if (LLVMIsAConstantInt(length) && size <= MOST_UNROLLED_PIECES * piece && !moves) {
        for (uint64_t at = 0; at < size; at += piece) {
            const char *distance = format("%" PRIu64, at);
            uint64_t known = (alignment | at) & -(alignment | at);
            emit(kernel, "%s yk_piece_%" PRIu64 " = %s;", type, at,
                 from ? place(kernel, from, distance, type, known, false) : filling);
        }
        for (uint64_t at = 0; at < size; at += piece)
            emit(kernel, "%s = yk_piece_%" PRIu64 ";",
                 place(kernel, to, format("%" PRIu64, at), type,
                       (alignment | at) & -(alignment | at), false),
                 at);
        return;
    }
    const char *bytes = text_for(kernel, length), *distance = "yk_byte";
    if (moves)
        distance = format("(%s <= %s ? yk_byte : %s - %" PRIu64 " - yk_byte)",
                          address_of(kernel, LLVMGetOperand(call, 0)),
                          address_of(kernel, LLVMGetOperand(call, 1)), bytes, piece);
    emit(kernel, "for (long yk_byte = 0; yk_byte < (long)%s; yk_byte += %" PRIu64 ") %s = %s;",
         bytes, piece, place(kernel, to, distance, type, piece, false),
         from ? place(kernel, from, distance, type, piece, false) : filling);
}

void emit_block_transfer(struct kernel *kernel, LLVMValueRef call)
{
    bool fills = LLVMIsAMemSetInst(call);
    struct list targets = routes_of(kernel, LLVMGetOperand(call, 0), true), sources = {0};
    if (fills)
        append(&sources, NULL);
    else
        sources = routes_of(kernel, LLVMGetOperand(call, 1), false);
    for (size_t i = 0; i < targets.count; i++) {
        for (size_t j = 0; j < sources.count; j++) {
            const struct route *to = targets.items[i], *from = sources.items[j];
            emit(kernel, "%s%s{", to->condition, from ? from->condition : "");
            emit_pieces(kernel, call, to, from);
            emit(kernel, "}");
        }
    }
}
