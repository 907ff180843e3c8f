#include "scheduler/samples.h"

#include "base/array.h"

#include <math.h>

/* This many samples in a row, all this far to one side, mean that the quantity has changed. */
#define DRIFT_SAMPLES 4
#define DRIFT_FACTOR 1.4

static bool has_drifted(const struct yk_samples *samples)
{
    unsigned above = 0, below = 0;
    for (unsigned i = 0; i < DRIFT_SAMPLES && samples->count > 2 * DRIFT_SAMPLES; i++) {
        above += samples->values[i] > samples->median * DRIFT_FACTOR;
        below += samples->values[i] < samples->median / DRIFT_FACTOR;
    }
    return above == DRIFT_SAMPLES || below == DRIFT_SAMPLES;
}

void yk_samples_add(struct yk_samples *samples, double value)
{
    memmove(samples->values + 1, samples->values, sizeof samples->values - sizeof(float));
    samples->values[0] = (float)value;
    samples->count = samples->outdated ? 1 : YK_MIN(samples->count + 1, YK_SAMPLE_WINDOW);
    samples->usual_count =
        samples->outdated ? 1 : YK_MIN(samples->usual_count + 1, YK_USUAL_WINDOW);
    samples->outdated = false;
    if (has_drifted(samples))
        samples->count = DRIFT_SAMPLES;

    float sorted[YK_SAMPLE_WINDOW] = {0}, sum = 0;
    unsigned count = samples->count;
    for (unsigned i = 0; i < count; i++) {
        unsigned at = i;
        for (; at > 0 && sorted[at - 1] > samples->values[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = samples->values[i];
    }
    for (unsigned i = 0; i + 1 < count; i++)
        sum += sorted[i];
    /* Disturbances only ever add time, so of two middle values the lesser is nearer the truth. */
    samples->median = sorted[(count - 1) / 2];
    samples->usual += (samples->median - samples->usual) / (float)samples->usual_count;
    samples->mean = count > 1 ? sum / (float)(count - 1) : sorted[0];
    float spread = sorted[count - 1 - count / 4] - sorted[count / 4];
    samples->error = samples->median > 0 ? spread / sqrtf((float)count) / samples->median : 0;
}
