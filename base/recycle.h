/* Memory for what every command needs. Commands are freed in batches, which overflow the C
 * library's cache; and behind that is a lock, for which a CPU driver's threads compete. */
#pragma once

#include <stddef.h>

/* As malloc. */
void *yk_take_memory(size_t size);

/* As free, with the size that was asked for. */
void yk_recycle(void *memory, size_t size);
