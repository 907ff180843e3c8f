/* A launch, from the scheduler's decision to its pieces. */
#include "icd/queue/dispatcher.h"

#include "base/array.h"
#include "base/recycle.h"
#include "datamove/quote.h"
#include "datamove/speculation.h"
#include "icd/queue/judging.h"
#include "icd/queue/producers.h"
#include "icd/queue/stream.h"
#include "icd/queue/survey.h"
#include "scheduler/pipeline.h"

#include <math.h>
#include <stdio.h>

/* Then one is timed, and the scheduler has its say. */
#define REPEATS 255

double yk_task_operations(const struct yk_task *task)
{
    const struct yk_grid *grid = &task->shape.grid;
    return task->work * (double)(yk_grid_groups(grid) * yk_grid_group_size(grid));
}

size_t yk_repeat_member(const struct yk_task *task)
{
    const struct yk_profile *profile = task->profile;
    return profile->repeats && yk_has_member(task->plan->able, profile->repeat_member) &&
                   (profile->repeat_operations == 0 ||
                    profile->repeat_operations == yk_task_operations(task))
               ? profile->repeat_member
               : YK_NO_MEMBER;
}

enum yk_repeat yk_way_to_repeat(const struct yk_dispatcher *dispatcher, const struct yk_task *task)
{
    size_t member = task->profile->repeat_member;
    if (yk_launch_is_in_place(&task->shape, member))
        return YK_REPEAT_IN_PLACE;
    if (task->plan->windowing.are_needed)
        return YK_NO_REPEAT;
    /* Otherwise there may be a better member, or copies to hide. */
    if (yk_are_several(task->plan->able))
        return yk_count_detour(&dispatcher->planner, &task->shape, member) ? YK_REPEAT_INTO_PLACE
                                                                           : YK_NO_REPEAT;
    return dispatcher->machine.members[member].stages ? YK_NO_REPEAT : YK_REPEAT_BY_FOOTPRINT;
}

static void note_repeat(struct yk_dispatcher *dispatcher, const struct yk_task *task)
{
    task->profile->repeats--;
    task->profile->launches++;
    size_t member = task->profile->repeat_member;
    yk_note_results(dispatcher, task, 1U << member, member);
}

double yk_note_fenced(struct yk_dispatcher *dispatcher, struct yk_task *task, struct yk_step *fence)
{
    double seconds = task->profile->repeat_rate * yk_task_operations(task);
    fence->seconds += seconds;
    dispatcher->machine.members[fence->member].backlog += seconds;
    dispatcher->planned_seconds[fence->member] += seconds;
    note_repeat(dispatcher, task);
    return seconds;
}

static bool plan_cut(struct yk_dispatcher *dispatcher, struct yk_task *task,
                     const struct yk_cut *cut, const struct yk_pieces *pieces, uint64_t send_home)
{
    struct yk_layout *layout = yk_layout_of(&task->shape, cut, pieces);
    /* Footprints are not exact, so those of small pieces might disagree with their slices'. */
    bool fits = true;
    if (layout && pieces && !yk_layout_fits(&dispatcher->planner, task, layout, &fits))
        return false;
    if (layout && pieces &&
        (!fits || layout->unsafe_because[0] || layout->verdicts || layout->synchronises))
        layout = yk_layout_of(&task->shape, cut, NULL);
    return layout && !layout->stakes &&
           yk_plan_pieces(&dispatcher->planner, task->plan, &task->shape, layout, pieces,
                          send_home);
}

bool yk_dispatch_repeat(struct yk_dispatcher *dispatcher, struct yk_task *task, enum yk_repeat way)
{
    size_t member = task->profile->repeat_member;
    struct yk_cut cut;
    yk_cut_whole(&task->shape.grid, member, &cut);
    struct yk_planner *planner = &dispatcher->planner;
    bool good = way == YK_REPEAT_IN_PLACE
                    ? yk_plan_in_place(planner, task->plan, &task->shape, member)
                : way == YK_REPEAT_INTO_PLACE
                    ? yk_plan_into_place(planner, task->plan, &task->shape, member)
                    : plan_cut(dispatcher, task, &cut, NULL, 0);
    yk_dispatch_steps(dispatcher);
    note_repeat(dispatcher, task);
    return good;
}

/* The results of a first launch are taken to be wanted. */
static double bytes_to_be_read(const struct yk_task *task)
{
    double bytes = task->profile->bytes_usually_read;
    for (size_t v = 0; task->profile->launches == 1 && v < task->shape.view_count; v++)
        bytes +=
            task->shape.views[v].written ? (double)yk_region_bytes(task->shape.views[v].bytes) : 0;
    return bytes;
}

/* Returns whether the slice is to be cut at all. */
static bool choose_pieces(const struct yk_machine *machine, const struct yk_task *task,
                          const struct yk_slice *slice, const struct yk_traffic *traffic,
                          double seconds_per_group, struct yk_pieces *pieces)
{
    size_t m = slice->member;
    const struct yk_link *link = &machine->members[m].link;
    double groups = (double)yk_slice_groups(slice);
    struct yk_slice_cost cost = {
        .groups = yk_slice_groups(slice),
        .computing = seconds_per_group * groups,
        .uploading =
            yk_link_seconds(link, &traffic->in[m]) + yk_link_seconds(link, &traffic->ahead[m]),
        .downloading = bytes_to_be_read(task) * yk_link_per_byte(link) * groups /
                       (double)yk_grid_groups(&task->shape.grid),
        .missing = traffic->ahead[m].bytes ? 1 : traffic->missing[m],
    };
    for (size_t other = 0; traffic->in[m].bytes && other < YK_MAX_MEMBERS; other++)
        cost.gathering = fmax(cost.gathering,
                              yk_link_seconds(&machine->members[other].link, &traffic->out[other]));
    *pieces = yk_choose_pieces(machine, m, &cost);
    return pieces->count > 1 || pieces->edge > 0;
}

/* An application that waits for a launch before it reads the results leaves nothing to hide the
 * download behind. So what it has twice read that way comes home with the pieces. */
static uint64_t results_to_send_home(const struct yk_task *task)
{
    struct yk_profile *profile = task->profile;
    uint64_t buffers = profile->read_late & profile->read_late_before;
    profile->read_late_before = profile->read_late;
    profile->read_late = 0;
    YK_EACH_BIT(b, buffers)
        if (b >= task->shape.buffer_count || yk_tracked(task->shape.buffers[b])->mappings)
            buffers &= ~(UINT64_C(1) << b);
    return buffers;
}

static bool plan_decision(struct yk_dispatcher *dispatcher, struct yk_task *task)
{
    const struct yk_decision *decision = &task->schedule->decision;
    const struct yk_cut *cut = &decision->cut;
    uint64_t send_home = results_to_send_home(task);
    struct yk_pieces pieces[YK_MAX_MEMBERS];
    bool in_pieces = false;
    for (size_t s = 0; decision->divisible && s < cut->count; s++)
        in_pieces |= choose_pieces(&dispatcher->machine, task, &cut->slices[s], &decision->traffic,
                                   decision->seconds_per_group[cut->slices[s].member], &pieces[s]);
    return plan_cut(dispatcher, task, cut, in_pieces ? pieces : NULL, in_pieces ? send_home : 0);
}

/* Each portion is planned like a launch of its own, so one that meets another's bytes waits. */
static bool plan_portion(struct yk_dispatcher *dispatcher, struct yk_task *task,
                         const struct yk_slice *portion)
{
    struct yk_schedule *schedule = task->schedule;
    const struct yk_cut cut = {schedule->decision.cut.axis, 1, {*portion}};
    const struct yk_layout *layout = yk_layout_of(&task->shape, &cut, NULL);
    if (!layout)
        return false;
    struct yk_traffic traffic = {0};
    struct yk_pieces pieces;
    yk_layout_quote(&task->shape, layout, &traffic);
    double pace = schedule->deal->hands[portion->member].pace;
    bool in_pieces =
        pace > 0 && choose_pieces(&dispatcher->machine, task, portion, &traffic, pace, &pieces);
    return plan_cut(dispatcher, task, &cut, in_pieces ? &pieces : NULL, 0);
}

/* The data ends up where the groups were dealt, so those shares are put in force, unless a
 * member was still compiling. */
static enum yk_progress deal(struct yk_dispatcher *dispatcher, struct yk_task *task)
{
    struct yk_schedule *schedule = task->schedule;
    struct yk_deal *deal = schedule->deal;
    if (deal->active & task->plan->able)
        deal->active &= task->plan->able;
    struct yk_slice portion;
    YK_EACH_BIT(m, deal->active)
        while (yk_deal_next(deal, m, &portion))
            if (!plan_portion(dispatcher, task, &portion))
                return YK_NO_MEMORY;
    if (deal->left > 0)
        return YK_NOT_YET;
    if (schedule->decision.cut.count > 1) {
        struct yk_profile *profile = task->profile;
        bool untimed = false;
        double weights[YK_MAX_MEMBERS], sum = 0;
        for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
            profile->shares[m] = (double)deal->hands[m].dealt / (double)deal->total;
            untimed |= deal->hands[m].dealt && deal->hands[m].pace == 0;
            sum += weights[m] = deal->hands[m].dealt ? deal->hands[m].guess : 0;
        }
        for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
            weights[m] /= sum;
        yk_profile_adopt(profile, untimed ? weights : profile->shares, 1);
        schedule->decision.generation = profile->generation;
        task->diverted = true;
    }
    return YK_PLANNED;
}

/* Later, each download would wait for a portion to end. */
static enum yk_progress open_deal(struct yk_dispatcher *dispatcher, struct yk_task *task,
                                  const struct yk_request *request)
{
    struct yk_schedule *schedule = task->schedule;
    const struct yk_layout *layout = yk_layout_of(&task->shape, &schedule->decision.cut, NULL);
    schedule->deal = layout ? malloc(sizeof *schedule->deal) : NULL;
    if (!schedule->deal)
        return YK_NO_MEMORY;
    yk_deal_open(schedule->deal, request, &schedule->decision.cut,
                 !task->profile->timed && !request->curious);
    return yk_plan_gathering(&dispatcher->planner, task->plan, &task->shape, layout)
               ? deal(dispatcher, task)
               : YK_NO_MEMORY;
}

/* Ratios and `always` promise the same cut for the same launch, whatever ran before it. */
static void allow_repeats(const struct yk_task *task, const struct yk_request *request)
{
    struct yk_profile *profile = task->profile;
    const struct yk_decision *decision = &task->schedule->decision;
    size_t member = decision->cut.slices[0].member;
    bool is_open = yk_are_several(request->able) && !request->whole_because;
    bool repeats =
        decision->cut.count == 1 && yk_has_member(profile->timed, member) && !profile->settling &&
        !request->curious &&
        decision->seconds_per_group[member] * (double)yk_grid_groups(request->grid) <
            YK_SPLIT_SECONDS &&
        !(is_open && (request->always || decision->whole_because == task->schedule->reason));
    profile->repeats = repeats ? REPEATS : 0;
    for (size_t b = 0; !repeats && b < task->shape.buffer_count; b++)
        task->shape.buffers[b]->fragments.detours = 0;
    if (!repeats)
        return;
    profile->repeat_member = member;
    profile->repeat_rate = profile->last_seconds > 0
                               ? profile->last_seconds / yk_task_operations(task)
                               : profile->whole[member].computing.median;
    profile->repeat_operations = is_open && request->ratios ? yk_task_operations(task) : 0;
    snprintf(profile->repeat_because, sizeof profile->repeat_because, "%s",
             decision->whole_because);
}

static enum yk_progress begin(struct yk_dispatcher *dispatcher, struct yk_task *task,
                              struct yk_request *request)
{
    struct yk_judging judging;
    yk_judging_open(&judging, dispatcher, task, request);
    request->machine = &dispatcher->machine;
    request->grid = &task->shape.grid;
    request->work = task->work;
    request->able = task->plan->able;
    /* Such a launch is long, and trying another cut would move all its data. */
    request->always |= task->plan->windowing.are_needed;
    if (yk_wants_timings(task->profile, request))
        return YK_NOT_YET;
    struct yk_schedule *schedule = task->schedule = yk_take_memory(sizeof *schedule);
    if (!schedule)
        return YK_NO_MEMORY;
    memset(schedule, 0, sizeof *schedule);
    struct yk_decision *decision = &schedule->decision;
    yk_schedule(task->profile, request, decision);
    task->profile->unfinished++;
    schedule->planned_at = dispatcher->nanoseconds();
    if (judging.failed)
        return YK_NO_MEMORY;
    allow_repeats(task, request);
    yk_survey_launch(dispatcher, task, request);
    if (decision->dealt)
        return open_deal(dispatcher, task, request);
    struct yk_layout *layout = yk_layout_of(&task->shape, &decision->cut, NULL);
    bool fits;
    if (!layout || !yk_layout_fits(&dispatcher->planner, task, layout, &fits))
        return YK_NO_MEMORY;
    task->profile->overruns = layout->overruns;
    if (decision->cut.count == 1)
        yk_charge_gathering(dispatcher, task, layout, judging.neighbour);
    if (!fits)
        return yk_stream(dispatcher, task);
    if (layout->stakes)
        return yk_dispatch_speculation(dispatcher, task, layout);
    return plan_decision(dispatcher, task) ? YK_PLANNED : YK_NO_MEMORY;
}

enum yk_progress yk_dispatch_launch(struct yk_dispatcher *dispatcher, struct yk_task *task,
                                    struct yk_request *request)
{
    if (dispatcher->speculating && dispatcher->speculating != task)
        return YK_NOT_YET;
    enum yk_progress progress = !task->schedule           ? begin(dispatcher, task, request)
                                : dispatcher->speculating ? yk_dispatch_outcome(dispatcher, task)
                                : task->schedule->stream  ? yk_stream(dispatcher, task)
                                                          : deal(dispatcher, task);
    yk_dispatch_steps(dispatcher);
    if (progress != YK_PLANNED)
        return progress;
    const struct yk_cut *cut = &task->schedule->decision.cut;
    const struct yk_member_model *members = dispatcher->machine.members;
    size_t last = cut->slices[0].member;
    for (size_t s = 1; s < cut->count; s++)
        last = members[cut->slices[s].member].backlog > members[last].backlog
                   ? cut->slices[s].member
                   : last;
    yk_note_results(dispatcher, task, yk_weighted_members(task->profile->shares), last);
    return YK_PLANNED;
}

/* A driver compiles before a launch starts, and programs that tune themselves by their events count
 * on that. Here another member may have started long before. */
static void leave_out_compiling(struct yk_plan *plan, uint64_t longest)
{
    if (longest && longest < plan->finished - plan->started)
        plan->started = plan->finished - longest;
}

void yk_dispatch_end(struct yk_dispatcher *dispatcher, struct yk_task *task)
{
    struct yk_schedule *schedule = task->schedule;
    if (!schedule)
        return;
    uint64_t start = YK_MAX(dispatcher->last_end, schedule->planned_at);
    dispatcher->last_end = YK_MAX(start, task->plan->finished);
    schedule->timings.elapsed = (double)(dispatcher->last_end - start) * 1e-9;
    if (schedule->timings.cold)
        yk_drop_held_timings(schedule->workloads, &dispatcher->machine, &schedule->timings);
    yk_profile_record(task->profile, &dispatcher->machine, &schedule->decision, &schedule->timings);
    task->profile->unfinished--;
    if (schedule->timings.cold)
        leave_out_compiling(task->plan, yk_longest_work(schedule->workloads, &dispatcher->machine));
    if (task->profile->last_seconds >= YK_SPLIT_SECONDS)
        task->profile->repeats = 0;
    dispatcher->speculating = dispatcher->speculating == task ? NULL : dispatcher->speculating;
    yk_speculation_free(schedule->speculation);
    free(schedule->stream);
    free(schedule->deal);
    yk_recycle(schedule, sizeof *schedule);
    task->schedule = NULL;
}
