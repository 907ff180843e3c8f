/* Short launches in a row share one command. Nothing that the application sees may show it. */
#include "tests/opencl/client.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WORDS = 4 * GROUP,
    BUFFERS = 40, /* more than one burst can take */
    LAUNCHES = 6000,
    WARM_UP = 40,
};

static cl_kernel mix;
static cl_mem buffers[BUFFERS];
static cl_uint *models[BUFFERS];

static void prepare(void)
{
    cl_program program = new_program("kernel void mix_in(global uint *to, global const uint *from,"
                                     "                   uint salt) {"
                                     "  size_t i = get_global_id(0);"
                                     "  to[i] = 3 * to[i] + from[i] + salt; }");
    build_program(program, "");
    mix = kernel_of(program, "mix_in");
    for (size_t b = 0; b < BUFFERS; b++)
        buffers[b] = buffer_of(models[b] = random_words(WORDS), WORDS);
}

struct call {
    size_t to, from, first, items;
    cl_uint salt;
};

static void enqueue(struct call call, cl_event *event)
{
    set_arguments(mix, "bbu", buffers[call.to], buffers[call.from], call.salt);
    OK(clEnqueueNDRangeKernel(cl.queue, mix, 1, &call.first, &call.items, NULL, 0, NULL, event));
    for (size_t i = call.first; i < call.first + call.items; i++)
        models[call.to][i] = 3 * models[call.to][i] + models[call.from][i] + call.salt;
}

static const struct call usual = {0, 1, 0, WORDS, 7};

/* Afterwards a burst is open. */
static void warm_up(cl_event *last)
{
    for (int i = 0; i < WARM_UP; i++) {
        enqueue(usual, i == WARM_UP - 1 ? last : NULL);
        if (i < WARM_UP / 2)
            OK(clFinish(cl.queue));
    }
}

static size_t below(size_t limit)
{
    return (next_random() >> 8) % limit;
}

static void interrupt(cl_command_queue other, struct call last, cl_event event)
{
    cl_uint seen[WORDS];
    switch (below(5)) {
    case 0:
        models[last.from][5] = next_random();
        OK(clEnqueueWriteBuffer(cl.queue, buffers[last.from], true, BYTES(5), BYTES(1),
                                &models[last.from][5], NO_EVENTS));
        break;
    case 1:
        OK(clEnqueueReadBuffer(other, buffers[last.to], true, 0, sizeof seen, seen, 1, &event,
                               NULL));
        assert_words_equal(seen, models[last.to], WORDS);
        break;
    case 2:
        OK(clWaitForEvents(1, &event));
        assert_int_equal(status_of(event), CL_COMPLETE);
        break;
    case 3:
        OK(clFlush(cl.queue));
        break;
    default:
        assert_holds(buffers[last.to], models[last.to], WORDS);
    }
}

static void one_thing_changes_at_a_time(void)
{
    prepare();
    cl_command_queue other = new_queue(0);
    struct call call = usual;
    for (int i = 0; i < LAUNCHES; i++) {
        size_t change = below(8), among = i < LAUNCHES / 2 ? 3 : BUFFERS;
        call.to = change == 0 ? below(among) : call.to;
        call.from = change == 1 ? below(among) : call.from;
        call.salt = change == 2 ? next_random() : call.salt;
        call.first = change == 3 ? below(2) * GROUP : call.first;
        call.items = change == 4 ? (2 + below(2)) * GROUP : i ? call.items : 3 * GROUP;
        cl_event *event = below(100) ? NULL : event_slot();
        enqueue(call, event);
        if (event)
            interrupt(other, call, *event);
    }
    for (size_t b = 0; b < BUFFERS; b++)
        assert_holds(buffers[b], models[b], WORDS);
}

static atomic_int calls;

static void CL_CALLBACK count_completion(cl_event event, cl_int status, void *unused)
{
    calls += status == CL_COMPLETE;
}

static void CL_CALLBACK count_destruction(cl_mem memory, void *unused)
{
    calls++;
}

/* The job's alarm ends a wait in vain. */
static void await_calls(int count)
{
    while (calls < count)
        usleep(1000);
}

static void events_complete_without_a_flush(void)
{
    prepare();
    cl_event *polled = event_slot(), *called = event_slot(), *late = event_slot();
    warm_up(polled);
    while (status_of(*polled) != CL_COMPLETE)
        usleep(100);
    warm_up(called);
    OK(clSetEventCallback(*called, CL_COMPLETE, count_completion, NULL));
    await_calls(1);
    warm_up(late);
    assert_holds(buffers[0], models[0], WORDS);
    assert_int_equal(status_of(*late), CL_COMPLETE);
    cl_command_type type;
    OK(clGetEventInfo(*late, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    assert_int_equal(type, CL_COMMAND_NDRANGE_KERNEL);
}

static void a_user_event_holds_later_launches_back(void)
{
    prepare();
    warm_up(NULL);
    cl_uint before[WORDS], seen[WORDS];
    memcpy(before, models[0], sizeof before);
    cl_event gate = new_user_event(), *marked = event_slot();
    OK(clEnqueueMarkerWithWaitList(cl.queue, 0, NULL, marked));
    OK(clEnqueueBarrierWithWaitList(cl.queue, 1, &gate, NULL));
    for (int i = 0; i < WARM_UP; i++)
        enqueue(usual, NULL);
    OK(clEnqueueReadBuffer(new_queue(0), buffers[0], true, 0, sizeof seen, seen, 1, marked, NULL));
    assert_words_equal(seen, before, WORDS);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_holds(buffers[0], models[0], WORDS);
}

static void a_released_buffer_goes_once_its_launches_are_over(void)
{
    prepare();
    buffers[1] = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, BYTES(WORDS), models[1], NULL);
    OK(clSetMemObjectDestructorCallback(buffers[1], count_destruction, NULL));
    warm_up(NULL);
    OK(clReleaseMemObject(buffers[1]));
    await_calls(1);
    assert_holds(buffers[0], models[0], WORDS);
}

static struct team counting(const char *mode, const char *names, const char *failing)
{
    setenv("FAILING_MODE", mode, true);
    setenv("FAILING_NAMES", names, true);
    setenv("FAILING_CALL", failing, true);
    setenv("DRIVER_TALLY", "calls", true);
    return (struct team){"one member", .members = 1, .split = "auto", .altered = true};
}

static void many_alike(void)
{
    prepare();
    warm_up(NULL);
    for (int i = WARM_UP; i < LAUNCHES; i++) {
        enqueue(usual, NULL);
        /* On a busy machine commands may pile up, and no burst starts behind those. */
        if (i % (LAUNCHES / 12) == 0)
            OK(clFinish(cl.queue));
    }
    assert_holds(buffers[0], models[0], WORDS);
}

static void the_driver_makes_few_events_and_the_report_has_every_launch(void)
{
    const struct team team = counting("once", "clReleaseEvent", "0");
    const cJSON *kernel = kernel_in(run_job(&team, many_alike), "mix_in");
    assert_int_equal(count_in(kernel, "launches"), LAUNCHES);
    assert_int_equal(share_of(kernel, "work_items", 0), LAUNCHES * WORDS);
    assert_in_range(strtol(read_text("calls"), NULL, 10), 1, LAUNCHES / 2);
}

static void a_refused_launch_or_fence_loses_nothing(void)
{
    struct team team = counting("once", "clEnqueueNDRangeKernel", "100");
    assert_int_equal(count_in(kernel_in(run_job(&team, many_alike), "mix_in"), "launches"),
                     LAUNCHES);
    team = counting("once", "clEnqueueMarker*", "1");
    run_job(&team, many_alike);
    assert_true(strtol(read_text("calls"), NULL, 10) > 1);
}

static void read_after_a_failed_fence(void)
{
    prepare();
    warm_up(NULL);
    for (int i = WARM_UP; i < LAUNCHES; i++)
        enqueue(usual, NULL);
    cl_uint seen[WORDS];
    assert_true(clEnqueueReadBuffer(cl.queue, buffers[0], true, 0, sizeof seen, seen, NO_EVENTS));
    assert_holds(buffers[1], models[1], WORDS);
}

static void what_a_failed_burst_wrote_cannot_be_read(void)
{
    const struct team team = counting("late", "clEnqueueMarker*", "1");
    run_job(&team, read_after_a_failed_fence);
}

static void short_launches_follow_a_split_one(void)
{
    const size_t words = (size_t)64 * PAGE;
    prepare();
    for (size_t b = 0; b < 2; b++) {
        buffers[b] = buffer_of(models[b] = random_words(words), words);
        advance_on_device(buffers[b], words);
        advance_on_host(models[b], words);
    }
    for (size_t i = 0; i < LAUNCHES / 10; i++)
        enqueue((struct call){0, 1, below(words - GROUP), GROUP, (cl_uint)i}, NULL);
    assert_holds(buffers[0], models[0], words);
}

static void a_split_buffer_stays_right_under_scattered_launches(void)
{
    const struct team team = {"a private pair", .members = 2, .split = "auto",
                              .kernels = "{match: advance, split: always}"};
    assert_split(run_job(&team, short_launches_follow_a_split_one), "advance");
}

int main(int count, char **arguments)
{
    static const struct team threaded = {"a shared member", .members = 1, .shared = 1,
                                         .split = "auto"};
    static const struct team pair = {"a private pair", .members = 2, .ratios = {"", ""},
                                     .split = "auto"};
    static const struct team gpu = {"a paced GPU", .members = 1, .gpus = "1", .split = "auto"};
    static const struct team *const teams[] = {&threaded, &pair, &gpu, NULL};
    static const struct scenario scenarios[] = {
        {SCENARIO(one_thing_changes_at_a_time)},
        {SCENARIO(events_complete_without_a_flush)},
        {SCENARIO(a_user_event_holds_later_launches_back)},
        {SCENARIO(a_released_buffer_goes_once_its_launches_are_over)},
    };
    add_scenarios(scenarios, COUNT(scenarios), teams);
    ADD_TEST(the_driver_makes_few_events_and_the_report_has_every_launch);
    ADD_TEST(a_split_buffer_stays_right_under_scattered_launches);
    ADD_TEST(a_refused_launch_or_fence_loses_nothing);
    ADD_TEST(what_a_failed_burst_wrote_cannot_be_read);
    return run_added_tests(count, arguments);
}
