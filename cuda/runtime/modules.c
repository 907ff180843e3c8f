/* Each compiled file registers its image, kernels and variables when the program starts. Nothing
 * is built or allocated until it is used. */
#include "base/log.h"
#include "cuda/runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

/* What Clang's code calls. The parameters that follow these are of no use here. */
#pragma GCC visibility push(default)
// NOLINTBEGIN(bugprone-reserved-identifier)
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
void __cudaRegisterFunction(void **handle, const void *stub, const char *name);
void __cudaRegisterVar(void **handle, const void *shadow, const char *name);
// NOLINTEND(bugprone-reserved-identifier)
#pragma GCC visibility pop

struct wrapper {
    int32_t magic, version;
    const void *image;
};

/* A kernel or a variable, by the address that stands for it on the host. */
struct symbol {
    const void *key;
    const char *name;
    struct yk_module *registrar;
    struct yk_function function;
    UT_hash_handle hh;
};

struct yk_module *yk_modules;
static struct symbol *symbols;

void **__cudaRegisterFatBinary(void *wrapper)
{
    struct yk_module *module = calloc(1, sizeof *module);
    if (!module)
        return NULL;
    module->is_readable =
        yk_cuda_image_read(((struct wrapper *)wrapper)->image, PTRDIFF_MAX, &module->image);
    module->variables = calloc(module->image.variable_count + 1, sizeof *module->variables);
    module->is_readable &= module->variables != NULL;
    yk_lock();
    LL_PREPEND(yk_modules, module);
    yk_leave(cudaSuccess);
    return (void **)module;
}

void __cudaRegisterFatBinaryEnd(void **handle)
{
    (void)handle;
}

/* The drivers may be gone by now, so what they hold is left to them. */
void __cudaUnregisterFatBinary(void **handle)
{
    struct yk_module *module = (struct yk_module *)handle;
    if (!module)
        return;
    yk_lock();
    yk_take_output(); /* whose texts are the image's */
    struct symbol *symbol, *next;
    HASH_ITER(hh, symbols, symbol, next) {
        if (symbol->registrar == module || symbol->function.module == module) {
            // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it takes the last symbol for the first
            HASH_DEL(symbols, symbol);
            free(symbol);
        }
    }
    LL_DELETE(yk_modules, module);
    yk_leave(cudaSuccess);
    yk_cuda_image_clear(&module->image);
    free(module->variables);
    free(module);
}

void __cudaRegisterFunction(void **handle, const void *stub, const char *name)
{
    struct symbol *symbol;
    yk_lock();
    /* Several files may have one instance of a template. */
    HASH_FIND_PTR(symbols, &stub, symbol);
    symbol = symbol || !handle ? NULL : malloc(sizeof *symbol);
    if (symbol) {
        *symbol = (struct symbol){stub, name, (struct yk_module *)handle, .function = {0}};
        HASH_ADD_PTR(symbols, key, symbol);
        if (!symbol->hh.tbl)
            free(symbol);
    }
    yk_leave(cudaSuccess);
}

void __cudaRegisterVar(void **handle, const void *shadow, const char *name)
{
    __cudaRegisterFunction(handle, shadow, name);
}

/* The module that holds a symbol's code, and what stands before the names of its file there. */
struct home {
    struct yk_module *module;
    char prefix[24];
};

static cudaError_t find_home(const struct symbol *symbol, struct home *home)
{
    *home = (struct home){.module = symbol->registrar};
    if (!home->module->is_readable) {
        yk_error("this program was compiled for a later version of YokeCL's CUDA runtime");
        return cudaErrorInvalidKernelImage;
    }
    if (!home->module->image.unlinked.size)
        return cudaSuccess;
    uint64_t unit = yk_blob_hash(home->module->image.unlinked);
    LL_FOREACH(yk_modules, home->module) {
        for (size_t i = 0; i < home->module->image.unit_count; i++) {
            if (home->module->image.units[i] == unit) {
                snprintf(home->prefix, sizeof home->prefix, "%zu:", i);
                return cudaSuccess;
            }
        }
    }
    yk_error("%s was compiled with -dc, and its device code was not linked; link with `yokecl cc`, "
             "or add the output of -dlink",
             symbol->name);
    return cudaErrorInvalidKernelImage;
}

static bool is_named(const struct home *home, const char *name, const struct symbol *symbol)
{
    size_t length = strlen(home->prefix);
    return strcmp(name + (strncmp(name, home->prefix, length) ? 0 : length), symbol->name) == 0;
}

static void print_build_log(cl_program program)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, yk_runtime.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, yk_runtime.device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    yk_error("%s cannot build this program's kernels:", yk_runtime.properties.name);
    fprintf(stderr, "%s\n", log ? log : "");
    free(log);
}

static cudaError_t build(struct yk_module *module)
{
    if (module->program)
        return module->build_error;
    cl_int status;
    const char *source = module->image.source;
    module->program = clCreateProgramWithSource(yk_runtime.context, 1, &source, NULL, &status);
    if (status != CL_SUCCESS)
        return yk_error_of(status);
    if (clBuildProgram(module->program, 0, NULL, yk_runtime.build_options, NULL, NULL)) {
        print_build_log(module->program);
        module->build_error = cudaErrorNoKernelImageForDevice;
    }
    return module->build_error;
}

static cudaError_t make_function(struct symbol *symbol)
{
    struct home home;
    cudaError_t error = find_home(symbol, &home);
    for (size_t i = 0; !error && i < home.module->image.kernel_count; i++) {
        const struct yk_cuda_kernel *description = &home.module->image.kernels[i];
        if (!is_named(&home, description->symbol, symbol))
            continue;
        error = build(home.module);
        if (error)
            return error;
        cl_int status;
        symbol->function =
            (struct yk_function){home.module, description,
                                 clCreateKernel(home.module->program, description->name, &status),
                                 yk_runtime.properties.sharedMemPerBlock};
        if (status == CL_INVALID_KERNEL_NAME)
            yk_error("the kernel %s computes in double, which %s lacks", description->name,
                     yk_runtime.properties.name);
        return status == CL_INVALID_KERNEL_NAME ? cudaErrorNoKernelImageForDevice
                                                : yk_error_of(status);
    }
    if (!error)
        yk_error("the kernel %s has no device code", symbol->name);
    return error ?: cudaErrorInvalidDeviceFunction;
}

cudaError_t yk_function_for(const void *stub, struct yk_function **function)
{
    struct symbol *symbol;
    HASH_FIND_PTR(symbols, &stub, symbol);
    if (!symbol) {
        yk_error("%p is no kernel, or is launched before main by a constructor", stub);
        return cudaErrorInvalidDeviceFunction;
    }
    *function = &symbol->function;
    return symbol->function.kernel ? cudaSuccess : make_function(symbol);
}

cudaError_t yk_variable_in(struct yk_module *module, size_t index, struct yk_allocation **variable)
{
    const struct yk_cuda_variable *description = &module->image.variables[index];
    *variable = module->variables[index];
    if (*variable)
        return cudaSuccess;
    cudaError_t error = yk_allocate(YK_ALLOCATION_VARIABLE, description->size, variable)
                            ?: yk_copy((*variable)->start, description->initial.bytes,
                                       description->initial.size, cudaMemcpyHostToDevice, true);
    module->variables[index] = error ? NULL : *variable;
    return error;
}

void yk_forget_variables(void)
{
    for (struct yk_module *module = yk_modules; module; module = module->next) {
        for (size_t i = 0; module->is_readable && i < module->image.variable_count; i++)
            module->variables[i] = NULL;
    }
}

static cudaError_t find_variable(const void *shadow, bool writes, struct yk_allocation **variable)
{
    struct symbol *symbol;
    struct home home;
    HASH_FIND_PTR(symbols, &shadow, symbol);
    if (!symbol) {
        yk_error("a symbol must be a __device__ or __constant__ variable itself, and neither its "
                 "address nor its name");
        return cudaErrorInvalidSymbol;
    }
    cudaError_t error = find_home(symbol, &home);
    for (size_t i = 0; !error && i < home.module->image.variable_count; i++) {
        const struct yk_cuda_variable *description = &home.module->image.variables[i];
        if (!is_named(&home, description->symbol, symbol))
            continue;
        if (!writes || !description->address)
            return yk_variable_in(home.module, i, variable);
        yk_error("%s is const, and kernels have its first value built in", symbol->name);
    }
    return error ?: cudaErrorInvalidSymbol;
}

/* The address of `size` bytes of a variable. */
static cudaError_t find_part(const void *symbol, size_t offset, size_t size, bool writes,
                             void **part)
{
    struct yk_allocation *variable;
    cudaError_t error = find_variable(symbol, writes, &variable);
    if (error)
        return error;
    if (!part || offset > variable->size || size > variable->size - offset)
        return cudaErrorInvalidValue;
    *part = variable->start + offset;
    return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol)
{
    return YK_ENTRY(find_part(symbol, 0, 0, false, pointer));
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    struct yk_allocation *variable;
    cudaError_t error = yk_enter()
                            ?: size ? find_variable(symbol, false, &variable)
                                    : cudaErrorInvalidValue;
    if (!error)
        *size = variable->size;
    return yk_leave(error);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind)
{
    void *part;
    return YK_ENTRY(find_part(symbol, offset, size, true, &part)
                        ?: yk_copy(part, from, size, kind, true));
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    void *part;
    return YK_ENTRY(find_part(symbol, offset, size, false, &part)
                        ?: yk_copy(to, part, size, kind, true));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *part = NULL;
    return YK_ENTRY(find_part(symbol, offset, size, true, &part))
               ?: cudaMemcpyAsync(part, from, size, kind, stream);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *part = NULL;
    return YK_ENTRY(find_part(symbol, offset, size, false, &part))
               ?: cudaMemcpyAsync(to, part, size, kind, stream);
}
