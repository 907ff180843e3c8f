/* The text that members build, and the facts about its kernels. */
#include "base/array.h"
#include "tests/analysis/driver.h"

enum {
    VALUES = 16,
    ITEMS = 8 * 6 * 4,
};

static const char other_unit[] = "size_t elsewhere(uint d) { return get_num_groups(d); }";
static const struct yk_grid grid = {3, {5, 7, 9}, {2, 2, 1}, {4, 3, 4}};

static void expect_whole_launch_values(cl_ulong (*values)[VALUES])
{
    for (uint64_t item = 0; item < ITEMS; item++) {
        uint64_t x = item % 8, y = item / 8 % 6, z = item / 48;
        cl_ulong wanted[VALUES] = {x + 5, x + 5, y + 7, z + 9, 4, 6, y / 2, 5, z, 4, y % 2, 8};
        assert_memory_equal(values[item], wanted, sizeof wanted);
    }
}

static void run_in_eight_boxes(const struct driver *driver, const struct yk_analysis *analysis)
{
    cl_ulong values[ITEMS][VALUES] = {0};
    cl_uint beyond = 3;
    cl_program program = build_on(driver, analysis);
    cl_kernel kernel = clCreateKernel(program, "outer", NULL);
    cl_mem buffer = buffer_with(driver, values, sizeof values);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(kernel, 1, sizeof beyond, &beyond);
    for (int corner = 0; corner < 8; corner++) {
        struct yk_box box;
        for (int d = 0; d < 3; d++) {
            box.first[d] = corner >> d & 1;
            box.count[d] = box.first[d] ? grid.groups[d] - 1 : 1;
        }
        run_box(driver, kernel, 2, &grid, &box);
    }
    read_back(driver, buffer, values, sizeof values);
    expect_whole_launch_values(values);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

static void check_slices(const char *platform, const char *options, bool linked)
{
    struct driver driver;
    if (!open_driver(&driver, platform))
        skip();
    char *text = read_test_file("work_items.cl");
    char *joined = text_of("%s\n%s", text, linked ? "" : other_unit);
    struct yk_unit units[] = {new_unit(joined, options), new_unit(other_unit, options)};
    const char *why;
    assert_true(yk_unit_bundle(&units[0], &test_target) && yk_unit_bundle(&units[1], &test_target));
    struct yk_analysis *analysis = yk_analyse(units, 1 + linked, &test_target, &why);
    assert_non_null(analysis);
    assert_null(kernel_named(analysis, "outer")->whole_because);
    run_in_eight_boxes(&driver, analysis);

    yk_analysis_free(analysis);
    yk_unit_clear(&units[0]);
    yk_unit_clear(&units[1]);
    free(joined);
    free(text);
    close_driver(&driver);
}

static void slices_see_the_whole_launch_on_pocl(void **state)
{
    (void)state;
    check_slices("Portable", "-cl-std=CL3.0", false);
}

static void slices_see_the_whole_launch_on_rusticl(void **state)
{
    (void)state;
    check_slices("rusticl", "-DNO_FOURTH_DIMENSION", false);
}

static void slices_see_the_whole_launch_across_linked_units(void **state)
{
    (void)state;
    check_slices("Portable", "", true);
}

static void our_additions_draw_no_warning_in_opencl_c_1_1(void **state)
{
    (void)state;
    struct yk_analysis *analysis =
        analysis_of("kernel void k(global int *a) { a[get_global_id(0)] = get_num_groups(1); }",
                    "-cl-std=CL1.1");
    struct driver driver;
    assert_true(open_driver(&driver, "Portable"));
    free(analysis->options[0]);
    analysis->options[0] = text_of("-cl-std=CL1.1 -Werror");
    clReleaseProgram(build_on(&driver, analysis));
    close_driver(&driver);
    yk_analysis_free(analysis);
}

static void expect_in_text(const char *source, const char *options, const char *wanted)
{
    struct yk_analysis *analysis = analysis_of(source, options);
    if (!strstr(analysis->texts[0], wanted))
        fail_msg("no '%s' in:\n%s", wanted, analysis->texts[0]);
    yk_analysis_free(analysis);
}

static void pragmas_and_the_vendors_macros_survive(void **state)
{
    (void)state;
    static const char source[] = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                                 "kernel void k(global double *a) {\n"
                                 "#pragma unroll COUNT\n"
                                 "for (int i = 0; i < 8; i++) a[i] = FLT_MAX; }";
    expect_in_text(source, "-D COUNT=4 -DOPENCL",
                   "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    expect_in_text(source, "-D COUNT=4 -DOPENCL", "#pragma unroll 4\n");
    expect_in_text(source, "-D COUNT=4 -DOPENCL", "= FLT_MAX;");
}

static void conditions_see_the_device_and_not_the_frontend(void **state)
{
    (void)state;
    expect_in_text("#if defined(cl_acme_extra) && !defined(cl_khr_fp16) && !defined(__SPIR__) && "
                   "__OPENCL_VERSION__ == 300 && __OPENCL_C_VERSION__ == 120 && "
                   "__IMAGE_SUPPORT__ && FLT_DIG == 6\nconstant int seen = 1;\n#endif",
                   "", "seen");
}

static void every_language_version_is_read(void **state)
{
    (void)state;
    static const int versions[] = {100, 110, 120, 200, 300};
    for (size_t i = 0; i < YK_COUNT(versions); i++) {
        char *options = text_of("-cl-std=CL%d.%d", versions[i] / 100, versions[i] / 10 % 10);
        char *source = text_of("#if __OPENCL_C_VERSION__ == %d\n"
                               "kernel void k(global int *a) { a[get_global_id(0)] = 1; }\n#endif",
                               versions[i]);
        expect_in_text(source, options, "kernel void k");
        free(source);
        free(options);
    }
}

static void the_driver_gets_all_options_but_macros_and_folders(void **state)
{
    (void)state;
    struct yk_analysis *analysis =
        analysis_of("constant int a = A, b = B;",
                    " -D A -I \"my folder\" -cl-nv-maxrregcount=32 -DB=\"1 + 2\" -cl-mad-enable");
    assert_string_equal(analysis->options[0], "-cl-nv-maxrregcount=32 -cl-mad-enable");
    assert_non_null(strstr(analysis->texts[0], "b = 1 + 2"));
    yk_analysis_free(analysis);
}

static void werror_judges_the_source_as_it_was_written(void **state)
{
    (void)state;
    assert_null(try_analysis("int f(void) {}", "-Werror"));
    expect_in_text(
        "#define SAME(a, b) (a == b)\nint f(int a) { if (SAME(a, 1)) return 1; return 0; }",
        "-Werror", "a == 1");
}

static void a_pasted_vendor_macro_is_refused_rather_than_changed(void **state)
{
    (void)state;
    assert_null(try_analysis("#define PASTE(a, b) a##b\n#define JOIN(a, b) PASTE(a, b)\n"
                             "constant int JOIN(digits, FLT_DIG) = 1;",
                             ""));
}

static void parameters_are_told_apart(void **state)
{
    (void)state;
    struct yk_analysis *analysis = analysis_of(
        "typedef sampler_t filter; typedef struct { char a; long b; } pair;\n"
        "kernel void k(global int *a, constant int *b, local int *c, read_only image2d_t d,\n"
        "              filter e, pair f, float3 g) { *a = *b + read_imagei(d, e, (int2)(0)).x; }",
        "");
    const struct yk_kernel_facts *kernel = kernel_named(analysis, "k");
    static const enum yk_parameter_kind kinds[] = {
        YK_PARAMETER_BUFFER,  YK_PARAMETER_BUFFER, YK_PARAMETER_LOCAL, YK_PARAMETER_IMAGE,
        YK_PARAMETER_SAMPLER, YK_PARAMETER_VALUE,  YK_PARAMETER_VALUE};
    assert_int_equal(kernel->parameter_count, YK_COUNT(kinds));
    for (size_t i = 0; i < YK_COUNT(kinds); i++) {
        assert_int_equal(kernel->parameters[i].kind, kinds[i]);
        assert_int_equal(kernel->parameters[i].written, i == 0);
    }
    assert_int_equal(kernel->parameters[5].size, 16);
    assert_int_equal(kernel->parameters[6].size, 16);
    assert_null(kernel->whole_because);
    yk_analysis_free(analysis);
}

static void what_cannot_be_split_says_why(void **state)
{
    (void)state;
    static const struct {
        const char *source, *reason;
        bool lead_only;
    } cases[] = {
        {"kernel void k(void) { printf(\"hello\"); }", "printf", false},
        {"kernel void k(global int *a) { __asm__(\"mov.u32 %0, %%ctaid.x;\" : \"=r\"(*a)); }",
         "assembly", true},
        {"kernel void k(global int *a, long p) { __asm__(\"ld.global.u32 %0, [%1];\" : \"=r\"(*a) "
         ": \"l\"(p)); }",
         "assembly", true},
        {"kernel void k(void) { __asm__ volatile(\"nop\"); }", "assembly", true},
        {"global int count; kernel void k(void) { count++; }", "global variables", true},
        {"void other(void); kernel void k(void) { other(); }", "no body", true},
        {"int f(int n) { return n ? f(n - 1) + f(n - 2) : 1; }"
         "kernel void k(global int *a) { *a = f(*a); }",
         "recursive", true},
        {"kernel void k(global int *a) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1),"
         "^{ *a = 1; }); }",
         "enqueues", true},
    };
    for (size_t i = 0; i < YK_COUNT(cases); i++) {
        struct yk_analysis *analysis = analysis_of(cases[i].source, "-cl-std=CL2.0");
        const struct yk_kernel_facts *kernel = kernel_named(analysis, "k");
        if (!kernel->whole_because || !strstr(kernel->whole_because, cases[i].reason))
            fail_msg("%s: %s", cases[i].reason,
                     kernel->whole_because ? kernel->whole_because : "none");
        assert_int_equal(kernel->lead_only, cases[i].lead_only);
        assert_int_equal(kernel->prints, i == 0);
        yk_analysis_free(analysis);
    }
}

static void what_depends_on_the_hardware_needs_the_leads_architecture(void **state)
{
    (void)state;
    static const char *const sources[] = {
        "kernel void k(global int *a) { *a = get_sub_group_size(); }",
        "kernel void k(volatile local int *a) { a[0] += a[1]; }",
        "kernel void k(global int *a) { __asm__(\"brev.b32 %0, %1;\" : \"=r\"(*a) : \"r\"(*a)); }",
    };
    for (size_t i = 0; i < YK_COUNT(sources); i++) {
        struct yk_analysis *analysis = analysis_of(sources[i], "-cl-std=CL2.0");
        assert_true(kernel_named(analysis, "k")->needs_architecture);
        assert_null(kernel_named(analysis, "k")->whole_because);
        yk_analysis_free(analysis);
    }
}

static void generic_pointers_and_ordered_atomics_are_followed(void **state)
{
    (void)state;
    struct yk_analysis *analysis =
        analysis_of("void set(int *p) { *p = 1; }\n"
                    "kernel void k(global int *a, global atomic_int *flag) { int own; set(&own);\n"
                    "set(a + get_global_linear_id()); atomic_store(flag + 1, own); }",
                    "-cl-std=CL2.0");
    struct launch launch = {
        kernel_named(analysis, "k"), {2, {3, 3}, {4, 1, 1}, {2, 4, 1}}, 4096, {0}};
    struct footprints found = footprints_of(&launch, (struct yk_box){{0, 1}, {2, 1, 1}});
    assert_int_equal(yk_region_hull(&found.of[0].surely_written).begin, 32);
    assert_int_equal(yk_region_bytes(&found.of[0].written), 32);
    assert_int_equal(yk_region_bytes(&found.of[0].synchronised), 32);
    assert_int_equal(yk_region_bytes(&found.of[1].synchronised), 4);
    clear_footprints(&found);
    yk_analysis_free(analysis);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_see_the_whole_launch_on_pocl),
        cmocka_unit_test(slices_see_the_whole_launch_on_rusticl),
        cmocka_unit_test(slices_see_the_whole_launch_across_linked_units),
        cmocka_unit_test(our_additions_draw_no_warning_in_opencl_c_1_1),
        cmocka_unit_test(pragmas_and_the_vendors_macros_survive),
        cmocka_unit_test(conditions_see_the_device_and_not_the_frontend),
        cmocka_unit_test(every_language_version_is_read),
        cmocka_unit_test(the_driver_gets_all_options_but_macros_and_folders),
        cmocka_unit_test(werror_judges_the_source_as_it_was_written),
        cmocka_unit_test(a_pasted_vendor_macro_is_refused_rather_than_changed),
        cmocka_unit_test(parameters_are_told_apart),
        cmocka_unit_test(what_cannot_be_split_says_why),
        cmocka_unit_test(what_depends_on_the_hardware_needs_the_leads_architecture),
        cmocka_unit_test(generic_pointers_and_ordered_atomics_are_followed),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
