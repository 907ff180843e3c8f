/* Reads, writes, copies and fills. */
#include "icd/queue/transfer.h"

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
