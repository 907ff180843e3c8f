#include "analysis/frontend/graph.h"

#include <stdlib.h>

/* Nodes that substitutions may visit in one kernel: about a second's work. Unlike the rest, that
 * can grow faster than the kernel's length. */
#define FUEL 2000000

static struct node *table;
static int64_t serial, fuel;
static uint64_t current_visit;
static unsigned substituted_depth;

void start_graph(void)
{
    struct node *node = table;
    HASH_CLEAR(hh, table);
    for (struct node *next; node; node = next) {
        next = node->hh.next;
        free(node);
    }
    serial = 0;
    fuel = FUEL;
}

bool graph_is_spent(void)
{
    return fuel < 0;
}

void each_node(void (*visit)(struct node *node, void *context), void *context)
{
    for (struct node *node = table; node; node = node->hh.next)
        visit(node, context);
}

uint64_t new_visit(void)
{
    return ++current_visit;
}

static struct node *intern(const struct node *wanted)
{
    struct node *node;
    HASH_FIND(hh, table, wanted, offsetof(struct node, loops), node);
    if (node)
        return node;
    node = malloc(sizeof *node);
    if (!node)
        refuse(YK_REPLY_BROKEN, "out of memory");
    *node = *wanted;
    for (int i = 0; i < 3; i++)
        node->loops |= node->operands[i] ? node->operands[i]->loops : 0;
    node->loops |= node->scope ? node->scope->loops : 0;
    HASH_ADD_KEYPTR(hh, table, node, offsetof(struct node, loops), node);
    return node;
}

struct node *constant(unsigned width, int64_t value)
{
    unsigned spare = 64 - width;
    int64_t wrapped = width == 1 ? value & 1 : (int64_t)((uint64_t)value << spare) >> spare;
    return intern(&(struct node){.operation = YK_CONSTANT, .width = width, .detail = wrapped});
}

struct node *unknown(unsigned width, struct node *scope)
{
    return make_scoped(YK_UNKNOWN, width, ++serial, NULL, NULL, NULL, scope);
}

struct node *placeholder(unsigned width, unsigned depth)
{
    return intern(&(struct node){
        .operation = PLACEHOLDER, .width = width, .detail = ++serial, .loops = 1u << depth});
}

bool is_constant(const struct node *node, int64_t value)
{
    return node->operation == YK_CONSTANT && node->detail == value;
}

static bool has_only_fixed_parts(struct node *node)
{
    if (!node || node->visit == current_visit)
        return true;
    node->visit = current_visit;
    unsigned operation = node->operation;
    return (operation == YK_CONSTANT || operation == YK_ARGUMENT ||
            (operation >= YK_LOCAL_SIZE && operation <= YK_BOTH)) &&
           has_only_fixed_parts(node->operands[0]) && has_only_fixed_parts(node->operands[1]) &&
           has_only_fixed_parts(node->operands[2]);
}

bool is_fixed(struct node *node)
{
    new_visit();
    return has_only_fixed_parts(node);
}

bool varies_in(const struct node *node, unsigned depth)
{
    return node->loops >> depth & 1;
}

static bool are_opposite(const struct node *a, const struct node *b)
{
    return (a->operation == YK_NOT && a->operands[0] == b) ||
           (b->operation == YK_NOT && b->operands[0] == a);
}

static struct node *simplify_both(struct node *a, struct node *b)
{
    if (is_constant(a, 1) || is_constant(b, 0) || a == b)
        return b;
    if (is_constant(b, 1) || is_constant(a, 0))
        return a;
    return are_opposite(a, b) ? truth(false) : NULL;
}

static struct node *simplify_select(struct node *condition, struct node *a, struct node *b)
{
    if (condition->operation == YK_CONSTANT || a == b)
        return is_constant(condition, 0) ? b : a;
    if (a->width > 1)
        return condition->operation == YK_NOT ? choose(condition->operands[0], b, a) : NULL;
    if (is_constant(a, 1))
        return either(condition, b);
    if (is_constant(b, 1))
        return either(negate(condition), a);
    return either(both(condition, a), both(negate(condition), b));
}

static struct node *simplify_arithmetic(const struct node *wanted, struct node *a, struct node *b)
{
    unsigned operation = wanted->operation;
    if (a->operation == YK_CONSTANT && b->operation == YK_CONSTANT) {
        uint64_t x = (uint64_t)a->detail, y = (uint64_t)b->detail;
        return constant(wanted->width, (int64_t)(operation == YK_ADD        ? x + y
                                                 : operation == YK_SUBTRACT ? x - y
                                                                            : x * y));
    }
    int64_t neutral = operation == YK_MULTIPLY;
    if (is_constant(b, neutral))
        return a;
    return operation != YK_SUBTRACT && is_constant(a, neutral) ? b : NULL;
}

static struct node *simplify_unary(const struct node *wanted, struct node *a)
{
    switch (wanted->operation) {
    case YK_EXTEND:
        return a->operation == YK_CONSTANT && a->detail >= 0 ? constant(wanted->width, a->detail)
                                                             : NULL;
    case YK_TRUNCATE:
        return a->operation == YK_CONSTANT ? constant(wanted->width, a->detail) : NULL;
    case YK_NOT:
        if (a->operation == YK_CONSTANT)
            return truth(!a->detail);
        return a->operation == YK_NOT ? a->operands[0] : NULL;
    default:
        return NULL;
    }
}

/* Only what exposes the shape of loops and conditions. Arithmetic is the evaluator's job. */
static struct node *simplify(const struct node *wanted)
{
    struct node *a = wanted->operands[0], *b = wanted->operands[1], *c = wanted->operands[2];
    if (!a || !b)
        return a ? simplify_unary(wanted, a) : NULL;
    switch (wanted->operation) {
    case YK_ADD:
    case YK_SUBTRACT:
    case YK_MULTIPLY:
        return simplify_arithmetic(wanted, a, b);
    case YK_EQUAL:
        return a == b || (a->operation == YK_CONSTANT && b->operation == YK_CONSTANT)
                   ? truth(a == b)
                   : NULL;
    case YK_BOTH:
        return simplify_both(a, b);
    case YK_SELECT:
        return c ? simplify_select(a, b, c) : NULL;
    default:
        return NULL;
    }
}

struct node *make_scoped(unsigned operation, unsigned width, int64_t detail, struct node *a,
                         struct node *b, struct node *c, struct node *scope)
{
    struct node wanted = {.operation = operation,
                          .width = width,
                          .detail = detail,
                          .operands = {a, b, c},
                          .scope = scope};
    struct node *simpler = simplify(&wanted);
    return simpler ? simpler : intern(&wanted);
}

struct node *make(unsigned operation, unsigned width, int64_t detail, struct node *a,
                  struct node *b)
{
    return make_scoped(operation, width, detail, a, b, NULL, NULL);
}

struct node *binary(unsigned operation, int64_t detail, struct node *a, struct node *b)
{
    return make(operation, a->width, detail, a, b);
}

struct node *resize(struct node *a, unsigned width, bool is_signed)
{
    if (a->width == width)
        return a;
    if (a->width == 1)
        return choose(a, constant(width, is_signed ? -1 : 1), constant(width, 0));
    if (width == 1)
        return equal(binary(YK_AND, 0, a, constant(a->width, 1)), constant(a->width, 1));
    return width < a->width ? make(YK_TRUNCATE, width, 0, a, NULL)
                            : make(YK_EXTEND, width, is_signed ? YK_SIGNED : 0, a, NULL);
}

struct node *choose(struct node *condition, struct node *a, struct node *b)
{
    return make_scoped(YK_SELECT, a->width, 0, condition, a, b, NULL);
}

struct node *truth(bool value)
{
    return constant(1, value);
}

struct node *negate(struct node *a)
{
    return make(YK_NOT, 1, 0, a, NULL);
}

struct node *both(struct node *a, struct node *b)
{
    return make(YK_BOTH, 1, 0, a, b);
}

struct node *join(struct node *a, struct node *b)
{
    if (a == b || is_constant(a, 1) || (b->operation == YK_BOTH && b->operands[0] == a))
        return a;
    if (is_constant(b, 1) || (a->operation == YK_BOTH && a->operands[0] == b))
        return b;
    if (are_opposite(a, b))
        return truth(true);
    if (a->operation == YK_BOTH && b->operation == YK_BOTH && a->operands[0] == b->operands[0] &&
        are_opposite(a->operands[1], b->operands[1]))
        return a->operands[0];
    return NULL;
}

struct node *either(struct node *a, struct node *b)
{
    struct node *joined = join(a, b);
    return joined ? joined : negate(both(negate(a), negate(b)));
}

/* A condition that went through an integer, as `int inside = x < n` does, stays a condition. */
static bool is_flag(const struct node *node)
{
    return node->operation == YK_SELECT && node->operands[1]->operation == YK_CONSTANT &&
           node->operands[2]->operation == YK_CONSTANT;
}

struct node *combine_flags(unsigned operation, struct node *a, struct node *b)
{
    if ((operation != YK_AND && operation != YK_OR) || !is_flag(a) || !is_flag(b))
        return NULL;
    struct node *set = a->operands[is_constant(a->operands[1], 0) ? 2 : 1];
    struct node *clear = constant(a->width, 0);
    for (int i = 1; i < 3; i++) {
        if ((a->operands[i] != set && a->operands[i] != clear) ||
            (b->operands[i] != set && b->operands[i] != clear))
            return NULL;
    }
    return choose((operation == YK_AND ? both : either)(equal(a, set), equal(b, set)), set, clear);
}

struct node *less(struct node *a, struct node *b, bool is_signed)
{
    if (is_signed && is_flag(a) && b->operation == YK_CONSTANT)
        return choose(a->operands[0], truth(a->operands[1]->detail < b->detail),
                      truth(a->operands[2]->detail < b->detail));
    return make(YK_LESS, 1, is_signed ? YK_SIGNED : 0, a, b);
}

struct node *equal(struct node *a, struct node *b)
{
    if (a->width == 1)
        return choose(a, b, negate(b));
    if (is_flag(a) && b->operation == YK_CONSTANT)
        return choose(a->operands[0], truth(a->operands[1] == b), truth(a->operands[2] == b));
    return make(YK_EQUAL, 1, 0, a, b);
}

static bool search(struct node *node, struct node *part)
{
    if (!node || node == part)
        return node;
    if (node->visit == current_visit || node->operation == YK_LOAD ||
        (node->loops & part->loops) != part->loops)
        return false;
    node->visit = current_visit;
    return search(node->operands[0], part) || search(node->operands[1], part) ||
           search(node->operands[2], part);
}

bool mentions(struct node *node, struct node *part)
{
    new_visit();
    return search(node, part);
}

static void add_conjuncts(struct node *condition, struct list *conjuncts)
{
    if (condition->visit == current_visit || is_constant(condition, 1))
        return;
    condition->visit = current_visit;
    if (condition->operation == YK_BOTH) {
        add_conjuncts(condition->operands[0], conjuncts);
        add_conjuncts(condition->operands[1], conjuncts);
    } else {
        append(conjuncts, condition);
    }
}

void list_conjuncts(struct node *condition, struct list *conjuncts)
{
    new_visit();
    add_conjuncts(condition, conjuncts);
}

void start_substitution(unsigned depth)
{
    new_visit();
    substituted_depth = depth;
}

void replace(struct node *old, struct node *replacement)
{
    old->visit = current_visit;
    old->image = replacement;
}

struct node *substitute(struct node *node)
{
    if (!node || !varies_in(node, substituted_depth))
        return node;
    if (node->visit == current_visit)
        return node->image;
    if (node->operation == PLACEHOLDER || --fuel < 0)
        return node;
    struct node *operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = substitute(node->operands[i]);
    replace(node, make_scoped(node->operation, node->width, node->detail, operands[0], operands[1],
                              operands[2], substitute(node->scope)));
    return node->image;
}
