#include "datamove/room.h"

#include "base/array.h"
#include "datamove/eviction.h"

#include <utlist.h>

/* A window that is to stay gets this part more at each end, so that a cut can shift. */
#define MARGIN 32
/* While one piece runs, the last one's results leave and the next one's bytes arrive. */
#define PIECES_UNDER_WAY 3

static enum yk_window_kind kind_for(const struct yk_plan *plan, size_t member, size_t index)
{
    const struct yk_windowing *windowing = &plan->windowing;
    enum yk_window_kind kind = YK_WHOLE_BUFFERS;
    while (kind + 1 < YK_WINDOW_KINDS && index < 64 &&
           yk_has_member(windowing->members[kind + 1], member) &&
           windowing->buffers[kind + 1] >> index & 1)
        kind++;
    return kind;
}

static struct yk_device_window whole_of(const struct yk_buffer *buffer)
{
    return (struct yk_device_window){.width = buffer->size, .rows = 1};
}

/* A kernel needs some object for an argument that it does not touch. */
static struct yk_device_window window_for(const struct yk_planner *planner,
                                          const struct yk_demand *demand, enum yk_window_kind kind)
{
    if (kind == YK_WHOLE_BUFFERS)
        return whole_of(demand->buffer);
    if (yk_region_is_empty(&demand->bytes))
        return (struct yk_device_window){.start = demand->buffer->size, .width = 1, .rows = 1};
    return yk_window_around(&demand->bytes, planner->alignment, kind == YK_PACKED_WINDOWS);
}

uint64_t yk_room_bytes_for(const struct yk_planner *planner, const struct yk_plan *plan,
                           size_t member, const struct yk_demand *demands, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (!demands[i].buffer)
            continue;
        struct yk_device_window window =
            window_for(planner, &demands[i], kind_for(plan, member, i));
        if (yk_window_bytes(&window) > planner->rooms[member].largest)
            return UINT64_MAX;
        sum += yk_window_bytes(&window);
    }
    return sum;
}

/* A run that touches none of a window's bytes would not take turns with its direct transfers. */
static struct yk_allocation *find(const struct yk_demand *demand, size_t member,
                                  enum yk_window_kind kind)
{
    struct yk_allocation *own;
    LL_FOREACH2(demand->buffer->allocations, own, sibling) {
        if (own->member == member &&
            (own->is_whole ||
             (kind >= (own->window.rows > 1 ? YK_PACKED_WINDOWS : YK_PLAIN_WINDOWS) &&
              yk_region_covers(&own->serves, &demand->bytes) &&
              !(own->is_streamed && yk_region_is_empty(&demand->bytes) &&
                !yk_region_is_empty(&own->serves)))))
            return own;
    }
    return NULL;
}

struct provision {
    struct yk_planner *planner;
    struct yk_plan *plan;
    struct yk_room *room;
    size_t member;
    const struct yk_demand *demands;
    size_t count;
    uint64_t limit;
};

static bool is_demanded(const struct provision *self, const struct yk_buffer *buffer)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->demands[i].buffer == buffer)
            return true;
    return false;
}

/* The highest goes first: other buffers, from the oldest on. Then what a stream has used last, so
 * that a loop finds the start of it again; but not before its pieces are likely to be over. */
static uint64_t rank_of(const struct provision *self, const struct yk_allocation *allocation)
{
    uint64_t now = self->room->clock, age = now - allocation->used_at;
    if (age < PIECES_UNDER_WAY)
        return age;
    return is_demanded(self, allocation->buffer) ? PIECES_UNDER_WAY + allocation->used_at
                                                 : PIECES_UNDER_WAY + now + age;
}

static bool make_room(const struct provision *self, uint64_t bytes)
{
    while (self->room->used + bytes > self->limit) {
        struct yk_allocation *each, *victim = NULL;
        uint64_t highest = 0;
        DL_FOREACH(self->room->live, each) {
            uint64_t rank = rank_of(self, each);
            victim = rank > highest ? each : victim;
            highest = YK_MAX(highest, rank);
        }
        if (!victim)
            return true;
        if (!yk_evict(self->planner, self->plan, victim))
            return false;
    }
    return true;
}

/* The limit may have fallen since the demands' allocations were planned. */
static bool settle(const struct provision *self)
{
    bool good = make_room(self, 0);
    for (size_t i = 0; good && i < self->count; i++) {
        const struct yk_buffer *buffer = self->demands[i].buffer;
        struct yk_allocation *own = buffer ? yk_room_allocation_in_use(buffer, self->member) : NULL;
        good = !own || !own->is_in_doubt || yk_await_room(self->planner, self->plan, own);
    }
    return good;
}

static bool evict_overlaps(const struct provision *self, const struct yk_allocation *made)
{
    struct yk_allocation *own, *next;
    LL_FOREACH_SAFE2(made->buffer->allocations, own, next, sibling) {
        if (own->member == made->member &&
            (made->is_whole || own->is_whole || yk_region_overlaps(&own->serves, &made->serves)) &&
            !yk_evict(self->planner, self->plan, own))
            return false;
    }
    return true;
}

static bool allocate(const struct provision *self, struct yk_buffer *buffer,
                     struct yk_device_window window)
{
    struct yk_allocation *made = malloc(sizeof *made);
    if (!made)
        return false;
    window.root = buffer->storage;
    *made = (struct yk_allocation){.window = window,
                                   .is_whole = window.start == 0 && window.width == buffer->size,
                                   .is_streamed = self->plan->windowing.streams &&
                                                  window.width != buffer->size,
                                   .buffer = buffer,
                                   .room = self->room,
                                   .member = self->member,
                                   .used_at = self->room->clock};
    if (yk_window_region(&window, buffer->size, &made->serves) && evict_overlaps(self, made) &&
        make_room(self, yk_window_bytes(&window)) && yk_move_in(self->planner, self->plan, made))
        return true;
    yk_allocation_free(made);
    return false;
}

static void add_margins(const struct provision *self, const struct yk_buffer *buffer,
                        struct yk_device_window *window)
{
    uint64_t margin = window->width / MARGIN, start = window->start - YK_MIN(window->start, margin);
    uint64_t end = YK_MIN(window->start + window->width + margin, buffer->size);
    if (window->rows == 1 && margin &&
        end - start + self->planner->alignment <= self->room->largest)
        *window = (struct yk_device_window){.start = start,
                                            .width = end - start,
                                            .rows = 1,
                                            .lead = start % self->planner->alignment};
}

/* Keeps what is there already, as far as that leaves room for the rest. */
static bool provide_windows(const struct provision *self)
{
    uint64_t least =
        yk_room_bytes_for(self->planner, self->plan, self->member, self->demands, self->count);
    uint64_t spare = self->limit - YK_MIN(least, self->limit);
    uint64_t margins = 2 * (least / MARGIN) + self->count * self->planner->alignment;
    bool has_margins = !self->plan->windowing.streams && margins <= spare;
    for (int makes = 0; makes < 2; makes++) {
        for (size_t i = 0; i < self->count; i++) {
            const struct yk_demand *demand = &self->demands[i];
            if (!demand->buffer)
                continue;
            enum yk_window_kind kind = kind_for(self->plan, self->member, i);
            struct yk_device_window window = window_for(self->planner, demand, kind);
            struct yk_allocation *own = find(demand, self->member, kind);
            uint64_t excess =
                own ? yk_window_bytes(&own->window) -
                          YK_MIN(yk_window_bytes(&window), yk_window_bytes(&own->window))
                    : 0;
            if (own && !makes && excess <= spare) {
                own->used_at = self->room->clock;
                spare -= excess;
            } else if (makes && !yk_room_allocation_in_use(demand->buffer, self->member)) {
                uint64_t before = yk_window_bytes(&window);
                if (has_margins && 2 * (before / MARGIN) + self->planner->alignment <= spare)
                    add_margins(self, demand->buffer, &window);
                spare -= YK_MIN(spare, yk_window_bytes(&window) -
                                           YK_MIN(before, yk_window_bytes(&window)));
                if (!allocate(self, demand->buffer, window))
                    return false;
            }
        }
    }
    return settle(self);
}

static bool provide_whole(const struct provision *self)
{
    for (int makes = 0; makes < 2; makes++) {
        for (size_t i = 0; i < self->count; i++) {
            const struct yk_demand *demand = &self->demands[i];
            struct yk_allocation *own =
                demand->buffer ? find(demand, self->member, YK_WHOLE_BUFFERS) : NULL;
            if (own)
                own->used_at = self->room->clock;
            else if (makes && demand->buffer &&
                     !allocate(self, demand->buffer, whole_of(demand->buffer)))
                return false;
        }
    }
    return settle(self);
}

bool yk_room_provide(struct yk_planner *planner, struct yk_plan *plan, size_t member,
                     const struct yk_demand *demands, size_t count)
{
    struct yk_room *room = &planner->rooms[member];
    bool has_windows = yk_has_member(plan->windowing.members[YK_PLAIN_WINDOWS], member);
    const struct provision self = {planner,
                                   plan,
                                   room,
                                   member,
                                   demands,
                                   count,
                                   has_windows ? yk_room_for_windows(room) : room->limit};
    room->clock++;
    return !room->limit || (has_windows ? provide_windows(&self) : provide_whole(&self));
}

bool yk_room_admits(const struct yk_planner *planner, const struct yk_buffer *buffer, size_t member)
{
    const struct yk_room *room = &planner->rooms[member];
    const struct yk_allocation *own;
    LL_FOREACH2(buffer->allocations, own, sibling)
        if (own->member == member)
            return own->is_whole;
    return !room->limit ||
           (room->used + buffer->size <= room->limit && buffer->size <= room->largest);
}

bool yk_room_admit(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                   size_t member)
{
    struct yk_room *room = &planner->rooms[member];
    const struct yk_demand demand = {buffer, {0}};
    return !room->limit ||
           provide_whole(&(struct provision){planner, plan, room, member, &demand, 1, UINT64_MAX});
}

struct yk_allocation *yk_room_allocation_in_use(const struct yk_buffer *buffer, size_t member)
{
    struct yk_allocation *own;
    LL_FOREACH2(buffer->allocations, own, sibling)
        if (own->member == member && own->used_at == own->room->clock)
            break;
    return own;
}
