#include "analysis/frontend/cuda/translate.h"

#include "analysis/frontend/cuda/translator.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Linker.h>

enum {
    NVPTX_SHARED = 3
};

/* Far from the host's addresses and from the kernels' arrays. */
#define FIRST_TABLE_ADDRESS (UINT64_C(5) << 60)

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    (void)context;
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        refuse(YK_REPLY_INVALID, "error: the device code does not link: %s",
               LLVMGetDiagInfoDescription(diagnostic));
}

static void add_kernel_names(LLVMModuleRef module, struct list *names)
{
    unsigned count = LLVMGetNamedMetadataNumOperands(module, "nvvm.annotations");
    LLVMValueRef *notes = allocate(count, sizeof *notes);
    LLVMGetNamedMetadataOperands(module, "nvvm.annotations", notes);
    for (unsigned i = 0; i < count; i++) {
        unsigned length = 0;
        LLVMValueRef function = LLVMGetOperand(notes[i], 0);
        const char *kind = LLVMGetMDString(LLVMGetOperand(notes[i], 1), &length);
        if (function && strcmp(copy_text(kind, length), "kernel") == 0 &&
            !LLVMIsDeclaration(function))
            declare(names, name_of(function));
    }
    /* Later versions of Clang mark a kernel this way. */
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv &&
            !LLVMIsDeclaration(function))
            declare(names, name_of(function));
    }
}

static void qualify(LLVMValueRef symbol, size_t unit)
{
    const char *name = name_of(symbol);
    /* A static kernel has external linkage, and only its name tells. */
    bool is_private = LLVMGetLinkage(symbol) == LLVMInternalLinkage || starts_with(name, "_ZL") ||
                      strstr(name, "_GLOBAL__N_");
    if (!is_private || LLVMIsDeclaration(symbol))
        return;
    name = format("%zu:%s", unit, name);
    LLVMSetValueName2(symbol, name, strlen(name));
    LLVMSetComdat(symbol, NULL);
    LLVMSetLinkage(symbol, LLVMExternalLinkage);
}

static LLVMModuleRef read_unit(const struct unit *unit, struct yk_blob bitcode, size_t number)
{
    LLVMModuleRef module;
    if (LLVMParseBitcode2(
            LLVMCreateMemoryBufferWithMemoryRangeCopy(bitcode.bytes, bitcode.size, ""), &module))
        refuse(YK_REPLY_BROKEN, "LLVM cannot read Clang's output");
    if (unit->purpose != YK_CUDA_TO_LINK)
        return module;
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each))
        qualify(each, number);
    for (LLVMValueRef each = LLVMGetFirstGlobal(module); each; each = LLVMGetNextGlobal(each))
        qualify(each, number);
    return module;
}

static struct list read_units(struct yk_reader *request, struct unit *unit)
{
    LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), on_diagnostic, NULL);
    unit->purpose = yk_get_below(request, YK_CUDA_TO_LINK + 1);
    size_t count = yk_get_below(request, request->left);
    struct list names = {0}, kernels = {0};
    unit->image.units = allocate(count, sizeof *unit->image.units);
    for (size_t i = 0; i < count && !request->failed; i++) {
        struct yk_blob bitcode = yk_get_blob(request);
        LLVMModuleRef module = read_unit(unit, bitcode, i);
        add_kernel_names(module, &names);
        if (unit->purpose == YK_CUDA_TO_LINK)
            unit->image.units[unit->image.unit_count++] = yk_blob_hash(bitcode);
        if (!unit->module)
            unit->module = module;
        else if (LLVMLinkModules2(unit->module, module))
            refuse(YK_REPLY_INVALID, "error: the device code does not link");
    }
    if (request->failed || !unit->module)
        refuse(YK_REPLY_BROKEN, "the request is malformed");
    for (size_t i = 0; i < names.count; i++) {
        LLVMValueRef function = LLVMGetNamedFunction(unit->module, names.items[i]);
        if (function)
            append(&kernels, function);
    }
    return kernels;
}

/* One that holds an address is left out, which is an error only once a kernel uses it. */
static void list_variables(struct unit *unit)
{
    size_t count = 0;
    for (LLVMValueRef each = LLVMGetFirstGlobal(unit->module); each; each = LLVMGetNextGlobal(each))
        count++;
    unit->image.variables = allocate(count, sizeof *unit->image.variables);
    for (LLVMValueRef each = LLVMGetFirstGlobal(unit->module); each;
         each = LLVMGetNextGlobal(each)) {
        if (LLVMIsDeclaration(each) || starts_with(name_of(each), "llvm.") ||
            LLVMGetPointerAddressSpace(LLVMTypeOf(each)) == NVPTX_SHARED)
            continue;
        LLVMValueRef initial = LLVMGetInitializer(each);
        uint64_t size = LLVMABISizeOfType(unit->layout, LLVMTypeOf(initial));
        bool is_table = LLVMIsGlobalConstant(each) && !LLVMIsExternallyInitialized(each);
        bool is_blank = !is_table && (LLVMIsNull(initial) || LLVMIsUndef(initial));
        const char *bytes = is_blank ? "" : constant_bytes(unit->layout, initial);
        if (!bytes)
            continue;
        uint64_t number = unit->image.variable_count++;
        unit->image.variables[number] =
            (struct yk_cuda_variable){format("%s", name_of(each)),
                                      size,
                                      {bytes, is_blank ? 0 : size},
                                      is_table ? FIRST_TABLE_ADDRESS + (number << 32) : 0};
        append(&unit->variables, each);
    }
}

static char *whole_source(const struct unit *unit, const char *kernels)
{
    struct yk_writer source = {0};
    add_text(&source,
             "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n");
    for (size_t i = 0; i < unit->declarations.count; i++)
        add_text(&source, format("%s\n", (char *)unit->declarations.items[i]));
    add_text(&source, kernels);
    return text_of(&source);
}

void translate_cuda(struct yk_reader *request)
{
    struct unit unit = {0};
    struct list kernels = read_units(request, &unit);
    unit.layout = LLVMGetModuleDataLayout(unit.module);
    simplify_kernels(unit.module, &kernels);
    list_variables(&unit);

    struct yk_cuda_image *image = &unit.image;
    struct yk_writer text = {0}, result = {0};
    image->kernel_count = kernels.count;
    image->kernels = allocate(kernels.count, sizeof *image->kernels);
    for (size_t i = 0; i < kernels.count; i++)
        translate_kernel(&unit, kernels.items[i], &text, &image->kernels[i]);
    image->source = whole_source(&unit, text_of(&text));
    image->failure_count = unit.failures.count;
    image->failures = allocate(unit.failures.count, sizeof *image->failures);
    for (size_t i = 0; i < unit.failures.count; i++)
        image->failures[i] = *(struct yk_cuda_failure *)unit.failures.items[i];
    yk_cuda_image_write(&result, image);
    reply(YK_REPLY_DONE, &result);
}
