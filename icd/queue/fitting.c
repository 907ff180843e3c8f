#include "icd/queue/fitting.h"

#include "base/array.h"
#include "base/log.h"
#include "icd/program/variants.h"
#include "icd/queue/footprints.h"
#include "member/probe.h"

#include <inttypes.h>

static const struct yk_room *room_of(size_t member)
{
    return &yk_device()->dispatcher.planner.rooms[member];
}

static struct yk_absence weigh_whole(const struct yk_shape *shape, size_t member, uint64_t limit)
{
    const struct yk_room *room = room_of(member);
    uint64_t sum = 0, largest = 0;
    for (size_t b = 0; b < shape->buffer_count; b++) {
        const struct yk_buffer *buffer = shape->buffers[b];
        uint64_t size = yk_buffer_place(buffer, member) == YK_HOST ? 0 : buffer->size;
        sum += size;
        largest = YK_MAX(largest, buffer->is_image ? 0 : size);
    }
    if (largest > room->largest)
        return (struct yk_absence){YK_ABSENT_BUFFER_BYTES, room->largest, largest};
    return (struct yk_absence){sum > limit ? YK_ABSENT_MEMORY_BYTES : YK_PRESENT, limit, sum};
}

/* An image is whole, and so is a buffer that has one on it. A constant pointer is not translated.
 * Returns false if memory ran out. */
static bool allow_windows(struct yk_launch *launch, const struct yk_kernel *kernel,
                          uint32_t members)
{
    const struct yk_entry *entry = launch->entry;
    struct yk_windowing *windowing = &launch->command.plan.windowing;
    if (!entry->facts || entry->facts->lead_only || !yk_run_is_uniform(&launch->run))
        return true;
    yk_launch_set_key(launch);
    const struct yk_box all = yk_grid_box(&launch->task.shape.grid);
    struct yk_layout *whole = yk_layout_of_box(&launch->task.shape, 0, &all);
    if (!whole)
        return false;
    windowing->is_indivisible = whole->awaits || entry->facts->whole_because;
    yk_layout_release(whole);
    uint64_t images = 0, constants = 0;
    for (size_t i = 0; i < entry->formal_count; i++) {
        const struct yk_launch_argument *argument = &launch->arguments[i];
        uint64_t bit =
            argument->memory && argument->buffer < 64 ? UINT64_C(1) << argument->buffer : 0;
        images |= entry->formals[i].kind == YK_PARAMETER_IMAGE ? bit : 0;
        constants |= entry->formals[i].constant ? bit : 0;
    }
    windowing->buffers[YK_PLAIN_WINDOWS] = ~images;
    windowing->buffers[YK_PACKED_WINDOWS] = ~images & ~constants;
    YK_EACH_BIT(m, members)
        members &= ~((uint32_t)!yk_probe_windows(&yk_device()->members[m]) << m);
    for (enum yk_window_kind kind = YK_PLAIN_WINDOWS; members && kind < YK_WINDOW_KINDS; kind++) {
        launch->run.kernels[kind] = yk_kernel_variant(kernel, kind);
        members = windowing->members[kind] = launch->run.kernels[kind] ? members : 0;
    }
    return true;
}

/* One work-group from the middle, unless the launch is not to be cut into pieces. */
static struct yk_layout *least_piece(struct yk_launch *launch, size_t member)
{
    const struct yk_shape *shape = &launch->task.shape;
    struct yk_box box = yk_grid_box(&shape->grid);
    for (size_t d = 0; d < 3 && !launch->command.plan.windowing.is_indivisible; d++) {
        box.first[d] = box.count[d] / 2;
        box.count[d] = 1;
    }
    return yk_layout_of_box(shape, member, &box);
}

/* Names the argument that takes most, and the access that may lie anywhere in it. */
static void complain(const struct yk_launch *launch, const struct yk_absence *absence)
{
    const struct yk_entry *entry = launch->entry;
    size_t worst = 0;
    uint64_t most = 0;
    const char *place = NULL;
    for (size_t i = 0; i < entry->formal_count; i++) {
        const struct yk_memory *memory = launch->arguments[i].memory;
        const char *own = memory && entry->facts ? yk_place_of_loose_access(entry->facts, i) : NULL;
        if (memory && (!own != !place ? own != NULL : memory->storage.size > most)) {
            worst = i;
            most = memory->storage.size;
            place = own;
        }
    }
    yk_error("no member has room for kernel %s: it needs %" PRIu64
             " bytes at once, and the lead takes %" PRIu64 ". Argument %zu (%s) has %" PRIu64
             " bytes%s%s",
             entry->name, absence->wanted, absence->limit, worst,
             entry->facts ? entry->facts->parameters[worst].name : "unnamed", most,
             place ? ", and may be touched anywhere at " : "", place ? place : "");
}

/* Says by `absence` whether the member has room with windows. Returns false if memory ran out. */
static bool weigh_windows(struct yk_launch *launch, size_t member, struct yk_absence *absence)
{
    const struct yk_planner *planner = &yk_device()->dispatcher.planner;
    struct yk_layout *layout = least_piece(launch, member);
    uint64_t bytes, limit = yk_room_at_most(room_of(member));
    bool good = layout && yk_layout_bytes(planner, &launch->command.plan, &launch->task.shape,
                                          layout, member, &bytes);
    yk_layout_release(layout);
    if (good && bytes <= limit)
        absence->kind = YK_PRESENT;
    else if (good && bytes < UINT64_MAX)
        *absence = (struct yk_absence){YK_ABSENT_MEMORY_BYTES, limit, bytes};
    return good;
}

/* A buffer that has once been in windows stays there where it can, so that the kernels of a loop do
 * not take it from each other. */
cl_int yk_launch_weigh_memory(struct yk_launch *launch, const struct yk_kernel *kernel)
{
    const struct yk_shape *shape = &launch->task.shape;
    uint32_t short_of_room = 0;
    uint32_t used_to_windows = yk_settings_force_windows(yk_device()->settings) ? UINT32_MAX : 0;
    for (size_t b = 0; b < shape->buffer_count; b++)
        used_to_windows |= shape->buffers[b]->is_large_for;
    YK_EACH_BIT(m, launch->willing)
        short_of_room |= (uint32_t)(weigh_whole(shape, m, room_of(m)->limit).kind != YK_PRESENT)
                         << m;
    uint32_t members = short_of_room | (used_to_windows & launch->willing);
    if (!members)
        return CL_SUCCESS;
    if (!allow_windows(launch, kernel, members))
        return CL_OUT_OF_HOST_MEMORY;
    struct yk_windowing *windowing = &launch->command.plan.windowing;
    size_t first = yk_has_member(launch->willing, yk_device()->lead->index)
                       ? yk_device()->lead->index
                       : (size_t)__builtin_ctz(launch->willing);
    YK_EACH_BIT(m, short_of_room) {
        launch->absences[m] = weigh_whole(shape, m, room_of(m)->ceiling);
        if (launch->absences[m].kind && yk_has_member(windowing->members[YK_PLAIN_WINDOWS], m) &&
            !weigh_windows(launch, m, &launch->absences[m]))
            return CL_OUT_OF_HOST_MEMORY;
        launch->willing &= ~((uint32_t)(launch->absences[m].kind != YK_PRESENT) << m);
    }
    windowing->are_needed = short_of_room & launch->willing;
    for (size_t b = 0; b < shape->buffer_count; b++)
        shape->buffers[b]->is_large_for |= short_of_room & launch->willing;
    if (!launch->willing)
        complain(launch, &launch->absences[first]);
    return launch->willing ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}
