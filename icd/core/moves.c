#include "icd/core/moves.h"

#include "icd/core/device.h"

static struct yk_task *new_move(struct yk_event *event, struct yk_memory *root, size_t place,
                                enum yk_step_kind kind)
{
    struct yk_task *task =
        yk_task_new(event, place == YK_HOST ? YK_NO_MEMBER : yk_member_at(place), kind);
    if (task)
        task->step.target = &root->storage;
    return task;
}

bool yk_transfer(struct yk_event *event, struct yk_memory *root, const struct yk_region *region,
                 struct yk_transfer transfer)
{
    if (yk_region_is_empty(region))
        return true;
    struct yk_task *task = new_move(event, root, transfer.place, transfer.kind);
    if (!task)
        return false;
    task->step.window = transfer.window;
    bool good = yk_region_copy(&task->step.region, region);
    if (transfer.place != YK_HOST)
        yk_task_choose_lane(task, root);
    bool down = transfer.kind == YK_STEP_DOWNLOAD;
    size_t from = down ? transfer.place : transfer.window_place;
    size_t to = down ? transfer.window_place : transfer.place;
    good &= from == YK_NO_PLACE || yk_task_reads(task, root, from, region);
    good &= to == YK_NO_PLACE || yk_task_writes(task, root, to, region);
    return yk_task_submit(task, good);
}

struct moving {
    struct yk_event *event;
    struct yk_memory *root;
};

static bool take_move(const struct yk_move *move, void *context)
{
    const struct moving *moving = context;
    struct yk_memory *root = moving->root;
    if (move->kind == YK_MOVE_DOWNLOAD)
        yk_habits_note_download(root->contents->habits, &root->contents->holders, move->region);
    if (move->kind != YK_MOVE_FILL)
        return yk_transfer(
            moving->event, root, move->region,
            (struct yk_transfer){move->kind == YK_MOVE_UPLOAD ? YK_STEP_UPLOAD : YK_STEP_DOWNLOAD,
                                 move->place,
                                 {root->storage.host, 0},
                                 YK_HOST});
    struct yk_task *task = new_move(moving->event, root, move->place, YK_STEP_FILL);
    if (!task)
        return false;
    task->step.pattern = *move->pattern;
    return yk_task_submit(task, yk_region_copy(&task->step.region, move->region) &&
                                    yk_task_writes(task, root, move->place, move->region));
}

bool yk_fetch(struct yk_event *event, struct yk_memory *root, size_t place,
              const struct yk_region *need)
{
    return yk_holders_fetch(&root->contents->holders, place, need,
                            &(struct yk_mover){take_move, &(struct moving){event, root}});
}

bool yk_fill(struct yk_event *event, struct yk_memory *root, const struct yk_region *region,
             const struct yk_fill_pattern *pattern)
{
    return yk_holders_fill(&root->contents->holders, region, pattern,
                           &(struct yk_mover){take_move, &(struct moving){event, root}});
}

bool yk_define(struct yk_event *event, struct yk_memory *root, const struct yk_region *region)
{
    return yk_holders_define(&root->contents->holders, region,
                             &(struct yk_mover){take_move, &(struct moving){event, root}});
}

void yk_charge_producer(struct yk_memory *root, size_t place, const struct yk_region *need)
{
    struct yk_contents *contents = root->contents;
    if (!contents->producer.profile || yk_holders_have(&contents->holders, place, need, false))
        return;
    struct yk_traffic traffic = {0};
    yk_holders_quote(&contents->holders, place, need, &traffic);
    yk_profile_charge(contents->producer.profile, yk_device()->links, &traffic);
}

void yk_spoil(struct yk_event *event, struct yk_memory *root, const struct yk_region *region)
{
    if (yk_region_is_empty(region))
        return;
    struct yk_task *task = yk_task_new(event, YK_NO_MEMBER, YK_STEP_CALL);
    if (!task || !yk_task_writes(task, root, YK_HOST, region) ||
        !yk_holders_write(&root->contents->holders, YK_HOST, region))
        root->contents->ruined = true;
    yk_task_submit(task, false);
}
