/* Running a program on YokeCL, for other commands than `yokecl run`. */
#pragma once

#include <cJSON.h>

/* Returns the sum of its processes' reports, or NULL after saying what went wrong. `status` is as
 * from waitpid, and stays as it is if the program was never tried. */
cJSON *yk_run_for_report(char **program, int *status);
