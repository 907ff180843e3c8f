#include "icd/queue/tables.h"

/* One that the launch itself may change is no guide to it. */
static struct yk_memory *unchanged_root(const struct yk_launch *launch, size_t argument)
{
    const struct yk_shape *shape = &launch->task.shape;
    struct yk_memory *memory = launch->arguments[argument].memory;
    for (size_t v = 0; memory && v < shape->view_count; v++)
        if (shape->views[v].buffer == yk_buffer_of(memory) && shape->views[v].written)
            return NULL;
    return memory ? memory->root : NULL;
}

/* Contents that went soon after they had been looked into make the next wait twice as long. */
static void notice_changes(struct yk_memory *root)
{
    struct yk_indices *indices = root->indices;
    uint64_t version = yk_buffer_of(root)->planned.version;
    if (indices->version == version)
        return;
    if (indices->is_in_use)
        indices->patience = indices->launches > 4 * indices->patience ? 1 : 2 * indices->patience;
    yk_table_forget(&indices->table);
    indices->version = version;
    indices->launches = 0;
    indices->is_in_use = false;
}

/* A copy that is not the host's makes bytes move, which a table may save. */
static bool has_private_member(const struct yk_launch *launch, const struct yk_memory *memory)
{
    uint32_t able = launch->command.plan.able;
    return yk_are_several(able) && able & ~yk_buffer_of(memory)->shared;
}

/* The most that each launch may lose for want of the indices, over the price of reading them. */
static double worth_of_indices(const struct yk_launch *launch)
{
    const struct yk_kernel_facts *facts = launch->entry->facts;
    double indexed = 0, indices = 1;
    for (size_t i = 0; i < facts->parameter_count; i++) {
        const struct yk_memory *memory = launch->arguments[i].memory;
        if (memory && facts->parameters[i].is_indexed && has_private_member(launch, memory))
            indexed += (double)memory->storage.size + 1;
        if (memory && facts->parameters[i].holds_indices)
            indices += (double)memory->storage.size;
    }
    return facts->whole_because ? 0 : indexed / indices;
}

/* The application may change mapped and mirrored bytes unseen. A first launch does not wait for a
 * download. */
static bool is_worth_a_look(const struct yk_memory *root, const struct yk_memory *view,
                            double worth)
{
    const struct yk_buffer *buffer = yk_buffer_of(root);
    const struct yk_indices *indices = root->indices;
    return !buffer->mirrored && !root->tracked->mappings && indices->launches > indices->patience &&
           (double)indices->launches * worth >= 1 &&
           (indices->launches > 1 ||
            yk_holders_have(&buffer->planned, YK_HOST, &view->bytes, false));
}

static enum yk_progress fetch(struct yk_launch *launch, struct yk_planner *planner, size_t argument,
                              double worth)
{
    const struct yk_parameter *parameter = &launch->entry->facts->parameters[argument];
    struct yk_memory *root = unchanged_root(launch, argument);
    const struct yk_memory *view = launch->arguments[argument].memory;
    struct yk_buffer *buffer = yk_buffer_of(root);
    bool holds_indices = root && parameter->holds_indices && worth > 0;
    if (holds_indices) {
        if (!root->indices)
            root->indices = calloc(1, sizeof *root->indices);
        if (!root->indices)
            return YK_NO_MEMORY;
        notice_changes(root);
        root->indices->launches += !launch->has_sought_tables;
        holds_indices = is_worth_a_look(root, view, worth);
    }
    if (!root || (!holds_indices && !parameter->is_table))
        return YK_PLANNED;

    struct yk_plan *plan = &launch->command.plan;
    if (!yk_plan_zeroes(planner, plan, buffer, &view->bytes) ||
        !yk_plan_fetch(planner, plan, buffer, YK_HOST, &view->bytes))
        return YK_NO_MEMORY;
    if (holds_indices) {
        root->indices->version = buffer->planned.version; /* zeroes are no change */
        root->indices->is_in_use = true;
        root->indices->table.bytes = buffer->host;
        root->indices->table.size = buffer->size;
    }
    const uint64_t contents[] = {argument, holds_indices, root->object.serial,
                                 buffer->planned.version};
    yk_key_mix(&launch->task.shape.contents, contents, sizeof contents);
    launch->tables[argument] = (struct yk_known_contents){
        view->storage.host, holds_indices ? &root->indices->table : NULL};
    return yk_host_is_changing(buffer, &view->bytes) ? YK_NOT_YET : YK_PLANNED;
}

static void forget(struct yk_launch *launch)
{
    memset(launch->tables, 0, launch->entry->formal_count * sizeof *launch->tables);
    launch->task.shape.contents = (struct yk_key){0};
}

enum yk_progress yk_launch_fetch_tables(struct yk_launch *launch, struct yk_planner *planner)
{
    const struct yk_kernel_facts *facts = launch->entry->facts;
    enum yk_progress progress = YK_PLANNED;
    double worth = facts ? worth_of_indices(launch) : 0;
    forget(launch);
    for (size_t i = 0; facts && i < facts->parameter_count && progress != YK_NO_MEMORY; i++) {
        const struct yk_parameter *parameter = &facts->parameters[i];
        enum yk_progress own = parameter->is_table || parameter->holds_indices
                                   ? fetch(launch, planner, i, worth)
                                   : YK_PLANNED;
        progress = own == YK_PLANNED ? progress : own;
    }
    launch->has_sought_tables = true;
    if (progress != YK_PLANNED)
        forget(launch);
    return progress;
}
