#include "examples/spmv/diagonals.h"

#include "examples/common/support.h"

#include <limits.h>
#include <stdlib.h>

enum {
    SHORT_BLOCK = 32,
    TALLEST_BLOCK = 512
};

/* A block that has passed 32 rows ends before the row that would take the difference between its
 * rows' lengths beyond `maxdiff`. */
static size_t dynamic_end(const struct sparse *matrix, size_t first, size_t maxdiff)
{
    size_t least = SIZE_MAX, greatest = 0, row = first;
    for (; row < matrix->rows && row - first < TALLEST_BLOCK; row++) {
        size_t length = matrix->row_starts[row + 1] - matrix->row_starts[row];
        least = length < least ? length : least;
        greatest = length > greatest ? length : greatest;
        if (row - first > SHORT_BLOCK && greatest - least > maxdiff)
            break;
    }
    return row;
}

static size_t block_end(const struct sparse *matrix, struct storage storage, size_t first)
{
    if (storage.format == DYNAMIC)
        return dynamic_end(matrix, first, storage.maxdiff);
    return storage.format == BLOCKS ? first + storage.block_rows : matrix->rows;
}

static int ascending(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* `places` has an element per diagonal of the matrix, and the main one's is at index 0. It holds 1
 * more than the diagonal's last index in `offsets`, and so tells whether this block has it yet. */
static int list_diagonals(const struct sparse *matrix, struct diagonals *d, size_t block,
                          int *places)
{
    int first = d->first_diagonals[block], end = first;
    for (int row = d->first_rows[block]; row < d->first_rows[block + 1] && row < (int)matrix->rows;
         row++) {
        for (int entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++) {
            int offset = matrix->entry_columns[entry] - row;
            if (places[offset] <= first) {
                d->offsets[end++] = offset;
                places[offset] = end;
            }
        }
    }
    qsort(d->offsets + first, end - first, sizeof *d->offsets, ascending);
    return end;
}

static void fill_block(const struct sparse *matrix, struct diagonals *d, size_t block, int *places)
{
    int first_row = d->first_rows[block], height = d->first_rows[block + 1] - first_row;
    for (int i = d->first_diagonals[block]; i < d->first_diagonals[block + 1]; i++)
        places[d->offsets[i]] = d->first_values[block] + (i - d->first_diagonals[block]) * height;
    for (int row = first_row; row < first_row + height && row < (int)matrix->rows; row++) {
        for (int entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
            d->values[places[matrix->entry_columns[entry] - row] + (row - first_row)] =
                matrix->values[entry];
    }
}

struct diagonals diagonals_of(const struct sparse *matrix, struct storage storage,
                              size_t most_bytes)
{
    struct diagonals d = {0};
    for (size_t row = 0; row < matrix->rows; row = block_end(matrix, storage, row))
        d.blocks++;
    d.first_rows = allocate(d.blocks + 1, sizeof(int));
    d.first_diagonals = allocate(d.blocks + 1, sizeof(int));
    d.first_values = allocate(d.blocks + 1, sizeof(int));
    d.offsets = allocate(matrix->entries, sizeof(int));
    int *places = allocate(matrix->rows + matrix->columns, sizeof *places);

    size_t stored = 0;
    for (size_t b = 0; b < d.blocks; b++) {
        d.first_rows[b + 1] = (int)block_end(matrix, storage, d.first_rows[b]);
        d.first_diagonals[b + 1] = list_diagonals(matrix, &d, b, places + matrix->rows);
        stored += (size_t)(d.first_diagonals[b + 1] - d.first_diagonals[b]) *
                  (size_t)(d.first_rows[b + 1] - d.first_rows[b]);
        d.first_values[b + 1] = (int)stored;
    }
    if (stored > INT_MAX || stored * sizeof(float) > most_bytes ||
        !fits_in_memory(3 * stored * sizeof(float)))
        give_up("this format pads %zu entries to %zu values, which are too many to store; "
                "try csr, or shorter blocks",
                matrix->entries, stored);
    d.values = allocate(stored, sizeof(float));
    for (size_t b = 0; b < d.blocks; b++)
        fill_block(matrix, &d, b, places + matrix->rows);
    free(places);
    return d;
}

void diagonals_free(struct diagonals *diagonals)
{
    free(diagonals->first_rows);
    free(diagonals->first_diagonals);
    free(diagonals->first_values);
    free(diagonals->offsets);
    free(diagonals->values);
}
