/* Runs the primitives on random inputs, and checks each against the host. */
#include "examples/common/support.h"
#include "examples/primitives/trials.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: primitives [NAME]... [--length N]... [--type int|float] [--operation sum|min|max]\n"
    "                  [--rows N] [--bins N] [--group N] [--platform NAME] [--device NAME]\n";
static const char *const types[] = {"int", "float"}, *const operations[] = {"sum", "min", "max"};

struct options {
    struct device_choice choice;
    struct trial trial;
    size_t *lengths, length_count, group;
    bool one_type;
};

static _Noreturn void show_usage(FILE *stream, int status)
{
    fprintf(stream, "%sThe names are:", usage);
    for (size_t i = 0; i < trial_kind_count; i++)
        fprintf(stream, " %s", trial_kinds[i].name);
    fputc('\n', stream);
    exit(status);
}

static void parse_options(int count, char **arguments, struct options *options)
{
    static const struct option known[] = {
        {"length", required_argument, NULL, 'n'},
        {"type", required_argument, NULL, 't'},
        {"operation", required_argument, NULL, 'o'},
        {"rows", required_argument, NULL, 'r'},
        {"bins", required_argument, NULL, 'b'},
        {"group", required_argument, NULL, 'g'},
        {"platform", required_argument, NULL, 'p'},
        {"device", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        if (option == 'n')
            options->lengths[options->length_count++] =
                parse_count("--length", optarg, 0, MAX_VALUES);
        else if (option == 't')
            options->trial.type = parse_choice("--type", optarg, types, COUNT(types));
        else if (option == 'o')
            options->trial.operation =
                parse_choice("--operation", optarg, operations, COUNT(operations));
        else if (option == 'r')
            options->trial.rows = parse_count("--rows", optarg, 0, MAX_VALUES);
        else if (option == 'b')
            options->trial.bins = parse_count("--bins", optarg, 1, 1 << 15);
        else if (option == 'g')
            options->group = parse_power_of_2("--group", optarg, MAX_GROUP);
        else if (option == 'p')
            options->choice.platform = optarg;
        else if (option == 'd')
            options->choice.device = optarg;
        else
            show_usage(option == 'h' ? stdout : stderr, option == 'h' ? EXIT_SUCCESS : 2);
        options->one_type |= option == 't';
    }
    if (!options->length_count)
        options->lengths[options->length_count++] = 100000;
    for (int i = optind; i < count; i++) {
        const struct trial_kind *kind = trial_kind_named(arguments[i]);
        if (!kind) {
            fprintf(stderr, "no primitive is called \"%s\"\n", arguments[i]);
            show_usage(stderr, 2);
        }
        if (kind->floats_only && options->one_type && options->trial.type != FLOATS)
            give_up("%s works on floats only", kind->name);
    }
}

static bool run_trial(struct trial trial)
{
    size_t rows = trial.kind->along_rows ? trial.rows : 1;
    if (rows * trial.length > MAX_VALUES)
        give_up("%zu rows of %zu are more than %d values", rows, trial.length, MAX_VALUES);
    trial_load(&trial);
    trial.kind->enqueue(&trial);
    bool right = trial_judge(&trial);
    printf("%s %s %zu: %s\n", trial.kind->name, types[trial.type], trial.length,
           right ? "right" : "WRONG");
    return right;
}

static bool run_kind(const struct options *options, const struct trial_kind *kind)
{
    bool right = true;
    struct trial trial = options->trial;
    trial.kind = kind;
    for (trial.type = kind->floats_only ? FLOATS : INTS; trial.type <= FLOATS; trial.type++) {
        if (options->one_type && trial.type != options->trial.type)
            continue;
        for (size_t i = 0; i < options->length_count; i++) {
            trial.length = options->lengths[i];
            right &= run_trial(trial);
        }
    }
    return right;
}

int main(int count, char **arguments)
{
    struct options options = {.trial = {.rows = 5, .bins = 100}};
    options.lengths = allocate(count, sizeof *options.lengths);
    parse_options(count, arguments, &options);
    struct host host = host_open(options.choice);
    options.trial.host = &host;
    options.trial.primitives = primitives_new(&host, options.group);

    bool right = true;
    for (int i = optind; i < count; i++)
        right &= run_kind(&options, trial_kind_named(arguments[i]));
    for (size_t i = 0; optind == count && i < trial_kind_count; i++)
        right &= run_kind(&options, &trial_kinds[i]);

    primitives_free(options.trial.primitives);
    host_close(&host);
    free(options.lengths);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
