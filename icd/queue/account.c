#include "icd/queue/account.h"

#include "base/array.h"
#include "base/log.h"
#include "icd/queue/capacity.h"
#include "icd/queue/eligibility.h"
#include "icd/queue/witness.h"

/* After the host's lane, each member has these in the timeline. */
enum lane {
    LAUNCHES,
    LINK,
    STAGED_UPLOADS,
    STAGED_DOWNLOADS,
    LANES_PER_MEMBER,
};

static size_t lane_of(size_t member, enum lane lane)
{
    return member == YK_NO_MEMBER ? 0 : 1 + member * LANES_PER_MEMBER + lane;
}

void yk_account_open_trace(const struct yk_device *device)
{
    static const char *const roles[] = {"", "link", "uploads", "downloads"};
    yk_trace_name_lane(device->trace, 0, "host", "");
    for (size_t m = 0; m < device->member_count; m++)
        for (enum lane lane = 0; lane <= (device->members[m].stages ? STAGED_DOWNLOADS : LINK);
             lane++)
            yk_trace_name_lane(device->trace, lane_of(m, lane), device->members[m].name,
                               roles[lane]);
}

static bool crosses_link(const struct yk_step *step)
{
    return yk_step_is_transfer(step) && step->member != YK_NO_MEMBER &&
           (step->phase == YK_PHASE_WHOLE || step->phase == YK_PHASE_LINK);
}

static void trace(struct yk_trace *timeline, const struct yk_step *step)
{
    static const char *const names[] = {
        [YK_STEP_UPLOAD] = "copy", [YK_STEP_DOWNLOAD] = "copy", [YK_STEP_FILL] = "fill",
        [YK_STEP_COPY] = "copy",   [YK_STEP_CALL] = "call",     [YK_STEP_MERGE] = "merge",
    };
    struct yk_trace_span span = {
        .lane = lane_of(step->phase == YK_PHASE_PACK ? YK_NO_MEMBER : step->member, LAUNCHES),
        .name = names[step->kind],
        .started = step->started,
        .finished = step->finished,
        .unit = "bytes",
        .amount = yk_step_bytes(step),
    };
    bool up = step->kind == YK_STEP_UPLOAD;
    if (step->kind == YK_STEP_RUN) {
        span.name = ((const struct yk_launch *)step->plan)->entry->name;
        span.unit = "work_groups";
        span.amount = yk_box_groups(&step->box);
    } else if (crosses_link(step)) {
        span.name = up ? "upload" : "download";
        span.lane = lane_of(step->member, !step->staged ? LINK
                                          : up          ? STAGED_UPLOADS
                                                        : STAGED_DOWNLOADS);
    } else if (step->staged) {
        span.name = step->phase == YK_PHASE_PACK ? "stage" : "land";
    }
    yk_trace_add(timeline, &span);
}

static void log_fault(const struct yk_device *device, const struct yk_step *step)
{
    const char *what = step->kind == YK_STEP_RUN || step->kind == YK_STEP_FENCE ? "launch" : "copy";
    const char *name = device->members[step->member].name;
    if (step->outcome == YK_REFUSED && step->kind != YK_STEP_DOWNLOAD)
        yk_info("%s refuses a %s (error %d)", name, what, step->error);
    else
        yk_log(yk_has_member(device->dispatcher.planner.failing, step->member) ? YK_LOG_INFO
                                                                               : YK_LOG_WARN,
               "a %s failed on %s, which gets no more work that another member can do", what, name);
}

/* The first piece counts as compiling, less what a later one shows its work to have taken. */
static void note_compiling(struct yk_kernel_state *state, const struct yk_step *step,
                           const struct yk_computing *piece)
{
    struct yk_computing *first = &state->compiling;
    if (!state->has_run) {
        *first = *piece;
        first->seconds += (double)step->delay * 1e-9;
    } else if (first->operations > 0 && step->timed && !step->cold) {
        double work = piece->seconds / piece->operations * first->operations;
        *first = (struct yk_computing){.seconds = YK_MAX(first->seconds - work, 0)};
    }
    state->has_run |= 1U << step->member;
}

static void charge_launch(const struct yk_step *step, uint64_t bytes)
{
    struct yk_launch *launch = (struct yk_launch *)step->plan;
    *(step->kind == YK_STEP_UPLOAD ? &launch->cost.bytes_in : &launch->cost.bytes_out) += bytes;
    if (step->kind != YK_STEP_RUN)
        return;
    const struct yk_computing piece = {
        yk_step_seconds(step), launch->task.work * (double)(yk_box_groups(&step->box) *
                                                            yk_grid_group_size(launch->run.grid))};
    struct yk_computing *sum = step->cold ? &launch->cost.cold : &launch->cost.warm;
    sum->seconds += piece.seconds;
    sum->operations += piece.operations;
    note_compiling(launch->state, step, &piece);
    if (launch->witness && launch->task.schedule)
        yk_witness_note(launch->witness, &launch->task.shape, step);
}

void yk_account_absences(const struct yk_launch *launch)
{
    const struct yk_device *device = yk_device();
    YK_EACH_BIT(m, ((1U << device->member_count) - 1) & ~launch->command.plan.able) {
        const struct yk_absence absence =
            yk_launch_absence(launch, m, device->dispatcher.planner.failing);
        yk_report_count_absence(device->report, launch->state->tally, m, &absence);
    }
}

void yk_account_step(const struct yk_step *step)
{
    struct yk_device *device = yk_device();
    if (step->kind == YK_STEP_RUN && step->outcome)
        yk_launch_note_run((struct yk_launch *)step->plan, step);
    if (step->outcome == YK_REFUSED || step->outcome == YK_FAILED)
        log_fault(device, step);
    if (step->outcome > YK_DONE)
        return;
    if (device->trace && step->timed)
        trace(device->trace, step);
    if (step->member == YK_NO_MEMBER || step->phase == YK_PHASE_PACK)
        return;
    uint64_t bytes = crosses_link(step) ? yk_step_bytes(step) : 0;
    bool up = step->kind == YK_STEP_UPLOAD;
    yk_report_count_step(device->report, step->member, up ? bytes : 0, up ? 0 : bytes,
                         yk_step_seconds(step));
    yk_capacity_count(device, step->member);
    if (step->plan->run)
        charge_launch(step, bytes);
}
