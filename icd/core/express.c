#include "icd/core/express.h"

#include "icd/core/launch_steps.h"

#define MOST_ARGUMENTS 32
/* Then one takes the usual way, so that the scheduler has its say. */
#define LAUNCHES_IN_A_ROW 255

void yk_express_learn(const struct yk_launch *launch, bool qualifies)
{
    struct yk_entry *entry = launch->entry;
    qualifies &= entry->facts && !entry->facts->prints && entry->formal_count <= MOST_ARGUMENTS &&
                 entry->tally && !yk_device()->trace && entry->policy.split != YK_SPLIT_ALWAYS;
    entry->repeat.left = qualifies ? LAUNCHES_IN_A_ROW : 0;
    if (!qualifies)
        return;
    entry->repeat.grid = launch->grid;
    entry->repeat.local_was_chosen = launch->local_was_chosen;
    entry->repeat.scalars = launch->scalars;
    entry->repeat.member = launch->decision.cut.slices[0].member;
    entry->repeat.profile = launch->profile;
    snprintf(entry->repeat.whole_because, sizeof entry->repeat.whole_because, "%s",
             launch->decision.whole_because);
}

static bool is_same_range(const struct yk_repeat *repeat, const struct yk_range_request *range)
{
    const struct yk_grid *grid = &repeat->grid;
    bool same = grid->dimensions == range->dimensions && repeat->local_was_chosen == !range->local;
    for (size_t d = 0; same && d < range->dimensions; d++)
        same = grid->groups[d] * grid->local[d] == range->global[d] &&
               grid->offset[d] == (range->offset ? range->offset[d] : 0) &&
               (!range->local || grid->local[d] == range->local[d]);
    return same;
}

/* The member has used the buffer before, holds all of it, and no step is at work on it. */
static bool is_at_hand(const struct yk_memory *memory, size_t member, bool written)
{
    const struct yk_memory *root = memory->root;
    return memory->storage.native[member] && !memory->storage.image.type &&
           !root->storage.spares[member] && !root->contents->accesses && !root->contents->ruined &&
           yk_is_in_place(memory, member, written);
}

static bool bind(const struct yk_kernel *kernel, size_t member, struct yk_binding *bindings,
                 struct yk_memory **memories)
{
    for (size_t i = 0; i < kernel->entry->formal_count; i++) {
        const struct yk_actual *actual = &kernel->actuals[i];
        bindings[i] = (struct yk_binding){.size = actual->size, .value = actual->value};
        memories[i] = actual->handle ? yk_object_from(actual->handle, YK_OBJECT_MEMORY) : NULL;
        if (!actual->set || (actual->handle &&
                             (!memories[i] || memories[i]->object.serial != actual->serial ||
                              !is_at_hand(memories[i], member, kernel->entry->formals[i].written))))
            return false;
        bindings[i].storage = memories[i] ? &memories[i]->storage : NULL;
    }
    return true;
}

static void book(struct yk_entry *entry, const struct yk_step *step, struct yk_memory **memories)
{
    struct yk_repeat *repeat = &entry->repeat;
    for (size_t i = 0; i < entry->formal_count; i++) {
        if (!memories[i])
            continue;
        yk_note_use_in_place((struct yk_profile_reference){entry->history, repeat->profile},
                             memories[i], repeat->member, entry->formals[i].written);
        memories[i]->root->contents->ruined |= step->status && entry->formals[i].written;
    }
    double seconds = yk_step_seconds(step);
    repeat->left = seconds < YK_SHORT_LAUNCH_SECONDS && !step->status ? repeat->left - 1 : 0;
    repeat->profile->launches++;
    uint64_t groups[YK_MAX_MEMBERS] = {0};
    groups[repeat->member] = yk_grid_groups(&repeat->grid);
    struct yk_report *report = yk_device()->report;
    yk_report_count_step(report, repeat->member, 0, 0, seconds);
    yk_report_count_launch(report, entry->tally, groups, yk_grid_group_size(&repeat->grid),
                           repeat->whole_because);
}

/* The graph stays locked meanwhile, in place of the accesses that would keep other steps away. */
static bool run(const struct yk_kernel *kernel, cl_int *status)
{
    struct yk_entry *entry = kernel->entry;
    const struct yk_repeat *repeat = &entry->repeat;
    struct yk_binding bindings[MOST_ARGUMENTS];
    struct yk_memory *memories[MOST_ARGUMENTS];
    if (!bind(kernel, repeat->member, bindings, memories))
        return false;
    struct yk_step step = {
        .kind = YK_STEP_RUN,
        .awaited_at_once = true,
        .run = {.kernels = entry->natives,
                .bindings = bindings,
                .binding_count = entry->formal_count,
                .rewritten = true,
                .grid = &repeat->grid,
                .boxes = {yk_grid_box(&repeat->grid)},
                .box_count = 1},
    };
    if (!yk_worker_run_now(yk_device()->workers[repeat->member], &step))
        return false;
    book(entry, &step, memories);
    *status = step.status;
    return true;
}

bool yk_express_launch(struct yk_queue *queue, cl_command_type type, const struct yk_kernel *kernel,
                       const struct yk_range_request *range, struct yk_event **event)
{
    struct yk_repeat *repeat = &kernel->entry->repeat;
    if (!repeat->left || queue->flags & CL_QUEUE_PROFILING_ENABLE)
        return false;
    uint64_t scalars = yk_kernel_scalars(kernel);
    cl_int status = CL_SUCCESS;
    yk_graph_lock();
    bool ready = repeat->left && !queue->unfinished && repeat->scalars == scalars &&
                 is_same_range(repeat, range);
    struct yk_event *made = ready && event ? yk_finished_event_new(queue, type) : NULL;
    bool done = ready && (made || !event) && run(kernel, &status);
    yk_graph_unlock();
    if (!done) {
        yk_release(made);
    } else if (made) {
        made->status = made->error = status;
        *event = made;
    }
    return done;
}
