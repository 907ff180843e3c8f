#include "scheduler/link.h"

#include "base/array.h"

/* Rows of a rect cost little each, but make a strided cut lose to a contiguous one. */
#define ROW_SECONDS 100e-9

struct yk_link yk_link_nominal(void)
{
    return (struct yk_link){.seconds_per_byte = 1 / 8e9, .seconds_per_copy = 10e-6};
}

/* A busy machine makes a copy look far slower than it was, but never quicker. */
static double approach(double known, double seen)
{
    return known + (YK_MIN(seen, 1.5 * known) - known) / 4;
}

void yk_link_record(struct yk_link *link, uint64_t bytes, double seconds)
{
    double carrying = (double)bytes * link->seconds_per_byte;
    if (bytes >= 256 << 10) {
        double seen = seconds / (double)bytes;
        link->seconds_per_byte = link->measured ? approach(link->seconds_per_byte, seen) : seen;
        link->measured = true;
    } else if (bytes <= 16 << 10) {
        link->seconds_per_copy =
            approach(link->seconds_per_copy, YK_MAX(seconds - carrying, seconds / 2));
    }
}

double yk_link_seconds(const struct yk_link *link, const struct yk_load *load)
{
    return (double)load->bytes * link->seconds_per_byte +
           (double)load->copies * link->seconds_per_copy + (double)load->rows * ROW_SECONDS;
}

double yk_traffic_seconds(const struct yk_link links[YK_MAX_MEMBERS],
                          const struct yk_traffic *traffic)
{
    double in = 0, out = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        in = YK_MAX(in, yk_link_seconds(&links[m], &traffic->in[m]));
        out = YK_MAX(out, yk_link_seconds(&links[m], &traffic->out[m]));
    }
    return in + out;
}
