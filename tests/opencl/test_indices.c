/* Indices that come from buffers, private arrays and constant tables: only what they name moves. */
#include "tests/opencl/client.h"

enum {
    ROWS = 16 * PAGE,
    REACH = 40, /* of a row's entries, to either side */
    STEPS = 12,
    BLOCKS = 24, /* of rows, for three turns of a launch's groups */
};

/* With `wraps`, the first and the last rows are neighbours. */
static cl_mem neighbours(size_t reach, bool wraps)
{
    cl_uint *columns = random_words(3 * ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        columns[3 * row] = wraps || row >= reach ? (row + ROWS - reach) % ROWS : row;
        columns[3 * row + 1] = row;
        columns[3 * row + 2] = wraps || row + reach < ROWS ? (row + reach) % ROWS : row;
    }
    return buffer_of(columns, 3 * ROWS);
}

static cl_mem row_starts(void)
{
    cl_uint *starts = random_words(ROWS + 1);
    for (cl_uint row = 0; row <= ROWS; row++)
        starts[row] = 3 * row;
    return buffer_of(starts, ROWS + 1);
}

static void iterate(const char *name, cl_mem columns, cl_mem starts, cl_mem vectors[2],
                    size_t steps)
{
    cl_kernel kernel = kernel_from("indices.cl", name);
    for (size_t i = 0; i < steps; i++) {
        set_arguments(kernel, "bbbb", starts, columns, vectors[i % 2], vectors[!(i % 2)]);
        launch_line(kernel, ROWS);
    }
    emit(vectors[steps % 2]);
}

static const char *kernel_name;
static bool periodic;

static void steady_loop(size_t steps)
{
    iterate(kernel_name, neighbours(REACH, periodic), row_starts(),
            (cl_mem[]){random_buffer(ROWS), random_buffer(ROWS)}, steps);
}

static void loop_over_blocks(size_t steps)
{
    cl_uint *firsts = random_words(BLOCKS + 1);
    for (cl_uint block = 0; block <= BLOCKS; block++)
        firsts[block] = block * ROWS / BLOCKS + (block % BLOCKS ? firsts[block] % 300 : 0);
    cl_mem blocks = buffer_of(firsts, BLOCKS + 1), columns = neighbours(REACH, false);
    cl_mem vectors[] = {random_buffer(ROWS), random_buffer(ROWS)};
    cl_kernel kernel = kernel_from("indices.cl", kernel_name);
    for (size_t i = 0; i < steps; i++) {
        set_arguments(kernel, "bbbbu", blocks, columns, vectors[i % 2], vectors[!(i % 2)], BLOCKS);
        launch_line(kernel, BLOCKS / 3 * GROUP);
    }
    emit(vectors[steps % 2]);
}

static void (*loop)(size_t steps);

static void short_loop(void)
{
    loop(STEPS);
}

static void long_loop(void)
{
    loop(2 * STEPS);
}

/* Into both members, once the loop is under way. */
static uint64_t bytes_per_step(void (*its_loop)(size_t), const char *name, bool wraps)
{
    loop = its_loop;
    kernel_name = name;
    periodic = wraps;
    uint64_t fewer = bytes_moved(run_against_pocl(&private_pair, short_loop), "bytes_in");
    const cJSON *report = run_against_pocl(&private_pair, long_loop);
    assert_split(report, name);
    return (bytes_moved(report, "bytes_in") - fewer) / STEPS;
}

static void a_sparse_product_moves_its_halo(void)
{
    assert_int_equal(bytes_per_step(steady_loop, "by_rows", false), BYTES(2 * REACH));
}

static void a_periodic_mesh_moves_both_its_halos(void)
{
    assert_int_equal(bytes_per_step(steady_loop, "by_vectors", true), BYTES(4 * REACH));
}

static void a_field_of_a_struct_can_be_the_index(void)
{
    assert_int_equal(bytes_per_step(steady_loop, "by_field", false), BYTES(REACH));
}

/* Each member has three stretches of rows, so there are five boundaries. */
static void interleaved_blocks_move_their_halos(void)
{
    assert_int_equal(bytes_per_step(loop_over_blocks, "by_blocks", false), BYTES(10 * REACH));
    assert_int_equal(bytes_per_step(loop_over_blocks, "by_blocks_downwards", false),
                     BYTES(10 * REACH));
}

static void a_turn_may_use_what_another_has_loaded(void)
{
    kernel_name = "by_blocks_with_memory";
    loop_over_blocks(STEPS);
}

static void constant_loops_over_private_arrays_move_the_halo(void)
{
    assert_int_equal(bytes_per_step(steady_loop, "by_private_array", false), BYTES(4 * 128));
    assert_int_equal(bytes_per_step(steady_loop, "by_built_ins", false), BYTES(4 * 128));
}

/* Each way to change a buffer must end what is known of it. */
static void indices_change_under_a_loop(void)
{
    cl_mem columns = neighbours(REACH, false), starts = row_starts();
    cl_mem vectors[] = {random_buffer(ROWS), random_buffer(ROWS)};
    cl_kernel shift = kernel_from("indices.cl", "shift_columns");
    for (int way = 0; way < 6; way++) {
        iterate("by_rows", columns, starts, vectors, 6);
        cl_uint far = ROWS - 1 - 1000 * way;
        size_t at = BYTES(5 + way);
        if (way == 0) {
            OK(clEnqueueWriteBuffer(cl.queue, columns, CL_TRUE, at, sizeof far, &far, NO_EVENTS));
        } else if (way == 1) {
            OK(clEnqueueFillBuffer(cl.queue, columns, &far, sizeof far, at, BYTES(PAGE),
                                   NO_EVENTS));
        } else if (way == 2) {
            cl_int status;
            cl_uint *mapped = clEnqueueMapBuffer(cl.queue, columns, CL_TRUE, CL_MAP_WRITE, at,
                                                 sizeof far, NO_EVENTS, &status);
            OK(status);
            *mapped = far;
            OK(clEnqueueUnmapMemObject(cl.queue, columns, mapped, NO_EVENTS));
        } else if (way == 3) {
            OK(clEnqueueCopyBuffer(cl.queue, neighbours(3000, true), columns, 0, 0, BYTES(3 * ROWS),
                                   NO_EVENTS));
        } else if (way == 4) {
            /* So short and so many that they go straight to the driver. */
            set_arguments(shift, "bu", columns, ROWS);
            for (int i = 0; i < 40; i++)
                launch_line(shift, GROUP);
        }
    }
}

static void indices_may_be_the_output_too(void)
{
    cl_mem both = neighbours(REACH, false), values = random_buffer(ROWS);
    cl_kernel gather = kernel_from("indices.cl", "gather_in_place");
    for (int i = 0; i < 4; i++) {
        set_arguments(gather, "bbbu", both, values, both, ROWS);
        launch_line(gather, ROWS);
    }
    emit(both);
}

/* Indices of every size and sign, in a sub-buffer, with holes that hold no index. */
static void odd_tables_give_the_right_bytes(void)
{
    cl_mem table = sub_buffer(random_buffer(3 * PAGE), PAGE, 2 * PAGE);
    cl_mem vectors[] = {random_buffer(8 * ROWS), random_buffer(8 * ROWS)};
    cl_kernel kernel = kernel_from("indices.cl", "odd_tables");
    for (int i = 0; i < 4; i++) {
        advance_on_device(vectors[0], 8 * ROWS);
        set_arguments(kernel, "bbb", table, vectors[0], vectors[1]);
        launch_line(kernel, PAGE);
        emit(vectors[1]);
    }
}

static void a_step_chooses_the_planes(void)
{
    cl_mem planes = random_buffer(3 * ROWS);
    cl_kernel kernel = kernel_from("indices.cl", "by_step");
    for (int step = -14; step < 14; step++) {
        set_arguments(kernel, "bu", planes, (cl_uint)step);
        launch_line(kernel, ROWS);
    }
    emit(planes);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {SCENARIO(indices_change_under_a_loop), .split = {"by_rows"}, .against_pocl = true},
        {SCENARIO(indices_may_be_the_output_too), .split = {"gather_in_place"},
         .against_pocl = true},
        {SCENARIO(a_turn_may_use_what_another_has_loaded), .split = {"by_blocks_with_memory"},
         .against_pocl = true},
        {SCENARIO(a_step_chooses_the_planes), .split = {"by_step"}, .against_pocl = true},
        {SCENARIO(odd_tables_give_the_right_bytes), .split = {"odd_tables"}, .against_pocl = true},
    };
    static const struct team *const teams[] = {&private_pair, &mixed_pair, &gpu_pair, NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    ADD_TEST(a_sparse_product_moves_its_halo);
    ADD_TEST(a_periodic_mesh_moves_both_its_halos);
    ADD_TEST(a_field_of_a_struct_can_be_the_index);
    ADD_TEST(interleaved_blocks_move_their_halos);
    ADD_TEST(constant_loops_over_private_arrays_move_the_halo);
    return run_added_tests(count, arguments);
}
