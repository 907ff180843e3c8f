/* The steps of the merge and reduce tiers: each member's changes to contested bytes come together
 * in the host's copy. Under the graph's lock. */
#pragma once

#include "icd/core/layout.h"

/* Before the slices' fetches, and after their runs. Both return false if memory ran out. */
bool yk_merge_prepare(struct yk_launch *launch, const struct yk_layout *layout);
bool yk_merge_finish(struct yk_launch *launch, const struct yk_layout *layout);

/* What those steps are expected to take. */
double yk_merge_seconds(const struct yk_launch *launch, const struct yk_layout *layout,
                        const struct yk_link *links);
