/* The shape of a function: its blocks in order, and how its loops nest. */
#pragma once

#include "analysis/frontend/support.h"

#include <llvm-c/Core.h>
#include <uthash.h>

/* A node has one bit for each depth. */
#define MOST_LOOP_DEPTH 31

struct block {
    LLVMBasicBlockRef key;
    size_t order;
    struct list predecessors;
    struct block *dominator;
    struct loop *loop;   /* the innermost */
    struct place *place; /* for flow.c */
    UT_hash_handle hh;
};

/* The function's body counts as a loop of depth 0. */
struct loop {
    struct block *header;
    struct loop *parent;
    unsigned depth;
    struct list blocks;            /* its own and its children's headers, in order */
    struct place *outside, *latch; /* for flow.c */
};

struct shape {
    struct block *table;
    struct list order; /* reachable blocks; only an edge back to a loop's header leads backwards */
    struct loop *body; /* NULL if a loop has two entries, or loops nest too deeply */
};

struct shape find_shape(LLVMValueRef function);
struct block *find_block(const struct shape *shape, LLVMBasicBlockRef key);
