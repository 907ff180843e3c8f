#include "analysis/period.h"

#include "analysis/form.h"

/* A longer one would seldom come round while its layouts are still cached. */
#define LONGEST_PERIOD 256

struct search {
    const struct yk_footprint_program *program;
    size_t parameter;
};

/* As it is, or made wider. */
static bool is_the_value(const struct search *search, uint32_t index)
{
    const struct yk_node *nodes = search->program->nodes, *node = &nodes[index];
    while (node->operation == YK_EXTEND)
        node = &nodes[node->operands[0]];
    return node->operation == YK_ARGUMENT && (size_t)node->detail == search->parameter;
}

static bool is_a_result(const struct search *search)
{
    const struct yk_footprint_program *program = search->program;
    bool found = false;
    for (size_t i = 0; i < program->access_count; i++)
        found |= is_the_value(search, program->accesses[i].offset);
    for (size_t i = 0; i < program->counter_count; i++) {
        const struct yk_counter *counter = &program->counters[i];
        found |= is_the_value(search, counter->offset) || is_the_value(search, counter->room);
        for (size_t j = 0; j < counter->array_count; j++)
            found |= is_the_value(search, counter->arrays[j].stride);
    }
    return found;
}

/* Of a node that has the value as that operand; 0 if it has none. */
static int64_t period_of_use(const struct yk_node *nodes, const struct yk_node *user, int side)
{
    const struct yk_node *other = &nodes[user->operands[!side]];
    if (user->operation == YK_EXTEND)
        return 1;
    if (other->operation != YK_CONSTANT || other->detail <= 0 || other->detail > LONGEST_PERIOD)
        return 0;
    if (user->operation == YK_AND)
        return INT64_C(2) << (63 - __builtin_clzll((uint64_t)other->detail));
    return user->operation == YK_REMAINDER && side == 0 ? other->detail : 0;
}

uint64_t yk_period_of(const struct yk_footprint_program *program, size_t parameter, size_t size)
{
    const struct search search = {program, parameter};
    int64_t period = !is_a_result(&search);
    for (uint32_t i = 0; period && i < program->node_count; i++) {
        const struct yk_node *node = &program->nodes[i];
        if (node->operation == YK_ARGUMENT && is_the_value(&search, i) && node->width != 8 * size)
            return 0;
        for (int side = 0; period && side < 3; side++) {
            if (!is_the_value(&search, node->operands[side]))
                continue;
            int64_t own = period_of_use(program->nodes, node, side);
            period = own ? period / yk_common_divisor(period, own) * own : 0;
            period = period > LONGEST_PERIOD ? 0 : period;
        }
    }
    return (uint64_t)period;
}
