#include "bench/job.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_LISTED = 64,
    WARM_UP_ROUNDS = 2,
    TIMED_ROUNDS = 5
};

struct choice {
    const char *platform, *device; /* NULL for any */
    size_t skip;                   /* devices of that name to pass over */
    bool paced;
};

static _Noreturn void give_up(const char *problem, const char *subject)
{
    fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, problem, subject);
    exit(EXIT_FAILURE);
}

void job_require(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    char problem[32];
    snprintf(problem, sizeof problem, "error %d from ", status);
    give_up(problem, what);
}

float *job_floats(size_t count)
{
    float *values = calloc(count, sizeof *values);
    if (!values)
        give_up("out of memory", "");
    return values;
}

cl_mem job_buffer(const struct job *job, size_t floats)
{
    cl_int status;
    cl_mem buffer =
        clCreateBuffer(job->context, CL_MEM_READ_WRITE, floats * sizeof(float), NULL, &status);
    job_require(status, "clCreateBuffer");
    return buffer;
}

void job_write(const struct job *job, cl_mem buffer, const float *values, size_t count)
{
    TRY(clEnqueueWriteBuffer(job->queue, buffer, CL_TRUE, 0, count * sizeof *values, values, 0,
                             NULL, NULL));
}

void job_read(const struct job *job, cl_mem buffer, float *values, size_t count)
{
    TRY(clEnqueueReadBuffer(job->queue, buffer, CL_TRUE, 0, count * sizeof *values, values, 0, NULL,
                            NULL));
}

static char *read_beside_executable(const char *file)
{
    char self[PATH_MAX], path[2 * PATH_MAX], *text = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "%s/%s", realpath("/proc/self/exe", self) ? dirname(self) : ".",
             file);
    FILE *stream = fopen(path, "r");
    if (!stream || getdelim(&text, &capacity, 0, stream) < 0)
        give_up("cannot read ", path);
    fclose(stream);
    return text;
}

cl_kernel job_kernel(const struct job *job, const char *file, const char *name)
{
    char *source = read_beside_executable(file);
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(job->context, 1, (const char **)&source, NULL, &status);
    job_require(status, "clCreateProgramWithSource");
    free(source);
    if (clBuildProgram(program, 1, &job->device, "", NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, job->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        give_up("the build failed:\n", log);
    }
    cl_kernel kernel = clCreateKernel(program, name, &status);
    job_require(status, "clCreateKernel");
    TRY(clReleaseProgram(program));
    return kernel;
}

float job_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (float)(state >> 40) / (1 << 24);
}

static cl_device_id find_device(struct choice choice)
{
    cl_platform_id platforms[MAX_LISTED];
    cl_uint platform_count = 0;
    TRY(clGetPlatformIDs(MAX_LISTED, platforms, &platform_count));
    for (cl_uint i = 0; i < platform_count && i < MAX_LISTED; i++) {
        char name[1024];
        cl_device_id devices[MAX_LISTED];
        cl_uint count = 0;
        TRY(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if ((choice.platform && !strstr(name, choice.platform)) ||
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, &count))
            continue;
        for (cl_uint j = 0; j < count && j < MAX_LISTED; j++) {
            TRY(clGetDeviceInfo(devices[j], CL_DEVICE_NAME, sizeof name, name, NULL));
            if ((!choice.device || strstr(name, choice.device)) && choice.skip-- == 0)
                return devices[j];
        }
    }
    give_up("no such device", "");
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void run_rounds(struct job *job, const struct job_kind *kind, int rounds)
{
    for (int i = 0; i < rounds; i++) {
        kind->enqueue_round(job);
        TRY(clFinish(job->queue));
    }
}

static bool told_to_stop(void)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0;
}

/* A byte on standard input starts rounds, and the next stops them. Only rounds that ended before
 * the stop count, so jobs that are stopped together were all busy throughout what they counted. */
static void follow_pace(struct job *job, const struct job_kind *kind)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (char order; read(STDIN_FILENO, &order, 1) == 1;) {
        double start = now(), end;
        size_t rounds = 0;
        run_rounds(job, kind, 1);
        puts("running");
        do {
            rounds++;
            end = now();
            run_rounds(job, kind, 1);
        } while (!told_to_stop());
        printf("%zu %.9f\n", rounds, end - start);
        if (read(STDIN_FILENO, &order, 1) != 1)
            return;
    }
}

static size_t parse_count(const char *text)
{
    char *end = NULL;
    unsigned long count = strtoul(text, &end, 10);
    if (*end || end == text || count > 1UL << 24)
        give_up("not a count: ", text);
    return count;
}

static struct choice parse_options(int count, char **arguments, size_t *size)
{
    static const struct option options[] = {
        {"platform", required_argument, NULL, 'p'}, {"device", required_argument, NULL, 'd'},
        {"skip", required_argument, NULL, 'k'},     {"size", required_argument, NULL, 's'},
        {"paced", no_argument, NULL, 'c'},          {0},
    };
    struct choice choice = {0};
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (option == 'p')
            choice.platform = optarg;
        else if (option == 'd')
            choice.device = optarg;
        else if (option == 'k')
            choice.skip = parse_count(optarg);
        else if (option == 's')
            *size = parse_count(optarg);
        else if (option == 'c')
            choice.paced = true;
        else
            give_up("options: ", "--platform NAME --device NAME --skip N --size N --paced");
    }
    return choice;
}

int job_main(int count, char **arguments, const struct job_kind *kind)
{
    struct job job = {.size = kind->default_size};
    struct choice choice = parse_options(count, arguments, &job.size);
    if (!job.size || job.size % kind->size_multiple) {
        fprintf(stderr, "the size must be a positive multiple of %zu\n", kind->size_multiple);
        return EXIT_FAILURE;
    }
    cl_int status;
    job.device = find_device(choice);
    job.context = clCreateContext(NULL, 1, &job.device, NULL, NULL, &status);
    job_require(status, "clCreateContext");
    job.queue = clCreateCommandQueue(job.context, job.device, 0, &status);
    job_require(status, "clCreateCommandQueue");

    kind->prepare(&job);
    run_rounds(&job, kind, WARM_UP_ROUNDS);
    if (choice.paced) {
        follow_pace(&job, kind);
    } else {
        double start = now();
        run_rounds(&job, kind, TIMED_ROUNDS);
        printf("%.3f ms a round\n", 1e3 * (now() - start) / TIMED_ROUNDS);
    }
    bool right = kind->check(&job);
    puts(right ? "right" : "WRONG");

    kind->release();
    TRY(clReleaseCommandQueue(job.queue));
    TRY(clReleaseContext(job.context));
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
