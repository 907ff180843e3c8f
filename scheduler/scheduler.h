/* Decides which member runs which work-groups. Pure. docs/scheduling.md has the model. */
#pragma once

#include "scheduler/profile.h"

/* What the slices of a cut mean to each other, and what they lack. */
struct yk_fitness {
    const char *why_unsafe; /* or NULL if they can run side by side */
    bool independent;       /* none touches what another changes, or relies on an order */
    bool synchronises, merges;
    struct yk_traffic traffic, merging; /* before it can run, and after each time that it has */
};

struct yk_request {
    const struct yk_machine *machine;
    const struct yk_grid *grid;
    double work;         /* operations per work-item */
    double guessed_work; /* the part of that which depends on data */
    uint32_t able;       /* a bit for each member that can run it; there is at least one */
    double preparing[YK_MAX_MEMBERS]; /* seconds that each would first have to build and compile */
    uint32_t unbuilt;                 /* those that have not built the program */
    double ready_in;           /* seconds until the launches that it depends on should be over */
    const char *whole_because; /* why it must not be split, or NULL */
    bool pinned;               /* then it also stays on the lead, or the largest ratio's member */
    bool indivisible;          /* nor may it be cut into pieces on one member */
    bool always;               /* split whenever that is safe, whether or not it pays */
    bool curious;              /* time every member, whatever that costs */
    const double *ratios;      /* NULL: measured throughput decides */
    const struct yk_profile *neighbour; /* of another kernel that has just written its data */

    /* Fills in a zeroed fitness. */
    void (*judge)(const struct yk_cut *cut, struct yk_fitness *fitness, void *context);
    /* Fills in a zeroed misfit with the neighbour's data, for a cut that has been judged. */
    void (*locate)(const struct yk_cut *cut, struct yk_misfit *misfit, void *context);
    void *context;
};

/* Whether the launch should wait for the times of those that are under way. */
bool yk_wants_timings(const struct yk_profile *profile, const struct yk_request *request);

void yk_schedule(struct yk_profile *profile, const struct yk_request *given,
                 struct yk_decision *decision);

/* Sets the speeds of the members that the profile has timed, beside that of the first of them, and
 * each one's share of their sum. */
void yk_calibrate(struct yk_machine *machine, const struct yk_profile *profile, double *shares);
