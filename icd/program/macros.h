/* Lets the frontend read a unit as the lead's compiler would. */
#pragma once

#include "analysis/analysis.h"

/* Asks the lead about the macros that the unit tests, and sets its `predefined`. That stays NULL if
 * the lead will not tell. */
void yk_unit_learn_macros(struct yk_unit *unit);

/* For a unit from source: does so, and bundles it. One that cannot be bundled gets the files that
 * it names. Returns false if memory ran out. */
bool yk_unit_prepare(struct yk_unit *unit);

/* Its source for the lead's own build, from malloc; or NULL. Hidden features are undefined in it.
 */
char *yk_unit_text_for_lead(const struct yk_unit *unit);
