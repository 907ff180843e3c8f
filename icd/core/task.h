/* A step, with the earlier steps that it must wait for because they touch the same bytes.
 * Under the graph's lock, except where noted. */
#pragma once

#include "icd/core/graph.h"
#include "icd/core/memory.h"
#include "member/worker.h"

#define YK_NO_MEMBER SIZE_MAX

/* Whether the thread that plans a launch may start it too. */
enum yk_haste {
    YK_BY_WORKER,
    YK_DIRECT,
    YK_DIRECT_UNWATCHED, /* so short that waking the worker for its end would take longer */
};

struct yk_task {
    struct yk_step step;
    struct yk_event *event;
    size_t member; /* YK_NO_MEMBER for the host */
    struct yk_worker *worker;
    const char *name;  /* of a run's kernel */
    uint64_t groups;   /* of a run */
    bool side_by_side; /* with the other runs of its launch, whatever bytes they share */
    enum yk_haste haste;

    size_t blockers;
    bool handed_over;
    struct yk_task **followers;
    size_t follower_count, follower_capacity;
    struct yk_task *next_ready;
};

/* NULL if memory ran out. Every task must be submitted. */
struct yk_task *yk_task_new(struct yk_event *event, size_t member, enum yk_step_kind kind);

/* Before a transfer's accesses: lets it overlap with the member's launches, where that is safe. */
void yk_task_choose_lane(struct yk_task *task, const struct yk_memory *root);

/* Both return false if memory ran out. */
bool yk_task_reads(struct yk_task *task, struct yk_memory *root, size_t place,
                   const struct yk_region *region);
bool yk_task_writes(struct yk_task *task, struct yk_memory *root, size_t place,
                    const struct yk_region *region);

/* Whether a step that is not over writes some of the bytes in that place. */
bool yk_task_is_writing(const struct yk_memory *root, size_t place, const struct yk_region *region);

/* The step runs as soon as those before it allow. With `planned` false it fails instead, and what
 * it should have written is spoiled. Takes NULL, and returns whether it is going to run. */
bool yk_task_submit(struct yk_task *task, bool planned);

/* Small host steps and direct launches get no worker: whoever leaves the lock takes one, runs it
 * outside, and retires it inside if it is over. */
struct yk_task *yk_task_take_direct(void);
bool yk_task_run_direct(struct yk_task *task);
void yk_task_retire_direct(struct yk_task *task);

/* The workers' handler. Takes the lock. */
void yk_task_finished(struct yk_step *step);
