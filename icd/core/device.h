/* The one device: its members, their workers, and what it offers. Made once, never freed. */
#pragma once

#include "analysis/analysis.h"
#include "member/worker.h"
#include "report/report.h"
#include "report/trace.h"
#include "scheduler/scheduler.h"
#include "settings/settings.h"

#define YK_MAX_OFFERS 32

/* Extensions or OpenCL C features. */
struct yk_offers {
    size_t count;
    cl_name_version items[YK_MAX_OFFERS];
};

struct yk_device {
    struct yk_settings *settings;
    struct yk_roster roster;
    size_t member_count;
    struct yk_member members[YK_MAX_MEMBERS], *lead;
    struct yk_worker *workers[YK_MAX_MEMBERS], *host_worker;
    struct yk_worker *link_workers[YK_MAX_MEMBERS]; /* NULL where there is no second lane */
    struct yk_prior priors[YK_MAX_MEMBERS];
    struct yk_link links[YK_MAX_MEMBERS]; /* under the graph's lock */
    struct yk_link nominal_links[YK_MAX_MEMBERS];
    struct yk_report *report;
    struct yk_trace *trace; /* or NULL; under the graph's lock */
    bool curious;           /* it runs under `yokecl profile` */
    bool calibrating;       /* and the kernels are that command's own, so they set the priors */

    cl_device_type type;
    char name[256], driver_version[64];
    struct yk_offers extensions, features;
    char extension_text[YK_MAX_OFFERS * CL_NAME_VERSION_MAX_NAME_SIZE];
    char target_text[2 * YK_MAX_OFFERS * CL_NAME_VERSION_MAX_NAME_SIZE];
    struct yk_target target;
    cl_uint compute_units, alignment;
    bool unified_memory;
};

/* Opens the members on the first call. NULL if there are none, or the configuration is wrong. */
struct yk_device *yk_device(void);

/* The device's type, or 0 if there is none, without opening a member. Loaders count the devices of
 * every platform, and a program that goes on to use another must not pay for our contexts. */
cl_device_type yk_device_expected_type(void);
cl_device_type yk_shown_type(const struct yk_settings *settings,
                             const struct yk_device_facts *lead);

/* Works out the second half of the fields from the members. */
void yk_device_make_offer(struct yk_device *device);
bool yk_offers_have(const struct yk_offers *offers, const char *name);

/* Call after a driver may have registered exit handlers, so that ours still runs before them. */
void yk_device_guard_exit(void);

/* Lets the workers go on, if the process began to exit and someone waits for them after all. */
void yk_device_resume(void);

/* Around a wait, so that the workers notice at once when a step ends. */
void yk_device_count_waiter(int change);
