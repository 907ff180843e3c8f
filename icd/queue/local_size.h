/* The work-group size of a launch that leaves it open. Pure. */
#pragma once

#include "base/grid.h"

#include <stdbool.h>

/* Sets the local size and groups in the grid's dimensions. A launch that may be split gets smaller
 * groups, if it would otherwise have few. */
void yk_choose_local_size(struct yk_grid *grid, const uint64_t global[3], uint64_t group_limit,
                          const uint64_t item_limits[3], bool may_split);
