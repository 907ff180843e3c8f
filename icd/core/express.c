#include "icd/core/express.h"

#include "icd/core/launch_steps.h"

#define MOST_ARGUMENTS 32
/* Then one takes the usual way, so that the scheduler has its say. */
#define LAUNCHES_IN_A_ROW 1023
/* Of launches that are all alike, the others count as long as the last one that was timed. */
#define ONE_TIMED_IN 8

/* While none of this changes, a launch's buffers stay at hand and its driver keeps them bound. */
struct circumstances {
    uint64_t kernel, changes, happenings, releases;
};

/* The launch that others may repeat, and all that is the same for each of them. */
struct yk_repeat {
    struct yk_grid grid;
    bool local_was_chosen;
    uint64_t scalars;
    size_t member;
    struct yk_profile *profile;
    struct circumstances last; /* of the last repeat; zeroes if there is none, or it failed */
    struct yk_step step;
    struct yk_binding bindings[MOST_ARGUMENTS];
    struct yk_memory *memories[MOST_ARGUMENTS];
    struct yk_launch_count count;
    char whole_because[YK_REASON_SIZE];
};

void yk_express_learn(const struct yk_launch *launch, bool qualifies)
{
    struct yk_entry *entry = launch->entry;
    qualifies &= entry->facts && !entry->facts->prints && entry->formal_count <= MOST_ARGUMENTS &&
                 entry->tally && !yk_device()->trace && entry->policy.split != YK_SPLIT_ALWAYS;
    if (qualifies && !entry->repeat)
        entry->repeat = malloc(sizeof *entry->repeat);
    struct yk_repeat *repeat = qualifies ? entry->repeat : NULL;
    entry->repeats_left = repeat ? LAUNCHES_IN_A_ROW : 0;
    if (!repeat)
        return;
    repeat->grid = launch->grid;
    repeat->local_was_chosen = launch->local_was_chosen;
    repeat->scalars = launch->scalars;
    repeat->member = launch->decision.cut.slices[0].member;
    repeat->profile = launch->profile;
    repeat->last = (struct circumstances){0};
    repeat->step = (struct yk_step){
        .kind = YK_STEP_RUN,
        .awaited_at_once = true,
        .run = {.kernels = entry->natives,
                .bindings = repeat->bindings,
                .binding_count = entry->formal_count,
                .rewritten = true,
                .grid = &repeat->grid,
                .boxes = {yk_grid_box(&repeat->grid)},
                .box_count = 1},
    };
    repeat->count = launch->count;
    repeat->count.whole_because = repeat->whole_because;
    snprintf(repeat->whole_because, sizeof repeat->whole_because, "%s",
             launch->count.whole_because);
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

static void note_uses(const struct yk_entry *entry)
{
    const struct yk_repeat *repeat = entry->repeat;
    for (size_t i = 0; i < entry->formal_count; i++)
        if (repeat->memories[i])
            yk_note_use_in_place((struct yk_profile_reference){entry->history, repeat->profile},
                                 repeat->memories[i], repeat->member, entry->formals[i].written);
}

static void ruin_results(const struct yk_entry *entry)
{
    for (size_t i = 0; i < entry->formal_count; i++)
        if (entry->repeat->memories[i] && entry->formals[i].written)
            entry->repeat->memories[i]->root->contents->ruined = true;
    yk_graph_note_happening();
}

static void book(struct yk_entry *entry)
{
    const struct yk_repeat *repeat = entry->repeat;
    const struct yk_step *step = &repeat->step;
    double seconds = yk_step_seconds(step);
    bool again = seconds < YK_SHORT_LAUNCH_SECONDS && !step->status;
    atomic_store_explicit(&entry->repeats_left, again ? entry->repeats_left - 1 : 0,
                          memory_order_relaxed);
    repeat->profile->launches++;
    struct yk_report *report = yk_device()->report;
    yk_report_count_step(report, repeat->member, 0, 0, seconds);
    yk_report_count_launch(report, entry->tally, &repeat->count);
}

/* The graph stays locked meanwhile, in place of the accesses that would keep other steps away. */
static bool run(const struct yk_kernel *kernel, cl_int *status)
{
    const struct yk_device *device = yk_device();
    struct yk_entry *entry = kernel->entry;
    struct yk_repeat *repeat = entry->repeat;
    const struct circumstances now = {kernel->object.serial, kernel->changes, yk_graph_happenings(),
                                      device->members[repeat->member].releases};
    bool same = repeat->step.run.is_bound = memcmp(&now, &repeat->last, sizeof now) == 0;
    repeat->last.kernel = 0;
    if (!same && (yk_kernel_scalars(kernel) != repeat->scalars ||
                  !bind(kernel, repeat->member, repeat->bindings, repeat->memories)))
        return false;
    bool timed = !same || entry->work_is_guessed || entry->repeats_left % ONE_TIMED_IN == 0;
    if (!yk_worker_run_now(device->workers[repeat->member], &repeat->step, timed))
        return false;
    if (!same)
        note_uses(entry);
    *status = repeat->step.status;
    if (*status)
        ruin_results(entry);
    else
        repeat->last = now;
    book(entry);
    return true;
}

bool yk_express_launch(struct yk_queue *queue, cl_command_type type, const struct yk_kernel *kernel,
                       const struct yk_range_request *range, struct yk_event **event)
{
    const struct yk_entry *entry = kernel->entry;
    if (!entry->repeats_left || queue->flags & CL_QUEUE_PROFILING_ENABLE)
        return false;
    cl_int status = CL_SUCCESS;
    yk_graph_lock();
    bool ready = entry->repeats_left && !queue->unfinished && is_same_range(entry->repeat, range);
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
