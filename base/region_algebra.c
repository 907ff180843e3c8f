/* Union, intersection and difference of regions. */
#include "base/array.h"
#include "base/band.h"

/* Bit (in_a + 2 * in_b) says whether a byte is in the result. */
enum operation {
    UNION = 0xE,
    INTERSECTION = 0x8,
    DIFFERENCE = 0x2,
};

struct combiner {
    enum operation operation;
    struct yk_builder builder;
    struct yk_span *spans; /* scratch for the pattern being made */
    size_t span_capacity;
};

static bool keeps(enum operation operation, bool in_a, bool in_b)
{
    return (operation >> (in_a + 2 * in_b)) & 1;
}

/* Whether the pattern holds `at`; lowers `*until` to where that changes. NULL holds nothing. */
static bool holds_until(const struct yk_pattern *pattern, uint64_t at, uint64_t *until)
{
    if (!pattern)
        return false;
    struct yk_span run = yk_pattern_run(pattern, at);
    *until = YK_MIN(*until, run.begin == at ? run.end : run.begin);
    return run.begin == at;
}

static void combine_runs(struct combiner *combiner, const struct yk_pattern *a,
                         const struct yk_pattern *b, struct yk_span stretch)
{
    for (uint64_t at = stretch.begin, until; at < stretch.end && !combiner->builder.failed;
         at = until) {
        until = stretch.end;
        bool in_a = holds_until(a, at, &until), in_b = holds_until(b, at, &until);
        if (keeps(combiner->operation, in_a, in_b))
            yk_build_range(&combiner->builder, at, until);
    }
}

/* Combines two patterns that both repeat after `period`. */
static void combine_periods(struct combiner *combiner, const struct yk_pattern *a,
                            const struct yk_pattern *b, uint64_t period, struct yk_span stretch)
{
    if (stretch.end - stretch.begin < period) {
        combine_runs(combiner, a, b, stretch);
        return;
    }
    size_t count = 0;
    for (uint64_t at = 0, until; at < period; at = until) {
        until = period;
        bool in_a = holds_until(a, at, &until), in_b = holds_until(b, at, &until);
        if (!keeps(combiner->operation, in_a, in_b))
            continue;
        if (count && combiner->spans[count - 1].end == at) {
            combiner->spans[count - 1].end = until;
        } else if (YK_RESERVE(combiner->spans, combiner->span_capacity, count + 1)) {
            combiner->spans[count++] = (struct yk_span){at, until};
        } else {
            combiner->builder.failed = true;
            return;
        }
    }
    yk_build_band(&combiner->builder, stretch.begin, stretch.end,
                  &(struct yk_pattern){period, combiner->spans, count});
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static double runs_per_byte(const struct yk_pattern *pattern)
{
    return (double)pattern->count / (double)pattern->period;
}

/* For when at most one of the two has a period. */
static void combine_simple(struct combiner *combiner, const struct yk_pattern *a,
                           const struct yk_pattern *b, struct yk_span stretch)
{
    uint64_t period = YK_MAX(a ? a->period : 0, b ? b->period : 0);
    if (period)
        combine_periods(combiner, a, b, period, stretch);
    else if (keeps(combiner->operation, a, b))
        yk_build_range(&combiner->builder, stretch.begin, stretch.end);
}

/* Two strides meet either in a common period, or run by run of the coarser: whichever is less. */
static void combine_strides(struct combiner *combiner, const struct yk_pattern *a,
                            const struct yk_pattern *b, struct yk_span stretch)
{
    bool a_is_coarser = runs_per_byte(a) <= runs_per_byte(b);
    const struct yk_pattern *coarse = a_is_coarser ? a : b, *fine = a_is_coarser ? b : a;
    uint64_t length = stretch.end - stretch.begin, period;
    uint64_t factor = a->period / greatest_common_divisor(a->period, b->period);
    double cost_by_runs = 2 * ((double)length * runs_per_byte(coarse) + 1) * (double)fine->count;
    if (!__builtin_mul_overflow(factor, b->period, &period) && period < YK_REGION_LIMIT &&
        (double)period * (runs_per_byte(a) + runs_per_byte(b)) <= cost_by_runs) {
        combine_periods(combiner, a, b, period, stretch);
        return;
    }
    static const struct yk_pattern everything = {0};
    for (uint64_t at = stretch.begin, until; at < stretch.end && !combiner->builder.failed;
         at = until) {
        until = stretch.end;
        const struct yk_pattern *plain = holds_until(coarse, at, &until) ? &everything : NULL;
        combine_simple(combiner, a_is_coarser ? plain : a, a_is_coarser ? b : plain,
                       (struct yk_span){at, until});
    }
}

struct cursor {
    const struct yk_region *region;
    size_t band;
    struct yk_pattern pattern;
};

/* The pattern in force at `at`, or NULL; lowers `*until` to where that changes. */
static const struct yk_pattern *advance(struct cursor *cursor, uint64_t at, uint64_t *until)
{
    const struct yk_region *region = cursor->region;
    while (cursor->band < region->band_count && region->bands[cursor->band].end <= at)
        cursor->band++;
    if (cursor->band == region->band_count)
        return NULL;
    const struct yk_band *band = &region->bands[cursor->band];
    *until = YK_MIN(*until, band->begin > at ? band->begin : band->end);
    cursor->pattern = yk_band_pattern(region, band);
    return band->begin > at ? NULL : &cursor->pattern;
}

/* Where the result can lie, so that a small region is quickly compared with a large one. */
static struct yk_span reach_of(enum operation operation, struct yk_span a, struct yk_span b)
{
    if (operation == INTERSECTION)
        return (struct yk_span){YK_MAX(a.begin, b.begin), YK_MIN(a.end, b.end)};
    return operation == UNION ? (struct yk_span){0, YK_MAX(a.end, b.end)} : a;
}

/* With `first_only`, stops once the result is known not to be empty. */
static bool combine(struct yk_region *result, enum operation operation, const struct yk_region *a,
                    const struct yk_region *b, bool first_only)
{
    struct combiner combiner = {.operation = operation};
    struct yk_span reach = reach_of(operation, yk_region_hull(a), yk_region_hull(b));
    struct cursor in_a = {.region = a, .band = yk_band_after(a, reach.begin)};
    struct cursor in_b = {.region = b, .band = yk_band_after(b, reach.begin)};
    for (uint64_t at = reach.begin, until; at < reach.end && !combiner.builder.failed; at = until) {
        until = reach.end;
        const struct yk_pattern *left = advance(&in_a, at, &until);
        const struct yk_pattern *right = advance(&in_b, at, &until);
        struct yk_span stretch = {at, until};
        if (left && right && left->period && right->period)
            combine_strides(&combiner, left, right, stretch);
        else if (left || operation == UNION)
            combine_simple(&combiner, left, right, stretch);
        if (first_only && combiner.builder.region.band_count)
            break;
    }
    free(combiner.spans);
    return yk_build_finish(&combiner.builder, result);
}

static bool hulls_meet(const struct yk_region *a, const struct yk_region *b)
{
    struct yk_span left = yk_region_hull(a), right = yk_region_hull(b);
    return left.begin < right.end && right.begin < left.end;
}

/* The common case, which needs no new region: one range around all of `part`. */
bool yk_region_plainly_covers(const struct yk_region *region, const struct yk_region *part)
{
    struct yk_span hull = yk_region_hull(part);
    return yk_region_is_empty(part) ||
           (region->band_count == 1 && !region->bands[0].period &&
            region->bands[0].begin <= hull.begin && hull.end <= region->bands[0].end);
}

bool yk_region_add(struct yk_region *region, const struct yk_region *other)
{
    return yk_region_plainly_covers(region, other) || combine(region, UNION, region, other, false);
}

bool yk_region_remove(struct yk_region *region, const struct yk_region *other)
{
    return !hulls_meet(region, other) || combine(region, DIFFERENCE, region, other, false);
}

bool yk_region_sum(struct yk_region *result, const struct yk_region *a, const struct yk_region *b)
{
    return combine(result, UNION, a, b, false);
}

bool yk_region_difference(struct yk_region *result, const struct yk_region *a,
                          const struct yk_region *b)
{
    return combine(result, DIFFERENCE, a, b, false);
}

bool yk_region_keep(struct yk_region *region, const struct yk_region *other)
{
    return yk_region_plainly_covers(other, region) ||
           combine(region, INTERSECTION, region, other, false);
}

bool yk_region_add_range(struct yk_region *region, uint64_t begin, uint64_t end)
{
    struct yk_band storage;
    struct yk_region range = yk_region_view(&storage, begin, end);
    return yk_region_add(region, &range);
}

bool yk_region_clip(struct yk_region *region, uint64_t begin, uint64_t end)
{
    struct yk_band storage;
    struct yk_region range = yk_region_view(&storage, begin, end);
    return yk_region_keep(region, &range);
}

static bool gives_nothing(enum operation operation, const struct yk_region *a,
                          const struct yk_region *b)
{
    struct yk_region result = {0};
    bool nothing = combine(&result, operation, a, b, true) && yk_region_is_empty(&result);
    yk_region_clear(&result);
    return nothing;
}

bool yk_region_overlaps(const struct yk_region *a, const struct yk_region *b)
{
    return hulls_meet(a, b) && (yk_region_plainly_covers(a, b) || yk_region_plainly_covers(b, a) ||
                                !gives_nothing(INTERSECTION, a, b));
}

bool yk_region_covers(const struct yk_region *region, const struct yk_region *part)
{
    return yk_region_plainly_covers(region, part) || gives_nothing(DIFFERENCE, part, region);
}
