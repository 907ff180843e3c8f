#include "icd/queue/witness.h"

#include "base/array.h"

#include <stdio.h>

struct writes {
    const struct yk_buffer *buffer;
    struct yk_region by[YK_MAX_MEMBERS];
    struct yk_footprint reduced; /* by all */
};

struct yk_witness {
    struct yk_object object;
    uint32_t ran;
    size_t count;
    struct writes writes[];
};

static void clear_witness(void *object)
{
    struct yk_witness *witness = object;
    for (size_t b = 0; b < witness->count; b++) {
        YK_EACH_BIT(m, witness->ran)
            yk_region_clear(&witness->writes[b].by[m]);
        yk_footprint_clear(&witness->writes[b].reduced);
    }
}

struct yk_witness *yk_witness_new(const struct yk_launch *launch)
{
    const struct yk_shape *shape = &launch->task.shape;
    struct yk_witness *witness = yk_object_new(
        YK_OBJECT_INTERNAL, sizeof *witness + shape->buffer_count * sizeof *witness->writes,
        clear_witness);
    for (; witness && witness->count < shape->buffer_count; witness->count++)
        witness->writes[witness->count].buffer = shape->buffers[witness->count];
    return witness;
}

/* Where memory runs out, a difference is only laid to all who ran. */
void yk_witness_note(struct yk_witness *witness, const struct yk_shape *shape,
                     const struct yk_step *run)
{
    witness->ran |= 1U << run->member;
    struct yk_footprint *sums = calloc(witness->count + 1, sizeof *sums);
    bool good = sums && shape->add_footprints(shape, &run->box, sums);
    for (size_t b = 0; sums && b < witness->count; b++) {
        struct yk_region *written = &witness->writes[b].by[run->member];
        good = good && yk_region_add(written, &sums[b].written);
        for (size_t i = 0; good && i < sums[b].reduction_count; i++) {
            const struct yk_combined *each = &sums[b].reductions[i];
            good = yk_region_add(written, &each->region) &&
                   yk_footprint_add_reduction(&witness->writes[b].reduced, each->combination,
                                              each->width, &each->region);
        }
        yk_footprint_clear(&sums[b]);
    }
    free(sums);
}

const struct yk_combined *yk_witness_reduction(const struct yk_witness *witness,
                                               const struct yk_buffer *buffer, uint64_t byte)
{
    for (size_t b = 0; b < witness->count; b++) {
        const struct yk_footprint *reduced = &witness->writes[b].reduced;
        for (size_t i = 0; witness->writes[b].buffer == buffer && i < reduced->reduction_count; i++)
            if (yk_region_has(&reduced->reductions[i].region, byte))
                return &reduced->reductions[i];
    }
    return NULL;
}

void yk_witness_describe(const struct yk_witness *witness, const struct yk_buffer *buffer,
                         uint64_t byte, char *text, size_t size)
{
    const struct yk_device *device = yk_device();
    struct yk_region place = {0};
    uint32_t writers = 0;
    bool good = yk_region_add_range(&place, byte, byte + 1);
    for (size_t b = 0; good && b < witness->count; b++)
        YK_EACH_BIT(m, witness->writes[b].buffer == buffer ? witness->ran : 0)
            writers |= (uint32_t)yk_region_overlaps(&witness->writes[b].by[m], &place) << m;
    yk_region_clear(&place);

    char names[YK_MAX_MEMBERS * (sizeof device->lead->name + sizeof " or ")] = "";
    size_t length = 0;
    YK_EACH_BIT(m, writers ? writers : witness->ran)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s",
                                   length ? " or " : "", device->members[m].name);
    snprintf(text, size, "%s %s, and the whole run was on %s",
             writers ? "that byte came from" : "that byte is outside the footprints of", names,
             device->lead->name);
}
