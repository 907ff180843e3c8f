/* The example of sparse products, and its reader of Matrix Market. */
#include "tests/examples/programs.h"

#include <stdio.h>
#include <unistd.h>

#define SPMV "\"$BUILD/examples/spmv/spmv\" "
#define BANNER "%%MatrixMarket matrix coordinate "
#define GENERAL BANNER "real general\n"

static const char *const formats[] = {"csr", "dia", "blocks", "dynamic"};

struct outcome {
    uint64_t entries, blocks, padding;
    double y_sum;
    const cJSON *report;
};

/* Of matrix.mtx, whose product must be correct. */
static struct outcome multiply(const struct team *team, const char *format, const char *options)
{
    struct result result =
        expect(team, 0, SPMV "matrix.mtx --json --format %s %s", format, options);
    cJSON *json = cJSON_Parse(result.output);
    assert_true(cJSON_IsTrue(cJSON_GetObjectItem(json, "correct")));
    struct outcome outcome = {
        count_in(json, "entries"), count_in(json, "blocks"), count_in(json, "padding"),
        cJSON_GetNumberValue(cJSON_GetObjectItem(json, "y_sum")), result.report};
    cJSON_Delete(json);
    return outcome;
}

/* A row has the main diagonal and those right of it: `width` in all before `change`, then one. */
static void write_band(int rows, int width, int change)
{
    FILE *file = fopen("matrix.mtx", "w");
    assert_non_null(file);
    fprintf(file, "%s%d %d %d\n", GENERAL, rows, rows + width, change * width + rows - change);
    for (int row = 1; row <= rows; row++) {
        for (int i = 0; i < (row <= change ? width : 1); i++)
            fprintf(file, "%d %d %d.5\n", row, row + i, (row + 7 * i) % 19 - 9);
    }
    assert_int_equal(fclose(file), 0);
}

static void each_format_pads_as_it_is_defined(void)
{
    write_band(1000, 3, 100);
    assert_int_equal(multiply(&only_pocl, "csr", "").padding, 0);
    assert_int_equal(multiply(&only_pocl, "dia", "").padding, 2 * 900);
    /* The first block has all three diagonals, and the last is 200 rows too tall. */
    assert_int_equal(multiply(&only_pocl, "blocks", "--rows 300").padding, 2 * 200 + 200);
    struct outcome exact = multiply(&only_pocl, "dynamic", "--maxdiff 1");
    assert_int_equal(exact.padding, 0);
    assert_int_equal(exact.blocks, 3);
    assert_int_equal(multiply(&only_pocl, "dynamic", "--maxdiff 2").padding, 2 * (512 - 100));
}

static void every_format_is_right_on_both_members(void)
{
    static const char *const kernels[] = {"spmv_csr", "spmv_dia", "spmv_blocks", "spmv_blocks"};
    write_band(1531, 5, 700);
    for (size_t i = 0; i < COUNT(formats); i++)
        assert_split(multiply(&private_pair, formats[i], "").report, kernels[i]);
}

static void each_member_gets_its_own_part_of_the_matrix_once(void)
{
    enum {
        ROWS = 4096,
        WIDTH = 40,
        HALF_MATRIX = 4 * ROWS * WIDTH / 2,
        VECTORS_AND_TABLES = 4 * 2 * ROWS
    };
    write_band(ROWS, WIDTH, ROWS);
    const cJSON *report = multiply(&private_pair, "dynamic", "--repeat 20").report;
    assert_split(report, "spmv_blocks");
    const cJSON *members = cJSON_GetObjectItem(report, "members");
    for (int i = 0; i < 2; i++)
        assert_in_range(count_in(cJSON_GetArrayItem(members, i), "bytes_in"), HALF_MATRIX,
                        HALF_MATRIX + VECTORS_AND_TABLES);
}

static void assert_paper(const char *name, const char *block_rows, const char *const padding[3])
{
    char file[64], digits[32];
    snprintf(file, sizeof file, "../shared/data/%s.mtx.gz", name);
    if (access(source_path(file), R_OK) != 0) {
        print_message("skipped: %s is absent\n", file);
        skip();
    }
    expect(&only_pocl, 0, "gunzip < \"$SOURCE/%s\" > matrix.mtx", file);
    for (size_t i = 0; i < 3; i++) {
        snprintf(digits, sizeof digits, "%.2e",
                 (double)multiply(&only_pocl, formats[1 + i], block_rows).padding);
        assert_string_equal(digits, padding[i]);
    }
}

static void padding_matches_the_published_table(void)
{
    assert_paper("sherman3", "--rows 256", (const char *[]){"1.50e+04", "1.53e+04", "1.31e+04"});
    assert_paper("mhd4800a", "--rows 512", (const char *[]){"1.76e+05", "1.95e+05", "1.76e+05"});
}

/* x is the column's number over 64, so 64 times y's sum is that of each value times its column. */
static void files_are_read_as_people_save_them(void)
{
    static const struct {
        const char *text;
        uint64_t entries;
        double weighted_sum;
    } files[] = {
        {GENERAL "2 3 2\n1 3 1.5\n2 1 -4", 2, 0.5},
        {BANNER "real symmetric\n3 3 3\n1 1 1\n3 1 2\n2 3 10\n", 5, 59},
        {BANNER "integer skew-symmetric\n3 3 1\n3 1 5\n", 2, -10},
        {BANNER "pattern general\n3 2 2\n3 2\n1 1\n", 2, 3},
        {GENERAL "2 2 3\n1 2 1\n2 2 4\n1 2 2\n", 2, 14},
        {GENERAL "1 4 4\n1 1 1.5D+01\n1 2 +25d-2\n1 3 .5E1\n1 4 1.0-100\n", 4, 30.5},
        {"\xEF\xBB\xBF%%MATRIXMARKET Matrix Coordinate REAL General\r\n% "
         "r\xC3\xA9sum\xC3\xA9\r\n\r\n"
         " 2\t2  2 \r\n\r\n2 2 3 % the last\r\n% more\r\n1.0 1e0 1\r\n\r\n",
         2, 7},
        {BANNER "real general\r1 1 1\r1 1 2\r", 1, 2},
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        write_text("matrix.mtx", files[i].text);
        struct outcome outcome = multiply(&only_pocl, formats[i % COUNT(formats)], "");
        assert_int_equal(outcome.entries, files[i].entries);
        assert_float_equal(64 * outcome.y_sum, files[i].weighted_sum, 1e-5);
    }
}

static void empty_and_tiny_matrices_work_in_every_format(void)
{
    static const char *const files[] = {GENERAL "0 0 0\n", GENERAL "3 0 0\n",
                                        GENERAL "1 1 1\n1 1 64\n"};
    for (size_t i = 0; i < COUNT(files); i++) {
        write_text("matrix.mtx", files[i]);
        for (size_t f = 0; f < COUNT(formats); f++) {
            const struct team *team = (i + f) % 2 ? &private_pair : &only_pocl;
            assert_float_equal(multiply(team, formats[f], "").y_sum, i == 2, 0);
        }
    }
}

static void a_broken_file_gets_its_line_and_the_cause(void)
{
    static const char *const cases[][2] = {
        {"", "line 1: the file is empty"},
        {"3 3 1\n1 1 1\n", "line 1: the file does not start with the %%MatrixMarket banner"},
        {"\x1F\x8B\x08", "line 1: the file is compressed"},
        {BANNER "real\n", "line 1: the banner has 4 words"},
        {BANNER "complex general\n", "line 1: the field is \"complex\""},
        {BANNER "real upper\n", "line 1: the symmetry is \"upper\""},
        {"%%MatrixMarket matrix array real general\n", "line 1: the format is \"array\""},
        {GENERAL "% only this\n", "line 2: the file ends before the size line"},
        {GENERAL "3 3\n", "line 2: the size line needs 3 numbers"},
        {GENERAL "-3 3 0\n", "line 2: the row count -3 is out of range"},
        {GENERAL "3 99999999999999999999 0\n", "line 2: the column count 99999999999999999999 is"},
        {GENERAL "3 3 1000000000\n1 1 1\n", "line 3: the file ends after 1 of the 1000000000"},
        {GENERAL "3 3 1\n1 1 1\n\n2 2 2\n", "line 5: more entries than the 1"},
        {GENERAL "3 3 1\n0 1 1\n", "line 3: the row index 0 is out of range"},
        {GENERAL "3 2 1\r\n1 3 1\r\n", "line 3: the column index 3 is out of range"},
        {GENERAL "3 3 1\n1.5 1 1\n", "line 3: the row index 1.5 is not a whole number"},
        {GENERAL "3 3 1\n1 1", "line 3: an entry needs 3 numbers"},
        {GENERAL "3 3 1\n1 1 1,5\n", "line 3: the value \"1,5\" is not a finite decimal number"},
        {GENERAL "3 3 1\n1 1 nan\n", "line 3: the value \"nan\" is not a finite decimal number"},
        {GENERAL "3 3 2\n1 1 1e300\n2 2 1\n", "line 3: the value 1e+300 is too large"},
        {BANNER "integer general\n3 3 1\n1 1 0.5\n", "line 3: the value 0.5 is not an integer"},
        {BANNER "real symmetric\n3 2 0\n", "line 2: a symmetric or skew-symmetric matrix must be"},
        {BANNER "real symmetric\n3 3 2\n1 2 1\n2 1 1\n",
         "line 4: this entry mirrors that of line 3"},
        {BANNER "real skew-symmetric\n3 3 1\n2 2 1\n", "line 3: a skew-symmetric matrix has only"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_text("matrix.mtx", cases[i][0]);
        struct result result = expect(&only_pocl, 1, SPMV "matrix.mtx --json");
        assert_contains(result.errors, cases[i][1]);
        assert_string_equal(result.output, "");
    }
    assert_contains(expect(&only_pocl, 1, SPMV "absent.mtx").errors, "absent.mtx: No such file");
}

static void padding_that_cannot_be_stored_is_refused(void)
{
    write_band(10, 3, 10);
    struct result result =
        expect(&only_pocl, 1, SPMV "matrix.mtx --format blocks --rows 1000000000");
    assert_contains(result.errors, "pads 30 entries to 3000000000 values");
}

int main(int count, char **arguments)
{
    ADD_TEST(each_format_pads_as_it_is_defined);
    ADD_TEST(every_format_is_right_on_both_members);
    ADD_TEST(each_member_gets_its_own_part_of_the_matrix_once);
    ADD_TEST(padding_matches_the_published_table);
    ADD_TEST(files_are_read_as_people_save_them);
    ADD_TEST(empty_and_tiny_matrices_work_in_every_format);
    ADD_TEST(a_broken_file_gets_its_line_and_the_cause);
    ADD_TEST(padding_that_cannot_be_stored_is_refused);
    return run_program_tests(count, arguments);
}
