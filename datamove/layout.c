#include "datamove/layout.h"

#include "base/array.h"
#include "datamove/stakes.h"

#include <stdio.h>

void yk_layout_release(struct yk_layout *layout)
{
    if (!layout || --layout->references > 0)
        return;
    for (size_t i = 0; layout->touches && i < layout->piece_count * layout->buffer_count; i++) {
        yk_region_clear(&layout->touches[i].need);
        yk_region_clear(&layout->touches[i].changed);
        yk_region_clear(&layout->touches[i].contested);
    }
    for (size_t b = 0; layout->verdicts && b < layout->buffer_count; b++)
        yk_verdict_clear(&layout->verdicts[b]);
    yk_stakes_free(layout->stakes);
    free(layout->verdicts);
    free(layout->touches);
    free(layout);
}

/* Returns how many boxes the slice's pieces have, and writes them unless `out` is NULL. */
static size_t list_pieces(const struct yk_grid *grid, uint64_t axis, const struct yk_slice *slice,
                          struct yk_pieces pieces, struct yk_piece *out)
{
    uint64_t row = yk_order_of(grid, axis).unit[0];
    uint64_t inner = yk_slice_groups(slice) - 2 * pieces.edge;
    /* Whole rows are one box, and the simplest to move. */
    uint64_t unit = inner / pieces.count >= row ? row : 1;
    size_t count = 0;
    struct yk_slice part = {slice->member, slice->begin, slice->begin};
    for (uint64_t i = 0; i <= pieces.count + 1; i++) {
        uint64_t end =
            slice->begin + pieces.edge +
            (uint64_t)((unsigned __int128)inner * YK_MIN(i, pieces.count) / pieces.count);
        if (i > pieces.count)
            end = slice->end;
        else if (end > slice->begin && end < slice->end)
            end = (end + (i == 0 ? unit - 1 : 0)) / unit * unit;
        part.begin = part.end;
        part.end = YK_MAX(YK_MIN(end, slice->end), part.begin);
        struct yk_box boxes[YK_MAX_BOXES];
        size_t box_count = yk_slice_boxes(grid, axis, &part, boxes);
        for (size_t b = 0; out && b < box_count; b++)
            out[count + b] = (struct yk_piece){slice->member, boxes[b]};
        count += box_count;
    }
    return count;
}

static size_t list_all(const struct yk_grid *grid, const struct yk_cut *cut,
                       const struct yk_pieces *pieces, struct yk_piece *out)
{
    size_t count = 0;
    for (size_t s = 0; s < cut->count; s++)
        count +=
            list_pieces(grid, cut->axis, &cut->slices[s],
                        pieces ? pieces[s] : (struct yk_pieces){1, 0}, out ? out + count : NULL);
    return count;
}

static bool set_touch(struct yk_touch *touch, const struct yk_footprint *footprint)
{
    bool good = yk_region_copy(&touch->changed, &footprint->written) &&
                yk_region_copy(&touch->need, &footprint->written) &&
                yk_region_remove(&touch->need, &footprint->surely_written) &&
                yk_region_add(&touch->need, &footprint->read);
    for (size_t i = 0; good && i < footprint->reduction_count; i++)
        good = yk_region_add(&touch->need, &footprint->reductions[i].region) &&
               yk_region_add(&touch->changed, &footprint->reductions[i].region);
    touch->is_input = !footprint->is_loose && yk_region_is_empty(&touch->changed);
    return good;
}

/* Also adds to the footprints of the piece's slice. `parts` has an empty footprint per buffer. */
static bool add_piece(const struct yk_shape *shape, struct yk_layout *layout, size_t piece,
                      struct yk_footprint *parts, struct yk_footprint *sums)
{
    bool good = shape->add_footprints(shape, &layout->pieces[piece].box, parts);
    for (size_t b = 0; b < layout->buffer_count; b++) {
        layout->synchronises |= !yk_region_is_empty(&parts[b].synchronised);
        layout->overruns |= b < 64 && parts[b].overruns ? UINT64_C(1) << b : 0;
        layout->awaits |= yk_region_overlaps(&parts[b].awaited, &parts[b].written);
        good = good && set_touch(yk_layout_touch(layout, piece, b), &parts[b]) &&
               (!sums || yk_footprint_add(&sums[b], &parts[b], 0));
        yk_footprint_clear(&parts[b]);
    }
    return good;
}

static const char *written_argument(const struct yk_shape *shape, const struct yk_buffer *buffer)
{
    for (const struct yk_view *view = shape->views; view < shape->views + shape->view_count; view++)
        if (view->buffer == buffer && view->written && view->name)
            return view->name;
    return "a buffer";
}

/* Sets the contested bytes apart. A widened footprint may begin within a scalar, which could then
 * be torn, so that is an obstacle. */
static bool find_contested(const struct yk_shape *shape, struct yk_layout *layout, size_t b,
                           struct yk_verdict *verdict)
{
    struct yk_region part = {0};
    bool good = true;
    for (size_t i = 0; good && i < verdict->overlap_count; i++) {
        const struct yk_combined *overlap = &verdict->overlaps[i];
        for (size_t p = 0; good && p < layout->piece_count; p++) {
            struct yk_touch *touch = yk_layout_touch(layout, p, b);
            good =
                yk_region_copy(&part, &overlap->region) && yk_region_keep(&part, &touch->changed);
            if (!yk_region_is_aligned(&part, overlap->width, 1))
                verdict->obstacle = YK_OBSTACLE_MIXED_WIDTHS;
            if (good && yk_buffer_place(shape->buffers[b], layout->pieces[p].member) != YK_HOST)
                good = yk_region_add(&touch->contested, &part) &&
                       yk_region_remove(&touch->changed, &part);
        }
    }
    yk_region_clear(&part);
    return good;
}

static bool are_independent(const struct yk_footprint *a, const struct yk_footprint *b)
{
    return !yk_region_overlaps(&a->read, &b->written) && !yk_region_overlaps(&b->read, &a->written);
}

static bool hear(const struct yk_shape *shape, const struct yk_cut *cut, struct yk_layout *layout,
                 size_t b, const struct yk_footprint *sums)
{
    struct yk_party parties[YK_MAX_MEMBERS];
    for (size_t s = 0; s < cut->count; s++) {
        size_t member = cut->slices[s].member;
        parties[s] = (struct yk_party){&sums[s * layout->buffer_count + b], member,
                                       yk_buffer_place(shape->buffers[b], member),
                                       yk_has_member(shape->buffers[b]->incoherent, member)};
        for (size_t other = 0; other < s; other++)
            layout->independent &= are_independent(parties[s].footprint, parties[other].footprint);
    }
    bool good = yk_judge(parties, cut->count, &layout->verdicts[b]);
    layout->independent &= layout->verdicts[b].tier == YK_TIER_RANGES;
    return good;
}

/* Several anchors must be as the threads of one device. */
static bool can_anchor(const struct yk_shape *shape, const struct yk_cut *cut,
                       const struct yk_footprint *sums, uint32_t anchors)
{
    bool can = true;
    for (const struct yk_view *view = shape->views; view < shape->views + shape->view_count; view++)
        for (size_t s = 0; view->written && s < cut->count; s++)
            can &= !(anchors & (~view->buffer->shared | view->buffer->incoherent)) &&
                   !sums[s * shape->buffer_count + view->index].rewrites_neighbours;
    return can || !yk_are_several(anchors);
}

/* A speculation merges nothing but reductions, and only in buffers that have no other trouble. */
static void leave_to_speculation(struct yk_verdict *verdict)
{
    bool keeps = !yk_obstacle_yields(verdict->obstacle);
    for (size_t i = 0; i < verdict->overlap_count; i++)
        keeps &= verdict->obstacle || verdict->overlaps[i].combination != YK_COMBINE_CHANGED;
    if (!keeps)
        yk_verdict_clear(verdict);
}

static void explain(char *reason, const struct yk_shape *shape, enum yk_obstacle obstacle, size_t b)
{
    snprintf(reason, YK_REASON_SIZE, "%s %s", yk_obstacle_phrase(obstacle),
             written_argument(shape, shape->buffers[b]));
}

static bool judge(const struct yk_shape *shape, const struct yk_cut *cut, struct yk_layout *layout,
                  const struct yk_footprint *sums)
{
    if (layout->overruns) {
        explain(layout->unsafe_because, shape, YK_OBSTACLE_OVERRUN,
                (size_t)__builtin_ctzll(layout->overruns));
        return true;
    }
    size_t buffers = layout->buffer_count, talker = buffers, overlaps = 0;
    struct yk_verdict *verdicts = layout->verdicts = calloc(buffers + 1, sizeof *verdicts);
    bool good = verdicts;
    for (size_t b = 0; good && b < buffers; b++) {
        good = hear(shape, cut, layout, b, sums);
        talker = verdicts[b].tier == YK_TIER_SPECULATE ? b : talker;
    }
    uint32_t anchors = talker < buffers ? yk_choose_anchors(shape, cut) : 0;
    if (anchors && !can_anchor(shape, cut, sums, anchors))
        verdicts[talker].obstacle = YK_OBSTACLE_TALK;
    for (size_t b = 0; good && b < buffers && !layout->unsafe_because[0]; b++) {
        if (anchors)
            leave_to_speculation(&verdicts[b]);
        good = verdicts[b].obstacle || find_contested(shape, layout, b, &verdicts[b]);
        if (verdicts[b].obstacle)
            explain(layout->unsafe_because, shape, verdicts[b].obstacle, b);
        overlaps += verdicts[b].overlap_count;
    }
    if (!good || layout->unsafe_because[0])
        return good;
    if (anchors && (size_t)__builtin_popcount(anchors) < cut->count) {
        layout->stakes = yk_stakes_new(shape, cut, layout, sums);
        if (layout->stakes)
            explain(layout->stakes->reason, shape, YK_OBSTACLE_TALK, talker);
        return layout->stakes;
    }
    if (!overlaps) {
        free(verdicts);
        layout->verdicts = NULL;
    }
    return true;
}

static bool spans_another_members(const struct yk_layout *layout, size_t piece, size_t b)
{
    struct yk_span own = yk_region_hull(&yk_layout_touch(layout, piece, b)->changed);
    for (size_t p = 0; p < layout->piece_count; p++) {
        struct yk_span other = yk_region_hull(&yk_layout_touch(layout, p, b)->changed);
        if (layout->pieces[p].member != layout->pieces[piece].member && own.begin < other.end &&
            other.begin < own.end)
            return true;
    }
    return false;
}

/* A piece with scattered writes fetches and keeps all that they span. */
static bool widen(struct yk_layout *layout, size_t b)
{
    for (size_t p = 0; p < layout->piece_count; p++) {
        struct yk_touch *touch = yk_layout_touch(layout, p, b);
        struct yk_span hull = yk_region_hull(&touch->changed);
        if (yk_region_weight(&touch->changed) > 1 && !spans_another_members(layout, p, b) &&
            !(yk_region_add_range(&touch->need, hull.begin, hull.end) &&
              yk_region_add_range(&touch->changed, hull.begin, hull.end)))
            return false;
    }
    return true;
}

static bool fill_in(const struct yk_shape *shape, const struct yk_cut *cut,
                    struct yk_layout *layout)
{
    size_t buffers = layout->buffer_count, sum_count = cut->count * buffers;
    layout->touches = calloc(layout->piece_count * buffers + 1, sizeof *layout->touches);
    struct yk_footprint *sums = calloc(sum_count + buffers + 1, sizeof *sums);
    bool good = layout->touches && sums;
    for (size_t p = 0, s = 0; good && p < layout->piece_count; p++) {
        s += layout->pieces[p].member != cut->slices[s].member;
        good = add_piece(shape, layout, p, sums + sum_count,
                         cut->count > 1 ? sums + s * buffers : NULL);
    }
    layout->independent = !layout->synchronises;
    good = good && (cut->count == 1 || judge(shape, cut, layout, sums));
    for (size_t i = 0; sums && i < sum_count; i++)
        yk_footprint_clear(&sums[i]);
    free(sums);
    return good;
}

static struct yk_layout *empty_layout(const struct yk_shape *shape, size_t piece_count)
{
    struct yk_layout *layout = calloc(1, sizeof *layout + piece_count * sizeof *layout->pieces);
    if (layout) {
        layout->references = 1;
        layout->buffer_count = shape->buffer_count;
        layout->piece_count = piece_count;
    }
    return layout;
}

static struct yk_layout *new_layout(const struct yk_shape *shape, const struct yk_cut *cut,
                                    const struct yk_pieces *pieces, struct yk_key key)
{
    struct yk_layout *layout = empty_layout(shape, list_all(&shape->grid, cut, pieces, NULL));
    if (!layout)
        return NULL;
    layout->key = key;
    list_all(&shape->grid, cut, pieces, layout->pieces);
    bool good = fill_in(shape, cut, layout);
    for (size_t b = 0; good && !layout->verdicts && b < layout->buffer_count; b++)
        good = !shape->buffers[b]->fragments.by_launches || widen(layout, b);
    if (good)
        return layout;
    yk_layout_release(layout);
    return NULL;
}

struct yk_layout *yk_layout_of_box(const struct yk_shape *shape, size_t member,
                                   const struct yk_box *box)
{
    struct yk_layout *layout = empty_layout(shape, 1);
    if (!layout)
        return NULL;
    layout->pieces[0] = (struct yk_piece){member, *box};
    if (fill_in(shape, &(struct yk_cut){.count = 1, .slices = {{.member = member}}}, layout))
        return layout;
    yk_layout_release(layout);
    return NULL;
}

uint32_t yk_layout_members(const struct yk_layout *layout)
{
    uint32_t members = 0;
    for (size_t p = 0; p < layout->piece_count; p++)
        members |= 1U << layout->pieces[p].member;
    return members;
}

static bool has_key(const struct yk_layout *layout, struct yk_key key)
{
    return layout && layout->key.low == key.low && layout->key.high == key.high;
}

struct yk_layout *yk_layout_of(const struct yk_shape *shape, const struct yk_cut *cut,
                               const struct yk_pieces *pieces)
{
    struct yk_key key = shape->key;
    yk_key_mix(&key, cut, (size_t)((const char *)&cut->slices[cut->count] - (const char *)cut));
    if (shape->contents.low | shape->contents.high)
        yk_key_mix(&key, &shape->contents, sizeof shape->contents);
    if (pieces)
        yk_key_mix(&key, pieces, cut->count * sizeof *pieces);
    for (size_t b = 0; b < shape->buffer_count; b++)
        if (shape->buffers[b]->fragments.by_launches)
            yk_key_mix(&key, &b, sizeof b);
    struct yk_layout **cache = shape->cache;
    size_t at = 0;
    while (at + 1 < YK_CACHED_LAYOUTS && !has_key(cache[at], key))
        at++;
    struct yk_layout *layout = cache[at];
    if (!has_key(layout, key)) {
        layout = new_layout(shape, cut, pieces, key);
        if (!layout)
            return NULL;
        yk_layout_release(cache[at]);
    } else {
        layout->is_known = true;
    }
    for (; at > 0; at--)
        cache[at] = cache[at - 1];
    return cache[0] = layout;
}
