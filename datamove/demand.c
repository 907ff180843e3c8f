/* What a member's pieces ask of its room. */
#include "datamove/node.h"

#include "base/array.h"

static void free_demands(struct yk_demand *demands, size_t count)
{
    for (size_t i = 0; demands && i < count; i++)
        yk_region_clear(&demands[i].bytes);
    free(demands);
}

static struct yk_buffer *if_private(struct yk_buffer *buffer, size_t member)
{
    return yk_buffer_place(buffer, member) == YK_HOST ? NULL : buffer;
}

static bool has_windows(const struct yk_plan *plan, size_t member)
{
    return yk_has_member(plan->windowing.members[YK_PLAIN_WINDOWS], member);
}

/* NULL if memory ran out. */
static struct yk_demand *demands_of(const struct yk_plan *plan, const struct yk_shape *shape,
                                    const struct yk_layout *layout, size_t member)
{
    struct yk_demand *demands = calloc(shape->buffer_count + 1, sizeof *demands);
    bool good = demands;
    for (size_t b = 0; good && b < shape->buffer_count; b++) {
        demands[b].buffer = if_private(shape->buffers[b], member);
        for (size_t p = 0; good && has_windows(plan, member) && p < layout->piece_count; p++) {
            const struct yk_touch *touch = yk_layout_touch(layout, p, b);
            good = layout->pieces[p].member != member ||
                   (yk_region_add(&demands[b].bytes, &touch->need) &&
                    yk_region_add(&demands[b].bytes, &touch->changed) &&
                    yk_region_add(&demands[b].bytes, &touch->contested));
        }
    }
    if (good)
        return demands;
    free_demands(demands, shape->buffer_count);
    return NULL;
}

bool yk_layout_bytes(const struct yk_planner *planner, const struct yk_plan *plan,
                     const struct yk_shape *shape, const struct yk_layout *layout, size_t member,
                     uint64_t *bytes)
{
    struct yk_demand *demands = demands_of(plan, shape, layout, member);
    if (demands)
        *bytes = yk_room_bytes_for(planner, plan, member, demands, shape->buffer_count);
    free_demands(demands, shape->buffer_count);
    return demands;
}

bool yk_provide_for_pieces(struct yk_planner *planner, struct yk_plan *plan,
                           const struct yk_shape *shape, const struct yk_layout *layout)
{
    bool good = true;
    YK_EACH_BIT(m, yk_layout_members(layout)) {
        struct yk_demand *demands = good ? demands_of(plan, shape, layout, m) : NULL;
        good = demands && yk_room_provide(planner, plan, m, demands, shape->buffer_count);
        free_demands(demands, shape->buffer_count);
    }
    return good;
}

/* A run has an access to each of its buffers, and they first appear in their order. */
bool yk_provide_for_run(struct yk_planner *planner, const struct yk_node *run, size_t member)
{
    struct yk_demand *demands = calloc(run->access_count + 1, sizeof *demands);
    size_t count = 0;
    bool good = demands;
    for (const struct yk_access *access = run->accesses;
         good && access < run->accesses + run->access_count; access++) {
        size_t b = 0;
        while (b < count && demands[b].buffer != access->buffer)
            b++;
        count = YK_MAX(count, b + 1);
        demands[b].buffer = access->buffer;
        good = access->region == yk_buffer_handle(access->buffer) ||
               yk_region_add(&demands[b].bytes, access->region);
    }
    for (size_t b = 0; b < count; b++)
        demands[b].buffer = if_private(demands[b].buffer, member);
    good = good && yk_room_provide(planner, run->step.plan, member, demands, count);
    free_demands(demands, count);
    return good;
}

bool yk_node_take_windows(struct yk_node *run)
{
    struct yk_step *step = &run->step;
    for (size_t i = 0, count = 0; i < run->access_count; i++) {
        const struct yk_buffer *buffer = run->accesses[i].buffer;
        if (!yk_has_member(buffer->windowed, step->member) ||
            (i > 0 && run->accesses[i - 1].buffer == buffer))
            continue;
        if (!step->device_windows)
            step->device_windows = calloc(run->access_count + 1, sizeof *step->device_windows);
        if (!step->device_windows)
            return false;
        step->device_windows[count++] = &yk_room_allocation_in_use(buffer, step->member)->window;
    }
    return true;
}
