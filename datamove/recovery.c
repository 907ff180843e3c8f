/* Plans again what a fault has left undone. Steps that only moved bytes are dropped, and the others
 * are ordered one after another, on the host or on a member that has not refused them. */
#include "datamove/node.h"

#include "base/array.h"
#include "datamove/eviction.h"

#include <utlist.h>

#define EACH_ACCESS(access, node)                                                                  \
    for (const struct yk_access *(access) = (node)->accesses;                                      \
         (access) < (node)->accesses + (node)->access_count; (access)++)

static void drop(const struct yk_access *access)
{
    struct yk_buffer *buffer = access->buffer;
    if (access->place < YK_PLACES &&
        !yk_holders_drop(&buffer->actual, access->place, access->region))
        buffer->untracked = true;
}

/* Enters what the fault has destroyed, and whom to leave out. */
static void assess(struct yk_planner *planner, const struct yk_node *node)
{
    const struct yk_step *step = &node->step;
    uint32_t member = step->member == YK_NO_MEMBER ? 0 : 1U << step->member;
    bool makes_room = step->outcome == YK_REFUSED && step->lacks_room &&
                      step->kind != YK_STEP_DOWNLOAD && yk_room_shrink(planner, node);
    bool own_fault = !makes_room && (step->outcome == YK_REFUSED || step->outcome == YK_FAILED);
    bool withholds = own_fault && step->kind == YK_STEP_DOWNLOAD;
    if (step->outcome == YK_FAILED || withholds)
        planner->failing |= member;
    if (own_fault && step->kind == YK_STEP_RUN)
        step->plan->able &= ~member;
    EACH_ACCESS(access, node) {
        access->buffer->stale = true;
        if (own_fault && step->kind != YK_STEP_RUN)
            access->buffer->refused_by |= member;
        /* A refused copy has at most written values that are right, or are about to be. */
        if (access->mode == YK_READS ? withholds
                                     : access->mode != YK_TAKES_TURN && step->outcome > YK_REFUSED)
            drop(access);
    }
}

static void reset_holders(const struct yk_node *node)
{
    EACH_ACCESS(access, node) {
        struct yk_buffer *buffer = access->buffer;
        if (buffer->stale)
            buffer->poisoned |=
                buffer->untracked || !yk_holders_copy(&buffer->planned, &buffer->actual);
        buffer->stale = false;
    }
}

static void give_up(struct yk_planner *planner, const struct yk_node *node,
                    enum yk_plan_failure failure)
{
    node->step.plan->failure = failure;
    EACH_ACCESS(access, node)
        if (yk_access_changes(access))
            yk_plan_poison(planner, node->step.plan, access->buffer, access->region);
}

/* YK_NO_MEMBER if there is none. */
static size_t stand_in_for(const struct yk_planner *planner, const struct yk_node *node)
{
    const struct yk_step *step = &node->step;
    uint32_t able = step->plan->able, unfit = planner->failing;
    EACH_ACCESS(access, node)
        unfit |= access->buffer->refused_by;
    if (able & ~unfit)
        return yk_has_member(able & ~unfit, step->member) ? step->member
                                                          : (size_t)__builtin_ctz(able & ~unfit);
    /* The refusal may have been for want of memory that is free by now. */
    if (step->plan->retried && step->plan->retried != planner->recoveries)
        return YK_NO_MEMBER;
    step->plan->retried = planner->recoveries;
    return able ? (size_t)__builtin_ctz(able) : step->member;
}

/* The new node takes over all that the old one owns. */
static bool add_again(struct yk_planner *planner, struct yk_node *node, size_t member)
{
    struct yk_step *old = &node->step;
    if (old->kind == YK_STEP_RUN && !yk_provide_for_run(planner, node, member))
        return false;
    EACH_ACCESS(access, node)
        if (yk_access_needs(access) &&
            !yk_plan_fetch(planner, old->plan, access->buffer,
                           yk_buffer_place(access->buffer, member), access->region))
            return false;
    struct yk_node *again = yk_node_new(old->plan, old->kind, member, node->access_count);
    if (!again)
        return false;
    struct yk_step *step = &again->step;
    memcpy(&step->window, &old->window, sizeof *step - offsetof(struct yk_step, window));
    step->again = true;
    step->source = old->source;
    step->target = old->target;
    step->saved = old->saved;
    old->saved = NULL;
    again->memory = step->saved ? (struct yk_span){0} : node->memory;
    again->layout = node->layout;
    if (again->layout)
        again->layout->references++;
    bool good = yk_region_copy(&step->region, &old->region) &&
                yk_region_copy(&again->source, &node->source);
    EACH_ACCESS(access, node)
        yk_node_touch(again, access->buffer, yk_buffer_place(access->buffer, member),
                      access->mode == YK_CONTESTS ? YK_WRITES : access->mode,
                      access->region == &old->region    ? &step->region
                      : access->region == &node->source ? &again->source
                                                        : access->region);
    return yk_node_add(planner, again,
                       good && (step->kind != YK_STEP_RUN || yk_node_take_windows(again)));
}

static bool only_moves(const struct yk_node *node)
{
    bool moves = yk_step_is_transfer(&node->step) || node->step.kind == YK_STEP_FILL;
    EACH_ACCESS(access, node)
        moves &= !yk_access_changes(access);
    return node->keeps_values || (moves && !node->memory.end);
}

static void replan(struct yk_planner *planner, struct yk_node *node)
{
    const struct yk_step *step = &node->step;
    const struct yk_access *first = node->access_count ? node->accesses : NULL;
    if (only_moves(node) || node->is_speculative)
        return;
    /* A slice that has not run is about to, without a merge. One that has cannot run again. */
    if (node->role == YK_MERGING) {
        if (yk_has_member(step->plan->ran, node->owner))
            give_up(planner, node, YK_PLAN_FAULTED);
        return;
    }
    if (first && first->place == YK_LOST) {
        yk_plan_poison(planner, step->plan, first->buffer, first->region);
        return;
    }
    size_t member = step->kind == YK_STEP_RUN ? stand_in_for(planner, node) : YK_NO_MEMBER;
    bool possible = step->kind == YK_STEP_RUN
                        ? member != YK_NO_MEMBER
                        : step->kind != YK_STEP_FENCE && (!step->detached || step->saved);
    EACH_ACCESS(access, node)
        possible &= !yk_access_needs(access) || !yk_is_lost(access->buffer, access->region);
    if (!possible)
        give_up(planner, node, YK_PLAN_FAULTED);
    else if (first && first->place == YK_FILLED
                 ? !yk_plan_fill(planner, step->plan, first->buffer, first->region, &step->pattern)
                 : !add_again(planner, node, member))
        give_up(planner, node, YK_PLAN_OUT_OF_MEMORY);
}

static int by_serial(const struct yk_node *a, const struct yk_node *b)
{
    return a->serial < b->serial ? -1 : 1;
}

void yk_planner_recover(struct yk_planner *planner,
                        void (*replaced)(const struct yk_step *step, void *context), void *context)
{
    struct yk_node *undone = planner->undone, *node, *next;
    planner->undone = NULL;
    planner->recoveries++;
    DL_SORT(undone, by_serial);
    for (node = undone ? undone->prev : NULL; node; node = node == undone ? NULL : node->prev)
        if (node->freed)
            yk_eviction_take_back(node);
    DL_FOREACH(undone, node)
        assess(planner, node);
    DL_FOREACH(undone, node)
        reset_holders(node);
    DL_FOREACH_SAFE(undone, node, next) {
        replan(planner, node);
        planner->plan_count -= --node->step.plan->unfinished == 0;
        node->step.plan->awaited -= !node->step.detached;
        replaced(&node->step, context);
        yk_node_free(node);
    }
}
