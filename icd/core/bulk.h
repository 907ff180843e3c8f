/* Large reads and writes of one range, which may pass straight between the application's memory and
 * the members that hold or need the bytes. Under the graph's lock. */
#pragma once

#include "icd/core/task.h"

bool yk_is_bulk(const struct yk_memory *root, const struct yk_region *region,
                const unsigned char *address);

/* `address` is that of the range's first byte. Both return false if memory ran out. */
bool yk_bulk_read(struct yk_event *event, struct yk_memory *root, const struct yk_region *range,
                  unsigned char *address);
bool yk_bulk_write(struct yk_event *event, struct yk_memory *root, const struct yk_region *range,
                   unsigned char *address);
