/* Collects the files that a unit includes. */
#pragma once

#include "analysis/frontend/support.h"

/* Writes whether the result may be cached, the paths that were tried, and the unit's headers. */
void bundle(const struct yk_unit *unit, const struct yk_target *target, struct yk_writer *result);
