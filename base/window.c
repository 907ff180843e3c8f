#include "base/window.h"

#include "base/array.h"

enum {
    MOST_PERIODS = 12,
    /* Of a block whose pitch is unrelated to the period. */
    MOST_ROWS = 256,
    /* A transfer may take shorter gaps along, which must therefore be in the window. */
    LEAST_GAP = 2 * YK_PACKED_ALIGNMENT,
};

/* Within this span, the error of a divisor stays inside the gap between two rows. */
#define LONGEST_PACKED_SPAN (UINT64_C(1) << 37)

struct periods {
    uint64_t items[MOST_PERIODS], last_start;
    size_t count, blocks;
};

static void add_period(struct periods *periods, uint64_t period)
{
    for (size_t i = 0; i < periods->count; i++)
        if (periods->items[i] == period)
            return;
    if (period > LEAST_GAP && periods->count < MOST_PERIODS)
        periods->items[periods->count++] = period;
}

/* The strides of its rows, and the distances between its blocks. */
static bool find_periods(const struct yk_block *block, void *context)
{
    struct periods *periods = context;
    if (block->rows > 1)
        add_period(periods, block->pitch);
    if (periods->blocks++ && block->start > periods->last_start)
        add_period(periods, block->start - periods->last_start);
    periods->last_start = block->start;
    return periods->count < MOST_PERIODS;
}

/* The columns that a region takes up, if rows of that period start at `origin`. */
struct columns {
    uint64_t origin, period, first, end;
};

static bool add_columns(const struct yk_block *block, void *context)
{
    struct columns *columns = context;
    uint64_t rows = block->pitch % columns->period ? block->rows : 1;
    for (uint64_t row = 0; row < rows && rows <= MOST_ROWS; row++) {
        uint64_t column = (block->start + row * block->pitch - columns->origin) % columns->period;
        columns->first = YK_MIN(columns->first, column);
        columns->end = YK_MAX(columns->end, column + block->size);
    }
    return rows <= MOST_ROWS && columns->end - columns->first + LEAST_GAP <= columns->period;
}

/* Later rows may reach a little to the left of the first, as a halo does. */
static bool pack(const struct yk_region *region, uint64_t period, struct yk_device_window *window)
{
    struct yk_span hull = yk_region_hull(region);
    struct columns columns = {hull.begin - YK_MIN(hull.begin, period / 4), period, UINT64_MAX, 0};
    if (!yk_region_each_block(region, add_columns, &columns))
        return false;
    uint64_t start = columns.origin + columns.first, width = columns.end - columns.first;
    *window = (struct yk_device_window){.start = start,
                                        .width = width,
                                        .rows = (hull.end - 1 - start) / period + 1,
                                        .period = period,
                                        .pitch = width + (period - width) % YK_PACKED_ALIGNMENT,
                                        .lead = start % YK_PACKED_ALIGNMENT};
    return window->rows > 1;
}

struct yk_device_window yk_window_around(const struct yk_region *region, uint64_t alignment,
                                         bool may_pack)
{
    struct yk_span hull = yk_region_hull(region);
    struct yk_device_window packed, best = {.start = hull.begin,
                                            .width = hull.end - hull.begin,
                                            .rows = 1,
                                            .lead = hull.begin % alignment};
    struct periods periods = {0};
    if (may_pack && hull.end - hull.begin <= LONGEST_PACKED_SPAN)
        yk_region_each_block(region, find_periods, &periods);
    uint64_t most = yk_window_bytes(&best) / 2;
    for (size_t i = 0; i < periods.count; i++) {
        if (pack(region, periods.items[i], &packed) && yk_window_bytes(&packed) <= most) {
            best = packed;
            most = yk_window_bytes(&best);
        }
    }
    return best;
}

bool yk_window_region(const struct yk_device_window *window, uint64_t end, struct yk_region *region)
{
    return yk_region_add_range(region, window->start, window->start + window->width) &&
           yk_region_repeat(region, window->period, window->rows) && yk_region_clip(region, 0, end);
}

struct yk_divisor yk_window_divisor(const struct yk_device_window *window)
{
    unsigned shift = (unsigned)__builtin_clzll(window->rows);
    unsigned __int128 scaled = (unsigned __int128)YK_PACKED_ALIGNMENT << shift;
    return (struct yk_divisor){(uint64_t)(scaled / window->period) + 1, shift};
}
