#include "tests/opencl/mixed_job.h"

#include "tests/opencl/client.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 64,
    HEIGHT = 32,
    WORDS = WIDTH * HEIGHT,
    BINS = 16,
    BLURS = 3,
};

enum buffer {
    GRID,
    OTHER,
    PLACES,
    COUNTS,
    PART,
    IMAGE,
    BUFFERS
};
enum kernel {
    BLUR,
    TRIPLE,
    SCATTER,
    COUNT_VALUES,
    ADD_PIXELS,
    PICK,
    KERNELS
};

static struct {
    cl_context context;
    cl_command_queue queue, second_queue;
    cl_program program, reloaded;
    cl_kernel kernels[KERNELS];
    cl_mem buffers[BUFFERS];
    cl_sampler sampler;
    cl_event gate, launched, marked;
    unsigned char *binary;
} job;

static cl_uint model[COUNTS + 1][WORDS], input[WORDS], pixels[WORDS];
static enum mixed_outcome outcome;
static cl_int status;
static atomic_int callbacks;

static void note_error(enum mixed_outcome at_least, const char *call)
{
    static const cl_int allowed[] = {
        CL_OUT_OF_HOST_MEMORY,
        CL_OUT_OF_RESOURCES,
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        CL_DEVICE_NOT_FOUND,
        CL_BUILD_PROGRAM_FAILURE,
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
    };
    outcome = outcome > at_least ? outcome : at_least;
    print_error("%s gave %d\n", call, status);
    for (size_t i = 0; i < COUNT(allowed); i++)
        if (status == allowed[i])
            return;
    fail_msg("the specification does not allow that");
}

/* A call that fails changes nothing, so it can be made again. */
#define ATTEMPT(statement)                                                                         \
    for (int tries = 0; (statement), status != CL_SUCCESS; tries++) {                              \
        note_error(tries ? MIXED_ERROR : MIXED_RETRIED, #statement);                               \
        if (tries)                                                                                 \
            return false;                                                                          \
    }
#define CALL(call) ATTEMPT(status = (call))
#define MAKE(object, function, ...) ATTEMPT((object) = function(__VA_ARGS__, &status))

static bool reload_binary(cl_device_id device)
{
    size_t size = 0;
    CALL(clGetProgramInfo(job.program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    job.binary = malloc(size);
    CALL(clGetProgramInfo(job.program, CL_PROGRAM_BINARIES, sizeof job.binary, &job.binary, NULL));
    MAKE(job.reloaded, clCreateProgramWithBinary, job.context, 1, &device, &size,
         (const unsigned char **)&job.binary, NULL);
    return true;
}

static bool build(void)
{
    static const char *const names[] = {"blur", "triple", "scatter", "count", "add_pixels", "pick"};
    const char *source = read_text(source_path("tests/opencl/mixed.cl"));
    cl_platform_id platform;
    cl_device_id device;
    OK(clGetPlatformIDs(1, &platform, NULL));
    CALL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    MAKE(job.context, clCreateContext, NULL, 1, &device, NULL, NULL);
    MAKE(job.queue, clCreateCommandQueue, job.context, device, 0);
    MAKE(job.second_queue, clCreateCommandQueue, job.context, device, 0);
    MAKE(job.program, clCreateProgramWithSource, job.context, 1, &source, NULL);
    CALL(clBuildProgram(job.program, 0, NULL, "", NULL, NULL));
    for (size_t i = 0; i < KERNELS; i++)
        MAKE(job.kernels[i], clCreateKernel, job.program, names[i]);
    return reload_binary(device);
}

static bool make_buffers(void)
{
    for (size_t i = 0; i < WORDS; i++) {
        model[GRID][i] = input[i] = next_random();
        model[PLACES][i] = (cl_uint)(i * 37 % WORDS);
        pixels[i] = next_random();
    }
    cl_mem *buffers = job.buffers;
    MAKE(buffers[GRID], clCreateBuffer, job.context, 0, BYTES(WORDS), NULL);
    MAKE(buffers[OTHER], clCreateBuffer, job.context, 0, BYTES(WORDS), NULL);
    MAKE(buffers[COUNTS], clCreateBuffer, job.context, 0, BYTES(BINS), NULL);
    MAKE(buffers[PLACES], clCreateBuffer, job.context, CL_MEM_COPY_HOST_PTR, BYTES(WORDS),
         model[PLACES]);
    MAKE(buffers[PART], clCreateSubBuffer, buffers[GRID], 0, CL_BUFFER_CREATE_TYPE_REGION,
         &(cl_buffer_region){BYTES(PAGE), BYTES(PAGE)});
    return true;
}

static bool run(enum kernel kernel, size_t width, size_t height, size_t count,
                const enum buffer *buffers)
{
    for (cl_uint i = 0; i < count; i++)
        CALL(clSetKernelArg(job.kernels[kernel], i, sizeof(cl_mem), &job.buffers[buffers[i]]));
    CALL(clEnqueueNDRangeKernel(job.queue, job.kernels[kernel], 2, NULL, SIZES(width, height),
                                SIZES(16, 1), NO_EVENTS));
    return true;
}

#define RUN(kernel, width, height, ...)                                                            \
    run(kernel, width, height, COUNT(((enum buffer[]){__VA_ARGS__})), (enum buffer[]){__VA_ARGS__})

static bool blur(enum buffer from, enum buffer to)
{
    for (size_t i = 0; i < WORDS; i++)
        model[to][i] = model[from][i < WIDTH ? i : i - WIDTH] + 2 * model[from][i] +
                       3 * model[from][i + WIDTH < WORDS ? i + WIDTH : i];
    return RUN(BLUR, WIDTH, HEIGHT, from, to);
}

static void count_callback(cl_event event, cl_int now, void *unused)
{
    callbacks++;
}

static bool write_behind_a_gate(void)
{
    MAKE(job.gate, clCreateUserEvent, job.context);
    CALL(clEnqueueWriteBuffer(job.second_queue, job.buffers[GRID], CL_FALSE, 0, BYTES(WORDS), input,
                              1, &job.gate, &job.launched));
    CALL(clSetEventCallback(job.launched, CL_COMPLETE, count_callback, NULL));
    CALL(clEnqueueBarrierWithWaitList(job.queue, 1, &job.launched, &job.marked));
    CALL(clSetUserEventStatus(job.gate, CL_COMPLETE));
    return true;
}

static bool move_bytes(void)
{
    CALL(clEnqueueCopyBuffer(job.queue, job.buffers[OTHER], job.buffers[GRID], BYTES(900),
                             BYTES(100), BYTES(300), NO_EVENTS));
    memcpy(model[GRID] + 100, model[OTHER] + 900, BYTES(300));
    CALL(clEnqueueWriteBufferRect(job.queue, job.buffers[GRID], CL_FALSE, SIZES(0, 0, 0),
                                  SIZES(0, 0, 0), SIZES(BYTES(8), HEIGHT, 1), BYTES(WIDTH), 0,
                                  BYTES(WIDTH), 0, input, NO_EVENTS));
    for (size_t row = 0; row < HEIGHT; row++)
        memcpy(model[GRID] + row * WIDTH, input + row * WIDTH, BYTES(8));
    CALL(clEnqueueFillBuffer(job.queue, job.buffers[COUNTS], &(cl_uint){0}, BYTES(1), 0,
                             BYTES(BINS), NO_EVENTS));
    return true;
}

static bool change_a_mapped_word(void)
{
    cl_uint *mapped;
    MAKE(mapped, clEnqueueMapBuffer, job.queue, job.buffers[OTHER], CL_TRUE,
         CL_MAP_READ | CL_MAP_WRITE, BYTES(1000), BYTES(100), NO_EVENTS);
    assert_words_equal(mapped, model[OTHER] + 1000, 100);
    mapped[50] = ++model[OTHER][1050];
    CALL(clEnqueueUnmapMemObject(job.queue, job.buffers[OTHER], mapped, NO_EVENTS));
    return true;
}

static bool add_an_image(void)
{
    MAKE(job.buffers[IMAGE], clCreateImage, job.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
         &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT32},
         &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, WIDTH / 4, HEIGHT, .buffer = NULL}, pixels);
    MAKE(job.sampler, clCreateSampler, job.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
    cl_kernel kernel = job.kernels[ADD_PIXELS];
    CALL(clSetKernelArg(kernel, 1, sizeof(cl_sampler), &job.sampler));
    CALL(clSetKernelArg(kernel, 2, sizeof(cl_mem), &job.buffers[GRID]));
    if (!RUN(ADD_PIXELS, WIDTH / 4, HEIGHT, IMAGE))
        return false;
    for (size_t i = 0; i < WORDS; i++)
        model[GRID][i] += pixels[i];
    return true;
}

/* The places, whose first is 0, become a list. Its model is a count and a sum. */
static bool pick(void)
{
    if (!RUN(PICK, WORDS, 1, OTHER, PLACES))
        return false;
    model[PLACES][1] = 0;
    for (size_t i = 0; i < WORDS; i++) {
        cl_uint value = model[OTHER][i]++;
        model[PLACES][0] += value % 3 == 0;
        model[PLACES][1] += value % 3 == 0 ? value : 0;
    }
    return true;
}

static bool compute(void)
{
    bool going = write_behind_a_gate();
    for (int i = 0; going && i < BLURS; i++)
        going = i % 2 ? blur(OTHER, GRID) : blur(GRID, OTHER);
    if (!going || !move_bytes() || !RUN(TRIPLE, PAGE, 1, PART) ||
        !RUN(SCATTER, WORDS, 1, GRID, PLACES, OTHER) || !RUN(COUNT_VALUES, WORDS, 1, OTHER, COUNTS))
        return false;
    for (size_t i = 0; i < PAGE; i++)
        model[GRID][PAGE + i] = 3 * model[GRID][PAGE + i] + (cl_uint)(i / 16);
    for (size_t i = 0; i < WORDS; i++)
        model[OTHER][model[PLACES][i]] += model[GRID][i];
    for (size_t i = 0; i < WORDS; i++)
        model[COUNTS][model[OTHER][i] % BINS]++;
    if (!pick())
        return false;
    /* The model holds whether or not these succeed. */
    change_a_mapped_word();
    add_an_image();
    return true;
}

/* No event of a launch was looked at, as in most programs: a read that succeeds must be right. */
static bool check(enum buffer buffer, size_t words)
{
    static cl_uint seen[WORDS];
    CALL(clEnqueueReadBuffer(job.queue, job.buffers[buffer], CL_TRUE, 0, BYTES(words), seen,
                             NO_EVENTS));
    for (size_t i = 2; buffer == PLACES && i <= model[PLACES][0]; i++)
        seen[1] += seen[i];
    assert_words_equal(seen, model[buffer], buffer == PLACES ? 2 : words);
    return true;
}

#define RELEASE(function, object) OK((object) ? function(object) : CL_SUCCESS)

static void release_all(void)
{
    if (job.gate)
        clSetUserEventStatus(job.gate, CL_COMPLETE);
    RELEASE(clFinish, job.second_queue);
    RELEASE(clFinish, job.queue);
    RELEASE(clReleaseEvent, job.gate);
    RELEASE(clReleaseEvent, job.launched);
    RELEASE(clReleaseEvent, job.marked);
    RELEASE(clReleaseSampler, job.sampler);
    for (size_t i = 0; i < BUFFERS; i++)
        RELEASE(clReleaseMemObject, job.buffers[i]);
    for (size_t i = 0; i < KERNELS; i++)
        RELEASE(clReleaseKernel, job.kernels[i]);
    RELEASE(clReleaseProgram, job.program);
    RELEASE(clReleaseProgram, job.reloaded);
    RELEASE(clReleaseCommandQueue, job.queue);
    RELEASE(clReleaseCommandQueue, job.second_queue);
    RELEASE(clReleaseContext, job.context);
    free(job.binary);
    memset(&job, 0, sizeof job);
}

void mixed_job(void)
{
    if (build() && make_buffers() && compute()) {
        check(GRID, WORDS);
        check(OTHER, WORDS);
        check(COUNTS, BINS);
        check(PLACES, WORDS);
    }
    release_all();
    assert_in_range(callbacks, 0, 1);
    exit((int)outcome);
}
