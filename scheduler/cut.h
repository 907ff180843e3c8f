/* The geometry of a split: which work-groups go to which member. Pure. */
#pragma once

#include "base/grid.h"

#include <stdbool.h>
#include <stddef.h>

/* A stretch of the work-groups, numbered with the cut's axis as the slowest dimension. */
struct yk_slice {
    uint64_t member, begin, end;
};

/* Slices stand in rising order, and so do their members, of which none has two. */
struct yk_cut {
    uint64_t axis, count;
    struct yk_slice slices[YK_MAX_MEMBERS];
};

/* A row is all the groups at one position on the axis. A slice of whole rows is one box, so a
 * boundary moves to the nearest row when that is close enough. */
enum yk_rounding {
    YK_ROUND_TO_RATIO,  /* every share stays within a point */
    YK_ROUND_TO_FINISH, /* no member's work changes by more than a few percent */
    YK_ROUND_TO_ROWS,   /* whatever it costs */
};

struct yk_shares {
    double weights[YK_MAX_MEMBERS];
    bool at_least_one; /* group for each member with a weight, while there are enough */
    enum yk_rounding rounding;
};

void yk_cut_whole(const struct yk_grid *grid, size_t member, struct yk_cut *cut);
struct yk_cut yk_cut_by_shares(const struct yk_grid *grid, uint64_t axis,
                               const struct yk_shares *shares);

/* The boxes that make up one slice; returns how many. */
size_t yk_slice_boxes(const struct yk_grid *grid, uint64_t axis, const struct yk_slice *slice,
                      struct yk_box boxes[YK_MAX_BOXES]);

/* A bit for each member that has a slice. */
uint32_t yk_cut_members(const struct yk_cut *cut);

/* The fraction of the cut that each member has. */
void yk_cut_shares(const struct yk_cut *cut, double shares[YK_MAX_MEMBERS]);

/* Sets the grid's local size and groups for a launch that left the local size open. One that may
 * be split gets smaller groups, if it would otherwise have few. */
void yk_choose_local_size(struct yk_grid *grid, const uint64_t global[3], uint64_t group_limit,
                          const uint64_t item_limits[3], bool may_split);
