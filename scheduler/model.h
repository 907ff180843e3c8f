/* The cost model: what a launch takes under some weights, and the weights that end it soonest. */
#pragma once

#include "scheduler/scheduler.h"

double yk_operations(const struct yk_request *request);

/* Seconds per operation of a member's computing, measured or else expected. */
double yk_computing_rate(const struct yk_profile *profile, const struct yk_request *request,
                         size_t member, bool split);

/* The seconds of a launch under weights that add up to 1, once its data is where they want it: with
 * the fetches that recur, or without any. */
double yk_predict(const struct yk_profile *profile, const struct yk_request *request,
                  const double *weights, bool fetches);
double yk_predict_whole(const struct yk_profile *profile, const struct yk_request *request,
                        size_t member);

/* The seconds until those members could all have begun. */
double yk_start_of(const struct yk_request *request, uint32_t members);

/* Weights under which `members` finish together. Unless the request says always, a member that
 * would add too little is left out. */
void yk_balance(const struct yk_profile *profile, const struct yk_request *request,
                uint32_t members, double *weights);

/* The weights that the split in force should shift to, and the seconds that it should then take. */
double yk_rebalance(const struct yk_profile *profile, const struct yk_request *request,
                    double *weights);
