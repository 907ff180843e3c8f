/* Fails each of the library's allocations in turn. The linker's --wrap sends them here. */
#include "tests/analysis/fixture.h"

#include <stdlib.h>

/* The allocation that brings this to 0 fails. */
static long countdown;

static bool fails(void)
{
    return countdown > 0 && --countdown == 0;
}

#define WRAP(name, parameters, arguments)                                                          \
    void *real_##name parameters __asm__("__real_" #name);                                         \
    void *wrapped_##name parameters __asm__("__wrap_" #name);                                      \
    void *wrapped_##name parameters                                                                \
    {                                                                                              \
        return fails() ? NULL : real_##name arguments;                                             \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t size), (text, size))

static void a_build_survives_every_failed_allocation(void **state)
{
    (void)state;
    write_file("kernel.h", "#pragma yokecl access write a[global_id(0)]\n"
                           "kernel void k(global int *a) { a[get_global_id(0)] = 1; }");
    struct yk_unit given = new_unit("#include \"kernel.h\"", "");
    yk_analysis_free(analysis_of(given.source, given.options));
    long failing = 0;
    for (bool reached = true; reached;) {
        struct yk_unit unit = {0};
        const char *why;
        countdown = ++failing;
        struct yk_analysis *analysis =
            yk_unit_copy(&unit, &given) && yk_unit_bundle(&unit, &test_target)
                ? yk_analyse(&unit, 1, &test_target, &why)
                : NULL;
        reached = countdown == 0;
        countdown = 0;
        assert_true(analysis ? kernel_named(analysis, "k")->declaration_count == 1 : reached);
        yk_analysis_free(analysis);
        yk_unit_clear(&unit);
    }
    assert_true(failing > 20);
    yk_unit_clear(&given);
}

static void an_evaluation_fails_rather_than_say_too_little(void **state)
{
    (void)state;
    char *source = read_test_file("stencils.cl");
    struct yk_analysis *analysis = analysis_of(source, "");
    assert_true(yk_kernel_direct(
        (struct yk_kernel_facts *)kernel_named(analysis, "tiled"),
        &(struct yk_directive_source){"write out[0:w], out[w * h - 1]", "file", 1}));
    struct launch launch = {
        kernel_named(analysis, "tiled"), {2, {0}, {16, 16, 1}, {7, 7, 1}}, 40000, {100, 100}};
    struct yk_box box = {{3}, {4, 7, 1}};
    struct footprints wanted = footprints_of(&launch, box);
    struct yk_argument arguments[MOST_PARAMETERS];
    fill_arguments(&launch, arguments);
    long failing = 0;
    for (bool reached = true; reached;) {
        struct footprints found = {0};
        countdown = ++failing;
        bool done = yk_footprint_evaluate(launch.kernel, &launch.grid, &box, arguments, found.of);
        double work = yk_kernel_work(launch.kernel, &launch.grid, arguments, &(double){0});
        reached = countdown == 0;
        countdown = 0;
        assert_true(work >= 1);
        assert_true(done ? yk_region_covers(&found.of[0].read, &wanted.of[0].read) &&
                               yk_region_covers(&found.of[1].written, &wanted.of[1].written)
                         : reached);
        clear_footprints(&found);
    }
    assert_true(failing > 20);
    clear_footprints(&wanted);
    yk_analysis_free(analysis);
    free(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_build_survives_every_failed_allocation),
        cmocka_unit_test(an_evaluation_fails_rather_than_say_too_little),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
