#include "scheduler/estimate.h"

#include "base/array.h"

#include <math.h>

void yk_estimate_add(struct yk_estimate *estimate, double value)
{
    float *samples = estimate->samples;
    bool fresh = estimate->outdated || estimate->count == 0;
    estimate->age =
        YK_MIN(estimate->age + 1, YK_SAMPLE_WINDOW * YK_SAMPLE_WINDOW * YK_SAMPLE_WINDOW);
    if (!fresh && estimate->usual > 0) {
        double distance = fmin(fabs(value / estimate->usual - 1), YK_DISTURBANCE - 1);
        estimate->noise += ((float)distance - estimate->noise) / (float)estimate->age;
    }
    memmove(samples + 1, samples, sizeof estimate->samples - sizeof *samples);
    samples[0] = (float)value;
    unsigned count = estimate->count = fresh ? 1 : YK_MIN(estimate->count + 1, YK_SAMPLE_WINDOW);
    estimate->outdated = false;

    float sorted[YK_SAMPLE_WINDOW] = {0}, sum = 0;
    for (unsigned i = 0; i < count; i++) {
        unsigned at = i;
        for (; at > 0 && sorted[at - 1] > samples[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = samples[i];
    }
    for (unsigned i = 0; i + 1 < count; i++)
        sum += sorted[i];
    /* Disturbances only ever add time, so of two middle values the lesser is nearer the truth. */
    estimate->median = sorted[(count - 1) / 2];
    estimate->mean = count > 1 ? sum / (float)(count - 1) : sorted[0];
    estimate->usual += (estimate->median - estimate->usual) /
                       (float)(count < YK_SAMPLE_WINDOW ? 1 : estimate->age);
}

void yk_estimate_add_price(struct yk_estimate *estimate, double seconds, double units,
                           double expected)
{
    yk_estimate_add(estimate, seconds / units);
    /* An outdated sample is still a witness. */
    expected = fmax(expected, estimate->samples[1]);
    if (estimate->count == 1)
        estimate->median = estimate->mean = estimate->usual =
            (float)fmin(seconds / units, fmax((seconds - YK_STALL_SECONDS) / units, expected));
}
