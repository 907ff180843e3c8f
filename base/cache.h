/* Bytes kept on disk between runs, under YOKECL_CACHE_DIR. Safe on any thread and between
 * processes. A cache that is missing, damaged, full or read-only only costs time. */
#pragma once

#include <stddef.h>

/* `kind` is a short word that keeps the users of the cache apart, such as "analysis". */
struct yk_cache_key {
    const char *kind;
    const void *bytes;
    size_t size;
};

/* What was last stored under the key, from malloc and followed by a zero byte; or NULL. */
void *yk_cache_load(struct yk_cache_key key, size_t *size);

/* Replaces the entry in one step. Entries that were not used for longest make room for it. */
void yk_cache_store(struct yk_cache_key key, const void *bytes, size_t size);
