/* Writes random race-free kernels in the vocabulary of random_splits.cl. */
#pragma once

#include "tests/analysis/generator.h"

/* The limits of a launch, within which no kernel leaves its buffers. */
enum {
    CELL_SIZE = 16,
    MOST_CELLS = 2048, /* and more than argument n */
    MOST_ITEMS = 256,
    MOST_WIDTH = 8, /* argument w, which is at least 1 */
    MOST_STEP = 4,  /* of argument `shape`, whose start is below MOST_ITEMS */
};

/* The function is named k<seed>. */
void generate_race_free_kernel(FILE *out, uint64_t seed);
