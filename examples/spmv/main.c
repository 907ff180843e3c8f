/* Multiplies a Matrix Market file's matrix by a vector, and checks the result against the host. */
#include "examples/common/support.h"
#include "examples/spmv/product.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: spmv FILE.mtx [--format csr|dia|blocks|dynamic] [--rows N] [--maxdiff N] [--json]\n"
    "            [--repeat N] [--platform NAME] [--device NAME]\n";
static const char *const formats[] = {"csr", "dia", "blocks", "dynamic"};

struct options {
    const char *path;
    struct device_choice choice;
    struct storage storage;
    size_t repeats;
    bool json;
};

static struct options parse_options(int count, char **arguments)
{
    static const struct option known[] = {
        {"format", required_argument, NULL, 'f'},
        {"rows", required_argument, NULL, 'r'},
        {"maxdiff", required_argument, NULL, 'm'},
        {"json", no_argument, NULL, 'j'},
        {"repeat", required_argument, NULL, 'n'},
        {"platform", required_argument, NULL, 'p'},
        {"device", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {.storage = {DYNAMIC, 256, 0}, .repeats = 1};
    for (int option; (option = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        if (option == 'f')
            options.storage.format = parse_choice("--format", optarg, formats, COUNT(formats));
        else if (option == 'r')
            options.storage.block_rows = parse_count("--rows", optarg, 1, MAX_SIDE);
        else if (option == 'm')
            options.storage.maxdiff = parse_count("--maxdiff", optarg, 0, CL_INT_MAX);
        else if (option == 'j')
            options.json = true;
        else if (option == 'n')
            options.repeats = parse_count("--repeat", optarg, 1, CL_INT_MAX);
        else if (option == 'p')
            options.choice.platform = optarg;
        else if (option == 'd')
            options.choice.device = optarg;
        else
            exit_with_usage(usage, option == 'h');
    }
    if (count - optind != 1)
        exit_with_usage(usage, false);
    options.path = arguments[optind];
    return options;
}

static void print_outcome(const struct product *product, double y_sum, bool correct, bool json)
{
    const struct sparse *matrix = product->matrix;
    printf(json ? "{\"format\": \"%s\", \"rows\": %zu, \"columns\": %zu, \"entries\": %zu, "
                  "\"blocks\": %zu, \"padding\": %zu, \"y_sum\": %.9g, \"correct\": %s}\n"
                : "format   %s\nsize     %zu by %zu\nentries  %zu\n"
                  "blocks   %zu\npadding  %zu\ny_sum    %.9g\ncorrect  %s\n",
           formats[product->format], matrix->rows, matrix->columns, matrix->entries,
           product->blocks, product->stored - matrix->entries, y_sum, correct ? "true" : "false");
}

int main(int count, char **arguments)
{
    struct options options = parse_options(count, arguments);
    struct sparse matrix = sparse_read(options.path);
    float *x = allocate(matrix.columns, sizeof *x), *y = allocate(matrix.rows, sizeof *y);
    for (size_t column = 0; column < matrix.columns; column++)
        x[column] = (float)(1 + column % 61) / 64;

    struct host host = host_open(options.choice);
    struct product product = product_new(&host, &matrix, options.storage);
    product_load(&product, x);
    for (size_t i = 0; i < options.repeats; i++) {
        product_enqueue(&product);
        host_finish(&host);
    }
    bool correct = product_judge(&product, x, y);
    double y_sum = 0;
    for (size_t row = 0; row < matrix.rows; row++)
        y_sum += isfinite(y[row]) ? y[row] : 0; /* JSON has no NaN */
    print_outcome(&product, y_sum, correct, options.json);

    host_close(&host);
    sparse_free(&matrix);
    free(x);
    free(y);
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
