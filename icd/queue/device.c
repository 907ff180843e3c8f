#include "icd/queue/device.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "executor/opencl.h"
#include "icd/program/executable.h"
#include "icd/queue/account.h"
#include "icd/queue/builds.h"
#include "icd/queue/capacity.h"
#include "icd/queue/event.h"
#include "icd/queue/profile_store.h"
#include "icd/queue/verify_log.h"
#include "member/abilities.h"
#include "member/exit.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static struct yk_device listed, the_device;
static struct yk_discovery found; /* until the members are open */
static struct yk_roster chosen;
static _Atomic cl_device_type expected_type;
static pid_t owner;
static char *report_pattern;
static _Atomic(struct yk_device *) current;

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

static bool open_member(struct yk_device *device, const struct yk_member *described,
                        const struct yk_member_choice *choice)
{
    size_t index = device->member_count;
    struct yk_member *member = memcpy(&device->members[index], described, sizeof *member);
    member->index = index;
    if (!yk_member_open(member))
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
    for (size_t other = 0; other < index; other++) {
        bool is_same = device->members[other].platform == member->platform;
        model->same_driver |= (uint32_t)is_same << other;
        device->dispatcher.machine.members[other].same_driver |= (uint32_t)is_same << index;
    }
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
    struct yk_settings *settings = listed.settings = the_device.settings =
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

static bool find_capabilities(struct yk_device *device)
{
    const struct yk_vendor_device vendor = yk_member_vendor(device->lead);
    cl_name_version versions[256];
    size_t size = 0;
    if (yk_member_query(device->lead, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof versions, versions,
                        &size))
        size = 0;
    cl_bool uneven = device->lead->limits.language == 200;
    yk_member_query(device->lead, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, sizeof uneven, &uneven,
                    NULL);
    const struct yk_lead_facts lead = {device->lead->index, yk_device_features(&vendor), versions,
                                       size / sizeof *versions, uneven};
    if (!lead.features)
        return false;
    yk_capabilities_start(&device->capabilities, &lead);
    free(lead.features);
    for (const struct yk_member *member = device->members;
         member < device->members + device->member_count; member++) {
        char *version = yk_member_query_text(member, CL_DRIVER_VERSION);
        yk_capabilities_add_member(&device->capabilities,
                                   &(struct yk_member_facts){member->name, version, &member->facts,
                                                             member->limits.alignment,
                                                             member->shared});
        free(version);
    }
    return true;
}

/* Programs pick kernels by the vendor, and those may hold only on its hardware. */
static bool may_show_leads_vendor(const struct yk_device *device)
{
    enum yk_identity identity = yk_settings_identity(device->settings);
    bool alike = device->lead->facts.type == YK_DEVICE_GPU && !device->lead->facts.simulated;
    for (size_t m = 0; m < device->member_count; m++)
        alike &= device->members[m].architecture == device->lead->architecture ||
                 device->roster.members[m].ratio == 0;
    return identity == YK_IDENTITY_AUTO ? alike : identity == YK_IDENTITY_LEAD;
}

/* Once its members are known. */
static bool present(struct yk_device *device)
{
    if (device->member_count == 0) {
        yk_error("no device is offered, as no member will open");
        return false;
    }
    device->lead = &device->members[device->roster.lead];
    expected_type = device->type = shown_type(&device->lead->facts);
    device->shows_leads_vendor = may_show_leads_vendor(device);
    if (!find_capabilities(device)) {
        yk_error("no device is offered, as its lead does not list its features");
        return false;
    }
    device->host_alignment = device->capabilities.alignment;
    for (struct yk_member *member = device->members;
         member < device->members + device->member_count; member++) {
        yk_member_follow(member, device->lead);
        while (device->host_alignment < member->limits.image_base_alignment * sizeof(cl_float4))
            device->host_alignment *= 2;
    }
    return true;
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
    device->report = yk_report_new();
    if (!device->report ||
        !yk_backend_open(&dispatcher->executor, (struct yk_owner){settle, yk_events_dispose},
                         &dispatcher->machine.host_threads)) {
        yk_error("no device is offered, for lack of a thread or of memory");
        return;
    }
    for (size_t m = 0; m < listed.member_count; m++)
        if (open_member(device, &listed.members[m], &listed.roster.members[m]) &&
            m == listed.roster.lead)
            device->roster.lead = device->member_count - 1;
    if (!present(device))
        return;
    const struct yk_vendor_device lead = yk_member_vendor(device->lead);
    yk_toolchain = (struct yk_toolchain){
        .members = device->members,
        .lead = device->lead,
        .member_count = device->member_count,
        .target = {device->capabilities.language_text, 300, device->lead->limits.images},
        .builds_references = yk_verify_open(device->report),
        .never_cuts =
            device->member_count == 1 && !device->lead->stages && !device->lead->has_watchdog,
        .hidden_features = yk_device_hidden_features(&lead),
        .directives_for = directives_for,
        .foresee = yk_builds_foresee,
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
    yk_capacity_open_rooms(device);
    yk_dispatcher_open(dispatcher, device->member_count);
    owner = getpid();
    yk_guard_exit();
    current = device;
}

bool yk_device_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_device);
    return current == &the_device;
}

static void list_device(void)
{
    if (!yk_device_expected_type())
        return;
    unsigned to_feed = 0;
    for (size_t i = 0; i < chosen.count; i++)
        to_feed += found.facts[chosen.members[i].device].type != YK_DEVICE_CPU;
    for (size_t i = 0; i < chosen.count; i++) {
        const struct yk_member_choice *choice = &chosen.members[i];
        size_t index = listed.member_count;
        struct yk_member *member = &listed.members[index];
        *member = (struct yk_member){.index = index, .facts = found.facts[choice->device]};
        snprintf(member->name, sizeof member->name, "%s", choice->name);
        if (!yk_member_describe(member, &found.devices[choice->device], choice->memory, to_feed))
            continue;
        listed.roster.members[index] = *choice;
        listed.roster.count = ++listed.member_count;
        listed.roster.lead = i == chosen.lead ? index : listed.roster.lead;
    }
    yk_discovery_clear(&found);
    /* CPUs open in no time, and one that will not is then never offered. */
    if (!to_feed)
        yk_device_open();
    else if (present(&listed))
        current = &listed;
}

struct yk_device *yk_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!current)
        pthread_once(&once, list_device);
    return current;
}

bool yk_device_offers(const char *name)
{
    const struct yk_capabilities *capabilities = &yk_device()->capabilities;
    return yk_names_have(&capabilities->features, name) ||
           yk_names_have(&capabilities->extensions, name);
}
