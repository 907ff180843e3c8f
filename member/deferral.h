/* A build's order, kept until the member first runs one of the program's kernels.
 *
 * A build takes from tens of milliseconds to minutes, some drivers do only one at a time, and many
 * programs never have a launch that is worth splitting. */
#pragma once

#include "member/build.h"

struct yk_deferral {
    struct yk_build_order order;
    struct yk_source sources[];
};

/* A copy of an order without headers; NULL if memory ran out. */
struct yk_deferral *yk_deferral_new(const struct yk_build_order *order);
void yk_deferral_free(struct yk_deferral *deferral); /* takes NULL */
