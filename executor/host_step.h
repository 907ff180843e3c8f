/* Carries out the steps, and the phases, that need no driver. */
#pragma once

#include "base/step.h"

/* A timed one that touches new memory is cold: the system then takes several times as long as the
 * copy. */
void yk_step_run_on_host(struct yk_step *step);
