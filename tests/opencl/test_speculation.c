/* Kernels that append to lists, or whose work-groups seldom talk. */
#include "tests/opencl/client.h"

#include <string.h>

enum {
    ITEMS = 4 * PAGE,
    WORDS = 4 * ITEMS, /* of an array: two for each record, and as many to spare */
};

struct trial {
    cl_uint one_in, room, first;
    const cl_uint *hits; /* if there are any, the only wanted work-items; ends with 0 */
};

static cl_uint *inputs_for(struct trial trial)
{
    cl_uint *in = random_words(ITEMS);
    for (size_t i = 0; trial.hits && i < ITEMS; i++)
        in[i] |= 1;
    for (const cl_uint *hit = trial.hits; hit && *hit; hit++)
        in[*hit]--;
    return in;
}

/* Returns the array. The words around the records must stay as they were. */
static cl_uint *append(const char *name, struct trial trial, const cl_uint *in, cl_uint *end)
{
    cl_uint *before = random_words(WORDS), wanted = 0;
    cl_mem out = buffer_of(before, WORDS), count = buffer_of(&trial.first, 1);
    advance_on_device(out, WORDS); /* so that each member holds a part */
    advance_on_host(before, WORDS);
    cl_kernel kernel = kernel_from("appends.cl", name);
    set_arguments(kernel, "bbbuu", buffer_of((cl_uint *)in, ITEMS), count, out, trial.one_in,
                  trial.room);
    launch_line(kernel, ITEMS);
    for (size_t i = 0; i < ITEMS; i++)
        wanted += in[i] % trial.one_in == 0;
    *end = trial.first + wanted < trial.room ? trial.first + wanted : trial.room;
    assert_int_equal(*read_words(count, 1),
                     strcmp(name, "taken_back") ? trial.first + wanted : *end);
    cl_uint *after = read_words(out, WORDS);
    assert_words_equal(after, before, 2 * trial.first);
    assert_words_equal(after + 2 * *end, before + 2 * *end, WORDS - 2 * *end);
    return after;
}

/* `extra` is what the kernel adds to the value of the record at a place. */
static void expect_records(const char *name, struct trial trial, cl_uint (*extra)(cl_uint at))
{
    cl_uint end, *in = inputs_for(trial), *records = append(name, trial, in, &end);
    bool seen[ITEMS] = {0};
    for (cl_uint at = trial.first; at < end; at++) {
        cl_uint id = records[2 * at];
        assert_in_range(id, 0, ITEMS - 1);
        assert_true(!seen[id] && in[id] % trial.one_in == 0);
        assert_int_equal(records[2 * at + 1], in[id] + (extra ? extra(at) : 0));
        seen[id] = true;
    }
}

static const char *const appenders[] = {"one_by_one", "by_lanes",          "by_words",
                                        "by_groups",  "by_short_products", "clamped"};

static void records_are_joined(void)
{
    for (size_t i = 0; i < COUNT(appenders); i++) {
        expect_records(appenders[i], (struct trial){3, ITEMS, 0, NULL}, NULL);
        expect_records(appenders[i], (struct trial){1, ITEMS + 77, 77, NULL}, NULL);
        expect_records(appenders[i], (struct trial){2, ITEMS, 5, (cl_uint[]){0}}, NULL);
    }
}

static void single_records_are_joined(void)
{
    for (size_t i = 0; i < 2; i++) {
        expect_records(appenders[i], (struct trial){2, 2, 0, (cl_uint[]){7, ITEMS - 1, 0}}, NULL);
        expect_records(appenders[i], (struct trial){2, 9, 0, (cl_uint[]){ITEMS - 1, 0}}, NULL);
    }
}

/* Each member alone has room, or none has. */
static void a_list_that_overflows_is_run_again(void)
{
    for (size_t i = 0; i < COUNT(appenders); i++) {
        expect_records(appenders[i], (struct trial){1, ITEMS - 1, 0, NULL}, NULL);
        expect_records(appenders[i], (struct trial){2, 100, 3, NULL}, NULL);
    }
}

static cl_uint the_ticket(cl_uint at)
{
    return at;
}

static cl_uint one_at_five(cl_uint at)
{
    return at == 5;
}

static void tickets_that_go_further_are_not_shifted(void)
{
    expect_records("keeps_its_ticket", (struct trial){3, ITEMS, 0, NULL}, the_ticket);
    expect_records("from_the_top", (struct trial){1, ITEMS, 0, NULL}, NULL);
    expect_records("skips_one_ticket", (struct trial){3, ITEMS, 0, NULL}, one_at_five);
    expect_records("taken_back", (struct trial){3, 1000, 0, NULL}, NULL);
}

static void finds_in_one_slice_are_kept(void)
{
    expect_records("taken_back", (struct trial){2, 9, 1, (cl_uint[]){0}}, NULL);
    expect_records("taken_back", (struct trial){2, 9, 1, (cl_uint[]){3, 4, 0}}, NULL);
    expect_records("taken_back", (struct trial){2, 1, 0, (cl_uint[]){ITEMS - 1, ITEMS - 2, 0}},
                   NULL);
}

static void two_lists_beside_other_results(void)
{
    cl_uint *values = random_words(ITEMS), sum = 0, odd = 0;
    cl_mem arena = buffer_with(0, 4 * WORDS, NULL), own = buffer_of(values, ITEMS);
    cl_mem evens = sub_buffer(arena, PAGE, WORDS), ids = sub_buffer(arena, 2 * WORDS, WORDS);
    cl_mem wide = buffer_with(0, 2 * WORDS, NULL), total = buffer_of(&sum, 1);
    cl_mem counts = buffer_of((cl_uint[]){9, 0}, 2);
    OK(clEnqueueFillBuffer(cl.queue, evens, &sum, sizeof sum, 0, BYTES(WORDS), NO_EVENTS));
    cl_kernel kernel = kernel_from("appends.cl", "two_lists");
    set_arguments(kernel, "bbbbbb", own, evens, counts, ids, wide, total);
    for (cl_uint round = 0; round < 3; round++) {
        launch_line(kernel, ITEMS);
        const cl_uint *even_ids = read_words(evens, WORDS), *odd_ids = read_words(ids, WORDS);
        const cl_uint *odd_values = read_words(wide, 2 * WORDS), *now = read_words(counts, 2);
        cl_uint times[ITEMS] = {0};
        assert_true(now[0] == 9 && now[1] + even_ids[0] == (round + 1) * ITEMS);
        for (cl_uint at = round * ITEMS - odd; at < even_ids[0]; at++)
            times[even_ids[1 + at] % ITEMS] += 1 + values[even_ids[1 + at] % ITEMS] % 2;
        for (; odd < now[1]; odd++)
            times[odd_ids[odd] % ITEMS] +=
                1 + (odd_values[2 * odd] != values[odd_ids[odd] % ITEMS]);
        for (size_t i = 0; i < ITEMS; i++) {
            assert_int_equal(times[i], 1);
            sum += values[i];
            values[i] = 3 * values[i] + 1;
        }
        assert_holds(total, &sum, 1);
    }
    assert_holds(own, values, ITEMS);
}

/* The kernel changes its input, so a slice that runs again needs that as it was. */
static void search(size_t launches, size_t hit, size_t other_hit)
{
    cl_uint *values = random_words(ITEMS), zero = 0;
    for (size_t i = 0; i < ITEMS; i++)
        values[i] = i == hit || i == other_hit ? 0 : values[i] | 1;
    cl_mem buffer = buffer_of(values, ITEMS), found = buffer_with(0, 3, NULL);
    cl_kernel kernel = kernel_from("appends.cl", "first_finder");
    for (cl_uint key = 0; key < 2 * launches; key += 2) {
        OK(clEnqueueFillBuffer(cl.queue, found, &zero, sizeof zero, 0, BYTES(3), NO_EVENTS));
        set_arguments(kernel, "bbu", buffer, found, key);
        launch_line(kernel, ITEMS);
        assert_holds(found, (cl_uint[]){1 + (hit != other_hit), key, 1}, 3);
    }
    emit(buffer);
}

static void one_slice_finds(void)
{
    search(3, 9, 10);
    search(3, ITEMS - 1, ITEMS - 1);
}

static void two_slices_find(void)
{
    search(40, 9, ITEMS - 1);
}

static void slices_that_keep_meeting_are_tried_less_often(void)
{
    struct team team = private_pair;
    const cJSON *report = run_against_pocl(&team, two_slices_find);
    uint64_t always = bytes_moved(report, "bytes_in");
    team.split = "auto";
    report = run_against_pocl(&team, two_slices_find);
    assert_whole(report, "first_finder");
    assert_in_range(bytes_moved(report, "bytes_in"), 3 * BYTES(ITEMS), always / 4);
}

int main(int count, char **arguments)
{
    static const struct scenario anywhere[] = {
        {SCENARIO(records_are_joined), .split = {"one_by_one", "by_lanes", "by_words", "by_groups",
                                                 "by_short_products", "clamped"}},
        {SCENARIO(single_records_are_joined), .split = {"one_by_one", "by_lanes"}},
        {SCENARIO(finds_in_one_slice_are_kept), .split = {"taken_back"}},
        {SCENARIO(two_lists_beside_other_results), .split = {"two_lists"}},
        {SCENARIO(one_slice_finds), .against_pocl = true, .split = {"first_finder"}},
    };
    static const struct scenario in_two_copies[] = {
        {SCENARIO(a_list_that_overflows_is_run_again),
         .whole = {"one_by_one", "by_lanes", "by_words", "by_groups", "by_short_products",
                   "clamped"}},
        {SCENARIO(tickets_that_go_further_are_not_shifted),
         .whole = {"keeps_its_ticket", "from_the_top", "skips_one_ticket", "taken_back"}},
        {SCENARIO(two_slices_find), .against_pocl = true, .whole = {"first_finder"}},
    };
    static const struct team four = {"four members", .members = 4, .shared = 0x6};
    static const struct team *const all[] = {&private_pair, &shared_pair, &mixed_pair, &gpu_pair,
                                             &users_team,   &four,        NULL};
    static const struct team *const apart[] = {&private_pair, &mixed_pair, &gpu_pair, NULL};
    add_scenarios(anywhere, COUNT(anywhere), all);
    add_scenarios(in_two_copies, COUNT(in_two_copies), apart);
    ADD_TEST(slices_that_keep_meeting_are_tried_less_often);
    return run_added_tests(count, arguments);
}
