/* Programs often use a buffer from a second queue with no event between, as drivers start commands
 * in the order that they get them. YokeCL may put off planning a command. So one from another queue
 * that uses the same buffer is not planned before it. Under the lock. */
#pragma once

#include "icd/queue/event.h"

/* The unplanned command of another queue that the use of this view has to follow, or NULL. */
struct yk_event *yk_rival_for(const struct yk_event *event, const struct yk_view *view);

/* Once the event has its waits; and once it is planned. */
void yk_rivals_enter(struct yk_event *event);
void yk_rivals_leave(const struct yk_event *event);
