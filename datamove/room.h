/* A private member's memory, as it will be once all planned steps have run. Pure.
 *
 * A buffer is there whole, or in windows that do not overlap. All that the member holds of it lies
 * in those. An allocation that has to go sends its results home, and is then freed by a step for
 * which every later allocation waits. */
#pragma once

#include "base/step.h"

struct yk_planner;
struct yk_buffer;
struct yk_node;

struct yk_allocation {
    struct yk_device_window window;
    bool is_whole;    /* then the driver's object is the storage's own */
    bool is_streamed; /* a window for one piece, which its transfers may have to themselves */
    bool is_in_doubt; /* the driver may have yet to make it, in room that has yet to be freed */
    struct yk_region serves;
    struct yk_buffer *buffer;
    struct yk_room *room;
    size_t member;
    uint64_t made_at;                  /* the planner's serial */
    uint64_t used_at;                  /* the room's clock */
    struct yk_allocation *prev, *next; /* in the room */
    struct yk_allocation *sibling;     /* of the same buffer */
};

struct yk_room {
    /* Set by the planner's owner. Without a limit, nothing is kept track of. */
    _Atomic uint64_t limit; /* which falls below the next when the driver refuses */
    uint64_t ceiling;
    uint64_t largest; /* allocation */
    uint64_t reserve; /* of the limit, that windows leave to landing buffers */

    uint64_t used, peak, evicted, clock;
    struct yk_allocation *live;
    struct yk_node *last_free; /* while it is not over */
};

/* What one member's pieces of a launch touch in each of its buffers, in their order. The buffer is
 * NULL where the member works on the host's copy. */
struct yk_demand {
    struct yk_buffer *buffer;
    struct yk_region bytes;
};

/* What they would take in windows, as far as the plan allows those on that member. UINT64_MAX if
 * one is too large for an allocation. */
uint64_t yk_room_bytes_for(const struct yk_planner *planner, const struct yk_plan *plan,
                           size_t member, const struct yk_demand *demands, size_t count);

static inline uint64_t yk_room_for_windows(const struct yk_room *room)
{
    uint64_t limit = room->limit;
    return limit > room->reserve ? limit - room->reserve : 0;
}

/* The most that is worth trying, if nothing smaller will do. */
static inline uint64_t yk_room_at_most(const struct yk_room *room)
{
    return room->ceiling - room->reserve;
}

/* Gives each demand an allocation that has its bytes, and evicts others for them. Demands that are
 * too large get theirs all the same, for the driver to refuse. Returns false if memory ran out. */
bool yk_room_provide(struct yk_planner *planner, struct yk_plan *plan, size_t member,
                     const struct yk_demand *demands, size_t count);

/* Whether the member has the buffer whole, or could have with nothing evicted; and seeing to that.
 */
bool yk_room_admits(const struct yk_planner *planner, const struct yk_buffer *buffer,
                    size_t member);
bool yk_room_admit(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                   size_t member);

/* The one that the member has last provided, if that was for this buffer; or NULL. */
struct yk_allocation *yk_room_allocation_in_use(const struct yk_buffer *buffer, size_t member);

/* Takes a buffer's allocations out of their rooms, and returns them as siblings. */
struct yk_allocation *yk_room_withdraw(struct yk_buffer *buffer);
void yk_allocation_free(struct yk_allocation *allocation);
