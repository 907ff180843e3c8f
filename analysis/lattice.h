/* Adds sums of strides to a footprint, and widens them where a region would grow too complex. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/form.h"

#define YK_MOST_VARIABLES 20

/* For one evaluation, roughly in units of 20 ns. Real kernels use a few thousand. */
#define YK_FUEL 200000

/* Where the bytes of one access go. */
struct yk_sink {
    struct yk_footprint *footprint;
    unsigned effects;
    uint64_t access_size, buffer_size;
    int64_t fuel; /* for the whole evaluation; once it is spent, every answer is a cheap one */
    bool failed;
};

/* The addresses start + k[0] * stride[0] + ... for all 0 <= k[i] < count[i], within `bounds`. */
struct yk_lattice {
    yk_wide start;
    struct yk_range bounds;
    struct yk_level {
        yk_wide stride, count;
    } levels[YK_MOST_VARIABLES];
    int level_count;
    bool is_exact; /* every one of them is accessed */
};

void yk_sink_add(struct yk_sink *sink, struct yk_lattice *lattice);
void yk_sink_add_everything(struct yk_sink *sink);

/* Whether it is a sure write that would reach past the end from there. */
bool yk_sink_overruns(const struct yk_sink *sink, yk_wide address);

/* Whether an access at any address of the range would add nothing. */
bool yk_sink_has(const struct yk_sink *sink, struct yk_range addresses);

/* The same of any of these bytes, at a price in fuel. */
bool yk_sink_covers(struct yk_sink *sink, const struct yk_region *bytes, bool is_exact);
