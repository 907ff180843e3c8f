#include "icd/queue/mirror.h"

#include "base/log.h"
#include "executor/opencl.h"
#include "icd/queue/device.h"
#include "icd/queue/event.h"

#include <utlist.h>

static atomic_size_t mirrored;

struct homecoming {
    struct yk_command command;
    struct yk_memory *root;
    struct yk_host_use use;
    uint64_t departures; /* the buffer's, once this was planned */
    struct homecoming *next;
};

void yk_mirror_add(struct yk_memory *root)
{
    const struct yk_device *device = yk_device();
    if (device->type != CL_DEVICE_TYPE_CPU && !device->capabilities.unified_memory)
        return;
    struct yk_buffer *buffer = yk_buffer_of(root);
    buffer->mirrored = true;
    mirrored++;
    static atomic_flag told = ATOMIC_FLAG_INIT;
    if (device->type == CL_DEVICE_TYPE_CPU && buffer->shared != (1U << device->member_count) - 1 &&
        !atomic_flag_test_and_set(&told))
        yk_info("as the device calls itself a CPU, buffers with CL_MEM_USE_HOST_PTR are copied to "
                "and from members at every wait; `type: gpu` avoids that cost");
}

static void unlist(struct yk_planner *planner, struct yk_buffer *buffer)
{
    if (buffer->prev_away)
        DL_DELETE2(planner->away, buffer, prev_away, next_away);
    buffer->prev_away = NULL;
}

void yk_mirror_remove(struct yk_memory *root)
{
    if (!yk_buffer_of(root)->mirrored)
        return;
    yk_lock();
    unlist(&yk_device()->dispatcher.planner, yk_buffer_of(root));
    yk_unlock();
    mirrored--;
}

static enum yk_progress plan_homecoming(struct yk_command *command,
                                        struct yk_dispatcher *dispatcher)
{
    struct homecoming *self = (struct homecoming *)command;
    bool good =
        yk_plan_host_use(&dispatcher->planner, &command->plan, &self->use, 1, (struct yk_call){0});
    self->departures = self->use.buffer->departures;
    return good ? YK_PLANNED : YK_NO_MEMORY;
}

/* Not before, or another thread's wait would return while the bytes still travel. */
static void finish_homecoming(struct yk_command *command, struct yk_dispatcher *dispatcher)
{
    const struct homecoming *self = (struct homecoming *)command;
    if (self->departures == self->use.buffer->departures)
        unlist(&dispatcher->planner, self->use.buffer);
}

static void free_homecoming(struct yk_command *command)
{
    yk_release(((struct homecoming *)command)->root);
    free(command);
}

/* Under the lock. Returns false if memory ran out. */
static bool add_homecoming(struct homecoming **list, struct yk_buffer *buffer)
{
    struct yk_memory *root =
        (struct yk_memory *)((char *)buffer->storage - offsetof(struct yk_memory, storage));
    struct homecoming *self = malloc(sizeof *self);
    if (!self)
        return false;
    if (!yk_retain_if_alive(root)) {
        free(self);
        return true;
    }
    *self = (struct homecoming){
        {.make_steps = plan_homecoming, .finish = finish_homecoming, .free = free_homecoming},
        root,
        {buffer, root->bytes, root->bytes},
        .next = *list};
    *list = self;
    return true;
}

void yk_mirror_all(void)
{
    if (!mirrored)
        return;
    struct homecoming *list = NULL, *homecoming, *next;
    struct yk_buffer *buffer;
    bool good = true;
    yk_lock();
    DL_FOREACH2(yk_device()->dispatcher.planner.away, buffer, next_away)
        good &= add_homecoming(&list, buffer);
    yk_unlock();
    LL_FOREACH_SAFE(list, homecoming, next)
        good &= yk_run_now(homecoming->root->context, &homecoming->command);
    if (!good)
        yk_warn("a buffer's host pointer is out of date, because of a fault or for lack of memory");
}
