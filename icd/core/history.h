/* One kernel's profiles, by size of launch, and their way to and from the disk cache. */
#pragma once

#include "icd/core/object.h"
#include "scheduler/profile.h"

struct yk_analysis;
struct yk_device;
struct yk_history; /* an object: see yk_retain */

/* A profile, with the reference that keeps it alive. All zeroes is none. */
struct yk_profile_reference {
    struct yk_history *history;
    struct yk_profile *profile;
};

/* Reads what is stored for that kernel on these members; without an analysis, nothing is stored.
 * Not under the graph's lock. NULL if memory ran out. */
struct yk_history *yk_history_open(const struct yk_analysis *analysis, const char *kernel);

/* Under the graph's lock. NULL if memory ran out. */
struct yk_profile *yk_history_profile(struct yk_history *history, uint64_t key);
void yk_profile_refer(struct yk_profile_reference *reference, struct yk_profile_reference to);

/* The links and the priors belong to no kernel. Before any command. */
void yk_history_restore_machine(struct yk_device *device);

/* At exit, under the graph's lock: stores those, and the histories that are still open. */
void yk_history_store_all(void);
