/* Vendors' GPUs, as the paced driver imitates them; and the lead's own features. With
 * YOKECL_TEST_INTEL naming the library of Intel's CPU runtime, also those that PoCL lacks. */
#include "tests/opencl/client.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORDS = 4 * PAGE
};

#define GPUS(vendors, more)                                                                        \
    (&(struct team){vendors, .members = 2, .gpus = "1,1", .pacing = {"PACED_VENDORS=" vendors},    \
                    .settings = (more)})

static const char *text_of(cl_device_info name)
{
    static char text[8192];
    OK(clGetDeviceInfo(cl.device, name, sizeof text, text, NULL));
    return text;
}

static cl_program built(const char *source, const char *options)
{
    cl_program program = new_program(source);
    build_program(program, options);
    return program;
}

/* The kernel takes one buffer, and sets each word to what `expected` gives for its index. */
static void check(cl_program program, const char *name, size_t group, cl_uint (*expected)(cl_uint))
{
    cl_uint *model = random_words(WORDS);
    cl_mem out = buffer_of(model, WORDS);
    cl_kernel kernel = kernel_of(program, name);
    set_arguments(kernel, "b", out);
    launch(kernel, 1, NULL, SIZES(WORDS), &group);
    for (cl_uint i = 0; i < WORDS; i++)
        model[i] = expected(i);
    assert_holds(out, model, WORDS);
}

static cl_uint itself(cl_uint i)
{
    return i;
}

#define KERNEL(name, body)                                                                         \
    "kernel void " name "(global uint *o) { uint i = get_global_id(0); " body " }\n"
#define PLAIN KERNEL("plain", "o[i] = i;")

static void the_discrete_gpu_leads_though_it_states_fewer_units(void)
{
    struct team team = *GPUS("intel,nvidia", NULL);
    const char *listing = expect_exit(&team, 0, YOKECL "devices").output;
    assert_has(listing, "\"m1\" (the lead)");
    assert_has(listing, "hidden");
    assert_has(listing, "cl_khr_device_uuid");
    assert_null(strstr(listing, "cl_nv_device_attribute_query"));
}

static void use_double_in_one_kernel(void)
{
    cl_program program = built("#ifdef cl_khr_fp64\ntypedef double real;\n"
                               "real half_of(real x) { return x / 2; }\n" KERNEL(
                                   "precise", "o[i] = half_of(2.0 * i);") "#endif\n" PLAIN,
                               "");
    check(program, "precise", GROUP, itself);
    check(program, "plain", GROUP, itself);
}

static void a_member_without_double_sits_out_only_the_kernels_that_use_it(void)
{
    const cJSON *report = run_job(GPUS("nvidia,intel", NULL), use_double_in_one_kernel);
    assert_whole(report, "precise");
    assert_split(report, "plain");
}

static void use_a_literal(void)
{
    check(built(KERNEL("literal", "o[i] = i + sizeof 0.1 - 4 + (0.1 != 0.1f);"), ""), "literal",
          GROUP, itself);
}

static void under_a_lead_without_double_a_literal_is_a_float_everywhere(void)
{
    assert_split(run_job(GPUS("intel,cpu", NULL), use_a_literal), "literal");
}

static void use_what_amd_offers(void)
{
    cl_name_version versions[4];
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_OPENCL_C_ALL_VERSIONS, sizeof versions, versions,
                       NULL));
    assert_int_equal(versions[3].version, CL_MAKE_VERSION(3, 0, 0));
    assert_has(text_of(CL_DEVICE_EXTENSIONS), "cl_khr_subgroups");
    cl_uint width = 0;
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_WAVEFRONT_WIDTH_AMD, sizeof width, &width, NULL));
    assert_int_equal(width, 64);
    cl_program program =
        built("__attribute__((reqd_work_group_size(512, 1, 1)))" KERNEL("large", "o[i] = i;")
                  KERNEL("by_sub_group", "o[i] = sub_group_reduce_add(i);")
                      KERNEL("in_lock_step",
                             "volatile local uint l[32]; l[i % 32] = i; o[i] = l[i % 32];") PLAIN,
              "-cl-std=CL3.0");
    check(program, "large", 512, itself);
    check(program, "by_sub_group", GROUP, itself);
    check(program, "in_lock_step", GROUP, itself);
    check(program, "plain", GROUP, itself);
}

static void two_cards_of_one_model_split_what_depends_on_the_hardware(void)
{
    const cJSON *report = run_job(GPUS("amd,amd", NULL), use_what_amd_offers);
    assert_split(report, "large");
    assert_split(report, "by_sub_group");
    assert_split(report, "in_lock_step");
}

static void another_vendors_card_sits_out_only_that(void)
{
    const cJSON *report = run_job(GPUS("amd,nvidia", NULL), use_what_amd_offers);
    assert_whole(report, "by_sub_group");
    assert_whole(report, "in_lock_step");
    assert_split(report, "plain");
}

static void tell_the_identity(void)
{
    FILE *file = fopen("identity", "w");
    fprintf(file, "%s, ", text_of(CL_DEVICE_VENDOR));
    fprintf(file, "%s", text_of(CL_DEVICE_NAME));
    fclose(file);
    cl_program program =
        built(PLAIN KERNEL("tiled", "local uint l[32]; l[i % 32] = i; barrier(CLK_LOCAL_MEM_FENCE);"
                                    "o[i] = l[i % 32 ^ 1] ^ 1;"),
              "");
    check(program, "plain", GROUP, itself);
    check(program, "tiled", GROUP, itself);
}

static void the_vendor_is_the_leads_where_all_members_are_like_it(void)
{
    assert_split(run_job(GPUS("nvidia,nvidia", NULL), tell_the_identity), "tiled");
    assert_string_equal(read_text("identity"), "NVIDIA Corporation, YokeCL (m0 + m1)");
    assert_split(run_job(GPUS("nvidia,intel", NULL), tell_the_identity), "tiled");
    assert_string_equal(read_text("identity"), "YokeCL, YokeCL (m0 + m1)");
    run_job(GPUS("nvidia,nvidia", "identity: own"), tell_the_identity);
    assert_string_equal(read_text("identity"), "YokeCL, YokeCL (m0 + m1)");
}

static void when_told_to_be_the_lead_it_keeps_local_memory_from_others(void)
{
    const cJSON *report = run_job(GPUS("nvidia,intel", "identity: lead"), tell_the_identity);
    assert_string_equal(read_text("identity"), "NVIDIA Corporation, Paced GPU 0");
    assert_whole(report, "tiled");
    assert_split(report, "plain");
}

static void only_list(void)
{
    OK(clGetPlatformIDs(1, &cl.platform, NULL));
    OK(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_GPU, 1, &cl.device, NULL));
    assert_string_equal(text_of(CL_DEVICE_NAME), "YokeCL (m0 + m1)");
}

static void listing_devices_opens_no_context_on_a_gpu(void)
{
    assert_int_equal(run_process(&gpu_pair, only_list), 0);
    assert_int_equal(count_in(last_tally(0), "contexts") + count_in(last_tally(1), "contexts"), 0);
    run_job(&gpu_pair, use_double_in_one_kernel);
    assert_int_equal(count_in(last_tally(1), "contexts"), 1);
}

static void amds_card_joins_once_though_mesa_offers_it_too(void)
{
    struct team team = *GPUS("amd,amd", NULL);
    const char *listing =
        expect_exit(&team, 0,
                    "cp \"$BUILD/tests/paced_gpu/libpaced_gpu.so\" libmesa.so && "
                    "echo \"drivers: ['$BUILD/tests/paced_gpu/libpaced_gpu.so', ./libmesa.so]\" "
                    "> two.yaml && YOKECL_CONFIG=two.yaml " YOKECL "devices")
            .output;
    assert_has(listing, "Members: 2 of 4");
}

/* On AMD's processors Clover leaks in a module that it unloads, so only a whole stack names it. */
static void drivers_may_be_named_as_for_the_khronos_loader(void)
{
    const char *listing =
        expect_exit(&gpu_pair, 0,
                    "echo '{}' > none.yaml && YOKECL_CONFIG=none.yaml "
                    "ASAN_OPTIONS=$ASAN_OPTIONS:fast_unwind_on_malloc=0 "
                    "OCL_ICD_FILENAMES=\":$BUILD/tests/paced_gpu/libpaced_gpu.so\" " YOKECL
                    "devices")
            .output;
    assert_has(listing, "Paced GPU 1");
    assert_has(listing, "Portable Computing Language");
}

static void count_in_host_memory(void)
{
    cl_program program = built("kernel void count(global uint *n) { atomic_inc(n); }\n"
                               "kernel void twice(global uint *v) { v[get_global_id(0)] *= 2; }",
                               "");
    for (size_t words = WORDS; words <= WORDS + 1; words++) {
        cl_mem values = random_buffer(words);
        for (size_t k = 0; k < 2 + (words == WORDS); k++) {
            cl_kernel kernel = kernel_of(program, k < 2 ? "twice" : "count");
            set_arguments(kernel, "b", values);
            launch_line(kernel, WORDS);
        }
        emit(values);
    }
}

static void intels_gpu_shares_only_whole_lines_and_no_atomics(void)
{
    setenv("GPU_DEVICES", "pthread*", true);
    setenv("INTEL_DEVICES", "pthread*", true);
    const struct team team = {"a CPU and a GPU", .members = 2, .shared = 3, .altered = true};
    const cJSON *report = run_against_pocl(&team, count_in_host_memory);
    unsetenv("GPU_DEVICES");
    unsetenv("INTEL_DEVICES");
    assert_split(report, "twice");
    assert_whole(report, "count");
}

static cl_uint size_of_group(cl_uint i)
{
    return i < WORDS / 100 * 100 ? 100 : WORDS % 100;
}

static void use_what_intel_offers(void)
{
    cl_program program =
        built(PLAIN KERNEL("uneven", "o[i] = get_local_size(0);")
                  KERNEL("shuffled", "o[i] = intel_sub_group_shuffle_xor(i, 1) ^ 1;"),
              "-cl-std=CL3.0");
    check(program, "plain", GROUP, itself);
    check(program, "uneven", 100, size_of_group);
    check(program, "shuffled", GROUP, itself);
    size_t width = 0;
    OK(clGetKernelSubGroupInfo(kernel_of(program, "shuffled"), cl.device,
                               CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof(size_t),
                               SIZES(GROUP), sizeof width, &width, NULL));
    assert_in_range(width, 2, 64);

    cl_uint *model = random_words(WORDS);
    cl_mem pixels = buffer_of(model, WORDS), out = random_buffer(WORDS);
    const cl_image_desc rows = {CL_MEM_OBJECT_IMAGE2D, 64, WORDS / 64, .buffer = pixels};
    cl_int status;
    cl_mem image = clCreateImage(cl.context, CL_MEM_READ_ONLY,
                                 &(cl_image_format){CL_R, CL_UNSIGNED_INT32}, &rows, NULL, &status);
    OK(status);
    cl_kernel look = kernel_of(
        built("kernel void look(read_only image2d_t m, global uint *o) { int i = get_global_id(0);"
              "o[i] = read_imageui(m, (int2)(i % 64, i / 64)).x; }",
              ""),
        "look");
    advance_on_device(pixels, WORDS);
    advance_on_host(model, WORDS);
    set_arguments(look, "bb", image, out);
    launch_line(look, WORDS);
    assert_holds(out, model, WORDS);
    OK(clReleaseMemObject(image));
}

static void under_intels_runtime_its_features_work_beside_pocl(void)
{
    if (!getenv("YOKECL_TEST_INTEL"))
        skip();
    static char drivers[4200];
    snprintf(drivers, sizeof drivers, "'%s', ", getenv("YOKECL_TEST_INTEL"));
    const cJSON *report = run_job(
        &(struct team){"Intel and PoCL", .members = 2, .drivers = drivers}, use_what_intel_offers);
    assert_split(report, "plain");
    assert_split(report, "advance");
    assert_whole(report, "uneven");
    assert_whole(report, "shuffled");
}

int main(int count, char **arguments)
{
    ADD_TEST(the_discrete_gpu_leads_though_it_states_fewer_units);
    ADD_TEST(a_member_without_double_sits_out_only_the_kernels_that_use_it);
    ADD_TEST(under_a_lead_without_double_a_literal_is_a_float_everywhere);
    ADD_TEST(two_cards_of_one_model_split_what_depends_on_the_hardware);
    ADD_TEST(another_vendors_card_sits_out_only_that);
    ADD_TEST(the_vendor_is_the_leads_where_all_members_are_like_it);
    ADD_TEST(when_told_to_be_the_lead_it_keeps_local_memory_from_others);
    ADD_TEST(listing_devices_opens_no_context_on_a_gpu);
    ADD_TEST(amds_card_joins_once_though_mesa_offers_it_too);
    ADD_TEST(drivers_may_be_named_as_for_the_khronos_loader);
    ADD_TEST(intels_gpu_shares_only_whole_lines_and_no_atomics);
    ADD_TEST(under_intels_runtime_its_features_work_beside_pocl);
    return run_added_tests(count, arguments);
}
