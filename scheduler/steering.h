/* Decides when better weights are worth what it takes to change to them. Pure. */
#pragma once

#include "scheduler/scheduler.h"

/* A change of weights must gain this fraction of a launch, over and above the noise. */
#define YK_LEAST_GAIN 0.015

/* Seconds a launch that the target would save over the weights in force. */
double yk_gain_of(const struct yk_profile *profile, const struct yk_request *request,
                  const double *target);

/* Counts the gain as forgone, and returns whether it is time to move the data for that cut. */
bool yk_move_pays(struct yk_profile *profile, const struct yk_request *request,
                  const struct yk_cut *moved, double gain);

/* Puts the target in force, for other kernels to follow. */
void yk_lead_to(struct yk_profile *profile, const double *target);

/* Whether the split in force is too far from these weights to tell what it can gain. */
bool yk_is_finding_balance(const struct yk_profile *profile, const double *balanced);

/* Once a launch: changes to the target, or towards it, if the time has come. Spoils the target. */
void yk_reconsider(struct yk_profile *profile, const struct yk_request *request, double *target,
                   bool loose);

/* Takes the cut of the kernel that wrote its data, if that pays. Returns whether it did. */
bool yk_follow_data(struct yk_profile *profile, const struct yk_request *request);
