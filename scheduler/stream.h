/* Deals out a long launch piece by piece, as members finish, where no fixed cut can be trusted.
 * Neighbours work towards each other, so that each still ends with one stretch. Pure. */
#pragma once

#include "scheduler/scheduler.h"

struct yk_taker {
    bool active, downwards;
    size_t pool;
    double guess; /* its share, before any is timed */
    uint64_t own; /* groups still to go to the boundary of a cut that is known to balance */
    uint64_t least, last, pieces;
    double groups, seconds; /* of its timed pieces */
    double clock;           /* seconds of all its finished pieces */
    double pace;            /* seconds per group lately; 0 until it is timed */
};

struct yk_stream {
    uint64_t total, row;
    bool exploring;
    struct yk_slice pools[YK_MAX_MEMBERS]; /* groups not yet dealt out */
    struct yk_taker takers[YK_MAX_MEMBERS];
};

void yk_stream_open(struct yk_stream *stream, const struct yk_request *request,
                    const struct yk_decision *decision);

/* The member's next piece, when it has none. After false, it gets no more. */
bool yk_stream_next(struct yk_stream *stream, size_t member, struct yk_slice *piece);

/* How long the member's latest piece took. */
void yk_stream_record(struct yk_stream *stream, size_t member, double seconds, bool usable);

/* Once all pieces have run: gives the profile their times. */
void yk_stream_close(const struct yk_stream *stream, struct yk_profile *profile,
                     const struct yk_decision *decision, const struct yk_timings *timings);
