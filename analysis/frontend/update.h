/* What a compare-and-swap makes of the value that it expects. Values are followed by 32-bit words,
 * through the casts and lane moves that unions and as_float() turn into. */
#pragma once

#include "analysis/frontend/swaps.h"

struct word {
    LLVMValueRef value;
    unsigned index;
};

struct update {
    struct translation *translation;
    struct swap_loop *loop;
    struct set reads;       /* of the swapped bytes, and the swap itself */
    struct set dependents;  /* those and all that is computed from them */
    LLVMValueRef candidate; /* for a minimum or maximum */
};

/* Where a value's word is made. */
struct word source_of(LLVMValueRef value, unsigned index);

/* Whether two values have the same bits, as far as the swap's size goes. */
bool are_same(const struct update *update, LLVMValueRef a, LLVMValueRef b);

/* Whether a value is one that the swapped bytes have held, or with `or_guessed` a constant too. */
bool is_old(const struct update *update, LLVMValueRef value, bool or_guessed);

/* What keeping `candidate` where the comparison holds, and otherwise its other operand, amounts to.
 * YK_COMBINE_CHANGED if it is no such comparison. */
enum yk_combination extreme_by(const struct update *update, LLVMValueRef comparison,
                               LLVMValueRef candidate);
enum yk_combination opposite_of(enum yk_combination extreme);

/* Sets the loop's combination and width, and the candidate. A new value that does not depend on the
 * old one is only a candidate. Returns false if it is none of these. */
bool read_update(struct update *update);
