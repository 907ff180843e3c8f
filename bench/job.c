#include "bench/job.h"

#include <getopt.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct options {
    struct device_choice choice;
    const char *size;
    size_t warm_up, rounds;
    bool paced;
};

cl_mem job_new_buffer(const struct job *job, cl_mem_flags flags, size_t bytes, void *contents)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(job->host->context, flags, bytes, contents, &status);
    host_require(status, "clCreateBuffer");
    return buffer;
}

void job_launch(const struct job *job, cl_kernel kernel, size_t items)
{
    TRY(clEnqueueNDRangeKernel(job->host->queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

float *job_load_random(const struct job *job, cl_mem buffer, size_t count, float low, float high)
{
    float *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = low + (high - low) * random_fraction();
    host_write(job->host, buffer, values, count * sizeof *values);
    return values;
}

void *job_fetch(const struct job *job, cl_mem buffer, size_t count)
{
    void *values = allocate(count, 4);
    host_read(job->host, buffer, values, 4 * count);
    return values;
}

static void run_rounds(const struct job *job, const struct job_kind *kind, size_t rounds)
{
    for (size_t i = 0; i < rounds; i++) {
        kind->enqueue_round(job);
        host_finish(job->host);
    }
}

static bool told_to_stop(void)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0;
}

/* A byte on standard input starts a turn, and the next stops it. The answer gives the rounds and
 * their seconds twice. First come those that ended before the stop, throughout which all the jobs
 * that are stopped together were busy; then all of them. */
static void follow_pace(const struct job *job, const struct job_kind *kind)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (char order; read(STDIN_FILENO, &order, 1) == 1;) {
        double start = seconds_now();
        run_rounds(job, kind, 1);
        double seconds = seconds_now() - start, early_seconds = seconds;
        size_t rounds = 1, early_rounds = 1;
        puts("running");
        for (; !told_to_stop(); rounds++) {
            early_rounds = rounds;
            early_seconds = seconds;
            run_rounds(job, kind, 1);
            seconds = seconds_now() - start;
        }
        printf("%zu %.9f %zu %.9f\n", early_rounds, early_seconds, rounds, seconds);
        if (read(STDIN_FILENO, &order, 1) != 1)
            return;
    }
}

static struct options parse_options(int count, char **arguments)
{
    static const struct option known[] = {
        {"platform", required_argument, NULL, 'p'}, {"device", required_argument, NULL, 'd'},
        {"skip", required_argument, NULL, 'k'},     {"size", required_argument, NULL, 's'},
        {"warm-up", required_argument, NULL, 'w'},  {"rounds", required_argument, NULL, 'r'},
        {"paced", no_argument, NULL, 'c'},          {0},
    };
    struct options options = {.warm_up = 2, .rounds = 5};
    for (int option; (option = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        if (option == 'p')
            options.choice.platform = optarg;
        else if (option == 'd')
            options.choice.device = optarg;
        else if (option == 'k')
            options.choice.skip = parse_count("--skip", optarg, 0, 1000);
        else if (option == 's')
            options.size = optarg;
        else if (option == 'w')
            options.warm_up = parse_count("--warm-up", optarg, 0, CL_INT_MAX);
        else if (option == 'r')
            options.rounds = parse_count("--rounds", optarg, 0, CL_INT_MAX);
        else if (option == 'c')
            options.paced = true;
        else
            give_up("options: --platform NAME --device NAME --skip N --size N --warm-up N "
                    "--rounds N --paced");
    }
    return options;
}

static const struct job_kind *find_kind(int count, char **names, const struct job_kind *kinds,
                                        size_t kind_count)
{
    if (!count && kind_count == 1)
        return kinds;
    char known[512] = "";
    for (size_t i = 0; i < kind_count; i++) {
        if (count == 1 && strcmp(names[0], kinds[i].name) == 0)
            return &kinds[i];
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, " %s", kinds[i].name);
    }
    give_up("name one of:%s", known);
}

int job_main(int count, char **arguments, const struct job_kind *kinds, size_t kind_count)
{
    struct options options = parse_options(count, arguments);
    const struct job_kind *kind = find_kind(count - optind, arguments + optind, kinds, kind_count);
    size_t size = kind->default_size;
    if (options.size)
        size = parse_count("--size", options.size, 1, kind->largest_size);
    if (size % kind->size_multiple)
        give_up("the size must be a multiple of %zu", kind->size_multiple);

    struct host host = host_open(options.choice);
    struct job job = {&host, size, kind->detail, kind->enqueue_round};
    kind->prepare(&job);
    run_rounds(&job, kind, options.warm_up);
    if (options.paced) {
        follow_pace(&job, kind);
    } else if (options.rounds) {
        double start = seconds_now();
        run_rounds(&job, kind, options.rounds);
        printf("%.3f ms a round\n", 1e3 * (seconds_now() - start) / (double)options.rounds);
    }
    bool right = kind->check(&job);
    puts(right ? "right" : "WRONG");
    host_close(&host);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
