#include "icd/queue/verify.h"

#include "icd/queue/compare.h"
#include "icd/queue/transfer.h"
#include "icd/queue/witness.h"

#include <utlist.h>

/* A memory object of the launch, or a parent of one, and its copy. */
struct twin {
    struct yk_memory *original, *copy;
    bool is_argument;
    size_t argument;              /* that it is named by */
    unsigned char *split, *whole; /* the two results, packed; NULL if it cannot be written */
    struct twin *next;
};

/* It lives as long as its queue, which each of its commands keeps alive. */
struct check {
    struct yk_queue *queue; /* in order, and apart, so that its failures stay out of the program */
    struct yk_executable *executable;
    const struct yk_entry *entry;
    struct twin *twins;
    struct yk_witness *witness;
    struct yk_event *launched;
    bool has_results;
};

/* Recursive, since an enqueue may run a destructor callback of the application. */
static pthread_mutex_t enqueuing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void yk_verify_lock(void)
{
    if (yk_verifying())
        pthread_mutex_lock(&enqueuing);
}

void yk_verify_unlock(void)
{
    if (yk_verifying())
        pthread_mutex_unlock(&enqueuing);
}

/* Kernels that print are among those that never split, so nothing is printed twice. */
bool yk_verify_wants(const struct yk_launch *launch)
{
    const struct yk_entry *entry = launch->entry;
    const uint64_t *groups = launch->task.shape.grid.groups;
    return yk_verifying() && entry->facts && !entry->facts->whole_because &&
           launch->state->policy.split != YK_SPLIT_NEVER && yk_are_several(launch->willing) &&
           groups[0] * groups[1] * groups[2] > 1 && yk_run_is_uniform(&launch->run);
}

/* All of an object's bytes, without the padding between an image's rows. */
static struct yk_rect whole_of(const struct yk_memory *memory, uint64_t extent[3])
{
    const struct yk_image_layout *image = &memory->storage.image;
    extent[0] = image->type ? image->width * image->pixel_size : memory->storage.size;
    extent[1] = image->type ? image->height : 1;
    extent[2] = image->type ? image->depth : 1;
    return image->type ? (struct yk_rect){NULL, 0, image->row_pitch, image->slice_pitch}
                       : (struct yk_rect){NULL, 0, extent[0], extent[0]};
}

static size_t packed_size(const struct yk_memory *memory)
{
    uint64_t extent[3];
    whole_of(memory, extent);
    return extent[0] * extent[1] * extent[2];
}

bool yk_verify_blank(struct yk_memory *memory)
{
    if (!yk_verifying() || memory->parent ||
        memory->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))
        return true;
    uint64_t extent[3];
    const struct yk_rect all = whole_of(memory, extent);
    return yk_run_now(memory->context,
                      yk_fill_command(memory, &all, extent, &(struct yk_fill_pattern){.size = 1}));
}

static void describe_place(const struct twin *twin, size_t byte, char *text, size_t size)
{
    const struct yk_image_layout *image = &twin->original->storage.image;
    if (!image->type) {
        snprintf(text, size, "byte %zu", byte);
        return;
    }
    size_t pixel = byte / image->pixel_size, row = pixel / image->width;
    snprintf(text, size, "byte %zu of pixel (%zu, %zu, %zu)", byte % image->pixel_size,
             pixel % image->width, row % image->height, row / image->height);
}

static void describe_value(struct yk_numbers numbers, const unsigned char *bytes, size_t byte,
                           size_t size, char text[32])
{
    size_t start = byte - byte % numbers.size;
    if (numbers.kind == YK_NUMBER_EXACT || size - start < numbers.size)
        snprintf(text, 32, "0x%02x", bytes[byte]);
    else
        snprintf(text, 32, "%.*g", numbers.size == 8 ? 17 : 9,
                 yk_number_at(numbers, bytes + start));
}

/* Where a byte of the packed contents lies in the root. */
static uint64_t byte_in_root(const struct yk_memory *memory, size_t byte)
{
    uint64_t extent[3];
    const struct yk_rect all = whole_of(memory, extent);
    uint64_t row = byte / extent[0];
    return memory->storage.offset + row / extent[1] * all.slice_pitch +
           row % extent[1] * all.row_pitch + byte % extent[0];
}

/* A sum of floats depends on the order of its terms, on one device too. */
static size_t first_difference(const struct check *check, const struct twin *twin,
                               struct yk_numbers numbers, size_t size)
{
    for (size_t from = 0;;) {
        size_t byte = yk_first_difference(numbers, yk_verify_tolerance(), twin->split, twin->whole,
                                          from, size);
        const struct yk_combined *sum =
            byte == size ? NULL
                         : yk_witness_reduction(check->witness, yk_buffer_of(twin->original),
                                                byte_in_root(twin->original, byte));
        size_t start = sum ? byte - byte % sum->width : 0;
        if (!sum || size - start < sum->width ||
            !yk_are_alike_sums(sum, twin->split + start, twin->whole + start))
            return byte;
        from = start + sum->width;
    }
}

static bool differs(const struct check *check, const struct twin *twin)
{
    const struct yk_parameter *parameter = &check->entry->facts->parameters[twin->argument];
    const struct yk_image_layout *image = &twin->original->storage.image;
    const struct yk_numbers numbers =
        image->type ? yk_numbers_of_format(&image->format) : yk_numbers_of_type(parameter->type);
    size_t size = packed_size(twin->original);
    size_t byte = first_difference(check, twin, numbers, size);
    if (byte == size || parameter->holds_records)
        return false;
    char place[96], split[32], whole[32], text[640], origin[320];
    describe_place(twin, byte, place, sizeof place);
    describe_value(numbers, twin->split, byte, size, split);
    describe_value(numbers, twin->whole, byte, size, whole);
    snprintf(text, sizeof text, "kernel %.200s, argument %zu (%.200s), %s: %s split, %s whole",
             check->entry->name, twin->argument, parameter->name, place, split, whole);
    yk_witness_describe(check->witness, yk_buffer_of(twin->original),
                        byte_in_root(twin->original, byte), origin, sizeof origin);
    yk_give_verdict(YK_DIFFERENT, text, origin);
    return true;
}

static void give_up(const char *kernel)
{
    char text[320];
    snprintf(text, sizeof text, "kernel %.200s could not be run whole on copies", kernel);
    yk_give_verdict(YK_NOT_COMPARED, text, "");
}

static void note_results(void *argument)
{
    (*(struct check **)argument)->has_results = true;
}

/* Arguments that the kernel is known to write come first, so an alias does not get the blame. */
static void judge(void *argument)
{
    const struct check *check = *(struct check **)argument;
    if (!check->launched->split)
        return;
    if (!check->has_results) {
        give_up(check->entry->name);
        return;
    }
    for (int written = 1; written >= 0; written--)
        for (const struct twin *twin = check->twins; twin; twin = twin->next)
            if (twin->split && check->entry->formals[twin->argument].written == written &&
                differs(check, twin))
                return;
    yk_give_verdict(YK_SAME, "", "");
}

static void free_check(void *queue, void *argument)
{
    (void)queue;
    struct check *check = argument;
    struct twin *twin, *next;
    LL_FOREACH_SAFE(check->twins, twin, next) {
        yk_release(twin->original);
        yk_release(twin->copy);
        free(twin->split);
        free(twin->whole);
        free(twin);
    }
    yk_release(check->witness);
    yk_release(check->launched);
    yk_release(check->executable);
    free(check);
}

static struct check *new_check(struct yk_context *context, const struct yk_launch *launch)
{
    struct check *check = calloc(1, sizeof *check);
    struct yk_queue *queue = yk_queue_new(context, 0);
    if (!check || !queue || !yk_object_add_destructor(queue, free_check, check)) {
        free(check);
        yk_release(queue);
        return NULL;
    }
    check->queue = queue;
    check->executable = yk_retain(launch->executable);
    check->entry = launch->entry;
    return check;
}

static struct yk_memory *new_copy(const struct yk_memory *original, const struct twin *parent)
{
    const struct yk_storage *storage = &original->storage;
    if (!parent)
        return storage->image.type
                   ? yk_image_new(original->context, storage->image.access, &storage->image, NULL)
                   : yk_buffer_new(original->context, CL_MEM_READ_WRITE, storage->size, NULL);
    struct yk_memory *view =
        yk_view_new(parent->copy, CL_MEM_READ_WRITE,
                    storage->offset - parent->original->storage.offset, storage->size);
    if (view)
        view->storage.image = storage->image;
    return view;
}

/* Views of one root get views of one copy, so that arguments alias as they did. */
static struct twin *twin_of(struct check *check, struct yk_memory *original)
{
    struct twin *twin;
    LL_SEARCH_SCALAR(check->twins, twin, original, original);
    if (twin)
        return twin;
    const struct twin *parent = original->parent ? twin_of(check, original->parent) : NULL;
    if (original->parent && !parent)
        return NULL;
    twin = calloc(1, sizeof *twin);
    if (!twin)
        return NULL;
    LL_APPEND(check->twins, twin);
    twin->original = yk_retain(original);
    twin->copy = new_copy(original, parent);
    return twin->copy ? twin : NULL;
}

static bool pass_copy(struct check *check, struct yk_kernel *reference, size_t index,
                      struct yk_memory *original)
{
    struct twin *twin = twin_of(check, original);
    if (!twin)
        return false;
    const struct yk_formal *formals = check->entry->formals;
    if (!twin->is_argument || (formals[index].written && !formals[twin->argument].written))
        twin->argument = index;
    twin->is_argument = true;
    if (reference->entry->formals[index].written && !twin->split) {
        twin->split = malloc(packed_size(original));
        twin->whole = malloc(packed_size(original));
        if (!twin->split || !twin->whole)
            return false;
    }
    return yk_kernel_set(
        reference, index,
        &(struct yk_actual){.handle = twin->copy, .serial = twin->copy->object.serial});
}

static struct yk_entry *reference_entry(const struct yk_kernel *kernel)
{
    struct yk_executable *reference = kernel->program->reference;
    for (size_t i = 0; reference && i < reference->entry_count; i++) {
        struct yk_entry *entry = &reference->entries[i];
        if (strcmp(entry->name, kernel->entry->name) == 0 && !yk_entry_open(reference, entry) &&
            entry->formal_count == kernel->entry->formal_count)
            return entry;
    }
    return NULL;
}

/* The same launch, of the reference kernel and on twins. NULL on failure. */
static struct yk_command *whole_launch(struct check *check, const struct yk_launch *launch,
                                       const struct yk_kernel *kernel)
{
    struct yk_entry *entry = reference_entry(kernel);
    struct yk_kernel *reference =
        entry ? yk_kernel_new(kernel->program, kernel->program->reference, entry) : NULL;
    bool good = reference != NULL;
    for (size_t i = 0; good && i < entry->formal_count; i++)
        good = launch->arguments[i].memory
                   ? pass_copy(check, reference, i, launch->arguments[i].memory)
                   : yk_kernel_set(reference, i, &kernel->actuals[i]);

    const struct yk_grid *grid = &launch->task.shape.grid;
    size_t offset[3], global[3], local[3];
    for (size_t d = 0; d < 3; d++) {
        offset[d] = grid->offset[d];
        local[d] = grid->local[d];
        global[d] = grid->groups[d] * grid->local[d];
    }
    const struct yk_range range = {(cl_uint)grid->dimensions, offset, global, local};
    struct yk_launch *made = NULL;
    if (good)
        yk_launch_new(reference, &range, &made);
    yk_release(reference);
    return (struct yk_command *)made;
}

static void discard(struct yk_command *command)
{
    if (command)
        command->free(command);
}

/* Makes the command the last of a chain, in which a failure passes on. A NULL command, or a lack
 * of memory, breaks the chain for good. */
static void chain(struct check *check, struct yk_event **last, struct yk_command *command,
                  struct yk_event *also_after)
{
    struct yk_event *const waits[] = {*last, also_after};
    *last = NULL;
    if (waits[0] && command)
        *last = yk_enqueue(check->queue, CL_COMMAND_COPY_BUFFER, command, waits, 1 + !!also_after,
                           YK_HANDED_OUT);
    else
        discard(command);
    yk_release(waits[0]);
}

static struct yk_command *copy_command(const struct twin *twin)
{
    struct yk_copy copy;
    copy.from = whole_of(twin->original, copy.extent);
    copy.to = whole_of(twin->copy, copy.extent);
    return yk_copy_command(twin->original, twin->copy, &copy);
}

static struct yk_command *read_command(struct yk_memory *memory, unsigned char *packed)
{
    struct yk_copy copy;
    copy.from = whole_of(memory, copy.extent);
    copy.to = (struct yk_rect){packed, 0, copy.extent[0], copy.extent[0] * copy.extent[1]};
    return yk_copy_command(memory, NULL, &copy);
}

static struct yk_command *call_command(void (*function)(void *), struct check *check)
{
    return yk_call_command(function, (const void *)&check, sizeof check, NULL, NULL, 0);
}

/* Enqueues a command of the application behind `first`, whose failure it takes on, and behind all
 * that the check has enqueued so far, whose failures it does not. */
static struct yk_event *enqueue_behind(struct check *check, struct yk_queue *queue,
                                       cl_command_type type, struct yk_command *command,
                                       struct yk_event *first)
{
    struct yk_event *const waits[] = {
        first, yk_enqueue(check->queue, CL_COMMAND_MARKER, NULL, NULL, 0, YK_HANDED_OUT)};
    if (!waits[1]) {
        /* Without the marker only an error keeps the program from racing with the check. */
        discard(command);
        return NULL;
    }
    struct yk_event *event = yk_enqueue(queue, type, command, waits, 2, YK_HANDED_OUT);
    yk_release(waits[1]);
    return event;
}

static struct yk_event *enqueue_checked(struct check *check, struct yk_queue *queue,
                                        cl_command_type type, struct yk_launch *launch,
                                        const struct yk_kernel *kernel, struct yk_event *ready)
{
    check->witness = yk_witness_new(launch);
    launch->witness = yk_retain(check->witness);
    struct yk_command *whole = check->witness ? whole_launch(check, launch, kernel) : NULL;
    struct yk_event *last = whole ? yk_retain(ready) : NULL;
    for (const struct twin *twin = check->twins; last && twin; twin = twin->next)
        if (twin->is_argument)
            chain(check, &last, copy_command(twin), NULL);

    check->launched = enqueue_behind(check, queue, type, &launch->command, ready);
    if (!check->launched) {
        yk_release(last);
        last = NULL;
    }
    chain(check, &last, whole, check->launched);
    for (const struct twin *twin = check->twins; last && twin; twin = twin->next) {
        if (twin->split) {
            chain(check, &last, read_command(twin->original, twin->split), NULL);
            chain(check, &last, read_command(twin->copy, twin->whole), NULL);
        }
    }
    chain(check, &last, call_command(note_results, check), NULL);
    yk_release(last);
    if (!check->launched)
        return NULL;

    last = yk_retain(check->launched);
    chain(check, &last, call_command(judge, check), NULL);
    if (!last)
        give_up(check->entry->name);
    yk_release(last);

    /* The launch is under way, so the call must not fail any more. */
    struct yk_event *done = enqueue_behind(check, queue, type, NULL, check->launched);
    return done ? done : yk_retain(check->launched);
}

struct yk_event *yk_verify_enqueue(struct yk_queue *queue, cl_command_type type,
                                   struct yk_launch *launch, const struct yk_kernel *kernel,
                                   struct yk_event *const *waits, size_t wait_count)
{
    struct check *check = new_check(queue->context, launch);
    yk_verify_lock();
    struct yk_event *ready = check ? yk_enqueue(queue, type, NULL, waits, wait_count, YK_HANDED_OUT)
                                   : NULL,
                    *done;
    if (ready) {
        done = enqueue_checked(check, queue, type, launch, kernel, ready);
    } else {
        give_up(launch->entry->name);
        done = yk_enqueue(queue, type, &launch->command, waits, wait_count, YK_HANDED_OUT);
    }
    yk_verify_unlock();
    yk_release(ready);
    if (check)
        yk_release(check->queue);
    return done;
}
