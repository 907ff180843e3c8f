/* A CPU's driver works on a CL_MEM_USE_HOST_PTR buffer in place, and programs count on it: they use
 * the pointer without a map. So after each wait, the host is such a buffer's only holder. */
#pragma once

#include "icd/queue/memory.h"

/* For a new root on the application's memory, and before it goes. */
void yk_mirror_add(struct yk_memory *root);
void yk_mirror_remove(struct yk_memory *root);

/* At the end of each of the application's waits. Without the lock. */
void yk_mirror_all(void);
