/* Chooses the weights of a launch that has no ratios: the candidate that ends first, and two rules
 * beside it, on moving data and on learning. Pure. */
#pragma once

#include "scheduler/candidate.h"

/* Reviews the weights in force, and gives the candidate that they make. */
void yk_choose_weights(struct yk_profile *profile, const struct yk_request *request,
                       struct yk_candidate *chosen, struct yk_decision *decision);
