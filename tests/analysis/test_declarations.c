/* Access directives: their grammar, their bytes, and what a wrong one does. */
#include "analysis/footprint.h"
#include "base/array.h"
#include "tests/analysis/fixture.h"
#include "tests/analysis/generator.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    /* The kernel's parameters. */
    OUT,
    IN,
    OFFSETS,
    BINS,
    N,
    BACK,
    PARAMETERS = 7,

    GROUPS = 8,
    LOCAL = 4,
    SIZE = 4096,
    SCALAR = 30,
};

static const char kernel_text[] =
    "typedef struct { int key; float value[2]; } entry;\n"
    "kernel void k(global entry *out, global const short *in, constant uchar offsets[],\n"
    "              global int *bins, uint n, char back, float scale) {\n"
    "    int i = ((constant int *)offsets)[get_global_id(0)];\n"
    "    out[i].key = in[i];\n"
    "    atomic_inc(bins + i);\n"
    "}\n";

static const uint8_t offsets[GROUPS + 1] = {0, 3, 3, 10, 50, 51, 130, 200, 255};
static const uint32_t scalar = SCALAR;
static const int8_t back = -2;
static const struct yk_grid grid = {1, {100}, {LOCAL, 1, 1}, {GROUPS, 1, 1}};
static const struct yk_box groups_4_to_7 = {{4}, {3, 1, 1}};

static struct yk_argument arguments[PARAMETERS];
static struct yk_analysis *analysis;
static struct footprints found;
static char *warnings;

static int start_afresh(void **state)
{
    (void)state;
    for (size_t i = 0; i < PARAMETERS; i++)
        arguments[i] = (struct yk_argument){.size = SIZE};
    arguments[OFFSETS] = (struct yk_argument){.value = offsets, .size = sizeof offsets};
    arguments[N] = (struct yk_argument){.value = &scalar, .size = sizeof scalar};
    arguments[BACK] = (struct yk_argument){.value = &back, .size = sizeof back};
    yk_analysis_free(analysis);
    analysis = NULL;
    clear_footprints(&found);
    free(warnings);
    warnings = NULL;
    return 0;
}

/* `before` precedes the kernel in its source. `configured`, unless NULL, is at line 7 of a file. */
static void analyse(const char *before, const char *configured)
{
    char *source = text_of("%s%s", before, kernel_text);
    int errors = dup(STDERR_FILENO), file = open("warnings", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    dup2(file, STDERR_FILENO);
    yk_analysis_free(analysis);
    analysis = try_analysis(source, "-Werror -DFROM_OPTIONS=5");
    bool directed =
        analysis && (!configured ||
                     yk_kernel_direct(analysis->kernels,
                                      &(struct yk_directive_source){(char *)configured, "f", 7}));
    dup2(errors, STDERR_FILENO);
    close(errors);
    close(file);
    free(source);
    free(warnings);
    warnings = yk_read_text("warnings");
    assert_true(directed);
    clear_footprints(&found);
    assert_true(
        yk_footprint_evaluate(analysis->kernels, &grid, &groups_4_to_7, arguments, found.of));
}

static void expect(const char *what, const struct yk_region *region, uint64_t begin, uint64_t end)
{
    struct yk_span hull = yk_region_hull(region);
    if (hull.begin != begin || hull.end != end)
        fail_msg("%s: bytes %" PRIu64 " to %" PRIu64 "; %s", what, hull.begin, hull.end, warnings);
}

static void a_range_counts_in_elements(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t begin, end;
    } cases[] = {
        {"read in[group_id(0) * local_size(0) : (group_id(0) + 1) * local_size(0)]", 16, 28},
        {"#pragma yokecl access READS: in [ get_group_id(0u) ] ; # a comment", 4, 7},
        {"read in[global_id(0) - global_offset(0)]", 16, 28},
        {"read in[local_id(0) + global_size(0) + num_groups(0)]", 40, 44},
        {"read in[group_id(0) * 5 : min(group_id(0) * 5 + 5, n)]", 20, 30},
        {"read in[group_id(0) + back : group_id(0) < 6 ? 0 : 0x10]", 4, 16},
        {"read in[-n : 1 + 2 * 3 << 1]", 0, 14},
        {"read in[:n]", 0, SCALAR},
        {"read in[n:]", SCALAR, SIZE / 2},
        {"read in[n:n]", 0, 0},
        {"read in[1], in[9]\nwrite out[0] read-write in[4]", 1, 10},
        {"read in[offsets[group_id(0)] : offsets[group_id(0) + 1]]", 50, 200},
        {"read in[group_id(0) > 99 ? offsets[99] : offsets[offsets[1]] + back]", 8, 9},
    };
    for (size_t i = 0; i < YK_COUNT(cases); i++) {
        analyse("", cases[i].text);
        assert_string_equal(warnings, "");
        expect(cases[i].text, &found.of[IN].read, 2 * cases[i].begin, 2 * cases[i].end);
    }
}

static void a_directive_replaces_one_kind_of_access_to_one_argument(void **state)
{
    (void)state;
    analyse("", "write out[group_id(0)], bins[n : n + 2], in[0]");
    expect("out", &found.of[OUT].written, 4 * 12, 7 * 12);
    expect("bins", &found.of[BINS].reductions[0].region, 4 * SCALAR, 4 * SCALAR + 8);
    expect("in", &found.of[IN].read, 0, SIZE);
    assert_true(yk_region_is_empty(&found.of[OUT].surely_written));
    assert_true(yk_region_is_empty(&found.of[BINS].written));
    assert_true(yk_region_is_empty(&found.of[IN].written));
    assert_int_equal(found.of[OUT].scalar_widths, 4);
    const struct yk_parameter *parameters = analysis->kernels[0].parameters;
    assert_true(parameters[N].shapes_footprint && !parameters[BACK].shapes_footprint);
    assert_false(parameters[OFFSETS].is_table);
}

static void a_table_that_cannot_answer_leaves_the_analysis_in_charge(void **state)
{
    (void)state;
    analyse("", "read in[0], in[offsets[group_id(0) + 3]] write out[0]");
    assert_true(analysis->kernels[0].parameters[OFFSETS].is_table);
    expect("past the end", &found.of[IN].read, 0, SIZE);
    expect("another argument", &found.of[OUT].written, 0, 12);
    arguments[OFFSETS].value = NULL;
    analyse("", "read in[offsets[0]]");
    expect("no bytes", &found.of[IN].read, 0, SIZE);
}

static void pragmas_see_macros_and_never_reach_a_driver(void **state)
{
    (void)state;
    static const char pragmas[] = "#define LEAST(a, b) ((a) < (b) ? (a) : (b))\n"
                                  "#define SAY(words) _Pragma(#words)\n"
                                  "#if 0\n#pragma yokecl access read in[999]\n#endif\n"
                                  "  #  pragma yokecl access read in[get_group_id(0) : \\\n"
                                  "        LEAST(n, FROM_OPTIONS) + 1] // the rest\n"
                                  "SAY(yokecl access write out[2])\n";
    for (int cached = 0; cached < 2; cached++) {
        analyse(pragmas, "write out[4]");
        assert_string_equal(warnings, "");
        expect("in", &found.of[IN].read, 8, 12);
        expect("out", &found.of[OUT].written, 2 * 12, 5 * 12);
        assert_int_equal(yk_region_bytes(&found.of[OUT].written), 2 * 12);
        assert_null(strstr(analysis->texts[0], "yokecl access"));
    }
}

static void expect_warning(const char *wanted)
{
    if (!strstr(warnings, wanted) || strchr(warnings, '\n') != strrchr(warnings, '\n'))
        fail_msg("expected one line with '%s', but got: %s", wanted, warnings);
}

static void a_wrong_directive_voids_those_for_its_argument(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"read in[0 : m]", "f:7: \"m\" is not an argument"},
        {"read in[0]\n\nread in[scale]", "f:9: \"scale\" is not an integer"},
        {"read in[out[0]]", "\"out\" is not a buffer of integers"},
        {"read in[n[0]]", "\"n\" is not a global or constant buffer"},
        {"read in[offsets]", "\"offsets\" is not an integer"},
        {"raed in[0]", "expected read, write or readwrite, but found \"raed\""},
        {"read in[0 : 1", "expected \"]\", but the directive ends"},
        {"read in[1.5]", "only whole numbers"},
        {"read in[group_id(3)]", "a dimension is 0, 1 or 2"},
        {"read in[sqrt(n)]", "unknown function \"sqrt\""},
    };
    for (size_t i = 0; i < YK_COUNT(cases); i++) {
        analyse("#pragma yokecl access read in[1] write out[0]\n", cases[i][0]);
        expect_warning(cases[i][1]);
        expect(cases[i][0], &found.of[IN].read, 0, SIZE);
        expect(cases[i][0], &found.of[OUT].written, 0, 12);
    }
}

static void a_wrong_pragma_is_named_by_its_line(void **state)
{
    (void)state;
    for (int cached = 0; cached < 2; cached++) {
        analyse("#pragma yokecl access read in[1]\n\n#pragma yokecl access read inn[2]\n", NULL);
        expect_warning("program.cl:3: \"inn\" is not an argument");
        expect("it could be any", &found.of[IN].read, 0, SIZE);
    }
    analyse("\n#pragma yokecl access read in[1]\nvoid helper(global int *in) {}\n", NULL);
    expect_warning("program.cl:2: this pragma is ignored, because no kernel comes next");
    expect("not its own", &found.of[IN].read, 0, SIZE);
}

static void without_a_table_a_billion_groups_cost_what_a_thousand_do(void **state)
{
    (void)state;
    analyse("", "read in[group_id(0) * n - 1 : (group_id(0) + 1) * n + 1]");
    uint64_t steps[2];
    for (int many = 0; many < 2; many++) {
        struct launch launch = {analysis->kernels,
                                {1, {0}, {LOCAL, 1, 1}, {many ? 1000000000 : 1000, 1, 1}},
                                UINT64_C(1) << 42,
                                {SCALAR}};
        steps[many] = steps_for(&launch, yk_grid_box(&launch.grid));
    }
    assert_int_equal(steps[0], steps[1]);
}

/* Writes a random expression, and gives its value in each work-item of the launch. */
static void random_expression(uint64_t *state, int depth, FILE *out, int64_t values[GROUPS * LOCAL])
{
    static const char *const leaves[] = {"7", "n", "back", "group_id(0)", "local_id(0)"};
    static const char *const forms[][3] = {
        {"(", " + ", ")"},   {"(", " - ", ")"},     {"(", " * ", ")"},        {"min(", ", ", ")"},
        {"max(", ", ", ")"}, {"(", " <= ", ")"},    {"(", " / 3 + ", ")"},    {"(", " % 5 - ", ")"},
        {"(", " & ", ")"},   {"(", " ? ", " : 9)"}, {"((", " >> 1) != ", ")"}};
    size_t pick = random_below(state, depth ? YK_COUNT(forms) : YK_COUNT(leaves));
    int64_t others[GROUPS * LOCAL];
    fputs(depth ? forms[pick][0] : leaves[pick], out);
    for (int side = 0; depth && side < 2; side++) {
        random_expression(state, (int)random_below(state, depth), out, side ? others : values);
        fputs(forms[pick][1 + side], out);
    }
    for (int64_t i = 0; i < GROUPS * LOCAL; i++) {
        int64_t a = depth ? values[i] : 0, b = depth ? others[i] : 0;
        int64_t at_leaf[] = {7, SCALAR, back, i / LOCAL, i % LOCAL};
        int64_t combined[] = {a + b,     a - b,     a * b, YK_MIN(a, b), YK_MAX(a, b), a <= b,
                              a / 3 + b, a % 5 - b, a & b, a ? b : 9,    a >> 1 != b};
        values[i] = depth ? combined[pick] : at_leaf[pick];
    }
}

static char *random_directive(uint64_t *state, bool with_table, struct yk_region *wanted)
{
    int64_t begins[GROUPS * LOCAL], ends[GROUPS * LOCAL];
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(with_table ? "read in[offsets[0] + " : "read in[", out);
    random_expression(state, 3, out, begins);
    fputs(" : ", out);
    random_expression(state, 3, out, ends);
    fputs("]", out);
    fclose(out);
    for (int i = 4 * LOCAL; i < 7 * LOCAL; i++) {
        int64_t begin = YK_MAX(2 * begins[i], 0), end = YK_MIN(2 * ends[i], SIZE);
        assert_true(begin >= end || yk_region_add_range(wanted, begin, end));
    }
    return text;
}

static void random_directives_give_the_bytes_that_they_say(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct yk_region wanted = {0};
        uint64_t random = seed / 2;
        char *text = random_directive(&random, seed % 2, &wanted);
        analyse("", text);
        if (*warnings || !yk_region_covers(&found.of[IN].read, &wanted) ||
            (seed % 2 && !yk_region_covers(&wanted, &found.of[IN].read)))
            fail_msg("%s: %s", text, warnings);
        yk_region_clear(&wanted);
        free(text);
    }
}

static void mutated_directives_work_or_get_a_warning(void **state)
{
    (void)state;
    static const char *const pieces[] = {
        "[", "]",        "(",       ")",   ":",    ",",    "?",
        "-", "/ 0",      "<< 70",   "#",   "\n",   "\xc2", "n",
        "",  "offsets[", " write ", "out", "%n%s", "0x",   "* 9223372036854775807"};
    size_t accepted = 0, rounds = 4000;
    for (uint64_t seed = 0; seed < rounds; seed++) {
        struct yk_region unused = {0};
        uint64_t random = seed;
        char *text = random_directive(&random, seed % 2, &unused);
        const char *piece = pieces[random_below(&random, YK_COUNT(pieces))];
        size_t at = random_below(&random, strlen(text));
        size_t resume = at + random_below(&random, 2);
        for (int copies = seed % 100 ? 1 : 300; copies > 0; copies--) {
            char *changed = text_of("%.*s%s%s", (int)at, text, piece, text + resume);
            free(text);
            text = changed;
            resume = at;
        }
        analyse("", text);
        assert_in_range(yk_region_hull(&found.of[IN].read).end, 0, SIZE);
        if (*warnings)
            assert_non_null(strstr(warnings, "yokecl: warn: f:"));
        accepted += !*warnings;
        yk_region_clear(&unused);
        free(text);
    }
    assert_in_range(accepted, rounds / 20, rounds - rounds / 20);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, start_afresh, start_afresh)

int main(void)
{
    unsetenv("YOKECL_LOG");
    const struct CMUnitTest tests[] = {
        TEST(a_range_counts_in_elements),
        TEST(a_directive_replaces_one_kind_of_access_to_one_argument),
        TEST(a_table_that_cannot_answer_leaves_the_analysis_in_charge),
        TEST(pragmas_see_macros_and_never_reach_a_driver),
        TEST(a_wrong_directive_voids_those_for_its_argument),
        TEST(a_wrong_pragma_is_named_by_its_line),
        TEST(without_a_table_a_billion_groups_cost_what_a_thousand_do),
        TEST(random_directives_give_the_bytes_that_they_say),
        TEST(mutated_directives_work_or_get_a_warning),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
