/* A step with the bytes that it touches, from which its waits follow. Private to datamove/.
 *
 * A step that gives bytes new values waits for all earlier steps on those bytes, in whatever place.
 * So the steps that have run are always a consistent past, from which the rest can be planned
 * again.
 */
#pragma once

#include "datamove/planner.h"

/* A link carries about this much while a command works on one band of the holders. */
#define YK_BYTES_PER_BAND 1024

/* Scratch memory holds nothing, but orders steps. */
static inline size_t yk_scratch_place(size_t place)
{
    return YK_SETS + place;
}

enum yk_mode {
    YK_READS,
    YK_GAINS,      /* it brings the present values to the place */
    YK_TAKES_TURN, /* with the others in that place, and does nothing */
    YK_WRITES,     /* it gives them new values */
    YK_UPDATES,    /* it reads and writes */
    YK_CONTESTS,   /* it changes the place's copy, which counts only once it is merged */
};

struct yk_access {
    struct yk_node *node;
    struct yk_buffer *buffer;
    const struct yk_region *region;
    struct yk_span hull;
    unsigned place;
    enum yk_mode mode;
    struct yk_access *prev, *next; /* of the buffer; `prev` is NULL once it is off that list */
};

/* How steps of one batch, which do not wait for each other's results, are ordered. */
enum yk_role {
    YK_ALONE,
    YK_SIDE_BY_SIDE,
    YK_MERGING, /* it takes turns with those that touch the same bytes in the same place */
};

struct yk_node {
    struct yk_step step;
    uint64_t serial, batch;
    size_t size; /* of its memory */
    enum yk_role role;
    bool keeps_values;           /* its write only changes the holders */
    bool is_speculative;         /* nothing counts on it, so a fault need not replace it */
    unsigned owner;              /* the member whose slice it belongs to */
    struct yk_span memory;       /* the addresses that it touches in the application's memory */
    struct yk_region source;     /* of a copy */
    struct yk_layout *layout;    /* that its regions belong to, or NULL */
    struct yk_node *after;       /* that it waits for whatever it touches, or NULL */
    struct yk_allocation *freed; /* by it, or NULL */
    struct yk_node *prev, *next;
    struct yk_wait few_waits[2];
    size_t access_count;
    struct yk_access accesses[];
};

/* With room for so many accesses. NULL if memory ran out. */
struct yk_node *yk_node_new(struct yk_plan *plan, enum yk_step_kind kind, size_t member,
                            size_t room);
void yk_node_free(struct yk_node *node);

/* The region must last as long as the node. */
static inline void yk_node_touch(struct yk_node *node, struct yk_buffer *buffer, size_t place,
                                 enum yk_mode mode, const struct yk_region *region)
{
    if (!yk_region_is_empty(region))
        node->accesses[node->access_count++] = (struct yk_access){
            node, buffer, region, yk_region_hull(region), (unsigned)place, mode, NULL, NULL};
}

/* Orders the step, adds it to those made, and enters its writes in the planned holders. Takes the
 * node over, and with `complete` false only frees it. Takes NULL. */
bool yk_node_add(struct yk_planner *planner, struct yk_node *node, bool complete);

/* Orders the last access of a node that has been added, or takes it back if it would have to wait
 * for more than the queue of the member's driver. */
bool yk_node_add_access(struct yk_planner *planner, struct yk_node *node);

/* Forgets earlier accesses that the node's own stand for. Not before its batch is complete. */
void yk_node_supersede(struct yk_planner *planner, const struct yk_node *node);

static inline bool yk_access_needs(const struct yk_access *access)
{
    return access->mode == YK_READS || access->mode == YK_UPDATES;
}

static inline bool yk_access_changes(const struct yk_access *access)
{
    return access->mode >= YK_WRITES;
}

static inline bool yk_is_lost(const struct yk_buffer *buffer, const struct yk_region *need)
{
    return buffer->poisoned ? !yk_region_is_empty(need)
                            : yk_region_overlaps(&buffer->planned.held[YK_LOST], need);
}

/* An upload to `place` or a download from it, in chunks. The other end is `window`: that of a
 * place or of its scratch memory, or with YK_APPLICATION the application's memory. */
#define YK_APPLICATION SIZE_MAX
struct yk_route {
    enum yk_step_kind kind;
    size_t place;
    struct yk_window window;
    size_t window_place;
    enum yk_mode mode; /* at the end that gets the bytes */
    enum yk_role role;
    bool overlap;
    struct yk_allocation *allocation; /* set on the way, if that is a window */
};

bool yk_add_transfer(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                     const struct yk_region *region, const struct yk_route *route);

/* How much of a region's hull each of the host's threads should take at a time: all, or a power of
 * 2. */
uint64_t yk_host_chunk_size(const struct yk_planner *planner, const struct yk_region *region);

/* yk_plan_fetch, with the choice of yk_plan_pieces. */
bool yk_add_fetch(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                  size_t place, const struct yk_region *need, bool overlap);

/* The parts of yk_plan_pieces. The first says whether the launch has failed, as it needs lost
 * bytes. Every copy is planned before any run, so that no member waits behind another's slice. */
bool yk_poison_if_lost(struct yk_planner *planner, struct yk_plan *plan,
                       const struct yk_shape *shape, const struct yk_layout *layout);
bool yk_add_inputs(struct yk_planner *planner, struct yk_plan *plan, const struct yk_shape *shape,
                   const struct yk_layout *layout, bool overlap);
bool yk_add_runs(struct yk_planner *planner, struct yk_plan *plan, const struct yk_shape *shape,
                 struct yk_layout *layout, uint32_t members);

/* Makes room on the members: for a layout's pieces, or for a run that is to be planned again there.
 * Then a new run, once it has its accesses, takes the windows that it is to be given. */
bool yk_provide_for_pieces(struct yk_planner *planner, struct yk_plan *plan,
                           const struct yk_shape *shape, const struct yk_layout *layout);
bool yk_provide_for_run(struct yk_planner *planner, const struct yk_node *run, size_t member);
bool yk_node_take_windows(struct yk_node *run);
