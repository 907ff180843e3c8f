/* The expressions of a footprint program while it is built. Equal expressions are one node. */
#pragma once

#include "analysis/frontend/support.h"
#include "analysis/program.h"

#include <uthash.h>

/* These stand for a loop's state until the loop is closed. None reaches the finished program. */
#define PLACEHOLDER (YK_OPERATION_COUNT + 0) /* a loop variable, or the iteration's number */
#define SCOPE (YK_OPERATION_COUNT + 1)       /* iteration a of a loop, within scope b */

struct node {
    /* The key of the table: no padding up to `loops`. */
    unsigned operation, width;
    int64_t detail;
    struct node *operands[3];
    struct node *scope; /* tells apart values that are new in each iteration; may be NULL */

    uint32_t loops;  /* a bit for the depth of each open loop that it varies in */
    uint32_t number; /* in the finished program */
    unsigned traits; /* see scrambled.c */
    uint64_t visit;
    struct node *image;
    UT_hash_handle hh;
};

/* Forgets all nodes, before another kernel. */
void start_graph(void);

/* Then substitutions change nothing, so that what has them is wrong and must be thrown away. */
bool graph_is_spent(void);

/* Once no more nodes will be made, `visit` may change them. */
void each_node(void (*visit)(struct node *node, void *context), void *context);

struct node *make_scoped(unsigned operation, unsigned width, int64_t detail, struct node *a,
                         struct node *b, struct node *c, struct node *scope);
struct node *make(unsigned operation, unsigned width, int64_t detail, struct node *a,
                  struct node *b);
struct node *constant(unsigned width, int64_t value);
struct node *unknown(unsigned width, struct node *scope);
struct node *placeholder(unsigned width, unsigned depth);

/* The result has the width of `a`. */
struct node *binary(unsigned operation, int64_t detail, struct node *a, struct node *b);
struct node *resize(struct node *a, unsigned width, bool is_signed);
struct node *choose(struct node *condition, struct node *a, struct node *b);

struct node *truth(bool value);
struct node *negate(struct node *a);
struct node *both(struct node *a, struct node *b);
struct node *either(struct node *a, struct node *b);
struct node *less(struct node *a, struct node *b, bool is_signed);
struct node *equal(struct node *a, struct node *b);

/* `a & b` or `a | b` if both are conditions in the guise of integers, or NULL. */
struct node *combine_flags(unsigned operation, struct node *a, struct node *b);

/* `a || b` if that is no more complex than one of them, or NULL. */
struct node *join(struct node *a, struct node *b);

bool is_constant(const struct node *node, int64_t value);
bool is_fixed(struct node *node); /* by a launch, for all its work-items */
bool varies_in(const struct node *node, unsigned depth);

/* Whether `part` is among the operands, at any remove, of an expression. Scopes do not count,
 * and nor does where a value is loaded from. */
bool mentions(struct node *node, struct node *part);

/* Lists the conditions that `condition` is the conjunction of. */
void list_conjuncts(struct node *condition, struct list *conjuncts);

/* One substitution at a time: start it, say what replaces which placeholder of the loop at
 * `depth`, and apply it to any number of expressions. */
void start_substitution(unsigned depth);
void replace(struct node *old, struct node *replacement);
struct node *substitute(struct node *node);

/* For walks: a number that no node's `visit` holds yet. It ends the current substitution. */
uint64_t new_visit(void);
