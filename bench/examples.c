/* The programs of examples/ as jobs. */
#include "bench/job.h"
#include "examples/divergence/divergence.h"
#include "examples/primitives/trials.h"
#include "examples/spmv/product.h"

#include <stdlib.h>

enum {
    COLUMNS = 1024,
    BINS = 256
};

static struct trial trial;
static struct experiment experiment;
static struct sparse banded;
static struct product product;

/* A primitive's size is its floats, or for an operator its rows of 1,024. A sort's keys are ints.
 */
static void prepare_primitive(const struct job *job)
{
    const struct trial_kind *kind = trial_kind_named(job->detail);
    trial = (struct trial){
        .kind = kind,
        .host = job->host,
        .primitives = primitives_new(job->host, 0),
        .type = kind == trial_kind_named("sort") ? INTS : FLOATS,
        .rows = job->size,
        .length = kind->along_rows ? COLUMNS : job->size,
        .bins = BINS,
    };
    trial_load(&trial);
}

static void enqueue_primitive(const struct job *job)
{
    (void)job;
    trial.kind->enqueue(&trial);
}

static bool check_primitive(const struct job *job)
{
    trial_load(&trial);
    enqueue_primitive(job);
    bool right = trial_judge(&trial);
    primitives_free(trial.primitives);
    return right;
}

static void prepare_experiment(const struct job *job)
{
    experiment = *(const struct experiment *)job->detail;
    experiment.host = job->host;
    experiment.length = job->size;
    experiment_prepare(&experiment, experiment_program(job->host, false));
    experiment_load(&experiment);
}

static void enqueue_experiment(const struct job *job)
{
    (void)job;
    experiment_enqueue(&experiment);
}

static bool check_experiment(const struct job *job)
{
    experiment_load(&experiment);
    enqueue_experiment(job);
    return experiment_judge(&experiment);
}

static void prepare_product(const struct job *job)
{
    banded = sparse_banded(job->size);
    product = product_new(job->host, &banded, *(const struct storage *)job->detail);
    free(job_load_random(job, product.x, job->size, -1, 1));
}

static void enqueue_product(const struct job *job)
{
    (void)job;
    product_enqueue(&product);
}

static bool check_product(const struct job *job)
{
    float *x = job_load_random(job, product.x, job->size, -1, 1);
    float *y = allocate(job->size, sizeof *y);
    enqueue_product(job);
    bool right = product_judge(&product, x, y);
    free(x);
    free(y);
    sparse_free(&banded);
    return right;
}

/* clang-format off */
#define PRIMITIVE(name, size, largest) \
    {name, size, largest, 1, prepare_primitive, enqueue_primitive, check_primitive, name}
#define EXPERIMENT(name, size, which, within) \
    {name, size, DIVERGENCE_MAX_LENGTH, 1, prepare_experiment, enqueue_experiment, \
     check_experiment, &(struct experiment){.algorithm = (which), .range = (within)}}
#define PRODUCT(name, format) \
    {name, 1000000, 1 << 27, 1, prepare_product, enqueue_product, check_product, \
     &(struct storage){format, 256, 0}}
/* clang-format on */

static const struct job_kind kinds[] = {
    PRIMITIVE("reduce", 24000000, MAX_VALUES),
    PRIMITIVE("segmented-reduce", 8000000, MAX_VALUES),
    PRIMITIVE("scan", 6000000, MAX_VALUES),
    PRIMITIVE("select", 2000000, MAX_VALUES),
    PRIMITIVE("histogram", 2000000, MAX_VALUES),
    PRIMITIVE("sort", 1000000, MAX_VALUES),
    PRIMITIVE("softmax", 4000, MAX_VALUES / COLUMNS),
    PRIMITIVE("layer-norm", 8000, MAX_VALUES / COLUMNS),
    PRIMITIVE("argmax", 8000, MAX_VALUES / COLUMNS),
    PRIMITIVE("cumulative-sum", 6000, MAX_VALUES / COLUMNS),
    PRODUCT("spmv-csr", CSR),
    PRODUCT("spmv-dia", DIA),
    PRODUCT("spmv-blocks", BLOCKS),
    PRODUCT("spmv-dynamic", DYNAMIC),
    EXPERIMENT("bitonic", 32768, BITONIC_SORT, 0),
    EXPERIMENT("bitonic-remapped", 32768, BITONIC_SORT, DIVERGENCE_GROUP),
    EXPERIMENT("tree", 1000000, TREE_REDUCTION, 0),
    EXPERIMENT("tree-remapped", 1000000, TREE_REDUCTION, DIVERGENCE_GROUP),
};

int main(int count, char **arguments)
{
    return job_main(count, arguments, kinds, COUNT(kinds));
}
