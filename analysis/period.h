/* Arguments such as a step's number, of which footprints need only a remainder. Pure. */
#pragma once

#include "analysis/program.h"

/* Values of `size` bytes give the same footprints if they have the same top bit, and as unsigned
 * numbers the same remainder by this. 0 if there is no such number. */
uint64_t yk_period_of(const struct yk_footprint_program *program, size_t parameter, size_t size);
