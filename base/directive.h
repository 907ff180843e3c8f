/* The grammar of access directives, for pragmas and for the configuration file. Pure.
 * docs/directives.md describes it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define YK_MOST_DIRECTIVE_TERMS 256
#define YK_MOST_DIRECTIVE_RANGES 32

/* A directive as the user wrote it. Each line break in the text starts the file's next line. */
struct yk_directive_source {
    char *text;
    const char *file;
    size_t line;
};

/* Some characters of the text. */
struct yk_word {
    size_t start, length;
};

enum yk_term_kind {
    YK_TERM_NUMBER,
    YK_TERM_SCALAR, /* the argument that `name` names */
    YK_TERM_LOOKUP, /* the element of that argument which the first operand picks */

    /* `number` is the dimension. */
    YK_TERM_GROUP_ID,
    YK_TERM_LOCAL_ID,
    YK_TERM_GLOBAL_ID,
    YK_TERM_LOCAL_SIZE,
    YK_TERM_GROUP_COUNT,
    YK_TERM_GLOBAL_SIZE,
    YK_TERM_GLOBAL_OFFSET,

    YK_TERM_ADD,
    YK_TERM_SUBTRACT,
    YK_TERM_MULTIPLY,
    YK_TERM_DIVIDE,
    YK_TERM_REMAINDER,
    YK_TERM_SHIFT_LEFT,
    YK_TERM_SHIFT_RIGHT,
    YK_TERM_AND,
    YK_TERM_MINIMUM,
    YK_TERM_MAXIMUM,
    YK_TERM_LESS,
    YK_TERM_AT_MOST,
    YK_TERM_GREATER,
    YK_TERM_AT_LEAST,
    YK_TERM_EQUAL,
    YK_TERM_DIFFERS,
    YK_TERM_CHOICE,
};

/* Operands precede their term, and belong to the same range. */
struct yk_term {
    enum yk_term_kind kind;
    uint16_t operands[3];
    int64_t number;
    struct yk_word name;
};

/* The elements from term `begin` up to, but without, term `end`. Its terms are those from
 * `first_term` to `end`. */
struct yk_declared_range {
    struct yk_word argument;
    bool reads, writes;
    uint16_t first_term, begin, end;
};

struct yk_directive {
    struct yk_term terms[YK_MOST_DIRECTIVE_TERMS];
    struct yk_declared_range ranges[YK_MOST_DIRECTIVE_RANGES];
    size_t term_count, range_count;

    /* After a failure. */
    size_t mistake_at;
    char mistake[200];
};

bool yk_directive_read(struct yk_directive *directive, const char *text);

/* How many line breaks precede a place in a text. */
size_t yk_lines_before(const char *text, size_t at);
