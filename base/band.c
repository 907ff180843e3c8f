#include "base/band.h"

#include "base/array.h"

/* The first span that ends after `phase`, or `count`. */
static size_t span_after(const struct yk_pattern *pattern, uint64_t phase)
{
    size_t low = 0, high = pattern->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pattern->spans[middle].end <= phase)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t yk_band_after(const struct yk_region *region, uint64_t byte)
{
    size_t low = 0, high = region->band_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (region->bands[middle].end <= byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct yk_span yk_pattern_run(const struct yk_pattern *pattern, uint64_t from)
{
    if (!pattern->period)
        return (struct yk_span){from, UINT64_MAX};
    uint64_t base = from - from % pattern->period;
    size_t index = span_after(pattern, from - base);
    if (index == pattern->count) {
        base += pattern->period;
        index = 0;
    }
    struct yk_span span = pattern->spans[index];
    if (span.end == pattern->period && pattern->spans[0].begin == 0)
        span.end += pattern->spans[0].end;
    return (struct yk_span){YK_MAX(from, base + span.begin), base + span.end};
}

uint64_t yk_pattern_bytes(const struct yk_pattern *pattern, uint64_t end)
{
    if (!pattern->period)
        return end;
    uint64_t periods = end / pattern->period, phase = end % pattern->period, bytes = 0;
    for (size_t i = 0; i < pattern->count; i++) {
        struct yk_span span = pattern->spans[i];
        bytes += periods * (span.end - span.begin);
        if (phase > span.begin)
            bytes += YK_MIN(phase, span.end) - span.begin;
    }
    return bytes;
}

/* Just past the last byte of the pattern below `end`; there is one. */
static uint64_t last_end(const struct yk_pattern *pattern, uint64_t end)
{
    uint64_t phase = end % pattern->period, base = end - phase;
    size_t index = span_after(pattern, phase);
    if (index < pattern->count && pattern->spans[index].begin < phase)
        return end;
    if (index > 0)
        return base + pattern->spans[index - 1].end;
    return base - pattern->period + pattern->spans[pattern->count - 1].end;
}

static struct yk_band *last_band(struct yk_builder *builder, size_t back)
{
    struct yk_region *region = &builder->region;
    return region->bands && region->band_count > back
               ? &region->bands[region->band_count - 1 - back]
               : NULL;
}

static void push(struct yk_builder *builder, uint64_t begin, uint64_t end,
                 const struct yk_pattern *pattern)
{
    struct yk_region *region = &builder->region;
    if (!YK_RESERVE(region->bands, region->band_capacity, region->band_count + 1) ||
        (pattern->count &&
         !YK_RESERVE(region->spans, region->span_capacity, region->span_count + pattern->count))) {
        builder->failed = true;
        return;
    }
    region->bands[region->band_count++] =
        (struct yk_band){begin, end, pattern->period, region->span_count, pattern->count};
    for (size_t i = 0; i < pattern->count; i++)
        region->spans[region->span_count++] = pattern->spans[i];
}

/* Whether the range is what the band's pattern would hold next. */
static bool continues(const struct yk_region *region, const struct yk_band *band,
                      struct yk_span range)
{
    struct yk_pattern pattern = yk_band_pattern(region, band);
    struct yk_span next = yk_pattern_run(&pattern, band->end);
    return next.begin == range.begin && next.end >= range.end;
}

/* Turns three equal ranges at equal distances, the last two bands and `range`, into one band. */
static bool start_stride(struct yk_builder *builder, struct yk_span range)
{
    const struct yk_band *first = last_band(builder, 1), *second = last_band(builder, 0);
    if (!first || first->period || second->period)
        return false;
    uint64_t size = range.end - range.begin, period = range.begin - second->begin;
    if (first->end - first->begin != size || second->end - second->begin != size ||
        second->begin - first->begin != period)
        return false;

    uint64_t begin = first->begin, phase = begin % period;
    struct yk_span straight[] = {{phase, phase + size}};
    struct yk_span wrapped[] = {{0, phase + size - period}, {phase, period}};
    bool wraps = phase + size > period;
    builder->region.band_count -= 2;
    push(builder, begin, range.end,
         &(struct yk_pattern){period, wraps ? wrapped : straight, wraps ? 2 : 1});
    return true;
}

void yk_build_range(struct yk_builder *builder, uint64_t begin, uint64_t end)
{
    if (begin >= end)
        return;
    struct yk_span range = {begin, end};
    struct yk_band *last = last_band(builder, 0);
    if (last && continues(&builder->region, last, range))
        last->end = end;
    else if (!start_stride(builder, range))
        push(builder, begin, end, &(struct yk_pattern){0});
}

static bool same_pattern(const struct yk_pattern *a, const struct yk_pattern *b)
{
    return a->period == b->period && a->count == b->count &&
           memcmp(a->spans, b->spans, a->count * sizeof *a->spans) == 0;
}

void yk_build_band(struct yk_builder *builder, uint64_t begin, uint64_t end,
                   const struct yk_pattern *pattern)
{
    if (!pattern->period || (pattern->count == 1 &&
                             pattern->spans[0].end - pattern->spans[0].begin == pattern->period)) {
        yk_build_range(builder, begin, end);
        return;
    }
    if (!pattern->count)
        return;
    begin = yk_pattern_run(pattern, begin).begin;
    if (begin >= end)
        return;
    end = last_end(pattern, end);

    /* Within two periods, the runs themselves are no larger than the pattern. */
    if (end - begin < 2 * pattern->period) {
        for (struct yk_span run = yk_pattern_run(pattern, begin); run.begin < end;
             run = yk_pattern_run(pattern, run.end))
            yk_build_range(builder, run.begin, YK_MIN(run.end, end));
        return;
    }

    /* Take over the bands before this one that are the same pattern, or single runs of it. */
    for (struct yk_band *last; (last = last_band(builder, 0));) {
        struct yk_pattern before = yk_band_pattern(&builder->region, last);
        struct yk_span run = yk_pattern_run(pattern, last->begin);
        bool same = last->period ? same_pattern(&before, pattern)
                                 : run.begin == last->begin && run.end >= last->end;
        if (!same || yk_pattern_run(pattern, last->end).begin != begin)
            break;
        begin = last->begin;
        builder->region.span_count -= last->span_count;
        builder->region.band_count--;
    }
    push(builder, begin, end, pattern);
}

bool yk_build_finish(struct yk_builder *builder, struct yk_region *region)
{
    if (builder->failed) {
        yk_region_clear(&builder->region);
        return false;
    }
    yk_region_clear(region);
    *region = builder->region;
    return true;
}
