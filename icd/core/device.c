#include "icd/core/device.h"

#include "base/clock.h"
#include "base/log.h"
#include "icd/core/account.h"
#include "member/thread.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Drivers register their handlers while loading and in their first few compilations. */
#define MOST_EXIT_GUARDS 64
/* Longer than a compilation, but an endless kernel must not keep the process alive. */
#define EXIT_PATIENCE_NANOSECONDS UINT64_C(20000000000)

static struct yk_device the_device;
static struct yk_discovery found; /* until the members are open */
static struct yk_roster chosen;
static _Atomic cl_device_type expected_type;
static pid_t owner;
static char *report_pattern;
static atomic_bool is_open, exiting, paused;

/* The host's first. */
static struct yk_worker *all_workers[1 + 2 * YK_MAX_MEMBERS];
static size_t worker_count;

static struct yk_worker *start_worker(struct yk_lane *lane)
{
    struct yk_worker *worker = yk_worker_start(lane, yk_task_finished);
    if (worker)
        all_workers[worker_count++] = worker;
    return worker;
}

static void *watch_workers(void *unused)
{
    for (;;) {
        nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
        for (size_t i = 1; i < worker_count; i++)
            yk_worker_check(all_workers[i]);
    }
    return unused;
}

void yk_device_count_waiter(int change)
{
    for (size_t m = 0; m < the_device.member_count; m++)
        yk_worker_count_waiter(the_device.workers[m], change);
}

/* Drivers tear down their compilers at exit, and no worker may be inside one then. */
static void stop_at_exit(void)
{
    if (getpid() != owner || atomic_exchange(&exiting, true))
        return;
    paused = true;
    uint64_t deadline = yk_nanoseconds() + EXIT_PATIENCE_NANOSECONDS;
    for (size_t i = worker_count; i-- > 0;)
        yk_worker_pause(all_workers[i], deadline);
}

static void write_records(void)
{
    yk_history_store_all();
    if (the_device.trace)
        yk_trace_close(the_device.trace);
    the_device.trace = NULL;
}

/* After the application's static destructors, which may still launch kernels. */
__attribute__((destructor)) static void write_report(void)
{
    if (getpid() != owner)
        return;
    yk_graph_at_exit(write_records);
    if (report_pattern)
        yk_report_write(the_device.report, report_pattern);
}

void yk_device_guard_exit(void)
{
    static atomic_uint guards;
    if (!exiting && guards < MOST_EXIT_GUARDS && atexit(stop_at_exit) == 0)
        guards++;
}

void yk_device_resume(void)
{
    if (!paused || !atomic_exchange(&paused, false))
        return;
    for (size_t i = 0; i < worker_count; i++)
        yk_worker_resume(all_workers[i]);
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
    device->workers[index] = start_worker(&member->lane);
    if (!device->workers[index] ||
        !yk_report_add_member(device->report, member->name, member->facts.name, member->shared)) {
        yk_warn("skipping %s, for lack of a thread or of memory", member->facts.name);
        yk_member_close(member);
        return false;
    }
    device->priors[index] = yk_prior_of(&member->facts);
    device->links[index] = device->nominal_links[index] = yk_link_nominal();
    device->link_workers[index] = member->link.queue ? start_worker(&member->link) : NULL;
    device->roster.members[index] = *choice;
    device->roster.count = ++device->member_count;
    yk_info("member %s: %s, %s memory", member->name, member->facts.name,
            member->shared ? "shared" : "private");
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
        expected_type = yk_shown_type(settings, &found.facts[chosen.members[chosen.lead].device]);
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

static void open_device(void)
{
    struct yk_device *device = &the_device;
    if (!yk_device_expected_type())
        return;
    device->report = yk_report_new();
    device->host_worker = start_worker(NULL);
    if (!device->report || !device->host_worker) {
        yk_error("no device is offered, for lack of a thread or of memory");
        return;
    }
    open_members(device);
    if (device->member_count == 0) {
        yk_error("no device is offered, as no member will open");
        return;
    }
    device->lead = &device->members[device->roster.lead];
    yk_device_make_offer(device);
    expected_type = device->type;

    const char *pattern = secure_getenv("YOKECL_REPORT");
    report_pattern = pattern && *pattern ? strdup(pattern) : NULL;
    pattern = secure_getenv("YOKECL_TRACE");
    device->trace = pattern && *pattern ? yk_trace_open(pattern) : NULL;
    if (device->trace)
        yk_account_open_trace(device);
    const char *profiling = secure_getenv("YOKECL_PROFILING");
    device->curious = profiling;
    device->calibrating = profiling && strcmp(profiling, "members") == 0;
    yk_history_restore_machine(device);
    pthread_t watch;
    if (!yk_thread_start(&watch, "watch", watch_workers, NULL))
        yk_warn("for lack of a thread, a driver that hangs will go unnoticed");
    owner = getpid();
    yk_device_guard_exit();
    is_open = true;
}

struct yk_device *yk_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_open)
        pthread_once(&once, open_device);
    return the_device.lead ? &the_device : NULL;
}
