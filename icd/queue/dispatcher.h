/* Takes a launch from the scheduler through the planner to the executor, and the steps' times back.
 * It knows no OpenCL object, thread or clock, so the simulator runs it too. The caller keeps all
 * calls apart. */
#pragma once

#include "datamove/planner.h"
#include "executor/executor.h"
#include "icd/queue/workload.h"
#include "scheduler/deal.h"
#include "scheduler/scheduler.h"

struct yk_dispatcher {
    struct yk_machine machine;
    struct yk_planner planner;
    struct yk_executor executor;

    uint64_t (*nanoseconds)(void);
    /* Told of each phase of a step that has ended, and of each plan that has fewer steps since. */
    void (*step_ended)(const struct yk_step *step);
    void (*plan_advanced)(struct yk_plan *plan);
    bool times_all; /* steps */

    const struct yk_task *speculating; /* so nothing else may be planned */
    uint64_t launches, last_end;
    double planned_seconds[YK_MAX_MEMBERS]; /* of all runs so far */

    /* See survey.h. Nominal seconds of split launches' copies: so far, and as the last one began.
     */
    struct yk_survey *survey; /* that is under way, or NULL */
    double moved, moved_at_survey;
};

struct yk_producer {
    struct yk_profile *profile; /* with a reference, or NULL */
    uint32_t members;           /* that ran its launch */
};

/* A buffer, with the launch that last wrote it. Every buffer of a launch is one of these. */
struct yk_tracked_buffer {
    struct yk_buffer buffer;
    struct yk_producer producer;
    uint64_t launch; /* its number */
    size_t index;    /* of the buffer among its own */
    size_t member;   /* which should be the last to finish */
    double ends_at;  /* of that member's planned seconds */
    uint64_t unread; /* bytes that the application has not read since */
    /* The last writer before it on other members, as the producer may have written only a part. */
    struct yk_producer forerunner;
    unsigned mappings;
    /* A bit for the member that has written past its end, or 0. Programs that do so may read that
     * back, as a driver's padding lets them, and those bytes never move. */
    uint32_t overrun_by;
    struct yk_event *unplanned_user, *unplanned_writer; /* see rivals.h */
};

static inline struct yk_tracked_buffer *yk_tracked(struct yk_buffer *buffer)
{
    return (struct yk_tracked_buffer *)buffer;
}

/* What a launch that the scheduler has looked at needs until it is over. */
struct yk_schedule {
    struct yk_decision decision;
    struct yk_timings timings;
    uint64_t planned_at;
    struct yk_workload workloads[YK_MAX_MEMBERS];
    struct yk_deal *deal;
    struct yk_stream *stream;
    struct yk_speculation *speculation;
    uint32_t discarded; /* the members whose slices had to run again, for `reason` */
    char reason[YK_REASON_SIZE];
};

struct yk_task {
    struct yk_plan *plan;
    struct yk_shape shape;
    struct yk_profile *profile;
    double work;                  /* operations per work-item */
    struct yk_schedule *schedule; /* NULL for a repeat */
    bool diverted;                /* it has not run as it was first planned */
};

enum yk_progress {
    YK_PLANNED,
    YK_NOT_YET, /* call again once a step has ended */
    YK_NO_MEMORY,
};

/* Once the machine and the hooks are set. */
void yk_dispatcher_open(struct yk_dispatcher *dispatcher, size_t member_count);

/* Once all steps are over. It does not release what a back end has made. */
void yk_dispatcher_close(struct yk_dispatcher *dispatcher);

/* Whether commands may be planned now: not during a fault or a speculation, nor too far ahead. */
bool yk_dispatcher_is_ready(const struct yk_dispatcher *dispatcher);

/* Hands the steps that the planner has made to the executor. */
void yk_dispatch_steps(struct yk_dispatcher *dispatcher);

/* Replaces what a fault has left undone, if the rest is over. */
void yk_dispatcher_recover(struct yk_dispatcher *dispatcher);

double yk_task_operations(const struct yk_task *task);

enum yk_repeat {
    YK_NO_REPEAT,
    YK_REPEAT_IN_PLACE,
    YK_REPEAT_INTO_PLACE,
    YK_REPEAT_BY_FOOTPRINT, /* which alone needs the shape's key */
};

/* A short launch goes where the last few of its profile went, without the scheduler. The first
 * returns that member, or YK_NO_MEMBER, and the second how the data allows it. */
size_t yk_repeat_member(const struct yk_task *task);
enum yk_repeat yk_way_to_repeat(const struct yk_dispatcher *dispatcher, const struct yk_task *task);
bool yk_dispatch_repeat(struct yk_dispatcher *dispatcher, struct yk_task *task, enum yk_repeat way);

/* For a repeat that has no step but that fence. Returns the seconds that it should take. */
double yk_note_fenced(struct yk_dispatcher *dispatcher, struct yk_task *task,
                      struct yk_step *fence);

/* The request lacks only what the dispatcher knows. After the first call that does not say
 * YK_NOT_YET without a schedule, yk_dispatch_end must follow, once the plan's steps are over. */
enum yk_progress yk_dispatch_launch(struct yk_dispatcher *dispatcher, struct yk_task *task,
                                    struct yk_request *request);
void yk_dispatch_end(struct yk_dispatcher *dispatcher, struct yk_task *task);

/* The two parts of a launch whose layout has stakes. */
enum yk_progress yk_dispatch_speculation(struct yk_dispatcher *dispatcher, struct yk_task *task,
                                         struct yk_layout *layout);
enum yk_progress yk_dispatch_outcome(struct yk_dispatcher *dispatcher, struct yk_task *task);

/* Before the application's read or map of so many bytes is planned. */
void yk_note_read(struct yk_tracked_buffer *buffer, uint64_t bytes);

/* The bytes of `buffer` come from `source` now, or with NULL from the application. */
void yk_note_origin(struct yk_tracked_buffer *buffer, const struct yk_tracked_buffer *source);

/* A profile is one allocation, which the last reference frees. Any thread. Takes NULL. */
void yk_profile_release(struct yk_profile *profile);
