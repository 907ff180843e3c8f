/* Decides when to find out what a profile does not know, or no longer knows. Pure. */
#pragma once

#include "scheduler/scheduler.h"

/* Below this, a bad guess at the weights costs less than streaming does. */
#define YK_STREAM_SECONDS 10e-3

/* The timed members. Before there are any, the lead counts: it needs no trial to be used. */
uint32_t yk_usable_members(const struct yk_profile *profile, const struct yk_request *request);

/* What the launch takes on the quickest of them, and the most that it may plausibly take. */
double yk_whole_seconds(const struct yk_profile *profile, const struct yk_request *request,
                        size_t *quickest);
double yk_feared_seconds(const struct yk_profile *profile, const struct yk_request *request,
                         size_t *quickest);

/* Untimed members that are worth a slice now. */
uint32_t yk_members_to_try(const struct yk_profile *profile, const struct yk_request *request);

void yk_forget_stale_samples(struct yk_profile *profile, const struct yk_request *request);

/* Whether this one launch of a split should run as `whole`, to see that splitting still gains. */
bool yk_is_time_to_compare(struct yk_profile *profile, const struct yk_request *request, bool loose,
                           struct yk_cut *whole);

/* Sets the weights of a launch that runs whole. */
void yk_choose_one(struct yk_profile *profile, const struct yk_request *request);
