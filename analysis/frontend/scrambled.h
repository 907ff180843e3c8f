/* Finds the expressions that say no more than an unknown value would, as those of a hash or a
 * cipher do. They would otherwise make up nearly all of such a kernel's footprint program. */
#pragma once

#include "analysis/frontend/graph.h"

bool is_scrambled(struct node *node);
