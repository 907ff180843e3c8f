/* The steps that bring bytes from one place to another, fill them, or poison them. */
#include "datamove/node.h"

#include "base/array.h"

#include <math.h>
#include <utlist.h>

static size_t member_of(size_t place)
{
    return place == YK_HOST ? YK_NO_MEMBER : yk_member_at(place);
}

static bool is_pinned(const struct yk_planner *planner, size_t member, struct yk_span addresses)
{
    const struct yk_buffer *buffer;
    DL_FOREACH2(planner->pinned, buffer, next_pinned)
        if (yk_has_member(buffer->pinned_for, member) &&
            (uintptr_t)buffer->host <= addresses.begin &&
            addresses.end <= (uintptr_t)buffer->host + buffer->size)
            return true;
    return false;
}

/* Two queues must not use one allocation at once. A stream's are small and have one user, so their
 * transfers take turns with all else in them, where others need a landing buffer. */
static bool is_direct(const struct yk_planner *planner, const struct yk_route *route)
{
    return route->allocation && route->allocation->is_streamed && route->window_place == YK_HOST &&
           yk_has_member(planner->with_engines, route->allocation->member);
}

/* Takes `part` over. */
static bool add_chunk(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                      struct yk_region part, const struct yk_route *route, bool staged)
{
    struct yk_node *node = yk_node_new(plan, route->kind, member_of(route->place), 3);
    if (!node) {
        yk_region_clear(&part);
        return false;
    }
    struct yk_step *step = &node->step;
    struct yk_span hull = yk_region_hull(&part);
    uintptr_t base = (uintptr_t)route->window.address - route->window.start;
    const struct yk_span addresses = {base + hull.begin, base + hull.end};
    bool down = route->kind == YK_STEP_DOWNLOAD, is_range = yk_region_weight(&part) == 1;
    node->role = route->role;
    step->target = buffer->storage;
    step->region = part;
    step->window = route->window;
    step->device_window = route->allocation ? &route->allocation->window : NULL;
    step->staged = staged;
    step->direct = is_direct(planner, route);
    step->pinned = staged && is_range && is_pinned(planner, step->member, addresses);
    yk_node_touch(node, buffer, route->place, down ? YK_READS : route->mode, &step->region);
    if (route->window_place == YK_APPLICATION) {
        node->memory = addresses;
        step->detachable = !down && is_range;
    } else {
        yk_node_touch(node, buffer, route->window_place, down ? route->mode : YK_READS,
                      &step->region);
    }
    bool good = !step->direct || yk_region_copy(&node->source, &route->allocation->serves);
    yk_node_touch(node, buffer, route->place, YK_TAKES_TURN, &node->source);
    return yk_node_add(planner, node, good);
}

/* With n chunks, what follows waits for 1/n of the step, and n steps are paid for. The sum is least
 * where n is the root of their ratio. */
static uint64_t best_count(const struct yk_planner *planner, size_t member, uint64_t bytes)
{
    return YK_MAX((uint64_t)sqrt((double)bytes / (double)planner->chunk_cost[member]), 1);
}

/* Chunks of a power of 2 fill their pinned memory, and tend to end where pieces do. */
static uint64_t chunk_size(struct yk_span hull, uint64_t count)
{
    uint64_t size = hull.end - hull.begin;
    return count > 1 ? UINT64_C(1) << (63 - __builtin_clzll(size / count)) : size;
}

uint64_t yk_host_chunk_size(const struct yk_planner *planner, const struct yk_region *region)
{
    return chunk_size(yk_region_hull(region),
                      best_count(planner, YK_NO_MEMBER, yk_region_bytes(region)));
}

/* A stream's pieces are chunks enough. */
static bool add_chunks(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                       const struct yk_region *region, const struct yk_route *route)
{
    size_t member = member_of(route->place);
    uint64_t bytes = yk_region_bytes(region), count = 1;
    uint64_t least = planner->least_staged[member];
    bool direct = is_direct(planner, route);
    bool staged = direct || (least && !buffer->is_image && (route->overlap || bytes >= least));
    if (!direct && (staged || member == YK_NO_MEMBER))
        count = best_count(planner, member, bytes);
    if (staged) {
        uint64_t largest = planner->largest_chunk[member] && !direct
                               ? planner->largest_chunk[member]
                               : YK_LARGEST_CHUNK;
        count = YK_MAX(count, (bytes + largest - 1) / largest);
    }
    struct yk_span hull = yk_region_hull(region);
    uint64_t size = chunk_size(hull, count);
    for (uint64_t at = hull.begin; at < hull.end; at += size) {
        struct yk_region part = {0};
        if (!yk_region_copy(&part, region) || !yk_region_clip(&part, at, at + size)) {
            yk_region_clear(&part);
            return false;
        }
        if (yk_region_is_empty(&part))
            yk_region_clear(&part);
        else if (!add_chunk(planner, plan, buffer, part, route, staged))
            return false;
    }
    return true;
}

bool yk_add_transfer(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                     const struct yk_region *region, const struct yk_route *route)
{
    size_t member = member_of(route->place);
    if (!yk_has_member(buffer->windowed, member))
        return add_chunks(planner, plan, buffer, region, route);
    struct yk_region part = {0};
    struct yk_route own = *route;
    struct yk_allocation *allocation;
    bool good = true;
    LL_FOREACH2(buffer->allocations, allocation, sibling) {
        own.allocation = allocation;
        if (good && allocation->member == member && yk_region_overlaps(region, &allocation->serves))
            good = yk_region_copy(&part, region) && yk_region_keep(&part, &allocation->serves) &&
                   add_chunks(planner, plan, buffer, &part, &own);
    }
    yk_region_clear(&part);
    return good;
}

struct moving {
    struct yk_planner *planner;
    struct yk_plan *plan;
    struct yk_buffer *buffer;
    bool overlap;
};

/* A step of that kind on `region`, which has no accesses yet. */
static struct yk_node *node_on(const struct moving *moving, enum yk_step_kind kind, size_t member,
                               const struct yk_region *region)
{
    struct yk_node *node = yk_node_new(moving->plan, kind, member, 3);
    if (node && !yk_region_copy(&node->step.region, region)) {
        yk_node_free(node);
        return NULL;
    }
    if (node)
        node->step.target = moving->buffer->storage;
    return node;
}

/* A buffer has one pattern. To order the steps that use and change it, it counts as the byte after
 * the buffer's last. */
static bool touch_pattern(struct yk_node *node, struct yk_buffer *buffer, bool changes)
{
    bool good = yk_region_add_range(&node->source, buffer->size, buffer->size + 1);
    yk_node_touch(node, buffer, YK_FILLED, changes ? YK_GAINS : YK_READS, &node->source);
    return good;
}

static bool take_move(const struct yk_move *move, void *context)
{
    const struct moving *moving = context;
    struct yk_buffer *buffer = moving->buffer;
    if (move->kind == YK_MOVE_DOWNLOAD)
        yk_usage_note_download(buffer->usage, &buffer->planned, move->region);
    if (move->kind != YK_MOVE_FILL) {
        const struct yk_route route = {
            .kind = move->kind == YK_MOVE_UPLOAD ? YK_STEP_UPLOAD : YK_STEP_DOWNLOAD,
            .place = move->place,
            .window = {buffer->host, 0},
            .window_place = YK_HOST,
            .mode = YK_GAINS,
            .overlap = moving->overlap,
        };
        return yk_add_transfer(moving->planner, moving->plan, buffer, move->region, &route);
    }
    struct yk_node *node = node_on(moving, YK_STEP_FILL, member_of(move->place), move->region);
    if (node) {
        node->step.pattern = *move->pattern;
        yk_node_touch(node, buffer, YK_FILLED, YK_READS, &node->step.region);
        yk_node_touch(node, buffer, move->place, YK_GAINS, &node->step.region);
    }
    return yk_node_add(moving->planner, node, node && touch_pattern(node, buffer, false));
}

bool yk_add_fetch(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                  size_t place, const struct yk_region *need, bool overlap)
{
    return yk_holders_fetch(
        &buffer->planned, place, need,
        &(struct yk_mover){take_move, &(struct moving){planner, plan, buffer, overlap}});
}

bool yk_plan_fetch(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                   size_t place, const struct yk_region *need)
{
    return yk_add_fetch(planner, plan, buffer, place, need, false);
}

bool yk_plan_fill(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                  const struct yk_region *region, const struct yk_fill_pattern *pattern)
{
    struct moving moving = {planner, plan, buffer, false};
    bool changes = !yk_holders_have_pattern(&buffer->planned, pattern);
    uint64_t bytes = yk_region_bytes(region);
    bool is_speck = bytes < YK_MIN(YK_BYTES_PER_BAND, buffer->size / YK_BYTES_PER_BAND);
    struct yk_node *node =
        node_on(&moving, is_speck ? YK_STEP_FILL : YK_STEP_MARK, YK_NO_MEMBER, region);
    if (!node)
        return false;
    node->step.pattern = *pattern;
    if (is_speck) {
        yk_node_touch(node, buffer, YK_HOST, YK_WRITES, &node->step.region);
        return yk_node_add(planner, node, true);
    }
    bool good =
        yk_holders_fill(&buffer->planned, region, pattern, &(struct yk_mover){take_move, &moving});
    yk_node_touch(node, buffer, YK_FILLED, YK_WRITES, &node->step.region);
    return yk_node_add(planner, node, touch_pattern(node, buffer, changes) && good);
}

bool yk_plan_zeroes(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                    const struct yk_region *region)
{
    struct yk_region unwritten = {0};
    bool good =
        yk_region_copy(&unwritten, region) &&
        yk_holders_keep_unwritten(&buffer->planned, &unwritten) &&
        (yk_region_is_empty(&unwritten) ||
         yk_plan_fill(planner, plan, buffer, &unwritten, &(struct yk_fill_pattern){.size = 1}));
    yk_region_clear(&unwritten);
    return good;
}

void yk_plan_poison(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                    const struct yk_region *region)
{
    if (yk_region_is_empty(region))
        return;
    struct yk_node *node =
        node_on(&(struct moving){planner, plan, buffer, false}, YK_STEP_MARK, YK_NO_MEMBER, region);
    if (node)
        yk_node_touch(node, buffer, YK_LOST, YK_WRITES, &node->step.region);
    buffer->poisoned |= !yk_node_add(planner, node, true);
}
