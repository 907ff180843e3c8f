#include "icd/queue/workload.h"

#include "base/array.h"

void yk_workload_add(struct yk_workload *workload, const struct yk_step *run)
{
    struct yk_span *busy = &workload->busy;
    workload->worked += run->finished - run->started;
    *busy = (struct yk_span){busy->end ? YK_MIN(busy->begin, run->started) : run->started,
                             YK_MAX(busy->end, run->finished)};
    if (run->cold && run->delay > workload->compiling.end - workload->compiling.begin)
        workload->compiling = (struct yk_span){run->started - run->delay, run->started};
}

static uint64_t overlap(struct yk_span a, struct yk_span b)
{
    uint64_t end = YK_MIN(a.end, b.end);
    return end - YK_MIN(end, YK_MAX(a.begin, b.begin));
}

static uint64_t held_up(const struct yk_workload workloads[YK_MAX_MEMBERS],
                        const struct yk_machine *machine, size_t member)
{
    uint64_t held = 0;
    YK_EACH_BIT(other, machine->members[member].same_driver)
        held = YK_MAX(held, overlap(workloads[member].busy, workloads[other].compiling));
    return YK_MIN(held, workloads[member].worked);
}

void yk_drop_held_timings(const struct yk_workload workloads[YK_MAX_MEMBERS],
                          const struct yk_machine *machine, struct yk_timings *timings)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (held_up(workloads, machine, m) > workloads[m].worked / 2)
            timings->seconds[m] = timings->groups[m] = timings->pieces[m] = 0;
}

uint64_t yk_longest_work(const struct yk_workload workloads[YK_MAX_MEMBERS],
                         const struct yk_machine *machine)
{
    uint64_t longest = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        longest = YK_MAX(longest, workloads[m].worked - held_up(workloads, machine, m));
    return longest;
}
