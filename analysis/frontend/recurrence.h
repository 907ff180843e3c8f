/* Closes a loop: writes its variables in terms of the iteration's number, and bounds that. */
#pragma once

#include "analysis/frontend/graph.h"

/* One lane of a value that a loop carries round. */
struct variable {
    struct node *current; /* its placeholder */
    struct node *first, *next;
    struct node *closed; /* in terms of the iteration; set by close_loop() */
    bool is_linear;      /* it moves in equal steps */
};

struct recurrence {
    unsigned depth;
    int64_t number; /* unique in the kernel */
    struct node *iteration, *scope, *outer_scope;
    struct list variables;
    struct node *repeats; /* the condition for another iteration */

    /* Set by close_loop(). */
    struct list tests, limits; /* the conjuncts of `repeats` that count, and a limit for each */
    struct node *limit, *last; /* the tightest limit, and the iteration that leaves the loop */
    bool has_other_exits;
    bool scales; /* a variable is halved or doubled */
};

void close_loop(struct recurrence *loop);

/* Whether an expression depends on a variable that moves in equal steps. */
bool advances(const struct recurrence *loop, struct node *node);

/* Starts a substitution that removes the loop's placeholders, for the given iteration. */
void enter_iteration(const struct recurrence *loop, struct node *iteration);

/* A condition within one iteration, and a value computed under it. */
struct guarded {
    struct node **condition, **value;
};

/* Makes them range over all iterations that run. */
void range_over_iterations(const struct recurrence *loop, const struct guarded *values,
                           size_t count);
