/* The bytes that directives declare. Ranges that look into a table are worked out group by group,
 * and the others like any footprint. */
#include "analysis/directives.h"
#include "base/array.h"

enum {
    /* Of work-groups, or of work-items if the range depends on them. */
    MOST_POINTS = 1 << 26,
    /* A range in more pieces than this loses its smallest gaps. */
    MOST_PIECES = 256,
};

/* What a node gives for one work-item. An arm that is not chosen may well be undefined. */
struct number {
    int64_t value;
    bool is_defined;
};

struct walk {
    const struct yk_question *question;
    const struct yk_declaration *declaration;
    uint64_t group[3], item[3];
    struct number *numbers; /* per node */
    struct yk_span pieces[2 * MOST_PIECES];
    size_t piece_count;
};

static struct number defined(uint64_t value)
{
    return (struct number){(int64_t)value, true};
}

static struct number element_of(const struct yk_argument *argument, unsigned size, int64_t index)
{
    uint64_t bits = 0;
    if (!argument->value || (uint64_t)index >= argument->size / size)
        return (struct number){0};
    memcpy(&bits, (const char *)argument->value + index * size, size);
    return defined(bits);
}

static struct number compute_binary(enum yk_operation operation, int64_t a, int64_t b)
{
    bool divides = b != 0 && (a != INT64_MIN || b != -1), shifts = b >= 0 && b < 64;
    switch (operation) {
    case YK_ADD:
        return defined((uint64_t)a + (uint64_t)b);
    case YK_SUBTRACT:
        return defined((uint64_t)a - (uint64_t)b);
    case YK_MULTIPLY:
        return defined((uint64_t)a * (uint64_t)b);
    case YK_DIVIDE:
        return (struct number){divides ? a / b : 0, divides};
    case YK_REMAINDER:
        return (struct number){divides ? a % b : 0, divides};
    case YK_SHIFT_LEFT:
        return shifts ? defined((uint64_t)a << b) : (struct number){0};
    case YK_SHIFT_RIGHT:
        return (struct number){shifts ? a >> b : 0, shifts};
    case YK_AND:
        return defined(a & b);
    case YK_MINIMUM:
        return defined(YK_MIN(a, b));
    case YK_MAXIMUM:
        return defined(YK_MAX(a, b));
    case YK_LESS:
        return defined(a < b);
    case YK_EQUAL:
        return defined(a == b);
    default:
        return (struct number){0};
    }
}

static struct number compute(const struct walk *walk, const struct yk_node *nodes, size_t index)
{
    const struct yk_node *node = &nodes[index];
    const struct yk_grid *grid = walk->question->grid;
    struct number a = walk->numbers[node->operands[0]], b = walk->numbers[node->operands[1]];
    int64_t detail = node->detail;
    unsigned spare = 64 - nodes[node->operands[0]].width;
    if (index && !a.is_defined)
        return a;
    switch (node->operation) {
    case YK_CONSTANT:
        return defined(detail);
    case YK_ARGUMENT:
    case YK_LOOKUP:
        return element_of(&walk->question->arguments[detail], node->width / 8, a.value);
    case YK_EXTEND:
        return detail & YK_SIGNED ? defined((int64_t)((uint64_t)a.value << spare) >> spare) : a;
    case YK_GROUP_ID:
        return defined(walk->group[detail]);
    case YK_LOCAL_ID:
        return defined(walk->item[detail]);
    case YK_GLOBAL_ID:
        return defined(grid->offset[detail] + walk->group[detail] * grid->local[detail] +
                       walk->item[detail]);
    case YK_LOCAL_SIZE:
        return defined(grid->local[detail]);
    case YK_GROUP_COUNT:
        return defined(grid->groups[detail]);
    case YK_GLOBAL_OFFSET:
        return defined(grid->offset[detail]);
    case YK_SELECT:
        return a.value ? b : walk->numbers[node->operands[2]];
    default:
        return b.is_defined ? compute_binary(node->operation, a.value, b.value) : b;
    }
}

static int compare_pieces(const void *a, const void *b)
{
    const struct yk_span *left = a, *right = b;
    return (left->begin > right->begin) - (left->begin < right->begin);
}

static void close_gaps(struct walk *walk)
{
    struct yk_span *pieces = walk->pieces;
    qsort(pieces, walk->piece_count, sizeof *pieces, compare_pieces);
    for (uint64_t gap = 0; gap == 0 || walk->piece_count > MOST_PIECES; gap = 2 * gap + 1) {
        size_t kept = 0;
        for (size_t i = 0; i < walk->piece_count; i++) {
            if (kept && pieces[i].begin <= pieces[kept - 1].end + gap)
                pieces[kept - 1].end = YK_MAX(pieces[kept - 1].end, pieces[i].end);
            else
                pieces[kept++] = pieces[i];
        }
        walk->piece_count = kept;
    }
}

/* Returns false if the range is undefined for this work-item. */
static bool visit(struct walk *walk)
{
    const struct yk_declaration *declaration = walk->declaration;
    const struct yk_access *access = yk_declared_access(declaration);
    for (size_t i = 0; i <= declaration->end; i++)
        walk->numbers[i] = compute(walk, declaration->program->nodes, i);
    struct number begin = walk->numbers[declaration->begin], end = walk->numbers[declaration->end];
    if (!begin.is_defined || !end.is_defined)
        return false;
    uint64_t bytes = YK_MIN(walk->question->arguments[access->parameter].size, YK_REGION_LIMIT - 1);
    int64_t elements = (int64_t)(bytes / access->size) + 1;
    struct yk_span piece = {YK_MIN(YK_MAX(begin.value, 0), elements) * access->size,
                            YK_MIN(YK_MIN(YK_MAX(end.value, 0), elements) * access->size, bytes)};
    struct yk_span *last = &walk->pieces[walk->piece_count - (walk->piece_count > 0)];
    if (piece.begin >= piece.end)
        return true;
    if (walk->piece_count && piece.begin >= last->begin && piece.begin <= last->end) {
        last->end = YK_MAX(last->end, piece.end);
        return true;
    }
    walk->pieces[walk->piece_count++] = piece;
    if (walk->piece_count == YK_COUNT(walk->pieces))
        close_gaps(walk);
    return true;
}

/* Visits each combination of the ids that the range mentions. */
static bool visit_all(struct walk *walk, uint64_t *steps)
{
    const struct yk_footprint_program *program = walk->declaration->program;
    const struct yk_box *box = walk->question->box;
    uint64_t groups[3] = {1, 1, 1}, items[3] = {1, 1, 1}, points = 1;
    for (size_t i = 0; i < program->node_count; i++) {
        const struct yk_node *node = &program->nodes[i];
        if (node->operation == YK_GLOBAL_ID || node->operation == YK_GROUP_ID)
            groups[node->detail] = box->count[node->detail];
        if (node->operation == YK_GLOBAL_ID || node->operation == YK_LOCAL_ID)
            items[node->detail] = walk->question->grid->local[node->detail];
    }
    for (int d = 0; d < 3; d++) {
        if (__builtin_mul_overflow(points, groups[d], &points) ||
            __builtin_mul_overflow(points, items[d], &points) || points > MOST_POINTS)
            return false;
    }
    *steps += points * program->node_count;
    memcpy(walk->group, box->first, sizeof walk->group);
    for (; points > 0; points--) {
        if (!visit(walk))
            return false;
        for (int d = 0; d < 3 && ++walk->item[d] == items[d]; d++) {
            walk->item[d] = 0;
            if (++walk->group[d] < box->first[d] + groups[d])
                break;
            walk->group[d] = box->first[d];
        }
    }
    return true;
}

/* Notes in `undefined` the effects that it cannot tell. Returns false if memory ran out. */
static bool add_from_table(struct yk_question *question, const struct yk_declaration *declaration,
                           struct yk_footprint *footprint, unsigned *undefined)
{
    unsigned effects = yk_declared_access(declaration)->effects;
    struct walk *walk = calloc(1, sizeof *walk);
    struct number *numbers = calloc(declaration->program->node_count, sizeof *numbers);
    bool good = walk && numbers;
    if (good) {
        walk->question = question;
        walk->declaration = declaration;
        walk->numbers = numbers;
        *undefined |= visit_all(walk, &question->steps) ? 0 : effects;
        close_gaps(walk);
    }
    for (size_t i = 0; good && i < walk->piece_count; i++) {
        struct yk_span piece = walk->pieces[i];
        good = (!(effects & YK_READS) ||
                yk_region_add_range(&footprint->read, piece.begin, piece.end)) &&
               (!(effects & YK_WRITES) ||
                yk_region_add_range(&footprint->written, piece.begin, piece.end));
    }
    free(numbers);
    free(walk);
    return good;
}

/* How the bytes are accessed stays as the analysis found it, and so does a kind of access that it
 * has ruled out. */
static bool replace(struct yk_footprint *found, const struct yk_footprint *declared,
                    unsigned effects)
{
    bool good = true;
    if ((effects & YK_READS) && !yk_region_is_empty(&found->read))
        good = yk_region_copy(&found->read, &declared->read);
    if (effects & YK_WRITES) {
        if (!yk_region_is_empty(&found->written))
            good = good && yk_region_copy(&found->written, &declared->written);
        good = good && yk_region_keep(&found->surely_written, &declared->written);
        for (size_t i = 0; i < found->reduction_count; i++)
            good = good && yk_region_keep(&found->reductions[i].region, &declared->written);
    }
    struct yk_region touched = {0};
    good = good && yk_region_copy(&touched, &found->read) &&
           yk_region_add(&touched, &found->written) &&
           yk_region_keep(&found->synchronised, &touched) &&
           yk_region_keep(&found->awaited, &touched);
    yk_region_clear(&touched);
    return good;
}

bool yk_declarations_apply(struct yk_question *question, struct yk_footprint *footprints)
{
    const struct yk_kernel_facts *kernel = question->kernel;
    struct yk_footprint *declared = calloc(kernel->parameter_count + 1, sizeof *declared);
    bool good = declared;
    for (size_t p = 0; good && p < kernel->parameter_count; p++) {
        unsigned effects = 0, undefined = 0;
        for (size_t i = 0; good && i < kernel->declaration_count; i++) {
            const struct yk_declaration *declaration = &kernel->declarations[i];
            const struct yk_access *access = yk_declared_access(declaration);
            if (access->parameter != p || kernel->parameters[p].is_misdeclared)
                continue;
            effects |= access->effects;
            good = declaration->uses_table
                       ? add_from_table(question, declaration, &declared[p], &undefined)
                       : yk_program_evaluate(declaration->program, question, declared);
        }
        if (good && (effects & ~undefined))
            good = replace(&footprints[p], &declared[p], effects & ~undefined);
        yk_footprint_clear(&declared[p]);
    }
    free(declared);
    return good;
}
