/* yokecl-frontend: reads one request on standard input and writes the reply to standard output. */
#include "analysis/frontend/bundle.h"
#include "analysis/frontend/clang.h"
#include "analysis/frontend/cuda/translate.h"
#include "analysis/frontend/kernel.h"
#include "analysis/frontend/module.h"
#include "analysis/frontend/preprocess.h"
#include "analysis/frontend/rewrite.h"

#include <sys/resource.h>
#include <unistd.h>

#define MOST_MEMORY ((rlim_t)4 << 30)
#define STACK_BYTES ((rlim_t)64 << 20)

/* The library keeps the real time limit. This one ends a frontend whose application is gone. */
#define MOST_PROCESSOR_SECONDS 600

static void lower_limit(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > most) {
        limit.rlim_cur = most;
        setrlimit(resource, &limit);
    }
}

/* Expressions are walked recursively, and generated kernels can be very long. */
static void allow_deep_stack(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < STACK_BYTES &&
        limit.rlim_max >= STACK_BYTES) {
        limit.rlim_cur = STACK_BYTES;
        setrlimit(RLIMIT_STACK, &limit);
    }
}

static void limit_resources(void)
{
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_CPU, MOST_PROCESSOR_SECONDS);
    /* A sanitizer reserves terabytes of address space. */
#ifndef YK_SANITIZED
    lower_limit(RLIMIT_AS, MOST_MEMORY);
#endif
}

static struct yk_writer compile(const struct yk_unit *unit, const struct yk_target *target,
                                struct options *options, char **text)
{
    for (enum reading reading = QUICK;; reading++) {
        *options = read_options(unit->options, target, reading);
        *text = preprocess(unit, options);
        struct yk_writer bitcode = compile_to_bitcode(*text, options, reading < NEWEST);
        if (!bitcode.failed) {
            check_warnings(unit, options);
            return bitcode;
        }
    }
}

static struct list kernels_in(LLVMModuleRef program)
{
    struct list kernels = {0};
    for (LLVMValueRef function = LLVMGetFirstFunction(program); function;
         function = LLVMGetNextFunction(function)) {
        if (is_kernel(function))
            append(&kernels, function);
    }
    return kernels;
}

/* With windows the reply has only the texts, as the kernels are known by then. */
static void analyse(const struct yk_unit *units, size_t count, const struct yk_target *target,
                    enum yk_window_kind windows, struct yk_writer *result)
{
    struct options *options = allocate(count, sizeof *options);
    char **texts = allocate(count, sizeof *texts);
    LLVMModuleRef program = NULL, windowed = NULL;
    for (size_t i = 0; i < count; i++)
        program = add_unit(program, compile(&units[i], target, &options[i], &texts[i]));

    struct list defined = defined_functions(program), names = kernels_in(program);
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = (void *)name_of(names.items[i]);
    struct outline outline = {0};
    bool has_blocks = false;
    struct rewritten *rewritten = allocate(count, sizeof *rewritten);
    size_t sites = 0;
    for (size_t i = 0; i < count; i++) {
        rewritten[i] =
            rewrite(texts[i], &options[i], i, &defined,
                    (struct windowing){.kind = windows, .kernels = &names, .sites = &sites},
                    &has_blocks, &outline);
        if (windows)
            windowed =
                add_unit(windowed, compile_to_bitcode(rewritten[i].checked, &options[i], false));
    }
    simplify_module(windows ? windowed : program);
    if (windows == YK_PACKED_WINDOWS)
        require_translation(windowed);
    const char *macros = sites ? name_windows(windowed, sites) : "";
    for (size_t i = 0; i < count; i++) {
        yk_put_string(result, format("%s%s", macros, rewritten[i].plain));
        yk_put_string(result,
                      format("%s%s", *rewritten[i].guarded ? macros : "", rewritten[i].guarded));
        yk_put_string(result, options[i].for_driver);
    }
    yk_put_number(result, clang_has_warned());
    yk_put_number(result, !lacks_functions(program));

    struct list kernels = windows ? (struct list){0} : kernels_in(program);
    yk_put_number(result, kernels.count);
    for (size_t i = 0; i < kernels.count; i++)
        describe_kernel(kernels.items[i], &outline, has_blocks, result);
    write_pragmas(windows ? &(struct outline){0} : &outline, result);
}

int main(void)
{
    if (isatty(STDIN_FILENO)) {
        static const char message[] = "yokecl-frontend is run by YokeCL; try `yokecl explain`\n";
        write_fully(STDERR_FILENO, message, sizeof message - 1);
        return 2;
    }
    limit_resources();
    allow_deep_stack();
    struct yk_writer input = read_to_end(STDIN_FILENO), result = {0};
    struct yk_reader reader = {input.bytes, input.size, false};
    uint64_t version = yk_get_number(&reader);
#ifdef YK_CUDA
    if (version == YK_CUDA_REQUEST)
        translate_cuda(&reader);
#endif
    if (version != YK_WIRE_VERSION)
        refuse(YK_REPLY_BROKEN, "it belongs to another version of YokeCL");
    enum yk_request request = yk_get_below(&reader, YK_REQUEST_ANALYSE + YK_WINDOW_KINDS);
    struct yk_target target;
    target.extensions = yk_get_string(&reader);
    target.opencl_version = yk_get_number(&reader);
    target.images = yk_get_number(&reader);
    size_t count;
    struct yk_unit *units = yk_get_array(&reader, sizeof *units, &count);
    for (size_t i = 0; i < count; i++) {
        units[i].source = yk_get_string(&reader);
        units[i].options = yk_get_string(&reader);
        units[i].predefined = yk_get_string(&reader);
        yk_get_headers(&reader, &units[i]);
    }
    if (reader.failed || count == 0)
        refuse(YK_REPLY_BROKEN, "the request is malformed");

    if (request == YK_REQUEST_BUNDLE)
        bundle(units, &target, &result);
    else
        analyse(units, count, &target, request - YK_REQUEST_ANALYSE, &result);
    stop_clang();
    reply(YK_REPLY_DONE, &result);
}
