/* Asks the scheduler for a launch's cut, turns it into steps, and feeds the timings back. */
#include "base/array.h"
#include "base/log.h"
#include "icd/core/layout.h"
#include "icd/core/task.h"

#include <inttypes.h>
#include <math.h>

/* Launches planned ahead cannot learn from those still running, so a long one takes a third of the
 * look-ahead. Short ones need a deep queue more than they need timings. */
#define LONG_LAUNCH_WEIGHT (YK_LOOK_AHEAD / 3)
#define SHORT_LAUNCH_SECONDS 200e-6

static const char *why_unsafe(const struct yk_cut *cut, void *context)
{
    const struct yk_layout *layout = yk_layout_of(context, cut);
    if (!layout)
        return "memory ran out";
    return layout->unsafe_because[0] ? layout->unsafe_because : NULL;
}

static double price(const struct yk_cut *cut, void *context)
{
    const struct yk_launch *launch = context;
    if (launch->all_shared)
        return 0;
    const struct yk_layout *layout = yk_layout_of(launch, cut);
    struct yk_traffic traffic = {0};
    for (size_t s = 0; layout && s < cut->count; s++)
        for (size_t r = 0; r < launch->root_count; r++)
            yk_holders_quote(&launch->roots[r]->contents->holders,
                             yk_memory_place(launch->roots[r], cut->slices[s].member),
                             &yk_layout_touch(layout, s, r)->need, &traffic);

    const struct yk_device *device = yk_device();
    double seconds = 0;
    for (size_t m = 0; m < device->member_count; m++) {
        /* Fixed ratios must give the same cuts on every run, whatever has been measured. */
        struct yk_link link =
            launch->entry->policy.has_ratios ? yk_link_nominal() : device->links[m];
        seconds += (double)traffic.bytes[yk_place_of(m)] * link.seconds_per_byte +
                   (double)traffic.copies[yk_place_of(m)] * link.seconds_per_copy;
    }
    return seconds;
}

static double work_of(const struct yk_launch *launch)
{
    struct yk_entry *entry = launch->entry;
    if (!entry->facts)
        return 1;
    if (entry->work == 0 || entry->work_key != launch->key[0]) {
        entry->work_key = launch->key[0];
        entry->work =
            fmin(fmax(yk_kernel_work(entry->facts, &launch->grid, launch->values), 1), 1e15);
    }
    return entry->work;
}

static const char *why_never_split(const struct yk_launch *launch)
{
    if (yk_device()->member_count == 1)
        return "there is only one member";
    if (launch->entry->policy.split == YK_SPLIT_NEVER)
        return "the configuration says split: never";
    return launch->entry->facts ? launch->entry->facts->whole_because
                                : launch->executable->unanalysed_because;
}

static struct yk_request request_for(struct yk_launch *launch)
{
    const struct yk_device *device = yk_device();
    const struct yk_kernel_policy *policy = &launch->entry->policy;
    return (struct yk_request){
        .grid = &launch->grid,
        .work = work_of(launch),
        .priors = device->priors,
        .able = launch->able,
        .lead = device->lead->index,
        .whole_because = why_never_split(launch),
        .always = policy->split == YK_SPLIT_ALWAYS,
        .ratios = policy->has_ratios ? policy->ratios : NULL,
        .why_unsafe = why_unsafe,
        .price = price,
        .context = launch,
    };
}

static void log_round(const struct yk_launch *launch)
{
    const struct yk_decision *decision = &launch->decision;
    for (size_t s = 0; s < decision->cut.count; s++) {
        const struct yk_slice *slice = &decision->cut.slices[s];
        yk_debug("%s: groups %" PRIu64 " to %" PRIu64 " along axis %" PRIu64 " go to %s%s%s",
                 launch->entry->name, slice->begin, slice->end, decision->cut.axis,
                 yk_device()->members[slice->member].name, decision->whole_because ? ": " : "",
                 decision->whole_because ? decision->whole_because : "");
    }
}

static void count_launch(const struct yk_launch *launch)
{
    struct yk_report *report = yk_device()->report;
    struct yk_entry *entry = launch->entry;
    size_t working = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        working += launch->groups_run[m] > 0;
    launch->command.event->split = working > 1;
    if (launch->executable->is_reference)
        return;
    if (!entry->tally)
        entry->tally = yk_report_kernel(report, entry->name);
    yk_report_count_launch(report, entry->tally, launch->groups_run,
                           yk_grid_group_size(&launch->grid),
                           working > 1 ? NULL : launch->whole_because);
}

static bool fetch_inputs(struct yk_launch *launch, const struct yk_layout *layout)
{
    for (size_t s = 0; s < layout->cut.count; s++)
        for (size_t r = 0; r < launch->root_count; r++)
            if (!yk_task_fetch(launch->command.event, launch->roots[r],
                               yk_memory_place(launch->roots[r], layout->cut.slices[s].member),
                               &yk_layout_touch(layout, s, r)->need))
                return false;
    return true;
}

/* Whether the member has yet to show that it can launch this, while another could stand in. */
static bool is_unproven(const struct yk_launch *launch, size_t member)
{
    const struct yk_entry *entry = launch->entry;
    uint64_t size = yk_grid_group_size(&launch->grid);
    return size > entry->proven_group[member] && launch->able & ~(1U << member) &&
           (member != yk_device()->lead->index || size > entry->natives[member].group_size);
}

static bool run_slice(struct yk_launch *launch, const struct yk_layout *layout, size_t index)
{
    const struct yk_slice *slice = &layout->cut.slices[index];
    struct yk_task *task = yk_task_new(launch->command.event, slice->member, YK_STEP_RUN);
    if (!task)
        return false;
    task->slice = index;
    task->tentative = is_unproven(launch, slice->member);
    launch->command.plan_again |= task->tentative;
    launch->groups_run[slice->member] += slice->end - slice->begin;
    struct yk_run *run = &task->step.run;
    run->kernel = &launch->entry->natives[slice->member];
    run->bindings = launch->bindings;
    run->binding_count = launch->entry->formal_count;
    run->rewritten = launch->entry->facts != NULL;
    run->grid = &launch->grid;
    run->box_count = yk_slice_boxes(&launch->grid, layout->cut.axis, slice, run->boxes);

    bool good = true;
    for (size_t r = 0; good && r < launch->root_count; r++) {
        struct yk_memory *root = launch->roots[r];
        const struct yk_touch *touch = yk_layout_touch(layout, index, r);
        size_t place = yk_memory_place(root, slice->member);
        good =
            yk_task_reads(task, root, place, &touch->need) &&
            yk_task_writes(task, root, place, &touch->written) &&
            (task->tentative || yk_holders_write(&root->contents->holders, place, &touch->written));
    }
    return yk_task_submit(task, good);
}

static bool decide_first_round(struct yk_launch *launch)
{
    const struct yk_request request = request_for(launch);
    launch->profile = yk_entry_profile(launch->entry, yk_profile_key(request.grid, request.work));
    if (!launch->profile)
        return false;
    launch->decision = yk_schedule(launch->profile, &request);
    if (launch->decision.trial)
        launch->trial = launch->decision.cut;
    double expected = yk_expected_seconds(launch->profile, &request);
    if (expected > 0 && expected < SHORT_LAUNCH_SECONDS)
        launch->command.weight = 1;
    return true;
}

/* Leaves the decision without slices when all groups have been given out. */
static void decide_later_round(struct yk_launch *launch)
{
    const struct yk_request request = request_for(launch);
    if (launch->refused.count) {
        launch->decision = yk_schedule_again(launch->profile, &request, &launch->refused);
    } else if (launch->trial.count) {
        launch->decision = yk_schedule_rest(launch->profile, &request, &launch->trial);
        launch->trial.count = 0;
    } else {
        launch->decision = (struct yk_decision){.partial = true};
    }
}

static bool plan_round(struct yk_launch *launch)
{
    log_round(launch);
    if (launch->decision.whole_because)
        snprintf(launch->whole_because, sizeof launch->whole_because, "%s",
                 launch->decision.whole_because);
    launch->command.plan_again = launch->trial.count > 0;
    launch->timings = (struct yk_timings){0};
    launch->refused = (struct yk_cut){.axis = launch->decision.cut.axis};

    /* Every copy is planned before any run, so that no member waits behind another's slice. */
    const struct yk_layout *layout = yk_layout_of(launch, &launch->decision.cut);
    bool good = layout && fetch_inputs(launch, layout);
    for (size_t s = 0; good && s < layout->cut.count; s++)
        good = run_slice(launch, layout, s);
    return good;
}

static bool plan_launch(struct yk_command *command)
{
    struct yk_launch *launch = (struct yk_launch *)command;
    if (launch->profile)
        decide_later_round(launch);
    else if (!decide_first_round(launch))
        return false;
    if (launch->decision.cut.count && !plan_round(launch))
        return false;
    if (!command->plan_again)
        count_launch(launch);
    return true;
}

static void note_run(struct yk_launch *launch, const struct yk_task *task)
{
    struct yk_entry *entry = launch->entry;
    uint64_t size = yk_grid_group_size(&launch->grid);
    size_t m = task->member;
    launch->timings.slice_seconds[task->slice] = yk_step_seconds(&task->step);
    launch->timings.slice_cold[task->slice] = task->step.cold || task->step.refused;
    if (!task->step.refused) {
        entry->proven_group[m] = YK_MAX(entry->proven_group[m], size);
        return;
    }
    if ((task->tentative || size > entry->natives[m].group_size) &&
        (!entry->refused_group[m] || size < entry->refused_group[m]))
        entry->refused_group[m] = size;
    if (!task->tentative)
        return;
    const struct yk_slice *slice = &launch->decision.cut.slices[task->slice];
    launch->refused.slices[launch->refused.count++] = *slice;
    launch->groups_run[m] -= slice->end - slice->begin;
    /* If all refuse, the last is asked once more, and then fails the launch. */
    if (launch->able != 1U << m)
        launch->able &= ~(1U << m);
}

static void note_step(struct yk_command *command, const struct yk_task *task)
{
    struct yk_timings *timings = &((struct yk_launch *)command)->timings;
    double seconds = yk_step_seconds(&task->step);
    if (task->step.kind == YK_STEP_RUN) {
        note_run((struct yk_launch *)command, task);
    } else if (task->step.kind == YK_STEP_UPLOAD) {
        timings->upload_seconds[task->member] += seconds;
    } else if (task->step.kind == YK_STEP_DOWNLOAD) {
        timings->download_seconds[task->member] += seconds;
    }
}

static void learn(struct yk_command *command)
{
    struct yk_launch *launch = (struct yk_launch *)command;
    yk_profile_record(launch->profile, &launch->decision, &launch->timings);
}

void yk_launch_prepare(struct yk_launch *launch)
{
    struct yk_command *command = &launch->command;
    command->plan = plan_launch;
    command->step_over = note_step;
    command->round_over = learn;
    command->weight = LONG_LAUNCH_WEIGHT;
    /* What kernels print must come out in the order of their queue. */
    command->needs_completion = launch->entry->facts && launch->entry->facts->prints;
}
