/* Includes, binaries, linking, and what a program tells about itself. */
#include "tests/opencl/client.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    WORDS = 4 * PAGE,
    MAX_BINARY = 1 << 20
};

static const char stamp_source[] =
    "#include \"stamp.h\"\n"
    "kernel void stamp(global uint *out) { out[get_global_id(0)] = STAMP + get_group_id(0); }\n";

static void assert_stamps(cl_program program, cl_uint stamp)
{
    cl_uint *expected = random_words(WORDS);
    cl_mem out = buffer_of(expected, WORDS);
    cl_kernel kernel = kernel_of(program, "stamp");
    set_arguments(kernel, "b", out);
    launch_line(kernel, WORDS);
    for (cl_uint i = 0; i < WORDS; i++)
        expected[i] = stamp + i / GROUP;
    assert_holds(out, expected, WORDS);
}

static cl_program built_with_header(const char *header)
{
    write_text("stamp.h", header);
    cl_program program = new_program(stamp_source);
    build_program(program, "-I . -D BASE=100");
    return program;
}

static void an_edited_include_is_noticed(void)
{
    assert_stamps(built_with_header("#define STAMP BASE + 1\n"), 101);
    assert_stamps(built_with_header("#define STAMP BASE + 2\n"), 102);
}

static unsigned char binary[MAX_BINARY];

static size_t fetch_binary(cl_program program)
{
    size_t size = 0;
    unsigned char *destination = binary;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    assert_in_range(size, 1, MAX_BINARY - 1);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof destination, &destination, NULL));
    return size;
}

static cl_program from_binary(size_t size, cl_int expected)
{
    const unsigned char *start = binary;
    cl_int binary_status = 1, status = 1;
    cl_program program = clCreateProgramWithBinary(cl.context, 1, &cl.device, &size, &start,
                                                   &binary_status, &status);
    assert_int_equal(status, expected);
    assert_int_equal(binary_status, expected);
    assert_int_equal(program != NULL, expected == CL_SUCCESS);
    return program;
}

static void save_binary(void)
{
    size_t size = fetch_binary(built_with_header("#define STAMP BASE + 3\n"));
    FILE *file = fopen("binary", "wb");
    assert_int_equal(fwrite(binary, 1, size, file), size);
    fclose(file);
    assert_int_equal(unlink("stamp.h"), 0);
}

static size_t load_binary(void)
{
    FILE *file = fopen("binary", "rb");
    size_t size = fread(binary, 1, sizeof binary, file);
    fclose(file);
    return size;
}

static void run_saved_binary(void)
{
    cl_program program = from_binary(load_binary(), CL_SUCCESS);
    build_program(program, NULL);
    assert_stamps(program, 103);
    OK(clReleaseProgram(program));
}

static void a_binary_splits_on_other_members_once_its_include_is_gone(void)
{
    run_job(&private_pair, save_binary);
    run_command(&private_pair, "rm -rf cache");
    assert_split(run_job(&(struct team){"three", .members = 3}, run_saved_binary), "stamp");
}

static void offer_damaged_binaries(void)
{
    from_binary(load_binary(), CL_INVALID_BINARY); /* PoCL's own */
    size_t size = fetch_binary(built_with_header("#define STAMP 4\n"));
    for (size_t cut = 1; cut < size; cut++)
        from_binary(cut, CL_INVALID_BINARY);
    for (size_t i = 0; i < size; i++) {
        binary[i] ^= 0x10;
        from_binary(size, CL_INVALID_BINARY);
        binary[i] ^= 0x10;
    }
    OK(clReleaseProgram(from_binary(size, CL_SUCCESS)));
}

static void a_cut_damaged_or_foreign_binary_is_invalid(void)
{
    run_job(&(struct team){"PoCL", .members = 0}, save_binary);
    run_job(&private_pair, offer_damaged_binaries);
}

static void a_linked_program_splits(void)
{
    cl_program header = new_program("uint group_stamp(void);\n#define STAMP 50\n");
    cl_program parts[] = {
        new_program("#include \"lib/api.h\"\n"
                    "uint group_stamp(void) { return STAMP + get_group_id(0); }\n"),
        new_program(
            "#include \"lib/api.h\"\n"
            "kernel void stamp(global uint *out) { out[get_global_id(0)] = group_stamp(); }"),
    };
    const char *name = "lib/api.h";
    for (size_t i = 0; i < COUNT(parts); i++)
        OK(clCompileProgram(parts[i], 0, NULL, "", 1, &header, &name, NULL, NULL));
    cl_int status;
    cl_program linked = clLinkProgram(cl.context, 0, NULL, "", 2, parts, NULL, NULL, &status);
    OK(status);
    assert_stamps(linked, 50);
    OK(clReleaseProgram(linked));

    cl_program library =
        clLinkProgram(cl.context, 0, NULL, "-create-library", 1, parts, NULL, NULL, &status);
    OK(status);
    linked = clLinkProgram(cl.context, 0, NULL, "", 2, (cl_program[]){library, parts[1]}, NULL,
                           NULL, &status);
    OK(status);
    assert_stamps(linked, 50);
    OK(clReleaseProgram(linked));
    OK(clReleaseProgram(library));
}

static void a_build_log_names_the_users_line(void)
{
    cl_program program = new_program("kernel void broken(global uint *out)\n{\n\n\n\n\n"
                                     "    out[get_group_id(0)] = undeclared_thing;\n}\n");
    assert_int_equal(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    static char log[1 << 16];
    cl_build_status status = CL_BUILD_NONE;
    OK(clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    OK(clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                             NULL));
    assert_int_equal(status, CL_BUILD_ERROR);
    if (!strstr(log, "undeclared_thing") || !(strstr(log, ":7:") || strstr(log, "(7)")))
        fail_msg("the log is: %s", log);
}

static void queries_show_the_program_as_it_was_written(void)
{
    write_text("stamp.h", "#define STAMP 6\n");
    cl_program program = new_program(stamp_source);
    build_program(program, "-I . -cl-kernel-arg-info");
    cl_kernel kernel = kernel_of(program, "stamp");
    char text[512];
    cl_uint arguments = 0;
    OK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, NULL));
    assert_string_equal(text, stamp_source);
    OK(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof text, text, NULL));
    assert_string_equal(text, "stamp");
    OK(clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_OPTIONS, sizeof text, text,
                             NULL));
    assert_string_equal(text, "-I . -cl-kernel-arg-info");
    OK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL));
    assert_int_equal(arguments, 1);
    OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof text, text, NULL));
    assert_string_equal(text, "out");
    assert_int_equal(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof text, text, NULL),
                     CL_INVALID_ARG_INDEX);
    assert_int_equal(clSetKernelArg(kernel, 1, sizeof(cl_uint8), text), CL_INVALID_ARG_INDEX);
    assert_stamps(program, 6);
}

static void a_clone_keeps_the_arguments_it_was_made_with(void)
{
    cl_uint *model = random_words(WORDS);
    cl_mem buffer = buffer_of(model, WORDS);
    cl_int status;
    cl_kernel original = advance_kernel(buffer), clone = clCloneKernel(original, &status);
    OK(status);
    set_arguments(original, "b", random_buffer(WORDS));
    launch_line(clone, WORDS);
    OK(clReleaseKernel(clone));
    advance_on_host(model, WORDS);
    assert_holds(buffer, model, WORDS);
}

static void expanded_macros_draw_no_warnings(void)
{
    cl_program program = new_program("#define SAME(a, b) ((a) == (b))\n"
                                     "kernel void k(global int *out, int n)"
                                     "{ if (SAME(n, 1)) out[0] = SAME(n, n); }");
    build_program(program, "");
    char log[4096];
    OK(clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    assert_null(strstr(log, "warning"));
}

static const struct scenario scenarios[] = {
    {SCENARIO(an_edited_include_is_noticed), .split = {"stamp"}},
    {SCENARIO(a_linked_program_splits), .split = {"stamp"}},
    {SCENARIO(a_build_log_names_the_users_line)},
    {SCENARIO(expanded_macros_draw_no_warnings)},
    {SCENARIO(queries_show_the_program_as_it_was_written), .split = {"stamp"}},
    {SCENARIO(a_clone_keeps_the_arguments_it_was_made_with), .split = {"advance"}},
};

static void without_the_frontend_a_linked_program_runs_whole(void)
{
    const struct team team = {"a pair", .members = 2, .frontend = "/nonexistent"};
    assert_whole(run_job(&team, a_linked_program_splits), "stamp");
}

/* That file is what the first release wrote for save_binary. It must never be made anew. */
static void a_binary_of_format_1_still_splits(void)
{
    run_command(&private_pair,
                "rm -f stamp.h; cp \"$SOURCE/tests/opencl/binary-format-1.bin\" binary");
    assert_split(run_job(&private_pair, run_saved_binary), "stamp");
}

int main(int count, char **arguments)
{
    static const struct team *const teams[] = {&private_pair, &users_team, NULL};
    add_scenarios(scenarios, COUNT(scenarios), teams);
    ADD_TEST(a_binary_splits_on_other_members_once_its_include_is_gone);
    ADD_TEST(a_binary_of_format_1_still_splits);
    ADD_TEST(without_the_frontend_a_linked_program_runs_whole);
    ADD_TEST(a_cut_damaged_or_foreign_binary_is_invalid);
    return run_added_tests(count, arguments);
}
