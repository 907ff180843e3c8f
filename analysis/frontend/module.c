#include "analysis/frontend/module.h"

#include "analysis/frontend/clang.h"
#include "analysis/frontend/pointers.h"
#include "analysis/frontend/scalars.h"
#include "analysis/frontend/swaps.h"
#include "analysis/frontend/unroll.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

const char *name_of(LLVMValueRef value)
{
    size_t size;
    const char *name = LLVMGetValueName2(value, &size);
    return copy_text(name, size);
}

bool is_kernel(LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) &&
           LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    (void)context;
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        refuse(YK_REPLY_INVALID, "%s", LLVMGetDiagInfoDescription(diagnostic));
}

struct yk_writer compile_to_bitcode(const char *text, const struct options *options, bool may_fail)
{
    /* At -O0 Clang would leave out the bodies of inline functions. */
    static const char *const to_bitcode[] = {"-emit-llvm-bc",
                                             "-O1",
                                             "-disable-llvm-passes",
                                             "-disable-lifetime-markers",
                                             "-fwrapv",
                                             "-cl-kernel-arg-info",
                                             "-debug-info-kind=line-tables-only",
                                             NULL};
    struct clang_run run = {clang_arguments(options, to_bitcode), "/"};
    return run_clang(&run, text, may_fail ? YK_REPLY_DONE : YK_REPLY_INVALID);
}

LLVMModuleRef add_unit(LLVMModuleRef program, struct yk_writer bitcode)
{
    LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), on_diagnostic, NULL);
    LLVMModuleRef unit;
    if (LLVMParseBitcode2(
            LLVMCreateMemoryBufferWithMemoryRange(bitcode.bytes, bitcode.size, "unit", false),
            &unit))
        refuse(YK_REPLY_BROKEN, "LLVM cannot read Clang's output");
    for (LLVMValueRef function = LLVMGetFirstFunction(unit); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(function, LLVMWeakAnyLinkage);
    }
    if (program && LLVMLinkModules2(program, unit))
        refuse(YK_REPLY_INVALID, "the units do not link");
    return program ? program : unit;
}

struct list defined_functions(LLVMModuleRef program)
{
    struct list names = {0};
    for (LLVMValueRef function = LLVMGetFirstFunction(program); function;
         function = LLVMGetNextFunction(function)) {
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMInternalLinkage)
            append(&names, name_of(function));
    }
    return names;
}

/* The names of built-ins are mangled or reserved, but for one. */
bool lacks_functions(LLVMModuleRef program)
{
    static const char *const built_in[] = {"_", "llvm.", "printf", NULL};
    for (LLVMValueRef function = LLVMGetFirstFunction(program); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function) && !starts_with_any(name_of(function), built_in))
            return true;
    }
    return false;
}

static unsigned attribute(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

/* Nobody else sees private memory, so `volatile` there only steers a driver's optimiser. */
static void ignore_private_volatility(LLVMValueRef function)
{
    EACH_INSTRUCTION(access, function) {
        bool stores = LLVMIsAStoreInst(access);
        if ((stores || LLVMIsALoadInst(access)) &&
            space_of(LLVMGetOperand(access, stores)) == SPACE_PRIVATE)
            LLVMSetVolatile(access, false);
    }
}

static void run_passes(LLVMModuleRef program, const char *passes)
{
    LLVMErrorRef error = LLVMRunPasses(program, passes, NULL, LLVMCreatePassBuilderOptions());
    if (error)
        refuse(YK_REPLY_BROKEN, "%s", LLVMGetErrorMessage(error));
}

void simplify_module(LLVMModuleRef program)
{
    const LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    for (LLVMValueRef function = LLVMGetFirstFunction(program); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function))
            continue;
        ignore_private_volatility(function);
        mark_block_transfers(function);
        lower_compare_exchanges(function);
        LLVMSetLinkage(function, is_kernel(function) ? LLVMExternalLinkage : LLVMInternalLinkage);
        LLVMRemoveEnumAttributeAtIndex(function, whole, attribute("noinline"));
        LLVMRemoveEnumAttributeAtIndex(function, whole, attribute("optnone"));
        LLVMAddAttributeAtIndex(
            function, whole,
            LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute("alwaysinline"), 0));
    }
    /* Each function is simplified once, and not again in every place where it is inlined. */
    run_passes(program,
               "globaldce,cgscc(inline<only-mandatory>,function(sroa,early-cse,simplifycfg)),"
               "globaldce,function(sroa,early-cse)");
    if (mark_index_loops(program))
        run_passes(program, "function(loop(loop-unroll-full),simplifycfg,early-cse,sroa,early-cse,"
                            "simplifycfg,sroa,early-cse)");
}
