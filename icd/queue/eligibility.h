/* Which members can run a launch, and why the others cannot. */
#pragma once

#include "icd/queue/launch.h"

/* The first sets `willing` by the kernel and its arguments, and the second narrows it by the grid.
 * Both note why a member is left out. */
void yk_launch_weigh_arguments(struct yk_launch *launch, const struct yk_kernel *kernel);
void yk_launch_weigh_groups(struct yk_launch *launch);

/* The most work-items that the member takes in a group of that kernel. */
uint64_t yk_group_limit(const struct yk_entry *entry, const struct yk_member *member);

/* Those of the willing whose drivers have not refused its like, by what is known now. Under the
 * lock. */
uint32_t yk_launch_able_members(const struct yk_launch *launch, uint32_t failing);

/* Of a member that is not among its plan's able ones. Under the lock. */
struct yk_absence yk_launch_absence(const struct yk_launch *launch, size_t member,
                                    uint32_t failing);

/* Whether it could have that buffer or image. */
bool yk_member_takes(const struct yk_member *member, const struct yk_storage *storage);
