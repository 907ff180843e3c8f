/* The commands that move or map bytes. Each returns NULL if memory ran out. */
#pragma once

#include "icd/queue/event.h"
#include "icd/queue/memory.h"

/* Reads, writes and copies of every kind. NULL stands for the application's memory; otherwise a
 * rect counts from the start of its object. */
struct yk_command *yk_copy_command(struct yk_memory *from, struct yk_memory *to,
                                   const struct yk_copy *copy);

struct yk_command *yk_fill_command(struct yk_memory *memory, const struct yk_rect *rect,
                                   const uint64_t extent[3], const struct yk_fill_pattern *pattern);

/* Records the mapping, whose pointer is the rect's start in the host's copy. */
struct yk_command *yk_map_command(struct yk_memory *memory, const struct yk_rect *rect,
                                  const uint64_t extent[3], cl_map_flags flags);

struct yk_command *yk_unmap_command(struct yk_memory *memory, const struct yk_mapping *mapping);

/* Takes the latest record of the pointer off the object, or returns NULL. The caller then frees it
 * or restores it. */
struct yk_mapping *yk_take_mapping(struct yk_memory *memory, const void *pointer);
void yk_restore_mapping(struct yk_memory *memory, struct yk_mapping *mapping);
void yk_mapping_free(struct yk_mapping *mapping);
cl_uint yk_count_mappings(struct yk_memory *memory);

/* Calls a function of the application on the host's copies of the buffers. In the copy of
 * `arguments` that it gets, the pointer in each slot is set to its buffer's. */
struct yk_command *yk_call_command(void (*function)(void *), const void *arguments, size_t size,
                                   struct yk_memory *const *buffers, const void *const *slots,
                                   size_t buffer_count);

/* The bytes of the root that a rect of the object covers. */
bool yk_rect_region(const struct yk_memory *memory, const struct yk_rect *rect,
                    const uint64_t extent[3], struct yk_region *region);
