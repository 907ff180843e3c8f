/* Adds up the reports of several processes, and says in words what they hold. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stdio.h>

/* A number in a report; 0 if there is none by that key. */
double yk_number_at(const cJSON *object, const char *key);

/* A report of nothing; NULL if memory ran out. */
cJSON *yk_summary_new(void);

/* Members and kernels of the same name are summed, and the most costly kernel stays first. Returns
 * false if memory ran out. */
bool yk_summary_add(cJSON *total, const cJSON *report);

void yk_summary_print(const cJSON *total, size_t processes, FILE *stream);
