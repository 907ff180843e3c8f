/* A launch's lists, in numbers. */
#include "analysis/evaluate.h"

/* Below this, no index of 32 bits wraps when the records move up. */
#define LARGEST_ARRAY (UINT64_C(1) << 31)

/* Negative if it is not known. */
static int64_t number_of(const struct yk_evaluation *evaluation, uint32_t node)
{
    const struct yk_form *form = &evaluation->values[node].form;
    return form->count ? -1 : (int64_t)form->constant;
}

static unsigned smallest_scalar(const struct yk_footprint_program *program, size_t parameter)
{
    unsigned widths = 8;
    for (size_t i = 0; i < program->access_count; i++)
        if (program->accesses[i].parameter == parameter)
            widths |= yk_scalars_in(program->accesses[i].effects);
    return widths & -widths;
}

/* One whose numbers are of no use is left out. */
static void add_list(const struct yk_footprint_program *program,
                     const struct yk_evaluation *evaluation, const struct yk_counter *counter,
                     const struct yk_argument *arguments, struct yk_lists *lists)
{
    int64_t offset = number_of(evaluation, counter->offset);
    int64_t room = number_of(evaluation, counter->room);
    if (lists->list_count == YK_MAX_LISTS ||
        lists->array_count + counter->array_count > YK_MAX_ARRAYS || offset < 0 || room <= 0 ||
        (uint64_t)offset + counter->width > arguments[counter->parameter].size)
        return;
    for (size_t i = 0; i < counter->array_count; i++) {
        const struct yk_record_array *array = &counter->arrays[i];
        int64_t stride = number_of(evaluation, array->stride);
        uint64_t size = arguments[array->parameter].size;
        unsigned width = smallest_scalar(program, array->parameter);
        /* A counter within its array stands before the records. */
        uint64_t begin = array->parameter == counter->parameter ? offset + counter->width : 0;
        if (stride <= 0 || (uint64_t)stride > size || stride % width || begin % width ||
            size > LARGEST_ARRAY)
            return;
        lists->arrays[lists->array_count + i] = (struct yk_records){lists->list_count,
                                                                    array->parameter,
                                                                    {begin, size / width * width},
                                                                    stride,
                                                                    array->bytes,
                                                                    width};
    }
    lists->array_count += counter->array_count;
    lists->lists[lists->list_count++] =
        (struct yk_list){counter->parameter, offset, room, counter->width};
}

bool yk_lists_evaluate(const struct yk_kernel_facts *kernel, const struct yk_grid *grid,
                       const struct yk_argument *arguments, struct yk_lists *lists)
{
    const struct yk_footprint_program *program = kernel->program;
    lists->list_count = lists->array_count = 0;
    if (!program->counter_count)
        return true;
    const struct yk_box all = yk_grid_box(grid);
    struct yk_evaluation *evaluation =
        yk_evaluate(program, grid, &all, arguments, (struct yk_scope){.first_item_only = true});
    if (!evaluation)
        return false;
    for (size_t i = 0; i < program->counter_count; i++)
        add_list(program, evaluation, &program->counters[i], arguments, lists);
    yk_evaluation_free(evaluation);
    return true;
}
