/* Says which tier a sample launch takes, what its halves touch, and which lines are to blame. */
#include "base/array.h"
#include "cli/explain_trial.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_SHOWN_BLOCKS = 3,
    /* A footprint is that of an unknown index if it spans an int's range, and this much per item.
     */
    MOST_BYTES_PER_ITEM = 1 << 16,
};

/* The worst of the parameters' verdicts, and whose it is. */
struct ruling {
    struct yk_verdict verdict;
    size_t parameter;
};

static struct ruling rule(struct yk_trial *trial, uint64_t dimension)
{
    struct ruling ruling = {0}, yielding = {0};
    yk_trial_cut(trial, dimension);
    for (size_t i = 0; i < trial->kernel->parameter_count; i++) {
        struct yk_verdict verdict =
            yk_trial_judge(trial, &trial->footprints[0][i], &trial->footprints[1][i]);
        struct ruling *worst = yk_obstacle_yields(verdict.obstacle) ? &yielding : &ruling;
        if (verdict.tier > worst->verdict.tier)
            *worst = (struct ruling){verdict, i};
    }
    return yielding.verdict.tier && ruling.verdict.tier < YK_TIER_SPECULATE ? yielding : ruling;
}

static bool is_declared(const struct yk_kernel_facts *kernel, size_t parameter, unsigned effects)
{
    for (size_t i = 0; i < kernel->declaration_count; i++) {
        const struct yk_access *access = yk_declared_access(&kernel->declarations[i]);
        if (access->parameter == parameter && (access->effects & effects))
            return !kernel->parameters[parameter].is_misdeclared;
    }
    return false;
}

static const char *describe_talk(const struct yk_access *access)
{
    if (access->effects & YK_ATOMIC)
        return yk_combination_in(access->effects)
                   ? "another work-group may watch what this atomic changes"
                   : "this atomic's result is used, or its order matters, and another work-group "
                     "may change the same bytes";
    if (!(access->effects & YK_WRITES))
        return "this read is volatile, fenced or waited on, and can meet another work-group's "
               "write";
    return access->effects & YK_SYNCHRONISES
               ? "this write is volatile or fenced, and can meet another work-group's access"
               : "another work-group may wait for this write, or use an atomic on it";
}

static const char *describe_width(const struct yk_footprint *own)
{
    static const char *const remarks[] = {
        [1] = "this writes single bytes, where other work-groups may write larger values",
        [2] = "this writes 2-byte values, where other work-groups may write other sizes",
        [4] = "this writes 4-byte values, where other work-groups may write other sizes",
        [8] = "this writes 8-byte values, where other work-groups may write other sizes",
    };
    return own->scalar_widths < YK_COUNT(remarks) && remarks[own->scalar_widths]
               ? remarks[own->scalar_widths]
               : "this writes values of mixed sizes, or unaligned ones, where other work-groups "
                 "may write too";
}

static const char *describe(struct yk_trial *trial, const struct yk_access *access,
                            const struct yk_footprint *own, struct yk_verdict verdict)
{
    if (access->effects & YK_LISTED)
        return "this belongs to an append, so each member appends on its own and the records are "
               "joined";
    if (verdict.obstacle == YK_OBSTACLE_TALK || verdict.tier == YK_TIER_SPECULATE)
        return describe_talk(access);
    if (verdict.obstacle == YK_OBSTACLE_MIXED_ATOMICS)
        return access->effects & YK_ATOMIC
                   ? "this atomic can meet another work-group's access of a different kind"
                   : "this plain access can meet another work-group's atomic";
    if (verdict.obstacle)
        return describe_width(own);
    if (verdict.tier == YK_TIER_REDUCE)
        return "work-groups update the same bytes with this atomic, so the members' results are "
               "combined";
    return yk_access_is_loose(trial->kernel->program, access)
               ? "the index of this write comes from data, or from arithmetic that is not followed"
               : "different work-groups may write the same bytes here";
}

/* NULL if the access costs nothing. */
static const char *remark_on(struct yk_trial *trial, struct yk_access *access, enum yk_tier *tier)
{
    const char *remark = NULL;
    *tier = YK_TIER_RANGES;
    for (int half = 0; half < 2; half++) {
        const struct yk_footprint *own = yk_trial_footprint_of(trial, access, half);
        struct yk_verdict verdict =
            yk_trial_judge(trial, own, &trial->footprints[!half][access->parameter]);
        if (verdict.tier > *tier) {
            *tier = verdict.tier;
            remark = describe(trial, access, own, verdict);
        } else if (!remark && !yk_region_is_empty(&own->read) &&
                   !is_declared(trial->kernel, access->parameter, YK_READS) &&
                   yk_access_is_loose(trial->kernel->program, access)) {
            remark = "the index of this read is not known, so each member gets all it might read";
        }
    }
    return remark;
}

static void print_lines(struct yk_trial *trial, size_t parameter)
{
    const struct yk_kernel_facts *kernel = trial->kernel;
    const char *last_place = "", *last_remark = NULL;
    for (size_t i = 0; i < kernel->program->access_count; i++) {
        struct yk_access *access = &kernel->program->accesses[i];
        enum yk_tier tier;
        const char *remark =
            access->parameter == parameter ? remark_on(trial, access, &tier) : NULL;
        if (remark && (remark != last_remark || strcmp(last_place, access->place) != 0)) {
            printf("    %s: %s\n", *access->place ? access->place : "(no line)", remark);
            last_place = access->place;
            last_remark = remark;
        }
    }
    for (size_t i = 0; i < kernel->declaration_count; i++) {
        const struct yk_access *access = yk_declared_access(&kernel->declarations[i]);
        if (access->parameter == parameter && !kernel->parameters[parameter].is_misdeclared)
            printf("    %s: a directive declares what is %s%s\n", access->place,
                   !(access->effects & YK_WRITES) ? "read"
                   : access->effects & YK_READS   ? "read and written"
                                                  : "written",
                   kernel->declarations[i].uses_table ? ", from a table that only a real launch has"
                                                      : "");
    }
}

static bool print_block(const struct yk_block *block, void *context)
{
    int *shown = context;
    if (++*shown > MOST_SHOWN_BLOCKS) {
        printf(", ...");
        return false;
    }
    printf("%s%" PRIu64 "..%" PRIu64, *shown > 1 ? ", " : "bytes ", block->start,
           block->start + block->size - 1);
    if (block->rows > 1)
        printf(" (%" PRIu64 " times, %" PRIu64 " apart)", block->rows, block->pitch);
    return true;
}

static void print_pixel(const struct yk_trial *trial, const struct yk_pixel_layout *pixels,
                        uint64_t byte)
{
    for (uint64_t d = 0; d < trial->grid.dimensions; d++)
        printf("%s%" PRIu64, d ? ", " : "(", byte / pixels->pitch[d] % pixels->extent[d]);
    putchar(')');
}

static void print_region(const struct yk_trial *trial, size_t parameter,
                         const struct yk_region *region)
{
    const struct yk_pixel_layout *pixels = &trial->arguments[parameter].pixels;
    struct yk_span hull = yk_region_hull(region);
    double items = (double)yk_grid_groups(&trial->grid) * (double)yk_grid_group_size(&trial->grid);
    int shown = 0;
    if (yk_region_is_empty(region)) {
        printf("nothing");
    } else if (pixels->pitch[0]) {
        printf("pixels ");
        print_pixel(trial, pixels, hull.begin);
        printf(" to ");
        print_pixel(trial, pixels, hull.end - 1);
    } else if (hull.end == trial->arguments[parameter].size ||
               (double)(hull.end - hull.begin) >
                   YK_MAX(INT32_MAX / 2, items * MOST_BYTES_PER_ITEM)) {
        printf("anywhere");
    } else {
        yk_region_each_block(region, print_block, &shown);
    }
}

static void print_regions(const struct yk_trial *trial, size_t parameter, const char *label,
                          const struct yk_region *first, const struct yk_region *second)
{
    for (int half = 0; half < 2 && (first->band_count || second->band_count); half++) {
        printf("    %-10s %s half: ", half ? "" : label, half ? "second" : " first");
        print_region(trial, parameter, half ? second : first);
        putchar('\n');
    }
}

static void print_parameter(struct yk_trial *trial, size_t index)
{
    const struct yk_parameter *parameter = &trial->kernel->parameters[index];
    const struct yk_footprint *a = &trial->footprints[0][index], *b = &trial->footprints[1][index];
    if (parameter->kind != YK_PARAMETER_BUFFER && parameter->kind != YK_PARAMETER_IMAGE)
        return;
    struct yk_region reduced[2] = {0};
    bool touched = false, sure = true;
    for (int half = 0; half < 2; half++) {
        const struct yk_footprint *own = half ? b : a;
        for (size_t i = 0; i < own->reduction_count; i++)
            trial->failed |= !yk_region_add(&reduced[half], &own->reductions[i].region);
        touched |= own->read.band_count || own->written.band_count || own->reduction_count;
        sure &= yk_region_covers(&own->surely_written, &own->written);
    }
    printf("  %s%s\n", parameter->name,
           !touched ? ": not touched"
           : parameter->kind == YK_PARAMETER_IMAGE
               ? ": an image, taken to be as large as the launch"
               : "");
    print_regions(trial, index, "may read", &a->read, &b->read);
    print_regions(trial, index, sure ? "writes" : "may write", &a->written, &b->written);
    print_regions(trial, index, "may update", &reduced[0], &reduced[1]);
    print_lines(trial, index);
    yk_region_clear(&reduced[0]);
    yk_region_clear(&reduced[1]);
}

/* The first line that alone would give the ruling's tier, and by preference one that waits. */
static void print_place(struct yk_trial *trial, struct ruling ruling)
{
    const struct yk_footprint_program *program = trial->kernel->program;
    const struct yk_access *blamed = NULL;
    for (size_t i = 0; i < program->access_count; i++) {
        struct yk_access *access = &program->accesses[i];
        enum yk_tier tier;
        bool is_better = !blamed || (access->effects & ~blamed->effects & YK_SYNCHRONISES);
        if (is_better && access->parameter == ruling.parameter && *access->place &&
            remark_on(trial, access, &tier) && tier == ruling.verdict.tier)
            blamed = access;
    }
    printf(" %s%s%s", trial->kernel->parameters[ruling.parameter].name, blamed ? " at " : "",
           blamed ? blamed->place : "");
}

/* Leaves the trial cut along the last of the best dimensions, which usually keeps rows whole. */
static void print_tier(struct yk_trial *trial)
{
    const struct yk_kernel_facts *kernel = trial->kernel;
    enum yk_tier tiers[3], best = YK_TIER_WHOLE;
    uint64_t shown = 0;
    for (uint64_t d = 0; d < 3; d++) {
        tiers[d] = trial->grid.groups[d] < 2 || kernel->whole_because ? YK_TIER_WHOLE
                                                                      : rule(trial, d).verdict.tier;
        if (tiers[d] <= best && trial->grid.groups[d] > 1) {
            best = tiers[d];
            shown = d;
        }
    }
    struct ruling ruling = rule(trial, shown);
    if (kernel->needs_architecture && !kernel->lead_only)
        printf("  members: those of the lead's architecture, as it depends on the hardware\n");
    printf("  tier: %s", yk_tier_name(best));
    if (kernel->whole_because) {
        printf("%s, because %s%s%s", kernel->lead_only ? ", on the lead member" : "",
               kernel->whole_because, kernel->whole_place ? " at " : "",
               kernel->whole_place ? kernel->whole_place : "");
    } else if (yk_grid_groups(&trial->grid) == 1) {
        printf(", because there is only one work-group");
    } else if (best != YK_TIER_RANGES) {
        static const char *const causes[] = {
            [YK_TIER_MERGE] = "both halves may write the same bytes of",
            [YK_TIER_REDUCE] = "both halves apply one atomic to",
            [YK_TIER_SPECULATE] = "only the outcome tells whether the halves talk through"};
        printf(", because %s",
               best == YK_TIER_WHOLE ? yk_obstacle_phrase(ruling.verdict.obstacle) : causes[best]);
        print_place(trial, ruling);
    }
    for (uint64_t d = 0, count = 0; d < 3 && best != YK_TIER_WHOLE; d++) {
        if (tiers[d] == best)
            printf("%s%" PRIu64, count++ ? " or " : "; it splits along dimension ", d);
    }
    printf("\n  cut in half along dimension %" PRIu64 ":\n", shown);
}

bool yk_explain_kernel(const struct yk_kernel_facts *kernel, const struct yk_sample *sample)
{
    struct yk_trial trial;
    yk_trial_open(&trial, kernel, sample);
    if (!trial.failed)
        print_tier(&trial);
    for (size_t i = 0; !trial.failed && i < kernel->parameter_count; i++)
        print_parameter(&trial, i);
    yk_trial_close(&trial);
    return !trial.failed;
}
