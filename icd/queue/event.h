/* Queues, events, and the application's order between them.
 *
 * That order decides when a command is planned and when its event completes; its steps wait only
 * for the bytes that they touch. Functions take the lock themselves unless they say otherwise. No
 * callback of the application runs under it. */
#pragma once

#include "icd/objects/context.h"
#include "icd/queue/dispatcher.h"

struct yk_event;

/* What a command does. Embedded first in a larger struct. */
struct yk_command {
    struct yk_plan plan;
    /* Under the lock. The second is optional: a fault keeps it from being planned, so what it
     * should have written is poisoned. So is the third: all its steps are over. */
    enum yk_progress (*make_steps)(struct yk_command *command, struct yk_dispatcher *dispatcher);
    void (*forfeit)(struct yk_command *command, struct yk_planner *planner);
    void (*finish)(struct yk_command *command, struct yk_dispatcher *dispatcher);
    void (*free)(struct yk_command *command); /* without the lock */

    /* It has effects that the planner knows nothing of, so it runs only once all that it waits for
     * is complete; and with the second, what follows is not planned until it is complete itself. */
    bool waits_for_completion, holds_followers;
    bool begun;                  /* it has steps, and more are to come */
    const struct yk_view *views; /* only their buffers count, and whether they are written */
    size_t view_count;
    struct yk_event *event;
};

struct yk_queue {
    struct yk_object object;
    struct yk_context *context;
    cl_command_queue_properties flags;
    struct yk_properties properties;

    struct yk_event *unfinished; /* oldest first */
    struct yk_event *barrier;    /* the latest one, while it is unfinished */
    struct yk_event *gatherer;   /* the same, of markers and barriers without a wait list */
    uint64_t enqueued;
    atomic_uint streak;              /* launches in a row that might have been in a burst */
    _Atomic uint64_t last_arguments; /* the stamp of the last that was */
};

enum yk_moment {
    YK_QUEUED,
    YK_SUBMITTED,
    YK_STARTED,
    YK_ENDED,
};

struct yk_edge {
    struct yk_event *follower;
    bool passes_failure; /* from a wait list; a queue's order alone does not */
    bool only_plans;     /* the follower need not wait for the end */
    struct yk_edge *prev, *next;
};

struct yk_event {
    struct yk_object object;
    struct yk_context *context;
    struct yk_queue *queue; /* NULL for a user event */
    cl_command_type type;
    _Atomic cl_int status;
    uint64_t position;            /* in its queue */
    uint64_t times[YK_ENDED + 1]; /* if it is profiled; final once the status is CL_COMPLETE */
    bool profiled;
    bool split; /* a launch that ran on several members; final once it is complete */

    bool cancelled; /* its error stems from a user event, not from a fault */
    bool gated;     /* a user event or a native kernel may keep it from being planned */
    bool has_steps, planned, awaited, listed, held, discarded;
    cl_int error;
    struct yk_command *command;
    struct yk_event *shared; /* of a launch in a burst: the burst's, which it ends with */
    struct yk_edge only_wait, *waits, *followers;
    size_t unplanned_waits, unfinished_waits;
    struct yk_callback *callbacks;
    struct yk_event *prev, *next;           /* in its queue */
    struct yk_event *prev_work, *next_work; /* in the work list, held, or discarded */
};

/* For the back end and the dispatcher. */
bool yk_events_settle(struct yk_dispatcher *dispatcher, void **garbage);
void yk_events_dispose(void *garbage);
void yk_events_plan_advanced(struct yk_plan *plan);

struct yk_queue *yk_queue_new(struct yk_context *context, cl_command_queue_properties flags);

/* Waits for all that was enqueued before the call. */
void yk_queue_finish(struct yk_queue *queue);

/* Sees that all commands come to run, and brings their events up to date. */
void yk_flush_all(void);

/* What the caller does with the event. */
enum yk_event_use {
    YK_HANDED_OUT = 1,
    YK_AWAITED_AT_ONCE = 2,
};

/* Takes over `command`, which is NULL for a marker or a barrier. Returns NULL if memory ran out. */
struct yk_event *yk_enqueue(struct yk_queue *queue, cl_command_type type,
                            struct yk_command *command, struct yk_event *const *waits,
                            size_t wait_count, unsigned uses);

/* Runs a command, which may be NULL, apart from the application's queues. False if it failed. */
bool yk_run_now(struct yk_context *context, struct yk_command *command);

/* An event for a launch of a burst, or NULL. It is in no queue's order, and follows the burst's
 * only once somebody asks about it, which ends the burst. The second does so. */
struct yk_event *yk_event_sharing(struct yk_event *shared);
void yk_event_catch_up(struct yk_event *event);

struct yk_event *yk_user_event_new(struct yk_context *context);

/* Returns false if the status was set before. */
bool yk_user_event_set(struct yk_event *event, cl_int status);

/* Returns the event's final status. */
cl_int yk_event_wait(struct yk_event *event);
