#include "tests/planning/simulator.h"

#include "base/array.h"
#include "scheduler/stream.h"
#include "tests/planning/model.h"

#include <math.h>

#define GROUP_SIZE 256
/* What the host takes to plan a split launch or a piece, and to wake its members. */
#define DISPATCH_SECONDS 40e-6

static const struct yk_grid grid = {1, {0}, {GROUP_SIZE, 1, 1}, {SIM_GROUPS, 1, 1}};

struct launch {
    struct sim_world *world;
    const struct sim_kernel *kernel;
    struct yk_profile *profile;
    struct yk_timings timings;
};

static size_t place_of(const struct sim_world *world, size_t member)
{
    return world->members[member].bytes_per_second > 0 ? yk_place_of(member) : YK_HOST;
}

static struct yk_region part_of(const struct launch *launch, size_t buffer,
                                const struct yk_slice *slice, bool written, struct yk_band *storage)
{
    enum sim_reach reach = launch->kernel->reach[buffer];
    uint64_t unit = launch->world->program.buffer_bytes[buffer] / SIM_GROUPS;
    uint64_t margin = reach == SIM_ALL ? SIM_GROUPS : reach == SIM_HALO;
    if (written ? reach < SIM_WRITTEN : reach == SIM_UNUSED || reach == SIM_WRITTEN)
        return yk_region_view(storage, 0, 0);
    return yk_region_view(storage, (slice->begin - YK_MIN(margin, slice->begin)) * unit,
                          YK_MIN(slice->end + margin, SIM_GROUPS) * unit);
}

static struct yk_fitness judge(const struct yk_cut *cut, void *context)
{
    const struct launch *launch = context;
    const struct sim_program *program = &launch->world->program;
    struct yk_fitness fitness = {cut->count > 1 ? launch->kernel->unsafe : NULL, 0, true, true};
    for (size_t b = 0; b < SIM_MOST; b++) {
        bool changes = program->written >> b & 1, is_read = false;
        for (const struct sim_kernel *k = program->kernels; k < program->kernels + SIM_MOST; k++) {
            changes |= k->reach[b] >= SIM_WRITTEN;
            is_read |= k->reach[b] && k->reach[b] != SIM_WRITTEN;
        }
        for (size_t s = 0; changes && is_read && launch->kernel->reach[b] && s < cut->count; s++)
            fitness.loose &= launch->kernel->reach[b] == SIM_ALL ||
                             place_of(launch->world, cut->slices[s].member) == YK_HOST;
    }
    return fitness;
}

static void quote(const struct yk_cut *cut, struct yk_traffic *traffic, void *context)
{
    const struct launch *launch = context;
    for (const struct yk_slice *slice = cut->slices; slice < cut->slices + cut->count; slice++) {
        for (size_t b = 0; b < SIM_MOST; b++) {
            struct yk_band storage;
            const struct yk_region need = part_of(launch, b, slice, false, &storage);
            assert_true(yk_holders_quote(&launch->world->holders[b],
                                         place_of(launch->world, slice->member), &need, traffic));
        }
    }
}

static bool take_move(const struct yk_move *move, void *context)
{
    struct launch *launch = context;
    size_t m = yk_member_at(move->place);
    const struct sim_member *member = &launch->world->members[m];
    uint64_t bytes = yk_region_bytes(move->region);
    double seconds = member->latency * (double)yk_region_weight(move->region) +
                     (double)bytes / member->bytes_per_second;
    (move->kind == YK_MOVE_UPLOAD ? launch->timings.uploading : launch->timings.downloading)[m] +=
        seconds;
    launch->world->bytes_moved += bytes;
    yk_link_record(&launch->world->links[m], bytes, seconds);
    return true;
}

static void gather(struct launch *launch, size_t buffer, size_t place, const struct yk_region *need,
                   bool charged)
{
    struct sim_world *world = launch->world;
    struct yk_profile *producer = world->producers[buffer];
    struct yk_traffic traffic = {0};
    assert_true(yk_holders_quote(&world->holders[buffer], place, need, &traffic));
    if (charged && producer && producer != launch->profile &&
        !yk_holders_have(&world->holders[buffer], place, need, false))
        yk_profile_charge(producer, world->links, &traffic);
    assert_true(yk_holders_fetch(&world->holders[buffer], place, need,
                                 &(struct yk_mover){take_move, launch}));
}

static void fetch(struct launch *launch, const struct yk_slice *slice)
{
    for (size_t b = 0; b < SIM_MOST; b++) {
        struct yk_band storage;
        const struct yk_region need = part_of(launch, b, slice, false, &storage);
        gather(launch, b, place_of(launch->world, slice->member), &need,
               slice->end - slice->begin == SIM_GROUPS);
    }
}

static double longest(const double *seconds)
{
    double most = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        most = fmax(most, seconds[m]);
    return most;
}

/* Returns when it ends, after the downloads of all members and its own uploads. */
static double run(struct launch *launch, const struct yk_slice *slice)
{
    struct sim_world *world = launch->world;
    const struct sim_kernel *kernel = launch->kernel;
    size_t m = slice->member;
    const struct sim_member *member = &world->members[m];
    for (size_t b = 0; b < SIM_MOST; b++) {
        struct yk_band storage;
        const struct yk_region written = part_of(launch, b, slice, true, &storage);
        assert_true(yk_holders_write(&world->holders[b], place_of(world, m), &written));
        if (!yk_region_is_empty(&written))
            world->producers[b] = launch->profile;
    }
    double begin = (double)slice->begin / SIM_GROUPS, end = (double)slice->end / SIM_GROUPS;
    double part =
        kernel->work_before ? kernel->work_before(end) - kernel->work_before(begin) : end - begin;
    part *= fmax(1, (double)member->fill / (double)(slice->end - slice->begin));
    double disturbed = 1 + world->noise * (double)below(&world->seed, 1000) / 1000;
    if (world->spells > 0 && world->now >= world->spell_ends[m]) {
        world->in_spell[m] = world->now > 0 && !world->in_spell[m];
        world->spell_ends[m] = world->now + 1e-3 * (double)(70 + below(&world->seed, 430));
    }
    disturbed += world->in_spell[m] * world->spells + (end - begin < 1) * world->crowding;
    launch->timings.groups[m] = slice->end - slice->begin;
    world->groups_run[m] += slice->end - slice->begin;
    launch->timings.running[m] = member->latency + part * kernel->seconds / member->speed *
                                                       (1 + kernel->handicap[m]) * disturbed;
    return longest(launch->timings.downloading) + launch->timings.uploading[m] +
           launch->timings.running[m];
}

static double run_cut(struct launch *launch, const struct yk_decision *decision)
{
    const struct yk_cut *cut = &decision->cut;
    double seconds = 0;
    for (size_t s = 0; s < cut->count; s++)
        fetch(launch, &cut->slices[s]);
    for (size_t s = 0; s < cut->count; s++)
        seconds = fmax(seconds, run(launch, &cut->slices[s]));
    launch->timings.elapsed = seconds + (cut->count > 1 ? DISPATCH_SECONDS : 0);
    yk_profile_record(launch->profile, decision, &launch->timings);
    return launch->timings.elapsed;
}

static double run_stream(struct launch *launch, const struct yk_request *request,
                         const struct yk_decision *decision)
{
    struct yk_stream stream;
    yk_stream_open(&stream, request, decision);
    struct yk_timings all = {0};
    double free_at[YK_MAX_MEMBERS] = {0}, took[YK_MAX_MEMBERS] = {0};
    for (uint32_t active = yk_cut_members(&decision->cut); active;) {
        size_t next = (size_t)__builtin_ctz(active);
        for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
            next = yk_has_member(active, m) && free_at[m] < free_at[next] ? m : next;
        if (took[next] > 0)
            yk_stream_record(&stream, next, took[next], true);
        struct yk_slice piece;
        if (!yk_stream_next(&stream, next, &piece)) {
            active &= ~(1U << next);
            continue;
        }
        launch->timings = (struct yk_timings){0};
        fetch(launch, &piece);
        free_at[next] += DISPATCH_SECONDS + run(launch, &piece);
        took[next] = launch->timings.running[next];
        all.running[next] += took[next];
        all.uploading[next] += launch->timings.uploading[next];
        all.groups[next] += launch->timings.groups[next];
        for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
            all.downloading[m] += launch->timings.downloading[m];
    }
    yk_stream_close(&stream, launch->profile, decision, &all);
    return longest(free_at);
}

static const struct yk_profile *neighbour_of(const struct launch *launch)
{
    const struct sim_world *world = launch->world;
    const struct yk_profile *neighbour = NULL;
    uint64_t largest = 0;
    for (size_t b = 0; b < SIM_MOST; b++) {
        if (launch->kernel->reach[b] && world->producers[b] &&
            world->producers[b] != launch->profile && world->program.buffer_bytes[b] > largest) {
            largest = world->program.buffer_bytes[b];
            neighbour = world->producers[b];
        }
    }
    return neighbour;
}

static double launch_kernel(struct sim_world *world, size_t index)
{
    struct launch launch = {.world = world,
                            .kernel = &world->program.kernels[index],
                            .profile = &world->profiles[index]};
    const struct yk_request request = {
        .grid = &grid,
        .work = fmax(launch.kernel->seconds * 1e9 / SIM_GROUPS / GROUP_SIZE, 1e-3),
        .priors = world->priors,
        .able = (1U << world->count) - 1,
        .always = world->ratios,
        .ratios = world->ratios,
        .neighbour = neighbour_of(&launch),
        .judge = judge,
        .quote = quote,
        .links = world->links,
        .context = &launch,
    };
    struct yk_decision decision;
    yk_schedule(launch.profile, &request, &decision);
    world->whole_because = decision.whole_because;
    double seconds =
        decision.streamed ? run_stream(&launch, &request, &decision) : run_cut(&launch, &decision);
    world->now += seconds;
    return seconds;
}

static void write_buffers(struct sim_world *world, unsigned buffers)
{
    for (size_t b = 0; b < SIM_MOST; b++) {
        struct yk_band storage;
        const struct yk_region all = yk_region_view(&storage, 0, world->program.buffer_bytes[b]);
        if (buffers >> b & 1) {
            assert_true(yk_holders_write(&world->holders[b], YK_HOST, &all));
            world->producers[b] = NULL;
        }
    }
}

static double read_buffers(struct sim_world *world)
{
    struct launch reading = {.world = world};
    for (size_t b = 0; b < SIM_MOST; b++) {
        struct yk_band storage;
        const struct yk_region all = yk_region_view(&storage, 0, world->program.buffer_bytes[b]);
        if (world->program.read >> b & 1)
            gather(&reading, b, YK_HOST, &all, true);
    }
    return longest(reading.timings.downloading);
}

double sim_rounds(struct sim_world *world, int count)
{
    for (size_t m = 0; !world->started && m < world->count; m++) {
        const struct sim_member *member = &world->members[m];
        double stated = member->stated_speed > 0 ? member->stated_speed : member->speed;
        world->priors[m] = (struct yk_prior){1e10 * stated, YK_MAX(member->fill, 1), false};
        if (!world->links[m].measured)
            world->links[m] = yk_link_nominal();
    }
    if (!world->started)
        write_buffers(world, ~0U);
    world->started = true;
    world->bytes_moved = 0;
    memset(world->groups_run, 0, sizeof world->groups_run);

    double seconds = 0;
    uint64_t groups = 0;
    for (int round = 0; round < count; round++) {
        write_buffers(world, world->program.written);
        for (size_t k = 0; k < SIM_MOST && world->program.kernels[k].seconds > 0; k++) {
            seconds += launch_kernel(world, k);
            groups += SIM_GROUPS;
        }
        seconds += read_buffers(world);
    }
    for (size_t m = 0; m < world->count; m++)
        groups -= world->groups_run[m];
    assert_int_equal(groups, 0);
    return seconds / count;
}

void sim_reset(struct sim_world *world, bool profiles)
{
    for (size_t b = 0; b < SIM_MOST; b++)
        yk_holders_clear(&world->holders[b]);
    if (profiles) {
        memset(world->profiles, 0, sizeof world->profiles);
        memset(world->links, 0, sizeof world->links);
    }
    world->started = false;
}

double sim_fixed(const struct sim_world *world, const double *ratios)
{
    static struct sim_world fixed;
    fixed = (struct sim_world){.count = world->count, .program = world->program, .ratios = ratios};
    memcpy(fixed.members, world->members, sizeof fixed.members);
    sim_rounds(&fixed, 2);
    double seconds = sim_rounds(&fixed, 2);
    sim_reset(&fixed, true);
    return seconds;
}

/* Moves one member's weight at a time, in ever smaller steps. */
static double descend(const struct sim_world *world, double *ratios)
{
    double best = sim_fixed(world, ratios);
    for (int halvings = 0; halvings < 9; halvings++) {
        for (int tries = 0; tries < 8 * (int)world->count; tries++) {
            double *ratio = &ratios[(size_t)tries / 2 % world->count], before = *ratio;
            *ratio *= pow(1 + ldexp(1, -halvings), tries % 2 ? 1 : -1);
            double seconds = sim_fixed(world, ratios);
            if (seconds < best)
                best = seconds;
            else
                *ratio = before;
        }
    }
    return best;
}

/* Over every set of members; of many, only over the first few. */
double sim_best_fixed(const struct sim_world *world)
{
    double best = INFINITY;
    for (uint32_t members = 1; members < 1U << world->count; members++) {
        if (world->count > 4 && members & (members + 1))
            continue;
        double ratios[YK_MAX_MEMBERS] = {0};
        for (size_t m = 0; m < world->count; m++)
            ratios[m] = yk_has_member(members, m) ? world->members[m].speed : 0;
        best = fmin(best, descend(world, ratios));
    }
    return best;
}
