/* Turns weights into whole work-groups. Pure. */
#pragma once

#include "base/cut.h"

/* A slice of whole rows is one box, so a boundary moves to the nearest row when that is close. */
enum yk_rounding {
    YK_ROUND_TO_RATIO,  /* every share stays within a point */
    YK_ROUND_TO_FINISH, /* no member's work changes noticeably */
    YK_ROUND_TO_ROWS,   /* whatever it costs */
};

struct yk_shares {
    double weights[YK_MAX_MEMBERS];
    uint64_t first_row; /* where the first slice begins */
    bool at_least_one;  /* group for each member with a weight, while there are enough */
    enum yk_rounding rounding;
};

/* Turns speeds into the shares of so many whole groups that end first. A weak member's only group
 * might outlast all the others', and then it gets none. */
void yk_round_to_groups(uint64_t groups, bool at_least_one, double *weights);

struct yk_cut yk_cut_by_shares(const struct yk_grid *grid, uint64_t axis,
                               const struct yk_shares *shares);
