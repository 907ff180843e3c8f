/* Whether a kernel's use of volatile local memory may count on work-items running in lock step. It
 * does not if barriers stand between each write and every access of another work-item to its place.
 */
#pragma once

#include "analysis/frontend/translation.h"

/* While an instruction that may touch local memory is translated. */
void note_local_access(struct translation *translation, LLVMValueRef pointer, struct node *offset,
                       uint64_t size, unsigned effects);

/* Once the body is translated. */
bool needs_lock_step(const struct translation *translation);
