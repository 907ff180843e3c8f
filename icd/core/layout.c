#include "icd/core/layout.h"

#include "base/clock.h"

void yk_layout_free(struct yk_layout *layout)
{
    if (!layout)
        return;
    for (size_t i = 0; i < layout->cut.count * layout->root_count; i++) {
        yk_region_clear(&layout->touches[i].need);
        yk_region_clear(&layout->touches[i].changed);
    }
    for (size_t root = 0; layout->verdicts && root < layout->root_count; root++)
        yk_verdict_clear(&layout->verdicts[root]);
    free(layout->verdicts);
    free(layout);
}

/* No scalar width is given, so this is never merged. */
static bool add_everything(struct yk_footprint *sum, const struct yk_storage *view, bool written)
{
    uint64_t end = view->offset + view->size;
    return yk_region_add_range(&sum->read, view->offset, end) &&
           (!written || yk_region_add_range(&sum->written, view->offset, end));
}

/* A driver moves whole pixels. */
static bool can_move(const struct yk_footprint *footprint, const struct yk_storage *view)
{
    size_t pixel = view->image.pixel_size;
    return !view->image.type || (yk_region_is_aligned(&footprint->read, pixel, pixel) &&
                                 yk_region_is_aligned(&footprint->written, pixel, pixel));
}

/* Adds to the slice's footprint of each root. `parts` has an empty footprint per parameter. */
static bool add_box(const struct yk_launch *launch, const struct yk_box *box,
                    struct yk_footprint *parts, struct yk_footprint *sums)
{
    const struct yk_entry *entry = launch->entry;
    bool exact = entry->facts;
    bool good =
        !exact || yk_footprint_evaluate(entry->facts, &launch->grid, box, launch->values, parts);
    for (size_t i = 0; i < entry->formal_count; i++) {
        const struct yk_storage *view = launch->bindings[i].storage;
        struct yk_footprint *sum = &sums[launch->arguments[i].root];
        if (good && view)
            good = exact && can_move(&parts[i], view)
                       ? yk_footprint_add(sum, &parts[i], view->offset)
                       : add_everything(sum, view, entry->formals[i].written);
        yk_footprint_clear(&parts[i]);
    }
    return good;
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
    return good;
}

static bool add_slice(const struct yk_launch *launch, struct yk_layout *layout, size_t slice,
                      struct yk_footprint *parts, struct yk_footprint *sums)
{
    struct yk_box boxes[YK_MAX_BOXES];
    size_t count =
        yk_slice_boxes(&launch->grid, layout->cut.axis, &layout->cut.slices[slice], boxes);
    bool good = true;
    for (size_t b = 0; good && b < count; b++)
        good = add_box(launch, &boxes[b], parts, sums);
    for (size_t root = 0; good && root < layout->root_count; root++)
        good = set_touch(&layout->touches[slice * layout->root_count + root], &sums[root]);
    return good;
}

static const char *written_argument(const struct yk_launch *launch, size_t root)
{
    const struct yk_entry *entry = launch->entry;
    for (size_t i = 0; entry->facts && i < entry->formal_count; i++)
        if (launch->arguments[i].memory && launch->arguments[i].root == root &&
            entry->formals[i].written && entry->facts->parameters[i].name)
            return entry->facts->parameters[i].name;
    return "a buffer";
}

/* A widened footprint may begin within a scalar, which could then be torn. */
static bool has_whole_scalars(const struct yk_layout *layout, size_t root,
                              const struct yk_verdict *verdict)
{
    for (size_t i = 0; i < verdict->overlap_count; i++) {
        const struct yk_combined *overlap = &verdict->overlaps[i];
        struct yk_region part = {0};
        bool aligned = true;
        for (size_t s = 0; aligned && s < layout->cut.count; s++)
            aligned = yk_region_copy(&part, &overlap->region) &&
                      yk_region_keep(&part, &yk_layout_touch(layout, s, root)->changed) &&
                      yk_region_is_aligned(&part, overlap->width, 1);
        yk_region_clear(&part);
        if (!aligned)
            return false;
    }
    return true;
}

static bool judge(const struct yk_launch *launch, struct yk_layout *layout, size_t root,
                  const struct yk_footprint *sums)
{
    const struct yk_cut *cut = &layout->cut;
    struct yk_party parties[YK_MAX_MEMBERS];
    for (size_t a = 0; a < cut->count; a++) {
        const struct yk_touch *touch = yk_layout_touch(layout, a, root);
        parties[a] = (struct yk_party){&sums[a * layout->root_count + root], cut->slices[a].member,
                                       yk_memory_place(launch->roots[root], cut->slices[a].member)};
        /* Order matters to a launch that synchronises, even where this cut keeps that apart. */
        layout->independent &= yk_region_is_empty(&parties[a].footprint->synchronised);
        for (size_t b = 0; b < a; b++) {
            const struct yk_touch *other = yk_layout_touch(layout, b, root);
            bool both_change = yk_region_overlaps(&touch->changed, &other->changed);
            layout->crowded |= both_change && parties[a].place == parties[b].place;
            layout->independent &= !both_change &&
                                   !yk_region_overlaps(&touch->need, &other->changed) &&
                                   !yk_region_overlaps(&other->need, &touch->changed);
        }
    }
    struct yk_verdict verdict;
    bool good = yk_judge(parties, cut->count, &verdict);
    if (good && !verdict.obstacle && !has_whole_scalars(layout, root, &verdict))
        verdict.obstacle = YK_OBSTACLE_MIXED_WIDTHS;
    if (verdict.obstacle) {
        snprintf(layout->unsafe_because, sizeof layout->unsafe_because, "%s %s",
                 yk_obstacle_phrase(verdict.obstacle), written_argument(launch, root));
    } else if (good && verdict.overlap_count) {
        if (!layout->verdicts)
            layout->verdicts = calloc(layout->root_count, sizeof *layout->verdicts);
        good = layout->verdicts;
        if (good) {
            layout->verdicts[root] = verdict;
            return true;
        }
    }
    yk_verdict_clear(&verdict);
    return good;
}

struct yk_layout *yk_layout_new(const struct yk_launch *launch, const struct yk_cut *cut)
{
    size_t roots = launch->root_count, touches = cut->count * roots;
    struct yk_layout *layout = calloc(1, sizeof *layout + touches * sizeof *layout->touches);
    struct yk_footprint *sums = calloc(touches + launch->entry->formal_count + 1, sizeof *sums);
    bool good = layout && sums;
    if (good) {
        layout->key = launch->key;
        layout->cut = *cut;
        layout->independent = true;
        layout->root_count = roots;
    }
    for (size_t s = 0; good && s < cut->count; s++)
        good = add_slice(launch, layout, s, sums + touches, sums + s * roots);
    for (size_t r = 0; good && cut->count > 1 && r < roots && !layout->unsafe_because[0]; r++)
        good = judge(launch, layout, r, sums);
    for (size_t i = 0; sums && i < touches; i++)
        yk_footprint_clear(&sums[i]);
    free(sums);
    if (good)
        return layout;
    yk_layout_free(layout);
    return NULL;
}

static bool matches(const struct yk_layout *layout, const struct yk_launch *launch,
                    const struct yk_cut *cut)
{
    return layout && memcmp(&layout->key, &launch->key, sizeof layout->key) == 0 &&
           layout->cut.axis == cut->axis && layout->cut.count == cut->count &&
           memcmp(layout->cut.slices, cut->slices, cut->count * sizeof *cut->slices) == 0;
}

const struct yk_layout *yk_layout_of(const struct yk_launch *launch, const struct yk_cut *cut)
{
    struct yk_layout **cache = launch->entry->layouts;
    size_t at = 0;
    while (at + 1 < YK_CACHED_LAYOUTS && !matches(cache[at], launch, cut))
        at++;
    struct yk_layout *layout = cache[at];
    if (!matches(layout, launch, cut)) {
        uint64_t start = yk_nanoseconds();
        layout = yk_layout_new(launch, cut);
        launch->entry->layout_seconds = (double)(yk_nanoseconds() - start) * 1e-9;
        if (!layout)
            return NULL;
        yk_layout_free(cache[at]);
    }
    for (; at > 0; at--)
        cache[at] = cache[at - 1];
    return cache[0] = layout;
}
