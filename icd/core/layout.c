#include "icd/core/layout.h"

void yk_layout_free(struct yk_layout *layout)
{
    for (size_t i = 0; layout && i < layout->cut.count * layout->root_count; i++) {
        yk_region_clear(&layout->touches[i].need);
        yk_region_clear(&layout->touches[i].written);
        yk_region_clear(&layout->touches[i].synchronised);
    }
    free(layout);
}

static bool add_everything(struct yk_touch *touch, const struct yk_storage *view, bool written)
{
    uint64_t end = view->offset + view->size;
    return yk_region_add_range(&touch->need, view->offset, end) &&
           (!written || yk_region_add_range(&touch->written, view->offset, end));
}

static bool add_shifted(struct yk_region *region, struct yk_region *part, uint64_t offset)
{
    return yk_region_shift(part, (int64_t)offset) && yk_region_add(region, part);
}

/* Uses the footprint up. */
static bool add_footprint(struct yk_touch *touch, struct yk_footprint *footprint, uint64_t offset)
{
    struct yk_region unsure = {0};
    bool good = yk_region_copy(&unsure, &footprint->written) &&
                yk_region_remove(&unsure, &footprint->surely_written) &&
                add_shifted(&touch->need, &unsure, offset) &&
                add_shifted(&touch->need, &footprint->read, offset) &&
                add_shifted(&touch->written, &footprint->written, offset) &&
                add_shifted(&touch->synchronised, &footprint->synchronised, offset);
    yk_region_clear(&unsure);
    return good;
}

/* `footprints` is NULL to take every argument whole. */
static bool add_box(const struct yk_launch *launch, const struct yk_box *box,
                    struct yk_footprint *footprints, struct yk_touch *touches)
{
    const struct yk_entry *entry = launch->entry;
    bool good = !footprints ||
                yk_footprint_evaluate(entry->facts, &launch->grid, box, launch->values, footprints);
    for (size_t i = 0; i < entry->formal_count; i++) {
        const struct yk_storage *view = launch->bindings[i].storage;
        struct yk_touch *touch = &touches[launch->arguments[i].root];
        if (good && view)
            good = footprints && entry->formals[i].kind == YK_PARAMETER_BUFFER
                       ? add_footprint(touch, &footprints[i], view->offset)
                       : add_everything(touch, view, entry->formals[i].written);
        if (footprints) {
            yk_footprint_clear(&footprints[i]);
            footprints[i] = (struct yk_footprint){0};
        }
    }
    return good;
}

static bool add_slices(const struct yk_launch *launch, struct yk_layout *layout)
{
    struct yk_footprint *footprints = NULL;
    if (!layout->coarse)
        footprints = calloc(launch->entry->formal_count + 1, sizeof *footprints);
    bool good = layout->coarse || footprints;
    for (size_t s = 0; good && s < layout->cut.count; s++) {
        struct yk_box boxes[YK_MAX_BOXES];
        size_t count =
            yk_slice_boxes(&launch->grid, layout->cut.axis, &layout->cut.slices[s], boxes);
        for (size_t b = 0; good && b < count; b++)
            good = add_box(launch, &boxes[b], footprints, &layout->touches[s * layout->root_count]);
    }
    free(footprints);
    return good;
}

/* A plain read of what another work-group writes is a race, so only synchronised ones count. */
static const char *conflict(const struct yk_touch *a, const struct yk_touch *b)
{
    if (yk_region_overlaps(&a->synchronised, &b->written) ||
        yk_region_overlaps(&b->synchronised, &a->written))
        return "work-groups may talk to each other through";
    if (yk_region_overlaps(&a->written, &b->written))
        return "slices may write the same bytes of";
    return NULL;
}

static const char *written_argument(const struct yk_launch *launch, size_t root)
{
    const struct yk_entry *entry = launch->entry;
    for (size_t i = 0; i < entry->formal_count; i++)
        if (launch->arguments[i].memory && launch->arguments[i].root == root &&
            entry->formals[i].written && entry->facts->parameters[i].name)
            return entry->facts->parameters[i].name;
    return "a buffer";
}

static void judge(const struct yk_launch *launch, struct yk_layout *layout)
{
    const struct yk_cut *cut = &layout->cut;
    for (size_t root = 0; root < layout->root_count; root++) {
        for (size_t a = 0; a < cut->count; a++) {
            for (size_t b = 0; b < a && cut->slices[b].member != cut->slices[a].member; b++) {
                const char *why =
                    conflict(yk_layout_touch(layout, a, root), yk_layout_touch(layout, b, root));
                if (why) {
                    snprintf(layout->unsafe_because, sizeof layout->unsafe_because, "%s %s", why,
                             written_argument(launch, root));
                    return;
                }
            }
        }
    }
}

static struct yk_layout *make_layout(const struct yk_launch *launch, const struct yk_cut *cut,
                                     bool coarse)
{
    struct yk_layout *layout =
        calloc(1, sizeof *layout + cut->count * launch->root_count * sizeof *layout->touches);
    if (!layout)
        return NULL;
    memcpy(layout->key, launch->key, sizeof layout->key);
    layout->cut = *cut;
    layout->coarse = coarse;
    layout->root_count = launch->root_count;
    if (!add_slices(launch, layout)) {
        yk_layout_free(layout);
        return NULL;
    }
    judge(launch, layout);
    return layout;
}

static bool matches(const struct yk_layout *layout, const struct yk_launch *launch,
                    const struct yk_cut *cut, bool coarse)
{
    return layout && memcmp(layout->key, launch->key, sizeof layout->key) == 0 &&
           layout->coarse == coarse && layout->cut.axis == cut->axis &&
           layout->cut.count == cut->count &&
           memcmp(layout->cut.slices, cut->slices, cut->count * sizeof *cut->slices) == 0;
}

const struct yk_layout *yk_layout_of(const struct yk_launch *launch, const struct yk_cut *cut)
{
    /* Where nothing can move, one member's footprint is not worth working out. */
    bool coarse = !launch->entry->facts || (launch->all_shared && cut->count == 1);
    struct yk_layout **cache = launch->entry->layouts;
    size_t at = 0;
    while (at + 1 < YK_CACHED_LAYOUTS && !matches(cache[at], launch, cut, coarse))
        at++;
    struct yk_layout *layout = cache[at];
    if (!matches(layout, launch, cut, coarse)) {
        layout = make_layout(launch, cut, coarse);
        if (!layout)
            return NULL;
        yk_layout_free(cache[at]);
    }
    for (; at > 0; at--)
        cache[at] = cache[at - 1];
    return cache[0] = layout;
}
