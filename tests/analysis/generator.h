/* Writes random kernels in the vocabulary of random_kernels.cl. They read buffers a and b and write
 * c and d. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A number below `limit`, from a state that it advances. */
uint64_t random_below(uint64_t *state, uint64_t limit);

/* The kernel is named k<seed>. */
void generate_kernel(FILE *out, uint64_t seed);

struct rules {
    const char *const *items;
    size_t count;
};

struct symbol {
    struct rules rules;
    char letter;
    bool is_kept; /* one rule serves the whole kernel */
};

/* Statements and symbols around the expressions and conditions that generator.c describes. */
struct grammar {
    const char *body;
    struct rules simple, compound; /* the first 7 simple statements are the likeliest */
    const char *rarity;            /* a compound statement, or NULL */
    int least_nesting;
    const struct symbol *symbols;
    size_t symbol_count;
};

void generate_from(FILE *out, uint64_t seed, const struct grammar *grammar);
