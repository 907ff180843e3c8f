/* Rounds that scatter a new buffer over its holders: a sieve with a launch for each prime; and so
 * many small commands at shuffled places, after a launch has numbered all the values. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "bench/job.h"

#include <stdlib.h>

enum {
    SIDE = 16,
    TILE = SIDE * SIDE, /* values for each command */
    TILES_ACROSS = 20,
    WIDTH = SIDE * TILES_ACROSS,
    GROUP = 64
};

/* Enqueues a command at a place, and enters it in `expected`, unless that is NULL. */
typedef void action(const struct job *job, size_t tile, cl_uint *expected);

static cl_kernel number, strike, invert_tile;
static cl_mem values;
static size_t *order;
static cl_uint *words; /* one for each command to read into or write from */

static void prepare(const struct job *job)
{
    cl_program program = PROGRAM(job->host, "", "bench/growth.cl");
    number = host_kernel(job->host, program, "number");
    strike = host_kernel(job->host, program, "strike");
    invert_tile = host_kernel(job->host, program, "invert_tile");
    order = allocate(job->size, sizeof *order);
    words = allocate(job->size, sizeof *words);
    for (size_t i = 0; i < job->size; i++) {
        size_t other = random_bits() % (i + 1);
        order[i] = order[other];
        order[other] = i;
        words[i] = random_bits();
    }
}

static bool has_no_divisor(size_t value)
{
    for (size_t divisor = 2; divisor * divisor <= value; divisor++)
        if (value % divisor == 0)
            return false;
    return true;
}

static bool run_sieve(const struct job *job, bool checks)
{
    const size_t n = job->size;
    cl_mem is_prime = job_new_buffer(job, 0, n, NULL);
    TRY(clEnqueueFillBuffer(job->host->queue, is_prime, &(cl_uchar){1}, 1, 0, n, 0, NULL, NULL));
    for (size_t p = 2; p * p < n; p++)
        if (has_no_divisor(p))
            LAUNCH(job->host, strike, LINE((n - 1) / p - p + 1, GROUP), BUFFER(is_prime), INT(p),
                   INT(n));
    cl_uchar *found = allocate(n, 1);
    host_read(job->host, is_prime, found, n);
    bool right = true, *struck = allocate(checks ? n : 1, sizeof *struck);
    for (size_t i = 0; checks && i < n; i++) {
        right &= found[i] == !struck[i];
        for (size_t multiple = i * i; i > 1 && !struck[i] && multiple < n; multiple += i)
            struck[multiple] = true;
    }
    free(struck);
    free(found);
    TRY(clReleaseMemObject(is_prime));
    return right;
}

/* Unevenly, so that the places make no stride. */
static size_t place_in(size_t tile)
{
    return tile * TILE + tile * tile % (TILE - 1);
}

#define AT(tile) (place_in(tile) * sizeof(cl_uint)), sizeof(cl_uint)
#define NO_EVENTS 0, NULL, NULL

static void write_one(const struct job *job, size_t tile, cl_uint *expected)
{
    TRY(clEnqueueWriteBuffer(job->host->queue, values, CL_FALSE, AT(tile), &words[tile],
                             NO_EVENTS));
    if (expected)
        expected[place_in(tile)] = words[tile];
}

static void read_one(const struct job *job, size_t tile, cl_uint *expected)
{
    TRY(clEnqueueReadBuffer(job->host->queue, values, CL_TRUE, AT(tile), &words[tile], NO_EVENTS));
    if (expected)
        expected[place_in(tile)] = words[tile];
}

static void fill_one(const struct job *job, size_t tile, cl_uint *expected)
{
    const cl_uint pattern = words[tile] % 2;
    TRY(clEnqueueFillBuffer(job->host->queue, values, &pattern, sizeof pattern, AT(tile),
                            NO_EVENTS));
    if (expected)
        expected[place_in(tile)] = pattern;
}

static void copy_one(const struct job *job, size_t tile, cl_uint *expected)
{
    size_t from = (job->size - tile) * TILE - 1;
    TRY(clEnqueueCopyBuffer(job->host->queue, values, values, from * sizeof(cl_uint), AT(tile),
                            NO_EVENTS));
    if (expected)
        expected[place_in(tile)] = expected[from];
}

static void map_one(const struct job *job, size_t tile, cl_uint *expected)
{
    cl_int status;
    cl_uint *mapped = clEnqueueMapBuffer(job->host->queue, values, CL_TRUE,
                                         CL_MAP_READ | CL_MAP_WRITE, AT(tile), NO_EVENTS, &status);
    TRY(status);
    ++*mapped;
    TRY(clEnqueueUnmapMemObject(job->host->queue, values, mapped, NO_EVENTS));
    if (expected)
        expected[place_in(tile)]++;
}

static void invert_one(const struct job *job, size_t tile, cl_uint *expected)
{
    size_t first = tile / TILES_ACROSS * SIDE * WIDTH + tile % TILES_ACROSS * SIDE;
    LAUNCH(job->host, invert_tile, ((struct range){{SIDE, SIDE}, {SIDE, 2}}), BUFFER(values),
           INT(first), INT(WIDTH));
    for (size_t i = 0; expected && i < TILE; i++)
        expected[first + i / SIDE * WIDTH + i % SIDE] ^= UINT32_MAX;
}

static bool run_commands(const struct job *job, bool checks)
{
    const size_t count = job->size * TILE;
    values = job_new_buffer(job, 0, count * sizeof(cl_uint), NULL);
    LAUNCH(job->host, number, LINE(count, GROUP), BUFFER(values));
    cl_uint *expected = checks ? allocate(count, sizeof *expected) : NULL;
    for (size_t i = 0; expected && i < count; i++)
        expected[i] = (cl_uint)i;
    for (size_t i = 0; i < job->size; i++)
        (*(action *const *)job->detail)(job, order[i], expected);
    cl_uint *actual = job_fetch(job, values, expected ? count : 1);
    bool right = true;
    for (size_t i = 0; expected && i < count; i++)
        right &= actual[i] == expected[i];
    free(actual);
    free(expected);
    TRY(clReleaseMemObject(values));
    return right;
}

static bool run_barriers(const struct job *job, bool checks)
{
    (void)checks;
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(job->host->context, job->host->device,
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &status);
    TRY(status);
    cl_event gate = clCreateUserEvent(job->host->context, &status), last = NULL;
    TRY(status);
    TRY(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL));
    for (size_t i = 1; i <= job->size; i++)
        TRY(clEnqueueBarrierWithWaitList(queue, 0, NULL, i == job->size ? &last : NULL));
    TRY(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    TRY(clSetUserEventStatus(gate, CL_COMPLETE));
    TRY(clWaitForEvents(1, &last));
    TRY(clReleaseEvent(gate));
    TRY(clReleaseEvent(last));
    TRY(clReleaseCommandQueue(queue));
    return status > CL_COMPLETE;
}

#define ROUND_AND_CHECK(name)                                                                      \
    static void name##_round(const struct job *job)                                                \
    {                                                                                              \
        run_##name(job, false);                                                                    \
    }                                                                                              \
    static bool name##_check(const struct job *job)                                                \
    {                                                                                              \
        return run_##name(job, true);                                                              \
    }

ROUND_AND_CHECK(sieve)
ROUND_AND_CHECK(commands)
ROUND_AND_CHECK(barriers)

#define COMMANDS(name, does)                                                                       \
    {                                                                                              \
        name, 2000, 1 << 22, TILES_ACROSS, prepare, commands_round, commands_check, &(action *)    \
        {                                                                                          \
            does                                                                                   \
        }                                                                                          \
    }

int main(int count, char **arguments)
{
    const struct job_kind kinds[] = {
        {"growth-sieve", 100000, 1 << 30, 1, prepare, sieve_round, sieve_check, NULL},
        COMMANDS("growth-writes", write_one),
        COMMANDS("growth-reads", read_one),
        COMMANDS("growth-fills", fill_one),
        COMMANDS("growth-copies", copy_one),
        COMMANDS("growth-maps", map_one),
        COMMANDS("growth-tiles", invert_one),
        {"growth-barriers", 40, 1 << 22, 1, prepare, barriers_round, barriers_check, NULL},
    };
    return job_main(count, arguments, kinds, COUNT(kinds));
}
