/* Copies that one place makes by itself. */
#pragma once

#include "datamove/node.h"

/* From the first byte to just past the last. */
struct yk_span yk_rect_addresses(const struct yk_rect *rect, const uint64_t extent[3]);

/* Fetches the source, unless that is the application's memory, and copies it on the host. */
bool yk_copy_on_host(struct yk_planner *planner, struct yk_plan *plan,
                     const struct yk_transfer *transfer);

/* Between two objects. Each member copies what it holds, and the host the rest, so that nothing
 * crosses a link. */
bool yk_copy_where_held(struct yk_planner *planner, struct yk_plan *plan,
                        const struct yk_transfer *transfer);

/* After steps that wrote those parts side by side: where they overlap, each has been entered as the
 * only holder in turn. */
bool yk_enter_parts(struct yk_buffer *buffer, const struct yk_region parts[YK_PLACES]);
