/* Puts off a build that has succeeded before, until the member first runs one of its kernels.
 *
 * Even from its own cache a driver takes tens of milliseconds over a build, one build at a time,
 * and many programs never have a launch that is worth splitting. The disk cache knows which kernels
 * the member will have. */
#pragma once

#include "member/build.h"

struct yk_deferral {
    struct yk_build_order order;
    char *kernel_names; /* NULL if it has never been built */
    struct yk_source sources[];
};

/* For an order without headers. NULL unless it is unwanted, or known to succeed. */
struct yk_deferral *yk_deferral_load(const struct yk_build *build,
                                     const struct yk_build_order *order);
void yk_deferral_free(struct yk_deferral *deferral);

/* Lets later processes put off this build, which has succeeded. */
void yk_deferral_store(const struct yk_build *build, const struct yk_build_order *order);
