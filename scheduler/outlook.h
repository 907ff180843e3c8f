/* What a program's past says of the members that should build it. Pure. */
#pragma once

#include "scheduler/profile.h"

struct yk_outlook {
    uint32_t used, wanted; /* members that have had work; that would have, had they built it */
    double missed;         /* seconds lost for want of those, since they last built it */
    double notice;         /* seconds from the lead's build to the latest of those launches */
    double longest_build; /* of the lead's, whose driver may have had the later ones in its cache */
};

/* Of a launch that is planned so long after the lead has built the program. */
void yk_outlook_note(struct yk_outlook *outlook, const struct yk_decision *decision, double age);

/* As a process builds the program: returns the members that should do so at once, and starts
 * the new process's record. */
uint32_t yk_outlook_renew(struct yk_outlook *outlook);
