/* A loop that leaps through a table, as a grid-stride loop over blocks of rows does, loads values
 * whose range spans those of all other pieces. Each turn's own range does not. Pure. */
#pragma once

#include "analysis/footprint.h"

/* As yk_add_accesses(), but turn by turn where that saves enough. */
bool yk_add_by_turns(const struct yk_footprint_program *program, struct yk_question *question,
                     struct yk_evaluation *evaluation, struct yk_footprint *footprints);
