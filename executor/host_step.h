/* Carries out the steps, and the phases, that need no driver. */
#pragma once

#include "base/step.h"

void yk_step_run_on_host(const struct yk_step *step);
