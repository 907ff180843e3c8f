/* A step, with the earlier steps that it must wait for because they touch the same bytes.
 * Under the graph's lock, except where noted. */
#pragma once

#include "icd/core/graph.h"
#include "icd/core/memory.h"
#include "member/step.h"

#define YK_NO_MEMBER SIZE_MAX

struct yk_task {
    struct yk_step step;
    struct yk_event *event;
    size_t member; /* YK_NO_MEMBER for the host */
    size_t slice;  /* of a run */
    /* Its place becomes the holder of what it writes only once it has run, and a refusal is no
     * failure. Nothing may be planned on top of it. */
    bool tentative;

    size_t blockers;
    bool handed_over;
    struct yk_task **followers;
    size_t follower_count, follower_capacity;
    struct yk_access *accesses;
    struct yk_task *next_ready;
};

/* NULL if memory ran out. Every task must be submitted. */
struct yk_task *yk_task_new(struct yk_event *event, size_t member, enum yk_step_kind kind);

/* Both return false if memory ran out. */
bool yk_task_reads(struct yk_task *task, struct yk_memory *root, size_t place,
                   const struct yk_region *region);
bool yk_task_writes(struct yk_task *task, struct yk_memory *root, size_t place,
                    const struct yk_region *region);

/* The step runs as soon as those before it allow. With `planned` false it fails instead, and what
 * it should have written is spoiled. Takes NULL, and returns whether it is going to run. */
bool yk_task_submit(struct yk_task *task, bool planned);

/* Makes tasks that bring the bytes to the place, and tasks for a fill's leftovers. */
bool yk_task_fetch(struct yk_event *event, struct yk_memory *root, size_t place,
                   const struct yk_region *need);
bool yk_task_fill(struct yk_event *event, struct yk_memory *root, const struct yk_region *region,
                  const struct yk_fill_pattern *pattern);

/* Small host steps get no worker: whoever leaves the lock takes one, runs it outside, and retires
 * it inside. */
struct yk_task *yk_task_take_small(void);
void yk_task_run_small(struct yk_task *task);
void yk_task_retire(struct yk_task *task);

/* The workers' handler. Takes the lock. */
void yk_task_finished(struct yk_step *step);
