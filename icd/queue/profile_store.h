/* One kernel's profiles, by size of launch, and their way to and from the disk cache. */
#pragma once

#include "scheduler/outlook.h"

struct yk_analysis;
struct yk_device;
struct yk_profiles;

/* Reads what is stored for that kernel on these members; without an analysis, nothing is stored.
 * NULL if memory ran out. Closing stores them, and takes NULL. Neither under the lock. */
struct yk_profiles *yk_profiles_open(const struct yk_analysis *analysis, const char *kernel);
void yk_profiles_close(struct yk_profiles *profiles);

/* Under the lock. NULL if memory ran out. */
struct yk_profile *yk_profiles_find(struct yk_profiles *profiles, uint64_t key);

/* What is opened under a name that is no kernel's holds only this, for the whole program. */
struct yk_outlook *yk_profiles_outlook(struct yk_profiles *profiles);

/* The members' links and speeds belong to no kernel. Before any command. */
void yk_profiles_restore_machine(struct yk_device *device);

/* At exit, under the lock: stores those, and the profiles that are still open. */
void yk_profiles_store_all(void);
