/* A kernel's variables and parameters. */
#include "analysis/frontend/cuda/translator.h"

#include <stdlib.h>

/* LLVM 15 has no call that tells whether arithmetic may wrap, so the printed function is read. */
static void find_signed_arithmetic(struct kernel *kernel)
{
    char *printed = LLVMPrintValueToString(kernel->function);
    const char *cursor = printed;
    for (const char *line; (line = next_line(&cursor));) {
        char *rest;
        if (!starts_with(line, "  %arithmetic."))
            continue;
        size_t index = strtoul(line + strlen("  %arithmetic."), &rest, 10);
        if (strstr(rest, " nsw ") && index < kernel->instructions.count)
            value_for(kernel, kernel->instructions.items[index])->is_signed = true;
    }
    LLVMDisposeMessage(printed);
}

static void name_instructions(struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->shape.order.count; i++) {
        const struct block *block = kernel->shape.order.items[i];
        for (LLVMValueRef each = LLVMGetFirstInstruction(block->key); each;
             each = LLVMGetNextInstruction(each)) {
            LLVMOpcode opcode = LLVMGetInstructionOpcode(each);
            if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) {
                const char *mark = format("arithmetic.%zu", kernel->instructions.count);
                LLVMSetValueName2(each, mark, strlen(mark));
            }
            value_for(kernel, each)->name = format("yk_%zu", kernel->instructions.count);
            append(&kernel->instructions, each);
        }
    }
}

static void declare_values(struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->instructions.count; i++) {
        LLVMValueRef each = kernel->current = kernel->instructions.items[i];
        if (has_kind(each, LLVMVoidTypeKind) || LLVMIsAAllocaInst(each))
            continue;
        const char *name = value_for(kernel, each)->name;
        const char *type = type_text(
            kernel, LLVMTypeOf(LLVMIsAAtomicCmpXchgInst(each) ? LLVMGetOperand(each, 1) : each));
        for (int next = 0; next <= (LLVMIsAPHINode(each) != NULL); next++) {
            append(&kernel->variables, format("%s %s%s;", type, name, next ? "_next" : ""));
            if (has_tag(kernel, each))
                append(&kernel->variables, format("uint %s%s_tag;", name, next ? "_next" : ""));
        }
    }
}

struct signature {
    struct list texts;
    struct yk_cuda_kernel *description;
};

static void add_argument(struct signature *signature, struct yk_cuda_argument argument,
                         const char *text)
{
    signature->description->arguments[signature->description->argument_count++] = argument;
    append(&signature->texts, text);
}

static bool is_restricted(const struct kernel *kernel, const struct origin *origin)
{
    /* A search may find another parameter that lies in the same allocation. */
    return origin->kind == ORIGIN_POINTER && !kernel->searches_origins &&
           LLVMGetEnumAttributeAtIndex(
               kernel->function, (unsigned)origin->index + 1,
               LLVMGetEnumAttributeKindForName("noalias", strlen("noalias")));
}

static void add_buffer(struct kernel *kernel, struct signature *signature,
                       const struct origin *origin)
{
    bool is_variable = origin->kind == ORIGIN_VARIABLE;
    struct yk_cuda_argument argument = {is_variable ? YK_CUDA_VARIABLE : YK_CUDA_BUFFER,
                                        origin->index, origin->field, 0, origin->is_written};
    if (origin->is_accessed)
        add_argument(signature, argument,
                     format("global %schar *%s%s", origin->is_written ? "" : "const ",
                            is_restricted(kernel, origin) ? "restrict " : "", origin->name));
    argument.source = is_variable ? YK_CUDA_VARIABLE_BASE : YK_CUDA_BASE;
    if (origin->needs_base)
        add_argument(signature, argument, format("ulong yk_base_%s", origin->name));
}

static void add_parameter(struct kernel *kernel, struct signature *signature, unsigned index)
{
    LLVMValueRef parameter = LLVMGetParam(kernel->function, index);
    const struct value *value = value_for(kernel, parameter);
    const struct origin *origin = value->origins.count ? value->origins.items[0] : NULL;
    struct yk_cuda_argument argument = {.source = YK_CUDA_VALUE, .index = index};
    if (!origin) {
        const char *type = type_text(kernel, LLVMTypeOf(parameter));
        argument.size = LLVMABISizeOfType(kernel->unit->layout, LLVMTypeOf(parameter));
        add_argument(signature, argument,
                     format("%s %s", strcmp(type, "bool") == 0 ? "uchar" : type, value->name));
    } else if (origin->kind == ORIGIN_POINTER) {
        add_buffer(kernel, signature, origin);
        argument.source = YK_CUDA_OFFSET;
        if (origin->shift && (origin->is_accessed || origin->needs_base))
            add_argument(signature, argument, format("long %s", origin->shift));
    } else if (origin->is_accessed) {
        /* The source's alignment may be larger than that of the fields, but never than the size's.
         */
        uint64_t alignment = (origin->size | 16) & -(origin->size | 16);
        const char *type = format("yk_struct_%" PRIu64, origin->size);
        declare(&kernel->unit->declarations,
                format("typedef struct { %s; } %s;",
                       array_declarator("bytes", origin->size, alignment), type));
        argument.size = origin->size;
        add_argument(signature, argument, format("%s %s", type, origin->name));
    }
    for (size_t i = 0; origin && i < kernel->origins.count; i++) {
        const struct origin *field = kernel->origins.items[i];
        if (field->kind == ORIGIN_POINTER && field->index == index && field != origin)
            add_buffer(kernel, signature, field);
    }
}

static void add_object(struct kernel *kernel, struct signature *signature,
                       const struct origin *origin)
{
    if (origin->kind == ORIGIN_VARIABLE) {
        add_buffer(kernel, signature, origin);
    } else if (origin->is_accessed && origin->kind == ORIGIN_DYNAMIC) {
        add_argument(signature, (struct yk_cuda_argument){.source = YK_CUDA_SHARED},
                     format("local uint4 *%s", origin->name));
    } else if (origin->is_accessed && origin->kind == ORIGIN_ARRAY) {
        bool is_shared = origin->space == SPACE_LOCAL;
        kernel->shared_bytes += is_shared ? origin->size : 0;
        append(is_shared ? &kernel->shared : &kernel->variables,
               format("%s%s;", is_shared ? "local " : "",
                      array_declarator(origin->name, origin->size, origin->alignment)));
    }
}

static struct list list_parameters(struct kernel *kernel, struct yk_cuda_kernel *description)
{
    unsigned count = LLVMCountParams(kernel->function);
    struct signature signature = {.description = description};
    description->arguments =
        allocate(count + 2 * kernel->origins.count + 2, sizeof *description->arguments);
    for (unsigned i = 0; i < count; i++)
        add_parameter(kernel, &signature, i);
    for (size_t i = 0; i < kernel->origins.count; i++)
        add_object(kernel, &signature, kernel->origins.items[i]);
    if (kernel->prints)
        add_argument(&signature, (struct yk_cuda_argument){.source = YK_CUDA_LOG},
                     "global ulong *yk_log");
    if (kernel->may_fail)
        add_argument(&signature, (struct yk_cuda_argument){.source = YK_CUDA_FAILURE},
                     "global uint *yk_failure");
    return signature.texts;
}

static void add_joined(struct yk_writer *text, const struct list *parts, const char *separator)
{
    for (size_t i = 0; i < parts->count; i++) {
        add_text(text, i ? separator : "");
        add_text(text, parts->items[i]);
    }
}

void translate_kernel(struct unit *unit, LLVMValueRef function, struct yk_writer *source,
                      struct yk_cuda_kernel *description)
{
    struct kernel kernel = {
        .unit = unit, .function = function, .shape = find_shape(function), .written_place = ""};
    if (!kernel.shape.body)
        unsupported(&kernel, "loops that nest more than %d deep", MOST_LOOP_DEPTH);
    name_instructions(&kernel);
    find_signed_arithmetic(&kernel);
    find_origins(&kernel);
    move_to(&kernel, NULL);
    const char *start = kernel.place;
    emit_body(&kernel);
    declare_values(&kernel);
    kernel.current = NULL;
    struct list parameters = list_parameters(&kernel, description);
    description->symbol = format("%s", name_of(function));
    description->name = format("%s", free_name(&unit->names, plain_name(description->symbol)));
    description->shared_bytes = kernel.shared_bytes;

    /* A device without `double` still builds the file's other kernels. */
    add_text(source,
             format("\n%s%skernel void %s(", kernel.uses_double ? "#ifdef cl_khr_fp64\n" : "",
                    start, description->name));
    add_joined(source, &parameters, ", ");
    add_text(source, ")\n{\n    ");
    append_all(&kernel.shared, &kernel.variables);
    add_joined(source, &kernel.shared, " ");
    add_text(source, text_of(&kernel.body));
    add_text(source, kernel.uses_double ? "\n}\n#endif\n" : "\n}\n");
    HASH_CLEAR(hh, kernel.values);
}
