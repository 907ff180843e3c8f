/* The rule on learning: tries of what the model doubts, within a budget. Private to scheduler/. */
#pragma once

#include "scheduler/choice.h"

/* A rival is tried once what that may lose is within the budget, and half as often each time. A
 * split's data is disturbed only for a rival that may really be quicker. */
void yk_try_rival(struct yk_choice *choice);

/* A try that has not won is undone at once, as the way back was part of its price; and early, if it
 * has plainly lost. */
bool yk_end_try(struct yk_choice *choice);
