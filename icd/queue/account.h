/* Books what has ended: in the report, the timeline and the log. Under the lock. */
#pragma once

#include "icd/queue/launch.h"

void yk_account_step(const struct yk_step *step);

/* Once for each launch, as it is planned: the members that cannot run it. */
void yk_account_absences(const struct yk_launch *launch);

/* Names the timeline's lanes. */
void yk_account_open_trace(const struct yk_device *device);
