/* Which launches have left a buffer's bytes where they are, and what that costs later ones. */
#pragma once

#include "icd/queue/dispatcher.h"

/* Once a launch is planned on those members, of which `last_member` should finish last. */
void yk_note_results(struct yk_dispatcher *dispatcher, const struct yk_task *task, uint32_t members,
                     size_t last_member);

/* Before a launch is planned whole. Gathering each buffer is a cost of where the kernel ran that
 * last wrote it elsewhere; and what following its neighbour loses, of where that ran. */
void yk_charge_gathering(const struct yk_dispatcher *dispatcher, const struct yk_task *task,
                         const struct yk_layout *layout, struct yk_profile *neighbour);
