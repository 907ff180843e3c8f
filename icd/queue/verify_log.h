/* Whether the user asks for verifying, and where its verdicts go. Any thread. */
#pragma once

#include <stdbool.h>

bool yk_verifying(void);
double yk_verify_tolerance(void);

enum yk_verdict_kind {
    YK_SAME,
    YK_DIFFERENT,
    YK_NOT_COMPARED,
};

/* Of one split launch. `text` is one line, which says what differs or what stood in the way. */
void yk_give_verdict(enum yk_verdict_kind kind, const char *text);
