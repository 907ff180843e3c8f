/* Asks the dispatcher for a launch's steps, and counts it in the report. */
#include "base/array.h"
#include "base/log.h"
#include "icd/queue/account.h"
#include "icd/queue/builds.h"
#include "icd/queue/eligibility.h"
#include "icd/queue/footprints.h"
#include "icd/queue/profile_store.h"
#include "icd/queue/tables.h"

#include <inttypes.h>

/* In launches. A failure costs less than one launch more, so this keeps the loss under 2%. */
#define LONGEST_PAUSE 63U

static const char *why_pinned(const struct yk_launch *launch)
{
    if (yk_device()->member_count == 1)
        return "there is only one member";
    if (launch->state->policy.split == YK_SPLIT_NEVER)
        return "the configuration says split: never";
    return launch->entry->facts ? NULL : launch->executable->unanalysed_because;
}

static const char *why_whole(const struct yk_launch *launch)
{
    const struct yk_kernel_facts *facts = launch->entry->facts;
    if (facts->whole_because)
        return facts->whole_because;
    return yk_run_is_uniform(&launch->run) ? NULL : "its work-groups differ in size";
}

static struct yk_request request_for(const struct yk_launch *launch)
{
    const struct yk_device *device = yk_device();
    const struct yk_kernel_policy *policy = &launch->state->policy;
    const struct yk_kernel_facts *facts = launch->entry->facts;
    const char *pinned = why_pinned(launch);
    struct yk_request request = {
        .guessed_work = launch->state->guessed_work,
        .whole_because = pinned ? pinned : why_whole(launch),
        .pinned = pinned,
        .indivisible = !facts || why_whole(launch) || policy->split == YK_SPLIT_NEVER,
        .always = policy->split == YK_SPLIT_ALWAYS,
        .curious = device->curious,
        .ratios = policy->has_ratios && !device->curious ? policy->ratios : NULL,
    };
    if (!request.whole_because && facts && facts->needs_architecture &&
        !yk_are_several(launch->willing))
        request.whole_because = "it depends on the lead's architecture, which no other member has";
    if (!request.whole_because && !request.always && launch->state->pause)
        request.whole_because = launch->state->paused_because;
    yk_builds_price(launch, &request);
    return request;
}

/* The launch as it was first planned. */
static void describe(const struct yk_launch *launch, struct yk_launch_count *count)
{
    const struct yk_task *task = &launch->task;
    memset(count->groups, 0, yk_toolchain.member_count * sizeof *count->groups);
    count->group_size = yk_grid_group_size(&task->shape.grid);
    if (!task->schedule) {
        count->groups[launch->repeated_on] = yk_grid_groups(&task->shape.grid);
        count->whole_because = task->profile->repeat_because;
        return;
    }
    const struct yk_decision *decision = &task->schedule->decision;
    for (size_t s = 0; s < decision->cut.count; s++)
        count->groups[decision->cut.slices[s].member] = yk_slice_groups(&decision->cut.slices[s]);
    count->whole_because = decision->whole_because;
}

static void log_cut(const struct yk_launch *launch, const struct yk_decision *decision)
{
    const struct yk_cut *cut = &decision->cut;
    const char *why = decision->whole_because;
    for (const struct yk_slice *slice = cut->slices; slice < cut->slices + cut->count; slice++)
        yk_debug("%s: groups %" PRIu64 " to %" PRIu64 " along axis %" PRIu64 " go to %s%s%s%s",
                 launch->entry->name, slice->begin, slice->end, cut->axis,
                 yk_device()->members[slice->member].name,
                 decision->dealt ? ", as a first guess" : "", why ? ": " : "", why ? why : "");
}

/* As it is planned, so that the report also has those that fail or never end. */
void yk_launch_count(const struct yk_launch *launch)
{
    struct yk_launch_count count;
    describe(launch, &count);
    yk_report_count_launch(yk_device()->report, launch->state->tally, &count);
    yk_account_absences(launch);
    if (launch->task.schedule)
        log_cut(launch, &launch->task.schedule->decision);
}

static enum yk_progress schedule(struct yk_launch *launch, struct yk_dispatcher *dispatcher)
{
    struct yk_task *task = &launch->task;
    yk_launch_set_key(launch);
    enum yk_progress progress = yk_launch_fetch_tables(launch, &dispatcher->planner);
    if (progress != YK_PLANNED)
        return progress;
    struct yk_request request = request_for(launch);
    progress = yk_dispatch_launch(dispatcher, task, &request);
    launch->command.begun = task->schedule;
    if (task->schedule) {
        yk_launch_count(launch);
        yk_builds_note(launch, &task->schedule->decision);
    }
    launch->state->pause -= task->schedule && launch->state->pause;
    return progress;
}

bool yk_launch_find_repeat(struct yk_launch *launch, const struct yk_dispatcher *dispatcher)
{
    struct yk_task *task = &launch->task;
    task->plan->able = yk_launch_able_members(launch, dispatcher->planner.failing);
    task->work = yk_launch_work(launch);
    task->profile = task->work > 0 ? yk_profiles_find(launch->state->profiles,
                                                      yk_profile_key(&task->shape.grid, task->work))
                                   : NULL;
    launch->repeated_on = task->profile ? yk_repeat_member(task) : YK_NO_MEMBER;
    return launch->repeated_on != YK_NO_MEMBER;
}

/* After a speculation that fails, twice as many launches run whole as after the last, and one more.
 */
static enum yk_progress resume(struct yk_launch *launch, struct yk_dispatcher *dispatcher)
{
    struct yk_kernel_state *state = launch->state;
    const struct yk_schedule *schedule = launch->task.schedule;
    enum yk_progress progress = yk_dispatch_launch(dispatcher, &launch->task, NULL);
    if (progress == YK_NOT_YET || !schedule->speculation)
        return progress;
    YK_EACH_BIT(m, schedule->discarded)
        launch->groups_run[m] = 0;
    state->pause = schedule->discarded ? state->next_pause : 0;
    state->next_pause = schedule->discarded ? YK_MIN(2 * state->pause + 1, LONGEST_PAUSE) : 0;
    memcpy(state->paused_because, schedule->reason, YK_REASON_SIZE);
    return progress;
}

static enum yk_progress plan_launch(struct yk_command *command, struct yk_dispatcher *dispatcher)
{
    struct yk_launch *launch = (struct yk_launch *)command;
    struct yk_task *task = &launch->task;
    if (command->begun) {
        command->plan.able = yk_launch_able_members(launch, dispatcher->planner.failing);
        return resume(launch, dispatcher);
    }
    enum yk_repeat way = yk_launch_find_repeat(launch, dispatcher)
                             ? yk_way_to_repeat(dispatcher, task)
                             : YK_NO_REPEAT;
    if (!way) {
        atomic_store_explicit(&command->event->queue->streak, 0, memory_order_relaxed);
        return task->profile ? schedule(launch, dispatcher) : YK_NO_MEMORY;
    }
    atomic_uint *streak = &command->event->queue->streak;
    atomic_store_explicit(streak, way == YK_REPEAT_IN_PLACE ? *streak + 1 : 0,
                          memory_order_relaxed);
    if (way == YK_REPEAT_BY_FOOTPRINT)
        yk_launch_set_key(launch);
    yk_launch_count(launch);
    return yk_dispatch_repeat(dispatcher, task, way) ? YK_PLANNED : YK_NO_MEMORY;
}

void yk_launch_note_run(struct yk_launch *launch, const struct yk_step *step)
{
    _Atomic uint64_t *refused = &launch->state->refused_group[step->member];
    uint64_t size = yk_grid_group_size(&launch->task.shape.grid);
    if (step->outcome == YK_DONE)
        launch->groups_run[step->member] += yk_box_groups(&step->box);
    else if (step->outcome == YK_REFUSED && step->error != CL_MEM_OBJECT_ALLOCATION_FAILURE &&
             (!*refused || size < *refused))
        *refused = size;
}

static const char *why_alone(const struct yk_launch *launch)
{
    const struct yk_schedule *schedule = launch->task.schedule;
    if (schedule && schedule->discarded)
        return schedule->reason;
    const struct yk_deal *deal = schedule ? schedule->deal : NULL;
    for (size_t m = 0; deal && m < YK_MAX_MEMBERS; m++)
        if (deal->hands[m].dealt == deal->total && launch->groups_run[m] == deal->total)
            return "building it for the others does not pay yet";
    return "a member refused to launch it";
}

/* A dealt launch, or a member that stood in for another, departs from the cut. Returns whether
 * several members ran it. */
static bool correct_count(const struct yk_launch *launch)
{
    struct yk_report *report = yk_device()->report;
    struct yk_launch_count count;
    describe(launch, &count);
    yk_report_uncount_launch(report, launch->state->tally, &count);
    size_t working = 0;
    for (size_t m = 0; m < yk_toolchain.member_count; m++)
        working += (count.groups[m] = launch->groups_run[m]) > 0;
    if (working > 1 || !count.whole_because)
        count.whole_because = working > 1 ? NULL : why_alone(launch);
    yk_report_count_launch(report, launch->state->tally, &count);
    return working > 1;
}

static void advise(const struct yk_launch *launch, struct yk_device *device)
{
    const struct yk_profile *profile = launch->task.profile;
    if (!yk_are_several(profile->timed & launch->willing))
        return;
    double speeds[YK_MAX_MEMBERS] = {0};
    if (device->calibrating)
        yk_calibrate(&device->dispatcher.machine, profile, speeds);
    yk_report_advise(device->report, launch->state->tally,
                     device->calibrating ? speeds : profile->weights, profile->seconds);
}

static void finish_launch(struct yk_command *command, struct yk_dispatcher *dispatcher)
{
    struct yk_launch *launch = (struct yk_launch *)command;
    struct yk_task *task = &launch->task;
    command->event->split = task->diverted && !command->plan.failure
                                ? correct_count(launch)
                                : task->schedule && task->schedule->decision.cut.count > 1;
    yk_report_count_cost(yk_device()->report, launch->state->tally, &launch->cost,
                         command->event->split);
    if (!task->schedule)
        return;
    yk_dispatch_end(dispatcher, task);
    if (yk_device()->curious)
        advise(launch, yk_device());
}

static void forfeit_launch(struct yk_command *command, struct yk_planner *planner)
{
    const struct yk_shape *shape = &((struct yk_launch *)command)->task.shape;
    for (const struct yk_view *view = shape->views; view < shape->views + shape->view_count; view++)
        if (view->written)
            yk_plan_poison(planner, &command->plan, view->buffer, view->bytes);
}

void yk_launch_prepare(struct yk_launch *launch)
{
    struct yk_command *command = &launch->command;
    command->plan.run = &launch->run;
    command->plan.task = &launch->task;
    launch->task.plan = &command->plan;
    command->views = launch->task.shape.views;
    command->view_count = launch->task.shape.view_count;
    command->make_steps = plan_launch;
    command->forfeit = forfeit_launch;
    command->finish = finish_launch;
    /* What kernels print must come out in the order of their queue. */
    command->waits_for_completion = launch->entry->facts && launch->entry->facts->prints;
}
