#include "analysis/frontend/indices.h"

void load_from_buffer(struct translation *translation, LLVMValueRef pointer, struct node *distance,
                      struct value *result)
{
    LLVMValueRef object = sole_origin_of(pointer);
    if (!object || !LLVMIsAArgument(object))
        return;
    int64_t parameter = value_of(translation, object)->lanes[ORIGIN]->detail;
    if (translation->facts.parameters[parameter].kind != YK_PARAMETER_BUFFER)
        return;
    struct node *offset = value_of(translation, pointer)->lanes[OFFSET];
    offset = distance ? binary(YK_ADD, 0, offset, distance) : offset;
    for (unsigned i = 0; i < result->lane_count; i++) {
        /* It stays a value of its own, as the buffer may change after all. */
        const struct node *fresh = result->lanes[i];
        result->lanes[i] =
            make_scoped(YK_LOAD, fresh->width, parameter,
                        binary(YK_ADD, 0, offset, constant(64, i * fresh->width / 8)),
                        both(translation->entered, translation->condition),
                        constant(64, fresh->detail), fresh->scope);
    }
}

/* Conditions do not count: they seldom narrow an address, but nearly all data is in some. */
static bool takes_index(struct node *node, uint64_t visit, struct yk_parameter *parameters,
                        const bool *written)
{
    if (!node || node->width == 1)
        return false;
    if (node->visit == visit)
        return node->number;
    bool loads = node->operation == YK_LOAD, takes = loads && !written[node->detail];
    if (takes)
        parameters[node->detail].holds_indices = true;
    for (int i = 0; i < 3 && (takes || !loads); i++)
        takes |= takes_index(node->operands[i], visit, parameters, written);
    node->visit = visit;
    node->number = takes;
    return takes;
}

/* Its operands would only lengthen the program. */
static void forget_origin(struct node *node, void *parameters)
{
    if (node->operation == YK_LOAD &&
        !((const struct yk_parameter *)parameters)[node->detail].holds_indices) {
        node->operation = YK_UNKNOWN;
        memset(node->operands, 0, sizeof node->operands);
    }
}

void find_indices(struct translation *translation)
{
    struct yk_parameter *parameters = translation->facts.parameters;
    struct access *const *accesses = (struct access **)translation->accesses.items;
    bool *written = allocate(translation->facts.parameter_count, sizeof *written);
    for (size_t i = 0; i < translation->accesses.count; i++)
        written[accesses[i]->parameter] |= (accesses[i]->effects & YK_WRITES) != 0;
    uint64_t visit = new_visit();
    for (size_t i = 0; i < translation->accesses.count; i++)
        parameters[accesses[i]->parameter].is_indexed |=
            takes_index(accesses[i]->offset, visit, parameters, written);
    each_node(forget_origin, parameters);
}
