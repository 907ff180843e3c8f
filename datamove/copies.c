#include "datamove/copies.h"

#include "base/patch.h"

/* Beyond this many pieces of a slice, gathering the source is cheaper than copying each where it
 * lies. */
#define MOST_PIECES 64

struct copying {
    struct yk_planner *planner;
    struct yk_plan *plan;
    const struct yk_transfer *transfer;
    size_t place;
    struct yk_frame from, to;
    uint64_t pieces_left;
    struct yk_region sources[YK_PLACES], targets[YK_PLACES];
};

struct yk_span yk_rect_addresses(const struct yk_rect *rect, const uint64_t extent[3])
{
    uint64_t begin = (uintptr_t)rect->address + rect->start;
    return (struct yk_span){begin, begin + extent[0] + (extent[1] - 1) * rect->row_pitch +
                                       (extent[2] - 1) * rect->slice_pitch};
}

static bool add_copy(struct yk_planner *planner, struct yk_plan *plan, size_t place,
                     const struct yk_transfer *part)
{
    if (place != YK_HOST && !yk_room_admit(planner, plan, part->to, yk_member_at(place)))
        return false;
    struct yk_node *node =
        yk_node_new(plan, YK_STEP_COPY, place == YK_HOST ? YK_NO_MEMBER : yk_member_at(place), 2);
    if (!node)
        return false;
    struct yk_step *step = &node->step;
    node->role = YK_SIDE_BY_SIDE;
    step->copy = part->copy;
    step->source = part->from ? part->from->storage : NULL;
    step->target = part->to ? part->to->storage : NULL;
    if (!part->from || !part->to)
        node->memory =
            yk_rect_addresses(part->from ? &step->copy.to : &step->copy.from, step->copy.extent);
    bool good = yk_region_copy(&node->source, &part->source) &&
                yk_region_copy(&step->region, &part->target);
    yk_node_touch(node, part->from, place, YK_READS, &node->source);
    yk_node_touch(node, part->to, place, YK_WRITES, &step->region);
    return yk_node_add(planner, node, good);
}

bool yk_copy_on_host(struct yk_planner *planner, struct yk_plan *plan,
                     const struct yk_transfer *transfer)
{
    return (!transfer->from ||
            yk_plan_fetch(planner, plan, transfer->from, YK_HOST, &transfer->source)) &&
           add_copy(planner, plan, YK_HOST, transfer);
}

bool yk_enter_parts(struct yk_buffer *buffer, const struct yk_region parts[YK_PLACES])
{
    bool good = true;
    for (size_t place = 0; good && place < YK_PLACES; place++)
        good = yk_holders_gain(&buffer->planned, place, &parts[place]);
    return good;
}

static bool add_block(struct yk_region *region, const struct yk_block *block)
{
    return yk_region_add_range(region, block->start, block->start + block->size) &&
           yk_region_repeat(region, block->pitch, block->rows);
}

static bool copy_rows(struct copying *self, const struct yk_block *from, const struct yk_block *to)
{
    struct yk_transfer part = {
        .from = self->transfer->from,
        .to = self->transfer->to,
        .copy = {.from = {.start = from->start, .row_pitch = from->pitch},
                 .to = {.start = to->start, .row_pitch = to->pitch},
                 .extent = {from->size, from->rows, 1}},
    };
    bool good = add_block(&part.source, from) && add_block(&part.target, to) &&
                add_copy(self->planner, self->plan, self->place, &part) &&
                yk_region_add(&self->targets[self->place], &part.target);
    yk_region_clear(&part.source);
    yk_region_clear(&part.target);
    return good;
}

/* Every byte moves by the same distance, so any block is one call. */
static bool is_shift(const struct copying *self)
{
    return self->from.row_pitch == self->to.row_pitch &&
           self->from.slice_pitch == self->to.slice_pitch && !self->transfer->from->is_image &&
           !self->transfer->to->is_image;
}

static bool copy_block(const struct yk_block *block, void *context)
{
    struct copying *self = context;
    struct yk_block to = *block;
    to.start += self->to.start - self->from.start;
    return copy_rows(self, block, &to);
}

static struct yk_block block_of(const struct yk_frame *frame, const struct yk_patch *patch)
{
    return (struct yk_block){yk_patch_start(frame, patch), patch->size, patch->rows,
                             frame->row_pitch};
}

static bool copy_patch(const struct yk_patch *patch, void *context)
{
    struct copying *self = context;
    const struct yk_block from = block_of(&self->from, patch), to = block_of(&self->to, patch);
    return copy_rows(self, &from, &to);
}

static bool admit_patch(const struct yk_patch *patch, void *context)
{
    struct copying *self = context;
    return (patch->x | patch->size) % self->transfer->unit == 0 && self->pieces_left-- > 0;
}

static bool admit_sources(struct copying *self)
{
    size_t weight = 0;
    self->pieces_left = MOST_PIECES * self->transfer->copy.extent[2];
    for (size_t place = 0; place < YK_PLACES; place++) {
        const struct yk_region *part = &self->sources[place];
        weight += place == YK_HOST ? 0 : yk_region_weight(part);
        if (!is_shift(self) && !yk_each_patch(&self->from, part, admit_patch, self))
            return false;
    }
    return !is_shift(self) || weight <= MOST_PIECES;
}

/* A member's own copy of the source is of use only if it has its own copy of the target too,
 * and both whole. */
static bool can_copy_at(const struct copying *self, size_t place)
{
    const struct yk_transfer *transfer = self->transfer;
    size_t member = yk_member_at(place);
    return yk_has_member(transfer->able, member) &&
           yk_buffer_place(transfer->to, member) == place &&
           !yk_has_member(transfer->from->windowed, member) &&
           yk_room_admits(self->planner, transfer->to, member);
}

static bool divide_source(struct copying *self)
{
    const struct yk_transfer *transfer = self->transfer;
    const struct yk_region *held = transfer->from->planned.held;
    struct yk_region *parts = self->sources;
    bool good = yk_region_copy(&parts[YK_HOST], &transfer->source);
    for (size_t place = YK_HOST + 1; good && place < YK_PLACES; place++)
        good = yk_region_is_empty(&held[place]) || !can_copy_at(self, place) ||
               (yk_region_copy(&parts[place], &transfer->source) &&
                yk_region_keep(&parts[place], &held[place]) &&
                yk_region_remove(&parts[YK_HOST], &parts[place]));
    return good;
}

static bool copy_sources(struct copying *self)
{
    const struct yk_transfer *transfer = self->transfer;
    struct yk_region *rest = &self->sources[YK_HOST];
    bool good = yk_plan_fetch(self->planner, self->plan, transfer->from, YK_HOST, rest);
    /* Bytes that nobody has written need no copy, unless it replaces lost ones. */
    if (good && is_shift(self) && !yk_is_lost(transfer->to, &transfer->target))
        good = yk_region_keep(rest, &transfer->from->planned.held[YK_HOST]);
    for (self->place = 0; good && self->place < YK_PLACES; self->place++) {
        const struct yk_region *part = &self->sources[self->place];
        if (!yk_region_is_empty(part) && yk_region_covers(part, &transfer->source))
            good = add_copy(self->planner, self->plan, self->place, transfer) &&
                   yk_region_copy(&self->targets[self->place], &transfer->target);
        else
            good = is_shift(self) ? yk_region_each_block(part, copy_block, self)
                                  : yk_each_patch(&self->from, part, copy_patch, self);
    }
    return good && yk_enter_parts(transfer->to, self->targets);
}

/* A pitch that is never used may be anything. */
static struct yk_frame frame_of(const struct yk_rect *rect, const uint64_t extent[3])
{
    uint64_t row_pitch = extent[1] > 1 ? rect->row_pitch : extent[0];
    return (struct yk_frame){rect->start, extent[0], row_pitch, extent[1],
                             extent[2] > 1 ? rect->slice_pitch : row_pitch * extent[1]};
}

bool yk_copy_where_held(struct yk_planner *planner, struct yk_plan *plan,
                        const struct yk_transfer *transfer)
{
    const struct yk_copy *copy = &transfer->copy;
    struct copying self = {planner, plan, transfer, .from = frame_of(&copy->from, copy->extent),
                           .to = frame_of(&copy->to, copy->extent)};
    bool good =
        divide_source(&self) &&
        (admit_sources(&self) ? copy_sources(&self) : yk_copy_on_host(planner, plan, transfer));
    for (size_t place = 0; place < YK_PLACES; place++) {
        yk_region_clear(&self.sources[place]);
        yk_region_clear(&self.targets[place]);
    }
    return good;
}
