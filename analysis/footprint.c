/* What a launch's footprint program gives: footprints, and an estimate of the work. */
#include "analysis/footprint.h"

#include "analysis/cases.h"
#include "analysis/directives.h"
#include "analysis/evaluate.h"
#include "analysis/turns.h"
#include "base/array.h"

enum {
    /* For loops whose length depends on data. */
    GUESSED_TRIPS = 16,
    LARGEST_PIXEL = 16,
    /* Choices nest, and share their arms. */
    MOST_CHOICES = 4,
};

/* Misaligned pointers are undefined, but work on a CPU. Of an index from data, the type is trusted.
 */
static bool is_misaligned(const struct yk_world *world, const struct yk_form *address,
                          unsigned width)
{
    bool misaligned = address->constant % width != 0;
    for (uint32_t i = 0; i < address->count; i++) {
        if (address->factors[i] % width == 0)
            continue;
        if (world->symbols[address->symbols[i]].kind != YK_SYMBOL_FREE)
            return false;
        misaligned = true;
    }
    return misaligned;
}

static bool is_vague(const struct yk_world *world, const struct yk_form *address, int depth)
{
    bool vague = depth == 0;
    for (uint32_t i = 0; !vague && i < address->count; i++) {
        const struct yk_symbol *symbol = &world->symbols[address->symbols[i]];
        vague = symbol->kind == YK_SYMBOL_VAGUE;
        for (int arm = 0; !vague && symbol->kind == YK_SYMBOL_CHOICE && arm < 2; arm++)
            vague = is_vague(world, &world->definitions[symbol->definition].forms[arm], depth - 1);
    }
    return vague;
}

static void add_access(const struct yk_evaluation *evaluation, const struct yk_access *access,
                       struct yk_cases *cases, struct yk_sink *sink)
{
    const struct yk_form *address = &evaluation->values[access->offset].form;
    yk_condition condition = evaluation->values[access->condition].condition;
    unsigned widths = yk_scalars_in(sink->effects);
    if (condition == YK_NEVER)
        return;
    sink->footprint->is_loose =
        sink->footprint->is_loose || is_vague(&evaluation->world, address, MOST_CHOICES);
    if (widths && is_misaligned(&evaluation->world, address, widths))
        sink->effects = yk_without_combination(sink->effects) | yk_writes(YK_ANY_SCALARS);
    if (sink->access_size == 0)
        yk_sink_add_everything(sink);
    else if (!yk_sink_has(sink, yk_form_range(&evaluation->world, address)))
        yk_cases_solve(cases, &evaluation->world, address, condition, sink);
}

static void aim_sink(struct yk_sink *sink, const struct yk_access *access, bool is_image,
                     const struct yk_argument *argument)
{
    uint64_t pixel = argument->pixels.pitch[0];
    sink->effects = access->effects;
    sink->access_size = is_image ? pixel : access->size;
    sink->buffer_size = YK_MIN(argument->size, YK_REGION_LIMIT - 1);
    if (is_image && (access->effects & YK_WRITES))
        sink->effects |= yk_writes(pixel && pixel <= LARGEST_PIXEL ? pixel : YK_ANY_SCALARS);
}

bool yk_add_accesses(const struct yk_footprint_program *program, struct yk_question *question,
                     struct yk_evaluation *evaluation, struct yk_footprint *footprints)
{
    struct yk_cases *cases = yk_cases_new();
    struct yk_sink sink = {.fuel = YK_FUEL, .failed = !evaluation || !cases};

    /* Writes get the fuel first, since they decide whether the launch can be split. */
    for (int writes = 1; writes >= 0; writes--) {
        for (size_t i = 0; i < program->access_count && !sink.failed; i++) {
            const struct yk_access *access = &program->accesses[i];
            if (!!(access->effects & YK_WRITES) != writes)
                continue;
            sink.footprint = &footprints[access->parameter];
            aim_sink(&sink, access,
                     question->kernel->parameters[access->parameter].kind == YK_PARAMETER_IMAGE,
                     &question->arguments[access->parameter]);
            add_access(evaluation, access, cases, &sink);
        }
    }
    question->steps += program->node_count + (uint64_t)(YK_FUEL - sink.fuel);
    free(cases);
    yk_evaluation_free(evaluation);
    return !sink.failed;
}

bool yk_program_evaluate(const struct yk_footprint_program *program, struct yk_question *question,
                         struct yk_footprint *footprints)
{
    struct yk_evaluation *evaluation = yk_evaluate(program, question->grid, question->box,
                                                   question->arguments, (struct yk_scope){0});
    return evaluation && evaluation->leaps.counter
               ? yk_add_by_turns(program, question, evaluation, footprints)
               : yk_add_accesses(program, question, evaluation, footprints);
}

bool yk_question_answer(struct yk_question *question, struct yk_footprint *footprints)
{
    const struct yk_box *box = question->box;
    if (!box->count[0] || !box->count[1] || !box->count[2])
        return true;
    return yk_program_evaluate(question->kernel->program, question, footprints) &&
           (!question->kernel->declaration_count || yk_declarations_apply(question, footprints));
}

bool yk_footprint_evaluate(const struct yk_kernel_facts *kernel, const struct yk_grid *grid,
                           const struct yk_box *box, const struct yk_argument *arguments,
                           struct yk_footprint *footprints)
{
    return yk_question_answer(&(struct yk_question){kernel, grid, box, arguments, 0}, footprints);
}

/* Negative if it depends on data. */
static double estimate_trips(const struct yk_world *world, const struct yk_value *limit)
{
    if (!limit->is_bounded)
        return -1;
    struct yk_range range = yk_form_range(world, &limit->form);
    double most = (double)limit->trips;
    /* A bound this loose is that of a type, not of the data. */
    if (range.high - range.low >= UINT16_MAX && most >= INT32_MAX / 2)
        return -1;
    /* Where the length varies with an outer loop, as in a triangle, take the middle. */
    double least = limit->step && range.low >= 0 ? (double)range.low / (double)limit->step + 1 : 0;
    return (YK_MIN(least, most) + most) / 2;
}

/* Looks at one work-item in the middle of the launch, for which most values are plain numbers. */
double yk_kernel_work(const struct yk_kernel_facts *kernel, const struct yk_grid *grid,
                      const struct yk_argument *arguments, double *guessed)
{
    const struct yk_footprint_program *program = kernel->program;
    struct yk_box middle = {.count = {1, 1, 1}};
    for (int d = 0; d < 3; d++)
        middle.first[d] = grid->groups[d] ? (grid->groups[d] - 1) / 2 : 0;
    struct yk_evaluation *evaluation = program->loop_count > 1
                                           ? yk_evaluate(program, grid, &middle, arguments,
                                                         (struct yk_scope){.first_item_only = true})
                                           : NULL;
    struct runs {
        double all, sure;
    } *runs = evaluation ? calloc(program->loop_count, sizeof *runs) : NULL, work = {1, 1};

    for (size_t i = 0; i < program->loop_count; i++) {
        const struct yk_loop *loop = &program->loops[i];
        struct runs count = {i ? GUESSED_TRIPS : 1, 1};
        if (runs && i) {
            bool entered = evaluation->values[loop->condition].condition != YK_NEVER;
            double trips =
                entered ? estimate_trips(&evaluation->world, &evaluation->values[loop->limit]) : 0;
            count.all = YK_MIN(runs[loop->parent].all * (trips < 0 ? GUESSED_TRIPS : trips), 1e18);
            count.sure = YK_MIN(runs[loop->parent].sure * (trips < 0 ? 1 : trips), 1e18);
        }
        if (runs)
            runs[i] = count;
        work.all += count.all * (double)loop->operations;
        work.sure += count.sure * (double)loop->operations;
    }
    *guessed = 1 - work.sure / work.all;
    free(runs);
    yk_evaluation_free(evaluation);
    return work.all;
}

uint64_t yk_kernel_fixed_work(const struct yk_kernel_facts *kernel)
{
    return kernel->program->loop_count == 1 ? 1 + (uint64_t)kernel->program->loops[0].operations
                                            : 0;
}
