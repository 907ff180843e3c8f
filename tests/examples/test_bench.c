/* The benchmark's jobs and its runner, at tiny sizes. No test looks at a time. */
#include "tests/examples/programs.h"

#include <string.h>

#define BENCH "\"$SOURCE/scripts/bench\" --build \"$BUILD\" --output results "

static void every_job_is_right_on_both_members(void)
{
    static const char *const jobs[] = {
        "polybench gemm --size 37",
        "polybench 2mm --size 37",
        "polybench 3mm --size 37",
        "polybench atax --size 131",
        "polybench bicg --size 131",
        "polybench mvt --size 131",
        "polybench gesummv --size 131",
        "polybench syrk --size 37",
        "polybench covariance --size 67",
        "polybench conv2d --size 37",
        "polybench jacobi-2d --size 37",
        "polybench fdtd-2d --size 37",
        "mandelbrot --size 37",
        "blackscholes --size 1001",
        "launches --size 1024",
        "lattice --size 7",
        "gradients --size 1001",
        "examples softmax --size 5",
        "examples spmv-dynamic --size 5000",
        "examples tree --size 256000",
    };
    for (size_t i = 0; i < COUNT(jobs); i++) {
        struct result result =
            expect(&private_pair, 0, "\"$BUILD\"/bench/%s --warm-up 1 --rounds 0", jobs[i]);
        assert_string_equal(result.output, "right\n");
        const cJSON *kernel = cJSON_GetObjectItem(result.report, "kernels")->child;
        for (assert_non_null(kernel); kernel; kernel = kernel->next)
            assert_both_ran(result.report, cJSON_GetObjectItem(kernel, "name")->valuestring);
    }
}

/* The runner's own test has the other kinds. */
static void every_way_to_move_and_launch_is_right_on_paced_gpus(void)
{
    static const char *const jobs[] = {
        "trips trip-nonblocking", "trips trip-finished",       "trips trip-fresh",
        "trips trip-mapped",      "trips trip-pinned",         "chains resident",
        "chains chains",          "chains chains-interleaved", "tiny tiny-waited",
        "tiny tiny-read",         "tiny tiny-temporary",
    };
    for (size_t i = 0; i < COUNT(jobs); i++) {
        struct result result =
            expect(&gpu_pair, 0, "\"$BUILD\"/bench/%s --size 1024 --warm-up 0 --rounds 0", jobs[i]);
        assert_string_equal(result.output, "right\n");
        if (strstr(jobs[i], "chains chains"))
            assert_whole(result.report, "advance_by_ticket");
    }
}

static void scattered_commands_are_right(void)
{
    static const char *const ways[] = {"writes", "reads", "fills",   "copies",
                                       "maps",   "tiles", "barriers"};
    const struct team *const teams[] = {&private_pair, &mixed_pair};
    for (size_t t = 0; t < COUNT(teams); t++) {
        for (size_t i = 0; i < COUNT(ways); i++)
            assert_string_equal(
                expect(teams[t], 0,
                       "\"$BUILD\"/bench/growth growth-%s --size 1000 --warm-up 0 --rounds 0",
                       ways[i])
                    .output,
                "right\n");
        struct result sieve =
            expect(teams[t], 0,
                   "\"$BUILD\"/bench/growth growth-sieve --size 300000 --warm-up 0 --rounds 0");
        assert_string_equal(sieve.output, "right\n");
        assert_both_ran(sieve.report, "strike");
    }
}

static const cJSON *first_row(const cJSON *results, const char *measure)
{
    const cJSON *table = cJSON_GetObjectItem(cJSON_GetObjectItem(results, "measures"), measure);
    const cJSON *row = cJSON_GetArrayItem(cJSON_GetObjectItem(table, "rows"), 0);
    assert_non_null(row);
    return row;
}

static void the_runner_writes_json_a_table_and_a_chart(void)
{
    expect(&private_pair, 0,
           BENCH "--only nbody --size 256 --rounds 2 --seconds 0.005 --ratios 30,50 "
                 "--measure speed,ratios,unequal,first,sizes,bytes");
    cJSON *results = cJSON_Parse(read_text("results/results.json"));
    assert_int_equal(count_in(results, "format"), 1);
    assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(results, "measures")), 6);
    const cJSON *part = cJSON_GetObjectItem(first_row(results, "speed"), "of_summed");
    assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(part, "samples")), 2);
    assert_true(cJSON_HasObjectItem(
        cJSON_GetObjectItem(first_row(results, "ratios"), "fixed_seconds"), "30%"));
    assert_true(cJSON_HasObjectItem(
        cJSON_GetObjectItem(first_row(results, "unequal"), "alone_seconds"), "slow"));
    /* Each half of the positions leaves one member and enters the other. */
    assert_int_equal(count_in(first_row(results, "bytes"), "fixed_bytes"), 2 * 256 * 16);
    cJSON_Delete(results);
    assert_contains(read_text("results/results.txt"), "of the summed speed, geometric mean");
    assert_contains(read_text("results/speed.svg"), ">nbody</text>");
}

static void the_runner_compares_with_the_lead_and_labels_what_is_emulated(void)
{
    expect(&private_pair, 0,
           BENCH "--only trip-plain,tiny-varied --size 1024 --rounds 2 --seconds 0.002 "
                 "--memory private --measure single,gpus");
    cJSON *results = cJSON_Parse(read_text("results/results.json"));
    const cJSON *single = first_row(results, "single");
    assert_true(cJSON_HasObjectItem(single, "time_over_lead"));
    assert_string_equal(cJSON_GetObjectItem(single, "memory")->valuestring, "private");
    assert_true(cJSON_HasObjectItem(first_row(results, "gpus"), "speed_over_lead"));
    cJSON_Delete(results);
    assert_contains(read_text("results/results.txt"), "emulated: write, launch, read on two");
}

static void the_runner_names_what_is_wrong(void)
{
    assert_contains(expect(&private_pair, 2, BENCH "--only gem").errors,
                    "'gem' is not one of gemm");
    assert_contains(expect(&private_pair, 2, BENCH "--seconds nan").errors, "not a number above 0");
    struct result result =
        expect(&private_pair, 1, BENCH "--only nbody --size 100 --measure speed");
    assert_contains(result.errors, "the size must be a multiple of 64");
    assert_contains(result.errors, "bench: nbody on m0 failed");
}

int main(int count, char **arguments)
{
    ADD_TEST(every_job_is_right_on_both_members);
    ADD_TEST(scattered_commands_are_right);
    ADD_TEST(every_way_to_move_and_launch_is_right_on_paced_gpus);
    ADD_TEST(the_runner_writes_json_a_table_and_a_chart);
    ADD_TEST(the_runner_compares_with_the_lead_and_labels_what_is_emulated);
    ADD_TEST(the_runner_names_what_is_wrong);
    return run_program_tests(count, arguments);
}
