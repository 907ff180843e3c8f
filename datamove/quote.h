/* What a layout would make the members' links carry, without planning it. Pure. */
#pragma once

#include "datamove/layout.h"

/* These add copies: those before the layout can run, of one buffer and of all; and those that merge
 * its results, which go back to the members as well if they are used again. */
void yk_buffer_quote(const struct yk_shape *shape, const struct yk_layout *layout, size_t b,
                     struct yk_traffic *traffic);
void yk_layout_quote(const struct yk_shape *shape, const struct yk_layout *layout,
                     struct yk_traffic *traffic);
void yk_layout_quote_merge(const struct yk_layout *layout, struct yk_traffic *traffic);

/* Adds how the layout of that cut lies against one of its buffers. False if memory ran out. */
bool yk_quote_misfit(const struct yk_shape *shape, const struct yk_cut *cut,
                     const struct yk_layout *layout, size_t buffer, struct yk_misfit *misfit);
