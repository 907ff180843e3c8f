/* Finds the buffers that a kernel takes indices from, and those that it uses them on. */
#pragma once

#include "analysis/frontend/translation.h"

/* Gives the integers that are loaded from a buffer, `distance` (NULL for 0) past the pointer,
 * nodes that say where they come from. */
void load_from_buffer(struct translation *translation, LLVMValueRef pointer, struct node *distance,
                      struct value *result);

/* Once the body is translated: sets the parameters' `holds_indices` and `is_indexed`. */
void find_indices(struct translation *translation);
