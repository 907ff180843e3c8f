/* The index space of a launch, and boxes of its work-groups. */
#pragma once

#include <stdint.h>

#define YK_MAX_MEMBERS 16
/* Stands for the host where a member's index is expected. */
#define YK_NO_MEMBER YK_MAX_MEMBERS

/* A slice is at most a part of a line, some lines, some planes up to the end and some from the
 * start, some lines and a part of a line. */
#define YK_MAX_BOXES 6

/* Dimensions past `dimensions` have offset 0, one group and a local size of 1. */
struct yk_grid {
    uint64_t dimensions;
    uint64_t offset[3];
    uint64_t local[3];
    uint64_t groups[3];
};

/* The work-groups first[d] <= id < first[d] + count[d], numbered as in the whole launch. */
struct yk_box {
    uint64_t first[3];
    uint64_t count[3];
};

/* The hidden `uint8` that ends the parameters of a rewritten kernel. A box is launched with the
 * application's own global offset and local size and `count[d]` groups; these make up the rest.
 * All zeroes describes a whole launch. */
struct yk_hidden_argument {
    uint32_t groups_before[4];    /* .s0 to .s2: first[d] */
    uint32_t groups_elsewhere[4]; /* .s4 to .s6: groups[d] - count[d] */
};

static inline uint64_t yk_grid_groups(const struct yk_grid *grid)
{
    return grid->groups[0] * grid->groups[1] * grid->groups[2];
}

static inline uint64_t yk_grid_group_size(const struct yk_grid *grid)
{
    return grid->local[0] * grid->local[1] * grid->local[2];
}

static inline uint64_t yk_box_groups(const struct yk_box *box)
{
    return box->count[0] * box->count[1] * box->count[2];
}

static inline struct yk_box yk_grid_box(const struct yk_grid *grid)
{
    return (struct yk_box){.count = {grid->groups[0], grid->groups[1], grid->groups[2]}};
}
