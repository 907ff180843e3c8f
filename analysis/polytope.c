#include "analysis/polytope.h"

#include "analysis/program.h"

#include <string.h>

enum {
    MOST_ROUNDS = 24,
    /* A slanted face is cut into single layers only if it has no more than this. */
    MOST_LAYERS = 4,
    MOST_READ_BOXES = 12,
    MOST_WRITTEN_BOXES = 48,
    FUEL_PER_BOX = 40,
};

#define MOST_ROW_CONSTANT ((yk_wide)1 << 120)

enum outcome {
    UNCHANGED,
    CHANGED,
    EMPTY,
};

static struct yk_range row_range(const struct yk_polytope *polytope, const struct yk_row *row)
{
    struct yk_range range = {row->constant, row->constant};
    for (int v = 0; v < polytope->variable_count; v++) {
        int64_t factor = row->factors[v];
        const struct yk_range *own = &polytope->ranges[v];
        if (factor) {
            range.low += factor * (factor > 0 ? own->low : own->high);
            range.high += factor * (factor > 0 ? own->high : own->low);
        }
    }
    return range;
}

static void remove_row(struct yk_polytope *polytope, int index)
{
    memmove(&polytope->rows[index], &polytope->rows[index + 1],
            (size_t)(--polytope->row_count - index) * sizeof *polytope->rows);
}

static void add_row(struct yk_polytope *polytope, const struct yk_row *row, int sign, yk_wide extra)
{
    if (polytope->row_count == YK_MOST_ROWS) {
        polytope->is_exact = false;
        return;
    }
    struct yk_row *added = &polytope->rows[polytope->row_count++];
    *added = (struct yk_row){.constant = sign * row->constant + extra};
    for (int v = 0; v < polytope->variable_count; v++)
        added->factors[v] = sign * row->factors[v];
}

/* Moves the last variable into the place of one that no row needs any more. */
static void remove_variable(struct yk_polytope *polytope, int v)
{
    int last = --polytope->variable_count;
    polytope->ranges[v] = polytope->ranges[last];
    polytope->symbols[v] = polytope->symbols[last];
    for (int r = 0; r < polytope->row_count; r++) {
        polytope->rows[r].factors[v] = polytope->rows[r].factors[last];
        polytope->rows[r].factors[last] = 0;
    }
}

/* Narrows the variables to where `sign * row` can fall short of its greatest value by no more than
 * `slack`, which is not negative. */
static bool narrow(struct yk_polytope *polytope, const struct yk_row *row, int sign, yk_wide slack)
{
    bool narrowed = false;
    for (int v = 0; v < polytope->variable_count; v++) {
        struct yk_range *range = &polytope->ranges[v];
        int64_t factor = sign * row->factors[v];
        if (yk_absolute(factor) * (range->high - range->low) <= slack)
            continue;
        yk_wide room = yk_floor_divide(slack, yk_absolute(factor));
        if (factor > 0)
            range->low = range->high - room;
        else
            range->high = range->low + room;
        narrowed = true;
    }
    return narrowed;
}

static enum outcome apply_rows(struct yk_polytope *polytope)
{
    bool changed = false;
    for (int r = polytope->row_count; r-- > 1;) {
        const struct yk_row *row = &polytope->rows[r];
        struct yk_range range = row_range(polytope, row);
        if (range.high >= 0 && narrow(polytope, row, 1, range.high)) {
            range = row_range(polytope, row);
            changed = true;
        }
        if (row->kind == YK_ROW_ZERO && range.low <= 0 && narrow(polytope, row, -1, -range.low)) {
            range = row_range(polytope, row);
            changed = true;
        }
        if (range.high < 0 || (row->kind == YK_ROW_ZERO && range.low > 0))
            return EMPTY;
        if (range.low >= 0 && (row->kind != YK_ROW_ZERO || range.high == 0))
            remove_row(polytope, r);
    }
    return changed ? CHANGED : UNCHANGED;
}

/* A variable that is no part of the address, and that all rows want large or all want small, may as
 * well be that. */
static bool settle_variables(struct yk_polytope *polytope)
{
    bool changed = false;
    for (int v = polytope->variable_count; v-- > 0;) {
        bool wanted_large = polytope->rows[0].factors[v], wanted_small = wanted_large;
        for (int r = 1; r < polytope->row_count; r++) {
            const struct yk_row *row = &polytope->rows[r];
            wanted_large |= row->factors[v] > 0 || (row->factors[v] && row->kind == YK_ROW_ZERO);
            wanted_small |= row->factors[v] < 0 || (row->factors[v] && row->kind == YK_ROW_ZERO);
        }
        const struct yk_range *range = &polytope->ranges[v];
        if (wanted_large && wanted_small && range->low < range->high)
            continue;
        for (int r = 0; r < polytope->row_count; r++)
            polytope->rows[r].constant +=
                polytope->rows[r].factors[v] * (wanted_large ? range->high : range->low);
        remove_variable(polytope, v);
        changed |= wanted_large || wanted_small;
    }
    return changed;
}

/* The ratio of one variable's factors to another's, if it is the same whole number in all rows. */
static int64_t common_ratio(const struct yk_polytope *polytope, int outer, int inner)
{
    int64_t ratio = 0;
    for (int r = 0; r < polytope->row_count; r++) {
        int64_t a = polytope->rows[r].factors[outer], b = polytope->rows[r].factors[inner];
        if (!a != !b || yk_absolute(a) < yk_absolute(b))
            return 0;
        if (a && !ratio)
            ratio = a / b;
        if ((yk_wide)ratio * b != a)
            return 0;
    }
    return ratio;
}

/* Two variables that only ever appear as `ratio * outer + inner`, which has no gaps, are one. This
 * makes a group id and a local id a global id again. */
static bool merge_variables(struct yk_polytope *polytope)
{
    for (int outer = 0; outer < polytope->variable_count; outer++) {
        for (int inner = 0; inner < polytope->variable_count; inner++) {
            int64_t ratio = outer == inner ? 0 : common_ratio(polytope, outer, inner);
            struct yk_range a = polytope->ranges[outer], b = polytope->ranges[inner];
            if (!ratio || yk_absolute(ratio) > b.high - b.low + 1)
                continue;
            b.low += ratio * (ratio > 0 ? a.low : a.high);
            b.high += ratio * (ratio > 0 ? a.high : a.low);
            if (b.low < -YK_MOST_BOUND || b.high > YK_MOST_BOUND)
                continue;
            polytope->ranges[inner] = b;
            remove_variable(polytope, outer);
            return true;
        }
    }
    return false;
}

/* Removes variable `v` from a row, by an equation in which its factor is 1 or -1. */
static bool eliminate(struct yk_row *row, const struct yk_row *equation, int v, int variable_count)
{
    yk_wide scale = -(yk_wide)row->factors[v] * equation->factors[v], added;
    if (__builtin_mul_overflow(scale, equation->constant, &added) || added > MOST_ROW_CONSTANT ||
        added < -MOST_ROW_CONSTANT || yk_absolute(row->constant + added) > MOST_ROW_CONSTANT)
        return false;
    row->constant += added;
    for (int i = 0; i < variable_count; i++) {
        yk_wide factor = row->factors[i] + scale * equation->factors[i];
        if (yk_absolute(factor) > YK_MOST_FACTOR)
            return false;
        row->factors[i] = (int64_t)factor;
    }
    return true;
}

/* In `i = w * q + r`, replacing i gives rows and columns, which cut cleanly. With more variables
 * nothing will, and the one goes whose loss spreads the address least. */
static int choose_to_eliminate(const struct yk_polytope *polytope, const struct yk_row *equation)
{
    int used = 0, best = -1;
    yk_wide best_cost = 0;
    for (int v = 0; v < polytope->variable_count; v++)
        used += equation->factors[v] != 0;
    for (int v = 0; v < polytope->variable_count; v++) {
        if (yk_absolute(equation->factors[v]) != 1)
            continue;
        struct yk_row address = polytope->rows[0];
        bool possible = eliminate(&address, equation, v, polytope->variable_count);
        for (int r = 1; possible && r < polytope->row_count; r++) {
            struct yk_row row = polytope->rows[r];
            possible = eliminate(&row, equation, v, polytope->variable_count);
        }
        if (!possible)
            continue;
        struct yk_range spread = row_range(polytope, &address);
        yk_wide cost = used <= 3 ? polytope->ranges[v].low - polytope->ranges[v].high
                                 : spread.high - spread.low;
        if (best < 0 || cost < best_cost ||
            (cost == best_cost && polytope->symbols[v] < polytope->symbols[best])) {
            best = v;
            best_cost = cost;
        }
    }
    return best;
}

static bool remove_equation(struct yk_polytope *polytope)
{
    int index = 1;
    while (index < polytope->row_count && polytope->rows[index].kind != YK_ROW_ZERO)
        index++;
    if (index >= polytope->row_count)
        return false;
    struct yk_row equation = polytope->rows[index];
    remove_row(polytope, index);
    int v = choose_to_eliminate(polytope, &equation);
    if (v < 0) {
        add_row(polytope, &equation, 1, 0);
        add_row(polytope, &equation, -1, 0);
        return true;
    }
    for (int r = 0; r < polytope->row_count; r++)
        eliminate(&polytope->rows[r], &equation, v, polytope->variable_count);
    int sign = -(int)equation.factors[v];
    equation.factors[v] = 0;
    add_row(polytope, &equation, sign, -polytope->ranges[v].low);
    add_row(polytope, &equation, -sign, polytope->ranges[v].high);
    remove_variable(polytope, v);
    return true;
}

/* Of two parallel rows one is needless. Two opposite ones may contradict each other, or, the first
 * time round, make an equation. */
static enum outcome compare_rows(struct yk_polytope *polytope, bool may_equate)
{
    for (int r = polytope->row_count; r-- > 2;) {
        for (int s = 1; s < r; s++) {
            struct yk_row *a = &polytope->rows[s], *b = &polytope->rows[r];
            bool parallel = a->kind != YK_ROW_ZERO && b->kind != YK_ROW_ZERO, opposite = parallel;
            for (int v = 0; v < polytope->variable_count && (parallel || opposite); v++) {
                parallel &= a->factors[v] == b->factors[v];
                opposite &= a->factors[v] == -b->factors[v];
            }
            if (opposite && a->constant + b->constant < 0)
                return EMPTY;
            if (parallel)
                a->constant = yk_least(a->constant, b->constant);
            else if (opposite && may_equate && a->constant + b->constant == 0)
                a->kind = YK_ROW_ZERO;
            else
                continue;
            remove_row(polytope, r);
            break;
        }
    }
    return UNCHANGED;
}

/* Keeps the set of addresses as it is. Returns false if there are none. */
static bool simplify(struct yk_polytope *polytope, bool is_first)
{
    for (int round = 0;; round++) {
        enum outcome outcome = apply_rows(polytope);
        if (outcome == EMPTY || compare_rows(polytope, is_first && round == 0) == EMPTY)
            return false;
        bool changed = settle_variables(polytope) || outcome == CHANGED;
        while (polytope->row_count > 1 && merge_variables(polytope))
            changed = true;
        if ((!changed || round >= MOST_ROUNDS || round % 4 == 3) && !remove_equation(polytope) &&
            (!changed || round >= MOST_ROUNDS))
            return true;
    }
}

/* Where a row is not negative, the address is at most the greatest value of `address + t * row` for
 * any t >= 0. The best t cancels a variable. `sign` is -1 for the bound from below. */
static yk_wide bound_address(const struct yk_polytope *polytope, const struct yk_row *row, int sign,
                             yk_wide bound)
{
    const struct yk_row *address = &polytope->rows[0];
    for (int v = 0; v < polytope->variable_count; v++) {
        if ((yk_wide)sign * address->factors[v] * row->factors[v] >= 0)
            continue;
        yk_wide own = yk_absolute(row->factors[v]), other = yk_absolute(address->factors[v]);
        yk_wide sum, term;
        bool overflows = __builtin_mul_overflow(sign * own, address->constant, &sum) ||
                         __builtin_mul_overflow(other, row->constant, &term) ||
                         __builtin_add_overflow(sum, term, &sum);
        for (int i = 0; i < polytope->variable_count && !overflows; i++) {
            yk_wide factor = sign * own * address->factors[i] + other * row->factors[i];
            const struct yk_range *range = &polytope->ranges[i];
            overflows =
                __builtin_mul_overflow(factor, factor > 0 ? range->high : range->low, &term) ||
                __builtin_add_overflow(sum, term, &sum);
        }
        if (!overflows && yk_absolute(sum / 2) < MOST_ROW_CONSTANT)
            bound = yk_least(bound, yk_floor_divide(sum, own));
    }
    return bound;
}

/* Rows that remain are left out, except as bounds on the address. */
static void emit_box(struct yk_polytope *polytope, struct yk_sink *sink)
{
    struct yk_row *address = &polytope->rows[0];
    struct yk_range bounds = row_range(polytope, address);
    for (int r = 1; r < polytope->row_count; r++) {
        bounds.high = bound_address(polytope, &polytope->rows[r], 1, bounds.high);
        bounds.low = -bound_address(polytope, &polytope->rows[r], -1, -bounds.low);
    }
    if (bounds.low > bounds.high)
        return;
    /* Addresses wrap too. */
    yk_wide wraps = (bounds.low - INT64_MIN) >> 64, shift = wraps * ((yk_wide)1 << 64);
    if (wraps != (bounds.high - INT64_MIN) >> 64) {
        yk_sink_add_everything(sink);
        return;
    }
    address->constant -= shift;
    bool is_exact = polytope->is_exact && polytope->row_count == 1;
    sink->footprint->overruns |= is_exact && yk_sink_overruns(sink, bounds.high - shift);
    bounds = (struct yk_range){yk_most(bounds.low - shift, 1 - (yk_wide)sink->access_size),
                               yk_least(bounds.high - shift, (yk_wide)sink->buffer_size - 1)};
    for (int sign = -1; sign <= 1; sign += 2) {
        struct yk_range range = row_range(polytope, address);
        yk_wide slack = sign > 0 ? range.high - bounds.low : bounds.high - range.low;
        if (slack < 0)
            return;
        narrow(polytope, address, sign, slack);
    }

    struct yk_lattice lattice;
    lattice.start = row_range(polytope, address).low;
    lattice.bounds = bounds;
    lattice.level_count = 0;
    lattice.is_exact = is_exact;
    for (int v = 0; v < polytope->variable_count; v++) {
        yk_wide count = polytope->ranges[v].high - polytope->ranges[v].low + 1;
        if (address->factors[v] && count > 1)
            lattice.levels[lattice.level_count++] =
                (struct yk_level){yk_absolute(address->factors[v]), count};
    }
    yk_sink_add(sink, &lattice);
}

/* A row's steepest variable has `layers` values at one end of its range for which the row holds at
 * some points only. For the others it holds at all. */
struct cut {
    int row, variable;
    yk_wide layers;
};

static struct cut choose_cut(const struct yk_polytope *polytope)
{
    struct cut best = {0};
    for (int r = 1; r < polytope->row_count; r++) {
        const struct yk_row *row = &polytope->rows[r];
        yk_wide shortfall = -row_range(polytope, row).low;
        for (int v = 0; row->kind == YK_ROW_NATURAL && v < polytope->variable_count; v++) {
            yk_wide factor = yk_absolute(row->factors[v]);
            if (!factor)
                continue;
            yk_wide layers = yk_least(yk_floor_divide(shortfall + factor - 1, factor),
                                      polytope->ranges[v].high - polytope->ranges[v].low + 1);
            if (!best.row || layers < best.layers)
                best = (struct cut){r, v, yk_most(layers, 0)};
        }
    }
    return best;
}

static struct yk_polytope *copy_to_next(struct yk_polytope *polytope)
{
    return memcpy(polytope + 1, polytope,
                  offsetof(struct yk_polytope, rows) +
                      (size_t)polytope->row_count * sizeof *polytope->rows);
}

static void solve(struct yk_polytope *polytope, int depth, int *boxes_left, struct yk_sink *sink)
{
    sink->fuel -= FUEL_PER_BOX;
    for (bool is_first = depth == 0; simplify(polytope, is_first); is_first = false) {
        struct cut cut = choose_cut(polytope);
        if (!cut.row || depth == YK_MOST_CUTS || *boxes_left <= 0 || sink->fuel <= 0) {
            emit_box(polytope, sink);
            return;
        }
        struct yk_range *range = &polytope->ranges[cut.variable], mixed = *range, clean = *range;
        if (polytope->rows[cut.row].factors[cut.variable] > 0)
            mixed.high = (clean.low += cut.layers) - 1;
        else
            mixed.low = (clean.high -= cut.layers) + 1;

        --*boxes_left;
        if (clean.low <= clean.high) {
            copy_to_next(polytope)->ranges[cut.variable] = clean;
            solve(polytope + 1, depth + 1, boxes_left, sink);
        }
        if (cut.layers == 0)
            return;
        if (cut.layers > MOST_LAYERS)
            polytope->rows[cut.row].kind = YK_ROW_STUCK;
        for (; cut.layers <= MOST_LAYERS && mixed.low < mixed.high; mixed.low++) {
            --*boxes_left;
            copy_to_next(polytope)->ranges[cut.variable] = (struct yk_range){mixed.low, mixed.low};
            solve(polytope + 1, depth + 1, boxes_left, sink);
        }
        *range = mixed;
    }
}

void yk_polytope_solve(struct yk_polytope *stack, struct yk_sink *sink)
{
    int boxes_left = (sink->effects & YK_WRITES) ? MOST_WRITTEN_BOXES : MOST_READ_BOXES;
    solve(stack, 0, &boxes_left, sink);
}
