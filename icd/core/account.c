#include "icd/core/account.h"

/* After the host's lane, each member has these in the timeline. */
enum lane {
    LAUNCHES,
    LINK,
    SECOND_LINK,
    LANES_PER_MEMBER,
};

static size_t lane_of(size_t member, enum lane lane)
{
    return member == YK_NO_MEMBER ? 0 : 1 + member * LANES_PER_MEMBER + lane;
}

void yk_account_open_trace(const struct yk_device *device)
{
    yk_trace_name_lane(device->trace, 0, "host", "");
    for (size_t m = 0; m < device->member_count; m++) {
        const char *name = device->members[m].name;
        yk_trace_name_lane(device->trace, lane_of(m, LAUNCHES), name, "");
        yk_trace_name_lane(device->trace, lane_of(m, LINK), name, "link");
        if (device->link_workers[m])
            yk_trace_name_lane(device->trace, lane_of(m, SECOND_LINK), name,
                               "link, beside launches");
    }
}

static void trace(const struct yk_task *task, bool transfer)
{
    static const char *const names[] = {
        [YK_STEP_UPLOAD] = "upload", [YK_STEP_DOWNLOAD] = "download", [YK_STEP_FILL] = "fill",
        [YK_STEP_COPY] = "copy",     [YK_STEP_CALL] = "call",         [YK_STEP_COMBINE] = "merge",
    };
    const struct yk_device *device = yk_device();
    const struct yk_step *step = &task->step;
    struct yk_trace_span span = {
        .lane = lane_of(task->member, LAUNCHES),
        .name = names[step->kind],
        .started = step->started,
        .finished = step->finished,
        .unit = "bytes",
        .amount = yk_region_bytes(&step->region),
    };
    if (step->kind == YK_STEP_RUN) {
        span.name = task->name;
        span.unit = "work_groups";
        span.amount = task->groups;
    } else if (step->kind == YK_STEP_COPY) {
        span.amount = step->copy.extent[0] * step->copy.extent[1] * step->copy.extent[2];
    } else if (transfer && task->member == YK_NO_MEMBER) {
        span.name = names[YK_STEP_COPY];
    } else if (transfer) {
        span.lane = lane_of(task->member,
                            task->worker == device->workers[task->member] ? LINK : SECOND_LINK);
    }
    yk_trace_add(device->trace, &span);
}

void yk_account_step(const struct yk_task *task)
{
    struct yk_device *device = yk_device();
    const struct yk_step *step = &task->step;
    bool up = step->kind == YK_STEP_UPLOAD, down = step->kind == YK_STEP_DOWNLOAD;
    if (device->trace)
        trace(task, up || down);
    if (task->member == YK_NO_MEMBER)
        return;
    uint64_t bytes = (up || down) && !step->status ? yk_region_bytes(&step->region) : 0;
    double seconds = yk_step_seconds(step);
    yk_report_count_step(device->report, step->stand_in ? step->stand_in->index : task->member,
                         up ? bytes : 0, down ? bytes : 0, seconds);
    if (bytes && seconds > 0 && !step->untimed)
        yk_link_record(&device->links[task->member], bytes, seconds);
}
