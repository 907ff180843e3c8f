#include "scheduler/machine.h"

#include "base/array.h"

#include <math.h>

double yk_link_latency(const struct yk_link *link)
{
    return link->latency.count ? link->latency.median : YK_NOMINAL_LATENCY;
}

double yk_link_per_byte(const struct yk_link *link)
{
    return link->per_byte.count ? link->per_byte.median : 1 / YK_NOMINAL_BYTES_PER_SECOND;
}

static double row_bytes(const struct yk_link *link)
{
    return link->is_memory ? YK_CACHE_LINE : YK_NOMINAL_ROW_BYTES;
}

static double per_row(const struct yk_link *link)
{
    return link->per_row.count ? link->per_row.median : row_bytes(link) * yk_link_per_byte(link);
}

/* The latency may be mostly that of waking a thread, which the ranges of one copy share. */
static double per_range(const struct yk_link *link)
{
    return link->per_range.count ? link->per_range.median
                                 : fmin(yk_link_latency(link), YK_NOMINAL_LATENCY);
}

/* A copy tells of the term that makes up most of it on a nominal link. */
void yk_link_record(struct yk_link *link, const struct yk_load *load, double seconds)
{
    const double byte = 1 / YK_NOMINAL_BYTES_PER_SECOND;
    const struct term {
        struct yk_estimate *estimate;
        double count, nominal, each;
        double least; /* of the time, however much the others explain */
    } terms[] =
        {
            {&link->latency, 1, YK_NOMINAL_LATENCY, yk_link_latency(link), 1.0 / YK_MOST_PIECES},
            {&link->per_byte, (double)load->bytes, byte, yk_link_per_byte(link), 0.5},
            {&link->per_row, (double)load->rows, row_bytes(link) * byte, per_row(link),
             1.0 / YK_MOST_PIECES},
            {&link->per_range, (double)load->ranges, YK_NOMINAL_LATENCY, per_range(link),
             1.0 / YK_MOST_PIECES},
        },
      *most = terms;
    double explained = 0;
    for (const struct term *term = terms; term < terms + YK_COUNT(terms); term++) {
        most = term->count * term->nominal > most->count * most->nominal ? term : most;
        explained += term->count * term->each;
    }
    double own = seconds - explained + most->count * most->each;
    yk_estimate_add_price(most->estimate, fmax(own, seconds * most->least), most->count,
                          most->each);
}

double yk_link_seconds(const struct yk_link *link, const struct yk_load *load)
{
    return (double)load->bytes * yk_link_per_byte(link) + (double)load->rows * per_row(link) +
           (double)load->ranges * per_range(link) + (double)load->copies * yk_link_latency(link);
}

double yk_fixed_seconds(const struct yk_member_model *model)
{
    return model->fixed.count ? model->fixed.median : YK_NOMINAL_LATENCY;
}

struct yk_member_model yk_model_of(const struct yk_device_facts *facts)
{
    bool is_cpu = facts->type == YK_DEVICE_CPU || facts->simulated;
    uint64_t groups =
        (uint64_t)YK_MAX(yk_cores_of(facts), 1) * (is_cpu ? 1 : YK_GROUPS_PER_GPU_UNIT);
    double hertz = 1e6 * (facts->megahertz ? facts->megahertz : 1000);
    return (struct yk_member_model){
        .operations_per_second = (double)groups * hertz * YK_OPERATIONS_PER_CYCLE,
        .groups_at_once = groups,
        .link.is_memory = facts->type == YK_DEVICE_CPU,
    };
}

double yk_traffic_seconds(const struct yk_machine *machine, const struct yk_traffic *traffic)
{
    static const struct yk_link nominal;
    double in = 0, out = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        const struct yk_link *link = machine ? &machine->members[m].link : &nominal;
        if (traffic->in[m].bytes || traffic->out[m].bytes) {
            in = fmax(in, yk_link_seconds(link, &traffic->in[m]));
            out = fmax(out, yk_link_seconds(link, &traffic->out[m]));
        }
    }
    return in + out;
}

static uint64_t in_bytes(double seconds, double per_byte)
{
    return (uint64_t)fmin(1 + seconds / per_byte, (double)YK_REGION_LIMIT);
}

uint64_t yk_chunk_cost(const struct yk_machine *machine, size_t member)
{
    double per_byte = yk_link_per_byte(&machine->host);
    if (member == YK_NO_MEMBER)
        return in_bytes(YK_HAND_OFF_SECONDS, per_byte);
    const struct yk_member_model *model = &machine->members[member];
    return in_bytes(YK_HAND_OFF_SECONDS / (double)machine->host_threads +
                        yk_link_latency(&model->link) + yk_fixed_seconds(model),
                    fmax(per_byte, yk_link_per_byte(&model->link)));
}

uint64_t yk_staging_cost(const struct yk_machine *machine, size_t member)
{
    const struct yk_member_model *model = &machine->members[member];
    return in_bytes(YK_SPLIT_SECONDS + yk_fixed_seconds(model), yk_link_per_byte(&model->link));
}
