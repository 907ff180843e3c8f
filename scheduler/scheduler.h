/* Decides which member runs which work-groups. Pure. */
#pragma once

#include "base/device_facts.h"
#include "scheduler/profile.h"

/* Where timings must not decide, as with fixed ratios, a launch of fewer is too small to split. */
#define YK_FEW_OPERATIONS 1e5

/* What to expect of a member before it has been timed. */
struct yk_prior {
    double operations_per_second;
    uint64_t groups_at_once;
    bool measured; /* by `yokecl profile`, not guessed from the device's figures */
};

struct yk_prior yk_prior_of(const struct yk_device_facts *facts);

/* Sets the priors of the members that the profile has timed, beside that of the first of them. */
void yk_calibrate_priors(struct yk_prior priors[YK_MAX_MEMBERS], const struct yk_profile *profile);

/* What the slices of a cut mean to each other. */
struct yk_fitness {
    const char *why_unsafe; /* or NULL if they can run side by side */
    double merge_seconds;   /* to bring their writes together, after every launch */
    bool independent;       /* none touches what another changes */
    bool loose; /* a boundary can shift in every launch, and no more bytes move for it */
};

struct yk_request {
    const struct yk_grid *grid;
    double work; /* operations per work-item */
    bool work_is_guessed;
    const struct yk_prior *priors;
    uint32_t able; /* a bit for each member that can run it; there is at least one */
    size_t lead;
    const char *whole_because; /* why it must not be split, or NULL */
    bool pinned;               /* then it also stays on the lead, or the largest ratio's member */
    bool always;               /* split whenever that is safe, whether or not it pays */
    bool curious;              /* time every member, whatever that costs */
    const double *ratios;      /* NULL: measured throughput decides */
    const struct yk_profile *neighbour; /* of another kernel that wrote its data, or NULL */

    struct yk_fitness (*judge)(const struct yk_cut *cut, void *context);
    double judge_seconds; /* what that takes for a cut that is new */
    /* Adds the copies that the cut needs before it can run. */
    void (*quote)(const struct yk_cut *cut, struct yk_traffic *traffic, void *context);
    const struct yk_link *links;
    void *context;
};

void yk_schedule(struct yk_profile *profile, const struct yk_request *given,
                 struct yk_decision *decision);
