/* Calls that are left after inlining: LLVM's intrinsics, C's maths, and the functions that
 * the CUDA headers declare for the translator. */
#include "analysis/frontend/cuda/translator.h"

#include <stdlib.h>

static const char *argument_text(struct kernel *kernel, LLVMValueRef call, unsigned index)
{
    return text_for(kernel, LLVMGetOperand(call, index));
}

/* The last argument may point to a second result. */
static void emit_function(struct kernel *kernel, LLVMValueRef call, const char *name,
                          unsigned count, bool is_signed)
{
    LLVMValueRef last = count ? LLVMGetOperand(call, count - 1) : NULL;
    bool has_second = last && has_kind(last, LLVMPointerTypeKind);
    const char *text = format("%s(", name);
    for (unsigned i = 0; i < count - has_second; i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        text = format("%s%s%s", text, i ? ", " : "",
                      is_signed && has_kind(argument, LLVMIntegerTypeKind)
                          ? signed_text(kernel, argument)
                          : text_for(kernel, argument));
    }
    const char *result = value_for(kernel, call)->name;
    if (!has_second) {
        emit(kernel, "%s = %s;", result, narrowed(kernel, LLVMTypeOf(call), format("%s)", text)));
        return;
    }
    const char *type = strcmp(name, "modf") == 0 ? type_text(kernel, LLVMTypeOf(call)) : "int";
    emit(kernel, "{ %s yk_second; %s = %s, &yk_second);", type, result, text);
    struct list routes = routes_of(kernel, last, true);
    for (size_t i = 0; i < routes.count; i++) {
        const struct route *route = routes.items[i];
        emit(kernel, "%s*(%s %s *)%s = yk_second;", route->condition, route->space, type,
             route->bytes);
    }
    emit(kernel, "}");
}

static bool emit_position(struct kernel *kernel, LLVMValueRef call, const char *name)
{
    static const char *const queries[][2] = {{"tid.", "get_local_id"},
                                             {"ntid.", "get_local_size"},
                                             {"ctaid.", "get_group_id"},
                                             {"nctaid.", "get_num_groups"}};
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        if (starts_with(name, format("nvvm.read.ptx.sreg.%s", queries[i][0]))) {
            emit(kernel, "%s = (uint)%s(%d);", value_for(kernel, call)->name, queries[i][1],
                 name[strlen(name) - 1] - 'x');
            return true;
        }
    }
    return false;
}

static void emit_failure(struct kernel *kernel, const char *what, bool is_assertion)
{
    struct yk_cuda_failure *failure = allocate(1, sizeof *failure);
    *failure =
        (struct yk_cuda_failure){format("%s: %s: %s", place_of_instruction(kernel, kernel->current),
                                        plain_name(name_of(kernel->function)), what),
                                 is_assertion};
    append(&kernel->unit->failures, failure);
    kernel->may_fail = true;
    emit(kernel, "*yk_failure = %zu;", kernel->unit->failures.count);
}

/* `name` is without "llvm.". */
static bool emit_intrinsic(struct kernel *kernel, LLVMValueRef call, const char *name)
{
    static const struct {
        const char *llvm, *opencl;
        unsigned count;
        bool is_signed;
    } renamed[] = {
        {"minnum", "fmin", 2, false},    {"maxnum", "fmax", 2, false},
        {"nearbyint", "rint", 1, false}, {"roundeven", "rint", 1, false},
        {"powi", "pown", 2, true},       {"smin", "min", 2, true},
        {"smax", "max", 2, true},        {"umin", "min", 2, false},
        {"umax", "max", 2, false},       {"abs", "abs", 1, true},
        {"ctpop", "popcount", 1, false}, {"ctlz", "clz", 1, false},
    };
    static const char *const hints[] = {
        "lifetime.",  "dbg.",     "assume",    "experimental.noalias",
        "invariant.", "prefetch", "donothing", NULL};
    if (starts_with_any(name, hints) || emit_position(kernel, call, name))
        return true;
    const char *stem = copy_text(name, strcspn(name, ".")), *result = value_for(kernel, call)->name;
    for (size_t i = 0; i < sizeof renamed / sizeof *renamed; i++) {
        if (strcmp(stem, renamed[i].llvm) == 0) {
            emit_function(kernel, call, renamed[i].opencl, renamed[i].count, renamed[i].is_signed);
            return true;
        }
    }
    if (strcmp(stem, "trap") == 0 || strcmp(stem, "debugtrap") == 0)
        emit_failure(kernel, "a thread trapped", false);
    else if (strcmp(stem, "fmuladd") == 0) /* in one expression, so that a driver may fuse them */
        emit(kernel, "%s = %s * %s + %s;", result, argument_text(kernel, call, 0),
             argument_text(kernel, call, 1), argument_text(kernel, call, 2));
    else if (strcmp(stem, "cttz") == 0)
        emit(kernel, "%s = popcount(%s);", result,
             narrowed(kernel, LLVMTypeOf(call),
                      format("~%s & (%s - 1)", argument_text(kernel, call, 0),
                             argument_text(kernel, call, 0))));
    else if (strcmp(stem, "lround") == 0 || strcmp(stem, "llround") == 0)
        emit(kernel, "%s = convert_long_sat(round(%s));", result, argument_text(kernel, call, 0));
    else if (strcmp(stem, "lrint") == 0 || strcmp(stem, "llrint") == 0)
        emit_function(kernel, call, "convert_long_sat_rte", 1, true);
    else if (maths_name(stem))
        emit_function(kernel, call, stem, LLVMGetNumArgOperands(call), true);
    else
        return false;
    return true;
}

/* The host formats the text, as in CUDA, so that it does not depend on a driver's printf. */
static void emit_print(struct kernel *kernel, LLVMValueRef call)
{
    LLVMValueRef pattern = LLVMGetOperand(call, 0), values = LLVMGetOperand(call, 1);
    const char *text = constant_text(kernel, pattern);
    struct list pointers = origins_within(kernel, values);
    if (text && !strstr(text, "%s"))
        pointers = (struct list){0};
    append_all(&pointers, origins_for(kernel, pattern));
    for (size_t i = 0; i < pointers.count; i++) {
        enum space space = ((struct origin *)pointers.items[i])->space;
        if (space == SPACE_PRIVATE || space == SPACE_LOCAL)
            unsupported(kernel, "printing a string that lies in a thread's or a block's memory");
    }
    const struct list *holders = origins_for(kernel, values);
    uint64_t size = holders->count ? ((struct origin *)holders->items[0])->size : 0;
    uint64_t words = 2 + (size + 7) / 8;
    kernel->prints = true;
    emit(kernel, "if (*(volatile global uint *)yk_log < %d) {", YK_CUDA_LOG_WORDS);
    emit(kernel, "ulong yk_word = 1 + atomic_add((volatile global uint *)yk_log, %" PRIu64 "u);",
         words);
    emit(kernel, "if (yk_word + %" PRIu64 " <= %d) {", words, YK_CUDA_LOG_WORDS);
    emit(kernel, "yk_log[yk_word] = %" PRIu64 "; yk_log[yk_word + 1] = %s;", words,
         address_of(kernel, pattern));
    if (size)
        emit(kernel,
             "for (int yk_byte = 0; yk_byte < %" PRIu64 "; yk_byte++) "
             "((global char *)(yk_log + yk_word + 2))[yk_byte] = %s[yk_byte];",
             size, ((struct route *)routes_of(kernel, values, false).items[0])->bytes);
    emit(kernel, "} else if (yk_word < %d) yk_log[yk_word] = 0; }", YK_CUDA_LOG_WORDS);
    if (LLVMGetFirstUse(call))
        emit(kernel, "%s = %u;", value_for(kernel, call)->name,
             size ? LLVMCountStructElementTypes(LLVMGetAllocatedType(values)) : 0);
}

static _Noreturn void refuse_call(struct kernel *kernel, LLVMValueRef callee)
{
    static const char *const allocators[] = {"malloc", "free", "_Zn", "_Zd", NULL};
    /* Anywhere in the kernel, since `new` starts with other calls that say less. */
    for (size_t i = 0; i < kernel->instructions.count; i++) {
        if (starts_with_any(callee_of(kernel->instructions.items[i]), allocators)) {
            kernel->current = kernel->instructions.items[i];
            unsupported(kernel, "allocating memory in a kernel");
        }
    }
    if (!LLVMIsAFunction(callee))
        unsupported(kernel, "a call through a pointer that no function of this file can be");
    const char *symbol = name_of(callee), *name = plain_name(symbol);
    if (!LLVMIsDeclaration(callee))
        unsupported(kernel, "recursion, as in the function %s", name);
    if (starts_with(symbol, "llvm.") || starts_with(symbol, "__"))
        unsupported(kernel, "the built-in function %s", name);
    refuse(YK_REPLY_INVALID, "%s: error: the device function %s has no definition%s",
           place_of_instruction(kernel, kernel->current), name,
           kernel->unit->purpose == YK_CUDA_TO_LINK ? "" : "; one in another file needs -rdc=true");
}

void emit_call(struct kernel *kernel, LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee)) {
        /* An empty statement only holds back a compiler. */
        if (!has_kind(call, LLVMVoidTypeKind) || !strstr(LLVMPrintValueToString(callee), " \"\","))
            unsupported(kernel, "inline PTX");
        return;
    }
    if (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee))
        refuse_call(kernel, callee);
    const char *name = name_of(callee);
    unsigned count = LLVMGetNumArgOperands(call);
    if (LLVMIsAMemIntrinsic(call)) {
        emit_block_transfer(kernel, call);
    } else if (starts_with(name, "opencl.")) { /* opencl.NAME.TYPE, where TYPE is C's */
        const char *stem = name + strlen("opencl."), *type = strrchr(name, '.') + 1;
        emit_function(kernel, call, copy_text(stem, strcspn(stem, ".")), count, *type != 'u');
    } else if (maths_name(name)) {
        emit_function(kernel, call, maths_name(name), count, true);
    } else if (strcmp(name, "vprintf") == 0) {
        emit_print(kernel, call);
    } else if (strcmp(name, "__assert_fail") == 0) {
        const char *condition = constant_text(kernel, LLVMGetOperand(call, 0));
        emit_failure(kernel, format("Assertion `%s` failed", condition ? condition : "?"), true);
    } else if (!starts_with(name, "llvm.") ||
               !emit_intrinsic(kernel, call, name + strlen("llvm."))) {
        refuse_call(kernel, callee);
    }
}
