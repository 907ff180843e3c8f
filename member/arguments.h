/* Gives a driver's kernel the arguments of a run. Private to member/. */
#pragma once

#include "member/step.h"

/* The member's build of it that takes the run's windows. */
struct yk_native_kernel *yk_step_kernel(const struct yk_step *run);

cl_int yk_step_set_arguments(const struct yk_step *run, struct yk_member *member,
                             const struct yk_hidden_argument *hidden);
