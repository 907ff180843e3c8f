/* The values that a footprint program computes with: linear forms over symbols, and conditions on
 * them. A form is a whole number that equals the machine's value modulo 2 to the width. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__extension__ typedef __int128 yk_wide;

/* Within these bounds, the range of any form fits a yk_wide with room to spare. */
#define YK_MOST_FACTOR ((yk_wide)1 << 48)
#define YK_MOST_BOUND ((yk_wide)1 << 66)
#define YK_MOST_CONSTANT ((yk_wide)1 << 100)
#define YK_MOST_TERMS 10

/* Terms are sorted by symbol, and no factor is 0. */
struct yk_form {
    yk_wide constant;
    int64_t factors[YK_MOST_TERMS];
    uint32_t symbols[YK_MOST_TERMS];
    uint32_t count;
};

struct yk_range {
    yk_wide low, high; /* both included */
};

enum yk_symbol_kind {
    YK_SYMBOL_FREE,  /* takes every value of its range: an id, or a loop's counter */
    YK_SYMBOL_VAGUE, /* takes some */
    YK_SYMBOL_CHOICE,
    YK_SYMBOL_QUOTIENT,
    YK_SYMBOL_REMAINDER, /* follows its quotient */
};

struct yk_symbol {
    struct yk_range range;
    enum yk_symbol_kind kind;
    uint32_t definition;
};

/* A condition is twice the index of a clause, plus 1 for its opposite. */
typedef uint32_t yk_condition;

enum {
    YK_ALWAYS = 0,
    YK_NEVER = 1,
    YK_PERHAPS = 2, /* and 3; two of them say nothing about each other */
    YK_FIRST_CLAUSE = 4,
};

/* Either `form >= 0`, or both of `parts`. */
struct yk_clause {
    struct yk_form form;
    yk_condition parts[2];
    bool is_atom;
};

/* A choice is `condition ? forms[0] : forms[1]`. A division is forms[0] over `divisor`, rounded
 * down. */
struct yk_definition {
    struct yk_form forms[2];
    int64_t divisor; /* 0 for a choice */
    yk_condition condition;
    uint32_t symbol;
};

#define YK_REMEMBERED_VIEWS 16

/* The symbols and clauses of one evaluation. When memory runs out, `failed` is set and results are
 * meaningless but harmless. */
struct yk_world {
    struct yk_symbol *symbols;
    struct yk_clause *clauses;
    struct yk_definition *definitions;
    size_t symbol_count, symbol_capacity, clause_count, clause_capacity;
    size_t definition_count, definition_capacity;
    /* A value that wraps must get the same symbol each time, or guards would not apply to it. */
    struct yk_view {
        struct yk_form form, result;
        unsigned width;
        bool is_signed;
    } views[YK_REMEMBERED_VIEWS];
    size_t view_count;
    bool failed;
};

void yk_world_clear(struct yk_world *world);

static inline yk_wide yk_absolute(yk_wide a)
{
    return a < 0 ? -a : a;
}

static inline yk_wide yk_least(yk_wide a, yk_wide b)
{
    return a < b ? a : b;
}

static inline yk_wide yk_most(yk_wide a, yk_wide b)
{
    return a > b ? a : b;
}

/* The divisor is positive. */
yk_wide yk_floor_divide(yk_wide dividend, yk_wide divisor);
int64_t yk_common_divisor(int64_t a, int64_t b);

/* The values that an integer type holds. */
struct yk_range yk_type_range(unsigned width, bool is_signed);

static inline struct yk_form yk_form_constant(yk_wide value)
{
    return (struct yk_form){.constant = value};
}

/* A new symbol, which stays one even if its range holds a single value. */
struct yk_form yk_form_symbol(struct yk_world *world, enum yk_symbol_kind kind,
                              struct yk_range range);

/* Some value of the range, or of the type if the range is too wide to say anything. */
struct yk_form yk_form_within(struct yk_world *world, struct yk_range range, unsigned width);
struct yk_form yk_form_unknown(struct yk_world *world, unsigned width);

/* Adds `scale` times `other`. Returns false, and changes nothing, if the result is no form. */
bool yk_form_add(struct yk_form *sum, const struct yk_form *other, yk_wide scale);

/* Removes a symbol's term and returns its factor. */
int64_t yk_form_extract(struct yk_form *form, uint32_t symbol);

/* Whether the terms of `a` are `sign` times those of `b`. */
bool yk_form_parallel(const struct yk_form *a, const struct yk_form *b, int sign);
bool yk_form_equal(const struct yk_form *a, const struct yk_form *b);
struct yk_range yk_form_range(const struct yk_world *world, const struct yk_form *form);

/* form >= 0 */
yk_condition yk_holds(struct yk_world *world, struct yk_form form);
/* a - b >= margin */
yk_condition yk_exceeds(struct yk_world *world, struct yk_form a, const struct yk_form *b,
                        yk_wide margin);
yk_condition yk_both(struct yk_world *world, yk_condition a, yk_condition b);

static inline yk_condition yk_not(yk_condition condition)
{
    return condition ^ 1;
}

static inline yk_condition yk_either(struct yk_world *world, yk_condition a, yk_condition b)
{
    return yk_not(yk_both(world, yk_not(a), yk_not(b)));
}

/* Whether the condition is `*form >= 0`. */
bool yk_as_atom(const struct yk_world *world, yk_condition condition, struct yk_form *form);
