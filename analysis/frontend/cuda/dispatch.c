/* OpenCL C has no pointers to functions. Such a pointer becomes a number, and a call through it a
 * choice among the functions of its type whose address is taken. */
#include "analysis/frontend/cuda/translator.h"

uint64_t function_number(LLVMValueRef function)
{
    const char *name = name_of(function);
    return yk_blob_hash((struct yk_blob){name, strlen(name)}) >> 4 | UINT64_C(6) << 60;
}

static bool has_address_taken(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsACallInst(user) || LLVMGetCalledValue(user) != function)
            return true;
    }
    return false;
}

/* It takes the type's arguments, and then the pointer. */
static LLVMValueRef make_chooser(LLVMBuilderRef builder, LLVMModuleRef module, LLVMTypeRef type,
                                 const struct list *targets)
{
    unsigned count = LLVMCountParamTypes(type);
    LLVMTypeRef *types = allocate(count + 1, sizeof *types), result = LLVMGetReturnType(type);
    LLVMValueRef *parameters = allocate(count + 1, sizeof *parameters);
    LLVMGetParamTypes(type, types);
    types[count] = LLVMTypeOf(targets->items[0]);
    LLVMValueRef chooser =
        LLVMAddFunction(module, "chooser", LLVMFunctionType(result, types, count + 1, false));
    LLVMGetParams(chooser, parameters);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMBasicBlockRef rest = LLVMAppendBasicBlock(chooser, "");
    for (size_t i = 0; i < targets->count; i++) {
        LLVMPositionBuilderAtEnd(builder, rest);
        if (i + 1 < targets->count) {
            LLVMBasicBlockRef chosen = LLVMAppendBasicBlock(chooser, "");
            rest = LLVMAppendBasicBlock(chooser, "");
            LLVMBuildCondBr(
                builder,
                LLVMBuildICmp(builder, LLVMIntEQ, parameters[count], targets->items[i], ""), chosen,
                rest);
            LLVMPositionBuilderAtEnd(builder, chosen);
        }
        LLVMValueRef value =
            LLVMBuildCall2(builder, type, targets->items[i], parameters, count, "");
        if (LLVMGetTypeKind(result) == LLVMVoidTypeKind)
            LLVMBuildRetVoid(builder);
        else
            LLVMBuildRet(builder, value);
    }
    prepare_for_inlining(chooser, false);
    return chooser;
}

static void replace_call(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call)
{
    LLVMTypeRef type = LLVMGetCalledFunctionType(call);
    struct list targets = {0};
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each)) {
        /* A call of a pure virtual function would be a mistake of the program's. */
        if (LLVMGlobalGetValueType(each) == type && has_address_taken(each) &&
            !starts_with(name_of(each), "__cxa_"))
            append(&targets, each);
    }
    if (!targets.count || LLVMIsFunctionVarArg(type))
        return;
    LLVMValueRef chooser = make_chooser(builder, module, type, &targets);
    /* A call's operands are its arguments, and then what it calls. */
    unsigned count = (unsigned)LLVMGetNumOperands(call);
    LLVMValueRef *operands = allocate(count, sizeof *operands);
    for (unsigned i = 0; i < count; i++)
        operands[i] = LLVMGetOperand(call, i);
    LLVMPositionBuilderBefore(builder, call);
    LLVMReplaceAllUsesWith(call, LLVMBuildCall2(builder, LLVMGlobalGetValueType(chooser), chooser,
                                                operands, count, ""));
    LLVMInstructionEraseFromParent(call);
}

void make_calls_direct(LLVMBuilderRef builder, LLVMValueRef function)
{
    struct list all = instructions_in(function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef callee =
            LLVMIsACallInst(all.items[i]) ? LLVMGetCalledValue(all.items[i]) : NULL;
        if (callee && !LLVMIsAFunction(callee) && !LLVMIsAInlineAsm(callee))
            replace_call(builder, LLVMGetGlobalParent(function), all.items[i]);
    }
}
