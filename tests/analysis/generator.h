/* Writes random kernels in the vocabulary of random_kernels.cl. They read buffers a and b and write
 * c and d. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* A number below `limit`, from a state that it advances. */
uint64_t random_below(uint64_t *state, uint64_t limit);

/* The kernel is named k<seed>. */
void generate_kernel(FILE *out, uint64_t seed);
