/* Turns commands into steps, each with the earlier steps that it must wait for. Pure.
 *
 * The functions that plan return false if memory ran out. The steps made until then still have to
 * run, and the caller poisons what the command should have written. A command that needs lost bytes
 * sets its plan's failure, and poisons its own results. */
#pragma once

#include "datamove/layout.h"
#include "datamove/room.h"

/* A staged transfer is cut into chunks of at most this size, which bounds the pinned memory. */
#define YK_LARGEST_CHUNK (UINT64_C(4) << 20)

/* Up to this, a read's or a write's way through the host's copy costs less than finding another. */
#define YK_SMALL_BYTES (256 << 10)

struct yk_planner {
    /* Set by its owner. */
    size_t first_place; /* see struct yk_usage */
    /* In bytes, for each link and for the host: what one more chunk costs; and the least transfer
     * that is worth staging, which is 0 for a member that does not stage. */
    uint64_t chunk_cost[YK_MAX_MEMBERS + 1], least_staged[YK_MAX_MEMBERS + 1];
    uint64_t largest_chunk[YK_MAX_MEMBERS]; /* that lands, or 0 for YK_LARGEST_CHUNK */
    uint32_t with_engines; /* members that copy beside kernels, with or without room for landings */
    struct yk_buffer *pinned; /* the buffers whose host copy is */
    struct yk_room rooms[YK_MAX_MEMBERS];
    uint64_t alignment; /* of a buffer's start, which a plain window keeps */
    /* The first keeps a buffer alive, and returns NULL if it is going. The second is the step on
     * the host that frees an allocation. */
    void *(*hold)(struct yk_buffer *buffer);
    void (*free_allocation)(void *allocation);

    struct yk_step *made;   /* in order, for the owner to take */
    struct yk_buffer *away; /* mirrored buffers that have been used elsewhere, for it to take */
    uint32_t failing;       /* members that have lost bytes */
    size_t access_count;    /* that a new step may have to be compared with */
    size_t plan_count;      /* that have steps which are not over */

    uint64_t batch, recoveries;
    bool speculates; /* with the steps that are being made */
    struct yk_node *on_memory, *undone;
    uint64_t serial;
    struct yk_buffer *aliased; /* those that have accesses */
    struct yk_wait *waits;     /* room for one step's */
    size_t wait_capacity;
};

/* A read, write or copy. A NULL buffer stands for the application's memory. */
struct yk_transfer {
    struct yk_buffer *from, *to;
    struct yk_region source, target;
    struct yk_copy copy; /* counted from the roots */
    /* Between two objects: the members that could make the copy, and in parts of how many bytes. */
    uint32_t able;
    uint64_t unit;
};

bool yk_plan_transfer(struct yk_planner *planner, struct yk_plan *plan,
                      const struct yk_transfer *transfer);

/* Only records the pattern, unless the bytes are so few that the record would cost more. */
bool yk_plan_fill(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                  const struct yk_region *region, const struct yk_fill_pattern *pattern);

/* Sets those of the bytes that nobody has written to zero. */
bool yk_plan_zeroes(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                    const struct yk_region *region);

/* Brings the bytes that anyone holds to the place. */
bool yk_plan_fetch(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                   size_t place, const struct yk_region *need);

/* Before a command that uses those bytes: moves others, if the holders have become too scattered.
 * yk_plan_pieces does so itself. */
bool yk_plan_defragment(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                        const struct yk_region *used, bool by_launch);

/* Whatever reads the bytes fails from now on, until they are written anew. Never fails. */
void yk_plan_poison(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                    const struct yk_region *region);

/* Bytes of the host's copy that the application gets to use. */
struct yk_host_use {
    struct yk_buffer *buffer;
    struct yk_region read, written;
};

/* A map, an unmap or, with a function to call, a native kernel. The uses outlive the steps. */
bool yk_plan_host_use(struct yk_planner *planner, struct yk_plan *plan,
                      const struct yk_host_use *uses, size_t count, struct yk_call call);

/* Whether a step that is not over changes some of those bytes of the host's copy. */
bool yk_host_is_changing(const struct yk_buffer *buffer, const struct yk_region *region);

/* Whether a launch that takes each argument whole, on that member, can neither move a byte nor
 * outdate a copy; and its one step, which needs no footprint. */
bool yk_launch_is_in_place(const struct yk_shape *shape, size_t member);
bool yk_plan_in_place(struct yk_planner *planner, struct yk_plan *plan,
                      const struct yk_shape *shape, size_t member);

/* A short launch is not in place. Returns whether such detours have cost as much as bringing its
 * arguments there whole; which the second then does. */
bool yk_count_detour(const struct yk_planner *planner, const struct yk_shape *shape, size_t member);
bool yk_plan_into_place(struct yk_planner *planner, struct yk_plan *plan,
                        const struct yk_shape *shape, size_t member);

/* A fence touches what is added to it, until anything else is planned. A view is refused unless it
 * is in place, and all that it would wait for is in the queue of the member's driver. */
#define YK_FENCE_VIEWS 32
struct yk_step *yk_plan_fence(struct yk_planner *planner, struct yk_plan *plan, size_t member);
bool yk_extend_fence(struct yk_planner *planner, struct yk_step *fence, const struct yk_view *view);

/* With `overlap`, even small transfers run beside kernels. `send_home` has a bit for each buffer
 * whose results are to be downloaded piece by piece. */
bool yk_plan_pieces(struct yk_planner *planner, struct yk_plan *plan, const struct yk_shape *shape,
                    struct yk_layout *layout, bool overlap, uint64_t send_home);

/* What a member's pieces would take of its room: see yk_room_bytes_for. Any thread. */
bool yk_layout_bytes(const struct yk_planner *planner, const struct yk_plan *plan,
                     const struct yk_shape *shape, const struct yk_layout *layout, size_t member,
                     uint64_t *bytes);

/* Brings to the host what the layout's members lack and only other members hold. */
bool yk_plan_gathering(struct yk_planner *planner, struct yk_plan *plan,
                       const struct yk_shape *shape, const struct yk_layout *layout);

/* Takes back a step that is over. One that did not succeed stays part of its plan, and nothing
 * may be planned until yk_planner_recover has replaced it. */
void yk_planner_retire(struct yk_planner *planner, struct yk_step *step);

/* Once all steps are over: plans the undone ones again, from where the bytes really are.
 * `replaced` is told of each, after its replacements have been made. */
void yk_planner_recover(struct yk_planner *planner,
                        void (*replaced)(const struct yk_step *step, void *context), void *context);
