/* What the planner knows of one root buffer or image. Pure. */
#pragma once

#include "base/step.h"
#include "datamove/usage.h"

/* See defragment.c. Effort and price are in bytes over a link. */
struct yk_fragments {
    size_t heaviest; /* of the regions that single commands have used */
    uint64_t effort, price;
    uint64_t spent;   /* on moves since a launch last used it */
    uint64_t detours; /* short launches in a row that have not found it in place */
    bool by_launches; /* they have scattered it, so each piece now takes all that it spans */
};

struct yk_buffer {
    struct yk_storage *storage;
    unsigned char *host;
    uint64_t size;
    uint32_t shared;               /* a bit for each member whose copy is the host's */
    uint32_t incoherent;           /* for each of those whose atomics the host does not see */
    uint32_t pinned_for;           /* and for each that the host's copy is pinned for */
    uint32_t refused_by;           /* and for each that would not take its bytes */
    uint32_t windowed;             /* and for each that has it in windows */
    _Atomic uint32_t is_large_for; /* and for each that has needed those for one of its launches */
    bool is_image;
    bool aliased;   /* the application has the address of the host's copy */
    bool mirrored;  /* and may use it without a map */
    bool poisoned;  /* all of it, for good: memory ran out while a loss was being recorded */
    bool fresh;     /* the application has written it, and no launch has read it since */
    bool stale;     /* `planned` counts on steps that did not succeed */
    bool untracked; /* `actual` is not to be trusted, as memory ran out */

    struct yk_holders planned; /* as they will be once all steps have run */
    struct yk_holders actual;  /* after the steps that have; some copies may be left out */
    struct yk_fragments fragments;
    struct yk_allocation *allocations,
        *dropped; /* see room.h; the latter are in no room any more */
    bool has_been_allocated;
    struct yk_region handle;
    struct yk_band handle_band;
    uint64_t departures; /* of a mirrored one: its accesses in other places than the host */
    struct yk_access *accesses, *pattern_change; /* the latest of them that is one */
    struct yk_usage *usage;            /* from the application's first large read or write on */
    unsigned char *scratch[YK_PLACES]; /* on the host, for merging */
    struct yk_buffer *prev_aliased, *next_aliased, *prev_pinned, *next_pinned;
    struct yk_buffer *prev_away, *next_away;
};

/* The place that holds the member's copy. */
static inline size_t yk_buffer_place(const struct yk_buffer *buffer, size_t member)
{
    return member == YK_NO_MEMBER || buffer->shared >> member & 1 ? YK_HOST : yk_place_of(member);
}

/* A byte past the end, which stands for the driver's object. A run that is given that, but touches
 * none of its bytes, reads this one. */
static inline const struct yk_region *yk_buffer_handle(struct yk_buffer *buffer)
{
    buffer->handle = yk_region_view(&buffer->handle_band, buffer->size + 1, buffer->size + 2);
    return &buffer->handle;
}

/* Records that the host's copy of a new buffer has contents. Returns false if memory ran out. */
bool yk_buffer_start_on_host(struct yk_buffer *buffer);

/* Untouched pages cost nothing, so scratch memory is as large as the root. It stays for the next
 * launch. NULL if memory ran out. */
unsigned char *yk_buffer_scratch(struct yk_buffer *buffer, size_t place);

/* Once no step uses it. */
void yk_buffer_clear(struct yk_buffer *buffer);
