#include "icd/program/program.h"

#include "base/extensions.h"
#include "icd/program/macros.h"
#include "member/probe.h"

#include <stdio.h>

static void clear_program(void *object)
{
    struct yk_program *program = object;
    free(program->source);
    free(program->options);
    free(program->log);
    yk_binary_clear(&program->binary);
    pthread_mutex_destroy(&program->lock);
    yk_release(program->executable);
    yk_release(program->reference);
    yk_release(program->context);
}

struct yk_program *yk_program_new(struct yk_context *context, char *source)
{
    struct yk_program *program = yk_object_new(YK_OBJECT_PROGRAM, sizeof *program, clear_program);
    if (!program) {
        free(source);
        return NULL;
    }
    program->context = yk_retain(context);
    program->source = source;
    program->status = CL_BUILD_NONE;
    pthread_mutex_init(&program->lock, NULL);
    return program;
}

struct yk_executable *yk_program_executable(struct yk_program *program)
{
    pthread_mutex_lock(&program->lock);
    struct yk_executable *executable = yk_retain(program->executable);
    pthread_mutex_unlock(&program->lock);
    return executable;
}

/* From here to finish_build, no other thread changes the program. */
static bool begin_build(struct yk_program *program)
{
    pthread_mutex_lock(&program->lock);
    bool free_to_build = program->status != CL_BUILD_IN_PROGRESS && program->kernel_count == 0 &&
                         (program->source || program->binary.unit_count > 0);
    if (free_to_build)
        program->status = CL_BUILD_IN_PROGRESS;
    pthread_mutex_unlock(&program->lock);
    return free_to_build;
}

static bool allows_uneven_groups(const struct yk_binary *binary)
{
    static const char forbids[] = "-cl-uniform-work-group-size";
    bool allows = !yk_has_word(binary->link_options, forbids);
    for (const struct yk_unit *unit = binary->units; unit < binary->units + binary->unit_count;
         unit++)
        allows &= (strstr(unit->options, "-cl-std=CL2") || strstr(unit->options, "-cl-std=CL3")) &&
                  !yk_has_word(unit->options, forbids);
    return allows;
}

/* Takes over the driver's log, which may be NULL. */
static char *log_of_failure(char *log, cl_int status)
{
    if (log && log[strspn(log, " \t\r\n")])
        return log;
    free(log);
    return asprintf(&log,
                    "YokeCL: the build on %s failed with error %d, and its driver gave no log\n",
                    yk_toolchain.lead->facts.name, status) < 0
               ? NULL
               : log;
}

/* Builds or checks the binary unless `status` says otherwise, takes it over, and ends the build. */
static cl_int finish_build(struct yk_program *program, struct yk_binary *binary, bool on_disk,
                           const char *options, cl_int status)
{
    struct yk_executable *executable = NULL;
    char *log = NULL, *own_options = strdup(options);
    if (!status && !own_options)
        status = CL_OUT_OF_HOST_MEMORY;
    /* A stored binary may have been made for another lead. */
    for (size_t i = 0; !status && i < binary->unit_count; i++)
        if (!program->source && !binary->units[i].predefined)
            yk_unit_learn_macros(&binary->units[i]);
    if (!status)
        status = binary->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE
                     ? yk_executable_build(binary, on_disk, &executable, &log)
                     : yk_binary_check(binary, on_disk, &log);
    struct yk_executable *reference =
        executable && executable->analysis && yk_toolchain.builds_references
            ? yk_executable_build_reference(binary, on_disk)
            : NULL;
    if (executable)
        executable->allows_uneven_groups = allows_uneven_groups(binary);
    if (status) {
        yk_binary_clear(binary);
        log = log_of_failure(log, status);
    }

    pthread_mutex_lock(&program->lock);
    struct yk_executable *replaced = program->executable, *replaced_reference = program->reference;
    free(program->options);
    free(program->log);
    program->options = own_options;
    program->log = log;
    program->executable = executable;
    program->reference = reference;
    program->status = status ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    /* A binary that failed to build is still the program's binary. */
    if (!status || program->source) {
        yk_binary_clear(&program->binary);
        program->binary = *binary;
    }
    pthread_mutex_unlock(&program->lock);
    yk_release(replaced);
    yk_release(replaced_reference);
    return status;
}

/* A unit that cannot be bundled is left to the lead, which says what is wrong with it. */
static cl_int add_source(struct yk_binary *binary, const struct yk_unit *unit)
{
    return yk_binary_add(binary, unit) && yk_unit_prepare(&binary->units[0])
               ? CL_SUCCESS
               : CL_OUT_OF_HOST_MEMORY;
}

static cl_int add_units(struct yk_binary *binary, const struct yk_binary *from)
{
    for (size_t i = 0; i < from->unit_count; i++)
        if (!yk_binary_add(binary, &from->units[i]))
            return CL_OUT_OF_HOST_MEMORY;
    return CL_SUCCESS;
}

/* Drivers name the step that failed, which need not be the call that the application made. */
static cl_int in_terms_of(cl_int status, cl_int failure, cl_int bad_options)
{
    if (status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS ||
        status == CL_INVALID_LINKER_OPTIONS)
        return bad_options;
    return status == CL_SUCCESS || status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES
               ? status
               : failure;
}

const char *yk_program_log(struct yk_program *program)
{
    if (!program->log && program->source && program->executable && program->executable->log_differs)
        program->log = yk_binary_log(&program->binary);
    return program->log;
}

static bool lead_withholds;

static void ask_lead(void)
{
    lead_withholds = yk_probe_withholds_argument_info(yk_toolchain.lead);
}

bool yk_program_describes_arguments(const struct yk_program *program)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!program->argument_info_unasked)
        return true;
    pthread_once(&once, ask_lead);
    return !lead_withholds;
}

cl_int yk_program_build(struct yk_program *program, const char *options)
{
    if (!begin_build(program))
        return CL_INVALID_OPERATION;
    program->argument_info_unasked =
        program->source && options && !yk_has_word(options, "-cl-kernel-arg-info");
    options = options ? options : "";
    struct yk_binary binary = {.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
    const struct yk_binary *stored = &program->binary;
    cl_int status;
    if (program->source) {
        status = add_source(
            &binary, &(struct yk_unit){.source = program->source, .options = (char *)options});
    } else {
        status = add_units(&binary, stored);
        if (stored->link_options) {
            bool library = stored->type == CL_PROGRAM_BINARY_TYPE_LIBRARY;
            binary.link_options = strdup(library ? "" : stored->link_options);
            status = binary.link_options ? status : CL_OUT_OF_HOST_MEMORY;
        }
    }
    return in_terms_of(finish_build(program, &binary, program->source != NULL, options, status),
                       CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS);
}

cl_int yk_program_compile(struct yk_program *program, const char *options,
                          struct yk_header *headers, size_t header_count)
{
    if (!program->source || !begin_build(program))
        return CL_INVALID_OPERATION;
    struct yk_binary binary = {.type = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT};
    cl_int status = add_source(&binary, &(struct yk_unit){program->source, (char *)options, headers,
                                                          header_count, false, NULL});
    return in_terms_of(finish_build(program, &binary, header_count == 0, options, status),
                       CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_COMPILER_OPTIONS);
}

cl_int yk_program_link(struct yk_program *program, const char *options,
                       struct yk_program *const *inputs, size_t input_count)
{
    struct yk_binary binary = {
        .type = yk_has_word(options, "-create-library") ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                        : CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        .link_options = strdup(options),
    };
    cl_int status = binary.link_options ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < input_count && !status; i++) {
        pthread_mutex_lock(&inputs[i]->lock);
        cl_program_binary_type type = inputs[i]->binary.type;
        bool linkable = inputs[i]->status != CL_BUILD_IN_PROGRESS &&
                        (type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                         type == CL_PROGRAM_BINARY_TYPE_LIBRARY);
        status = linkable ? add_units(&binary, &inputs[i]->binary) : CL_INVALID_OPERATION;
        pthread_mutex_unlock(&inputs[i]->lock);
    }
    if (status) {
        yk_binary_clear(&binary);
        return status;
    }
    return in_terms_of(finish_build(program, &binary, false, options, CL_SUCCESS),
                       CL_LINK_PROGRAM_FAILURE, CL_INVALID_LINKER_OPTIONS);
}

static void clear_kernel(void *object)
{
    struct yk_kernel *kernel = object;
    for (size_t i = 0; i < kernel->entry->formal_count; i++)
        free(kernel->actuals[i].value);
    kernel->program->kernel_count--;
    yk_release(kernel->executable);
    yk_release(kernel->program);
}

static _Atomic uint64_t stamps;

struct yk_kernel *yk_kernel_new(struct yk_program *program, struct yk_executable *executable,
                                struct yk_entry *entry)
{
    struct yk_kernel *kernel =
        yk_object_new(YK_OBJECT_KERNEL,
                      sizeof *kernel + entry->formal_count * sizeof *kernel->actuals, clear_kernel);
    if (kernel) {
        kernel->program = yk_retain(program);
        kernel->executable = yk_retain(executable);
        kernel->arguments_stamp = ++stamps;
        kernel->entry = entry;
        program->kernel_count++;
    }
    return kernel;
}

struct yk_kernel *yk_kernel_clone(const struct yk_kernel *kernel)
{
    struct yk_kernel *clone = yk_kernel_new(kernel->program, kernel->executable, kernel->entry);
    for (size_t i = 0; clone && i < kernel->entry->formal_count; i++) {
        if (kernel->actuals[i].set && !yk_kernel_set(clone, i, &kernel->actuals[i])) {
            yk_release(clone);
            return NULL;
        }
    }
    return clone;
}

bool yk_kernel_set(struct yk_kernel *kernel, size_t index, const struct yk_actual *actual)
{
    struct yk_actual *own = &kernel->actuals[index];
    void *value = own->value;
    if (own->set && own->size == actual->size && own->handle == actual->handle &&
        own->serial == actual->serial &&
        (!actual->value || memcmp(value, actual->value, actual->size) == 0))
        return true;
    if (actual->value) {
        value = own->size == actual->size ? value : realloc(value, actual->size);
        if (!value)
            return false;
        memcpy(value, actual->value, actual->size);
    }
    kernel->arguments_stamp = ++stamps;
    *own = *actual;
    own->set = true;
    own->value = value;
    return true;
}

cl_ulong yk_kernel_local_bytes(const struct yk_kernel *kernel)
{
    cl_ulong bytes = kernel->entry->local_bytes;
    for (size_t i = 0; i < kernel->entry->formal_count; i++)
        if (kernel->entry->formals[i].kind == YK_PARAMETER_LOCAL &&
            __builtin_add_overflow(bytes, kernel->actuals[i].size, &bytes))
            return CL_ULONG_MAX;
    return bytes;
}
