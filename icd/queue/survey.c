#include "icd/queue/survey.h"

#include "base/array.h"
#include "scheduler/axes.h"
#include "scheduler/candidate.h"

#include <math.h>

/* Two turns of the longest loop. */
#define LAUNCHES (2 * YK_LOOP_KERNELS)

struct surveyed_kernel {
    struct yk_profile *profile;
    unsigned launches;
    size_t axis;
    bool is_free;            /* to change it: every launch was split, along that axis */
    bool rows_only[YK_AXES]; /* it is safe only so */
    double price[YK_AXES];   /* of moving its data there */
};

struct surveyed_launch {
    size_t kernel;
    struct yk_layout *layouts[YK_AXES]; /* NULL where it cannot be cut */
    const struct yk_buffer **buffers;   /* only to be compared, as they may be gone */
    size_t buffer_count;
};

struct yk_survey {
    struct yk_loop loop;
    struct surveyed_kernel kernels[YK_LOOP_KERNELS];
    struct surveyed_launch launches[LAUNCHES];
    size_t count;
    double moved_before; /* the dispatcher's `moved`, as it began */
};

void yk_survey_free(struct yk_survey *survey)
{
    if (!survey)
        return;
    for (size_t k = 0; k < survey->loop.count; k++)
        yk_profile_release(survey->kernels[k].profile);
    for (size_t i = 0; i < survey->count; i++) {
        for (size_t axis = 0; axis < YK_AXES; axis++)
            yk_layout_release(survey->launches[i].layouts[axis]);
        free((void *)survey->launches[i].buffers);
    }
    free(survey);
}

/* Links are taken as nominal throughout, as fixed ratios must give the same cuts on every run. */
static double seconds_of(const struct yk_traffic *traffic)
{
    return yk_traffic_seconds(NULL, traffic);
}

/* Of the bytes that one launch has changed, those that another needs in a different place. */
static double passing_seconds(const struct yk_buffer *buffer, const struct yk_layout *writer,
                              size_t written, const struct yk_layout *reader, size_t read)
{
    struct yk_traffic traffic = {0};
    struct yk_region passed = {0};
    for (size_t w = 0; w < writer->piece_count; w++) {
        for (size_t r = 0; r < reader->piece_count; r++) {
            size_t from = writer->pieces[w].member, to = reader->pieces[r].member;
            size_t source = yk_buffer_place(buffer, from), target = yk_buffer_place(buffer, to);
            if (source == target ||
                !yk_region_copy(&passed, &yk_layout_touch(writer, w, written)->changed) ||
                !yk_region_keep(&passed, &yk_layout_touch(reader, r, read)->need))
                continue;
            if (source != YK_HOST)
                yk_load_add(&traffic.out[from], &passed);
            if (target != YK_HOST)
                yk_load_add(&traffic.in[to], &passed);
        }
    }
    yk_region_clear(&passed);
    return seconds_of(&traffic);
}

static bool changes(const struct yk_layout *layout, size_t buffer)
{
    for (size_t p = 0; layout && p < layout->piece_count; p++)
        if (!yk_region_is_empty(&yk_layout_touch(layout, p, buffer)->changed))
            return true;
    return false;
}

/* The last launch before the newest that changed the buffer, and its index there; or NULL. */
static const struct surveyed_launch *writer_of(const struct yk_survey *survey,
                                               const struct yk_buffer *buffer, size_t *index)
{
    for (size_t i = survey->count - 1; i-- > 0;) {
        const struct surveyed_launch *launch = &survey->launches[i];
        const struct yk_layout *layout = launch->layouts[survey->kernels[launch->kernel].axis];
        for (*index = 0; *index < launch->buffer_count; ++*index)
            if (launch->buffers[*index] == buffer && changes(layout, *index))
                return launch;
    }
    return NULL;
}

static void add_passing(struct yk_survey *survey, const struct surveyed_launch *reader,
                        const struct yk_shape *shape)
{
    for (size_t b = 0, index; b < shape->buffer_count; b++) {
        const struct yk_buffer *buffer = shape->buffers[b];
        const struct surveyed_launch *writer =
            buffer->fresh ? NULL : writer_of(survey, buffer, &index);
        for (size_t from = 0; writer && from < YK_AXES; from++)
            for (size_t to = 0; writer->layouts[from] && to < YK_AXES; to++)
                if (reader->layouts[to])
                    survey->loop.passing[writer->kernel][reader->kernel][from][to] +=
                        passing_seconds(buffer, writer->layouts[from], index, reader->layouts[to],
                                        b);
    }
}

static struct yk_layout *retained_layout(const struct yk_shape *shape, const struct yk_cut *cut)
{
    struct yk_layout *layout = yk_layout_of(shape, cut, NULL);
    if (layout)
        layout->references++;
    return layout;
}

/* The application's writes and the merges recur. Other bytes that it lacks have to move once. */
static void try_axis(struct yk_survey *survey, struct surveyed_launch *launch,
                     const struct yk_task *task, const struct yk_request *request, size_t axis)
{
    struct surveyed_kernel *kernel = &survey->kernels[launch->kernel];
    struct yk_candidate candidate;
    memcpy(candidate.weights, request->ratios ? request->ratios : task->profile->weights,
           sizeof candidate.weights);
    yk_cut_along(request, axis, kernel->rows_only[axis], 0, &candidate);
    if (candidate.why_unsafe && !kernel->rows_only[axis])
        yk_cut_along(request, axis, kernel->rows_only[axis] = true, 0, &candidate);
    if (candidate.why_unsafe || candidate.cut.count != task->schedule->decision.cut.count)
        return;
    launch->layouts[axis] = retained_layout(&task->shape, &candidate.cut);
    struct yk_traffic written = {0};
    memcpy(written.in, candidate.fitness.traffic.fresh, sizeof written.in);
    survey->loop.own[launch->kernel][axis] +=
        seconds_of(&written) + seconds_of(&candidate.fitness.merging);
    kernel->price[axis] =
        fmax(kernel->price[axis], seconds_of(&candidate.fitness.traffic) -
                                      seconds_of(&task->schedule->decision.traffic));
}

/* Returns YK_LOOP_KERNELS if there is no room for another. */
static size_t kernel_of(struct yk_survey *survey, const struct yk_task *task)
{
    size_t k = 0;
    while (k < survey->loop.count && survey->kernels[k].profile != task->profile)
        k++;
    if (k == survey->loop.count && k < YK_LOOP_KERNELS) {
        struct surveyed_kernel *kernel = &survey->kernels[survey->loop.count++];
        *kernel = (struct surveyed_kernel){task->profile, .axis = task->schedule->decision.cut.axis,
                                           .is_free = true};
        kernel->rows_only[kernel->axis] = task->profile->rows_only;
        task->profile->references++;
    }
    return k;
}

/* Returns false if there was no room for it. */
static bool add_launch(struct yk_survey *survey, const struct yk_task *task,
                       const struct yk_request *request)
{
    const struct yk_shape *shape = &task->shape;
    const struct yk_cut *cut = &task->schedule->decision.cut;
    struct surveyed_launch *launch = &survey->launches[survey->count];
    launch->kernel = kernel_of(survey, task);
    if (launch->kernel == YK_LOOP_KERNELS)
        return false;
    launch->buffers = (const struct yk_buffer **)calloc(shape->buffer_count + 1, sizeof(void *));
    if (!launch->buffers)
        return false;
    survey->count++;
    for (; launch->buffer_count < shape->buffer_count; launch->buffer_count++)
        launch->buffers[launch->buffer_count] = shape->buffers[launch->buffer_count];

    struct surveyed_kernel *kernel = &survey->kernels[launch->kernel];
    kernel->launches++;
    kernel->is_free &= cut->count > 1 && cut->axis == kernel->axis;
    for (size_t axis = 0; axis < YK_AXES; axis++) {
        if (kernel->is_free && shape->grid.groups[axis] > 1 &&
            !isinf(survey->loop.own[launch->kernel][axis]))
            try_axis(survey, launch, task, request, axis);
        if (!launch->layouts[axis] && axis == kernel->axis)
            launch->layouts[axis] = retained_layout(shape, cut);
        else if (!launch->layouts[axis])
            survey->loop.own[launch->kernel][axis] = INFINITY;
    }
    add_passing(survey, launch, shape);
    return true;
}

/* By the rule on moving data: the loop is taken to go on for as long as it has moved data. Only a
 * kernel that came twice has shown both whom it reads from and who reads from it. */
static void conclude(struct yk_survey *survey, double moved)
{
    double part = (moved - survey->moved_before) / moved;
    size_t axes[YK_LOOP_KERNELS] = {0};
    for (size_t k = 0; k < survey->loop.count; k++) {
        const struct surveyed_kernel *kernel = &survey->kernels[k];
        axes[k] = kernel->axis;
        for (size_t axis = 0; axis < YK_AXES; axis++)
            if (axis != kernel->axis)
                survey->loop.own[k][axis] +=
                    kernel->launches > 1 ? part * kernel->price[axis] : INFINITY;
    }
    if (!yk_choose_axes(&survey->loop, axes))
        return;
    for (size_t k = 0; k < survey->loop.count; k++) {
        const struct surveyed_kernel *kernel = &survey->kernels[k];
        if (axes[k] != kernel->axis)
            yk_profile_turn(kernel->profile, axes[k], kernel->rows_only[axes[k]]);
    }
}

static bool has_several_axes(const struct yk_grid *grid)
{
    return (grid->groups[0] > 1) + (grid->groups[1] > 1) + (grid->groups[2] > 1) > 1;
}

/* Footprints are not free, so a survey is made only each time that the copying has doubled. */
void yk_survey_launch(struct yk_dispatcher *dispatcher, const struct yk_task *task,
                      const struct yk_request *request)
{
    const struct yk_decision *decision = &task->schedule->decision;
    bool recurs = task->profile->launches > YK_SETTLED_LAUNCHES && decision->cut.count > 1;
    if (!dispatcher->survey && recurs && has_several_axes(request->grid) &&
        dispatcher->moved > 2 * dispatcher->moved_at_survey + YK_SPLIT_SECONDS) {
        dispatcher->moved_at_survey = dispatcher->moved;
        dispatcher->survey = calloc(1, sizeof *dispatcher->survey);
        if (dispatcher->survey)
            dispatcher->survey->moved_before = dispatcher->moved;
    }
    dispatcher->moved += recurs ? seconds_of(&decision->traffic) : 0;
    struct yk_survey *survey = dispatcher->survey;
    if (!survey || (add_launch(survey, task, request) && survey->count < LAUNCHES))
        return;
    conclude(survey, dispatcher->moved);
    yk_survey_free(survey);
    dispatcher->survey = NULL;
}
