/* Compiles CUDA programs with `yokecl cc`, and runs them. The .cu files check their own results. */
#include "tests/examples/programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CC YOKECL "cc -I \"$SOURCE/tests/cuda\" "
#define RUN "$FOREIGN ./"

/* Where a sanitizer watches, a few tests show that the driver and the runtime are sound. */
#ifdef __SANITIZE_ADDRESS__
static const bool is_sanitized = true;
#else
static const bool is_sanitized = false;
#endif

static struct result run_own(const struct team *team, const char *name)
{
    struct result result = expect(team, 0, CC "\"$SOURCE/tests/cuda/%s.cu\" && " RUN "a.out", name);
    assert_contains(result.output, "right\n");
    return result;
}

static void assert_each_split(const cJSON *report, const char *const *names)
{
    for (; *names; names++)
        assert_split(report, *names);
}

static void the_language_is_right_and_splits(void)
{
    const cJSON *report = run_own(&private_pair, "language").report;
    assert_each_split(report,
                      (const char *[]){"apply", "copy_view", "walk_view", "pick_plane",
                                       "any_memory", "ping_pong", "vectors", "reverse_block",
                                       "cuda_dot", "count", "maths", NULL});
    assert_whole(report, "take_turns");
}

static void warps_are_right_on_members_without_them(void)
{
    assert_each_split(run_own(&private_pair, "warps").report,
                      (const char *[]){"block_sums", "sums_in_lock_step", "row_sums", "leave_early",
                                       "talk", NULL});
}

static void the_runtime_copies_orders_prints_and_refuses(void)
{
    struct result result = run_own(&private_pair, "runtime");
    assert_each_split(result.report, (const char *[]){"add", "number_rows", NULL});
    assert_int_equal(
        occurrences(result.output, "said this c|   -7|8  |-1099511627776|20|1.50|1e+100%\n"), 2);
    assert_contains(result.errors, "runtime.cu:21: speak: Assertion `thread() < limit` failed.");
    assert_contains(result.errors, "which is neither device memory nor pinned");
}

static void the_dialect_of_nvcc_is_understood(void)
{
    struct result result = run_own(&mixed_pair, "dialect");
    assert_split(result.report, "halve");
    assert_contains(result.output, "goodbye\n");
}

/* `kinds` is as in random_kernels.py. The other tests spare the drivers' optimisers. */
static const cJSON *compare_with_host(long seed, const char *kinds, bool optimises)
{
    struct result result =
        expect(&private_pair, 0,
               "python3 \"$SOURCE/tests/cuda/random_kernels.py\" %ld %s >random.cu && " CC
               "-w -fmad=false random.cu && %s" RUN "a.out",
               seed, kinds, optimises ? "POCL_EXTRA_BUILD_FLAGS= " : "");
    assert_string_equal(result.output, "right\n");
    return result.report;
}

static void random_kernels_give_the_hosts_bytes(void)
{
    const char *count = getenv("YOKECL_TEST_KERNELS"), *first = getenv("YOKECL_TEST_SEED");
    if (!count) {
        assert_split(compare_with_host(1, "ppw", false), "seed_1");
        return;
    }
    long seed = first ? strtol(first, NULL, 10) : 1;
    for (long end = seed + strtol(count, NULL, 10); seed < end; seed += 10)
        compare_with_host(seed, "ppppwbbbbb", true);
}

/* PoCL loses stores in these kernels if their branches are left as they are. */
static void barriers_under_branches_survive_an_optimiser(void)
{
    assert_split(compare_with_host(101, "b", true), "seed_101");
    assert_split(compare_with_host(611, "b", true), "seed_611");
}

static void files_are_compiled_apart_and_linked(void)
{
    write_text("one.cu", "__device__ int step = 3;\n"
                         "static __device__ int own = 10;\n"
                         "__device__ int advanced(int x) { return x + step + own; }\n");
    write_text("a two.cu", "__device__ int advanced(int);\n"
                           "static __device__ int own;\n"
                           "static __global__ void go(int *p) { p[blockIdx.x] = advanced(own); }\n"
                           "extern \"C\" void launch(int *p) {\n"
                           "    int value = VALUE;\n"
                           "    cudaMemcpyToSymbol(own, &value, 4);\n"
                           "    go<<<2, 1>>>(p);\n"
                           "}\n");
    write_text("main.c", "#include <cuda_runtime.h>\n"
                         "void launch(int *);\n"
                         "int main(void) {\n"
                         "    int *p, class[2];\n"
                         "    cudaMalloc((void **)&p, 8);\n"
                         "    launch(p);\n"
                         "    cudaMemcpy(class, p, 8, cudaMemcpyDeviceToHost);\n"
                         "    return class[1];\n"
                         "}\n");
    struct result result = expect(
        &private_pair, 113,
        "nvcc=\"$BUILD/cuda/bin/nvcc\" && \"$nvcc\" -dc -O2 -std=c++14 -arch sm_70 -DVALUE=100 "
        "-gencode arch=compute_80,code=sm_80 -Xcompiler -Wall,-fPIC -MD one.cu 'a two.cu' && "
        "\"$nvcc\" -lib one.o 'a two.o' -o libboth.a && "
        "\"$nvcc\" main.c -L. -lboth -lcudart --output-file=app && " RUN "app");
    assert_split(result.report, "go");
    assert_contains(read_text("one.d"), "one.cu");

    /* With another compiler's link, and without YokeCL. */
    expect(&only_pocl, 113,
           CC
           "-dlink libboth.a -o linked.o && gcc -I \"$BUILD/cuda/include\" main.c linked.o "
           "libboth.a -L \"$BUILD/cuda/lib64\" -lcuda -lcudart -Wl,--allow-shlib-undefined && " RUN
           "a.out");
    assert_contains(expect(&only_pocl, 1, CC "-c -DVALUE=1 'a two.cu'").errors,
                    "two.cu:3: error: the device function advanced has no definition; one in "
                    "another file needs -rdc=true");
}

static void what_is_not_supported_is_named_with_its_line(void)
{
    static const char *const cases[][2] = {
        {"pointers stored in device memory", "__global__ void k(int **p) { **p = 1; }"},
        {"pointers stored in device memory", "__global__ void k(int **p, int *q) { *p = q; }"},
        {"inline PTX",
         "__global__ void k(int *p) { asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(*p)); }"},
        {"recursion", "__device__ int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2) - n; }"
                      "__global__ void k(int *p) { *p = f(*p); }"},
        {"allocating memory", "__global__ void k(int *p) { *p = (new int[*p])[p[1]]; }"},
        {"textures", "texture<float, 2> t;"},
        {"managed memory", "__managed__ int m;"},
        {"dynamic parallelism", "__global__ void j() {} __global__ void k() { j<<<1, 1>>>(); }"},
        {"NVIDIA's libraries (cuBLAS)", "#include <cublas_v2.h>"},
    };
    for (size_t i = 0; i < (is_sanitized ? 1 : COUNT(cases)); i++) {
        char text[256];
        snprintf(text, sizeof text, "\n%s\n", cases[i][1]);
        write_text("bad.cu", text);
        const char *errors = expect(&only_pocl, 1, CC "-c bad.cu").errors;
        snprintf(text, sizeof text, "YokeCL does not support %s", cases[i][0]);
        assert_contains(errors, text);
        assert_contains(errors, "bad.cu:2:");
    }
}

static void a_wrong_command_line_is_explained(void)
{
    static const char *const cases[][2] = {
        {"", "name a file"},
        {"absent.cu", "cannot read absent.cu"},
        {"--frobnicate x.cu", "unknown option '--frobnicate'"},
        {"x.cu -o", "-o needs a value"},
        {"x.o -lcufft", "NVIDIA's libraries (-lcufft)"},
        {"-c x.cu y.cu -o x.o", "there are 2 files"},
        {"-ptx x.cu", "does not support -ptx"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(expect(&only_pocl, 1, CC "%s", cases[i][0]).errors, cases[i][1]);
}

static void explain_names_the_lines_of_a_cuda_file(void)
{
    write_text("odd \"name\".cu", "__global__ void scatter(const int *where, float *to) {\n"
                                  "    to[where[blockIdx.x * blockDim.x + threadIdx.x]] = VALUE;\n"
                                  "}\n");
    const char *output = expect(&only_pocl, 0, YOKECL "explain odd*.cu -- -DVALUE=1").output;
    assert_contains(output, "may write the same bytes of to at odd \"name\".cu:2");
    assert_contains(output, "second half: bytes 1024..2047");
}

static void the_benchmark_compares_both_languages(void)
{
    expect(&private_pair, 0,
           "\"$SOURCE/scripts/bench\" --build \"$BUILD\" --output results --measure cuda "
           "--only nbody --size 256 --rounds 2 --seconds 0.005");
    assert_contains(read_text("results/results.txt"), "time over OpenCL C's, geometric mean");
}

int main(int count, char **arguments)
{
    ADD_TEST(the_runtime_copies_orders_prints_and_refuses);
    ADD_TEST(what_is_not_supported_is_named_with_its_line);
    ADD_TEST(a_wrong_command_line_is_explained);
    ADD_TEST(explain_names_the_lines_of_a_cuda_file);
    if (!is_sanitized) {
        ADD_TEST(the_language_is_right_and_splits);
        ADD_TEST(warps_are_right_on_members_without_them);
        ADD_TEST(the_dialect_of_nvcc_is_understood);
        ADD_TEST(random_kernels_give_the_hosts_bytes);
        ADD_TEST(barriers_under_branches_survive_an_optimiser);
        ADD_TEST(files_are_compiled_apart_and_linked);
        ADD_TEST(the_benchmark_compares_both_languages);
    }
    return run_program_tests(count, arguments);
}
