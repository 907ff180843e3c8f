/* The tolerance of verifying, as the command and the environment give it. */
#pragma once

#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* Takes a finite number of at least 0, with a decimal point whatever the application's locale. */
static inline bool yk_parse_tolerance(const char *text, double *tolerance)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
    if (!plain)
        return false;
    char *end;
    double number = strtod_l(text, &end, plain);
    freelocale(plain);
    if (end == text || *end || !isfinite(number) || number < 0)
        return false;
    *tolerance = number;
    return true;
}
