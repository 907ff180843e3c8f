/* However scattered the commands, a buffer's holders stay simple, and little else moves for that.
 */
#include "datamove/planner.h"

#include "base/array.h"

#include <setjmp.h>
#include <stdarg.h>
#include <utlist.h>

#include <cmocka.h>

enum {
    COMMANDS = 20000,
    BYTES = 1024 * COMMANDS
};

static struct yk_planner planner;
static struct yk_buffer buffer;
static uint64_t bytes_moved;
static size_t most_weight;

static void run_steps(void)
{
    for (struct yk_step *step; (step = planner.made);) {
        DL_DELETE(planner.made, step);
        bytes_moved += yk_step_is_transfer(step) ? yk_step_bytes(step) : 0;
        step->outcome = YK_DONE;
        yk_planner_retire(&planner, step);
    }
    for (size_t set = 0; set < YK_SETS; set++) {
        most_weight = YK_MAX(most_weight, yk_region_weight(&buffer.planned.held[set]));
        most_weight = YK_MAX(most_weight, yk_region_weight(&buffer.actual.held[set]));
    }
}

/* Two members hold a third and two thirds of it. */
static int start(void **state)
{
    planner = (struct yk_planner){0};
    for (size_t m = 0; m < YK_COUNT(planner.chunk_cost); m++)
        planner.chunk_cost[m] = BYTES;
    buffer = (struct yk_buffer){.size = BYTES};
    bytes_moved = most_weight = 0;
    for (size_t m = 0; m < 2; m++) {
        struct yk_band band;
        struct yk_region part = yk_region_view(&band, m ? BYTES / 3 : 0, m ? BYTES : BYTES / 3);
        assert_true(yk_holders_write(&buffer.planned, yk_place_of(m), &part) &&
                    yk_holders_write(&buffer.actual, yk_place_of(m), &part));
    }
    return 0;
}

static int end(void **state)
{
    yk_buffer_clear(&buffer);
    free(planner.waits);
    return 0;
}

static void scatter(bool writes, int commands_per_launch)
{
    struct yk_plan plan = {0};
    unsigned seed = 1;
    for (int i = 0; i < COMMANDS; i++) {
        struct yk_band band;
        uint64_t at = (uint64_t)rand_r(&seed) % (BYTES - 4);
        const struct yk_region word = yk_region_view(&band, at, at + 4), none = {0};
        const struct yk_host_use use = {&buffer, writes ? none : word, writes ? word : none};
        assert_true(yk_plan_defragment(&planner, &plan, &buffer, &word, false) &&
                    yk_plan_host_use(&planner, &plan, &use, 1, (struct yk_call){0}));
        run_steps();
        if (i % commands_per_launch == 0)
            buffer.fragments.spent = 0;
    }
    assert_in_range(most_weight, 50, 200);
}

static void scattered_writes_go_to_the_members_around_them(void **state)
{
    scatter(true, 100);
    assert_in_range(bytes_moved, 3 * COMMANDS, 5 * COMMANDS);
}

static void scattered_reads_are_forgotten(void **state)
{
    scatter(false, 100);
    assert_in_range(bytes_moved, 3 * COMMANDS, 5 * COMMANDS);
}

static void without_launches_the_bytes_come_home_once(void **state)
{
    scatter(true, COMMANDS);
    assert_in_range(bytes_moved, BYTES / 2, BYTES + COMMANDS);
}

static void short_launches_earn_their_buffer(void **state)
{
    struct yk_plan plan = {0};
    struct yk_band band;
    struct yk_buffer *buffers[] = {&buffer};
    const struct yk_region all = yk_region_view(&band, 0, BYTES);
    struct yk_view view = {&buffer, 0, &all, NULL, true};
    const struct yk_shape shape = {
        {1, {0}, {1, 1, 1}, {1, 1, 1}}, &view, buffers, .view_count = 1, .buffer_count = 1};
    size_t detours = 1;
    while (!yk_count_detour(&planner, &shape, 0))
        assert_true(detours++ < COMMANDS / 100);
    assert_true(detours > 100);
    assert_true(yk_plan_into_place(&planner, &plan, &shape, 0));
    run_steps();
    assert_true(yk_launch_is_in_place(&shape, 0));
    assert_int_equal(bytes_moved, 2 * (BYTES - BYTES / 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(scattered_writes_go_to_the_members_around_them, start, end),
        cmocka_unit_test_setup_teardown(scattered_reads_are_forgotten, start, end),
        cmocka_unit_test_setup_teardown(without_launches_the_bytes_come_home_once, start, end),
        cmocka_unit_test_setup_teardown(short_launches_earn_their_buffer, start, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
