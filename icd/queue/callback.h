/* Event callbacks. They run on a thread of their own, so that a slow one holds up no member. */
#pragma once

#include "icd/queue/event.h"

typedef void CL_CALLBACK yk_event_function(cl_event event, cl_int status, void *user_data);

/* Calls the function once the event has reached `status`: at once, if it has already. Returns false
 * for lack of memory or of a thread. */
bool yk_callback_add(struct yk_event *event, cl_int status, yk_event_function *function,
                     void *user_data);

/* Under the lock: passes on the callbacks that the event's status has made due; and says whether
 * any command has one that is not. */
void yk_callbacks_fire(struct yk_event *event);
bool yk_callbacks_are_pending(void);

/* Frees the callbacks of a dying event. */
void yk_callbacks_drop(struct yk_event *event);

/* Gives the callbacks that are due a moment to finish. */
void yk_callbacks_await(void);
