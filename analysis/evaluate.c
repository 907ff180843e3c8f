#include "analysis/evaluate.h"

#include "analysis/load.h"

#include <stdlib.h>
#include <string.h>

struct launch {
    const struct yk_grid *grid;
    const struct yk_argument *arguments;
    struct yk_form global_ids[3], local_ids[3], group_ids[3];
    struct yk_loader *loader; /* NULL to leave the contents of buffers aside */
};

/* One node at hand. */
struct step {
    const struct yk_node *node;
    struct yk_type type;         /* of the result */
    struct yk_type operand_type; /* of the first operand */
    const struct yk_value *a, *b, *c;
    struct yk_value *result;
};

static struct yk_form every_value(struct yk_world *world, yk_wide low, yk_wide high)
{
    return low >= high ? yk_form_constant(low)
                       : yk_form_symbol(world, YK_SYMBOL_FREE, (struct yk_range){low, high});
}

static void make_ids(struct launch *launch, struct yk_world *world, const struct yk_box *box, int d,
                     bool uses_groups, bool first_item_only)
{
    struct yk_type type = {world, 64, false};
    const struct yk_grid *grid = launch->grid;
    yk_wide first = box->first[d], last = first + box->count[d] - 1, size = grid->local[d];
    yk_wide last_item = first_item_only ? 0 : size - 1;
    struct yk_form global = yk_form_constant(grid->offset[d]);
    /* One symbol is cheaper than two, and stays exact under any division. */
    if (!uses_groups && size <= UINT32_MAX && last * size <= UINT64_MAX) {
        launch->global_ids[d] =
            yk_add(type, global, every_value(world, first * size, last * size + last_item));
        return;
    }
    launch->group_ids[d] = every_value(world, first, last);
    launch->local_ids[d] = every_value(world, 0, last_item);
    global = yk_sum(type, global, &launch->group_ids[d], size);
    launch->global_ids[d] = yk_add(type, global, launch->local_ids[d]);
}

static struct yk_form read_argument(const struct launch *launch, const struct step *step)
{
    const struct yk_argument *argument = &launch->arguments[step->node->detail];
    const struct yk_form *offset = &step->a->form;
    unsigned size = step->type.width / 8;
    if (!argument->value || offset->count || offset->constant < 0 ||
        offset->constant + size > argument->size)
        return yk_form_unknown(step->type.world, step->type.width);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)argument->value + offset->constant, size);
    return yk_form_constant(bits);
}

static struct yk_form read_image_fact(const struct launch *launch, const struct step *step)
{
    const struct yk_pixel_layout *pixels = &launch->arguments[step->node->detail].pixels;
    const uint64_t *facts =
        step->node->operation == YK_IMAGE_PITCH ? pixels->pitch : pixels->extent;
    yk_wide dimension = step->a->form.constant;
    return pixels->pitch[0] && dimension >= 0 && dimension < 3
               ? yk_form_constant(facts[dimension])
               : yk_form_unknown(step->type.world, step->type.width);
}

static struct yk_range range_of(const struct step *step, struct yk_form form)
{
    return yk_form_range(step->type.world, &form);
}

static struct yk_range viewed_range(const struct step *step, const struct yk_value *value,
                                    bool is_signed)
{
    return range_of(step, yk_view((struct yk_type){step->type.world, step->type.width, is_signed},
                                  value->form));
}

static struct yk_form within(const struct step *step, yk_wide low, yk_wide high)
{
    return yk_form_within(step->type.world, (struct yk_range){low, high}, step->type.width);
}

static struct yk_form slack(const struct step *step)
{
    struct yk_form a = step->a->form, b = step->b->form;
    if (step->node->detail & YK_DIFFERS)
        return yk_subtract(step->type, b, a);
    a = yk_view(step->type, a);
    b = yk_view(step->type, b);
    bool at_least = step->node->detail & YK_AT_LEAST;
    struct yk_form result = at_least ? a : b;
    result.constant -= !at_least;
    if (yk_form_add(&result, at_least ? &b : &a, -1))
        return result;
    /* A whole number, unlike other values: it must not be taken modulo the width. */
    return yk_form_symbol(step->type.world, YK_SYMBOL_VAGUE,
                          (struct yk_range){-YK_MOST_BOUND, YK_MOST_BOUND});
}

/* Writes slack a as `form - step * iteration`, for the symbol in b, so that the test passes while
 * that is not negative. Returns false if the test is of no such kind. */
static bool read_test(const struct step *step, struct yk_value *test)
{
    *test = (struct yk_value){.form = step->a->form};
    if (step->b->form.count != 1)
        return false;
    test->step = -yk_form_extract(&test->form, step->b->form.symbols[0]);
    if (!(step->node->detail & YK_DIFFERS))
        return true;

    /* `!=` ends a loop only if the counter lands on its end exactly, and before it wraps. */
    struct yk_form distance = {0};
    if (test->step == 0 || !yk_form_add(&distance, &test->form, test->step > 0 ? 1 : -1))
        return false;
    test->step = (int64_t)yk_absolute(test->step);
    struct yk_range range = range_of(step, distance);
    bool lands = range.low >= 0 && range.high >> step->operand_type.width == 0 &&
                 distance.constant % test->step == 0;
    for (uint32_t i = 0; i < distance.count; i++)
        lands &=
            distance.factors[i] % test->step == 0 && distance.symbols[i] < step->b->form.symbols[0];
    test->form = distance;
    test->form.constant--;
    return lands;
}

static struct yk_form guess_iterations(const struct step *step)
{
    struct yk_value test;
    yk_wide trips = 0;
    if (read_test(step, &test) && test.step > 0)
        trips = yk_floor_divide(range_of(step, test.form).high, test.step) + 1;
    return yk_form_symbol(step->type.world, YK_SYMBOL_FREE,
                          (struct yk_range){0, yk_least(yk_most(trips, 0), UINT64_MAX)});
}

static void prove_limit(const struct step *step)
{
    struct yk_value test;
    if (!read_test(step, &test) || test.step < 0)
        return;
    yk_wide trips = range_of(step, step->b->form).high;
    if (range_of(step, test.form).high - test.step * trips >= 0)
        return;
    /* A symbol made after the trial's own may change from one iteration to the next. */
    if (test.form.count && test.form.symbols[test.form.count - 1] > step->b->form.symbols[0])
        test.step = 0;
    test.is_bounded = true;
    test.trips = (uint64_t)trips;
    *step->result = test;
}

static struct yk_form count_iterations(const struct step *step)
{
    if (!step->a->is_bounded)
        return within(step, 0, UINT64_MAX);
    return every_value(step->type.world, 0,
                       (yk_wide)step->a->trips - !!(step->node->detail & YK_BEHIND));
}

static yk_condition has_passed(const struct step *step)
{
    struct yk_world *world = step->type.world;
    const struct yk_value *limit = step->a;
    struct yk_form left = limit->form, zero = {0};
    bool behind = step->node->detail & YK_BEHIND;
    yk_condition is_first = behind ? YK_NEVER : yk_exceeds(world, zero, &step->b->form, 0);
    if (!limit->step || !yk_form_add(&left, &step->b->form, -limit->step))
        return yk_either(world, is_first, YK_PERHAPS);
    if (behind)
        return yk_holds(world, left);
    left.constant += limit->step;
    if (range_of(step, limit->form).low + limit->step >= 0)
        is_first = YK_NEVER;
    return yk_either(world, is_first, yk_holds(world, left));
}

static struct yk_form last_iteration(const struct step *step)
{
    const struct yk_value *limit = step->a;
    if (!limit->step || !(step->node->detail & YK_SOLE))
        return within(step, 0, limit->is_bounded ? limit->trips : UINT64_MAX);
    struct yk_form passing = limit->form;
    passing.constant += limit->step;
    return yk_choose(step->type, yk_holds(step->type.world, passing),
                     yk_divide_down(step->type, passing, limit->step).quotient,
                     yk_form_constant(0));
}

/* Iterations are counted as whole numbers, so a negative one means that the count was lost. */
static yk_wide most_iterations(const struct step *step, const struct yk_value *iteration)
{
    struct yk_range range = range_of(step, iteration->form);
    return range.low < -INT64_MAX || range.high >= INT64_MAX ? UINT64_MAX : yk_most(range.high, 0);
}

static struct yk_form grow(const struct step *step, const struct yk_node *bound_node)
{
    struct yk_type bound_type = {step->type.world, bound_node->width, step->type.is_signed};
    struct yk_range first = viewed_range(step, step->a, true);
    struct yk_range factor = viewed_range(step, step->c, true);
    yk_wide bound = range_of(step, yk_view(bound_type, step->b->form)).high;
    yk_wide most = yk_type_range(step->type.width, true).high;
    if (first.low < 0 || factor.low < 1 || bound > most / factor.high)
        return yk_form_unknown(step->type.world, step->type.width);
    return within(step, first.low, yk_most(first.high, bound * factor.high));
}

static struct yk_form drift(const struct step *step)
{
    struct yk_range each = viewed_range(step, step->a, true);
    yk_wide count = most_iterations(step, step->b);
    /* The frontend cannot see that a variable cancels in its own step, as in `p != p + n`. */
    if (each.low == each.high)
        return yk_multiply(step->type, step->b->form, yk_form_constant(each.low));
    if (count > INT64_MAX)
        return yk_form_unknown(step->type.world, step->type.width);
    return within(step, yk_least(each.low * count, 0), yk_most(each.high * count, 0));
}

static struct yk_form compute_loop_form(const struct step *step, const struct yk_node *nodes)
{
    struct yk_range range;
    switch (step->node->operation) {
    case YK_PROBE:
        return yk_form_symbol(step->type.world, YK_SYMBOL_FREE, (struct yk_range){0, 0});
    case YK_SLACK:
        return slack(step);
    case YK_TRIAL:
        return guess_iterations(step);
    case YK_COUNTER:
        return count_iterations(step);
    case YK_TRIPS:
        return last_iteration(step);
    case YK_EARLIER:
        return within(step, 0, yk_most(most_iterations(step, step->a) - 1, 0));
    case YK_SHRINKING:
        range = viewed_range(step, step->a, step->type.is_signed);
        return within(step, yk_least(range.low, 0), yk_most(range.high, 0));
    case YK_GROWING:
        return grow(step, &nodes[step->node->operands[1]]);
    case YK_DRIFT:
        return drift(step);
    default:
        return yk_form_unknown(step->type.world, step->type.width);
    }
}

static struct yk_form compute_form(const struct launch *launch, const struct step *step,
                                   const struct yk_node *nodes)
{
    static yk_operator *const operators[YK_OPERATION_COUNT] = {
        [YK_ADD] = yk_add,
        [YK_SUBTRACT] = yk_subtract,
        [YK_MULTIPLY] = yk_multiply,
        [YK_MULTIPLY_24] = yk_multiply_24,
        [YK_DIVIDE] = yk_divide,
        [YK_REMAINDER] = yk_remainder,
        [YK_SHIFT_LEFT] = yk_shift_left,
        [YK_SHIFT_RIGHT] = yk_shift_right,
        [YK_AND] = yk_and,
        [YK_OR] = yk_or,
        [YK_XOR] = yk_xor,
        [YK_MINIMUM] = yk_minimum,
        [YK_MAXIMUM] = yk_maximum,
    };
    int64_t detail = step->node->detail;
    if (operators[step->node->operation])
        return operators[step->node->operation](step->type, step->a->form, step->b->form);
    switch (step->node->operation) {
    case YK_CONSTANT:
        return yk_form_constant(detail);
    case YK_BETWEEN:
        return within(step, step->a->form.constant, step->b->form.constant);
    case YK_ARGUMENT:
        return read_argument(launch, step);
    case YK_LOAD:
        return launch->loader ? yk_load(launch->loader, step->type, &launch->arguments[detail],
                                        &step->a->form, step->b->condition)
                              : yk_form_unknown(step->type.world, step->type.width);
    case YK_EACH:
        return every_value(step->type.world, 0, viewed_range(step, step->a, false).high - 1);
    case YK_IMAGE_EXTENT:
    case YK_IMAGE_PITCH:
        return read_image_fact(launch, step);
    case YK_SAMPLER_TRAITS:
        return yk_form_constant(launch->arguments[detail].sampler_traits);
    case YK_GLOBAL_ID:
        return launch->global_ids[detail];
    case YK_LOCAL_ID:
        return launch->local_ids[detail];
    case YK_GROUP_ID:
        return launch->group_ids[detail];
    case YK_LOCAL_SIZE:
        return yk_form_constant(launch->grid->local[detail]);
    case YK_GROUP_COUNT:
        return yk_form_constant(launch->grid->groups[detail]);
    case YK_GLOBAL_OFFSET:
        return yk_form_constant(launch->grid->offset[detail]);
    case YK_DIMENSIONS:
        return yk_form_constant(launch->grid->dimensions);
    case YK_EXTEND:
        return yk_view(step->operand_type, step->a->form);
    case YK_TRUNCATE:
        return step->a->form;
    case YK_SELECT:
        return yk_choose(step->type, step->a->condition, step->b->form, step->c->form);
    default:
        return compute_loop_form(step, nodes);
    }
}

static yk_condition compute_condition(const struct step *step)
{
    switch (step->node->operation) {
    case YK_CONSTANT:
        return step->node->detail ? YK_ALWAYS : YK_NEVER;
    case YK_LESS:
        return yk_less(step->operand_type, step->a->form, step->b->form);
    case YK_EQUAL:
        return yk_equal(step->operand_type, step->a->form, step->b->form);
    case YK_NOT:
        return yk_not(step->a->condition);
    case YK_BOTH:
        return yk_both(step->type.world, step->a->condition, step->b->condition);
    case YK_PASSED:
        return has_passed(step);
    default:
        return YK_PERHAPS;
    }
}

static bool is_arithmetic(enum yk_operation operation)
{
    return operation == YK_ARGUMENT || (operation >= YK_ADD && operation <= YK_TRUNCATE);
}

static void run_node(struct yk_evaluation *evaluation, const struct launch *launch,
                     const struct yk_node *nodes, size_t index)
{
    const struct yk_node *node = &nodes[index];
    struct yk_value *values = evaluation->values;
    bool is_signed = node->detail & YK_SIGNED;
    struct step step = {node,
                        {&evaluation->world, node->width, is_signed},
                        {&evaluation->world, nodes[node->operands[0]].width, is_signed},
                        &values[node->operands[0]],
                        &values[node->operands[1]],
                        &values[node->operands[2]],
                        &values[index]};
    *step.result = (struct yk_value){.condition = YK_PERHAPS};
    if (node->width == 1) {
        step.result->condition = compute_condition(&step);
    } else if (node->operation == YK_LIMIT) {
        prove_limit(&step);
    } else if (node->operation == YK_TIGHTER) {
        bool first = !step.b->is_bounded || (step.a->is_bounded && step.a->trips < step.b->trips);
        *step.result = first ? *step.a : *step.b;
    } else {
        step.result->form = compute_form(launch, &step, nodes);
        /* Of the numbers that a constant may stand for, the least keeps sums from wrapping. */
        if (step.result->form.count == 0 && is_arithmetic(node->operation))
            step.result->form =
                yk_view((struct yk_type){&evaluation->world, node->width, true}, step.result->form);
    }
}

/* The counter, if it is one, that makes the longest strides in an address. */
static struct yk_turn outermost_counter(const struct yk_evaluation *evaluation,
                                        const struct yk_node *nodes, size_t address)
{
    const struct yk_form *form = &evaluation->values[address].form;
    uint32_t longest = 0;
    for (uint32_t i = 1; i < form->count; i++)
        longest = yk_absolute(form->factors[i]) > yk_absolute(form->factors[longest]) ? i : longest;
    for (size_t i = 1; form->count && i <= address; i++) {
        const struct yk_form *own = &evaluation->values[i].form;
        if (nodes[i].operation != YK_COUNTER || !own->count ||
            own->symbols[0] != form->symbols[longest])
            continue;
        const struct yk_symbol *symbol = &evaluation->world.symbols[own->symbols[0]];
        if (symbol->kind == YK_SYMBOL_FREE)
            return (struct yk_turn){i, (uint64_t)symbol->range.high + 1};
    }
    return (struct yk_turn){0};
}

struct yk_evaluation *yk_evaluate(const struct yk_footprint_program *program,
                                  const struct yk_grid *grid, const struct yk_box *box,
                                  const struct yk_argument *arguments, struct yk_scope scope)
{
    struct yk_evaluation *evaluation = calloc(1, sizeof *evaluation);
    if (!evaluation)
        return NULL;
    evaluation->values = malloc((program->node_count + 1) * sizeof *evaluation->values);
    evaluation->world.failed = !evaluation->values;

    struct yk_loader loader = {.fuel = YK_FUEL};
    struct launch launch = {
        .grid = grid, .arguments = arguments, .loader = scope.first_item_only ? NULL : &loader};
    for (int d = 0; d < 3; d++)
        make_ids(&launch, &evaluation->world, box, d, program->uses_groups[d],
                 scope.first_item_only);
    for (size_t i = 0; evaluation->values && i < program->node_count && !evaluation->world.failed;
         i++) {
        loader.has_gaps = false;
        run_node(evaluation, &launch, program->nodes, i);
        if (i && i == scope.turn.counter)
            evaluation->values[i].form = yk_form_constant(scope.turn.number);
        if (loader.has_gaps && !evaluation->leaps.counter)
            evaluation->leaps =
                outermost_counter(evaluation, program->nodes, program->nodes[i].operands[0]);
    }
    free(loader.cases);
    if (!evaluation->world.failed)
        return evaluation;
    yk_evaluation_free(evaluation);
    return NULL;
}

void yk_evaluation_free(struct yk_evaluation *evaluation)
{
    if (!evaluation)
        return;
    yk_world_clear(&evaluation->world);
    free(evaluation->values);
    free(evaluation);
}
