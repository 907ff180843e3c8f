#include "icd/queue/builds.h"

#include "base/array.h"
#include "base/clock.h"
#include "icd/queue/profile_store.h"

#include <stdio.h>

struct history {
    struct yk_object object;
    struct yk_profiles *store;
    uint64_t built_at;
};

static void clear_history(void *object)
{
    yk_profiles_close(((struct history *)object)->store);
}

/* A history holds only while launches are split by the same rule, among the same members. */
static struct yk_profiles *open_store(const struct yk_executable *executable)
{
    const struct yk_device *device = yk_device();
    const struct yk_kernel_policy policy =
        yk_settings_policy(device->settings, &device->roster, "");
    char name[32];
    snprintf(name, sizeof name, "%d %x", (int)policy.split,
             policy.has_ratios ? yk_weighted_members(policy.ratios) : 0);
    return yk_profiles_open(executable->analysis, name);
}

void yk_builds_foresee(struct yk_executable *executable)
{
    struct history *history = yk_object_new(YK_OBJECT_INTERNAL, sizeof *history, clear_history);
    if (!history)
        return;
    history->store = open_store(executable);
    history->built_at = yk_nanoseconds();
    if (!history->store) {
        yk_release(history);
        return;
    }
    executable->history = &history->object;
    uint32_t members = yk_outlook_renew(yk_profiles_outlook(history->store));
    bool has_idle_core = yk_device()->dispatcher.machine.host_threads > 1;
    for (size_t m = 0; has_idle_core && m < yk_toolchain.member_count; m++)
        if (yk_has_member(members, m))
            yk_build_in_background(&executable->builds[m]);
}

/* Others are taken to need as long as the lead did. One build serves all the program's kernels. */
void yk_builds_price(const struct yk_launch *launch, struct yk_request *request)
{
    const struct yk_executable *executable = launch->executable;
    double build = executable->builds[yk_toolchain.lead->index].seconds /
                   (double)YK_MAX(executable->entries_launched, 1);
    YK_EACH_BIT(m, launch->willing) {
        bool is_put_off = yk_build_is_put_off(&executable->builds[m]);
        request->unbuilt |= (uint32_t)is_put_off << m;
        request->preparing[m] =
            (is_put_off ? build : 0) +
            (yk_has_member(launch->state->has_run, m) ? 0 : launch->state->compiling.seconds);
    }
}

void yk_builds_note(const struct yk_launch *launch, const struct yk_decision *decision)
{
    const struct yk_executable *executable = launch->executable;
    YK_EACH_BIT(m, decision->awaits_builds ? decision->wanted : 0)
        yk_build_in_background(&executable->builds[m]);
    struct history *history = (struct history *)executable->history;
    if (!history)
        return;
    struct yk_outlook *outlook = yk_profiles_outlook(history->store);
    outlook->longest_build =
        YK_MAX(outlook->longest_build, executable->builds[yk_toolchain.lead->index].seconds);
    yk_outlook_note(outlook, decision,
                    (double)(launch->task.schedule->planned_at - history->built_at) * 1e-9);
}
