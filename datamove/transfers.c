/* Plans reads, writes, copies, and the application's own use of the host's copy. */
#include "datamove/node.h"

#include "base/array.h"

/* Beyond this many pieces, gathering the source is cheaper than copying each where it lies. */
#define MOST_PIECES 64

struct copying {
    struct yk_planner *planner;
    struct yk_plan *plan;
    const struct yk_transfer *transfer;
    size_t place;
};

static struct yk_span addresses_of(const struct yk_rect *rect, const uint64_t extent[3])
{
    uint64_t begin = (uintptr_t)rect->address + rect->start;
    return (struct yk_span){begin, begin + extent[0] + (extent[1] - 1) * rect->row_pitch +
                                       (extent[2] - 1) * rect->slice_pitch};
}

static bool add_copy(const struct copying *self, const struct yk_transfer *part)
{
    size_t place = self->place;
    if (place != YK_HOST &&
        !yk_room_admit(self->planner, self->plan, part->to, yk_member_at(place)))
        return false;
    struct yk_node *node = yk_node_new(self->plan, YK_STEP_COPY,
                                       place == YK_HOST ? YK_NO_MEMBER : yk_member_at(place), 2);
    if (!node)
        return false;
    struct yk_step *step = &node->step;
    node->role = YK_SIDE_BY_SIDE;
    step->copy = part->copy;
    step->source = part->from ? part->from->storage : NULL;
    step->target = part->to ? part->to->storage : NULL;
    if (!part->from || !part->to)
        node->memory =
            addresses_of(part->from ? &step->copy.to : &step->copy.from, step->copy.extent);
    bool good = yk_region_copy(&node->source, &part->source) &&
                yk_region_copy(&step->region, &part->target);
    yk_node_touch(node, part->from, place, YK_READS, &node->source);
    yk_node_touch(node, part->to, place, YK_WRITES, &step->region);
    return yk_node_add(self->planner, node, good);
}

static bool copy_at(struct copying *self, size_t place)
{
    const struct yk_transfer *transfer = self->transfer;
    self->place = place;
    return (!transfer->from ||
            yk_plan_fetch(self->planner, self->plan, transfer->from, place, &transfer->source)) &&
           add_copy(self, transfer);
}

static int64_t distance_of(const struct yk_transfer *transfer)
{
    return (int64_t)(transfer->copy.to.start - transfer->copy.from.start);
}

static bool copy_block(const struct yk_block *block, void *context)
{
    const struct copying *self = context;
    int64_t distance = distance_of(self->transfer);
    struct yk_transfer part = {
        .from = self->transfer->from,
        .to = self->transfer->to,
        .copy = {.from = {.start = block->start, .row_pitch = block->pitch},
                 .to = {.start = block->start + distance, .row_pitch = block->pitch},
                 .extent = {block->size, block->rows, 1}},
    };
    bool good = yk_region_add_range(&part.source, block->start, block->start + block->size) &&
                yk_region_repeat(&part.source, block->pitch, block->rows) &&
                yk_region_copy(&part.target, &part.source) &&
                yk_region_shift(&part.target, distance) && add_copy(self, &part);
    yk_region_clear(&part.source);
    yk_region_clear(&part.target);
    return good;
}

/* A member's own copy of the source is of use only if it has its own copy of the target too,
 * and both whole. */
static bool can_copy_at(const struct copying *self, size_t place)
{
    const struct yk_transfer *transfer = self->transfer;
    size_t member = yk_member_at(place);
    return yk_buffer_place(transfer->to, member) == place &&
           !yk_has_member(transfer->from->windowed, member) &&
           yk_room_admits(self->planner, transfer->to, member);
}

/* Where parts overlap, each has been entered as the only holder in turn. */
static bool enter_parts(struct yk_buffer *buffer, const struct yk_region parts[YK_PLACES])
{
    bool good = true;
    for (size_t place = 0; good && place < YK_PLACES; place++)
        good = yk_holders_gain(&buffer->planned, place, &parts[place]);
    return good;
}

/* Each member copies what it holds, and the host the rest, so that nothing crosses a link. */
static bool copy_where_held(struct copying *self, struct yk_region parts[YK_PLACES])
{
    const struct yk_transfer *transfer = self->transfer;
    const struct yk_holders *holders = &transfer->from->planned;
    bool good = yk_region_copy(&parts[YK_HOST], &transfer->source);
    size_t pieces = 0;
    for (size_t place = YK_HOST + 1; good && place < YK_PLACES; place++) {
        if (yk_region_is_empty(&holders->held[place]) || !can_copy_at(self, place))
            continue;
        good = yk_region_copy(&parts[place], &transfer->source) &&
               yk_region_keep(&parts[place], &holders->held[place]) &&
               yk_region_remove(&parts[YK_HOST], &parts[place]);
        pieces += yk_region_weight(&parts[place]);
    }
    if (good && pieces > MOST_PIECES)
        return copy_at(self, YK_HOST);
    good =
        good && yk_plan_fetch(self->planner, self->plan, transfer->from, YK_HOST, &parts[YK_HOST]);
    /* Bytes that nobody has written need no copy, unless it replaces lost ones. */
    if (good && !yk_is_lost(transfer->to, &transfer->target))
        good = yk_region_keep(&parts[YK_HOST], &holders->held[YK_HOST]);
    for (self->place = 0; good && self->place < YK_PLACES; self->place++)
        good = yk_region_each_block(&parts[self->place], copy_block, self) &&
               yk_region_shift(&parts[self->place], distance_of(transfer));
    return good && enter_parts(transfer->to, parts);
}

static bool plan_copy(struct copying *self, struct yk_region parts[YK_PLACES])
{
    const struct yk_transfer *transfer = self->transfer;
    const struct yk_copy *copy = &transfer->copy;
    if (transfer->from->is_image || transfer->to->is_image)
        return copy_at(self, YK_HOST);
    /* Every byte moves by the same distance. */
    if ((copy->extent[1] == 1 || copy->from.row_pitch == copy->to.row_pitch) &&
        (copy->extent[2] == 1 || copy->from.slice_pitch == copy->to.slice_pitch))
        return copy_where_held(self, parts);
    size_t place = YK_PLACES - 1;
    while (place > YK_HOST &&
           !(can_copy_at(self, place) &&
             yk_region_covers(&transfer->from->planned.held[place], &transfer->source)))
        place--;
    return copy_at(self, place);
}

/* A write evicts nothing, and fills no window. */
static bool seek_room(const struct copying *self, struct yk_buffer *buffer,
                      struct yk_region parts[YK_PLACES])
{
    bool good = true;
    for (size_t m = 0; good && m < YK_MAX_MEMBERS; m++) {
        struct yk_region *part = &parts[yk_place_of(m)];
        if (yk_region_is_empty(part))
            continue;
        if (!yk_has_member(buffer->is_large_for, m) && yk_room_admits(self->planner, buffer, m)) {
            good = yk_room_admit(self->planner, self->plan, buffer, m);
        } else {
            good = yk_region_add(&parts[YK_HOST], part);
            yk_region_clear(part);
        }
    }
    return good;
}

/* A large read or write of one range may pass straight between the application and members. */
static bool plan_direct(const struct copying *self, struct yk_buffer *buffer, struct yk_span range,
                        unsigned char *address, struct yk_region parts[YK_PLACES])
{
    bool reads = self->transfer->from;
    buffer->usage = buffer->usage ? buffer->usage : calloc(1, sizeof *buffer->usage);
    if (!buffer->usage)
        return false;
    buffer->usage->first_place = self->planner->first_place;
    bool good =
        reads ? yk_usage_route_read(buffer->usage, &buffer->planned, range, parts) &&
                    yk_plan_fetch(self->planner, self->plan, buffer, YK_HOST, &parts[YK_HOST])
              : yk_usage_route_write(buffer->usage, range, parts) && seek_room(self, buffer, parts);
    struct yk_route route = {
        .kind = reads ? YK_STEP_DOWNLOAD : YK_STEP_UPLOAD,
        .window = {address, range.begin},
        .window_place = YK_APPLICATION,
        .mode = YK_WRITES,
        .role = YK_SIDE_BY_SIDE,
    };
    /* The members come first, so that their links work while the host copies its own part. */
    for (route.place = YK_PLACES; good && route.place-- > 0;) {
        good = yk_add_transfer(self->planner, self->plan, buffer, &parts[route.place], &route);
    }
    if (reads)
        yk_usage_note_read(buffer->usage, range);
    return good && (reads || enter_parts(buffer, parts));
}

bool yk_plan_transfer(struct yk_planner *planner, struct yk_plan *plan,
                      const struct yk_transfer *transfer)
{
    if (transfer->from && yk_is_lost(transfer->from, &transfer->source)) {
        plan->failure = YK_PLAN_FAULTED;
        yk_plan_poison(planner, plan, transfer->to, &transfer->target);
        return true;
    }
    planner->batch++;
    if (!transfer->from)
        transfer->to->fresh = true;
    struct copying self = {planner, plan, transfer, YK_HOST};
    const struct yk_copy *copy = &transfer->copy;
    struct yk_buffer *buffer = transfer->from ? transfer->from : transfer->to;
    const struct yk_rect *theirs = transfer->from ? &copy->to : &copy->from;
    bool between_buffers = transfer->from && transfer->to;
    /* With CL_MEM_USE_HOST_PTR, the application's memory may be the host's copy. */
    struct yk_span memory = addresses_of(theirs, copy->extent);
    if (!between_buffers && (copy->extent[0] <= YK_SMALL_BYTES ||
                             copy->extent[1] * copy->extent[2] > 1 || buffer->is_image ||
                             (memory.begin < (uintptr_t)buffer->host + buffer->size &&
                              memory.end > (uintptr_t)buffer->host)))
        return copy_at(&self, YK_HOST);

    struct yk_region parts[YK_PLACES] = {0};
    bool good =
        between_buffers
            ? plan_copy(&self, parts)
            : plan_direct(&self, buffer,
                          yk_region_hull(transfer->from ? &transfer->source : &transfer->target),
                          theirs->address + theirs->start, parts);
    for (size_t place = 0; place < YK_PLACES; place++)
        yk_region_clear(&parts[place]);
    return good;
}

bool yk_plan_host_use(struct yk_planner *planner, struct yk_plan *plan,
                      const struct yk_host_use *uses, size_t count, struct yk_call call)
{
    for (const struct yk_host_use *use = uses; use < uses + count; use++) {
        if (yk_is_lost(use->buffer, &use->read)) {
            plan->failure = YK_PLAN_FAULTED;
            for (size_t i = 0; call.function && i < count; i++)
                yk_plan_poison(planner, plan, uses[i].buffer, &uses[i].written);
            return true;
        }
        if (!yk_plan_fetch(planner, plan, use->buffer, YK_HOST, &use->read))
            return false;
    }
    struct yk_node *node =
        yk_node_new(plan, call.function ? YK_STEP_CALL : YK_STEP_MARK, YK_NO_MEMBER, 2 * count);
    for (const struct yk_host_use *use = uses; node && use < uses + count; use++) {
        yk_node_touch(node, use->buffer, YK_HOST, YK_READS, &use->read);
        yk_node_touch(node, use->buffer, YK_HOST, YK_WRITES, &use->written);
        use->buffer->fresh |= !yk_region_is_empty(&use->written);
    }
    if (node)
        node->step.call = call;
    return yk_node_add(planner, node, true);
}
