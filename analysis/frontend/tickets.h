/* Follows the results of a counter's atomics to all their uses, also through a local variable. */
#pragma once

#include "analysis/frontend/translation.h"

/* A value that is `factor * ticket + addend`, and if it varies, other terms that do not depend on
 * the ticket. The launch fixes both nodes. */
struct ticket_use {
    struct node *factor, *addend;
    bool varies;
    LLVMValueRef term; /* the only other term, if that is known */
};

struct tickets {
    struct set places; /* for each instruction that writes at one, its address's ticket_use */
    struct node *room;
};

/* Returns false if a ticket has any use but those and checks for room. */
bool follow_tickets(struct translation *translation, const struct list *draws,
                    struct tickets *tickets);
