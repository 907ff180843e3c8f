#include "icd/queue/rivals.h"

struct yk_event *yk_rival_for(const struct yk_event *event, const struct yk_view *view)
{
    const struct yk_tracked_buffer *buffer = yk_tracked(view->buffer);
    struct yk_event *rival = view->written ? buffer->unplanned_user : buffer->unplanned_writer;
    return rival && rival->queue != event->queue ? rival : NULL;
}

/* The program may open a gate only once a later command is over. */
void yk_rivals_enter(struct yk_event *event)
{
    const struct yk_command *command = event->command;
    for (size_t v = 0; command && !event->gated && v < command->view_count; v++) {
        struct yk_tracked_buffer *buffer = yk_tracked(command->views[v].buffer);
        buffer->unplanned_user = event;
        buffer->unplanned_writer = command->views[v].written ? event : buffer->unplanned_writer;
    }
}

void yk_rivals_leave(const struct yk_event *event)
{
    const struct yk_command *command = event->command;
    for (size_t v = 0; command && v < command->view_count; v++) {
        struct yk_tracked_buffer *buffer = yk_tracked(command->views[v].buffer);
        if (buffer->unplanned_user == event)
            buffer->unplanned_user = NULL;
        if (buffer->unplanned_writer == event)
            buffer->unplanned_writer = NULL;
    }
}
