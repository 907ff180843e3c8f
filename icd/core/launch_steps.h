/* Turns a cut into steps. Under the graph's lock. All return false if memory ran out. */
#pragma once

#include "icd/core/layout.h"

/* All of the launch, as its decision says. */
bool yk_plan_cut(struct yk_launch *launch);

/* Before a stream: brings what members are likely to need of each other to the host. Later, each
 * download would wait for a piece to end. */
bool yk_plan_handover(struct yk_launch *launch);

/* One piece of a streamed launch. It is ordered like a launch of its own. */
bool yk_plan_piece(struct yk_launch *launch, const struct yk_slice *piece);

/* Access directives may look into buffers. Sets `*ready` if the host's copies of those are current,
 * and otherwise makes the steps after which they will be. */
bool yk_plan_tables(struct yk_launch *launch, bool *ready);

/* Spoils every argument that it may write. */
void yk_forfeit_launch(struct yk_command *command);

/* Whether a launch that takes the object whole, on that member, can neither move a byte nor outdate
 * a copy; and the bookkeeping for one that does so. */
bool yk_is_in_place(const struct yk_memory *memory, size_t member, bool written);
void yk_note_use_in_place(struct yk_profile_reference user, struct yk_memory *memory, size_t member,
                          bool written);
