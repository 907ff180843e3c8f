#include "icd/core/task.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "icd/core/account.h"
#include "icd/core/device.h"

#include <utlist.h>

#define LOUD_FAILURES 8

struct yk_access {
    struct yk_use use;
    struct yk_band only_band; /* saves copying a region that is one range */
    struct yk_task *task;
    struct yk_contents *contents;
    size_t place;
    struct yk_access *prev, *next; /* of the same contents */
};

static struct yk_task *direct_tasks;
static size_t unfinished_runs[YK_MAX_MEMBERS];

struct yk_task *yk_task_new(struct yk_event *event, size_t member, enum yk_step_kind kind)
{
    const struct yk_device *device = yk_device();
    struct yk_task *task = malloc(sizeof *task);
    if (!task)
        return NULL;
    *task = (struct yk_task){
        .step.kind = kind,
        .event = event,
        .member = member,
        .worker = member == YK_NO_MEMBER ? device->host_worker : device->workers[member],
        .blockers = 1, /* until it is submitted */
    };
    event->unfinished_steps++;
    if (kind == YK_STEP_RUN)
        unfinished_runs[member]++;
    return task;
}

/* OpenCL does not let two queues change one object at once, so the lanes take turns at each. */
void yk_task_choose_lane(struct yk_task *task, const struct yk_memory *root)
{
    const struct yk_region *region = &task->step.region;
    struct yk_worker *link = yk_device()->link_workers[task->member];
    if (!link || !unfinished_runs[task->member] || root->storage.image.type || region->span_count ||
        yk_region_bytes(region) <= YK_SMALL_BYTES)
        return;
    const struct yk_access *access;
    DL_FOREACH(root->contents->accesses, access)
        if (access->task->worker == task->worker)
            return;
    task->worker = link;
}

/* A lane's queue is in order, so its next step need not wait for the last one to end. */
static bool same_queue(const struct yk_task *a, const struct yk_task *b)
{
    return a->worker == b->worker && a->member != YK_NO_MEMBER;
}

static bool must_follow(const struct yk_access *access, const struct yk_access *earlier)
{
    const struct yk_task *task = access->task, *before = earlier->task;
    if (earlier->place != access->place || before == task ||
        (same_queue(task, before) && before->handed_over) ||
        (before->follower_count && before->followers[before->follower_count - 1] == task))
        return false;
    if (task->member == before->member && task->worker != before->worker &&
        access->place == yk_place_of(task->member))
        return true;
    if (before->event == task->event && before->side_by_side && task->side_by_side)
        return false;
    return (earlier->use.writes || access->use.writes) &&
           yk_region_overlaps(&access->use.region, &earlier->use.region);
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
        .use = {.root = &root->storage, .writes = writes},
        .task = task,
        .contents = root->contents,
        .place = place,
    };
    LL_PREPEND(task->step.uses, &access->use);
    DL_APPEND(root->contents->accesses, access);
    if (yk_region_weight(region) == 1)
        access->use.region =
            yk_region_view(&access->only_band, region->bands->begin, region->bands->end);
    else if (!yk_region_copy(&access->use.region, region))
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

bool yk_task_is_writing(const struct yk_memory *root, size_t place, const struct yk_region *region)
{
    const struct yk_access *access;
    DL_FOREACH(root->contents->accesses, access)
        if (access->place == place && access->use.writes &&
            yk_region_overlaps(&access->use.region, region))
            return true;
    return false;
}

static void fail_if_input_is_spoiled(struct yk_task *task)
{
    for (const struct yk_use *use = task->step.uses; use && !task->step.status; use = use->next) {
        const struct yk_access *access = (const struct yk_access *)use;
        const struct yk_contents *contents = access->contents;
        if (!use->writes && (contents->ruined ||
                             (contents->spoiled &&
                              yk_region_overlaps(&contents->spoiled[access->place], &use->region))))
            task->step.status = CL_OUT_OF_RESOURCES;
    }
}

static bool is_small(const struct yk_step *step)
{
    if (step->kind == YK_STEP_CALL)
        return !step->call.function;
    if (step->kind != YK_STEP_COPY)
        return yk_region_bytes(&step->region) <= YK_SMALL_BYTES;
    return step->copy.extent[0] * step->copy.extent[1] * step->copy.extent[2] <= YK_SMALL_BYTES;
}

static void hand_over(struct yk_task *task)
{
    fail_if_input_is_spoiled(task);
    task->handed_over = true;
    if (task->member == YK_NO_MEMBER
            ? is_small(&task->step)
            : task->haste && !task->step.status && yk_worker_claim(task->worker))
        LL_PREPEND2(direct_tasks, task, next_ready);
    else
        yk_worker_submit(task->worker, &task->step);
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
    if (task->blockers > 1)
        task->haste = YK_BY_WORKER;
    unblock(task);
    return planned;
}

struct yk_task *yk_task_take_direct(void)
{
    struct yk_task *task = direct_tasks;
    if (task)
        direct_tasks = task->next_ready;
    return task;
}

bool yk_task_run_direct(struct yk_task *task)
{
    if (task->member != YK_NO_MEMBER)
        return yk_worker_start_claimed(task->worker, &task->step,
                                       task->haste == YK_DIRECT_UNWATCHED);
    task->step.started = yk_nanoseconds();
    yk_step_run_on_host(&task->step);
    task->step.finished = yk_nanoseconds();
    return true;
}

/* Whatever reads the bytes that a failed step should have written fails too, until they are
 * written anew: never wrong bytes. */
static void record_write(const struct yk_access *access, bool failed)
{
    struct yk_contents *contents = access->contents;
    if (failed && !contents->spoiled)
        contents->spoiled = calloc(YK_ALL_PLACES, sizeof *contents->spoiled);
    struct yk_region *spoiled = contents->spoiled ? &contents->spoiled[access->place] : NULL;
    if (failed)
        contents->ruined |= !spoiled || yk_region_is_empty(&access->use.region) ||
                            !yk_region_add(spoiled, &access->use.region);
    else if (spoiled)
        yk_region_remove(spoiled, &access->use.region);
}

static void retire(struct yk_task *task)
{
    fail_if_input_is_spoiled(task);
    yk_account_step(task);
    if (task->step.kind == YK_STEP_RUN)
        unfinished_runs[task->member]--;
    /* One loss fails all that is planned on top of it, which may be thousands of steps. */
    static uint64_t failures;
    if (task->step.status != CL_SUCCESS)
        yk_log(failures++ < LOUD_FAILURES ? YK_LOG_ERROR : YK_LOG_INFO,
               "a %s failed on %s with error %d",
               task->step.kind == YK_STEP_RUN    ? "launch"
               : task->step.kind == YK_STEP_CALL ? "command"
                                                 : "copy",
               task->member == YK_NO_MEMBER ? "the host" : yk_device()->members[task->member].name,
               task->step.status);
    for (struct yk_access *access; (access = (struct yk_access *)task->step.uses);) {
        task->step.uses = access->use.next;
        if (access->use.writes)
            record_write(access, task->step.status != CL_SUCCESS);
        DL_DELETE(access->contents->accesses, access);
        if (access->use.region.bands != &access->only_band)
            yk_region_clear(&access->use.region);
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

void yk_task_retire_direct(struct yk_task *task)
{
    if (task->member != YK_NO_MEMBER)
        yk_worker_end_claim(task->worker);
    if (task->step.cold)
        yk_device_guard_exit();
    retire(task);
}

void yk_task_finished(struct yk_step *step)
{
    if (step->cold)
        yk_device_guard_exit();
    yk_graph_lock();
    retire((struct yk_task *)step);
    yk_graph_unlock();
}
