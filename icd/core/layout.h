/* What each slice of a cut touches in each of a launch's roots. Under the graph's lock. */
#pragma once

#include "datamove/tier.h"
#include "icd/core/launch.h"

struct yk_touch {
    struct yk_region need; /* to be current beforehand: read, or only perhaps written */
    struct yk_region changed;
};

struct yk_layout {
    struct yk_key key;
    struct yk_cut cut;
    char unsafe_because[YK_REASON_SIZE]; /* empty if the slices can run side by side */
    bool independent;                    /* no slice touches what another changes */
    bool crowded;                        /* several change the same bytes of the host's copy */
    struct yk_verdict *verdicts;         /* per root; NULL where nothing is to be merged */
    size_t root_count;
    struct yk_touch touches[];
};

/* From the kernel's cache, where it stays until many others have been asked for. NULL if memory ran
 * out. */
const struct yk_layout *yk_layout_of(const struct yk_launch *launch, const struct yk_cut *cut);

/* One that the caller frees. */
struct yk_layout *yk_layout_new(const struct yk_launch *launch, const struct yk_cut *cut);
void yk_layout_free(struct yk_layout *layout);

static inline const struct yk_touch *yk_layout_touch(const struct yk_layout *layout, size_t slice,
                                                     size_t root)
{
    return &layout->touches[slice * layout->root_count + root];
}
