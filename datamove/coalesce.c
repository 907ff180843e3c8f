#include "datamove/coalesce.h"

#include "base/band.h"

/* A rect copy saves nothing on gaps this narrow. */
#define STRIDE_GAP YK_CACHE_LINE

/* A driver call costs about as much as this many bytes, which matters once there are many calls. */
#define SCATTER_GAP 4096
#define MANY_RANGES 16

static bool has_narrow_gaps(const struct yk_pattern *pattern)
{
    return pattern->period - yk_pattern_bytes(pattern, pattern->period) <=
           STRIDE_GAP * pattern->count;
}

static void close_gap(struct yk_builder *gaps, const struct yk_region *source, uint64_t begin,
                      uint64_t end)
{
    struct yk_band storage;
    struct yk_region gap = yk_region_view(&storage, begin, end);
    if (yk_region_covers(source, &gap))
        yk_build_range(gaps, begin, end);
}

bool yk_coalesce(struct yk_region *moving, const struct yk_region *source)
{
    struct yk_builder gaps = {0};
    uint64_t widest = moving->band_count > MANY_RANGES ? SCATTER_GAP : STRIDE_GAP;
    for (size_t i = 0; i < moving->band_count; i++) {
        const struct yk_band *band = &moving->bands[i];
        struct yk_pattern pattern = yk_band_pattern(moving, band);
        if (i > 0 && band->begin - band[-1].end <= widest)
            close_gap(&gaps, source, band[-1].end, band->begin);
        if (pattern.period && has_narrow_gaps(&pattern))
            close_gap(&gaps, source, band->begin, band->end);
    }
    struct yk_region closed = {0};
    bool good = yk_build_finish(&gaps, &closed) && yk_region_add(moving, &closed);
    yk_region_clear(&closed);
    return good;
}
