#include "icd/core/task.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "icd/core/device.h"

#include <utlist.h>

#define SMALL_STEP_BYTES (256 << 10)

struct yk_access {
    struct yk_task *task;
    struct yk_contents *contents;
    size_t place;
    struct yk_region region;
    bool writes;
    struct yk_access *prev, *next; /* of the same contents */
    struct yk_access *next_of_task;
};

static struct yk_task *small_tasks;

struct yk_task *yk_task_new(struct yk_event *event, size_t member, enum yk_step_kind kind)
{
    struct yk_task *task = calloc(1, sizeof *task);
    if (task) {
        task->step.kind = kind;
        task->event = event;
        task->member = member;
        task->blockers = 1; /* until it is submitted */
        event->unfinished_steps++;
    }
    return task;
}

/* A member's queue is in order, so its next step need not wait for the last one to end. */
static bool same_queue(const struct yk_task *a, const struct yk_task *b)
{
    return a->member == b->member && a->member != YK_NO_MEMBER;
}

static bool must_follow(const struct yk_access *access, const struct yk_access *earlier)
{
    const struct yk_task *task = access->task, *before = earlier->task;
    if (earlier->place != access->place || !(earlier->writes || access->writes) || before == task ||
        (same_queue(task, before) && before->handed_over))
        return false;
    if (before->follower_count && before->followers[before->follower_count - 1] == task)
        return false;
    bool same_launch = before->event == task->event && before->step.kind == YK_STEP_RUN &&
                       task->step.kind == YK_STEP_RUN && !same_queue(task, before);
    return !same_launch && yk_region_overlaps(&access->region, &earlier->region);
}

static bool touch(struct yk_task *task, struct yk_memory *root, size_t place,
                  const struct yk_region *region, bool writes)
{
    if (yk_region_is_empty(region))
        return true;
    struct yk_access *access = malloc(sizeof *access), *earlier;
    if (!access)
        return false;
    *access = (struct yk_access){
        .task = task, .contents = root->contents, .place = place, .writes = writes};
    LL_PREPEND2(task->accesses, access, next_of_task);
    DL_APPEND(root->contents->accesses, access);
    if (!yk_region_copy(&access->region, region))
        return false;

    DL_FOREACH(root->contents->accesses, earlier) {
        struct yk_task *before = earlier->task;
        if (!must_follow(access, earlier))
            continue;
        if (!YK_RESERVE(before->followers, before->follower_capacity, before->follower_count + 1))
            return false;
        before->followers[before->follower_count++] = task;
        task->blockers++;
    }
    return true;
}

bool yk_task_reads(struct yk_task *task, struct yk_memory *root, size_t place,
                   const struct yk_region *region)
{
    return touch(task, root, place, region, false);
}

bool yk_task_writes(struct yk_task *task, struct yk_memory *root, size_t place,
                    const struct yk_region *region)
{
    return touch(task, root, place, region, true);
}

static void fail_if_input_is_spoiled(struct yk_task *task)
{
    for (const struct yk_access *access = task->accesses; access && !task->step.status;
         access = access->next_of_task) {
        const struct yk_contents *contents = access->contents;
        if (!access->writes &&
            (contents->ruined ||
             (contents->spoiled &&
              yk_region_overlaps(&contents->spoiled[access->place], &access->region))))
            task->step.status = CL_OUT_OF_RESOURCES;
    }
}

static bool is_small(const struct yk_step *step)
{
    if (step->kind == YK_STEP_CALL)
        return !step->call.function;
    if (step->kind == YK_STEP_FILL)
        return yk_region_bytes(&step->region) <= SMALL_STEP_BYTES;
    return step->copy.extent[0] * step->copy.extent[1] * step->copy.extent[2] <= SMALL_STEP_BYTES;
}

static void hand_over(struct yk_task *task)
{
    const struct yk_device *device = yk_device();
    fail_if_input_is_spoiled(task);
    task->handed_over = true;
    if (task->member != YK_NO_MEMBER)
        yk_worker_submit(device->workers[task->member], &task->step);
    else if (is_small(&task->step))
        LL_PREPEND2(small_tasks, task, next_ready);
    else
        yk_worker_submit(device->host_worker, &task->step);
}

/* Takes one blocker away, and hands over all that this sets free. */
static void unblock(struct yk_task *task)
{
    struct yk_task *ready = --task->blockers ? NULL : task;
    while ((task = ready)) {
        ready = task->next_ready;
        hand_over(task);
        for (size_t i = task->follower_count; i-- > 0;) {
            struct yk_task *follower = task->followers[i];
            if (!same_queue(task, follower))
                continue;
            task->followers[i] = NULL;
            if (--follower->blockers == 0)
                LL_PREPEND2(ready, follower, next_ready);
        }
    }
}

bool yk_task_submit(struct yk_task *task, bool planned)
{
    if (!task)
        return false;
    if (!planned)
        task->step.status = CL_OUT_OF_HOST_MEMORY;
    unblock(task);
    return planned;
}

struct moving {
    struct yk_event *event;
    struct yk_memory *root;
};

static bool take_move(const struct yk_move *move, void *context)
{
    static const enum yk_step_kind kinds[] = {[YK_MOVE_UPLOAD] = YK_STEP_UPLOAD,
                                              [YK_MOVE_DOWNLOAD] = YK_STEP_DOWNLOAD,
                                              [YK_MOVE_FILL] = YK_STEP_FILL};
    const struct moving *moving = context;
    size_t member = move->place == YK_HOST ? YK_NO_MEMBER : yk_member_at(move->place);
    struct yk_task *task = yk_task_new(moving->event, member, kinds[move->kind]);
    if (!task)
        return false;
    task->step.target = &moving->root->storage;
    task->step.pattern = *move->pattern;
    bool down = move->kind == YK_MOVE_DOWNLOAD;
    return yk_task_submit(
        task, yk_region_copy(&task->step.region, move->region) &&
                  (move->kind == YK_MOVE_FILL ||
                   yk_task_reads(task, moving->root, down ? move->place : YK_HOST, move->region)) &&
                  yk_task_writes(task, moving->root, down ? YK_HOST : move->place, move->region));
}

bool yk_task_fetch(struct yk_event *event, struct yk_memory *root, size_t place,
                   const struct yk_region *need)
{
    return yk_holders_fetch(&root->contents->holders, place, need,
                            &(struct yk_mover){take_move, &(struct moving){event, root}});
}

bool yk_task_fill(struct yk_event *event, struct yk_memory *root, const struct yk_region *region,
                  const struct yk_fill_pattern *pattern)
{
    return yk_holders_fill(&root->contents->holders, region, pattern,
                           &(struct yk_mover){take_move, &(struct moving){event, root}});
}

struct yk_task *yk_task_take_small(void)
{
    struct yk_task *task = small_tasks;
    if (task)
        small_tasks = task->next_ready;
    return task;
}

void yk_task_run_small(struct yk_task *task)
{
    task->step.started = yk_nanoseconds();
    yk_step_run_on_host(&task->step);
    task->step.finished = yk_nanoseconds();
}

/* Whatever reads the bytes that a failed step should have written fails too, until they are
 * written anew: never wrong bytes. */
static void record_write(const struct yk_access *access, bool failed)
{
    struct yk_contents *contents = access->contents;
    if (access->task->tentative)
        contents->ruined |= !yk_holders_write(&contents->holders, access->place, &access->region);
    if (failed && !contents->spoiled)
        contents->spoiled = calloc(YK_PLACES, sizeof *contents->spoiled);
    struct yk_region *spoiled = contents->spoiled ? &contents->spoiled[access->place] : NULL;
    if (failed)
        contents->ruined |= !spoiled || !yk_region_add(spoiled, &access->region);
    else if (spoiled)
        yk_region_remove(spoiled, &access->region);
}

static void account(const struct yk_task *task)
{
    struct yk_device *device = yk_device();
    const struct yk_step *step = &task->step;
    bool up = step->kind == YK_STEP_UPLOAD, down = step->kind == YK_STEP_DOWNLOAD;
    uint64_t bytes = (up || down) && !step->status ? yk_region_bytes(&step->region) : 0;
    double seconds = yk_step_seconds(step);
    yk_report_count_step(device->report, task->member, up ? bytes : 0, down ? bytes : 0, seconds);
    if (bytes)
        yk_link_record(&device->links[task->member], bytes, seconds);
}

void yk_task_retire(struct yk_task *task)
{
    fail_if_input_is_spoiled(task);
    if (task->member != YK_NO_MEMBER)
        account(task);
    bool withdrawn = task->tentative && task->step.refused;
    if (task->step.status != CL_SUCCESS)
        yk_log(withdrawn ? YK_LOG_INFO : YK_LOG_ERROR, "a %s failed on %s with error %d",
               task->step.kind == YK_STEP_RUN ? "launch" : "copy",
               task->member == YK_NO_MEMBER ? "the host" : yk_device()->members[task->member].name,
               task->step.status);
    if (withdrawn)
        task->step.status = CL_SUCCESS;
    for (struct yk_access *access; (access = task->accesses);) {
        task->accesses = access->next_of_task;
        if (access->writes && !withdrawn)
            record_write(access, task->step.status != CL_SUCCESS);
        DL_DELETE(access->contents->accesses, access);
        yk_region_clear(&access->region);
        free(access);
    }
    for (size_t i = 0; i < task->follower_count; i++)
        if (task->followers[i])
            unblock(task->followers[i]);
    yk_event_step_over(task->event, task);
    yk_region_clear(&task->step.region);
    free((void *)task->followers);
    free(task);
}

void yk_task_finished(struct yk_step *step)
{
    struct yk_task *task = (struct yk_task *)step;
    if (step->cold)
        yk_device_guard_exit();
    yk_graph_lock();
    yk_task_retire(task);
    yk_graph_unlock();
}
