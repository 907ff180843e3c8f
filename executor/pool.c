#include "executor/pool.h"

#include "base/array.h"

#include <utlist.h>

/* Of each size. Pinned chunks let a write return early, so there are many. */
#define MOST_PINNED 64

static size_t size_index(uint64_t bytes)
{
    size_t index = 0;
    while (YK_SMALLEST_CHUNK << index < bytes)
        index++;
    return index;
}

enum yk_grant yk_pool_get(struct yk_pool pools[YK_POOLS], enum yk_pool_kind kind,
                          struct yk_step *step, struct yk_chunk **chunk)
{
    struct yk_pool *pool = &pools[kind];
    size_t index = size_index(yk_step_bytes(step));
    if (index >= YK_CHUNK_SIZES)
        return YK_DENIED;
    *chunk = pool->free[index];
    if (*chunk) {
        pool->free[index] = (*chunk)->next;
        return YK_GRANTED;
    }
    bool pinned = kind == YK_PINNED_IN || kind == YK_PINNED_OUT;
    if (pool->made[index] == (pinned ? MOST_PINNED : YK_MOST_LANDINGS)) {
        DL_APPEND(pool->waiting[index], step);
        return YK_QUEUED_UP;
    }
    *chunk = calloc(1, sizeof **chunk);
    if (!*chunk)
        return YK_DENIED;
    (*chunk)->size = YK_SMALLEST_CHUNK << index;
    pool->made[index]++;
    return YK_GRANTED;
}

struct yk_step *yk_pool_put(struct yk_pool *pool, struct yk_chunk *chunk)
{
    size_t index = size_index(chunk->size);
    LL_PREPEND(pool->free[index], chunk);
    struct yk_step *step = pool->waiting[index];
    if (step)
        DL_DELETE(pool->waiting[index], step);
    return step;
}

void *yk_pool_reclaim(struct yk_pool *pool)
{
    for (size_t index = 0; index < YK_CHUNK_SIZES; index++) {
        for (struct yk_chunk *chunk = pool->free[index]; chunk; chunk = chunk->next) {
            void *memory = chunk->memory;
            chunk->memory = NULL;
            if (memory)
                return memory;
        }
    }
    return NULL;
}

void yk_pool_clear(struct yk_pool *pool)
{
    struct yk_chunk *chunk, *next;
    for (size_t index = 0; index < YK_CHUNK_SIZES; index++)
        LL_FOREACH_SAFE(pool->free[index], chunk, next)
            free(chunk);
}
