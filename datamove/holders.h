/* Who holds which bytes of one root buffer, and the moves that bring them elsewhere. Pure. */
#pragma once

#include "base/traffic.h"

/* A place is a copy of the buffer: the host's, or a private member's. */
#define YK_HOST 0
#define YK_PLACES (1 + YK_MAX_MEMBERS)

/* Bytes that no place need hold: those that equal the pattern, which a place makes for itself when
 * it needs them, and those that a fault has lost. */
#define YK_FILLED YK_PLACES
#define YK_LOST (YK_PLACES + 1)
#define YK_SETS (YK_PLACES + 2)

static inline size_t yk_place_of(size_t member)
{
    return member + 1;
}

static inline size_t yk_member_at(size_t place)
{
    return place - 1;
}

/* All zeroes: nobody has written any byte, so none ever moves. */
struct yk_holders {
    struct yk_region held[YK_SETS];
    uint32_t occupied; /* a bit for each set that is not empty */
    struct yk_fill_pattern pattern;
    bool only_host_fills;
    uint64_t version; /* changes whenever a byte may */
};

enum yk_move_kind {
    YK_MOVE_UPLOAD,   /* from the host to the place */
    YK_MOVE_DOWNLOAD, /* from the place to the host */
    YK_MOVE_FILL,     /* the pattern, at the place; on a member, one range of whole patterns */
};

struct yk_move {
    enum yk_move_kind kind;
    size_t place;
    const struct yk_region *region;
    const struct yk_fill_pattern *pattern;
};

/* Takes moves in an order that is right to run them in. Returns false to give up. */
struct yk_mover {
    bool (*take)(const struct yk_move *move, void *context);
    void *context;
};

/* All return false if memory ran out or the mover gave up. The holders are still true then: a
 * change is made whole or not at all, and a move counts only once the mover has taken it. */

/* Brings the bytes of `need` that anyone holds to `place`. */
bool yk_holders_fetch(struct yk_holders *holders, size_t place, const struct yk_region *need,
                      const struct yk_mover *mover);

/* Makes `place`, which may be YK_LOST, the only holder of the bytes. */
bool yk_holders_write(struct yk_holders *holders, size_t place, const struct yk_region *region);

/* The place has got a copy of the bytes; and has lost its own, which may have been the last. */
bool yk_holders_gain(struct yk_holders *holders, size_t place, const struct yk_region *region);
bool yk_holders_drop(struct yk_holders *holders, size_t place, const struct yk_region *region);

/* Sets the bytes to a pattern. Only what is left of an earlier pattern needs a move; without a
 * mover it is lost. */
bool yk_holders_fill(struct yk_holders *holders, const struct yk_region *region,
                     const struct yk_fill_pattern *pattern, const struct yk_mover *mover);
bool yk_holders_have_pattern(const struct yk_holders *holders,
                             const struct yk_fill_pattern *pattern);

/* Takes the bytes that have a holder, or are lost, out of `region`. */
bool yk_holders_keep_unwritten(const struct yk_holders *holders, struct yk_region *region);

/* Whether the place holds all the bytes, and with `alone`, whether no other holds any. */
bool yk_holders_have(const struct yk_holders *holders, size_t place, const struct yk_region *region,
                     bool alone);

/* Adds what a fetch would carry over each place's link. */
bool yk_holders_quote(const struct yk_holders *holders, size_t place, const struct yk_region *need,
                      struct yk_traffic *traffic);

bool yk_holders_copy(struct yk_holders *holders, const struct yk_holders *from);
void yk_holders_clear(struct yk_holders *holders);
