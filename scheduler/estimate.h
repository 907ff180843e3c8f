/* The last few measurements of one quantity. Pure. */
#pragma once

#include "scheduler/tuning.h"

#include <stdbool.h>

/* All zeroes: there are none, and the figures are 0. */
struct yk_estimate {
    float samples[YK_SAMPLE_WINDOW]; /* newest first */
    unsigned count;
    bool outdated; /* the next sample replaces them all */

    float median; /* shrugs off a disturbed launch */
    float mean;   /* without the largest, so that what happens only once does not count */

    /* Over many windows: the median, and how far a sample tends to be from it, as a fraction. */
    float usual, noise;
    unsigned age;
};

void yk_estimate_add(struct yk_estimate *estimate, double value);

/* The same, of so many units that took `seconds`. A high price prevents the samples that would
 * correct it, so a first one raises `expected` only by what no stall explains. */
void yk_estimate_add_price(struct yk_estimate *estimate, double seconds, double units,
                           double expected);
