/* Small experiments that find out what a driver really does. */
#pragma once

#include "member/member.h"

/* Whether the driver describes arguments only under -cl-kernel-arg-info. Takes a build. */
bool yk_probe_withholds_argument_info(const struct yk_member *member);

/* Whether rect reads, writes and copies move the right bytes. It uses the kernels' queue. */
bool yk_probe_rects(struct yk_member *member);

/* Whether kernels see the right bytes through a sub-buffer. Takes a build, unless the disk cache
 * knows. */
bool yk_probe_views(struct yk_member *member);
bool yk_probe_windows(struct yk_member *member);

/* Whether a device that calls its memory the host's still copies pinned memory much quicker. */
bool yk_probe_pinning(const struct yk_member *member);
