/* Loops and indices stay as they were written: optimising is left to each member's driver. */
#include "analysis/frontend/cuda/translator.h"

#include <llvm-c/Transforms/PassBuilder.h>

enum {
    /* Each round can reveal the target of a call through a pointer. */
    MOST_ROUNDS = 6
};

#define TIDY "sroa,early-cse<memssa>,instsimplify,simplifycfg,sroa,early-cse,instsimplify,adce"

static void run_passes(LLVMModuleRef module, const char *passes)
{
    LLVMErrorRef error = LLVMRunPasses(module, passes, NULL, LLVMCreatePassBuilderOptions());
    if (error)
        refuse(YK_REPLY_BROKEN, "%s", LLVMGetErrorMessage(error));
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

struct list instructions_in(LLVMValueRef function)
{
    struct list all = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each;
             each = LLVMGetNextInstruction(each))
            append(&all, each);
    }
    return all;
}

void prepare_for_inlining(LLVMValueRef function, bool is_entry)
{
    const LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    LLVMSetLinkage(function, is_entry ? LLVMExternalLinkage : LLVMInternalLinkage);
    LLVMRemoveEnumAttributeAtIndex(function, whole, attribute_kind("noinline"));
    LLVMRemoveEnumAttributeAtIndex(function, whole, attribute_kind("optnone"));
    LLVMAddAttributeAtIndex(
        function, whole,
        LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind("alwaysinline"), 0));
}

static bool calls_a_body(const struct list *kernels)
{
    for (size_t k = 0; k < kernels->count; k++) {
        struct list all = instructions_in(kernels->items[k]);
        for (size_t i = 0; i < all.count; i++) {
            LLVMValueRef callee =
                LLVMIsACallInst(all.items[i]) ? LLVMGetCalledValue(all.items[i]) : NULL;
            if (callee && LLVMIsAFunction(callee) && !LLVMIsDeclaration(callee))
                return true;
        }
    }
    return false;
}

static bool is_only_read(LLVMValueRef pointer)
{
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!(LLVMIsAGetElementPtrInst(user) ? is_only_read(user)
              : LLVMIsAMemCpyInst(user)      ? LLVMGetOperand(user, 0) != pointer
                                             : LLVMIsALoadInst(user) != NULL))
            return false;
    }
    return true;
}

/* A copy can be taken apart into values, which the parameter itself cannot. */
static void copy_changed_structs(LLVMBuilderRef builder, LLVMTargetDataRef layout,
                                 LLVMValueRef function)
{
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        LLVMAttributeRef by_value =
            LLVMGetEnumAttributeAtIndex(function, i + 1, attribute_kind("byval"));
        if (!by_value || is_only_read(parameter))
            continue;
        LLVMTypeRef type = LLVMGetTypeAttributeValue(by_value);
        LLVMPositionBuilderBefore(builder,
                                  LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
        LLVMValueRef copy = LLVMBuildAlloca(builder, type, "");
        unsigned alignment = LLVMABIAlignmentOfType(layout, type);
        LLVMSetAlignment(copy, 16);
        LLVMReplaceAllUsesWith(parameter, copy);
        LLVMBuildMemCpy(builder, copy, alignment, parameter, alignment,
                        LLVMConstInt(LLVMInt64Type(), LLVMABISizeOfType(layout, type), false));
    }
}

void simplify_kernels(LLVMModuleRef module, const struct list *kernels)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        if (!LLVMIsDeclaration(function))
            prepare_for_inlining(function, false);
    }
    for (size_t i = 0; i < kernels->count; i++)
        prepare_for_inlining(kernels->items[i], true);
    run_passes(module, "globaldce,function(lower-expect,lower-constant-intrinsics,sroa,"
                       "simplifycfg,tailcallelim)");
    LLVMBuilderRef builder = LLVMCreateBuilder();
    for (int round = 0; round == 0 || (round < MOST_ROUNDS && calls_a_body(kernels)); round++) {
        run_passes(module, "always-inline,globaldce,function(" TIDY ")");
        /* Inlining reveals many a target, so it comes first. */
        size_t ready = calls_a_body(kernels) ? 0 : kernels->count;
        for (size_t i = 0; i < ready; i++)
            make_calls_direct(builder, kernels->items[i]);
    }

    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    for (size_t i = 0; i < kernels->count; i++) {
        split_aggregates(builder, layout, kernels->items[i]);
        copy_changed_structs(builder, layout, kernels->items[i]);
    }
    run_passes(module, "function(" TIDY ",lowerswitch,fix-irreducible,loop-simplify),globaldce");
}
