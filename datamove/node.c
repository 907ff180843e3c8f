#include "datamove/node.h"

#include "base/array.h"
#include "base/recycle.h"
#include "datamove/eviction.h"

#include <stddef.h>
#include <utlist.h>

#define MOST_COMPARED_WEIGHT 64

struct yk_node *yk_node_new(struct yk_plan *plan, enum yk_step_kind kind, size_t member,
                            size_t room)
{
    size_t size = sizeof(struct yk_node) + room * sizeof(struct yk_access);
    struct yk_node *node = yk_take_memory(size);
    if (!node)
        return NULL;
    /* The union is large, and each kind of step sets its own part. */
    memset(node, 0, offsetof(struct yk_step, window));
    memset(&node->serial, 0, sizeof *node - offsetof(struct yk_node, serial));
    node->size = size;
    node->step.kind = kind;
    node->step.member = node->owner = (unsigned)member;
    node->step.plan = plan;
    return node;
}

void yk_node_free(struct yk_node *node)
{
    if (node->step.waits != node->few_waits)
        free(node->step.waits);
    if (node->step.kind != YK_STEP_RUN) {
        free(node->step.saved);
        yk_region_clear(&node->step.region);
        yk_region_clear(&node->source);
    }
    free(node->step.device_windows);
    yk_layout_release(node->layout);
    yk_recycle(node, node->size);
}

static bool add_wait(struct yk_planner *planner, struct yk_node *node, struct yk_node *before,
                     bool weak)
{
    size_t count = node->step.wait_count;
    if (count && planner->waits[count - 1].before == &before->step) {
        planner->waits[count - 1].weak &= weak;
        return true;
    }
    if (!YK_RESERVE(planner->waits, planner->wait_capacity, count + 1))
        return false;
    planner->waits[node->step.wait_count++] =
        (struct yk_wait){&before->step, &node->step, weak, NULL};
    return true;
}

static bool are_siblings(const struct yk_node *node, const struct yk_node *other)
{
    return node->batch == other->batch && node->role != YK_ALONE && other->role != YK_ALONE;
}

static bool spans_meet(struct yk_span a, struct yk_span b)
{
    return a.begin < b.end && b.begin < a.end;
}

static uint64_t first_period(const struct yk_region *region)
{
    for (size_t i = 0; region->span_count && i < region->band_count; i++)
        if (region->bands[i].period)
            return region->bands[i].period;
    return 0;
}

/* A needless wait costs less than comparing heavy regions, or two strides, which nearly always
 * meet. */
static bool are_hard_to_compare(const struct yk_region *a, const struct yk_region *b)
{
    if (yk_region_weight(a) + yk_region_weight(b) > MOST_COMPARED_WEIGHT)
        return true;
    uint64_t one = first_period(a), other = first_period(b);
    return one && other && YK_MAX(one, other) % YK_MIN(one, other);
}

/* Direct transfers in one direction are in one queue, which gives them their turns. */
static bool share_turn(const struct yk_access *access, const struct yk_access *other)
{
    const struct yk_step *one = &access->node->step, *another = &other->node->step;
    return one->direct && another->direct && one->kind == another->kind &&
           (access->mode == YK_TAKES_TURN || other->mode == YK_TAKES_TURN);
}

static bool must_follow(const struct yk_access *access, const struct yk_access *earlier)
{
    if (!spans_meet(access->hull, earlier->hull) || share_turn(access, earlier))
        return false;
    bool siblings = are_siblings(access->node, earlier->node);
    if (siblings && access->node->role == YK_SIDE_BY_SIDE)
        return false;
    bool conflict = access->place == earlier->place
                        ? access->mode != YK_READS || earlier->mode != YK_READS
                        : !siblings && yk_access_changes(access);
    return conflict && (are_hard_to_compare(access->region, earlier->region) ||
                        yk_region_overlaps(access->region, earlier->region));
}

static bool writes_memory(const struct yk_node *node)
{
    return node->step.kind == YK_STEP_DOWNLOAD || !node->step.target;
}

/* The application may read into, or write from, the host's copy of a buffer. */
static bool meets_in_memory(const struct yk_node *node, const struct yk_access *access)
{
    struct yk_span hull = access->hull;
    uintptr_t host = (uintptr_t)access->buffer->host;
    return access->place == YK_HOST && (access->mode != YK_READS || writes_memory(node)) &&
           spans_meet(node->memory, (struct yk_span){host + hull.begin, host + hull.end});
}

static bool follow_in_memory(struct yk_planner *planner, struct yk_node *node)
{
    struct yk_node *before;
    DL_FOREACH(planner->on_memory, before)
        if ((writes_memory(node) || writes_memory(before)) && !are_siblings(node, before) &&
            spans_meet(node->memory, before->memory) && !add_wait(planner, node, before, false))
            return false;
    const struct yk_buffer *buffer;
    DL_FOREACH2(planner->aliased, buffer, next_aliased) {
        const struct yk_access *earlier;
        DL_FOREACH(buffer->accesses, earlier)
            if (meets_in_memory(node, earlier) && !add_wait(planner, node, earlier->node, false))
                return false;
    }
    return true;
}

static bool follow(struct yk_planner *planner, const struct yk_access *access)
{
    struct yk_node *node = access->node, *before;
    const struct yk_buffer *buffer = access->buffer;
    const struct yk_access *earlier;
    /* The last change of a pattern has waited for all its uses before. */
    bool is_pattern = access->hull.begin == buffer->size;
    DL_FOREACH(is_pattern && buffer->pattern_change ? buffer->pattern_change : buffer->accesses,
               earlier) {
        before = earlier->node;
        if (must_follow(access, earlier) &&
            !add_wait(planner, node, before,
                      are_siblings(node, before) && node->owner != before->owner))
            return false;
    }
    DL_FOREACH(access->buffer->aliased ? planner->on_memory : NULL, before)
        if (meets_in_memory(before, access) && !add_wait(planner, node, before, false))
            return false;
    return true;
}

static bool find_waits(struct yk_planner *planner, struct yk_node *node)
{
    struct yk_step *step = &node->step;
    if ((node->after && !add_wait(planner, node, node->after, false)) ||
        (node->memory.end && !follow_in_memory(planner, node)))
        return false;
    for (size_t i = 0; i < node->access_count; i++)
        if (!follow(planner, &node->accesses[i]))
            return false;
    step->waits = step->wait_count <= YK_COUNT(node->few_waits)
                      ? node->few_waits
                      : malloc(step->wait_count * sizeof *step->waits);
    for (size_t i = 0; step->waits && i < step->wait_count; i++)
        step->waits[i] = planner->waits[i];
    return step->waits;
}

static void list(struct yk_planner *planner, struct yk_access *access)
{
    struct yk_buffer *buffer = access->buffer;
    DL_APPEND(buffer->accesses, access);
    planner->access_count++;
    if (access->place == YK_FILLED && access->mode == YK_GAINS)
        buffer->pattern_change = access;
    if (buffer->mirrored && access->place != YK_HOST) {
        buffer->departures++;
        if (!buffer->prev_away)
            DL_APPEND2(planner->away, buffer, prev_away, next_away);
    }
    if (buffer->aliased && !buffer->prev_aliased)
        DL_APPEND2(planner->aliased, buffer, prev_aliased, next_aliased);
}

static void unlist(struct yk_planner *planner, struct yk_access *access)
{
    struct yk_buffer *buffer = access->buffer;
    if (!access->prev)
        return;
    DL_DELETE(buffer->accesses, access);
    access->prev = NULL;
    buffer->pattern_change = buffer->pattern_change == access ? NULL : buffer->pattern_change;
    planner->access_count--;
    if (!buffer->accesses && buffer->prev_aliased) {
        DL_DELETE2(planner->aliased, buffer, prev_aliased, next_aliased);
        buffer->prev_aliased = NULL;
    }
}

static bool enter_write(struct yk_holders *holders, const struct yk_access *access)
{
    if (access->mode != YK_WRITES && access->mode != YK_UPDATES)
        return true;
    return access->place == YK_FILLED
               ? yk_holders_fill(holders, access->region, &access->node->step.pattern, NULL)
               : yk_holders_write(holders, access->place, access->region);
}

bool yk_node_add(struct yk_planner *planner, struct yk_node *node, bool complete)
{
    if (!node)
        return false;
    node->serial = planner->serial++;
    node->batch = planner->batch;
    node->is_speculative = planner->speculates;
    if (!complete || !find_waits(planner, node)) {
        yk_node_free(node);
        return false;
    }
    struct yk_step *step = &node->step;
    DL_APPEND(planner->made, step);
    planner->plan_count += step->plan->unfinished++ == 0;
    step->plan->awaited++;
    if (node->memory.end)
        DL_APPEND(planner->on_memory, node);
    bool good = true;
    for (size_t i = 0; i < node->access_count; i++) {
        list(planner, &node->accesses[i]);
        good &= enter_write(&node->accesses[i].buffer->planned, &node->accesses[i]);
    }
    return good;
}

bool yk_node_add_access(struct yk_planner *planner, struct yk_node *node)
{
    struct yk_access *access = &node->accesses[node->access_count - 1];
    bool is_free = !access->buffer->aliased || !planner->on_memory;
    const struct yk_access *earlier;
    DL_FOREACH(access->buffer->accesses, earlier) {
        const struct yk_step *before = &earlier->node->step;
        is_free &= before == &node->step || !must_follow(access, earlier) ||
                   (before->in_driver && before->member == node->step.member && !before->staged &&
                    !before->error);
    }
    if (is_free)
        list(planner, access);
    else
        node->access_count--;
    return is_free;
}

/* A write waits for all that it covers, and a run cannot end before those in its driver's queue. */
static bool stands_for(const struct yk_access *access, const struct yk_access *earlier)
{
    const struct yk_step *own = &access->node->step, *before = &earlier->node->step;
    if (own == before || earlier->place >= YK_PLACES || are_siblings(access->node, earlier->node))
        return false;
    bool behind = access->mode == YK_READS
                      ? earlier->mode == YK_READS && before->in_driver &&
                            before->kind == YK_STEP_RUN && before->member == own->member
                      : access->mode != YK_CONTESTS && access->mode != YK_TAKES_TURN;
    return behind && spans_meet(access->hull, earlier->hull) &&
           !are_hard_to_compare(access->region, earlier->region) &&
           yk_region_covers(access->region, earlier->region);
}

void yk_node_supersede(struct yk_planner *planner, const struct yk_node *node)
{
    for (const struct yk_access *access = node->accesses;
         access < node->accesses + node->access_count; access++) {
        struct yk_access *earlier, *next;
        DL_FOREACH_SAFE(access->buffer->accesses, earlier, next)
            if (earlier->node->serial < node->serial && stands_for(access, earlier))
                unlist(planner, earlier);
    }
}

static bool enter(const struct yk_access *access)
{
    struct yk_holders *actual = &access->buffer->actual;
    if (access->mode == YK_GAINS && access->place < YK_PLACES)
        return yk_holders_gain(actual, access->place, access->region);
    if (access->mode == YK_CONTESTS)
        return yk_holders_drop(actual, access->place, access->region);
    return enter_write(actual, access);
}

void yk_planner_retire(struct yk_planner *planner, struct yk_step *step)
{
    struct yk_node *node = (struct yk_node *)step;
    bool done = step->outcome == YK_DONE;
    if (node->memory.end)
        DL_DELETE(planner->on_memory, node);
    for (struct yk_access *access = node->accesses; access < node->accesses + node->access_count;
         access++) {
        unlist(planner, access);
        if (done && !enter(access))
            access->buffer->untracked = true;
    }
    if (node->freed)
        yk_eviction_end(node);
    if (!done) {
        DL_APPEND(planner->undone, node);
        return;
    }
    if (step->kind == YK_STEP_RUN)
        step->plan->ran |= 1U << step->member;
    planner->plan_count -= --step->plan->unfinished == 0;
    step->plan->awaited -= !step->detached;
    yk_node_free(node);
}

bool yk_host_is_changing(const struct yk_buffer *buffer, const struct yk_region *region)
{
    const struct yk_access *access;
    DL_FOREACH(buffer->accesses, access)
        if (access->place == YK_HOST && access->mode != YK_READS &&
            yk_region_overlaps(access->region, region))
            return true;
    return false;
}
