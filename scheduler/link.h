/* How fast bytes cross between the host and a private member. Pure. */
#pragma once

#include "base/traffic.h"

#include <stdbool.h>

struct yk_link {
    double seconds_per_byte, seconds_per_copy;
    bool measured; /* the first of the two */
};

struct yk_link yk_link_nominal(void);
void yk_link_record(struct yk_link *link, uint64_t bytes, double seconds);
double yk_link_seconds(const struct yk_link *link, const struct yk_load *load);

/* Links work side by side, but bytes must reach the host before they can leave it. */
double yk_traffic_seconds(const struct yk_link links[YK_MAX_MEMBERS],
                          const struct yk_traffic *traffic);
