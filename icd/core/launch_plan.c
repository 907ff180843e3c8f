/* Asks the scheduler for a launch's cut, and feeds the timings back. */
#include "base/array.h"
#include "icd/core/express.h"
#include "icd/core/launch_steps.h"
#include "icd/core/merge.h"
#include "icd/core/task.h"
#include "icd/core/verdict.h"
#include "scheduler/stream.h"

#include <math.h>

/* Launches planned ahead cannot learn from those still running, so a long one takes a third of the
 * look-ahead. Short ones need a deep queue more than they need timings. */
#define LONG_LAUNCH_WEIGHT (YK_LOOK_AHEAD / 3.0)

static bool has_fixed_ratios(const struct yk_launch *launch)
{
    return launch->entry->policy.has_ratios && !yk_device()->curious;
}

/* Fixed ratios must give the same cuts on every run, whatever has been measured. */
static const struct yk_link *links_for(const struct yk_launch *launch)
{
    return launch->entry->policy.has_ratios ? yk_device()->nominal_links : yk_device()->links;
}

/* Bytes that stay as they are move once at most, and so do results that no kernel reads. Bytes that
 * every slice reads move wherever the boundary is. */
static bool is_loose(const struct yk_launch *launch, const struct yk_layout *layout)
{
    /* Each piece would have to look through its part of a table. */
    if (launch->has_tables)
        return false;
    for (size_t r = 0; r < launch->root_count; r++) {
        const struct yk_memory *root = launch->roots[r];
        bool shared = true, alike = true;
        for (size_t s = 0; root->contents->circulates && s < layout->cut.count; s++) {
            const struct yk_touch *touch = yk_layout_touch(layout, s, r);
            const struct yk_touch *next = yk_layout_touch(layout, (s + 1) % layout->cut.count, r);
            shared &= yk_memory_place(root, layout->cut.slices[s].member) == YK_HOST;
            alike &=
                yk_region_is_empty(&touch->changed) && yk_region_covers(&next->need, &touch->need);
        }
        if (!shared && !alike)
            return false;
    }
    return true;
}

static struct yk_fitness judge(const struct yk_cut *cut, void *context)
{
    struct yk_launch *launch = context;
    const struct yk_layout *layout = yk_layout_of(launch, cut);
    if (!layout)
        return (struct yk_fitness){.why_unsafe = "memory ran out"};
    if (layout->unsafe_because[0]) {
        /* The layout may leave the cache before the scheduler is done. */
        memcpy(launch->reason, layout->unsafe_because, YK_REASON_SIZE);
        return (struct yk_fitness){.why_unsafe = launch->reason};
    }
    return (struct yk_fitness){
        .merge_seconds = layout->verdicts ? yk_merge_seconds(launch, layout, links_for(launch)) : 0,
        .independent = layout->independent,
        .loose = !has_fixed_ratios(launch) && is_loose(launch, layout),
    };
}

static void quote(const struct yk_cut *cut, struct yk_traffic *traffic, void *context)
{
    const struct yk_launch *launch = context;
    const struct yk_layout *layout = yk_layout_of(launch, cut);
    for (size_t s = 0; layout && s < cut->count; s++)
        for (size_t r = 0; r < launch->root_count; r++)
            yk_holders_quote(&launch->roots[r]->contents->holders,
                             yk_memory_place(launch->roots[r], cut->slices[s].member),
                             &yk_layout_touch(layout, s, r)->need, traffic);
}

static double work_of(const struct yk_launch *launch)
{
    struct yk_entry *entry = launch->entry;
    if (!entry->facts)
        return 1;
    if (entry->work == 0 || entry->work_key != launch->key.low) {
        entry->work_key = launch->key.low;
        entry->work = fmin(fmax(yk_kernel_work(entry->facts, &launch->grid, launch->values,
                                               &entry->work_is_guessed),
                                1),
                           1e15);
    }
    return entry->work;
}

static const char *why_pinned(const struct yk_launch *launch)
{
    if (yk_device()->member_count == 1)
        return "there is only one member";
    if (launch->entry->policy.split == YK_SPLIT_NEVER)
        return "the configuration says split: never";
    return launch->entry->facts ? NULL : launch->executable->unanalysed_because;
}

/* The kernel that wrote the largest of its buffers, other than itself. */
static const struct yk_profile *neighbour_of(const struct yk_launch *launch)
{
    const struct yk_memory *largest = NULL;
    for (size_t r = 0; r < launch->root_count; r++) {
        const struct yk_memory *root = launch->roots[r];
        const struct yk_profile *producer = root->contents->producer.profile;
        if (producer && producer != launch->profile &&
            (!largest || root->storage.size > largest->storage.size))
            largest = root;
    }
    return largest ? largest->contents->producer.profile : NULL;
}

static struct yk_request request_for(struct yk_launch *launch, double work)
{
    const struct yk_device *device = yk_device();
    const struct yk_kernel_policy *policy = &launch->entry->policy;
    const char *pinned = why_pinned(launch);
    return (struct yk_request){
        .grid = &launch->grid,
        .work = work,
        .work_is_guessed = launch->entry->work_is_guessed,
        .priors = device->priors,
        .able = yk_launch_able_members(launch),
        .lead = device->lead->index,
        .whole_because = pinned ? pinned : launch->entry->facts->whole_because,
        .pinned = pinned,
        .always = policy->split == YK_SPLIT_ALWAYS,
        .curious = device->curious,
        .ratios = has_fixed_ratios(launch) ? policy->ratios : NULL,
        .neighbour = neighbour_of(launch),
        .judge = judge,
        .judge_seconds = launch->entry->layout_seconds,
        .quote = quote,
        .links = links_for(launch),
        .context = launch,
    };
}

/* A failure ends the stream, and with it the launch. */
static void deal_piece(struct yk_launch *launch, size_t member)
{
    struct yk_event *event = launch->command.event;
    struct yk_slice piece;
    if (!event->error && yk_stream_next(launch->stream, member, &piece) &&
        !yk_plan_piece(launch, &piece))
        event->error = CL_OUT_OF_HOST_MEMORY;
}

/* Nothing is planned on top of it until the last piece has run. */
static bool open_stream(struct yk_launch *launch, const struct yk_request *request)
{
    const struct yk_cut *guess = &launch->decision.cut;
    if (launch->decision.exploring && !yk_plan_handover(launch))
        return false;
    yk_stream_open(launch->stream, request, &launch->decision);
    launch->command.plan_again = true;
    for (size_t s = 0; s < guess->count; s++)
        deal_piece(launch, guess->slices[s].member);
    return true;
}

/* As it is planned, so that the report also has those that fail or never end. */
static void count_launch(struct yk_launch *launch)
{
    struct yk_report *report = yk_device()->report;
    struct yk_entry *entry = launch->entry;
    const struct yk_cut *cut = &launch->decision.cut;
    for (const struct yk_slice *slice = cut->slices; slice < cut->slices + cut->count; slice++)
        launch->count.groups[slice->member] = slice->end - slice->begin;
    launch->count.group_size = yk_grid_group_size(&launch->grid);
    launch->count.whole_because = launch->decision.whole_because;
    if (!entry->tally && !launch->executable->is_reference)
        entry->tally = yk_report_kernel(report, entry->name);
    yk_report_count_launch(report, entry->tally, &launch->count);
}

static bool plan_launch(struct yk_command *command)
{
    struct yk_launch *launch = (struct yk_launch *)command;
    if (launch->stream)
        return true;
    bool ready, good = yk_plan_tables(launch, &ready);
    command->plan_again = good && !ready;
    if (!good || !ready)
        return good;

    double work = work_of(launch);
    launch->profile =
        yk_history_profile(launch->entry->history, yk_profile_key(&launch->grid, work));
    if (!launch->profile)
        return false;
    const struct yk_request request = request_for(launch, work);
    struct yk_decision *decision = &launch->decision;
    yk_schedule(launch->profile, &request, decision);
    count_launch(launch);
    if (decision->seconds > 0)
        command->weight =
            (unsigned)fmin(1 + decision->seconds / YK_SHORT_LAUNCH_SECONDS, LONG_LAUNCH_WEIGHT);
    launch->stream = decision->streamed ? malloc(sizeof *launch->stream) : NULL;
    if (!launch->stream)
        return yk_plan_cut(launch);
    return open_stream(launch, &request);
}

static void note_run(struct yk_launch *launch, const struct yk_task *task)
{
    const struct yk_step *step = &task->step;
    _Atomic uint64_t *refused = &launch->entry->refused_group[task->member];
    uint64_t size = yk_grid_group_size(&launch->grid);
    bool oversized = size > launch->entry->natives[task->member].group_size;
    /* What all refuse may be the launch's fault. */
    if (step->refused && (step->stand_in || oversized) && (!*refused || size < *refused))
        *refused = size;
    if (step->status == CL_SUCCESS)
        launch->groups_run[step->stand_in ? step->stand_in->index : task->member] += task->groups;
    launch->timings.running[task->member] += yk_step_seconds(step);
    launch->over_at_once = step->over_at_once && !yk_verifying();
    launch->timings.groups[task->member] += task->groups;
    if (launch->stream) {
        yk_stream_record(launch->stream, task->member, yk_step_seconds(step),
                         !step->cold && !step->untimed);
        deal_piece(launch, task->member);
    }
}

static void note_step(struct yk_command *command, const struct yk_task *task)
{
    struct yk_launch *launch = (struct yk_launch *)command;
    struct yk_timings *timings = &launch->timings;
    const struct yk_step *step = &task->step;
    launch->finished = YK_MAX(launch->finished, step->finished);
    /* A compiler at work on one member also takes a core from the others. */
    timings->unusable |= step->cold || step->untimed;
    if (step->kind == YK_STEP_RUN)
        note_run(launch, task);
    else if (step->kind == YK_STEP_COMBINE)
        timings->merging += yk_step_seconds(step);
    else if (task->member != YK_NO_MEMBER && step->kind == YK_STEP_UPLOAD)
        timings->uploading[task->member] += yk_step_seconds(step);
    else if (task->member != YK_NO_MEMBER && step->kind == YK_STEP_DOWNLOAD)
        timings->downloading[task->member] += yk_step_seconds(step);
}

/* A stream, or a member that stood in for another, departs from the cut. */
static void correct_count(struct yk_launch *launch)
{
    struct yk_launch_count *count = &launch->count;
    if (memcmp(count->groups, launch->groups_run, sizeof count->groups) == 0)
        return;
    struct yk_report *report = yk_device()->report;
    yk_report_uncount_launch(report, launch->entry->tally, count);
    size_t working = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        count->groups[m] = launch->groups_run[m];
        working += count->groups[m] > 0;
    }
    if (working == 1 && !count->whole_because)
        count->whole_because = "a member refused to launch it";
    yk_report_count_launch(report, launch->entry->tally, count);
}

static void advise(const struct yk_launch *launch)
{
    struct yk_device *device = yk_device();
    const struct yk_profile *profile = launch->profile;
    if (__builtin_popcount(yk_profile_timed(profile, launch->willing)) < 2)
        return;
    yk_report_advise(device->report, launch->entry->tally, profile->weights, profile->seconds);
    if (device->calibrating)
        yk_calibrate_priors(device->priors, profile);
}

static void learn(struct yk_command *command)
{
    struct yk_launch *launch = (struct yk_launch *)command;
    if (!launch->profile || launch->learnt)
        return;
    launch->learnt = true;
    static uint64_t last_end;
    uint64_t start = YK_MAX(last_end, command->event->times[YK_SUBMITTED]);
    last_end = YK_MAX(start, launch->finished);
    launch->timings.elapsed = (double)(last_end - start) * 1e-9;
    if (launch->stream)
        yk_stream_close(launch->stream, launch->profile, &launch->decision, &launch->timings);
    else
        yk_profile_record(launch->profile, &launch->decision, &launch->timings);
    correct_count(launch);
    command->event->split = !launch->count.whole_because;
    if (yk_device()->curious)
        advise(launch);
    const struct yk_decision *decision = &launch->decision;
    yk_express_learn(launch, launch->over_at_once && decision->cut.count == 1 &&
                                 decision->seconds < YK_SHORT_LAUNCH_SECONDS);
}

void yk_launch_prepare(struct yk_launch *launch)
{
    struct yk_command *command = &launch->command;
    command->plan = plan_launch;
    command->forfeit = yk_forfeit_launch;
    command->step_over = note_step;
    command->round_over = learn;
    command->weight = (unsigned)LONG_LAUNCH_WEIGHT;
    /* What kernels print must come out in the order of their queue. */
    command->needs_completion = launch->entry->facts && launch->entry->facts->prints;
}
