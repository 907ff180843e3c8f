#include "tests/analysis/fixture.h"

#include "analysis/footprint.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const struct yk_target test_target = {
    "cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics cl_khr_subgroups "
    "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_3d_image_writes "
    "cl_acme_extra __opencl_c_int64",
    300, true};

static char *scratch;

char *text_of(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int size = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    assert_true(size >= 0);
    return text;
}

int enter_scratch_folder(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    scratch = text_of("%s/yokecl-test-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(scratch) || chdir(scratch) != 0)
        return -1;
    char *cache = text_of("%s/cache", scratch);
    setenv("YOKECL_CACHE_DIR", cache, 1);
    setenv("XDG_CACHE_HOME", cache, 1);
    free(cache);
    return 0;
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int leave_scratch_folder(void **state)
{
    (void)state;
    int result = nftw(scratch, remove_file, 16, FTW_DEPTH | FTW_PHYS);
    free(scratch);
    return result;
}

char *read_test_file(const char *name)
{
    char *path = text_of("%s/%s", TEST_SOURCES, name), *text = yk_read_text(path);
    free(path);
    assert_non_null(text);
    return text;
}

uint64_t number_from(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

void write_file(const char *path, const char *text)
{
    char *folder = text_of("%s", path);
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0700);
        *slash = '/';
    }
    free(folder);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

struct yk_unit new_unit(const char *source, const char *options)
{
    return (struct yk_unit){.source = text_of("%s", source), .options = text_of("%s", options)};
}

void add_header(struct yk_unit *unit, const char *name, const char *text)
{
    struct yk_header *headers =
        reallocarray(unit->headers, unit->header_count + 1, sizeof *headers);
    if (!headers)
        abort();
    headers[unit->header_count++] = (struct yk_header){text_of("%s", name), text_of("%s", text)};
    unit->headers = headers;
}

struct yk_analysis *try_analysis(const char *source, const char *options)
{
    const char *why = NULL;
    struct yk_unit unit = new_unit(source, options);
    struct yk_analysis *analysis =
        yk_unit_bundle(&unit, &test_target) ? yk_analyse(&unit, 1, &test_target, &why) : NULL;
    assert_true(analysis || why || !unit.bundled);
    yk_unit_clear(&unit);
    return analysis;
}

struct yk_analysis *analysis_of(const char *source, const char *options)
{
    struct yk_analysis *analysis = try_analysis(source, options);
    assert_non_null(analysis);
    return analysis;
}

struct yk_analysis *analyse_file(const char *name, const char *options)
{
    char *source = read_test_file(name);
    struct yk_analysis *analysis = analysis_of(source, options);
    free(source);
    return analysis;
}

const struct yk_kernel_facts *kernel_named(const struct yk_analysis *analysis, const char *name)
{
    for (size_t i = 0; i < analysis->kernel_count; i++) {
        if (strcmp(analysis->kernels[i].name, name) == 0)
            return &analysis->kernels[i];
    }
    fail_msg("there is no kernel %s", name);
    abort();
}

void fill_arguments(const struct launch *launch, struct yk_argument arguments[MOST_PARAMETERS])
{
    const int64_t *value = launch->values;
    assert_in_range(launch->kernel->parameter_count, 0, MOST_PARAMETERS);
    for (size_t i = 0; i < launch->kernel->parameter_count; i++) {
        const struct yk_parameter *parameter = &launch->kernel->parameters[i];
        arguments[i] = (struct yk_argument){.value = NULL, .size = launch->buffer_size};
        if (parameter->kind == YK_PARAMETER_VALUE) {
            arguments[i] = (struct yk_argument){.value = value, .size = parameter->size};
            value += (parameter->size + sizeof *value - 1) / sizeof *value;
        }
    }
}

struct footprints footprints_of(const struct launch *launch, struct yk_box box)
{
    struct yk_argument arguments[MOST_PARAMETERS];
    struct footprints footprints = {0};
    fill_arguments(launch, arguments);
    assert_true(
        yk_footprint_evaluate(launch->kernel, &launch->grid, &box, arguments, footprints.of));
    return footprints;
}

uint64_t steps_for(const struct launch *launch, struct yk_box box)
{
    struct yk_argument arguments[MOST_PARAMETERS];
    struct yk_question question = {launch->kernel, &launch->grid, &box, arguments, 0};
    struct footprints footprints = {0};
    fill_arguments(launch, arguments);
    assert_true(yk_question_answer(&question, footprints.of));
    clear_footprints(&footprints);
    return question.steps;
}

void clear_footprints(struct footprints *footprints)
{
    for (size_t i = 0; i < MOST_PARAMETERS; i++)
        yk_footprint_clear(&footprints->of[i]);
}
