/* Offsets, tags and addresses, and the way from a pointer to its bytes. */
#include "analysis/frontend/cuda/translator.h"

/* Far from the host's addresses and from the tables. */
#define FIRST_ARRAY_ADDRESS (UINT64_C(1) << 62)

static struct origin *first_origin(struct kernel *kernel, LLVMValueRef pointer)
{
    const struct list *origins = origins_for(kernel, pointer);
    return origins->count ? origins->items[0] : kernel->origins.items[0];
}

/* The address at which the whole object starts. */
static const char *floor_of(struct kernel *kernel, struct origin *origin)
{
    if (origin->kind == ORIGIN_UNKNOWN)
        return "0ul";
    if (origin->kind == ORIGIN_POINTER || origin->kind == ORIGIN_VARIABLE) {
        origin->needs_base = true;
        return format("yk_base_%s", origin->name);
    }
    return format("%#" PRIx64 "ul", origin->kind == ORIGIN_TABLE
                                        ? kernel->unit->image.variables[origin->index].address
                                        : FIRST_ARRAY_ADDRESS + ((uint64_t)origin->tag << 32));
}

static const char *shifted(const struct origin *origin, const char *start)
{
    return origin->shift ? format("(%s + %s)", start, origin->shift) : start;
}

const char *base_of(struct kernel *kernel, struct origin *origin)
{
    return shifted(origin, floor_of(kernel, origin));
}

bool has_tag(struct kernel *kernel, LLVMValueRef value)
{
    return has_kind(value, LLVMPointerTypeKind) && origins_for(kernel, value)->count > 1;
}

const char *tag_of(struct kernel *kernel, LLVMValueRef pointer)
{
    if (!has_tag(kernel, pointer))
        return format("%u", first_origin(kernel, pointer)->tag);
    if (!LLVMIsAInstruction(pointer))
        unsupported(kernel, "this constant expression of several addresses");
    return format("%s_tag", value_for(kernel, pointer)->name);
}

const char *address_of(struct kernel *kernel, LLVMValueRef pointer)
{
    const struct list *origins = origins_for(kernel, pointer);
    const char *base = base_of(kernel, first_origin(kernel, pointer));
    for (size_t i = 1; i < origins->count; i++) {
        struct origin *origin = origins->items[i];
        base = format("(%s == %u ? %s : %s)", tag_of(kernel, pointer), origin->tag,
                      base_of(kernel, origin), base);
    }
    return format("(%s + (ulong)%s)", base, text_for(kernel, pointer));
}

/* A pointer without an origin, such as null, keeps its address as an offset from the first. */
const char *offset_within(struct kernel *kernel, LLVMValueRef pointer, LLVMValueRef target)
{
    const char *text = text_for(kernel, pointer);
    if (!has_kind(pointer, LLVMPointerTypeKind) || origins_for(kernel, pointer)->count ||
        LLVMIsUndef(pointer))
        return text;
    return format("(long)((ulong)%s - %s)", text, base_of(kernel, first_origin(kernel, target)));
}

const char *tag_within(struct kernel *kernel, LLVMValueRef pointer, LLVMValueRef target)
{
    return origins_for(kernel, pointer)->count ? tag_of(kernel, pointer)
                                               : format("%u", first_origin(kernel, target)->tag);
}

/* Objects do not overlap, so an address lies in the one that starts closest below it. */
void emit_assignment(struct kernel *kernel, LLVMValueRef value, const char *bits)
{
    const char *name = value_for(kernel, value)->name;
    if (!has_kind(value, LLVMPointerTypeKind)) {
        emit(kernel, "%s = %s;", name, bits);
        return;
    }
    const struct list *origins = origins_for(kernel, value);
    struct origin *first = first_origin(kernel, value);
    if (origins->count < 2) {
        emit(kernel, "%s = %s - %s;", name, bits, base_of(kernel, first));
        return;
    }
    kernel->searches_origins = true;
    emit(kernel, "{ ulong yk_address = %s, yk_closest;", bits);
    for (size_t i = 0; i < origins->count; i++) {
        struct origin *origin = origins->items[i];
        const char *distance = format("yk_address - %s", floor_of(kernel, origin));
        emit(kernel, "%s{ yk_closest = %s; %s = yk_address - %s; %s_tag = %u; }",
             i ? format("if (%s < yk_closest) ", distance) : "", distance, name,
             base_of(kernel, origin), name, origin->tag);
    }
    emit(kernel, "}");
}

bool may_lie_in(struct kernel *kernel, LLVMValueRef pointer, enum space space)
{
    const struct list *origins = origins_for(kernel, pointer);
    for (size_t i = 0; i < origins->count; i++) {
        if (((struct origin *)origins->items[i])->space == space)
            return true;
    }
    return false;
}

static const char *start_of(struct kernel *kernel, const struct origin *origin, const char *space)
{
    return format("(%s char *)%s%s", space, origin->kind == ORIGIN_STRUCT ? "&" : "",
                  origin->kind == ORIGIN_TABLE ? declare_table(kernel, origin->index)
                                               : origin->name);
}

static bool is_null(LLVMValueRef pointer)
{
    while (opcode_in(pointer) == LLVMGetElementPtr || opcode_in(pointer) == LLVMAddrSpaceCast)
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAConstantPointerNull(pointer) || LLVMIsUndef(pointer);
}

struct list routes_of(struct kernel *kernel, LLVMValueRef pointer, bool writes)
{
    static const char *const spaces[] = {"private", "local", "global", "constant"};
    const struct list *origins = origins_for(kernel, pointer);
    if (may_lie_in(kernel, pointer, SPACE_UNKNOWN))
        unsupported(kernel, "pointers stored in device memory, such as the one that is used here");
    if (!origins->count && !is_null(pointer))
        unsupported(kernel, "pointers that are made from integers, or passed inside a union");

    struct list routes = {0};
    for (enum space space = SPACE_PRIVATE; space < (writes ? SPACE_CONSTANT : SPACE_UNKNOWN);
         space++) {
        const char *start = NULL, *condition = NULL;
        size_t count = 0;
        for (size_t i = 0; i < origins->count; i++) {
            struct origin *origin = origins->items[i];
            if (origin->space != space)
                continue;
            origin->is_accessed = true;
            origin->is_written |= writes;
            const char *own = shifted(origin, start_of(kernel, origin, spaces[space]));
            const char *test = format("%s == %u", tag_of(kernel, pointer), origin->tag);
            start = count ? format("(%s ? %s : %s)", test, own, start) : own;
            condition = count++ ? format("%s || %s", condition, test) : test;
        }
        if (!count)
            continue;
        struct route *route = allocate(1, sizeof *route);
        *route = (struct route){
            count < origins->count ? format("if (%s) ", condition) : "", spaces[space],
            format("(%s + %s)", start, text_for(kernel, pointer)), space == SPACE_PRIVATE};
        append(&routes, route);
    }
    return routes;
}
