/* y = A x. See sparse.h and diagonals.h for the formats.
 *
 * The pragmas tell YokeCL which part of the matrix a work-group reads. Other drivers skip them. */

#define FIRST_ENTRY(group) row_starts[min((group) * local_size(0), rows)]
#define OWN_ENTRIES FIRST_ENTRY(group_id(0)) : FIRST_ENTRY(group_id(0) + 1)
#define OWN(table) table[group_id(0)] : table[group_id(0) + 1]

#pragma yokecl access read entry_columns[OWN_ENTRIES], values[OWN_ENTRIES]
kernel void spmv_csr(global const int *row_starts, global const int *entry_columns,
                     global const float *values, global const float *x, global float *y, int rows)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    float sum = 0;
    for (int entry = row_starts[row]; entry < row_starts[row + 1]; entry++)
        sum += values[entry] * x[entry_columns[entry]];
    y[row] = sum;
}

/* `values` starts at the row's value on the first diagonal, and a diagonal has `height` values. */
float row_times(global const int *offsets, int diagonals, global const float *values, int height,
                global const float *x, int row, int columns)
{
    float sum = 0;
    for (int i = 0; i < diagonals; i++) {
        int column = row + offsets[i];
        if (column >= 0 && column < columns)
            sum += values[i * height] * x[column];
    }
    return sum;
}

kernel void spmv_dia(global const int *offsets, global const float *values, global const float *x,
                     global float *y, int diagonals, int rows, int columns)
{
    int row = get_global_id(0);
    if (row < rows)
        y[row] = row_times(offsets, diagonals, values + row, rows, x, row, columns);
}

/* A work-group takes a block. */
#pragma yokecl access read offsets[OWN(first_diagonals)], values[OWN(first_values)]
#pragma yokecl access write y[OWN(first_rows)]
kernel void spmv_blocks(global const int *first_rows, global const int *first_diagonals,
                        global const int *first_values, global const int *offsets,
                        global const float *values, global const float *x, global float *y,
                        int rows, int columns)
{
    int block = get_group_id(0);
    int first = first_rows[block], height = first_rows[block + 1] - first;
    int diagonal = first_diagonals[block], diagonals = first_diagonals[block + 1] - diagonal;
    for (int i = get_local_id(0); i < min(height, rows - first); i += (int)get_local_size(0))
        y[first + i] = row_times(offsets + diagonal, diagonals, values + first_values[block] + i,
                                 height, x, first + i, columns);
}
