/* A build gives what the lead's would: its language, its macros, its log and its kernels. */
#include "tests/opencl/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WORDS = 4 * PAGE
};

#define STORE(value)                                                                               \
    "\nkernel void store(global uint *o) { uint i = get_global_id(0); o[i] = " value "; }"

static void emit_from(cl_program program)
{
    cl_mem out = random_buffer(WORDS);
    cl_kernel kernel = kernel_of(program, "store");
    set_arguments(kernel, "b", out);
    launch_line(kernel, WORDS);
    emit(out);
}

static cl_program built(const char *source, const char *options)
{
    cl_program program = new_program(source);
    build_program(program, options);
    return program;
}

static void a_kernel_may_be_named_like_a_built_in(void)
{
    emit_from(built("kernel void sign(global int *o) { o[0] = 1; }" STORE("i"), ""));
}

static void the_language_is_the_leads(void)
{
    emit_from(built(STORE("__OPENCL_C_VERSION__"), ""));
    emit_from(built(STORE("__OPENCL_C_VERSION__ + ctz(i)"), ""));
    emit_from(built(STORE("ctz(i)"), "-Werror"));
    emit_from(built(STORE("__OPENCL_C_VERSION__"), "-cl-std=CL1.1"));
    emit_from(built(STORE("V"), "-D V=__OPENCL_C_VERSION__"));
}

static void so_are_the_macros(void)
{
    static const char *const conditions[] = {
        "defined(cl_khr_int64) && defined __opencl_c_int64",
        "POCL_DEVICE_ADDRESS_BITS == 64 && __clang_major__ != 0",
        "defined(__x86_64__) || defined(__aarch64__)",
        "defined(cl_khr_subgroup_shuffle) || defined(__NV_CL_C_VERSION) || UNSET",
        "defined(min) && \\\n /* a\n comment */ defined(CLK_RGBA) && GIVEN == 3",
    };
    char source[4096] = "", *end = source;
    for (size_t i = 0; i < COUNT(conditions); i++)
        end += sprintf(end, "#if %s\n#define B%zu %zu\n#else\n#define B%zu 0\n#endif\n",
                       conditions[i], i, (size_t)1 << i, i);
    sprintf(end, STORE("B0 + B1 + B2 + B3 + B4 + 100 * __clang_major__"));
    emit_from(built(source, "-DGIVEN=(1+2)"));
}

static void also_in_a_header_that_a_macro_names(void)
{
    write_text("named.h", "#ifdef cl_khr_int64\n#include \"wide.h\"\n#else\n#define V 1\n#endif\n");
    write_text("wide.h", "#define V (POCL_DEVICE_ADDRESS_BITS > 0)\n#if V\n#endif\n");
    emit_from(built("#define NAME <named.h>\n#include NAME" STORE("V + 5"), "-I ."));
}

static void a_built_in_may_be_overloaded(void)
{
    emit_from(built("typedef struct { uint v; } box;\n"
                    "__attribute__((overloadable)) box min(box a, box b)"
                    "{ return (box){min(a.v, b.v)}; }" STORE("min((box){i}, (box){99}).v"),
                    ""));
}

/* PoCL defines it, and the frontend's refusal leaves the source to the lead. */
static void a_hidden_extension_has_no_macro(void)
{
    built("#ifdef cl_khr_spir\n#error seen\n#endif" STORE("i"), "");
    cl_program program = new_program("#ifndef cl_khr_spir\n#error unseen\n#endif" STORE("i"));
    assert_int_equal(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
}

static const char *log_of(cl_program program)
{
    static char log[1 << 16];
    OK(clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    return log;
}

/* PoCL gives some twice. */
static void emit_warnings(const char *source, const char *words)
{
    const char *log = log_of(built(source, ""));
    assert_has(log, words);
    assert_null(strstr(log, "yokecl_slice"));
    cl_uint count = 0;
    while ((log = strstr(log, "warning:")) && ++count)
        log++;
    emit(buffer_of(&count, 1));
}

static void the_log_has_the_originals_warnings(void)
{
    emit_warnings("#warning mind the gap" STORE("i"), "mind the gap");
    emit_warnings("#define A 1\n#define A 2" STORE("A"), "redefined");
    emit_warnings("int f(int a) { if ((a == 1)) return 2; return 3; }" STORE("f(i)"),
                  "parentheses");
    emit_warnings("int f(int a) { if (a) return 2; }" STORE("f(1)"), "return");
    assert_string_equal(log_of(built(STORE("i + 77"), "")), "");
}

static void write_headers(void)
{
    mkdir("inc", 0700);
    mkdir("inc/deep", 0700);
    write_text("inc/top.h", "#pragma once\n#include \"deep/low.h\"\n#define TOP (LOW + 1)\n");
    write_text("inc/deep/low.h", "#pragma once\n#include \"../top.h\"\n#define LOW 40\n");
}

static void remove_headers(void)
{
    assert_int_equal(unlink("inc/top.h") | unlink("inc/deep/low.h"), 0);
}

/* The frontend refuses a text that pastes one of OpenCL's own macros. */
#define UNREADABLE                                                                                 \
    "#include \"top.h\"\n#define TEXT(x) #x\n#define EXPANDED(x) TEXT(x)" STORE(                   \
        "TOP + sizeof EXPANDED(CHAR_BIT)")

static void check_binary_of(const char *source)
{
    write_headers();
    static unsigned char binary[1 << 22];
    const unsigned char *start = binary;
    size_t size = 0;
    cl_program program = built(source, "-I inc");
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    assert_in_range(size, 1, sizeof binary);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, NULL));
    remove_headers();
    program = clCreateProgramWithBinary(cl.context, 1, &cl.device, &size, &start, NULL, NULL);
    build_program(program, NULL);
    emit_from(program);
    OK(clReleaseProgram(program));
}

static void check_link_of(const char *source)
{
    write_headers();
    cl_program object = new_program(source);
    OK(clCompileProgram(object, 0, NULL, "-I inc", 0, NULL, NULL, NULL, NULL));
    assert_int_equal(chdir("inc/deep"), 0);
    cl_int status;
    cl_program linked = clLinkProgram(cl.context, 0, NULL, "", 1, &object, NULL, NULL, &status);
    assert_int_equal(chdir("../.."), 0);
    OK(status);
    emit_from(linked);
    OK(clReleaseProgram(linked));
}

static void headers_stay_with_a_program_that_only_the_lead_reads(void)
{
    check_binary_of(UNREADABLE);
    check_link_of(UNREADABLE);
}

static void headers_stay_without_a_frontend(void)
{
    const struct team team = {"a pair", .members = 2, .frontend = "/nonexistent"};
    assert_whole(run_against_pocl(&team, headers_stay_with_a_program_that_only_the_lead_reads),
                 "store");
}

/* Rusticl 22.3 crashes when it makes this kernel. */
static void leave_a_kernel_unused(void)
{
    cl_program program = built("kernel void unused(global uchar *o, int s)"
                               "{ const uchar t[6] = {1, 2, 3, 4, 5, 6}; o[0] = t[s]; }" STORE("i"),
                               "");
    kernel_of(program, "unused");
    emit_from(program);
}

static void no_member_makes_a_kernel_that_is_never_launched(void)
{
    assert_split(run_against_pocl(&two_vendors, leave_a_kernel_unused), "store");
}

static void a_member_with_no_share_builds_nothing(void)
{
    const struct team team = {"a pair", .members = 2, .ratios = {"1", "0"}, .altered = true};
    setenv("FAILING_NAMES", "cl@(BuildProgram|CreateKernel)", true);
    setenv("FAILING_DEVICES", "pthread*", true);
    setenv("DRIVER_TALLY", "calls", true);
    run_job(&team, a_kernel_may_be_named_like_a_built_in);
    unsetenv("FAILING_NAMES");
    unsetenv("FAILING_DEVICES");
    unsetenv("DRIVER_TALLY");
    assert_has(read_text("calls"), "0 0");
}

static void fail_to_build(void)
{
    cl_program program = new_program(STORE("i"));
    assert_int_not_equal(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_SUCCESS);
    assert_has(log_of(program), "gave no log");
}

static void a_failed_build_always_has_a_log(void)
{
    setenv("FAILING_NAMES", "clBuildProgram", true);
    setenv("FAILING_CALL", "1", true);
    setenv("FAILING_MODE", "onward", true);
    run_job(&(struct team){"one", .members = 1, .altered = true}, fail_to_build);
    unsetenv("FAILING_NAMES");
    unsetenv("FAILING_CALL");
    unsetenv("FAILING_MODE");
}

static void the_frontend_gets_the_library_path(void)
{
    char script[8192];
    snprintf(script, sizeof script,
             "#!/bin/sh\n[ \"$LD_LIBRARY_PATH\" = /nowhere/lib ] && exec '%s'\n",
             build_path("analysis/yokecl-frontend"));
    write_text("frontend", script);
    assert_int_equal(chmod("frontend", 0700), 0);
    setenv("LD_LIBRARY_PATH", "/nowhere/lib", true);
    const cJSON *report = run_job(&(struct team){"a pair", .members = 2, .frontend = "./frontend"},
                                  a_built_in_may_be_overloaded);
    unsetenv("LD_LIBRARY_PATH");
    assert_split(report, "store");
}

#define LIKE_POCL(function) SCENARIO(function), .against_pocl = true

static const struct scenario scenarios[] = {
    {LIKE_POCL(a_kernel_may_be_named_like_a_built_in), .split = {"store"}},
    {LIKE_POCL(the_language_is_the_leads), .split = {"store"}},
    {LIKE_POCL(so_are_the_macros), .split = {"store"}},
    {LIKE_POCL(also_in_a_header_that_a_macro_names), .split = {"store"}},
    {LIKE_POCL(a_built_in_may_be_overloaded), .split = {"store"}},
    {LIKE_POCL(headers_stay_with_a_program_that_only_the_lead_reads), .whole = {"store"}},
    {SCENARIO(a_hidden_extension_has_no_macro)},
    {LIKE_POCL(the_log_has_the_originals_warnings)},
};

int main(int count, char **arguments)
{
    static const struct team *const teams[] = {&private_pair, NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    ADD_TEST(headers_stay_without_a_frontend);
    ADD_TEST(no_member_makes_a_kernel_that_is_never_launched);
    ADD_TEST(a_member_with_no_share_builds_nothing);
    ADD_TEST(a_failed_build_always_has_a_log);
    ADD_TEST(the_frontend_gets_the_library_path);
    return run_added_tests(count, arguments);
}
