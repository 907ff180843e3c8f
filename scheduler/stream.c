#include "scheduler/stream.h"

#include "base/array.h"

/* Pieces are counted in parts of a member's fair share. While exploring they start small, in case
 * it is far slower than thought, and stay moderate, in case work is uneven. */
#define FIRST_PARTS 128
#define GROWTH 4
#define LEAST_PARTS 8
#define EXPLORING_BITE 0.35
/* Otherwise each is this much of what the member should still get. */
#define BITE 0.7
/* Dealing a piece out takes about a fifth of this. */
#define LEAST_PIECE_SECONDS 250e-6
/* The pieces of a shorter first launch say more about cold caches than about speeds. */
#define TELLING_SECONDS 20e-3

void yk_stream_open(struct yk_stream *stream, const struct yk_request *request,
                    const struct yk_decision *decision)
{
    const struct yk_cut *guess = &decision->cut;
    uint64_t total = yk_grid_groups(request->grid);
    *stream = (struct yk_stream){.total = total,
                                 .row = total / request->grid->groups[guess->axis],
                                 .exploring = decision->exploring};
    for (size_t i = 0; i < guess->count; i++) {
        const struct yk_slice *slice = &guess->slices[i];
        if (i % 2 == 0)
            stream->pools[i / 2].begin = slice->begin;
        stream->pools[i / 2].end = slice->end;
        uint64_t groups = slice->end - slice->begin;
        stream->takers[slice->member] = (struct yk_taker){
            .active = true,
            .downwards = i % 2,
            .pool = i / 2,
            .guess = (double)groups / (double)total,
            .own = decision->exploring ? 0 : groups,
            .least = YK_MIN(request->priors[slice->member].groups_at_once, groups),
            .pace = decision->exploring ? 0 : decision->seconds / (double)groups,
        };
    }
}

static uint64_t size_of(const struct yk_slice *pool)
{
    return pool->end - pool->begin;
}

/* Of the active members' speed. Those not yet timed keep their guess. */
static double share_of(const struct yk_stream *stream, const struct yk_taker *own)
{
    double speed = 0, timed = 0, all = 0;
    for (const struct yk_taker *taker = stream->takers; taker < stream->takers + YK_MAX_MEMBERS;
         taker++) {
        all += taker->active ? taker->guess : 0;
        if (taker->active && taker->pace > 0) {
            speed += 1 / taker->pace;
            timed += taker->guess;
        }
    }
    return (own->pace > 0 ? timed / own->pace / speed : own->guess) / all;
}

/* The groups that the other members are thought to have left of their present pieces. */
static double under_way(const struct yk_stream *stream, const struct yk_taker *own)
{
    double groups = 0;
    for (const struct yk_taker *taker = stream->takers; taker < stream->takers + YK_MAX_MEMBERS;
         taker++) {
        if (taker == own || !taker->active || taker->pace == 0)
            continue;
        double done = YK_MAX(own->clock - taker->clock, 0) / taker->pace;
        groups += YK_MAX((double)taker->last - done, 0);
    }
    return groups;
}

static double wanted_groups(const struct yk_stream *stream, const struct yk_taker *taker,
                            double share, uint64_t left)
{
    double fair = share * (double)stream->total;
    double due = share * ((double)left + under_way(stream, taker));
    double brief = taker->pace > 0 ? LEAST_PIECE_SECONDS / taker->pace : 0;
    if (!stream->exploring)
        return due < 2 * brief ? YK_MAX(due, brief / 2) : BITE * due;
    double wanted = taker->last ? (double)(GROWTH * taker->last) : fair / FIRST_PARTS;
    wanted = YK_MIN(wanted, EXPLORING_BITE * share * (double)left);
    /* A launch that turns out to be short needs few pieces. */
    return YK_MIN(YK_MAX(wanted, 2 * brief), YK_MAX(fair / LEAST_PARTS, YK_MIN(brief, due)));
}

bool yk_stream_next(struct yk_stream *stream, size_t member, struct yk_slice *piece)
{
    struct yk_taker *taker = &stream->takers[member];
    uint64_t left = 0;
    size_t fullest = 0, active = 0;
    for (size_t i = 0; i < YK_MAX_MEMBERS; i++) {
        left += size_of(&stream->pools[i]);
        fullest = size_of(&stream->pools[i]) > size_of(&stream->pools[fullest]) ? i : fullest;
        active += stream->takers[i].active;
    }
    double share = share_of(stream, taker);
    /* Its smallest piece would end long after the others had done the rest. */
    if (left == 0 || (active > 1 && taker->pace > 0 &&
                      (double)YK_MIN(taker->least, left) * (1 - share) >
                          2 * share * ((double)left + under_way(stream, taker))))
        return taker->active = false;

    double wanted = wanted_groups(stream, taker, share, left) + 0.5;
    /* Its pace may be that of easy groups, with the hard ones at the boundary still to come. */
    if (taker->own >= YK_MAX(taker->least, stream->row))
        wanted = YK_MIN(wanted, (double)taker->own);
    uint64_t size = active > 1 ? YK_MAX((uint64_t)wanted / taker->least, 1) * taker->least : left;

    if (size_of(&stream->pools[taker->pool]) == 0)
        taker->pool = fullest;
    struct yk_slice *pool = &stream->pools[taker->pool];
    *piece = (struct yk_slice){member, pool->begin, pool->end};
    if (size < size_of(pool)) {
        /* Whole rows are one box, and the simplest to move. */
        uint64_t unit = size >= 3 * stream->row ? stream->row : 1;
        if (taker->downwards)
            piece->begin = (pool->end - size + unit - 1) / unit * unit;
        else
            piece->end = (pool->begin + size) / unit * unit;
    }
    taker->last = size_of(piece);
    taker->own -= YK_MIN(taker->own, taker->last);
    if (taker->downwards)
        pool->end = piece->begin;
    else
        pool->begin = piece->end;
    return true;
}

void yk_stream_record(struct yk_stream *stream, size_t member, double seconds, bool usable)
{
    struct yk_taker *taker = &stream->takers[member];
    taker->clock += seconds;
    if (!usable)
        return;
    /* The first piece has met cold caches, and counts only while it is the only one. */
    if (++taker->pieces <= 2)
        taker->groups = taker->seconds = 0;
    taker->groups += (double)taker->last;
    taker->seconds += YK_MAX(seconds, 1e-9);
    double pace = YK_MAX(seconds, 1e-9) / (double)taker->last;
    taker->pace = taker->pieces <= 2 ? pace : (taker->pace + pace) / 2;
}

void yk_stream_close(const struct yk_stream *stream, struct yk_profile *profile,
                     const struct yk_decision *decision, const struct yk_timings *timings)
{
    if (!stream->exploring) {
        yk_profile_record(profile, decision, timings);
        return;
    }
    double weights[YK_MAX_MEMBERS] = {0}, speed = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (stream->takers[m].seconds > 0)
            speed += weights[m] = stream->takers[m].groups / stream->takers[m].seconds;
    if (speed == 0)
        return;
    double seconds = (double)stream->total / speed, trusted[YK_MAX_MEMBERS];
    double trust = YK_MIN(seconds / TELLING_SECONDS, 1);
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        weights[m] /= speed;
        /* A member that turned out much weaker than guessed must not hold the others up. */
        if (stream->takers[m].guess > YK_DISTURBANCE * weights[m] ||
            (weights[m] > 0) != (stream->takers[m].guess > 0))
            trust = 1;
    }
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        trusted[m] = trust * weights[m] + (1 - trust) * stream->takers[m].guess;
    yk_profile_adopt(profile, trusted);
    profile->leading = true;
    profile->seconds += seconds;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        if (weights[m] == 0)
            continue;
        profile->sliced[m].computing.outdated = true;
        yk_samples_add(&profile->sliced[m].computing,
                       1 / (trusted[m] * speed * decision->operations_per_group));
    }
}
