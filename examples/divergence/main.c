/* Runs each algorithm plain and remapped, checks both, and compares their times. */
#include "examples/common/support.h"
#include "examples/divergence/divergence.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: divergence [bitonic|tree] [--length N]... [--type int|float] [--range N] [--repeat N]\n"
    "                  [--platform NAME] [--device NAME]\n";
static const char *const types[] = {"int", "float"}, *const algorithms[] = {"bitonic", "tree"};

struct options {
    struct device_choice choice;
    size_t *lengths, length_count, range, repeats;
    size_t type, algorithm; /* SIZE_MAX for both */
};

static void parse_options(int count, char **arguments, struct options *options)
{
    static const struct option known[] = {
        {"length", required_argument, NULL, 'n'},   {"type", required_argument, NULL, 't'},
        {"range", required_argument, NULL, 'g'},    {"repeat", required_argument, NULL, 'r'},
        {"platform", required_argument, NULL, 'p'}, {"device", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},           {0},
    };
    for (int option; (option = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        if (option == 'n')
            options->lengths[options->length_count++] =
                parse_count("--length", optarg, 0, DIVERGENCE_MAX_LENGTH);
        else if (option == 't')
            options->type = parse_choice("--type", optarg, types, COUNT(types));
        else if (option == 'g')
            options->range = parse_power_of_2("--range", optarg, DIVERGENCE_GROUP);
        else if (option == 'r')
            options->repeats = parse_count("--repeat", optarg, 1, 1000000);
        else if (option == 'p')
            options->choice.platform = optarg;
        else if (option == 'd')
            options->choice.device = optarg;
        else
            exit_with_usage(usage, option == 'h');
    }
    if (count - optind > 1)
        exit_with_usage(usage, false);
    if (optind < count)
        options->algorithm =
            parse_choice("the algorithm", arguments[optind], algorithms, COUNT(algorithms));
    if (!options->length_count)
        options->lengths[options->length_count++] = 100000;
}

/* The two ways take turns, and each keeps its best time, which leaves out compilation. */
static bool compare(struct experiment plain, cl_program program, const struct options *options)
{
    struct experiment ways[] = {plain, plain};
    double seconds[] = {INFINITY, INFINITY};
    ways[1].range = options->range;
    for (size_t way = 0; way < 2; way++) {
        experiment_prepare(&ways[way], program);
        experiment_load(&ways[way]);
    }
    for (size_t turn = 0; turn < 2 * options->repeats; turn++) {
        double start = seconds_now();
        experiment_enqueue(&ways[turn % 2]);
        host_finish(plain.host);
        seconds[turn % 2] = fmin(seconds[turn % 2], seconds_now() - start);
    }
    bool right = experiment_judge(&ways[0]);
    right &= experiment_judge(&ways[1]);
    printf("%s %s %zu: plain %.3f ms, remapped within %zu %.3f ms: %s\n",
           algorithms[plain.algorithm], types[plain.floats], plain.length, 1e3 * seconds[0],
           ways[1].range, 1e3 * seconds[1], right ? "right" : "WRONG");
    return right;
}

static bool run_type(struct host *host, bool floats, const struct options *options)
{
    cl_program program = experiment_program(host, floats);
    bool right = true;
    for (enum algorithm algorithm = 0; algorithm < COUNT(algorithms); algorithm++) {
        if (options->algorithm != SIZE_MAX && options->algorithm != algorithm)
            continue;
        struct experiment plain = {.host = host, .algorithm = algorithm, .floats = floats};
        for (size_t i = 0; i < options->length_count; i++) {
            plain.length = options->lengths[i];
            right &= compare(plain, program, options);
        }
    }
    return right;
}

int main(int count, char **arguments)
{
    struct options options = {
        .range = DIVERGENCE_GROUP, .repeats = 5, .type = SIZE_MAX, .algorithm = SIZE_MAX};
    options.lengths = allocate(count, sizeof *options.lengths);
    parse_options(count, arguments, &options);
    struct host host = host_open(options.choice);
    bool right = true;
    for (size_t type = 0; type < COUNT(types); type++) {
        if (options.type == SIZE_MAX || options.type == type)
            right &= run_type(&host, type, &options);
    }
    host_close(&host);
    free(options.lengths);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
