/* Members that differ: one that is weak, one that refuses, one that is yet to be timed. */
#include "tests/opencl/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <yokecl/members.h>

enum {
    WORDS = 32 * PAGE
};

static cl_kernel kernel_of_source(const char *source, const char *name)
{
    cl_program program = new_program(source);
    build_program(program, "");
    return kernel_of(program, name);
}

static void doubles_and_large_groups(void)
{
    cl_mem values = random_buffer(WORDS);
    cl_kernel precise = kernel_of_source("kernel void precise(global uint *v)"
                                         "{ size_t i = get_global_id(0); v[i] = v[i] / 3.0; }",
                                         "precise");
    set_arguments(precise, "b", values);
    launch_line(precise, WORDS);
    launch(advance_kernel(values), 1, NULL, SIZES(WORDS), SIZES(8 * GROUP));
    cl_kernel halve = kernel_from("common.cl", "halve_if_even");
    set_arguments(halve, "b", values);
    launch(halve, 1, NULL, SIZES(WORDS), SIZES(4096));
    emit(values);
}

static void assert_sat_out(const cJSON *report, const char *kernel, const char *why)
{
    const cJSON *members = cJSON_GetObjectItem(kernel_in(report, kernel), "sat_out");
    assert_int_equal(cJSON_GetArraySize(members), 1);
    assert_string_equal(members->child->string, "m1");
    assert_string_equal(members->child->child->string, why);
}

/* Rusticl has no double, runs groups of 256 though it says 32, and cannot run 4,096. */
static void a_weak_member_sits_out_only_what_it_cannot_run(void)
{
    const cJSON *report = run_against_pocl(&two_vendors, doubles_and_large_groups);
    assert_whole(report, "precise");
    assert_split(report, "advance");
    assert_whole(report, "halve_if_even");
    assert_sat_out(report, "precise", "it has no double; compute in float");
    assert_sat_out(report, "halve_if_even",
                   "it takes at most 1024 work-items in a work-group, not 4096; "
                   "use a smaller local size");
}

static size_t stated_group_size(void)
{
    size_t size = 0;
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof size, &size, NULL));
    return size;
}

static size_t stated_for(cl_kernel kernel)
{
    size_t size = 0;
    OK(clGetKernelWorkGroupInfo(kernel, cl.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size,
                                NULL));
    return size;
}

static void fill_the_stated_limits(void)
{
    cl_kernel tiled = kernel_of_source("kernel void tiled(global uint *v, local uint *tile) {"
                                       "  tile[get_local_id(0)] = v[get_global_id(0)];"
                                       "  v[get_global_id(0)] = tile[get_local_id(0)] + 1; }",
                                       "tiled");
    size_t size = stated_for(tiled), sides[3];
    cl_ulong bytes;
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL));
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL));
    assert_int_equal(size, stated_group_size());
    assert_int_equal(size, sides[0]);
    cl_mem values = random_buffer(WORDS);
    set_arguments(tiled, "b", values);
    OK(clSetKernelArg(tiled, 1, bytes, NULL));
    launch(tiled, 1, NULL, SIZES(WORDS), SIZES(size));
    emit(values);
}

static void expect_the_leads_limit(void)
{
    assert_int_equal(stated_group_size(), 4096);
    assert_int_equal(stated_for(kernel_from("common.cl", "halve_if_even")), 4096);
}

static void the_stated_limits_keep_every_useful_member_in(void)
{
    assert_split(run_against_pocl(&two_vendors, fill_the_stated_limits), "tiled");
    struct team idle_second = two_vendors;
    idle_second.ratios[0] = "1";
    idle_second.ratios[1] = "0";
    run_job(&idle_second, expect_the_leads_limit);
}

static void pass_a_gpus_limit(void)
{
    cl_kernel halve = kernel_from("common.cl", "halve_if_even");
    assert_int_equal(stated_for(halve), 256);
    assert_int_equal(stated_group_size(), 4096);
    set_arguments(halve, "b", random_buffer(WORDS));
    launch(halve, 1, NULL, SIZES(WORDS), SIZES(4096));
    OK(clFinish(cl.queue));
}

static void cpus_that_pose_as_a_gpu_steer_to_small_groups(void)
{
    struct team team = private_pair;
    team.settings = "type: gpu";
    assert_split(run_job(&team, pass_a_gpus_limit), "halve_if_even");
    team.settings = "type: gpu\nidentity: lead";
    run_job(&team, expect_the_leads_limit);
    run_job(&private_pair, expect_the_leads_limit);
}

static void four_advances(void)
{
    cl_mem values = random_buffer(WORDS);
    for (int i = 0; i < 4; i++)
        advance_on_device(values, WORDS);
    emit(values);
}

static struct team altered_pair(const char *gpus, const char *refusing, const char *after)
{
    static char drivers[4200];
    snprintf(drivers, sizeof drivers, "'%s', ", build_path("tests/opencl/libaltered_driver.so"));
    setenv("GPU_DEVICES", gpus, true);
    setenv("REFUSING_DEVICES", refusing, true);
    setenv("REFUSING_AFTER", after, true);
    return (struct team){"an altered pair", .members = 2, .drivers = drivers};
}

static void advance_on_three_units(void)
{
    cl_uint units = 0;
    cl_device_type type = 0;
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    assert_int_equal(units, 3);
    assert_int_equal(type, CL_DEVICE_TYPE_GPU);
    cl_uint *model = random_words(WORDS);
    cl_mem values = buffer_of(model, WORDS);
    advance_on_device(values, WORDS);
    advance_on_host(model, WORDS);
    assert_holds(values, model, WORDS);
}

/* The stand-in GPU has one compute unit, and the CPU keeps two of its three. */
static void a_cpu_leaves_a_core_to_feed_a_gpu(void)
{
    struct team team = altered_pair("basic*", "", "0");
    team.cores = "3";
    team.shared = 2;
    assert_split(run_job(&team, advance_on_three_units), "advance");
}

static void a_refused_slice_runs_elsewhere(void)
{
    const struct team team = altered_pair("", "pthread*", "0");
    const cJSON *report = run_against_pocl(&team, four_advances);
    assert_whole(report, "advance");
    assert_int_equal(share_of(kernel_in(report, "advance"), "work_items", 0), 4 * WORDS);
}

static void lose_the_second_advance(void)
{
    cl_uint *values = random_words(WORDS), *seen = random_words(WORDS);
    cl_mem buffer = buffer_of(values, WORDS);
    advance_on_device(buffer, WORDS);
    cl_event *second = event_slot();
    OK(clEnqueueNDRangeKernel(cl.queue, advance_kernel(buffer), 1, NULL, SIZES(WORDS), SIZES(GROUP),
                              0, NULL, second));
    assert_int_equal(clWaitForEvents(1, second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(clEnqueueReadBuffer(cl.queue, buffer, true, 0, BYTES(WORDS), seen, NO_EVENTS),
                     CL_OUT_OF_RESOURCES);
    OK(clEnqueueWriteBuffer(cl.queue, buffer, true, 0, BYTES(WORDS), values, NO_EVENTS));
    assert_holds(buffer, values, WORDS);
}

static void what_a_failed_slice_should_have_written_cannot_be_read_until_rewritten(void)
{
    const struct team team = altered_pair("", "*", "2");
    run_job(&team, lose_the_second_advance);
}

static void list_members(void)
{
    char text[4096];
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
    assert_has(text, CL_YOKE_MEMBERS_EXTENSION_NAME);
    clGetMemberInfoYOKE_fn ask = (clGetMemberInfoYOKE_fn)clGetExtensionFunctionAddressForPlatform(
        cl.platform, "clGetMemberInfoYOKE");
    assert_non_null(ask);
    cl_uint count = 0;
    OK(ask(cl.device, 0, CL_MEMBER_COUNT_YOKE, sizeof count, &count, NULL));
    assert_int_equal(count, 2);
    for (cl_uint m = 0; m < count; m++) {
        cl_bool is_lead, is_shared;
        cl_device_type type;
        OK(ask(cl.device, m, CL_MEMBER_NAME_YOKE, sizeof text, text, NULL));
        assert_string_equal(text, m ? "m1" : "m0");
        OK(ask(cl.device, m, CL_MEMBER_DEVICE_NAME_YOKE, sizeof text, text, NULL));
        assert_has(text, m ? "pthread" : "basic");
        OK(ask(cl.device, m, CL_MEMBER_TYPE_YOKE, sizeof type, &type, NULL));
        assert_int_equal(type, CL_DEVICE_TYPE_CPU);
        OK(ask(cl.device, m, CL_MEMBER_IS_LEAD_YOKE, sizeof is_lead, &is_lead, NULL));
        OK(ask(cl.device, m, CL_MEMBER_IS_SHARED_YOKE, sizeof is_shared, &is_shared, NULL));
        assert_int_equal(is_lead, m == 0);
        assert_int_equal(is_shared, mixed_pair.shared >> m & 1);
    }
    assert_int_equal(ask(cl.device, 2, CL_MEMBER_NAME_YOKE, 9, text, NULL), CL_INVALID_VALUE);
    assert_int_equal(ask(cl.device, 0, CL_MEMBER_NAME_YOKE, 1, text, NULL), CL_INVALID_VALUE);
    assert_int_equal(ask(cl.device, 0, 0, sizeof text, text, NULL), CL_INVALID_VALUE);
    assert_int_equal(ask(NULL, 0, CL_MEMBER_NAME_YOKE, 9, text, NULL), CL_INVALID_DEVICE);
}

static void a_program_can_list_the_members(void)
{
    run_job(&mixed_pair, list_members);
}

int main(int count, char **arguments)
{
    ADD_TEST(a_program_can_list_the_members);
    ADD_TEST(a_weak_member_sits_out_only_what_it_cannot_run);
    ADD_TEST(the_stated_limits_keep_every_useful_member_in);
    ADD_TEST(cpus_that_pose_as_a_gpu_steer_to_small_groups);
    ADD_TEST(a_cpu_leaves_a_core_to_feed_a_gpu);
    ADD_TEST(a_refused_slice_runs_elsewhere);
    ADD_TEST(what_a_failed_slice_should_have_written_cannot_be_read_until_rewritten);
    return run_added_tests(count, arguments);
}
