#include "icd/queue/stream.h"

#include "base/array.h"

/* A box is halved at most once for each bit of its sides. */
#define MOST_BOXES (YK_MAX_BOXES + 3 * 32)
#define FINE_PIECES 12

/* What each slice has yet to run, with the next on top. */
struct yk_stream {
    struct pile {
        struct yk_box boxes[MOST_BOXES];
        size_t count;
    } piles[YK_MAX_MEMBERS];
    size_t turn;
};

static bool all_fit(const struct yk_planner *planner, const struct yk_task *task,
                    const struct yk_layout *layout, bool *fits)
{
    *fits = !layout->stakes;
    uint32_t members = yk_layout_members(layout);
    YK_EACH_BIT(m, members & task->plan->windowing.members[YK_PLAIN_WINDOWS]) {
        uint64_t bytes;
        if (!yk_layout_bytes(planner, task->plan, &task->shape, layout, m, &bytes))
            return false;
        *fits &= bytes <= yk_room_for_windows(&planner->rooms[m]);
    }
    return true;
}

bool yk_layout_fits(const struct yk_planner *planner, struct yk_task *task,
                    const struct yk_layout *layout, bool *fits)
{
    uint32_t *members = task->plan->windowing.members, packing = members[YK_PACKED_WINDOWS];
    *fits = !(yk_layout_members(layout) & members[YK_PLAIN_WINDOWS]);
    if (*fits)
        return true;
    members[YK_PACKED_WINDOWS] = 0;
    if (!all_fit(planner, task, layout, fits))
        return false;
    if (!*fits)
        members[YK_PACKED_WINDOWS] = packing;
    return *fits || all_fit(planner, task, layout, fits);
}

struct piece {
    struct yk_layout *layout;
    uint64_t bytes;
};

/* Without a layout if memory ran out. */
static struct piece piece_of(const struct yk_planner *planner, const struct yk_task *task,
                             size_t member, const struct yk_box *box)
{
    struct piece piece = {yk_layout_of_box(&task->shape, member, box), 0};
    if (piece.layout &&
        !yk_layout_bytes(planner, task->plan, &task->shape, piece.layout, member, &piece.bytes)) {
        yk_layout_release(piece.layout);
        piece.layout = NULL;
    }
    return piece;
}

/* The dimension along which a half takes least, and what that is. Returns false if memory ran out.
 */
static bool find_halving(const struct yk_planner *planner, const struct yk_task *task,
                         size_t member, const struct yk_box *box, size_t *dimension,
                         uint64_t *bytes)
{
    for (size_t d = 0; d < 3; d++) {
        struct yk_box half = *box;
        half.count[d] -= half.count[d] / 2;
        if (box->count[d] == 1)
            continue;
        struct piece piece = piece_of(planner, task, member, &half);
        if (!piece.layout)
            return false;
        yk_layout_release(piece.layout);
        if (*dimension == 3 || piece.bytes < *bytes ||
            (piece.bytes == *bytes && box->count[d] >= box->count[*dimension])) {
            *dimension = d;
            *bytes = piece.bytes;
        }
    }
    return true;
}

/* There must be room for what the pieces before and after have of their own, too. That is about
 * twice what halving saves. Where halves share next to nothing, small ones cost no more traffic,
 * and leave most of the room to what a loop will find there again. */
static bool is_small_enough(uint64_t bytes, uint64_t half, uint64_t room)
{
    uint64_t saved = bytes - YK_MIN(half, bytes);
    if (saved + saved / FINE_PIECES >= half)
        return bytes <= room / FINE_PIECES;
    return bytes <= room && bytes + 4 * saved <= room;
}

/* Plans the box on top, or puts its halves there. */
static bool take_box(struct yk_planner *planner, struct yk_task *task, size_t member,
                     struct pile *pile, bool *planned)
{
    struct yk_box *box = &pile->boxes[pile->count - 1];
    bool has_windows = yk_has_member(task->plan->windowing.members[YK_PLAIN_WINDOWS], member);
    uint64_t room = yk_room_for_windows(&planner->rooms[member]), half = 0;
    struct piece piece = piece_of(planner, task, member, box);
    size_t d = 3;
    bool good = piece.layout && (!has_windows || task->plan->windowing.is_indivisible ||
                                 find_halving(planner, task, member, box, &d, &half));
    *planned = d == 3 || is_small_enough(piece.bytes, half, room);
    if (good && *planned && has_windows && piece.bytes > yk_room_at_most(&planner->rooms[member])) {
        task->plan->failure = YK_PLAN_WITHOUT_ROOM;
    } else if (good && *planned) {
        good = yk_plan_pieces(planner, task->plan, &task->shape, piece.layout, true, 0);
        pile->count--;
    } else if (good) {
        struct yk_box *first = &pile->boxes[pile->count++];
        *first = *box;
        box->count[d] /= 2;
        box->first[d] += first->count[d] -= box->count[d];
    }
    yk_layout_release(piece.layout);
    return good;
}

static struct yk_stream *open_stream(const struct yk_task *task)
{
    const struct yk_cut *cut = &task->schedule->decision.cut;
    struct yk_stream *stream = calloc(1, sizeof *stream);
    for (size_t s = 0; stream && s < cut->count; s++) {
        struct yk_box boxes[YK_MAX_BOXES];
        size_t count = yk_slice_boxes(&task->shape.grid, cut->axis, &cut->slices[s], boxes);
        while (count > 0)
            stream->piles[s].boxes[stream->piles[s].count++] = boxes[--count];
    }
    task->plan->windowing.streams = true;
    return stream;
}

/* Each piece is planned like a launch of its own, so one that meets another's bytes waits. */
enum yk_progress yk_stream(struct yk_dispatcher *dispatcher, struct yk_task *task)
{
    struct yk_schedule *schedule = task->schedule;
    const struct yk_cut *cut = &schedule->decision.cut;
    struct yk_stream *stream = schedule->stream =
        schedule->stream ? schedule->stream : open_stream(task);
    if (!stream)
        return YK_NO_MEMORY;
    for (size_t idle = 0; idle < cut->count; stream->turn = (stream->turn + 1) % cut->count) {
        struct pile *pile = &stream->piles[stream->turn];
        idle = pile->count ? 0 : idle + 1;
        if (pile->count && task->plan->unfinished && !yk_dispatcher_is_ready(dispatcher))
            return YK_NOT_YET;
        for (bool planned = false; pile->count && !planned;)
            if (!take_box(&dispatcher->planner, task, cut->slices[stream->turn].member, pile,
                          &planned))
                return YK_NO_MEMORY;
        if (task->plan->failure == YK_PLAN_WITHOUT_ROOM)
            return YK_PLANNED;
    }
    return YK_PLANNED;
}
