#include "analysis/turns.h"

#include "base/array.h"

enum {
    /* Each adds a range to the footprint, which every launch then pays for. */
    MOST_TURNS = 128,
    /* A link carries ten times this in the time of a step, and tables are read for loops. */
    BYTES_PER_STEP = 16,
};

static bool add_turn(const struct yk_footprint_program *program, struct yk_question *question,
                     struct yk_turn turn, struct yk_footprint *footprints)
{
    return yk_add_accesses(program, question,
                           yk_evaluate(program, question->grid, question->box, question->arguments,
                                       (struct yk_scope){.turn = turn}),
                           footprints);
}

static double bytes_in(const struct yk_footprint *footprint)
{
    double bytes =
        (double)(yk_region_bytes(&footprint->read) + yk_region_bytes(&footprint->written));
    for (size_t i = 0; i < footprint->reduction_count; i++)
        bytes += (double)yk_region_bytes(&footprint->reductions[i].region);
    return bytes;
}

bool yk_add_by_turns(const struct yk_footprint_program *program, struct yk_question *question,
                     struct yk_evaluation *evaluation, struct yk_footprint *footprints)
{
    const struct yk_turn all = evaluation->leaps;
    if (all.number < 2 || all.number > MOST_TURNS)
        return yk_add_accesses(program, question, evaluation, footprints);
    size_t count = question->kernel->parameter_count;
    struct yk_footprint *together = calloc(2 * count, sizeof *together);
    if (!together) {
        yk_evaluation_free(evaluation);
        return false;
    }
    struct yk_footprint *apart = together + count;
    bool good = yk_add_accesses(program, question, evaluation, together);
    uint64_t before = question->steps;
    good = good && add_turn(program, question, (struct yk_turn){all.counter, 0}, apart);
    double saved = 0;
    for (size_t i = 0; i < count; i++)
        saved += YK_MAX(bytes_in(&together[i]) / (double)all.number - bytes_in(&apart[i]), 0);
    bool pays = saved >= BYTES_PER_STEP * (double)(question->steps - before);
    for (uint64_t turn = 1; good && pays && turn < all.number; turn++)
        good = add_turn(program, question, (struct yk_turn){all.counter, turn}, apart);
    for (size_t i = 0; i < count; i++) {
        good = good && yk_footprint_add(&footprints[i], pays ? &apart[i] : &together[i], 0);
        yk_footprint_clear(&together[i]);
        yk_footprint_clear(&apart[i]);
    }
    free(together);
    return good;
}
