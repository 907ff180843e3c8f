/* The examples of parallel primitives and of divergence. */
#include "tests/examples/programs.h"
#include "tests/opencl/client.h"

#include <stdio.h>
#include <stdlib.h>

#define PRIMITIVES "\"$BUILD/examples/primitives/primitives\" "
#define DIVERGENCE "\"$BUILD/examples/divergence/divergence\" "
#define LENGTHS "--length 0 --length 1 --length 7 --length 257 --length 8192 --length 24589 "

enum {
    LENGTH_COUNT = 6,
    TRIALS = 2 * 11 - 2 /* for int and float, but two operators are for floats only */
};

/* Groups of 1 are what a CPU gets. Groups of 8 take a GPU's paths, and three levels of scan. */
static void run_primitives(const struct team *team)
{
    static const char *const kernels[] = {
        "reduce_spans", "reduce_segments", "scan_spans", "count_flags", "move_flagged", "histogram",
        "count_digits", "move_by_digit",   "softmax",    "layer_norm",  "argmax"};
    for (int group = 1; group <= 8; group *= 8) {
        struct result result = expect(team, 0, PRIMITIVES LENGTHS "--group %d", group);
        assert_int_equal(occurrences(result.output, ": right\n"), TRIALS * LENGTH_COUNT);
        for (size_t i = 0; team->members && i < COUNT(kernels); i++)
            assert_both_ran(result.report, kernels[i]);
    }
}

static void every_primitive_is_right_on_pocl(void)
{
    run_primitives(&only_pocl);
}

static void every_primitive_is_right_on_both_members(void)
{
    run_primitives(&private_pair);
}

static void the_least_and_the_greatest_reduce_and_scan(void)
{
    static const char *const choices[] = {"--type int --operation min",
                                          "--type float --operation max"};
    for (size_t i = 0; i < COUNT(choices); i++) {
        struct result result = expect(
            &only_pocl, 0, PRIMITIVES LENGTHS "reduce exclusive-scan --group 8 %s", choices[i]);
        assert_int_equal(occurrences(result.output, ": right\n"), 2 * LENGTH_COUNT);
    }
}

static void a_histogram_may_have_more_bins_than_local_memory_holds(void)
{
    struct result result =
        expect(&private_pair, 0, PRIMITIVES "histogram --type int --bins 30000 --length 5000");
    assert_string_equal(result.output, "histogram int 5000: right\n");
    assert_split(result.report, "wide_histogram");
}

static void use_the_work_group_header(void)
{
    enum {
        SIZE = 13,
        ITEMS = 4 * SIZE
    };
    char *source = NULL;
    assert_true(asprintf(&source,
                         "%s\nDEFINE_WORK_GROUP(top, uint, max, 0)\n"
                         "kernel void tops(global const uint *in, global uint4 *out) {\n"
                         "    local uint s[%d];\n"
                         "    uint i = get_global_id(0), all = top_reduce(in[i], s);\n"
                         "    uint with = top_scan_inclusive(in[i], s);\n"
                         "    out[i] = (uint4)(all, with, top_scan_exclusive(in[i], s), 0);\n}",
                         read_text(source_path("examples/primitives/work_group.cl")), SIZE) > 0);
    cl_program program = new_program(source);
    free(source);
    build_program(program, "");
    cl_kernel kernel = kernel_of(program, "tops");
    cl_uint *values = random_words(ITEMS), expected[ITEMS][4] = {0};
    cl_mem results = random_buffer(4 * ITEMS);
    set_arguments(kernel, "bb", buffer_of(values, ITEMS), results);
    launch(kernel, 1, NULL, SIZES(ITEMS), SIZES(SIZE));

    for (size_t i = 0; i < ITEMS; i++) {
        expected[i][2] = i % SIZE ? expected[i - 1][1] : 0;
        expected[i][1] = values[i] > expected[i][2] ? values[i] : expected[i][2];
    }
    for (size_t i = 0; i < ITEMS; i++)
        expected[i][0] = expected[i - i % SIZE + SIZE - 1][1];
    assert_holds(results, (const cl_uint *)expected, 4 * ITEMS);
}

static void the_work_group_header_stands_alone_and_takes_any_group_size(void)
{
    assert_split(run_job(&private_pair, use_the_work_group_header), "tops");
}

static struct result run_divergence(const struct team *team, const char *options, size_t types)
{
    struct result result =
        expect(team, 0, DIVERGENCE "--repeat 1 --length 0 --length 1 --length 257 --length 1500 %s",
               options);
    assert_int_equal(occurrences(result.output, ": right\n"), types * 2 * 4);
    return result;
}

static void remapping_is_right_in_every_range_on_pocl(void)
{
    static const char *const ranges[] = {"1", "2", "4", "32"};
    run_divergence(&only_pocl, "", 2);
    for (size_t i = 0; i < COUNT(ranges); i++) {
        char options[64];
        snprintf(options, sizeof options, "--type int --range %s", ranges[i]);
        run_divergence(&only_pocl, options, 1);
    }
}

static void the_divergent_kernels_are_right_on_both_members(void)
{
    static const char *const kernels[] = {"bitonic_plain", "bitonic_remapped", "bitonic_across",
                                          "tree_plain", "tree_remapped"};
    struct result result = run_divergence(&private_pair, "", 2);
    for (size_t i = 0; i < COUNT(kernels); i++)
        assert_both_ran(result.report, kernels[i]);
}

static void wrong_options_are_named(void)
{
    assert_contains(expect(&only_pocl, 2, PRIMITIVES "shuffle").errors, "\"shuffle\"");
    assert_contains(expect(&only_pocl, 1, PRIMITIVES "--length -1").errors,
                    "--length takes a whole number");
    assert_contains(expect(&only_pocl, 1, PRIMITIVES "softmax --type int").errors, "floats only");
    assert_contains(expect(&only_pocl, 1, DIVERGENCE "--range 48").errors, "a power of 2");
}

int main(int count, char **arguments)
{
    ADD_TEST(every_primitive_is_right_on_pocl);
    ADD_TEST(every_primitive_is_right_on_both_members);
    ADD_TEST(the_least_and_the_greatest_reduce_and_scan);
    ADD_TEST(a_histogram_may_have_more_bins_than_local_memory_holds);
    ADD_TEST(the_work_group_header_stands_alone_and_takes_any_group_size);
    ADD_TEST(remapping_is_right_in_every_range_on_pocl);
    ADD_TEST(the_divergent_kernels_are_right_on_both_members);
    ADD_TEST(wrong_options_are_named);
    return run_program_tests(count, arguments);
}
