/* A launch whose layout has stakes: all other planning waits until it is known what came of it. */
#include "icd/queue/dispatcher.h"

#include "base/array.h"
#include "datamove/speculation.h"
#include "datamove/stakes.h"

#include <string.h>

enum yk_progress yk_dispatch_speculation(struct yk_dispatcher *dispatcher, struct yk_task *task,
                                         struct yk_layout *layout)
{
    struct yk_speculation **speculation = &task->schedule->speculation;
    if (!yk_speculation_open(&dispatcher->planner, task->plan, &task->shape, layout, speculation))
        return YK_NO_MEMORY;
    dispatcher->speculating = *speculation ? task : NULL;
    return *speculation ? YK_NOT_YET : YK_PLANNED;
}

/* An anchor runs the slices that were discarded, behind its own. */
static bool run_again(struct yk_dispatcher *dispatcher, struct yk_task *task)
{
    struct yk_schedule *schedule = task->schedule;
    const struct yk_stakes *stakes = yk_speculation_stakes(schedule->speculation);
    const struct yk_cut *cut = &schedule->decision.cut;
    uint32_t able = task->plan->able, anchors = stakes->anchors;
    size_t member = (size_t)__builtin_ctz(able & anchors ? able & anchors : able ? able : anchors);
    memcpy(schedule->reason, stakes->reason, YK_REASON_SIZE);
    task->diverted = true;
    for (const struct yk_slice *slice = cut->slices; slice < cut->slices + cut->count; slice++) {
        if (!yk_has_member(schedule->discarded, slice->member))
            continue;
        const struct yk_cut again = {cut->axis, 1, {{member, slice->begin, slice->end}}};
        struct yk_layout *layout = yk_layout_of(&task->shape, &again, NULL);
        if (!layout ||
            !yk_plan_pieces(&dispatcher->planner, task->plan, &task->shape, layout, false, 0))
            return false;
    }
    return true;
}

enum yk_progress yk_dispatch_outcome(struct yk_dispatcher *dispatcher, struct yk_task *task)
{
    struct yk_schedule *schedule = task->schedule;
    if (task->plan->unfinished)
        return YK_NOT_YET;
    dispatcher->speculating = NULL;
    return yk_speculation_settle(&dispatcher->planner, task->plan, schedule->speculation,
                                 &schedule->discarded) &&
                   (!schedule->discarded || run_again(dispatcher, task))
               ? YK_PLANNED
               : YK_NO_MEMORY;
}
