/* The bytes of one buffer or image that some work-groups touch. Pure. */
#pragma once

#include "base/region.h"

/* How two members' changes to the same scalar become one. */
enum yk_combination {
    YK_COMBINE_CHANGED, /* plain writes: keep a value that differs from the one before */
    YK_COMBINE_ADD,     /* also subtraction, increment and decrement */
    YK_COMBINE_MIN_SIGNED,
    YK_COMBINE_MIN_UNSIGNED,
    YK_COMBINE_MAX_SIGNED,
    YK_COMBINE_MAX_UNSIGNED,
    YK_COMBINE_AND,
    YK_COMBINE_OR,
    YK_COMBINE_XOR,
    YK_COMBINE_ADD_FLOAT,
    YK_COMBINE_MIN_FLOAT,
    YK_COMBINE_MAX_FLOAT,
    YK_COMBINE_ADD_FLOAT_PAIR, /* a sum, and what it has lost by rounding */
    YK_COMBINATION_COUNT,
};

struct yk_combined {
    enum yk_combination combination;
    unsigned width; /* of a scalar, in bytes */
    struct yk_region region;
};

#define YK_MAX_REDUCTIONS 4

/* All zeroes is the empty footprint. */
struct yk_footprint {
    struct yk_region read;           /* may be read */
    struct yk_region written;        /* may be written */
    struct yk_region surely_written; /* part of `written` */
    struct yk_region synchronised;   /* of those: volatile, atomic, fenced or waited on */
    struct yk_region awaited;        /* of those: waited on, or sure to be accessed */

    /* The sizes in bytes, or-ed together, of the aligned scalars that `written` is written in. A
     * vector counts as its element. Several bits mean that no one size is right. */
    unsigned scalar_widths;
    /* A write stores back the rest of a vector that it has read, as `p[i].x = 1` does. */
    bool rewrites_neighbours;
    bool is_loose; /* data decides an address, so the regions may be far too large */
    bool overruns; /* it surely writes past the end, which the regions leave out */

    /* Commutative atomics whose result is unused, by kind. They are not part of the
     * regions above. Kinds that find no room here count as read, written and synchronised. */
    struct yk_combined reductions[YK_MAX_REDUCTIONS];
    size_t reduction_count;
};

void yk_footprint_clear(struct yk_footprint *footprint);

/* The region of that kind of reduction, which it adds if need be, or NULL if there is no room. */
struct yk_region *yk_footprint_reduction(struct yk_footprint *footprint,
                                         enum yk_combination combination, unsigned width);

/* These return false if memory ran out. */
bool yk_footprint_add_reduction(struct yk_footprint *footprint, enum yk_combination combination,
                                unsigned width, const struct yk_region *region);
/* Adds `part`, moved up by `offset`. Afterwards `part` is only fit to be cleared. */
bool yk_footprint_add(struct yk_footprint *sum, struct yk_footprint *part, uint64_t offset);
