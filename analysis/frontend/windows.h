/* Rewrites kernels to take windows of their buffers (base/window.h).
 *
 * A kernel gains an argument for each buffer, by which it moves that pointer at its start. For a
 * plain window that is all. For a packed one the pointer becomes a made-up address, which every
 * access turns into a real one by a table that is handed down to all functions. */
#pragma once

#include "analysis/frontend/edits.h"
#include "base/window.h"

#include <llvm-c/Core.h>

struct windowing {
    enum yk_window_kind kind;
    const struct list *kernels; /* their names */
    const char *prefix;         /* for the unit's own helpers */
    size_t *sites;              /* counts the places that translate, in all units */
    size_t *site_at;       /* per byte of the text: one more than the number of the place, or 0 */
    struct list transfers; /* the vloadN and vstoreN that it uses */
};

/* What follows the hidden parameter in a declaration, and the hidden argument in a call. */
const char *window_parameters(const struct windowing *windowing, CXCursor function);
const char *window_argument(const struct windowing *windowing, CXCursor function);

void open_windows(struct windowing *windowing, struct edits *edits, CXCursor function,
                  CXCursor body);

/* What the rewritten text needs before it. For the check, its helpers have no bodies. */
const char *window_preamble(const struct windowing *windowing, bool for_check);

/* Refuses unless every access to global memory in a program that was compiled for the check goes
 * through the translation. */
void require_translation(LLVMModuleRef program);

/* From the same program: the macros that the rewritten texts need before them, which name the
 * window of each access where that is always the same. */
const char *name_windows(LLVMModuleRef program, size_t sites);
