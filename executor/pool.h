/* Bounded pools of pinned chunks and of landing buffers. */
#pragma once

#include "base/step.h"

/* Each direction has its own, or uploads and downloads could wait for each other for ever. */
enum yk_pool_kind {
    YK_PINNED_IN,
    YK_LANDING_IN,
    YK_PINNED_OUT,
    YK_LANDING_OUT,
    YK_POOLS,
};

/* Sizes are powers of 2, from 64 KiB to 4 MiB. */
#define YK_CHUNK_SIZES 7

struct yk_pool {
    struct yk_chunk *free[YK_CHUNK_SIZES];
    unsigned made[YK_CHUNK_SIZES];
    struct yk_step *waiting[YK_CHUNK_SIZES];
};

enum yk_grant {
    YK_GRANTED,
    YK_QUEUED_UP, /* yk_pool_put returns the step once it may ask again */
    YK_DENIED,
};

/* Sets `*chunk` to one that holds the step's bytes. */
enum yk_grant yk_pool_get(struct yk_pool pools[YK_POOLS], enum yk_pool_kind kind,
                          struct yk_step *step, struct yk_chunk **chunk);
struct yk_step *yk_pool_put(struct yk_pool *pool, struct yk_chunk *chunk);

/* Takes the driver's object from a free chunk that has one, or returns NULL. */
void *yk_pool_reclaim(struct yk_pool *pool);

void yk_pool_clear(struct yk_pool *pool);
