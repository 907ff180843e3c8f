/* Generated kernels that mix tables of indices, private arrays, volatile local memory, swap loops,
 * appends and near misses of those. YOKECL_TEST_KERNELS and YOKECL_TEST_SEED choose another run. */
#include "base/array.h"
#include "tests/analysis/fixture.h"
#include "tests/analysis/generator.h"
#include "tests/opencl/client.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    ITEMS = 2048,
    ENTRIES = 4 * ITEMS, /* of the table */
    BINS = 5,
    LAUNCHES = 5,
    KERNELS_PER_PROGRAM = 10,
    /* Each is a build of its own, so a run has fewer than those of other random kernels. */
    FEWER = 20,
};

// clang-format off
static const char *const gathers[] = {
    "TAKE(t)", "TAKE(table[t])", "TAKE((ushort)t)", "TAKE(((global const short *)table)[2 * id])",
    "for (int j = starts[id]; j < starts[id + 1]; j++) TAKE(table[j])",
    "for (int j = starts[id + 1]; j-- > starts[id];) if (j % 3) TAKE(table[j])",
    "int j = starts[id]; do TAKE(table[j]) while (++j < starts[id + 1]);",
    "for (int k = 0; k < 4; k++) TAKE(table[k * ITEMS + id])",
    "for (int j = id; j < 3 * ITEMS + one_in % 7; j += ITEMS) { TAKE(t) t = table[j]; TAKE(t) }",
    "int4 four = vload4(id, table); TAKE(four.y) TAKE(four.w)",
    "for (int k = 0; k < 3 && t > id; k++) t = table[t]; TAKE(t)",
    "int j = id; while (j + 1 < ITEMS && table[j] < id) j++; TAKE(table[j])",
    "if (t > 100 && t - id != 1) TAKE(t - 100)", "TAKE(id < 700 ? t : table[id - 700])",
    ("int near[6]; for (int k = 0; k < 6; k++) near[k] = (id + ITEMS + steps[k]) % ITEMS;"
     "for (int k = 0; k < 6; k += 2) TAKE(near[k + 1])"),
    ("int near[6]; for (int k = 0; k < 6; k++) near[k] = (t + ITEMS + steps[k]) % ITEMS;"
     "near[t % 6] = id; TAKE(near[id % 6])")};
static const char *const exchanges[] = {
    "", "", "shared[me] = value; WAIT value += shared[GROUP - 1 - me];",
    ("shared[me] = value; WAIT for (int h = GROUP / 2; h > 0; h /= 2) {"
     "if (me < h) shared[me] += shared[me + h]; WAIT } value ^= shared[0];")};
static const char *const reductions[] = {
    "", "", "", "SWAP_IN(old + v)", "SWAP_IN(old - 2 * v)", "SWAP_IN(fmax(old, v + id))",
    "SWAP_IN(v - id < old ? v - id : old)", "SWAP_IN(fmin(old + v, 900))",
    "if (value % 700 == 0) SWAP_IN(v > 2 ? -old : old)",
    "EXCHANGE_IN(atomic_xchg(bin, 0.0f) + v)", "EXCHANGE_IN(v + atomic_xchg(bin, 0.0f))",
    "EXCHANGE_IN(fmax(atomic_xchg(bin, 0.0f), v))"};
static const char *const draws[] = {
    "DRAW", "DRAW", "RESERVE", "RESERVE",
    "if (WANTED && (at = atomic_add(count, 1)) + 1 <= room)",
    "if (WANTED && ((at = atomic_inc(count)) ^ 0x8000) - 0x8000 < room)"};
static const char *const stores[] = {"BY_WORDS", "BY_VECTOR", "BY_CALL", "BY_LOOP"};
// clang-format on

#define PICK(array, state) (array)[random_below(state, COUNT(array))]

static struct {
    uint64_t first_seed, count;
    char *source;
} batch;

static bool adds_its_place(uint64_t seed)
{
    return seed % 5 == 0;
}

static char *generate_program(void)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "#define ITEMS %d\n#define GROUP %d\n#define BINS %d\n%s", ITEMS, GROUP, BINS,
            read_text(source_path("tests/opencl/random_patterns.cl")));
    for (uint64_t seed = batch.first_seed; seed < batch.first_seed + batch.count; seed++) {
        uint64_t state = seed;
        fprintf(out, "KERNEL(k%" PRIu64 ") { START\n{ %s }\n", seed, PICK(gathers, &state));
        fprintf(out, "{ %s }\n", PICK(gathers, &state));
        fprintf(out, "%s own[id] = own[id] * 5 + value;\n", PICK(exchanges, &state));
        fprintf(out, "%s\n", PICK(reductions, &state));
        fprintf(out, "%s ", PICK(draws, &state));
        fprintf(out, "%s(%s) }\n", PICK(stores, &state), adds_its_place(seed) ? "at" : "0");
    }
    fclose(out);
    return text;
}

/* A band that wraps round, with perhaps a few entries far away. */
static void write_tables(cl_mem table, cl_mem starts, uint64_t *state)
{
    cl_uint *columns = random_words(ENTRIES), *first = random_words(ITEMS + 1);
    cl_uint reach = 1 + random_below(state, 200), per_row = 1 + 3 * random_below(state, 2);
    for (cl_uint i = 0; i < ENTRIES; i++)
        columns[i] = (i / per_row + ITEMS - reach + columns[i] % (2 * reach)) % ITEMS;
    for (uint64_t strays = random_below(state, 4); strays > 0; strays--)
        columns[random_below(state, ENTRIES)] = random_below(state, ITEMS);
    first[0] = 0;
    for (size_t row = 0; row < ITEMS; row++)
        first[row + 1] = first[row] + first[row + 1] % 4;
    OK(clEnqueueWriteBuffer(cl.queue, table, CL_TRUE, 0, BYTES(ENTRIES), columns, NO_EVENTS));
    OK(clEnqueueWriteBuffer(cl.queue, starts, CL_TRUE, 0, BYTES(ITEMS + 1), first, NO_EVENTS));
}

/* The order of records is free, so they are checked here and not against PoCL's. */
static void launch_and_check(cl_kernel kernel, uint64_t seed, const cl_mem buffers[5],
                             uint64_t *state)
{
    static const cl_uint rarities[] = {1, 2, 7, 500, 3000};
    cl_uint one_in = PICK(rarities, state), end = random_below(state, 3);
    cl_uint room = random_below(state, 4) ? ITEMS + 2 : 1 + random_below(state, ITEMS / one_in + 9);
    cl_uint first = end, *before = random_words(2 * ITEMS + 8),
            *own = read_words(buffers[3], ITEMS);
    cl_mem count = buffer_of(&first, 1), out = buffer_of(before, 2 * ITEMS + 8);
    advance_on_device(buffers[2], ITEMS);
    set_arguments(kernel, "bbbbbbbuu", buffers[0], buffers[1], buffers[2], buffers[3], buffers[4],
                  count, out, one_in, room);
    launch_line(kernel, ITEMS);

    cl_uint *values = read_words(buffers[3], ITEMS), *after = read_words(out, 2 * ITEMS + 8);
    for (size_t i = 0; i < ITEMS; i++)
        end += (values[i] -= 5 * own[i]) % one_in == 0;
    assert_holds(count, &end, 1);
    bool seen[ITEMS] = {0};
    for (cl_uint at = first; at < YK_MIN(end, room); at++) {
        cl_uint id = before[2 * at] = after[2 * at];
        assert_true(id < ITEMS && !seen[id] && values[id] % one_in == 0);
        before[2 * at + 1] = values[id] + (adds_its_place(seed) ? at : 0);
        seen[id] = true;
    }
    assert_words_equal(after, before, 2 * ITEMS + 8);
}

static void run_batch(void)
{
    cl_program program = new_program(batch.source);
    build_program(program, "-cl-opt-disable");
    for (uint64_t seed = batch.first_seed; seed < batch.first_seed + batch.count; seed++) {
        alarm(JOB_SECONDS);
        char *name = text_of("k%" PRIu64, seed);
        cl_kernel kernel = kernel_of(program, name);
        free(name);
        cl_mem buffers[] = {random_buffer(ENTRIES), random_buffer(ITEMS + 1), random_buffer(ITEMS),
                            random_buffer(ITEMS), buffer_with(0, BINS, NULL)};
        OK(clEnqueueFillBuffer(cl.queue, buffers[4], &(cl_float){3}, BYTES(1), 0, BYTES(BINS),
                               NO_EVENTS));
        for (uint64_t i = 0, state = ~seed; i < LAUNCHES; i++) {
            if (i == 0 || i == 2)
                write_tables(buffers[0], buffers[1], &state);
            launch_and_check(kernel, seed, buffers, &state);
        }
        emit(buffers[3]);
        emit(buffers[4]);
    }
}

/* The harness runs a job on PoCL anew only if it was not the last. */
static void run_next_batch(void)
{
    run_batch();
}

static void random_patterns_give_the_right_bytes(void)
{
    static const char *const ratios[] = {"1", "1.3", "3", "0.6"};
    uint64_t count = number_from("YOKECL_TEST_KERNELS", 200) / FEWER, split = 0;
    uint64_t seed = number_from("YOKECL_TEST_SEED", 1), state = seed;
    for (uint64_t done = 0, round = 0; done < count; done += batch.count, round++) {
        batch.first_seed = seed + done;
        batch.count = YK_MIN(count - done, KERNELS_PER_PROGRAM);
        batch.source = generate_program();
        struct team team = round % 3 == 2 ? mixed_pair : private_pair;
        team.ratios[0] = PICK(ratios, &state);
        printf("seeds from %" PRIu64 "\n", batch.first_seed);
        const cJSON *kernel,
            *report = run_against_pocl(&team, round % 2 ? run_next_batch : run_batch);
        cJSON_ArrayForEach(kernel, cJSON_GetObjectItem(report, "kernels"))
        {
            if (kernel != kernel_in(report, "advance") && count_in(kernel, "split")) {
                assert_true(share_of(kernel, "work_groups", 0) &&
                            share_of(kernel, "work_groups", 1));
                split += count_in(kernel, "split");
            }
        }
        free(batch.source);
    }
    printf("%" PRIu64 " kernels passed; %" PRIu64 " of %" PRIu64 " launches split\n", count, split,
           count * LAUNCHES);
    assert_in_range(split, count * LAUNCHES / 5, count * LAUNCHES - 1);
}

int main(int count, char **arguments)
{
    ADD_TEST(random_patterns_give_the_right_bytes);
    return run_added_tests(count, arguments);
}
