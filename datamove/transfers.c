/* Plans reads, writes, and the application's own use of the host's copy. */
#include "datamove/copies.h"

#include "base/array.h"

/* A write evicts nothing, and fills no window. */
static bool seek_room(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                      struct yk_region parts[YK_PLACES])
{
    bool good = true;
    for (size_t m = 0; good && m < YK_MAX_MEMBERS; m++) {
        struct yk_region *part = &parts[yk_place_of(m)];
        if (yk_region_is_empty(part))
            continue;
        if (!yk_has_member(buffer->is_large_for, m) && yk_room_admits(planner, buffer, m)) {
            good = yk_room_admit(planner, plan, buffer, m);
        } else {
            good = yk_region_add(&parts[YK_HOST], part);
            yk_region_clear(part);
        }
    }
    return good;
}

/* A large read or write of one range may pass straight between the application and members. */
static bool plan_direct(struct yk_planner *planner, struct yk_plan *plan, bool reads,
                        struct yk_buffer *buffer, struct yk_span range, unsigned char *address,
                        struct yk_region parts[YK_PLACES])
{
    buffer->usage = buffer->usage ? buffer->usage : calloc(1, sizeof *buffer->usage);
    if (!buffer->usage)
        return false;
    buffer->usage->first_place = planner->first_place;
    bool good = reads ? yk_usage_route_read(buffer->usage, &buffer->planned, range, parts) &&
                            yk_plan_fetch(planner, plan, buffer, YK_HOST, &parts[YK_HOST])
                      : yk_usage_route_write(buffer->usage, range, parts) &&
                            seek_room(planner, plan, buffer, parts);
    struct yk_route route = {
        .kind = reads ? YK_STEP_DOWNLOAD : YK_STEP_UPLOAD,
        .window = {address, range.begin},
        .window_place = YK_APPLICATION,
        .mode = YK_WRITES,
        .role = YK_SIDE_BY_SIDE,
    };
    /* The members come first, so that their links work while the host copies its own part. */
    for (route.place = YK_PLACES; good && route.place-- > 0;) {
        good = yk_add_transfer(planner, plan, buffer, &parts[route.place], &route);
    }
    if (reads)
        yk_usage_note_read(buffer->usage, range);
    return good && (reads || yk_enter_parts(buffer, parts));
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
    else if (transfer->to)
        return yk_copy_where_held(planner, plan, transfer);
    const struct yk_copy *copy = &transfer->copy;
    struct yk_buffer *buffer = transfer->from ? transfer->from : transfer->to;
    const struct yk_rect *theirs = transfer->from ? &copy->to : &copy->from;
    /* With CL_MEM_USE_HOST_PTR, the application's memory may be the host's copy. */
    struct yk_span memory = yk_rect_addresses(theirs, copy->extent);
    if (copy->extent[0] <= YK_SMALL_BYTES || copy->extent[1] * copy->extent[2] > 1 ||
        buffer->is_image ||
        (memory.begin < (uintptr_t)buffer->host + buffer->size &&
         memory.end > (uintptr_t)buffer->host))
        return yk_copy_on_host(planner, plan, transfer);

    struct yk_region parts[YK_PLACES] = {0};
    bool good = plan_direct(planner, plan, transfer->from, buffer,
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
