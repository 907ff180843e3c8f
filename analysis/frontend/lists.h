/* Recognises appends: a counter whose result, the ticket, serves only as a place to write and in
 * checks for room. What such a kernel does with other tickets is the same, but for those places. */
#pragma once

#include "analysis/frontend/translation.h"

struct records {
    unsigned parameter;
    struct node *stride; /* bytes from one ticket's place to the next's */
    uint64_t bytes;      /* that a ticket's writes have at most, or 0 if that is not known */
};

struct counter {
    unsigned parameter, width;
    struct node *offset;
    struct node *room; /* up to this final value, no check can tell the tickets apart */
    struct list records;
};

/* Once the body is translated: fills `translation->counters`, and marks their accesses. */
void find_lists(struct translation *translation);
