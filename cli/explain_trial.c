#include "cli/explain_trial.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PIXEL_SIZE = 4,
    LARGEST_EXTENT = 1 << 16,
};

/* Larger than any that a sample launch fills, so that only an unknown index reaches its end. */
#define BUFFER_SIZE (UINT64_C(1) << 44)

static uint64_t count_dimensions(const struct yk_kernel_facts *kernel,
                                 const struct yk_sample *sample)
{
    uint64_t dimensions = 1;
    for (size_t i = 0; i < kernel->program->node_count && !sample->global[0]; i++) {
        const struct yk_node *node = &kernel->program->nodes[i];
        if (node->operation >= YK_GLOBAL_ID && node->operation <= YK_GROUP_ID)
            dimensions = YK_MAX(dimensions, (uint64_t)node->detail + 1);
    }
    for (uint64_t d = dimensions; d < 3; d++) {
        if (sample->global[d] || sample->local[d] || kernel->required_local_size[d] > 1)
            dimensions = d + 1;
    }
    return dimensions;
}

/* Without --global the launch is small, so that tiles of most sizes fit into rows of 1024. */
static struct yk_grid choose_grid(const struct yk_kernel_facts *kernel,
                                  const struct yk_sample *sample)
{
    static const uint64_t usual_local[3][3] = {{64}, {16, 16}, {8, 8, 4}};
    struct yk_grid grid = {count_dimensions(kernel, sample), {0}, {1, 1, 1}, {1, 1, 1}};
    for (uint64_t d = 0; d < grid.dimensions && d < 3; d++) {
        uint64_t global = sample->global[0] ? YK_MAX(sample->global[d], 1) : 0;
        uint64_t local =
            sample->local[0] ? YK_MAX(sample->local[d], 1) : kernel->required_local_size[d];
        if (!local) {
            for (local = usual_local[grid.dimensions - 1][d]; local > 1 && global % local;)
                local /= 2;
        }
        grid.local[d] = YK_MAX(local, 1);
        grid.groups[d] = global ? (global + grid.local[d] - 1) / grid.local[d] : 8;
    }
    return grid;
}

static void print_sizes(const uint64_t sizes[3], uint64_t dimensions)
{
    for (uint64_t d = 0; d < dimensions; d++)
        printf("%s%" PRIu64, d ? " x " : "", sizes[d]);
}

/* Every integer of the argument that the kernel reads gets the value, in a vector or struct too. */
static void set_value(struct yk_trial *trial, size_t parameter, int64_t value)
{
    const struct yk_footprint_program *program = trial->kernel->program;
    if (trial->kernel->parameters[parameter].is_integer)
        memcpy(trial->values[parameter], &value, sizeof value);
    for (size_t i = 0; i < program->node_count; i++) {
        const struct yk_node *node = &program->nodes[i],
                             *offset = &program->nodes[node->operands[0]];
        if (node->operation == YK_ARGUMENT && (size_t)node->detail == parameter &&
            offset->operation == YK_CONSTANT &&
            (uint64_t)offset->detail <= YK_MOST_VALUE_BYTES - sizeof value)
            memcpy(trial->values[parameter] + offset->detail, &value, node->width / 8);
    }
}

/* As large as the launch. */
static struct yk_argument sample_image(const struct yk_grid *grid)
{
    struct yk_argument image = {.size = PIXEL_SIZE};
    for (int d = 0; d < 3; d++) {
        image.pixels.extent[d] = YK_MIN(grid->groups[d] * grid->local[d], LARGEST_EXTENT);
        image.pixels.pitch[d] = image.size;
        image.size *= image.pixels.extent[d];
    }
    return image;
}

static void choose_arguments(struct yk_trial *trial, const struct yk_sample *sample)
{
    printf("  sample launch: ");
    print_sizes(trial->grid.groups, trial->grid.dimensions);
    printf(" work-groups of ");
    print_sizes(trial->grid.local, trial->grid.dimensions);
    for (size_t i = 0; i < trial->kernel->parameter_count; i++) {
        const struct yk_parameter *parameter = &trial->kernel->parameters[i];
        trial->arguments[i] = (struct yk_argument){.value = NULL, .size = BUFFER_SIZE};
        if (parameter->kind == YK_PARAMETER_IMAGE)
            trial->arguments[i] = sample_image(&trial->grid);
        if (parameter->kind != YK_PARAMETER_VALUE)
            continue;
        int64_t value = sample->global[0] ? (int64_t)sample->global[0] : 1024;
        for (size_t j = 0; j < sample->setting_count; j++) {
            if (strcmp(sample->settings[j].name, parameter->name) == 0)
                value = sample->settings[j].value;
        }
        set_value(trial, i, value);
        trial->arguments[i] = (struct yk_argument){
            .value = trial->values[i], .size = YK_MIN(parameter->size, YK_MOST_VALUE_BYTES)};
        if (parameter->shapes_footprint)
            printf(", %s = %" PRId64, parameter->name, value);
    }
    putchar('\n');
}

void yk_trial_open(struct yk_trial *trial, const struct yk_kernel_facts *kernel,
                   const struct yk_sample *sample)
{
    size_t count = kernel->parameter_count + 1;
    struct yk_footprint *footprints = calloc(3 * count, sizeof *footprints);
    *trial = (struct yk_trial){.kernel = kernel,
                               .grid = choose_grid(kernel, sample),
                               .arguments = calloc(count, sizeof *trial->arguments),
                               .values = calloc(count, sizeof *trial->values),
                               .footprints = {footprints}};
    trial->failed = !footprints || !trial->arguments || !trial->values;
    if (trial->failed)
        return;
    trial->footprints[1] = footprints + count;
    trial->scratch = footprints + 2 * count;
    printf("kernel %s\n", kernel->name);
    choose_arguments(trial, sample);
}

void yk_trial_close(struct yk_trial *trial)
{
    for (size_t i = 0; trial->scratch && i < 3 * (trial->kernel->parameter_count + 1); i++)
        yk_footprint_clear(&trial->footprints[0][i]);
    free(trial->footprints[0]);
    free(trial->arguments);
    free(trial->values);
}

static void evaluate(struct yk_trial *trial, const struct yk_kernel_facts *kernel, int half,
                     struct yk_footprint *footprints)
{
    for (size_t i = 0; i < kernel->parameter_count; i++)
        yk_footprint_clear(&footprints[i]);
    trial->failed |= !yk_footprint_evaluate(kernel, &trial->grid, &trial->halves[half],
                                            trial->arguments, footprints);
}

void yk_trial_cut(struct yk_trial *trial, uint64_t dimension)
{
    struct yk_box *halves = trial->halves;
    halves[0] = halves[1] = yk_grid_box(&trial->grid);
    halves[1].count[dimension] /= 2;
    halves[1].first[dimension] = halves[0].count[dimension] -= halves[1].count[dimension];
    for (int half = 0; half < 2; half++)
        evaluate(trial, trial->kernel, half, trial->footprints[half]);
}

const struct yk_footprint *yk_trial_footprint_of(struct yk_trial *trial, struct yk_access *access,
                                                 int half)
{
    struct yk_footprint_program program = *trial->kernel->program;
    struct yk_kernel_facts kernel = *trial->kernel;
    program.accesses = access;
    program.access_count = 1;
    kernel.program = &program;
    evaluate(trial, &kernel, half, trial->scratch);
    return &trial->scratch[access->parameter];
}

struct yk_verdict yk_trial_judge(struct yk_trial *trial, const struct yk_footprint *a,
                                 const struct yk_footprint *b)
{
    struct yk_verdict verdict;
    trial->failed |=
        !yk_judge((struct yk_party[]){{a, 0, 0, false}, {b, 1, 1, false}}, 2, &verdict);
    struct yk_verdict bare = {.tier = verdict.tier, .obstacle = verdict.obstacle};
    yk_verdict_clear(&verdict);
    return bare;
}
