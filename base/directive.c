#include "base/directive.h"

#include "base/array.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_DEPTH = 40,
    LONGEST_QUOTE = 30,
};

/* Past the end of any buffer, and far from overflowing. */
#define OPEN_END (INT64_C(1) << 46)

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* After the first mistake every function returns at once, with a harmless result. */
struct parser {
    struct yk_directive *directive;
    const char *text, *at; /* `at` is never at a space or a comment */
    int depth;
    bool failed;
};

static const struct {
    const char *name;
    enum yk_term_kind kind;
} queries[] = {
    {"group_id", YK_TERM_GROUP_ID},
    {"local_id", YK_TERM_LOCAL_ID},
    {"global_id", YK_TERM_GLOBAL_ID},
    {"local_size", YK_TERM_LOCAL_SIZE},
    {"enqueued_local_size", YK_TERM_LOCAL_SIZE},
    {"num_groups", YK_TERM_GROUP_COUNT},
    {"group_count", YK_TERM_GROUP_COUNT},
    {"global_size", YK_TERM_GLOBAL_SIZE},
    {"global_offset", YK_TERM_GLOBAL_OFFSET},
};

/* With C's precedence. A sign stands before any that it starts with. */
static const struct {
    const char *sign;
    int precedence;
    enum yk_term_kind kind;
} operators[] = {
    {"*", 6, YK_TERM_MULTIPLY},     {"/", 6, YK_TERM_DIVIDE},   {"%", 6, YK_TERM_REMAINDER},
    {"+", 5, YK_TERM_ADD},          {"-", 5, YK_TERM_SUBTRACT}, {"<<", 4, YK_TERM_SHIFT_LEFT},
    {">>", 4, YK_TERM_SHIFT_RIGHT}, {"<=", 3, YK_TERM_AT_MOST}, {">=", 3, YK_TERM_AT_LEAST},
    {"<", 3, YK_TERM_LESS},         {">", 3, YK_TERM_GREATER},  {"==", 2, YK_TERM_EQUAL},
    {"!=", 2, YK_TERM_DIFFERS},     {"&", 1, YK_TERM_AND},
};

static const struct {
    const char *name;
    bool reads, writes;
} modes[] = {
    {"read", true, false},      {"reads", true, false},      {"write", false, true},
    {"writes", false, true},    {"readwrite", true, true},   {"read_write", true, true},
    {"read_only", true, false}, {"write_only", false, true},
};

__attribute__((format(printf, 3, 4))) static uint16_t fail(struct parser *parser, const char *at,
                                                           const char *format, ...)
{
    if (parser->failed)
        return 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->directive->mistake, sizeof parser->directive->mistake, format, arguments);
    va_end(arguments);
    parser->directive->mistake_at = (size_t)(at - parser->text);
    parser->failed = true;
    parser->at = "";
    return 0;
}

static size_t word_length(const char *at)
{
    return strspn(at, LETTERS DIGITS);
}

static uint16_t fail_for_lack(struct parser *parser, const char *wanted)
{
    const char *at = parser->at;
    if (!*at)
        return fail(parser, at, "expected %s, but the directive ends", wanted);
    if (*at < ' ' || *at > '~')
        return fail(parser, at, "expected %s, but found a character that is not ASCII", wanted);
    int length = (int)YK_MIN(YK_MAX(word_length(at), 1), LONGEST_QUOTE);
    return fail(parser, at, "expected %s, but found \"%.*s\"", wanted, length, at);
}

static void advance(struct parser *parser, size_t length)
{
    static const char no_break_space[] = "\u00a0", pragma[] = "#pragma";
    for (parser->at += length;;) {
        const char *at = parser->at;
        if (*at && strchr(" \t\r\n", *at))
            parser->at++;
        else if (strncmp(at, no_break_space, strlen(no_break_space)) == 0)
            parser->at += strlen(no_break_space);
        else if (strncmp(at, pragma, strlen(pragma)) == 0)
            parser->at += strlen(pragma);
        else if (*at == '#')
            parser->at += strcspn(at, "\n");
        else
            return;
    }
}

static bool accept(struct parser *parser, const char *sign)
{
    bool found = strncmp(parser->at, sign, strlen(sign)) == 0;
    if (found)
        advance(parser, strlen(sign));
    return found;
}

static void expect(struct parser *parser, const char *sign, const char *description)
{
    if (!accept(parser, sign))
        fail_for_lack(parser, description);
}

/* Not strncasecmp(), which follows the application's locale. */
static bool is_word(const char *at, const char *word)
{
    size_t length = word_length(at), same = 0;
    while (same < length && word[same] && (at[same] | ' ') == (word[same] | ' '))
        same++;
    return same == length && !word[same];
}

static struct yk_word read_name(struct parser *parser, const char *description)
{
    if (!strspn(parser->at, LETTERS)) {
        fail_for_lack(parser, description);
        return (struct yk_word){0};
    }
    struct yk_word name = {(size_t)(parser->at - parser->text), word_length(parser->at)};
    advance(parser, name.length);
    return name;
}

static uint16_t add_term(struct parser *parser, struct yk_term term)
{
    struct yk_directive *directive = parser->directive;
    if (parser->failed || directive->term_count == YK_MOST_DIRECTIVE_TERMS)
        return fail(parser, parser->at, "the directive is too long; make several of it");
    directive->terms[directive->term_count] = term;
    return (uint16_t)directive->term_count++;
}

static uint16_t add_number(struct parser *parser, int64_t number)
{
    return add_term(parser, (struct yk_term){.kind = YK_TERM_NUMBER, .number = number});
}

static uint16_t combine(struct parser *parser, enum yk_term_kind kind, uint16_t a, uint16_t b)
{
    return add_term(parser, (struct yk_term){.kind = kind, .operands = {a, b}});
}

static uint16_t read_number(struct parser *parser)
{
    const char *start = parser->at;
    char *end;
    unsigned long long number = strtoull(start, &end, 0);
    size_t length = (size_t)(end - start) + strspn(end, "uUlL");
    if (length != word_length(start) || (start[length] == '.' && start[length + 1] != '.'))
        return fail(parser, start, "only whole numbers are allowed");
    if (number > INT64_MAX)
        return fail(parser, start, "the number is too large");
    advance(parser, length);
    return add_number(parser, (int64_t)number);
}

static uint16_t read_expression(struct parser *parser);

static uint16_t read_query(struct parser *parser, enum yk_term_kind kind)
{
    const char *at = parser->at;
    uint16_t term = read_expression(parser);
    struct yk_term *dimension = &parser->directive->terms[term];
    if (parser->failed || dimension->kind != YK_TERM_NUMBER || dimension->number > 2)
        return fail(parser, at, "a dimension is 0, 1 or 2");
    dimension->kind = kind;
    return term;
}

static uint16_t read_call(struct parser *parser, struct yk_word name)
{
    const char *at = parser->text + name.start;
    const char *bare = strncmp(at, "get_", strlen("get_")) == 0 ? at + strlen("get_") : at;
    for (size_t i = 0; i < YK_COUNT(queries); i++) {
        if (is_word(bare, queries[i].name))
            return read_query(parser, queries[i].kind);
    }
    if (!is_word(at, "min") && !is_word(at, "max"))
        return fail(parser, at,
                    "unknown function \"%.*s\"; there are min, max, group_id, num_groups, "
                    "local_id, local_size, global_id, global_size and global_offset",
                    (int)YK_MIN(name.length, LONGEST_QUOTE), at);
    uint16_t first = read_expression(parser);
    expect(parser, ",", "a comma");
    uint16_t second = read_expression(parser);
    return combine(parser, is_word(at, "min") ? YK_TERM_MINIMUM : YK_TERM_MAXIMUM, first, second);
}

static uint16_t read_named(struct parser *parser)
{
    struct yk_word name = read_name(parser, "a number or a name");
    if (accept(parser, "(")) {
        uint16_t term = read_call(parser, name);
        expect(parser, ")", "\")\"");
        return term;
    }
    if (!accept(parser, "["))
        return add_term(parser, (struct yk_term){.kind = YK_TERM_SCALAR, .name = name});
    uint16_t index = read_expression(parser);
    expect(parser, "]", "\"]\"");
    return add_term(parser,
                    (struct yk_term){.kind = YK_TERM_LOOKUP, .operands = {index}, .name = name});
}

static bool descend(struct parser *parser)
{
    if (++parser->depth > MOST_DEPTH)
        fail(parser, parser->at, "the expression is nested too deeply");
    return !parser->failed;
}

static uint16_t read_operand(struct parser *parser)
{
    if (!descend(parser))
        return 0;
    uint16_t term;
    if (accept(parser, "-")) {
        uint16_t zero = add_number(parser, 0);
        term = combine(parser, YK_TERM_SUBTRACT, zero, read_operand(parser));
    } else if (accept(parser, "(")) {
        term = read_expression(parser);
        expect(parser, ")", "\")\"");
    } else {
        term = strspn(parser->at, DIGITS) ? read_number(parser) : read_named(parser);
    }
    parser->depth--;
    return term;
}

static uint16_t read_operations(struct parser *parser, int least_precedence)
{
    uint16_t left = read_operand(parser);
    for (;;) {
        size_t i = 0;
        while (i < YK_COUNT(operators) &&
               strncmp(parser->at, operators[i].sign, strlen(operators[i].sign)) != 0)
            i++;
        if (i == YK_COUNT(operators) || operators[i].precedence < least_precedence)
            return left;
        advance(parser, strlen(operators[i].sign));
        left = combine(parser, operators[i].kind, left,
                       read_operations(parser, operators[i].precedence + 1));
    }
}

static uint16_t read_expression(struct parser *parser)
{
    uint16_t test = read_operations(parser, 0);
    if (!accept(parser, "?") || !descend(parser))
        return test;
    uint16_t first = read_expression(parser);
    expect(parser, ":", "the \":\" of a \"?\"");
    uint16_t second = read_expression(parser);
    parser->depth--;
    return add_term(parser,
                    (struct yk_term){.kind = YK_TERM_CHOICE, .operands = {test, first, second}});
}

static void read_range(struct parser *parser, struct yk_declared_range range)
{
    struct yk_directive *directive = parser->directive;
    if (directive->range_count == YK_MOST_DIRECTIVE_RANGES)
        fail(parser, parser->at, "the directive has too many ranges; make several of it");
    range.argument = read_name(parser, "the name of an argument");
    range.first_term = (uint16_t)directive->term_count;
    expect(parser, "[", "\"[\" and a range");
    range.begin = *parser->at == ':' ? add_number(parser, 0) : read_expression(parser);
    if (!accept(parser, ":"))
        range.end = combine(parser, YK_TERM_ADD, range.begin, add_number(parser, 1));
    else
        range.end = *parser->at == ']' ? add_number(parser, OPEN_END) : read_expression(parser);
    expect(parser, "]", "\"]\"");
    if (!parser->failed)
        directive->ranges[directive->range_count++] = range;
}

/* An argument may be called `read` or `access` too. */
static bool accept_keyword(struct parser *parser, const char *keyword)
{
    struct parser ahead = *parser;
    if (!is_word(ahead.at, keyword))
        return false;
    advance(&ahead, strlen(keyword));
    if (*ahead.at == '[')
        return false;
    *parser = ahead;
    return true;
}

static bool read_mode(struct parser *parser, struct yk_declared_range *range)
{
    for (size_t i = 0; i < YK_COUNT(modes); i++) {
        if (accept_keyword(parser, modes[i].name)) {
            range->reads |= modes[i].reads;
            range->writes |= modes[i].writes;
            return true;
        }
    }
    return false;
}

bool yk_directive_read(struct yk_directive *directive, const char *text)
{
    struct parser parser = {directive, text, text, 0, false};
    struct yk_declared_range range = {0};
    directive->term_count = directive->range_count = 0;
    advance(&parser, 0);
    do {
        struct yk_declared_range stated = {0};
        accept_keyword(&parser, "yokecl");
        accept_keyword(&parser, "access");
        while (read_mode(&parser, &stated)) {
            range = stated;
            if (*parser.at && strchr("-/,:", *parser.at))
                advance(&parser, 1);
        }
        /* Without a mode a range takes the one before, but two names in a row are a mistake. */
        struct parser ahead = parser;
        advance(&ahead, word_length(ahead.at));
        if (!(range.reads || range.writes) || strspn(ahead.at, LETTERS))
            fail_for_lack(&parser, "read, write or readwrite");
        read_range(&parser, range);
        while (accept(&parser, ",") || accept(&parser, ";"))
            continue;
    } while (*parser.at);
    return !parser.failed;
}

size_t yk_lines_before(const char *text, size_t at)
{
    size_t lines = 0;
    for (size_t i = 0; i < at; i++)
        lines += text[i] == '\n';
    return lines;
}
