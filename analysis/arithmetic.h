/* Machine arithmetic on forms. What is not linear becomes a new symbol: one with a definition where
 * the result is piecewise linear, and otherwise a vague one with a safe range. */
#pragma once

#include "analysis/form.h"

/* An integer type, in the world where its values live. */
struct yk_type {
    struct yk_world *world;
    unsigned width;
    bool is_signed;
};

/* The number that the bits stand for in that type. */
struct yk_form yk_view(struct yk_type type, struct yk_form a);

/* a + scale * b */
struct yk_form yk_sum(struct yk_type type, struct yk_form a, const struct yk_form *b,
                      yk_wide scale);
struct yk_form yk_choose(struct yk_type type, yk_condition condition, struct yk_form a,
                         struct yk_form b);

/* Of whole numbers, rounded down. The divisor is positive. */
struct yk_division {
    struct yk_form quotient, remainder;
};
struct yk_division yk_divide_down(struct yk_type type, struct yk_form a, yk_wide divisor);

typedef struct yk_form yk_operator(struct yk_type type, struct yk_form a, struct yk_form b);
yk_operator yk_add, yk_subtract, yk_multiply, yk_multiply_24, yk_divide, yk_remainder;
yk_operator yk_shift_left, yk_shift_right, yk_and, yk_or, yk_xor, yk_minimum, yk_maximum;

yk_condition yk_less(struct yk_type type, struct yk_form a, struct yk_form b);
yk_condition yk_equal(struct yk_type type, struct yk_form a, struct yk_form b);
