#include "analysis/table.h"

#include "base/array.h"
#include "base/band.h"
#include "base/key.h"

#include <string.h>

enum {
    BLOCK = 4096,
    /* A pattern up to this long picks fields of a struct. A longer one is taken run by run. */
    LARGEST_STRUCT = 256,
    /* After so many parts of blocks in one call, each counts as its whole block. */
    MOST_PARTS = 128,
    /* A gap of less than this part of all is not worth the cases that it adds. */
    LEAST_GAP = 16,
};

/* Two intervals, so that a periodic boundary's far neighbours do not cover all between. */
struct yk_block_summary {
    struct yk_interval halves[2];
    bool is_known;
};

struct reading {
    struct yk_table *table;
    unsigned width;
    struct yk_pattern fields;
    struct yk_block_summary *blocks;
    size_t parts;
    int64_t *numbers; /* room for a block's */
    struct yk_intervals *values;
};

static const struct yk_interval nothing = {INT64_MAX, INT64_MIN};

static uint64_t gap_after(const struct yk_intervals *values, size_t i)
{
    const struct yk_interval *a = &values->items[i], *b = a + 1;
    return b->low > a->high ? (uint64_t)b->low - (uint64_t)a->high : 0;
}

/* Closes gaps up to `least`, and the smallest while there are too many. */
static void close_gaps(struct yk_intervals *values, uint64_t least)
{
    while (values->count > 1) {
        size_t at = 0;
        for (size_t i = 1; i + 1 < values->count; i++)
            at = gap_after(values, i) < gap_after(values, at) ? i : at;
        if (values->count <= YK_MOST_INTERVALS && gap_after(values, at) > least)
            return;
        struct yk_interval *kept = &values->items[at];
        kept->high = YK_MAX(kept[0].high, kept[1].high);
        memmove(kept + 1, kept + 2, (--values->count - at - 1) * sizeof *kept);
    }
}

static void add_interval(struct yk_intervals *values, struct yk_interval interval)
{
    if (interval.low > interval.high)
        return;
    size_t at = values->count++;
    for (; at > 0 && values->items[at - 1].low > interval.low; at--)
        values->items[at] = values->items[at - 1];
    values->items[at] = interval;
    close_gaps(values, 1);
}

#define READ_NUMBERS(type)                                                                         \
    for (uint64_t at = run.begin; at < run.end; at += sizeof(type)) {                              \
        type number;                                                                               \
        memcpy(&number, bytes + at, sizeof number);                                                \
        numbers[count++] = number;                                                                 \
    }

static size_t read_numbers(const struct reading *reading, struct yk_span span, int64_t *numbers)
{
    const unsigned char *bytes = reading->table->bytes;
    size_t count = 0;
    for (struct yk_span run = {0, span.begin}; run.end < span.end;) {
        run = yk_pattern_run(&reading->fields, run.end);
        run.end = YK_MIN(run.end, span.end);
        if (reading->width == 1)
            READ_NUMBERS(uint8_t)
        else if (reading->width == 2)
            READ_NUMBERS(uint16_t)
        else if (reading->width == 4)
            READ_NUMBERS(int32_t)
        else
            READ_NUMBERS(int64_t)
    }
    return count;
}

static struct yk_block_summary summarise(const struct reading *reading, struct yk_span span)
{
    int64_t *numbers = reading->numbers;
    size_t count = read_numbers(reading, span, numbers);
    struct yk_interval all = nothing;
    for (size_t i = 0; i < count; i++)
        all = (struct yk_interval){YK_MIN(all.low, numbers[i]), YK_MAX(all.high, numbers[i])};
    int64_t middle = all.low / 2 + all.high / 2, below = all.low, above = all.high;
    for (size_t i = 0; i < count; i++) {
        below = YK_MAX(below, numbers[i] <= middle ? numbers[i] : all.low);
        above = YK_MIN(above, numbers[i] > middle ? numbers[i] : all.high);
    }
    return (struct yk_block_summary){{{all.low, below}, {above, all.high}}, true};
}

static void add_span(struct reading *reading, struct yk_span span)
{
    uint64_t size = reading->table->size / reading->width * reading->width;
    for (uint64_t at = span.begin / BLOCK * BLOCK; at < span.end; at += BLOCK) {
        struct yk_span block = {at, YK_MIN(at + BLOCK, size)};
        struct yk_span part = {YK_MAX(at, span.begin), YK_MIN(block.end, span.end)};
        struct yk_block_summary own, *summary = &reading->blocks[at / BLOCK];
        if (part.end - part.begin < block.end - at && reading->parts++ < MOST_PARTS) {
            own = summarise(reading, part);
            summary = &own;
        } else if (!summary->is_known) {
            *summary = summarise(reading, block);
        }
        add_interval(reading->values, summary->halves[0]);
        add_interval(reading->values, summary->halves[1]);
    }
}

static struct yk_block_summary *blocks_for(const struct reading *reading)
{
    struct yk_table *table = reading->table;
    struct yk_key key = {reading->width, reading->fields.period};
    yk_key_mix(&key, reading->fields.spans, reading->fields.count * sizeof(struct yk_span));
    for (size_t i = 0; i < YK_TABLE_VIEWS; i++)
        if (table->views[i].blocks && table->views[i].key == key.low)
            return table->views[i].blocks;
    struct yk_table_view *view = &table->views[table->view_count++ % YK_TABLE_VIEWS];
    free(view->blocks);
    *view = (struct yk_table_view){key.low, calloc(table->size / BLOCK + 1, sizeof *view->blocks)};
    return view->blocks;
}

static bool add_band(struct reading *reading, const struct yk_band *band, struct yk_pattern pattern)
{
    bool picks_fields = pattern.period && pattern.period <= LARGEST_STRUCT;
    reading->fields = picks_fields ? pattern : (struct yk_pattern){0};
    reading->blocks = blocks_for(reading);
    const struct yk_pattern *runs = picks_fields ? &(struct yk_pattern){0} : &pattern;
    for (uint64_t at = band->begin; reading->blocks && at < band->end;) {
        struct yk_span run = yk_pattern_run(runs, at);
        at = run.end = YK_MIN(run.end, band->end);
        if (run.begin < run.end)
            add_span(reading, run);
        if (reading->parts > MOST_PARTS)
            at = (at + BLOCK - 1) / BLOCK * BLOCK;
    }
    return reading->blocks;
}

bool yk_table_values(struct yk_table *table, const struct yk_region *region, unsigned width,
                     struct yk_intervals *values)
{
    values->count = 0;
    struct reading reading = {table, width, .values = values,
                              .numbers = malloc(BLOCK / width * sizeof(int64_t))};
    bool good = reading.numbers;
    for (const struct yk_band *band = region->bands;
         good && band < region->bands + region->band_count; band++)
        good = add_band(&reading, band, yk_band_pattern(region, band));
    free(reading.numbers);
    if (values->count) {
        uint64_t extent =
            (uint64_t)values->items[values->count - 1].high - (uint64_t)values->items[0].low;
        close_gaps(values, extent / LEAST_GAP);
    }
    return good;
}

void yk_table_forget(struct yk_table *table)
{
    for (size_t i = 0; i < YK_TABLE_VIEWS; i++) {
        free(table->views[i].blocks);
        table->views[i].blocks = NULL;
    }
}
