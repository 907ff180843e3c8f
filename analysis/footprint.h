/* One evaluation of a kernel's footprints, with its cost. Pure. */
#pragma once

#include "analysis/evaluate.h"

struct yk_question {
    const struct yk_kernel_facts *kernel;
    const struct yk_grid *grid;
    const struct yk_box *box;
    const struct yk_argument *arguments;
    uint64_t steps; /* grows with the work done: nodes, cases, boxes and the weight of unions */
};

/* These return false if memory ran out. The first is yk_footprint_evaluate(); the second adds one
 * program's accesses to a footprint per parameter. */
bool yk_question_answer(struct yk_question *question, struct yk_footprint *footprints);
bool yk_program_evaluate(const struct yk_footprint_program *program, struct yk_question *question,
                         struct yk_footprint *footprints);

/* The same, for an evaluation of that program, which it frees. It fails on NULL. */
bool yk_add_accesses(const struct yk_footprint_program *program, struct yk_question *question,
                     struct yk_evaluation *evaluation, struct yk_footprint *footprints);
