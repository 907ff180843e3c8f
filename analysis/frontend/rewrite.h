/* Threads the hidden argument of base/grid.h through preprocessed text, so that the work-item
 * functions give a slice the values of the whole launch. */
#pragma once

#include "analysis/frontend/options.h"
#include "analysis/frontend/outline.h"
#include "analysis/frontend/windows.h"

struct rewritten {
    const char *plain, *guarded; /* the second is empty if it needs no guards */
    const char *checked;         /* with windows: see require_translation() */
};

/* `defined` names the functions that any unit of the program defines for the others, as the linker
 * knows them. Sets `*has_blocks` if the text has a block, which the argument cannot reach.
 * YokeCL's pragmas move from the text to the outline. */
struct rewritten rewrite(const char *text, const struct options *options, size_t unit_index,
                         const struct list *defined, struct windowing windowing, bool *has_blocks,
                         struct outline *outline);
