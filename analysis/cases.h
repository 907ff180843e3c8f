/* Splits an access by its choices and by the alternatives in its condition, until each case is a
 * polytope. When cases run out, a choice counts as any value of its range and an alternative as
 * true. */
#pragma once

#include "analysis/lattice.h"

/* Scratch memory, too large for the stack of an application's thread. Release it with free(). */
struct yk_cases *yk_cases_new(void);

void yk_cases_solve(struct yk_cases *cases, const struct yk_world *world,
                    const struct yk_form *address, yk_condition condition, struct yk_sink *sink);
