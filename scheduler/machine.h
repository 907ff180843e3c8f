/* What the cost model knows of the members, apart from any kernel. Pure. */
#pragma once

#include "base/device_facts.h"
#include "base/traffic.h"
#include "scheduler/estimate.h"

/* A copy takes a latency, and a time for each byte, row and further range. All zeroes: all are
 * nominal. */
struct yk_link {
    struct yk_estimate latency, per_byte, per_row, per_range;
    bool is_memory; /* a processor copies, with no bus between */
};

void yk_link_record(struct yk_link *link, const struct yk_load *load, double seconds);
double yk_link_latency(const struct yk_link *link);
double yk_link_per_byte(const struct yk_link *link);
double yk_link_seconds(const struct yk_link *link, const struct yk_load *load);

struct yk_member_model {
    double operations_per_second; /* to expect of a kernel that it has not run */
    bool calibrated;              /* that is from `yokecl profile`, not from its stated figures */
    uint64_t groups_at_once;
    bool shared, stages, has_watchdog;
    uint32_t same_driver; /* a bit for each other member that has it */
    struct yk_link link;
    struct yk_estimate fixed; /* seconds of any command for its kernels' lane, as landings show */
    double backlog;           /* expected seconds of its pieces that are not over */
};

double yk_fixed_seconds(const struct yk_member_model *model);

struct yk_machine {
    size_t lead;
    struct yk_member_model members[YK_MAX_MEMBERS];
    struct yk_link host; /* one thread's copies */
    size_t host_threads;
    double seconds; /* of all launches that have been timed */
};

struct yk_member_model yk_model_of(const struct yk_device_facts *facts);

/* Links work side by side, but bytes must reach the host before they can leave it. With a NULL
 * machine, every link is nominal. */
double yk_traffic_seconds(const struct yk_machine *machine, const struct yk_traffic *traffic);

/* In bytes copied over that link or, for YK_NO_MEMBER, on the host: what one more chunk of a
 * transfer costs, and what its way through the staging lanes does. */
uint64_t yk_chunk_cost(const struct yk_machine *machine, size_t member);
uint64_t yk_staging_cost(const struct yk_machine *machine, size_t member);
