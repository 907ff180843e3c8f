/* Predicts times from a profile, and finds the weights under which a launch ends soonest. Pure. */
#pragma once

#include "scheduler/scheduler.h"

double yk_operations(const struct yk_request *request);

/* The able members that have been timed. */
uint32_t yk_timed_members(const struct yk_profile *profile, const struct yk_request *request);

/* Seconds that the launch takes under the weights, which add up to 1: with the copies that recur,
 * and without. */
double yk_predict(const struct yk_profile *profile, const struct yk_request *request,
                  const double *weights);
double yk_predict_computing(const struct yk_profile *profile, const struct yk_request *request,
                            const double *weights);

/* The member among `members` that is quickest alone, and its time. */
size_t yk_quickest(const struct yk_profile *profile, const struct yk_request *request,
                   uint32_t members, double *seconds);

/* Weights under which `members` finish together. Unless the request says always, a member that
 * would add too little is left out. */
void yk_balance(const struct yk_profile *profile, const struct yk_request *request,
                uint32_t members, double *weights);
