/* Takes the cut in which another kernel has just written the data. Private to scheduler/. */
#pragma once

#include "scheduler/choice.h"

/* Returns whether the weights have changed. */
bool yk_join_neighbour(struct yk_choice *choice);

/* Where all kernels of a loop follow, none could shift. Their distances then grow with each launch,
 * until one of them leads. */
void yk_note_neighbour(struct yk_profile *profile, const struct yk_profile *neighbour);
