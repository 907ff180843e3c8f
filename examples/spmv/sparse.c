#include "examples/spmv/sparse.h"

#include "examples/common/support.h"

#include <stdlib.h>

enum {
    WIDEST_REACH = 4
};

struct sparse sparse_new(size_t rows, size_t columns, size_t room)
{
    return (struct sparse){rows,
                           columns,
                           0,
                           allocate(rows + 1, sizeof(int)),
                           allocate(room, sizeof(int)),
                           allocate(room, sizeof(float))};
}

void sparse_free(struct sparse *matrix)
{
    free(matrix->row_starts);
    free(matrix->entry_columns);
    free(matrix->values);
    *matrix = (struct sparse){0};
}

struct sparse sparse_banded(size_t rows)
{
    struct sparse matrix = sparse_new(rows, rows, rows * (2 * WIDEST_REACH + 1));
    size_t reach = 1;
    for (size_t row = 0; row < rows; row++) {
        if (random_bits() % 1000 == 0)
            reach = 1 + random_bits() % WIDEST_REACH;
        for (size_t column = row < reach ? 0 : row - reach; column <= row + reach && column < rows;
             column++) {
            matrix.entry_columns[matrix.entries] = (int)column;
            matrix.values[matrix.entries++] = 2 * random_fraction() - 1;
        }
        matrix.row_starts[row + 1] = (int)matrix.entries;
    }
    return matrix;
}
