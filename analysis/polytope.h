/* The addresses that a linear form takes over the whole points of a polytope. The polytope is cut
 * into boxes, each of which gives a lattice; what does not cut cleanly is covered by a box. */
#pragma once

#include "analysis/lattice.h"

#define YK_MOST_ROWS 40

enum yk_row_kind {
    YK_ROW_NATURAL, /* it is not negative */
    YK_ROW_ZERO,
    YK_ROW_STUCK, /* natural, but no cut removes it */
};

/* Factors stay within YK_MOST_FACTOR, and ranges within YK_MOST_BOUND. */
struct yk_row {
    yk_wide constant;
    int64_t factors[YK_MOST_VARIABLES];
    enum yk_row_kind kind;
};

/* Row 0 is the address. The others constrain the variables. */
struct yk_polytope {
    int variable_count, row_count;
    bool is_exact; /* every point is accessed */
    uint32_t symbols[YK_MOST_VARIABLES];
    struct yk_range ranges[YK_MOST_VARIABLES];
    struct yk_row rows[YK_MOST_ROWS];
};

#define YK_MOST_CUTS 10

/* Solves stack[0], and uses the YK_MOST_CUTS entries after it as scratch. */
void yk_polytope_solve(struct yk_polytope *stack, struct yk_sink *sink);
