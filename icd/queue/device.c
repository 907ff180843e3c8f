#include "icd/queue/device.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "executor/opencl.h"
#include "icd/program/executable.h"
#include "icd/queue/account.h"
#include "icd/queue/event.h"
#include "icd/queue/profile_store.h"
#include "icd/queue/verify_log.h"
#include "member/exit.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static struct yk_device the_device;
static struct yk_discovery found; /* until the members are open */
static struct yk_roster chosen;
static _Atomic cl_device_type expected_type;
static pid_t owner;
static char *report_pattern;
static atomic_bool is_open;

static void write_records(void)
{
    yk_profiles_store_all();
    if (the_device.trace)
        yk_trace_close(the_device.trace);
    the_device.trace = NULL;
}

/* After the application's static destructors, which may still launch kernels. */
__attribute__((destructor)) static void write_report(void)
{
    if (getpid() != owner)
        return;
    yk_backend_at_exit(write_records);
    if (report_pattern)
        yk_report_write(the_device.report, report_pattern);
}

cl_device_type yk_type_of(const struct yk_device_facts *facts)
{
    return facts->type == YK_DEVICE_CPU   ? CL_DEVICE_TYPE_CPU
           : facts->type == YK_DEVICE_GPU ? CL_DEVICE_TYPE_GPU
                                          : CL_DEVICE_TYPE_ACCELERATOR;
}

static cl_device_type shown_type(const struct yk_device_facts *lead)
{
    enum yk_shown_type shown = yk_settings_shown_type(the_device.settings);
    return shown == YK_SHOWN_AUTO  ? yk_type_of(lead)
           : shown == YK_SHOWN_GPU ? CL_DEVICE_TYPE_GPU
                                   : CL_DEVICE_TYPE_CPU;
}

static bool open_member(struct yk_device *device, const struct yk_member_choice *choice,
                        unsigned spare_cores)
{
    size_t index = device->member_count;
    struct yk_member *member = &device->members[index];
    *member = (struct yk_member){.index = index, .facts = found.facts[choice->device]};
    snprintf(member->name, sizeof member->name, "%s", choice->name);
    if (!yk_member_open(member, &found.devices[choice->device], choice->memory, spare_cores))
        return false;
    if (!yk_backend_add_member(member) ||
        !yk_report_add_member(device->report, member->name, member->facts.name, member->shared)) {
        yk_warn("skipping %s, for lack of a thread or of memory", member->facts.name);
        yk_member_close(member);
        return false;
    }
    struct yk_member_model *model = &device->dispatcher.machine.members[index];
    *model = yk_model_of(&member->facts);
    model->shared = member->shared;
    model->stages = member->stages;
    model->has_watchdog = member->has_watchdog;
    device->roster.members[index] = *choice;
    device->roster.count = ++device->member_count;
    yk_info("member %s: %s, %s memory%s", member->name, member->facts.name,
            member->shared ? "shared" : "private",
            member->stages ? ", with copies beside kernels" : "");
    return true;
}

static void choose_members(void)
{
    char error[1024];
    struct yk_settings *settings = the_device.settings =
        yk_settings_load(NULL, error, sizeof error);
    if (!settings) {
        fprintf(stderr, "%s\n", error);
        return;
    }
    yk_discover(yk_settings_drivers(settings), &found);
    yk_settings_choose(settings, found.facts, found.count, &chosen, NULL);
    if (chosen.count)
        expected_type = shown_type(&found.facts[chosen.members[chosen.lead].device]);
    else
        yk_error("no device is offered, as no member was found; see `yokecl devices`");
}

cl_device_type yk_device_expected_type(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_members);
    return expected_type;
}

static void open_members(struct yk_device *device)
{
    unsigned to_feed = 0;
    for (size_t i = 0; i < chosen.count; i++)
        to_feed += found.facts[chosen.members[i].device].type != YK_DEVICE_CPU;
    for (size_t i = 0; i < chosen.count; i++)
        if (open_member(device, &chosen.members[i], to_feed) && i == chosen.lead)
            device->roster.lead = device->member_count - 1;
    yk_discovery_clear(&found);
}

static void find_capabilities(struct yk_device *device)
{
    cl_name_version features[128];
    size_t size = 0;
    if (yk_member_query(device->lead, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features,
                        &size))
        size = 0;
    const struct yk_lead_facts lead = {
        device->lead->index, yk_member_query_text(device->lead, CL_DEVICE_EXTENSIONS), features,
        size / sizeof *features, device->lead->limits.images};
    yk_capabilities_start(&device->capabilities, &lead);
    free(lead.extensions);
    for (const struct yk_member *member = device->members;
         member < device->members + device->member_count; member++) {
        char *version = yk_member_query_text(member, CL_DRIVER_VERSION);
        yk_capabilities_add_member(&device->capabilities,
                                   &(struct yk_member_facts){member->name, version, &member->facts,
                                                             member->limits.alignment,
                                                             member->shared});
        free(version);
    }
}

static const struct yk_directive_source *directives_for(const char *kernel, size_t *count)
{
    return yk_settings_access(the_device.settings, kernel, count);
}

static bool settle(void **garbage)
{
    return yk_events_settle(&the_device.dispatcher, garbage);
}

static void open_device(void)
{
    struct yk_device *device = &the_device;
    struct yk_dispatcher *dispatcher = &device->dispatcher;
    if (!yk_device_expected_type())
        return;
    device->report = yk_report_new();
    if (!device->report ||
        !yk_backend_open(&dispatcher->executor, (struct yk_owner){settle, yk_events_dispose},
                         &dispatcher->machine.host_threads)) {
        yk_error("no device is offered, for lack of a thread or of memory");
        return;
    }
    open_members(device);
    if (device->member_count == 0) {
        yk_error("no device is offered, as no member will open");
        return;
    }
    device->lead = &device->members[device->roster.lead];
    expected_type = device->type = shown_type(&device->lead->facts);
    find_capabilities(device);
    yk_toolchain = (struct yk_toolchain){
        .members = device->members,
        .lead = device->lead,
        .member_count = device->member_count,
        .target = {device->capabilities.language_text, 300, device->lead->limits.images},
        .builds_references = yk_verifying(),
        .never_cuts =
            device->member_count == 1 && !device->lead->stages && !device->lead->has_watchdog,
        .directives_for = directives_for,
    };

    const char *pattern = secure_getenv("YOKECL_REPORT");
    report_pattern = pattern && *pattern ? strdup(pattern) : NULL;
    pattern = secure_getenv("YOKECL_TRACE");
    device->trace = pattern && *pattern ? yk_trace_open(pattern) : NULL;
    if (device->trace)
        yk_account_open_trace(device);
    const char *profiling = secure_getenv("YOKECL_PROFILING");
    device->curious = profiling;
    device->calibrating = profiling && strcmp(profiling, "members") == 0;
    yk_profiles_restore_machine(device);
    dispatcher->machine.lead = device->lead->index;
    dispatcher->nanoseconds = yk_nanoseconds;
    dispatcher->step_ended = yk_account_step;
    dispatcher->plan_advanced = yk_events_plan_advanced;
    dispatcher->times_all = device->trace;
    yk_dispatcher_open(dispatcher, device->member_count);
    owner = getpid();
    yk_guard_exit();
    is_open = true;
}

struct yk_device *yk_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_open)
        pthread_once(&once, open_device);
    return the_device.lead ? &the_device : NULL;
}
