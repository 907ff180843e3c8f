#include "icd/queue/producers.h"

#include "base/array.h"
#include "datamove/quote.h"

void yk_profile_release(struct yk_profile *profile)
{
    if (profile && --profile->references == 0)
        free(profile);
}

static void set_producer(struct yk_producer *held, struct yk_producer value)
{
    if (held->profile != value.profile) {
        if (value.profile)
            value.profile->references++;
        yk_profile_release(held->profile);
    }
    *held = value;
}

void yk_note_origin(struct yk_tracked_buffer *buffer, const struct yk_tracked_buffer *source)
{
    set_producer(&buffer->producer, source ? source->producer : (struct yk_producer){0});
    set_producer(&buffer->forerunner, source ? source->forerunner : (struct yk_producer){0});
    buffer->launch = source ? source->launch : 0;
    buffer->unread = source ? source->unread : 0;
    buffer->index = SIZE_MAX;
}

void yk_note_read(struct yk_tracked_buffer *buffer, uint64_t bytes)
{
    struct yk_profile *producer = buffer->producer.profile;
    bytes = YK_MIN(bytes, buffer->unread);
    if (!producer)
        return;
    buffer->unread -= bytes;
    producer->bytes_read += (double)bytes;
    if (!producer->unfinished && buffer->index < 64 && 2 * bytes >= buffer->buffer.size)
        producer->read_late |= UINT64_C(1) << buffer->index;
}

void yk_note_results(struct yk_dispatcher *dispatcher, const struct yk_task *task, uint32_t members,
                     size_t last_member)
{
    const struct yk_shape *shape = &task->shape;
    task->profile->latest_launch = ++dispatcher->launches;
    for (const struct yk_view *view = shape->views; view < shape->views + shape->view_count;
         view++) {
        if (!view->written)
            continue;
        struct yk_tracked_buffer *buffer = yk_tracked(view->buffer);
        if (buffer->producer.members != members)
            set_producer(&buffer->forerunner, buffer->producer);
        set_producer(&buffer->producer, (struct yk_producer){task->profile, members});
        buffer->launch = dispatcher->launches;
        buffer->index = view->index;
        buffer->member = last_member;
        buffer->ends_at = dispatcher->planned_seconds[last_member];
        buffer->unread = view->buffer->size;
        if (view->index < 64 && task->profile->overruns >> view->index & 1)
            buffer->overrun_by = 1U << last_member;
    }
}

void yk_charge_gathering(const struct yk_dispatcher *dispatcher, const struct yk_task *task,
                         const struct yk_layout *layout, struct yk_profile *neighbour)
{
    const struct yk_decision *decision = &task->schedule->decision;
    size_t member = decision->cut.slices[0].member;
    if (decision->following > 0) {
        neighbour->gathering += decision->following;
        neighbour->gatherer = decision->left;
    }
    if (yk_traffic_seconds(&dispatcher->machine, &decision->traffic) == 0)
        return;
    for (size_t b = 0; b < task->shape.buffer_count; b++) {
        const struct yk_tracked_buffer *buffer = yk_tracked(task->shape.buffers[b]);
        struct yk_profile *payer =
            (buffer->producer.members == 1U << member ? buffer->forerunner : buffer->producer)
                .profile;
        if (!payer || payer == task->profile)
            continue;
        struct yk_traffic traffic = {0};
        yk_buffer_quote(&task->shape, layout, b, &traffic);
        double seconds = yk_traffic_seconds(&dispatcher->machine, &traffic);
        payer->gathering += seconds;
        payer->gatherer = seconds > 0 ? member : payer->gatherer;
    }
}
