/* A build that is put off, until the member first runs one of the program's kernels or until it is
 * asked for in the background.
 *
 * A build takes from tens of milliseconds to minutes, some drivers do only one at a time, and many
 * programs never have a launch that is worth splitting. */
#pragma once

#include "member/build.h"

/* With a copy of an order without headers; NULL if memory ran out. Releasing takes NULL, and never
 * waits. */
struct yk_deferral *yk_deferral_new(const struct yk_member *member,
                                    const struct yk_build_order *order);
void yk_deferral_release(struct yk_deferral *deferral);

/* One thread carries these out in turn, and the process does not end in the midst of one. */
void yk_deferral_begin(struct yk_deferral *deferral);
bool yk_deferral_is_over(const struct yk_deferral *deferral);

/* Gives the build its outcome, unless it has a program or is refused. That may take the build. */
void yk_deferral_collect(struct yk_deferral *deferral, struct yk_build *build);
