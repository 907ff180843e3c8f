#include "tests/planning/simulator.h"

#include "base/array.h"
#include "tests/planning/model.h"

#include <math.h>
#include <stdio.h>
#include <utlist.h>

#define GROUP_SIZE 256
#define HAND_OFF_SECONDS 20e-6
#define CALL_SECONDS 3e-6
#define DEVICE_BYTES_PER_SECOND 500e9

/* A read, a write or a launch. */
struct command {
    struct yk_plan plan;
    struct yk_task task;
    const struct sim_kernel *kernel;
    struct yk_view views[SIM_MOST];
    struct yk_buffer *buffers[SIM_MOST];
    struct yk_region bytes[SIM_MOST];
    struct yk_band bands[SIM_MOST];
    bool planned;
    struct command *prev, *next;
};

static struct sim_world *running;
static struct command *commands;

static void add_tiles(struct yk_footprint *sum, uint64_t size, enum sim_reach reach,
                      struct yk_box box)
{
    uint64_t side = (uint64_t)sqrt((double)size / 4), tile = side / SIM_SIDE;
    if (reach == SIM_ROWS || reach == SIM_COLUMNS) {
        box.first[reach == SIM_COLUMNS] = 0;
        box.count[reach == SIM_COLUMNS] = SIM_SIDE;
    }
    struct yk_region tiles = {0};
    uint64_t start = 4 * tile * (box.first[1] * side + box.first[0]);
    assert_true(yk_region_add_range(&tiles, start, start + 4 * tile * box.count[0]) &&
                yk_region_repeat(&tiles, 4 * side, tile * box.count[1]));
    assert_true(reach == SIM_WRITTEN || yk_region_add(&sum->read, &tiles));
    assert_true(reach < SIM_WRITTEN || (yk_region_add(&sum->written, &tiles) &&
                                        yk_region_add(&sum->surely_written, &tiles)));
    yk_region_clear(&tiles);
}

static uint64_t groups_of(const struct sim_kernel *kernel)
{
    return kernel->groups ? kernel->groups : SIM_GROUPS;
}

/* Of SIM_GROUPS parts of the data, the first that this group or a later one has. */
static uint64_t part_at(const struct sim_kernel *kernel, uint64_t group)
{
    uint64_t part = group * SIM_GROUPS / groups_of(kernel);
    return YK_MIN((uint64_t)((double)part / (1 - kernel->idle)), SIM_GROUPS);
}

static bool add_footprints(const struct yk_shape *shape, const struct yk_box *box,
                           struct yk_footprint *sums)
{
    const struct command *launch =
        (const struct command *)((const char *)shape - offsetof(struct command, task.shape));
    running->clock.now += launch->kernel->footprint_seconds;
    for (size_t v = 0; v < shape->view_count; v++) {
        const struct yk_buffer *buffer = shape->buffers[v];
        enum sim_reach reach =
            launch->kernel->reach[(const struct yk_tracked_buffer *)buffer - running->buffers];
        if (running->program.is_tiled) {
            add_tiles(&sums[v], buffer->size, reach, *box);
            continue;
        }
        if (reach == SIM_SUMMED) {
            assert_true(yk_region_add_range(yk_footprint_reduction(&sums[v], YK_COMBINE_ADD, 4), 0,
                                            buffer->size));
            continue;
        }
        uint64_t unit = buffer->size / SIM_GROUPS, begin = part_at(launch->kernel, box->first[0]),
                 end = part_at(launch->kernel, box->first[0] + box->count[0]);
        if (reach == SIM_EDGE) {
            begin = SIM_GROUPS - 1;
            end = SIM_GROUPS;
        }
        uint64_t margin = reach == SIM_ALL ? SIM_GROUPS : reach == SIM_HALO;
        if (reach != SIM_WRITTEN)
            assert_true(yk_region_add_range(&sums[v].read, (begin - YK_MIN(margin, begin)) * unit,
                                            YK_MIN(end + margin, SIM_GROUPS) * unit));
        if (reach >= SIM_WRITTEN)
            assert_true(yk_region_add_range(&sums[v].written, begin * unit, end * unit) &&
                        yk_region_add_range(&sums[v].surely_written, begin * unit, end * unit));
    }
    return true;
}

static double run_seconds(struct sim_world *world, struct yk_step *step)
{
    const struct command *launch = (const struct command *)step->plan;
    const struct sim_kernel *kernel = launch->kernel;
    size_t m = step->member;
    const struct sim_member *member = &world->members[m];
    uint64_t groups = step->box.count[0] * step->box.count[1];
    double begin = (double)part_at(kernel, step->box.first[0]) / SIM_GROUPS,
           end = (double)part_at(kernel, step->box.first[0] + groups) / SIM_GROUPS;
    double part =
        kernel->work_before ? kernel->work_before(end) - kernel->work_before(begin) : end - begin;
    part *= fmax(1, (double)member->fill / (double)groups);
    double disturbed = 1 + world->noise * (double)below(&world->seed, 1000) / 1000,
           now = world->clock.now;
    if (world->spells > 0 && now >= world->spell_ends[m]) {
        world->in_spell[m] = now > 0 && !world->in_spell[m];
        world->spell_ends[m] = now + 1e-3 * (double)(70 + below(&world->seed, 430));
    }
    bool crowded = launch->task.schedule && launch->task.schedule->decision.cut.count > 1;
    disturbed += world->in_spell[m] * world->spells + crowded * world->crowding;
    double building = member->build_seconds;
    world->members[m].build_seconds = 0;
    step->cold |= building > 0;
    return building + member->latency +
           part * kernel->seconds / member->speed * (1 + kernel->handicap[m]) * disturbed;
}

static double usual_seconds(struct sim_world *world, struct yk_step *step)
{
    double bytes = (double)yk_step_bytes(step);
    if (step->kind == YK_STEP_RUN)
        return run_seconds(world, step);
    if (yk_lane_of(step) == YK_HOST_LANE)
        return bytes / (world->host_bytes_per_second > 0 ? world->host_bytes_per_second : 10e9);
    const struct sim_member *member = &world->members[step->member];
    if (step->phase == YK_PHASE_LAND)
        return member->latency + bytes / DEVICE_BYTES_PER_SECOND;
    return member->latency +
           bytes / member->bytes_per_second * (member->stages && !step->staged ? 2 : 1);
}

static double duration(struct yk_step *step, void *context)
{
    struct sim_world *world = context;
    return usual_seconds(world, step) +
           (++world->steps_begun == world->stalled_step) * world->stall;
}

static void count_step(const struct yk_step *step)
{
    running->steps[step->kind] += step->outcome == YK_DONE;
    if (step->kind == YK_STEP_RUN) {
        running->groups_run[step->member] += step->box.count[0] * step->box.count[1];
        running->longest_piece =
            fmax(running->longest_piece, (double)(step->finished - step->started) * 1e-9);
    } else if (step->member != YK_NO_MEMBER &&
               (step->phase == YK_PHASE_WHOLE || step->phase == YK_PHASE_LINK)) {
        running->bytes_moved += yk_step_bytes(step);
    }
}

static void ignore(struct yk_plan *plan)
{
    (void)plan;
}

static uint64_t nanoseconds(void)
{
    return (uint64_t)(running->clock.now * 1e9);
}

/* Lets time pass until a step has ended. */
static void wait_for_a_step(struct sim_world *world)
{
    assert_true(yk_virtual_advance(&world->clock));
    struct command *command, *next;
    DL_FOREACH_SAFE(commands, command, next) {
        if (command->planned && command->plan.unfinished == 0) {
            yk_dispatch_end(&world->dispatcher, &command->task);
            DL_DELETE(commands, command);
            free(command);
        }
    }
}

static struct command *new_command(struct sim_world *world)
{
    while (!yk_dispatcher_is_ready(&world->dispatcher))
        wait_for_a_step(world);
    struct command *command = calloc(1, sizeof *command);
    assert_non_null(command);
    DL_APPEND(commands, command);
    return command;
}

static void finish(struct sim_world *world)
{
    for (const struct command *command = commands; command;) {
        if (command->plan.awaited == 0) {
            command = command->next;
        } else {
            wait_for_a_step(world);
            command = commands;
        }
    }
}

static void price_builds(struct sim_world *world, struct yk_request *request)
{
    for (size_t m = 0; m < world->count; m++) {
        struct sim_member *member = &world->members[m];
        if (member->built_at > 0 && world->clock.now >= member->built_at)
            member->build_seconds = 0;
        request->preparing[m] = member->build_seconds;
        request->unbuilt |= (uint32_t)(member->build_seconds > 0) << m;
    }
}

static void begin_builds(struct sim_world *world, const struct yk_decision *decision)
{
    YK_EACH_BIT(m, decision->awaits_builds ? decision->wanted : 0)
        if (world->members[m].built_at == 0)
            world->members[m].built_at = world->clock.now + world->members[m].build_seconds;
}

static void launch_kernel(struct sim_world *world, size_t index)
{
    struct command *launch = new_command(world);
    struct yk_task *task = &launch->task;
    const struct sim_kernel *kernel = launch->kernel = &world->program.kernels[index];
    *task = (struct yk_task){
        .plan = &launch->plan,
        .shape = {{1, {0}, {GROUP_SIZE, 1, 1}, {groups_of(kernel), 1, 1}},
                  launch->views,
                  launch->buffers,
                  .cache = world->layouts[index],
                  .add_footprints = add_footprints},
        .profile = &world->profiles[world->program.one_kernel ? 0 : index],
        .work = fmax(kernel->seconds * 1e9 / (double)groups_of(kernel) / GROUP_SIZE /
                         (1 - kernel->guessed),
                     1e-3),
    };
    launch->plan.task = task;
    launch->plan.able = (1U << world->count) - 1;
    for (size_t b = 0, v = 0; b < SIM_MOST; b++) {
        if (!kernel->reach[b])
            continue;
        launch->buffers[v] = &world->buffers[b].buffer;
        launch->bytes[v] = yk_region_view(&launch->bands[v], 0, launch->buffers[v]->size);
        launch->views[v] = (struct yk_view){launch->buffers[v], v, &launch->bytes[v], NULL,
                                            kernel->reach[b] >= SIM_WRITTEN};
        task->shape.view_count = task->shape.buffer_count = ++v;
    }
    if (world->program.is_tiled)
        task->shape.grid = (struct yk_grid){2, {0}, {16, 16, 1}, {SIM_SIDE, SIM_SIDE, 1}};
    if (world->members[0].memory)
        launch->plan.windowing = (struct yk_windowing){{0, launch->plan.able, launch->plan.able},
                                                       {0, UINT64_MAX, UINT64_MAX},
                                                       .are_needed = true};
    enum yk_repeat way = yk_repeat_member(task) == YK_NO_MEMBER
                             ? YK_NO_REPEAT
                             : yk_way_to_repeat(&world->dispatcher, task);
    if (way) {
        assert_true(yk_dispatch_repeat(&world->dispatcher, task, way));
        launch->planned = true;
    }
    while (!launch->planned) {
        struct yk_request request = {.whole_because = kernel->unsafe,
                                     .indivisible = kernel->unsafe,
                                     .always = world->ratios,
                                     .curious = world->curious,
                                     .ratios = world->ratios};
        request.guessed_work = kernel->guessed;
        price_builds(world, &request);
        enum yk_progress progress = yk_dispatch_launch(&world->dispatcher, task, &request);
        assert_int_not_equal(progress, YK_NO_MEMORY);
        launch->planned = progress == YK_PLANNED;
        if (!launch->planned)
            wait_for_a_step(world);
    }
    if (task->schedule)
        begin_builds(world, &task->schedule->decision);
    const char *why =
        task->schedule ? task->schedule->decision.whole_because : task->profile->repeat_because;
    snprintf(world->whole_because, sizeof world->whole_because, "%s", why ? why : "");
}

/* No byte is ever touched, so addresses need only be apart. */
static unsigned char *address_of(size_t number)
{
    return (unsigned char *)((uintptr_t)(number + 1) << 40); // NOLINT(performance-no-int-to-ptr)
}

static void transfer(struct sim_world *world, unsigned buffers, bool reads)
{
    YK_EACH_BIT(b, buffers) {
        struct command *command = new_command(world);
        struct yk_tracked_buffer *buffer = &world->buffers[b];
        uint64_t size = buffer->buffer.size;
        struct yk_transfer all = {.copy.extent = {size, 1, 1}};
        *(reads ? &all.from : &all.to) = &buffer->buffer;
        *(reads ? &all.source : &all.target) = yk_region_view(command->bands, 0, size);
        (reads ? &all.copy.to : &all.copy.from)->address = address_of(SIM_MOST + b);
        if (reads)
            yk_note_read(buffer, size);
        else
            yk_note_origin(buffer, NULL);
        assert_true(yk_plan_transfer(&world->dispatcher.planner, &command->plan, &all));
        yk_dispatch_steps(&world->dispatcher);
        command->planned = true;
        finish(world);
    }
}

static void start(struct sim_world *world)
{
    struct yk_dispatcher *dispatcher = &world->dispatcher;
    uint32_t shared = 0;
    for (size_t m = 0; m < world->count; m++) {
        const struct sim_member *member = &world->members[m];
        struct yk_member_model *model = &dispatcher->machine.members[m];
        model->operations_per_second =
            1e9 * (member->stated_speed > 0 ? member->stated_speed : member->speed);
        model->groups_at_once = YK_MAX(member->fill, 1);
        model->shared = member->bytes_per_second == 0;
        model->stages = member->stages;
        dispatcher->planner.with_engines |= (uint32_t)member->stages << m;
        model->has_watchdog = member->has_watchdog;
        shared |= (uint32_t)model->shared << m;
        struct yk_room *room = &dispatcher->planner.rooms[m];
        room->limit = room->ceiling = room->largest = member->memory;
    }
    dispatcher->machine.host_threads = world->host_threads ? world->host_threads : 4;
    dispatcher->planner.alignment = YK_PACKED_ALIGNMENT;
    dispatcher->nanoseconds = nanoseconds;
    dispatcher->step_ended = count_step;
    dispatcher->plan_advanced = ignore;
    yk_dispatcher_open(dispatcher, world->count);
    world->clock = (struct yk_virtual_machine){
        &dispatcher->executor, duration,     world,
        HAND_OFF_SECONDS,      CALL_SECONDS, .host_threads = dispatcher->machine.host_threads};
    for (size_t b = 0; b < SIM_MOST; b++) {
        struct yk_buffer *buffer = &world->buffers[b].buffer;
        /* Steps only ask whether a storage is NULL. */
        *buffer = (struct yk_buffer){(struct yk_storage *)buffer, address_of(b),
                                     world->program.buffer_bytes[b], .shared = shared};
        assert_true(yk_buffer_start_on_host(buffer));
        world->profiles[b].references = 1;
    }
    world->started = true;
}

double sim_rounds(struct sim_world *world, int count)
{
    running = world;
    if (!world->started)
        start(world);
    world->bytes_moved = 0;
    world->longest_piece = 0;
    memset(world->steps, 0, sizeof world->steps);
    memset(world->groups_run, 0, sizeof world->groups_run);

    const struct sim_program *program = &world->program;
    double began = world->clock.now;
    uint64_t groups = 0;
    for (int round = 0; round < count; round++) {
        transfer(world, program->written, false);
        for (int turn = 0; turn < YK_MAX(program->turns, 1); turn++)
            for (size_t k = 0; k < SIM_MOST && program->kernels[k].seconds > 0; k++)
                for (int i = 0; i < YK_MAX(program->kernels[k].repeats, 1);
                     i++, groups += groups_of(&program->kernels[k]))
                    launch_kernel(world, k);
        if (program->waits_before_reading)
            finish(world);
        transfer(world, program->read, true);
        finish(world);
    }
    while (commands)
        wait_for_a_step(world);
    for (size_t m = 0; m < world->count; m++)
        groups -= world->groups_run[m];
    assert_int_equal(groups, 0);
    return (world->clock.now - began) / count;
}

void sim_reset(struct sim_world *world, bool profiles)
{
    struct yk_dispatcher *dispatcher = &world->dispatcher;
    for (size_t b = 0; b < SIM_MOST; b++) {
        struct yk_allocation *all = yk_room_withdraw(&world->buffers[b].buffer), *each, *next;
        LL_FOREACH_SAFE2(all, each, next, sibling)
            yk_allocation_free(each);
        yk_buffer_clear(&world->buffers[b].buffer);
        for (size_t i = 0; i < YK_CACHED_LAYOUTS; i++)
            yk_layout_release(world->layouts[b][i]);
    }
    memset(world->buffers, 0, sizeof world->buffers);
    memset((void *)world->layouts, 0, sizeof world->layouts);
    yk_dispatcher_close(dispatcher);
    const struct yk_machine machine = dispatcher->machine;
    memset(dispatcher, 0, sizeof *dispatcher);
    if (profiles)
        memset(world->profiles, 0, sizeof world->profiles);
    else
        dispatcher->machine = machine;
    world->started = false;
}

double sim_fixed(const struct sim_world *world, const double *ratios)
{
    static struct sim_world fixed;
    fixed.count = world->count;
    fixed.program = world->program;
    fixed.ratios = ratios;
    memcpy(fixed.members, world->members, sizeof fixed.members);
    sim_rounds(&fixed, 4);
    double seconds = sim_rounds(&fixed, 2);
    sim_reset(&fixed, true);
    return seconds;
}

double sim_lead_alone(const struct sim_world *world)
{
    const struct sim_member *lead = world->members;
    const struct sim_program *program = &world->program;
    double seconds = program->read ? 0 : HAND_OFF_SECONDS;
    for (size_t i = 0; i < SIM_MOST; i++) {
        const struct sim_kernel *kernel = &program->kernels[i];
        double bytes = (double)program->buffer_bytes[i] *
                       ((program->written >> i & 1) + (program->read >> i & 1));
        seconds += bytes / (lead->bytes_per_second > 0 ? lead->bytes_per_second / (1 + lead->stages)
                                                       : 10e9);
        seconds += bytes > 0 ? lead->latency + HAND_OFF_SECONDS : 0;
        if (kernel->seconds > 0)
            seconds += YK_MAX(program->turns, 1) * YK_MAX(kernel->repeats, 1) *
                       (lead->latency + kernel->seconds / lead->speed);
    }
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
