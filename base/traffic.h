/* What some copies would carry over each member's link. */
#pragma once

#include "base/grid.h"
#include "base/region.h"

struct yk_load {
    uint64_t bytes, copies;
    uint64_t ranges; /* or rects, beyond the first of each copy */
    uint64_t rows;   /* of rects, beyond the first of each */
};

struct yk_traffic {
    struct yk_load in[YK_MAX_MEMBERS], out[YK_MAX_MEMBERS];
    /* What it needs of bytes that the application has just written, and the part that the writes
     * have sent there already. */
    struct yk_load fresh[YK_MAX_MEMBERS], ahead[YK_MAX_MEMBERS];
    double missing[YK_MAX_MEMBERS]; /* the largest part of its need of a buffer that it lacks */
};

/* Of the part of its need that a member lacks. */
static inline bool yk_is_halo(double missing)
{
    return missing < 0.5;
}

/* How a cut lies against the data that another kernel has left on the members. */
struct yk_misfit {
    struct yk_traffic traffic; /* that brings the slices what they lack of it */
    double needed[YK_MAX_MEMBERS], lacking[YK_MAX_MEMBERS]; /* bytes of it, by each member */
    /* The bytes that would cross the end of each slice backwards, less those that go forwards. */
    double surplus[YK_MAX_MEMBERS];
};

static inline void yk_load_add(struct yk_load *load, const struct yk_region *region)
{
    load->bytes += yk_region_bytes(region);
    load->copies += !yk_region_is_empty(region);
    load->ranges += yk_region_weight(region) - !yk_region_is_empty(region);
    load->rows += yk_region_runs(region) - yk_region_weight(region);
}
