/* Holds the footprints of generated kernels against what those kernels touch on PoCL.
 * YOKECL_TEST_KERNELS and YOKECL_TEST_SEED choose a longer or another run. */
#include "base/array.h"
#include "tests/analysis/driver.h"
#include "tests/analysis/generator.h"

#include <inttypes.h>
#include <time.h>

enum {
    BUFFERS = 4,
    FIRST_WRITTEN = 2,
    BUFFER_SIZE = 4000,
    TABLE_SIZE = 64,
    KERNELS_PER_PROGRAM = 50,
    LAUNCHES_PER_KERNEL = 12,
};

struct marks {
    uint8_t touched[BUFFERS][BUFFER_SIZE];
    uint8_t cut_short; /* a loop ran too long, so some accesses are missing */
};

struct tally {
    uint64_t touching, exact, sure, wrong;
    clock_t slowest;
};

typedef void tamperer(struct footprints *footprints, const struct marks *marks);

static struct driver pocl;

static int64_t random_value(uint64_t *state)
{
    static const int64_t edges[] = {-1,        -5,        127,        255,           256,
                                    32767,     65536,     INT32_MAX,  INT32_MAX - 6, INT32_MIN,
                                    INT64_MAX, INT64_MIN, 0x100000003};
    uint64_t kind = random_below(state, 12);
    if (kind == 0)
        return edges[random_below(state, YK_COUNT(edges))];
    return (int64_t)random_below(state, kind < 4 ? 200 : 20);
}

static struct yk_box random_launch(uint64_t *state, struct launch *launch)
{
    static const uint64_t far_offsets[] = {240, 65530, INT32_MAX - 9, UINT32_MAX - 9};
    struct yk_grid *grid = &launch->grid;
    struct yk_box box = {.count = {1, 1, 1}};
    *grid = (struct yk_grid){1 + random_below(state, 3), {0}, {1, 1, 1}, {1, 1, 1}};
    for (uint64_t d = 0; d < grid->dimensions; d++) {
        uint64_t kind = random_below(state, 16);
        grid->local[d] = 1 + random_below(state, 8 >> d);
        grid->groups[d] = kind == 0 ? 1u << 30 : 1 + random_below(state, 8 >> d);
        grid->offset[d] = kind == 1  ? far_offsets[random_below(state, YK_COUNT(far_offsets))]
                          : kind < 5 ? random_below(state, 10)
                                     : 0;
        box.first[d] = random_below(state, random_below(state, 2) ? grid->groups[d] : 1);
        box.count[d] = 1 + random_below(state, YK_MIN(grid->groups[d] - box.first[d], 8));
    }
    for (int i = 0; i < 3; i++)
        launch->values[i] = random_value(state);
    uint64_t low = (uint32_t)random_value(state);
    launch->values[3] = (int64_t)((uint64_t)random_value(state) << 32 | low);
    return box;
}

static void record(cl_kernel recorder, cl_uint which, const struct launch *launch,
                   const struct yk_box *box, uint64_t *state, struct marks *marks)
{
    static const size_t sizes[] = {sizeof(cl_int), sizeof(cl_uint), sizeof(cl_long),
                                   sizeof(cl_int2)};
    cl_int table[TABLE_SIZE];
    for (int i = 0; i < TABLE_SIZE; i++)
        table[i] = (cl_int)random_value(state);
    memset(marks, 0, sizeof *marks);
    cl_mem buffers[] = {buffer_with(&pocl, marks, sizeof *marks),
                        buffer_with(&pocl, table, sizeof table)};
    for (cl_uint i = 0; i < 2; i++)
        clSetKernelArg(recorder, i, sizeof(cl_mem), &buffers[i]);
    for (cl_uint i = 0; i < 4; i++)
        clSetKernelArg(recorder, 2 + i, sizes[i], &launch->values[i]);
    clSetKernelArg(recorder, 6, sizeof which, &which);
    run_box(&pocl, recorder, 7, &launch->grid, box);
    read_back(&pocl, buffers[0], marks, sizeof *marks);
    for (int i = 0; i < 2; i++)
        clReleaseMemObject(buffers[i]);
}

/* Returns what is wrong with one buffer's footprint, or NULL. */
static char *judge(const struct yk_footprint *footprint, const struct marks *marks, int buffer,
                   struct tally *tally)
{
    const struct yk_region *claimed =
        buffer < FIRST_WRITTEN ? &footprint->read : &footprint->written;
    uint64_t touched = 0;
    for (uint64_t byte = 0; byte < BUFFER_SIZE; byte++) {
        touched += marks->touched[buffer][byte];
        if (marks->touched[buffer][byte] && !yk_region_has(claimed, byte))
            return text_of("byte %" PRIu64 " of %c is outside the footprint", byte, 'a' + buffer);
        if (!marks->touched[buffer][byte] && !marks->cut_short &&
            yk_region_has(&footprint->surely_written, byte))
            return text_of("byte %" PRIu64 " of %c is not surely written", byte, 'a' + buffer);
    }
    if (yk_region_hull(claimed).end > BUFFER_SIZE ||
        !yk_region_covers(&footprint->written, &footprint->surely_written))
        return text_of("the footprint of %c is malformed", 'a' + buffer);
    tally->touching += touched > 0;
    tally->exact += touched > 0 && touched == yk_region_bytes(claimed);
    tally->sure += !yk_region_is_empty(&footprint->surely_written);
    return NULL;
}

static void describe(const char *wrong, uint64_t seed, const struct launch *launch,
                     const struct yk_box *box)
{
    printf("kernel %" PRIu64 ": %s\n", seed, wrong);
    for (uint64_t d = 0; d < launch->grid.dimensions; d++)
        printf("offset %" PRIu64 ", local size %" PRIu64 ", %" PRIu64 " groups from %" PRIu64
               " of %" PRIu64 "\n",
               launch->grid.offset[d], launch->grid.local[d], box->count[d], box->first[d],
               launch->grid.groups[d]);
    printf("w=%d n=%u m=%" PRId64 " v=%#" PRIx64 "\n", (int)launch->values[0],
           (unsigned)launch->values[1], launch->values[2], launch->values[3]);
    generate_kernel(stdout, seed);
    fflush(stdout);
}

static void count_reductions_as_written(struct footprints *footprints)
{
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        struct yk_footprint *footprint = &footprints->of[buffer];
        for (size_t i = 0; i < footprint->reduction_count; i++)
            assert_true(yk_region_add(&footprint->written, &footprint->reductions[i].region));
    }
}

static void check_kernel(const struct yk_kernel_facts *kernel, cl_kernel recorder, cl_uint which,
                         uint64_t seed, tamperer *tamper, struct tally *tally)
{
    static struct marks marks;
    uint64_t state = ~seed;
    for (int i = 0; i < LAUNCHES_PER_KERNEL; i++) {
        struct launch launch = {.kernel = kernel, .buffer_size = BUFFER_SIZE};
        struct yk_box box = random_launch(&state, &launch);
        record(recorder, which, &launch, &box, &state, &marks);
        clock_t start = clock();
        struct footprints footprints = footprints_of(&launch, box);
        clock_t spent = clock() - start;
        tally->slowest = YK_MAX(tally->slowest, spent);
        count_reductions_as_written(&footprints);
        if (tamper)
            tamper(&footprints, &marks);
        for (int buffer = 0; buffer < BUFFERS; buffer++) {
            char *wrong = judge(&footprints.of[buffer], &marks, buffer, tally);
            if (wrong && !tamper)
                describe(wrong, seed, &launch, &box);
            tally->wrong += wrong != NULL;
            free(wrong);
        }
        clear_footprints(&footprints);
    }
}

/* One kernel records for all, since PoCL takes long over each kernel that it compiles. */
static char *generate_program(uint64_t first_seed, cl_uint count)
{
    char *text, *vocabulary = read_test_file("random_kernels.cl");
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(vocabulary, out);
    for (cl_uint i = 0; i < count; i++)
        generate_kernel(out, first_seed + i);
    fputs("#ifdef RECORDING\nkernel void recorder(PARAMETERS, uint which)\n{\n"
          "item own = this_item();\n",
          out);
    for (cl_uint i = 0; i < count; i++)
        fprintf(out,
                "if (which == %u) k%" PRIu64
                "(marks, table, w, n, m, v, START(0), START(1), START(2), START(3), 600, &own);\n",
                i, first_seed + i);
    fputs("}\n#endif\n", out);
    fclose(out);
    free(vocabulary);
    return text;
}

static void check_program(uint64_t first_seed, cl_uint count, tamperer *tamper, struct tally *tally)
{
    char *source = generate_program(first_seed, count);
    char *options = text_of("-w -DRECORDING -DBUFFER_SIZE=%d", BUFFER_SIZE);
    struct yk_analysis *plain = analysis_of(source, ""), *recording = analysis_of(source, options);
    cl_program program = build_on(&pocl, recording);
    cl_kernel recorder = clCreateKernel(program, "recorder", NULL);
    assert_int_equal(plain->kernel_count, count);
    for (cl_uint i = 0; i < count; i++)
        check_kernel(&plain->kernels[i], recorder, i, first_seed + i, tamper, tally);
    clReleaseKernel(recorder);
    clReleaseProgram(program);
    yk_analysis_free(plain);
    yk_analysis_free(recording);
    free(options);
    free(source);
}

static void footprints_hold_all_that_random_kernels_touch(void **state)
{
    (void)state;
    uint64_t count = number_from("YOKECL_TEST_KERNELS", 200),
             seed = number_from("YOKECL_TEST_SEED", 1);
    struct tally tally = {0};
    for (uint64_t done = 0; done < count; done += KERNELS_PER_PROGRAM)
        check_program(seed + done, YK_MIN(count - done, KERNELS_PER_PROGRAM), NULL, &tally);
    printf("%" PRIu64 " footprints of touched buffers: %" PRIu64 " exact, %" PRIu64
           " with surely written bytes; the slowest evaluation took %.1f ms\n",
           tally.touching, tally.exact, tally.sure, 1e3 * (double)tally.slowest / CLOCKS_PER_SEC);
    assert_int_equal(tally.wrong, 0);
    /* "Everything" would pass too, and prove nothing. */
    assert_true(count < KERNELS_PER_PROGRAM || tally.exact > tally.touching / 3);
}

static uint64_t tampered;

static void drop_last_written_byte(struct footprints *footprints, const struct marks *marks)
{
    const uint8_t *last = memrchr(marks->touched[FIRST_WRITTEN], 1, BUFFER_SIZE);
    if (!last)
        return;
    uint64_t byte = last - marks->touched[FIRST_WRITTEN];
    struct yk_band storage;
    struct yk_region dropped = yk_region_view(&storage, byte, byte + 1);
    assert_true(yk_region_remove(&footprints->of[FIRST_WRITTEN].written, &dropped));
    assert_true(yk_region_remove(&footprints->of[FIRST_WRITTEN].surely_written, &dropped));
    tampered++;
}

static void a_footprint_one_byte_too_small_is_caught(void **state)
{
    (void)state;
    struct tally tally = {0};
    check_program(1, 4, drop_last_written_byte, &tally);
    assert_true(tampered > 0);
    assert_int_equal(tally.wrong, tampered);
}

static int open_pocl(void **state)
{
    return enter_scratch_folder(state) == 0 && open_driver(&pocl, "Portable") ? 0 : -1;
}

static int close_pocl(void **state)
{
    close_driver(&pocl);
    return leave_scratch_folder(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(footprints_hold_all_that_random_kernels_touch),
        cmocka_unit_test(a_footprint_one_byte_too_small_is_caught),
    };
    return cmocka_run_group_tests(tests, open_pocl, close_pocl);
}
