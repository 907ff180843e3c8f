/* Recognises the loops that add floats with nothing but exchanges: a work-item takes the sum out,
 * leaving zero, and puts it back with its own term. If it then gets more than zero, another has put
 * something there meanwhile, and it adds that in turn. */
#pragma once

#include "analysis/frontend/swaps.h"

/* Enters each loop's exchanges in `translation->swap_loops`. The one that puts back is the swap. */
void find_exchange_loops(struct translation *translation);
