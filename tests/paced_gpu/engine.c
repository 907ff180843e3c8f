/* Takes commands from their queues to their engines, and paces them.
 *
 * A command starts at the paced end of whatever it waited for, not when its engine's thread wakes.
 * So a thread that oversleeps catches up during the next command. */
#include "tests/paced_gpu/paced_gpu.h"

#include <errno.h>
#include <sys/prctl.h>
#include <utlist.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t later(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

cl_event new_command(cl_command_queue queue, cl_command_type type)
{
    cl_event command = new_event(queue->object.context, type, CL_QUEUED);
    retain(command->queue = queue);
    command->engine = NO_WORK;
    command->clear_work = free;
    return command;
}

void add_use(cl_event command, cl_mem memory, bool changes)
{
    command->uses = reallocarray(command->uses, command->use_count + 1, sizeof *command->uses);
    if (!command->uses)
        die("out of memory");
    command->uses[command->use_count++] = (struct use){memory, changes};
    retain(memory);
}

/* Comes before the command's end shows, so that whoever waited for it can reuse the memory. */
static void drop_work(cl_event command)
{
    pthread_mutex_lock(&lock);
    size_t count = command->use_count;
    command->use_count = 0;
    pthread_mutex_unlock(&lock);
    command->clear_work(command->work);
    for (size_t i = 0; i < count; i++)
        release(command->uses[i].memory);
}

static const char *name_of(const struct _cl_event *command)
{
    static const char *const names[] = {
        [KERNELS] = "a fill or copy", [UPLOADS] = "an upload", [DOWNLOADS] = "a download"};
    return command->work_items ? "a kernel" : names[command->engine];
}

static void check_change(const struct _cl_event *changer, cl_mem changed,
                         const struct _cl_event *other)
{
    for (size_t i = 0; i < other->use_count; i++) {
        cl_mem used = other->uses[i].memory;
        if (used->root == changed->root && used->offset < changed->offset + changed->size &&
            changed->offset < used->offset + used->size)
            die("%s of queue %p changes a memory object (%p, of %zu bytes) while %s of queue %p "
                "uses it; OpenCL requires that one waits for the other",
                name_of(changer), (void *)changer->queue, (void *)changed, changed->size,
                name_of(other), (void *)other->queue);
    }
}

static void check_changes(const struct _cl_event *changer, const struct _cl_event *other)
{
    for (size_t i = 0; i < changer->use_count; i++)
        if (changer->uses[i].changes)
            check_change(changer, changer->uses[i].memory, other);
}

/* A command that waits only for its engine counts too: another device might run both at once. */
static void check_sharing(cl_device_id device, const struct _cl_event *command)
{
    cl_command_queue queue;
    DL_FOREACH(device->busy_queues, queue) {
        const struct _cl_event *other = queue->commands;
        if (other->status != CL_QUEUED && other->engine != NO_WORK) {
            check_changes(command, other);
            check_changes(other, command);
        }
    }
}

/* What the host wrote into a pinned buffer goes up with the first device command that uses it. */
static void load_pinned_buffers(cl_device_id device, cl_event command)
{
    for (size_t i = 0; i < command->use_count; i++) {
        cl_mem root = command->uses[i].memory->root;
        if (root->filled_on_host) {
            root->filled_on_host = false;
            memcpy(root->device.bytes, root->host.bytes, root->size);
            command->seconds += settings.copy_seconds + (double)root->size / settings.link_rate;
            device->tally.pinned_bytes_up += root->size;
        }
    }
}

static cl_int fail_with_wait_list(cl_event command)
{
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

static void try_to_ready(cl_device_id device, cl_event command)
{
    uint64_t ready_at = later(command->queued_at, command->queue->free_at);
    bool doomed = false;
    for (cl_uint i = 0; i < command->wait_count; i++) {
        if (command->waits[i]->status > CL_COMPLETE)
            return;
        ready_at = later(ready_at, command->waits[i]->ended_at);
        doomed |= command->waits[i]->status < 0;
    }
    while (command->wait_count)
        release(command->waits[--command->wait_count]);
    if (doomed) {
        command->engine = NO_WORK;
        command->perform = fail_with_wait_list;
        command->seconds = 0;
        command->work_items = 0;
    } else if (command->engine != NO_WORK) {
        check_sharing(device, command);
        load_pinned_buffers(device, command);
    }
    command->ready_at = ready_at;
    set_status(command, CL_SUBMITTED);
    pthread_cond_signal(&device->engines[command->engine].has_work);
}

void advance(cl_device_id device)
{
    cl_command_queue queue;
    DL_FOREACH(device->busy_queues, queue) {
        if (queue->commands->status == CL_QUEUED)
            try_to_ready(device, queue->commands);
    }
}

/* The command that has been ready for the longest, or NULL. */
static cl_event next_for(const struct engine *engine)
{
    cl_event first = NULL;
    cl_command_queue queue;
    DL_FOREACH(engine->device->busy_queues, queue) {
        cl_event command = queue->commands;
        if (command->status == CL_SUBMITTED &&
            &engine->device->engines[command->engine] == engine &&
            (!first || command->ready_at < first->ready_at))
            first = command;
    }
    return first;
}

static void sleep_until(uint64_t time)
{
    const struct timespec deadline = {(time_t)(time / 1000000000), (long)(time % 1000000000)};
    while (yk_nanoseconds() < time &&
           clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR)
        continue;
}

/* A kernel computes during its time. Everything else takes effect at the end of it. */
static cl_int pace(cl_event command, uint64_t *end)
{
    uint64_t length = (uint64_t)(command->seconds * 1e9);
    *end = command->started_at + length;
    if (!command->work_items)
        sleep_until(*end);
    uint64_t before = yk_nanoseconds();
    cl_int status = command->perform ? command->perform(command) : CL_SUCCESS;
    uint64_t after = yk_nanoseconds();
    if (command->engine != NO_WORK && after - before > length)
        *end = after;
    sleep_until(*end);
    return status;
}

static void end_command(struct engine *engine, cl_event command, cl_int status, uint64_t end)
{
    cl_command_queue queue = command->queue;
    engine->running = NULL;
    engine->free_at = queue->free_at = command->ended_at = end;
    DL_DELETE(queue->commands, command);
    if (!queue->commands)
        DL_DELETE(engine->device->busy_queues, queue);
    set_status(command, status);
    release(command);
    advance(engine->device);
}

static void *run_engine(void *argument)
{
    struct engine *engine = argument;
    prctl(PR_SET_TIMERSLACK, 1UL); /* the usual 50 microseconds are longer than a launch */
    pthread_mutex_lock(&lock);
    for (;;) {
        cl_event command = engine->running = next_for(engine);
        if (!command) {
            pthread_cond_wait(&engine->has_work, &lock);
            continue;
        }
        command->started_at = later(command->ready_at, engine->free_at);
        set_status(command, CL_RUNNING);
        tally_start(engine->device, command);
        pthread_mutex_unlock(&lock);
        uint64_t end;
        cl_int status = pace(command, &end);
        drop_work(command);
        pthread_mutex_lock(&lock);
        end_command(engine, command, status, end);
    }
    return NULL;
}

static void start_engines(cl_device_id device)
{
    for (size_t i = 0; i < ENGINE_COUNT && !device->started; i++) {
        device->engines[i] = (struct engine){device, PTHREAD_COND_INITIALIZER};
        start_thread(run_engine, &device->engines[i]);
    }
    device->started = true;
}

static cl_int admit(cl_event command, struct order order)
{
    cl_context context = command->object.context;
    if (!order.wait_count != !order.waits)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < order.wait_count; i++) {
        if (!order.waits[i])
            return CL_INVALID_EVENT_WAIT_LIST;
        if (order.waits[i]->object.context != context)
            return CL_INVALID_CONTEXT;
    }
    for (size_t i = 0; i < command->use_count; i++) {
        cl_mem memory = command->uses[i].memory;
        if (memory->object.context != context)
            return CL_INVALID_CONTEXT;
        if (command->engine != NO_WORK && !make_resident(memory->root))
            return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    return CL_SUCCESS;
}

cl_int submit(cl_event command, bool blocking, struct order order)
{
    cl_command_queue queue = command->queue;
    cl_device_id device = queue->object.context->device;
    pthread_mutex_lock(&lock);
    cl_int status = admit(command, order);
    if (status != CL_SUCCESS) {
        pthread_mutex_unlock(&lock);
        drop_work(command);
        release(command);
        return status;
    }
    command->waits = duplicate(order.waits, order.wait_count * sizeof(cl_event));
    for (; command->wait_count < order.wait_count; command->wait_count++)
        retain(command->waits[command->wait_count]);
    start_engines(device);
    if (!queue->commands)
        DL_APPEND(device->busy_queues, queue);
    DL_APPEND(queue->commands, command);
    retain(command);
    command->queued_at = yk_nanoseconds();
    advance(device);
    if (blocking)
        status = await(command);
    pthread_mutex_unlock(&lock);
    if (order.event && status == CL_SUCCESS)
        *order.event = command;
    else
        release(command);
    return status;
}
