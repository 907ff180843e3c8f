/* Books what has ended: in the report, the timeline and the log. Under the lock. */
#pragma once

#include "icd/queue/device.h"

void yk_account_step(const struct yk_step *step);

/* Names the timeline's lanes. */
void yk_account_open_trace(const struct yk_device *device);
