/* Generated race-free kernels give the same bytes split as on PoCL alone, and stay within their
 * footprints. YOKECL_TEST_KERNELS and YOKECL_TEST_SEED choose a longer or another run. */
#include "base/array.h"
#include "tests/analysis/fixture.h"
#include "tests/opencl/client.h"
#include "tests/opencl/race_free.h"

#include <inttypes.h>
#include <sys/mman.h>

enum {
    /* The kernel's parameters: six buffers of data, two of indices, and the values. */
    FIRST_WRITTEN = 2,
    DATA_BUFFERS = 6,
    TABLE = DATA_BUFFERS,
    ORDER,
    FIRST_VALUE,
    VALUES = 6,

    BUFFER_SIZE = MOST_CELLS * CELL_SIZE,
    WORDS = BUFFER_SIZE / sizeof(cl_uint),
    KERNELS_PER_PROGRAM = 100,
    KERNELS_PER_RATIO = 25,
    LAUNCHES = 3,
};

struct trial {
    struct launch launches[LAUNCHES];
    struct yk_box watched[LAUNCHES];
    uint8_t marks[LAUNCHES][DATA_BUFFERS][2][BUFFER_SIZE]; /* read, and written */
    uint8_t results[2][DATA_BUFFERS][BUFFER_SIZE];         /* split, and whole */
};

/* The jobs, which are child processes, fill the trials in. */
static struct {
    uint64_t first_seed, count;
    char *source, *options;
    bool whole;
    uint64_t first_trial, end_trial; /* of the next job */
    struct trial *trials;
} batch;

static void choose_launch(uint64_t *state, struct launch *launch, struct yk_box *box)
{
    static const uint64_t far_offsets[] = {250, 65530, INT32_MAX - 9};
    struct yk_grid *grid = &launch->grid;
    do {
        *grid = (struct yk_grid){1 + random_below(state, 3), {0}, {1, 1, 1}, {1, 1, 1}};
        *box = (struct yk_box){.count = {1, 1, 1}};
        for (uint64_t d = 0; d < grid->dimensions; d++) {
            uint64_t kind = random_below(state, 12);
            grid->local[d] = 1 + random_below(state, 8 >> d);
            grid->groups[d] = 1 + random_below(state, 32 >> d);
            grid->offset[d] = kind < 3 ? far_offsets[kind] : kind < 6 ? kind : 0;
            box->first[d] = random_below(state, grid->groups[d]);
            box->count[d] = 1 + random_below(state, grid->groups[d] - box->first[d]);
        }
    } while (yk_grid_groups(grid) < 4 ||
             yk_grid_groups(grid) * yk_grid_group_size(grid) > MOST_ITEMS);
    launch->buffer_size = BUFFER_SIZE;
    launch->values[0] = 1 + (int64_t)random_below(state, MOST_WIDTH);
    launch->values[1] = (int64_t)random_below(state, random_below(state, 2) ? MOST_CELLS : 200);
    launch->values[2] = (int64_t)random_below(state, 300) - 50;
    for (int lane = 0; lane < 2; lane++)
        launch->values[3] = launch->values[3] << 32 | (int64_t)random_below(state, 100);
    launch->values[4] = 1 + (int64_t)random_below(state, MOST_STEP);
    launch->values[4] |= (int64_t)random_below(state, MOST_ITEMS) << 32;
}

static cl_mem input_buffer(cl_uint index, uint64_t *state)
{
    static cl_uint words[WORDS];
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = (cl_uint)random_below(state, UINT32_MAX);
    for (cl_uint i = 0; index >= TABLE && i < MOST_CELLS; i++) {
        cl_uint other = words[i] % (i + 1);
        words[i] = index == ORDER ? words[other] : words[i] % 60;
        words[other] = index == ORDER ? i : words[other];
    }
    return buffer_of(words, WORDS);
}

static cl_mem watch(cl_kernel kernel, const struct yk_box *box)
{
    static cl_uint zeroes[DATA_BUFFERS * 2 * WORDS];
    cl_int4 first = {{0}}, end = {{1, 1, 1, 1}};
    for (int d = 0; d < 3; d++) {
        first.s[d] = (cl_int)box->first[d];
        end.s[d] = (cl_int)(box->first[d] + box->count[d]);
    }
    cl_mem marks = buffer_of(zeroes, COUNT(zeroes));
    OK(clSetKernelArg(kernel, FIRST_VALUE + VALUES, sizeof(cl_mem), &marks));
    OK(clSetKernelArg(kernel, FIRST_VALUE + VALUES + 1, sizeof first, &first));
    OK(clSetKernelArg(kernel, FIRST_VALUE + VALUES + 2, sizeof end, &end));
    return marks;
}

/* Each launch finds the buffers where the one before left them. */
static void run_trial(cl_kernel kernel, struct trial *trial, uint64_t state)
{
    static const size_t value_sizes[VALUES] = {4, 4, 8, 8, 8, 4};
    cl_mem buffers[FIRST_VALUE];
    for (cl_uint i = 0; i < FIRST_VALUE; i++) {
        buffers[i] = input_buffer(i, &state);
        OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    }
    for (int l = 0; l < LAUNCHES; l++) {
        const struct yk_grid *grid = &trial->launches[l].grid;
        size_t offset[3], global[3], local[3];
        for (int d = 0; d < 3; d++) {
            offset[d] = grid->offset[d];
            local[d] = grid->local[d];
            global[d] = grid->local[d] * grid->groups[d];
        }
        for (cl_uint i = 0; i < VALUES; i++)
            OK(clSetKernelArg(kernel, FIRST_VALUE + i, value_sizes[i],
                              &trial->launches[l].values[i]));
        cl_mem marks = batch.whole ? watch(kernel, &trial->watched[l]) : NULL;
        launch(kernel, (cl_uint)grid->dimensions, offset, global, local);
        if (marks)
            OK(clEnqueueReadBuffer(cl.queue, marks, CL_TRUE, 0, sizeof trial->marks[l],
                                   trial->marks[l], NO_EVENTS));
    }
    for (cl_uint i = 0; i < DATA_BUFFERS; i++)
        OK(clEnqueueReadBuffer(cl.queue, buffers[i], CL_TRUE, 0, BUFFER_SIZE,
                               trial->results[batch.whole][i], NO_EVENTS));
}

static void run_trials(void)
{
    char *options = text_of("%s%s", batch.options, batch.whole ? " -DRECORDING" : "");
    cl_program program = new_program(batch.source);
    build_program(program, options);
    free(options);
    cl_kernel kernel = kernel_of(program, "batch");
    for (uint64_t i = batch.first_trial; i < batch.end_trial; i++)
        run_trial(kernel, &batch.trials[i], batch.first_seed + i);
}

static char *generate_program(void)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(read_text(source_path("tests/opencl/random_splits.cl")), out);
    for (uint64_t i = 0; i < batch.count; i++)
        generate_race_free_kernel(out, batch.first_seed + i);
    fputs("void run_generated(uint which, BUFFERS, VALUES, const item *own, transfer *copy WATCH)\n"
          "{\n",
          out);
    for (uint64_t i = 0; i < batch.count; i++)
        fprintf(out,
                "if (which == %" PRIu64 ") k%" PRIu64
                "(a, b, c, d, e, bins, table, order, w, n, m, v, shape, own, copy WATCHED);\n",
                i, batch.first_seed + i);
    fputs("}\n", out);
    fclose(out);
    return text;
}

static bool holds(const struct yk_footprint *footprint, bool written, uint64_t byte)
{
    for (size_t i = 0; written && i < footprint->reduction_count; i++) {
        if (yk_region_has(&footprint->reductions[i].region, byte))
            return true;
    }
    return yk_region_has(written ? &footprint->written : &footprint->read, byte);
}

/* How many bytes the footprints are wrong about. */
static uint64_t count_strays(const struct footprints *footprints,
                             uint8_t marks[DATA_BUFFERS][2][BUFFER_SIZE])
{
    uint64_t strays = 0;
    for (int i = 0; i < DATA_BUFFERS; i++) {
        const struct yk_footprint *footprint = &footprints->of[i];
        struct yk_span sure = yk_region_hull(&footprint->surely_written);
        for (uint64_t byte = 0; byte < BUFFER_SIZE; byte++) {
            strays += marks[i][0][byte] && !holds(footprint, false, byte);
            strays += marks[i][1][byte] ? !holds(footprint, true, byte)
                                        : byte >= sure.begin && byte < sure.end &&
                                              yk_region_has(&footprint->surely_written, byte);
        }
    }
    return strays;
}

/* Shows that the check can fail. Returns false if the box writes nothing in c. */
static bool catches_a_missing_byte(struct footprints *footprints,
                                   uint8_t marks[DATA_BUFFERS][2][BUFFER_SIZE])
{
    const uint8_t *written = marks[FIRST_WRITTEN][1], *last = memrchr(written, 1, BUFFER_SIZE);
    if (!last)
        return false;
    struct yk_band storage;
    struct yk_region byte = yk_region_view(&storage, last - written, last - written + 1);
    assert_true(yk_region_remove(&footprints->of[FIRST_WRITTEN].written, &byte));
    assert_int_equal(count_strays(footprints, marks), 1);
    return true;
}

struct tally {
    uint64_t launches, split, wrong, caught;
};

static void check_trial(const struct yk_kernel_facts *kernel, uint64_t index, struct tally *tally)
{
    struct trial *trial = &batch.trials[index];
    bool differs = memcmp(trial->results[0], trial->results[1], sizeof trial->results[0]) != 0;
    uint64_t strays = 0;
    for (int l = 0; l < LAUNCHES; l++) {
        trial->launches[l].kernel = kernel;
        struct footprints footprints = footprints_of(&trial->launches[l], trial->watched[l]);
        strays += count_strays(&footprints, trial->marks[l]);
        if (!strays && !tally->caught)
            tally->caught += catches_a_missing_byte(&footprints, trial->marks[l]);
        clear_footprints(&footprints);
    }
    if (!differs && !strays)
        return;
    printf("split %s whole, and the footprints are wrong about %" PRIu64 " bytes, of:\n",
           differs ? "differs from" : "equals", strays);
    generate_race_free_kernel(stdout, batch.first_seed + index);
    tally->wrong++;
}

static void run_whole_and_split(uint64_t *state, struct tally *tally)
{
    static const char *const ratios[] = {"1", "1.3", "2", "3", "0.6"};
    batch.whole = true;
    batch.first_trial = 0;
    batch.end_trial = batch.count;
    run_job(&(struct team){"PoCL", .members = 0}, run_trials);
    batch.whole = false;
    for (; batch.first_trial < batch.count; batch.first_trial = batch.end_trial) {
        /* Every other job has a member that streams, and one that takes what cannot be streamed. */
        bool is_cramped = batch.first_trial / KERNELS_PER_RATIO % 2;
        struct team team = private_pair;
        team.shared = is_cramped ? 2 : 0;
        team.memory_limit = is_cramped ? "500 KiB" : NULL;
        for (int m = 0; m < 2; m++)
            team.ratios[m] = ratios[random_below(state, COUNT(ratios))];
        batch.end_trial = YK_MIN(batch.first_trial + KERNELS_PER_RATIO, batch.count);
        const cJSON *report = run_job(&team, run_trials), *counts = kernel_in(report, "batch");
        assert_int_equal(bytes_moved(report, "evicted_bytes") > 0, is_cramped);
        assert_true(share_of(counts, "work_groups", 0) && share_of(counts, "work_groups", 1));
        tally->launches += count_in(counts, "launches");
        tally->split += count_in(counts, "split");
    }
}

static void check_batch(struct tally *tally)
{
    uint64_t state = ~batch.first_seed;
    memset(batch.trials, 0, batch.count * sizeof *batch.trials);
    for (uint64_t i = 0; i < batch.count; i++) {
        for (int l = 0; l < LAUNCHES; l++) {
            choose_launch(&state, &batch.trials[i].launches[l], &batch.trials[i].watched[l]);
            batch.trials[i].launches[l].values[VALUES - 1] = (int64_t)i;
        }
    }
    batch.source = generate_program();
    run_whole_and_split(&state, tally);
    struct yk_analysis *analysis = analysis_of(batch.source, batch.options);
    for (uint64_t i = 0; i < batch.count; i++)
        check_trial(kernel_named(analysis, "batch"), i, tally);
    yk_analysis_free(analysis);
    free(batch.source);
}

static void random_kernels_split_exactly_and_within_their_footprints(void)
{
    uint64_t count = number_from("YOKECL_TEST_KERNELS", 200);
    uint64_t seed = number_from("YOKECL_TEST_SEED", 1);
    size_t size = KERNELS_PER_PROGRAM * sizeof *batch.trials;
    batch.trials = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(batch.trials != MAP_FAILED);
    batch.options = text_of("-w -cl-opt-disable -DBUFFER_SIZE=%d -DCELL_SIZE=%d -DDATA_BUFFERS=%d",
                            BUFFER_SIZE, CELL_SIZE, DATA_BUFFERS);
    char *cache = realpath(".", NULL);
    setenv("YOKECL_CACHE_DIR", cache, true);
    free(cache);

    struct tally tally = {0};
    for (uint64_t done = 0; done < count; done += batch.count) {
        batch.first_seed = seed + done;
        batch.count = YK_MIN(count - done, KERNELS_PER_PROGRAM);
        check_batch(&tally);
    }
    free(batch.options);
    munmap(batch.trials, size);
    printf("%" PRIu64 " kernels, %" PRIu64 " wrong; %" PRIu64 " of %" PRIu64 " launches split\n",
           count, tally.wrong, tally.split, tally.launches);
    assert_int_equal(tally.wrong, 0);
    assert_int_equal(tally.launches, count * LAUNCHES);
    assert_true(10 * tally.split >= 8 * tally.launches);
    assert_true(tally.caught);
}

int main(int count, char **arguments)
{
    ADD_TEST(random_kernels_split_exactly_and_within_their_footprints);
    return run_added_tests(count, arguments);
}
