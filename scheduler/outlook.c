#include "scheduler/outlook.h"

#include <math.h>

void yk_outlook_note(struct yk_outlook *outlook, const struct yk_decision *decision, double age)
{
    for (size_t s = 0; s < decision->cut.count; s++)
        outlook->used |= 1U << decision->cut.slices[s].member;
    outlook->wanted |= decision->wanted;
    outlook->missed += decision->missed;
    outlook->notice = decision->wanted ? age : outlook->notice;
}

/* The rule on moving data, over processes. A first build is taken to find no cache. What outlasts
 * the process keeps it from ending, and the rest has only to be worth finding out. */
uint32_t yk_outlook_renew(struct yk_outlook *outlook)
{
    double price = fmax(outlook->longest_build - outlook->notice, 0) +
                   YK_LEARNING_BUDGET * outlook->longest_build;
    uint32_t fresh = outlook->wanted & ~outlook->used;
    bool pays = outlook->missed >= price;
    uint32_t members = outlook->used | (pays ? fresh : 0);
    *outlook = (struct yk_outlook){.missed = fresh && !pays ? outlook->missed : 0,
                                   .longest_build = outlook->longest_build};
    return members;
}
