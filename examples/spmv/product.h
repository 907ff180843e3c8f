/* y = A x on the device. */
#pragma once

#include "examples/common/host.h"
#include "examples/spmv/diagonals.h"

struct product {
    struct host *host;
    const struct sparse *matrix;
    enum format format;
    size_t blocks, diagonals, stored; /* `stored` counts the values with their padding */
    cl_kernel kernel;
    cl_mem first_rows, first_diagonals, first_values, indices, values, x, y;
};

/* Copies the matrix to the device. It must outlive the product. */
struct product product_new(struct host *host, const struct sparse *matrix, struct storage storage);
/* Also spoils y, so that no earlier result can pass for the next. */
void product_load(const struct product *product, const float *x);
void product_enqueue(const struct product *product);
/* Reads y, and says whether it is the host's to within rounding. */
bool product_judge(const struct product *product, const float *x, float *y);
