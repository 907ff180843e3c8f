/* The rule on moving data: add up what staying has lost, and move once that passes the price.
 * Private to scheduler/. */
#pragma once

#include "scheduler/choice.h"

/* Returns whether the weights have changed. */
bool yk_move_if_it_pays(struct yk_choice *choice);
