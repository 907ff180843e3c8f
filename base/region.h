/* Exact sets of bytes in which strided sets stay strided. Pure: no locks, no I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Offsets stay below this, so that sums of a few of them cannot wrap. */
#define YK_REGION_LIMIT (UINT64_C(1) << 56)

/* Memory moves by lines of so many bytes. */
#define YK_CACHE_LINE 64

struct yk_span {
    uint64_t begin, end;
};

/* Holds byte x of [begin, end) if period is 0, or if x % period lies in one of its spans. */
struct yk_band {
    uint64_t begin, end, period;
    size_t first_span, span_count;
};

/* Sorted bands that do not overlap. All zeroes is the empty set. */
struct yk_region {
    struct yk_band *bands;
    struct yk_span *spans;
    size_t band_count, band_capacity, span_count, span_capacity;
};

/* `rows` runs of `size` bytes, `pitch` apart: what one rect copy moves. */
struct yk_block {
    uint64_t start, size, rows, pitch;
};

/* Every function that changes a region returns false, and changes nothing, if memory ran out. */

void yk_region_clear(struct yk_region *region);
bool yk_region_copy(struct yk_region *region, const struct yk_region *from);
bool yk_region_add_range(struct yk_region *region, uint64_t begin, uint64_t end);
bool yk_region_add(struct yk_region *region, const struct yk_region *other);
bool yk_region_remove(struct yk_region *region, const struct yk_region *other);
bool yk_region_keep(struct yk_region *region, const struct yk_region *other);
bool yk_region_clip(struct yk_region *region, uint64_t begin, uint64_t end);

/* These replace `result`, and leave the other two as they are. */
bool yk_region_sum(struct yk_region *result, const struct yk_region *a, const struct yk_region *b);
bool yk_region_difference(struct yk_region *result, const struct yk_region *a,
                          const struct yk_region *b);

/* Moves every byte by `distance`. No byte may end up below 0. */
bool yk_region_shift(struct yk_region *region, int64_t distance);

/* Becomes the union of `count` copies of itself, `stride` apart; they may overlap. The cost follows
 * the lesser of `count` and the number of runs in the region. */
bool yk_region_repeat(struct yk_region *region, uint64_t stride, uint64_t count);

/* A read-only region of one range that lives in `storage`. Never clear or change it. */
struct yk_region yk_region_view(struct yk_band *storage, uint64_t begin, uint64_t end);

static inline bool yk_region_is_empty(const struct yk_region *region)
{
    return region->band_count == 0;
}

/* The size of the representation, which operations cost in proportion to. */
static inline size_t yk_region_weight(const struct yk_region *region)
{
    return region->band_count + region->span_count;
}

/* From the first byte to just past the last; {0, 0} when empty. */
struct yk_span yk_region_hull(const struct yk_region *region);
uint64_t yk_region_bytes(const struct yk_region *region);
uint64_t yk_region_runs(const struct yk_region *region); /* or a few more */
bool yk_region_has(const struct yk_region *region, uint64_t byte);

/* Without memory, these give the cautious answer: overlapping, and not covering. */
bool yk_region_overlaps(const struct yk_region *a, const struct yk_region *b);
bool yk_region_covers(const struct yk_region *region, const struct yk_region *part);
/* The same at no cost, but false unless `region` is one range or `part` is empty. */
bool yk_region_plainly_covers(const struct yk_region *region, const struct yk_region *part);

/* Visits disjoint blocks that make up the region. Stops, and returns false, when `visit` does. */
typedef bool yk_block_visitor(const struct yk_block *block, void *context);
bool yk_region_each_block(const struct yk_region *region, yk_block_visitor *visit, void *context);

/* Whether those blocks' rows start at multiples of `starts`, and have multiples of `sizes` bytes.
 */
bool yk_region_is_aligned(const struct yk_region *region, uint64_t starts, uint64_t sizes);

#define YK_MAX_PATTERN 128

/* What a fill writes, repeated from the first byte of the root buffer. Its size is a power of 2. */
struct yk_fill_pattern {
    unsigned char bytes[YK_MAX_PATTERN];
    size_t size;
};
