#include "analysis/frontend/scrambled.h"

#include "base/array.h"

enum trait {
    CLASSIFIED = 1,
    FROM_DATA = 2, /* it depends on a value that the launch does not fix */
    WILD = 4,      /* and in every launch it may be nearly any value of its type */
    MIXED = 8,     /* times the xors of variables on the longest way to it */
};

/* Swizzles, Gray codes and Morton codes have fewer. */
#define MOST_MIXES 8

static unsigned traits_of(struct node *node);

static bool is_wild(struct node *node)
{
    return traits_of(node) & WILD;
}

static bool is_from_data(struct node *node)
{
    return traits_of(node) & FROM_DATA;
}

static bool mixes(const struct node *node)
{
    return node->operation == YK_XOR && node->operands[0]->operation != YK_CONSTANT &&
           node->operands[1]->operation != YK_CONSTANT;
}

static bool stays_wild(const struct node *node)
{
    struct node *const *operands = node->operands;
    switch (node->operation) {
    case YK_UNKNOWN:
        return node->width > 1;
    case YK_TRUNCATE:
    case YK_SHIFT_LEFT:
        return is_wild(operands[0]);
    case YK_ADD:
    case YK_MULTIPLY:
    case YK_OR:
    case YK_XOR:
        return is_wild(operands[0]) || is_wild(operands[1]);
    case YK_SELECT:
        return is_from_data(operands[0]) && (is_wild(operands[1]) || is_wild(operands[2]));
    default:
        return false;
    }
}

static unsigned traits_of(struct node *node)
{
    if (!node || node->traits)
        return node ? node->traits : 0;
    /* An unknown with an operand is an object's address, which cancels in a difference. */
    if (node->operation == YK_UNKNOWN && node->operands[0])
        return node->traits = CLASSIFIED;
    bool from_data = node->operation == YK_UNKNOWN || node->operation == YK_LOAD;
    unsigned depth = 0;
    for (int i = 0; i < 3 && node->operation != YK_LOAD; i++) {
        from_data |= is_from_data(node->operands[i]);
        depth = YK_MAX(depth, traits_of(node->operands[i]) / MIXED);
    }
    return node->traits = CLASSIFIED | (from_data ? FROM_DATA : 0) | (stays_wild(node) ? WILD : 0) |
                          (depth + mixes(node)) * MIXED;
}

/* A sum with a tame part stays, since a guard on either may bound the other. */
bool is_scrambled(struct node *node)
{
    struct node *a = node->operands[0], *b = node->operands[1];
    switch (node->operation) {
    case YK_XOR:
        return mixes(node) && (is_from_data(node) || traits_of(node) / MIXED > MOST_MIXES);
    case YK_ADD:
        return is_wild(a) && is_wild(b);
    case YK_OR:
        return is_from_data(a) && is_from_data(b) && is_wild(node);
    case YK_SELECT:
        return is_wild(b) && is_wild(node->operands[2]);
    default:
        return false;
    }
}
