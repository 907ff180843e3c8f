/* A round is ten iterations of conjugate gradients on a banded matrix in compressed rows. */
#include "bench/job.h"
#include "examples/spmv/sparse.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ITERATIONS = 10,
    REACH = 64,
    GROUPS = 128,
    GROUP = 32
};

/* So far above its neighbours' sum that ten iterations solve it to a float's precision. */
#define DIAGONAL 8.0F

static const int offsets[] = {-REACH, -1, 0, 1, REACH};

static struct sparse matrix;
static cl_kernel start, multiply, descend, turn;
static cl_mem row_starts, columns, values, right_side, solution, residual, direction, product;
static cl_mem squares[2], curvatures;

static void make_matrix(size_t rows)
{
    matrix = sparse_new(rows, rows, rows * COUNT(offsets));
    for (int row = 0; row < (int)rows; row++) {
        for (size_t i = 0; i < COUNT(offsets); i++) {
            if (row + offsets[i] < 0 || row + offsets[i] >= (int)rows)
                continue;
            matrix.entry_columns[matrix.entries] = row + offsets[i];
            matrix.values[matrix.entries++] = offsets[i] ? -1 : DIAGONAL;
        }
        matrix.row_starts[row + 1] = (int)matrix.entries;
    }
}

static void prepare(const struct job *job)
{
    struct host *host = job->host;
    char options[32];
    snprintf(options, sizeof options, "-DGROUP=%d", GROUP);
    cl_program program = PROGRAM(host, options, "bench/gradients.cl");
    start = host_kernel(host, program, "start");
    multiply = host_kernel(host, program, "multiply");
    descend = host_kernel(host, program, "descend");
    turn = host_kernel(host, program, "turn");

    make_matrix(job->size);
    row_starts = host_buffer(host, (job->size + 1) * sizeof(int), matrix.row_starts);
    columns = host_buffer(host, matrix.entries * sizeof(int), matrix.entry_columns);
    values = host_buffer(host, matrix.entries * sizeof(float), matrix.values);
    cl_mem *const vectors[] = {&right_side, &solution, &residual, &direction, &product};
    for (size_t i = 0; i < COUNT(vectors); i++)
        *vectors[i] = host_buffer(host, job->size * sizeof(float), NULL);
    cl_mem *const parts[] = {&squares[0], &squares[1], &curvatures};
    for (size_t i = 0; i < COUNT(parts); i++)
        *parts[i] = host_buffer(host, GROUPS * sizeof(float), NULL);
    free(job_load_random(job, right_side, job->size, -1, 1));
}

static void enqueue_round(const struct job *job)
{
    const struct host *host = job->host;
    const struct range range = LINE(GROUPS * GROUP, GROUP);
    size_t rows = job->size, span = divide_up(rows, GROUPS);
    LAUNCH(host, start, range, INT(rows), INT(span), BUFFER(right_side), BUFFER(solution),
           BUFFER(residual), BUFFER(direction), BUFFER(squares[0]));
    for (size_t i = 0; i < ITERATIONS; i++) {
        cl_mem before = squares[i % 2], after = squares[1 - i % 2];
        LAUNCH(host, multiply, range, INT(rows), INT(span), BUFFER(row_starts), BUFFER(columns),
               BUFFER(values), BUFFER(direction), BUFFER(product), BUFFER(curvatures));
        LAUNCH(host, descend, range, INT(rows), INT(span), BUFFER(before), BUFFER(curvatures),
               BUFFER(direction), BUFFER(product), BUFFER(solution), BUFFER(residual),
               BUFFER(after));
        LAUNCH(host, turn, range, INT(rows), INT(span), BUFFER(before), BUFFER(after),
               BUFFER(residual), BUFFER(direction));
    }
}

static bool check(const struct job *job)
{
    float *wanted = job_load_random(job, right_side, job->size, -1, 1);
    enqueue_round(job);
    float *found = job_fetch(job, solution, job->size);
    bool solved = true;
    for (size_t row = 0; row < job->size; row++) {
        float sum = 0;
        for (int entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; entry++)
            sum += matrix.values[entry] * found[matrix.entry_columns[entry]];
        solved &= fabsf(sum - wanted[row]) < 1e-4F;
    }
    free(wanted);
    free(found);
    sparse_free(&matrix);
    return solved;
}

int main(int count, char **arguments)
{
    static const struct job_kind kind = {"gradients", 1 << 20,       1 << 28, 1,
                                         prepare,     enqueue_round, check,   NULL};
    return job_main(count, arguments, &kind, 1);
}
