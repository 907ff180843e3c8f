/* Launches of so few work-groups that each one counts, on simulated members which all claim the
 * same speed. */
#include "tests/planning/world.h"

#define WORLDS 400
#define FIRST_SECONDS 0.05

/* The best that whole groups allow: each in turn goes where it would end first. */
static double best_for_groups(const double *seconds, size_t count, uint64_t groups)
{
    double ends[YK_MAX_MEMBERS] = {0}, last = 0;
    for (uint64_t group = 0; group < groups; group++) {
        size_t best = 0;
        for (size_t m = 1; m < count; m++)
            if (ends[m] + seconds[m] / (double)groups < ends[best] + seconds[best] / (double)groups)
                best = m;
        last = ends[best] += seconds[best] / (double)groups;
    }
    return last;
}

/* The others take up to 20 times as long as the first member. */
static void make_few_groups(uint64_t seed, double seconds[4])
{
    uint64_t groups = 2 + below(&seed, 30);
    size_t count = 2 + below(&seed, 3);
    for (size_t m = 0; m < count; m++)
        seconds[m] = FIRST_SECONDS * (1 + (m ? (double)below(&seed, 200) / 10 : 0));
    make_world(count, seconds);
    world.program.kernels[0].groups = groups;
}

static void groups_go_where_they_end_first(void **state)
{
    for (uint64_t seed = 0; seed < WORLDS; seed++) {
        double seconds[4] = {0};
        make_few_groups(seed, seconds);
        sim_rounds(&world, 100);
        assert_true(sim_rounds(&world, 300) <
                    1.04 * best_for_groups(seconds, world.count, world.program.kernels[0].groups));
    }
}

static void uneven_groups_are_hardly_slower_than_on_the_best_member(void **state)
{
    double mean = 0;
    for (uint64_t seed = 0; seed < WORLDS; seed++) {
        make_few_groups(seed, (double[4]){0});
        world.program.kernels[0].work_before = seed % 2 ? growing : peaked;
        sim_rounds(&world, 100);
        double ratio = sim_rounds(&world, 900) / FIRST_SECONDS;
        assert_true(ratio < 1.1);
        mean += ratio / WORLDS;
    }
    assert_true(mean < 0.95);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_go_where_they_end_first),
        cmocka_unit_test(uneven_groups_are_hardly_slower_than_on_the_best_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
