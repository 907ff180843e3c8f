#include "scheduler/deal.h"

#include "base/array.h"

#include <math.h>

void yk_deal_open(struct yk_deal *deal, const struct yk_request *request,
                  const struct yk_cut *guess, bool weighs_builds)
{
    const struct yk_machine *machine = request->machine;
    const struct yk_grid *grid = request->grid;
    size_t first = guess->slices[0].member;
    for (size_t i = 1; i < guess->count; i++) {
        size_t m = guess->slices[i].member;
        double later = request->preparing[m] - request->preparing[first];
        first = later < 0 || (later == 0 && m == machine->lead) ? m : first;
    }
    uint64_t total = yk_grid_groups(grid);
    *deal = (struct yk_deal){machine, total, total / grid->groups[guess->axis], .left = total};
    for (size_t i = 0; i < guess->count; i++) {
        const struct yk_slice *slice = &guess->slices[i];
        if (i % 2 == 0)
            deal->pools[i / 2].begin = slice->begin;
        deal->pools[i / 2].end = slice->end;
        deal->active |= 1U << slice->member;
        deal->hands[slice->member] = (struct yk_hand){
            .downwards = i % 2,
            .pool = i / 2,
            .guess = (double)yk_slice_groups(slice) / (double)total,
            .waits = weighs_builds && slice->member != first,
            .preparing = request->preparing[slice->member],
            .least = YK_MIN(machine->members[slice->member].groups_at_once, yk_slice_groups(slice)),
        };
    }
}

/* Of the active members' speed. Those not yet timed keep their guess. */
static double share_of(const struct yk_deal *deal, const struct yk_hand *own)
{
    double speed = 0, timed = 0, all = 0;
    YK_EACH_BIT(m, deal->active) {
        const struct yk_hand *hand = &deal->hands[m];
        all += hand->guess;
        speed += hand->pace > 0 ? 1 / hand->pace : 0;
        timed += hand->pace > 0 ? hand->guess : 0;
    }
    return (own->pace > 0 ? timed / own->pace / speed : own->guess) / all;
}

/* Portions start small, in case the member is far slower than thought. They stay moderate, in case
 * work is uneven, and shrink towards the end, though not below what a hand-off is worth. */
static double wanted_groups(const struct yk_deal *deal, const struct yk_hand *hand, double share)
{
    double moderate = share * (double)deal->total / YK_MOST_PIECES, left = (double)deal->left;
    if (hand->pace == 0)
        return moderate / YK_MOST_PIECES;
    if (!yk_are_several(deal->active))
        return left;
    double wanted =
        fmin(fmin(YK_SETTLED_LAUNCHES * (double)hand->last, 2 * moderate), share * left / 2);
    return fmax(wanted, fmin(2 * YK_SPLIT_SECONDS / hand->pace, 2 * moderate));
}

static bool is_worth_preparing(const struct yk_deal *deal, const struct yk_hand *own)
{
    double speed = 0;
    bool has_company = false;
    YK_EACH_BIT(m, deal->active) {
        const struct yk_hand *hand = &deal->hands[m];
        speed += hand->pace > 0 ? 1 / hand->pace : 0;
        has_company |= !hand->waits;
    }
    return !has_company ||
           (speed > 0 &&
            (double)deal->left > YK_DISTURBANCE * (own->preparing + deal->compiling) * speed);
}

bool yk_deal_next(struct yk_deal *deal, size_t member, struct yk_slice *portion)
{
    struct yk_hand *hand = &deal->hands[member];
    /* A member that stages its copies fetches for one portion while it runs another. */
    bool runs_ahead = deal->machine->members[member].stages && hand->pace > 0;
    if (!deal->left || !yk_has_member(deal->active, member) ||
        hand->outstanding > (runs_ahead ? hand->last : 0))
        return false;
    if (hand->waits && !is_worth_preparing(deal, hand))
        return false;
    hand->waits = false;
    double share = share_of(deal, hand), rest = (double)deal->left;
    YK_EACH_BIT(m, deal->active)
        rest += (double)deal->hands[m].outstanding / 2;
    /* Its smallest portion would end long after the others had done the rest. */
    if (yk_are_several(deal->active) && hand->pace > 0 &&
        (double)YK_MIN(hand->least, deal->left) * (1 - share) > 2 * share * rest) {
        deal->active &= ~(1U << member);
        return false;
    }
    uint64_t size =
        (uint64_t)ceil(wanted_groups(deal, hand, share) / (double)hand->least) * hand->least;

    bool is_dry = yk_slice_groups(&deal->pools[hand->pool]) == 0;
    for (size_t i = 0; is_dry && i < YK_MAX_MEMBERS; i++)
        if (yk_slice_groups(&deal->pools[i]) > yk_slice_groups(&deal->pools[hand->pool]))
            hand->pool = i;
    struct yk_slice *pool = &deal->pools[hand->pool];
    *portion = (struct yk_slice){member, pool->begin, pool->end};
    /* Whole rows are one box, and the simplest to move. */
    uint64_t unit = size >= 2 * deal->row ? deal->row : 1;
    if (size < yk_slice_groups(pool) && hand->downwards)
        portion->begin = (pool->end - size + unit - 1) / unit * unit;
    else if (size < yk_slice_groups(pool))
        portion->end = (pool->begin + size) / unit * unit;
    if (hand->downwards)
        pool->end = portion->begin;
    else
        pool->begin = portion->end;
    hand->last = yk_slice_groups(portion);
    hand->dealt += hand->last;
    hand->outstanding += hand->last;
    deal->left -= hand->last;
    return true;
}

void yk_deal_record(struct yk_deal *deal, size_t member, uint64_t groups, double seconds,
                    bool usable)
{
    struct yk_hand *hand = &deal->hands[member];
    double pace = usable ? seconds / (double)groups : 0;
    if (!usable)
        deal->compiling = fmax(deal->compiling, seconds);
    hand->outstanding -= groups;
    if (pace > 0)
        hand->pace = hand->pace > 0 ? (hand->pace + pace) / 2 : pace;
}
