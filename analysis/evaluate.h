/* Runs a footprint program's nodes for a set of work-items. */
#pragma once

#include "analysis/form.h"
#include "analysis/program.h"

struct yk_value {
    struct yk_form form;
    yk_condition condition; /* of a node of width 1 */

    /* Of a limit. If `is_bounded`, the test fails in iteration `trips` at the latest. If `step` is
     * not 0, it passes in iteration k, and all before, just when form - step * k >= 0. */
    bool is_bounded;
    uint64_t trips;
    int64_t step;
};

/* One iteration of a loop, or a number of them. */
struct yk_turn {
    size_t counter; /* a node, or 0 for none */
    uint64_t number;
};

struct yk_evaluation {
    struct yk_world world;
    struct yk_value *values; /* per node */
    struct yk_turn leaps;    /* the first loop that leaps through a table, and how often */
};

struct yk_scope {
    bool first_item_only; /* of each group, and without tables */
    struct yk_turn turn;  /* the only one of that loop */
};

/* Returns NULL if memory ran out. */
struct yk_evaluation *yk_evaluate(const struct yk_footprint_program *program,
                                  const struct yk_grid *grid, const struct yk_box *box,
                                  const struct yk_argument *arguments, struct yk_scope scope);
void yk_evaluation_free(struct yk_evaluation *evaluation);
