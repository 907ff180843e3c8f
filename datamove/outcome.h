/* The part of a speculation that looks at bytes, on the host. Private to datamove/.
 *
 * A buffer's scratch memory for the host has the shown bytes as they were before. That of a member
 * has them as it left them, unless it works on the host's copy. */
#pragma once

#include "datamove/records.h"
#include "datamove/stakes.h"

struct yk_speculation {
    const struct yk_shape *shape;
    struct yk_layout *layout; /* with a reference */
    uint64_t recoveries;      /* the planner's, when it was opened */
    struct yk_appended appended[YK_MAX_MEMBERS][YK_MAX_ARRAYS];

    /* Set by the check. */
    bool holds;
    uint32_t changers; /* of watched bytes */
    uint64_t totals[YK_MAX_LISTS];

    struct yk_region joined[]; /* per buffer: the counters, and where the records go */
};

/* These take a speculation: before the pieces, after them, and if it holds. */
void yk_outcome_blank(void *speculation);
void yk_outcome_check(void *speculation);
void yk_outcome_join(void *speculation);
