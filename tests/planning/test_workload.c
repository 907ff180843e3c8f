/* The times of a launch during which a driver compiles: what its event shows, and what is learnt.
 */
#include "icd/queue/workload.h"
#include "tests/planning/world.h"

struct piece {
    size_t member;
    uint64_t ready, started, finished;
};

static uint64_t shown(bool have_one_driver, const struct piece *pieces, size_t count)
{
    struct yk_workload workloads[YK_MAX_MEMBERS] = {0};
    struct yk_machine machine = {0};
    machine.members[0].same_driver = have_one_driver << 1;
    machine.members[1].same_driver = have_one_driver;
    for (const struct piece *piece = pieces; piece < pieces + count; piece++)
        yk_workload_add(&workloads[piece->member],
                        &(struct yk_step){.cold = true,
                                          .delay = piece->started - piece->ready,
                                          .started = piece->started,
                                          .finished = piece->finished});
    return yk_longest_work(workloads, &machine);
}

#define SHOWN(have_one_driver, ...)                                                                \
    shown(have_one_driver, (struct piece[]){__VA_ARGS__},                                          \
          sizeof((struct piece[]){__VA_ARGS__}) / sizeof(struct piece))

static void it_is_the_busiest_members_without_its_compiling(void **state)
{
    assert_int_equal(SHOWN(false, {0, 10, 10, 30}, {0, 30, 35, 65}, {1, 10, 500, 540}), 50);
    assert_int_equal(SHOWN(true, {0, 10, 500, 550}, {1, 10, 11, 12}), 50);
}

static void a_piece_that_waits_while_its_driver_compiles_for_another_does_not_count(void **state)
{
    assert_int_equal(SHOWN(true, {0, 10, 300, 599}, {1, 10, 600, 620}), 20);
    assert_int_equal(SHOWN(true, {1, 10, 300, 625}, {0, 10, 600, 602}), 25);
}

static void another_drivers_compiling_holds_up_nothing(void **state)
{
    assert_int_equal(SHOWN(false, {0, 10, 300, 599}, {1, 10, 600, 620}), 299);
}

static void a_time_that_is_mostly_such_a_wait_is_no_sample(void **state)
{
    const struct yk_machine machine = {
        .members = {{.same_driver = 6}, {.same_driver = 5}, {.same_driver = 3}}};
    const struct yk_workload workloads[YK_MAX_MEMBERS] = {
        {300, {10, 310}, {0}}, {20, {310, 330}, {10, 310}}, {900, {10, 910}, {0}}};
    struct yk_timings timings = {
        .seconds = {300, 20, 900}, .groups = {1, 2, 3}, .pieces = {1, 1, 1}};
    yk_drop_held_timings(workloads, &machine, &timings);
    assert_true(timings.seconds[0] == 0 && timings.groups[0] == 0 && timings.pieces[0] == 0);
    assert_true(timings.groups[1] == 2 && timings.groups[2] == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_the_busiest_members_without_its_compiling),
        cmocka_unit_test(a_piece_that_waits_while_its_driver_compiles_for_another_does_not_count),
        cmocka_unit_test(another_drivers_compiling_holds_up_nothing),
        cmocka_unit_test(a_time_that_is_mostly_such_a_wait_is_no_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
