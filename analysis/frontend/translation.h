/* The state of turning one kernel into a footprint program, and the steps that share it. */
#pragma once

#include "analysis/frontend/graph.h"
#include "analysis/frontend/pointers.h"

#include <llvm-c/Target.h>

/* An integer has one lane and a vector of them several. Floats and aggregates have none. A pointer
 * has these two: */
enum pointer_lane {
    ORIGIN, /* the number of a parameter, or a negative one for another object */
    OFFSET, /* in bytes from there */
};

struct value {
    LLVMValueRef key;
    unsigned lane_count;
    struct node **lanes;
    const struct node *scope; /* where it is defined */
    uint64_t visit;
    UT_hash_handle hh;
};

struct access {
    unsigned parameter, effects;
    uint64_t size;
    struct node *offset, *condition;
    LLVMValueRef instruction;
};

struct cost {
    size_t number;
    const struct cost *parent;
    struct node *limit, *condition;
    uint64_t operations;
};

struct translation {
    LLVMValueRef kernel;
    LLVMTargetDataRef layout;
    struct yk_kernel_facts facts;
    struct value *values;
    struct list accesses, local_accesses, costs, counters;
    struct set swap_loops; /* see swaps.h */
    int64_t object_count;
    bool fenced; /* any access may be ordered against another work-group's */

    /* Where the translation stands. The condition counts from the innermost loop's top, and
     * `entered` up to there. */
    LLVMValueRef instruction;
    struct node *condition, *entered, *scope;
};

/* flow.c: translates every block. Without `follows_flow` that is quick, and says little. */
void translate_body(struct translation *translation, bool follows_flow);

/* values.c */
struct value *value_of(struct translation *translation, LLVMValueRef key);
struct value *new_value(struct translation *translation, LLVMValueRef key); /* unknown lanes */
struct node *integer_of(struct translation *translation, LLVMValueRef key);
/* The bytes that one index of a getelementptr adds, and the size of what it selects. */
struct node *address_term(struct translation *translation, LLVMValueRef address, unsigned operand,
                          uint64_t *unit);
/* After its loop, a value has lanes only for the instructions that use it directly. */
bool is_in_scope(const struct translation *translation, const struct value *value);
void translate_instruction(struct translation *translation, LLVMValueRef instruction);

/* calls.c */
void translate_call(struct translation *translation, LLVMValueRef instruction,
                    struct value *result);

/* memory.c: notes an access of `size` bytes, `distance` (NULL for 0) past a pointer. */
void add_access(struct translation *translation, LLVMValueRef pointer, struct node *distance,
                uint64_t size, unsigned effects);
/* The same for `count` of them, `stride` bytes apart. */
void add_accesses(struct translation *translation, LLVMValueRef pointer, struct node *count,
                  struct node *stride, uint64_t size, unsigned effects);
void note_access(struct translation *translation, struct access access);
/* The condition under which a pointer lies in that parameter, or NULL if it never does. */
struct node *points_into(struct translation *translation, LLVMValueRef pointer, unsigned parameter);
void access_every_buffer(struct translation *translation);
void translate_load(struct translation *translation, LLVMValueRef load, struct value *result);
void translate_store(struct translation *translation, LLVMValueRef store);
void translate_atomic(struct translation *translation, LLVMValueRef atomic);
/* Joins the accesses from `first` on that differ only in complementary conditions, unless they
 * are atomic. */
void join_accesses(struct translation *translation, size_t first);

/* kernel.c: the first reason stays, unless a later one also binds the kernel to the lead. */
void keep_whole(struct translation *translation, const char *reason, bool lead_only);
