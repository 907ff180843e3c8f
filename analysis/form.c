#include "analysis/form.h"

#include "base/array.h"

void yk_world_clear(struct yk_world *world)
{
    free(world->symbols);
    free(world->clauses);
    free(world->definitions);
}

yk_wide yk_floor_divide(yk_wide dividend, yk_wide divisor)
{
    if (divisor == 1)
        return dividend;
    /* Nearly all operands fit, and the machine divides those far faster. */
    yk_wide quotient = dividend == (int64_t)dividend && divisor == (int64_t)divisor
                           ? (int64_t)dividend / (int64_t)divisor
                           : dividend / divisor;
    return quotient - (quotient * divisor > dividend);
}

int64_t yk_common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

struct yk_range yk_type_range(unsigned width, bool is_signed)
{
    yk_wide size = (yk_wide)1 << width, low = is_signed ? -size / 2 : 0;
    return (struct yk_range){low, low + size - 1};
}

struct yk_form yk_form_symbol(struct yk_world *world, enum yk_symbol_kind kind,
                              struct yk_range range)
{
    if (!YK_RESERVE(world->symbols, world->symbol_capacity, world->symbol_count + 1)) {
        world->failed = true;
        return yk_form_constant(0);
    }
    world->symbols[world->symbol_count] = (struct yk_symbol){range, kind, world->definition_count};
    return (struct yk_form){.factors = {1}, .symbols = {world->symbol_count++}, .count = 1};
}

struct yk_form yk_form_within(struct yk_world *world, struct yk_range range, unsigned width)
{
    if (range.low < -YK_MOST_BOUND || range.high > YK_MOST_BOUND || range.low > range.high ||
        (range.high - range.low) >> width)
        range = yk_type_range(width, true);
    return range.low == range.high ? yk_form_constant(range.low)
                                   : yk_form_symbol(world, YK_SYMBOL_VAGUE, range);
}

struct yk_form yk_form_unknown(struct yk_world *world, unsigned width)
{
    return yk_form_symbol(world, YK_SYMBOL_VAGUE, yk_type_range(width, true));
}

bool yk_form_add(struct yk_form *sum, const struct yk_form *other, yk_wide scale)
{
    struct yk_form result = {0};
    if (__builtin_mul_overflow(other->constant, scale, &result.constant) ||
        __builtin_add_overflow(result.constant, sum->constant, &result.constant) ||
        result.constant > YK_MOST_CONSTANT || result.constant < -YK_MOST_CONSTANT ||
        (other->count && yk_absolute(scale) > YK_MOST_FACTOR))
        return false;
    for (uint32_t i = 0, j = 0; i < sum->count || j < other->count;) {
        uint32_t left = i < sum->count ? sum->symbols[i] : UINT32_MAX;
        uint32_t right = j < other->count ? other->symbols[j] : UINT32_MAX;
        yk_wide factor = left <= right ? sum->factors[i++] : 0;
        factor += right <= left ? other->factors[j++] * scale : 0;
        if (factor == 0)
            continue;
        if (result.count == YK_MOST_TERMS || yk_absolute(factor) > YK_MOST_FACTOR)
            return false;
        result.symbols[result.count] = left < right ? left : right;
        result.factors[result.count++] = (int64_t)factor;
    }
    *sum = result;
    return true;
}

int64_t yk_form_extract(struct yk_form *form, uint32_t symbol)
{
    int64_t factor = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < form->count; i++) {
        if (form->symbols[i] == symbol) {
            factor = form->factors[i];
        } else {
            form->symbols[kept] = form->symbols[i];
            form->factors[kept++] = form->factors[i];
        }
    }
    form->count = kept;
    return factor;
}

bool yk_form_parallel(const struct yk_form *a, const struct yk_form *b, int sign)
{
    if (a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        if (a->symbols[i] != b->symbols[i] || a->factors[i] != sign * b->factors[i])
            return false;
    }
    return true;
}

bool yk_form_equal(const struct yk_form *a, const struct yk_form *b)
{
    return a->constant == b->constant && yk_form_parallel(a, b, 1);
}

struct yk_range yk_form_range(const struct yk_world *world, const struct yk_form *form)
{
    struct yk_range range = {form->constant, form->constant};
    for (uint32_t i = 0; i < form->count; i++) {
        const struct yk_range *own = &world->symbols[form->symbols[i]].range;
        int64_t factor = form->factors[i];
        range.low += factor * (factor > 0 ? own->low : own->high);
        range.high += factor * (factor > 0 ? own->high : own->low);
    }
    return range;
}

static yk_condition add_clause(struct yk_world *world, const struct yk_clause *clause)
{
    size_t index = YK_MAX(world->clause_count, (size_t)YK_FIRST_CLAUSE / 2);
    if (!YK_RESERVE(world->clauses, world->clause_capacity, index + 1)) {
        world->failed = true;
        return YK_PERHAPS;
    }
    world->clauses[index] = *clause;
    world->clause_count = index + 1;
    return 2 * index;
}

yk_condition yk_holds(struct yk_world *world, struct yk_form form)
{
    struct yk_range range = yk_form_range(world, &form);
    if (range.low >= 0 || range.high < 0)
        return range.low >= 0 ? YK_ALWAYS : YK_NEVER;
    int64_t divisor = 0;
    for (uint32_t i = 0; i < form.count && divisor != 1; i++)
        divisor = yk_common_divisor(form.factors[i], divisor);
    if (divisor > 1) {
        for (uint32_t i = 0; i < form.count; i++)
            form.factors[i] /= divisor;
        form.constant = yk_floor_divide(form.constant, divisor);
    }
    return add_clause(world, &(struct yk_clause){.form = form, .is_atom = true});
}

yk_condition yk_exceeds(struct yk_world *world, struct yk_form a, const struct yk_form *b,
                        yk_wide margin)
{
    a.constant -= margin;
    return yk_form_add(&a, b, -1) ? yk_holds(world, a) : YK_PERHAPS;
}

yk_condition yk_both(struct yk_world *world, yk_condition a, yk_condition b)
{
    if (a == YK_ALWAYS || b == YK_NEVER || a == b)
        return b;
    if (b == YK_ALWAYS || a == YK_NEVER)
        return a;
    if (a == yk_not(b))
        return a < YK_FIRST_CLAUSE ? YK_PERHAPS : YK_NEVER;
    return add_clause(world, &(struct yk_clause){.parts = {a, b}});
}

bool yk_as_atom(const struct yk_world *world, yk_condition condition, struct yk_form *form)
{
    if (condition < YK_FIRST_CLAUSE || !world->clauses[condition / 2].is_atom)
        return false;
    *form = world->clauses[condition / 2].form;
    if (condition & 1) {
        for (uint32_t i = 0; i < form->count; i++)
            form->factors[i] = -form->factors[i];
        form->constant = -form->constant - 1;
    }
    return true;
}
