#include "analysis/arithmetic.h"

#include "base/array.h"

enum {
    /* Divisions that belong together lie close together. */
    REMEMBERED_DEFINITIONS = 48,
    /* A value that wraps more often than this is noise, such as a hash. */
    MOST_WRAPS = 4,
};

static struct yk_range range_of(struct yk_type type, const struct yk_form *a)
{
    return yk_form_range(type.world, a);
}

static struct yk_form unknown(struct yk_type type)
{
    return yk_form_unknown(type.world, type.width);
}

static struct yk_form within(struct yk_type type, yk_wide low, yk_wide high)
{
    return yk_form_within(type.world, (struct yk_range){low, high}, type.width);
}

static struct yk_type with_sign(struct yk_type type, bool is_signed)
{
    type.is_signed = is_signed;
    return type;
}

static bool is_bounded(struct yk_range range)
{
    return range.low >= -YK_MOST_BOUND && range.high <= YK_MOST_BOUND;
}

static bool define(struct yk_world *world, const struct yk_definition *definition)
{
    if (world->failed ||
        !YK_RESERVE(world->definitions, world->definition_capacity, world->definition_count + 1)) {
        world->failed = true;
        return false;
    }
    world->definitions[world->definition_count++] = *definition;
    return true;
}

struct yk_form yk_sum(struct yk_type type, struct yk_form a, const struct yk_form *b, yk_wide scale)
{
    return yk_form_add(&a, b, scale) ? a : unknown(type);
}

/* Where `slack >= 0`, a form is at most itself plus the slack, and at least itself minus it. */
static struct yk_range range_under(struct yk_type type, const struct yk_form *a,
                                   yk_condition condition)
{
    struct yk_range range = range_of(type, a);
    struct yk_form slack, above = *a, below = *a;
    if (!yk_as_atom(type.world, condition, &slack))
        return range;
    if (yk_form_add(&above, &slack, 1))
        range.high = yk_least(range.high, range_of(type, &above).high);
    if (yk_form_add(&below, &slack, -1))
        range.low = yk_most(range.low, range_of(type, &below).low);
    return range;
}

struct yk_form yk_choose(struct yk_type type, yk_condition condition, struct yk_form a,
                         struct yk_form b)
{
    if (condition == YK_ALWAYS || condition == YK_NEVER || yk_form_equal(&a, &b))
        return condition == YK_NEVER ? b : a;
    struct yk_range first = range_under(type, &a, condition);
    struct yk_range second = range_under(type, &b, yk_not(condition));
    if (first.low > first.high || second.low > second.high)
        return first.low > first.high ? b : a;
    struct yk_range range = {yk_least(first.low, second.low), yk_most(first.high, second.high)};
    if (!is_bounded(range))
        return unknown(type);
    if (range.low == range.high)
        return yk_form_constant(range.low);
    struct yk_form choice = yk_form_symbol(type.world, YK_SYMBOL_CHOICE, range);
    define(type.world, &(struct yk_definition){{a, b}, 0, condition, choice.symbols[0]});
    return choice;
}

/* Writes a form as `unit * whole + rest`, where `whole` gets the terms that `unit` divides and as
 * much of the constant as makes the least value of `rest` lie in [0, unit). */
static struct yk_division separate(struct yk_type type, const struct yk_form *a, int64_t unit)
{
    struct yk_division parts = {{0}, yk_form_constant(a->constant)};
    for (uint32_t i = 0; i < a->count; i++) {
        bool divides = a->factors[i] % unit == 0;
        struct yk_form *part = divides ? &parts.quotient : &parts.remainder;
        part->symbols[part->count] = a->symbols[i];
        part->factors[part->count++] = divides ? a->factors[i] / unit : a->factors[i];
    }
    parts.quotient.constant = yk_floor_divide(range_of(type, &parts.remainder).low, unit);
    parts.remainder.constant -= parts.quotient.constant * unit;
    return parts;
}

static struct yk_form symbol_form(uint32_t symbol)
{
    return (struct yk_form){.factors = {1}, .symbols = {symbol}, .count = 1};
}

/* Divides `unit * parts.quotient + parts.remainder`, whose remainder is below `unit`. Reusing the
 * parts keeps the digits of an index, such as i % w, i / w % h and i / (w * h), related. */
static struct yk_division divide_parts(struct yk_type type, struct yk_division parts, int64_t unit,
                                       int64_t divisor)
{
    struct yk_division result;
    if (divisor % unit == 0) {
        result = yk_divide_down(type, parts.quotient, divisor / unit);
        result.remainder = yk_sum(type, parts.remainder, &result.remainder, unit);
    } else {
        result = yk_divide_down(type, parts.remainder, divisor);
        result.quotient = yk_sum(type, result.quotient, &parts.quotient, unit / divisor);
    }
    return result;
}

/* Divides a form none of whose factors the divisor divides. */
static struct yk_division divide_rest(struct yk_type type, struct yk_form a, int64_t divisor)
{
    struct yk_world *world = type.world;
    for (uint32_t i = 0; i < a.count; i++) {
        int64_t unit = yk_common_divisor(divisor, a.factors[i]);
        if (unit == 1)
            continue;
        struct yk_division parts = separate(type, &a, unit);
        if (range_of(type, &parts.remainder).high < unit)
            return divide_parts(type, parts, unit, divisor);
    }
    for (size_t i = world->definition_count;
         i > 0 && world->definition_count - i < REMEMBERED_DEFINITIONS; i--) {
        const struct yk_definition *known = &world->definitions[i - 1];
        if (known->divisor && (divisor % known->divisor == 0 || known->divisor % divisor == 0) &&
            yk_form_equal(&known->forms[0], &a))
            return divide_parts(
                type,
                (struct yk_division){symbol_form(known->symbol), symbol_form(known->symbol + 1)},
                known->divisor, divisor);
    }
    struct yk_range quotients = {0, yk_floor_divide(range_of(type, &a).high, divisor)};
    if (!is_bounded(quotients))
        return (struct yk_division){unknown(type), within(type, 0, divisor - 1)};
    struct yk_division result;
    result.quotient = yk_form_symbol(world, YK_SYMBOL_QUOTIENT, quotients);
    result.remainder =
        yk_form_symbol(world, YK_SYMBOL_REMAINDER, (struct yk_range){0, divisor - 1});
    define(world, &(struct yk_definition){{a}, divisor, YK_ALWAYS, result.quotient.symbols[0]});
    return result;
}

/* Forms that this hands on must keep within their bounds like any other. */
static bool is_modest(struct yk_range range)
{
    return range.low >= -YK_MOST_CONSTANT / 4 && range.high <= YK_MOST_CONSTANT / 4;
}

struct yk_division yk_divide_down(struct yk_type type, struct yk_form a, yk_wide divisor)
{
    struct yk_range range = range_of(type, &a);
    if (!is_modest(range))
        return (struct yk_division){unknown(type), within(type, 0, divisor - 1)};
    yk_wide first = yk_floor_divide(range.low, divisor),
            last = yk_floor_divide(range.high, divisor);
    if (first == last) {
        a.constant -= first * divisor;
        return (struct yk_division){yk_form_constant(first), a};
    }
    if (divisor > YK_MOST_FACTOR)
        return (struct yk_division){within(type, first, last), within(type, 0, divisor - 1)};

    struct yk_division parts = separate(type, &a, (int64_t)divisor);
    if (range_of(type, &parts.remainder).high < divisor)
        return parts;
    struct yk_division result = divide_rest(type, parts.remainder, (int64_t)divisor);
    result.quotient = yk_sum(type, result.quotient, &parts.quotient, 1);
    return result;
}

/* How many low bits are the same in all values of the form. */
static unsigned fixed_bits(const struct yk_form *a, unsigned width)
{
    for (uint32_t i = 0; i < a->count; i++)
        width = YK_MIN(width, (unsigned)__builtin_ctzll((uint64_t)a->factors[i]));
    return width;
}

/* `a` starts within the type and passes its end `wraps` times. */
static struct yk_form wrap(struct yk_type type, struct yk_form a, yk_wide wraps)
{
    struct yk_range holds = yk_type_range(type.width, type.is_signed);
    yk_wide size = holds.high - holds.low + 1;
    struct yk_form lowered = a;
    if (wraps == 1) {
        struct yk_form end = yk_form_constant(holds.high);
        lowered.constant -= size;
        lowered = yk_choose(type, yk_exceeds(type.world, a, &end, 1), lowered, a);
    } else if (size <= YK_MOST_FACTOR && (wraps <= MOST_WRAPS || fixed_bits(&a, type.width))) {
        lowered.constant -= holds.low;
        lowered = yk_divide_down(type, lowered, size).remainder;
        lowered.constant += holds.low;
    }
    /* A step that gave up has made a value of the signed type. */
    struct yk_range range = range_of(type, &lowered);
    return range.low >= holds.low && range.high <= holds.high
               ? lowered
               : yk_form_symbol(type.world, YK_SYMBOL_VAGUE, holds);
}

struct yk_form yk_view(struct yk_type type, struct yk_form a)
{
    struct yk_world *world = type.world;
    struct yk_range range = range_of(type, &a), holds = yk_type_range(type.width, type.is_signed);
    yk_wide first = (range.low - holds.low) >> type.width;
    yk_wide wraps = ((range.high - holds.low) >> type.width) - first;
    if (is_modest(range)) {
        a.constant -= first * ((yk_wide)1 << type.width);
        if (wraps == 0)
            return a;
    }
    for (size_t i = 0; i < YK_MIN(world->view_count, (size_t)YK_REMEMBERED_VIEWS); i++) {
        const struct yk_view *view = &world->views[i];
        if (view->width == type.width && view->is_signed == type.is_signed &&
            yk_form_equal(&view->form, &a))
            return view->result;
    }
    struct yk_form result =
        is_modest(range) ? wrap(type, a, wraps) : yk_form_symbol(world, YK_SYMBOL_VAGUE, holds);
    world->views[world->view_count++ % YK_REMEMBERED_VIEWS] =
        (struct yk_view){a, result, type.width, type.is_signed};
    return result;
}

struct yk_form yk_add(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return yk_sum(type, a, &b, 1);
}

struct yk_form yk_subtract(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return yk_sum(type, a, &b, -1);
}

static struct yk_form scale(struct yk_type type, struct yk_form a, yk_wide factor)
{
    if (a.count == 0)
        return yk_form_constant((int64_t)((uint64_t)a.constant * (uint64_t)factor));
    return yk_sum(type, yk_form_constant(0), &a, factor);
}

/* The definition of a form that is one choice and nothing else, or NULL. */
static const struct yk_definition *as_choice_of_constants(struct yk_type type,
                                                          const struct yk_form *a)
{
    if (type.world->failed || a->count != 1 || a->factors[0] != 1 || a->constant != 0 ||
        type.world->symbols[a->symbols[0]].kind != YK_SYMBOL_CHOICE)
        return NULL;
    const struct yk_definition *choice =
        &type.world->definitions[type.world->symbols[a->symbols[0]].definition];
    return choice->forms[0].count == 0 && choice->forms[1].count == 0 ? choice : NULL;
}

struct yk_form yk_multiply(struct yk_type type, struct yk_form a, struct yk_form b)
{
    type.is_signed = true;
    if (a.count == 0 || b.count == 0)
        return scale(type, a.count ? a : b, yk_view(type, a.count ? b : a).constant);
    for (int side = 0; side < 2; side++) {
        const struct yk_definition *found = as_choice_of_constants(type, side ? &a : &b);
        if (found) {
            struct yk_definition choice = *found;
            return yk_choose(type, choice.condition,
                             yk_multiply(type, side ? b : a, choice.forms[0]),
                             yk_multiply(type, side ? b : a, choice.forms[1]));
        }
    }
    struct yk_range x = range_of(type, &a), y = range_of(type, &b);
    const yk_wide most = (yk_wide)1 << 62;
    if (x.low < -most || y.low < -most || x.high > most || y.high > most)
        return unknown(type);
    yk_wide corners[] = {x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high};
    return within(type,
                  yk_least(yk_least(corners[0], corners[1]), yk_least(corners[2], corners[3])),
                  yk_most(yk_most(corners[0], corners[1]), yk_most(corners[2], corners[3])));
}

static yk_condition lies_in(struct yk_type type, const struct yk_form *a, struct yk_range range)
{
    struct yk_form zero = {0};
    return yk_both(type.world, yk_exceeds(type.world, *a, &zero, range.low),
                   yk_exceeds(type.world, zero, a, -range.high));
}

/* Past 24 bits, each device may compute something else. */
struct yk_form yk_multiply_24(struct yk_type type, struct yk_form a, struct yk_form b)
{
    struct yk_range holds = yk_type_range(24, type.is_signed);
    a = yk_view(type, a);
    b = yk_view(type, b);
    yk_condition fits = yk_both(type.world, lies_in(type, &a, holds), lies_in(type, &b, holds));
    struct yk_form product = yk_multiply(type, a, b);
    return fits == YK_ALWAYS ? product : yk_choose(type, fits, product, unknown(type));
}

static struct yk_form negated(struct yk_type type, struct yk_form a)
{
    return yk_sum(type, yk_form_constant(0), &a, -1);
}

/* C rounds towards zero. */
static struct yk_form divide_by_constant(struct yk_type type, struct yk_form a, yk_wide divisor,
                                         bool wants_remainder)
{
    yk_condition is_natural = yk_holds(type.world, a);
    struct yk_form results[2] = {0};
    for (int negative = 0; negative < 2; negative++) {
        if (is_natural == (negative ? YK_ALWAYS : YK_NEVER))
            continue;
        struct yk_division division =
            yk_divide_down(type, negative ? negated(type, a) : a, yk_absolute(divisor));
        results[negative] = wants_remainder ? division.remainder : division.quotient;
        if (negative != (divisor < 0 && !wants_remainder))
            results[negative] = negated(type, results[negative]);
    }
    return yk_choose(type, is_natural, results[0], results[1]);
}

static struct yk_form divide(struct yk_type type, struct yk_form a, struct yk_form b,
                             bool wants_remainder)
{
    a = yk_view(type, a);
    b = yk_view(type, b);
    struct yk_range x = range_of(type, &a), y = range_of(type, &b);
    /* Dividing by zero, or the least value by -1, gives an unspecified value. */
    if ((y.low <= 0 && y.high >= 0) ||
        (y.high == -1 && x.low == yk_type_range(type.width, true).low))
        return unknown(type);
    if (b.count == 0)
        return divide_by_constant(type, a, b.constant, wants_remainder);
    if (y.low <= 0 || y.high <= 0)
        return unknown(type);
    if (wants_remainder)
        return within(type, yk_most(yk_least(x.low, 0), 1 - y.high),
                      yk_least(yk_most(x.high, 0), y.high - 1));
    return within(type, x.low / (x.low < 0 ? y.low : y.high),
                  x.high / (x.high < 0 ? y.high : y.low));
}

struct yk_form yk_divide(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return divide(type, a, b, false);
}

struct yk_form yk_remainder(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return divide(type, a, b, true);
}

static struct yk_form shift(struct yk_type type, struct yk_form a, struct yk_form b, bool left)
{
    b = yk_view(with_sign(type, false), b);
    struct yk_range bits = range_of(type, &b);
    if (bits.low < 0 || bits.high >= type.width)
        return unknown(type);
    yk_wide least = (yk_wide)1 << bits.low, most = (yk_wide)1 << bits.high;
    if (left)
        return yk_multiply(type, a, within(type, least, most));
    a = yk_view(type, a);
    if (least == most)
        return yk_divide_down(type, a, least).quotient;
    struct yk_range x = range_of(type, &a);
    return within(type, yk_floor_divide(x.low, x.low < 0 ? least : most),
                  yk_floor_divide(x.high, x.high < 0 ? most : least));
}

struct yk_form yk_shift_left(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return shift(type, a, b, true);
}

struct yk_form yk_shift_right(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return shift(type, a, b, false);
}

static struct yk_form low_bits(struct yk_type type, const struct yk_form *a, unsigned count)
{
    return count >= type.width ? *a : yk_divide_down(type, *a, (yk_wide)1 << count).remainder;
}

/* How many bits a natural form needs, or the width. */
static unsigned bits_needed(struct yk_type type, const struct yk_form *a)
{
    struct yk_range range = range_of(type, a);
    unsigned bits = 0;
    while (bits < type.width && (range.low < 0 || range.high >> bits))
        bits++;
    return bits;
}

/* Each run of ones in the mask is the difference of two remainders. */
static struct yk_form apply_mask(struct yk_type type, const struct yk_form *a, uint64_t mask)
{
    enum {
        MOST_EDGES = 4
    };
    uint64_t edges = mask ^ (mask << 1);
    if (a->count == 0)
        return yk_form_constant((uint64_t)a->constant & mask);
    if (__builtin_popcountll(edges) > MOST_EDGES)
        return within(type, 0,
                      bits_needed(type, a) < type.width ? yk_least(mask, range_of(type, a).high)
                                                        : mask);
    struct yk_form result = mask >> 63 ? *a : yk_form_constant(0);
    for (; edges; edges &= edges - 1) {
        unsigned bit = __builtin_ctzll(edges);
        struct yk_form below = low_bits(type, a, bit);
        result = yk_sum(type, result, &below, mask >> bit & 1 ? -1 : 1);
    }
    return result;
}

static bool have_no_common_bits(struct yk_type type, const struct yk_form *high,
                                const struct yk_form *low)
{
    unsigned bits = bits_needed(type, low);
    return fixed_bits(high, type.width) >= bits && !(high->constant & (((yk_wide)1 << bits) - 1));
}

struct yk_form yk_and(struct yk_type type, struct yk_form a, struct yk_form b)
{
    type.is_signed = false;
    if (a.count == 0 || b.count == 0)
        return apply_mask(type, b.count ? &b : &a,
                          (uint64_t)yk_view(type, b.count ? a : b).constant);
    if (have_no_common_bits(type, &a, &b) || have_no_common_bits(type, &b, &a))
        return yk_form_constant(0);
    yk_wide high = yk_type_range(type.width, false).high;
    for (int side = 0; side < 2; side++) {
        if (bits_needed(type, side ? &a : &b) < type.width)
            high = yk_least(high, range_of(type, side ? &a : &b).high);
    }
    return within(type, 0, high);
}

/* a | b is a + b - (a & b), and a ^ b subtracts that twice. */
static struct yk_form combine_bits(struct yk_type type, struct yk_form a, struct yk_form b,
                                   int times)
{
    if (a.count == 0 || b.count == 0 || have_no_common_bits(type, &a, &b) ||
        have_no_common_bits(type, &b, &a)) {
        struct yk_form common = yk_and(type, a, b);
        return yk_sum(type, yk_add(type, a, b), &common, -times);
    }
    /* The narrower operand changes only the low bits of the other. */
    unsigned in_a = bits_needed(type, &a), in_b = bits_needed(type, &b), bits = YK_MIN(in_a, in_b);
    if (bits == type.width)
        return unknown(type);
    const struct yk_form *wider = in_a > in_b ? &a : &b;
    return yk_add(type, yk_subtract(type, *wider, low_bits(type, wider, bits)),
                  within(type, 0, ((yk_wide)1 << bits) - 1));
}

struct yk_form yk_or(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return combine_bits(type, a, b, 1);
}

struct yk_form yk_xor(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return combine_bits(type, a, b, 2);
}

static struct yk_form extreme(struct yk_type type, struct yk_form a, struct yk_form b, bool least)
{
    a = yk_view(type, a);
    b = yk_view(type, b);
    yk_condition b_is_less = yk_exceeds(type.world, a, &b, 1);
    return least ? yk_choose(type, b_is_less, b, a) : yk_choose(type, b_is_less, a, b);
}

struct yk_form yk_minimum(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return extreme(type, a, b, true);
}

struct yk_form yk_maximum(struct yk_type type, struct yk_form a, struct yk_form b)
{
    return extreme(type, a, b, false);
}

yk_condition yk_less(struct yk_type type, struct yk_form a, struct yk_form b)
{
    a = yk_view(type, a);
    return yk_exceeds(type.world, yk_view(type, b), &a, 1);
}

yk_condition yk_equal(struct yk_type type, struct yk_form a, struct yk_form b)
{
    struct yk_form difference = yk_view(with_sign(type, true), yk_subtract(type, a, b));
    return lies_in(type, &difference, (struct yk_range){0, 0});
}
