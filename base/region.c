/* Regions one at a time: making, measuring, moving and walking them. */
#include "base/region.h"

#include "base/array.h"
#include "base/band.h"

void yk_region_clear(struct yk_region *region)
{
    free(region->bands);
    free(region->spans);
    *region = (struct yk_region){0};
}

struct yk_region yk_region_view(struct yk_band *storage, uint64_t begin, uint64_t end)
{
    *storage = (struct yk_band){.begin = begin, .end = end};
    return (struct yk_region){.bands = storage, .band_count = begin < end};
}

bool yk_region_copy(struct yk_region *region, const struct yk_region *from)
{
    struct yk_builder builder = {0};
    for (size_t i = 0; i < from->band_count; i++) {
        struct yk_pattern pattern = yk_band_pattern(from, &from->bands[i]);
        yk_build_band(&builder, from->bands[i].begin, from->bands[i].end, &pattern);
    }
    return yk_build_finish(&builder, region);
}

struct yk_span yk_region_hull(const struct yk_region *region)
{
    if (yk_region_is_empty(region))
        return (struct yk_span){0, 0};
    return (struct yk_span){region->bands[0].begin, region->bands[region->band_count - 1].end};
}

uint64_t yk_region_bytes(const struct yk_region *region)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < region->band_count; i++) {
        const struct yk_band *band = &region->bands[i];
        struct yk_pattern pattern = yk_band_pattern(region, band);
        bytes += yk_pattern_bytes(&pattern, band->end) - yk_pattern_bytes(&pattern, band->begin);
    }
    return bytes;
}

bool yk_region_has(const struct yk_region *region, uint64_t byte)
{
    size_t low = yk_band_after(region, byte);
    if (low == region->band_count || region->bands[low].begin > byte)
        return false;
    struct yk_pattern pattern = yk_band_pattern(region, &region->bands[low]);
    return yk_pattern_run(&pattern, byte).begin == byte;
}

/* Writes the spans of `pattern`, moved up by `distance` within the period, and counts them.
 * `turned` has room for one more span than the pattern. */
static size_t rotate(const struct yk_pattern *pattern, uint64_t distance, struct yk_span *turned)
{
    uint64_t from = (pattern->period - distance) % pattern->period, end = from + pattern->period;
    size_t count = 0;
    for (struct yk_span run = yk_pattern_run(pattern, from); run.begin < end;
         run = yk_pattern_run(pattern, run.end))
        turned[count++] = (struct yk_span){run.begin - from, YK_MIN(run.end, end) - from};
    return count;
}

static void build_shifted(struct yk_builder *builder, const struct yk_region *region,
                          int64_t distance, struct yk_span *scratch)
{
    for (size_t i = 0; i < region->band_count; i++) {
        const struct yk_band *band = &region->bands[i];
        struct yk_pattern pattern = yk_band_pattern(region, band);
        if (pattern.period) {
            int64_t period = (int64_t)pattern.period;
            pattern.count = rotate(&pattern, (distance % period + period) % period, scratch);
            pattern.spans = scratch;
        }
        yk_build_band(builder, band->begin + distance, band->end + distance, &pattern);
    }
}

/* Becomes `count` copies, the first `first` away and the rest `stride` apart. They do not meet. */
static bool lay_copies(struct yk_region *region, int64_t first, uint64_t stride, uint64_t count)
{
    struct yk_span *scratch = calloc(region->span_count + 1, sizeof *scratch);
    if (!scratch)
        return false;
    struct yk_builder builder = {0};
    for (uint64_t i = 0; i < count && !builder.failed; i++)
        build_shifted(&builder, region, first + (int64_t)(i * stride), scratch);
    free(scratch);
    return yk_build_finish(&builder, region);
}

bool yk_region_shift(struct yk_region *region, int64_t distance)
{
    return distance == 0 || yk_region_is_empty(region) || lay_copies(region, distance, 0, 1);
}

uint64_t yk_region_runs(const struct yk_region *region)
{
    uint64_t runs = 0;
    for (size_t i = 0; i < region->band_count; i++) {
        const struct yk_band *band = &region->bands[i];
        runs +=
            band->period ? ((band->end - band->begin) / band->period + 2) * band->span_count : 1;
    }
    return runs;
}

/* One band whose pattern is the region's runs; the region spans no more than `stride`. */
static bool repeat_as_pattern(struct yk_region *region, uint64_t stride, uint64_t count)
{
    struct yk_span hull = yk_region_hull(region);
    uint64_t room = yk_region_runs(region) + 1;
    struct yk_span *spans = calloc(room, 2 * sizeof *spans);
    if (!spans)
        return false;
    struct yk_pattern pattern = {stride, spans, 0};
    for (size_t i = 0; i < region->band_count; i++) {
        const struct yk_band *band = &region->bands[i];
        struct yk_pattern inner = yk_band_pattern(region, band);
        for (uint64_t at = band->begin; at < band->end;) {
            struct yk_span run = yk_pattern_run(&inner, at);
            at = YK_MIN(run.end, band->end);
            if (pattern.count && spans[pattern.count - 1].end == run.begin - hull.begin)
                pattern.count--;
            else
                spans[pattern.count].begin = run.begin - hull.begin;
            spans[pattern.count++].end = at - hull.begin;
        }
    }
    if (spans[0].end != stride) {
        pattern.count = rotate(&pattern, hull.begin % stride, spans + room);
        pattern.spans = spans + room;
    }
    struct yk_builder builder = {0};
    yk_build_band(&builder, hull.begin, hull.end + (count - 1) * stride, &pattern);
    free(spans);
    return yk_build_finish(&builder, region);
}

/* For copies that interleave: each pass adds as many as there already are. */
static bool repeat_by_doubling(struct yk_region *region, uint64_t stride, uint64_t count)
{
    struct yk_builder all = {0};
    struct yk_region moved = {0};
    bool good = yk_region_copy(&all.region, region);
    for (uint64_t made = 1; good && made < count;) {
        uint64_t more = YK_MIN(made, count - made);
        good = yk_region_copy(&moved, &all.region) &&
               yk_region_shift(&moved, (int64_t)(more * stride)) &&
               yk_region_add(&all.region, &moved);
        made += more;
    }
    yk_region_clear(&moved);
    all.failed = !good;
    return yk_build_finish(&all, region);
}

bool yk_region_repeat(struct yk_region *region, uint64_t stride, uint64_t count)
{
    if (count == 0)
        yk_region_clear(region);
    if (count <= 1 || stride == 0 || yk_region_is_empty(region))
        return true;
    struct yk_span hull = yk_region_hull(region);
    if (hull.end - hull.begin > stride) {
        if (region->band_count > 1 || region->bands[0].period)
            return repeat_by_doubling(region, stride, count);
        region->bands[0].end += (count - 1) * stride;
        return true;
    }
    /* Copies of a stride that goes on unbroken join into one band. */
    const struct yk_band *band = &region->bands[0];
    struct yk_pattern pattern = yk_band_pattern(region, band);
    if (region->band_count == 1 && band->period && stride % band->period == 0 &&
        yk_pattern_run(&pattern, band->end).begin == band->begin + stride) {
        region->bands[0].end += (count - 1) * stride;
        return true;
    }
    if (yk_region_runs(region) / yk_region_weight(region) <= count)
        return repeat_as_pattern(region, stride, count);
    return lay_copies(region, 0, stride, count);
}

/* Visits each run that starts within one period as a block down the band. */
static bool visit_band(const struct yk_pattern *pattern, const struct yk_band *band,
                       yk_block_visitor *visit, void *context)
{
    /* The band's ends may cut a run short; such a run is a block of its own. */
    uint64_t from = band->begin;
    if (yk_pattern_run(pattern, from + pattern->period - 1).begin == from + pattern->period - 1) {
        from = YK_MIN(yk_pattern_run(pattern, from).end, band->end);
        if (!visit(&(struct yk_block){band->begin, from - band->begin, 1, 0}, context))
            return false;
    }
    uint64_t stop = YK_MIN(from + pattern->period, band->end);
    for (struct yk_span run = yk_pattern_run(pattern, from); run.begin < stop;
         run = yk_pattern_run(pattern, run.end)) {
        uint64_t rows = run.end <= band->end ? (band->end - run.end) / pattern->period + 1 : 0;
        uint64_t rest = run.begin + rows * pattern->period;
        struct yk_block whole = {run.begin, run.end - run.begin, rows, pattern->period};
        if (rows && !visit(&whole, context))
            return false;
        if (rest < band->end && !visit(&(struct yk_block){rest, band->end - rest, 1, 0}, context))
            return false;
    }
    return true;
}

bool yk_region_each_block(const struct yk_region *region, yk_block_visitor *visit, void *context)
{
    for (size_t i = 0; i < region->band_count; i++) {
        const struct yk_band *band = &region->bands[i];
        struct yk_pattern pattern = yk_band_pattern(region, band);
        struct yk_block range = {band->begin, band->end - band->begin, 1, 0};
        if (!(band->period ? visit_band(&pattern, band, visit, context) : visit(&range, context)))
            return false;
    }
    return true;
}

static bool starts_aligned(const struct yk_block *block, void *context)
{
    const uint64_t *units = context;
    return block->start % units[0] == 0 && (block->rows == 1 || block->pitch % units[0] == 0) &&
           block->size % units[1] == 0;
}

bool yk_region_is_aligned(const struct yk_region *region, uint64_t starts, uint64_t sizes)
{
    return yk_region_each_block(region, starts_aligned, (uint64_t[]){starts, sizes});
}
