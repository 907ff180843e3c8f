/* What the files that implement regions share: reading one band, and building a region in order. */
#pragma once

#include "base/region.h"

/* A band with its spans at hand. A period of 0 holds every byte. */
struct yk_pattern {
    uint64_t period;
    const struct yk_span *spans;
    size_t count;
};

static inline struct yk_pattern yk_band_pattern(const struct yk_region *region,
                                                const struct yk_band *band)
{
    if (!band->period)
        return (struct yk_pattern){0};
    return (struct yk_pattern){band->period, region->spans + band->first_span, band->span_count};
}

/* The index of the first band that ends after `byte`, or their number. */
size_t yk_band_after(const struct yk_region *region, uint64_t byte);

/* The run of the pattern that holds `from`, cut to start there, or else the next one. */
struct yk_span yk_pattern_run(const struct yk_pattern *pattern, uint64_t from);

/* How many bytes of the pattern lie below `end`. */
uint64_t yk_pattern_bytes(const struct yk_pattern *pattern, uint64_t end);

/* Takes bytes in rising order and finds the strides in them. Zeroes are an empty builder. */
struct yk_builder {
    struct yk_region region;
    bool failed;
};

void yk_build_range(struct yk_builder *builder, uint64_t begin, uint64_t end);

/* The spans are sorted, do not touch, and lie within the period; there may be none. */
void yk_build_band(struct yk_builder *builder, uint64_t begin, uint64_t end,
                   const struct yk_pattern *pattern);

/* Replaces `region` with what was built, unless memory ran out. The builder is spent. */
bool yk_build_finish(struct yk_builder *builder, struct yk_region *region);
