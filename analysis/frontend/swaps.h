/* Recognises the compare-and-swap loops that only add, or take a minimum or a maximum. */
#pragma once

#include "analysis/frontend/translation.h"

struct swap_loop {
    LLVMValueRef swap;
    enum yk_combination combination;
    unsigned size, width; /* of what it swaps, and of each scalar of that */
};

LLVMValueRef without_casts(LLVMValueRef value);
LLVMValueRef accessed_by(LLVMValueRef access); /* its address, without casts */

/* Whether a comparison is `==` or `!=`. */
bool tests_equality(LLVMValueRef comparison, bool *holds_if_equal);

/* Gives OpenCL 2.0's compare-exchange its expected value as a value, not through a pointer. */
void lower_compare_exchanges(LLVMValueRef function);

/* Enters each loop's swap, and the reads that only feed it, in `translation->swap_loops`. */
void find_swap_loops(struct translation *translation);
