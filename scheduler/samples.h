/* The last few measurements of one quantity. Pure. */
#pragma once

#include <stdbool.h>

#define YK_SAMPLE_WINDOW 11
#define YK_USUAL_WINDOW 1000

/* All zeroes: there are none, and the figures are 0. */
struct yk_samples {
    float values[YK_SAMPLE_WINDOW]; /* newest first */
    unsigned count;
    bool outdated; /* the next sample replaces them all */

    float median; /* shrugs off a disturbed launch */
    float error;  /* the median's likely one, as a fraction of it */
    float mean;   /* without the largest, so that what happens only once does not count */

    float usual; /* the median, averaged over all that was added since they were last outdated */
    unsigned usual_count;
};

void yk_samples_add(struct yk_samples *samples, double value);
