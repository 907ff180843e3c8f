#include "base/recycle.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define GRAIN 128
#ifdef __SANITIZE_ADDRESS__
#define SHELVES 1
#else
#define SHELVES 32
#endif
/* Blocks of one size. */
#define MOST_KEPT 1024

static struct shelf {
    void **top;
    size_t count;
} shelves[SHELVES];
static atomic_bool in_use;

static size_t grains(size_t size)
{
    return (size + GRAIN - 1) / GRAIN;
}

/* A thread that finds the shelves in use goes to the C library instead. */
static struct shelf *open_shelf(size_t size)
{
    return grains(size) < SHELVES && !atomic_exchange_explicit(&in_use, true, memory_order_acquire)
               ? &shelves[grains(size)]
               : NULL;
}

void *yk_take_memory(size_t size)
{
    struct shelf *shelf = open_shelf(size);
    void **block = shelf ? shelf->top : NULL;
    if (block)
        *shelf = (struct shelf){*block, shelf->count - 1};
    if (shelf)
        atomic_store_explicit(&in_use, false, memory_order_release);
    return block ? block : malloc(grains(size) < SHELVES ? grains(size) * GRAIN : size);
}

void yk_recycle(void *memory, size_t size)
{
    struct shelf *shelf = open_shelf(size);
    bool keeps = shelf && shelf->count < MOST_KEPT;
    if (keeps) {
        *(void **)memory = shelf->top;
        *shelf = (struct shelf){memory, shelf->count + 1};
    }
    if (shelf)
        atomic_store_explicit(&in_use, false, memory_order_release);
    if (!keeps)
        free(memory);
}
