#include "analysis/program.h"

#include <stdlib.h>

static void read_node(struct yk_reader *reader, struct yk_footprint_program *program, size_t index,
                      size_t parameter_count)
{
    struct yk_node *node = &program->nodes[index];
    node->operation = yk_get_below(reader, index ? YK_OPERATION_COUNT : YK_CONSTANT + 1);
    node->width = 1 + yk_get_below(reader, 64);
    for (int i = 0; i < 3; i++)
        node->operands[i] = yk_get_below(reader, index ? index : 1);
    if (node->operation == YK_ARGUMENT || node->operation == YK_LOAD ||
        (node->operation >= YK_IMAGE_EXTENT && node->operation <= YK_SAMPLER_TRAITS))
        node->detail = (int64_t)yk_get_below(reader, parameter_count);
    else if (node->operation >= YK_GLOBAL_ID && node->operation <= YK_GLOBAL_OFFSET)
        node->detail = (int64_t)yk_get_below(reader, 3);
    else
        node->detail = (int64_t)yk_get_number(reader);
    if (node->operation == YK_LOCAL_ID || node->operation == YK_GROUP_ID)
        program->uses_groups[node->detail] = true;
}

static void read_counter(struct yk_reader *reader, struct yk_counter *counter, size_t node_count,
                         size_t parameter_count)
{
    counter->parameter = yk_get_below(reader, parameter_count);
    counter->offset = yk_get_below(reader, node_count);
    counter->room = yk_get_below(reader, node_count);
    counter->width = yk_get_number(reader) ? 8 : 4;
    counter->arrays = yk_get_array(reader, sizeof *counter->arrays, &counter->array_count);
    for (size_t i = 0; i < counter->array_count; i++) {
        counter->arrays[i].parameter = yk_get_below(reader, parameter_count);
        counter->arrays[i].stride = yk_get_below(reader, node_count);
        counter->arrays[i].bytes = yk_get_number(reader);
    }
}

struct yk_footprint_program *yk_program_read(struct yk_reader *reader, size_t parameter_count)
{
    struct yk_footprint_program *program = calloc(1, sizeof *program);
    if (!program) {
        reader->failed = true;
        return NULL;
    }
    program->nodes = yk_get_array(reader, sizeof *program->nodes, &program->node_count);
    for (size_t i = 0; i < program->node_count; i++)
        read_node(reader, program, i, parameter_count);

    program->accesses = yk_get_array(reader, sizeof *program->accesses, &program->access_count);
    for (size_t i = 0; i < program->access_count; i++) {
        struct yk_access *access = &program->accesses[i];
        access->parameter = yk_get_below(reader, parameter_count);
        access->offset = yk_get_below(reader, program->node_count);
        access->condition = yk_get_below(reader, program->node_count);
        access->effects = yk_get_below(reader, yk_combines(YK_COMBINATION_COUNT));
        access->size = 1 + yk_get_below(reader, UINT32_MAX);
        access->place = yk_get_string(reader);
    }

    program->loops = yk_get_array(reader, sizeof *program->loops, &program->loop_count);
    for (size_t i = 0; i < program->loop_count; i++) {
        struct yk_loop *loop = &program->loops[i];
        loop->parent = yk_get_below(reader, i ? i : 1);
        loop->limit = yk_get_below(reader, program->node_count);
        loop->condition = yk_get_below(reader, program->node_count);
        loop->operations = yk_get_number(reader);
    }

    program->counters = yk_get_array(reader, sizeof *program->counters, &program->counter_count);
    for (size_t i = 0; i < program->counter_count; i++)
        read_counter(reader, &program->counters[i], program->node_count, parameter_count);
    return program;
}

void yk_program_free(struct yk_footprint_program *program)
{
    if (!program)
        return;
    for (size_t i = 0; i < program->access_count; i++)
        free(program->accesses[i].place);
    for (size_t i = 0; i < program->counter_count; i++)
        free(program->counters[i].arrays);
    free(program->counters);
    free(program->nodes);
    free(program->accesses);
    free(program->loops);
    free(program);
}

bool yk_access_is_loose(const struct yk_footprint_program *program, const struct yk_access *access)
{
    const struct yk_node *nodes = program->nodes;
    bool *used = calloc(access->offset + 1, sizeof *used), found = false;
    for (uint32_t i = access->offset + 1; used && !found && i-- > 0;) {
        if (!used[i] && i != access->offset)
            continue;
        found = (nodes[i].operation == YK_UNKNOWN || nodes[i].operation == YK_LOAD) &&
                nodes[i].width > 1;
        for (int j = 0; j < 3; j++)
            used[nodes[i].operands[j]] = true;
    }
    free(used);
    return found;
}

const char *yk_place_of_loose_access(const struct yk_kernel_facts *kernel, size_t parameter)
{
    const struct yk_footprint_program *program = kernel->program;
    for (size_t i = 0; i < program->access_count; i++) {
        const struct yk_access *access = &program->accesses[i];
        if (access->parameter == parameter && yk_access_is_loose(program, access))
            return access->place;
    }
    return NULL;
}
