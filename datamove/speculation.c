#include "datamove/speculation.h"

#include "base/array.h"
#include "datamove/merge.h"
#include "datamove/outcome.h"

struct planning {
    struct yk_planner *planner;
    struct yk_plan *plan;
    struct yk_speculation *speculation;
    const struct yk_stakes *stakes;
    struct yk_buffer *const *buffers;
};

static struct planning planning_of(struct yk_planner *planner, struct yk_plan *plan,
                                   struct yk_speculation *speculation)
{
    return (struct planning){planner, plan, speculation, speculation->layout->stakes,
                             speculation->shape->buffers};
}

const struct yk_stakes *yk_speculation_stakes(const struct yk_speculation *speculation)
{
    return speculation->layout->stakes;
}

void yk_speculation_free(struct yk_speculation *speculation)
{
    if (!speculation)
        return;
    for (size_t b = 0; b < speculation->layout->buffer_count; b++)
        yk_region_clear(&speculation->joined[b]);
    yk_layout_release(speculation->layout);
    free(speculation);
}

static bool take_snapshot(const struct planning *self, size_t b)
{
    struct yk_region compared = {0};
    bool good = yk_lists_add_counters(&self->stakes->lists, b, &compared);
    YK_EACH_BIT(m, self->stakes->anchors | self->stakes->others)
        good = good && yk_region_add(&compared, &yk_stake_of(self->stakes, m, b)->watched);
    good = good && yk_merge_snapshot(self->planner, self->plan, self->buffers[b], &compared);
    yk_region_clear(&compared);
    return good;
}

/* If the others' slices have to run again, what they have overwritten must still be somewhere. */
static bool keep_inputs(const struct planning *self, size_t b)
{
    const struct yk_layout *layout = self->speculation->layout;
    struct yk_buffer *buffer = self->buffers[b];
    const struct yk_region *held = buffer->planned.held;
    size_t anchor = (size_t)__builtin_ctz(self->stakes->anchors);
    struct yk_region changed = {0}, needed = {0};
    bool good = true;
    for (size_t p = 0; p < layout->piece_count; p++)
        good = good && yk_region_add(&needed, &yk_layout_touch(layout, p, b)->need);
    YK_EACH_BIT(m, self->stakes->others) {
        const struct yk_stake *stake = yk_stake_of(self->stakes, m, b);
        good = good && yk_region_add(&changed, &stake->changed) &&
               yk_region_add(&needed, &stake->shown);
    }
    good = good && yk_region_keep(&changed, &needed) &&
           yk_region_remove(&changed, &held[YK_FILLED]) &&
           yk_region_remove(&changed, &held[yk_buffer_place(buffer, anchor)]) &&
           yk_plan_fetch(self->planner, self->plan, buffer, YK_HOST, &changed);
    yk_region_clear(&changed);
    yk_region_clear(&needed);
    return good;
}

/* A step on the host that touches the copies which these members show. */
static struct yk_node *new_call(const struct planning *self, void (*function)(void *),
                                uint32_t members, enum yk_mode mode)
{
    size_t buffers = self->stakes->buffer_count;
    struct yk_node *node = yk_node_new(self->plan, YK_STEP_CALL, YK_NO_MEMBER,
                                       (2 * (size_t)__builtin_popcount(members) + 1) * buffers);
    if (!node)
        return NULL;
    node->step.call = (struct yk_call){function, self->speculation};
    YK_EACH_BIT(m, members)
        for (size_t b = 0; b < buffers; b++) {
            const struct yk_region *shown = &yk_stake_of(self->stakes, m, b)->shown;
            size_t place = yk_buffer_place(self->buffers[b], m);
            yk_node_touch(node, self->buffers[b],
                          place == YK_HOST ? place : yk_scratch_place(place), mode, shown);
            yk_node_touch(node, self->buffers[b], yk_scratch_place(YK_HOST), YK_READS, shown);
        }
    return node;
}

static bool blank_records(const struct planning *self)
{
    const struct yk_lists *lists = &self->stakes->lists;
    bool good = !lists->array_count ||
                yk_node_add(self->planner,
                            new_call(self, yk_outcome_blank, self->stakes->others, YK_GAINS), true);
    YK_EACH_BIT(m, self->stakes->others)
        for (size_t a = 0; good && a < lists->array_count; a++) {
            const struct yk_appended *appended = &self->speculation->appended[m][a];
            struct yk_band storage;
            const struct yk_region records =
                yk_region_view(&storage, appended->span.begin, appended->span.end);
            const struct yk_route route = {.kind = YK_STEP_UPLOAD,
                                           .place = yk_place_of(m),
                                           .window = {appended->copy, 0},
                                           .window_place = yk_scratch_place(yk_place_of(m)),
                                           .mode = YK_CONTESTS};
            good = yk_add_transfer(self->planner, self->plan,
                                   self->buffers[lists->arrays[a].buffer], &records, &route);
        }
    return good;
}

static bool add_check(const struct planning *self)
{
    uint32_t members = self->stakes->anchors | self->stakes->others;
    bool good = true;
    YK_EACH_BIT(m, members)
        for (size_t b = 0; good && b < self->stakes->buffer_count; b++) {
            size_t place = yk_buffer_place(self->buffers[b], m);
            good = place == YK_HOST ||
                   yk_merge_download(self->planner, self->plan, self->buffers[b], place,
                                     &yk_stake_of(self->stakes, m, b)->shown);
        }
    return good &&
           yk_node_add(self->planner, new_call(self, yk_outcome_check, members, YK_READS), true);
}

static struct yk_speculation *new_speculation(const struct yk_planner *planner,
                                              const struct yk_shape *shape,
                                              struct yk_layout *layout)
{
    const struct yk_stakes *stakes = layout->stakes;
    struct yk_speculation *self =
        calloc(1, sizeof *self + layout->buffer_count * sizeof *self->joined);
    if (!self)
        return NULL;
    self->shape = shape;
    self->layout = layout;
    self->recoveries = planner->recoveries;
    layout->references++;
    bool good = true;
    YK_EACH_BIT(m, stakes->others)
        for (size_t a = 0; good && a < stakes->lists.array_count; a++) {
            const struct yk_records *array = &stakes->lists.arrays[a];
            unsigned char *copy = yk_buffer_scratch(shape->buffers[array->buffer], yk_place_of(m));
            self->appended[m][a] = (struct yk_appended){array, copy, stakes->records[m][a],
                                                        .seed = (planner->serial + m + 1) << 32};
            good = copy;
        }
    if (!good)
        yk_speculation_free(self);
    return good ? self : NULL;
}

bool yk_speculation_open(struct yk_planner *planner, struct yk_plan *plan,
                         const struct yk_shape *shape, struct yk_layout *layout,
                         struct yk_speculation **made)
{
    *made = NULL;
    if (yk_poison_if_lost(planner, plan, shape, layout))
        return true;
    *made = new_speculation(planner, shape, layout);
    if (!*made)
        return false;
    const struct planning self = planning_of(planner, plan, *made);
    bool good = true;
    for (size_t b = 0; good && b < layout->buffer_count; b++)
        good = take_snapshot(&self, b);
    good = good && yk_add_inputs(planner, plan, shape, layout, false);
    for (size_t b = 0; good && b < layout->buffer_count; b++)
        good = keep_inputs(&self, b);
    planner->speculates = true;
    good = good && blank_records(&self) &&
           yk_add_runs(planner, plan, shape, layout, self.stakes->others);
    planner->speculates = false;
    good = good && yk_add_runs(planner, plan, shape, layout, self.stakes->anchors) &&
           yk_merge_finish(planner, plan, shape, layout, self.stakes->anchors);
    planner->speculates = true;
    good = good && add_check(&self);
    planner->speculates = false;
    YK_EACH_BIT(m, self.stakes->others)
        for (size_t b = 0; good && b < layout->buffer_count; b++)
            good = yk_holders_drop(&self.buffers[b]->planned, yk_place_of(m),
                                   &yk_stake_of(self.stakes, m, b)->changed);
    return good;
}

/* The member's copy of those bytes becomes the one that counts. */
static bool take_copy(const struct planning *self, size_t member)
{
    size_t buffers = self->stakes->buffer_count;
    struct yk_node *node = yk_node_new(self->plan, YK_STEP_MARK, YK_NO_MEMBER, 2 * buffers);
    if (!node)
        return false;
    node->role = YK_MERGING;
    node->owner = (unsigned)member;
    for (size_t b = 0; b < buffers; b++) {
        const struct yk_stake *stake = yk_stake_of(self->stakes, member, b);
        yk_node_touch(node, self->buffers[b], yk_place_of(member), YK_WRITES, &stake->own);
        if (yk_has_member(self->speculation->changers, member))
            yk_node_touch(node, self->buffers[b], yk_place_of(member), YK_WRITES, &stake->watched);
    }
    return yk_node_add(self->planner, node, true);
}

static bool join_lists(const struct planning *self)
{
    const struct yk_stakes *stakes = self->stakes;
    struct yk_region *joined = self->speculation->joined;
    bool good = true;
    YK_EACH_BIT(m, stakes->others)
        for (size_t a = 0; good && a < stakes->lists.array_count; a++) {
            const struct yk_appended *own = &self->speculation->appended[m][a];
            uint64_t distance = own->shift * own->array->stride;
            good = yk_region_add_range(&joined[own->array->buffer], own->span.begin + distance,
                                       own->span.end + distance);
        }
    for (size_t b = 0; good && b < stakes->buffer_count; b++)
        good = yk_lists_add_counters(&stakes->lists, b, &joined[b]) &&
               yk_plan_fetch(self->planner, self->plan, self->buffers[b], YK_HOST, &joined[b]);
    struct yk_node *node = good ? new_call(self, yk_outcome_join, stakes->others, YK_READS) : NULL;
    if (!node)
        return false;
    node->role = YK_MERGING;
    node->owner = (unsigned)__builtin_ctz(stakes->others);
    for (size_t b = 0; b < stakes->buffer_count; b++)
        yk_node_touch(node, self->buffers[b], YK_HOST, YK_UPDATES, &joined[b]);
    return yk_node_add(self->planner, node, true);
}

bool yk_speculation_settle(struct yk_planner *planner, struct yk_plan *plan,
                           struct yk_speculation *speculation, uint32_t *discarded)
{
    const struct planning self = planning_of(planner, plan, speculation);
    const struct yk_stakes *stakes = self.stakes;
    bool holds = speculation->holds && speculation->recoveries == planner->recoveries, good = true;
    *discarded = holds ? 0 : stakes->others;
    if (!holds)
        return true;
    planner->batch++;
    YK_EACH_BIT(m, stakes->others)
        good = good && take_copy(&self, m);
    return good && (!stakes->lists.list_count || join_lists(&self)) &&
           yk_merge_finish(planner, plan, speculation->shape, speculation->layout, stakes->others);
}
