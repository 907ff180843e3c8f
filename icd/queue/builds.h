/* When the members other than the lead build a program. */
#pragma once

#include "icd/queue/launch.h"

/* Begins the builds that were of use to the last process, or would have been: after the lead's, as
 * some drivers do one at a time. Not under the lock. */
void yk_builds_foresee(struct yk_executable *executable);

/* Under the lock. The first sets what each willing member must build and compile before it can run
 * the launch, and the second follows the scheduler's decision. */
void yk_builds_price(const struct yk_launch *launch, struct yk_request *request);
void yk_builds_note(const struct yk_launch *launch, const struct yk_decision *decision);
