/* The geometry of a split: which work-groups go to which member. Pure. */
#pragma once

#include "base/grid.h"

#include <stdbool.h>
#include <stddef.h>

/* Room for the reason why a launch is not cut. */
#define YK_REASON_SIZE 160

/* A stretch of the work-groups, numbered with the cut's axis as the slowest dimension. Past the
 * last, the numbers stand for the first ones again. */
struct yk_slice {
    uint64_t member, begin, end;
};

/* Slices stand in rising order, and so do their members, of which none has two. */
struct yk_cut {
    uint64_t axis, count;
    struct yk_slice slices[YK_MAX_MEMBERS];
};

/* How a slice is cut into pieces that run in turn: so many of even size, between two edges. */
struct yk_pieces {
    uint64_t count;
    uint64_t edge; /* in work-groups; may be 0 */
};

/* The dimensions from slowest to fastest, and how many groups one step of each spans. A step of
 * the slowest is a row. */
struct yk_order {
    size_t dimension[3];
    uint64_t unit[3];
};

struct yk_order yk_order_of(const struct yk_grid *grid, uint64_t axis);

static inline uint64_t yk_slice_groups(const struct yk_slice *slice)
{
    return slice->end - slice->begin;
}

static inline uint64_t yk_cut_groups(const struct yk_cut *cut)
{
    return cut->slices[cut->count - 1].end - cut->slices[0].begin;
}

static inline bool yk_has_member(uint32_t members, size_t member)
{
    return members >> member & 1;
}

static inline bool yk_are_several(uint32_t members)
{
    return members & (members - 1);
}

void yk_cut_whole(const struct yk_grid *grid, size_t member, struct yk_cut *cut);

/* The boxes that make up one slice; returns how many. */
size_t yk_slice_boxes(const struct yk_grid *grid, uint64_t axis, const struct yk_slice *slice,
                      struct yk_box boxes[YK_MAX_BOXES]);

/* The fraction of the cut that each member has. */
void yk_cut_shares(const struct yk_cut *cut, double shares[YK_MAX_MEMBERS]);
