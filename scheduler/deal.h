/* Deals out a long launch portion by portion, as members finish, where no fixed cut can be trusted.
 * Neighbours work towards each other, so that each still ends with one stretch. Pure. */
#pragma once

#include "scheduler/scheduler.h"

struct yk_hand {
    bool downwards;
    bool waits; /* until it is seen to be worth preparing */
    size_t pool;
    double guess;                /* its share, before any member is timed */
    double preparing;            /* seconds before it could begin */
    uint64_t least, last;        /* the groups that fill it, and those of its latest portion */
    uint64_t dealt, outstanding; /* groups */
    double pace;                 /* seconds per group lately; 0 until it is timed */
};

struct yk_deal {
    const struct yk_machine *machine;
    uint64_t total, row, left;
    uint32_t active;
    double compiling;                      /* the longest piece whose time was of no use */
    struct yk_slice pools[YK_MAX_MEMBERS]; /* groups not yet dealt out */
    struct yk_hand hands[YK_MAX_MEMBERS];
};

/* With `weighs_builds`, one member begins, and each other gets no portion until the rest is seen to
 * take longer than it would need to build and compile. */
void yk_deal_open(struct yk_deal *deal, const struct yk_request *request,
                  const struct yk_cut *guess, bool weighs_builds);

/* Returns false if the member is to get no portion now. */
bool yk_deal_next(struct yk_deal *deal, size_t member, struct yk_slice *portion);

/* A piece of the member's is over. Its time is not usable if the driver may have compiled. */
void yk_deal_record(struct yk_deal *deal, size_t member, uint64_t groups, double seconds,
                    bool usable);
