/* Steps on their way to the executor, and back. */
#include "icd/queue/dispatcher.h"

#include "base/array.h"
#include "icd/queue/survey.h"

#include <math.h>
#include <utlist.h>

/* Each new step is compared with the accesses to its buffers, so planning stops at so many; and
 * sooner once there are enough commands to keep every lane busy. */
#define MOST_ACCESSES 1024
#define ENOUGH_COMMANDS 32

static void price_chunks(struct yk_dispatcher *dispatcher, size_t m)
{
    const struct yk_machine *machine = &dispatcher->machine;
    dispatcher->planner.chunk_cost[m] = yk_chunk_cost(machine, m);
    if (m != YK_NO_MEMBER && machine->members[m].stages)
        dispatcher->planner.least_staged[m] = yk_staging_cost(machine, m);
}

static void learn_link(struct yk_dispatcher *dispatcher, const struct yk_step *step)
{
    struct yk_machine *machine = &dispatcher->machine;
    size_t m = step->phase == YK_PHASE_PACK ? YK_NO_MEMBER : step->member;
    double seconds = yk_step_seconds(step);
    struct yk_load load = {0};
    yk_load_add(&load, &step->region);
    if (step->phase == YK_PHASE_LINK && !step->direct)
        load.ranges = load.rows = 0;
    if (step->phase == YK_PHASE_LAND)
        yk_estimate_add(&machine->members[m].fixed, seconds);
    else
        yk_link_record(m == YK_NO_MEMBER ? &machine->host : &machine->members[m].link, &load,
                       seconds);
    price_chunks(dispatcher, m);
}

static void learn_run(const struct yk_step *step)
{
    struct yk_task *task = step->plan->task;
    struct yk_schedule *schedule = task->schedule;
    task->diverted |= step->outcome != YK_DONE;
    if (!schedule || step->again)
        return;
    uint64_t groups = yk_box_groups(&step->box);
    bool usable = step->outcome == YK_DONE && step->timed && !step->cold;
    if (schedule->deal)
        yk_deal_record(schedule->deal, step->member, groups,
                       step->outcome == YK_DONE && step->timed ? yk_step_seconds(step) : 0, usable);
    schedule->timings.cold |= !usable;
    if (step->outcome == YK_DONE && step->timed)
        yk_workload_add(&schedule->workloads[step->member], step);
    if (usable) {
        schedule->timings.seconds[step->member] += yk_step_seconds(step);
        schedule->timings.groups[step->member] += groups;
        schedule->timings.pieces[step->member]++;
    }
}

static void take_report(struct yk_step *step, void *context)
{
    struct yk_dispatcher *dispatcher = context;
    struct yk_plan *plan = step->plan;
    bool succeeded = step->outcome <= YK_DONE;
    if (step->kind == YK_STEP_RUN || step->kind == YK_STEP_FENCE) {
        double *backlog = &dispatcher->machine.members[step->member].backlog;
        *backlog = fmax(*backlog - step->seconds, 0);
    }
    if (step->kind == YK_STEP_RUN)
        learn_run(step);
    else if (succeeded && step->timed && !step->cold && yk_step_is_transfer(step))
        learn_link(dispatcher, step);
    /* As on any driver, a launch starts once its data is there. Programs tune themselves by that.
     */
    if (succeeded && step->timed && (!plan->task || step->kind == YK_STEP_RUN))
        plan->started = plan->started ? YK_MIN(plan->started, step->started) : step->started;
    if (succeeded && step->timed)
        plan->finished = YK_MAX(plan->finished, step->finished);
    dispatcher->step_ended(step);
    if (step->outcome)
        yk_planner_retire(&dispatcher->planner, step);
    dispatcher->plan_advanced(plan);
}

void yk_dispatcher_open(struct yk_dispatcher *dispatcher, size_t member_count)
{
    struct yk_machine *machine = &dispatcher->machine;
    struct yk_planner *planner = &dispatcher->planner;
    machine->host.is_memory = true;
    dispatcher->executor.report = take_report;
    dispatcher->executor.context = dispatcher;
    for (size_t m = 0; m < member_count; m++)
        price_chunks(dispatcher, m);
    price_chunks(dispatcher, YK_NO_MEMBER);
    planner->first_place =
        member_count == 1 && !machine->members[0].shared ? yk_place_of(0) : YK_HOST;
}

void yk_dispatcher_close(struct yk_dispatcher *dispatcher)
{
    yk_survey_free(dispatcher->survey);
    free(dispatcher->planner.waits);
    for (size_t i = 0; i < (size_t)YK_MAX_MEMBERS * YK_POOLS; i++)
        yk_pool_clear(&dispatcher->executor.pools[i / YK_POOLS][i % YK_POOLS]);
}

bool yk_dispatcher_is_ready(const struct yk_dispatcher *dispatcher)
{
    const struct yk_planner *planner = &dispatcher->planner;
    return !planner->undone && !dispatcher->speculating && planner->access_count < MOST_ACCESSES &&
           YK_MIN(planner->access_count / 2, planner->plan_count) < ENOUGH_COMMANDS;
}

static void expect_run(struct yk_dispatcher *dispatcher, struct yk_step *step)
{
    const struct yk_task *task = step->plan->task;
    const struct yk_schedule *schedule = task->schedule;
    double per_group =
        task->profile->repeat_rate * task->work * (double)yk_grid_group_size(&task->shape.grid);
    bool known = true, alone = true;
    if (schedule) {
        const struct yk_hand *hand = schedule->deal ? &schedule->deal->hands[step->member] : NULL;
        per_group = hand && hand->pace > 0 ? hand->pace
                                           : schedule->decision.seconds_per_group[step->member];
        known = yk_has_member(task->profile->timed, step->member);
        alone = schedule->decision.cut.count == 1;
    }
    step->seconds = per_group * (double)yk_box_groups(&step->box);
    step->brief = known && alone && step->seconds < YK_BRIEF_SECONDS;
    step->timed |= schedule != NULL;
    step->watched = !known || !alone || step->seconds >= YK_SPLIT_SECONDS || step->again;
    dispatcher->machine.members[step->member].backlog += step->seconds;
    dispatcher->planned_seconds[step->member] += step->seconds;
}

static void expect_copy(const struct yk_dispatcher *dispatcher, struct yk_step *step)
{
    const struct yk_machine *machine = &dispatcher->machine;
    const struct yk_task *task = step->plan->task;
    bool on_host = step->member == YK_NO_MEMBER;
    const struct yk_link *link = on_host ? &machine->host : &machine->members[step->member].link;
    struct yk_load load = {0};
    if (yk_step_is_transfer(step))
        yk_load_add(&load, &step->region);
    else
        load.bytes = yk_step_bytes(step);
    load.copies = 0;
    step->seconds = yk_link_seconds(link, &load);
    step->brief = step->seconds < YK_BRIEF_SECONDS &&
                  !(task && task->schedule && task->schedule->decision.cut.count > 1);
    step->watched = step->seconds >= YK_SPLIT_SECONDS;
    step->timed |= !on_host || task || step->seconds >= YK_HAND_OFF_SECONDS;
}

void yk_dispatch_steps(struct yk_dispatcher *dispatcher)
{
    struct yk_step *steps = dispatcher->planner.made, *step;
    dispatcher->planner.made = NULL;
    DL_FOREACH(steps, step) {
        step->timed = step->plan->timed || dispatcher->times_all;
        if (step->kind == YK_STEP_RUN)
            expect_run(dispatcher, step);
        else if (step->kind == YK_STEP_FENCE)
            step->brief = true;
        else
            expect_copy(dispatcher, step);
    }
    yk_executor_add(&dispatcher->executor, steps);
}

static void note_replaced(const struct yk_step *step, void *context)
{
    const struct yk_dispatcher *dispatcher = context;
    dispatcher->plan_advanced(step->plan);
}

void yk_dispatcher_recover(struct yk_dispatcher *dispatcher)
{
    if (!dispatcher->planner.undone || dispatcher->executor.unfinished)
        return;
    yk_planner_recover(&dispatcher->planner, note_replaced, dispatcher);
    yk_dispatch_steps(dispatcher);
}
