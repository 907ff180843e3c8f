/* Queues, events, and the graph of commands between them.
 *
 * One lock guards the graph, the holders, the steps' order and the profiles. No callback of the
 * application runs under it, and no driver but for express.h. Functions take it themselves unless
 * they say so. */
#pragma once

#include "icd/core/context.h"

struct yk_event;
struct yk_task;

/* What a command does. Embedded first in a larger struct; all hooks run under the lock. */
struct yk_command {
    /* Makes the command's steps. Returns false if memory ran out. */
    bool (*plan)(struct yk_command *command);
    /* Optional: told of each step that ends, and then that all have. */
    void (*step_over)(struct yk_command *command, const struct yk_task *task);
    void (*round_over)(struct yk_command *command);
    /* Optional: a fault keeps it from being planned, so what it should have written is spoiled. */
    void (*forfeit)(struct yk_command *command);
    void (*free)(struct yk_command *command);

    /* It touches what the holders know nothing of, such as the application's memory, so all that it
     * waits for must be complete, not only planned. */
    bool needs_completion;
    bool plan_again; /* set by `plan`: call it once more when this round is over */
    unsigned weight; /* how much of its queue's look-ahead it takes; `plan` may change it */
    struct yk_event *event;
};

#define YK_LOOK_AHEAD 48

struct yk_queue {
    struct yk_object object;
    struct yk_context *context;
    cl_command_queue_properties flags;
    struct yk_properties properties;

    struct yk_event *unfinished; /* oldest first */
    struct yk_event *barrier;    /* the latest one, while it is unfinished */
    struct yk_event *held_back;  /* ready to plan, but beyond the look-ahead */
    unsigned weight;
    uint64_t enqueued;
};

enum yk_moment {
    YK_QUEUED,
    YK_SUBMITTED,
    YK_STARTED,
    YK_ENDED,
};

struct yk_event {
    struct yk_object object;
    struct yk_context *context;
    struct yk_queue *queue; /* NULL for a user event */
    cl_command_type type;
    uint64_t position; /* in its queue */
    bool profiled;
    bool split; /* a launch that ran on several members; final once it is complete */
    _Atomic cl_int status;
    uint64_t times[YK_ENDED + 1]; /* final once the status is CL_COMPLETE */

    struct yk_command *command;
    struct yk_edge *waits, *followers;
    size_t unplanned_waits, unfinished_waits, unfinished_steps;
    cl_int error;
    bool cancelled; /* its error stems from a user event, not from a fault */
    bool enqueuing; /* the call that enqueues it has not returned */
    bool begun, in_round, planned, awaited, listed;
    struct yk_callback *callbacks;
    struct yk_event *prev, *next;           /* in its queue */
    struct yk_event *prev_work, *next_work; /* in the work list, or held back */
};

void yk_graph_lock(void);
void yk_graph_unlock(void);

/* For the end of the process, which a signal handler may bring about under the lock. */
void yk_graph_at_exit(void (*function)(void));

struct yk_queue *yk_queue_new(struct yk_context *context, cl_command_queue_properties flags);

/* Waits for all that was enqueued before the call. */
void yk_queue_finish(struct yk_queue *queue);

/* Takes over `command`, which is NULL for a marker or a barrier. Returns NULL if memory ran out. */
struct yk_event *yk_enqueue(struct yk_queue *queue, cl_command_type type,
                            struct yk_command *command, struct yk_event *const *waits,
                            size_t wait_count);

/* For a command that has run without entering the graph. NULL if memory ran out. */
struct yk_event *yk_finished_event_new(struct yk_queue *queue, cl_command_type type);

struct yk_event *yk_user_event_new(struct yk_context *context);

/* Returns false if the status was set before. */
bool yk_user_event_set(struct yk_event *event, cl_int status);

/* Returns the event's final status. */
cl_int yk_event_wait(struct yk_event *event);

/* Under the lock: a count that rises whenever a command is planned or a step ends; and for
 * whatever else changes the state of a buffer. */
uint64_t yk_graph_happenings(void);
void yk_graph_note_happening(void);

/* Under the lock: a step of the event's command is over. */
void yk_event_step_over(struct yk_event *event, const struct yk_task *task);
