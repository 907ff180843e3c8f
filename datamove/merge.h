/* Brings together the changes that several members make to the same bytes. Private to datamove/. */
#pragma once

#include "datamove/node.h"

/* Before the pieces: keeps the bytes as they are in the host's scratch memory. */
bool yk_merge_snapshot(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                       const struct yk_region *region);

/* From a place into its scratch memory. */
bool yk_merge_download(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                       size_t place, const struct yk_region *region);

/* After the pieces: takes these members' changes into the host's copies. */
bool yk_merge_finish(struct yk_planner *planner, struct yk_plan *plan, const struct yk_shape *shape,
                     const struct yk_layout *layout, uint32_t members);
