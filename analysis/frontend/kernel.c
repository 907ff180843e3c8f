#include "analysis/frontend/kernel.h"

#include "analysis/frontend/exchanges.h"
#include "analysis/frontend/indices.h"
#include "analysis/frontend/lists.h"
#include "analysis/frontend/lock_step.h"
#include "analysis/frontend/module.h"
#include "analysis/frontend/swaps.h"

enum {
    /* Larger programs would take too long to evaluate for each launch. */
    MOST_NODES = 30000,
    MOST_ACCESSES = 4000,
};

static char *place_of(LLVMValueRef instruction)
{
    unsigned length = 0, line = instruction ? LLVMGetDebugLocLine(instruction) : 0;
    const char *file = line ? LLVMGetDebugLocFilename(instruction, &length) : NULL;
    return file ? format("%.*s:%u", (int)length, file, line) : "";
}

void keep_whole(struct translation *translation, const char *reason, bool lead_only)
{
    struct yk_kernel_facts *facts = &translation->facts;
    if (facts->whole_because && (facts->lead_only || !lead_only))
        return;
    facts->whole_because = format("%s", reason);
    facts->whole_place = place_of(translation->instruction);
    facts->lead_only = lead_only;
}

/* One item of a list that Clang attaches to a kernel, or NULL. */
static LLVMValueRef kernel_note(LLVMValueRef kernel, const char *kind, unsigned index)
{
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel, &count);
    LLVMValueRef note = NULL;
    for (unsigned i = 0; i < count; i++) {
        if (LLVMValueMetadataEntriesGetKind(entries, i) == LLVMGetMDKindID(kind, strlen(kind)))
            note =
                LLVMGetOperand(LLVMMetadataAsValue(LLVMGetGlobalContext(),
                                                   LLVMValueMetadataEntriesGetMetadata(entries, i)),
                               index);
    }
    LLVMDisposeValueMetadataEntries(entries);
    return note;
}

static const char *parameter_note(LLVMValueRef kernel, const char *kind, unsigned index)
{
    unsigned length = 0;
    LLVMValueRef note = kernel_note(kernel, kind, index);
    const char *text = note ? LLVMGetMDString(note, &length) : "";
    return copy_text(text, length);
}

static struct yk_parameter describe_parameter(struct translation *translation, unsigned index)
{
    LLVMValueRef kernel = translation->kernel;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel, index));
    const char *type_name = parameter_note(kernel, "kernel_arg_base_type", index);
    const char *access = parameter_note(kernel, "kernel_arg_access_qual", index);
    LLVMAttributeRef by_value = LLVMGetEnumAttributeAtIndex(
        kernel, index + 1, LLVMGetEnumAttributeKindForName("byval", strlen("byval")));
    struct yk_parameter parameter = {
        .name = format("%s", parameter_note(kernel, "kernel_arg_name", index)),
        .type = format("%s", type_name)};

    if (strstr(parameter_note(kernel, "kernel_arg_type_qual", index), "pipe") ||
        strcmp(type_name, "queue_t") == 0)
        refuse(YK_REPLY_UNSUPPORTED, "a kernel takes a pipe or a queue");
    if (strcmp(access, "none") != 0) {
        parameter.kind = YK_PARAMETER_IMAGE;
        parameter.written = strcmp(access, "read_only") != 0;
    } else if (strcmp(type_name, "sampler_t") == 0) {
        parameter.kind = YK_PARAMETER_SAMPLER;
    } else if (by_value || LLVMGetTypeKind(type) != LLVMPointerTypeKind) {
        parameter.kind = YK_PARAMETER_VALUE;
        parameter.size = LLVMABISizeOfType(translation->layout,
                                           by_value ? LLVMGetTypeAttributeValue(by_value) : type);
    } else {
        parameter.kind = LLVMGetPointerAddressSpace(type) == SPACE_LOCAL ? YK_PARAMETER_LOCAL
                                                                         : YK_PARAMETER_BUFFER;
    }
    return parameter;
}

static void bind_parameter(struct translation *translation, unsigned index)
{
    LLVMValueRef parameter = LLVMGetParam(translation->kernel, index);
    struct value *value = new_value(translation, parameter);
    if (is_pointer(parameter)) {
        value->lanes[ORIGIN] = constant(32, index);
        value->lanes[OFFSET] = translation->facts.parameters[index].kind == YK_PARAMETER_SAMPLER
                                   ? make(YK_SAMPLER_TRAITS, 64, index, NULL, NULL)
                                   : constant(64, 0);
        return;
    }
    for (unsigned i = 0; i < value->lane_count; i++) {
        unsigned width = value->lanes[i]->width;
        if (width % 8 == 0)
            value->lanes[i] = make(YK_ARGUMENT, width, index, constant(64, i * width / 8), NULL);
    }
}

/* A pointer to one can hide in a constant, so any such variable binds every kernel. */
static bool has_global_variables(LLVMModuleRef program)
{
    for (LLVMValueRef variable = LLVMGetFirstGlobal(program); variable;
         variable = LLVMGetNextGlobal(variable)) {
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == SPACE_GLOBAL &&
            !LLVMIsGlobalConstant(variable))
            return true;
    }
    return false;
}

static bool is_double(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

static bool uses_double(LLVMValueRef kernel)
{
    EACH_INSTRUCTION(instruction, kernel) {
        if (is_double(instruction))
            return true;
    }
    return false;
}

static void list_node(struct node *node, uint64_t visit, struct list *nodes)
{
    if (!node || node->visit == visit)
        return;
    if (node->operation >= YK_OPERATION_COUNT)
        refuse(YK_REPLY_BROKEN, "a loop's variable escaped from it");
    node->visit = visit;
    /* The evaluator tells what varies in a loop by its coming after the iteration. */
    for (const struct node *scope = node->scope; scope; scope = scope->operands[1])
        list_node(scope->operands[0], visit, nodes);
    for (int i = 0; i < 3; i++)
        list_node(node->operands[i], visit, nodes);
    node->number = nodes->count;
    append(nodes, node);
}

static struct list list_nodes(const struct translation *translation)
{
    struct list nodes = {0};
    uint64_t visit = new_visit();
    list_node(constant(64, 0), visit, &nodes);
    for (size_t i = 0; i < translation->accesses.count; i++) {
        const struct access *access = translation->accesses.items[i];
        list_node(access->condition, visit, &nodes);
        list_node(access->offset, visit, &nodes);
    }
    for (size_t i = 0; i < translation->costs.count; i++) {
        const struct cost *cost = translation->costs.items[i];
        list_node(cost->condition, visit, &nodes);
        list_node(cost->limit, visit, &nodes);
    }
    for (size_t i = 0; i < translation->counters.count; i++) {
        const struct counter *counter = translation->counters.items[i];
        list_node(counter->room, visit, &nodes);
        for (size_t j = 0; j < counter->records.count; j++)
            list_node(((const struct records *)counter->records.items[j])->stride, visit, &nodes);
    }
    return nodes;
}

/* Keeps only which buffers are touched, and how. */
static void coarsen(struct translation *translation)
{
    struct access **kept = allocate(translation->facts.parameter_count, sizeof *kept);
    struct list accesses = {0};
    for (size_t i = 0; i < translation->accesses.count; i++) {
        struct access *access = translation->accesses.items[i];
        access->effects = yk_without_combination(access->effects);
        if (!kept[access->parameter]) {
            append(&accesses, kept[access->parameter] = access);
            access->offset = unknown(64, NULL);
            access->condition = truth(true);
        }
        kept[access->parameter]->effects |= access->effects;
        kept[access->parameter]->effects &= ~(YK_SURELY | YK_LISTED);
    }
    translation->counters.count = 0;
    translation->accesses = accesses;
    for (size_t i = 0; i < translation->costs.count; i++) {
        struct cost *cost = translation->costs.items[i];
        cost->limit = constant(64, 0);
        cost->condition = truth(true);
    }
}

static void write_counters(const struct list *counters, struct yk_writer *result)
{
    yk_put_number(result, counters->count);
    for (size_t i = 0; i < counters->count; i++) {
        const struct counter *counter = counters->items[i];
        yk_put_number(result, counter->parameter);
        yk_put_number(result, counter->offset->number);
        yk_put_number(result, counter->room->number);
        yk_put_number(result, counter->width == 8);
        yk_put_number(result, counter->records.count);
        for (size_t j = 0; j < counter->records.count; j++) {
            const struct records *records = counter->records.items[j];
            yk_put_number(result, records->parameter);
            yk_put_number(result, records->stride->number);
            yk_put_number(result, records->bytes);
        }
    }
}

static void write_program(struct translation *translation, struct yk_writer *result)
{
    struct list nodes = list_nodes(translation);
    if (nodes.count > MOST_NODES || translation->accesses.count > MOST_ACCESSES) {
        coarsen(translation);
        nodes = list_nodes(translation);
    }
    yk_put_number(result, nodes.count);
    for (size_t i = 0; i < nodes.count; i++) {
        const struct node *node = nodes.items[i];
        yk_put_number(result, node->operation);
        yk_put_number(result, node->width - 1);
        for (int j = 0; j < 3; j++)
            yk_put_number(result, node->operands[j] ? node->operands[j]->number : 0);
        yk_put_number(result, (uint64_t)node->detail);
    }
    yk_put_number(result, translation->accesses.count);
    for (size_t i = 0; i < translation->accesses.count; i++) {
        const struct access *access = translation->accesses.items[i];
        /* Whoever could tell when a reduction happens must read it, which forbids the split. */
        bool is_ordered = translation->fenced && !yk_combination_in(access->effects);
        yk_put_number(result, access->parameter);
        yk_put_number(result, access->offset->number);
        yk_put_number(result, access->condition->number);
        yk_put_number(result, access->effects | (is_ordered ? YK_SYNCHRONISES : 0));
        yk_put_number(result, access->size - 1);
        yk_put_string(result, place_of(access->instruction));
    }
    yk_put_number(result, translation->costs.count);
    for (size_t i = 0; i < translation->costs.count; i++) {
        const struct cost *cost = translation->costs.items[i];
        yk_put_number(result, cost->parent ? cost->parent->number : 0);
        yk_put_number(result, cost->limit->number);
        yk_put_number(result, cost->condition->number);
        yk_put_number(result, cost->operations);
    }
    write_counters(&translation->counters, result);
}

static void write_facts(const struct yk_kernel_facts *facts, struct yk_writer *result)
{
    yk_put_string(result, facts->name);
    yk_put_number(result, facts->parameter_count);
    for (size_t i = 0; i < facts->parameter_count; i++) {
        yk_put_string(result, facts->parameters[i].name);
        yk_put_string(result, facts->parameters[i].type);
        yk_put_number(result, facts->parameters[i].kind);
        yk_put_number(result, facts->parameters[i].size);
        yk_put_number(result, facts->parameters[i].written);
        yk_put_number(result, facts->parameters[i].element_size);
        yk_put_number(result, facts->parameters[i].is_integer);
        yk_put_number(result, facts->parameters[i].is_signed);
        yk_put_number(result, facts->parameters[i].holds_indices);
        yk_put_number(result, facts->parameters[i].is_indexed);
    }
    yk_put_string(result, facts->whole_because ? facts->whole_because : "");
    yk_put_string(result, facts->whole_place ? facts->whole_place : "");
    yk_put_number(result, facts->lead_only);
    yk_put_number(result, facts->needs_architecture);
    yk_put_number(result, facts->uses_double);
    yk_put_number(result, facts->prints);
    for (int d = 0; d < 3; d++)
        yk_put_number(result, facts->required_local_size[d]);
}

static void translate(struct translation *translation, LLVMValueRef kernel,
                      const struct outline *outline, bool follows_flow)
{
    start_graph();
    *translation = (struct translation){
        .kernel = kernel, .layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel))};
    struct yk_kernel_facts *facts = &translation->facts;
    facts->name = format("%s", name_of(kernel));
    facts->parameter_count = LLVMCountParams(kernel);
    facts->parameters = allocate(facts->parameter_count, sizeof *facts->parameters);
    for (unsigned i = 0; i < facts->parameter_count; i++) {
        facts->parameters[i] = describe_parameter(translation, i);
        bind_parameter(translation, i);
    }
    add_element_types(outline, facts);
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef size = kernel_note(kernel, "reqd_work_group_size", d);
        facts->required_local_size[d] = size ? LLVMConstIntGetZExtValue(size) : 0;
    }

    facts->uses_double = uses_double(kernel);
    find_swap_loops(translation);
    find_exchange_loops(translation);
    translate_body(translation, follows_flow);
}

void describe_kernel(LLVMValueRef kernel, const struct outline *outline, bool has_blocks,
                     struct yk_writer *result)
{
    LLVMModuleRef program = LLVMGetGlobalParent(kernel);
    struct translation translation;
    struct yk_kernel_facts *facts = &translation.facts;
    translate(&translation, kernel, outline, true);
    if (graph_is_spent())
        translate(&translation, kernel, outline, false);
    translation.instruction = NULL;
    facts->needs_architecture |= needs_lock_step(&translation);
    find_lists(&translation);
    find_indices(&translation);
    if (has_global_variables(program))
        keep_whole(&translation, "its program has global variables", true);
    if (has_blocks)
        keep_whole(&translation, "its program has blocks", true);
    write_facts(facts, result);
    write_program(&translation, result);
}
