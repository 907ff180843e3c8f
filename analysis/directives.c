/* Binds a directive's names to a kernel's parameters, and makes a footprint program of each range.
 */
#include "analysis/directives.h"

#include "base/array.h"
#include "base/log.h"

#include <stdio.h>

enum {
    MOST_NODES_PER_TERM = 3,
    OTHER_NODES = 12,
    LONGEST_NAME = 60,
};

struct binder {
    struct yk_kernel_facts *kernel;
    const struct yk_directive_source *source;
    struct yk_directive directive;
    uint32_t nodes[YK_MOST_DIRECTIVE_TERMS]; /* per term */
    struct yk_declaration made;
};

/* The parameter's number, or their count. */
static size_t find_parameter(const struct binder *binder, struct yk_word name)
{
    const struct yk_kernel_facts *kernel = binder->kernel;
    size_t i = 0;
    while (
        i < kernel->parameter_count &&
        (strlen(kernel->parameters[i].name) != name.length ||
         memcmp(kernel->parameters[i].name, binder->source->text + name.start, name.length) != 0))
        i++;
    return i;
}

static size_t line_of(const struct binder *binder, size_t at)
{
    return binder->source->line + yk_lines_before(binder->source->text, at);
}

/* Half of an argument's ranges would be too little, so a mistake voids the others too. A mistake
 * that names no buffer could be about any. */
static void reject(const struct binder *binder, size_t about, size_t at, const char *mistake)
{
    struct yk_kernel_facts *kernel = binder->kernel;
    bool is_known = about < kernel->parameter_count;
    yk_warn("%s:%zu: %s; kernel %s runs without its directives%s%s", binder->source->file,
            line_of(binder, at), mistake, kernel->name, is_known ? " for " : "",
            is_known ? kernel->parameters[about].name : "");
    for (size_t i = 0; i < kernel->parameter_count; i++)
        kernel->parameters[i].is_misdeclared |= !is_known || i == about;
}

/* `kind` is what the name is used as, where a number stands for a range. */
static bool check_name(const struct binder *binder, struct yk_word name, enum yk_term_kind kind,
                       size_t about)
{
    const struct yk_kernel_facts *kernel = binder->kernel;
    size_t index = find_parameter(binder, name);
    const struct yk_parameter *found = &kernel->parameters[index];
    const char *complaint = NULL;
    if (index == kernel->parameter_count)
        complaint = "is not an argument of the kernel";
    else if (kind == YK_TERM_SCALAR && (found->kind != YK_PARAMETER_VALUE || !found->is_integer))
        complaint = "is not an integer";
    else if (kind != YK_TERM_SCALAR && found->kind != YK_PARAMETER_BUFFER)
        complaint = "is not a global or constant buffer";
    else if (kind == YK_TERM_LOOKUP && !found->is_integer)
        complaint = "is not a buffer of integers";
    if (!complaint)
        return true;
    char mistake[2 * LONGEST_NAME];
    snprintf(mistake, sizeof mistake, "\"%.*s\" %s", (int)YK_MIN(name.length, LONGEST_NAME),
             binder->source->text + name.start, complaint);
    reject(binder, about, name.start, mistake);
    return false;
}

static bool check_range(const struct binder *binder, const struct yk_declared_range *range)
{
    if (!check_name(binder, range->argument, YK_TERM_NUMBER, SIZE_MAX))
        return false;
    for (size_t i = range->first_term; i <= range->end; i++) {
        const struct yk_term *term = &binder->directive.terms[i];
        if ((term->kind == YK_TERM_SCALAR || term->kind == YK_TERM_LOOKUP) &&
            !check_name(binder, term->name, term->kind, find_parameter(binder, range->argument)))
            return false;
    }
    return true;
}

static uint32_t add_node(struct binder *binder, struct yk_node node)
{
    struct yk_footprint_program *program = binder->made.program;
    program->nodes[program->node_count] = node;
    if (node.operation == YK_LOCAL_ID || node.operation == YK_GROUP_ID)
        program->uses_groups[node.detail] = true;
    return (uint32_t)program->node_count++;
}

static uint32_t add_leaf(struct binder *binder, enum yk_operation operation, int64_t detail)
{
    return add_node(binder, (struct yk_node){operation, 64, {0}, detail});
}

static uint32_t add_binary(struct binder *binder, enum yk_operation operation, uint32_t a,
                           uint32_t b)
{
    unsigned width = operation == YK_LESS || operation == YK_EQUAL ? 1 : 64;
    return add_node(binder, (struct yk_node){operation, width, {a, b}, YK_SIGNED});
}

static uint32_t add_choice(struct binder *binder, uint32_t condition, uint32_t a, uint32_t b)
{
    return add_node(binder, (struct yk_node){YK_SELECT, 64, {condition, a, b}, 0});
}

/* Node 0 is the number 0. */
static uint32_t add_comparison(struct binder *binder, enum yk_operation operation, uint32_t a,
                               uint32_t b, bool negated)
{
    uint32_t holds = add_binary(binder, operation, a, b), one = add_leaf(binder, YK_CONSTANT, 1);
    return add_choice(binder, holds, negated ? 0 : one, negated ? one : 0);
}

static uint32_t add_value(struct binder *binder, const struct yk_term *term, uint32_t index)
{
    size_t number = find_parameter(binder, term->name);
    struct yk_parameter *parameter = &binder->kernel->parameters[number];
    bool is_table = term->kind == YK_TERM_LOOKUP;
    parameter->is_table |= is_table;
    parameter->shapes_footprint |= !is_table;
    parameter->period = 0;
    binder->made.uses_table |= is_table;
    uint32_t bits = add_node(binder, (struct yk_node){is_table ? YK_LOOKUP : YK_ARGUMENT,
                                                      8 * (unsigned)parameter->element_size,
                                                      {is_table ? index : 0},
                                                      (int64_t)number});
    return add_node(binder,
                    (struct yk_node){YK_EXTEND, 64, {bits}, parameter->is_signed ? YK_SIGNED : 0});
}

static uint32_t add_term(struct binder *binder, const struct yk_term *term)
{
    static const enum yk_operation operations[] = {
        [YK_TERM_NUMBER] = YK_CONSTANT,
        [YK_TERM_GROUP_ID] = YK_GROUP_ID,
        [YK_TERM_LOCAL_ID] = YK_LOCAL_ID,
        [YK_TERM_GLOBAL_ID] = YK_GLOBAL_ID,
        [YK_TERM_LOCAL_SIZE] = YK_LOCAL_SIZE,
        [YK_TERM_GROUP_COUNT] = YK_GROUP_COUNT,
        [YK_TERM_GLOBAL_OFFSET] = YK_GLOBAL_OFFSET,
        [YK_TERM_ADD] = YK_ADD,
        [YK_TERM_SUBTRACT] = YK_SUBTRACT,
        [YK_TERM_MULTIPLY] = YK_MULTIPLY,
        [YK_TERM_DIVIDE] = YK_DIVIDE,
        [YK_TERM_REMAINDER] = YK_REMAINDER,
        [YK_TERM_SHIFT_LEFT] = YK_SHIFT_LEFT,
        [YK_TERM_SHIFT_RIGHT] = YK_SHIFT_RIGHT,
        [YK_TERM_AND] = YK_AND,
        [YK_TERM_MINIMUM] = YK_MINIMUM,
        [YK_TERM_MAXIMUM] = YK_MAXIMUM,
    };
    uint32_t a = binder->nodes[term->operands[0]], b = binder->nodes[term->operands[1]];
    switch (term->kind) {
    case YK_TERM_SCALAR:
    case YK_TERM_LOOKUP:
        return add_value(binder, term, a);
    case YK_TERM_GLOBAL_SIZE:
        a = add_leaf(binder, YK_GROUP_COUNT, term->number);
        return add_binary(binder, YK_MULTIPLY, a, add_leaf(binder, YK_LOCAL_SIZE, term->number));
    case YK_TERM_LESS:
    case YK_TERM_AT_LEAST:
        return add_comparison(binder, YK_LESS, a, b, term->kind == YK_TERM_AT_LEAST);
    case YK_TERM_GREATER:
    case YK_TERM_AT_MOST:
        return add_comparison(binder, YK_LESS, b, a, term->kind == YK_TERM_AT_MOST);
    case YK_TERM_EQUAL:
    case YK_TERM_DIFFERS:
        return add_comparison(binder, YK_EQUAL, a, b, term->kind == YK_TERM_DIFFERS);
    case YK_TERM_CHOICE:
        return add_choice(binder, add_binary(binder, YK_EQUAL, a, 0),
                          binder->nodes[term->operands[2]], b);
    default:
        return term->kind < YK_TERM_ADD ? add_leaf(binder, operations[term->kind], term->number)
                                        : add_binary(binder, operations[term->kind], a, b);
    }
}

static void write_program(struct binder *binder, const struct yk_declared_range *range)
{
    struct yk_access *access = yk_declared_access(&binder->made);
    access->parameter = (uint32_t)find_parameter(binder, range->argument);
    access->size = binder->kernel->parameters[access->parameter].element_size;
    access->effects = (range->reads ? YK_READS : 0) | (range->writes ? YK_WRITES : 0);
    add_leaf(binder, YK_CONSTANT, 0);
    for (size_t i = range->first_term; i <= range->end; i++)
        binder->nodes[i] = add_term(binder, &binder->directive.terms[i]);
    uint32_t begin = binder->made.begin = binder->nodes[range->begin];
    uint32_t end = binder->made.end = binder->nodes[range->end];

    uint32_t count = add_binary(binder, YK_SUBTRACT, end, begin);
    uint32_t each = add_binary(binder, YK_EACH, add_binary(binder, YK_MAXIMUM, count, 0), 0);
    uint32_t element = add_binary(binder, YK_ADD, begin, each);
    access->condition = add_binary(binder, YK_LESS, each, count);
    access->offset = add_binary(binder, YK_MULTIPLY, element,
                                add_leaf(binder, YK_CONSTANT, (int64_t)access->size));
}

static bool declare(struct binder *binder, const struct yk_declared_range *range)
{
    struct yk_kernel_facts *kernel = binder->kernel;
    struct yk_declaration *all =
        reallocarray(kernel->declarations, kernel->declaration_count + 1, sizeof *all);
    if (!all)
        return false;
    kernel->declarations = all;
    struct yk_footprint_program *program = calloc(1, sizeof *program);
    if (!program)
        return false;
    size_t terms = range->end + 1u - range->first_term;
    program->nodes = calloc(MOST_NODES_PER_TERM * terms + OTHER_NODES, sizeof *program->nodes);
    program->accesses = calloc(1, sizeof *program->accesses);
    if (!program->nodes || !program->accesses ||
        asprintf(&program->accesses->place, "%s:%zu", binder->source->file,
                 line_of(binder, range->argument.start)) < 0) {
        yk_program_free(program);
        return false;
    }
    program->access_count = 1;
    binder->made = (struct yk_declaration){.program = program};
    write_program(binder, range);
    all[kernel->declaration_count++] = binder->made;
    return true;
}

/* Any buffer that the text mentions may be what it is about. */
static void reject_unreadable(const struct binder *binder)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    const char *text = binder->source->text;
    struct yk_kernel_facts *kernel = binder->kernel;
    size_t first = SIZE_MAX;
    for (struct yk_word word = {0}; text[word.start]; word.start += YK_MAX(word.length, 1)) {
        word.length = strspn(text + word.start, letters);
        size_t index = find_parameter(binder, word);
        if (index < kernel->parameter_count &&
            kernel->parameters[index].kind == YK_PARAMETER_BUFFER) {
            kernel->parameters[index].is_misdeclared = true;
            first = first == SIZE_MAX ? index : first;
        }
    }
    reject(binder, first, binder->directive.mistake_at, binder->directive.mistake);
}

bool yk_kernel_direct(struct yk_kernel_facts *kernel, const struct yk_directive_source *source)
{
    struct binder *binder = calloc(1, sizeof *binder);
    if (!binder)
        return false;
    binder->kernel = kernel;
    binder->source = source;
    bool good = true, is_read = yk_directive_read(&binder->directive, source->text);
    if (!is_read)
        reject_unreadable(binder);
    for (size_t i = 0; is_read && good && i < binder->directive.range_count; i++) {
        const struct yk_declared_range *range = &binder->directive.ranges[i];
        good = !check_range(binder, range) || declare(binder, range);
    }
    free(binder);
    return good;
}

void yk_declarations_free(struct yk_kernel_facts *kernel)
{
    for (size_t i = 0; i < kernel->declaration_count; i++)
        yk_program_free(kernel->declarations[i].program);
    free(kernel->declarations);
}
