#include "cli/explain.h"

#include "analysis/wire.h"
#include "cli/commands.h"
#include "cuda/compiler/compiler.h"
#include "settings/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No driver is loaded, so the source is read as for a common GPU. */
static const struct yk_target common_device = {
    .extensions = "cl_khr_fp64 cl_khr_fp16 cl_khr_byte_addressable_store cl_khr_3d_image_writes "
                  "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
                  "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
                  "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics __opencl_c_int64 "
                  "cl_khr_subgroups __opencl_c_subgroups __opencl_c_generic_address_space",
    .opencl_version = 300,
    .images = true,
};

struct request {
    const char *path, *kernel;
    struct yk_sample sample;
    char **build_options; /* ends with NULL */
};

static bool read_sizes(const char *text, uint64_t sizes[3])
{
    for (int d = 0; d < 3; d++) {
        char *end;
        long long size = strtoll(text, &end, 10);
        if (size < 1 || size > UINT32_MAX)
            return false;
        sizes[d] = (uint64_t)size;
        if (*end != ',')
            return *end == '\0';
        text = end + 1;
    }
    return false;
}

static bool read_setting(char *text, struct yk_sample *sample)
{
    char *sign = strchr(text, '='), *end;
    if (!sign || sample->setting_count == YK_MOST_SETTINGS)
        return false;
    errno = 0;
    int64_t value = strtoll(sign + 1, &end, 0);
    if (errno || end == sign + 1 || *end)
        return false;
    *sign = '\0';
    sample->settings[sample->setting_count].name = text;
    sample->settings[sample->setting_count++].value = value;
    return true;
}

static int read_option(const char *name, char *value, struct request *request)
{
    bool global = strcmp(name, "--global") == 0, sizes = global || strcmp(name, "--local") == 0;
    bool setting = strcmp(name, "--set") == 0;
    if (!sizes && !setting && strcmp(name, "--kernel") != 0)
        return yk_usage_error("unknown option '%s'; build options go after '--'", name);
    if (!value)
        return yk_usage_error("%s needs a value", name);
    if (sizes && !read_sizes(value, global ? request->sample.global : request->sample.local))
        return yk_usage_error("%s takes one to three sizes, such as 1024,768", name);
    if (setting && !read_setting(value, &request->sample))
        return yk_usage_error("--set takes an argument's name and a whole number, such as n=100");
    if (!sizes && !setting)
        request->kernel = value;
    return EXIT_SUCCESS;
}

static int read_request(int count, char **arguments, struct request *request)
{
    int i = 1;
    for (; i < count && strcmp(arguments[i], "--") != 0; i++) {
        if (arguments[i][0] == '-') {
            int status = read_option(arguments[i], arguments[i + 1], request);
            if (status != EXIT_SUCCESS)
                return status;
            i++;
        } else if (request->path) {
            return yk_usage_error("explain takes one file");
        } else {
            request->path = arguments[i];
        }
    }
    if (i < count)
        request->build_options = &arguments[i + 1];
    return request->path ? EXIT_SUCCESS : yk_usage_error("name the file of kernels to explain");
}

static void put_text(struct yk_writer *writer, const char *text)
{
    yk_put_bytes(writer, text, strlen(text));
}

static void put_escaped(struct yk_writer *writer, const char *text, size_t size,
                        const char *special)
{
    for (size_t i = 0; i < size; i++) {
        put_text(writer, strchr(special, text[i]) ? "\\" : "");
        yk_put_bytes(writer, &text[i], 1);
    }
}

/* The file keeps its name in messages, and finds the headers beside it. */
static bool make_unit(const struct request *request, const char *text, struct yk_unit *unit)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct yk_writer source = {0}, options = {0};
    put_text(&source, "#line 1 \"");
    put_escaped(&source, request->path, strlen(request->path), "\"\\");
    put_text(&source, "\"\n");
    put_text(&source, strncmp(text, byte_order_mark, 3) == 0 ? text + 3 : text);

    const char *slash = strrchr(request->path, '/');
    put_text(&options, slash ? "-I" : "-I.");
    put_escaped(&options, request->path, slash ? (size_t)(slash - request->path + 1) : 0, "\" ");
    for (char **option = request->build_options; *option; option++) {
        /* A word with spaces is either one option or, quoted as a whole, several. */
        put_text(&options, " ");
        put_escaped(&options, *option, strlen(*option),
                    strstr(*option, " -") || strncmp(*option, "-D ", 3) == 0 ||
                            strncmp(*option, "-I ", 3) == 0
                        ? ""
                        : "\" ");
    }
    *unit = (struct yk_unit){.source = source.bytes, .options = options.bytes};
    return !source.failed && !options.failed;
}

static bool make_unit_of_any_language(const struct request *request, const char *text,
                                      struct yk_unit *unit)
{
#ifdef YK_CUDA
    const char *suffix = strrchr(request->path, '.');
    if (suffix && (strcmp(suffix, ".cu") == 0 || strcmp(suffix, ".cuh") == 0)) {
        const char *source = yk_cuda_source_to_explain(request->path, request->build_options);
        *unit = (struct yk_unit){.source = strdup(source), .options = strdup("-w")};
        return unit->source && unit->options;
    }
#endif
    return make_unit(request, text, unit);
}

static bool has_value_parameter(const struct yk_analysis *analysis, const char *name)
{
    for (size_t i = 0; i < analysis->kernel_count; i++) {
        for (size_t j = 0; j < analysis->kernels[i].parameter_count; j++) {
            const struct yk_parameter *parameter = &analysis->kernels[i].parameters[j];
            if (parameter->kind == YK_PARAMETER_VALUE && strcmp(parameter->name, name) == 0)
                return true;
        }
    }
    return false;
}

/* A wrong configuration does not keep the source from being explained. */
static bool apply_configured_directives(struct yk_analysis *analysis)
{
    char error[1024];
    struct yk_settings *settings = yk_settings_load(NULL, error, sizeof error);
    if (!settings)
        fprintf(stderr, "%s\n", error);
    bool good = true;
    for (size_t k = 0; settings && k < analysis->kernel_count; k++) {
        size_t count;
        const struct yk_directive_source *sources =
            yk_settings_access(settings, analysis->kernels[k].name, &count);
        for (size_t i = 0; i < count; i++)
            good &= yk_kernel_direct(&analysis->kernels[k], &sources[i]);
    }
    yk_settings_free(settings);
    if (!good)
        fputs("yokecl: out of memory\n", stderr);
    return good;
}

static int explain_kernels(const struct yk_analysis *analysis, const struct request *request)
{
    for (size_t i = 0; i < request->sample.setting_count; i++) {
        if (!has_value_parameter(analysis, request->sample.settings[i].name))
            return yk_usage_error("no kernel takes a value named '%s'",
                                  request->sample.settings[i].name);
    }
    size_t shown = 0;
    for (size_t i = 0; i < analysis->kernel_count; i++) {
        if (request->kernel && strcmp(request->kernel, analysis->kernels[i].name) != 0)
            continue;
        if (shown++)
            putchar('\n');
        if (!yk_explain_kernel(&analysis->kernels[i], &request->sample)) {
            fputs("yokecl: out of memory\n", stderr);
            return EXIT_FAILURE;
        }
    }
    if (!shown)
        fprintf(stderr, "yokecl: %s has no kernel%s%s\n", request->path,
                request->kernel ? " named " : "", request->kernel ? request->kernel : "");
    return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

int yk_cli_explain(int argc, char **argv)
{
    struct request request = {.build_options = &argv[argc]};
    int status = read_request(argc, argv, &request);
    if (status != EXIT_SUCCESS || !request.path)
        return status;
    errno = 0;
    char *text = yk_read_text(request.path), *complaint = NULL;
    if (!text) {
        fprintf(stderr, "yokecl: cannot read %s: %s\n", request.path,
                errno ? strerror(errno) : "not a regular file");
        return EXIT_FAILURE;
    }

    struct yk_unit unit;
    const char *why = "out of memory";
    struct yk_analysis *analysis =
        make_unit_of_any_language(&request, text, &unit)
            ? yk_bundle_and_analyse(&unit, &common_device, &why, &complaint)
            : NULL;
    if (!analysis)
        fprintf(stderr, "yokecl: %s: %s\n", request.path, why);
    if (complaint && *complaint)
        fprintf(stderr, "%s%s", complaint, complaint[strlen(complaint) - 1] == '\n' ? "" : "\n");
    status = analysis && apply_configured_directives(analysis) ? explain_kernels(analysis, &request)
                                                               : EXIT_FAILURE;
    yk_analysis_free(analysis);
    yk_unit_clear(&unit);
    free(complaint);
    free(text);
    return status;
}
