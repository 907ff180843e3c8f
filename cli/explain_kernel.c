/* Cuts a sample launch of one kernel in two along each dimension, and says what the halves touch.
 */
#include "analysis/program.h"
#include "base/array.h"
#include "cli/explain.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_SHOWN_BLOCKS = 3,
    MOST_VALUE_BYTES = 128, /* of a vector; the rest of a larger struct counts as unknown */
};

/* Larger than any that a sample launch fills, so that only an unknown index reaches its end. */
#define BUFFER_SIZE (UINT64_C(1) << 44)

struct trial {
    const struct yk_kernel_facts *kernel;
    struct yk_grid grid;
    struct yk_argument *arguments;
    char (*values)[MOST_VALUE_BYTES];
    struct yk_box halves[2];
    struct yk_footprint *footprints[2], *scratch; /* each per parameter */
    bool failed;
};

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
static void set_value(struct trial *trial, size_t parameter, int64_t value)
{
    const struct yk_footprint_program *program = trial->kernel->program;
    for (size_t i = 0; i < program->node_count; i++) {
        const struct yk_node *node = &program->nodes[i],
                             *offset = &program->nodes[node->operands[0]];
        if (node->operation == YK_ARGUMENT && (size_t)node->detail == parameter &&
            offset->operation == YK_CONSTANT &&
            (uint64_t)offset->detail <= MOST_VALUE_BYTES - sizeof value)
            memcpy(trial->values[parameter] + offset->detail, &value, node->width / 8);
    }
}

static void choose_arguments(struct trial *trial, const struct yk_sample *sample)
{
    printf("  sample launch: ");
    print_sizes(trial->grid.groups, trial->grid.dimensions);
    printf(" work-groups of ");
    print_sizes(trial->grid.local, trial->grid.dimensions);
    for (size_t i = 0; i < trial->kernel->parameter_count; i++) {
        const struct yk_parameter *parameter = &trial->kernel->parameters[i];
        trial->arguments[i] = (struct yk_argument){.value = NULL, .size = BUFFER_SIZE};
        if (parameter->kind != YK_PARAMETER_VALUE)
            continue;
        int64_t value = sample->global[0] ? (int64_t)sample->global[0] : 1024;
        for (size_t j = 0; j < sample->setting_count; j++) {
            if (strcmp(sample->settings[j].name, parameter->name) == 0)
                value = sample->settings[j].value;
        }
        set_value(trial, i, value);
        trial->arguments[i] = (struct yk_argument){
            .value = trial->values[i], .size = YK_MIN(parameter->size, MOST_VALUE_BYTES)};
        if (parameter->shapes_footprint)
            printf(", %s = %" PRId64, parameter->name, value);
    }
    putchar('\n');
}

static void evaluate(struct trial *trial, const struct yk_kernel_facts *kernel, int half,
                     struct yk_footprint *footprints)
{
    for (size_t i = 0; i < kernel->parameter_count; i++)
        yk_footprint_clear(&footprints[i]);
    trial->failed |= !yk_footprint_evaluate(kernel, &trial->grid, &trial->halves[half],
                                            trial->arguments, footprints);
}

static void cut(struct trial *trial, uint64_t dimension)
{
    struct yk_box *halves = trial->halves;
    halves[0] = halves[1] = yk_grid_box(&trial->grid);
    halves[1].count[dimension] /= 2;
    halves[1].first[dimension] = halves[0].count[dimension] -= halves[1].count[dimension];
    for (int half = 0; half < 2; half++)
        evaluate(trial, trial->kernel, half, trial->footprints[half]);
}

static bool meets(const struct yk_footprint *own, const struct yk_footprint *other)
{
    return yk_region_overlaps(&own->written, &other->written) ||
           yk_region_overlaps(&own->synchronised, &other->written);
}

static bool has_conflict(const struct trial *trial, size_t parameter)
{
    const struct yk_footprint *a = &trial->footprints[0][parameter];
    const struct yk_footprint *b = &trial->footprints[1][parameter];
    return meets(a, b) || meets(b, a);
}

static bool is_safe(const struct trial *trial)
{
    for (size_t i = 0; i < trial->kernel->parameter_count; i++) {
        if (has_conflict(trial, i))
            return false;
    }
    return true;
}

/* What one access alone touches in one half. */
static const struct yk_footprint *footprint_of(struct trial *trial, struct yk_access *access,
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

static bool has_unknown_index(struct trial *trial, const struct yk_access *access)
{
    const struct yk_node *nodes = trial->kernel->program->nodes;
    bool *used = calloc(access->offset + 1, sizeof *used), found = false;
    trial->failed |= !used;
    for (uint32_t i = access->offset + 1; used && !found && i-- > 0;) {
        if (!used[i] && i != access->offset)
            continue;
        found = nodes[i].operation == YK_UNKNOWN && nodes[i].width > 1;
        for (int j = 0; j < 3; j++)
            used[nodes[i].operands[j]] = true;
    }
    free(used);
    return found;
}

static const char *describe_conflict(struct trial *trial, const struct yk_access *access)
{
    if (access->effects & YK_ATOMIC)
        return "an atomic operation here can meet another work-group's write";
    if (!(access->effects & YK_WRITES))
        return "this read is volatile, fenced or waited on, and can meet another work-group's "
               "write";
    return has_unknown_index(trial, access)
               ? "the index of this write comes from data, or from arithmetic that is not followed"
               : "different work-groups may write the same bytes here";
}

static void print_lines(struct trial *trial, size_t parameter)
{
    const struct yk_footprint_program *program = trial->kernel->program;
    const char *last_place = "", *last_remark = NULL;
    for (size_t i = 0; i < program->access_count; i++) {
        struct yk_access *access = &program->accesses[i];
        const char *remark = NULL;
        for (int half = 0; half < 2 && !remark && access->parameter == parameter; half++) {
            const struct yk_footprint *own = footprint_of(trial, access, half);
            if (meets(own, &trial->footprints[!half][parameter]))
                remark = describe_conflict(trial, access);
            else if (!yk_region_is_empty(&own->read) && has_unknown_index(trial, access))
                remark =
                    "the index of this read is not known, so each member gets all it might read";
        }
        if (remark && (remark != last_remark || strcmp(last_place, access->place) != 0)) {
            printf("    %s: %s\n", *access->place ? access->place : "(no line)", remark);
            last_place = access->place;
            last_remark = remark;
        }
    }
}

static bool print_block(const struct yk_block *block, void *context)
{
    int *shown = context;
    if (++*shown > MOST_SHOWN_BLOCKS) {
        printf(", ...");
        return false;
    }
    printf("%s%" PRIu64 "..", *shown > 1 ? ", " : "", block->start);
    if (block->start + block->size < BUFFER_SIZE)
        printf("%" PRIu64, block->start + block->size - 1);
    else
        printf("end");
    if (block->rows > 1)
        printf(" (%" PRIu64 " times, %" PRIu64 " apart)", block->rows, block->pitch);
    return true;
}

static void print_regions(const char *label, const struct yk_region *first,
                          const struct yk_region *second)
{
    for (int half = 0; half < 2 && (first->band_count || second->band_count); half++) {
        const struct yk_region *region = half ? second : first;
        int shown = 0;
        printf("    %-10s %s half: %s", half ? "" : label, half ? "second" : " first",
               yk_region_is_empty(region) ? "nothing" : "bytes ");
        yk_region_each_block(region, print_block, &shown);
        putchar('\n');
    }
}

static void print_parameter(struct trial *trial, size_t index)
{
    const struct yk_parameter *parameter = &trial->kernel->parameters[index];
    const struct yk_footprint *a = &trial->footprints[0][index], *b = &trial->footprints[1][index];
    if (parameter->kind == YK_PARAMETER_IMAGE)
        printf("  %s: an image, %s as a whole\n", parameter->name,
               parameter->written ? "written" : "read");
    if (parameter->kind != YK_PARAMETER_BUFFER)
        return;
    bool touched =
        a->read.band_count || a->written.band_count || b->read.band_count || b->written.band_count;
    bool sure = yk_region_covers(&a->surely_written, &a->written) &&
                yk_region_covers(&b->surely_written, &b->written);
    printf("  %s%s\n", parameter->name, touched ? "" : ": not touched");
    print_regions("may read", &a->read, &b->read);
    print_regions(sure ? "writes" : "may write", &a->written, &b->written);
    print_lines(trial, index);
}

/* Leaves the trial cut along the last dimension that is safe, which usually keeps rows whole. */
static void print_tier(struct trial *trial)
{
    const struct yk_kernel_facts *kernel = trial->kernel;
    uint64_t shown = 0, safe_count = 0;
    for (uint64_t d = 0; d < trial->grid.dimensions && !kernel->whole_because; d++) {
        if (trial->grid.groups[d] < 2)
            continue;
        cut(trial, d);
        if (is_safe(trial))
            printf("%s%" PRIu64,
                   safe_count++ ? " or " : "  tier: ranges; it splits along dimension ", d);
        if (is_safe(trial) || !safe_count)
            shown = d;
    }
    if (kernel->whole_because)
        printf("  tier: whole%s, because %s%s%s", kernel->lead_only ? ", on the lead member" : "",
               kernel->whole_because, kernel->whole_place ? " at " : "",
               kernel->whole_place ? kernel->whole_place : "");
    else if (!safe_count)
        printf("  tier: whole, because %s", yk_grid_groups(&trial->grid) == 1
                                                ? "there is only one work-group"
                                                : "the halves conflict at the lines below");
    printf("\n  cut in half along dimension %" PRIu64 ":\n", shown);
    cut(trial, shown);
}

bool yk_explain_kernel(const struct yk_kernel_facts *kernel, const struct yk_sample *sample)
{
    size_t count = kernel->parameter_count + 1;
    struct yk_footprint *footprints = calloc(3 * count, sizeof *footprints);
    struct trial trial = {.kernel = kernel,
                          .grid = choose_grid(kernel, sample),
                          .arguments = calloc(count, sizeof *trial.arguments),
                          .values = calloc(count, sizeof *trial.values)};
    trial.failed = !footprints || !trial.arguments || !trial.values;
    if (!trial.failed) {
        trial.footprints[0] = footprints;
        trial.footprints[1] = footprints + count;
        trial.scratch = footprints + 2 * count;
        printf("kernel %s\n", kernel->name);
        choose_arguments(&trial, sample);
        print_tier(&trial);
        for (size_t i = 0; i < kernel->parameter_count; i++)
            print_parameter(&trial, i);
        for (size_t i = 0; i < 3 * count; i++)
            yk_footprint_clear(&footprints[i]);
    }
    free(footprints);
    free(trial.arguments);
    free(trial.values);
    return !trial.failed;
}
