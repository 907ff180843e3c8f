/* Access directives in real launches: a sparse matrix in CSR form times a vector. */
#include "tests/opencl/client.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 4096,
    LONGEST_ROW = 64,
    ROUNDS = 3,
};

#define OWN_ROWS "[starts[group_id(0) * local_size(0)] : starts[(group_id(0) + 1) * local_size(0)]]"
#define DIRECTIVE "read values" OWN_ROWS ", columns" OWN_ROWS

/* The analysis does not follow a volatile read, so only a directive tells what a row uses. */
static const char product_text[] =
    "kernel void product(volatile global const uint *starts, global const uint *columns,\n"
    "                    global const uint *values, global const uint *x, global uint *y) {\n"
    "    uint row = get_global_id(0), sum = 0;\n"
    "    for (uint i = starts[row]; i < starts[row + 1]; i++)\n"
    "        sum += values[i] * x[columns[i]];\n"
    "    y[row] += sum;\n"
    "}\n";

/* What the job does. */
static const char *pragma;
static bool from_binary, rewrites_table;

static cl_uint length_of(cl_uint row, int variant)
{
    return (variant ? ROWS - 1 - row : row) * LONGEST_ROW / ROWS;
}

static cl_uint fill_starts(cl_uint *starts, int variant)
{
    starts[0] = 0;
    for (cl_uint row = 0; row < ROWS; row++)
        starts[row + 1] = starts[row] + length_of(row, variant);
    return starts[ROWS];
}

static cl_program through_binary(cl_program program)
{
    size_t size;
    cl_int status;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = (unsigned char *)random_words(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    program = clCreateProgramWithBinary(cl.context, 1, &cl.device, &size, &binary, NULL, &status);
    OK(status);
    build_program(program, "");
    return program;
}

static cl_kernel product_kernel(void)
{
    char source[1024];
    snprintf(source, sizeof source, "%s\n%s", pragma, product_text);
    cl_program program = new_program(source);
    build_program(program, "-Werror");
    if (!from_binary)
        return kernel_of(program, "product");
    program = through_binary(program);
    cl_kernel kernel = kernel_of(program, "product");
    OK(clReleaseProgram(program));
    return kernel;
}

static void multiply_repeatedly(void)
{
    cl_uint *starts = random_words(ROWS + 1), count = fill_starts(starts, 0);
    cl_uint *columns = random_words(count), *values = random_words(count);
    cl_uint *x = random_words(ROWS), *y = random_words(ROWS);
    for (cl_uint i = 0; i < count; i++)
        columns[i] %= ROWS;
    cl_mem table = buffer_of(starts, ROWS + 1), result = buffer_of(y, ROWS);
    cl_kernel kernel = product_kernel();
    set_arguments(kernel, "bbbbb", table, buffer_of(columns, count), buffer_of(values, count),
                  buffer_of(x, ROWS), result);
    for (int round = 0; round < ROUNDS; round++) {
        if (rewrites_table) {
            fill_starts(starts, round % 2);
            OK(clEnqueueWriteBuffer(cl.queue, table, CL_TRUE, 0, BYTES(ROWS + 1), starts,
                                    NO_EVENTS));
        }
        launch_line(kernel, ROWS);
        for (cl_uint row = 0; row < ROWS; row++) {
            for (cl_uint i = starts[row]; i < starts[row + 1]; i++)
                y[row] += values[i] * x[columns[i]];
        }
    }
    assert_holds(result, y, ROWS);
}

static const cJSON *multiply(const char *before, const char *kernels)
{
    struct team team = private_pair;
    team.kernels = kernels;
    pragma = before;
    const cJSON *report = run_job(&team, multiply_repeatedly);
    assert_split(report, "product");
    return report;
}

/* Beside its part of the matrix, a member gets x, and its halves of y and of the table. */
static void expect_matrix(const cJSON *report, bool only_own_part)
{
    for (int member = 0; member < 2; member++) {
        uint64_t entries = 0;
        for (cl_uint row = 0; row < ROWS; row++)
            entries += !only_own_part || (row >= ROWS / 2) == member ? length_of(row, 0) : 0;
        const cJSON *counts = cJSON_GetArrayItem(cJSON_GetObjectItem(report, "members"), member);
        assert_in_range(count_in(counts, "bytes_in"), BYTES(2 * entries),
                        BYTES(2 * entries + 2 * ROWS + GROUP));
    }
}

static void without_a_directive_each_member_gets_the_whole_matrix(void)
{
    expect_matrix(multiply("", NULL), false);
}

static void with_a_pragma_each_member_gets_its_part_once(void)
{
    expect_matrix(multiply("#pragma yokecl access " DIRECTIVE, NULL), true);
}

static void a_pragma_survives_a_program_binary(void)
{
    from_binary = true;
    const cJSON *report = multiply("#pragma yokecl access " DIRECTIVE, NULL);
    from_binary = false;
    expect_matrix(report, true);
}

static void with_a_configured_directive_each_member_gets_its_part_once(void)
{
    expect_matrix(multiply("", "[{match: 'prod*', access: ['" DIRECTIVE "']}]"), true);
}

static void a_changed_table_changes_the_parts(void)
{
    rewrites_table = true;
    multiply("#pragma yokecl access " DIRECTIVE, NULL);
    rewrites_table = false;
}

static void a_wrong_directive_leaves_the_result_right(void)
{
    expect_matrix(multiply("#pragma yokecl access read values[0], columns[0:", NULL), false);
    expect_matrix(multiply("", "[{access: ['read values[0]', 'read value[1:]']}]"), false);
}

int main(int count, char **arguments)
{
    ADD_TEST(without_a_directive_each_member_gets_the_whole_matrix);
    ADD_TEST(with_a_pragma_each_member_gets_its_part_once);
    ADD_TEST(a_pragma_survives_a_program_binary);
    ADD_TEST(with_a_configured_directive_each_member_gets_its_part_once);
    ADD_TEST(a_changed_table_changes_the_parts);
    ADD_TEST(a_wrong_directive_leaves_the_result_right);
    return run_added_tests(count, arguments);
}
