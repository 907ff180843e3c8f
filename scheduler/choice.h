/* One launch's choice between the weights in force and a rival, as the policy's rules see it.
 * Private to scheduler/. */
#pragma once

#include "scheduler/candidate.h"

struct yk_choice {
    struct yk_profile *profile;
    const struct yk_request *request;
    struct yk_candidate *kept; /* of the weights in force */
    struct yk_candidate rival;
    struct yk_decision *decision; /* for what it says of builds */
    double seconds;               /* of a steady launch under those weights */
    double stride;                /* the part of a shift that is made at once */
    double noise;                 /* of their members' times, as a fraction */
};

bool yk_is_split(const double *weights);

double yk_computing_alone(const struct yk_choice *choice, size_t member);

/* What follows usually waits for the queue anyway. So an idle member can at best hide a launch's
 * computing, and that of as many more as its kernel has under way. Sending a tiny one there costs
 * more than that. */
double yk_choice_start(const struct yk_choice *choice, const double *weights);

/* When a launch would end: with the fetches that recur, and with none. */
double yk_choice_steady_end(const struct yk_choice *choice, const double *weights);
double yk_choice_end_in_place(const struct yk_choice *choice, const double *weights);

double yk_price_of(const struct yk_candidate *candidate);

/* Seconds for the footprints, unless the same cut has been examined before. */
double yk_choice_examining(const struct yk_choice *choice, const double *weights);

void yk_take_rival(struct yk_choice *choice, unsigned settling);

/* Returns whether it is safe. */
bool yk_examine_rival(struct yk_choice *choice);

/* A member's first launch costs a compilation. It is given one if what it should add repays that
 * within the horizon, or once the budget for learning does. */
uint32_t yk_eligible_members(const struct yk_choice *choice);

bool yk_may_split(const struct yk_choice *choice);
