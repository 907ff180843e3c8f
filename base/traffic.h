/* What some copies would carry over each member's link. */
#pragma once

#include "base/grid.h"
#include "base/region.h"

struct yk_load {
    uint64_t bytes, copies, rows;
};

struct yk_traffic {
    struct yk_load in[YK_MAX_MEMBERS], out[YK_MAX_MEMBERS];
};

static inline void yk_load_add(struct yk_load *load, const struct yk_region *region)
{
    load->bytes += yk_region_bytes(region);
    load->copies += yk_region_weight(region);
    load->rows += yk_region_runs(region);
}
