/* Who runs how much, and how many bytes move for it. */
#include "tests/opencl/client.h"

enum {
    WORDS = 32 * PAGE
};

static void two_kernels(void)
{
    cl_mem values = random_buffer(WORDS);
    cl_kernel halve = kernel_from("common.cl", "halve_if_even");
    set_arguments(halve, "b", values);
    for (int round = 0; round < 6; round++) {
        advance_on_device(values, WORDS);
        launch_line(halve, WORDS);
        OK(clFinish(cl.queue));
    }
    emit(values);
}

static void assert_first_share(const cJSON *report, const char *name, uint64_t percent)
{
    const cJSON *kernel = kernel_in(report, name);
    uint64_t first = share_of(kernel, "work_items", 0), second = share_of(kernel, "work_items", 1);
    assert_int_equal(first + second, 6 * WORDS);
    assert_int_equal(share_of(kernel, "work_groups", 0), first / GROUP);
    uint64_t slack = percent % 100 ? 6 * WORDS : 0; /* one point, but none and all are exact */
    assert_in_range(100 * first, percent * 6 * WORDS - slack, percent * 6 * WORDS + slack);
}

static const cJSON *run_pair(struct team team)
{
    team.name = "a pair";
    team.members = 2;
    return run_against_pocl(&team, two_kernels);
}

static void ratios_give_the_shares(void)
{
    assert_first_share(run_pair((struct team){.ratios = {"70", "30"}}), "advance", 70);
    assert_first_share(run_pair((struct team){.ratios = {"0.3", "70%"}}), "advance", 30);
}

static void a_ratio_of_zero_gets_nothing(void)
{
    const cJSON *report = run_pair((struct team){.ratios = {"0", "1"}});
    assert_first_share(report, "advance", 0);
    const cJSON *idle = cJSON_GetArrayItem(cJSON_GetObjectItem(report, "members"), 0);
    assert_int_equal(count_in(idle, "bytes_in"), 0);
    assert_first_share(run_pair((struct team){.ratios = {"1", "0"}}), "advance", 100);
}

static void a_kernels_own_ratios_win(void)
{
    const cJSON *report = run_pair(
        (struct team){.ratios = {"1", "0"}, .kernels = "{match: 'ADV*', ratios: {m0: 1, m1: 9}}"});
    assert_first_share(report, "advance", 10);
    assert_first_share(report, "halve_if_even", 100);
}

static void without_ratios_all_members_still_work(void)
{
    assert_split(run_pair((struct team){.ratios = {"", ""}}), "advance");
}

static void split_never_runs_whole(void)
{
    assert_whole(run_pair((struct team){.split = "never"}), "advance");
    const cJSON *report = run_pair((struct team){.kernels = "{match: advance, split: never}"});
    assert_whole(report, "advance");
    assert_split(report, "halve_if_even");
}

static void without_the_frontend_kernels_run_whole(void)
{
    run_command(&private_pair, "rm -rf cache");
    assert_whole(run_pair((struct team){.frontend = "/nonexistent"}), "advance");
}

static void one_member_runs_everything(void)
{
    for (unsigned shared = 0; shared < 2; shared++) {
        const cJSON *report =
            run_against_pocl(&(struct team){"one", .members = 1, .shared = shared}, two_kernels);
        assert_whole(report, "advance");
        assert_int_equal(share_of(kernel_in(report, "advance"), "work_items", 0), 6 * WORDS);
    }
}

static void three_groups_then_one(void)
{
    cl_mem values = random_buffer(3 * GROUP);
    cl_kernel halve = kernel_from("common.cl", "halve_if_even");
    advance_on_device(values, 3 * GROUP);
    set_arguments(halve, "b", values);
    launch_line(halve, GROUP);
    emit(values);
}

static void fewer_groups_than_members_get_one_each(void)
{
    const cJSON *report =
        run_against_pocl(&(struct team){"seven", .members = 7}, three_groups_then_one);
    uint64_t groups = 0;
    for (size_t i = 0; i < 7; i++) {
        uint64_t share = share_of(kernel_in(report, "advance"), "work_groups", i);
        assert_in_range(share, 0, 1);
        groups += share;
    }
    assert_int_equal(groups, 3);
    assert_whole(report, "halve_if_even");
}

static void an_own_entry_among_the_drivers_is_skipped(void)
{
    assert_int_equal(run_command(&private_pair, "cp -r \"$BUILD/vendors\" ours").status, 0);
    assert_split(run_pair((struct team){.drivers = "ours, ours/yokecl.icd, "}), "advance");
}

enum {
    SIDE = 512,
    ROW_BYTES = BYTES(SIDE),
    GRID_BYTES = SIDE * ROW_BYTES,
    PIECE_BYTES = 16384
};

static struct stencil_run {
    int steps;
    bool reads_piece, writes_piece;
} wanted;

static void stencil_loop(void)
{
    static const size_t middle = GRID_BYTES / 2 - PIECE_BYTES / 2;
    cl_mem grids[] = {random_buffer(SIDE * SIDE), buffer_with(0, SIDE * SIDE, NULL)};
    cl_uint *piece = random_words(PIECE_BYTES / sizeof(cl_uint));
    cl_kernel stencil = kernel_from("common.cl", "stencil");
    for (int step = 0; step < wanted.steps; step++) {
        cl_mem from = grids[step % 2];
        if (step == 2 && wanted.reads_piece)
            OK(clEnqueueReadBuffer(cl.queue, from, CL_TRUE, middle, PIECE_BYTES, piece, NO_EVENTS));
        if (step == 2 && wanted.writes_piece)
            OK(clEnqueueWriteBuffer(cl.queue, from, CL_TRUE, middle - 8 * PIECE_BYTES, PIECE_BYTES,
                                    piece, NO_EVENTS));
        set_arguments(stencil, "bbuu", from, grids[1 - step % 2], SIDE, SIDE);
        launch(stencil, 2, NULL, SIZES(SIDE, SIDE), SIZES(8, 4));
    }
    if (wanted.reads_piece)
        OK(clEnqueueReadBuffer(cl.queue, grids[wanted.steps % 2], CL_TRUE, middle, PIECE_BYTES,
                               piece, NO_EVENTS));
}

struct traffic {
    uint64_t in, out;
};

static struct traffic traffic_of(const struct team *team, struct stencil_run run)
{
    wanted = run;
    const cJSON *report = run_job(team, stencil_loop);
    assert_split(report, "stencil");
    return (struct traffic){bytes_moved(report, "bytes_in"), bytes_moved(report, "bytes_out")};
}

#define assert_near_least(bytes, least) assert_in_range(bytes, least, (least) + (least) / 10)

static void a_stencil_moves_its_input_once_and_then_only_halo_rows(void)
{
    struct traffic first = traffic_of(&private_pair, (struct stencil_run){.steps = 1});
    assert_near_least(first.in, GRID_BYTES + 2 * ROW_BYTES);
    assert_int_equal(first.out, 0);
    struct traffic later = traffic_of(&private_pair, (struct stencil_run){.steps = 21});
    assert_near_least(later.in - first.in, 20 * 2 * ROW_BYTES);
    assert_near_least(later.out, 20 * 2 * ROW_BYTES);
}

static void a_small_read_or_write_moves_only_its_bytes(void)
{
    struct traffic plain = traffic_of(&private_pair, (struct stencil_run){.steps = 4});
    struct traffic written =
        traffic_of(&private_pair, (struct stencil_run){.steps = 4, .writes_piece = true});
    assert_near_least(written.in - plain.in, PIECE_BYTES);
    assert_int_equal(written.out, plain.out);

    /* Of the two reads, the one within the loop brings out that step's halo rows too. */
    struct traffic read =
        traffic_of(&private_pair, (struct stencil_run){.steps = 4, .reads_piece = true});
    assert_near_least(read.out - plain.out, 2 * PIECE_BYTES - 2 * ROW_BYTES);
    assert_int_equal(read.in, plain.in);
}

static void shared_members_move_nothing(void)
{
    struct traffic traffic = traffic_of(&shared_pair, (struct stencil_run){.steps = 4});
    assert_int_equal(traffic.in + traffic.out, 0);
    const cJSON *members = cJSON_GetObjectItem(run_job(&mixed_pair, stencil_loop), "members");
    assert_string_equal(cJSON_GetObjectItem(members->child, "memory")->valuestring, "shared");
    assert_string_equal(cJSON_GetObjectItem(members->child->next, "memory")->valuestring,
                        "private");
}

static int turns;

/* The last kernel can be cut only between columns. The first two start out in rows, and neither
 * gains by turning alone. */
static void a_loop_of_planes_and_columns(void)
{
    enum {
        EDGE = 256
    };
    cl_program program = new_program(
        "#define AT get_global_id(1) * 256 + get_global_id(0)\n"
        "kernel void scale(global const uint *from, global uint *to) { to[AT] = 3 * from[AT]; }"
        "kernel void shift(global const uint *from, global uint *to) { to[AT] = from[AT] + 7; }"
        "kernel void sum_down(global const uint *from, global uint *to) {"
        "  for (uint y = 0, sum = 0, x = get_global_id(0); y < 256; y++)"
        "    to[y * 256 + x] = sum += from[y * 256 + x]; }");
    build_program(program, "");
    static const char *const names[] = {"scale", "shift", "sum_down"};
    cl_mem planes[3];
    cl_kernel kernels[3];
    for (size_t i = 0; i < 3; i++)
        planes[i] = random_buffer(EDGE * EDGE);
    for (size_t i = 0; i < 3; i++)
        set_arguments(kernels[i] = kernel_of(program, names[i]), "bb", planes[i],
                      planes[(i + 1) % 3]);
    for (int i = 0; i < 3 * turns; i++)
        launch(kernels[i % 3], i % 3 == 2 ? 1 : 2, NULL, SIZES(EDGE, EDGE), SIZES(GROUP, 1));
    emit(planes[0]);
}

static void a_loops_kernels_come_to_agree_on_an_axis(void)
{
    turns = 30;
    uint64_t settled =
        bytes_moved(run_job(&private_pair, a_loop_of_planes_and_columns), "bytes_in");
    turns = 60;
    const cJSON *report = run_against_pocl(&private_pair, a_loop_of_planes_and_columns);
    assert_split(report, "scale");
    assert_split(report, "shift");
    assert_split(report, "sum_down");
    assert_int_equal(bytes_moved(report, "bytes_in"), settled);
}

/* A third of the second kernel's rows have nothing to do. */
static void a_loop_with_idle_rows(void)
{
    cl_program program = new_program(
        "#define AT get_global_id(1) * 256 + get_global_id(0)\n"
        "kernel void scale(global const uint *from, global uint *to) { to[AT] = 3 * from[AT]; }"
        "kernel void shift(global const uint *from, global uint *to) {"
        "  if (get_global_id(1) < 200) to[AT] = from[AT] + 7; }");
    build_program(program, "");
    cl_mem planes[] = {random_buffer(256 * 200), random_buffer(256 * 200)};
    cl_kernel kernels[] = {kernel_of(program, "scale"), kernel_of(program, "shift")};
    for (int i = 0; i < 2 * turns; i++) {
        set_arguments(kernels[i % 2], "bb", planes[i % 2], planes[!(i % 2)]);
        launch(kernels[i % 2], 2, NULL, SIZES(256, i % 2 ? 300 : 200), SIZES(256, 1));
    }
    emit(planes[0]);
}

static void ratios_hold_for_the_data_too_where_groups_are_idle(void)
{
    turns = 10;
    uint64_t settled = bytes_moved(run_job(&private_pair, a_loop_with_idle_rows), "bytes_in");
    turns = 20;
    const cJSON *report = run_against_pocl(&private_pair, a_loop_with_idle_rows);
    assert_split(report, "scale");
    for (size_t m = 0; m < 2; m++)
        assert_int_equal(share_of(kernel_in(report, "shift"), "work_groups", m), 20 * 150);
    assert_int_equal(bytes_moved(report, "bytes_in"), settled);
}

int main(int count, char **arguments)
{
    ADD_TEST(ratios_give_the_shares);
    ADD_TEST(a_ratio_of_zero_gets_nothing);
    ADD_TEST(a_kernels_own_ratios_win);
    ADD_TEST(without_ratios_all_members_still_work);
    ADD_TEST(a_loops_kernels_come_to_agree_on_an_axis);
    ADD_TEST(ratios_hold_for_the_data_too_where_groups_are_idle);
    ADD_TEST(split_never_runs_whole);
    ADD_TEST(without_the_frontend_kernels_run_whole);
    ADD_TEST(one_member_runs_everything);
    ADD_TEST(an_own_entry_among_the_drivers_is_skipped);
    ADD_TEST(fewer_groups_than_members_get_one_each);
    ADD_TEST(a_stencil_moves_its_input_once_and_then_only_halo_rows);
    ADD_TEST(a_small_read_or_write_moves_only_its_bytes);
    ADD_TEST(shared_members_move_nothing);
    return run_added_tests(count, arguments);
}
