/* Finds the records that a member has appended on its own copy, and moves them. Pure.
 *
 * The copy is filled with noise beforehand, so what differs from that was written. A value may
 * equal the noise by chance, but then the records are found incomplete. */
#pragma once

#include "base/lists.h"

struct yk_appended {
    const struct yk_records *array;
    unsigned char *copy; /* laid out like the root */
    struct yk_span span; /* that has noise; yk_records_find() narrows it to what was written */
    uint64_t seed;
    uint64_t count, shift; /* of its tickets */
};

void yk_records_blank(const struct yk_appended *appended);

/* Whether each ticket has a complete record, which stays within the span once it is shifted.
 * Returns false if memory ran out. */
bool yk_records_find(struct yk_appended *appended);

/* Writes them into another copy of the root. */
void yk_records_move(const struct yk_appended *appended, unsigned char *target);
