/* A split launch gives the bytes that PoCL alone gives, and every member has a part in it. */
#include "tests/opencl/client.h"

enum {
    WORDS = 8 * PAGE,
    RECORD = 32
};

static void record_in_every_shape(cl_kernel kernel, bool with_local_size)
{
    /* The last dimension has enough work-groups for eight members. */
    static const size_t globals[3][3] = {{1184, 1, 1}, {24, 78, 1}, {12, 6, 34}};
    static const size_t locals[3][3] = {{32}, {8, 3}, {4, 3, 2}};
    static const size_t offset[] = {5, 1000, 77};
    for (cl_uint dimensions = 1; dimensions <= 3; dimensions++) {
        const size_t *global = globals[dimensions - 1];
        for (int shifted = 0; shifted < 2; shifted++) {
            cl_mem out = random_buffer(RECORD * global[0] * global[1] * global[2]);
            set_arguments(kernel, "b", out);
            launch(kernel, dimensions, shifted ? offset : NULL, global,
                   with_local_size ? locals[dimensions - 1] : NULL);
            emit(out);
        }
    }
}

static void work_item_functions_in_helpers_describe_the_whole_launch(void)
{
    record_in_every_shape(kernel_from("work_items.cl", "record"), true);
    record_in_every_shape(kernel_from("work_items.cl", "record_through_kernel"), true);
}

static void a_null_local_size_is_the_same_on_all_members(void)
{
    record_in_every_shape(kernel_from("work_items.cl", "record_invariants"), false);
}

static void linear_ids_describe_the_whole_launch(void)
{
    cl_program program = new_program(read_text(build_path("tests/opencl/work_items.cl")));
    build_program(program, "-cl-std=CL3.0");
    record_in_every_shape(kernel_of(program, "record_linear"), true);
}

static void one_buffer_may_be_several_arguments(void)
{
    cl_mem values = random_buffer(WORDS);
    cl_kernel combine = kernel_from("access.cl", "combine");
    cl_kernel upper_from_lower = kernel_from("access.cl", "upper_from_lower");
    set_arguments(combine, "bbb", values, values, values);
    set_arguments(upper_from_lower, "bb", values, values);
    for (int round = 0; round < 2; round++) {
        launch_line(combine, WORDS);
        launch_line(upper_from_lower, WORDS / 2);
    }
    emit(values);
}

static void overlapping_sub_buffers_agree(void)
{
    cl_mem parent = random_buffer(WORDS), sum = random_buffer(WORDS);
    cl_mem low = sub_buffer(parent, 0, 5 * PAGE), high = sub_buffer(parent, 3 * PAGE, 5 * PAGE);
    cl_kernel combine = kernel_from("access.cl", "combine");
    advance_on_device(low, 5 * PAGE);
    advance_on_device(high, 5 * PAGE);
    advance_on_device(parent, WORDS);
    set_arguments(combine, "bbb", low, high, sub_buffer(sum, PAGE, 5 * PAGE));
    launch_line(combine, 5 * PAGE);
    emit(high);
    emit(parent);
    emit(sum);
}

static void bytes_that_a_condition_skips_survive(void)
{
    cl_mem out = random_buffer(WORDS);
    cl_kernel write_if_odd = kernel_from("access.cl", "write_if_odd");
    cl_kernel write_below = kernel_from("access.cl", "write_below");
    advance_on_device(out, WORDS / 2); /* so that they are held by other members */
    set_arguments(write_if_odd, "bb", random_buffer(WORDS), out);
    launch_line(write_if_odd, WORDS);
    emit(out);
    set_arguments(write_below, "bu", out, WORDS - 45);
    launch_line(write_below, WORDS);
    emit(out);
}

static void a_data_dependent_read_still_splits(void)
{
    cl_mem table = random_buffer(WORDS), out = random_buffer(WORDS);
    cl_kernel gather = kernel_from("access.cl", "gather");
    set_arguments(gather, "bbbu", table, random_buffer(WORDS), out, WORDS);
    for (int round = 0; round < 2; round++) {
        advance_on_device(table, WORDS);
        launch_line(gather, WORDS);
        emit(out);
    }
}

static void strided_writes_leave_the_gaps_alone(void)
{
    cl_mem values = random_buffer(WORDS), turned = random_buffer(WORDS);
    cl_kernel grid_stride = kernel_from("access.cl", "grid_stride");
    cl_kernel every_third = kernel_from("access.cl", "every_third");
    cl_kernel transpose = kernel_from("access.cl", "transpose");
    set_arguments(grid_stride, "bu", values, WORDS - 7);
    launch_line(grid_stride, 9 * GROUP);
    set_arguments(every_third, "b", values);
    launch_line(every_third, 2 * PAGE);
    set_arguments(transpose, "bb", values, turned);
    launch(transpose, 2, NULL, SIZES(128, WORDS / 128), SIZES(8, 4));
    emit(turned);
    emit(values);
}

static void groups_reduce_through_local_memory(void)
{
    cl_mem sums = random_buffer(WORDS / GROUP);
    cl_kernel sum_groups = kernel_from("access.cl", "sum_groups");
    set_arguments(sum_groups, "bbl", random_buffer(WORDS), sums, GROUP);
    launch_line(sum_groups, WORDS);
    emit(sums);
}

static void a_stencil_loop_sees_its_neighbours(void)
{
    enum {
        WIDTH = 96,
        HEIGHT = 80
    };
    cl_mem grids[] = {random_buffer(WIDTH * HEIGHT), buffer_with(0, WIDTH * HEIGHT, NULL)};
    cl_kernel stencil = kernel_from("common.cl", "stencil");
    for (int step = 0; step < 12; step++) {
        set_arguments(stencil, "bbuu", grids[step % 2], grids[1 - step % 2], WIDTH, HEIGHT);
        launch(stencil, 2, NULL, SIZES(WIDTH, HEIGHT), SIZES(8, 4));
    }
    emit(grids[0]);
}

#define COMPARED(function) SCENARIO(function), .against_pocl = true

static const struct scenario scenarios[] = {
    {COMPARED(work_item_functions_in_helpers_describe_the_whole_launch),
     .split = {"record", "record_through_kernel"}},
    {COMPARED(linear_ids_describe_the_whole_launch), .split = {"record_linear"}},
    {COMPARED(one_buffer_may_be_several_arguments), .split = {"combine", "upper_from_lower"}},
    {COMPARED(overlapping_sub_buffers_agree), .split = {"advance", "combine"}},
    {COMPARED(bytes_that_a_condition_skips_survive), .split = {"write_if_odd", "write_below"}},
    {COMPARED(a_data_dependent_read_still_splits), .split = {"gather"}},
    {COMPARED(strided_writes_leave_the_gaps_alone),
     .split = {"grid_stride", "every_third", "transpose"}},
    {COMPARED(groups_reduce_through_local_memory), .split = {"sum_groups"}},
    {COMPARED(a_stencil_loop_sees_its_neighbours), .split = {"stencil"}},
    {COMPARED(a_null_local_size_is_the_same_on_all_members), .split = {"record_invariants"}},
};

int main(int count, char **arguments)
{
    static const struct team three = {"three members", .members = 3, .shared = 2};
    static const struct team seven = {"seven members", .members = 7};
    static const struct team eight = {"eight members", .members = 8, .shared = 0x11};
    static const struct team *const teams[] = {
        &private_pair, &shared_pair, &mixed_pair, &two_vendors, &gpu_pair,
        &users_team,   &three,       &seven,      &eight,       NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    return run_added_tests(count, arguments);
}
