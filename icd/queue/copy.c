/* Reads, writes, copies and fills. */
#include "icd/queue/transfer.h"

#include "base/array.h"
#include "icd/queue/eligibility.h"

struct copy_command {
    struct yk_command command;
    struct yk_memory *from, *to;
    struct yk_transfer transfer;
    struct yk_fill_pattern pattern;
    struct yk_view views[2];
};

bool yk_rect_region(const struct yk_memory *memory, const struct yk_rect *rect,
                    const uint64_t extent[3], struct yk_region *region)
{
    uint64_t start = memory->storage.offset + rect->start;
    return yk_region_add_range(region, start, start + extent[0]) &&
           yk_region_repeat(region, rect->row_pitch, extent[1]) &&
           yk_region_repeat(region, rect->slice_pitch, extent[2]);
}

static bool defragment(struct copy_command *self, struct yk_planner *planner)
{
    const struct yk_transfer *transfer = &self->transfer;
    struct yk_plan *plan = &self->command.plan;
    return (!self->from ||
            yk_plan_defragment(planner, plan, transfer->from, &transfer->source, false)) &&
           (!self->to || yk_plan_defragment(planner, plan, transfer->to, &transfer->target, false));
}

static enum yk_progress plan_copy(struct yk_command *command, struct yk_dispatcher *dispatcher)
{
    struct copy_command *self = (struct copy_command *)command;
    const struct yk_transfer *transfer = &self->transfer;
    if (!self->to)
        yk_note_read(self->from->tracked, yk_region_bytes(&transfer->source));
    else if (yk_region_bytes(&transfer->target) > transfer->to->size / 2)
        yk_note_origin(self->to->tracked, self->from ? self->from->tracked : NULL);
    return defragment(self, &dispatcher->planner) &&
                   yk_plan_transfer(&dispatcher->planner, &command->plan, transfer)
               ? YK_PLANNED
               : YK_NO_MEMORY;
}

static void forfeit_target(struct yk_command *command, struct yk_planner *planner)
{
    const struct yk_transfer *transfer = &((struct copy_command *)command)->transfer;
    yk_plan_poison(planner, &command->plan, transfer->to, &transfer->target);
}

static void free_copy(struct yk_command *command)
{
    struct copy_command *self = (struct copy_command *)command;
    yk_release(self->from);
    yk_release(self->to);
    yk_region_clear(&self->transfer.source);
    yk_region_clear(&self->transfer.target);
    free(self);
}

/* Rows that follow each other on both sides are one longer row. */
static void join_rows(struct yk_copy *copy)
{
    uint64_t *extent = copy->extent;
    if (copy->from.row_pitch == extent[0] && copy->to.row_pitch == extent[0]) {
        copy->from.row_pitch = copy->from.slice_pitch;
        copy->to.row_pitch = copy->to.slice_pitch;
        extent[0] *= extent[1];
        extent[1] = extent[2];
        extent[2] = 1;
    }
}

/* A member copies whole pixels, from or to a buffer's aligned bytes or an image of the same type.
 */
static void weigh_members(struct yk_transfer *transfer)
{
    const struct yk_storage *from = transfer->from->storage, *to = transfer->to->storage;
    const struct yk_rect *bytes = from->image.type ? &transfer->copy.to : &transfer->copy.from;
    transfer->unit = YK_MAX(YK_MAX(from->image.pixel_size, to->image.pixel_size), 1);
    bool suits = from->image.type && to->image.type ? from->image.type == to->image.type
                                                    : bytes->start % transfer->unit == 0;
    const struct yk_device *device = yk_device();
    for (size_t m = 0; suits && m < device->member_count; m++)
        transfer->able |= (uint32_t)yk_member_takes(&device->members[m], to) << m;
}

struct yk_command *yk_copy_command(struct yk_memory *from, struct yk_memory *to,
                                   const struct yk_copy *copy)
{
    struct copy_command *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (struct copy_command){
        .command = {.make_steps = plan_copy, .forfeit = forfeit_target, .free = free_copy},
        .from = yk_retain(from),
        .to = yk_retain(to),
        .transfer = {yk_buffer_of(from), yk_buffer_of(to), .copy = *copy},
    };
    struct yk_transfer *transfer = &self->transfer;
    self->views[0].buffer = transfer->from;
    self->views[1] = (struct yk_view){.buffer = transfer->to, .written = true};
    self->command.views = self->views + !from;
    self->command.view_count = (from != NULL) + (to != NULL);
    transfer->copy.from.start += from ? from->storage.offset : 0;
    transfer->copy.to.start += to ? to->storage.offset : 0;
    if (from && to)
        weigh_members(transfer);
    if (!from || !to || !(transfer->from->is_image || transfer->to->is_image))
        join_rows(&transfer->copy);
    if ((!from || yk_rect_region(from, &copy->from, copy->extent, &transfer->source)) &&
        (!to || yk_rect_region(to, &copy->to, copy->extent, &transfer->target)))
        return &self->command;
    free_copy(&self->command);
    return NULL;
}

static enum yk_progress plan_fill(struct yk_command *command, struct yk_dispatcher *dispatcher)
{
    struct copy_command *self = (struct copy_command *)command;
    return defragment(self, &dispatcher->planner) &&
                   yk_plan_fill(&dispatcher->planner, &command->plan, self->transfer.to,
                                &self->transfer.target, &self->pattern)
               ? YK_PLANNED
               : YK_NO_MEMORY;
}

struct yk_command *yk_fill_command(struct yk_memory *memory, const struct yk_rect *rect,
                                   const uint64_t extent[3], const struct yk_fill_pattern *pattern)
{
    struct yk_command *command = yk_copy_command(
        NULL, memory, &(struct yk_copy){.to = *rect, .extent = {extent[0], extent[1], extent[2]}});
    if (command) {
        command->make_steps = plan_fill;
        ((struct copy_command *)command)->pattern = *pattern;
    }
    return command;
}
