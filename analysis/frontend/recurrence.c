#include "analysis/frontend/recurrence.h"

enum {
    /* Bounds the search for a variable's step, which may meet shared expressions many times. */
    STEP_FUEL = 2000,
};

static struct variable *variable_at(const struct recurrence *loop, size_t index)
{
    return loop->variables.items[index];
}

static void substitute_closed(const struct recurrence *loop)
{
    start_substitution(loop->depth);
    for (size_t i = 0; i < loop->variables.count; i++) {
        if (variable_at(loop, i)->closed)
            replace(variable_at(loop, i)->current, variable_at(loop, i)->closed);
    }
}

/* Assumes that all variables keep their first value, and drops those that then do not. This also
 * finds the offsets of two pointers that are swapped in each iteration. */
static void close_unchanging(const struct recurrence *loop)
{
    for (size_t i = 0; i < loop->variables.count; i++)
        variable_at(loop, i)->closed = variable_at(loop, i)->first;
    for (bool dropped = true; dropped;) {
        dropped = false;
        substitute_closed(loop);
        for (size_t i = 0; i < loop->variables.count; i++) {
            struct variable *variable = variable_at(loop, i);
            if (variable->closed && substitute(variable->next) != variable->first) {
                variable->closed = NULL;
                dropped = true;
            }
        }
    }
}

/* What `next` adds to `current`, modulo the latter's width, or NULL. */
static struct node *find_step(struct node *next, struct node *current, int *fuel)
{
    unsigned width = current->width;
    if (next == current)
        return constant(width, 0);
    if (--*fuel < 0 || next->width < width || !(next->loops & current->loops))
        return NULL;
    struct node *const *operands = next->operands, *step, *other;
    switch (next->operation) {
    case YK_EXTEND:
    case YK_TRUNCATE:
        return find_step(operands[0], current, fuel);
    case YK_ADD:
    case YK_SUBTRACT:
        for (int side = 0; side <= (next->operation == YK_ADD); side++) {
            step = find_step(operands[side], current, fuel);
            if (step)
                return binary(next->operation, 0, step, resize(operands[!side], width, false));
        }
        return NULL;
    case YK_SELECT:
        step = find_step(operands[1], current, fuel);
        other = step ? find_step(operands[2], current, fuel) : NULL;
        return other ? choose(operands[0], step, other) : NULL;
    default:
        return NULL;
    }
}

/* Under the substitution in force. */
static struct node *step_of(const struct variable *variable)
{
    int fuel = STEP_FUEL;
    return variable->current->width > 1
               ? find_step(substitute(variable->next), variable->current, &fuel)
               : NULL;
}

static struct node *close_linear(const struct recurrence *loop, const struct variable *variable)
{
    substitute_closed(loop);
    struct node *step = step_of(variable);
    if (!step || varies_in(step, loop->depth))
        return NULL;
    return binary(YK_ADD, 0, variable->first,
                  binary(YK_MULTIPLY, 0, step, resize(loop->iteration, step->width, false)));
}

static struct node *close_shrinking(const struct recurrence *loop, const struct variable *variable)
{
    const struct node *next = variable->next;
    if (next->operands[0] != variable->current ||
        !(next->operation == YK_SHIFT_RIGHT ||
          (next->operation == YK_DIVIDE && next->operands[1]->operation == YK_CONSTANT &&
           next->operands[1]->detail > 0)))
        return NULL;
    return make_scoped(YK_SHRINKING, next->width, next->detail | variable->current->detail << 8,
                       variable->first, NULL, NULL, loop->scope);
}

/* The bound that `test` puts on a value from above, or NULL. */
static struct node *upper_bound(struct node *test, const struct node *value, int64_t *sign)
{
    bool negated = test->operation == YK_NOT;
    const struct node *comparison = negated ? test->operands[0] : test;
    if (comparison->operation != YK_LESS)
        return NULL;
    const struct node *bounded = comparison->operands[negated];
    *sign = comparison->detail;
    /* The evaluator gives up on a variable that could turn negative, so any extension is exact. */
    if (bounded->operation == YK_EXTEND)
        bounded = bounded->operands[0];
    return bounded == value ? comparison->operands[!negated] : NULL;
}

static struct node *close_growing(const struct recurrence *loop, const struct variable *variable)
{
    struct node *next = variable->next, *factor = NULL;
    if (next->operation == YK_SHIFT_LEFT && next->operands[0] == variable->current)
        factor = binary(YK_SHIFT_LEFT, 0, constant(next->width, 1), next->operands[1]);
    else if (next->operation == YK_MULTIPLY && next->operands[0] == variable->current)
        factor = next->operands[1];
    else if (next->operation == YK_MULTIPLY && next->operands[1] == variable->current)
        factor = next->operands[0];
    if (!factor || varies_in(factor, loop->depth))
        return NULL;

    struct list conjuncts = {0};
    list_conjuncts(loop->repeats, &conjuncts);
    for (size_t i = 0; i < conjuncts.count; i++) {
        int64_t sign;
        struct node *bound = upper_bound(conjuncts.items[i], variable->current, &sign);
        if (bound && !varies_in(bound, loop->depth))
            return make_scoped(YK_GROWING, next->width, sign | variable->current->detail << 8,
                               variable->first, bound, factor, loop->scope);
    }
    return NULL;
}

static void replace_open_variables(const struct recurrence *loop)
{
    substitute_closed(loop);
    for (size_t i = 0; i < loop->variables.count; i++) {
        const struct variable *variable = variable_at(loop, i);
        if (!variable->closed)
            replace(variable->current, unknown(variable->current->width, loop->scope));
    }
}

/* All at once, and so none in terms of another: each would double the size of the next. */
static void close_drifting(const struct recurrence *loop)
{
    size_t count = loop->variables.count;
    struct node **steps = allocate(count, sizeof *steps);
    substitute_closed(loop);
    for (size_t i = 0; i < count; i++)
        steps[i] = variable_at(loop, i)->closed ? NULL : step_of(variable_at(loop, i));
    replace_open_variables(loop);
    for (size_t i = 0; i < count; i++)
        steps[i] = substitute(steps[i]);
    struct node *earlier =
        make_scoped(YK_EARLIER, 64, loop->number, loop->iteration, NULL, NULL, loop->scope);
    start_substitution(loop->depth);
    replace(loop->iteration, earlier);
    for (size_t i = 0; i < count; i++) {
        struct variable *variable = variable_at(loop, i);
        if (steps[i])
            variable->closed =
                binary(YK_ADD, 0, variable->first,
                       make_scoped(YK_DRIFT, steps[i]->width, variable->current->detail,
                                   substitute(steps[i]), loop->iteration, NULL, loop->scope));
    }
}

typedef struct node *closer(const struct recurrence *loop, const struct variable *variable);

static bool close_with(const struct recurrence *loop, closer *close)
{
    bool any = false;
    for (size_t i = 0; i < loop->variables.count; i++) {
        struct variable *variable = variable_at(loop, i);
        if (variable->closed)
            continue;
        variable->closed = close(loop, variable);
        any |= variable->closed != NULL;
    }
    return any;
}

static struct node *give_up(const struct recurrence *loop, const struct variable *variable)
{
    return unknown(variable->current->width, loop->scope);
}

static struct node *at_iteration(const struct recurrence *loop, struct node *node,
                                 struct node *iteration)
{
    start_substitution(loop->depth);
    replace(loop->iteration, iteration);
    return substitute(node);
}

static struct node *limit_of(const struct recurrence *loop, struct node *test)
{
    bool negated = test->operation == YK_NOT;
    struct node *comparison = negated ? test->operands[0] : test;
    if ((comparison->operation != YK_LESS && !(comparison->operation == YK_EQUAL && negated)) ||
        !mentions(comparison, loop->iteration))
        return NULL;
    int64_t kind = comparison->operation == YK_EQUAL ? YK_DIFFERS
                   : negated                         ? comparison->detail | YK_AT_LEAST
                                                     : comparison->detail;
    struct node *slack = binary(YK_SLACK, kind, comparison->operands[0], comparison->operands[1]);
    struct node *probe = make(YK_PROBE, 64, loop->number, NULL, NULL);
    struct node *trial = make(YK_TRIAL, 64, kind, at_iteration(loop, slack, probe), probe);
    return make(YK_LIMIT, slack->width, kind, at_iteration(loop, slack, trial), trial);
}

static void find_limits(struct recurrence *loop)
{
    struct list conjuncts = {0};
    substitute_closed(loop);
    list_conjuncts(substitute(loop->repeats), &conjuncts);
    for (size_t i = 0; i < conjuncts.count; i++) {
        struct node *limit = limit_of(loop, conjuncts.items[i]);
        if (!limit) {
            loop->has_other_exits = true;
            continue;
        }
        append(&loop->tests, conjuncts.items[i]);
        append(&loop->limits, limit);
        loop->limit = loop->limit ? make(YK_TIGHTER, 64, 0, loop->limit, limit) : limit;
    }
    if (!loop->limit)
        loop->limit = constant(64, 0);
    bool sole = loop->tests.count == 1 && !loop->has_other_exits;
    loop->last = make_scoped(YK_TRIPS, 64, loop->number << 8 | (sole ? YK_SOLE : 0), loop->limit,
                             NULL, NULL, sole ? NULL : loop->outer_scope);
}

void close_loop(struct recurrence *loop)
{
    close_unchanging(loop);
    for (size_t i = 0; i < loop->variables.count; i++)
        variable_at(loop, i)->is_linear = !variable_at(loop, i)->closed;
    close_with(loop, close_linear);
    for (size_t i = 0; i < loop->variables.count; i++)
        variable_at(loop, i)->is_linear &= variable_at(loop, i)->closed != NULL;
    loop->scales = close_with(loop, close_shrinking);
    loop->scales |= close_with(loop, close_growing);
    close_drifting(loop);
    close_with(loop, give_up);
    find_limits(loop);
}

bool advances(const struct recurrence *loop, struct node *node)
{
    for (size_t i = 0; i < loop->variables.count; i++) {
        if (variable_at(loop, i)->is_linear && mentions(node, variable_at(loop, i)->current))
            return true;
    }
    return false;
}

void enter_iteration(const struct recurrence *loop, struct node *iteration)
{
    start_substitution(loop->depth);
    replace(loop->iteration, iteration);
    for (size_t i = 0; i < loop->variables.count; i++)
        replace(variable_at(loop, i)->current, substitute(variable_at(loop, i)->closed));
}

static bool lists(const struct list *list, const void *item)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == item)
            return true;
    }
    return false;
}

static struct node *counter_of(const struct recurrence *loop, bool is_behind)
{
    return make(YK_COUNTER, 64, loop->number << 8 | (is_behind ? YK_BEHIND : 0), loop->limit, NULL);
}

/* The condition under which an iteration gets that far, and the counter that ranges over those. */
static struct node *reach(const struct recurrence *loop, struct node *condition,
                          struct node **counter)
{
    struct list conjuncts = {0};
    list_conjuncts(condition, &conjuncts);
    bool behind_all = true;
    for (size_t i = 0; i < loop->tests.count; i++)
        behind_all &= lists(&conjuncts, loop->tests.items[i]);
    *counter = counter_of(loop, behind_all);

    struct node *reached = loop->has_other_exits ? unknown(1, loop->outer_scope) : truth(true);
    for (size_t i = 0; i < loop->tests.count; i++) {
        int64_t behind = lists(&conjuncts, loop->tests.items[i]) ? YK_BEHIND : 0;
        reached = both(reached, make(YK_PASSED, 1, behind, loop->limits.items[i], *counter));
    }
    return reached;
}

/* They share most of their parts, so each substitution is made for all at once. */
void range_over_iterations(const struct recurrence *loop, const struct guarded *values,
                           size_t count)
{
    struct node **reached = allocate(count, sizeof *reached);
    struct node **counters = allocate(count, sizeof *counters);
    substitute_closed(loop);
    for (size_t i = 0; i < count; i++)
        reached[i] = substitute(*values[i].condition);
    for (size_t i = 0; i < count; i++)
        reached[i] = reach(loop, reached[i], &counters[i]);
    for (int is_behind = 0; is_behind < 2; is_behind++) {
        struct node *counter = counter_of(loop, is_behind);
        enter_iteration(loop, counter);
        for (size_t i = 0; i < count; i++) {
            if (counters[i] != counter)
                continue;
            *values[i].condition = both(reached[i], substitute(*values[i].condition));
            *values[i].value = substitute(*values[i].value);
        }
    }
}
