#include "datamove/tier.h"

/* Takes the footprints of two slices that run at once, and records what stands in the way. */
struct hearing {
    struct yk_verdict *verdict;
    unsigned scalar_widths; /* of all slices */
    bool apart;             /* the two work on different copies */
    bool incoherent;        /* or on one, with atomics that are not atomic between them */
};

static bool same_kind(const struct yk_combined *a, const struct yk_combined *b)
{
    return a->combination == b->combination && a->width == b->width;
}

static bool refuse(struct yk_verdict *verdict, enum yk_obstacle obstacle)
{
    verdict->tier = YK_TIER_WHOLE;
    verdict->obstacle = obstacle;
    return true;
}

static bool add_overlap(const struct hearing *hearing, const struct yk_combined *a,
                        const struct yk_region *b)
{
    struct yk_verdict *verdict = hearing->verdict;
    enum yk_tier tier = a->combination == YK_COMBINE_CHANGED ? YK_TIER_MERGE : YK_TIER_REDUCE;
    if (verdict->tier < tier)
        verdict->tier = tier;
    if (!hearing->apart)
        return !hearing->incoherent || tier != YK_TIER_REDUCE ||
               refuse(verdict, YK_OBSTACLE_INCOHERENT);
    size_t at = 0;
    while (at < verdict->overlap_count && !same_kind(&verdict->overlaps[at], a))
        at++;
    if (at == YK_MAX_OVERLAPS)
        return refuse(verdict, YK_OBSTACLE_MIXED_ATOMICS);
    if (at == verdict->overlap_count)
        verdict->overlaps[verdict->overlap_count++] =
            (struct yk_combined){.combination = a->combination, .width = a->width};
    struct yk_region both = {0};
    bool good = yk_region_copy(&both, &a->region) && yk_region_keep(&both, b) &&
                yk_region_add(&verdict->overlaps[at].region, &both);
    yk_region_clear(&both);
    return good;
}

/* What keeps a's reductions from b. */
static enum yk_obstacle against_reductions(const struct yk_footprint *a,
                                           const struct yk_footprint *b)
{
    for (size_t i = 0; i < a->reduction_count; i++) {
        const struct yk_combined *reduction = &a->reductions[i];
        if (yk_region_overlaps(&reduction->region, &b->read) ||
            yk_region_overlaps(&reduction->region, &b->written))
            return YK_OBSTACLE_MIXED_ATOMICS;
        for (size_t j = 0; j < b->reduction_count; j++)
            if (!same_kind(reduction, &b->reductions[j]) &&
                yk_region_overlaps(&reduction->region, &b->reductions[j].region))
                return YK_OBSTACLE_MIXED_ATOMICS;
    }
    return YK_OBSTACLE_NONE;
}

static bool hear_writes(const struct hearing *hearing, const struct yk_footprint *a,
                        const struct yk_footprint *b)
{
    unsigned width = hearing->scalar_widths;
    if (!yk_region_overlaps(&a->written, &b->written))
        return true;
    if (!hearing->apart && (a->rewrites_neighbours || b->rewrites_neighbours))
        return refuse(hearing->verdict, YK_OBSTACLE_NEIGHBOURS);
    if (hearing->apart && (width == 0 || width & (width - 1) || width > 16))
        return refuse(hearing->verdict, YK_OBSTACLE_MIXED_WIDTHS);
    return add_overlap(hearing, &(struct yk_combined){YK_COMBINE_CHANGED, width, a->written},
                       &b->written);
}

static bool changes(const struct yk_footprint *footprint, const struct yk_region *bytes)
{
    bool meets = yk_region_overlaps(&footprint->written, bytes);
    for (size_t i = 0; !meets && i < footprint->reduction_count; i++)
        meets = yk_region_overlaps(&footprint->reductions[i].region, bytes);
    return meets;
}

/* A plain read of what another work-group writes is a race, so only synchronised ones count. */
static bool hear_talk(const struct yk_party *parties, size_t count, struct yk_verdict *verdict)
{
    for (const struct yk_party *a = parties; a < parties + count; a++) {
        for (const struct yk_party *b = parties; b < parties + count; b++) {
            if (a->member == b->member || !changes(b->footprint, &a->footprint->synchronised))
                continue;
            if (changes(b->footprint, &a->footprint->awaited))
                return refuse(verdict, YK_OBSTACLE_TALK);
            verdict->tier = YK_TIER_SPECULATE;
        }
    }
    return verdict->tier == YK_TIER_SPECULATE;
}

static bool hear(const struct hearing *hearing, const struct yk_footprint *a,
                 const struct yk_footprint *b)
{
    enum yk_obstacle obstacle = against_reductions(a, b);
    obstacle = obstacle ? obstacle : against_reductions(b, a);
    if (obstacle)
        return refuse(hearing->verdict, obstacle);
    /* Only reductions of one kind can meet by now. */
    for (size_t i = 0; i < a->reduction_count; i++)
        for (size_t j = 0; j < b->reduction_count; j++)
            if (yk_region_overlaps(&a->reductions[i].region, &b->reductions[j].region) &&
                !add_overlap(hearing, &a->reductions[i], &b->reductions[j].region))
                return false;
    return hear_writes(hearing, a, b);
}

bool yk_judge(const struct yk_party *parties, size_t count, struct yk_verdict *verdict)
{
    *verdict = (struct yk_verdict){0};
    if (hear_talk(parties, count, verdict))
        return true;
    struct hearing hearing = {.verdict = verdict};
    for (size_t i = 0; i < count; i++)
        hearing.scalar_widths |= parties[i].footprint->scalar_widths;
    for (size_t a = 0; a < count; a++) {
        for (size_t b = 0; b < a && verdict->tier != YK_TIER_WHOLE; b++) {
            hearing.apart = parties[a].place != parties[b].place;
            hearing.incoherent = parties[a].own_atomics || parties[b].own_atomics;
            if (parties[a].member != parties[b].member &&
                !hear(&hearing, parties[a].footprint, parties[b].footprint))
                return false;
        }
    }
    return true;
}

void yk_verdict_clear(struct yk_verdict *verdict)
{
    for (size_t i = 0; i < verdict->overlap_count; i++)
        yk_region_clear(&verdict->overlaps[i].region);
    *verdict = (struct yk_verdict){0};
}

const char *yk_tier_name(enum yk_tier tier)
{
    static const char *const names[] = {"ranges", "merge", "reduce", "speculate", "whole"};
    return names[tier];
}

const char *yk_obstacle_phrase(enum yk_obstacle obstacle)
{
    static const char *const phrases[] = {
        [YK_OBSTACLE_NONE] = "nothing stands in the way in",
        [YK_OBSTACLE_TALK] = "work-groups may talk to each other through",
        [YK_OBSTACLE_MIXED_WIDTHS] = "slices may write the same bytes, in different sizes, of",
        [YK_OBSTACLE_MIXED_ATOMICS] = "atomics may meet other kinds of access in",
        [YK_OBSTACLE_NEIGHBOURS] = "slices may write parts of the same vector of",
        [YK_OBSTACLE_INCOHERENT] = "a GPU with shared memory would miss others' atomics in",
        [YK_OBSTACLE_OVERRUN] = "it writes past the end of",
    };
    return phrases[obstacle];
}
