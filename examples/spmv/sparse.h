/* A sparse matrix on the host, in compressed rows. */
#pragma once

#include <stddef.h>

enum {
    MAX_SIDE = 1 << 30
};

/* Row r has the entries from row_starts[r] up to row_starts[r + 1], by ascending column. */
struct sparse {
    size_t rows, columns, entries;
    int *row_starts, *entry_columns;
    float *values;
};

/* With room for so many entries, and none yet. */
struct sparse sparse_new(size_t rows, size_t columns, size_t room);
void sparse_free(struct sparse *matrix);

/* Square, with random values in a band whose width changes every thousand rows or so. */
struct sparse sparse_banded(size_t rows);

/* Reads a Matrix Market file. On a broken one it prints the line and the cause, and exits. */
struct sparse sparse_read(const char *path);
