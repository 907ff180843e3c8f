/* Runs a launch a second time, whole and on copies, and compares the results.
 *
 * The second run is of the application's own source, built by the lead, and takes every argument
 * whole. So it owes nothing to footprints, directives or the rewriting. */
#pragma once

#include "icd/queue/launch.h"
#include "icd/queue/verify_log.h"

/* Whether verifying is on, and the launch could be split. */
bool yk_verify_wants(const struct yk_launch *launch);

/* As yk_enqueue, for a launch of that kernel. The event completes after the comparison. */
struct yk_event *yk_verify_enqueue(struct yk_queue *queue, cl_command_type type,
                                   struct yk_launch *launch, const struct yk_kernel *kernel,
                                   struct yk_event *const *waits, size_t wait_count);

/* Around every other enqueue, so that none comes between the commands of a verified launch. */
void yk_verify_lock(void);
void yk_verify_unlock(void);

/* While verifying, zeroes a new root that has no contents: each run would see other garbage in
 * bytes that nobody wrote. Returns false if memory ran out. */
bool yk_verify_blank(struct yk_memory *memory);
