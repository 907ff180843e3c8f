#include "executor/host_step.h"

#include "base/array.h"
#include "executor/combine.h"
#include "member/resource.h"

#include <sys/resource.h>

#define FILL_CHUNK 4096

struct filling {
    unsigned char *host;
    unsigned char patterns[FILL_CHUNK + YK_MAX_PATTERN];
    size_t pattern_size;
};

static bool fill_block(const struct yk_block *block, void *context)
{
    const struct filling *filling = context;
    for (uint64_t row = 0; row < block->rows; row++) {
        uint64_t at = block->start + row * block->pitch, end = at + block->size;
        for (; at < end; at += FILL_CHUNK)
            memcpy(filling->host + at, filling->patterns + at % filling->pattern_size,
                   YK_MIN(end - at, FILL_CHUNK));
    }
    return true;
}

static void fill(const struct yk_step *step, unsigned char *target)
{
    struct filling filling;
    filling.host = target;
    filling.pattern_size = step->pattern.size;
    uint64_t longest = YK_MIN(yk_region_bytes(&step->region), FILL_CHUNK);
    for (size_t at = 0; at < longest + step->pattern.size; at += step->pattern.size)
        memcpy(filling.patterns + at, step->pattern.bytes, step->pattern.size);
    yk_region_each_block(&step->region, fill_block, &filling);
}

static unsigned char *row_address(unsigned char *root, const struct yk_rect *rect, uint64_t row,
                                  uint64_t slice)
{
    return (root ? root : rect->address) + rect->start + row * rect->row_pitch +
           slice * rect->slice_pitch;
}

static void copy(const struct yk_step *step, unsigned char *source, unsigned char *target)
{
    const struct yk_copy *copy = &step->copy;
    for (uint64_t slice = 0; slice < copy->extent[2]; slice++) {
        for (uint64_t row = 0; row < copy->extent[1]; row++) {
            /* Reading a CL_MEM_USE_HOST_PTR buffer into its own memory is allowed. */
            unsigned char *to = row_address(target, &copy->to, row, slice);
            const unsigned char *from = row_address(source, &copy->from, row, slice);
            if (to != from)
                memmove(to, from, copy->extent[0]);
        }
    }
}

struct passing {
    const struct yk_step *step;
    unsigned char *target;
    uint64_t packed;
};

/* The other end of a transfer's window is the host's copy, or its pinned chunk. */
static bool pass_block(const struct yk_block *block, void *context)
{
    struct passing *passing = context;
    const struct yk_step *step = passing->step;
    const struct yk_changes *changes = &step->changes;
    for (uint64_t row = 0; row < block->rows; row++, passing->packed += block->size) {
        uint64_t at = block->start + row * block->pitch;
        unsigned char *own =
            step->staged ? step->staging->address + passing->packed : passing->target + at;
        if (step->kind == YK_STEP_MERGE)
            yk_combine(changes->combination, changes->width, own, changes->before + at,
                       changes->after + at, block->size);
        else if (step->kind == YK_STEP_UPLOAD)
            memcpy(own, step->window.address + (at - step->window.start), block->size);
        else
            memcpy(step->window.address + (at - step->window.start), own, block->size);
    }
    return true;
}

static long page_faults(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

void yk_step_run_on_host(struct yk_step *step)
{
    long faults = step->timed ? page_faults() : 0;
    unsigned char *target = step->target ? step->target->host : NULL;
    if (step->kind == YK_STEP_FILL)
        fill(step, target);
    else if (step->kind == YK_STEP_COPY)
        copy(step, step->source ? step->source->host : NULL, target);
    else if (step->kind == YK_STEP_CALL)
        step->call.function(step->call.argument);
    else
        yk_region_each_block(&step->region, pass_block, &(struct passing){step, target, 0});
    step->cold |= step->timed && page_faults() != faults;
}
