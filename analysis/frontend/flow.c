/* Turns control flow into conditions. Within one iteration of a loop, with its inner loops taken as
 * single places, the flow has no cycles: each place gets the condition under which it is reached,
 * and each phi becomes a choice. */
#include "analysis/frontend/blocks.h"
#include "analysis/frontend/recurrence.h"
#include "analysis/frontend/scrambled.h"
#include "analysis/frontend/translation.h"

#include <llvm/Config/llvm-config.h>

/* Conditions share their parts, so a walk over one must be bounded. */
#define CASE_FUEL 256

struct place {
    struct list incoming, outgoing;
    struct place *dominator;
    size_t depth;
    struct node *relative; /* the condition for getting here from the dominator */
    struct node *reach;    /* and from the top of the loop */
    uint64_t visit;
};

struct edge {
    struct place *from, *to; /* `to` is NULL if the edge leaves the loop */
    struct block *source, *target;
    struct node *condition; /* for taking it, once `from` is reached */
};

/* One loop while it is being translated. */
struct frame {
    struct translation *translation;
    const struct shape *shape;
    struct loop *loop;
    struct cost *cost;
    struct list exits;
    struct list values; /* all that it and its inner loops define */
};

static struct place *place_in(struct place **slot)
{
    return *slot ? *slot : (*slot = allocate(1, sizeof **slot));
}

static void add_edge(struct frame *frame, struct edge edge)
{
    struct loop *loop = frame->loop, *entered = edge.target->loop;
    if (edge.target == loop->header)
        edge.to = place_in(&loop->latch);
    else if (entered == loop)
        edge.to = place_in(&edge.target->place);
    else if (entered->parent == loop)
        edge.to = place_in(&entered->outside);
    else
        edge.to = NULL;
    struct edge *added = allocate(1, sizeof *added);
    *added = edge;
    append(&edge.from->outgoing, added);
    append(edge.to ? &edge.to->incoming : &frame->exits, added);
}

static struct place *common_dominator(struct place *a, struct place *b)
{
    while (a != b) {
        if (a->depth > b->depth)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

static struct node *path(const struct place *from, const struct place *to)
{
    return from == to ? truth(true) : both(path(from, to->dominator), to->relative);
}

static struct node *arrives_by(const struct place *place, const struct edge *edge)
{
    return both(path(place->dominator, edge->from), edge->condition);
}

/* Whether every way on from its dominator leads to the place. */
static bool is_unavoidable(struct place *place)
{
    uint64_t visit = new_visit();
    struct list between = {0};
    append(&between, place);
    place->visit = visit;
    for (size_t i = 0; i < between.count; i++) {
        const struct place *later = between.items[i];
        for (size_t j = 0; later != place->dominator && j < later->incoming.count; j++) {
            struct place *earlier = ((struct edge *)later->incoming.items[j])->from;
            if (earlier->visit != visit)
                append(&between, earlier);
            earlier->visit = visit;
        }
    }
    for (size_t i = 1; i < between.count; i++) {
        const struct place *earlier = between.items[i];
        for (size_t j = 0; j < earlier->outgoing.count; j++) {
            const struct edge *edge = earlier->outgoing.items[j];
            if (!edge->to || edge->to->visit != visit)
                return false;
        }
    }
    return true;
}

static void arrive(struct place *place)
{
    place->relative = place->reach = truth(true);
    for (size_t i = 0; i < place->incoming.count; i++) {
        struct place *from = ((struct edge *)place->incoming.items[i])->from;
        place->dominator = i ? common_dominator(place->dominator, from) : from;
    }
    if (!place->dominator)
        return;
    place->depth = place->dominator->depth + 1;
    if (!is_unavoidable(place)) {
        place->relative = truth(false);
        for (size_t i = 0; i < place->incoming.count; i++)
            place->relative = either(place->relative, arrives_by(place, place->incoming.items[i]));
    }
    place->reach = both(place->dominator->reach, place->relative);
}

static struct node *merge(struct translation *translation, LLVMValueRef phi, unsigned lane,
                          const struct place *place)
{
    struct node *merged = NULL;
    for (size_t i = place->incoming.count; i-- > 0;) {
        const struct edge *edge = place->incoming.items[i];
        unsigned index = 0;
        while (LLVMGetIncomingBlock(phi, index) != edge->source->key)
            index++;
        struct node *given = value_of(translation, LLVMGetIncomingValue(phi, index))->lanes[lane];
        merged = merged ? choose(arrives_by(place, edge), given, merged) : given;
    }
    return merged;
}

static LLVMValueRef case_label(LLVMValueRef choice, unsigned successor)
{
#if LLVM_VERSION_MAJOR >= 22
    return LLVMGetSwitchCaseValue(choice, successor);
#else
    /* The operands are the value, the default's block, and a label and a block for each case. */
    return LLVMGetOperand(choice, 2 * successor);
#endif
}

/* Whether the condition surely has that outcome where the test of a value against a constant holds.
 */
static bool follows_from(const struct node *test, const struct node *condition, bool outcome,
                         int *fuel)
{
    struct node *const *operands = condition->operands;
    if (--*fuel < 0)
        return false;
    if (condition->operation == YK_NOT)
        return follows_from(test, operands[0], !outcome, fuel);
    if (condition->operation == YK_BOTH) {
        bool first = follows_from(test, operands[0], outcome, fuel);
        return first == outcome ? follows_from(test, operands[1], outcome, fuel) : first;
    }
    return condition->operation == YK_EQUAL && operands[0] == test->operands[0] &&
           operands[1]->operation == YK_CONSTANT && (condition == test) == outcome;
}

/* LLVM turns tests of one value in a row into a switch after each case, with all later ones. Those
 * that the way there rules out would make the conditions grow with the square of their number. */
static struct node *case_condition(struct translation *translation, struct node *test)
{
    int fuel = CASE_FUEL;
    return test->operation == YK_EQUAL && test->operands[1]->operation == YK_CONSTANT &&
                   follows_from(test, translation->condition, false, &fuel)
               ? truth(false)
               : test;
}

static struct node *branch_condition(struct translation *translation, LLVMValueRef terminator,
                                     unsigned successor)
{
    if (LLVMGetNumSuccessors(terminator) == 1)
        return truth(true);
    if (LLVMIsABranchInst(terminator)) {
        struct node *taken = integer_of(translation, LLVMGetCondition(terminator));
        return successor == 0 ? taken : negate(taken);
    }
    if (!LLVMIsASwitchInst(terminator) ||
        value_of(translation, LLVMGetOperand(terminator, 0))->lane_count != 1)
        return unknown(1, translation->scope);
    struct node *chosen = integer_of(translation, LLVMGetOperand(terminator, 0));
    if (successor > 0)
        return case_condition(
            translation, equal(chosen, integer_of(translation, case_label(terminator, successor))));
    struct node *none = truth(true);
    for (unsigned i = 1; i < LLVMGetNumSuccessors(terminator); i++)
        none = both(none, negate(branch_condition(translation, terminator, i)));
    return none;
}

static uint64_t operations_in(LLVMValueRef instruction)
{
    enum {
        CALL_OPERATIONS = 4
    };
    if (LLVMIsAPHINode(instruction) || LLVMIsACastInst(instruction))
        return 0;
    return LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction) ? CALL_OPERATIONS : 1;
}

static void translate_block(struct frame *frame, struct block *block)
{
    struct translation *translation = frame->translation;
    struct place *place = place_in(&block->place);
    arrive(place);
    translation->condition = place->reach;
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block->key); instruction;
         instruction = LLVMGetNextInstruction(instruction)) {
        bool is_phi = LLVMIsAPHINode(instruction);
        if (!is_phi || block != frame->loop->header)
            translate_instruction(translation, instruction);
        struct value *value = value_of(translation, instruction);
        for (unsigned i = 0; is_phi && block != frame->loop->header && i < value->lane_count; i++)
            value->lanes[i] = merge(translation, instruction, i, place);
        for (unsigned i = 0; !is_pointer(instruction) && i < value->lane_count; i++)
            if (is_scrambled(value->lanes[i]))
                value->lanes[i] = unknown(value->lanes[i]->width, translation->scope);
        append(&frame->values, value);
        frame->cost->operations += operations_in(instruction);
    }
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->key);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        LLVMBasicBlockRef target = LLVMGetSuccessor(terminator, i);
        /* As the default of a switch that has every case. It would look like a way out of loops. */
        if (!LLVMIsAUnreachableInst(LLVMGetFirstInstruction(target)))
            add_edge(frame,
                     (struct edge){.from = place,
                                   .source = block,
                                   .target = find_block(frame->shape, target),
                                   .condition = branch_condition(translation, terminator, i)});
    }
}

static struct cost *add_cost(struct translation *translation, const struct cost *parent)
{
    struct cost *cost = allocate(1, sizeof *cost);
    *cost = (struct cost){translation->costs.count, parent, constant(64, 0), truth(true), 0};
    append(&translation->costs, cost);
    return cost;
}

static void open_variables(struct frame *frame, struct recurrence *recurrence)
{
    struct translation *translation = frame->translation;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(frame->loop->header->key); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        struct value *value = new_value(translation, phi);
        for (unsigned i = 0; i < value->lane_count; i++) {
            struct variable *variable = allocate(1, sizeof *variable);
            variable->first = merge(translation, phi, i, frame->loop->outside);
            variable->current = placeholder(variable->first->width, recurrence->depth);
            value->lanes[i] = variable->current;
            append(&recurrence->variables, variable);
        }
    }
}

static void advance_variables(struct frame *frame, struct recurrence *recurrence)
{
    struct place *latch = place_in(&frame->loop->latch);
    arrive(latch);
    recurrence->repeats = latch->reach;
    size_t done = 0;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(frame->loop->header->key); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        unsigned lane_count = value_of(frame->translation, phi)->lane_count;
        for (unsigned i = 0; i < lane_count && done < recurrence->variables.count; i++) {
            struct variable *variable = recurrence->variables.items[done++];
            variable->next = merge(frame->translation, phi, i, latch);
        }
    }
}

/* A loop without a count may be waiting for another work-group, in any of its reads. Slices
 * cannot order their other accesses unless such a read meets a write. */
static bool may_spin(const struct recurrence *recurrence)
{
    return !recurrence->scales &&
           !(recurrence->tests.count && advances(recurrence, recurrence->repeats));
}

static void lift_records(struct frame *frame, const struct recurrence *recurrence,
                         size_t first_access)
{
    struct translation *translation = frame->translation;
    struct node *entered = frame->loop->outside->reach;
    bool spins = may_spin(recurrence);
    size_t count = 0, first_cost = frame->cost->number + 1;
    struct guarded *values =
        allocate(translation->accesses.count - first_access + translation->costs.count - first_cost,
                 sizeof *values);
    for (size_t i = first_access; i < translation->accesses.count; i++) {
        struct access *access = translation->accesses.items[i];
        if (spins && (access->effects & YK_READS))
            access->effects |= YK_SYNCHRONISES;
        if (spins || recurrence->has_other_exits)
            access->effects |= YK_AWAITS;
        values[count++] = (struct guarded){&access->condition, &access->offset};
    }
    size_t access_count = count;
    for (size_t i = first_cost; i < translation->costs.count; i++) {
        struct cost *cost = translation->costs.items[i];
        values[count++] = (struct guarded){&cost->condition, &cost->limit};
    }
    range_over_iterations(recurrence, values, count);
    for (size_t i = 0; i < access_count; i++)
        *values[i].condition = both(entered, *values[i].condition);
    frame->cost->limit = recurrence->limit;
    frame->cost->condition = entered;
}

static bool is_used_outside(const struct frame *frame, LLVMValueRef value)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        const struct block *block =
            find_block(frame->shape, LLVMGetInstructionParent(LLVMGetUser(use)));
        const struct loop *loop = block ? block->loop : frame->loop;
        while (loop && loop != frame->loop)
            loop = loop->parent;
        if (!loop)
            return true;
    }
    return false;
}

/* Whatever comes after the loop sees its last iteration. */
static void leave_loop(struct frame *frame, const struct recurrence *recurrence,
                       struct frame *outer)
{
    enter_iteration(recurrence, recurrence->last);
    for (size_t i = 0; i < frame->values.count; i++) {
        struct value *value = frame->values.items[i];
        if (!is_used_outside(frame, value->key))
            continue;
        for (unsigned lane = 0; lane < value->lane_count; lane++)
            value->lanes[lane] = substitute(value->lanes[lane]);
        append(&outer->values, value);
    }
    for (size_t i = 0; i < frame->exits.count; i++) {
        struct edge edge = *(struct edge *)frame->exits.items[i];
        edge.condition = frame->exits.count == 1
                             ? truth(true)
                             : substitute(both(edge.from->reach, edge.condition));
        edge.from = frame->loop->outside;
        add_edge(outer, edge);
    }
}

static void translate_loop(struct frame *outer, struct loop *loop);

static void translate_blocks(struct frame *frame)
{
    size_t first_access = frame->translation->accesses.count;
    for (size_t i = 0; i < frame->loop->blocks.count; i++) {
        struct block *block = frame->loop->blocks.items[i];
        if (block->loop == frame->loop)
            translate_block(frame, block);
        else
            translate_loop(frame, block->loop);
    }
    join_accesses(frame->translation, first_access);
}

static void translate_loop(struct frame *outer, struct loop *loop)
{
    struct translation *translation = outer->translation;
    struct frame frame = {.translation = translation,
                          .shape = outer->shape,
                          .loop = loop,
                          .cost = add_cost(translation, outer->cost)};
    struct recurrence recurrence = {.depth = loop->depth,
                                    .number = (int64_t)frame.cost->number,
                                    .iteration = placeholder(64, loop->depth),
                                    .outer_scope = translation->scope};
    recurrence.scope = make(SCOPE, 64, recurrence.number, recurrence.iteration, translation->scope);
    size_t first_access = translation->accesses.count;

    arrive(place_in(&loop->outside));
    open_variables(&frame, &recurrence);
    struct node *entered = translation->entered;
    translation->entered = both(entered, loop->outside->reach);
    translation->scope = recurrence.scope;
    translate_blocks(&frame);
    advance_variables(&frame, &recurrence);
    translation->scope = recurrence.outer_scope;
    translation->entered = entered;

    close_loop(&recurrence);
    lift_records(&frame, &recurrence, first_access);
    leave_loop(&frame, &recurrence, outer);
}

/* For flow that is no nest of loops: any block may run, and every phi is unknown. */
static void translate_without_flow(struct translation *translation, const struct shape *shape,
                                   struct cost *cost)
{
    translation->condition = unknown(1, NULL);
    translation->fenced = true;
    for (size_t i = 0; i < shape->order.count; i++) {
        const struct block *block = shape->order.items[i];
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(block->key); instruction;
             instruction = LLVMGetNextInstruction(instruction)) {
            translate_instruction(translation, instruction);
            cost->operations += operations_in(instruction);
        }
    }
    for (size_t i = 0; i < translation->accesses.count; i++)
        ((struct access *)translation->accesses.items[i])->effects |= YK_AWAITS;
}

void translate_body(struct translation *translation, bool follows_flow)
{
    struct shape shape = find_shape(translation->kernel);
    struct frame frame = {.translation = translation,
                          .shape = &shape,
                          .loop = shape.body,
                          .cost = add_cost(translation, NULL)};
    translation->entered = truth(true);
    if (shape.body && follows_flow)
        translate_blocks(&frame);
    else
        translate_without_flow(translation, &shape, frame.cost);
}
