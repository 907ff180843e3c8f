/* The OpenCL program that `yokecl profile` runs when it is given none. */
#pragma once

/* Its compute-bound kernel. */
#define YK_EXERCISE_KERNEL "compute"

/* Returns the exit status. */
int yk_exercise(void);
