/* The one device: its members, and all that feeds them. Made once, never freed. */
#pragma once

#include "icd/objects/capabilities.h"
#include "icd/queue/dispatcher.h"
#include "member/member.h"
#include "report/report.h"
#include "report/trace.h"
#include "settings/settings.h"

struct yk_device {
    struct yk_settings *settings;
    struct yk_roster roster;
    size_t member_count;
    struct yk_member members[YK_MAX_MEMBERS], *lead;
    cl_device_type type;
    struct yk_capabilities capabilities;
    bool shows_leads_vendor;
    size_t host_alignment; /* at which every shared member can use a buffer for anything */
    struct yk_report *report;
    bool curious;     /* it runs under `yokecl profile` */
    bool calibrating; /* and the kernels are that command's own, so they set the members' speeds */

    /* Under the lock. */
    struct yk_dispatcher dispatcher;
    struct yk_trace *trace; /* or NULL */
};

/* NULL if there are no members, or the configuration is wrong. Until the second has been called,
 * only queries may be answered from it: a GPU's context takes time and memory, which a program that
 * lists devices must not pay. A member that then will not open is left out. */
struct yk_device *yk_device(void);
bool yk_device_open(void);

/* An extension, or a feature of OpenCL C. */
bool yk_device_offers(const char *name);

/* The device's type, or 0 if there is none, without opening a member. Loaders count the devices of
 * every platform, and a program that goes on to use another must not pay for our contexts. */
cl_device_type yk_device_expected_type(void);

cl_device_type yk_type_of(const struct yk_device_facts *facts);
