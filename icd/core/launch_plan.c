/* Asks the scheduler for a launch's cut, turns it into steps, and feeds the timings back. */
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

static void count_round(struct yk_launch *launch)
{
    const struct yk_decision *decision = &launch->decision;
    const struct yk_device *device = yk_device();
    struct yk_entry *entry = launch->entry;
    for (size_t s = 0; s < decision->cut.count; s++) {
        const struct yk_slice *slice = &decision->cut.slices[s];
        launch->groups_run[slice->member] += slice->end - slice->begin;
        yk_debug("%s: groups %" PRIu64 " to %" PRIu64 " along axis %" PRIu64 " go to %s%s%s",
                 entry->name, slice->begin, slice->end, decision->cut.axis,
                 device->members[slice->member].name, decision->whole_because ? ": " : "",
                 decision->whole_because ? decision->whole_because : "");
    }
    if (decision->trial)
        return;
    if (!entry->tally)
        entry->tally = yk_report_kernel(device->report, entry->name);
    yk_report_count_launch(device->report, entry->tally, launch->groups_run,
                           yk_grid_group_size(&launch->grid),
                           decision->partial ? NULL : decision->whole_because);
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

static bool run_slice(struct yk_launch *launch, const struct yk_layout *layout, size_t index)
{
    const struct yk_slice *slice = &layout->cut.slices[index];
    struct yk_task *task = yk_task_new(launch->command.event, slice->member, YK_STEP_RUN);
    if (!task)
        return false;
    task->slice = index;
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
        good = yk_task_reads(task, root, place, &touch->need) &&
               yk_task_writes(task, root, place, &touch->written) &&
               yk_holders_write(&root->contents->holders, place, &touch->written);
    }
    return yk_task_submit(task, good);
}

static bool plan_launch(struct yk_command *command)
{
    struct yk_launch *launch = (struct yk_launch *)command;
    const struct yk_request request = request_for(launch);
    if (launch->profile) {
        launch->decision = yk_schedule_rest(launch->profile, &request, &launch->decision.cut);
    } else {
        launch->profile =
            yk_entry_profile(launch->entry, yk_profile_key(request.grid, request.work));
        if (!launch->profile)
            return false;
        launch->decision = yk_schedule(launch->profile, &request);
        double expected = yk_expected_seconds(launch->profile, &request);
        if (expected > 0 && expected < SHORT_LAUNCH_SECONDS)
            command->weight = 1;
    }
    command->plan_again = launch->decision.trial;
    launch->timings = (struct yk_timings){0};
    count_round(launch);

    /* Every copy is planned before any run, so that no member waits behind another's slice. */
    const struct yk_layout *layout = yk_layout_of(launch, &launch->decision.cut);
    bool good = layout && fetch_inputs(launch, layout);
    for (size_t s = 0; good && s < layout->cut.count; s++)
        good = run_slice(launch, layout, s);
    return good;
}

static void note_step(struct yk_command *command, const struct yk_task *task)
{
    struct yk_timings *timings = &((struct yk_launch *)command)->timings;
    double seconds = yk_step_seconds(&task->step);
    if (task->step.kind == YK_STEP_RUN) {
        timings->slice_seconds[task->slice] = seconds;
        timings->slice_cold[task->slice] = task->step.cold;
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
