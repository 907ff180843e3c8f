#include "analysis/frontend/cuda/translator.h"

#include <math.h>

/* By way of an integer, so that a NaN keeps its bits. */
static uint64_t bits_of(LLVMValueRef number)
{
    if (LLVMIsAConstantFP(number))
        number = LLVMConstBitCast(number, has_kind(number, LLVMDoubleTypeKind)  ? LLVMInt64Type()
                                          : has_kind(number, LLVMFloatTypeKind) ? LLVMInt32Type()
                                                                                : LLVMInt16Type());
    return LLVMIsAConstantInt(number) ? LLVMConstIntGetZExtValue(number) : 0;
}

static bool lay_out(LLVMTargetDataRef layout, LLVMValueRef constant, char *bytes)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsNull(constant) || LLVMIsUndef(constant))
        return true;
    if (LLVMIsAFunction(constant))
        return memcpy(bytes, &(uint64_t){function_number(constant)}, sizeof(uint64_t));
    if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)) {
        uint64_t size = LLVMStoreSizeOfType(layout, type);
        if (size <= sizeof(uint64_t))
            memcpy(bytes, &(uint64_t){bits_of(constant)}, size);
        return size <= sizeof(uint64_t);
    }
    bool is_struct = has_kind(constant, LLVMStructTypeKind);
    if (!is_struct && !has_kind(constant, LLVMArrayTypeKind))
        return false;
    LLVMValueRef part;
    for (unsigned i = 0; (part = LLVMGetAggregateElement(constant, i)); i++) {
        uint64_t offset = is_struct ? LLVMOffsetOfElement(layout, type, i)
                                    : i * LLVMABISizeOfType(layout, LLVMTypeOf(part));
        if (!lay_out(layout, part, bytes + offset))
            return false;
    }
    return true;
}

char *constant_bytes(LLVMTargetDataRef layout, LLVMValueRef constant)
{
    /* The zeroes after it end a string, and fill up a table's last element. */
    char *bytes = allocate(LLVMABISizeOfType(layout, LLVMTypeOf(constant)) + sizeof(uint64_t), 1);
    return lay_out(layout, constant, bytes) ? bytes : NULL;
}

const char *constant_text(const struct kernel *kernel, LLVMValueRef pointer)
{
    while (opcode_in(pointer) == LLVMAddrSpaceCast)
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer) &&
                   LLVMGetInitializer(pointer)
               ? constant_bytes(kernel->unit->layout, LLVMGetInitializer(pointer))
               : NULL;
}

const char *literal(struct kernel *kernel, LLVMValueRef constant)
{
    const char *type = type_text(kernel, LLVMTypeOf(constant));
    uint64_t bits = bits_of(constant);
    if (!LLVMIsAConstantFP(constant))
        return strcmp(type, "uint") == 0 ? format("%" PRIu64 "u", bits)
                                         : format("((%s)%" PRIu64 "ul)", type, bits);
    LLVMBool is_inexact;
    double number = LLVMConstRealGetDouble(constant, &is_inexact);
    bool is_float = has_kind(constant, LLVMFloatTypeKind);
    return isfinite(number) ? format("(%a%s)", number, is_float ? "f" : "")
                            : format("as_%s(%#" PRIx64 "%s)", type, bits, is_float ? "u" : "ul");
}

const char *array_declarator(const char *name, uint64_t size, uint64_t alignment)
{
    /* Some drivers heed only the alignment of an element's type. */
    uint64_t unit = alignment < 16 ? alignment : 16;
    return format("%s %s[%" PRIu64 "] __attribute__((aligned(%" PRIu64 ")))",
                  unit == 16 ? "uint4" : unsigned_type(8 * (unsigned)unit), name,
                  size ? (size + unit - 1) / unit : 1, alignment);
}

const char *declare_table(struct kernel *kernel, size_t variable)
{
    struct unit *unit = kernel->unit;
    const char *name = format("yk_table_%zu", variable);
    if (has_string(&unit->names, name))
        return name;
    append(&unit->names, name);

    /* With elements of their own size, the analysis knows the range of a lookup. */
    LLVMValueRef table = unit->variables.items[variable];
    LLVMTypeRef type = LLVMGlobalGetValueType(table);
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = LLVMGetElementType(type);
    uint64_t size = LLVMABIAlignmentOfType(unit->layout, type), alignment = LLVMGetAlignment(table);
    size = size < sizeof(uint64_t) ? size : sizeof(uint64_t);
    struct yk_blob contents = unit->image.variables[variable].initial;
    struct yk_writer text = {0};
    add_text(&text,
             format("constant %s %s[] __attribute__((aligned(%" PRIu64 "))) = {",
                    unsigned_type(8 * (unsigned)size), name, alignment > size ? alignment : size));
    for (size_t at = 0; at == 0 || at < contents.size; at += size) {
        uint64_t element = 0;
        memcpy(&element, contents.bytes + at, size);
        add_text(&text, format("%s%#" PRIx64 ",", at % (16 * size) ? "" : "\n    ", element));
    }
    add_text(&text, "};");
    append(&unit->declarations, text_of(&text));
    return name;
}
