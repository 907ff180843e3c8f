#include "icd/core/launch_steps.h"

#include "base/log.h"
#include "icd/core/merge.h"
#include "icd/core/moves.h"

#include <inttypes.h>

/* Some drivers run a kernel on the thread that enqueues it, which is then the application's. */
#define LONGEST_DIRECT_SECONDS 5e-3
/* The end of an unwatched launch is noticed late, so every so often one is watched, and timed. */
#define UNWATCHED_LAUNCHES 64

static enum yk_haste haste_of(const struct yk_launch *launch)
{
    const struct yk_event *event = launch->command.event;
    double seconds = launch->decision.seconds;
    if (launch->decision.cut.count > 1 || seconds == 0 || seconds > LONGEST_DIRECT_SECONDS ||
        !event->enqueuing)
        return YK_BY_WORKER;
    return seconds < YK_SHORT_LAUNCH_SECONDS && !event->profiled &&
                   launch->profile->launches % UNWATCHED_LAUNCHES
               ? YK_DIRECT_UNWATCHED
               : YK_DIRECT;
}

static struct yk_task *new_run(struct yk_launch *launch, const struct yk_slice *slice)
{
    const struct yk_decision *decision = &launch->decision;
    yk_debug("%s: groups %" PRIu64 " to %" PRIu64 " along axis %" PRIu64 " go to %s%s%s",
             launch->entry->name, slice->begin, slice->end, decision->cut.axis,
             yk_device()->members[slice->member].name, decision->whole_because ? ": " : "",
             decision->whole_because ? decision->whole_because : "");
    struct yk_task *task = yk_task_new(launch->command.event, slice->member, YK_STEP_RUN);
    if (!task)
        return NULL;
    task->name = launch->entry->name;
    task->groups = slice->end - slice->begin;
    task->haste = haste_of(launch);
    struct yk_run *run = &task->step.run;
    run->kernels = launch->entry->natives;
    run->bindings = launch->bindings;
    run->binding_count = launch->entry->formal_count;
    run->rewritten = launch->entry->facts != NULL;
    run->is_slice = decision->cut.count > 1;
    run->grid = &launch->grid;
    run->box_count = yk_slice_boxes(&launch->grid, decision->cut.axis, slice, run->boxes);
    run->boxes_taken = 0;
    run->stand_ins = launch->willing & ~(1U << slice->member);
    return task;
}

static struct yk_profile_reference reference_of(const struct yk_launch *launch)
{
    return (struct yk_profile_reference){launch->entry->history, launch->profile};
}

/* Tells the root who is using it, for the sake of later plans. */
static void note_use(struct yk_profile_reference own, struct yk_contents *contents, size_t place,
                     const struct yk_region *need, bool changed)
{
    if (changed)
        yk_profile_refer(&contents->producer, own);
    if (yk_region_is_empty(need))
        return;
    contents->circulates |=
        contents->version_read && contents->version_read != contents->holders.version + 1;
    contents->version_read = contents->holders.version + 1;
    if (contents->habits) {
        yk_habits_note_need(contents->habits, place, need);
        yk_profile_refer(&contents->consumer, own);
    }
}

static bool fetch_inputs(struct yk_launch *launch, const struct yk_layout *layout)
{
    for (size_t s = 0; s < layout->cut.count; s++) {
        for (size_t r = 0; r < launch->root_count; r++) {
            struct yk_memory *root = launch->roots[r];
            const struct yk_region *need = &yk_layout_touch(layout, s, r)->need;
            size_t place = yk_memory_place(root, layout->cut.slices[s].member);
            if (launch->decision.cut.count == 1 &&
                root->contents->producer.profile != launch->profile)
                yk_charge_producer(root, place, need);
            if (!yk_fetch(launch->command.event, root, place, need))
                return false;
        }
    }
    return true;
}

/* Members that change the host's copy together rely on doing so in place. */
static uint32_t members_in_place(const struct yk_launch *launch)
{
    const struct yk_device *device = yk_device();
    uint32_t members = launch->willing;
    for (size_t m = 0; m < device->member_count; m++)
        for (size_t r = 0; r < launch->root_count; r++)
            if (yk_memory_place(launch->roots[r], m) != YK_HOST)
                members &= ~(1U << m);
    return members;
}

static bool run_slice(struct yk_launch *launch, const struct yk_layout *layout, size_t index)
{
    const struct yk_slice *slice = &layout->cut.slices[index];
    struct yk_task *task = new_run(launch, slice);
    if (!task)
        return false;
    task->side_by_side = layout->cut.count > 1;
    if (layout->crowded && yk_device()->members[slice->member].shared)
        task->step.run.stand_ins &= members_in_place(launch);
    bool good = true;
    for (size_t r = 0; good && r < launch->root_count; r++) {
        struct yk_memory *root = launch->roots[r];
        const struct yk_touch *touch = yk_layout_touch(layout, index, r);
        size_t place = yk_memory_place(root, slice->member);
        good = yk_task_reads(task, root, place, &touch->need) &&
               yk_task_writes(task, root, place, &touch->changed) &&
               yk_holders_write(&root->contents->holders, place, &touch->changed);
        note_use(reference_of(launch), root->contents, place, &touch->need,
                 !yk_region_is_empty(&touch->changed));
    }
    return yk_task_submit(task, good);
}

/* Every copy is planned before any run, so that no member waits behind another's slice. */
static bool plan_layout(struct yk_launch *launch, const struct yk_layout *layout)
{
    bool good = layout && !layout->unsafe_because[0] &&
                (!layout->verdicts || yk_merge_prepare(launch, layout)) &&
                fetch_inputs(launch, layout);
    for (size_t s = 0; good && s < layout->cut.count; s++)
        good = run_slice(launch, layout, s);
    return good && (!layout->verdicts || yk_merge_finish(launch, layout));
}

static struct yk_region bytes_of(const struct yk_memory *memory, struct yk_band *storage)
{
    const struct yk_storage *view = &memory->storage;
    return yk_region_view(storage, view->offset, view->offset + view->size);
}

bool yk_is_in_place(const struct yk_memory *memory, size_t member, bool written)
{
    const struct yk_memory *root = memory->root;
    struct yk_band storage;
    const struct yk_region all = bytes_of(memory, &storage);
    return !root->contents->spoiled &&
           yk_holders_have(&root->contents->holders, yk_memory_place(root, member), &all, written);
}

void yk_note_use_in_place(struct yk_profile_reference user, struct yk_memory *memory, size_t member,
                          bool written)
{
    struct yk_band storage;
    const struct yk_region all = bytes_of(memory, &storage);
    memory->root->contents->holders.version += written;
    note_use(user, memory->root->contents, yk_memory_place(memory->root, member), &all, written);
}

static bool is_in_place(const struct yk_launch *launch, size_t member)
{
    for (size_t i = 0; i < launch->entry->formal_count; i++)
        if (launch->arguments[i].memory &&
            !yk_is_in_place(launch->arguments[i].memory, member, launch->entry->formals[i].written))
            return false;
    return true;
}

/* No footprint is worked out: each argument counts whole. */
static bool run_in_place(struct yk_launch *launch, const struct yk_slice *slice)
{
    struct yk_task *task = new_run(launch, slice);
    bool good = task;
    for (size_t i = 0; good && i < launch->entry->formal_count; i++) {
        if (!launch->arguments[i].memory)
            continue;
        struct yk_memory *root = launch->arguments[i].memory->root;
        size_t place = yk_memory_place(root, slice->member);
        bool written = launch->entry->formals[i].written;
        struct yk_band storage;
        const struct yk_region all = bytes_of(launch->arguments[i].memory, &storage);
        good = yk_task_reads(task, root, place, &all) &&
               (!written || yk_task_writes(task, root, place, &all));
        yk_note_use_in_place(reference_of(launch), launch->arguments[i].memory, slice->member,
                             written);
    }
    return yk_task_submit(task, good);
}

bool yk_plan_cut(struct yk_launch *launch)
{
    const struct yk_cut *cut = &launch->decision.cut;
    if (cut->count == 1 && is_in_place(launch, cut->slices[0].member))
        return run_in_place(launch, cut->slices);
    return plan_layout(launch, yk_layout_of(launch, cut));
}

bool yk_plan_handover(struct yk_launch *launch)
{
    const struct yk_layout *layout = yk_layout_of(launch, &launch->decision.cut);
    struct yk_region lacking = {0};
    bool good = layout;
    for (size_t s = 0; good && s < layout->cut.count; s++) {
        for (size_t r = 0; good && r < launch->root_count; r++) {
            struct yk_memory *root = launch->roots[r];
            const struct yk_holders *holders = &root->contents->holders;
            size_t place = yk_memory_place(root, layout->cut.slices[s].member);
            good = yk_region_copy(&lacking, &yk_layout_touch(layout, s, r)->need) &&
                   yk_region_remove(&lacking, &holders->held[place]) &&
                   yk_region_remove(&lacking, &holders->filled) &&
                   yk_fetch(launch->command.event, root, YK_HOST, &lacking);
        }
    }
    yk_region_clear(&lacking);
    return good;
}

bool yk_plan_piece(struct yk_launch *launch, const struct yk_slice *piece)
{
    const struct yk_cut cut = {launch->decision.cut.axis, 1, {*piece}};
    struct yk_layout *layout = yk_layout_new(launch, &cut);
    bool good = plan_layout(launch, layout);
    yk_layout_free(layout);
    return good;
}

void yk_forfeit_launch(struct yk_command *command)
{
    const struct yk_launch *launch = (struct yk_launch *)command;
    for (size_t i = 0; i < launch->entry->formal_count; i++) {
        if (!launch->arguments[i].memory || !launch->entry->formals[i].written)
            continue;
        struct yk_band storage;
        const struct yk_region all = bytes_of(launch->arguments[i].memory, &storage);
        yk_spoil(command->event, launch->arguments[i].memory->root, &all);
    }
}

static bool is_changed(const struct yk_launch *launch, size_t root)
{
    for (size_t i = 0; i < launch->entry->formal_count; i++)
        if (launch->arguments[i].memory && launch->arguments[i].root == root &&
            launch->entry->formals[i].written)
            return true;
    return false;
}

/* A table that the launch itself may change is no guide to it. */
static bool is_table(const struct yk_launch *launch, size_t argument)
{
    return launch->entry->facts->parameters[argument].is_table &&
           launch->arguments[argument].memory &&
           !is_changed(launch, launch->arguments[argument].root);
}

bool yk_plan_tables(struct yk_launch *launch, bool *ready)
{
    struct yk_event *event = launch->command.event;
    size_t count = launch->entry->facts ? launch->entry->formal_count : 0;
    *ready = true;
    for (size_t i = 0; i < count; i++) {
        if (!is_table(launch, i))
            continue;
        struct yk_memory *root = launch->arguments[i].memory->root;
        struct yk_band storage;
        const struct yk_region all = bytes_of(launch->arguments[i].memory, &storage);
        if (!yk_define(event, root, &all) || !yk_fetch(event, root, YK_HOST, &all))
            return false;
        if (!yk_task_is_writing(root, YK_HOST, &all))
            continue;
        *ready = false;
        struct yk_task *wait = yk_task_new(event, YK_NO_MEMBER, YK_STEP_CALL);
        if (!yk_task_submit(wait, wait && yk_task_reads(wait, root, YK_HOST, &all)))
            return false;
    }
    for (size_t i = 0; *ready && i < count; i++) {
        if (!is_table(launch, i))
            continue;
        const struct yk_memory *table = launch->arguments[i].memory;
        const uint64_t contents[] = {table->root->object.serial,
                                     table->root->contents->holders.version};
        launch->has_tables = true;
        launch->values[i].value = table->storage.host;
        yk_key_mix(&launch->key, contents, sizeof contents);
    }
    return true;
}
