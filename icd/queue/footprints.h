/* Asks the analysis what a launch touches and costs. Under the lock. */
#pragma once

#include "icd/queue/launch.h"

/* Makes its shape fit for layouts. */
void yk_launch_set_key(struct yk_launch *launch);

/* Operations per work-item; 0 if memory ran out. */
double yk_launch_work(struct yk_launch *launch);
