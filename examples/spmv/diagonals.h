/* Stores a sparse matrix as blocks of rows, each with the diagonals that its rows occupy. */
#pragma once

#include "examples/spmv/sparse.h"

enum format {
    CSR,
    DIA,    /* one block */
    BLOCKS, /* of equal height; the last one is padded to it */
    DYNAMIC /* cut where the rows' lengths change */
};

struct storage {
    enum format format;
    size_t block_rows; /* for BLOCKS */
    size_t maxdiff;    /* for DYNAMIC */
};

/* Block b has the rows from first_rows[b] up to first_rows[b + 1], and likewise its diagonals and
 * its values. Those lie diagonal after diagonal, with a value for each row. */
struct diagonals {
    size_t blocks;
    int *first_rows, *first_diagonals, *first_values;
    int *offsets; /* of each diagonal: column less row */
    float *values;
};

/* It gives up if the padded values would take more than `most_bytes`. */
struct diagonals diagonals_of(const struct sparse *matrix, struct storage storage,
                              size_t most_bytes);
void diagonals_free(struct diagonals *diagonals);
