/* Decides which member runs which work-groups. Pure. */
#pragma once

#include "base/device_facts.h"
#include "scheduler/profile.h"

/* What to expect of a member before it has been timed. */
struct yk_prior {
    double operations_per_second;
    uint64_t groups_at_once;
};

struct yk_prior yk_prior_of(const struct yk_device_facts *facts);

struct yk_request {
    const struct yk_grid *grid;
    double work; /* operations per work-item */
    const struct yk_prior *priors;
    uint32_t able; /* a bit for each member that can run it; there is at least one */
    size_t lead;
    const char *whole_because; /* why it must not be split, or NULL */
    bool always;               /* split whenever that is safe, whether or not it pays */
    const double *ratios;      /* NULL: measured throughput decides */

    /* Why the slices cannot run side by side, or NULL. */
    const char *(*why_unsafe)(const struct yk_cut *cut, void *context);
    /* The seconds of copying that the cut needs before it can run. */
    double (*price)(const struct yk_cut *cut, void *context);
    void *context;
};

/* The launch's first round. */
struct yk_decision yk_schedule(struct yk_profile *profile, const struct yk_request *request);

/* The round after a trial, whose timings have been recorded. */
struct yk_decision yk_schedule_rest(struct yk_profile *profile, const struct yk_request *request,
                                    const struct yk_cut *trial);

/* A round for slices that were refused, by members that the request no longer counts as able. */
struct yk_decision yk_schedule_again(const struct yk_profile *profile,
                                     const struct yk_request *request,
                                     const struct yk_cut *refused);

/* How long the launch is expected to take whole, or 0 if it has never been timed. */
double yk_expected_seconds(const struct yk_profile *profile, const struct yk_request *request);
