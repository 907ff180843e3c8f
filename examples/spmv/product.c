#include "examples/spmv/product.h"

#include "examples/common/support.h"

#include <float.h>
#include <math.h>

enum {
    GROUP = 64
};

static void store_rows(struct product *p)
{
    const struct sparse *matrix = p->matrix;
    p->stored = matrix->entries;
    p->first_values = host_buffer(p->host, 4 * (matrix->rows + 1), matrix->row_starts);
    p->indices = host_buffer(p->host, 4 * matrix->entries, matrix->entry_columns);
    p->values = host_buffer(p->host, 4 * matrix->entries, matrix->values);
}

static void store_diagonals(struct product *p, struct storage storage)
{
    cl_ulong most_bytes = 0;
    TRY(clGetDeviceInfo(p->host->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most_bytes,
                        &most_bytes, NULL));
    struct diagonals d = diagonals_of(p->matrix, storage, most_bytes);
    p->blocks = d.blocks;
    p->diagonals = d.first_diagonals[d.blocks];
    p->stored = d.first_values[d.blocks];
    p->first_rows = host_buffer(p->host, 4 * (d.blocks + 1), d.first_rows);
    p->first_diagonals = host_buffer(p->host, 4 * (d.blocks + 1), d.first_diagonals);
    p->first_values = host_buffer(p->host, 4 * (d.blocks + 1), d.first_values);
    p->indices = host_buffer(p->host, 4 * p->diagonals, d.offsets);
    p->values = host_buffer(p->host, 4 * p->stored, d.values);
    diagonals_free(&d);
}

struct product product_new(struct host *host, const struct sparse *matrix, struct storage storage)
{
    static const char *const kernels[] = {"spmv_csr", "spmv_dia", "spmv_blocks", "spmv_blocks"};
    struct product product = {.host = host, .matrix = matrix, .format = storage.format};
    if (storage.format == CSR)
        store_rows(&product);
    else
        store_diagonals(&product, storage);
    product.x = host_buffer(host, 4 * matrix->columns, NULL);
    product.y = host_buffer(host, 4 * matrix->rows, NULL);
    product.kernel =
        host_kernel(host, PROGRAM(host, "", "examples/spmv/spmv.cl"), kernels[storage.format]);
    return product;
}

void product_load(const struct product *p, const float *x)
{
    host_write(p->host, p->x, x, 4 * p->matrix->columns);
    if (p->matrix->rows)
        TRY(clEnqueueFillBuffer(p->host->queue, p->y, &(cl_float){NAN}, 4, 0, 4 * p->matrix->rows,
                                0, NULL, NULL));
}

void product_enqueue(const struct product *p)
{
    size_t rows = p->matrix->rows, columns = p->matrix->columns;
    size_t group = host_group_size(p->host, p->kernel, GROUP);
    if (p->format == CSR)
        LAUNCH(p->host, p->kernel, LINE(rows, group), BUFFER(p->first_values), BUFFER(p->indices),
               BUFFER(p->values), BUFFER(p->x), BUFFER(p->y), INT(rows));
    else if (p->format == DIA)
        LAUNCH(p->host, p->kernel, LINE(rows, group), BUFFER(p->indices), BUFFER(p->values),
               BUFFER(p->x), BUFFER(p->y), INT(p->diagonals), INT(rows), INT(columns));
    else
        LAUNCH(p->host, p->kernel, LINE(p->blocks * group, group), BUFFER(p->first_rows),
               BUFFER(p->first_diagonals), BUFFER(p->first_values), BUFFER(p->indices),
               BUFFER(p->values), BUFFER(p->x), BUFFER(p->y), INT(rows), INT(columns));
}

bool product_judge(const struct product *p, const float *x, float *y)
{
    const struct sparse *matrix = p->matrix;
    host_read(p->host, p->y, y, 4 * matrix->rows);
    bool right = true;
    for (size_t row = 0; row < matrix->rows; row++) {
        int begin = matrix->row_starts[row], end = matrix->row_starts[row + 1];
        double sum = 0, magnitude = 0;
        for (int entry = begin; entry < end; entry++) {
            double term = (double)matrix->values[entry] * x[matrix->entry_columns[entry]];
            sum += term;
            magnitude += fabs(term);
        }
        if (magnitude > FLT_MAX && !isfinite(y[row]))
            give_up("row %zu of the product is too large for single precision", row + 1);
        /* Each term may round, or be flushed to 0. */
        right &= fabs(y[row] - sum) <= (end - begin) * (FLT_EPSILON * magnitude + 4.0 * FLT_MIN);
    }
    return right;
}
