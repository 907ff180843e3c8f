/* Runs a program so that, to a shell or a supervisor, it seems to have been started directly. */
#pragma once

#include <stdbool.h>

/* Passes signals on until the program ends. `status` is as from waitpid. If the program cannot be
 * started, it says why, sets the status that a shell would give, and returns false. */
bool yk_child_run(char *const *arguments, int *status);

/* Returns the program's exit status, or ends this process by the signal that ended the program. */
int yk_child_imitate(int status);
