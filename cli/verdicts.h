/* The verdicts of `yokecl run --verify`, which each process appends to one file. */
#pragma once

#include <stdbool.h>

/* Makes the file and sets the environment. Says why and returns false on failure. */
bool yk_verdicts_ask_for(const char *path, const char *tolerance);

/* Prints their sum to standard error and removes the file. Returns whether all is well. */
bool yk_verdicts_sum_up(const char *path);
