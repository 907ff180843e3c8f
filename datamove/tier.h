/* Whether slices can run side by side on one buffer, and how their writes then come together. */
#pragma once

#include "base/footprint.h"

/* From the cheapest up. */
enum yk_tier {
    YK_TIER_RANGES,
    YK_TIER_MERGE,
    YK_TIER_REDUCE,
    YK_TIER_SPECULATE, /* work-groups may talk, but perhaps they will not */
    YK_TIER_WHOLE,
};

enum yk_obstacle {
    YK_OBSTACLE_NONE,
    YK_OBSTACLE_TALK,          /* a synchronised access meets another slice's change */
    YK_OBSTACLE_MIXED_WIDTHS,  /* writes that may overlap have no one scalar size */
    YK_OBSTACLE_MIXED_ATOMICS, /* a reduction meets another kind of access */
    YK_OBSTACLE_NEIGHBOURS,    /* parts of one vector may be written in one copy at once */
    YK_OBSTACLE_INCOHERENT,    /* reductions meet in one copy, but not in one cache */
    YK_OBSTACLE_OVERRUN,       /* bytes are written that no member could pass on */
};

struct yk_party {
    const struct yk_footprint *footprint;
    size_t member, place; /* a member's slices run one after another; a place is one copy */
    bool own_atomics;     /* which another member in the same place does not see */
};

#define YK_MAX_OVERLAPS (YK_MAX_REDUCTIONS + 1)

struct yk_verdict {
    enum yk_tier tier;
    enum yk_obstacle obstacle;
    /* The bytes that are changed in more than one place. They do not overlap each other. */
    struct yk_combined overlaps[YK_MAX_OVERLAPS];
    size_t overlap_count;
};

/* Returns false if memory ran out. The caller clears the verdict either way. */
bool yk_judge(const struct yk_party *parties, size_t count, struct yk_verdict *verdict);
void yk_verdict_clear(struct yk_verdict *verdict);

/* Whether it no longer counts once the launch speculates, for another buffer's sake. */
static inline bool yk_obstacle_yields(enum yk_obstacle obstacle)
{
    return obstacle == YK_OBSTACLE_MIXED_WIDTHS || obstacle == YK_OBSTACLE_MIXED_ATOMICS;
}

const char *yk_tier_name(enum yk_tier tier);

/* A phrase that the name of the argument completes. */
const char *yk_obstacle_phrase(enum yk_obstacle obstacle);
