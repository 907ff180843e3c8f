/* What copies are taken to cost, and which of them the model learns from. */
#include "executor/host_step.h"
#include "member/resource.h"
#include "tests/planning/world.h"

#include <sys/mman.h>

static void record_twice(struct yk_link *link, const struct yk_load *load, double seconds)
{
    yk_link_record(link, load, seconds);
    yk_link_record(link, load, seconds);
}

static void a_first_copy_counts_as_far_as_no_stall_explains_it(void **state)
{
    const struct yk_load load = {.bytes = MIB, .copies = 1};
    struct yk_link stalled = {0}, slow = {0};
    yk_link_record(&stalled, &load, 0.02);
    assert_true(yk_link_seconds(&stalled, &load) < 0.001);
    yk_link_record(&stalled, &load, 0.02);
    assert_float_equal(yk_link_seconds(&stalled, &load), 0.02, 1e-5);
    yk_link_record(&slow, &load, 1);
    assert_true(yk_link_seconds(&slow, &load) > 0.9);
}

static void a_link_learns_what_a_row_costs(void **state)
{
    struct yk_link link = {0};
    const struct yk_load rows = {.bytes = 20000, .copies = 1, .rows = 2000};
    record_twice(&link, &(struct yk_load){.bytes = 64 * MIB, .copies = 1}, 0.1);
    assert_true(yk_link_seconds(&link, &rows) > 1e-3);
    record_twice(&link, &rows, 1e-4);
    assert_float_equal(yk_link_seconds(&link, &rows), 1e-4, 1e-6);
    assert_float_equal(yk_link_per_byte(&link) * 64 * MIB, 0.1, 1e-3);
}

static void the_ranges_of_one_copy_share_its_latency(void **state)
{
    struct yk_link link = {0};
    const struct yk_load scattered = {.bytes = 500000, .copies = 1, .ranges = 50};
    record_twice(&link, &(struct yk_load){.bytes = 4, .copies = 1}, 60e-6);
    record_twice(&link, &(struct yk_load){.bytes = 10 * MIB, .copies = 1}, 1e-3);
    double per_byte = yk_link_per_byte(&link);
    assert_true(yk_link_seconds(&link, &scattered) < 1e-3);
    record_twice(&link, &scattered, 200e-6);
    assert_float_equal(yk_link_seconds(&link, &scattered), 200e-6, 1e-6);
    assert_true(yk_link_per_byte(&link) == per_byte);
    assert_float_equal(yk_link_latency(&link), 60e-6, 1e-6);
}

/* A price that is far too high is never corrected, as it prevents the copies that would show it. */
static void rows_that_were_never_timed_cost_less_within_memory(void **state)
{
    const struct yk_load fields = {.bytes = 16000, .rows = 3000};
    struct yk_link cpu = yk_model_of(&(struct yk_device_facts){.type = YK_DEVICE_CPU}).link;
    struct yk_link gpu = yk_model_of(&(struct yk_device_facts){.type = YK_DEVICE_GPU}).link;
    assert_true(yk_link_seconds(&cpu, &fields) < 30e-6);
    assert_true(yk_link_seconds(&gpu, &fields) > 150e-6);
    WORLD(1, 1);
    sim_rounds(&world, 1);
    assert_true(world.dispatcher.machine.host.is_memory);
}

static void a_copy_into_new_memory_is_no_sample(void **state)
{
    unsigned char *memory =
        mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    int cold = 0, rounds = 10;
    for (int round = 0; round < rounds; round++) {
        struct yk_step step = {
            .kind = YK_STEP_COPY,
            .timed = true,
            .copy = {.from.address = memory, .to.address = memory + MIB, .extent = {MIB, 1, 1}}};
        yk_step_run_on_host(&step);
        assert_true(step.cold || round > 0);
        cold += step.cold;
    }
    assert_true(cold < rounds / 2);
    munmap(memory, 2 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_first_copy_counts_as_far_as_no_stall_explains_it),
        cmocka_unit_test(a_link_learns_what_a_row_costs),
        cmocka_unit_test(the_ranges_of_one_copy_share_its_latency),
        cmocka_unit_test(rows_that_were_never_timed_cost_less_within_memory),
        cmocka_unit_test(a_copy_into_new_memory_is_no_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
