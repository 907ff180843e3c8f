/* Changes to preprocessed text, at the places that libclang finds. */
#pragma once

#include "analysis/frontend/support.h"

#include <clang-c/Index.h>

#define FILE_NAME "unit.cl"

/* Of edits at one place. */
enum edit_rank {
    CLOSING,
    PLAIN_EDIT,
    OPENING,
    PREFIX,
};

struct edits {
    const char *text;
    struct list list;
};

/* libclang visits some expressions twice, so an edit that is there already is not made again. */
void add_edit(struct edits *edits, const char *at, size_t removed, const char *inserted,
              enum edit_rank rank);

/* Puts an expression between two texts. */
void enclose(struct edits *edits, CXCursor expression, const char *before, const char *after);

/* Appends to the parenthesised list that follows a function's name. */
void extend_list(struct edits *edits, const char *at, const char *name, const char *addition);

/* Where something is written, which for a macro's argument is inside the invocation. Returns false
 * if that is not in the text. */
bool find_offset(CXSourceLocation location, unsigned *offset);
const char *find_start(const struct edits *edits, CXCursor cursor);
const char *find_name(const struct edits *edits, CXCursor cursor, const char *name);

/* `start`, and then the text with the edits and the guards. */
char *apply_edits(struct edits *edits, const char *start, const struct list *guards);
