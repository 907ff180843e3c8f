/* A footprint program: a kernel's accesses to buffers and images, with addresses and conditions
 * as expressions. It has no cycles: loops appear as counters. The frontend writes it. */
#pragma once

#include "analysis/wire.h"

/* Integers wrap at their node's width; a width of 1 is a condition. The operands are a, b and c.
 * Where a sign matters, the detail has YK_SIGNED. */
enum yk_operation {
    YK_CONSTANT, /* the detail */
    YK_UNKNOWN,
    YK_BETWEEN,  /* some value from a to b */
    YK_ARGUMENT, /* the bytes at offset a of parameter number `detail` */
    YK_LOOKUP,   /* element a of that parameter; only directives have it */
    YK_LOAD,     /* the bytes at offset a of that buffer, which are read only if b holds */
    YK_EACH,     /* takes every value from 0 to a - 1, and perhaps more */

    /* The detail is a parameter, and a the dimension. */
    YK_IMAGE_EXTENT,
    YK_IMAGE_PITCH,
    YK_SAMPLER_TRAITS,

    /* The detail is the dimension. */
    YK_GLOBAL_ID,
    YK_LOCAL_ID,
    YK_GROUP_ID,
    YK_LOCAL_SIZE,
    YK_GROUP_COUNT,
    YK_GLOBAL_OFFSET,
    YK_DIMENSIONS,

    YK_ADD,
    YK_SUBTRACT,
    YK_MULTIPLY,
    YK_MULTIPLY_24,
    YK_DIVIDE,
    YK_REMAINDER,
    YK_SHIFT_LEFT,
    YK_SHIFT_RIGHT,
    YK_AND,
    YK_OR,
    YK_XOR,
    YK_MINIMUM,
    YK_MAXIMUM,
    YK_EXTEND,
    YK_TRUNCATE,
    YK_SELECT, /* a ? b : c */

    YK_LESS,
    YK_EQUAL,
    YK_NOT,
    YK_BOTH,

    /* A loop's test is evaluated twice: at the probe, to guess how often it passes, and over all
     * iterations up to that guess, to prove that nothing wraps on the way. */
    YK_PROBE,   /* iteration 0, as a symbol */
    YK_SLACK,   /* by how much the test of a against b passes; the detail is its kind */
    YK_TRIAL,   /* the iterations up to the guess, from slack a at probe b */
    YK_LIMIT,   /* what slack a over trial b proves */
    YK_TIGHTER, /* of limits a and b, the one that ends the loop sooner */
    YK_COUNTER, /* every iteration under limit a; with YK_BEHIND, those that pass its test */
    YK_PASSED,  /* limit a's test passed before iteration b; with YK_BEHIND, in it as well */
    YK_TRIPS,   /* the iteration that leaves the loop under limit a; see YK_SOLE */
    YK_EARLIER, /* some iteration before a */

    /* Loop variables that do not move in equal steps. */
    YK_SHRINKING, /* starts at a and moves towards 0 */
    YK_GROWING,   /* starts at a, and is multiplied by c while it does not exceed b */
    YK_DRIFT,     /* the sum of b values like a */

    YK_OPERATION_COUNT,
};

enum yk_detail {
    YK_SIGNED = 1,
    YK_AT_LEAST = 2, /* the test is a >= b, not a < b */
    YK_DIFFERS = 4,  /* the test is a != b */
    YK_BEHIND = 8,
    YK_SOLE = 16, /* nothing but that limit's test ends the loop */
};

/* Operands precede their node. Unused ones are 0. */
struct yk_node {
    enum yk_operation operation;
    unsigned width;
    uint32_t operands[3];
    int64_t detail;
};

enum yk_effect {
    YK_READS = 1,
    YK_WRITES = 2,
    YK_SURELY = 4, /* it writes all its bytes whenever its condition holds */
    YK_SYNCHRONISES = 8,
    YK_ATOMIC = 16,
    YK_REWRITES = 32, /* it stores back the rest of a vector that it has read */
    YK_AWAITS = 64,   /* if it synchronises, it may be how a loop waits */
    YK_LISTED = 128,  /* it is a list's counter or one of its records */

    /* Higher bits hold the sizes of a write's scalars, and how it combines if it is a reduction. */
    YK_FIRST_SCALAR = 1 << 8,
    YK_FIRST_COMBINATION = 1 << 16,
};

#define YK_ANY_SCALARS (1 | 2 | 4 | 8)

static inline unsigned yk_writes(unsigned scalar_widths)
{
    return YK_WRITES | scalar_widths * YK_FIRST_SCALAR;
}

static inline unsigned yk_scalars_in(unsigned effects)
{
    return effects % YK_FIRST_COMBINATION / YK_FIRST_SCALAR;
}

static inline unsigned yk_combines(enum yk_combination combination)
{
    return combination * YK_FIRST_COMBINATION;
}

static inline enum yk_combination yk_combination_in(unsigned effects)
{
    return effects / YK_FIRST_COMBINATION;
}

/* The same access, with a reduction taken as any other atomic. */
static inline unsigned yk_without_combination(unsigned effects)
{
    return yk_combination_in(effects) ? effects % YK_FIRST_COMBINATION | YK_READS | YK_SYNCHRONISES
                                      : effects;
}

struct yk_access {
    uint32_t parameter;
    uint32_t offset, condition; /* nodes */
    unsigned effects;
    uint64_t size; /* in an image, of a pixel instead */
    char *place;   /* FILE:LINE */
};

/* The first is the kernel's body outside all loops. Parents precede their children. */
struct yk_loop {
    uint32_t parent;
    uint32_t limit, condition; /* nodes */
    uint64_t operations;       /* in one iteration, without inner loops */
};

/* A list, as in base/lists.h. */
struct yk_counter {
    uint32_t parameter, width;
    uint32_t offset, room; /* nodes */
    struct yk_record_array {
        uint32_t parameter;
        uint32_t stride; /* a node */
        uint64_t bytes;
    } *arrays;
    size_t array_count;
};

struct yk_footprint_program {
    struct yk_node *nodes;
    struct yk_access *accesses;
    struct yk_loop *loops;
    struct yk_counter *counters;
    size_t node_count, access_count, loop_count, counter_count;
    bool uses_groups[3]; /* it reads the local id or the group id of that dimension */
};

/* Checks every index, so that the evaluator need not. The caller frees the result even if the
 * reader failed. */
struct yk_footprint_program *yk_program_read(struct yk_reader *reader, size_t parameter_count);
void yk_program_free(struct yk_footprint_program *program);

/* Whether its index comes from data, or from arithmetic that is not followed. Without memory, no.
 */
bool yk_access_is_loose(const struct yk_footprint_program *program, const struct yk_access *access);
