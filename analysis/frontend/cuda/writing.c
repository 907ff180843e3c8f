#include "analysis/frontend/cuda/translator.h"

#include <llvm-c/DebugInfo.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char *formatted(const char *pattern, va_list arguments)
{
    char *made;
    if (vasprintf(&made, pattern, arguments) < 0)
        refuse(YK_REPLY_BROKEN, "out of memory");
    const char *text = format("%s", made);
    free(made);
    return text;
}

/* What was inlined from Clang's headers or the C++ library's counts as its caller's line. */
static const char *file_of(const struct kernel *kernel, LLVMValueRef instruction, unsigned *line)
{
    unsigned length = 0;
    for (LLVMMetadataRef place = instruction ? LLVMInstructionGetDebugLoc(instruction) : NULL;
         place; place = LLVMDILocationGetInlinedAt(place)) {
        const char *name =
            LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMDILocationGetScope(place)), &length);
        const char *file = copy_text(name, length);
        *line = LLVMDILocationGetLine(place);
        if (*line && !strstr(file, "/lib/clang/") && !strstr(file, "/include/c++/"))
            return file;
    }
    const char *name = LLVMGetDebugLocFilename(kernel->function, &length);
    *line = LLVMGetDebugLocLine(kernel->function);
    return copy_text(name, length);
}

const char *place_of_instruction(const struct kernel *kernel, LLVMValueRef instruction)
{
    unsigned line;
    const char *file = file_of(kernel, instruction, &line);
    return format("%s:%u", file, line);
}

void unsupported(const struct kernel *kernel, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    const char *feature = formatted(pattern, arguments);
    va_end(arguments);
    refuse(YK_REPLY_INVALID, "%s: error: YokeCL does not support %s (in kernel %s)",
           place_of_instruction(kernel, kernel->current), feature,
           plain_name(name_of(kernel->function)));
}

void move_to(struct kernel *kernel, LLVMValueRef instruction)
{
    kernel->current = instruction;
    if (instruction && !LLVMGetDebugLocLine(instruction))
        return;
    unsigned line;
    struct yk_writer directive = {0};
    const char *file = file_of(kernel, instruction, &line);
    add_text(&directive, format("#line %u \"", line ? line : 1));
    for (; *file; file++) {
        bool is_plain = (unsigned char)*file >= ' ' && !strchr("\"\\?", *file);
        add_text(&directive, format(is_plain ? "%c" : "\\%03o", (unsigned char)*file));
    }
    kernel->place = format("%s\"\n", text_of(&directive));
    free(directive.bytes);
}

/* A directive counts for one line of the text, so all that one line of CUDA gives shares one. */
void emit(struct kernel *kernel, const char *pattern, ...)
{
    if (strcmp(kernel->place, kernel->written_place) != 0)
        add_text(&kernel->body, format("\n%s   ", kernel->place));
    kernel->written_place = kernel->place;
    va_list arguments;
    va_start(arguments, pattern);
    add_text(&kernel->body, " ");
    add_text(&kernel->body, formatted(pattern, arguments));
    va_end(arguments);
}

void declare(struct list *declarations, const char *text)
{
    if (!has_string(declarations, text))
        append(declarations, text);
}

struct value *value_for(struct kernel *kernel, LLVMValueRef key)
{
    struct value *value;
    HASH_FIND_PTR(kernel->values, &key, value);
    if (!value) {
        value = allocate(1, sizeof *value);
        value->key = key;
        HASH_ADD_PTR(kernel->values, key, value);
    }
    return value;
}

LLVMOpcode opcode_in(LLVMValueRef value)
{
    return LLVMIsAInstruction(value)    ? LLVMGetInstructionOpcode(value)
           : LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
                                        : 0;
}

bool has_kind(LLVMValueRef value, LLVMTypeKind kind)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

const char *callee_of(LLVMValueRef instruction)
{
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return callee && LLVMIsAFunction(callee) ? name_of(callee) : "";
}
