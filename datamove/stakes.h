/* What is at stake when a launch's work-groups may talk, but perhaps will not. Pure.
 *
 * The anchors' slices run as in any launch. The others' run on their own copies, and count only if
 * the outcome is that of some order of the slices: if at most one party has changed the bytes that
 * are watched, which are those that one may change and another may touch. The counters and records
 * of lists are not watched, but joined. */
#pragma once

#include "datamove/layout.h"

/* One member's, in one buffer. */
struct yk_stake {
    struct yk_region changed; /* all in which its copy may come to differ */
    struct yk_region watched; /* of those */
    struct yk_region shown;   /* the watched ones and its parts of lists, which come to the host */
    struct yk_region own;     /* those that no other member touches */
};

struct yk_stakes {
    char reason[YK_REASON_SIZE]; /* for running whole, if they do talk */
    uint32_t anchors, others;    /* several anchors work on the host's copy */
    struct yk_lists lists;
    struct yk_span records[YK_MAX_MEMBERS][YK_MAX_ARRAYS]; /* where one of the others may write */
    size_t buffer_count;
    struct yk_stake stakes[];
};

static inline const struct yk_stake *yk_stake_of(const struct yk_stakes *stakes, size_t member,
                                                 size_t buffer)
{
    return &stakes->stakes[member * stakes->buffer_count + buffer];
}

/* The members that work on the host's copy of a buffer that the launch changes, or else the one
 * with the largest slice. */
uint32_t yk_choose_anchors(const struct yk_shape *shape, const struct yk_cut *cut);

/* `sums` has the footprints of each slice in each buffer. The layout's verdicts hold only
 * reductions. Takes the records out of what its pieces need. NULL if memory ran out. */
struct yk_stakes *yk_stakes_new(const struct yk_shape *shape, const struct yk_cut *cut,
                                struct yk_layout *layout, const struct yk_footprint *sums);
void yk_stakes_free(struct yk_stakes *stakes); /* takes NULL */
