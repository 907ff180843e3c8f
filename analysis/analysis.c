/* Asks the frontend about a program, and unpacks its answer. */
#include "analysis/directives.h"
#include "analysis/period.h"
#include "analysis/process.h"
#include "base/array.h"
#include "base/log.h"

static char *get_optional_string(struct yk_reader *reader)
{
    char *string = yk_get_string(reader);
    if (string && *string)
        return string;
    free(string);
    return NULL;
}

static void mark_parameters(struct yk_kernel_facts *kernel)
{
    const struct yk_footprint_program *program = kernel->program;
    for (size_t i = 0; i < program->node_count; i++) {
        if (program->nodes[i].operation == YK_ARGUMENT)
            kernel->parameters[program->nodes[i].detail].shapes_footprint = true;
    }
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        struct yk_parameter *parameter = &kernel->parameters[i];
        parameter->period =
            parameter->shapes_footprint ? yk_period_of(program, i, parameter->size) : 0;
    }
    for (size_t i = 0; i < program->access_count; i++) {
        if (program->accesses[i].effects & YK_WRITES)
            kernel->parameters[program->accesses[i].parameter].written = true;
    }
    for (size_t i = 0; i < program->counter_count; i++) {
        for (size_t j = 0; j < program->counters[i].array_count; j++)
            kernel->parameters[program->counters[i].arrays[j].parameter].holds_records = true;
    }
}

static void read_kernel(struct yk_reader *reader, struct yk_kernel_facts *kernel)
{
    kernel->name = yk_get_string(reader);
    kernel->parameters = yk_get_array(reader, sizeof *kernel->parameters, &kernel->parameter_count);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        struct yk_parameter *parameter = &kernel->parameters[i];
        parameter->name = yk_get_string(reader);
        parameter->type = yk_get_string(reader);
        parameter->kind = yk_get_below(reader, YK_PARAMETER_SAMPLER + 1);
        parameter->size = yk_get_number(reader);
        parameter->written = yk_get_number(reader);
        parameter->element_size = yk_get_below(reader, UINT32_MAX);
        parameter->element_size += parameter->element_size == 0;
        parameter->is_integer = yk_get_number(reader) && parameter->element_size <= sizeof(int64_t);
        parameter->is_signed = yk_get_number(reader);
        parameter->holds_indices = yk_get_number(reader);
        parameter->is_indexed = yk_get_number(reader);
    }
    kernel->whole_because = get_optional_string(reader);
    kernel->whole_place = get_optional_string(reader);
    kernel->lead_only = yk_get_number(reader);
    kernel->needs_architecture = yk_get_number(reader);
    kernel->uses_double = yk_get_number(reader);
    kernel->prints = yk_get_number(reader);
    for (int d = 0; d < 3; d++)
        kernel->required_local_size[d] = yk_get_number(reader);
    kernel->program = yk_program_read(reader, kernel->parameter_count);
    if (!reader->failed)
        mark_parameters(kernel);
}

static void read_pragma(struct yk_reader *reader, struct yk_analysis *analysis)
{
    char *function = yk_get_string(reader), *text = yk_get_string(reader);
    char *file = yk_get_string(reader);
    struct yk_directive_source source = {text, file, yk_get_number(reader)};
    size_t i = 0;
    while (!reader->failed && i < analysis->kernel_count &&
           strcmp(analysis->kernels[i].name, function) != 0)
        i++;
    if (!reader->failed && i == analysis->kernel_count)
        yk_warn("%s:%zu: this pragma is ignored, because no kernel comes next", file, source.line);
    else if (!reader->failed)
        reader->failed = !yk_kernel_direct(&analysis->kernels[i], &source);
    free(function);
    free(text);
    free(file);
}

struct inquiry {
    size_t unit_count;
    struct yk_analysis *analysis;
};

static bool take_analysis(struct yk_reader *result, bool cached, void *context)
{
    (void)cached;
    struct inquiry *inquiry = context;
    struct yk_analysis *analysis = calloc(1, sizeof *analysis);
    if (!analysis)
        return false;
    analysis->texts = calloc(inquiry->unit_count + 1, sizeof *analysis->texts);
    analysis->options = calloc(inquiry->unit_count + 1, sizeof *analysis->options);
    analysis->guarded = calloc(inquiry->unit_count + 1, sizeof *analysis->guarded);
    if (analysis->texts && analysis->guarded && analysis->options)
        analysis->unit_count = inquiry->unit_count;
    else
        result->failed = true;
    for (size_t i = 0; i < analysis->unit_count; i++) {
        analysis->texts[i] = yk_get_string(result);
        analysis->guarded[i] = get_optional_string(result);
        analysis->options[i] = yk_get_string(result);
    }
    analysis->warns = yk_get_number(result);
    analysis->is_complete = yk_get_number(result);
    analysis->kernels = yk_get_array(result, sizeof *analysis->kernels, &analysis->kernel_count);
    for (size_t i = 0; i < analysis->kernel_count; i++)
        read_kernel(result, &analysis->kernels[i]);
    for (uint64_t left = yk_get_number(result); left > 0 && !result->failed; left--)
        read_pragma(result, analysis);
    if (result->failed) {
        yk_analysis_free(analysis);
        return false;
    }
    inquiry->analysis = analysis;
    return true;
}

static struct yk_analysis *analyse(const struct yk_unit *units, size_t unit_count,
                                   const struct yk_target *target, enum yk_window_kind windows,
                                   const char **why, char **complaint)
{
    struct inquiry inquiry = {.unit_count = unit_count};
    struct yk_writer request = {0};
    yk_put_request(&request, YK_REQUEST_ANALYSE + windows, target, units, unit_count);
    *why = yk_frontend_ask(&request, unit_count, take_analysis, &inquiry, complaint);
    free(request.bytes);
    return inquiry.analysis;
}

struct yk_analysis *yk_analyse(const struct yk_unit *units, size_t unit_count,
                               const struct yk_target *target, const char **why)
{
    *why = unit_count ? NULL : "there is no source";
    for (size_t i = 0; i < unit_count; i++) {
        if (!units[i].bundled)
            *why = "its included files could not be collected";
    }
    return *why ? NULL : analyse(units, unit_count, target, YK_WHOLE_BUFFERS, why, NULL);
}

struct yk_analysis *yk_rewrite_for_windows(const struct yk_unit *units, size_t unit_count,
                                           const struct yk_target *target, enum yk_window_kind kind,
                                           const char **why)
{
    return analyse(units, unit_count, target, kind, why, NULL);
}

struct yk_analysis *yk_bundle_and_analyse(struct yk_unit *unit, const struct yk_target *target,
                                          const char **why, char **complaint)
{
    *complaint = NULL;
    *why = yk_frontend_bundle(unit, target, complaint);
    return *why ? NULL : analyse(unit, 1, target, YK_WHOLE_BUFFERS, why, complaint);
}

void yk_analysis_free(struct yk_analysis *analysis)
{
    if (!analysis)
        return;
    for (size_t i = 0; i < analysis->unit_count; i++) {
        free(analysis->texts[i]);
        free(analysis->guarded[i]);
        free(analysis->options[i]);
    }
    for (size_t i = 0; i < analysis->kernel_count; i++) {
        struct yk_kernel_facts *kernel = &analysis->kernels[i];
        for (size_t j = 0; j < kernel->parameter_count; j++) {
            free(kernel->parameters[j].name);
            free(kernel->parameters[j].type);
        }
        free(kernel->name);
        free(kernel->parameters);
        free(kernel->whole_because);
        free(kernel->whole_place);
        yk_program_free(kernel->program);
        yk_declarations_free(kernel);
    }
    free(analysis->texts);
    free(analysis->guarded);
    free(analysis->options);
    free(analysis->kernels);
    free(analysis);
}
