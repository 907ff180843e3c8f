#include "analysis/cases.h"

#include "analysis/polytope.h"
#include "analysis/program.h"

#include <stdlib.h>

enum {
    MOST_ATOMS = 32,
    MOST_ALTERNATIVES = 24,
    MOST_SYMBOLS = 32,
    MOST_READ_CASES = 24,
    MOST_WRITTEN_CASES = 96,
    /* Conditions share their parts, so a walk over one must be bounded. */
    MOST_STEPS = 256,
    MOST_DECIDING_DEPTH = 5,
    OPEN = -1,
};

/* The lists only grow on the way down, so a copy of the counts is a point to return to. */
struct progress {
    int atom_count;
    int alternative_count, alternatives_done;
    int symbol_count, symbols_done;
    bool is_exact;
};

struct yk_cases {
    const struct yk_world *world;
    const struct yk_form *address;
    struct yk_sink *sink;
    const struct yk_region *bound; /* of what all cases may add, or NULL */
    int steps_left;
    struct yk_form atoms[MOST_ATOMS]; /* each is not negative */
    yk_condition alternatives[MOST_ALTERNATIVES];
    uint32_t symbols[MOST_SYMBOLS]; /* the choices and quotients met so far */
    int arms[MOST_SYMBOLS];         /* which form a choice is in this case, or OPEN */
    struct yk_polytope stack[YK_MOST_CUTS + 1];
};

struct yk_cases *yk_cases_new(void)
{
    return malloc(sizeof(struct yk_cases));
}

static const struct yk_definition *definition_of(const struct yk_cases *cases, uint32_t symbol)
{
    return &cases->world->definitions[cases->world->symbols[symbol].definition];
}

static int find_symbol(const struct yk_cases *cases, int count, uint32_t symbol)
{
    while (count-- > 0 && cases->symbols[count] != symbol)
        continue;
    return count;
}

static void meet_symbols(struct yk_cases *cases, struct progress *progress,
                         const struct yk_form *form)
{
    for (uint32_t i = 0; i < form->count; i++) {
        enum yk_symbol_kind kind = cases->world->symbols[form->symbols[i]].kind;
        uint32_t symbol = form->symbols[i] - (kind == YK_SYMBOL_REMAINDER);
        if (kind == YK_SYMBOL_FREE || find_symbol(cases, progress->symbol_count, symbol) >= 0)
            continue;
        if (kind == YK_SYMBOL_VAGUE || progress->symbol_count == MOST_SYMBOLS) {
            progress->is_exact = false;
            continue;
        }
        cases->symbols[progress->symbol_count++] = symbol;
        if (definition_of(cases, symbol)->divisor)
            meet_symbols(cases, progress, &definition_of(cases, symbol)->forms[0]);
    }
}

static yk_condition decide_atom(const struct yk_cases *cases, const struct progress *progress,
                                const struct yk_form *atom)
{
    for (int i = 0; i < progress->atom_count; i++) {
        const struct yk_form *known = &cases->atoms[i];
        if (atom->constant >= known->constant && yk_form_parallel(atom, known, 1))
            return YK_ALWAYS;
        if (atom->constant + known->constant < 0 && yk_form_parallel(atom, known, -1))
            return YK_NEVER;
    }
    return YK_PERHAPS;
}

/* What the atoms of this case plainly say about a condition. */
static yk_condition decide(const struct yk_cases *cases, const struct progress *progress,
                           yk_condition condition, int depth)
{
    struct yk_form atom;
    if (condition < YK_FIRST_CLAUSE)
        return condition;
    if (yk_as_atom(cases->world, condition, &atom))
        return decide_atom(cases, progress, &atom);
    if (depth == MOST_DECIDING_DEPTH)
        return YK_PERHAPS;
    const yk_condition *parts = cases->world->clauses[condition / 2].parts;
    yk_condition a = decide(cases, progress, parts[0], depth + 1);
    yk_condition b = a == YK_NEVER ? a : decide(cases, progress, parts[1], depth + 1);
    return (b == YK_NEVER || a == YK_ALWAYS ? b : a) ^ (condition & 1);
}

static bool add_conjuncts(struct yk_cases *cases, struct progress *progress, yk_condition condition)
{
    struct yk_form atom;
    if (condition == YK_ALWAYS || condition == YK_NEVER)
        return condition == YK_ALWAYS;
    if (condition < YK_FIRST_CLAUSE || --cases->steps_left < 0) {
        progress->is_exact = false;
    } else if (yk_as_atom(cases->world, condition, &atom)) {
        yk_condition decided = decide_atom(cases, progress, &atom);
        if (decided != YK_PERHAPS)
            return decided == YK_ALWAYS;
        if (progress->atom_count == MOST_ATOMS) {
            progress->is_exact = false;
            return true;
        }
        cases->atoms[progress->atom_count++] = atom;
        meet_symbols(cases, progress, &atom);
    } else if (!(condition & 1)) {
        const yk_condition *parts = cases->world->clauses[condition / 2].parts;
        return add_conjuncts(cases, progress, parts[0]) && add_conjuncts(cases, progress, parts[1]);
    } else if (progress->alternative_count < MOST_ALTERNATIVES) {
        cases->alternatives[progress->alternative_count++] = condition;
    } else {
        progress->is_exact &= decide(cases, progress, condition, 0) == YK_ALWAYS;
    }
    return true;
}

/* Returns false if the condition contradicts the case. */
static bool assume(struct yk_cases *cases, struct progress *progress, yk_condition condition)
{
    cases->steps_left = MOST_STEPS;
    return add_conjuncts(cases, progress, condition);
}

static bool add_term(struct yk_cases *cases, struct yk_row *row, uint32_t symbol, yk_wide factor)
{
    struct yk_polytope *polytope = cases->stack;
    int v = 0;
    while (v < polytope->variable_count && polytope->symbols[v] != symbol)
        v++;
    if (v == YK_MOST_VARIABLES || yk_absolute(row->factors[v] + factor) > YK_MOST_FACTOR)
        return false;
    if (v == polytope->variable_count) {
        polytope->symbols[polytope->variable_count++] = symbol;
        polytope->ranges[v] = cases->world->symbols[symbol].range;
    }
    row->factors[v] += (int64_t)factor;
    return true;
}

/* Adds `scale` times a form to a row, with each choice replaced by this case's arm. */
static bool add_form(struct yk_cases *cases, const struct progress *progress, struct yk_row *row,
                     const struct yk_form *form, yk_wide scale)
{
    yk_wide constant;
    if (--cases->steps_left < 0 || yk_absolute(scale) > YK_MOST_FACTOR ||
        __builtin_mul_overflow(form->constant, scale, &constant) ||
        yk_absolute(constant / 2) > YK_MOST_CONSTANT)
        return false;
    row->constant += constant;
    for (uint32_t i = 0; i < form->count; i++) {
        uint32_t symbol = form->symbols[i];
        int met = cases->world->symbols[symbol].kind == YK_SYMBOL_CHOICE
                      ? find_symbol(cases, progress->symbols_done, symbol)
                      : -1;
        yk_wide factor = scale * form->factors[i];
        if (!(met >= 0 && cases->arms[met] != OPEN
                  ? add_form(cases, progress, row,
                             &definition_of(cases, symbol)->forms[cases->arms[met]], factor)
                  : add_term(cases, row, symbol, factor)))
            return false;
    }
    return true;
}

/* `division` is NULL, or makes the row the equation that defines a quotient and its remainder. */
static bool add_row(struct yk_cases *cases, const struct progress *progress,
                    const struct yk_form *form, const struct yk_definition *division)
{
    struct yk_polytope *polytope = cases->stack;
    if (polytope->row_count == YK_MOST_ROWS)
        return false;
    struct yk_row *row = &polytope->rows[polytope->row_count];
    *row = (struct yk_row){.kind = division ? YK_ROW_ZERO : YK_ROW_NATURAL};
    cases->steps_left = MOST_STEPS;
    bool added = add_form(cases, progress, row, form, 1) &&
                 (!division || (add_term(cases, row, division->symbol, -division->divisor) &&
                                add_term(cases, row, division->symbol + 1, -1)));
    polytope->row_count += added;
    return added;
}

static void solve_case(struct yk_cases *cases, const struct progress *progress)
{
    struct yk_polytope *polytope = cases->stack;
    polytope->variable_count = polytope->row_count = 0;
    polytope->is_exact = progress->is_exact;
    if (!add_row(cases, progress, cases->address, NULL)) {
        yk_sink_add_everything(cases->sink);
        return;
    }
    /* Oldest first, since a later dividend may be an earlier quotient. */
    for (uint32_t done = 0;;) {
        uint32_t next = UINT32_MAX;
        for (int i = 0; i < progress->symbol_count; i++) {
            uint32_t symbol = cases->symbols[i];
            if (symbol >= done && symbol < next && definition_of(cases, symbol)->divisor)
                next = symbol;
        }
        if (next == UINT32_MAX)
            break;
        const struct yk_definition *division = definition_of(cases, next);
        polytope->is_exact &= add_row(cases, progress, &division->forms[0], division);
        done = next + 1;
    }
    for (int i = 0; i < progress->atom_count; i++)
        polytope->is_exact &= add_row(cases, progress, &cases->atoms[i], NULL);
    yk_polytope_solve(polytope, cases->sink);
}

static int explore(struct yk_cases *cases, struct progress progress, int allowed);

/* Explores two cases. With a `choice`, the place of a symbol, each is one of its arms. The first
 * may use half of the allowed cases and the second what is left. */
static int explore_both(struct yk_cases *cases, const struct progress *progress,
                        const yk_condition conditions[2], int choice, int allowed)
{
    int used = 0;
    bool second_is_possible = decide(cases, progress, conditions[1], 0) != YK_NEVER;
    for (int arm = 0; arm <= second_is_possible; arm++) {
        struct progress inner = *progress;
        if (choice >= 0) {
            cases->arms[choice] = arm;
            meet_symbols(cases, &inner, &definition_of(cases, cases->symbols[choice])->forms[arm]);
        }
        if (assume(cases, &inner, conditions[arm]))
            used += explore(cases, inner,
                            arm == 0 && second_is_possible ? allowed / 2 : allowed - used);
    }
    return used;
}

/* Returns how many of the `allowed` cases it used. */
static int explore(struct yk_cases *cases, struct progress progress, int allowed)
{
    bool may_split = allowed > 1 && --cases->sink->fuel > 0;
    if (cases->bound && yk_sink_covers(cases->sink, cases->bound, progress.is_exact))
        return 0;
    while (progress.symbols_done < progress.symbol_count) {
        int place = progress.symbols_done++;
        const struct yk_definition *definition = definition_of(cases, cases->symbols[place]);
        cases->arms[place] = OPEN;
        if (!definition->divisor && may_split) {
            yk_condition arms[] = {definition->condition, yk_not(definition->condition)};
            return explore_both(cases, &progress, arms, place, allowed);
        }
        progress.is_exact &= definition->divisor != 0;
    }
    while (progress.alternatives_done < progress.alternative_count) {
        yk_condition alternative = cases->alternatives[progress.alternatives_done++];
        yk_condition decided = decide(cases, &progress, alternative, 0);
        if (decided == YK_NEVER)
            return 0;
        const yk_condition *parts = cases->world->clauses[alternative / 2].parts;
        /* An unknown alternative already allows everything; the other only adds to what is sure. */
        bool is_pointless = (parts[0] < YK_FIRST_CLAUSE || parts[1] < YK_FIRST_CLAUSE) &&
                            !(progress.is_exact && (cases->sink->effects & YK_SURELY));
        if (decided != YK_ALWAYS && may_split && !is_pointless) {
            yk_condition arms[] = {yk_not(parts[0]), yk_not(parts[1])};
            return explore_both(cases, &progress, arms, -1, allowed);
        }
        progress.is_exact &= decided == YK_ALWAYS;
    }
    solve_case(cases, &progress);
    return 1;
}

void yk_cases_solve(struct yk_cases *cases, const struct yk_world *world,
                    const struct yk_form *address, yk_condition condition, struct yk_sink *sink)
{
    cases->world = world;
    cases->address = address;
    cases->sink = sink;
    cases->bound = NULL;
    struct progress progress = {.is_exact = true};
    meet_symbols(cases, &progress, address);
    if (!assume(cases, &progress, condition))
        return;
    /* Of many choices, often none bears on the address, so that the first case says it all. */
    struct yk_footprint bound = {0};
    if (progress.alternative_count + progress.symbol_count > 2) {
        struct yk_sink plain = *sink;
        plain.footprint = &bound;
        plain.effects = YK_READS;
        cases->sink = &plain;
        explore(cases, progress, 1);
        cases->sink = sink;
        cases->bound = &bound.read;
        sink->fuel = plain.fuel;
        sink->failed = plain.failed;
    }
    explore(cases, progress, (sink->effects & YK_WRITES) ? MOST_WRITTEN_CASES : MOST_READ_CASES);
    yk_footprint_clear(&bound);
}
