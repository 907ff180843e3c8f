/* On emulated GPUs: copies run beside kernels, by the driver's own count, and the bytes are right.
 * The driver aborts if two queues could change one memory object at once. */
#include "tests/opencl/client.h"

#include <string.h>

enum {
    WORDS = 1024 * PAGE,
    ROUNDS = 5,
};

/* A copy of WORDS takes 20 ms from pinned memory, and so does a launch over them. */
#define SLOW_MOTION "PACED_LINK_RATE=2e8", "PACED_ITEM_SECONDS=2e-8"
#define LEFT_ALONE                                                                                 \
    .ratios = {"", ""}, .split = "auto", .kernels = "{match: halve_if_even, split: always}"

static const struct team one_gpu = {"one GPU", .members = 1, .gpus = "1", LEFT_ALONE,
                                    .pacing = {SLOW_MOTION}};
static const struct team two_gpus = {"two GPUs", .members = 2, .gpus = "1,1", LEFT_ALONE,
                                     .pacing = {SLOW_MOTION}};

static uint64_t tallied(size_t device, const char *key)
{
    return count_in(last_tally(device), key);
}

/* So that the time of a build has no say in who gets work. */
static void build_on_every_member(void)
{
    cl_kernel halve = kernel_from("common.cl", "halve_if_even");
    set_arguments(halve, "b", random_buffer(2));
    launch(halve, 1, NULL, SIZES(2), SIZES(1));
    OK(clFinish(cl.queue));
}

/* A blocking write gives the memory back, though its bytes may still be on their way. */
static void trips_through(cl_uint *memory)
{
    cl_mem values = buffer_with(0, WORDS, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        cl_uint *model = random_words(WORDS);
        memcpy(memory, model, BYTES(WORDS));
        OK(clEnqueueWriteBuffer(cl.queue, values, true, 0, BYTES(WORDS), memory, NO_EVENTS));
        memset(memory, 0, BYTES(WORDS));
        advance_on_device(values, WORDS);
        OK(clEnqueueReadBuffer(cl.queue, values, true, 0, BYTES(WORDS), memory, NO_EVENTS));
        advance_on_host(model, WORDS);
        assert_words_equal(memory, model, WORDS);
    }
}

static void plain_trips(void)
{
    trips_through(random_words(WORDS));
}

static void plain_trips_once_built(void)
{
    build_on_every_member();
    plain_trips();
}

static cl_uint *map_all(cl_mem buffer, cl_map_flags flags)
{
    cl_int status;
    cl_uint *mapped =
        clEnqueueMapBuffer(cl.queue, buffer, true, flags, 0, BYTES(WORDS), NO_EVENTS, &status);
    OK(status);
    return mapped;
}

static void pinned_trips(void)
{
    cl_mem pinned = buffer_with(CL_MEM_ALLOC_HOST_PTR, WORDS, NULL);
    cl_uint *memory = map_all(pinned, CL_MAP_READ | CL_MAP_WRITE);
    trips_through(memory);
    OK(clEnqueueUnmapMemObject(cl.queue, pinned, memory, NO_EVENTS));
}

static void fresh_trips(void)
{
    cl_uint *result = random_words(WORDS);
    for (int round = 0; round < ROUNDS; round++) {
        cl_uint *model = random_words(WORDS);
        cl_mem values = buffer_of(model, WORDS);
        advance_on_device(values, WORDS);
        OK(clEnqueueReadBuffer(cl.queue, values, true, 0, BYTES(WORDS), result, NO_EVENTS));
        advance_on_host(model, WORDS);
        assert_words_equal(result, model, WORDS);
    }
}

static void mapped_trips(void)
{
    cl_mem values = buffer_with(0, WORDS, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        cl_uint *model = random_words(WORDS);
        cl_uint *mapped = map_all(values, CL_MAP_WRITE_INVALIDATE_REGION);
        memcpy(mapped, model, BYTES(WORDS));
        OK(clEnqueueUnmapMemObject(cl.queue, values, mapped, NO_EVENTS));
        advance_on_device(values, WORDS);
        mapped = map_all(values, CL_MAP_READ);
        advance_on_host(model, WORDS);
        assert_words_equal(mapped, model, WORDS);
        OK(clEnqueueUnmapMemObject(cl.queue, values, mapped, NO_EVENTS));
    }
}

static void assert_pipelined(const struct team *team, job_function *job)
{
    const cJSON *report = run_job(team, job);
    assert_int_equal(count_in(kernel_in(report, "advance"), "launches"), ROUNDS);
    uint64_t up = 0, down = 0;
    for (size_t m = 0; m < team->members; m++) {
        assert_true(tallied(m, "launches") > ROUNDS);
        assert_true(tallied(m, "overlapped_transfers") > 0);
        up += tallied(m, "pinned_bytes_up");
        down += tallied(m, "pinned_bytes_down");
    }
    /* Most rounds: on a busy machine a landing may once be timed as too slow to pay. */
    assert_in_range(up, ROUNDS * BYTES(WORDS) / 2, ROUNDS * BYTES(WORDS) * 5 / 4);
    assert_in_range(down, ROUNDS * BYTES(WORDS) / 2, ROUNDS * BYTES(WORDS) * 5 / 4);
}

static void write_launch_and_read_are_a_pipeline_on_one_gpu(void)
{
    static job_function *const jobs[] = {plain_trips, pinned_trips, fresh_trips, mapped_trips};
    for (size_t i = 0; i < COUNT(jobs); i++)
        assert_pipelined(&one_gpu, jobs[i]);
}

static void each_of_two_gpus_has_a_pipeline(void)
{
    assert_pipelined(&two_gpus, plain_trips_once_built);
}

static void a_driver_without_a_true_clock_gets_a_pipeline_too(void)
{
    struct team team = one_gpu;
    team.pacing[2] = "PACED_CLOCK=fake";
    assert_pipelined(&team, plain_trips);
}

static void staging_gives_way_to_a_buffer_that_fills_the_gpu(void)
{
    struct team team = one_gpu;
    team.pacing[2] = "PACED_MEMORY_BYTES=4194304";
    run_job(&team, plain_trips);
    assert_int_equal(tallied(0, "peak_device_bytes"), BYTES(WORDS));
}

static void use_a_pinned_buffer(void)
{
    cl_mem values = buffer_with(CL_MEM_ALLOC_HOST_PTR, WORDS, NULL);
    cl_uint *model = random_words(WORDS), *mapped = map_all(values, CL_MAP_WRITE);
    memcpy(mapped, model, BYTES(WORDS));
    OK(clEnqueueUnmapMemObject(cl.queue, values, mapped, NO_EVENTS));
    advance_on_device(values, WORDS);
    advance_on_host(model, WORDS);
    mapped = map_all(values, CL_MAP_READ);
    assert_words_equal(mapped, model, WORDS);
    OK(clEnqueueUnmapMemObject(cl.queue, values, mapped, NO_EVENTS));
}

static void alloc_host_ptr_is_pinned_and_needs_no_staging(void)
{
    run_job(&one_gpu, use_a_pinned_buffer);
    assert_int_equal(tallied(0, "pinned_bytes_up"), BYTES(WORDS));
    assert_int_equal(tallied(0, "pinned_bytes_down"), BYTES(WORDS));
    assert_int_equal(tallied(0, "peak_pinned_bytes"), BYTES(WORDS));
}

static void two_long_launches(void)
{
    cl_uint *model = random_words(WORDS);
    cl_mem values = buffer_of(model, WORDS);
    for (int i = 0; i < 2; i++) {
        advance_on_device(values, WORDS);
        advance_on_host(model, WORDS);
    }
    assert_holds(values, model, WORDS);
}

static void no_piece_keeps_a_display_waiting_for_half_a_second(void)
{
    struct team team = {"a GPU with a display", .members = 1, .gpus = "1", LEFT_ALONE,
                        .pacing = {"PACED_ITEM_SECONDS=1e-6", "PACED_DISPLAY=1"}};
    run_job(&team, two_long_launches);
    assert_in_range(tallied(0, "most_work_items"), 1, 500000);
}

enum {
    SIDE = 256,
    STEPS = 12
};

static void stencil_loop(void)
{
    cl_mem grids[] = {random_buffer(SIDE * SIDE), random_buffer(SIDE * SIDE)};
    cl_kernel stencil = kernel_from("common.cl", "stencil");
    for (int step = 0; step < STEPS; step++) {
        set_arguments(stencil, "bbuu", grids[step % 2], grids[1 - step % 2], SIDE, SIDE);
        launch(stencil, 2, NULL, SIZES(SIDE, SIDE), SIZES(GROUP, 1));
        /* Launches that are planned ahead would not know yet how slow the link is. */
        OK(step < STEPS / 2 ? clFinish(cl.queue) : CL_SUCCESS);
    }
    emit(grids[STEPS % 2]);
}

static void halos_travel_behind_the_interior(void)
{
    const struct team team = {
        "two GPUs", .members = 2, .gpus = "1,1",
        .pacing = {"PACED_LINK_RATE=1e7", "PACED_COPY_SECONDS=6e-3", "PACED_ITEM_SECONDS=9e-7"}};
    assert_split(run_against_pocl(&team, stencil_loop), "stencil");
    for (size_t m = 0; m < 2; m++) {
        assert_true(tallied(m, "launches") > STEPS);
        assert_true(tallied(m, "overlapped_transfers") > 0);
    }
}

enum {
    CHAINS = 4,
    LINKS = 8
};

/* One work-group cannot be split. */
static void independent_chains(void)
{
    cl_uint *models[CHAINS];
    cl_mem buffers[CHAINS];
    build_on_every_member();
    for (size_t c = 0; c < CHAINS; c++)
        buffers[c] = buffer_of(models[c] = random_words(GROUP), GROUP);
    for (size_t i = 0; i < (size_t)CHAINS * LINKS; i++) {
        advance_on_device(buffers[i % CHAINS], GROUP);
        advance_on_host(models[i % CHAINS], GROUP);
    }
    for (size_t c = 0; c < CHAINS; c++)
        assert_holds(buffers[c], models[c], GROUP);
}

static void independent_launches_of_one_queue_run_on_both_gpus(void)
{
    const struct team team = {"two GPUs", .members = 2, .gpus = "1,1", LEFT_ALONE,
                              .pacing = {"PACED_ITEM_SECONDS=1e-3"}};
    const cJSON *report = run_job(&team, independent_chains);
    assert_whole(report, "advance");
    for (size_t m = 0; m < 2; m++)
        assert_true(share_of(kernel_in(report, "advance"), "work_groups", m) >= LINKS);
}

int main(int count, char **arguments)
{
    ADD_TEST(write_launch_and_read_are_a_pipeline_on_one_gpu);
    ADD_TEST(each_of_two_gpus_has_a_pipeline);
    ADD_TEST(a_driver_without_a_true_clock_gets_a_pipeline_too);
    ADD_TEST(staging_gives_way_to_a_buffer_that_fills_the_gpu);
    ADD_TEST(alloc_host_ptr_is_pinned_and_needs_no_staging);
    ADD_TEST(no_piece_keeps_a_display_waiting_for_half_a_second);
    ADD_TEST(halos_travel_behind_the_interior);
    ADD_TEST(independent_launches_of_one_queue_run_on_both_gpus);
    return run_added_tests(count, arguments);
}
