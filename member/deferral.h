/* Puts off a build that has succeeded before, until the member first runs one of its kernels.
 *
 * Even from its own cache a driver takes tens of milliseconds over a build, one build at a time,
 * and many programs never have a launch that is worth splitting. What planning must know of each
 * kernel comes from the disk cache meanwhile. */
#pragma once

#include "member/build.h"

struct yk_deferral {
    struct yk_build_order order;
    char *kernels; /* for each, its limits and its name */
    size_t size;
    struct yk_source sources[];
};

/* For an order without headers. NULL unless the member is known to be able to carry it out. */
struct yk_deferral *yk_deferral_load(const struct yk_member *member,
                                     const struct yk_build_order *order);
void yk_deferral_free(struct yk_deferral *deferral);

/* Lets later processes put off this build, which has succeeded. */
void yk_deferral_store(struct yk_build *build, const struct yk_build_order *order);

/* Sets the kernel's limits. Returns false if there is none of that name. */
bool yk_deferral_describe(const struct yk_deferral *deferral, const char *name,
                          struct yk_native_kernel *kernel);
