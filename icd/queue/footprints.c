#include "icd/queue/footprints.h"

#include <math.h>
#include <stddef.h>

static unsigned traits_of(const struct yk_sampling *sampling)
{
    bool repeats = sampling->addressing == CL_ADDRESS_REPEAT ||
                   sampling->addressing == CL_ADDRESS_MIRRORED_REPEAT;
    return (sampling->normalised ? YK_SAMPLER_NORMALISED : 0) |
           (sampling->filter == CL_FILTER_LINEAR ? YK_SAMPLER_LINEAR : 0) |
           (repeats ? YK_SAMPLER_REPEATS : 0);
}

static struct yk_pixel_layout pixels_of(const struct yk_image_layout *image)
{
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return (struct yk_pixel_layout){
            {image->width, image->depth, 1},
            {image->pixel_size, image->slice_pitch, image->slice_pitch * image->depth}};
    return (struct yk_pixel_layout){{image->width, image->height, image->depth},
                                    {image->pixel_size, image->row_pitch, image->slice_pitch}};
}

/* The arguments as the analysis takes them, from malloc; or NULL. */
static struct yk_argument *values_of(const struct yk_launch *launch)
{
    size_t count = launch->entry->formal_count;
    struct yk_argument *values = calloc(count + 1, sizeof *values);
    for (size_t i = 0; values && i < count; i++) {
        const struct yk_binding *binding = &launch->bindings[i];
        if (binding->storage)
            values[i] = (struct yk_argument){.value = launch->tables[i].bytes,
                                             .size = binding->storage->size,
                                             .pixels = pixels_of(&binding->storage->image),
                                             .table = launch->tables[i].indices,
                                             .table_offset = binding->storage->offset};
        else if (binding->sampling)
            values[i].sampler_traits = traits_of(binding->sampling);
        else if (binding->value)
            values[i] = (struct yk_argument){.value = binding->value, .size = binding->size};
    }
    return values;
}

/* No scalar width is given, so this is never merged. */
static bool add_everything(struct yk_footprint *sum, const struct yk_view *view)
{
    sum->is_loose = true;
    return yk_region_add(&sum->read, view->bytes) &&
           (!view->written || yk_region_add(&sum->written, view->bytes));
}

/* A driver moves whole pixels. */
static bool can_move(const struct yk_footprint *footprint, const struct yk_storage *view)
{
    size_t pixel = view->image.pixel_size;
    return !view->image.type || (yk_region_is_aligned(&footprint->read, pixel, pixel) &&
                                 yk_region_is_aligned(&footprint->written, pixel, pixel));
}

static const struct yk_launch *launch_of(const struct yk_shape *shape)
{
    return (const struct yk_launch *)((const char *)shape - offsetof(struct yk_launch, task.shape));
}

/* Views that stand for no argument come last, and are only written. */
static bool add_footprints(const struct yk_shape *shape, const struct yk_box *box,
                           struct yk_footprint *sums)
{
    const struct yk_launch *launch = launch_of(shape);
    const struct yk_entry *entry = launch->entry;
    struct yk_argument *values = values_of(launch);
    struct yk_footprint *parts = calloc(entry->formal_count + 1, sizeof *parts);
    bool is_known = entry->facts && yk_run_is_uniform(&launch->run);
    bool good =
        values && parts &&
        (!is_known || yk_footprint_evaluate(entry->facts, &shape->grid, box, values, parts));
    size_t views = 0;
    for (size_t i = 0; parts && i < entry->formal_count; i++) {
        const struct yk_storage *storage = launch->bindings[i].storage;
        const struct yk_view *view = &shape->views[views];
        views += storage != NULL;
        if (good && storage)
            good = is_known && can_move(&parts[i], storage)
                       ? yk_footprint_add(&sums[view->index], &parts[i], storage->offset)
                       : add_everything(&sums[view->index], view);
        yk_footprint_clear(&parts[i]);
    }
    for (; good && views < shape->view_count; views++) {
        const struct yk_view *view = &shape->views[views];
        good = yk_region_add(&sums[view->index].written, view->bytes) &&
               yk_region_add(&sums[view->index].surely_written, view->bytes);
    }
    free(parts);
    free(values);
    return good;
}

/* Turns a parameter into its buffer, and returns where it starts there. Sets `*is_alone` to false
 * if another argument has some of its bytes, or none. */
static uint64_t locate(const struct yk_launch *launch, size_t *parameter, bool *is_alone)
{
    const struct yk_launch_argument *own = &launch->arguments[*parameter];
    *is_alone &= own->memory != NULL;
    for (size_t i = 0; *is_alone && i < launch->entry->formal_count; i++) {
        const struct yk_launch_argument *other = &launch->arguments[i];
        *is_alone = other == own || !other->memory || other->buffer != own->buffer ||
                    !yk_region_overlaps(&other->memory->bytes, &own->memory->bytes);
    }
    *parameter = own->buffer;
    return *is_alone ? own->memory->storage.offset : 0;
}

static bool find_lists(const struct yk_shape *shape, struct yk_lists *lists)
{
    const struct yk_launch *launch = launch_of(shape);
    struct yk_argument *values = values_of(launch);
    bool good = values && yk_lists_evaluate(launch->entry->facts, &shape->grid, values, lists);
    free(values);
    bool are_alone = good;
    for (size_t i = 0; are_alone && i < lists->list_count; i++)
        lists->lists[i].offset += locate(launch, &lists->lists[i].buffer, &are_alone);
    for (size_t i = 0; are_alone && i < lists->array_count; i++) {
        struct yk_records *array = &lists->arrays[i];
        uint64_t start = locate(launch, &array->buffer, &are_alone);
        array->span = (struct yk_span){array->span.begin + start, array->span.end + start};
    }
    if (!are_alone)
        lists->list_count = lists->array_count = 0;
    return good;
}

static void mix_value(struct yk_key *key, const struct yk_binding *binding, uint64_t period)
{
    uint64_t value = 0;
    if (!period || binding->size - 1 >= sizeof value) {
        yk_key_mix(key, binding->value, binding->size);
        return;
    }
    memcpy(&value, binding->value, binding->size);
    const uint64_t parts[] = {value % period, value >> (8 * binding->size - 1)};
    yk_key_mix(key, parts, sizeof parts);
}

/* Buffers count by their shape and aliasing, not their identity, so swapping two keeps the key. */
void yk_launch_set_key(struct yk_launch *launch)
{
    const struct yk_entry *entry = launch->entry;
    struct yk_shape *shape = &launch->task.shape;
    if (shape->add_footprints)
        return;
    shape->add_footprints = add_footprints;
    shape->find_lists = find_lists;
    shape->cache = launch->state->layouts;
    yk_key_mix(&shape->key, &shape->grid, sizeof shape->grid);
    if (!yk_run_is_uniform(&launch->run))
        yk_key_mix(&shape->key, launch->run.missing, sizeof launch->run.missing);
    for (size_t i = 0; i < entry->formal_count; i++) {
        const struct yk_binding *binding = &launch->bindings[i];
        const struct yk_storage *storage = binding->storage;
        if (storage) {
            const uint64_t view[] = {i, launch->arguments[i].buffer, storage->offset, storage->size,
                                     yk_buffer_of(launch->arguments[i].memory)->shared};
            const struct yk_pixel_layout pixels = pixels_of(&storage->image);
            yk_key_mix(&shape->key, view, sizeof view);
            if (storage->image.type)
                yk_key_mix(&shape->key, &pixels, sizeof pixels);
        } else if (binding->sampling) {
            yk_key_mix(&shape->key, &(unsigned){traits_of(binding->sampling)}, sizeof(unsigned));
        } else if (binding->value && entry->facts && entry->facts->parameters[i].shapes_footprint) {
            mix_value(&shape->key, binding, entry->facts->parameters[i].period);
        }
    }
}

double yk_launch_work(struct yk_launch *launch)
{
    struct yk_kernel_state *state = launch->state;
    const struct yk_shape *shape = &launch->task.shape;
    if (state->fixed_work > 0)
        return state->fixed_work;
    yk_launch_set_key(launch);
    if (state->work > 0 && state->work_key == shape->key.low)
        return state->work;
    struct yk_argument *values = values_of(launch);
    if (!values)
        return 0;
    double work = yk_kernel_work(launch->entry->facts, &shape->grid, values, &state->guessed_work);
    free(values);
    state->work_key = shape->key.low;
    return state->work = fmin(fmax(work, 1), 1e15);
}
