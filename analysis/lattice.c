#include "analysis/lattice.h"

#include "analysis/program.h"
#include "base/array.h"

/* Bounds on a region's weight. A widened read only moves a few more bytes, but a widened write may
 * keep a launch from splitting. */
enum {
    MOST_READ_WEIGHT = 96,
    MOST_WRITTEN_WEIGHT = 1100,
    MOST_UNION_WEIGHT = 4096,
};

/* Runs of `run` bytes at the points of `levels`, whose strides rise and exceed the run. */
struct shape {
    yk_wide run, extent;
    struct yk_level levels[YK_MOST_VARIABLES];
    int level_count;
    bool is_exact;
};

static yk_wide span_of(struct yk_level level)
{
    return level.stride * (level.count - 1);
}

static double count_runs(const struct shape *shape)
{
    double runs = 1;
    for (int i = 0; i < shape->level_count; i++)
        runs *= (double)shape->levels[i].count;
    return runs;
}

/* The weight of the region once the shape is repeated along `level`. */
static double weight_with(const struct shape *shape, struct yk_level level)
{
    double runs = count_runs(shape), copies = (double)level.count;
    if (level.stride < shape->extent)
        return runs * copies;
    return YK_MIN(runs, copies * runs / (double)shape->levels[shape->level_count - 1].count);
}

/* Either fills the gaps within each copy, or puts all points on one common stride: whichever adds
 * fewer bytes. The first keeps a 3D box's planes apart, and the second its columns. */
static void widen(struct shape *shape, struct yk_level level)
{
    int64_t common = (int64_t)level.stride;
    for (int i = 0; i < shape->level_count; i++)
        common = yk_common_divisor(common, (int64_t)shape->levels[i].stride);
    if (shape->run * level.stride < shape->extent * common && shape->run < common) {
        level =
            (struct yk_level){common, (shape->extent - shape->run + span_of(level)) / common + 1};
    } else {
        shape->run = shape->extent;
    }
    shape->is_exact = false;
    shape->level_count = level.stride > shape->run;
    if (shape->level_count)
        shape->levels[0] = level;
    else
        shape->run += span_of(level);
}

static void add_level(struct shape *shape, struct yk_level level, double most_weight)
{
    struct yk_level *last = &shape->levels[shape->level_count ? shape->level_count - 1 : 0];
    if (shape->level_count == 0 && level.stride <= shape->run)
        shape->run += span_of(level);
    else if (shape->level_count && level.stride % last->stride == 0 &&
             level.stride <= last->stride * last->count)
        last->count += span_of(level) / last->stride;
    else if (shape->level_count && weight_with(shape, level) > most_weight)
        widen(shape, level);
    else
        shape->levels[shape->level_count++] = level;
    shape->extent += span_of(level);
}

static void sort_levels(struct yk_lattice *lattice)
{
    for (int i = 1; i < lattice->level_count; i++) {
        struct yk_level level = lattice->levels[i];
        int at = i;
        for (; at > 0 && lattice->levels[at - 1].stride > level.stride; at--)
            lattice->levels[at] = lattice->levels[at - 1];
        lattice->levels[at] = level;
    }
}

/* Two strides meet in their common period or run by run, whichever costs less. */
static double meeting_weight(const struct yk_band *a, const struct yk_band *b)
{
    if (!a->period || !b->period)
        return 0;
    double length = (double)(YK_MIN(a->end, b->end) - YK_MAX(a->begin, b->begin));
    double in_a = (double)a->span_count / (double)a->period;
    double in_b = (double)b->span_count / (double)b->period;
    double period = (double)a->period * (double)b->period /
                    (double)yk_common_divisor((int64_t)a->period, (int64_t)b->period);
    double by_runs = in_a < in_b ? (length * in_a + 1) * (double)b->span_count
                                 : (length * in_b + 1) * (double)a->span_count;
    return YK_MIN(period * (in_a + in_b), 2 * by_runs);
}

static double union_weight(const struct yk_region *a, const struct yk_region *b)
{
    double weight = (double)(yk_region_weight(a) + yk_region_weight(b));
    for (size_t i = 0, j = 0; i < a->band_count && j < b->band_count;) {
        const struct yk_band *left = &a->bands[i], *right = &b->bands[j];
        if (left->begin < right->end && right->begin < left->end)
            weight += meeting_weight(left, right) + (double)(left->span_count + right->span_count);
        if (left->end < right->end)
            i++;
        else
            j++;
    }
    return weight;
}

/* Returns false if the union would cost too much. */
static bool unite(struct yk_sink *sink, struct yk_region *region, const struct yk_region *more)
{
    double weight = union_weight(region, more);
    if (weight > (sink->fuel > 0 ? 2 * MOST_UNION_WEIGHT : MOST_READ_WEIGHT))
        return false;
    sink->fuel -= (int64_t)weight;
    sink->failed |= !yk_region_add(region, more);
    return true;
}

static void cover(struct yk_sink *sink, struct yk_region *region, struct yk_span hull)
{
    struct yk_span own = yk_region_is_empty(region) ? hull : yk_region_hull(region);
    yk_region_clear(region);
    sink->failed |=
        !yk_region_add_range(region, YK_MIN(own.begin, hull.begin), YK_MAX(own.end, hull.end));
}

static bool is_awaited(unsigned effects, bool is_exact)
{
    return (effects & YK_SYNCHRONISES) && !(effects & YK_LISTED) &&
           (is_exact || (effects & YK_AWAITS));
}

static void deliver(struct yk_sink *sink, const struct yk_region *bytes, bool is_exact)
{
    struct yk_footprint *footprint = sink->footprint;
    if (yk_region_is_empty(bytes))
        return;
    struct yk_span hull = yk_region_hull(bytes);
    if (yk_combination_in(sink->effects)) {
        struct yk_region *combined = yk_footprint_reduction(
            footprint, yk_combination_in(sink->effects), (unsigned)sink->access_size);
        if (combined && !unite(sink, combined, bytes))
            cover(sink, combined, hull);
        if (combined)
            return;
        sink->effects = yk_without_combination(sink->effects);
    }
    footprint->scalar_widths |= yk_scalars_in(sink->effects);
    footprint->rewrites_neighbours |= (sink->effects & YK_REWRITES) != 0;
    if ((sink->effects & YK_READS) && !unite(sink, &footprint->read, bytes))
        cover(sink, &footprint->read, hull);
    if ((sink->effects & YK_WRITES) && !unite(sink, &footprint->written, bytes))
        cover(sink, &footprint->written, hull);
    if ((sink->effects & YK_SURELY) && is_exact)
        unite(sink, &footprint->surely_written, bytes);
    if ((sink->effects & YK_SYNCHRONISES) && !unite(sink, &footprint->synchronised, bytes)) {
        cover(sink, &footprint->synchronised, hull);
        cover(sink, &footprint->read, yk_region_hull(&footprint->synchronised));
    }
    if (is_awaited(sink->effects, is_exact) && !unite(sink, &footprint->awaited, bytes))
        cover(sink, &footprint->awaited, hull);
}

static void deliver_range(struct yk_sink *sink, yk_wide begin, yk_wide end, bool is_exact)
{
    struct yk_band storage;
    struct yk_region range = yk_region_view(&storage, (uint64_t)begin, (uint64_t)end);
    deliver(sink, &range, is_exact);
}

void yk_sink_add_everything(struct yk_sink *sink)
{
    sink->footprint->is_loose = true;
    deliver_range(sink, 0, sink->buffer_size, false);
}

/* Regions have no negative offsets, so one that starts below the buffer is built higher up. */
static void deliver_shape(struct yk_sink *sink, const struct shape *shape, yk_wide start,
                          yk_wide begin, yk_wide end)
{
    yk_wide lift = yk_most(-start, 0);
    struct yk_region bytes = {0};
    bool good = yk_region_add_range(&bytes, start + lift, start + lift + shape->run);
    for (int i = 0; good && i < shape->level_count; i++)
        good = yk_region_repeat(&bytes, shape->levels[i].stride, shape->levels[i].count);
    if (good && yk_region_clip(&bytes, begin + lift, end + lift) &&
        yk_region_shift(&bytes, -(int64_t)lift))
        deliver(sink, &bytes, shape->is_exact);
    else
        sink->failed = true;
    yk_region_clear(&bytes);
}

void yk_sink_add(struct yk_sink *sink, struct yk_lattice *lattice)
{
    yk_wide span = 0;
    for (int i = 0; i < lattice->level_count; i++)
        span += span_of(lattice->levels[i]);
    yk_wide begin = yk_most(yk_most(lattice->start, lattice->bounds.low), 0);
    yk_wide end =
        yk_least(yk_least(lattice->start + span, lattice->bounds.high) + sink->access_size,
                 sink->buffer_size);
    if (begin >= end)
        return;
    if (span >= YK_REGION_LIMIT / 4 || lattice->start + span >= YK_REGION_LIMIT / 2) {
        deliver_range(sink, begin, end, false);
        return;
    }

    struct shape shape = {
        .run = sink->access_size, .extent = sink->access_size, .is_exact = lattice->is_exact};
    double most_weight = sink->fuel <= 0               ? 0
                         : (sink->effects & YK_WRITES) ? MOST_WRITTEN_WEIGHT
                                                       : MOST_READ_WEIGHT;
    sort_levels(lattice);
    for (int i = 0; i < lattice->level_count; i++)
        add_level(&shape, lattice->levels[i], most_weight);
    if (shape.level_count == 0)
        deliver_range(sink, begin, end, shape.is_exact);
    else
        deliver_shape(sink, &shape, lattice->start, begin, end);
}

typedef bool coverage(const struct yk_region *region, const struct yk_region *part);

/* Whether `deliver` would leave the footprint as it is. */
static bool has_already(const struct yk_sink *sink, const struct yk_region *bytes, bool is_exact,
                        coverage *covers)
{
    const struct yk_footprint *footprint = sink->footprint;
    unsigned effects = sink->effects;
    for (size_t i = 0; i < footprint->reduction_count; i++)
        if (footprint->reductions[i].combination == yk_combination_in(effects) &&
            footprint->reductions[i].width == sink->access_size)
            return covers(&footprint->reductions[i].region, bytes);
    bool is_new_kind = yk_combination_in(effects) ||
                       (yk_scalars_in(effects) & ~footprint->scalar_widths) ||
                       ((effects & YK_REWRITES) && !footprint->rewrites_neighbours);
    return !is_new_kind && (!(effects & YK_READS) || covers(&footprint->read, bytes)) &&
           (!(effects & YK_WRITES) || covers(&footprint->written, bytes)) &&
           (!(effects & YK_SURELY) || !is_exact || covers(&footprint->surely_written, bytes)) &&
           (!(effects & YK_SYNCHRONISES) || covers(&footprint->synchronised, bytes)) &&
           (!is_awaited(effects, is_exact) || covers(&footprint->awaited, bytes));
}

bool yk_sink_overruns(const struct yk_sink *sink, yk_wide address)
{
    return (sink->effects & YK_SURELY) && address + sink->access_size > sink->buffer_size;
}

bool yk_sink_has(const struct yk_sink *sink, struct yk_range addresses)
{
    yk_wide begin = 0, end = sink->buffer_size;
    if (yk_sink_overruns(sink, addresses.high))
        return false;
    if (addresses.low >= INT64_MIN && addresses.high <= INT64_MAX) {
        begin = yk_most(begin, addresses.low);
        end = yk_least(end, addresses.high + sink->access_size);
    }
    if (begin >= end)
        return true;
    struct yk_band storage;
    const struct yk_region range = yk_region_view(&storage, (uint64_t)begin, (uint64_t)end);
    return has_already(sink, &range, true, yk_region_plainly_covers);
}

bool yk_sink_covers(struct yk_sink *sink, const struct yk_region *bytes, bool is_exact)
{
    sink->fuel -= (int64_t)yk_region_weight(bytes);
    return yk_region_is_empty(bytes) || has_already(sink, bytes, is_exact, yk_region_covers);
}
