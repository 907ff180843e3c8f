/* Barriers, and warps on members that have none: 32 threads in a row talk through shared memory. */
#include "analysis/frontend/cuda/translator.h"

enum {
    MOST_THREADS = 1024
};

#define THREAD                                                                                     \
    "((uint)(get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * "        \
    "get_local_id(2))))"
#define LOCAL_BARRIER "barrier(CLK_LOCAL_MEM_FENCE);"
#define FULL_BARRIER "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"

/* Code that counts on a warp's lock step marks its shared memory as volatile. */
static bool keeps_step(struct kernel *kernel, LLVMValueRef instruction)
{
    return LLVMIsAStoreInst(instruction) && LLVMGetVolatile(instruction) &&
           may_lie_in(kernel, LLVMGetOperand(instruction, 1), SPACE_LOCAL);
}

bool is_collective(struct kernel *kernel, LLVMValueRef instruction)
{
    static const char *const names[] = {"llvm.nvvm.barrier0", "llvm.nvvm.barrier.cta.sync.aligned",
                                        "collective.", NULL};
    return starts_with_any(callee_of(instruction), names) || keeps_step(kernel, instruction);
}

bool meets_in(struct kernel *kernel, const struct block *block)
{
    LLVMValueRef each = LLVMGetFirstInstruction(block->key);
    while (each && !is_collective(kernel, each))
        each = LLVMGetNextInstruction(each);
    return each;
}

static void declare_shared(struct kernel *kernel, const char *declaration, uint64_t bytes)
{
    kernel->shared_bytes += has_string(&kernel->shared, declaration) ? 0 : bytes;
    declare(&kernel->shared, declaration);
}

static const char *lanes(struct kernel *kernel)
{
    declare_shared(kernel, format("local uint yk_lanes[%d];", MOST_THREADS), 4 * MOST_THREADS);
    return "yk_lanes";
}

const char *emit_count(struct kernel *kernel, const char *condition)
{
    declare_shared(kernel, "local uint yk_tally;", 4);
    declare(&kernel->variables, "uint yk_count = 0;");
    emit(kernel, "if (" THREAD " == 0) yk_tally = 0; " FULL_BARRIER);
    emit(kernel, "if (%s) atomic_inc(&yk_tally); " LOCAL_BARRIER, condition);
    emit(kernel, "yk_count = yk_tally; " LOCAL_BARRIER);
    return "yk_count";
}

/* The result is the value of the given lane of the thread's warp. */
static void emit_shuffle(struct kernel *kernel, LLVMValueRef call, const char *active)
{
    emit(kernel, "%s[" THREAD "] = %s; " LOCAL_BARRIER, lanes(kernel),
         text_for(kernel, LLVMGetOperand(call, 0)));
    emit(kernel, "if (%s) %s = %s[(" THREAD " & ~31u) | (%s & 31u)]; " LOCAL_BARRIER, active,
         value_for(kernel, call)->name, lanes(kernel), text_for(kernel, LLVMGetOperand(call, 1)));
}

static void emit_ballot(struct kernel *kernel, LLVMValueRef call, const char *active)
{
    emit(kernel, "if (" THREAD " %% 32 == 0) %s[" THREAD " / 32] = 0; " LOCAL_BARRIER,
         lanes(kernel));
    emit(kernel,
         "if (%s && %s) atomic_or(&%s[" THREAD " / 32], 1u << " THREAD " %% 32); " LOCAL_BARRIER,
         active, text_for(kernel, LLVMGetOperand(call, 0)), lanes(kernel));
    emit(kernel, "if (%s) %s = %s[" THREAD " / 32]; " LOCAL_BARRIER, active,
         value_for(kernel, call)->name, lanes(kernel));
}

void emit_collective(struct kernel *kernel, LLVMValueRef instruction, const char *active)
{
    const char *name = callee_of(instruction);
    if (LLVMIsAStoreInst(instruction)) {
        emit(kernel, LOCAL_BARRIER " if (%s) {", active);
        emit_store(kernel, instruction);
        emit(kernel, "} " LOCAL_BARRIER);
    } else if (strcmp(name, "collective.shuffle") == 0) {
        emit_shuffle(kernel, instruction, active);
    } else if (strcmp(name, "collective.ballot") == 0) {
        emit_ballot(kernel, instruction, active);
    } else if (strcmp(name, "collective.count") == 0) {
        const char *count = emit_count(
            kernel, format("%s && %s", active, text_for(kernel, LLVMGetOperand(instruction, 0))));
        emit(kernel, "if (%s) %s = %s;", active, value_for(kernel, instruction)->name, count);
    } else if (has_kind(instruction, LLVMVoidTypeKind)) {
        emit(kernel, FULL_BARRIER);
    } else {
        unsupported(kernel, "the built-in function %s", name);
    }
}
