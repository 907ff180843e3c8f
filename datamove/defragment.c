/* Keeps a buffer's holders simple. Exact sets cost time in every command, so once that has added up
 * to the price of moving the scattered bytes, each cell of the buffer gets whole holders. */
#include "datamove/node.h"

#include "base/array.h"

/* Sets of this weight cost a command about as much as one driver call. */
#define FREE_WEIGHT 128
/* One command's own bytes may shape the sets of several places. */
#define SETS_PER_COMMAND 4
/* A link carries about this much in the time of one step. */
#define BYTES_PER_STEP (FREE_WEIGHT * YK_BYTES_PER_BAND)

/* A launch that takes the whole way through scheduler and planner costs about so many steps. */
#define STEPS_PER_DETOUR 2
/* Fewer say little about what comes next. */
#define LEAST_DETOURS 64

#define EVEN_CELLS 16
#define MOST_CELLS (EVEN_CELLS + 2 * YK_MAX_MEMBERS)
#define SIMPLE_WEIGHT 4 /* of a set in a cell that may stay: a column, and a range */

struct cell {
    struct yk_span span;
    uint32_t keepers; /* a bit for each place that is to hold all of it; none if it may stay */
};

static size_t weight_of(const struct yk_holders *holders)
{
    size_t weight = 0;
    YK_EACH_BIT(set, holders->occupied)
        weight += yk_region_weight(&holders->held[set]);
    return weight;
}

/* Cells also end where a member's bytes do, so that a cut stays where it is. */
static uint64_t end_of_cell(const struct yk_buffer *buffer, uint64_t begin)
{
    uint64_t size = (buffer->size / EVEN_CELLS / YK_MAX_PATTERN + 1) * YK_MAX_PATTERN;
    uint64_t end = YK_MIN((begin / size + 1) * size, buffer->size);
    for (size_t place = YK_HOST + 1; place < YK_PLACES; place++) {
        struct yk_span hull = yk_region_hull(&buffer->planned.held[place]);
        end = hull.begin > begin ? YK_MIN(end, hull.begin) : end;
        end = hull.end > begin ? YK_MIN(end, hull.end) : end;
    }
    return end;
}

/* The places that hold half of it, or else the one that holds most. The host never gives up bytes
 * that the application may be working on, and takes all once that would have been cheaper. Adds
 * what they lack to `price`. */
static bool choose_keepers(const struct yk_buffer *buffer, struct cell *cell, uint64_t *price)
{
    uint64_t bytes[YK_SETS] = {0}, size = cell->span.end - cell->span.begin;
    struct yk_region part = {0};
    bool good = true, scattered = false;
    YK_EACH_BIT(set, buffer->planned.occupied) {
        good = good && yk_region_add_range(&part, cell->span.begin, cell->span.end) &&
               yk_region_keep(&part, &buffer->planned.held[set]);
        scattered |= yk_region_weight(&part) > SIMPLE_WEIGHT;
        bytes[set] = yk_region_bytes(&part);
        yk_region_clear(&part);
    }
    if (!scattered || bytes[YK_LOST])
        return good;
    size_t most = YK_HOST;
    uint32_t whole = 0;
    for (size_t place = 0; place < YK_PLACES; place++) {
        most = bytes[place] > bytes[most] ? place : most;
        cell->keepers |= (uint32_t)(2 * bytes[place] >= size) << place;
        whole |= (uint32_t)(bytes[place] == size) << place;
    }
    cell->keepers |= 1U << most | (uint32_t)(buffer->aliased && bytes[YK_HOST]) << YK_HOST;
    if (buffer->fragments.spent > 2 * buffer->size)
        cell->keepers = 1U << YK_HOST | (cell->keepers & whole);
    YK_EACH_BIT(place, cell->keepers)
        *price += size - bytes[place];
    return good;
}

/* Bytes that nobody has written are zeroed, as all holders of a byte must agree. */
static bool hand_over(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                      const struct cell *cell)
{
    struct yk_node *node = yk_node_new(plan, YK_STEP_MARK, YK_NO_MEMBER, YK_PLACES);
    if (!node)
        return false;
    node->keeps_values = true;
    struct yk_region *region = &node->step.region;
    bool good = yk_region_add_range(region, cell->span.begin, cell->span.end) &&
                yk_plan_zeroes(planner, plan, buffer, region);
    YK_EACH_BIT(place, cell->keepers) {
        good = good && yk_plan_fetch(planner, plan, buffer, place, region);
        yk_node_touch(node, buffer, place, node->access_count ? YK_GAINS : YK_UPDATES, region);
    }
    good = yk_node_add(planner, node, good);
    YK_EACH_BIT(place, cell->keepers)
        good = good && yk_holders_gain(&buffer->planned, place, region);
    return good;
}

bool yk_plan_defragment(struct yk_planner *planner, struct yk_plan *plan, struct yk_buffer *buffer,
                        const struct yk_region *used, bool by_launch)
{
    struct yk_fragments *fragments = &buffer->fragments;
    fragments->heaviest = YK_MAX(fragments->heaviest, yk_region_weight(used));
    size_t weight = weight_of(&buffer->planned);
    if (weight <= FREE_WEIGHT + SETS_PER_COMMAND * fragments->heaviest || buffer->poisoned ||
        buffer->windowed)
        return true;
    fragments->effort += weight * YK_BYTES_PER_BAND;
    if (fragments->effort < fragments->price)
        return true;

    struct cell cells[MOST_CELLS];
    size_t count = 0;
    fragments->price = 0;
    for (uint64_t at = 0; at < buffer->size; at = cells[count - 1].span.end) {
        struct cell cell = {{at, end_of_cell(buffer, at)}, 0};
        if (!choose_keepers(buffer, &cell, &fragments->price))
            return false;
        if (count && cells[count - 1].keepers == cell.keepers)
            cells[count - 1].span.end = cell.span.end;
        else
            cells[count++] = cell;
    }
    if (fragments->effort < fragments->price)
        return true;
    /* Looking costs too, so the next look waits for that much. */
    fragments->spent += fragments->price + weight / 2 * BYTES_PER_STEP;
    fragments->effort = 0;
    fragments->price = (uint64_t)EVEN_CELLS * FREE_WEIGHT * YK_BYTES_PER_BAND;
    fragments->by_launches |= by_launch;
    for (size_t i = 0; i < count; i++)
        if (cells[i].keepers && !hand_over(planner, plan, buffer, &cells[i]))
            return false;
    return true;
}

bool yk_count_detour(const struct yk_planner *planner, const struct yk_shape *shape, size_t member)
{
    uint64_t fewest = UINT64_MAX, bytes = 0;
    bool may_move = true;
    for (size_t b = 0; b < shape->buffer_count; b++) {
        struct yk_buffer *buffer = shape->buffers[b];
        buffer->fragments.detours++;
        fewest = YK_MIN(fewest, buffer->fragments.detours);
        bytes += buffer->size;
        may_move &= !buffer->aliased && !buffer->poisoned &&
                    yk_region_is_empty(&buffer->planned.held[YK_LOST]) &&
                    yk_room_admits(planner, buffer, member);
    }
    const struct yk_room *room = &planner->rooms[member];
    return may_move && (!room->limit || room->used + bytes <= room->limit) &&
           fewest >= LEAST_DETOURS + bytes / (STEPS_PER_DETOUR * BYTES_PER_STEP);
}

bool yk_plan_into_place(struct yk_planner *planner, struct yk_plan *plan,
                        const struct yk_shape *shape, size_t member)
{
    bool good = true;
    for (size_t v = 0; good && v < shape->view_count; v++) {
        struct yk_buffer *buffer = shape->views[v].buffer;
        size_t place = yk_buffer_place(buffer, member);
        buffer->fragments.detours = 0;
        good = (place == YK_HOST || yk_room_admit(planner, plan, buffer, member)) &&
               yk_plan_zeroes(planner, plan, buffer, shape->views[v].bytes) &&
               yk_plan_fetch(planner, plan, buffer, place, shape->views[v].bytes);
    }
    return good && yk_plan_in_place(planner, plan, shape, member);
}
