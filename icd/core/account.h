/* Books a finished step: in the report, the timeline and the link's model. Under the graph's lock.
 */
#pragma once

#include "icd/core/device.h"
#include "icd/core/task.h"

void yk_account_step(const struct yk_task *task);

/* Names the timeline's lanes. */
void yk_account_open_trace(const struct yk_device *device);
