/* Whether the user asks for verifying, and where its verdicts go. Any thread. */
#pragma once

#include "report/report.h"

bool yk_verifying(void);
/* The same, once, with the report that will say why nothing was compared. */
bool yk_verify_open(struct yk_report *report);
double yk_verify_tolerance(void);

enum yk_verdict_kind {
    YK_SAME,
    YK_DIFFERENT,
    YK_NOT_COMPARED,
};

/* Of one split launch. `text` is one line, which says what differs or what stood in the way.
 * `origin` is another, which names the members of a difference. */
void yk_give_verdict(enum yk_verdict_kind kind, const char *text, const char *origin);
