/* Reads, writes, copies and fills. */
#include "icd/core/bulk.h"
#include "icd/core/moves.h"
#include "icd/core/transfer.h"

/* Beyond this many pieces, gathering the source is cheaper than copying each where it lies. */
#define MOST_PIECES 64

struct copy_command {
    struct yk_command command;
    struct yk_memory *from, *to;
    struct yk_region source, target;
    struct yk_copy copy; /* counted from the roots */
    struct yk_fill_pattern pattern;
};

bool yk_rect_region(const struct yk_memory *memory, const struct yk_rect *rect,
                    const uint64_t extent[3], struct yk_region *region)
{
    uint64_t start = memory->storage.offset + rect->start;
    return yk_region_add_range(region, start, start + extent[0]) &&
           yk_region_repeat(region, rect->row_pitch, extent[1]) &&
           yk_region_repeat(region, rect->slice_pitch, extent[2]);
}

static bool is_image(const struct yk_memory *memory)
{
    return memory->root->storage.image.type != 0;
}

static bool add_copy(struct copy_command *self, size_t place, const struct yk_copy *copy,
                     const struct yk_region *source, const struct yk_region *target)
{
    size_t member = place == YK_HOST ? YK_NO_MEMBER : yk_member_at(place);
    struct yk_task *task = yk_task_new(self->command.event, member, YK_STEP_COPY);
    if (!task)
        return false;
    task->step.copy = *copy;
    task->step.source = self->from ? &self->from->root->storage : NULL;
    task->step.target = self->to ? &self->to->root->storage : NULL;
    return yk_task_submit(task,
                          (!self->from || yk_task_reads(task, self->from->root, place, source)) &&
                              (!self->to || yk_task_writes(task, self->to->root, place, target)));
}

static bool copy_at(struct copy_command *self, size_t place)
{
    return (!self->from || yk_fetch(self->command.event, self->from->root, place, &self->source)) &&
           add_copy(self, place, &self->copy, &self->source, &self->target) &&
           (!self->to ||
            yk_holders_write(&self->to->root->contents->holders, place, &self->target));
}

struct piece_copier {
    struct copy_command *self;
    size_t place;
    int64_t distance;
};

static bool copy_piece(const struct yk_block *block, void *context)
{
    const struct piece_copier *copier = context;
    const struct yk_copy copy = {
        .from = {.start = block->start, .row_pitch = block->pitch},
        .to = {.start = block->start + copier->distance, .row_pitch = block->pitch},
        .extent = {block->size, block->rows, 1},
    };
    struct yk_region source = {0}, target = {0};
    bool good = yk_region_add_range(&source, block->start, block->start + block->size) &&
                yk_region_repeat(&source, block->pitch, block->rows) &&
                yk_region_copy(&target, &source) && yk_region_shift(&target, copier->distance) &&
                add_copy(copier->self, copier->place, &copy, &source, &target);
    yk_region_clear(&source);
    yk_region_clear(&target);
    return good;
}

/* Each member copies what it holds, and the host the rest, so that nothing crosses a link. */
static bool copy_in_pieces(struct copy_command *self)
{
    struct yk_memory *root = self->from->root;
    const struct yk_holders *holders = &root->contents->holders;
    struct piece_copier copier = {self, 0, (int64_t)(self->copy.to.start - self->copy.from.start)};
    struct yk_region parts[YK_PLACES] = {0};
    bool good = yk_region_copy(&parts[YK_HOST], &self->source);
    size_t pieces = 0;
    for (size_t place = YK_HOST + 1; good && place < YK_PLACES; place++) {
        if (yk_region_is_empty(&holders->held[place]))
            continue;
        good = yk_region_copy(&parts[place], &self->source) &&
               yk_region_keep(&parts[place], &holders->held[place]) &&
               yk_region_remove(&parts[YK_HOST], &parts[place]);
        pieces += yk_region_weight(&parts[place]);
    }
    if (good && pieces > MOST_PIECES) {
        good = copy_at(self, YK_HOST);
    } else {
        good = good && yk_fetch(self->command.event, root, YK_HOST, &parts[YK_HOST]) &&
               yk_region_keep(&parts[YK_HOST], &holders->held[YK_HOST]);
        for (; good && copier.place < YK_PLACES; copier.place++)
            good = yk_region_each_block(&parts[copier.place], copy_piece, &copier) &&
                   yk_region_shift(&parts[copier.place], copier.distance);
        good = good && yk_holders_replace(&self->to->root->contents->holders, &self->target, parts);
    }
    for (size_t place = 0; place < YK_PLACES; place++)
        yk_region_clear(&parts[place]);
    return good;
}

/* Whether every byte moves by the same distance. */
static bool is_shift(const struct yk_copy *copy)
{
    return (copy->extent[1] == 1 || copy->from.row_pitch == copy->to.row_pitch) &&
           (copy->extent[2] == 1 || copy->from.slice_pitch == copy->to.slice_pitch);
}

static bool is_range(const struct yk_copy *copy)
{
    return copy->extent[1] == 1 && copy->extent[2] == 1;
}

static bool plan_read(struct copy_command *self)
{
    struct yk_memory *root = self->from->root;
    unsigned char *address = self->copy.to.address + self->copy.to.start;
    yk_charge_producer(root, YK_HOST, &self->source);
    return is_range(&self->copy) && yk_is_bulk(root, &self->source, address)
               ? yk_bulk_read(self->command.event, root, &self->source, address)
               : copy_at(self, YK_HOST);
}

static bool plan_write(struct copy_command *self)
{
    struct yk_memory *root = self->to->root;
    unsigned char *address = self->copy.from.address + self->copy.from.start;
    if (yk_region_bytes(&self->target) > root->storage.size / 2)
        yk_profile_refer(&root->contents->producer, (struct yk_profile_reference){0});
    return is_range(&self->copy) && yk_is_bulk(root, &self->target, address)
               ? yk_bulk_write(self->command.event, root, &self->target, address)
               : copy_at(self, YK_HOST);
}

static bool plan_copy(struct yk_command *command)
{
    struct copy_command *self = (struct copy_command *)command;
    if (!self->from || !self->to)
        return self->from ? plan_read(self) : plan_write(self);
    yk_profile_refer(&self->to->root->contents->producer, self->from->root->contents->producer);
    if (is_image(self->from) || is_image(self->to))
        return copy_at(self, YK_HOST);
    if (is_shift(&self->copy))
        return copy_in_pieces(self);
    size_t place = YK_PLACES - 1;
    while (place > YK_HOST &&
           !yk_region_covers(&self->from->root->contents->holders.held[place], &self->source))
        place--;
    return copy_at(self, place);
}

static void forfeit_target(struct yk_command *command)
{
    struct copy_command *self = (struct copy_command *)command;
    if (self->to)
        yk_spoil(command->event, self->to->root, &self->target);
}

static void free_copy(struct yk_command *command)
{
    struct copy_command *self = (struct copy_command *)command;
    yk_release(self->from);
    yk_release(self->to);
    yk_region_clear(&self->source);
    yk_region_clear(&self->target);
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
        .command = {.plan = plan_copy,
                    .forfeit = forfeit_target,
                    .free = free_copy,
                    .needs_completion = !from || !to},
        .from = yk_retain(from),
        .to = yk_retain(to),
        .copy = *copy,
    };
    self->copy.from.start += from ? from->storage.offset : 0;
    self->copy.to.start += to ? to->storage.offset : 0;
    join_rows(&self->copy);
    if ((!from || yk_rect_region(from, &copy->from, copy->extent, &self->source)) &&
        (!to || yk_rect_region(to, &copy->to, copy->extent, &self->target)))
        return &self->command;
    free_copy(&self->command);
    return NULL;
}

static bool plan_fill(struct yk_command *command)
{
    struct copy_command *self = (struct copy_command *)command;
    return yk_fill(command->event, self->to->root, &self->target, &self->pattern);
}

struct yk_command *yk_fill_command(struct yk_memory *memory, const struct yk_rect *rect,
                                   const uint64_t extent[3], const struct yk_fill_pattern *pattern)
{
    struct copy_command *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (struct copy_command){
        .command = {.plan = plan_fill, .forfeit = forfeit_target, .free = free_copy},
        .to = yk_retain(memory),
        .pattern = *pattern,
    };
    if (yk_rect_region(memory, rect, extent, &self->target))
        return &self->command;
    free_copy(&self->command);
    return NULL;
}
